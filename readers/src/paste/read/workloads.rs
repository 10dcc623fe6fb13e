//! Kubernetes workloads and their autoscalers: manifests, `kubectl describe` and `kubectl get`.

use super::context::{Origin, is_one_of};
use super::settings::Found;
use super::{Source, has_key};
use crate::input::{Remarks, at_most, numbered};
use crate::paste::evidence::{Amount, Evidence, Stated, describe_all};
use crate::paste::scan::{Pair, Table, Text, Value, amount, words};
use crate::{ImportError, Question};
use model::words::count;

pub const KEYS: &str = "kind name type status scale_target_ref owner_references last_applied_configuration \
    replicas replica_count min_replicas max_replicas min_replica_count max_replica_count current_replicas \
    max_surge max_unavailable rolling_update_strategy termination_grace_period min_ready pre_stop \
    ready_replicas available_replicas updated_replicas unavailable_replicas desired_replicas";
const WORKLOADS: &str = "Deployment StatefulSet Rollout DeploymentConfig";
const AUTOSCALERS: &str = "HorizontalPodAutoscaler ScaledObject";
const MAX_WORKLOADS: usize = 1000;
const OFFERED: usize = 12;
/// An autoscaler's floor, which stands in for the replicas where nothing else gives them.
const LEAST: &str = "least replicas";

#[derive(Default)]
struct Workload {
    name: Origin,
    stated: Vec<Stated>,
}

impl Workload {
    fn get(&self, key: &str) -> Option<&Stated> {
        self.stated.iter().find(|stated| stated.key == key)
    }

    fn agrees_with(&self, other: &Self) -> bool {
        self.stated.iter().all(|stated| {
            other
                .get(stated.key)
                .is_none_or(|same| same.amount == stated.amount || stated.key == "replicas")
        })
    }
}

pub fn is_header(titles: &[&str]) -> bool {
    titles.contains(&"MAXPODS") || titles.contains(&"UP-TO-DATE")
}

pub fn read(
    source: &Source,
    tables: &[Table],
    pairs: &[Pair],
    found: &mut Found,
    evidence: &mut Evidence,
    remarks: &mut Remarks,
) -> Result<(), ImportError> {
    let mut documents = documents(source.text, pairs);
    documents.extend(
        tables
            .iter()
            .filter(|table| is_header(&table.header))
            .flat_map(|table| listed(table, source.text)),
    );
    documents.retain(|document| !document.stated.is_empty());
    at_most(MAX_WORKLOADS, documents.len(), "workloads")?;
    let mut workloads = join(documents);
    for (index, workload) in workloads.iter().enumerate().take(OFFERED) {
        let number = if workloads.len() > 1 { format!(" {}", index + 1) } else { String::new() };
        evidence.understand(
            workload.stated[0].line,
            &format!("Kubernetes workload{number}"),
            describe_all(&workload.stated),
        );
    }
    if workloads.is_empty() {
        return Ok(());
    }
    let chosen = numbered("workload", source.given.workload.unwrap_or(1), workloads.len())?;
    if workloads.len() > 1 {
        let all = count(workloads.len() as u64);
        remarks.note(format!("The paste has {all} workloads, which were kept apart. The scenario is filled from workload {}.", chosen + 1));
        let answers = (1..).zip(&workloads).take(OFFERED).map(|(number, workload)| {
            (number, format!("Workload {number}, from line {}", workload.stated[0].line))
        });
        remarks.questions.push(
            Question::new("workload", "Which workload runs the pool?", answers).taking(chosen + 1),
        );
    }
    let mut stated = workloads.swap_remove(chosen).stated;
    if let Some(least) =
        stated.iter().position(|stated| stated.key == LEAST).map(|index| stated.remove(index))
    {
        let replicas =
            stated.iter().find(|stated| stated.key == "replicas").and_then(Stated::number);
        if replicas < least.number() {
            remarks.note("The replicas were taken to be the autoscaler's minimum. Enter the number that serves your peak traffic.");
            stated.retain(|stated| stated.key != "replicas");
            stated.push(Stated { key: "replicas", ..least });
        }
    }
    stated.push(Stated {
        key: "platform",
        amount: Amount::Choice("kubernetes"),
        line: stated.first().map_or(1, |first| first.line),
    });
    found.facts.extend(stated);
    Ok(())
}

