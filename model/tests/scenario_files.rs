#![cfg(feature = "files")]

use model::scenario::file::{MAX_BYTES, read};
use model::{Inputs, Scenario};

fn query(file: &str) -> String {
    read(file.as_bytes()).unwrap().to_query()
}

fn refusal(file: &str) -> String {
    read(file.as_bytes()).unwrap_err().to_string()
}

#[test]
fn every_layout_of_several_services_reads_the_same() {
    let layouts = [
        "reserved = 5\n[services.web]\nreplicas = 4\n[services.jobs]\nrps = 2.5\n",
        "reserved = 5\n[web]\nreplicas = 4\n[jobs]\nrps = 2.5\n",
        "reserved = 5\nweb.replicas = 4\n\"jobs\".rps = '2.5'",
        "reserved = 5\n[[services]]\nname = 'web'\nreplicas = 4\n[[services]]\nrps = 2.5\nname = 'jobs'",
        r#"{"services": {"web": {"replicas": 4}, "jobs": {"rps": 2.5}}, "reserved": 5}"#,
        r#" {"reserved": 5, "web.replicas": 4.0, "jobs.rps": "2.5", "threads": null}"#,
    ];
    for layout in layouts {
        assert_eq!(query(layout), "reserved=5&web.replicas=4&jobs.rps=2.5", "{layout}");
    }
}

#[test]
fn files_saved_on_windows_read_the_same() {
    let text = "\u{feff}replicas = 4\r\nlatency_p50 = \"800µs\"\r\n";
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.as_bytes(), &utf16] {
        let scenario = Scenario::parse(&read(bytes).unwrap()).unwrap();
        assert_eq!(scenario.link(), "?v=1&replicas=4&latency_p50=800us");
    }
}

#[test]
fn a_service_with_no_keys_of_its_own_still_counts() {
    assert_eq!(query("replicas = 3\n[cron]\n"), "replicas=3&cron.replicas=3");
    assert_eq!(query(r#"{"services": {"cron": {"rps": null}}}"#), "cron.replicas=1");
}

#[test]
fn numbers_and_lists_are_spelled_as_their_keys_expect() {
    let file = "spring_boot = 3.0\nmax_connections = 1_000\nmax_lifetime = 0.0\ntraffic = [1, 2.5]";
    assert_eq!(query(file), "spring_boot=3.0&max_connections=1000&max_lifetime=0&traffic=1,2.5");
}

#[test]
fn a_rate_in_a_list_may_have_its_thousands_marked() {
    for (list, rates) in [(r#"["120,500", 900]"#, "120500,900"), (r#"["1,200"]"#, "1200")] {
        let inputs = read(format!("traffic = {list}").as_bytes()).unwrap();
        assert_eq!(Scenario::parse(&inputs).unwrap().inputs().get("traffic"), Some(rates));
    }
}

#[test]
fn a_line_that_cannot_be_read_is_not_quoted_unless_it_is_ours() {
    for file in ["password = hunter2", "database = hunter2", "rps = 5x # hunter2", "hunter2"] {
        let message = refusal(file);
        assert!(message.contains("line 1") && !message.contains("hunter2"), "{message}");
    }
}

#[test]
fn values_of_the_wrong_type_are_reported_together() {
    let file = "replicas = [4]\nrps = true\ntraffic = []\nmax_lifetime = 00:30:00\n\
                [web.pool]\nmax_open = 5";
    let errors = Scenario::parse(&read(file.as_bytes()).unwrap()).unwrap_err();
    let named: Vec<_> =
        errors.iter().map(|error| format!("{}={}", error.key, error.value)).collect();
    assert_eq!(
        named,
        ["replicas=[4]", "rps=true", "traffic=[]", "max_lifetime=00:30:00", "web.pool=…"]
    );
}

#[test]
fn a_table_that_only_groups_keys_is_not_taken_for_a_service() {
    for name in ["traffic", "database", "pool", "defaults", "Goals"] {
        let message = refusal(&format!("[web]\nreplicas = 4\n[{name}]\nrps = 100"));
        assert!(message.contains(&format!("services.{name}")), "{message}");
    }
    assert_eq!(query("[services.traffic]\nrps = 100"), "traffic.rps=100");
}

#[test]
fn a_file_that_cannot_be_read_says_where_and_why() {
    assert!(refusal("rps = 1\nrps = 2").contains("line 2 (rps = 2): duplicate key"));
    assert!(refusal("{\n\"rps\": 1,\n}").contains("trailing comma at line 3"));
    assert!(refusal("// a note\n{}").starts_with("not JSON"));
    assert!(["", "# a note\n", "{}"].iter().all(|empty| refusal(empty).contains("no key")));
    assert!(refusal("[web]\n[services.web]").contains("two services are named web"));
    assert!(refusal("[[services]]\nrps = 1").contains("to have a name"));
    assert!(refusal("[services]\nrps = 1").contains("services.rps to be a table"));
    assert!(refusal(&" ".repeat(MAX_BYTES + 1)).contains("at most 256 KiB"));
    assert!(refusal(&format!("rps = {}", "[".repeat(100_000))).starts_with("not TOML"));
}

#[test]
fn a_scenario_is_written_with_shared_keys_first() {
    let inputs =
        Inputs::from_query("web.replicas=4&v=1&web.traffic=1,2&max_lifetime=0&j.max_surge=25%25");
    let expected = "v = 1\nmax_lifetime = \"0\"\n\n[services.web]\nreplicas = 4\ntraffic = [1, 2]\n\n\
                    [services.j]\nmax_surge = \"25%\"\n";
    assert_eq!(inputs.to_toml(), expected);
}

#[test]
fn whatever_was_typed_survives_the_trip_through_toml() {
    for text in ["007", "-0", "1e3", "inf", "1,2", "\"\n[x]\n", "\\u0041\u{7f}\u{1b}é", "true"] {
        let keys = ["replicas", "traffic", "library", "a b", "we\"b.rps"];
        let inputs: Inputs = keys.into_iter().map(|key| (key, text)).collect();
        assert_eq!(read(inputs.to_toml().as_bytes()), Ok(inputs), "{text}");
    }
}
