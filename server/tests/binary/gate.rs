//! `check` judges only what it was told, and all of that.

use crate::harness::{Ran, assert_refused, finish, pooltune, run};

const FITS: &str = "replicas=4&max_open=10&max_connections=200";
const TWO_SERVICES: &str = "max_connections=200&platform=static&web.replicas=6&web.max_open=20&\
                            jobs.replicas=2&jobs.max_open=5";

fn check(arguments: &[&str]) -> Ran {
    finish(pooltune(&["check"]).args(arguments), b"")
}

fn check_file(file: &str, flags: &[&str]) -> Ran {
    finish(pooltune(&["check", "-"]).args(flags), file.as_bytes())
}

#[test]
fn it_needs_the_limit() {
    assert_refused(&check(&[]), &["max_connections: give", "max_open: give"]);
    assert_refused(&check(&[""]), &["max_connections: give", "max_open: give"]);
    assert_refused(&check(&["replicas=4&max_open=5000"]), &["max_connections: give"]);
    assert_refused(&check(&["database=none&max_open=5"]), &["max_connections: give"]);
    assert_eq!(check(&["database=postgres&max_open=5"]).code, 0);
}

#[test]
fn it_needs_every_services_cap() {
    let query = "max_connections=100&platform=static&web.replicas=4&web.max_open=10&\
                 jobs.replicas=8&jobs.library=npgsql";
    assert_refused(
        &check(&[query]),
        &["jobs.max_open: give today's pool size (Maximum Pool Size)"],
    );
    assert_eq!(check(&[query, "--jobs.max-open", "100"]).code, 1);
    for settings in ["library=hikari&min_idle=5", "max_idle=5", "max_lifetime=30m"] {
        assert_refused(&check(&[&format!("max_connections=100&{settings}")]), &["max_open: give"]);
    }
    for settings in ["library=sqlalchemy&max_idle=5", "library=psycopg&min_idle=5"] {
        assert_eq!(check(&[&format!("max_connections=100&{settings}")]).code, 0, "{settings}");
    }
}

#[test]
fn it_needs_the_pool_of_a_proxy() {
    assert_refused(
        &check(&[FITS, "--proxy", "pgbouncer"]),
        &["proxy_pool: give", "proxy_clients: give"],
    );
    let proxy = ["--proxy=pgbouncer", "--proxy-pool=500", "--proxy-clients=1000"];
    assert_eq!(check(&[&[FITS], &proxy[..]].concat()).code, 1);
}

#[test]
fn a_blank_is_refused_unless_a_flag_fills_it() {
    let blank_limit = "max_connections=&replicas=40&max_open=50";
    assert_refused(&check(&[blank_limit]), &["max_connections: has no value"]);
    assert_eq!(check(&[blank_limit, "--max-connections", "100"]).code, 1);
    assert_eq!(run(&["plan", blank_limit]).code, 0);
    for blank in ["processes=", "processes", "processes=+", "jobs.replicas=", "replicas="] {
        assert_refused(&check(&[&format!("{FITS}&{blank}")]), &["has no value"]);
    }
    for file in [
        "max_connections = 200\nmax_open = 5\nreplicas = ''",
        "max_connections = 200\nmax_open = 5\n[web]\nreplicas = ''",
        r#"{"max_connections": 200, "max_open": 5, "replicas": null}"#,
    ] {
        assert_refused(&check_file(file, &[]), &["replicas: has no value"]);
    }
    assert_refused(&check(&["", "--max-connections=200", "--max-open=5"]), &["is blank"]);
}

#[test]
fn a_link_is_read_whole_or_refused() {
    let escaped = "https://x.test/?v%3D1%26replicas%3D40%26max_connections%3D100%26max_open%3D20";
    assert_eq!(check(&[escaped]).code, 1);
    for rest in ["%26processes%3D40", "#processes=40", ";processes=40", "&processes%3D"] {
        assert_refused(&check(&[&format!("{FITS}{rest}")]), &[]);
    }
    for rest in ["&#38;processes=40", "&amp;processes=40", r"\u0026processes=40"] {
        assert_eq!(check(&[&format!("{FITS}{rest}")]).code, 1, "{rest}");
    }
}

#[test]
fn a_link_from_chat_passes() {
    let link = "https://x.test/?v=1&replicas=4&max_open=10&max_connections=1,000";
    for link in [format!("{link}&utm_source=chat&fbclid=abc"), format!("(<{link}>).")] {
        let ran = check(&[&link, "--format", "json"]);
        assert_eq!((ran.code, ran.json()["budget"]["usable"].as_u64()), (0, Some(997)), "{link}");
    }
}

#[test]
fn a_flag_must_reach_a_service_that_the_scenario_has() {
    let mistyped = check(&[TWO_SERVICES, "--wbe.max-open", "30"]);
    assert_refused(&mistyped, &["--wbe.max-open: there is no service wbe", "web, jobs"]);
    assert_refused(&check(&[FITS, "--web.replicas", "2"]), &["there is no service web"]);
    let file = "max_connections = 200\nmax_open = 5\n[web]\nthreads = 5\n[cron]";
    assert_refused(&check_file(file, &["--replicas", "9"]), &["--cron.replicas"]);
}

#[test]
fn services_can_be_given_wholly_by_flags() {
    let services = ["--web.max-open=10", "--jobs.max-open=5", "--jobs.replicas=2"];
    for limit in ["--max-connections=200", "max_connections=200"] {
        assert_eq!(finish(pooltune(&["check", limit]).args(services), b"").code, 0);
    }
}
