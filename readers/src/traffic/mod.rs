//! An exported series becomes the `custom` shape.
//!
//! `json` or `grid` and `table` find the series; `units` makes rates of them; `curve` sums and shortens.

pub(super) mod cell;
mod curve;
mod grid;
mod json;
mod selection;
mod table;
mod times;
mod units;

use super::input::{Options, Remarks, decode};
use super::{ImportError, TRAFFIC_OPTIONS, Traffic};
use cell::Decimal;
use model::{Inputs, Seconds};
use selection::Pick;
use times::DateOrder;
use units::Unit;

/// The most cells, or JSON points, in one file.
const MAX_VALUES: usize = 3_000_000;
const MAX_SERIES: usize = 20_000;
const READABLE: &str = "expected a CSV with a column of times and a column of request rates, \
    or JSON from Prometheus, CloudWatch, Datadog or Grafana";

/// One line of a chart.
struct Series {
    /// In lower case. It hints at the unit, and is never shown.
    name: String,
    /// What the file says that the values count.
    unit: Option<Unit>,
    /// Its values carry a unit that is not one of traffic, such as ms.
    is_other_quantity: bool,
    points: Vec<Point>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Point {
    time: Seconds,
    value: f64,
}

/// What the user has said about the file.
struct Given {
    unit: Option<Unit>,
    dates: Option<DateOrder>,
    decimal: Option<Decimal>,
    series: Option<Pick>,
    step: Option<Seconds>,
}

/// Reads an exported series of request rates. See [`TRAFFIC_OPTIONS`].
pub fn traffic(bytes: &[u8], options: &Inputs) -> Result<Traffic, ImportError> {
    let options = Options::new(options, TRAFFIC_OPTIONS)?;
    let given = Given {
        unit: options.read("unit", Unit::from_id)?,
        dates: options.read("dates", DateOrder::from_id)?,
        decimal: options.read("decimal", Decimal::from_id)?,
        series: options.read("series", Pick::from_id)?,
        step: options.duration("step")?,
    };
    let text = decode(bytes)?;
    check_kind(bytes, &text)?;
    let mut remarks = Remarks::default();
    let all = match json::start(&text) {
        Some(start) => json::read(&text, start, &given, &mut remarks)?,
        None => table::read(&grid::Grid::parse(&text)?, &given, &mut remarks)?,
    };
    let mut series = selection::choose(all, given.series, &mut remarks)?;
    curve::put_in_order(&mut series, &mut remarks)?;
    let step = curve::common_step(&series)?;
    units::make_rates(&mut series, step, given.unit, &mut remarks)?;
    curve::summarise(&series, step, remarks)
}

/// Names the files that people drop here by mistake.
fn check_kind(bytes: &[u8], text: &str) -> Result<(), ImportError> {
    let cause = if text.trim().is_empty() {
        format!("this is empty; {READABLE}")
    } else if bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\xd0\xcf\x11\xe0") {
        "this is a workbook or an archive; save its sheet as CSV".to_owned()
    } else if text.contains('\0') {
        "this is not text, or is UTF-16 without a byte-order mark; save it as CSV in UTF-8"
            .to_owned()
    } else if text.starts_with("# HELP ") || text.starts_with("# TYPE ") {
        "this is a scrape, which holds one moment and no series; paste it to diagnose, or export a range query".to_owned()
    } else {
        return Ok(());
    };
    Err(ImportError::new(cause))
}

/// A title or label as a series keeps it.
fn short_lowercase(text: &str) -> String {
    const LONGEST_NAME: usize = 400;
    text[..text.floor_char_boundary(LONGEST_NAME)].to_lowercase()
}

fn words(name: &str) -> impl DoubleEndedIterator<Item = &str> {
    name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// Whether a lower-case name has one of these space-separated words as a word of its own.
fn has_word(name: &str, wanted: &str) -> bool {
    words(name).any(|word| wanted.split(' ').any(|wanted| wanted == word))
}
