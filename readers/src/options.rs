//! What a user can say to settle an ambiguous paste or file.

/// An option as a command line or form offers it. Options are passed as `key=value` pairs.
#[derive(Clone, Copy, Debug)]
pub struct ImportOption {
    pub key: &'static str,
    /// What the value looks like.
    pub value: &'static str,
    pub help: &'static str,
}

const fn option(key: &'static str, value: &'static str, help: &'static str) -> ImportOption {
    ImportOption { key, value, help }
}

pub static DIAGNOSE_OPTIONS: &[ImportOption] = &[
    option(
        "pool",
        "NUMBER|same",
        "Which of several pools fills the scenario; same reads all samples as one pool's",
    ),
    option("workload", "NUMBER", "Which of several Kubernetes workloads fills the scenario"),
    option(
        "fallbacks",
        "use|skip",
        "Whether to fill a value that only applies if a variable is unset",
    ),
    option("interval", "DURATION", "The time between samples that carry no timestamps"),
];

pub static TRAFFIC_OPTIONS: &[ImportOption] = &[
    option("unit", "per-second|per-minute|per-hour|per-step|counter", "What the values count"),
    option("dates", "day-first|month-first", "How to read a date such as 01/02/2026"),
    option("decimal", "point|comma", "The decimal mark, for a value such as 1.234"),
    option("series", "NUMBER|all", "Which of several series to read; all sums them"),
    option("step", "DURATION", "The time between values that carry no timestamps"),
];
