//! A worker's tasks for planning. Each takes a scenario's link and answers with JSON.

use model::Scenario;
use wasm_bindgen::prelude::wasm_bindgen;

fn main() {}

/// The plan without its charts.
#[wasm_bindgen]
pub fn settings(link: &str) -> String {
    json(&model::plan_without_charts(&scenario(link)))
}

#[wasm_bindgen]
pub fn charts(link: &str) -> String {
    json(&model::plan(&scenario(link)).charts)
}

fn scenario(link: &str) -> Scenario {
    Scenario::from_query(link).expect("bug: the page sends only checked links")
}

fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("bug: a plan is valid JSON")
}
