//! TOML and JSON to [`Inputs`].
//!
//! A value of the wrong type is passed on as text, so that it is reported with the other bad keys.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};

use crate::base::words::excerpt;
use crate::scenario::{Field, Group, Inputs, Kind, qualified, unqualified};

/// Room for every field of every service.
pub const MAX_BYTES: usize = 256 * 1024;

/// Why a file is not a list of keys and values. It is safe to print.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileError(String);

/// Reads JSON if the file opens with `{` or a `//` comment, and else TOML.
pub fn read(bytes: &[u8]) -> Result<Inputs, FileError> {
    let text = decode(bytes)?;
    let is_json = text.trim_start().starts_with(['{', '/']);
    let inputs = if is_json { from_json(&text) } else { from_toml(&text) }?;
    // What a failed export leaves must not pass a check as the default scenario.
    if inputs.is_empty() {
        return Err(FileError(
            "there is no key in it; expected lines like replicas = 4".to_owned(),
        ));
    }
    Ok(inputs)
}

pub fn read_json(bytes: &[u8]) -> Result<Inputs, FileError> {
    from_json(&decode(bytes)?)
}

fn decode(bytes: &[u8]) -> Result<std::borrow::Cow<'_, str>, FileError> {
    if bytes.len() > MAX_BYTES {
        return Err(FileError(format!("expected a scenario of at most {} KiB", MAX_BYTES / 1024)));
    }
    Ok(encoding_rs::UTF_8.decode(bytes).0)
}

fn from_json(text: &str) -> Result<Inputs, FileError> {
    flatten(serde_json::from_str(text).map_err(|error| FileError(format!("not JSON: {error}")))?)
}

fn from_toml(text: &str) -> Result<Inputs, FileError> {
    flatten(toml::from_str(text).map_err(|error: toml::de::Error| {
        let start = error.span().map_or(0, |span| span.start);
        let index = text.bytes().take(start).filter(|byte| *byte == b'\n').count();
        let line = text.lines().nth(index).and_then(quotable_line).unwrap_or_default();
        FileError(format!(
            "not TOML at line {}{line}: {}; lines look like replicas = 4 or latency_p50 = \"5ms\"",
            index + 1,
            error.message().replace(char::is_control, " ")
        ))
    })?)
}

/// The file may be another program's, so a line is quoted only if it is a key and value of ours.
fn quotable_line(line: &str) -> Option<String> {
    let (key, value) = line.split_once('=')?;
    Field::find(unqualified(key.trim()).1)?.canonical(value)?;
    Some(format!(" ({})", excerpt(line.trim())))
}

fn flatten(root: Node) -> Result<Inputs, FileError> {
    let Node::Table(entries) = root else {
        return Err(FileError("expected an object of keys, such as {\"replicas\": 4}".to_owned()));
    };
    let (mut pairs, mut services) = (Vec::new(), Vec::new());
    for (key, node) in entries {
        match node {
            Node::Table(_) if is_heading(&key) => {
                return Err(FileError(format!(
                    "a table is a service, and {key} does not look like one; put its keys at the top \
                     of the file, or name it services.{key} if it is a service"
                )));
            }
            Node::Table(named) if key == "services" => services.extend(named),
            Node::List(list) if key == "services" => {
                services.extend(list.into_iter().map(by_name).collect::<Result<Vec<_>, _>>()?);
            }
            Node::Table(_) => services.push((key, node)),
            _ => pairs.push(pair(key, &node)),
        }
    }
    let shared: Inputs = pairs.iter().cloned().collect();
    let replicas = shared.get("replicas").unwrap_or("1");
    let mut names = std::collections::BTreeSet::new();
    for (name, node) in services {
        if !names.insert(name.clone()) {
            return Err(FileError(format!("two services are named {}", excerpt(&name))));
        }
        pairs.extend(service_pairs(&name, node, replicas)?);
    }
    Ok(pairs.into_iter().collect())
}

/// A name under which people group keys. Taken for a service, it would keep them from the others.
fn is_heading(name: &str) -> bool {
    const USUAL: [&str; 9] = [
        "common", "db", "default", "defaults", "pool", "pooltune", "scenario", "settings", "shared",
    ];
    let name = name.to_lowercase();
    let is_group = Group::ALL.iter().any(|group| format!("{group:?}").to_lowercase() == name);
    is_group || Field::find(&name).is_some() || USUAL.contains(&name.as_str())
}

