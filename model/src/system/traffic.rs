//! How many requests a service gets, and when.

use std::f64::consts::TAU;

use crate::base::Seconds;

/// The night's rate in the daily shape, as a share of the peak. It is only drawn; the peak sets the size.
const DAILY_TROUGH: f64 = 0.2;
const DAY: Seconds = 86_400.0;

#[derive(Clone, Debug)]
pub struct Traffic {
    /// Requests per second: outside any burst, or at a curve's peak.
    pub rate: f64,
    pub shape: TrafficShape,
}

#[derive(Clone, Debug)]
pub enum TrafficShape {
    Steady,
    Bursts(Burst),
    Daily,
    /// Rates at equal steps, as shares of the peak.
    Series {
        shares: Vec<f64>,
        step: Seconds,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Burst {
    pub factor: f64,
    pub length: Seconds,
    /// `None` for a single spike.
    pub every: Option<Seconds>,
}

impl Burst {
    /// From the end of one burst to the start of the next.
    pub fn gap(&self) -> Option<Seconds> {
        Some(self.every? - self.length)
    }
}

impl Traffic {
    /// A curve has none: its busiest stretch lasts long enough to count as steady.
    pub fn burst(&self) -> Option<Burst> {
        match self.shape {
            TrafficShape::Bursts(burst) => Some(burst),
            _ => None,
        }
    }

    /// When each level starts, and its rate as a multiple of `rate`. The last entry marks the end.
    pub fn levels(&self, quiet_after: Seconds) -> Vec<(Seconds, f64)> {
        match &self.shape {
            TrafficShape::Steady => vec![(0.0, 1.0), (quiet_after, 1.0)],
            TrafficShape::Bursts(Burst { factor, length, every }) => {
                vec![(0.0, *factor), (*length, 1.0), (every.unwrap_or(length + quiet_after), 1.0)]
            }
            TrafficShape::Daily => {
                let level =
                    |share: f64| 1.0 - (1.0 - DAILY_TROUGH) * (1.0 + libm::cos(TAU * share)) / 2.0;
                (0..=48)
                    .map(|step| f64::from(step) / 48.0)
                    .map(|share| (share * DAY, level(share)))
                    .collect()
            }
            TrafficShape::Series { shares, step } => {
                let closed = shares.iter().chain(shares.last()).enumerate();
                closed.map(|(index, share)| (index as f64 * step, *share)).collect()
            }
        }
    }
}
