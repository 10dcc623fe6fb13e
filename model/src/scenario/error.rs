//! Bad input, named.

use serde::{Deserialize, Serialize};

use super::aliases::squashed;
use super::{FIELDS, field_of, unqualified};
use crate::base::words::excerpt;

/// Stands for text that may be a secret.
const WITHHELD: &str = "…";

/// One bad key or value.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(utoipa::ToSchema))]
pub struct FieldError {
    /// The key as it was given, with its service's prefix.
    pub key: String,
    /// `…` in place of what may be a secret.
    pub value: String,
    /// What is wrong and what is accepted.
    pub message: String,
}

impl FieldError {
    pub fn new(key: &str, value: &str, message: impl Into<String>) -> Self {
        Self { key: excerpt(key), value: quotable_value(key, value), message: message.into() }
    }
}

impl std::fmt::Display for FieldError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}={}: {}", self.key, self.value, self.message)
    }
}

impl std::error::Error for FieldError {}

/// Text fit to quote, unless it looks like a connection string, which may hold a password.
pub fn without_secrets(text: &str) -> String {
    let is_connection_string = text.contains("://") || text.contains(['@', '=']);
    if is_connection_string { WITHHELD.to_owned() } else { excerpt(text) }
}

/// The value of an unknown key could be anything, so it is quoted only where the key is a slip for
/// one that takes such a value.
pub(super) fn quotable_value(key: &str, value: &str) -> String {
    let (_, key) = unqualified(key);
    let fits = |meant| {
        let is_slip = strsim::osa_distance(&squashed(&excerpt(key)), &squashed(meant)) <= 2;
        is_slip && field_of(meant).is_some_and(|field| field.read(value).is_ok())
    };
    let is_known = key == "v" || field_of(key).is_some();
    if is_known || value.is_empty() || nearest_key(key).is_some_and(fits) {
        without_secrets(value)
    } else {
        WITHHELD.to_owned()
    }
}

pub(super) fn nearest_key(key: &str) -> Option<&'static str> {
    nearest(key, FIELDS.iter().map(|field| field.key))
}

/// The candidate closest to a mistyped word, if any is close: one holds the other, or they differ in
/// at most a quarter of their letters.
pub(super) fn nearest<'a>(
    word: &str,
    candidates: impl Iterator<Item = &'a str>,
) -> Option<&'a str> {
    const SHORTEST_PART: usize = 3;
    let word = squashed(&excerpt(word));
    let holds = |whole: &str, part: &str| part.len() >= SHORTEST_PART && whole.contains(part);
    let likeness = |candidate: &str| {
        let candidate = squashed(candidate);
        let is_slip = strsim::osa_distance(&word, &candidate) <= word.len() / 4;
        let is_part = holds(&candidate, &word);
        let similarity =
            strsim::jaro_winkler(&word, &candidate) + strsim::sorensen_dice(&word, &candidate);
        (is_slip || is_part || holds(&word, &candidate))
            .then_some(similarity + f64::from(is_part || is_slip))
    };
    let close = candidates.filter_map(|candidate| Some((candidate, likeness(candidate)?)));
    close.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(candidate, _)| candidate)
}
