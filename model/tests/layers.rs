//! Every dependency between modules runs one way.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

const LAYERS: [&str; 10] = [
    "base", "pool", "library", "system", "scenario", "sim", "analysis", "plan", "explain", "render",
];

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

/// The code of a module and of all below it, without comments.
fn code(module: &Path) -> String {
    if module.is_dir() {
        return fs::read_dir(module).unwrap().map(|entry| code(&entry.unwrap().path())).collect();
    }
    let text = fs::read_to_string(module).unwrap();
    text.lines()
        .filter(|line| !line.trim_start().starts_with("//"))
        .map(|line| format!("{line}\n"))
        .collect()
}

/// The names that follow a prefix such as `crate::`, in a path or in its braces.
fn names_after(prefix: &str, code: &str) -> BTreeSet<String> {
    let word = |text: &str| -> String {
        text.trim_start().chars().take_while(|c| c.is_alphanumeric() || *c == '_').collect()
    };
    let names = code.split(prefix).skip(1).flat_map(|rest| match rest.strip_prefix('{') {
        Some(list) => list.split(';').next().unwrap().split(',').map(word).collect(),
        None => vec![word(rest)],
    });
    names.collect()
}

/// Of the modules in a folder, those that each one names through a prefix.
fn dependencies(folder: &Path, prefix: &str) -> BTreeMap<String, BTreeSet<String>> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let name = |path: &Path| path.file_stem().unwrap().to_str().unwrap().to_owned();
    let modules: BTreeMap<_, _> = paths.map(|path| (name(&path), path)).collect();
    let used = |own: &String, path: &Path| {
        let mut names = names_after(prefix, &code(path));
        names.retain(|other| other != own && modules.contains_key(other));
        names
    };
    let below_the_top =
        modules.iter().filter(|(name, _)| !["mod", "lib", "main"].contains(&name.as_str()));
    below_the_top.map(|(own, path)| (own.clone(), used(own, path))).collect()
}

/// What is left once every module that depends on nothing has been taken away, again and again.
fn ring(mut left: BTreeMap<String, BTreeSet<String>>) -> BTreeMap<String, BTreeSet<String>> {
    while let Some(free) =
        left.iter().find(|(_, uses)| uses.is_empty()).map(|(name, _)| name.clone())
    {
        left.remove(&free);
        for uses in left.values_mut() {
            uses.remove(&free);
        }
    }
    left
}

#[test]
fn each_layer_of_the_model_uses_only_those_before_it() {
    let source = root().join("model/src");
    assert_eq!(dependencies(&source, "crate::").keys().collect::<Vec<_>>().len(), LAYERS.len());
    for (rank, layer) in LAYERS.iter().enumerate() {
        let used = names_after("crate::", &code(&source.join(layer)));
        let later: Vec<_> =
            used.iter().filter(|name| !LAYERS[..=rank].contains(&name.as_str())).collect();
        assert!(later.is_empty(), "{layer} uses {later:?}");
    }
}

#[test]
fn the_files_of_the_analysis_and_of_the_server_form_no_ring() {
    for (folder, prefix) in [("model/src/analysis", "super::"), ("server/src", "crate::")] {
        assert_eq!(ring(dependencies(&root().join(folder), prefix)), BTreeMap::new(), "{folder}");
    }
}

#[test]
fn explaining_cannot_simulate() {
    let code = code(&root().join("model/src/explain"));
    for name in ["Evaluator", "Driller", "WaitGoal", "life_cycle", "sim::queueing", ".simulate("] {
        assert!(!code.contains(name), "{name}");
    }
}
