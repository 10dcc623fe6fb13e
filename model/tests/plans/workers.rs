//! Django and PHP without a pool, where each thread keeps a connection.

use model::Scenario;
use model::plan::{DrillId, Severity, Verdict};

use crate::{finding, plan};

const DJANGO: &str = "library=django&platform=static&replicas=20&processes=8&threads=4";

#[test]
fn every_thread_of_every_worker_counts_whatever_the_traffic() {
    let plan = plan(&format!("{DJANGO}&rps=100&max_connections=500"));
    assert_eq!(plan.current.as_ref().unwrap().peak_connections, Some(640));
    assert_eq!((plan.verdict, plan.recommended.peak_connections), (Verdict::Infeasible, Some(640)));
    assert_eq!(finding(&plan, "over-limit").unwrap().severity, Severity::Error);
    assert!(finding(&plan, "connection-per-thread").unwrap().message.contains("ASGI"));
    let leads_to = |key: &str| plan.ways_out.iter().any(|way| way.link.contains(key));
    assert!(leads_to("processes=6&") && leads_to("proxy=pgbouncer"), "{:?}", plan.ways_out);
}

#[test]
fn the_advice_is_on_workers_and_age_and_never_on_a_pool_size() {
    let plan = plan(&format!("{DJANGO}&max_connections=800&failover_goal=2m&max_open=2"));
    let rows: Vec<_> = plan.advice.iter().map(|row| (&*row.key, &*row.value)).collect();
    assert_eq!(rows, [("processes", "8"), ("max_lifetime", "2 min"), ("query_timeout", "30 s")]);
    assert!(plan.verdict == Verdict::Ok && finding(&plan, "ignored-key").is_some());
}

#[test]
fn workers_share_one_queue_of_requests() {
    let php = "library=php&replicas=4&processes=50&rps=300&request_time=300ms&max_connections=500";
    let plan = plan(php);
    assert_eq!(plan.verdict, Verdict::Ok);
    assert!(plan.drills[DrillId::Stall as usize].recommended.recovery_s.unwrap() < 5.0);
}

#[test]
fn too_few_workers_are_named_with_how_many_it_takes() {
    let plan =
        plan("library=php&replicas=2&processes=10&rps=100&request_time=300ms&max_connections=500");
    assert!(plan.ways_out.iter().any(|way| way.title == "Run 19 workers in each replica, not 10"));
}

#[test]
fn connections_that_are_not_persistent_cost_a_connect_for_each_request() {
    let plan =
        plan(&format!("{DJANGO}&rps=500&max_connections=800&queries=5&pool_close=each-request"));
    let connects = plan.current.as_ref().unwrap().forecast.as_ref().unwrap().connects_per_s;
    assert!(
        (connects - 500.0).abs() < 25.0 && finding(&plan, "idle-churn").is_some(),
        "{connects}"
    );
}

#[test]
fn threads_without_a_limit_are_refused_with_the_cause() {
    let errors = Scenario::from_query("library=django&threads=0").unwrap_err();
    assert!(errors[0].message.contains("ASGI"), "{errors:?}");
}
