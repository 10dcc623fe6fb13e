//! Config as text with blanks.

contract! {
    /// Pool snippets are forms of the same settings, of which one is needed.
    #[derive(Copy, Eq)]
    #[serde(rename_all = "kebab-case")]
    pub enum Topic {
        Pool,
        Shutdown,
        Platform,
        Proxy,
        Database,
        Monitoring,
    }
}

/// The text of one snippet, with the blanks that `explain::config::blanks` describes.
#[derive(Debug)]
pub struct Template {
    pub id: &'static str,
    pub topic: Topic,
    pub title: &'static str,
    pub language: &'static str,
    /// The template is offered if this line would be kept.
    pub when: &'static str,
    /// Parts, which templates may share. The first line break of each is dropped.
    pub code: &'static [&'static str],
    /// One paragraph, a sentence to a line.
    pub note: &'static [&'static str],
}

impl Template {
    /// Settings for a pool that keeps its connections.
    pub const POOL: Self = Self {
        id: "",
        topic: Topic::Pool,
        title: "",
        language: "",
        when: "«!release»",
        code: &[],
        note: &[],
    };
    /// What stands in for them where each request must release its connection.
    pub const RELEASE: Self = Self { when: "«?release»", note: &[WHY_RELEASE], ..Self::POOL };
    pub const SHUTDOWN: Self = Self { topic: Topic::Shutdown, when: "«?drain»", ..Self::POOL };
    pub const DATABASE: Self = Self { topic: Topic::Database, when: "", ..Self::POOL };
    pub const PLATFORM: Self = Self { topic: Topic::Platform, ..Self::POOL };
    /// Prometheus cannot scrape a frozen environment.
    pub const MONITORING: Self =
        Self { topic: Topic::Monitoring, when: "«!lambda»", ..Self::POOL };
}

pub(super) const WHY_RELEASE: &str = "
A frozen Lambda environment runs no timers, so the connection has to close before the response is sent.";

pub(super) const LONG_QUERIES: &str = "
Migrations and reports that run over «query_timeout:words» need a connection with a query timeout of its own.";
