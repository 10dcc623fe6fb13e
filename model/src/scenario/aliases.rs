//! The usual names of choices, and the words that people type for a number.

use super::{Field, Group, Kind, Stack};
use crate::base::Choice;
use crate::library::Engine;
use crate::system::presets::{DATABASES, DatabasePreset};

/// A key, the id of one of its choices, and that choice's other names as [`squashed`] spells them.
/// A choice's label needs no line.
const CHOICES: &[(&str, &str, &str)] = &[
    ("library", "go", "golang databasesql gosql sql.db"),
    ("library", "hikari", "hikaricp"),
    ("library", "pgx", "pgxpool jackcpgx pgxv5"),
    ("library", "node-pg", "nodepostgres pg"),
    ("library", "sqlalchemy", "queuepool"),
    ("library", "rails", "activerecord rubyonrails ror"),
    ("library", "psycopg", "psycopg3 psycopgpool"),
    ("library", "mysql2", "nodemysql2"),
    ("library", "knex", "knex.js knexjs tarn"),
    ("library", "sequelize", "sequelize.js sequelizejs sequelizepool"),
    ("library", "generic", "other"),
    ("database", "postgres", "postgresql pg pgsql"),
    ("engine", "postgres", "pg pgsql psql"),
    ("engine", "mysql", "mariadb maria"),
    ("shape", "steady", "constant flat"),
    ("shape", "bursts", "burst bursty"),
    ("shape", "daily", "diurnal"),
    ("hop", "aws-nlb", "nlb"),
    ("hop", "aws-nat-gateway", "awsnat"),
    ("hop", "azure-load-balancer", "azurelb"),
    ("hop", "azure-nat-gateway", "azurenat"),
    ("hop", "gcp-cloud-nat", "cloudnat"),
    ("platform", "kubernetes", "k8s kube k3s eks gke aks openshift"),
    ("platform", "ecs", "awsecs fargate awsfargate ecsfargate"),
    ("platform", "cloud-run", "googlecloudrun gcpcloudrun"),
    ("platform", "static", "vm vms baremetal"),
    ("pool_close", "on-signal", "sigterm"),
    ("http_server", "go", "nethttp"),
    ("http_server", "reactor-netty", "netty"),
    ("spring_boot", "2.7", "2.3 2.4 2.5 2.6"),
    ("spring_boot", "4.0", "4 4.1"),
    ("hikari_version", "5.0", "2.7 3.4 4.0 4"),
    ("hikari_version", "5.1", "6.0 6.1 6.2"),
    ("hikari_version", "6.3", "7.0 7.1 7"),
    ("cancels", "yes", "true on"),
    ("cancels", "no", "false off"),
    ("cloud_sql_socket", "yes", "true on"),
    ("cloud_sql_socket", "no", "false off"),
    ("proxy", "none", "no off direct"),
    ("proxy", "rds-proxy", "rds awsrdsproxy amazonrdsproxy"),
    ("proxy_mode", "transaction", "txn tx transactional"),
    ("statements", "plain", "text"),
];

/// The start of a preset's id, and what else its product is found by.
const VENDORS: &[(&str, &str)] = &[
    ("rds", "aws amazon"),
    ("aurora", "aws amazon rds"),
    ("cloud-sql", "gcp google"),
    ("azure", "microsoft flexibleserver"),
];

const OFF: &str = "off none no never disabled";
const UNLIMITED: &str = "unlimited nolimit nocap infinite forever";

/// Without case, spaces and punctuation. Points stay: they tell 7.5GB from 75GB.
pub(super) fn squashed(text: &str) -> String {
    let kept = text.chars().filter(|c| c.is_alphanumeric() || *c == '.');
    kept.map(|c| c.to_ascii_lowercase()).collect()
}

pub(super) fn is_among(name: &str, names: &str) -> bool {
    names.split(' ').any(|other| other == name)
}

