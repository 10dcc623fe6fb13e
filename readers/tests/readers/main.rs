//! The importers, from bytes to answers.

mod cases;
mod configuration;
mod deployed;
mod diagnoses;
mod files;
mod formats;
mod privacy;
mod probe;
mod promises;
mod properties;
mod real_pools;
mod settings;
mod traffic;

use model::Inputs;
use model::plan::Severity;
use readers::{Diagnosis, Fill, diagnose};

fn read_with(paste: &str, options: &str) -> Diagnosis {
    let result = diagnose(paste.as_bytes(), &Inputs::from_query(options));
    let diagnosis = result.unwrap_or_else(|error| panic!("{error}\n{paste}"));
    promises::of_diagnosis(&diagnosis);
    diagnosis
}

fn read(paste: &str) -> Diagnosis {
    read_with(paste, "")
}

/// The codes of its errors and warnings.
fn faults(diagnosis: &Diagnosis) -> Vec<&str> {
    let faults = diagnosis.findings.iter().filter(|finding| finding.severity < Severity::Note);
    faults.map(|finding| finding.code.as_str()).collect()
}

/// `key=value` pairs in alphabetical order.
fn filled(fills: &[Fill]) -> String {
    let mut pairs: Vec<_> =
        fills.iter().map(|fill| format!("{}={}", fill.key, fill.value)).collect();
    pairs.sort();
    pairs.join(" ")
}

fn scenario(diagnosis: &Diagnosis) -> model::scenario::Service {
    let mut inputs = Inputs::default();
    Fill::apply(&diagnosis.fill, &mut inputs, None);
    model::Scenario::parse(&inputs).unwrap().services()[0].clone()
}

fn is_noted(notes: &[String], words: &str) -> bool {
    notes.iter().any(|note| note.contains(words))
}

/// Reports every case that differs, and not just the first.
fn assert_all<'a>(
    cases: impl IntoIterator<Item = (&'a str, &'a str)>,
    answer: impl Fn(&Diagnosis) -> String,
) {
    let wrong: Vec<_> = (cases.into_iter())
        .filter_map(|(paste, expected)| {
            let result = diagnose(paste.as_bytes(), &Inputs::default());
            let found =
                result.map_or_else(|_| "refused".to_owned(), |diagnosis| answer(&diagnosis));
            (found != expected)
                .then(|| format!("{paste}\n  expected {expected}\n  found    {found}"))
        })
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}

/// A line of Go's statistics, so many minutes past three.
fn go(minute: u32, in_use: u32, idle: u32, waits: u32, waited: &str, idle_closed: u32) -> String {
    let open = in_use + idle;
    format!(
        "2026/01/02 03:{minute:02}:00 {{MaxOpenConnections:20 OpenConnections:{open} InUse:{in_use} Idle:{idle} \
         WaitCount:{waits} WaitDuration:{waited} MaxIdleClosed:{idle_closed} MaxIdleTimeClosed:0 MaxLifetimeClosed:7}}\n"
    )
}
