//! What `pooltune check` must be told before it judges. A gate that assumed it would pass anything.

use super::flags::{Flag, flag_for};
use super::{Field, Group, Inputs, Scenario, qualified, unqualified};
use crate::library::LibraryId;
use crate::words::excerpt;

/// Libraries whose cap follows from another setting, and that setting's key.
const CAP_FOLLOWS_FROM: [(LibraryId, &str); 2] =
    [(LibraryId::SqlAlchemy, "max_idle"), (LibraryId::Psycopg, "min_idle")];

/// All that keeps the gate from judging, each as a line to print. `source` is the link or file that
/// `flags` were laid over to make `scenario`.
pub fn missing(scenario: &Scenario, source: &Inputs, flags: &[Flag]) -> Vec<String> {
    let inputs = scenario.inputs();
    let mut lines = blank_values(source, flags);
    lines.extend(flags.iter().filter_map(|flag| misdirected(flag, source)));
    if inputs.get("max_connections").or(inputs.get("database")).is_none() {
        lines.push("max_connections: give the connection limit, or a database preset".to_owned());
    }
    let names = inputs.service_names();
    let unnamed = names.is_empty().then_some(None);
    for service in names.into_iter().map(Some).chain(unnamed) {
        lines.extend(missing_cap(inputs, service));
        lines.extend(missing_proxy_pool(inputs, service));
    }
    lines
}

/// In a script or a template, a blank is an unset variable.
fn blank_values(source: &Inputs, flags: &[Flag]) -> Vec<String> {
    let unfilled = source.blank_keys().filter(|key| flags.iter().all(|flag| flag.key() != *key));
    unfilled.map(|key| format!("{}: has no value; give one, or remove it", excerpt(key))).collect()
}

/// A flag that would leave a service as it is, though it was likely meant for it.
fn misdirected(flag: &Flag, source: &Inputs) -> Option<String> {
    let (key, names) = (flag.key(), source.service_names());
    let fault = match unqualified(&key) {
        (Some(name), _) if describes_a_service(source) && !names.contains(&name) => {
            let known = if names.is_empty() { "one, with no name" } else { &names.join(", ") };
            format!("there is no service {name}; the scenario has {known}")
        }
        // An empty table in a file stands for the file's replicas, which would then win over the flag.
        (None, "replicas") => {
            let keys_of = |name| source.iter().filter(move |(k, _)| unqualified(k).0 == Some(name));
            let has_only_replicas = |name| keys_of(name).all(|(k, _)| unqualified(k).1 == key);
            let name = names.into_iter().find(|name| has_only_replicas(*name))?;
            let own = flag_for(&qualified(Some(name), &key));
            format!("this does not reach the service {name}; name each service, as in {own}")
        }
        _ => return None,
    };
    Some(format!("{}: {fault}", flag_for(&key)))
}

fn describes_a_service(source: &Inputs) -> bool {
    let is_database = |key| Field::find(key).is_some_and(|field| field.group == Group::Database);
    source.iter().any(|(key, _)| key != "v" && !is_database(key))
}

fn missing_cap(inputs: &Inputs, service: Option<&str>) -> Option<String> {
    let library = inputs.get_for(service, "library");
    let other_key =
        CAP_FOLLOWS_FROM.iter().find(|(id, _)| Some(id.as_str()) == library).map(|(_, k)| *k);
    let is_given = |key| inputs.get_for(service, key).is_some();
    if is_given("max_open") || other_key.is_some_and(is_given) {
        return None;
    }
    let name = Field::find("max_open")?.setting_name(inputs, service)?;
    let key = qualified(service, "max_open");
    Some(format!("{key}: give today's cap ({name}), even if it is the library's default"))
}

fn missing_proxy_pool(inputs: &Inputs, service: Option<&str>) -> Option<String> {
    let is_proxied = inputs.get_for(service, "proxy").is_some_and(|proxy| proxy != "none");
    (is_proxied && inputs.get_for(service, "proxy_pool").is_none()).then(|| {
        format!(
            "{}: give the proxy's server connections of today",
            qualified(service, "proxy_pool")
        )
    })
}
