//! A scenario as it was typed: keys and text, not yet checked.

use serde::{Deserialize, Serialize};

/// Ordered `key=value` pairs. A service's own keys are prefixed: `web.replicas`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Inputs {
    pairs: Vec<(String, String)>,
    #[serde(skip)]
    blank_keys: Vec<String>,
}

impl Inputs {
    /// The keys that came with no value. They are otherwise left out, as a submitted form sends one
    /// for every empty box.
    pub fn blank_keys(&self) -> impl Iterator<Item = &str> {
        self.blank_keys.iter().map(String::as_str)
    }

    pub fn is_empty(&self) -> bool {
        self.pairs.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.pairs.iter().map(|(key, value)| (key.as_str(), value.as_str()))
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.iter().find(|(other, _)| *other == key).map(|(_, value)| value)
    }

    /// Replaces a key's text. Blank text removes the key.
    pub fn set(&mut self, key: &str, value: &str) {
        let position =
            self.pairs.iter().position(|(other, _)| other == key).unwrap_or(self.pairs.len());
        self.pairs.retain(|(other, _)| other != key);
        if !value.trim().is_empty() {
            self.pairs.insert(position, (key.to_owned(), value.to_owned()));
        }
    }

    /// The services named by prefixes, in order of first mention; empty for a single service.
    pub fn service_names(&self) -> Vec<&str> {
        let mut names = Vec::new();
        for (name, _) in self.iter().filter_map(|(key, _)| key.split_once('.')) {
            if !names.contains(&name) {
                names.push(name);
            }
        }
        names
    }
}

/// A key as one service spells it.
pub fn qualified(service: Option<&str>, key: &str) -> String {
    service.map_or_else(|| key.to_owned(), |name| format!("{name}.{key}"))
}

/// The service that a key names, if any, and the key without it.
pub fn unqualified(key: &str) -> (Option<&str>, &str) {
    key.split_once('.').map_or((None, key), |(service, key)| (Some(service), key))
}

impl<K: AsRef<str>, V: AsRef<str>> FromIterator<(K, V)> for Inputs {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        let mut inputs = Self::default();
        for (key, value) in pairs {
            let (key, value) = (key.as_ref().trim().to_owned(), value.as_ref());
            if value.trim().is_empty() {
                inputs.blank_keys.push(key);
            } else {
                inputs.pairs.push((key, value.to_owned()));
            }
        }
        inputs
    }
}
