//! The rules of `docs/architecture.md` on who may know whom, held against the source.

use std::path::Path;

use regex::Regex;

use crate::hosts::HOSTS;
use crate::rules::RULES;

/// A module may import only those on earlier lines.
const LAYERS: &[&[&str]] = &[
    &["credentials"],
    &["paths", "text"],
    &["syntax"],
    &["config", "skill"],
    &["files"],
    &["change"],
    &["hosts"],
    &["project"],
    &["edit", "facts", "tokens"],
    &["fitting"],
    &["rules"],
    &["setup"],
    &["pass"],
    &["baseline"],
    &["fix"],
    &["analysis", "usage"],
    &["engine", "report"],
    &["github"],
    &["cli"],
];

/// Each file's path from `src`, and its text without its unit tests.
fn sources() -> Vec<(String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut sources = Vec::new();
    for entry in walkdir::WalkDir::new(&root) {
        let path = entry.unwrap().into_path();
        let name = crate::paths::from_native(path.strip_prefix(&root).unwrap());
        if name.ends_with(".rs") && layer_of(&name).is_some() {
            let text = std::fs::read_to_string(&path).unwrap();
            sources.push((name, text.split("#[cfg(test)]").next().unwrap().to_owned()));
        }
    }
    assert!(sources.len() > 100);
    sources
}

fn module_of(path: &str) -> &str {
    path.split(['/', '.']).next().unwrap()
}

fn layer_of(path: &str) -> Option<usize> {
    LAYERS
        .iter()
        .position(|layer| layer.contains(&module_of(path)))
}

#[test]
fn imports_point_one_way() {
    let import = Regex::new(r"crate::(\w+|\{[^}]*)").unwrap();
    let mut faults = Vec::new();
    for (path, text) in sources() {
        for found in import.captures_iter(&text) {
            for used in found[1]
                .split(['{', ',', ' '])
                .filter(|name| !name.is_empty())
            {
                if used != module_of(&path)
                    && layer_of(used).is_none_or(|layer| Some(layer) >= layer_of(&path))
                {
                    faults.push(format!("{path} uses {used}"));
                }
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn only_hosts_name_a_host() {
    let names: Vec<_> = HOSTS
        .iter()
        .map(|host| host.id.split('-').next().unwrap())
        .collect();
    let name = Regex::new(&format!(r"(?i)(^|[^a-z])({})([^a-z]|$)", names.join("|"))).unwrap();
    let mut faults = Vec::new();
    for (path, text) in sources()
        .iter()
        .filter(|(path, _)| module_of(path) != "hosts")
    {
        faults.extend(
            text.lines()
                .filter(|line| name.is_match(line))
                .map(|line| format!("{path}: {line}")),
        );
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn no_rule_imports_a_rule() {
    let modules: Vec<_> = RULES.iter().map(|rule| rule.id.replace('-', "_")).collect();
    let import = Regex::new(&format!(r"\b({})::", modules.join("|"))).unwrap();
    for (path, text) in sources().iter().filter(|(path, _)| path != "rules/mod.rs") {
        assert!(!import.is_match(text), "{path} uses a rule");
    }
}
