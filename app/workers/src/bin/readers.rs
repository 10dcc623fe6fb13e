//! A worker's task for pastes and files.

use model::scenario::{field_of, file, unqualified};
use model::{Inputs, Scenario};
use readers::{File, ImportError, Opened};
use wasm_bindgen::prelude::wasm_bindgen;

/// Keys of a scenario that other programs' files have too.
const COMMON_KEYS: [&str; 8] = [
    "max_connections",
    "database",
    "engine",
    "platform",
    "threads",
    "processes",
    "proxy",
    "max_lifetime",
];

fn main() {}

/// `query` has the readers' options, and `file=SIZE:NAME` for each of the files that lie end to end in `bytes`.
/// The answer is a `Result<Opened, ImportError>` as JSON.
#[wasm_bindgen]
pub fn read(query: &str, mut bytes: &[u8]) -> String {
    let (listed, options): (Vec<_>, Vec<_>) =
        form_urlencoded::parse(query.as_bytes()).partition(|(key, _)| key == "file");
    let options: Inputs = options.into_iter().collect();
    let files = listed.iter().filter_map(|(_, file)| {
        let (size, name) = file.split_once(':')?;
        Some(File { name, bytes: bytes.split_off(..size.parse::<usize>().ok()?)? })
    });
    serde_json::to_string(&open(&files.collect::<Vec<_>>(), &options))
        .expect("bug: a result is valid JSON")
}

fn open(files: &[File], options: &Inputs) -> Result<Opened, ImportError> {
    match files {
        [only] if file::read(only.bytes).is_ok_and(|inputs| is_scenario(&inputs)) => {
            scenario(only.bytes)
        }
        // Where nothing else is recognised, a mistyped scenario is told what is wrong with it.
        [only] if only.name.ends_with(".toml") => {
            readers::read(files, options).map(Opened::from).or_else(|_| scenario(only.bytes))
        }
        _ => readers::read(files, options).map(Opened::from),
    }
}

fn is_scenario(inputs: &Inputs) -> bool {
    let keys = || inputs.iter().map(|(key, _)| unqualified(key).1);
    let known = || keys().filter(|key| *key == "v" || field_of(key).is_some());
    2 * known().count() > keys().count() && known().any(|key| !COMMON_KEYS.contains(&key))
}

/// Only a valid scenario is handed on, so that nothing else in a file can reach the link.
fn scenario(bytes: &[u8]) -> Result<Opened, ImportError> {
    let inputs = file::read(bytes).map_err(|error| ImportError::new(error.to_string()))?;
    let scenario = Scenario::parse(&inputs).map_err(|errors| {
        // Not their values: the file may be another program's.
        let lines = errors.iter().map(|error| format!("{}: {}", error.key, error.message));
        ImportError::new(lines.collect::<Vec<_>>().join("\n"))
    })?;
    Ok(Opened::Scenario(scenario.inputs().clone()))
}
