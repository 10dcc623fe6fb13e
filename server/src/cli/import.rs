//! `pooltune diagnose`, `traffic` and `probe`.

use std::path::PathBuf;

use clap::{Arg, ArgMatches, Command};
use model::Inputs;
use model::library::Engine;
use readers::{
    DIAGNOSE_OPTIONS, File, ImportError, ImportOption, Imported, TRAFFIC_OPTIONS, render,
};

use super::output::{self, Output};
use super::{Failure, input};

#[derive(clap::Args)]
pub struct Options {
    /// The files to read, or - for standard input
    #[arg(default_value = "-")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    output: Output,
}

#[derive(clap::Args)]
pub struct Probe {
    #[arg(value_parser = [Engine::Postgres.id(), Engine::MySql.id()])]
    engine: String,
    /// The time between the two samples
    #[arg(long, default_value_t = readers::PROBE_SECONDS, value_parser = clap::value_parser!(u32).range(5..=3600))]
    seconds: u32,
}

/// Either command reads whatever its files hold, so each takes the options of both readers.
pub fn options() -> Vec<ImportOption> {
    [DIAGNOSE_OPTIONS, TRAFFIC_OPTIONS].concat()
}

pub fn with_flags(command: Command, table: &[ImportOption]) -> Command {
    command.args(table.iter().map(|option| {
        Arg::new(option.key).long(option.key).value_name(option.value).help(option.help)
    }))
}

pub fn diagnose(options: &Options, flags: &ArgMatches) -> Result<(), Failure> {
    import(options, |files| readers::read(files, &given(flags, &self::options())))
}

/// What could be either is traffic here.
pub fn traffic(options: &Options, flags: &ArgMatches) -> Result<(), Failure> {
    import(options, |files| {
        let by_content = || readers::read(files, &given(flags, &self::options()));
        let [file] = files else { return by_content() };
        match readers::traffic(file.bytes, &given(flags, TRAFFIC_OPTIONS)) {
            Ok(traffic) => Ok(Imported { diagnosis: None, traffic: Some(traffic) }),
            Err(error) => by_content().map_err(|_| error),
        }
    })
}

fn import(
    options: &Options,
    read: impl Fn(&[File]) -> Result<Imported, ImportError>,
) -> Result<(), Failure> {
    let contents = options
        .files
        .iter()
        .map(|path| Ok((input::label(path), input::read(path, readers::MAX_BYTES)?)));
    let contents = contents.collect::<Result<Vec<_>, Failure>>()?;
    let files: Vec<_> = contents.iter().map(|(name, bytes)| File { name, bytes }).collect();
    let imported = read(&files).map_err(explained)?;
    let report = render::imported(&imported, options.output.site(None));
    match (&imported.diagnosis, &imported.traffic) {
        (Some(diagnosis), None) => options.output.write(diagnosis, &report),
        (None, Some(traffic)) => options.output.write(traffic, &report),
        _ => options.output.write(&imported, &report),
    }
}

pub fn probe(Probe { engine, seconds }: &Probe) -> Result<(), Failure> {
    let engine = if engine == Engine::MySql.id() { Engine::MySql } else { Engine::Postgres };
    output::print(&readers::probe(engine, *seconds))
}

pub fn given(flags: &ArgMatches, table: &[ImportOption]) -> Inputs {
    let pair = |option: &ImportOption| Some((option.key, flags.get_one::<String>(option.key)?));
    table.iter().filter_map(pair).collect()
}

fn explained(error: ImportError) -> Failure {
    let answers = render::question(&error).to_terminal(output::width());
    format!("{error}\n\n{answers}").trim_end().into()
}
