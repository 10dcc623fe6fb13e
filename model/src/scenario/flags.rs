//! Keys as flags, laid over a link or a file: `--max-connections 200`, `--web.replicas 4`.

use super::error::{nearest, quotable_value};
use super::{FIELDS, FieldError, Inputs, Scenario, field_of, qualified, rival_key, unqualified};
use crate::base::words::excerpt;

/// A flag without its dashes, and its value as typed.
#[derive(Clone, Debug)]
pub struct Flag {
    pub name: String,
    pub value: String,
}

/// The flag that sets a key.
pub fn flag_for(key: &str) -> String {
    let (service, key) = unqualified(key);
    format!("--{}", qualified(service, &key.replace('_', "-")))
}

/// Each error is a line to print. `other_flags` are the command's own, which a typo may have meant.
pub fn parse(base: &Inputs, flags: &[Flag], other_flags: &[&str]) -> Result<Scenario, Vec<String>> {
    let (mut lines, mut pairs) = (Vec::new(), Vec::new());
    for flag in flags {
        match flag.checked_key(base, other_flags) {
            Ok(key) => pairs.push((key, flag.value.as_str())),
            Err(message) => {
                let value = quotable_value(&flag.key(), &flag.value);
                let typed = format!("--{} {value}", excerpt(&flag.name));
                lines.push(format!("{}: {message}", typed.trim_end()));
            }
        }
    }
    let is_flag = |key: &str| pairs.iter().any(|(other, _)| other == key);
    // A flag takes the place of what it replaces, so that services keep their order.
    let kept = base.iter().filter(|(key, _)| !rival_key(key).is_some_and(|rival| is_flag(&rival)));
    let replaced = kept.map(|(key, text)| {
        (key, pairs.iter().find(|(other, _)| other == key).map_or(text, |(_, text)| text))
    });
    let added = pairs.iter().enumerate().filter(|(index, (key, _))| {
        base.get(key).is_none() || pairs[..*index].iter().any(|(other, _)| other == key)
    });
    let inputs = replaced.chain(added.map(|(_, (key, text))| (key.as_str(), *text))).collect();
    let describe = |error: FieldError| match &error {
        FieldError { key, value, message } if is_flag(key) => {
            format!("{key}={value} ({}): {message}", flag_for(key))
        }
        _ => error.to_string(),
    };
    match Scenario::parse(&inputs) {
        Ok(scenario) if lines.is_empty() => Ok(scenario),
        Ok(_) => Err(lines),
        Err(errors) => Err(errors.into_iter().map(describe).chain(lines).collect()),
    }
}

impl Flag {
    /// The key that it names, known or not.
    pub fn key(&self) -> String {
        let (service, name) = unqualified(&self.name);
        qualified(service, &name.replace('-', "_"))
    }

    fn checked_key(&self, base: &Inputs, other_flags: &[&str]) -> Result<String, String> {
        let full_key = self.key();
        let (service, key) = unqualified(&full_key);
        let accepted = match field_of(key) {
            Some(field) => field.kind.accepted(),
            None if self.name == "v" => "the version of the keys".to_owned(),
            None => return Err(unknown(service, key, other_flags)),
        };
        // In a script this is an unset variable, and a gate must not pass on the default.
        if self.value.trim().is_empty() {
            return Err(format!("has no value; expected {accepted}"));
        }
        let own_keys: Vec<_> =
            base.service_names().into_iter().map(|name| qualified(Some(name), key)).collect();
        let is_shadowed = service.is_none() && own_keys.iter().all(|own| base.get(own).is_some());
        match own_keys.first() {
            Some(own) if is_shadowed => Err(format!(
                "every service has its own {key}, so name one: {}",
                excerpt(&flag_for(own))
            )),
            _ => Ok(full_key),
        }
    }
}

fn unknown(service: Option<&str>, key: &str, other_flags: &[&str]) -> String {
    let known = FIELDS.iter().map(|field| field.key).chain(other_flags.iter().copied());
    let Some(meant) = nearest(key, known) else {
        return "unknown flag; --help lists them".to_owned();
    };
    let flag = excerpt(&flag_for(&qualified(service, meant)));
    let sets = if meant.contains('_') { format!(", which sets {meant}") } else { String::new() };
    format!("unknown flag; did you mean {flag}{sets}?")
}
