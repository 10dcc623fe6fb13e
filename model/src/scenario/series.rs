//! A series of rates, in which a comma may separate two rates or mark the thousands of one.

use super::MAX_RPS;
use crate::base::numeral;

pub(super) enum Refusal {
    NotRates,
    Ambiguous,
}

/// Links spell a series with bare commas, so those alone always separate: `100,200,300`. A comma
/// can mark thousands only where something else separates the rates: `950, 1,200, 1,500`.
pub(super) fn parse(text: &str) -> Result<Vec<f64>, Refusal> {
    let text = text.trim_start_matches('[').trim_end_matches(']');
    let at_commas = rates(text.trim_end().trim_end_matches(',').split(','));
    let Some(pieces) = split_at_other_separators(text) else {
        return at_commas.ok_or(Refusal::NotRates);
    };
    let has_thousands = pieces.iter().any(|piece| has_evident_thousands(piece));
    // Among other separators, a space could as well be either.
    let has_spaces = pieces.iter().any(|piece| piece.contains(' '));
    match (rates(pieces.iter().copied()), at_commas) {
        (Some(_), _) if has_spaces => Err(Refusal::Ambiguous),
        (Some(one), Some(other)) if one != other && !has_thousands => Err(Refusal::Ambiguous),
        (Some(rates), _) => Ok(rates),
        (None, Some(_)) if has_thousands => Err(Refusal::Ambiguous),
        (None, Some(rates)) => Ok(rates),
        (None, None) if rates(text.split([',', ';', '\n', ' ']).filter(is_filled)).is_some() => {
            Err(Refusal::Ambiguous)
        }
        (None, None) => Err(Refusal::NotRates),
    }
}

/// At semicolons, tabs, line ends and commas before a space; failing those, at spaces.
fn split_at_other_separators(text: &str) -> Option<Vec<&str>> {
    const SEPARATORS: [char; 3] = [';', '\t', '\n'];
    let pieces: Vec<_> = if text.contains(SEPARATORS) || text.contains(", ") {
        let line = |line| str::split(line, ", ").map(|piece| piece.trim().trim_end_matches(','));
        // A blank between two separators is a missing rate, and stays to be refused.
        let text = text.trim().trim_end_matches(';');
        text.split(SEPARATORS).flat_map(|piece| line(piece.trim())).collect()
    } else if text.trim().contains(' ') {
        text.split(' ').filter(is_filled).collect()
    } else {
        return None;
    };
    Some(pieces)
}

fn is_filled(piece: &&str) -> bool {
    !piece.trim().is_empty()
}

/// `1,200` and `120,000`, which nobody means as two rates; not `100,200`.
fn has_evident_thousands(piece: &str) -> bool {
    let groups: Vec<_> = piece.split(',').collect();
    let is_evident = matches!(groups[..], [first, _] if first.len() < 3)
        || groups[1..].iter().any(|group| group.starts_with('0'));
    is_evident && rate(piece).is_some()
}

fn rates<'a>(pieces: impl Iterator<Item = &'a str>) -> Option<Vec<f64>> {
    pieces.map(rate).collect()
}

fn rate(text: &str) -> Option<f64> {
    numeral::parse(text).filter(|rate| (0.0..=MAX_RPS).contains(rate))
}
