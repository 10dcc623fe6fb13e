//! The query, link or file that `plan` and `check` are given.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use model::Inputs;
use model::scenario::{file, link};

use super::{Failure, input};
use crate::address::Address;

#[derive(Default)]
pub struct Source {
    pub inputs: Inputs,
    /// The calculator that a link names.
    pub site: Option<Address>,
    /// Where a scenario file is, and so the files that it names.
    pub folder: Option<PathBuf>,
    /// Why keys may be missing from `inputs`, which a gate must not overlook.
    pub unread: Option<&'static str>,
}

impl Source {
    pub fn read(argument: Option<&OsStr>) -> Result<Self, Failure> {
        let Some(path) = argument.map(Path::new) else { return Ok(Self::default()) };
        let text = link::unescaped(&path.to_string_lossy());
        let text = text.trim_start_matches(['<', '(', '"', '\'', '`', '“']);
        if text.is_empty() {
            let unread = Some("the link or file is blank; give one, or leave the argument out");
            return Ok(Self { unread, ..Self::default() });
        }
        if path.exists() || !(is_url(text) || text.contains(['=', '?'])) {
            let inputs = file::read(&input::read(path, file::MAX_BYTES)?)
                .map_err(|error| format!("{}: {error}", input::name(path)))?;
            return Ok(Self {
                inputs,
                folder: path.parent().map(Path::to_owned),
                ..Self::default()
            });
        }
        Self::of_link(text)
    }

    fn of_link(text: &str) -> Result<Self, Failure> {
        let (link, fragment) = text.split_once('#').unwrap_or((text, ""));
        let (page, query) = match link.split_once('?') {
            Some((page, query)) if !page.contains('=') => (page, query),
            _ if is_url(link) => {
                return Err("this link has no scenario; copy it whole, in quotes".into());
            }
            _ => ("", link),
        };
        let site = page.split("/api/v1/").next().and_then(|page| page.split("/chart/").next());
        // A browser's link to highlighted text is `#:~:text=…`.
        let has_keys = fragment.split(":~:").next().is_some_and(|anchor| anchor.contains('='));
        Ok(Self {
            inputs: Inputs::from_query(query),
            folder: None,
            site: site.and_then(|site| site.parse().ok()),
            unread: has_keys
                .then_some("the keys after the link's # are not read; put them before it"),
        })
    }
}

fn is_url(text: &str) -> bool {
    text.starts_with("http://") || text.starts_with("https://")
}