/// An autoscaler joins the workload that it names. Of two counts of replicas, the larger is kept.
fn join(documents: Vec<Workload>) -> Vec<Workload> {
    let mut workloads: Vec<Workload> = Vec::new();
    let is_pair = documents.len() == 2
        && documents.iter().filter(|document| document.get("max_replicas").is_some()).count() == 1;
    for document in documents {
        let is_same = |other: &&mut Workload| {
            let is_unnamed = [other.name, document.name].contains(&Origin::default());
            let may_be_one = if is_unnamed { is_pair } else { other.name == document.name };
            may_be_one && document.agrees_with(other)
        };
        let Some(workload) = workloads.iter_mut().find(is_same) else {
            workloads.push(document);
            continue;
        };
        for stated in document.stated {
            match workload.stated.iter_mut().find(|other| other.key == stated.key) {
                Some(other) if other.number() < stated.number() => *other = stated,
                Some(_) => {}
                None => workload.stated.push(stated),
            }
        }
    }
    workloads
}

fn documents(text: &Text, pairs: &[Pair]) -> Vec<Workload> {
    let (mut finished, mut document) = (Vec::new(), Workload::default());
    let (mut is_read, mut is_status, mut wants_name) = (true, false, false);
    // Until these rows, a kind is another object's, and everything is a stale copy.
    let (mut reference_until, mut copy_until) = (None, None);
    for pair in pairs.iter().filter(has_key(KEYS)) {
        let word = pair.word(text);
        let is_within = |until: Option<usize>| until.is_some_and(|until| pair.row <= until);
        match pair.key.name {
            _ if is_within(copy_until) => {}
            "last_applied_configuration" => {
                copy_until = Some(pair.row + usize::from(!pair.following(text, 8).contains('{')))
            }
            "scale_target_ref" => (reference_until, wants_name) = (Some(pair.row + 4), true),
            "owner_references" => reference_until = Some(pair.row + 6),
            "kind" if is_within(reference_until) => reference_until = None,
            "kind"
                if word.starts_with(|c: char| c.is_ascii_uppercase())
                    && !is_one_of(word, "List") =>
            {
                finished.push(std::mem::take(&mut document));
                (is_read, is_status) =
                    (is_one_of(word, WORKLOADS) || is_one_of(word, AUTOSCALERS), false);
                wants_name = is_one_of(word, WORKLOADS);
            }
            "status" if word.is_empty() => is_status = true,
            "name" if wants_name => {
                wants_name = false;
                document.name = Origin::default().with(word);
            }
            _ if has_no_effect(text, pair) => {}
            _ if !is_read || (is_status && !pair.is("current_replicas")) => {}
            _ => {
                for stated in statements(text, pair, !finished.is_empty()) {
                    let is_repeat =
                        document.get(stated.key).is_some_and(|same| same.amount != stated.amount);
                    // With no kinds to go by, a second value starts another workload.
                    if is_repeat && document.name == Origin::default() && !is_status {
                        finished.push(std::mem::take(&mut document));
                    }
                    if document.get(stated.key).is_none() {
                        document.stated.push(stated);
                    }
                }
            }
        }
    }
    finished.push(document);
    finished
}

/// Helm values keep the bounds of an autoscaler that is off, and a disruption budget shares a rollout's key.
fn has_no_effect(text: &Text, pair: &Pair) -> bool {
    const REACH: usize = 20;
    let depth = text.indent(pair.row);
    let mut above = (0..pair.row).rev().take(REACH);
    let is_inside = |row: &usize| text.indent(*row) >= depth;
    let line = |row| text.head(row, 200).trim_start();
    match pair.key.name {
        "min_replicas" | "max_replicas" | "min_replica_count" | "max_replica_count"
            if depth > 0 =>
        {
            let below = (pair.row + 1..text.len()).take(REACH).take_while(is_inside);
            let mut block = above.take_while(is_inside).chain(below);
            block.any(|row| text.indent(row) == depth && line(row).starts_with("enabled: false"))
        }
        "max_unavailable" => above.find(|row| !is_inside(row)).is_some_and(|parent| {
            words(line(parent)).any(|word| is_one_of(word, "pdb disruption"))
        }),
        _ => false,
    }
}

