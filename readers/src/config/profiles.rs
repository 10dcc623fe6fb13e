//! Which of Spring's profiles, or of Rails' and Node's environments, is read.

use super::entry::{Entry, Origin};
use super::tree::Node;
use crate::names::{is_one_of, squashed};

const PRODUCTION: &str = "prod production prd live";
/// Profiles that no deployment runs by accident.
const NOT_DEPLOYED: &str = "dev development test testing local";
const SELECTORS: &str = "springprofilesactive railsenv rackenv nodeenv aspnetcoreenvironment";

/// Whether a word in a path names a profile, and not a pool.
pub fn is_usual(word: &str) -> bool {
    [PRODUCTION, NOT_DEPLOYED, "staging stage stg qa uat"]
        .iter()
        .any(|names| is_one_of(word, names))
}

fn is_same(a: &str, b: &str) -> bool {
    let groups = [PRODUCTION, "dev development", "test testing", "staging stage stg"];
    a.eq_ignore_ascii_case(b)
        || groups.iter().any(|names| is_one_of(a, names) && is_one_of(b, names))
}

/// The profile in `application-prod.yml`, `appsettings.Production.json` or `.env.production`.
pub fn of_file(path: &str) -> Option<String> {
    let name = path.rsplit(['/', '\\']).next()?;
    let rest = ["application-", "appsettings."]
        .iter()
        .find_map(|start| Some(name.strip_prefix(start)?.rsplit_once('.')?.0));
    rest.or(name.strip_prefix(".env.").filter(|rest| is_usual(rest))).map(str::to_owned)
}

/// The profiles for which a Spring document is meant.
pub fn of_document(entries: &[Entry]) -> Option<String> {
    let is_condition = |entry: &&Entry| {
        is_one_of(&squashed(&entry.name), "springconfigactivateonprofile springprofiles")
    };
    let names: Vec<_> =
        entries.iter().filter(is_condition).map(|entry| entry.value.as_str()).collect();
    Some(names.join(",")).filter(|names| !names.is_empty())
}

/// Rails' `default: &default` is in force only where an environment merges it in.
pub fn without_templates(root: &Node) -> Node {
    let has_environments = root.fields().iter().any(|(key, _)| is_usual(key));
    let is_template = |(key, node): &&(String, Node)| {
        has_environments && node.is_anchored && !is_usual(key) && key != "shared"
    };
    if root.fields().is_empty() {
        return root.clone();
    }
    Node::of_fields(root.line, root.fields().iter().filter(|field| !is_template(field)).cloned())
}

/// The profiles in force, each laid over the one before.
#[derive(Default)]
pub struct Active(Vec<String>);

impl Active {
    /// What was asked for, or the deployment's variables select, or else production, or else what a file selects,
    /// unless that is for development.
    pub fn new(asked: Option<&str>, entries: &[Entry], present: &[String]) -> Self {
        let selected = |origin| {
            let selectors =
                entries.iter().filter(|entry| entry.origin == origin && entry.profile.is_none());
            let selector = selectors.rev().find(|entry| {
                entry.name.len() < 30 && is_one_of(&squashed(&entry.name), SELECTORS)
            })?;
            Some(selector.value.as_str()).filter(|value| !value.contains(['$', '@', '<', '{']))
        };
        let production = Self::of("production");
        let has_production =
            present.iter().any(|profile| names(profile).any(|name| production.has(name)));
        let mut active = asked
            .or(selected(Origin::Variable))
            .or(has_production.then_some("production"))
            .or(selected(Origin::File).filter(|profile| is_deployed(profile)))
            .map(Self::of)
            .unwrap_or_default();
        for entry in entries {
            let group = entry.name.strip_prefix("spring.profiles.group.");
            if (group.is_some_and(|group| active.has(group))
                || entry.name == "spring.profiles.include")
                && active.0.len() < 20
            {
                active.0.extend(Self::of(&entry.value).0);
            }
        }
        active
    }

    fn of(list: &str) -> Self {
        Self(names(list).take(20).map(str::to_owned).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|active| is_same(active, name))
    }

    /// How high a profile's settings lie, from 1; `None` if it is not in force.
    pub fn rank(&self, profile: &str) -> Option<usize> {
        let holds = |term: &str| {
            let term = term.trim_matches([' ', '(', ')']);
            term.strip_prefix('!')
                .map_or(self.has(term) || term == "default" && self.is_empty(), |name| {
                    !self.has(name)
                })
        };
        let last =
            self.0.iter().rposition(|active| names(profile).any(|name| is_same(name, active)));
        profile
            .split([',', '|'])
            .any(|all| all.split('&').all(holds))
            .then_some(last.map_or(1, |index| index + 2))
    }
}

pub fn names(profile: &str) -> impl Iterator<Item = &str> {
    profile.split([',', '|', '&', ' ', '(', ')']).filter(|name| !name.is_empty())
}

pub fn is_deployed(profile: &str) -> bool {
    !names(profile).all(|name| is_one_of(name, NOT_DEPLOYED))
}
