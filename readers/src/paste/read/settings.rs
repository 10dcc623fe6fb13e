//! Settings in code, config and error lines, each given to the library that it is about.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::context::{Origin, is_one_of};
use super::facts::{self, Group};
use super::spellings::{IGNORED, OTHER_THINGS, SPELLINGS, UNSTATED};
use super::{Source, VOCABULARY, key, spelled};
use crate::Question;
use crate::input::Remarks;
use crate::paste::evidence::{Amount, Evidence, Stated, label};
use crate::paste::scan::{Hit, Pair, Text, Value, words};
use model::Seconds;
use model::library;
use model::scenario::{Field, Kind};
use model::words::count;

/// A key as common as `max` counts only this near a mention of its library.
const NEAR_ROWS: usize = 12;
const COMMON_KEYS: &str = "max_connections min_connections max_size min_size max_age connection_timeout idle_timeout max_pool_size maximum_pool_size min_pool_size";
const MAX_SETTINGS: usize = 5000;
const MAX_GROUPS: usize = 100;
const MOST_FALLBACKS: usize = 8;
const POOL_KEYS: &str =
    "max_open max_idle min_idle max_idle_time max_lifetime acquire_timeout keepalive overflow";

#[derive(Clone, Copy)]
struct Meaning {
    owner: &'static str,
    key: &'static str,
    unit: Seconds,
    is_telling: bool,
}

/// By key.
static MEANINGS: LazyLock<Vec<Vec<Meaning>>> = LazyLock::new(|| {
    let mut meanings = vec![Vec::new(); VOCABULARY.len()];
    for spellings in SPELLINGS {
        for &(target, names, unit) in spellings.keys {
            for (name, is_telling) in spelled(names) {
                meanings[key(name).index].push(Meaning {
                    owner: spellings.owner,
                    key: target,
                    unit,
                    is_telling,
                });
            }
        }
    }
    meanings
});

#[derive(Default)]
pub struct Found {
    pub groups: Vec<Group>,
    /// Those that belong to no one pool.
    pub facts: Vec<Stated>,
    has_too_many: bool,
}

impl Found {
    /// An error's settings are those of one pool, so they stay together.
    pub fn add_from_error(&mut self, hit: &Hit, text: &Text) {
        let Some(library) = hit.phrase.speaker.filter(|speaker| library::find(speaker).is_some())
        else {
            return;
        };
        let line = text.line(hit.row);
        let numbers = hit.numbers.iter().filter(|(key, _)| is_one_of(key, POOL_KEYS));
        let stated = numbers.map(|&(key, number)| Stated {
            key,
            amount: if is_time(key) { Amount::Span(number) } else { Amount::Count(number) },
            line,
        });
        let group =
            Group { library: Some(library), stated: stated.collect(), line, ..Group::default() };
        if !self.groups.iter().any(|other| {
            other.library == group.library && group.stated.iter().all(|stated| other.has(stated))
        }) {
            self.add_group(group);
        }
    }

    pub fn add_group(&mut self, group: Group) {
        if self.groups.len() < MAX_GROUPS {
            self.groups.push(group);
        } else {
            self.has_too_many = true;
        }
    }

