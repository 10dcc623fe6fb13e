//! The value of a field: what was given, else what a preset or another field implies, else the table's.
//!
//! Links leave defaults out, so a change here changes what old links mean and needs a new `v`.

use super::YesOrNo;
use super::field::{Field, Unset};
use super::value::{FromValue, Value};
use crate::library::{Engine, HikariVersion, Library};
use crate::system::SpringBoot;
use crate::system::presets::{DatabasePreset, Vendor};

/// The hold time's p99 over its median, where only one is known.
pub const TAIL_RATIO: f64 = 5.0;

pub(super) fn value(key: &str, given: &dyn Fn(&str) -> Option<Value>) -> Option<Value> {
    given(key).or_else(|| implied(key, given)).or_else(|| tabled(key))
}

fn tabled(key: &str) -> Option<Value> {
    let field = Field::find(key)?;
    let Unset::Is(text) = field.unset else { return None };
    field.kind.parse(text)
}

fn implied(key: &str, given: &dyn Fn(&str) -> Option<Value>) -> Option<Value> {
    let number = |key| f64::from_value(value(key, given));
    let is = |key, id| value(key, given) == Some(Value::Choice(id));
    let database = || <&DatabasePreset>::from_value(given("database"));
    let library = || <&Library>::from_value(value("library", given));
    Some(match key {
        "max_replicas" => value("replicas", given)?,
        "max_connections" => Value::Number(database()?.max_connections.into()),
        "reserved" => {
            let by_engine = if is("engine", "mysql") { 0 } else { 3 };
            Value::Number(database().map_or(by_engine, |preset| preset.reserved).into())
        }
        "db_cores" => Value::Number(database()?.cores?),
        "engine" => Value::Choice(database().map(|d| d.engine).or(library()?.engine)?.id()),
        "latency_p50" => {
            let (p99, usual) = (f64::from_value(given("latency_p99"))?, tabled(key));
            (p99 < f64::from_value(usual)?).then_some(Value::Duration(p99 / TAIL_RATIO))?
        }
        "latency_p99" => Value::Duration(number("latency_p50")? * TAIL_RATIO),
        "shape" if given("traffic").is_some() => Value::Choice("custom"),
        "shape" => ["burst_factor", "burst_length", "burst_every"]
            .into_iter()
            .find_map(given)
            .map(|_| Value::Choice("bursts"))?,
        "burst_every" => Value::Duration(number("burst_length")? * 6.0),
        "http_server" => Value::Choice(library()?.http_server.id()),
        "proxy_idle_timeout" => {
            Value::Duration(if is("proxy", "rds-proxy") { 1800.0 } else { 0.0 })
        }
        "pinned_share" => {
            let engine = Engine::from_value(value("engine", given))?;
            let by_statements = given("statements").filter(|_| engine == Engine::MySql);
            let by_library = (library()?.on(engine, None).pinning)(engine);
            let pins_rds_proxy = match (by_statements, by_library) {
                (Some(Value::Choice("prepared")), _) => true,
                (Some(_), Some(pinning)) => !pinning.is_by_statements,
                (_, pinning) => pinning.is_some(),
            };
            let is_pinned =
                is("proxy", "rds-proxy") && pins_rds_proxy || is("proxy_mode", "session");
            Value::Number(is_pinned.into())
        }
        "cancels" => Value::Choice(YesOrNo::from(library()?.cancels_with_caller).id()),
        "cloud_sql_socket" => {
            let is_elsewhere =
                database().is_some_and(|preset| preset.vendor != Vendor::GoogleCloud);
            Value::Choice(YesOrNo::from(!is_elsewhere && is("proxy", "none")).id())
        }
        "dial_pause" if given("hikari_version")? == Value::Choice("5.0") => Value::Duration(0.0),
        "hikari_version" => Value::Choice(
            match SpringBoot::from_value(given("spring_boot")) {
                // Only those versions have no pause.
                _ if given("dial_pause") == Some(Value::Duration(0.0)) => HikariVersion::UpTo5_0,
                Some(version) if version >= SpringBoot::V3_5 => HikariVersion::From6_3,
                Some(version) if version <= SpringBoot::V3_2 => HikariVersion::UpTo5_0,
                version => version.and(Some(HikariVersion::From5_1))?,
            }
            .id(),
        ),
        _ => return None,
    })
}
