//! Which of a file's series are traffic.

use super::curve::highest;
use super::{READABLE, Series, has_word, without_routes};
use crate::input::{Remarks, numbered};
use crate::{ImportError, Question};
use model::words::{count, number};

const ROUNDING: f64 = 1.01;
const OFFERED_SERIES: usize = 12;
const OTHER_QUANTITIES: &str = "latency duration ms p50 p90 p95 p99 cpu memory bytes percent pct replicas pods errors failures threshold";
const OTHER_PHRASES: [&str; 3] = ["response time", "responsetime", "error rate"];
const TRAFFIC_WORDS: &str = "rps qps tps rpm requests req reqs throughput traffic";
const STATISTICS: &str = "min minimum max maximum avg average mean median sum samplecount";

#[derive(Clone, Copy)]
pub enum Pick {
    All,
    Number(usize),
}

impl Pick {
    pub fn from_id(id: &str) -> Option<Self> {
        if id == "all" { Some(Self::All) } else { id.parse().ok().map(Self::Number) }
    }
}

/// The series to sum.
pub fn choose(
    all: Vec<Series>,
    pick: Option<Pick>,
    remarks: &mut Remarks,
) -> Result<Vec<Series>, ImportError> {
    let (kept, reason) = match pick {
        Some(Pick::All) => ((0..all.len()).collect(), "as asked"),
        Some(Pick::Number(number)) => (vec![numbered("series", number, all.len())?], "as asked"),
        None => likely(&all),
    };
    if kept.is_empty() {
        return Err(ImportError::new(format!(
            "no values here are request rates, going by their units; {READABLE}"
        )));
    }
    let total = count(all.len() as u64);
    match kept[..] {
        _ if all.len() == 1 => return Ok(all),
        [only] => {
            remarks.note(format!("Of {total} series, only number {} was read, {reason}.", only + 1))
        }
        _ if kept.len() == all.len() => remarks.note(format!("{total} series were summed.")),
        _ => remarks
            .note(format!("{} of {total} series were summed, {reason}.", count(kept.len() as u64))),
    }
    let chosen = match kept[..] {
        [only] => Some((only + 1).to_string()),
        _ => (kept.len() == all.len()).then(|| "all".to_owned()),
    };
    remarks.questions.push(Question { chosen, ..question(&all) });
    let is_kept = |index: &usize| kept.binary_search(index).is_ok();
    Ok(all
        .into_iter()
        .enumerate()
        .filter(|(index, _)| is_kept(index))
        .map(|(_, series)| series)
        .collect())
}

fn question(all: &[Series]) -> Question {
    let each = all.iter().take(OFFERED_SERIES).enumerate().map(|(index, series)| {
        (
            (index + 1).to_string(),
            format!("Series {}, which reaches {}", index + 1, number(highest(&series.points))),
        )
    });
    let sum = ("all".to_owned(), "The sum of all".to_owned());
    Question::new("series", "Which series is the traffic?", std::iter::once(sum).chain(each))
}

/// The sum of a series' rates. A total is at least that of each of its parts, which may overlap or leave some out.
fn volume(series: &Series) -> f64 {
    let period = series.unit.and_then(super::Unit::period).unwrap_or(1.0);
    series.points.iter().map(|point| point.value / period).sum()
}

fn likely(all: &[Series]) -> (Vec<usize>, &'static str) {
    let may_be_traffic =
        |series: &Series| !series.is_other_quantity && !series.name.contains("histogram_quantile(");
    let measured: Vec<_> = (0..all.len()).filter(|index| may_be_traffic(&all[*index])).collect();
    let those = |from: &[usize], is: &dyn Fn(&str) -> bool| -> Vec<usize> {
        from.iter().copied().filter(|index| is(&without_routes(&all[*index].name))).collect()
    };
    // A name with labels may hold any word: {route="/errors"}.
    let is_plain = |name: &str| !name.contains(['{', '=', ':']);
    let is_other = |name: &str| {
        let spaced = name.replace('_', " ");
        has_word(name, OTHER_QUANTITIES)
            || OTHER_PHRASES.iter().any(|phrase| spaced.contains(phrase))
    };
    let rates = those(&measured, &|name| !(is_plain(name) && is_other(name)));
    let rates = if rates.is_empty() { measured } else { rates };
    let is_total =
        |name: &str| is_plain(name) && !name.contains('_') && has_word(name, "total all overall");
    if let [total] = those(&rates, &is_total)[..]
        && rates.iter().all(|part| volume(&all[*part]) <= ROUNDING * volume(&all[total]))
    {
        return (vec![total], "because it is titled as the total");
    }
    if rates.len() > 1
        && those(&rates, &|name| is_plain(name) && has_word(name, STATISTICS)).len() == rates.len()
    {
        let best = ["sum", "max maximum", "avg average mean"]
            .iter()
            .map(|words| those(&rates, &|name| has_word(name, words)));
        if let Some(best) = best.into_iter().find(|found| !found.is_empty()) {
            return (best, "because the others are further statistics of the same thing");
        }
    }
    let has_unit = |index: &usize| {
        all[*index].unit.is_some() || has_word(&without_routes(&all[*index].name), TRAFFIC_WORDS)
    };
    let named: Vec<_> = rates.iter().copied().filter(has_unit).collect();
    (
        if named.is_empty() { rates } else { named },
        "because the rest do not look like request rates",
    )
}
