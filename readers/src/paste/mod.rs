//! A paste becomes a diagnosis, in three stages.
//!
//! `scan` finds known keys and phrases in any syntax; `read` makes samples, settings and facts of
//! them; `judge` reasons from those. Only `scan` and `read` see the text, and they pass on numbers
//! and hashes, so nothing private can reach the answer.

mod answer;
mod evidence;
mod fill;
mod judge;
mod measure;
mod read;
mod scan;

use super::input::{Options, Remarks, decode};
use super::{DIAGNOSE_OPTIONS, Diagnosis, ImportError};
use model::{Inputs, Seconds};

const READABLE: &str = "Paste any of these, as they are, with whatever surrounds them: \
    pool statistics (Go's DBStats, pgx, HikariCP, SQLAlchemy, Rails, node-postgres, psycopg); a Prometheus scrape; \
    PgBouncer's SHOW POOLS, SHOW STATS or log; counts from pg_stat_activity or MySQL's status; \
    the error lines of a pool or database; pool settings in code or config; a Kubernetes Deployment or autoscaler. \
    A CSV or JSON export of request rates is read as traffic instead";

/// What the user has said about the paste.
struct Given {
    pool: Option<usize>,
    is_one_pool: bool,
    workload: Option<usize>,
    uses_fallbacks: bool,
    interval: Option<Seconds>,
}

/// Reads pasted statistics, logs, errors, settings and manifests. See [`DIAGNOSE_OPTIONS`].
pub fn diagnose(bytes: &[u8], options: &Inputs) -> Result<Diagnosis, ImportError> {
    let options = Options::new(options, DIAGNOSE_OPTIONS)?;
    let pool = options.read("pool", |text| {
        if text == "same" { Some(None) } else { text.parse().ok().map(Some) }
    })?;
    let fallbacks =
        options.read("fallbacks", |text| ["skip", "use"].iter().position(|word| *word == text))?;
    let given = Given {
        pool: pool.flatten(),
        is_one_pool: pool == Some(None),
        workload: options.read("workload", |text| text.parse().ok())?,
        uses_fallbacks: fallbacks == Some(1),
        interval: options.duration("interval")?,
    };
    let text = scan::Text::new(&decode(bytes)?)?;
    let mut remarks = Remarks::default();
    let evidence = read::all(&text, &given, &mut remarks)?;
    if evidence.is_empty() {
        let notes: String = remarks.notes.iter().map(|note| format!("{note} ")).collect();
        return Err(ImportError::new(format!("nothing here was recognised. {notes}{READABLE}")));
    }
    answer::compose(&evidence, &given, remarks)
}
