//! `pooltune plan` and `pooltune check`.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Arg, ArgMatches, Command};
use model::plan::Snippet;
use model::render::{Block, Item, Report, Snippets};
use model::scenario::flags::{self, Flag, flag_for};
use model::scenario::{Group, gate, qualified};
use model::words::{counted, excerpt};
use model::{Detail, Inputs, Plan, Scenario};

use super::deployed::{Request, Taken};
use super::output::{self, Format, Output};
use super::source::Source;
use super::{Failure, import};

#[derive(clap::Args)]
#[group(id = "scenario")]
pub struct Options {
    /// A query such as 'replicas=4&rps=800', a link, or a TOML or JSON file (- for standard input)
    #[arg(value_name = "QUERY|URL|FILE")]
    source: Option<OsString>,
    /// Take replicas, rollout and pool settings from these manifests and config files (- for standard input)
    #[arg(long, value_name = "FILE", num_args = 1..)]
    from: Vec<PathBuf>,
    #[command(flatten)]
    output: Output,
}

#[derive(clap::Args)]
pub struct PlanOptions {
    #[command(flatten)]
    options: Options,
    /// Print only this piece of config, such as go, spring-yaml or web.go
    #[arg(long, value_name = "ID", conflicts_with = "format")]
    snippet: Option<String>,
    /// Add the reasons, notes, forecasts, other config and arithmetic to the text
    #[arg(long, conflicts_with = "snippet")]
    full: bool,
}

/// The API's plan, and where its values came from.
#[derive(serde::Serialize)]
struct Answer<'a> {
    #[serde(flatten)]
    plan: &'a Plan,
    #[serde(flatten)]
    taken: &'a Taken,
}

/// The flags that clap does not see, and the names of those that it does.
#[derive(Clone, Default)]
pub struct Keys {
    flags: Vec<Flag>,
    own_flags: Vec<String>,
}

pub fn plan(
    PlanOptions { options, snippet, full }: &PlanOptions,
    mut keys: Keys,
    matches: &ArgMatches,
) -> Result<(), Failure> {
    let (source, taken) = options.read(&mut keys, matches)?;
    let scenario = scenario(&source, &keys)?;
    let site = options.output.site(source.site.as_ref());
    if let Some(id) = snippet {
        let plan = model::plan_in_detail(&scenario, Detail::Settings);
        return output::print(&format!("{}\n", find_snippet(&plan, id)?.code_at(site).trim_end()));
    }
    let plan = make(&scenario, options.output.format);
    let report = match options.output.format {
        Format::Text if *full => Report::of_plan(&plan, site, Snippets::Main),
        Format::Text => Report::of_plan_in_brief(&plan, site),
        Format::Markdown | Format::Json => Report::of_plan(&plan, site, Snippets::All),
    };
    write(&options.output, &plan, &taken, report)
}

