//! What a library's pool tells Prometheus.

/// The series that describe one pool, or `None` where the library cannot tell.
#[derive(Clone, Copy, Debug)]
pub struct Metrics {
    pub open: Option<&'static str>,
    pub in_use: Option<&'static str>,
    /// Label matchers that `in_use` also needs, each after a comma.
    pub in_use_labels: &'static str,
    pub cap: Option<&'static str>,
    /// A gauge of callers in the queue, for a library with no counter of `wait_seconds`.
    pub waiting: Option<&'static str>,
    pub wait_seconds: Option<&'static str>,
    pub timeouts: Option<&'static str>,
    /// The counter of which `timeouts` is a share.
    pub acquires: Option<&'static str>,
    /// Counters that add up to the connections opened, or to those retired.
    pub turnover: &'static [&'static str],
    /// A summary of how long acquires hold their connection, in seconds.
    pub holds: Option<&'static str>,
    /// How to export them, in a sentence.
    pub setup: &'static str,
}

impl Metrics {
    /// What every library's own exporter template has.
    pub(super) const EXPORTED: Self = Self {
        open: Some("db_pool_open"),
        in_use: Some("db_pool_in_use"),
        in_use_labels: "",
        cap: None,
        waiting: None,
        wait_seconds: None,
        timeouts: None,
        acquires: None,
        turnover: &["db_pool_opened_total"],
        holds: None,
        setup: "The library exports no metrics itself, so these rules read those of the exporter code.",
    };

    pub(super) const NONE: Self =
        Self { open: None, in_use: None, turnover: &[], setup: "", ..Self::EXPORTED };

    pub fn name(&self, key: &str) -> Option<&'static str> {
        match key {
            "open" => self.open,
            "in_use" => self.in_use,
            "in_use_labels" => Some(self.in_use_labels),
            "cap" => self.cap,
            "waiting" => self.waiting,
            "wait_seconds" => self.wait_seconds,
            "timeouts" => self.timeouts,
            "acquires" => self.timeouts.and(self.acquires),
            "turnover" => self.turnover.first().copied(),
            "turnover_2" => self.turnover.get(1).copied(),
            "turnover_3" => self.turnover.get(2).copied(),
            "holds" => self.holds,
            "setup" => Some(self.setup),
            _ => unreachable!("bug: {key} is not a metric"),
        }
    }
}
