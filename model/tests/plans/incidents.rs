//! Each kind of incident in `data/incidents.toml` and `data/verdicts.toml` gets the answer that it needs.

use std::collections::BTreeMap;

use model::Inputs;
use model::plan::{Severity, Verdict};
use model::scenario::gate;
use serde::Deserialize;

use crate::{finding, plan, scenario};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Incident {
    scenario: String,
    finds: Vec<String>,
    not_finds: Vec<String>,
    verdicts: Vec<Verdict>,
    bounds: BTreeMap<String, [f64; 2]>,
    clean: bool,
    gate: Vec<u8>,
}

#[test]
fn every_incident_gets_its_answer() {
    check(include_str!("../data/incidents.toml"));
}

#[test]
fn no_verdict_is_wrong_and_no_gate_passes_wrongly() {
    check(include_str!("../data/verdicts.toml"));
}

fn check(incidents: &str) {
    let incidents: BTreeMap<String, Incident> = toml::from_str(incidents).unwrap();
    for (name, incident) in incidents {
        let plan = plan(&incident.scenario);
        for code in &incident.finds {
            let severity = finding(&plan, code).map(|finding| finding.severity);
            assert!(
                matches!(severity, Some(Severity::Error | Severity::Warning)),
                "{name}: {code} is {severity:?}"
            );
        }
        for code in &incident.not_finds {
            assert_eq!(finding(&plan, code), None, "{name}");
        }
        assert!(
            incident.verdicts.is_empty() || incident.verdicts.contains(&plan.verdict),
            "{name}: {:?}",
            plan.verdict
        );
        let json = serde_json::to_value(&plan).unwrap();
        for (path, [low, high]) in &incident.bounds {
            let value = path.split('.').fold(&json, |value, key| &value[key]);
            assert!(
                value.as_f64().is_some_and(|value| (*low..=*high).contains(&value)),
                "{name}: {path} is {value}"
            );
        }
        let inputs = Inputs::from_query(&incident.scenario);
        let can_judge = gate::missing(&scenario(&incident.scenario), &inputs, &[]).is_empty();
        let exit_code = if can_judge { u8::from(plan.has_error()) } else { 2 };
        assert!(
            incident.gate.is_empty() || incident.gate.contains(&exit_code),
            "{name}: exits {exit_code}"
        );
        let worst = plan.findings.first().filter(|finding| finding.severity != Severity::Note);
        assert!(!incident.clean || worst.is_none(), "{name}: {worst:?}");
    }
}