/// The text that a field's kind reads, where `text` is another name for it.
pub(super) fn resolve<'a>(field: &Field, text: &'a str) -> &'a str {
    match field.kind {
        Kind::Choice(choices) => choice(field.key, &choices(), text),
        _ => number_named(field, &squashed(text)).or_else(|| without_unit(field.key, text)),
    }
    .unwrap_or(text)
}

fn choice(key: &str, choices: &[Choice], text: &str) -> Option<&'static str> {
    if let Some(choice) = choices.iter().find(|choice| choice.id == text) {
        return Some(choice.id);
    }
    // A version's patch release behaves as its minor one.
    let is_version = text.chars().all(|c| c.is_ascii_digit() || c == '.');
    let patch = text.match_indices('.').nth(1).filter(|_| is_version);
    let name = squashed(patch.map_or(text, |(start, _)| &text[..start]));
    let is_named = |choice: &&Choice| squashed(choice.id) == name || squashed(choice.label) == name;
    let alias = || CHOICES.iter().find(|(of, _, names)| *of == key && is_among(&name, names));
    let under_stack = || Some(stack_named(key, text)?.library()?.as_str());
    let named = choices.iter().find(is_named).map(|choice| choice.id);
    named.or_else(|| Some(alias()?.1)).or_else(under_stack)
}

pub(super) fn stack_named(key: &str, text: &str) -> Option<&'static Stack> {
    (key == "library").then(|| Stack::find(text))?
}

/// Zero is no limit for some keys and nothing for others, so each takes only the words that fit.
fn number_named(field: &Field, word: &str) -> Option<&'static str> {
    let is_timer = field.group == Group::Today && matches!(field.kind, Kind::Duration(..));
    let zero_is_unlimited = is_timer
        || is_among(
            field.key,
            "max_open threads failover_goal caller_timeout proxy_timeout proxy_idle_timeout",
        );
    let zero_is_nothing = is_among(
        field.key,
        "max_idle min_idle reserved other_connections extra_connections slow_share pinned_share \
         pre_stop dial_pause retries",
    );
    if is_among(word, UNLIMITED) && field.key == "max_idle" {
        return Some("1000000");
    }
    let is_zero = (is_among(word, OFF) && (zero_is_unlimited || zero_is_nothing))
        || (is_among(word, UNLIMITED) && zero_is_unlimited);
    is_zero.then_some("0")
}

fn without_unit<'a>(key: &str, text: &'a str) -> Option<&'a str> {
    let units: &[&str] = match key {
        "rps" => &["req/s", "/s", "rps"],
        "headroom" | "burst_factor" | "slowdown_factor" | "imbalance" => &["x", "×"],
        "db_cpu_percent" => &["%"],
        _ => &[],
    };
    units.iter().find_map(|unit| text.strip_suffix(unit))
}

/// The presets that hold every word of a search, in any order.
pub fn search_databases(search: &str) -> Vec<&'static DatabasePreset> {
    let words: Vec<_> = search.split([' ', ',']).map(squashed).collect();
    let fits = |database: &&DatabasePreset| {
        let vendor = VENDORS.iter().find(|(start, _)| database.id.starts_with(start));
        let engine = if database.engine == Engine::Postgres { "postgresql pg" } else { "" };
        let (id, label) = (squashed(database.id), squashed(database.label));
        let known = format!("{id} {label} {engine} {}", vendor.map_or("", |(_, names)| names));
        words.iter().all(|word| known.contains(word))
    };
    DATABASES.iter().filter(fits).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_of_a_choice_leads_to_that_choice() {
        for field in crate::scenario::FIELDS {
            let Kind::Choice(choices) = field.kind else { continue };
            for Choice { id, label } in choices() {
                assert_eq!([resolve(field, label), resolve(field, &id.to_uppercase())], [id; 2]);
            }
        }
        for (key, id, names) in CHOICES {
            for name in names.split(' ') {
                assert_eq!(Field::find(key).unwrap().canonical(name).as_deref(), Some(*id));
            }
        }
    }
}
