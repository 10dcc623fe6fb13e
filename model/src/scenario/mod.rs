//! From typed text to a checked [`Scenario`].

mod aliases;
mod choices;
mod defaults;
mod entries;
mod error;
mod field;
mod fields;
pub mod file;
pub mod flags;
pub mod gate;
mod inputs;
pub mod link;
mod lower;
mod relevance;
mod rules;
mod scopes;
mod series;
mod shorthand;
mod stacks;
mod value;

pub use aliases::search_databases;
pub use choices::*;
pub use defaults::TAIL_RATIO;
pub use entries::{MAX_NAME_LENGTH, accepted_names, is_service_name};
pub use error::{FieldError, without_secrets};
pub use field::{Field, Group, Shown, Unset};
pub use fields::{FIELDS, MAX_CORES};
pub use inputs::{Inputs, qualified, unqualified};
pub use relevance::IgnoredKey;
pub use shorthand::{POOL_RATE, field_of, rival_key, service_marker};
pub use stacks::{STACKS, Stack, StackPool};
pub use value::{Kind, MAX_PORTION, MAX_RPS, MAX_TRAFFIC_POINTS};

use crate::system::System;
use entries::{Entry, canonical, check_envelope, find, read_entries};
use fields::Values;
use scopes::Scopes;

/// The version of the keys' meaning and defaults, carried by links as `v`.
pub const VERSION: u32 = 1;
pub const MAX_SERVICES: usize = 32;

/// Checked inputs, and the system that they describe.
#[derive(Clone, Debug)]
pub struct Scenario {
    system: System,
    /// For each service, the keys that apply to it, without prefixes.
    given: Vec<Inputs>,
    ignored: Vec<IgnoredKey>,
    inputs: Inputs,
}

impl Scenario {
    /// Reports every bad field at once.
    pub fn parse(inputs: &Inputs) -> Result<Self, Vec<FieldError>> {
        check_envelope(inputs).map_err(|error| vec![error])?;
        let inputs = &inputs.spelled_out();
        let (entries, mut errors) = read_entries(inputs);
        let names = inputs.service_names();
        let valid = canonical(&entries, &names);
        errors.extend(rules::misplaced(&valid));
        let names =
            if names.is_empty() { vec![None] } else { names.into_iter().map(Some).collect() };
        let mut uses = Vec::new();
        let all: Vec<_> =
            names.iter().map(|name| resolve(*name, &valid, &entries, &mut uses)).collect();
        for values in &all {
            add_broken_rules(values, inputs, &valid, &mut errors);
        }
        if !errors.is_empty() {
            return Err(errors);
        }
        Ok(Self {
            system: lower::system(&valid, &all).map_err(|error| vec![error])?,
            given: all.into_iter().map(|values| values.given).collect(),
            ignored: unused(&valid, &uses),
            inputs: valid,
        })
    }

    pub fn from_query(query: &str) -> Result<Self, Vec<FieldError>> {
        Self::parse(&Inputs::from_query(query))
    }

    pub fn system(&self) -> &System {
        &self.system
    }

    /// The keys that apply to one of the system's services, without prefixes.
    pub fn given(&self, service: usize) -> &Inputs {
        &self.given[service]
    }

    /// The keys that apply to no service, and so change nothing.
    pub fn ignored_keys(&self) -> &[IgnoredKey] {
        &self.ignored
    }

    /// What was given, in one order and spelling, so equal scenarios have equal inputs.
    pub fn inputs(&self) -> &Inputs {
        &self.inputs
    }

    /// The relative link that opens this scenario: `?v=1&…`.
    pub fn link(&self) -> String {
        format!("?{}", self.inputs.to_query())
    }
}

/// A given key as one service meets it: with the reason why it has no effect there, if it has none.
type Use = (String, Option<String>);

/// A service's values, as if the keys that cannot affect it had not been given.
fn resolve(name: Option<&str>, inputs: &Inputs, entries: &[Entry], uses: &mut Vec<Use>) -> Values {
    let scopes = Scopes::of(inputs, name);
    let entry = |field: &'static Field| {
        let mut found =
            scopes.for_field(field).map(|scope| (scope, find(entries, scope, field.key)));
        found.find_map(|(scope, value)| Some((field, scope, value?)))
    };
    let mut given: Vec<_> = FIELDS.iter().filter_map(entry).collect();
    // A key that is dropped can take the sense out of another, as a burst's length without its shape.
    loop {
        let lookup = |key: &str| given.iter().find(|it| it.0.key == key).map(|it| it.2.clone());
        let value = |key: &str| defaults::value(key, &lookup);
        let texts = given.iter().map(|(field, _, value)| (field.key, value.canonical())).collect();
        let values = Values::new(name, scopes.database, texts, &value);
        let reasons: Vec<_> =
            given.iter().map(|it| relevance::why_ignored(it.0, &values, &value)).collect();
        let is_final = reasons.iter().all(Option::is_none);
        let mut reasons = reasons.into_iter();
        given.retain(|(field, scope, _)| {
            let reason = reasons.next().flatten();
            let applies = reason.is_none();
            uses.extend((is_final || !applies).then(|| (qualified(*scope, field.key), reason)));
            applies
        });
        if is_final {
            return values;
        }
    }
}

fn unused(inputs: &Inputs, uses: &[Use]) -> Vec<IgnoredKey> {
    let mut reasons = std::collections::BTreeMap::new();
    for (key, reason) in uses {
        let known = reasons.entry(key.as_str()).or_insert(reason.as_deref());
        *known = reason.as_deref().and(*known);
    }
    // A name only ties pools to their database, and the first of them describes it.
    let is_value = |key: &&str| !["v", "db_name"].contains(&unqualified(key).1);
    let ignored = |key: &str| {
        let reason =
            reasons.get(key).copied().unwrap_or(Some("every service has a value of its own"))?;
        Some(IgnoredKey { key: key.to_owned(), reason: reason.to_owned() })
    };
    inputs.iter().map(|(key, _)| key).filter(is_value).filter_map(ignored).collect()
}

fn add_broken_rules(values: &Values, typed: &Inputs, valid: &Inputs, errors: &mut Vec<FieldError>) {
    let name = values.name.as_deref();
    let was_refused =
        |key: &&str| typed.get_for(name, key).is_some() && valid.get_for(name, key).is_none();
    // A rule would only be judging the default that stands in for a refused value.
    for rule in rules::broken(values).into_iter().filter(|rule| !rule.keys.iter().any(was_refused))
    {
        let text = typed.get_for(name, rule.keys[0]).unwrap_or_default();
        errors.push(FieldError::new(&qualified(name, rule.keys[0]), text, rule.message));
    }
}
