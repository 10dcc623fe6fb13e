//! Makes samples, settings and facts of what was scanned.

mod columns;
mod comments;
mod context;
mod database;
mod dialects;
mod facts;
mod latency;
mod pools;
mod positional;
mod prose;
mod samples;
mod scrapes;
mod settings;
mod spellings;
mod workloads;

use std::sync::LazyLock;

use super::Given;
use super::evidence::{ErrorLines, Evidence};
use super::scan::{self, Hints, Hit, Key, Pair, Text, Vocabulary};
use crate::ImportError;
use crate::input::Remarks;
use model::words::{counted, duration};

static VOCABULARY: LazyLock<Vocabulary> = LazyLock::new(|| {
    let statistics =
        dialects::DIALECTS.iter().flat_map(|dialect| dialect.keys).map(|(_, names, _)| *names);
    let settings = spellings::SPELLINGS
        .iter()
        .flat_map(|spellings| spellings.keys)
        .map(|(_, names, _)| *names);
    let others =
        [database::KEYS, scrapes::KEYS, workloads::KEYS].into_iter().chain(latency::keys());
    Vocabulary::new(
        statistics.chain(settings).chain(others).flat_map(spelled).map(|(name, _)| name),
    )
});

/// The names in a list, and whether each is marked with `!`.
fn spelled(names: &'static str) -> impl Iterator<Item = (&'static str, bool)> {
    names.split_whitespace().map(|name| (name.trim_start_matches('!'), name.starts_with('!')))
}

fn key(name: &str) -> Key {
    VOCABULARY.exactly(name).expect("bug: a key is not in the vocabulary").key
}

/// A test of whether a pair has one of these keys, quick enough for every pair of a paste.
fn has_key(names: &str) -> impl Fn(&&Pair) -> bool + use<> {
    let mut is_wanted = vec![false; VOCABULARY.len()];
    names.split_whitespace().for_each(|name| is_wanted[key(name).index] = true);
    move |pair| is_wanted[pair.key.index]
}

/// The paste, for the readers that follow the scan.
pub struct Source<'a> {
    text: &'a Text,
    hints: Hints,
    given: &'a Given,
}

pub fn all(text: &Text, given: &Given, remarks: &mut Remarks) -> Result<Evidence, ImportError> {
    let mut evidence = Evidence::default();
    let mut settings = settings::Found::default();
    let hints = scan::phrases(text, |hit| {
        settings.add_from_error(&hit, text);
        count_error(&mut evidence.errors, &hit, text);
    });
    let mut source = Source { text, hints, given };
    let tables = scan::tables(text, &is_known_header);
    let mut is_tabled = vec![false; text.len()];
    tables.iter().for_each(|table| is_tabled[table.rows()].fill(true));
    let mut pairs = scan::pairs(text, &VOCABULARY, &is_tabled)?;

    database::read(&source, &tables, &mut pairs, &mut evidence);
    let scrapes = scrapes::Scrapes::new(text, &pairs);
    let records = samples::read(&source, &scrapes, &tables, &mut pairs, remarks)?;
    let holds = latency::read(&source, &scrapes, &mut evidence, remarks);
    evidence.pools = pools::gather(records, &holds, &source, remarks)?;
    // Statistics name their library for the whole paste, but are near no common key.
    let libraries = evidence.pools.iter().filter_map(|pool| Some((pool.library?, usize::MAX)));
    source.hints.extend(libraries);

    pairs.extend(
        tables
            .iter()
            .filter(|table| table.header.len() == 1)
            .flat_map(|table| columns::pairs_by_row(table, text).flatten()),
    );
    comments::remove(text, &mut pairs);
    workloads::read(&source, &tables, &pairs, &mut settings, &mut evidence, remarks)?;
    settings.add_from_pairs(&mut source, &pairs, &mut evidence, remarks);
    prose::read(&source, &mut settings, &mut evidence, remarks);
    facts::add_mentions(&source, &tables, &evidence, &mut settings);
    settings.finish(&mut evidence, remarks);
    describe_errors(&mut evidence);
    Ok(evidence)
}

fn is_known_header(titles: &[&str]) -> bool {
    let keys = titles.iter().filter_map(|title| columns::key(title));
    let known = keys.filter(|found| !found.key.is_one_word()).take(2).count();
    known == titles.len().min(2) || database::is_header(titles) || workloads::is_header(titles)
}

fn count_error(errors: &mut Vec<ErrorLines>, hit: &Hit, text: &Text) {
    let Hit { phrase, row, numbers } = hit;
    let index = errors.iter().position(|error| error.what == phrase.what).unwrap_or_else(|| {
        let (symptom, what, speaker) = (phrase.symptom, phrase.what, phrase.speaker);
        errors.push(ErrorLines {
            symptom,
            what,
            speaker,
            line: text.line(*row),
            count: 0,
            waited: None,
        });
        errors.len() - 1
    });
    let waited = numbers.iter().find(|(name, _)| *name == "waited_ms").map(|(_, ms)| ms / 1000.0);
    errors[index].count += 1;
    errors[index].waited = errors[index].waited.into_iter().chain(waited).reduce(f64::min);
}

fn describe_errors(evidence: &mut Evidence) {
    for index in 0..evidence.errors.len() {
        let ErrorLines { what, line, count, waited, .. } = evidence.errors[index];
        let after =
            waited.map(|waited| format!(", after {}", duration(waited))).unwrap_or_default();
        evidence.understand(line, what, format!("seen {}{after}", counted(count, "time")));
    }
}
