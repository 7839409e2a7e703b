//! The cases in `tests/cases`: listings that the real hosts gave, and faults that users reported.
//! They were recorded on Linux, and some need links and a file system that tells letter case apart.
#![cfg(target_os = "linux")]

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use rayon::prelude::*;
use serde_json::{Value, json};

use crate::scratch::{Run, Scratch, in_repository};

fn cases(name: &str) -> Vec<Value> {
    let text =
        std::fs::read_to_string(in_repository(&format!("tests/cases/{name}.jsonl"))).unwrap();
    text.split_terminator('\n')
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

struct Unpacked<'c> {
    scratch: Scratch,
    case: &'c Value,
}

impl<'c> Unpacked<'c> {
    fn new(case: &'c Value) -> Self {
        // Codex pays for paths, so the root has the 22 characters that it had in the recording.
        let scratch = Scratch::within(
            tempfile::Builder::new()
                .prefix("case-")
                .rand_bytes(12)
                .tempdir_in("/tmp")
                .unwrap(),
        );
        let unpacked = Self { scratch, case };
        let scratch = &unpacked.scratch;
        for (path, file) in case["files"].as_object().unwrap() {
            let path = format!("../{}", path.trim_end_matches('/'));
            if let Some(target) = file["symlink"].as_str() {
                scratch.link(&path, target);
            } else if file["git"] == true {
                scratch.git(&format!(
                    "init -q '{}'",
                    scratch.make_room(&path).parent().unwrap().display()
                ));
            } else {
                let written = || {
                    unpacked
                        .rooted(file.as_str().unwrap_or(text(&file["text"])))
                        .into_bytes()
                };
                scratch.write(
                    &path,
                    file["base64"]
                        .as_str()
                        .map_or_else(written, |encoded| BASE64_STANDARD.decode(encoded).unwrap()),
                );
                let mode = u32::from_str_radix(file["mode"].as_str().unwrap_or("644"), 8).unwrap();
                std::fs::set_permissions(scratch.make_room(&path), PermissionsExt::from_mode(mode))
                    .unwrap();
            }
        }
        unpacked
    }

    fn rooted(&self, text: &str) -> String {
        text.replace("{{ROOT}}", self.scratch.root.to_str().unwrap())
    }

    fn skillfit(&self, arguments: &str) -> Command {
        let cwd = self
            .scratch
            .root
            .join(self.case["cwd"].as_str().unwrap_or("project"));
        std::fs::create_dir_all(&cwd).unwrap();
        let mut command = self.scratch.skillfit(arguments);
        command.current_dir(cwd).envs(
            self.case["env"]
                .as_object()
                .into_iter()
                .flatten()
                .map(|(name, value)| (name, self.rooted(text(value)))),
        );
        command
    }
}

fn predicts(file: &str) {
    let cases = cases(file);
    assert!(!cases.is_empty());
    cases.par_iter().for_each(|case| {
        // A plugin that the host installed is predicted from the repository alone, as in CI.
        let installed = text(&case["install"]).split_once('@');
        let (flag, target) = match installed {
            Some((plugin, _)) => ("", Some(format!("plugin:{plugin}"))),
            None => ("--user", None),
        };
        let arguments = format!("budget {flag} --json --host {}", text(&case["host"]));
        let budget = Run::of(&mut Unpacked::new(case).skillfit(&arguments)).json();
        let is_it = |listing: &&Value| {
            target
                .as_ref()
                .is_none_or(|target| listing["target"] == **target)
        };
        assert_listing(
            case,
            items(&budget["listings"])
                .find(is_it)
                .unwrap_or(&Value::Null),
        );
    });
}

