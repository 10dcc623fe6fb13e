//! Reconciles what was stated in several places, and never picks between two values unannounced.

use super::Source;
use super::context::Origin;
use super::settings::Found;
use crate::input::Remarks;
use crate::paste::evidence::{Amount, Evidence, Layer, Pool, Stated, describe_all, label};
use crate::paste::scan::Table;
use model::library;

/// Settings that belong together.
#[derive(Default)]
pub struct Group {
    pub library: Option<&'static str>,
    pub name: Origin,
    pub is_production: bool,
    /// From code or config, and not from an error line.
    pub is_written: bool,
    pub line: usize,
    pub stated: Vec<Stated>,
}

impl Group {
    fn get(&self, key: &str) -> Option<&Stated> {
        self.stated.iter().find(|stated| stated.key == key)
    }

    fn modelled(&self) -> Option<&'static str> {
        self.library.filter(|id| library::find(id).is_some())
    }

    pub fn has(&self, stated: &Stated) -> bool {
        self.get(stated.key).is_some_and(|own| own.amount == stated.amount)
    }

    pub fn agrees_with(&self, stated: &Stated) -> bool {
        self.get(stated.key).is_none() || self.has(stated)
    }

    pub fn add(&mut self, stated: Stated) {
        if self.get(stated.key).is_none() {
            self.stated.push(stated);
        }
    }

    fn may_be(&self, other: &Self) -> bool {
        let is_unnamed = [self.name, other.name].contains(&Origin::default());
        (is_unnamed || self.name == other.name)
            && fits(self.library, other.library)
            && self.stated.iter().all(|stated| other.agrees_with(stated))
    }

    /// pgx adds its jitter, and a scenario's lifetime is the greatest age.
    fn add_up_jitter(&mut self) {
        let jitter = self.stated.extract_if(.., |stated| stated.key == "lifetime jitter").next();
        if let Some((lifetime, jitter)) =
            self.stated.iter_mut().find(|stated| stated.key == "max_lifetime").zip(jitter)
        {
            lifetime.amount =
                Amount::Span(lifetime.number().unwrap_or(0.0) + jitter.number().unwrap_or(0.0));
        }
    }

    /// SQLAlchemy's cap is its size and its overflow together.
    fn add_up_overflow(&mut self, remarks: &mut Remarks) {
        let Some(line) = self.get("max_idle").or(self.get("overflow")).map(|stated| stated.line)
        else {
            return;
        };
        let defaults = library::find("sqlalchemy").map(|library| library.defaults);
        let Some((usual_cap, usual_size)) =
            defaults.and_then(|defaults| defaults.max_open.zip(defaults.max_idle))
        else {
            return;
        };
        let mut given_or = |key, name, usual: u32| {
            self.get(key).and_then(Stated::number).unwrap_or_else(|| {
                remarks.note(format!("SQLAlchemy's {name} is not in the paste, so its default of {usual} counts towards max open."));
                usual.into()
            })
        };
        let (size, overflow) = (
            given_or("max_idle", "pool_size", usual_size),
            given_or("overflow", "max_overflow", usual_cap - usual_size),
        );
        let cap = if size == 0.0 || overflow < 0.0 { 0.0 } else { size + overflow };
        self.stated
            .retain(|stated| stated.key != "overflow" && (stated.key != "max_idle" || size > 0.0));
        self.stated.insert(0, Stated { key: "max_open", amount: Amount::Count(cap), line });
    }
}

fn fits(library: Option<&str>, other: Option<&str>) -> bool {
    library.is_none() || other.is_none() || library == other
}

pub fn proxy_mode(word: &str) -> Option<Amount> {
    match word.to_ascii_lowercase().as_str() {
        "session" => Some(Amount::Choice("session")),
        "transaction" | "statement" => Some(Amount::Choice("transaction")),
        _ => None,
    }
}

/// The engine and the proxy, which a paste shows by its wording.
pub fn add_mentions(source: &Source, tables: &[Table], evidence: &Evidence, found: &mut Found) {
    let text = source.text;
    let choice = |key, id, line| Stated { key, amount: Amount::Choice(id), line };
    if let [(engine, row)] = ["postgres", "mysql"]
        .iter()
        .filter_map(|id| Some((*id, source.hints.first(id)?)))
        .collect::<Vec<_>>()[..]
    {
        found.facts.push(choice("engine", engine, text.line(row)));
    }
    let spoken = evidence.errors.iter().filter_map(|error| {
        Some((error.speaker.filter(|id| ["pgbouncer", "rds-proxy"].contains(id))?, error.line))
    });
    let measured = evidence
        .pools
        .iter()
        .find(|pool| pool.layer != Layer::Application)
        .map(|pool| ("pgbouncer", pool.line));
    found.facts.extend(spoken.chain(measured).map(|(id, line)| choice("proxy", id, line)));
    for table in tables {
        let Some(column) = table.column("pool_mode") else { continue };
        let used = table.body.iter().filter(|(_, cells)| cells[0] != "pgbouncer");
        found.facts.extend(used.filter_map(|(row, cells)| {
            Some(Stated {
                key: "proxy_mode",
                amount: proxy_mode(cells[column])?,
                line: text.line(*row),
            })
        }));
    }
}

