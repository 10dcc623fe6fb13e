//! The form's contents, valid or not, and the edits that span several keys.

use model::Inputs;
use model::scenario::{
    Field, Group, MAX_SERVICES, accepted_names, field_of, is_service_name, qualified, rival_key,
    service_marker, unqualified,
};
use serde::{Deserialize, Serialize};

use crate::examples::is_example;

const DATABASE_NAME: &str = "db_name";
const PARENT: &str = "pool_of";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Draft {
    pub typed: Inputs,
    /// Kept apart from the keys, so that a service holds its place while its boxes are empty.
    pub services: Vec<String>,
    /// The keys whose values an example invented, and nobody has typed over.
    pub example_keys: Vec<String>,
}

impl Draft {
    pub fn new(inputs: Inputs) -> Self {
        let names = inputs.service_names().into_iter().filter(|name| is_service_name(name));
        let services: Vec<_> = names.take(MAX_SERVICES).map(str::to_owned).collect();
        let markers: Inputs = services.iter().map(|name| service_marker(name)).collect();
        let typed = inputs.iter().filter(|(key, text)| markers.get(key) != Some(text)).collect();
        let invented = inputs.iter().filter(|(key, _)| *key != "v").map(|(key, _)| key.to_owned());
        let example_keys = if is_example(&inputs) { invented.collect() } else { Vec::new() };
        Self { typed, services, example_keys }
    }

    /// The text of a key's box. The rate's box shows what a rate for each pool adds up to.
    pub fn text(&self, key: &str) -> String {
        let from_pools = || {
            let service = unqualified(key).0;
            self.pool_rate(key).filter(|_| service.is_some() || self.services.is_empty())?;
            self.typed.rate_of_pools(service)
        };
        self.typed.get(key).map(str::to_owned).or_else(from_pools).unwrap_or_default()
    }

    /// The key that a field's box edits while the form shows this service.
    pub fn key_of(&self, field: &Field, service: Option<&str>) -> String {
        match field.group {
            Group::Database if field.key != DATABASE_NAME => self.typed.key_for(service, field.key),
            _ => qualified(service, field.key),
        }
    }

    pub fn has_own_database(&self, service: &str) -> bool {
        unqualified(&self.typed.key_for(Some(service), "database")).0.is_some()
    }

    /// Puts a service's pool on a database of its own, or back on the shared one.
    pub fn set_own_database(&mut self, service: &str, is_own: bool) {
        if is_own {
            return self.typed.set(&qualified(Some(service), DATABASE_NAME), service);
        }
        Group::Database
            .fields()
            .for_each(|it| self.typed.set(&qualified(Some(service), it.key), ""));
    }

    /// The rate for each pool, if `key` is the rate that follows it.
    pub fn pool_rate(&self, key: &str) -> Option<&str> {
        self.typed.get(&rival_key(key)?)
    }

    /// Sets a key as its user typed it. An example's database gives way to a preset.
    pub fn edit(&mut self, key: &str, text: &str) {
        let apart = unqualified(key).0.filter(|service| self.has_own_database(service));
        self.typed.set(key, text);
        // An emptied box must not turn into the shared database's, halfway through typing.
        if let Some(service) = apart.filter(|service| !self.has_own_database(service))
            && unqualified(key).1 != DATABASE_NAME
        {
            self.set_own_database(service, true);
        }
        self.example_keys.retain(|other| other != key);
        if let Some(rival) = rival_key(key) {
            self.typed.set(&rival, "");
        }
        if key == "database" && Field::find(key).is_some_and(|f| f.canonical(text).is_some()) {
            let of_database =
                |key: &str| Field::find(key).is_some_and(|f| f.group == Group::Database);
            self.clear_example_keys(of_database);
        }
    }

    /// Without the example's values, and without the services that had no others. The `shown`
    /// service stays while any other does.
    pub fn without_example(&self, shown: Option<&str>) -> Self {
        let mut rest = self.clone();
        rest.clear_example_keys(|_| true);
        let was_invented = |name: &str| {
            self.typed.service_names().contains(&name)
                && !rest.typed.service_names().contains(&name)
        };
        let any_stays = self.services.iter().any(|name| !was_invented(name));
        let stays = |name: &&String| !was_invented(name) || (any_stays && shown == Some(name));
        Self { services: self.services.iter().filter(stays).cloned().collect(), ..rest }
    }

    fn clear_example_keys(&mut self, is_chosen: impl Fn(&str) -> bool) {
        for key in self.example_keys.extract_if(.., |key| is_chosen(key)) {
            self.typed.set(&key, "");
        }
    }

    /// Makes the changes that lead from one scenario to another, and keeps whatever else was typed.
    pub fn apply(&mut self, from: &Draft, to: &Draft) {
        // The changes would land on the wrong services.
        if self.services != from.services {
            return;
        }
        // More replicas as a remedy share the same traffic.
        self.typed = Self::new(self.inputs().spelled_out()).typed;
        for (key, _) in from.typed.iter().chain(to.typed.iter()) {
            if from.typed.get(key) != to.typed.get(key) {
                self.typed.set(key, to.typed.get(key).unwrap_or_default());
            }
        }
    }

    /// What the form stands for: every service is named, and in its place.
    pub fn inputs(&self) -> Inputs {
        let keys_of = |service: Option<&str>| {
            let is_its = |key: &str| {
                self.services.iter().find(|name| own_key(key, name).is_some()).map(String::as_str)
                    == service
            };
            let pairs = self.typed.iter().filter(|(key, _)| is_its(key));
            pairs.map(|(key, text)| (key.to_owned(), text.to_owned())).collect::<Vec<_>>()
        };
        let mut pairs = keys_of(None);
        for name in &self.services {
            let own = keys_of(Some(name));
            if own.is_empty() {
                pairs.push(service_marker(name));
            }
            pairs.extend(own);
        }
        pairs.into_iter().collect()
    }

