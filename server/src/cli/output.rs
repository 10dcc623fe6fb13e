//! Answers on standard output and complaints on standard error, in colour only on a terminal.

use std::fmt::Display;
use std::io::{self, Write};

use model::render::Report;
use serde::Serialize;
use terminal_size::{Width, terminal_size_of};

use super::Failure;
use crate::address::Address;

/// Where a plain `pooltune` serves.
const LOCAL_SITE: &str = "http://127.0.0.1:8080/";
/// Longer lines are hard to follow, however wide the terminal.
const WIDEST: u16 = 100;
const NARROWEST: u16 = 40;

#[derive(clap::Args)]
pub struct Output {
    /// How to write the answer
    #[arg(long, value_enum, default_value_t = Format::Text)]
    pub format: Format,
    /// The calculator that links point to [default: http://127.0.0.1:8080/]
    #[arg(long, env = "POOLTUNE_PUBLIC_URL", value_name = "URL")]
    public_url: Option<Address>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    #[value(alias = "md")]
    Markdown,
}

impl Output {
    /// `source` is the calculator that the scenario's own link came from.
    pub fn site<'a>(&'a self, source: Option<&'a Address>) -> &'a str {
        self.public_url.as_ref().or(source).map_or(LOCAL_SITE, Address::as_str)
    }

    pub fn write(&self, answer: &impl Serialize, report: &Report) -> Result<(), Failure> {
        print(&match self.format {
            Format::Text => report.to_terminal(width()),
            Format::Json => serde_json::to_string_pretty(answer)? + "\n",
            Format::Markdown => report.to_markdown(),
        })
    }
}

pub fn width() -> usize {
    let columns = terminal_size_of(io::stdout()).map_or(WIDEST, |(Width(columns), _)| columns);
    columns.clamp(NARROWEST, WIDEST).into()
}

pub fn print(text: &str) -> Result<(), Failure> {
    let mut stdout = anstream::AutoStream::new(Vec::new(), anstream::stdout().current_choice());
    stdout.write_all(text.as_bytes())?;
    match io::stdout().write_all(&stdout.into_inner()) {
        // `head` closes the pipe when it has seen enough.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(format!("cannot write the answer: {error}").into())
        }
        _ => Ok(()),
    }
}

pub fn complain(failure: &impl Display) {
    // With standard error gone, the exit code is all that is left to say it.
    let _ = writeln!(anstream::stderr(), "\x1b[1;31merror:\x1b[0m {failure}");
}
