//! Reading what people type.

use model::scenario::{FIELDS, Field, Unset};
use model::{Inputs, Scenario};

use crate::scenario;

fn errors(query: &str) -> Vec<String> {
    Scenario::from_query(query).unwrap_err().iter().map(ToString::to_string).collect()
}

#[test]
fn every_bad_field_is_reported_at_once_with_what_is_accepted() {
    assert_eq!(
        errors("replicas=0&latency_p50=40&max_conections=5&shape=burts&rps=NaN&slow_share=0.1"),
        [
            "replicas=0: expected a whole number from 1 to 100,000",
            "latency_p50=40: expected a duration with its unit (40ms, 1.5s, 30m) from 1us to 1h",
            "max_conections=5: unknown key; did you mean max_connections?",
            "shape=burts: expected one of steady, bursts, spike, daily, custom; did you mean bursts?",
            "rps=NaN: expected a number from 0.0001 to 100,000,000",
            "slow_time=: expected how long the slow holders hold, because slow_share is given",
        ]
    );
}

#[test]
fn a_mistyped_key_gets_the_nearest_real_one() {
    let typos = [
        ("maxOpenConns", "max_open"),
        ("p99", "latency_p99"),
        ("replica", "replicas"),
        ("lifetime", "max_lifetime"),
        ("max-idle", "max_idle"),
    ];
    for (typed, meant) in typos {
        assert!(
            errors(&format!("{typed}=1"))[0].ends_with(&format!("did you mean {meant}?")),
            "{:?}",
            errors(&format!("{typed}=1"))
        );
    }
}

#[test]
fn a_rule_does_not_judge_the_default_that_stands_in_for_a_refused_value() {
    assert_eq!(errors("latency_p50=fast&latency_p99=2m").len(), 1);
    assert_eq!(errors("latency_p50=50ms&latency_p99=20ms").len(), 1);
}

fn assert_read_as(cases: &[(&str, &str)]) {
    for (typed, link) in cases {
        assert_eq!(scenario(typed).link(), format!("?v=1&{link}"), "{typed}");
    }
}

#[test]
fn a_spelling_is_suggested_only_when_it_is_close() {
    for query in ["platform=nomad", "platform=ec2", "library=bb8", "engine=oracle", "colour=red"] {
        assert!(!errors(query)[0].contains("did you mean"), "{:?}", errors(query));
    }
    assert!(errors("platform=kubernets")[0].ends_with("did you mean kubernetes?"));
}

#[test]
fn numbers_are_read_as_people_write_them() {
    assert_read_as(&[
        ("replicas=1,000", "replicas=1000"),
        ("replicas=1 000", "replicas=1000"),
        ("replicas=1.1k", "replicas=1100"),
        ("replicas=10.00", "replicas=10"),
        ("rps=1,234,567.5", "rps=1234567.5"),
        ("rps=2M", "rps=2000000"),
        ("rps=1,500 req/s", "rps=1500"),
        ("rps=1.125", "rps=1.125"),
        ("headroom=3×", "headroom=3"),
        ("latency_p50=.5s", "latency_p50=500ms"),
        ("max_lifetime=1,500 min", "max_lifetime=25h"),
        ("max_lifetime=off&max_open=Unlimited", "max_open=0&max_lifetime=0"),
        ("max_idle=none", "max_idle=0"),
        ("max_idle=unlimited", "max_idle=1000000"),
    ]);
    for query in ["reserved=unlimited", "wait_target=off", "db_cores=500m", "replicas=1.5"] {
        assert_eq!(errors(query).len(), 1, "{query}");
    }
}

#[test]
fn numbers_that_mean_different_things_in_different_countries_are_refused_as_such() {
    for query in ["replicas=1.000", "rps=1,5", "rps=0,500", "latency_p50=1,5s", "rps=1.234,5"] {
        assert!(errors(query)[0].contains("can mark decimals or thousands"), "{query}");
    }
}

#[test]
fn a_comma_in_a_series_marks_thousands_only_where_something_else_separates_the_rates() {
    assert_read_as(&[
        ("traffic=100,200,300", "traffic=100,200,300"),
        ("traffic=1,200", "traffic=1,200"),
        ("traffic=100, 200, 300", "traffic=100,200,300"),
        ("traffic=120,950,300, 400", "traffic=120,950,300,400"),
        ("traffic=1,200, 1,500", "traffic=1200,1500"),
        ("traffic=950 1,200 1.5k", "traffic=950,1200,1500"),
        ("traffic=120,500%0D%0A130,200%0D%0A", "traffic=120500,130200"),
        ("traffic=[1, 2.5]", "traffic=1,2.5"),
    ]);
    for series in ["100,200, 300", "1,200, 10,20", "1,5; 2,5", "1 200, 1 500"] {
        assert!(errors(&format!("traffic={series}"))[0].contains("separate two rates"), "{series}");
    }
    assert_eq!(errors("traffic=1,,2").len(), 1);
}

