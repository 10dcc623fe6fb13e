//! Scenarios side by side, with only what differs between them.

use super::tables::{connections, p99};
use crate::base::words::{count, number};
use crate::plan::{Comparison, Difference, Outcome, Plan};
use crate::scenario::Inputs;

/// What one scenario has to say, under labels that the others share.
type Facts = Vec<(String, String)>;

pub fn compare(named: &[(String, &Plan)]) -> Comparison {
    let plans = || named.iter().map(|(_, plan)| *plan);
    Comparison {
        names: named.iter().map(|(name, _)| name.clone()).collect(),
        links: plans().map(|plan| plan.link.clone()).collect(),
        headlines: plans().map(|plan| plan.headline.clone()).collect(),
        inputs: differences(plans().map(inputs).collect()),
        results: differences(plans().map(results).collect()),
    }
}

fn differences(all: Vec<Facts>) -> Vec<Difference> {
    let mut found: Vec<Difference> = Vec::new();
    for (column, facts) in all.iter().enumerate() {
        // A label that the earlier scenarios lack goes after the one that it follows here.
        let mut next = 0;
        for (label, value) in facts {
            let row = found.iter().position(|row| row.label == *label).unwrap_or_else(|| {
                found.insert(
                    next,
                    Difference { label: label.clone(), values: vec![None; all.len()] },
                );
                next
            });
            found[row].values[column] = Some(value.clone());
            next = row + 1;
        }
    }
    found.retain(|row| row.values.iter().any(|value| *value != row.values[0]));
    found
}

fn inputs(plan: &Plan) -> Facts {
    let inputs = Inputs::from_query(&plan.link);
    inputs.iter().map(|(key, text)| (key.to_owned(), text.to_owned())).collect()
}

fn results(plan: &Plan) -> Facts {
    let mut facts = Facts::new();
    let mut add = |label: &str, value: String| facts.push((label.to_owned(), value));
    add("Verdict", plan.verdict.name().to_owned());
    add("Usable slots", count(plan.budget.usable));
    if let Some(capacity) = &plan.capacity {
        add("Most requests a second", number(capacity.rps));
    }
    for setting in &plan.advice {
        add(&setting.label, setting.value.clone());
    }
    let sides = [("advised", Some(&plan.recommended)), ("today", plan.current.as_ref())];
    for (side, outcome) in sides {
        let Some(Outcome { peak_connections, forecast, .. }) = outcome else { continue };
        add(&format!("Most connections, {side}"), connections(*peak_connections));
        if let Some(forecast) = forecast {
            add(&format!("p99 wait, {side}"), p99(forecast));
        }
    }
    if let Some(proxy) = &plan.proxy {
        add("Proxy's connections, advised", count(proxy.recommended.database_connections));
    }
    for drill in &plan.drills {
        for (side, result) in [("advised", Some(drill.recommended)), ("today", drill.current)] {
            if let Some(result) = result {
                add(&format!("{}, {side}", drill.title), result.in_words());
            }
        }
    }
    // The findings of all services are in the whole plan's.
    for finding in plan.findings.iter().filter(|_| plan.name.is_none()) {
        let place = finding.service.as_ref().map(|name| format!(" in {name}"));
        add(
            &format!("{}{}", finding.code, place.unwrap_or_default()),
            finding.severity.name().to_owned(),
        );
    }
    for service in &plan.services {
        let name = service.name.as_deref().unwrap_or_default();
        facts.extend(
            results(service).into_iter().map(|(label, it)| (format!("{name}: {label}"), it)),
        );
    }
    facts
}