    pub fn add_from_pairs(
        &mut self,
        source: &mut Source,
        pairs: &[Pair],
        evidence: &mut Evidence,
        remarks: &mut Remarks,
    ) {
        let text = source.text;
        let pairs: Vec<_> =
            pairs.iter().filter(|pair| !MEANINGS[pair.key.index].is_empty()).collect();
        let telling = |pair: &&Pair| {
            let meaning = MEANINGS[pair.key.index]
                .iter()
                .find(|meaning| meaning.is_telling && pair.value != Value::Other)?;
            let is_connection_string = pair.key.name == "maximum_pool_size"
                && pair.identifier(text).eq_ignore_ascii_case("maximum");
            Some((if is_connection_string { "npgsql" } else { meaning.owner }, pair.row))
        };
        source.hints.extend(pairs.iter().filter_map(telling));
        let meant = pairs
            .iter()
            .filter_map(|pair| Some((*pair, meaning(pair, source)?)))
            .filter(|(_, meaning)| meaning.key != IGNORED);
        let mut meant: Vec<_> = meant.take(MAX_SETTINGS + 1).collect();
        self.has_too_many |= meant.len() > MAX_SETTINGS;
        // What is stated outright comes before what is left to a variable.
        meant.sort_by_key(|(pair, _)| pair.is_fallback() || pair.value == Value::Other);
        let variables: HashMap<_, _> = meant
            .iter()
            .filter(|(pair, _)| !pair.is_fallback())
            .map(|(pair, _)| (pair.identifier(text), pair.value))
            .collect();
        let mut fallbacks = Vec::new();
        for (pair, meaning) in meant {
            let Some(name) = owner_name(text, pair, meaning.key) else { continue };
            let set = pair
                .variable(text)
                .and_then(|variable| variables.get(variable))
                .filter(|value| **value != Value::Other);
            let is_open = pair.is_fallback() || pair.value == Value::Other;
            if is_open
                && set.is_none()
                && self.states(meaning.key, Origin::default().with_all(&name))
            {
                continue;
            }
            let Some(amount) =
                amount(text, pair, set.copied().unwrap_or(pair.value), meaning, remarks)
            else {
                continue;
            };
            let stated = Stated { key: meaning.key, amount, line: text.line(pair.row) };
            if pair.is_fallback() && set.is_none() {
                fallbacks.push(stated.clone());
                if !source.given.uses_fallbacks {
                    continue;
                }
            }
            self.add(stated, meaning.owner, name);
        }
        describe_fallbacks(&fallbacks, source.given.uses_fallbacks, evidence, remarks);
    }

    fn states(&self, key: &str, name: Origin) -> bool {
        let groups =
            self.groups.iter().filter(|group| [name, Origin::default()].contains(&group.name));
        groups.flat_map(|group| &group.stated).chain(&self.facts).any(|stated| stated.key == key)
    }

    fn add(&mut self, stated: Stated, owner: &'static str, name: Vec<String>) {
        let library = Some(owner).filter(|owner| !owner.is_empty());
        if !is_one_of(stated.key, POOL_KEYS) && library::find(owner).is_none() {
            if owner == "pgbouncer" {
                self.facts.push(Stated { key: "proxy", amount: Amount::Choice(owner), ..stated });
            }
            return self.facts.push(stated);
        }
        let is_production = name.iter().any(|word| word.starts_with("prod"));
        let name = Origin::default().with_all(name);
        let mut same = self
            .groups
            .iter_mut()
            .rev()
            .filter(|group| group.library == library && group.name == name && group.is_written);
        match same.next().filter(|group| group.agrees_with(&stated)) {
            Some(group) => group.add(stated),
            None => self.add_group(Group {
                library,
                name,
                is_production,
                is_written: true,
                line: stated.line,
                stated: vec![stated],
            }),
        }
    }

    pub fn finish(self, evidence: &mut Evidence, remarks: &mut Remarks) {
        if self.has_too_many {
            remarks.note(format!(
                "Only the first {} settings and {MAX_GROUPS} sets of them were read.",
                count(MAX_SETTINGS as u64)
            ));
        }
        facts::settle(self.facts, evidence, remarks);
        facts::give_to_pools(self.groups, evidence, remarks);
    }
}

fn is_time(key: &str) -> bool {
    Field::find(key).is_none_or(|field| matches!(field.kind, Kind::Duration(..)))
        && !["overflow", "more reserved"].contains(&key)
}

