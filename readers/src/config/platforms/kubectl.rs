//! What `kubectl get` and `kubectl describe` print of Deployments and autoscalers.

use super::kubernetes::on_kubernetes;
use super::{LEAST_REPLICAS, Workload, claim};
use crate::config::tree::Node;

const MOST_WORKLOADS: usize = 1000;

pub fn workloads(text: &str, first_line: usize) -> Vec<Workload> {
    let mut workloads: Vec<Workload> = Vec::new();
    let (mut titles, mut described) = (Vec::new(), "");
    for (line, row) in (first_line..).zip(text.split('\n')) {
        let mut add = |name: &str, values: &[(&'static str, &str)]| {
            let name = name.rsplit('/').next().unwrap_or_default();
            let index = workloads
                .iter()
                .position(|workload| workload.name == name)
                .unwrap_or(workloads.len());
            if index == workloads.len() && index < MOST_WORKLOADS {
                workloads.push(on_kubernetes(name, line));
            }
            if let Some(workload) = workloads.get_mut(index) {
                workload.claims.extend(
                    values
                        .iter()
                        .filter_map(|(key, value)| claim(key, &Node::of_text(line, value))),
                );
            }
        };
        if titles.is_empty() && !row.starts_with(char::is_uppercase) {
            continue;
        }
        let cells: Vec<_> = row.split_whitespace().take(20).collect();
        // Cells are counted from the right, since TARGETS has spaces in it.
        let under = |title| {
            Some(
                cells[cells
                    .len()
                    .checked_sub(titles.iter().rev().position(|own| *own == title)? + 1)?],
            )
        };
        let is_count = |cell: &&str| cell.parse::<u32>().is_ok();
        match cells[..] {
            ["NAME" | "NAMESPACE", ..] => {
                titles = if cells.contains(&"MAXPODS") || cells.contains(&"UP-TO-DATE") {
                    cells
                } else {
                    Vec::new()
                }
            }
            ["Name:" | "Reference:", name] => described = name,
            ["Replicas:", count, "desired", ..] => add(described, &[("replicas", count)]),
            ["Min", "replicas:", count] | ["Deployment", "pods:", count, ..] => {
                add(described, &[(LEAST_REPLICAS, count)])
            }
            ["Max", "replicas:", count] => add(described, &[("max_replicas", count)]),
            ["RollingUpdateStrategy:", unavailable, "max", "unavailable,", surge, ..] => {
                add(described, &[("max_unavailable", unavailable), ("max_surge", surge)])
            }
            _ => {
                let name = ["REFERENCE", "NAME"]
                    .iter()
                    .find_map(|title| cells.get(titles.iter().position(|own| own == title)?));
                let wanted = under("READY")
                    .and_then(|ready| ready.split_once('/'))
                    .map(|(_, wanted)| wanted);
                let counts = [
                    ("replicas", wanted),
                    (LEAST_REPLICAS, under("REPLICAS")),
                    (LEAST_REPLICAS, under("MINPODS")),
                    ("max_replicas", under("MAXPODS")),
                ];
                let counts: Vec<_> = counts
                    .into_iter()
                    .filter_map(|(key, cell)| Some((key, cell.filter(is_count)?)))
                    .collect();
                match name.filter(|_| !counts.is_empty()) {
                    Some(name) => add(name, &counts),
                    None => titles.clear(),
                }
            }
        }
    }
    workloads
}
