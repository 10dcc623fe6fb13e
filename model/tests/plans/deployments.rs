//! Rollouts, shutdown, Lambda and proxies.

use model::plan::{Strategy, Verdict};

use crate::{cap, finding, milliseconds, plan};

#[test]
fn timings_lower_the_peak_and_their_absence_is_marked() {
    let peak = |extra: &str| {
        plan(&format!("replicas=10&max_open=10&{extra}")).current.unwrap().peak_connections.unwrap()
    };
    let timed = "max_surge=1&max_unavailable=0&startup_time=60s&pre_stop=10s&drain_time=5s";
    assert_eq!(
        ["", "max_surge=1", timed, "platform=static", "platform=cloud-run&startup_time=60s"]
            .map(peak),
        [200, 200, 120, 100, 200]
    );
    assert!(
        plan("replicas=10").assumptions.iter().any(|assumption| assumption.key == "startup_time")
    );
}

#[test]
fn the_offered_surge_makes_todays_cap_fit() {
    let before = plan("replicas=10&max_open=15&max_idle=15&max_connections=220");
    assert!(finding(&before, "over-limit-in-rollout").unwrap().message.contains("surge of 2"));
    let after = plan(&before.ways_out[0].link);
    assert_eq!((after.has_error(), after.current.unwrap().peak_connections), (false, Some(210)));
}

#[test]
fn a_slower_rollout_on_ecs_is_in_percentages_that_neither_overrun_nor_stall() {
    for (fleet, limit, surge) in [
        ("replicas=10", 150, Some("20%")),
        ("replicas=400", 4100, Some("1%")),
        ("replicas=400", 4050, None),
        ("replicas=4&max_replicas=40", 600, Some("25%")),
        ("replicas=4&max_replicas=40", 590, None),
    ] {
        let query = format!("platform=ecs&{fleet}&max_open=10&reserved=0&max_connections={limit}");
        let ways_out = plan(&query).ways_out;
        let way = ways_out.iter().find(|way| way.title.starts_with("Roll out"));
        assert_eq!(way.and_then(|way| way.title.split(' ').nth(6)), surge, "{query}");
        if let Some(after) = way.map(|way| plan(&way.link)) {
            let config = after.snippets.iter().find(|snippet| snippet.id == "ecs-terraform");
            assert!(!after.has_error() && !config.unwrap().code.contains("stalls"), "{query}");
        }
    }
}

#[test]
fn ecs_is_budgeted_for_the_whole_percentage_that_a_count_takes() {
    let plan = plan("platform=ecs&replicas=400&max_surge=1&startup_time=10m");
    assert_eq!(plan.shutdown.unwrap().peak_replicas, 400 + 2 * 4);
}

#[test]
fn no_advice_takes_the_only_replica_down() {
    let scaled_in = "replicas=1&max_replicas=10&max_open=10&reserved=0&max_connections=110";
    assert_eq!(plan(scaled_in).ways_out, []);
    let stalled = plan("platform=ecs&replicas=1&max_replicas=4&max_surge=10%25&startup_time=10m");
    let config = stalled.snippets.iter().find(|snippet| snippet.id == "ecs-terraform").unwrap();
    assert!(config.code.contains("minimum_healthy_percent = 100"), "{}", config.code);
}

#[test]
fn the_advised_shutdown_ends_inside_its_grace_period() {
    for platform in ["kubernetes", "ecs", "cloud-run", "static"] {
        for timings in ["", "&drain_time=2s", "&drain_time=45s&pre_stop=20s", "&drain_time=10m"] {
            let advice = plan(&format!("platform={platform}{timings}")).shutdown.unwrap();
            let pre_stop = if platform == "kubernetes" { advice.pre_stop_s } else { 0 };
            assert!(
                pre_stop + advice.drain_s < advice.grace_period_s,
                "{platform}{timings}: {advice:?}"
            );
        }
    }
}

#[test]
fn only_kubernetes_counts_the_pre_stop_against_the_grace_period() {
    let is_killed = |platform| {
        finding(
            &plan(&format!("platform={platform}&pre_stop=20s&drain_time=20s")),
            "killed-before-drain",
        )
        .is_some()
    };
    assert_eq!(
        ["kubernetes", "ecs", "cloud-run", "static"].map(is_killed),
        [true, false, true, false]
    );
}

#[test]
fn closing_early_fails_the_requests_that_still_need_to_borrow() {
    let failed = |library| {
        let query = format!(
            "library={library}&replicas=4&rps=800&latency_p50=50ms&latency_p99=50ms&request_time=250ms&pool_close=on-signal"
        );
        plan(&query).shutdown.unwrap().failed_per_rollout
    };
    assert_eq!([failed("go"), failed("hikari")], [Some(160.0), Some(200.0)]);
}