/// The meaning whose library is mentioned nearest.
fn meaning(pair: &Pair, source: &Source) -> Option<Meaning> {
    let meanings = &MEANINGS[pair.key.index];
    let reach = if pair.key.is_one_word() || pair.is(COMMON_KEYS) { NEAR_ROWS } else { usize::MAX };
    let identifier = pair.identifier(source.text);
    let is_under = |title| {
        (pair.row.saturating_sub(2)..pair.row).any(|row| source.text.head(row, 100).trim() == title)
    };
    // Tomcat's threads in Spring's YAML, and Sidekiq's.
    if (identifier == "max" && is_under("threads:"))
        || source.text.head(pair.row, 100).trim_start().starts_with(":concurrency:")
    {
        return Some(Meaning { owner: "", key: "threads", unit: 1.0, is_telling: false });
    }
    let distance = |meaning: &Meaning| {
        let fits = match (meaning.owner, pair.key.name) {
            ("sqlx", _) => pair.is_called(),
            ("rails", "max_connections") => {
                source.text.head(pair.row, 100).starts_with(' ')
                    && source.text.head(pair.row, 100).contains(':')
            }
            ("pgbouncer", _) => meaning.is_telling || identifier == pair.key.name,
            _ => true,
        };
        let reach = if meaning.owner == "pgbouncer" { NEAR_ROWS } else { reach };
        source
            .hints
            .distance(meaning.owner, pair.row)
            .filter(|distance| fits && *distance <= reach)
            .map(|distance| (distance, !meaning.is_telling))
    };
    let hinted = meanings
        .iter()
        .filter_map(|meaning| Some((distance(meaning)?, meaning)))
        .min_by_key(|(distance, _)| *distance);
    let unhinted = meanings.iter().find(|meaning| meaning.owner.is_empty() || meaning.is_telling);
    let meaning = *hinted.map(|(_, meaning)| meaning).or(unhinted)?;
    // Many things have a pool size.
    let is_about_database = words(identifier).any(|word| {
        is_one_of(word, "db database datasource sql pg postgres mysql conn connection")
    });
    if pair.key.name.ends_with("pool_size")
        && !meaning.is_telling
        && !is_about_database
        && pair.owner(source.text).next().is_some()
    {
        return None;
    }
    // In PgBouncer's line for a database, this overrides default_pool_size.
    let is_in_entry =
        || ["host=", "dbname="].iter().any(|part| source.text.head(pair.row, 300).contains(part));
    if meaning.owner == "pgbouncer" && pair.is("pool_size") && is_in_entry() {
        return Some(Meaning { key: "proxy_pool", ..meaning });
    }
    let is_pools = meaning.key == "max_connections"
        && words(identifier).any(|word| word.eq_ignore_ascii_case("pool"));
    Some(if is_pools { Meaning { key: "max_open", ..meaning } } else { meaning })
}

/// As `DB_MAX_CONNECTIONS` or `waitTimeout`, a server's variable is as likely to be a pool's setting.
fn is_the_databases(text: &Text, pair: &Pair) -> bool {
    let identifier = pair.identifier(text);
    let is_engine = |word| {
        is_one_of(
            word,
            "postgres postgresql mysql mysqld mariadb settings variables global session",
        )
    };
    let is_in_table = !identifier.contains(char::is_alphabetic);
    is_in_table
        || identifier.trim_start_matches('-').replace('-', "_") == pair.key.name
        || words(identifier).any(is_engine)
}

/// The words that tell this pool's settings from another's, or `None` if they are not a pool's at all.
fn owner_name(text: &Text, pair: &Pair, key: &str) -> Option<Vec<String>> {
    let mut name: Vec<_> = pair.owner(text).map(str::to_ascii_lowercase).collect();
    let lead = pair.lead(text, 200);
    let mut context: Vec<_> =
        pair.owner(text).chain(words(open_call(lead))).chain(words(open_url(lead))).collect();
    let mut depth = text.indent(pair.row);
    for row in (0..pair.row).rev().take(60) {
        let line = text.head(row, 200);
        let is_section = line.starts_with('[') && line.ends_with(']');
        if text.indent(row) < depth || is_section {
            let title = line.split([':', '=']).next().unwrap_or_default();
            let is_key = is_section || (line.contains(':') && !title.trim().contains(' '));
            name.extend(Pair::naming_words(title).filter(|_| is_key).map(str::to_ascii_lowercase));
            context.extend(words(if is_key { line } else { open_call(line) }));
            depth = text.indent(row);
        }
        if is_section {
            break;
        }
    }
    let is_other = !["threads", "processes"].contains(&key)
        && context.iter().any(|word| is_one_of(word, OTHER_THINGS));
    (!is_other).then_some(name)
}