    /// Returns the new service's name. A lone service becomes `web`, and keeps its values to itself.
    pub fn add_service(&mut self) -> String {
        if self.services.is_empty() {
            let is_own = |key: &str| field_of(key).is_some_and(|f| f.group != Group::Database);
            self.rekey(|key| Some(qualified(is_own(key).then_some("web"), key)));
            self.services.push("web".to_owned());
        }
        let name = (self.services.len() + 1..)
            .map(|number| format!("service{number}"))
            .find(|name| !self.services.contains(name))
            .unwrap_or_default();
        self.services.push(name.clone());
        name
    }

    /// Why a service cannot take a new name, if it cannot.
    pub fn refusal_of_name(&self, old: &str, new: &str) -> Option<String> {
        if !is_service_name(new) {
            return Some(format!("expected {}", accepted_names()));
        }
        let is_taken = old != new && self.services.iter().any(|name| name == new);
        is_taken.then(|| format!("another service is named {new}"))
    }

    pub fn rename_service(&mut self, old: &str, new: &str) {
        self.repoint_pools(old, new);
        self.rekey(|key| {
            Some(own_key(key, old).map_or(key.to_owned(), |k| qualified(Some(new), k)))
        });
        self.services
            .iter_mut()
            .filter(|name| *name == old)
            .for_each(|name| *name = new.to_owned());
    }

    /// If one service is left, it loses its prefix.
    pub fn remove_service(&mut self, name: &str) {
        self.repoint_pools(name, "");
        self.rekey(|key| own_key(key, name).is_none().then(|| key.to_owned()));
        self.services.retain(|other| other != name);
        if let [last] = &self.services.clone()[..] {
            let before = self.typed.clone();
            let is_overridden = |key: &str| {
                let own = qualified(Some(last), key);
                before.get(&own).or_else(|| before.get(&rival_key(&own)?)).is_some()
            };
            self.rekey(|key| match own_key(key, last) {
                Some(own) => Some(own.to_owned()),
                None => (!is_overridden(key)).then(|| key.to_owned()),
            });
            self.services.clear();
        }
    }

    /// Makes the further pools of one service those of another, or of none.
    fn repoint_pools(&mut self, old: &str, new: &str) {
        for key in self.services.iter().map(|name| qualified(Some(name), PARENT)) {
            if self.typed.get(&key).map(str::trim) == Some(old) {
                self.typed.set(&key, new);
            }
        }
    }

    fn rekey(&mut self, new_key: impl Fn(&str) -> Option<String>) {
        self.typed =
            self.typed.iter().filter_map(|(key, text)| Some((new_key(key)?, text))).collect();
        self.example_keys = self.example_keys.iter().filter_map(|key| new_key(key)).collect();
    }
}

fn own_key<'a>(key: &'a str, service: &str) -> Option<&'a str> {
    key.strip_prefix(service)?.strip_prefix('.')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn draft(query: &str) -> Draft {
        Draft::new(Inputs::from_query(query))
    }

    #[test]
    fn a_second_service_shares_only_the_database() {
        let mut draft = draft("v=1&replicas=4&max_connections=200&rps=50");
        assert_eq!(draft.add_service(), "service2");
        assert_eq!(
            draft.inputs().to_query(),
            "v=1&max_connections=200&web.replicas=4&web.rps=50&service2.v=1"
        );
    }

    #[test]
    fn a_service_keeps_its_place_while_its_boxes_are_empty() {
        let mut draft = draft("replicas=3&a.rps=1&b.rps=2");
        draft.typed.set("a.rps", "");
        assert_eq!(draft.inputs().to_query(), "replicas=3&a.v=1&b.rps=2");
        draft.typed.set("a.rps", "5");
        assert_eq!(draft.inputs().to_query(), "replicas=3&a.rps=5&b.rps=2");
    }

    #[test]
    fn renaming_moves_only_that_services_keys_and_never_merges_two() {
        let mut draft = draft("web.rps=1&web2.rps=2");
        assert!(draft.refusal_of_name("web", "web2").is_some());
        assert!(draft.refusal_of_name("web", "a.b").is_some());
        draft.rename_service("web", "api");
        assert_eq!(draft.inputs().to_query(), "api.rps=1&web2.rps=2");
    }

    #[test]
    fn a_pool_on_its_own_database_edits_that_one_even_when_its_boxes_are_emptied() {
        let mut draft = draft("database=postgres&web.rps=1&reader.database=mysql");
        let database = Field::find("database").unwrap();
        assert_eq!(draft.key_of(database, Some("web")), "database");
        draft.edit("reader.database", "");
        assert_eq!(draft.key_of(database, Some("reader")), "reader.database");
        draft.set_own_database("reader", false);
        assert_eq!(draft.key_of(database, Some("reader")), "database");
    }

    #[test]
    fn a_further_pool_follows_its_service_through_a_renaming() {
        let mut draft = draft("web.rps=1&reader.pool_of=web");
        draft.rename_service("web", "api");
        assert_eq!(draft.inputs().to_query(), "api.rps=1&reader.pool_of=api");
    }

    #[test]
    fn the_last_service_keeps_its_own_values_over_the_shared_ones() {
        let mut draft = draft("replicas=3&headroom=4&a.replicas=5&b.rps=2");
        draft.remove_service("b");
        assert_eq!(draft.inputs().to_query(), "headroom=4&replicas=5");
    }
}
