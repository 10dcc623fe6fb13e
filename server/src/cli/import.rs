//! `pooltune diagnose` and `pooltune traffic`.

use std::path::PathBuf;

use clap::{Arg, ArgMatches, Command};
use model::Inputs;
pub use readers::{DIAGNOSE_OPTIONS as DIAGNOSE, TRAFFIC_OPTIONS as TRAFFIC};
use readers::{ImportError, ImportOption, render};

use super::output::{self, Output};
use super::{Failure, input};

#[derive(clap::Args)]
pub struct Options {
    /// The file to read, or - for standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    #[command(flatten)]
    output: Output,
}

pub fn with_flags(command: Command, table: &[ImportOption]) -> Command {
    command.args(table.iter().map(|option| {
        Arg::new(option.key).long(option.key).value_name(option.value).help(option.help)
    }))
}

pub fn diagnose(options: &Options, flags: &ArgMatches) -> Result<(), Failure> {
    let bytes = input::read(&options.file, readers::MAX_BYTES)?;
    let diagnosis = readers::diagnose(&bytes, &given(flags, DIAGNOSE)).map_err(explained)?;
    options.output.write(&diagnosis, &render::diagnosis(&diagnosis, options.output.site(None)))
}

pub fn traffic(options: &Options, flags: &ArgMatches) -> Result<(), Failure> {
    let bytes = input::read(&options.file, readers::MAX_BYTES)?;
    let traffic = readers::traffic(&bytes, &given(flags, TRAFFIC)).map_err(explained)?;
    options.output.write(&traffic, &render::traffic(&traffic, options.output.site(None)))
}

fn given(flags: &ArgMatches, table: &[ImportOption]) -> Inputs {
    let pair = |option: &ImportOption| Some((option.key, flags.get_one::<String>(option.key)?));
    table.iter().filter_map(pair).collect()
}

fn explained(error: ImportError) -> Failure {
    let answers = render::question(&error).to_terminal(output::width());
    format!("{error}\n\n{answers}").trim_end().into()
}