#[test]
fn spring_boot_drains_by_default_from_3_4() {
    let closes_early = |version| {
        finding(&plan(&format!("library=hikari&spring_boot={version}")), "closed-before-drain")
            .is_some()
    };
    assert_eq!(["3.3", "3.4"].map(closes_early), [true, false]);
}

const LAMBDA: &str = "platform=lambda&concurrency=100&rps=5&shape=spike&burst_factor=100&burst_length=1m&request_time=200ms";

#[test]
fn a_hundred_concurrent_requests_leave_a_hundred_connections_unless_released() {
    let strategies = plan(LAMBDA).lambda.unwrap().strategies;
    assert_eq!(
        strategies.iter().map(|outcome| outcome.lingering_connections).collect::<Vec<_>>(),
        [100, 100, 0]
    );
    assert!(strategies[2].peak_connections < 30 && strategies[2].added_latency_ms == 10.0);
}

#[test]
fn lambda_keeps_its_connections_where_they_fit_twice_over() {
    let advice = |limit| {
        let plan = plan(&format!("{LAMBDA}&max_connections={limit}&reserved=0"));
        (plan.lambda.unwrap().strategy, plan.recommended.settings.max_idle)
    };
    assert_eq!(
        [200, 199].map(advice),
        [(Strategy::CloseOnSigterm, Some(1)), (Strategy::ReleaseEachRequest, Some(0))]
    );
}

#[test]
fn lambda_fits_behind_a_proxy_that_takes_more_clients_than_can_be_counted() {
    let plan = plan("platform=lambda&proxy=pgbouncer&proxy_clients=10000000&proxy_processes=1000");
    assert!(plan.budget.ceiling > Some(1_000_000), "{:?}", plan.budget);
}

#[test]
fn prepared_statements_pin_on_mysql_only() {
    let is_pinned = |engine| {
        finding(&plan(&format!("proxy=rds-proxy&statements=prepared&engine={engine}")), "pinned")
            .is_some()
    };
    assert_eq!(["mysql", "postgres"].map(is_pinned), [true, false]);
}

#[test]
fn pinned_clients_count_against_the_database_where_the_proxys_pool_is_not_given() {
    assert!(
        plan("replicas=30&max_open=10&proxy=rds-proxy&pinned_share=1&max_connections=200")
            .has_error()
    );
}

#[test]
fn pgbouncers_pool_multiplies_by_pair_and_process() {
    let plan =
        plan("proxy=pgbouncer&proxy_pool=20&proxy_pairs=3&proxy_processes=4&max_connections=200");
    let proxy = plan.proxy.clone().unwrap();
    assert_eq!(proxy.current.unwrap().database_connections, 240);
    assert!(
        finding(&plan, "over-limit").is_some() && proxy.recommended.database_connections <= 197
    );
}

#[test]
fn clients_are_budgeted_against_the_proxy() {
    let plan =
        plan("replicas=20&max_open=10&proxy=pgbouncer&proxy_clients=300&max_connections=100");
    assert!(
        finding(&plan, "over-limit-in-rollout")
            .unwrap()
            .message
            .contains("PgBouncer takes 300 clients")
    );
    assert_eq!(cap(&plan), 7);
}

#[test]
fn a_proxy_helps_many_idle_pools_but_not_a_few_busy_ones() {
    let has_proxy =
        |plan: &model::Plan| plan.ways_out.iter().any(|way| way.link.contains("proxy=pgbouncer"));
    let idle = plan("replicas=200&rps=2000&max_connections=100");
    assert!(idle.verdict == Verdict::Infeasible && has_proxy(&idle));
    let busy = plan("replicas=2&rps=30000&max_connections=100");
    assert!(!has_proxy(&busy) && finding(&busy, "proxy-would-not-help").is_some());
}

#[test]
fn a_small_proxy_pool_has_a_queue_of_its_own() {
    let plan = plan(
        "replicas=10&rps=1500&latency_p50=5ms&max_open=20&max_idle=20&proxy=pgbouncer&proxy_pool=10&max_connections=200",
    );
    let proxy = plan.proxy.clone().unwrap();
    assert!(
        milliseconds(proxy.current.unwrap().forecast.unwrap().wait_p99_ms) > 20.0
            && finding(&plan, "proxy-too-small").is_some()
    );
    assert!(milliseconds(proxy.recommended.forecast.unwrap().wait_p99_ms) < 1.0);
}

#[test]
fn a_proxy_with_no_headroom_grows_until_the_pool_behind_it_meets_the_target() {
    for load in ["rps=21900&latency_p99=6.22ms", "rps=18.3&queries=98&threads=84&connect_time=0"] {
        let plan = plan(&format!("{load}&headroom=1&proxy=pgbouncer&max_connections=5000"));
        let p99 = plan.recommended.forecast.unwrap().wait_p99_ms;
        assert!(
            plan.verdict == Verdict::Ok && milliseconds(p99) <= 20.0,
            "{}: {load}",
            plan.headline
        );
    }
}
