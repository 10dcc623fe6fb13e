//! A paste becomes a diagnosis, in three stages.
//!
//! `scan` finds known keys and phrases in any syntax; `read` makes samples of them and adds what
//! `config` finds; `judge` reasons from those. Only `scan` and `read` see the text, and they pass on numbers
//! and hashes, so nothing private can reach the answer.

mod answer;
mod evidence;
mod fill;
mod judge;
mod measure;
mod read;
mod scan;

use super::input::{Files, Options, Remarks};
use super::{DIAGNOSE_OPTIONS, Diagnosis, File, ImportError};
use crate::config::Choices;
use model::{Inputs, Seconds};

const READABLE: &str = "Paste any of these, as they are, with whatever surrounds them: \
    pool statistics (Go's DBStats, pgx, HikariCP, SQLAlchemy, Rails, node-postgres, psycopg); a Prometheus scrape; \
    PgBouncer's SHOW POOLS, SHOW STATS or log; counts from pg_stat_activity or MySQL's status; \
    the error lines of a pool or database; pool settings in code or config; Kubernetes, Compose, Terraform or CloudFormation files; \
    the output of pooltune probe; a CSV or JSON export of request rates";

/// What the user has said about the paste.
struct Given {
    pool: Option<usize>,
    is_one_pool: bool,
    choices: Choices,
    interval: Option<Seconds>,
}

/// Reads pasted statistics, logs, errors, settings and manifests. See [`DIAGNOSE_OPTIONS`].
pub fn diagnose(bytes: &[u8], options: &Inputs) -> Result<Diagnosis, ImportError> {
    recognise(&[File { name: "", bytes }], options)?
}

/// The inner error says that nothing was recognised, so another reader may try.
pub fn recognise(
    files: &[File],
    options: &Inputs,
) -> Result<Result<Diagnosis, ImportError>, ImportError> {
    let options = Options::new(options, DIAGNOSE_OPTIONS)?;
    let pool = options.read("pool", |text| {
        if text == "same" { Some(None) } else { text.parse().ok().map(Some) }
    })?;
    let given = Given {
        pool: pool.flatten(),
        is_one_pool: pool == Some(None),
        choices: Choices::new(&options)?,
        interval: options.duration("interval")?,
    };
    let files = Files::decode(files)?;
    let mut remarks = Remarks::default();
    let starts: Vec<_> = files.iter().skip(1).map(|file| file.first_line.to_string()).collect();
    if !starts.is_empty() {
        remarks.note(format!(
            "Lines are counted straight through the files. Each further file starts at line {}.",
            starts.join(", then ")
        ));
    }
    let evidence = read::all(&files, &given, &mut remarks)?;
    if evidence.is_empty() {
        let notes: String = remarks.notes.iter().map(|note| format!("{note} ")).collect();
        return Ok(Err(ImportError::new(format!(
            "nothing here was recognised. {notes}{READABLE}"
        ))));
    }
    answer::compose(&evidence, &given, remarks).map(Ok)
}