fn assert_listing(case: &Value, listing: &Value) {
    let name = format!("{} {}", case["host"], case["name"]);
    let mut own = Vec::new();
    let mut built_ins = serde_json::Map::new();
    let mut size = 0;
    for entry in items(&listing["entries"]) {
        if entry["state"] == "hidden" || entry["state"] == "omitted" {
            continue;
        }
        size += entry["cost"].as_u64().unwrap();
        if entry["scope"] == "builtin" {
            let is_described = entry["state"] != "name-only";
            built_ins.insert(text(&entry["label"]).to_owned(), is_described.into());
        } else {
            own.push(json!({"name": entry["label"], "description": entry["description"]}));
        }
    }
    assert_eq!(Value::from(own), case["expect"], "{name}");
    if case.get("install").is_none() {
        assert_eq!(Value::from(built_ins), case["built_ins"], "{name}");
    }
    if let Some(recorded) = case["size"].as_u64() {
        assert_eq!(size, recorded, "{name}");
    }
}

macro_rules! listings {
    ($($test:ident),*) => {
        $(#[test]
        fn $test() {
            predicts(&stringify!($test).replace('_', "-"));
        })*
    };
}

listings!(
    claude_code_budget,
    claude_code_loading,
    codex,
    copilot,
    gemini,
    manifests,
    openclaw,
    opencode,
    opencode_v1,
    pi,
    plugins,
    edges
);

fn assert_findings(name: &Value, wanted: &Value, report: &Value) {
    for want in items(&wanted["must"]) {
        let is_it = |finding: &Value| {
            let is_there = ["path", "line"]
                .iter()
                .all(|key| want.get(key).is_none_or(|place| *place == finding[key]));
            is_there
                && items(&want["rule"]).any(|rule| *rule == finding["rule"])
                && text(&finding["message"]).contains(text(&want["says"]))
        };
        assert!(
            items(&report["findings"]).any(is_it),
            "{name} missed {want} in {report}"
        );
    }
    for finding in items(&report["findings"]) {
        assert!(
            !items(&wanted["must_not"]).any(|rule| rule == "*" || *rule == finding["rule"]),
            "{name} is noisy: {finding}"
        );
    }
}

#[test]
fn reported_faults() {
    let all = ["reports", "reports-2", "signal"].map(cases).concat();
    all.par_iter().for_each(|case| {
        let (unpacked, name, fix) = (Unpacked::new(case), &case["name"], &case["fix"]);
        let check = |more: &Value| {
            Run::of(
                unpacked
                    .skillfit("check --json")
                    .args(items(&case["args"]).chain(items(more)).map(text)),
            )
            .json()
        };
        assert_findings(name, case, &check(&Value::Null));
        check(&fix["args"]);
        for (path, wanted) in fix["files"].as_object().into_iter().flatten() {
            let fixed = unpacked.scratch.read(path);
            assert!(
                items(&wanted["has"]).all(|part| fixed.contains(text(part))),
                "{name}: {fixed}"
            );
            assert!(
                !items(&wanted["lacks"]).any(|part| fixed.contains(text(part))),
                "{name}: {fixed}"
            );
            assert!(
                wanted["count"]
                    .as_object()
                    .into_iter()
                    .flatten()
                    .all(|(part, count)| *count == fixed.matches(part.as_str()).count()),
                "{name}: {fixed}"
            );
        }
        assert_findings(name, fix, &check(&Value::Null));
        let once = unpacked.scratch.snapshot();
        check(&fix["args"]);
        assert_eq!(
            once,
            unpacked.scratch.snapshot(),
            "{name}: a second fix changed files"
        );
    });
}

/// A call that is marked `unjudged` is one whose fault the rules leave alone.
#[test]
fn calls() {
    cases("calls").par_iter().for_each(|call| {
        let (frontmatter, body) = (text(&call["frontmatter"]), text(&call["body"]));
        let skill = format!("---\ndescription: Tides\n{frontmatter}---\n{body}\n");
        let mut rules = Scratch::with([(".claude/skills/tides/SKILL.md", skill)])
            .rules("--select inline-command-refused,wrong-argument-placeholder");
        rules.dedup();
        let expected = match text(&call["outcome"]) {
            _ if call["unjudged"] == true => "",
            "refused" => "inline-command-refused",
            "replaced" => "wrong-argument-placeholder",
            _ => "",
        };
        assert_eq!(rules.concat(), expected, "{call}");
    });
}
