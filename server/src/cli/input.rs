//! Files and standard input.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::Path;

use model::scenario::without_secrets;

use super::Failure;

/// Reads one byte past `limit` at most, so that a reader can refuse what is too large. `-` is standard input.
pub fn read(path: &Path, limit: usize) -> Result<Vec<u8>, Failure> {
    let mut bytes = Vec::new();
    open(path)
        .and_then(|source| source.take(limit as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| format!("cannot read {}: {error}", name(path)))?;
    Ok(bytes)
}

/// Safe to print.
pub fn name(path: &Path) -> String {
    match path.to_string_lossy() {
        text if text == "-" => "standard input".to_owned(),
        // What is not a file may be a connection string.
        text if text.contains(':') && !path.exists() => format!("\"{}\"", without_secrets(&text)),
        _ => format!("{path:?}"),
    }
}

/// The name of a file that was read, as in `deploy.yaml:12`.
pub fn label(path: &Path) -> String {
    if path == "-" { name(path) } else { path.to_string_lossy().replace(char::is_control, " ") }
}

fn open(path: &Path) -> io::Result<Box<dyn Read>> {
    if path != "-" {
        return Ok(Box::new(File::open(path)?));
    }
    if io::stdin().is_terminal() {
        eprintln!("Paste, then press Ctrl-D on an empty line.");
    }
    Ok(Box::new(io::stdin()))
}
