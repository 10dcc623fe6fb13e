//! Units, maths and the distribution of holds.

pub mod holds;
pub mod maths;
pub mod numeral;
pub mod span;
pub mod words;

/// A span of time.
pub type Seconds = f64;

/// When a timer that is off falls due.
pub const NEVER: Seconds = f64::INFINITY;

/// One value of a field that takes one of a few words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Choice {
    pub id: &'static str,
    pub label: &'static str,
}

/// Declares types of the API's contract.
macro_rules! contract {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
        #[cfg_attr(feature = "schema", derive(utoipa::ToSchema))]
        $item
    )*};
}

/// Declares enums whose variants each have an id, for links, and a label, for people.
macro_rules! choices {
    ($($(#[$attribute:meta])* $name:ident { $($variant:ident = $id:literal, $label:literal;)* })*) => {$(
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum $name { $($variant),* }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn choices() -> Vec<$crate::base::Choice> {
                vec![$($crate::base::Choice { id: $id, label: $label }),*]
            }

            pub fn from_id(id: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|choice| choice.id() == id)
            }

            pub fn id(self) -> &'static str {
                match self { $(Self::$variant => $id),* }
            }

            pub fn label(self) -> &'static str {
                match self { $(Self::$variant => $label),* }
            }
        }
    )*};
}
