//! What `pooltune check` must be told before it judges. A gate that assumed it would pass anything.

use super::flags::{Flag, flag_for};
use super::{Field, Group, Inputs, Scenario, qualified, unqualified};
use crate::base::words::excerpt;
use crate::library::DefaultPoolSize;
use crate::system::{Database, System};

/// All that keeps the gate from judging, each as a line to print. `source` is the link or file that
/// `flags` were laid over to make `scenario`.
pub fn missing(scenario: &Scenario, source: &Inputs, flags: &[Flag]) -> Vec<String> {
    let inputs = scenario.inputs();
    let mut lines = blank_values(source, flags);
    lines.extend(flags.iter().filter_map(|flag| misdirected(flag, source)));
    let ignored = scenario.ignored_keys().iter();
    lines.extend(ignored.map(|it| format!("{}: has no effect, because {}", it.key, it.reason)));
    let System { databases, proxies, services } = scenario.system();
    for (at, service) in services.iter().enumerate() {
        let key = |key| inputs.key_for(service.name.as_deref(), key);
        if !databases[service.pool.database].is_limit_known {
            lines.push(format!(
                "{}: give the connection limit, or a database preset",
                key("max_connections")
            ));
        }
        lines.extend(missing_pool_size(scenario, at));
        if service.pool.proxy.is_some_and(|proxy| proxies[proxy].todays_pool_size.is_none()) {
            lines.push(format!(
                "{}: give the proxy's server connections of today",
                key("proxy_pool")
            ));
        }
        if service.pool.proxy.is_some_and(|proxy| proxies[proxy].is_client_limit_unknown()) {
            lines.push(format!(
                "{}: give PgBouncer's max_client_conn, even if it is the default of 100",
                key("proxy_clients")
            ));
        }
    }
    lines.extend(
        databases.iter().filter_map(|database| maybe_the_same(inputs, database, databases)),
    );
    let mut seen = std::collections::BTreeSet::new();
    lines.retain(|line| seen.insert(line.clone()));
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

fn missing_pool_size(scenario: &Scenario, at: usize) -> Option<String> {
    let service = &scenario.system().services[at];
    let (library, is_given) = (service.pool.library, |key| scenario.given(at).get(key).is_some());
    let follows =
        matches!(library.default_pool_size, DefaultPoolSize::Follows(key, _) if is_given(key.id()));
    let (key, what) = match library.has_pool() {
        true => ("max_open", "pool size"),
        false => service.runtime.servers().map(|_| ("processes", "count of workers"))?,
    };
    (!is_given(key) && !follows).then(|| {
        let (key, name) = (qualified(service.name.as_deref(), key), library.names.max_open);
        format!("{key}: give today's {what} ({name}), even if it is the library's default")
    })
}

/// Services that each repeat one preset may mean one server, and would then each be given all of it.
fn maybe_the_same(inputs: &Inputs, database: &Database, all: &[Database]) -> Option<String> {
    let bare_preset = |database: &Database| {
        let own = |key| inputs.get(&qualified(Some(database.name.as_deref()?), key));
        own("database").filter(|_| own("db_name").or(own("read_replicas")).is_none())
    };
    let preset = bare_preset(database)?;
    let twin = all
        .iter()
        .find(|other| other.name != database.name && bare_preset(other) == Some(preset))?;
    Some(format!(
        "{}: {} has the same preset; give it once if they share a server, or else give each a db_name",
        qualified(database.name.as_deref(), "database"),
        twin.name.as_deref()?,
    ))
}
