//! A gate takes from files only what is certain, and says where.

use readers::{Deployed, File, deployed};

use crate::*;

const MANIFEST: &str = include_str!("manifest.yaml");

fn from(files: &[(&str, &str)], options: &str) -> Result<Deployed, String> {
    let files: Vec<_> =
        files.iter().map(|(name, text)| File { name, bytes: text.as_bytes() }).collect();
    deployed(&files, &Inputs::from_query(options)).map_err(|error| error.message)
}

fn value(deployed: &Deployed, key: &str) -> String {
    let value = deployed.values.iter().find(|value| value.key == key).unwrap();
    format!("{} {}", value.value, value.place)
}

#[test]
fn a_files_name_gives_its_profile_and_each_value_its_line() {
    let key = "spring.datasource.hikari.maximum-pool-size";
    let files = [
        ("application.properties", &*format!("{key}=5")),
        ("x/application-prod.properties", &format!("\n{key}=40\n")),
        ("application-eu.properties", &format!("{key}=7")),
    ];
    assert_eq!(value(&from(&files, "").unwrap(), "max_open"), "40 x/application-prod.properties:2");
    assert_eq!(
        value(&from(&files, "profile=prod,eu").unwrap(), "max_open"),
        "7 application-eu.properties:1"
    );
}

#[test]
fn what_is_not_shown_is_unresolved() {
    let secret = MANIFEST.replace("value: \"25\"", "valueFrom: {secretKeyRef: {name: s, key: k}}");
    let deployed = from(&[("a.yaml", &secret)], "").unwrap();
    assert_eq!(value(&deployed, "max_replicas"), "20 a.yaml:43");
    assert_eq!(
        deployed.unresolved[0].message,
        "a.yaml:25 sets the pool size to a value that is not shown"
    );
}

#[test]
fn what_no_key_can_settle_is_refused() {
    let two = format!(
        "{MANIFEST}---\n{}",
        MANIFEST.replace("checkout", "search").replace("\"25\"", "\"3\"")
    );
    for (text, why) in [
        (
            &*MANIFEST.replace("replicas: 6", "replicas: {{ .Values.replicas }}"),
            "a:9 is in a template that is not rendered",
        ),
        (&MANIFEST.replace("  minReady", " minReady"), "is not valid"),
        (&two, "--workload"),
        ("write.SetMaxOpenConns(5)\nread.SetMaxOpenConns(cfg.Size)", "--pool"),
        ("", "empty"),
        ("hello: world", "no workload"),
    ] {
        let message = from(&[("a", text)], "").unwrap_err();
        assert!(message.contains(why), "{message}");
    }
    assert_eq!(value(&from(&[("a", &two)], "workload=search").unwrap(), "max_open"), "3 a:70");
}
