use std::collections::BTreeSet;

use model::Scenario;
use model::system::presets::{DATABASES, HOPS, database};

fn ids() -> Vec<&'static str> {
    DATABASES.iter().map(|database| database.id).chain(HOPS.iter().map(|hop| hop.id)).collect()
}

#[test]
fn ids_are_unique_and_need_no_escaping_in_a_link() {
    let ids = ids();
    assert_eq!(ids.iter().collect::<BTreeSet<_>>().len(), ids.len());
    for id in ids {
        assert!(id.bytes().all(|c| matches!(c, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'.')), "{id}");
    }
}

#[test]
fn every_preset_fills_a_scenario_and_leaves_usable_slots() {
    for preset in DATABASES.iter() {
        let scenario = Scenario::from_query(&format!("database={}", preset.id)).unwrap();
        let database = &scenario.system().databases[0];
        assert_eq!(
            (database.connection_limit, database.reserved_slots, database.cores, database.engine),
            (preset.max_connections, preset.reserved, preset.cores, preset.engine)
        );
        assert!(preset.reserved < preset.max_connections, "{}", preset.id);
    }
}

#[test]
fn what_is_typed_wins_over_the_preset() {
    let scenario =
        Scenario::from_query("database=rds-postgres-db.t4g.small&max_connections=300").unwrap();
    let database = &scenario.system().databases[0];
    assert_eq!((database.connection_limit, database.reserved_slots), (300, 9));
}

#[test]
fn limits_are_the_sources_and_only_a_vendors_own_is_not_an_estimate() {
    for (id, limit, reserved, cores, is_estimate) in [
        ("postgres", 100, 3, None, false),
        ("mariadb", 151, 0, None, false),
        ("rds-postgres-db.t4g.micro", 79, 9, Some(2.0), true),
        ("rds-postgres-db.m6g.large", 823, 9, Some(2.0), true),
        ("rds-postgres-db.r7g.2xlarge", 5000, 9, Some(8.0), true),
        ("rds-mysql-db.r6g.large", 1272, 0, Some(2.0), true),
        ("rds-mariadb-db.t4g.medium", 149, 0, Some(2.0), true),
        ("aurora-postgres-db.t4g.large", 844, 5, Some(2.0), false),
        ("aurora-postgres-db.r7g.xlarge", 3479, 5, Some(4.0), true),
        ("aurora-mysql-db.t4g.medium", 90, 0, Some(2.0), false),
        ("aurora-postgres-serverless-4-acu", 823, 5, None, false),
        ("cloud-sql-postgres-db-f1-micro", 25, 3, None, false),
        ("cloud-sql-mysql-db-f1-micro", 250, 0, None, true),
        ("azure-postgres-b1ms", 50, 15, Some(1.0), false),
        ("azure-mysql-e2", 1365, 0, Some(2.0), false),
        ("supabase-small", 90, 3, Some(2.0), false),
        ("neon-0.25-cu", 104, 7, Some(0.25), false),
        ("heroku-essential-0", 20, 0, None, true),
    ] {
        let preset = database(id).unwrap_or_else(|| panic!("no {id}"));
        assert_eq!(
            (preset.max_connections, preset.reserved, preset.cores, preset.is_estimate),
            (limit, reserved, cores, is_estimate),
            "{id}"
        );
    }
}

#[test]
fn the_rds_estimate_is_never_over_a_reported_limit_nor_far_under() {
    for (id, reported) in [
        ("rds-postgres-db.t3.micro", 79),
        ("rds-postgres-db.t3.medium", 413),
        ("rds-postgres-db.m5.large", 856),
        ("rds-mysql-db.t3.micro", 60),
        ("rds-mysql-db.m7g.large", 630),
        ("rds-mysql-db.m7g.xlarge", 1300),
    ] {
        let estimate = database(id).unwrap().max_connections;
        assert!((reported * 91 / 100..=reported).contains(&estimate), "{id}: {estimate}");
    }
}
