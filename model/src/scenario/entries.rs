//! Each given key and value, checked on its own.

use super::error::{nearest, nearest_key};
use super::value::Value;
use super::{
    FIELDS, Field, FieldError, Inputs, Kind, MAX_SERVICES, POOL_RATE, STACKS, VERSION, aliases,
    field_of, qualified, service_marker, unqualified,
};

/// Room for every field of every service.
const MAX_PAIRS: usize = 3000;
pub const MAX_NAME_LENGTH: usize = 32;

/// A value that was given, for one service or for all.
pub(super) struct Entry<'a> {
    service: Option<&'a str>,
    key: &'static str,
    value: Value,
}

impl Field {
    /// Reads a value in any of its spellings, or says what is wrong with it.
    pub(super) fn read(&self, text: &str) -> Result<Value, String> {
        let text = aliases::resolve(self, text.trim());
        self.kind.parse(text).ok_or_else(|| {
            if let Some(stack) = aliases::stack_named(self.key, text) {
                return stack.question();
            }
            let stacks = STACKS.iter().filter(|_| self.key == "library").map(|stack| stack.name);
            let hint = match self.kind {
                Kind::Choice(choices) => {
                    nearest(text, choices().iter().map(|choice| choice.id).chain(stacks))
                        .map(|name| format!("did you mean {name}?"))
                }
                kind => kind.ambiguity(text),
            };
            let hint = hint.map(|hint| format!("; {hint}")).unwrap_or_default();
            format!("expected {}{hint}", self.kind.accepted())
        })
    }

    /// Typed text as a link spells it, if it is valid.
    pub fn canonical(&self, text: &str) -> Option<String> {
        self.read(text).ok().map(|value| value.canonical())
    }

    /// The number that was given or is implied.
    pub fn number(&self, inputs: &Inputs, service: Option<&str>) -> Option<f64> {
        self.value(inputs, service)?.parse().ok()
    }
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
    let is_version = |key, text: &str| match unqualified(key) {
        (None, key) => key == "v",
        (Some(name), key) => key == "v" && is_service_name(name) && text == service_marker(name).1,
    };
    for (key, text) in inputs.iter().filter(|(key, text)| !is_version(key, text)) {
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
    let field = field_of(key).ok_or_else(|| match nearest_key(key) {
        Some(known) => format!("unknown key; did you mean {known}?"),
        None => "unknown key; pooltune plan --help lists the keys".to_owned(),
    })?;
    let value = field.read(text)?;
    // A valid one was spelled out as rps before now, unless another rate contradicts it.
    if key == POOL_RATE {
        return Err("the request rate is given twice; keep one".to_owned());
    }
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
    let own = services.iter().flat_map(|name| {
        let has_no_keys = pairs_of(Some(*name)).next().is_none();
        pairs_of(Some(*name)).chain(has_no_keys.then(|| service_marker(name)))
    });
    std::iter::once(version).chain(pairs_of(None)).chain(own).collect()
}
