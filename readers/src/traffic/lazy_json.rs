//! JSON that is parsed one level at a time. A tree of a whole export takes thirty times its size.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

/// A valid value's text. What is missing reads as null.
#[derive(Clone, Copy)]
pub struct Json<'t>(&'t str);

impl<'de: 't, 't> Deserialize<'de> for Json<'t> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        <&RawValue>::deserialize(deserializer).map(|raw| Self(raw.get()))
    }
}

pub type Object<'t> = BTreeMap<String, Json<'t>>;

/// Gives up on an object with more fields than there may be series.
struct Fields;

impl<'t> Visitor<'t> for Fields {
    type Value = Object<'t>;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'t>>(self, mut fields: A) -> Result<Object<'t>, A::Error> {
        std::iter::from_fn(|| fields.next_entry().transpose()).take(super::MAX_SERIES).collect()
    }
}

impl<'t> Json<'t> {
    pub const NULL: Self = Self("null");

    pub fn is_null(self) -> bool {
        self.0 == "null"
    }

    pub fn is_scalar(self) -> bool {
        !self.0.starts_with(['[', '{'])
    }

    pub fn object(self) -> Option<Object<'t>> {
        self.0
            .starts_with('{')
            .then(|| serde_json::Deserializer::from_str(self.0).deserialize_map(Fields).ok())?
    }

    pub fn list(self) -> Option<Vec<Self>> {
        self.0.starts_with('[').then(|| serde_json::from_str(self.0).ok())?
    }

    pub fn get(self, key: &str) -> Self {
        self.object().and_then(|mut object| object.remove(key)).unwrap_or(Self::NULL)
    }

    pub fn pair(self) -> Option<[Self; 2]> {
        self.0.starts_with('[').then(|| serde_json::from_str(self.0).ok())?
    }

    pub fn string(self) -> Option<Cow<'t, str>> {
        let inside = self.0.strip_prefix('"')?.strip_suffix('"')?;
        if inside.contains('\\') {
            serde_json::from_str(self.0).ok().map(Cow::Owned)
        } else {
            Some(inside.into())
        }
    }

    /// A number, or one in a string.
    pub fn number(self) -> Option<f64> {
        self.0.trim_matches(['"', ' ']).parse().ok()
    }

    /// As a table's cell would have it.
    pub fn cell(self) -> Cow<'t, str> {
        self.string().unwrap_or(if self.number().is_some() { self.0.into() } else { "".into() })
    }
}