/// The function or type whose bracket is open at the end of this code: `redis.Options` in `New(&redis.Options{`.
fn open_call(code: &str) -> &str {
    let mut depth = 0;
    let opener = code.rfind(|c| {
        depth += i32::from(")}".contains(c)) - i32::from("({".contains(c));
        depth < 0
    });
    let before = code[..opener.unwrap_or(0)].trim_end_matches('(');
    before
        .rsplit(|c: char| !c.is_ascii_alphanumeric() && !"_.".contains(c))
        .next()
        .unwrap_or_default()
}

/// The scheme of the URL that this text ends in.
fn open_url(text: &str) -> &str {
    let url = text.rsplit([' ', '"', '\'']).next().and_then(|last| last.split_once("://"));
    url.and_then(|(before, _)| before.rsplit(['=', ':']).next()).unwrap_or_default()
}

fn amount(
    text: &Text,
    pair: &Pair,
    value: Value,
    meaning: Meaning,
    remarks: &mut Remarks,
) -> Option<Amount> {
    let Meaning { owner, key, unit, .. } = meaning;
    let line = text.line(pair.row);
    let mut refuse = |why: &str| {
        if remarks.notes.len() < 20 {
            remarks.note(format!(
                "Line {line} sets the {}, but {why}. Enter it yourself.",
                label(key)
            ));
        }
        None
    };
    let zero_is_not_off = is_one_of(owner, "pgx sqlx psycopg sqlalchemy") && is_time(key)
        || is_one_of(owner, "node-pg hikari rails") && key == "max_open";
    match value {
        _ if key == "proxy_mode" => facts::proxy_mode(pair.word(text)),
        Value::Number(_) if key == "max_connections" && !is_the_databases(text, pair) => {
            refuse("that name is also used for a pool's max open")
        }
        Value::Number(_) | Value::Span(_)
            if pair.is("wait_timeout") && !is_the_databases(text, pair) =>
        {
            refuse("that name is also used for a pool's acquire timeout")
        }
        Value::Number(0.0) | Value::Span(0.0) if zero_is_not_off && key != "lifetime jitter" => {
            refuse("to 0, which this library does not read as off")
        }
        Value::Number(..0.0) if owner == "hikari" => None,
        Value::Number(number) if !is_time(key) => {
            Some(Amount::Count(if key == "overflow" { number } else { number.max(0.0) }))
        }
        Value::Number(..=0.0) | Value::Off if is_time(key) => Some(Amount::Span(0.0)),
        Value::Number(_) if unit == UNSTATED && pair.is_called() && owner == "go" => {
            refuse("to a bare number, which Go reads as nanoseconds: multiply it by time.Second")
        }
        Value::Number(_) if unit == UNSTATED => refuse("with no unit"),
        Value::Number(number) => Some(Amount::Span(number * unit)),
        Value::Span(span) if is_time(key) => Some(Amount::Span(span.max(0.0))),
        Value::Other
            if !pair.key.is_one_word()
                && (pair.is_called() || pair.is_fallback() || meaning.is_telling) =>
        {
            refuse("not to a value that the paste shows")
        }
        _ => None,
    }
}

fn describe_fallbacks(
    fallbacks: &[Stated],
    are_used: bool,
    evidence: &mut Evidence,
    remarks: &mut Remarks,
) {
    for stated in fallbacks.iter().take(MOST_FALLBACKS) {
        evidence.understand(
            stated.line,
            "a fallback",
            format!("{}, unless an environment variable says otherwise", stated.describe()),
        );
    }
    if fallbacks.is_empty() {
        return;
    }
    if !are_used {
        remarks.note("A fallback need not be the deployed value, so it was not filled. Paste the variable too, as printenv shows it.");
    }
    let answers =
        [("skip", "Unknown: leave the fallbacks out"), ("use", "Unset: use the fallbacks")];
    let question = Question::new("fallbacks", "Are the environment variables set?", answers);
    remarks.questions.push(question.taking(if are_used { "use" } else { "skip" }));
}
