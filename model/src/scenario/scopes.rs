//! Where a service's value for a key comes from: its own prefix, another's, or the keys for all.

use super::{Field, Group, Inputs, qualified, unqualified};

/// Any of these, with a prefix, puts that pool on a database of its own.
pub(super) const OWN_DATABASE_KEYS: [&str; 3] = ["database", "db_name", "read_replicas"];
/// They describe a kind of server, which a read replica shares with its primary unless it has a preset.
const SERVER_KEYS: [&str; 6] =
    ["database", "max_connections", "reserved", "db_cores", "engine", "connect_cpu_time"];

/// A prefix is `Some`, and the keys for all are `None`.
type Scope<'a> = Option<&'a str>;

pub(super) struct Scopes<'a> {
    own: Scope<'a>,
    /// The service that this is a further pool of.
    parent: Scope<'a>,
    /// The prefix that describes its database.
    pub database: Scope<'a>,
    has_own_preset: bool,
}

impl<'a> Scopes<'a> {
    pub fn of(inputs: &'a Inputs, service: Option<&'a str>) -> Self {
        let own = |name: &str, key: &str| inputs.get(&qualified(Some(name), key)).map(str::trim);
        let is_apart = |name: &&str| OWN_DATABASE_KEYS.iter().any(|key| own(name, key).is_some());
        // Of pools that name the same database, the first describes it.
        let describer = |name: &'a str| {
            let Some(database) = own(name, "db_name") else { return name };
            let names = inputs.service_names().into_iter();
            let mut users = names.filter(|other| own(other, "db_name") == Some(database));
            users.next().unwrap_or(name)
        };
        let database = service.filter(is_apart).map(describer);
        Self {
            own: service,
            parent: service.and_then(|name| own(name, "pool_of")),
            database,
            has_own_preset: database.is_some_and(|name| own(name, "database").is_some()),
        }
    }

    /// Nearest first.
    pub fn for_field(&self, field: &Field) -> impl Iterator<Item = Scope<'a>> + use<'a> {
        let is_of_process = matches!(field.group, Group::Service | Group::Platform)
            && !["extra_connections", "pool_of"].contains(&field.key);
        let (nearest, next, shared) = match field.group {
            Group::Database if self.database.is_none() => (None, None, true),
            Group::Database => {
                (self.database, None, !self.has_own_preset && SERVER_KEYS.contains(&field.key))
            }
            _ => (self.own, self.parent.filter(|_| is_of_process), true),
        };
        nearest.into_iter().chain(next).map(Some).chain(shared.then_some(None))
    }
}

impl Inputs {
    /// What a service has for a key: its own text, or else that which it inherits.
    pub fn get_for(&self, service: Option<&str>, key: &str) -> Option<&str> {
        let Some(field) = Field::find(key) else {
            return self.get(&qualified(service, key)).or_else(|| self.get(key));
        };
        Scopes::of(self, service)
            .for_field(field)
            .find_map(|scope| self.get(&qualified(scope, key)))
    }

    /// The key to set so that a service gets a value, and no service that is apart from it does.
    pub fn key_for(&self, service: Option<&str>, key: &str) -> String {
        let scopes = Scopes::of(self, service);
        let scope = match Field::find(key) {
            Some(field) if field.group == Group::Database => scopes.database,
            // A service's pools run in the same processes.
            Some(field)
                if scopes.for_field(field).any(|it| it.is_some() && it == scopes.parent) =>
            {
                if self.get(&qualified(service, key)).is_some() { service } else { scopes.parent }
            }
            Some(field) if field.describes_the_proxy() && self.get("proxy").is_some() => {
                service.filter(|name| self.has_own_proxy(name))
            }
            _ => service,
        };
        qualified(scope, key)
    }

    /// Otherwise it is behind the one proxy that is given for all services, if there is one.
    pub(super) fn has_own_proxy(&self, service: &str) -> bool {
        let is_its_proxy = |(name, key): (Option<&str>, &str)| {
            name == Some(service) && Field::find(key).is_some_and(Field::describes_the_proxy)
        };
        self.iter().any(|(key, _)| is_its_proxy(unqualified(key)))
    }
}

impl Field {
    /// The other keys of its group say how a service's own clients behave.
    fn describes_the_proxy(&self) -> bool {
        self.group == Group::Proxy && !["statements", "pinned_share"].contains(&self.key)
    }
}
