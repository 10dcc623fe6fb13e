//! The database's own counters give the rate and the hold. The lab checks them against real servers.

use crate::*;

fn sample(clock: u32, transactions: u32, held: &str) -> String {
    format!(
        " pooltune-probe postgres clock=17724600{clock}.5 transactions={transactions} {held} limit=200 reserved=3 sessions=30 own=20\n(1 row)\n"
    )
}

#[test]
fn two_samples_fill_the_budget_and_the_load() {
    let diagnosis =
        read(&(sample(10, 1000, "held_ms=500") + &sample(40, 16_000, "held_ms=240500")));
    let scenario = scenario(&diagnosis);
    assert_eq!(scenario.rps, Some(500.0));
    assert!((scenario.mean_hold - 0.016).abs() < 1e-4);
    assert!(filled(&diagnosis.fill).contains("max_connections=200 other_connections=9 reserved=3"));
    assert!(is_noted(&diagnosis.notes, "outside a transaction"));
}

#[test]
fn what_the_counters_cannot_show_is_left_out() {
    for (paste, why) in [
        (sample(10, 1000, "held_ms=500"), "One sample"),
        (sample(10, 9000, "held_ms=500") + &sample(40, 900, "held_ms=50"), "restart"),
        (sample(10, 1000, "held_ms=500") + &sample(40, 1010, "held_ms=900"), "too few"),
        (sample(10, 1000, "") + &sample(40, 16_000, ""), "version 14"),
    ] {
        let diagnosis = read(&paste);
        assert!(
            !filled(&diagnosis.fill).contains("latency") && is_noted(&diagnosis.notes, why),
            "{why}"
        );
    }
}
