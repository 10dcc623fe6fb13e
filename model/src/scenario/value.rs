//! The kinds of value that a field can hold, and how each is read and written.

use super::choices::*;
use super::{accepted_names, is_service_name, series};
use crate::base::words::{count, duration_input};
use crate::base::{Choice, Seconds, numeral, span};
use crate::library::{Engine, HikariVersion, HttpServer};
use crate::system::{PoolClose, Portion, ProxyMode, SpringBoot};

/// The most points in a `custom` traffic shape: five-minute steps for a day.
pub const MAX_TRAFFIC_POINTS: usize = 288;
/// The highest request rate.
pub const MAX_RPS: f64 = 100_000_000.0;

#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Count(u32, u32),
    Number(f64, f64),
    /// From 0 to 1, or a percentage.
    Share,
    /// A range that starts at 0 also takes a bare `0`.
    Duration(Seconds, Seconds),
    /// Pods, or a percentage of the replicas.
    Portion,
    Choice(fn() -> Vec<Choice>),
    /// Request rates at equal steps.
    Rates,
    /// Of a service or a database.
    Name,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Value {
    Number(f64),
    Duration(Seconds),
    Portion(Portion),
    Choice(&'static str),
    Rates(Vec<f64>),
    Name(String),
}

/// More choices than this are not listed in an error.
const LISTED_CHOICES: usize = 20;
pub const MAX_PORTION: u32 = 100_000;

impl Kind {
    /// What is accepted, to follow "expected".
    pub fn accepted(self) -> String {
        match self {
            Kind::Count(min, max) => format!("a whole number from {min} to {}", count(max)),
            Kind::Number(min, max) => format!("a number from {min} to {}", count(max as u64)),
            Kind::Share => "a share from 0 to 1, or a percentage such as 5%".to_owned(),
            Kind::Duration(min, max) => format!(
                "a duration with its unit (40ms, 1.5s, 30m) from {} to {}",
                duration_input(min),
                duration_input(max)
            ),
            Kind::Portion => format!(
                "a whole number from 0 to {}, or a whole percentage from 0% to 100%",
                count(MAX_PORTION)
            ),
            Kind::Choice(choices) => {
                let ids: Vec<_> = choices().iter().map(|choice| choice.id).collect();
                match ids.len() {
                    ..=LISTED_CHOICES => format!("one of {}", ids.join(", ")),
                    all => format!("one of {all} presets, such as {}", ids[..3].join(", ")),
                }
            }
            Kind::Name => format!("a name of {}", accepted_names()),
            Kind::Rates => format!(
                "up to {MAX_TRAFFIC_POINTS} request rates from 0 to {}, separated by commas, not all 0",
                count(MAX_RPS as u64)
            ),
        }
    }

    pub(super) fn parse(self, text: &str) -> Option<Value> {
        let text = text.trim();
        match self {
            Kind::Count(min, max) => whole(text, min, max).map(|n| Value::Number(n.into())),
            Kind::Number(min, max) => number(text, min, max).map(Value::Number),
            Kind::Share => match text.strip_suffix('%') {
                Some(percent) => number(percent, 0.0, 100.0).map(|p| Value::Number(p / 100.0)),
                None => number(text, 0.0, 1.0).map(Value::Number),
            },
            Kind::Duration(min, max) => {
                span::parse(text).filter(|span| (min..=max).contains(span)).map(Value::Duration)
            }
            Kind::Portion => match text.strip_suffix('%') {
                Some(percent) => whole(percent, 0, 100).map(Portion::Percent),
                None => whole(text, 0, MAX_PORTION).map(Portion::Count),
            }
            .map(Value::Portion),
            Kind::Choice(choices) => choices()
                .into_iter()
                .find(|choice| choice.id == text)
                .map(|choice| Value::Choice(choice.id)),
            Kind::Name => is_service_name(text).then(|| Value::Name(text.to_owned())),
            Kind::Rates => series::parse(text)
                .ok()
                .filter(|rates| rates.len() <= MAX_TRAFFIC_POINTS)
                .filter(|rates| rates.iter().any(|rate| *rate > 0.0))
                .map(Value::Rates),
        }
    }

    /// Why text was refused, if that is because it can be read in two ways.
    pub(super) fn ambiguity(self, text: &str) -> Option<String> {
        match self {
            Kind::Choice(_) | Kind::Name => None,
            Kind::Rates => matches!(series::parse(text), Err(series::Refusal::Ambiguous)).then(|| {
                "a comma or space here can separate two rates or be part of one; write each rate \
                 in plain digits, as in 1200, 1500"
                    .to_owned()
            }),
            Kind::Count(..) | Kind::Portion => numeral::ambiguity(text),
            _ => numeral::ambiguity(text).filter(|_| numeral::parse(text).is_none()),
        }
    }
}

fn number(text: &str, min: f64, max: f64) -> Option<f64> {
    numeral::parse(text).filter(|value| (min..=max).contains(value))
}

fn whole(text: &str, min: u32, max: u32) -> Option<u32> {
    numeral::whole(text).filter(|value| (min..=max).contains(value))
}

impl Value {
    /// The spelling used in links.
    pub(super) fn canonical(&self) -> String {
        match self {
            Value::Number(number) => number.to_string(),
            Value::Duration(span) => duration_input(*span),
            Value::Portion(portion) => portion.to_string(),
            Value::Choice(id) => (*id).to_owned(),
            Value::Name(name) => name.clone(),
            Value::Rates(rates) => rates.iter().map(f64::to_string).collect::<Vec<_>>().join(","),
        }
    }
}

/// The Rust type of a field. `None` means that the table pairs it with the wrong [`Kind`].
pub(super) trait FromValue: Sized {
    fn from_value(value: Option<Value>) -> Option<Self>;
}

impl<T: FromValue> FromValue for Option<T> {
    fn from_value(value: Option<Value>) -> Option<Self> {
        value.map_or(Some(None), |value| T::from_value(Some(value)).map(Some))
    }
}

macro_rules! from_value {
    ($($type:ty: $pattern:pat => $result:expr;)*) => {$(
        impl FromValue for $type {
            fn from_value(value: Option<Value>) -> Option<Self> {
                match value? {
                    $pattern => $result,
                    _ => None,
                }
            }
        }
    )*};
}

from_value! {
    u32: Value::Number(number) => Some(number as u32);
    f64: Value::Number(number) | Value::Duration(number) => Some(number);
    Portion: Value::Portion(portion) => Some(portion);
    Vec<f64>: Value::Rates(rates) => Some(rates);
    String: Value::Name(name) => Some(name);
    Shape: Value::Choice(id) => Self::from_id(id);
    Platform: Value::Choice(id) => Self::from_id(id);
    ProxyChoice: Value::Choice(id) => Self::from_id(id);
    Statements: Value::Choice(id) => Self::from_id(id);
    YesOrNo: Value::Choice(id) => Self::from_id(id);
    Engine: Value::Choice(id) => Self::from_id(id);
    HttpServer: Value::Choice(id) => Self::from_id(id);
    HikariVersion: Value::Choice(id) => Self::from_id(id);
    PoolClose: Value::Choice(id) => Self::from_id(id);
    SpringBoot: Value::Choice(id) => Self::from_id(id);
    ProxyMode: Value::Choice(id) => Self::from_id(id);
    &'static crate::library::Library: Value::Choice(id) => crate::library::find(id);
    &'static crate::system::presets::DatabasePreset: Value::Choice(id) => crate::system::presets::database(id);
    &'static crate::system::presets::Hop: Value::Choice(id) => crate::system::presets::hop(id);
}
