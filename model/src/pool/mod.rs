//! What any connection pool can be told, and how pools differ in what they then do.

mod mechanics;
mod settings;

pub use mechanics::*;
pub use settings::{SettingKey, Settings};
