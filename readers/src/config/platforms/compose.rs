//! The services of a Compose file.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use super::{Container, Workload};
use crate::config::claim::{Claim, Why};
use crate::config::tree::Node;

pub fn is_compose(root: &Node) -> bool {
    let services = root.field("services").map_or(&[][..], Node::fields);
    services.iter().any(|(_, service)| {
        service.get("image build environment deploy scale command extends").is_some()
    })
}

/// A service that several files describe is one workload.
pub fn workloads(files: &[Node]) -> Vec<Workload> {
    let workload = |(name, service): &(String, Node)| {
        let mut workload =
            Workload { name: name.clone(), line: service.line, ..Workload::default() };
        workload.read(
            service,
            &[("replicas", "deploy.replicas scale"), ("grace_period", "stop_grace_period")],
        );
        workload.claims.extend(
            service
                .get("env_file")
                .map(|file| Claim::new("max_open", Err(Why::MissingVariables), file.line)),
        );
        // The variables are a map, or a list of `NAME=value`.
        let listed = |item: &Node| {
            let (name, value) = item.text().split_once('=').unwrap_or((item.text(), "?"));
            (name.to_owned(), Node::of_text(item.line, value))
        };
        let variables = service.all("environment").into_iter();
        let variables: Vec<_> = variables
            .flat_map(|item| {
                if item.fields().is_empty() { vec![listed(item)] } else { item.fields().to_vec() }
            })
            .collect();
        let mut container = Container::new(service, "entrypoint command");
        container.set_variables(variables.iter().map(|(name, value)| (name.clone(), value)));
        workload.containers.push(container);
        workload
    };
    let mut by_name = BTreeMap::<_, Workload>::new();
    for service in files.iter().filter_map(|root| root.field("services")).flat_map(Node::fields) {
        match by_name.entry(&service.0) {
            Entry::Occupied(mut first) => first.get_mut().join(workload(service)),
            Entry::Vacant(slot) => _ = slot.insert(workload(service)),
        }
    }
    by_name.into_values().collect()
}
