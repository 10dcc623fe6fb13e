//! What the table says about one field.

use super::fields::Values;
use super::value::Value;
use super::{FIELDS, Inputs, Kind, defaults};
use crate::pool::SettingKey;

#[derive(Debug)]
pub struct Field {
    pub key: &'static str,
    pub group: Group,
    pub kind: Kind,
    pub unset: Unset,
    pub shown: Shown,
    pub label: &'static str,
    /// Where to find the value.
    pub help: &'static str,
}

/// What leaving a field out means.
#[derive(Clone, Copy, Debug)]
pub enum Unset {
    /// This text, unless a preset or another field says better.
    Is(&'static str),
    /// A value that follows from other fields, as described.
    Derived(&'static str),
    /// No value, with this effect.
    Means(&'static str),
}

/// When a form offers a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shown {
    /// Before anything is unfolded.
    First,
    Always,
    /// While that key has one of these values.
    When(&'static str, &'static [&'static str]),
    /// If the library has this setting.
    Setting,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    Service,
    /// The same for every service, unless a pool is on a database of its own.
    Database,
    Holds,
    Traffic,
    Today,
    Goals,
    Callers,
    Drills,
    Network,
    Platform,
    Proxy,
}

impl Group {
    pub const ALL: [Group; 11] = {
        use Group::*;
        [Service, Database, Holds, Traffic, Today, Goals, Callers, Drills, Network, Platform, Proxy]
    };

    pub fn title(self) -> &'static str {
        match self {
            Group::Service => "Service",
            Group::Database => "Database",
            Group::Holds => "Queries and holds",
            Group::Traffic => "Traffic",
            Group::Today => "Today's settings",
            Group::Goals => "Goals",
            Group::Callers => "Callers",
            Group::Drills => "Drills",
            Group::Network => "Network",
            Group::Platform => "Platform and shutdown",
            Group::Proxy => "Proxy",
        }
    }

    pub fn fields(self) -> impl Iterator<Item = &'static Field> {
        FIELDS.iter().filter(move |field| field.group == self)
    }
}

impl Field {
    pub fn find(key: &str) -> Option<&'static Field> {
        FIELDS.iter().find(|field| field.key == key)
    }

    /// The default as the reference states it.
    pub fn default_text(&self) -> &'static str {
        let (Unset::Is(text) | Unset::Derived(text) | Unset::Means(text)) = self.unset;
        text
    }

    /// What an empty box stands for, given the rest of a form that need not be valid.
    pub fn placeholder(&self, inputs: &Inputs, service: Option<&str>) -> String {
        if let Some(key) = SettingKey::from_id(self.key) {
            // One setting can follow another, as HikariCP's minimum follows its size.
            let values = values_without(self.key, inputs, service);
            return (values.library().effective)(values.settings_as_written()).shown(key);
        }
        self.value(inputs, service).unwrap_or_else(|| self.default_text().to_owned())
    }

    /// What was given or is implied, as a link spells it.
    pub fn value(&self, inputs: &Inputs, service: Option<&str>) -> Option<String> {
        defaults::value(self.key, &|key| typed(inputs, service, key)).map(|value| value.canonical())
    }

    /// Whether the field has any effect, given the rest of a form that need not be valid.
    pub fn applies(&self, inputs: &Inputs, service: Option<&str>) -> bool {
        match self.shown {
            Shown::First | Shown::Always => true,
            Shown::When(key, ids) => ids.contains(&chosen(inputs, service, key).as_str()),
            Shown::Setting => self.setting_name(inputs, service).is_some(),
        }
    }

    /// The chosen library's own name for this field, if it is one of its settings.
    pub fn setting_name(&self, inputs: &Inputs, service: Option<&str>) -> Option<&'static str> {
        let key = SettingKey::from_id(self.key)?;
        values_without(self.key, inputs, service).library().setting_name(key)
    }
}

fn typed(inputs: &Inputs, service: Option<&str>, key: &str) -> Option<Value> {
    Field::find(key)?.read(inputs.get_for(service, key)?).ok()
}

fn values_without(left_out: &str, inputs: &Inputs, service: Option<&str>) -> Values {
    let typed = |field: &'static Field| Some((field.key, typed(inputs, service, field.key)?));
    let given: Vec<_> =
        FIELDS.iter().filter(|field| field.key != left_out).filter_map(typed).collect();
    let lookup =
        |key: &str| given.iter().find(|(other, _)| *other == key).map(|(_, it)| it.clone());
    Values::new(service, None, Inputs::default(), &|key| defaults::value(key, &lookup))
}

fn chosen(inputs: &Inputs, service: Option<&str>, key: &str) -> String {
    Field::find(key).and_then(|field| field.value(inputs, service)).unwrap_or_default()
}
