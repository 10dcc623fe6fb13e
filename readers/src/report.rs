//! What the readers answer.

use model::plan::Finding;
use serde::{Deserialize, Serialize};

/// What some files held. At least one of the two is there.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Imported {
    pub diagnosis: Option<Diagnosis>,
    pub traffic: Option<Traffic>,
}

/// What the page gets for a paste or some files.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Opened {
    Imported(Box<Imported>),
    Scenario(model::Inputs),
}

impl From<Imported> for Opened {
    fn from(imported: Imported) -> Self {
        Self::Imported(Box::new(imported))
    }
}

impl Imported {
    /// A rate from one moment gives way to a series.
    pub fn fills(&self) -> Vec<Fill> {
        let pasted = self.diagnosis.iter().flat_map(|diagnosis| &diagnosis.fill);
        let pasted = pasted.filter(|fill| fill.key != "rps" || self.traffic.is_none());
        pasted.chain(self.traffic.iter().flat_map(|traffic| &traffic.fill)).cloned().collect()
    }
}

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
    /// A rate measured in one pool: [`Fill::apply`] gives it as `rps_per_pool`.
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
    /// The id of the drill that shows what was diagnosed.
    pub drill: Option<String>,
    /// That drill in the filled scenario, as a relative link.
    pub link: Option<String>,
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
