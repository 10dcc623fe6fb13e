//! Each given key and value, checked on its own.

use super::error::nearest;
use super::value::Value;
use super::{
    FIELDS, Field, FieldError, Group, Inputs, Kind, MAX_SERVICES, VERSION, qualified, unqualified,
};

/// Room for every field of every service.
const MAX_PAIRS: usize = 2500;
pub const MAX_NAME_LENGTH: usize = 32;

/// A value that was given, for one service or for all.
pub(super) struct Entry<'a> {
    service: Option<&'a str>,
    key: &'static str,
    value: Value,
}

/// Faults that make the rest not worth reading.
pub(super) fn check_envelope(inputs: &Inputs) -> Result<(), FieldError> {
    if let Some((key, value)) = inputs.iter().nth(MAX_PAIRS) {
        return Err(FieldError::new(key, value, format!("expected at most {MAX_PAIRS} keys")));
    }
    if let Some(name) = inputs.service_names().get(MAX_SERVICES) {
        return Err(FieldError::new(name, "", format!("expected at most {MAX_SERVICES} services")));
    }
    let Some(text) = inputs.get("v") else { return Ok(()) };
    let message = match text.trim().parse::<u32>() {
        Ok(1..=VERSION) => return Ok(()),
        Ok(newer) if newer > VERSION => format!(
            "this scenario is from a newer pooltune; this one reads up to v={VERSION}, so upgrade it"
        ),
        _ => format!("expected {VERSION}, the version of the keys"),
    };
    Err(FieldError::new("v", text, message))
}

pub(super) fn read_entries(inputs: &Inputs) -> (Vec<Entry<'_>>, Vec<FieldError>) {
    let (mut entries, mut errors) = (Vec::new(), Vec::new());
    for (key, text) in inputs.iter().filter(|(key, _)| *key != "v") {
        match read_entry(key, text, &entries) {
            Ok(entry) => entries.push(entry),
            Err(message) => errors.push(FieldError::new(key, text, message)),
        }
    }
    (entries, errors)
}

fn read_entry<'a>(key: &'a str, text: &str, earlier: &[Entry]) -> Result<Entry<'a>, String> {
    let (service, key) = unqualified(key);
    if service.is_some_and(|name| !is_service_name(name)) {
        return Err(format!("expected a service name of {} before the dot", accepted_names()));
    }
    let field = Field::find(key).ok_or_else(|| {
        let known = nearest(key, FIELDS.iter().map(|field| field.key)).unwrap_or_default();
        format!("unknown key; did you mean {known}?")
    })?;
    if service.is_some() && field.group == Group::Database {
        return Err(format!("all services share the database, so give {key} once, outside them"));
    }
    let value = field.kind.parse(text).ok_or_else(|| {
        let hint = match field.kind {
            Kind::Choice(choices) => nearest(text, choices().iter().map(|choice| choice.id)),
            _ => None,
        };
        let hint = hint.map(|id| format!("; did you mean {id}?")).unwrap_or_default();
        format!("expected {}{hint}", field.kind.accepted())
    })?;
    match find(earlier, service, key) {
        Some(first) if *first != value => {
            Err(format!("also given as {}; keep one", first.canonical()))
        }
        _ => Ok(Entry { service, key: field.key, value }),
    }
}

/// What [`is_service_name`] accepts, to follow "expected".
pub fn accepted_names() -> String {
    format!("1 to {MAX_NAME_LENGTH} letters, digits, - and _")
}

pub fn is_service_name(name: &str) -> bool {
    (1..=MAX_NAME_LENGTH).contains(&name.len())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_')
}

pub(super) fn find<'a>(
    entries: &'a [Entry],
    service: Option<&str>,
    key: &str,
) -> Option<&'a Value> {
    entries.iter().find(|entry| entry.key == key && entry.service == service).map(|e| &e.value)
}

/// The entries in one order and spelling.
pub(super) fn canonical(entries: &[Entry], services: &[&str]) -> Inputs {
    let pairs_of = |service| {
        FIELDS.iter().filter_map(move |field| {
            Some((qualified(service, field.key), find(entries, service, field.key)?.canonical()))
        })
    };
    let version = ("v".to_owned(), VERSION.to_string());
    let own = services.iter().flat_map(|name| pairs_of(Some(*name)));
    std::iter::once(version).chain(pairs_of(None)).chain(own).collect()
}
