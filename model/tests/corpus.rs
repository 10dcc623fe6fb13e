//! Links in runbooks outlive releases. The corpus only grows: a change that fails here needs a new `v`.
#![cfg(feature = "files")]

use std::collections::BTreeMap;
use std::fs;

use model::scenario::{FIELDS, Field, Kind, file, qualified, unqualified};
use model::{Inputs, Scenario};
use serde::Deserialize;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/corpus");

#[derive(Deserialize)]
struct Corpus {
    /// The value of each key in an empty scenario.
    defaults: BTreeMap<String, String>,
    choices: BTreeMap<String, Vec<String>>,
    case: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    /// A query, or the name of a file beside the corpus.
    source: String,
    /// The inputs as links spell them, where the source is not already that.
    opens: Option<String>,
    /// The values that are not given, and that differ from `defaults`.
    #[serde(default)]
    implies: String,
}

fn corpus() -> Corpus {
    toml::from_str(&fs::read_to_string(format!("{FOLDER}/expected.toml")).unwrap()).unwrap()
}

fn open(case: &Case) -> Scenario {
    let inputs = match case.source.strip_prefix('?') {
        Some(query) => Inputs::from_query(query),
        None => file::read(&fs::read(format!("{FOLDER}/{}", case.source)).unwrap()).unwrap(),
    };
    Scenario::parse(&inputs).unwrap_or_else(|errors| panic!("{}: {errors:?}", case.source))
}

fn pairs(inputs: &Inputs) -> BTreeMap<&str, &str> {
    inputs.iter().collect()
}

fn value(key: &str, inputs: &Inputs, service: Option<&str>) -> String {
    let field = Field::find(key).unwrap_or_else(|| panic!("{key} is gone"));
    field.value(inputs, service).unwrap_or_else(|| "unset".to_owned())
}

#[test]
fn every_link_and_file_opens_with_the_same_inputs() {
    for case in corpus().case {
        let expected = Inputs::from_query(case.opens.as_ref().unwrap_or(&case.source));
        assert_eq!(pairs(open(&case).inputs()), pairs(&expected), "{}", case.source);
    }
}

#[test]
fn every_link_and_file_opens_with_the_same_defaults() {
    let (corpus, mut changes) = (corpus(), Vec::new());
    for case in &corpus.case {
        let (scenario, implied) = (open(case), Inputs::from_query(&case.implies));
        for service in &scenario.system().services {
            let name = service.name.as_deref();
            for (key, default) in corpus
                .defaults
                .iter()
                .filter(|(key, _)| scenario.inputs().get_for(name, key).is_none())
            {
                let expected =
                    implied.get(&qualified(name, key)).or(implied.get(key)).unwrap_or(default);
                let found = value(key, scenario.inputs(), name);
                if found != expected {
                    changes.push(format!("{}={found} in {}", qualified(name, key), case.source));
                }
            }
        }
    }
    assert!(changes.is_empty(), "{changes:#?}");
}

#[test]
fn every_choice_is_still_offered() {
    for (key, ids) in corpus().choices {
        let Kind::Choice(choices) = Field::find(&key).unwrap().kind else { panic!("{key}") };
        let offered = choices();
        for id in ids {
            assert!(offered.iter().any(|choice| choice.id == id), "{key}={id}");
        }
    }
}

#[test]
fn every_scenario_survives_its_link_and_its_toml() {
    for scenario in corpus().case.iter().map(open) {
        let link = scenario.link();
        let from_toml = file::read(scenario.inputs().to_toml().as_bytes()).unwrap();
        assert_eq!(Scenario::parse(&from_toml).unwrap().link(), link);
        assert_eq!(Scenario::from_query(&link).unwrap().link(), link);
    }
}

#[test]
fn links_hold_nothing_that_chat_would_cut_off() {
    for link in corpus().case.iter().map(|case| open(case).link()) {
        assert!(
            link.chars().all(|c| c.is_ascii_alphanumeric() || "?&=%,._-".contains(c)),
            "{link}"
        );
        assert!(link.ends_with(|c: char| c.is_ascii_alphanumeric()), "{link}");
    }
}

#[test]
fn the_corpus_uses_every_key() {
    let corpus = corpus();
    let scenarios: Vec<_> = corpus.case.iter().map(open).collect();
    for Field { key, .. } in FIELDS {
        let is_used = scenarios
            .iter()
            .flat_map(|one| one.inputs().iter())
            .any(|(it, _)| unqualified(it).1 == *key);
        let advice = "add its default and a case to tests/corpus/expected.toml";
        assert!(is_used && corpus.defaults.contains_key(*key), "{key} is new: {advice}");
    }
}
