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

const WORKLOAD: ImportOption =
    option("workload", "NAME|NUMBER", "Which of several workloads runs the pool");
const PROFILE: ImportOption = option(
    "profile",
    "NAME|NUMBER",
    "The Spring profile or Rails environment to read; production by default",
);
const FALLBACKS: ImportOption = option(
    "fallbacks",
    "use|skip",
    "Whether to take a value that only applies if a variable is unset",
);

/// For files that stand in for a scenario's keys.
pub static FROM_OPTIONS: &[ImportOption] = &[
    option("pool", "NUMBER", "Which of several pools in the files to take"),
    WORKLOAD,
    PROFILE,
    FALLBACKS,
];

pub static DIAGNOSE_OPTIONS: &[ImportOption] = &[
    option(
        "pool",
        "NUMBER|same",
        "Which of several pools fills the scenario; same reads all samples as one pool's",
    ),
    WORKLOAD,
    PROFILE,
    FALLBACKS,
    option("interval", "DURATION", "The time between samples that carry no timestamps"),
];

pub static TRAFFIC_OPTIONS: &[ImportOption] = &[
    option("unit", "per-second|per-minute|per-hour|per-step|counter", "What the values count"),
    option("dates", "day-first|month-first", "How to read a date such as 01/02/2026"),
    option("decimal", "point|comma", "The decimal mark, for a value such as 1.234"),
    option("series", "NUMBER|all", "Which of several series to read; all sums them"),
    option("step", "DURATION", "The time between values that carry no timestamps"),
];
