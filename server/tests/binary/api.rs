use model::scenario::FIELDS;
use serde_json::{Value, json};

use crate::harness::{Server, finish, pooltune, request, run};

const PLAN: &str = "/api/v1/plan";

fn bad_keys(problem: &Value) -> Vec<&str> {
    problem["errors"].as_array().unwrap().iter().map(|e| e["key"].as_str().unwrap()).collect()
}

#[test]
fn every_way_of_giving_a_scenario_gets_the_same_plan() {
    let server = Server::start(&[]);
    let query = "replicas=4&rps=800&latency_p50=8ms&max_open=25&max_connections=100";
    let body = r#"{"max_open": 25, "max_connections": 100, "latency_p50": "8ms", "rps": 800.0, "replicas": "4"}"#;
    let toml =
        b"replicas = 4\nrps = 800\nlatency_p50 = \"8ms\"\nmax_open = 25\nmax_connections = 100\n";
    let flags = [
        "--replicas",
        "4",
        "--rps=800",
        "--latency-p50",
        "8ms",
        "--max_open",
        "25",
        "--max-connections=100",
    ];

    let plan = server.get(&format!("{PLAN}?{query}")).json();
    assert_eq!(plan["budget"]["usable"], 97);
    assert_eq!(plan["current"]["peak_connections"], 200);
    assert!(plan["recommended"]["forecast"]["wait_p99_ms"].is_number());
    assert_eq!(server.post(PLAN, body).json(), plan);
    assert_eq!(run(&["plan", query, "--format", "json"]).json(), plan);
    assert_eq!(run(&["check", query, "--format=json"]).json(), plan);
    assert_eq!(
        run(&["plan", "--format", "json", &format!("https://x.test/p/?{query}#a")]).json(),
        plan
    );
    assert_eq!(finish(pooltune(&["plan", "--format", "json"]).args(flags), b"").json(), plan);
    assert_eq!(finish(&mut pooltune(&["plan", "-", "--format", "json"]), toml).json(), plan);
}

#[test]
fn several_services_can_be_posted() {
    let server = Server::start(&[]);
    let body = json!({ "services": { "web": { "replicas": 4 }, "jobs": { "replicas": 2 } } });
    let plan = server.post(PLAN, &body.to_string()).json();
    assert_eq!(plan["services"].as_array().unwrap().len(), 2);
    assert_eq!(server.get(&format!("{PLAN}{}", plan["link"].as_str().unwrap())).json(), plan);
}

#[test]
fn every_bad_key_is_named_with_its_value_and_what_is_accepted() {
    let server = Server::start(&[]);
    let by_query = server.get(&format!("{PLAN}?replicas=0&latency_p50=5&max_conections=9"));
    let by_body = server.post(PLAN, r#"{"replicas": 0, "latency_p50": 5, "max_conections": 9}"#);
    assert_eq!((by_query.status, by_body.status), (400, 400));
    let problem = by_query.json();
    assert_eq!(by_body.json(), problem);
    assert_eq!(bad_keys(&problem), ["replicas", "latency_p50", "max_conections"]);
    assert_eq!(problem["errors"][0]["value"], "0");
    assert!(by_query.body.contains("from 1 to 100,000"), "{problem}");
    assert!(by_query.body.contains("did you mean max_connections?"), "{problem}");
}

#[test]
fn a_key_given_twice_with_two_values_is_refused() {
    let server = Server::start(&[]);
    let twice = server.post(PLAN, r#"{"replicas": 2, "replicas": 3}"#);
    let in_both = server.post(&format!("{PLAN}?replicas=3"), r#"{"replicas": 2}"#);
    assert_eq!(bad_keys(&twice.json()), ["replicas"]);
    assert_eq!(bad_keys(&in_both.json()), ["replicas"]);
}

#[test]
fn a_body_that_is_not_a_json_object_gets_400() {
    let server = Server::start(&[]);
    for body in ["", "replicas=4", "[1]", "null", "{\"replicas\": 4", &"[".repeat(100_000)] {
        let reply = server.post(PLAN, body);
        assert_eq!(reply.status, 400, "{reply:?}");
        assert!(reply.json()["message"].is_string());
    }
}

#[test]
fn a_link_from_a_newer_version_says_to_upgrade() {
    let reply = Server::start(&[]).get(&format!("{PLAN}?v=99&key_of_the_future=1"));
    assert_eq!(bad_keys(&reply.json()), ["v"]);
    assert!(reply.body.contains("newer pooltune"), "{reply:?}");
}

#[test]
fn unknown_paths_and_methods_are_refused_as_json() {
    let server = Server::start(&[]);
    let deleted = server.connect().ask(&request("DELETE", PLAN, &[], "")).unwrap();
    assert_eq!((deleted.status, deleted.header("allow")), (405, Some("GET,HEAD,POST")));
    let missing = server.get("/api/v1/nothing");
    assert_eq!((missing.status, &missing.json()["errors"]), (404, &json!([])));
}

#[test]
fn an_etag_revalidates_on_any_replica_until_the_scenario_changes() {
    let [one, other] = [Server::start(&[]), Server::start(&[])];
    for path in ["/", PLAN] {
        let first = one.get(&format!("{path}?replicas=4"));
        let held = format!("If-None-Match: \"old\", {}", first.header("etag").unwrap());
        let again = other.get_with(&format!("{path}?replicas=4"), &[&held, "Accept-Encoding: br"]);
        assert_eq!((again.status, again.body.as_str()), (304, ""));
        assert_eq!(again.header("etag"), first.header("etag"));
        assert_eq!(other.get_with(&format!("{path}?replicas=5"), &[&held]).status, 200);
    }
}

#[test]
fn a_plan_is_compressed_for_a_client_that_asks() {
    let server = Server::start(&[]);
    for encoding in ["br", "gzip"] {
        let reply = server.get_with(PLAN, &[&format!("Accept-Encoding: {encoding}")]);
        assert_eq!(reply.header("content-encoding"), Some(encoding));
        assert_eq!(reply.header("vary"), Some("accept-encoding"));
    }
}

#[test]
fn the_openapi_document_has_every_key_and_every_schema_that_it_names() {
    let reply = Server::start(&[]).get("/api/v1/openapi.json");
    let document = reply.json();
    let schemas = &document["components"]["schemas"];
    let parameters = document["paths"][PLAN]["get"]["parameters"].as_array().unwrap();
    for field in FIELDS {
        assert!(parameters.iter().any(|parameter| parameter["name"] == field.key), "{}", field.key);
        assert!(schemas["Scenario"]["properties"][field.key].is_object(), "{}", field.key);
    }
    for reference in reply.body.split("#/components/schemas/").skip(1) {
        let name = reference.split('"').next().unwrap();
        assert!(schemas[name].is_object(), "{name}");
    }
}
