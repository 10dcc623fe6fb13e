use model::Scenario;
use model::library::{Engine, LIBRARIES, find};
use model::plan::Settings;

/// What a library runs with when `change` is made to its defaults.
fn runs_with(id: &str, change: impl Fn(&mut Settings)) -> Settings {
    let library = find(id).unwrap();
    let mut settings = library.defaults;
    change(&mut settings);
    (library.effective)(settings)
}

#[test]
fn corrected_settings_need_no_more_correction() {
    for library in LIBRARIES.iter().flat_map(|library| [*library, library.on(Engine::MySql, None)])
    {
        for (count, time) in
            [0, 3, 500].into_iter().flat_map(|n| [5.0, 60.0, 9000.0].map(|t| (n, t)))
        {
            let counts =
                Settings { max_idle: Some(count), min_idle: Some(count), ..library.defaults };
            let timers =
                Settings { max_idle_time_s: Some(time), keepalive_s: Some(time), ..counts };
            let once = (library.effective)(timers);
            assert_eq!((library.effective)(once), once, "{}", library.id);
        }
    }
}

#[test]
fn settings_that_a_library_lacks_do_nothing() {
    assert_eq!(runs_with("sqlalchemy", |s| s.max_idle_time_s = Some(60.0)).max_idle_time_s, None);
    assert_eq!(runs_with("mysql2", |s| s.acquire_timeout_s = Some(5.0)).acquire_timeout_s, None);
    assert_eq!(runs_with("node-pg", |s| s.max_idle = Some(2)).max_idle, None);
}

#[test]
fn hikari_is_fixed_in_size_unless_given_a_lower_minimum() {
    let fixed = runs_with("hikari", |s| s.max_open = Some(25));
    assert_eq!((fixed.min_idle, fixed.max_idle_time_s), (Some(25), None));
    assert_eq!(runs_with("hikari", |s| s.min_idle = Some(50)).max_idle_time_s, None);
    assert_eq!(runs_with("hikari", |s| s.min_idle = Some(2)).max_idle_time_s, Some(600.0));
}

#[test]
fn hikari_silently_overrides_timers_that_it_dislikes() {
    let timers = |idle_time, lifetime, keepalive| {
        let settings = runs_with("hikari", |s| {
            s.min_idle = Some(0);
            s.max_idle_time_s = Some(idle_time);
            s.max_lifetime_s = Some(lifetime);
            s.keepalive_s = Some(keepalive);
        });
        (settings.max_idle_time_s, settings.max_lifetime_s, settings.keepalive_s)
    };
    assert_eq!(timers(9.0, 29.0, 29.0), (Some(600.0), Some(1800.0), None));
    assert_eq!(timers(60.0, 60.0, 60.0), (None, Some(60.0), None));
    assert_eq!(timers(10.0, 31.0, 30.0), (Some(10.0), Some(31.0), Some(30.0)));
}

#[test]
fn mysql2_ignores_its_idle_timeout_until_max_idle_is_under_the_limit() {
    assert_eq!(runs_with("mysql2", |_| {}).max_idle_time_s, None);
    assert_eq!(runs_with("mysql2", |s| s.max_idle = Some(9)).max_idle_time_s, Some(60.0));
}

#[test]
fn a_pool_size_that_is_not_given_can_follow_another_setting() {
    for (query, size) in [
        ("library=psycopg&max_lifetime=1h", Some(4)),
        ("library=psycopg&min_idle=2", Some(2)),
        ("library=psycopg&min_idle=10", Some(10)),
        ("library=sqlalchemy&max_lifetime=1h", Some(15)),
        ("library=sqlalchemy&max_idle=40", Some(50)),
        ("library=sqlalchemy&max_idle=40&max_open=45", Some(45)),
        ("library=sqlalchemy&max_idle=0", None),
        ("library=sqlalchemy&max_idle=0&max_open=10", None),
    ] {
        let scenario = Scenario::from_query(query).unwrap();
        assert_eq!(
            scenario.system().services[0].todays_settings().unwrap().max_open,
            size,
            "{query}"
        );
    }
    assert_eq!(runs_with("psycopg", |s| s.max_open = Some(2)).min_idle, Some(2));
}

#[test]
fn hikaris_version_decides_its_jitter_and_keepalive_and_an_unknown_one_is_the_worst() {
    for (given, jitter, keepalive, pause) in [
        ("", 0.025, None, 0.03),
        ("dial_pause=0", 0.025, None, 0.0),
        ("hikari_version=5.0", 0.025, None, 0.0),
        ("hikari_version=6.0", 0.025, None, 0.03),
        ("spring_boot=3.4", 0.025, None, 0.03),
        ("spring_boot=3.5", 0.25, Some(120.0), 0.03),
        ("hikari_version=7", 0.25, Some(120.0), 0.03),
    ] {
        let scenario = Scenario::from_query(&format!("library=hikari&{given}")).unwrap();
        let service = &scenario.system().services[0];
        let library = service.pool.library;
        let found = (
            library.mechanics.lifetime_jitter,
            library.defaults.keepalive_s,
            service.network.connect_pause,
        );
        assert_eq!(found, (jitter, keepalive, pause), "{given}");
    }
}
