//! A name and its value, from any format; and the further entries inside a URL or a command line.

use super::tree::{Node, Shape};
use crate::names::{SECRETS, is_one_of, words};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Origin {
    File,
    /// The environment, or a flag that overrides files as it does.
    Variable,
    Code,
    /// A line of a log, a table or a sentence.
    #[default]
    Fragment,
}

#[derive(Clone)]
pub struct Entry {
    /// The whole path, with dots between its steps.
    pub name: String,
    pub value: String,
    pub line: usize,
    pub origin: Origin,
    /// Entries in one call or function of code have the same scope. Elsewhere it is 0.
    pub scope: usize,
    /// The profiles in which it applies, as Spring spells them: `prod | staging`.
    pub profile: Option<String>,
    pub is_expression: bool,
    pub is_conditional: bool,
    pub is_overridable: bool,
    /// A variable of the program, whatever it is called.
    pub is_local: bool,
}

/// No known setting lies at the end of a longer path.
const LONGEST_NAME: usize = 200;
const LONGEST_VALUE: usize = 4000;

impl Entry {
    pub fn new(name: &str, value: &str, line: usize, origin: Origin) -> Self {
        let value = if value.len() > LONGEST_VALUE { "?" } else { value };
        let (name, value) = (name.to_owned(), value.to_owned());
        Self {
            name,
            value,
            line,
            origin,
            scope: 0,
            profile: None,
            is_expression: false,
            is_conditional: false,
            is_overridable: false,
            is_local: false,
        }
    }

    fn child(&self, name: &str, value: &str) -> Self {
        let name = format!("{}.{name}", self.name);
        Self {
            name,
            value: value.to_owned(),
            is_expression: false,
            is_local: false,
            ..self.clone()
        }
    }

    /// The settings inside its value.
    pub fn embedded(&self) -> Vec<Entry> {
        // A password is never looked into, whatever it looks like.
        let is_secret = words(&self.name).last().is_some_and(|word| is_one_of(word, SECRETS));
        if self.is_expression || is_secret {
            Vec::new()
        } else {
            [self.url(), self.connection_string(), self.command(), self.import()].concat()
        }
    }

    /// Code that imports a driver.
    fn import(&self) -> Vec<Entry> {
        const MYSQL: &str = "github.com/go-sql-driver/mysql gorm.io/driver/mysql mysql2/promise";
        const POSTGRES: &str = "github.com/lib/pq gorm.io/driver/postgres";
        let drivers = [(MYSQL, "mysql"), (POSTGRES, "postgres")].into_iter();
        drivers
            .filter(|(paths, _)| is_one_of(&self.value, paths))
            .map(|(_, engine)| self.child("url.driver", engine))
            .collect()
    }

    fn url(&self) -> Vec<Entry> {
        // Go's MySQL driver has `user@tcp(host)/db?…`.
        let go_mysql = self.value.split_once("@tcp(").map(|(_, rest)| ("mysql", rest));
        let Some((before, rest)) = self.value.split_once("://").or(go_mysql) else {
            return Vec::new();
        };
        let scheme = before.rsplit([' ', '"', '\'', '=', '{', '-']).next().unwrap_or_default();
        let Some(engine) = words(scheme).find_map(super::meaning::engine) else {
            return Vec::new();
        };
        // Only what follows the password is looked at.
        let rest = rest
            .split([' ', '"', '\''])
            .next()
            .unwrap_or_default()
            .rsplit('@')
            .next()
            .unwrap_or_default();
        let (address, query) = rest.split_once('?').unwrap_or((rest, ""));
        let driver = if scheme.contains("jdbc") { "jdbc" } else { "" };
        let url = self.child(&format!("{}.{driver}.url", engine.id()), "");
        let mut entries = vec![url.child("driver", engine.id())];
        let host = address.split('/').next().unwrap_or_default();
        if host.contains("pgbouncer") || query.contains("pgbouncer=true") {
            entries.push(url.child("proxy", "pgbouncer"));
        } else if host.contains(".proxy-") && host.contains(".rds.amazonaws.com") {
            entries.push(url.child("proxy", "rds-proxy"));
        }
        // mysql2 and Prisma have one name, told apart by its case.
        let parameters = form_urlencoded::parse(query.as_bytes()).take(50);
        entries.extend(parameters.map(|(key, value)| {
            url.child(
                if key == "connectionLimit" { "createPool.connectionLimit" } else { &key },
                &value,
            )
        }));
        entries
    }

