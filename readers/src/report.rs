//! What the readers answer.

use model::Inputs;
use model::plan::Finding;
use model::scenario::{Field, Group, MAX_RPS, qualified};
use model::words::significant;
use serde::{Deserialize, Serialize};

/// The fields are in the order in which an answer reads.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Diagnosis {
    /// The worst finding in brief, or that there is none.
    pub headline: String,
    /// Worst first. With several pools, `service` says which: `pool 2`.
    pub findings: Vec<Finding>,
    /// What to paste or query next, most telling first.
    pub next: Vec<NextStep>,
    /// In the order of the paste.
    pub understood: Vec<Reading>,
    pub fill: Vec<Fill>,
    /// What was assumed, left out or kept apart.
    pub notes: Vec<String>,
    /// Other ways to read the paste.
    pub questions: Vec<Question>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Traffic {
    /// The series in a sentence.
    pub headline: String,
    /// Moments with a rate in the file, before the series was shortened.
    pub points: usize,
    pub peak_rps: f64,
    pub mean_rps: f64,
    /// The file's usual time from one point to the next.
    pub step_s: f64,
    /// From the start of the first point to the end of the last.
    pub span_s: f64,
    /// The shortened series, as `traffic` is filled: the highest rate of each stretch.
    pub rates: Vec<f64>,
    /// The length of each stretch, as `traffic_step` is filled.
    pub rates_step_s: f64,
    pub fill: Vec<Fill>,
    /// What was assumed, summed or bridged.
    pub notes: Vec<String>,
    /// Other ways to read the file.
    pub questions: Vec<Question>,
}

/// Something that was understood.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    /// Where it first appears, from 1.
    pub line: usize,
    /// What it is: `Go database/sql statistics`.
    pub what: String,
    /// The values taken from it.
    pub detail: String,
}

/// A scenario's key and the text to give it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fill {
    pub key: String,
    pub value: String,
    /// Where it comes from: `line 3`.
    pub source: String,
    /// A rate measured in one pool: [`Fill::apply`] multiplies it by the form's pools.
    #[serde(default)]
    pub per_pool: bool,
    /// A guess that is better than the default: [`Fill::apply`] keeps what the form has.
    #[serde(default)]
    pub assumed: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NextStep {
    pub text: String,
    /// A query or command to copy.
    pub command: Option<String>,
}

/// An ambiguity that is settled by reading again with `option` set to an answer's value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Question {
    pub option: String,
    pub text: String,
    pub answers: Vec<Answer>,
    /// The value that this result took, if it took one.
    pub chosen: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    pub value: String,
    pub label: String,
}

/// Input that cannot be read as it stands.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ImportError {
    /// The cause and the fix, complete without the question.
    pub message: String,
    pub question: Option<Box<Question>>,
}

impl Fill {
    /// Writes `fills` into a form, for one of its services, and clears what would contradict them.
    pub fn apply(fills: &[Fill], inputs: &mut Inputs, service: Option<&str>) {
        let mut form = Form { inputs, service };
        let has = |key: &str| form.inputs.get_for(service, key).is_some();
        // A rate from one moment would rescale a whole series, which says more.
        let gives_way =
            |fill: &Fill| (fill.key == "rps" && has("traffic")) || (fill.assumed && has(&fill.key));
        let fills: Vec<_> = fills.iter().filter(|fill| !gives_way(fill)).collect();
        for key in fills.iter().flat_map(|fill| superseded_by(&fill.key)) {
            form.set(key, "");
        }
        for fill in &fills {
            form.set(&fill.key, &fill.value);
        }
        if let Some((replicas, most)) = form.number("replicas").zip(form.number("max_replicas"))
            && replicas > most
        {
            if fills.iter().any(|fill| fill.key == "max_replicas") {
                form.set("replicas", &most.to_string());
            } else {
                form.set("max_replicas", &replicas.to_string());
            }
        }
        let pools =
            form.number("replicas").unwrap_or(1.0) * form.number("processes").unwrap_or(1.0);
        for fill in fills.iter().filter(|fill| fill.per_pool) {
            if let Some(rate) = form.number(&fill.key) {
                form.set(&fill.key, &significant(rate * pools, 3).min(MAX_RPS).to_string());
            }
        }
    }
}

/// One service's view of a form.
struct Form<'a> {
    inputs: &'a mut Inputs,
    service: Option<&'a str>,
}

impl Form<'_> {
    fn set(&mut self, key: &str, value: &str) {
        let is_shared = Field::find(key).is_some_and(|field| field.group == Group::Database);
        self.inputs.set(&qualified(self.service.filter(|_| !is_shared), key), value);
    }

    fn number(&self, key: &str) -> Option<f64> {
        self.inputs.get_for(self.service, key)?.trim().parse().ok().filter(|number| *number > 0.0)
    }
}

/// Keys whose old values would rescale or contradict a newly filled one.
fn superseded_by(key: &str) -> &'static [&'static str] {
    match key {
        "traffic" => &["rps"],
        "rps" => &["queries", "fanout"],
        "latency_p50" => &["latency_p99", "slow_share", "slow_time"],
        "max_surge" => &["max_unavailable"],
        "max_unavailable" => &["max_surge"],
        _ => &[],
    }
}

impl ImportError {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), question: None }
    }
}

impl std::fmt::Display for ImportError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for ImportError {}
