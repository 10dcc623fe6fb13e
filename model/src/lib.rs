//! The model of pooltune: text becomes a [`Scenario`], and [`plan`] turns that into a [`Plan`].
//!
//! There is no I/O, clock or global state here, so every front end gets the same numbers.

mod advice;
pub mod config;
pub mod holds;
pub mod library;
pub mod maths;
mod numeral;
#[macro_use]
pub mod plan;
pub mod presets;
pub mod render;
pub mod scenario;
pub mod sim;
pub mod span;
pub mod words;

pub use advice::{charts, plan, plan_without_charts};
pub use plan::Plan;
pub use scenario::{FieldError, Inputs, Scenario};

/// A span of time.
pub type Seconds = f64;
