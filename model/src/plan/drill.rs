//! What a fault does to the fleet.

use super::DrillId;
use crate::base::words::{count, duration};

contract! {
    pub struct Drill {
        pub id: DrillId,
        /// With its length: `3 s stall`.
        pub title: String,
        pub description: String,
        pub recommended: DrillResult,
        /// Null without today's settings.
        pub current: Option<DrillResult>,
    }

    #[derive(Copy)]
    pub struct DrillResult {
        /// In the whole fleet. Where it does not recover, those of the two minutes after the fault too.
        pub failed_requests: u64,
        /// From the fault's end. Null if over a quarter of requests are still hurt after two minutes.
        pub recovery_s: Option<f64>,
    }
}

impl DrillResult {
    pub fn in_words(self) -> String {
        match (self.failed_requests, self.recovery_s) {
            (_, None) => "does not recover".to_owned(),
            (0, Some(0.0)) => "none fail".to_owned(),
            (0, Some(time)) => format!("none fail, slow for {} more", duration(time)),
            (failed, Some(0.0)) => format!("{} fail, recovers at once", count(failed)),
            (failed, Some(time)) => {
                format!("{} fail, recovers in {}", count(failed), duration(time))
            }
        }
    }
}
