//! The model of pooltune: text becomes a [`Scenario`], and [`plan`] turns that into a [`Plan`].
//!
//! There is no I/O, clock or global state here, so every front end gets the same numbers.

// Each module uses only those above it, which tests/layers.rs holds.
#[macro_use]
pub mod base;

pub mod pool;

pub mod library;

pub mod system;

pub mod scenario;

pub mod sim;

pub mod analysis;

pub mod plan;

pub mod explain;

pub mod render;

pub use analysis::{Bench, Detail, Trial};
pub use base::{Seconds, holds, maths, span, words};
pub use explain::{compare, plan, plan_in_detail, plan_without_charts, try_out};
pub use plan::Plan;
pub use scenario::{FieldError, Inputs, Scenario};
