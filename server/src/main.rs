//! The pooltune binary: the site, the JSON API and the command line.

mod address;
mod api;
mod assets;
mod cli;
mod health;
mod http;
mod planner;
mod problem;
mod queue;
mod site;

fn main() -> std::process::ExitCode {
    cli::run()
}
