//! The page: a form and its answer, rendered on the server and then hydrated. It computes nothing.

#![recursion_limit = "256"]

mod answer;
mod browser;
mod chart;
#[cfg(feature = "ssr")]
pub mod document;
mod draft;
mod erase;
mod examples;
mod form;
mod import;
mod page;
mod place;
mod preview;
mod results;
mod state;
mod widgets;

pub use page::page;
pub use state::Visit;