/// Keeps the facts on which the paste agrees with itself.
pub fn settle(stated: Vec<Stated>, evidence: &mut Evidence, remarks: &mut Remarks) {
    let mut facts = Group::default();
    let mut disputed = Vec::new();
    for stated in std::mem::take(&mut evidence.facts).into_iter().chain(stated) {
        if let Some(first) = facts
            .get(stated.key)
            .filter(|first| first.amount != stated.amount && !disputed.contains(&first.key))
        {
            let (name, lines) = (
                label(stated.key),
                format!(
                    "{} on line {} but {} on line {}",
                    first.text(),
                    first.line,
                    stated.text(),
                    stated.line
                ),
            );
            remarks.note(format!("The {name} is {lines}, so it was not filled."));
            disputed.push(stated.key);
        }
        facts.add(stated);
    }
    for (what, keys) in [
        ("the database's settings", "max_connections,reserved,more reserved,idle_cutoff"),
        (
            "PgBouncer's settings",
            "proxy_mode,proxy_pool,proxy_clients,proxy_timeout,proxy_idle_timeout",
        ),
        ("the server's settings", "threads,processes"),
    ] {
        let is_told =
            |stated: &Stated| evidence.readings.iter().any(|reading| reading.line == stated.line);
        let own: Vec<_> = facts
            .stated
            .iter()
            .filter(|stated| keys.split(',').any(|key| key == stated.key) && !is_told(stated))
            .cloned()
            .collect();
        if let Some(first) = own.first() {
            evidence.understand(first.line, what, describe_all(&own));
        }
    }
    let more_reserved = facts.get("more reserved").and_then(Stated::number).unwrap_or(0.0);
    facts.stated.retain(|stated| !disputed.contains(&stated.key) && stated.key != "more reserved");
    for reserved in facts.stated.iter_mut().filter(|stated| stated.key == "reserved") {
        reserved.amount = Amount::Count(reserved.number().unwrap_or(0.0) + more_reserved);
    }
    evidence.facts = facts.stated;
}

/// Gives each set of settings to the pools whose statistics it fits, or makes it a pool of its own.
pub fn give_to_pools(groups: Vec<Group>, evidence: &mut Evidence, remarks: &mut Remarks) {
    let mut groups = merge(groups);
    groups
        .iter_mut()
        .filter(|group| group.library == Some("sqlalchemy"))
        .for_each(|group| group.add_up_overflow(remarks));
    groups.iter_mut().for_each(Group::add_up_jitter);
    let mut is_given = vec![false; groups.len()];
    let is_lone = groups.len() == 1
        && evidence.pools.iter().filter(|pool| pool.layer == Layer::Application).count() == 1;
    for pool in evidence.pools.iter_mut().filter(|pool| pool.layer == Layer::Application) {
        let has_same_cap = |group: &Group| {
            pool.cap()
                .zip(group.get("max_open").and_then(Stated::number))
                .is_none_or(|(a, b)| a == b)
        };
        let fitting = (0..groups.len()).filter(|index| {
            fits(pool.library, groups[*index].library) && (is_lone || has_same_cap(&groups[*index]))
        });
        let [index] = fitting.collect::<Vec<_>>()[..] else { continue };
        if !has_same_cap(&groups[index]) {
            remarks.note("The settings and the statistics disagree on max open. The statistics show what is running, so they were used.");
        }
        pool.library = pool.library.or(groups[index].modelled());
        pool.settings = groups[index].stated.clone();
        is_given[index] = true;
    }
    for (group, is_given) in groups.into_iter().zip(is_given) {
        if let Some(first) = group.stated.first() {
            let name = group.library.and_then(library::find).map_or("pool", |library| library.name);
            let lines = group.stated.iter().map(|stated| stated.line);
            evidence.understand(
                lines.min().unwrap_or(first.line),
                &format!("{name} settings"),
                describe_all(&group.stated),
            );
        }
        let library = group.modelled();
        let is_known = group.stated.is_empty()
            && evidence.pools.iter().any(|pool| pool.library == group.library);
        if !is_given && !is_known {
            evidence.pools.push(Pool {
                settings: group.stated,
                is_production: group.is_production,
                ..Pool::new(library, group.line)
            });
        }
    }
    evidence.pools.sort_by_key(|pool| pool.line);
}

/// A set of settings joins another only if that is the one other that it could be.
fn merge(mut groups: Vec<Group>) -> Vec<Group> {
    let mut index = 0;
    while index < groups.len() {
        let others: Vec<_> = (0..groups.len())
            .filter(|other| *other != index && groups[index].may_be(&groups[*other]))
            .collect();
        let are_all_one =
            others.iter().all(|a| others.iter().all(|b| groups[*a].may_be(&groups[*b])));
        let Some(&other) = others.first().filter(|_| are_all_one) else {
            index += 1;
            continue;
        };
        let group = groups.remove(index);
        let into = &mut groups[other - usize::from(other > index)];
        into.library = into.library.or(group.library);
        into.name = into.name.max(group.name);
        into.is_production |= group.is_production;
        into.line = into.line.min(group.line);
        group.stated.into_iter().for_each(|stated| into.add(stated));
    }
    groups
}
