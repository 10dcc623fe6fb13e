//! The command line.

mod compare;
mod deployed;
mod export;
mod health;
mod import;
mod input;
mod output;
mod plan;
mod serve;
mod source;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};

/// What stopped a command, as its user should read it.
type Failure = Box<dyn std::error::Error>;

const BAD_INPUT: u8 = 2;

const EXAMPLES: &str = "\
Examples:
  pooltune                      Open the calculator at http://127.0.0.1:8080/
  pooltune plan --replicas 4 --max-connections 200 --rps 800 --latency-p50 8ms
  pooltune check pooltune.toml  Fail a CI job if the pools would overrun the database
  kubectl logs my-pod | pooltune diagnose";

#[derive(Parser)]
#[command(version, about, override_usage = "pooltune [COMMAND] [OPTIONS]", after_help = EXAMPLES)]
enum Command {
    /// Serve the calculator and its API (the default)
    Serve(serve::Options),
    /// Recommend pool settings, with reasons, forecasts and config
    Plan(plan::PlanOptions),
    /// Judge today's settings, and exit with 1 if a finding is an error, or 2 if they are not all given
    Check(plan::Options),
    /// Set scenarios side by side, with only their differences. A --KEY VALUE applies to all of them
    Compare(compare::Options),
    /// Explain statistics, logs, errors or configuration files
    Diagnose(import::Options),
    /// Turn an exported series of request rates into a traffic shape
    Traffic(import::Options),
    /// Print read-only SQL that measures the limit, the rate and the hold time, for diagnose to read
    Probe(import::Probe),
    /// Write the site as static files, for any file server and any path
    Export(export::Options),
    /// Exit with 0 if the server on this machine is healthy, and else with 1
    Health(serve::Listen),
}

pub fn run() -> ExitCode {
    execute(std::env::args_os().collect()).unwrap_or_else(|failure| {
        output::complain(&failure);
        ExitCode::from(BAD_INPUT)
    })
}

fn execute(mut arguments: Vec<OsString>) -> Result<ExitCode, Failure> {
    if implies_serve(arguments.get(1)) {
        arguments.insert(1, "serve".into());
    }
    let parser = Command::command()
        .mut_subcommand("plan", plan::with_key_help)
        .mut_subcommand("check", plan::with_key_help)
        .mut_subcommand("diagnose", |command| import::with_flags(command, &import::options()))
        .mut_subcommand("traffic", |command| import::with_flags(command, &import::options()));
    let keys = plan::take_keys(&parser, &mut arguments);
    let matches = parser.get_matches_from(arguments);
    let (_, flags) = matches.subcommand().ok_or("expected a command")?;
    match Command::from_arg_matches(&matches)? {
        Command::Serve(options) => serve::run(options)?,
        Command::Plan(options) => plan::plan(&options, keys, flags)?,
        Command::Check(options) => return plan::check(&options, keys, flags),
        Command::Compare(options) => compare::run(&options, &keys)?,
        Command::Diagnose(options) => import::diagnose(&options, flags)?,
        Command::Traffic(options) => import::traffic(&options, flags)?,
        Command::Probe(probe) => import::probe(&probe)?,
        Command::Export(options) => export::run(&options)?,
        Command::Health(listen) => return Ok(health::check(listen.address())),
    }
    Ok(ExitCode::SUCCESS)
}

fn implies_serve(first: Option<&OsString>) -> bool {
    first.map(|first| first.to_string_lossy()).is_none_or(|first| {
        first.starts_with("--") && !matches!(first.as_ref(), "--help" | "--version")
    })
}
