//! What people work out in a sentence: `8 pods x 3 workers x (6+4) = 240 of 200`, or an instance class.

use super::Source;
use crate::config::Amount;
use crate::config::Stated;
use crate::config::describe_all;
use crate::config::{Observed, PoolSettings};
use crate::input::Remarks;
use crate::names::is_one_of;
use crate::paste::evidence::Evidence;
use crate::paste::scan::Topic;
use model::system::presets::DATABASES;

const LONGEST_SENTENCE: usize = 300;
const NOUNS: [(&str, &str); 4] = [
    ("replicas", "pods replicas instances dynos tasks containers"),
    ("processes", "workers processes"),
    ("threads", "threads"),
    ("max_open", "connections conns"),
];

pub fn read(source: &Source, found: &mut Observed, evidence: &mut Evidence) {
    let text = source.text;
    let short = text.rows().filter(|(_, line)| {
        line.len() <= LONGEST_SENTENCE && (line.contains(" x ") || line.contains(" * "))
    });
    let sums =
        short.map(|(row, line)| product(line, text.line(row))).filter(|stated| stated.len() > 1);
    for stated in sums.take(4) {
        evidence.understand(stated[0].line, "a sum of connections", describe_all(&stated));
        let (caps, facts): (Vec<_>, Vec<_>) =
            stated.into_iter().partition(|stated| stated.key == "max_open");
        found.claims.extend(facts.into_iter().map(Into::into));
        if let Some(line) = caps.first().map(|cap| cap.line) {
            found.pools.push(PoolSettings::observed(None, caps, line));
        }
    }
}

fn product(sentence: &str, line: usize) -> Vec<Stated> {
    let (factors, result) = sentence.split_once('=').unwrap_or((sentence, ""));
    let factors = factors.replace(" * ", " x ");
    let mut stated: Vec<Stated> = Vec::new();
    for factor in factors.split(" x ") {
        let words: Vec<_> = factor
            .split(|c: char| !c.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty())
            .collect();
        let named = words.windows(2).rev().find_map(|pair| {
            let (key, _) = NOUNS.iter().find(|(_, nouns)| is_one_of(pair[1], nouns))?;
            Some((*key, pair[0].parse::<u16>().ok()?.into()))
        });
        let terms = factor
            .split('+')
            .map(|term| term.trim_matches([' ', '(', ')']).parse::<u16>().ok().map(f64::from));
        let Some((key, count)) = named.or_else(|| Some(("max_open", terms.sum::<Option<f64>>()?)))
        else {
            return Vec::new();
        };
        if stated.iter().any(|other| other.key == key) {
            return Vec::new();
        }
        stated.push(Stated { key, amount: Amount::Count(count), line });
    }
    if stated.first().is_none_or(|first| first.key != "replicas") {
        return Vec::new();
    }
    let words: Vec<_> = result.split_whitespace().collect();
    let limit = words
        .windows(2)
        .filter(|pair| is_one_of(pair[0], "of / > vs"))
        .find_map(|pair| pair[1].trim_end_matches(['.', ',']).parse::<u32>().ok());
    stated.extend(limit.map(|limit| Stated {
        key: "max_connections",
        amount: Amount::Count(limit.into()),
        line,
    }));
    stated
}

/// A class that a sentence or a console names. Terraform and CloudFormation have their own reader.
pub fn instance_class(source: &Source, evidence: &mut Evidence, remarks: &mut Remarks) {
    let Some(row) = source.hints.first(Topic::InstanceClass) else { return };
    let (line, words) = (
        source.text.line(row),
        source.text.head(row, 2000).split(|c: char| !c.is_ascii_alphanumeric() && c != '.'),
    );
    let Some(class) = words
        .filter_map(|word| word.trim_end_matches('.').strip_prefix("db."))
        .find(|class| class.contains('.'))
    else {
        return;
    };
    let sized: Vec<_> = DATABASES
        .iter()
        .filter(|database| {
            database.id.strip_suffix(class).is_some_and(|rest| rest.ends_with(['.', '-']))
        })
        .collect();
    let is_aurora = source.hints.first(Topic::Aurora).is_some();
    let mut fitting = sized.iter().filter(|database| {
        source.hints.first(Topic::Engine(database.engine)).is_some()
            && database.id.contains("aurora") == is_aurora
            && !database.id.contains("mariadb")
    });
    match (fitting.next(), fitting.next()) {
        (Some(database), None) => {
            evidence.understand(line, "an instance class", database.label.to_owned());
            evidence.facts.push(Stated {
                key: "database",
                amount: Amount::Choice(database.id),
                line,
            });
        }
        _ if sized.is_empty() => {}
        _ => {
            evidence.understand(line, "an instance class", "of RDS or Aurora".to_owned());
            remarks.note("An instance class's limit depends on its engine, which the paste does not settle. Choose it under Database.");
        }
    }
}