    /// .NET's `Host=db;Maximum Pool Size=20`.
    fn connection_string(&self) -> Vec<Entry> {
        let pairs: Vec<_> =
            self.value.split(';').filter_map(|pair| pair.split_once('=')).take(50).collect();
        let has = |keys| pairs.iter().any(|(key, _)| is_one_of(&key.replace(' ', ""), keys));
        if pairs.len() < 2 || !has("host server datasource username userid") {
            return Vec::new();
        }
        let is_npgsql = has("host") || has("port") && self.value.contains("=5432");
        let string = self.child(if is_npgsql { "npgsql.string" } else { "database.string" }, "");
        pairs.iter().map(|(key, value)| string.child(key.trim(), value)).collect()
    }

    /// The flags of servers, and the properties on Java's command line.
    fn command(&self) -> Vec<Entry> {
        const PROGRAMS: &str = "gunicorn uvicorn puma sidekiq postgres mysqld mariadbd";
        let is_flag =
            |word: &str| word.len() > 1 && word.trim_start_matches(['"', '\'']).starts_with('-');
        if !self.value.split_whitespace().any(is_flag) {
            return Vec::new();
        }
        let arguments = shlex::split(&self.value).unwrap_or_default();
        // A script for `sh -c` is one argument.
        let mut arguments =
            arguments.iter().flat_map(|argument| argument.split_whitespace()).take(200).peekable();
        let mut program = is_one_of(&self.name, "GUNICORN_CMD_ARGS").then_some("gunicorn");
        let mut entries = Vec::new();
        while let Some(argument) = arguments.next() {
            let Some(flag) = argument.strip_prefix('-') else {
                let name = argument.rsplit('/').next().filter(|name| is_one_of(name, PROGRAMS));
                program = name.or(program.filter(|_| !["&&", ";", "|"].contains(&argument)));
                continue;
            };
            let flag = if flag == "c" && program == Some("postgres") {
                arguments.next().unwrap_or_default()
            } else {
                flag.trim_start_matches(['-', 'D'])
            };
            let short = flag.split_at_checked(1).filter(|(_, value)| value.parse::<u32>().is_ok());
            let (flag, value) = flag.split_once('=').or(short).unwrap_or_else(|| {
                (flag, arguments.next_if(|next| !next.starts_with('-')).unwrap_or_default())
            });
            let (flag, value) = match (program, flag) {
                (Some("gunicorn" | "puma"), "w") => ("workers", value),
                (Some("puma"), "t" | "threads") if !value.contains('$') => {
                    ("threads", value.rsplit(':').next().unwrap_or_default())
                }
                (Some("sidekiq"), "c") => ("concurrency", value),
                (Some("postgres"), "N") => ("max_connections", value),
                _ => (flag, value),
            };
            let name = program.map_or(flag.to_owned(), |program| format!("{program}.{flag}"));
            if super::meaning::has_known_name(&name) || name.starts_with("spring.") {
                entries.push(Entry { name, origin: Origin::Variable, ..self.child("", value) });
            }
        }
        entries
    }
}

/// Every scalar of a document, under its path.
pub fn flatten(node: &Node, name: &str, origin: Origin, entries: &mut Vec<Entry>) {
    if name.len() > LONGEST_NAME {
        return;
    }
    // Containers list their variables by name and value.
    if let Some((variable, value)) = node.field("name").zip(node.field("value")) {
        return flatten(value, variable.text(), Origin::Variable, entries);
    }
    match &node.shape {
        Shape::Text(text) | Shape::Block(text) => {
            entries.push(Entry::new(name, text, node.line, origin))
        }
        Shape::List(items) => items.iter().for_each(|item| flatten(item, name, origin, entries)),
        Shape::Map(fields) => {
            for (key, value) in fields.iter() {
                let is_variable = key.contains('_') && !key.contains(char::is_lowercase);
                let path = if name.is_empty() || is_variable {
                    key.clone()
                } else {
                    format!("{name}.{key}")
                };
                flatten(value, &path, if is_variable { Origin::Variable } else { origin }, entries);
            }
        }
    }
}
