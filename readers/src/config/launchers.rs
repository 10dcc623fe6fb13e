//! How many processes a command line starts, each with a pool of its own.

use super::claim::{Amount, Claim, Why};
use super::code::Variables;
use super::entry::{Entry, Origin};
use super::meaning::plain_amount;
use crate::names::{is_one_of, words};
use crate::value::Value;

/// The programs, the flags that give their count, and what it means if none does.
const LAUNCHERS: &[(&str, &str, Option<Why>)] = &[
    ("uvicorn fastapi", "--workers", None),
    ("gunicorn puma", "-w --workers", Some(Why::SetElsewhere)),
    ("uwsgi", "-p --processes --workers", Some(Why::SetElsewhere)),
    ("hypercorn granian", "-w --workers", Some(Why::LeftToDefault)),
    ("celery", "-c --concurrency --autoscale", Some(Why::LeftToDefault)),
    ("dramatiq", "-p --processes", Some(Why::LeftToDefault)),
    ("pm2 pm2-runtime pm2-docker", "-i --instances", Some(Why::LeftToDefault)),
    ("passenger", "--max-pool-size", Some(Why::LeftToDefault)),
    ("worker-pool rqworker-pool", "-n --num-workers", Some(Why::LeftToDefault)),
    ("octane:start", "--workers", Some(Why::LeftToDefault)),
    (
        "unicorn unicorn_rails pitchfork sidekiqswarm php-fpm supervisord foreman honcho",
        "",
        Some(Why::LeftToDefault),
    ),
];

/// From containers' commands, those of Helm's values, and a Procfile's.
pub fn processes(entries: &[Entry], variables: &Variables) -> Vec<Claim> {
    let is_part = |entry: &Entry| {
        words(&entry.name).last().is_some_and(|word| is_one_of(word, "command args entrypoint"))
    };
    let is_command = |entry: &Entry| match entry.origin {
        Origin::Variable => entry.name.is_empty(),
        Origin::File => is_part(entry) || is_one_of(&entry.name, "web worker"),
        Origin::Code | Origin::Fragment => false,
    };
    let mut claims = Vec::new();
    for parts in entries.chunk_by(|a, b| is_part(a) && is_part(b)) {
        if !is_command(&parts[0]) {
            continue;
        }
        let script = parts.iter().map(|part| part.value.as_str()).collect::<Vec<_>>().join(" ");
        let counts: Vec<_> =
            script.split(['&', ';', '|']).map(|command| counts(command, variables)).collect();
        let mut counts: Vec<_> = counts.into_iter().filter(|own| !own.is_empty()).collect();
        // Launchers may run side by side, or one in place of another.
        if counts.len() > 1 {
            counts = vec![vec![Err(Why::Conditional)]];
        }
        let claim = |count| Claim::new("processes", count, parts[0].line);
        claims.extend(counts.into_iter().flatten().map(claim));
    }
    claims
}

/// Every count that a command gives; none if it runs no known launcher.
fn counts(command: &str, variables: &Variables) -> Vec<Result<Amount, Why>> {
    let arguments: Vec<_> =
        command.split_whitespace().map(|word| word.trim_matches(['"', '\''])).collect();
    let launcher = arguments.iter().enumerate().find_map(|(index, argument)| {
        let program = argument.rsplit('/').next()?;
        let (_, flags, otherwise) =
            LAUNCHERS.iter().find(|(names, ..)| is_one_of(program, names))?;
        Some((program, &arguments[index + 1..], *flags, *otherwise))
    });
    let Some((program, arguments, flags, otherwise)) = launcher else { return Vec::new() };
    if program == "celery" {
        let pool = values(arguments, "-P --pool").pop().unwrap_or_default();
        let is_worker = arguments.iter().any(|word| is_one_of(word, "worker multi"));
        if !is_worker || is_one_of(pool, "solo threads gevent eventlet") {
            return vec![Ok(Amount::Count(1.0))];
        }
    }
    let count = |text: &str| {
        // Celery's autoscaler takes `MOST,LEAST`.
        let text = text.split(',').next().unwrap_or_default();
        match variables.of_text(text).value() {
            // To most launchers, this means as many as the machine has cores.
            Value::Number(..=0.0) if program != "puma" => Err(Why::NotShown),
            _ => plain_amount("processes", variables.of_text(text)),
        }
    };
    let given: Vec<_> = values(arguments, flags).into_iter().map(count).collect();
    if given.is_empty() { otherwise.map(Err).into_iter().collect() } else { given }
}

/// What follows any of the flags, as in `--workers 4`, `--workers=4` or `-w4`.
fn values<'a>(arguments: &[&'a str], flags: &str) -> Vec<&'a str> {
    let value = |index: usize| {
        flags.split_whitespace().find_map(|flag| match arguments[index].strip_prefix(flag)? {
            "" => arguments.get(index + 1).copied(),
            rest => rest.strip_prefix('=').or((!flag.starts_with("--")).then_some(rest)),
        })
    };
    (0..arguments.len()).filter_map(value).collect()
}
