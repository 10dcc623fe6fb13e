//! `pooltune export`: the site as static files.

use std::fs;
use std::path::{Path, PathBuf};

use super::Failure;
use crate::{assets, site};

#[derive(clap::Args)]
pub struct Options {
    /// The folder to write to: a new or empty one, or an earlier export
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

pub fn run(Options { folder }: &Options) -> Result<(), Failure> {
    let (page, worker) =
        (folder.join(site::PAGE_WITHOUT_SERVER), folder.join(site::SERVICE_WORKER));
    let is_earlier_export =
        fs::read_to_string(&worker).is_ok_and(|it| site::is_service_worker(&it));
    if !is_earlier_export && (page.exists() || worker.exists()) {
        let folder = folder.display();
        return Err(format!(
            "{folder} holds another site, which this would overwrite; name a folder of its own"
        )
        .into());
    }
    // Nothing names an asset before it is there. Those of earlier releases stay, for pages that are open.
    for (name, bytes) in assets::files() {
        write(&folder.join(assets::folder()).join(name), bytes)?;
    }
    write(&page, site::page_without_server().as_bytes())?;
    write(&worker, site::service_worker().as_bytes())
}

fn write(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    let written =
        path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(path, bytes));
    written.map_err(|error| format!("cannot write {}: {error}", path.display()).into())
}
