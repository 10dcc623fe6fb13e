//! What real pools logged against PostgreSQL. `end2end/lab/run samples --save` renews Go's logs.

use crate::*;

fn stored(name: &str, extension: &str) -> String {
    let directory = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/readers/real");
    std::fs::read_to_string(format!("{directory}/{name}.{extension}")).unwrap()
}

fn statistics_alone(name: &str) -> String {
    stored(name, "log").split_inclusive('\n').filter(|line| line.contains("InUse")).collect()
}

#[test]
fn each_fault_gets_its_diagnosis_with_or_without_the_databases_view() {
    for (name, expected) in [
        ("healthy", &[][..]),
        ("queue", &["pool-too-small"]),
        ("overload", &["pool-too-small"]),
        ("slow-queries", &["long-holds"]),
        ("churn", &["idle-churn"]),
        ("short-lifetime", &["idle-churn"]),
        ("leaking-rows", &["possible-leak"]),
        ("leaked-rows", &["possible-leak"]),
        ("leaked-transactions", &["possible-leak"]),
        ("leaking-to-timeouts", &["possible-leak"]),
    ] {
        assert_eq!(faults(&read(&stored(name, "log"))), expected, "{name}");
        assert_eq!(faults(&read(&statistics_alone(name))), expected, "{name}, alone");
    }
}

#[test]
fn waits_that_may_be_timeouts_are_undecided_until_the_database_is_asked() {
    let alone = read(&statistics_alone("leaked-transactions"));
    assert!(alone.findings[0].message.contains("cannot tell"));
    assert!(alone.next[0].command.as_ref().unwrap().contains("pg_stat_activity"));
    let asked = read(&stored("leaked-transactions", "log"));
    assert!(!asked.findings[0].message.contains("cannot tell"));
}

#[test]
fn the_rate_and_hold_of_a_queue_are_recovered_from_its_waits() {
    for name in ["queue", "slow-queries"] {
        let truth: serde_json::Value = serde_json::from_str(&stored(name, "json")).unwrap();
        let service = scenario(&read(&stored(name, "log")));
        let ratios = [
            service.rps.unwrap() / truth["rps"].as_f64().unwrap(),
            service.mean_hold / truth["mean_hold_s"].as_f64().unwrap(),
        ];
        // The manual promises a quarter either way.
        assert!(ratios.iter().all(|ratio| (0.75..1.25).contains(ratio)), "{name}: {ratios:?}");
    }
}

/// From PgBouncer 1.18 with 3 server connections and 9 clients, whose transactions sleep for 50 ms.
#[test]
fn pgbouncers_queue_is_not_counted_as_hold_time() {
    for name in ["pgbouncer-table", "pgbouncer-expanded", "pgbouncer-log"] {
        let diagnosis = read(&stored(name, "log"));
        assert!(
            ["pool-too-small", "long-holds"].iter().all(|code| faults(&diagnosis).contains(code)),
            "{name}"
        );
        assert_eq!(diagnosis.questions, [], "{name}");
        let hold = scenario(&diagnosis).mean_hold;
        assert!((0.05..0.055).contains(&hold), "{name}: {hold}");
    }
}