/// An entry of `[[services]]`.
fn by_name(node: Node) -> Result<(String, Node), FileError> {
    if let Node::Table(mut entries) = node
        && let Some(index) = entries.iter().position(|(key, _)| key == "name")
        && let (_, Node::Text(name)) = entries.remove(index)
    {
        return Ok((name, Node::Table(entries)));
    }
    Err(FileError("expected each entry of services to have a name, such as \"web\"".to_owned()))
}

fn service_pairs(
    name: &str,
    node: Node,
    replicas: &str,
) -> Result<Vec<(String, String)>, FileError> {
    let Node::Table(entries) = node else {
        let name = excerpt(name);
        return Err(FileError(format!(
            "expected services.{name} to be a table of a service's keys"
        )));
    };
    let own = entries.into_iter().map(|(key, node)| pair(qualified(Some(name), &key), &node));
    let mut pairs: Vec<_> = own.collect();
    // A service exists only through its keys, and one with none of its own still takes connections.
    if pairs.iter().all(|(_, text)| text.trim().is_empty()) {
        pairs.push((qualified(Some(name), "replicas"), replicas.to_owned()));
    }
    Ok(pairs)
}

fn pair(key: String, node: &Node) -> (String, String) {
    let kind = Field::find(unqualified(&key).1).map(|field| field.kind);
    let text = match (node, kind) {
        (Node::List(rates), Some(Kind::Rates)) if !rates.is_empty() => series(rates),
        // The command line's list of files, one to a line.
        (Node::List(files), None) if unqualified(&key).1 == "from" => {
            files.iter().map(|file| format!("{file}\n")).collect()
        }
        // A version keeps its zero: 3.0.
        (Node::Number(version), Some(Kind::Choice(_))) => format!("{version:?}"),
        _ => node.to_string(),
    };
    (key, text)
}

/// Where a rate holds a comma, as "1,200" does, a semicolon ends each.
fn series(rates: &[Node]) -> String {
    if rates.iter().any(|rate| rate.to_string().contains(',')) {
        rates.iter().map(|rate| format!("{rate};")).collect()
    } else {
        joined(rates)
    }
}

fn joined(nodes: &[Node]) -> String {
    nodes.iter().map(Node::to_string).collect::<Vec<_>>().join(",")
}

/// A value of either format. Unlike theirs, a table keeps its order and its repeated keys.
enum Node {
    Null,
    Number(f64),
    Text(String),
    List(Vec<Node>),
    Table(Vec<(String, Node)>),
}

impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Node::Null => Ok(()),
            Node::Number(number) => write!(f, "{number}"),
            Node::Text(text) => f.write_str(text),
            Node::List(nodes) => write!(f, "[{}]", joined(nodes)),
            Node::Table(_) => f.write_str("{…}"),
        }
    }
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NodeVisitor)
    }
}

struct NodeVisitor;

impl<'de> Visitor<'de> for NodeVisitor {
    type Value = Node;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value in range")
    }

    fn visit_unit<E>(self) -> Result<Node, E> {
        Ok(Node::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Node, E> {
        Ok(Node::Text(value.to_string()))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Node, E> {
        Ok(Node::Number(value as f64))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Node, E> {
        Ok(Node::Number(value as f64))
    }

    // Serde's own refusal of these would quote them.
    fn visit_i128<E>(self, value: i128) -> Result<Node, E> {
        Ok(Node::Number(value as f64))
    }

    fn visit_u128<E>(self, value: u128) -> Result<Node, E> {
        Ok(Node::Number(value as f64))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Node, E> {
        Ok(Node::Number(value))
    }

    fn visit_str<E>(self, value: &str) -> Result<Node, E> {
        Ok(Node::Text(value.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Node, A::Error> {
        let nodes = std::iter::from_fn(|| list.next_element().transpose());
        nodes.collect::<Result<_, _>>().map(Node::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut table: A) -> Result<Node, A::Error> {
        let entries = std::iter::from_fn(|| table.next_entry().transpose());
        let mut entries: Vec<(String, Node)> = entries.collect::<Result<_, _>>()?;
        // TOML hands over a date or time, such as 00:30:00, as a table with one private key.
        let is_time = entries.first().is_some_and(|(key, _)| key == "$__toml_private_datetime");
        Ok(if is_time { entries.remove(0).1 } else { Node::Table(entries) })
    }
}

impl fmt::Display for FileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for FileError {}
