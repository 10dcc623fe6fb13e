//! Whole files and logs, each with its right reading in `cases/expected.toml`.

use std::collections::BTreeMap;

use crate::*;

#[derive(Default, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Expected {
    options: String,
    fills: BTreeMap<String, String>,
    leaves: Vec<String>,
    finds: Vec<String>,
    not_finds: Vec<String>,
    says: String,
    drill: Option<String>,
}

#[test]
fn each_case_gets_its_reading() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/readers/cases");
    let cases: BTreeMap<String, Expected> =
        toml::from_str(include_str!("cases/expected.toml")).unwrap();
    assert_eq!(
        std::fs::read_dir(folder).unwrap().count(),
        cases.len() + 1,
        "a case has no expectation"
    );
    let mut wrong = Vec::new();
    for (name, expected) in cases {
        let diagnosis = read_with(
            &std::fs::read_to_string(format!("{folder}/{name}.txt")).unwrap(),
            &expected.options,
        );
        let value = |key: &String| {
            diagnosis.fill.iter().find(|fill| fill.key == *key).map(|fill| &fill.value)
        };
        let is_found =
            |code: &String| diagnosis.findings.iter().any(|finding| finding.code == *code);
        let json = serde_json::to_string(&diagnosis).unwrap();
        let is_right = expected.fills.iter().all(|(key, own)| value(key) == Some(own))
            && expected.leaves.iter().all(|key| value(key).is_none())
            && expected.finds.iter().all(is_found)
            && !expected.not_finds.iter().any(is_found)
            && json.contains(&expected.says)
            && expected.drill.is_none_or(|drill| {
                diagnosis.next.iter().any(|step| {
                    step.link
                        .as_ref()
                        .is_some_and(|link| link.ends_with(&format!("#drill-{drill}")))
                })
            });
        if !is_right {
            wrong.push(format!(
                "{name}: {}\n{:?}\n{:?}",
                filled(&diagnosis.fill),
                diagnosis.findings,
                diagnosis.notes
            ));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}
