//! Several services on one database.

use model::plan::Verdict;

use crate::{cap, finding, plan};

const SERVICES: &str = "reserved=0&latency_p50=10ms&web.replicas=6&web.rps=3000&worker.replicas=2&worker.rps=200&cron.platform=static&cron.threads=2";

#[test]
fn shares_never_pass_the_limit_and_floors_come_first() {
    let mut verdicts = Vec::new();
    for limit in [60, 130, 160, 400] {
        let plan = plan(&format!("{SERVICES}&max_connections={limit}"));
        assert!(plan.services.iter().map(|service| service.budget.usable).sum::<u32>() <= limit);
        assert!(plan.recommended.peak_connections <= Some(limit.into()));
        let has_floor = |service: &model::Plan| Some(cap(service)) >= service.budget.floor;
        assert_eq!(plan.services.iter().all(has_floor), plan.verdict != Verdict::Infeasible);
        verdicts.push(plan.verdict);
    }
    assert_eq!(verdicts, [Verdict::Infeasible, Verdict::Tight, Verdict::Tight, Verdict::Ok]);
}

#[test]
fn services_that_each_fit_can_overrun_together() {
    let plan = plan(
        "max_connections=200&platform=static&max_idle=20&max_open=20&web.replicas=6&worker.replicas=5",
    );
    assert!(
        finding(&plan, "over-limit").unwrap().message.ends_with("That is web 120 + worker 100.")
    );
    assert!(plan.has_error() && plan.recommended.peak_connections <= Some(197));
}

#[test]
fn a_services_link_opens_it_alone_with_its_share() {
    for service in plan(&format!("{SERVICES}&max_connections=160")).services {
        assert_eq!(plan(&service.link).budget.usable, service.budget.usable);
    }
}

#[test]
fn the_services_cpu_adds_up() {
    let plan = plan("db_cores=2&db_cpu_time=4ms&a.rps=300&b.rps=300");
    assert_eq!(plan.verdict, Verdict::Infeasible);
    assert_eq!(
        plan.findings.iter().filter(|finding| finding.code == "database-saturated").count(),
        1
    );
}

#[test]
fn a_bad_day_is_one_for_every_services_cpu_at_once() {
    let at = |percent| {
        plan(&format!(
            "max_connections=900&db_cores=4&db_cpu_percent={percent}&a.rps=1000&b.rps=1000"
        ))
    };
    assert_eq!([35, 45].map(|percent| at(percent).verdict), [Verdict::Ok, Verdict::Tight]);
}