fn statements(text: &Text, pair: &Pair, is_in_manifest: bool) -> Vec<Stated> {
    let stated = |key, amount| Stated { key, amount, line: text.line(pair.row) };
    let portion = |value| match value {
        Value::Percent(percent) => Some(Amount::Percent(percent)),
        other => other.number().map(Amount::Count),
    };
    let seconds = |value: Value| match value.in_unit(Some(1.0)) {
        Value::Span(span) => Some(Amount::Span(span)),
        _ => None,
    };
    let (key, amount) = match pair.key.name {
        "replicas" | "replica_count" | "current_replicas" => {
            ("replicas", pair.value.number().map(Amount::Count))
        }
        "min_replicas" | "min_replica_count" => (LEAST, pair.value.number().map(Amount::Count)),
        "max_replicas" | "max_replica_count" => {
            ("max_replicas", pair.value.number().map(Amount::Count))
        }
        "max_surge" => ("max_surge", portion(pair.value)),
        "max_unavailable" => ("max_unavailable", portion(pair.value)),
        "termination_grace_period" => ("grace_period", seconds(pair.value)),
        "min_ready" => {
            ("startup_time", seconds(pair.value).filter(|span| *span != Amount::Span(0.0)))
        }
        "pre_stop" => ("pre_stop", sleep(pair.following(text, 400)).and_then(seconds)),
        "type" if is_in_manifest && pair.word(text) == "Recreate" => {
            return vec![
                stated("max_surge", Amount::Count(0.0)),
                stated("max_unavailable", Amount::Percent(100.0)),
            ];
        }
        "rolling_update_strategy" => {
            let line = pair.following(text, 80).lines().next().unwrap_or_default();
            let read = |part: &str| {
                let (value, rest) = amount(part.trim())?;
                Some(stated(
                    if rest.contains("surge") { "max_surge" } else { "max_unavailable" },
                    portion(value)?,
                ))
            };
            return line.split(',').filter_map(read).collect();
        }
        _ => return Vec::new(),
    };
    amount.map(|amount| stated(key, amount)).into_iter().collect()
}

/// The length of the sleep in a `preStop` hook, as a command or as an action.
fn sleep(hook: &str) -> Option<Value> {
    let (_, after) = hook.split_once("sleep")?;
    let after =
        after.trim_start_matches(|c: char| c.is_ascii_whitespace() || "\"',-:{".contains(c));
    let after = after.strip_prefix("seconds").unwrap_or(after).trim_start_matches(['"', ':', ' ']);
    Some(amount(after)?.0)
}

fn listed(table: &Table, text: &Text) -> Vec<Workload> {
    let workload = |(row, cells): &(usize, Vec<&str>)| {
        let stated = |(key, title)| {
            let (Value::Number(count) | Value::Ratio(_, count), _) =
                amount(cells[table.column(title)?])?
            else {
                return None;
            };
            Some(Stated { key, amount: Amount::Count(count), line: text.line(*row) })
        };
        let columns =
            [("replicas", "REPLICAS READY"), ("max_replicas", "MAXPODS"), (LEAST, "MINPODS")];
        let target = text
            .row(*row)
            .split_whitespace()
            .rfind(|cell| cell.starts_with("Deployment/") || cell.starts_with("deployment.apps/"));
        let name = target
            .unwrap_or(cells[table.column("NAME").unwrap_or(0)])
            .rsplit('/')
            .next()
            .unwrap_or_default();
        Workload {
            name: Origin::default().with(name),
            stated: columns.into_iter().filter_map(stated).collect(),
        }
    };
    table.body.iter().map(workload).collect()
}
