//! Settings, and what comes of them.

use super::Settings;

contract! {
    pub struct Outcome {
        /// All null where there are several services.
        pub settings: Settings,
        /// At the fleet's worst moment. Null where nothing bounds it.
        pub peak_connections: Option<u64>,
        /// Null without traffic.
        pub forecast: Option<Forecast>,
    }

    /// Per acquire. A wait runs from asking for a connection to having one or giving up; null is unbounded.
    pub struct Forecast {
        pub wait_mean_ms: Option<f64>,
        pub wait_p95_ms: Option<f64>,
        pub wait_p99_ms: Option<f64>,
        /// The 95% interval that sampling leaves around the p99.
        pub wait_p99_low_ms: Option<f64>,
        pub wait_p99_high_ms: Option<f64>,
        /// Acquires that fail: they time out, are refused or throttled, or are never served.
        pub timeout_share: f64,
        /// For the whole fleet.
        pub connects_per_s: f64,
        /// The share of acquires that waited while a connection was being opened.
        pub dial_share: f64,
        /// Acquires served per second by the whole fleet.
        pub throughput_per_s: f64,
        /// The mean hold, stretched by a busy database or proxy.
        pub hold_mean_ms: f64,
        /// Connections in one pool, on average.
        pub open_mean: f64,
        /// More is asked of the pool than it can serve.
        pub saturated: bool,
        /// Acquires simulated; 0 where a formula stood in.
        pub samples: u64,
        /// Why this forecast is rougher than usual, if it is.
        pub caveat: Option<String>,
    }
}
