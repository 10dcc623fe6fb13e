//! A worker's tasks for pastes and files. Each answers with a `Result<_, ImportError>` as JSON.

use model::scenario::file;
use model::{Inputs, Scenario};
use readers::ImportError;
use serde::Serialize;
use wasm_bindgen::prelude::wasm_bindgen;

fn main() {}

#[wasm_bindgen]
pub fn diagnose(options: &str, bytes: &[u8]) -> String {
    json(readers::diagnose(bytes, &Inputs::from_query(options)))
}

#[wasm_bindgen]
pub fn traffic(options: &str, bytes: &[u8]) -> String {
    json(readers::traffic(bytes, &Inputs::from_query(options)))
}

/// Only a valid scenario is handed on, so that nothing else in a file can reach the link.
#[wasm_bindgen]
pub fn scenario(_options: &str, bytes: &[u8]) -> String {
    let checked = |inputs| {
        let scenario = Scenario::parse(&inputs).map_err(|errors| {
            // Not their values: the file may be another program's.
            let lines = errors.iter().map(|error| format!("{}: {}", error.key, error.message));
            lines.collect::<Vec<_>>().join("\n")
        })?;
        Ok(scenario.inputs().clone())
    };
    let inputs = file::read(bytes).map_err(|error| error.to_string()).and_then(checked);
    json(inputs.map_err(ImportError::new))
}

fn json(result: Result<impl Serialize, ImportError>) -> String {
    serde_json::to_string(&result).expect("bug: a result is valid JSON")
}
