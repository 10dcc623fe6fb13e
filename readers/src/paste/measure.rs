//! The quantities that pools report, under one name each.

use model::Seconds;
use model::words::{duration, number};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Level,
    Span,
    /// Runs from the start of the process.
    Counter,
    TimeCounter,
}

macro_rules! measures {
    ($($name:ident: $kind:ident, $label:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Measure { $($name),* }

        const MEASURES: &[(Measure, Kind, &str)] = &[$((Measure::$name, Kind::$kind, $label)),*];
    };
}

measures! {
    Cap: Level, "pool size";
    IdleCap: Level, "max idle";
    Minimum: Level, "minimum";
    Timeout: Span, "acquire timeout";
    Open: Level, "open";
    InUse: Level, "in use";
    Idle: Level, "idle";
    LongIdle: Level, "long idle";
    Overflow: Level, "overflow";
    Dead: Level, "held by dead threads";
    Clients: Level, "clients";
    Waiting: Level, "waiting";
    LongestWait: Span, "longest wait";
    LongestWaitFraction: Span, "and a further";
    BorrowRate: Level, "transactions a second";
    AssignmentRate: Level, "assignments a second";
    QueryRate: Level, "queries a second";
    MeanWait: Span, "mean wait";
    MeanHold: Span, "mean transaction";
    MeanQuery: Span, "mean query";
    LongestHold: Span, "longest hold";
    Borrows: Counter, "borrows";
    Returns: Counter, "returns";
    Transactions: Counter, "transactions";
    HoldTime: TimeCounter, "time held";
    Waits: Counter, "waits";
    WaitTime: TimeCounter, "time waited";
    Timeouts: Counter, "timeouts";
    Dials: Counter, "connects";
    DialTime: TimeCounter, "time connecting";
    IdleClosed: Counter, "closed over max idle";
    IdleTimeClosed: Counter, "closed for idleness";
    LifetimeClosed: Counter, "closed for age";
    Broken: Counter, "found broken";
}

impl Measure {
    pub fn all() -> impl Iterator<Item = Self> + Clone {
        MEASURES.iter().map(|(measure, ..)| *measure)
    }

    pub fn counters() -> impl Iterator<Item = Self> + Clone {
        Self::all().filter(|measure| {
            matches!(MEASURES[*measure as usize].1, Kind::Counter | Kind::TimeCounter)
        })
    }

    pub fn is_time(self) -> bool {
        matches!(MEASURES[self as usize].1, Kind::Span | Kind::TimeCounter)
    }
}

/// One pool's statistics at one moment.
#[derive(Clone)]
pub struct Sample {
    pub line: usize,
    pub time: Option<Seconds>,
    /// NaN is absent: half the size of an option, and a log can hold 100,000 samples.
    values: [f64; MEASURES.len()],
}

impl Sample {
    pub fn new(line: usize) -> Self {
        Self { line, time: None, values: [f64::NAN; MEASURES.len()] }
    }

    pub fn get(&self, measure: Measure) -> Option<f64> {
        Some(self.values[measure as usize]).filter(|value| !value.is_nan())
    }

    pub fn set(&mut self, measure: Measure, value: Option<f64>) {
        self.values[measure as usize] = value.unwrap_or(f64::NAN);
    }

    /// Keeps a value that is there already.
    pub fn fill(&mut self, measure: Measure, value: Option<f64>) {
        self.set(measure, self.get(measure).or(value));
    }

    pub fn has_same_values(&self, other: &Self) -> bool {
        Measure::all().all(|measure| self.get(measure) == other.get(measure))
    }

    /// Whether a counter is lower than it was in an earlier sample.
    pub fn fell_since(&self, earlier: &Self) -> bool {
        let fell = |counter| {
            self.get(counter).zip(earlier.get(counter)).is_some_and(|(now, then)| now < then)
        };
        Measure::counters().any(fell)
    }

    pub fn describe(&self) -> String {
        let described = MEASURES.iter().filter_map(|(measure, _, label)| {
            let value = self.get(*measure)?;
            Some(match measure {
                Measure::Cap if value == 0.0 => "no size limit".to_owned(),
                _ if measure.is_time() => format!("{label} {}", duration(value)),
                _ => format!("{label} {}", number(value)),
            })
        });
        described.collect::<Vec<_>>().join(", ")
    }
}