pub fn check(options: &Options, mut keys: Keys, matches: &ArgMatches) -> Result<ExitCode, Failure> {
    let (source, taken) = options.read(&mut keys, matches)?;
    let scenario = scenario(&source, &keys)?;
    let mut missing = gate::missing(&scenario, &source.inputs, &keys.flags);
    missing.extend(source.unread.map(str::to_owned));
    if !missing.is_empty() {
        return Err(format!("this scenario cannot be checked\n  {}", missing.join("\n  ")).into());
    }
    let plan = make(&scenario, options.output.format);
    let site = options.output.site(source.site.as_ref());
    write(&options.output, &plan, &taken, Report::of_check(&plan, site))?;
    Ok(if plan.has_error() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// One of several, each with the same flags.
pub fn scenario_of(argument: &OsStr, keys: &Keys) -> Result<(Scenario, Source), Failure> {
    let mut keys = keys.clone();
    let (source, _) = read(Some(argument), &[], &Inputs::default(), &mut keys)?;
    Ok((scenario(&source, &keys)?, source))
}

impl Options {
    fn read(&self, keys: &mut Keys, matches: &ArgMatches) -> Result<(Source, Taken), Failure> {
        let given = import::given(matches, readers::FROM_OPTIONS);
        read(self.source.as_deref(), &self.from, &given, keys)
    }
}

/// The link or file, with the values of the files that it or `from` names laid over it.
fn read(
    argument: Option<&OsStr>,
    from: &[PathBuf],
    from_options: &Inputs,
    keys: &mut Keys,
) -> Result<(Source, Taken), Failure> {
    let mut source = Source::read(argument)?;
    let request = Request::new(&mut source, &mut keys.flags, from, from_options);
    let taken = request.take(&mut source.inputs, &keys.flags)?;
    Ok((source, taken))
}

/// What was taken from files comes first, so that a gate's last line stays its outcome.
fn write(output: &Output, plan: &Plan, taken: &Taken, answer: Report) -> Result<(), Failure> {
    let values = taken
        .sources
        .iter()
        .map(|own| Item::titled(&format!("{}={}", own.key, own.value), &own.place));
    let items = values.chain(taken.notes.iter().map(|note| Item::plain(note)));
    let mut report = Report::default();
    report.add_list(2, "From the files", Block::Bullets(items.collect()));
    report.append(answer);
    output.write(&Answer { plan, taken }, &report)
}

/// Only JSON carries the charts.
fn make(scenario: &Scenario, format: Format) -> Plan {
    if format == Format::Json {
        model::plan(scenario)
    } else {
        model::plan_without_charts(scenario)
    }
}

/// Takes the scenario's flags out of the arguments: clap would stop at the first bad one.
pub fn take_keys(parser: &Command, arguments: &mut Vec<OsString>) -> Keys {
    let name =
        arguments.get(1).filter(|name| ["plan", "check", "compare"].iter().any(|it| name == it));
    let Some(command) = name.and_then(|name| parser.find_subcommand(name)) else {
        return Keys::default();
    };
    let own_flags = command.get_arguments().filter_map(Arg::get_long).chain(["help"]);
    let mut keys = Keys { flags: Vec::new(), own_flags: own_flags.map(str::to_owned).collect() };
    let mut rest = arguments.split_off(2).into_iter().peekable();
    while let Some(argument) = rest.next_if(|argument| argument != "--") {
        let text = argument.to_string_lossy().into_owned();
        let (name, value) = text.split_once('=').map_or((&*text, None), |(n, v)| (n, Some(v)));
        match name.strip_prefix("--") {
            Some(name) if !keys.own_flags.iter().any(|own| own == name) => {
                let value = value.map(str::to_owned).or_else(|| {
                    let next = rest.next_if(|next| !next.to_string_lossy().starts_with("--"))?;
                    Some(next.to_string_lossy().into_owned())
                });
                keys.flags.push(Flag { name: name.to_owned(), value: value.unwrap_or_default() });
            }
            _ => arguments.push(argument),
        }
    }
    arguments.extend(rest);
    keys
}

pub fn with_key_help(command: Command) -> Command {
    const SUMMARY: &str = "Every key is also a flag, which wins over the link or file: \
                           --max-connections 200, --web.replicas 4.";
    let mut help = format!("{SUMMARY}\n");
    for group in Group::ALL {
        help += &format!("\n{}:\n", group.title());
        for field in group.fields() {
            let (flag, default) = (flag_for(field.key), field.default_text());
            help += &format!("  {flag:22}{} [default: {default}]\n", field.label);
        }
    }
    let usage =
        format!("pooltune {} [QUERY|URL|FILE] [--KEY VALUE]... [OPTIONS]", command.get_name());
    import::with_flags(command, readers::FROM_OPTIONS).override_usage(usage).after_help(help)
}

fn scenario(source: &Source, keys: &Keys) -> Result<Scenario, Failure> {
    let own_flags: Vec<_> = keys.own_flags.iter().map(String::as_str).collect();
    flags::parse(&source.inputs, &keys.flags, &own_flags).map_err(|lines| {
        let bad_keys = counted(lines.len() as u64, "bad key");
        format!("the scenario has {bad_keys}\n  {}", lines.join("\n  ")).into()
    })
}

fn find_snippet<'a>(plan: &'a Plan, id: &str) -> Result<&'a Snippet, Failure> {
    let all = std::iter::once(plan).chain(&plan.services).flat_map(|plan| {
        plan.snippets.iter().map(|snippet| (qualified(plan.name.as_deref(), &snippet.id), snippet))
    });
    all.clone().find(|(other, _)| other == id).map(|(_, snippet)| snippet).ok_or_else(|| {
        let ids: Vec<_> = all.map(|(id, _)| id).collect();
        format!("--snippet {}: expected one of {}", excerpt(id), ids.join(", ")).into()
    })
}