#[test]
fn choices_are_read_by_their_usual_names() {
    assert_read_as(&[
        ("library=HikariCP&engine=postgresql", "library=hikari&engine=postgres"),
        ("platform=k8s&proxy=RDS Proxy", "platform=kubernetes&proxy=rds-proxy"),
        ("platform=Fargate", "platform=ecs"),
        ("platform=cloud_run", "platform=cloud-run"),
        ("database=RDS PostgreSQL db.t4g.micro", "database=rds-postgres-db.t4g.micro"),
        ("library=hikari&spring_boot=3.4.1", "library=hikari&spring_boot=3.4"),
    ]);
}

#[test]
fn whatever_an_empty_box_shows_can_be_typed_into_it() {
    for library in model::library::choices() {
        let form = Inputs::from_query(&format!("library={}", library.id));
        for field in FIELDS.iter().filter(|field| field.applies(&form, None)) {
            let mut typed = form.clone();
            typed.set(field.key, &field.placeholder(&form, None));
            assert_eq!(Scenario::parse(&typed).err(), None, "{}", library.id);
        }
    }
    assert_read_as(&[("a.hop=none&b.rps=no forecast", "a.v=1&b.v=1")]);
    assert_eq!(errors("hop=envoy&a.hop=none").len(), 1);
}

#[test]
fn a_link_survives_chat_mail_and_shells() {
    for link in [
        "?v=1&replicas=4&max_open=10&utm_source=chat&fbclid=abc",
        "?replicas=4&max_open=10).",
        "?replicas=4&max_open=10%22,",
        "?replicas=4&#38;max_open=10",
        r"\?replicas\=4\&max\_open\=10",
        "?v%3D1%26replicas%3D4%26max_open%3D10",
        "?v%253D1%2526replicas%253D4%2526max_open%253D10",
    ] {
        assert_read_as(&[(link, "replicas=4&max_open=10")]);
    }
    for cut_short in ["max_open=1...", "max_open=1…"] {
        assert_eq!(errors(cut_short).len(), 1);
    }
}

#[test]
fn a_rate_for_each_pool_is_multiplied_by_each_services_pools() {
    assert_read_as(&[
        ("rps_per_pool=1.1&replicas=3&processes=2", "replicas=3&processes=2&rps=6.6"),
        ("rps_per_pool=10&a.replicas=3&b.rps=5", "a.replicas=3&a.rps=30&b.rps=5"),
    ]);
    assert!(errors("rps_per_pool=10&rps=5")[0].contains("given twice"));
    assert!(errors("rps_per_pool=many")[0].contains("expected a number"));
}

#[test]
fn an_error_does_not_repeat_what_may_be_a_secret() {
    for query in [
        "password=hunter2",
        "database_password=hunter2",
        "database=postgres://app:hunter2@db/shop",
        "proxy=Host=db;Password=hunter2",
    ] {
        assert!(!errors(query).concat().contains("hunter2"), "{query}");
    }
}

#[test]
fn a_duration_past_all_counting_is_refused_like_any_other() {
    for text in ["18446744073709551615s1000ms".to_owned(), format!("{}y", "9".repeat(400))] {
        assert!(errors(&format!("latency_p50={text}"))[0].ends_with("from 1us to 1h"), "{text}");
    }
}

#[test]
fn spellings_of_one_scenario_share_a_link() {
    let link =
        scenario("latency_p50=1.5s&max_lifetime=1h30m&slow_share=0.5%25&slow_time=2s&library=go")
            .link();
    assert_eq!(
        link,
        "?v=1&library=go&latency_p50=1500ms&slow_share=0.005&slow_time=2s&max_lifetime=90m"
    );
    let untidy = "?max_lifetime=90 min&amp;library=Go&rps=&slow_time=2000MS&slow_share=.005&latency_p50=+1500+ms&library=go";
    assert_eq!(scenario(untidy).link(), link);
}

#[test]
fn conflicts_and_newer_links_are_named() {
    assert_eq!(errors("replicas=2&replicas=3"), ["replicas=3: also given as 2; keep one"]);
    assert_eq!(errors("v=2&unheard_of=1").len(), 1);
    assert!(errors("v=2")[0].contains("newer pooltune"));
    assert!(errors("web.max_connections=5")[0].contains("all services share the database"));
}

#[test]
fn an_empty_setting_shows_the_librarys_default() {
    let shown =
        |query, key| Field::find(key).unwrap().placeholder(&Inputs::from_query(query), None);
    assert_eq!([shown("", "max_open"), shown("", "max_idle")], ["unlimited", "2"]);
    assert_eq!(shown("library=hikari&max_open=25", "min_idle"), "25");
}

#[test]
fn every_default_is_in_range() {
    for field in FIELDS {
        if let Unset::Is(text) = field.unset {
            assert!(scenario(&format!("{}={text}", field.key)).inputs().get(field.key).is_some());
        }
    }
}
