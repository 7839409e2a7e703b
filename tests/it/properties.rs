//! One harness for all fixes, over generated frontmatter. The seed is fixed, so a failure repeats.
#![cfg(unix)]

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use skillfit::hosts::{HOSTS, Host};
use skillfit::skill::Document;
use skillfit::syntax::yaml;
use skillfit::text::collapse_spaces;

use crate::scratch::Scratch;

const WORDS: &[&str] = &[
    "Explain",
    "tables.",
    "codes",
    "漢字です。",
    "naïve",
    "привет",
    "😀",
    "it's",
    "\"so\"",
    "a:",
    "#12",
    "[x]",
    "{y}",
    "*",
    "C:\\new",
    "a --- b",
    "<b>",
    "&",
    "50%",
    "`z`",
];
const ALL_HOSTS: &str = "--host claude-code,codex,copilot,opencode,opencode-v1,pi";
const PATH: &str = ".claude/skills/a/SKILL.md";

fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        max_shrink_iters: 100,
        ..Config::default()
    }
}

fn sentence(most: usize) -> impl Strategy<Value = String> {
    prop::collection::vec(select(WORDS), 1..most)
        .prop_map(|words| format!("Explain {} now.", words.join(" ")))
}

/// A description as an author might write it, validly or not.
fn written(description: &str, style: usize) -> String {
    match style {
        0 => description.to_owned(),
        1 => format!("'{}'", description.replace('\'', "''")),
        2 => format!("{} # a remark", serde_json::Value::from(description)),
        3 => format!(">-\n  {}", description.replacen(' ', "\n  ", 1)),
        4 => format!("|\n    {description}"),
        _ => format!("\n  {description}"),
    }
}

#[derive(Debug)]
struct Sample {
    description: String,
    text: String,
    is_guarded: bool,
}

fn sample(most_words: usize) -> impl Strategy<Value = Sample> {
    let guards = select(
        &[
            "",
            "disable-model-invocation: true\n",
            "disable-model-invocation: yes\n",
            "disable_model_invocation: true\n",
        ][..],
    );
    let extras = select(
        &[
            "",
            "argument-hint: [file]\n",
            "metadata:\n\towner: me\n",
            "license: MIT\nlicense: MIT\n",
        ][..],
    );
    (sentence(most_words), 0..6usize, guards, extras, select(&["", "\u{feff}", "\n"][..]), any::<bool>()).prop_map(
        |(description, style, guard, extra, start, is_crlf)| {
            let text = format!(
                "{start}---\nname: a\n# Kept.\ndescription: {}\n{extra}{guard}---\n\n# Body\n\nKept too.\n",
                written(&description, style)
            );
            Sample {
                description,
                text: if is_crlf { text.replace('\n', "\r\n") } else { text },
                is_guarded: !guard.is_empty(),
            }
        },
    )
}

/// Fixes the sample, checks what holds for every fix, and returns the new text.
fn fix(sample: &Sample, config: &str) -> Result<Document, TestCaseError> {
    let scratch = Scratch::with([(PATH, sample.text.as_str()), ("skillfit.toml", config)]);
    scratch.link(".agents/skills", "../.claude/skills");
    let report = scratch
        .run(&format!("--fix --unsafe-fixes --json {ALL_HOSTS}"))
        .json();
    let (fixed, once) = (scratch.read(PATH), scratch.snapshot());
    prop_assert_eq!(
        &report["summary"]["errors"],
        &0,
        "{:?} leaves {}",
        fixed,
        report
    );
    scratch.run(&format!("--fix --unsafe-fixes {ALL_HOSTS}"));
    prop_assert!(once == scratch.snapshot(), "it does not settle");
    let untouched = ["name: a\n# Kept.\n", "\n\nKept too.\n"].map(|part| {
        if sample.text.contains('\r') {
            part.replace('\n', "\r\n")
        } else {
            part.to_owned()
        }
    });
    prop_assert!(
        fixed.contains(&untouched[0])
            && fixed.ends_with(&untouched[1])
            && fixed.contains("a remark") == sample.text.contains("a remark"),
        "{:?}",
        fixed
    );
    prop_assert_eq!(
        fixed.matches('\r').count(),
        if sample.text.contains('\r') {
            fixed.matches('\n').count()
        } else {
            0
        }
    );
    Ok(Document::from_text(fixed))
}

fn read_by(host: &Host, document: &Document) -> String {
    collapse_spaces(
        &host
            .read(document)
            .description
            .as_deref()
            .unwrap_or_default()
            .replace("&lt;", "<")
            .replace("&gt;", ">"),
    )
}

proptest! {
    #![proptest_config(seeded(120))]

    #[test]
    fn after_the_fix_every_host_reads_what_the_author_meant(sample in sample(6)) {
        let fixed = fix(&sample, "")?;
        for host in HOSTS.iter().filter(|host| host.version.is_some()) {
            prop_assert_eq!(read_by(host, &fixed), &*sample.description, "{} on {:?}", host.id, fixed.text);
            prop_assert_eq!(host.read(&fixed).manual, sample.is_guarded && host.guard == skillfit::hosts::Guard::Frontmatter, "{} on {:?}", host.id, fixed.text);
        }
    }

    #[test]
    fn a_cut_description_goes_on_in_the_body(sample in sample(40)) {
        let fixed = fix(&sample, "rules.description-too-long.max-chars = 40")?;
        let kept = read_by(Host::by_id("pi").unwrap(), &fixed);
        prop_assert!(kept.chars().count() <= 40 && kept.starts_with("Explain"));
        let all = collapse_spaces(&format!("{kept} {}", fixed.body()));
        prop_assert!(sample.description.split(['。', ' ']).all(|word| all.contains(word)), "{:?}", fixed.text);
    }
}

/// Fields as people write them, valid or not, each with what its author meant. `null` stands for a doubt.
const FIELDS: &[(&str, &str)] = &[
    ("version: 1.10", "1.1"),
    ("count: 7 # agents", "7"),
    ("note: a: b", r#""a: b""#),
    ("remark: a: b # why", r#""a: b""#),
    (r#"greeting: "Say "hi"\tnow""#, r#""Say \"hi\"\tnow""#),
    (r#"pattern: "\d+ \"x\"""#, r#""\\d+ \"x\"""#),
    (r#"folder: "C:\new\dir""#, "null"),
    ("motto: 'It''s Bo's'", r#""It's Bo's""#),
    ("tags: [a, b]", r#"["a", "b"]"#),
    ("globs: [*.ts, @b]", r#"["*.ts", "@b"]"#),
    ("open: [a, b", "null"),
    ("pair: {a: b: c}", "null"),
    ("tight:[a]", r#"["a"]"#),
    ("argument-hint: [file] [line] # both", r#""[file] [line]""#),
    ("user-invocable: true", "true"),
    ("paths: src/**", r#""src/**""#),
    ("# Only a comment.\nlicense: MIT", r#""MIT""#),
    (
        "metadata:\n  owner: @team # who\n  n: 1",
        r#"{"owner": "@team", "n": 1}"#,
    ),
    ("tabbed:\n\ta: 1\n\tb: x: y", r#"{"a": 1, "b": "x: y"}"#),
    (
        "more:\n  a: `x`\n  text: |\n    Use: a: b\n    - `y` z",
        r#"{"a": "`x`", "text": "Use: a: b\n- `y` z\n"}"#,
    ),
    (
        "steps:\n  - name: a: b\n  - @c",
        r#"[{"name": "a: b"}, "@c"]"#,
    ),
];

fn key_of(field: &str) -> &str {
    field
        .lines()
        .find(|line| !line.starts_with('#'))
        .unwrap()
        .split(':')
        .next()
        .unwrap()
}

/// Whether the comment is in the text, and libyaml reads the same without it.
fn is_still_a_comment(comment: &str, yaml: &str) -> bool {
    let read = |yaml: &str| serde_yaml::from_str::<serde_yaml::Value>(yaml).ok();
    yaml.contains(comment) && read(yaml) == read(&yaml.replace(comment, ""))
}

proptest! {
    #![proptest_config(seeded(200))]

    /// The judge is libyaml, and what the generator knows that each author meant.
    #[test]
    fn a_safe_fix_keeps_every_meaning(
        description in sentence(5),
        style in 0..6usize,
        fields in prop::sample::subsequence(FIELDS, 0..4).prop_shuffle(),
        start in select(&["", "\u{feff}", "\n"][..]),
        newline in select(&["\n", "\r\n"][..]),
    ) {
        let lines: String = fields.iter().map(|(field, _)| format!("{field}\n")).collect();
        let body = "\n# Body\n\n<!-- Kept. -->\n\nA --> B\n".replace('\n', newline);
        let head = format!("{start}---\nname: a\ndescription: {}\n{lines}---\n", written(&description, style));
        let text = head.replace('\n', newline) + &body;
        let scratch = Scratch::with([(PATH, &text)]);
        scratch.link(".agents/skills", "../.claude/skills");
        let listing_hosts = || {
            let budget = scratch.run(&format!("budget --json {ALL_HOSTS}")).json();
            let lists_it = |listing: &&serde_json::Value| {
                let mut entries = listing["entries"].as_array().unwrap().iter();
                entries.any(|entry| entry["name"] == "a" && entry["state"] != "hidden")
            };
            budget["listings"].as_array().unwrap().iter().filter(lists_it).map(|listing| listing["host"].clone()).collect::<Vec<_>>()
        };
        let may_hide = lines.contains("paths");
        let before = if may_hide { listing_hosts() } else { Vec::new() };
        scratch.run(&format!("--fix {ALL_HOSTS}"));
        let fixed = scratch.read(PATH);
        if fixed == text {
            return Ok(());
        }
        let yaml = fixed.strip_suffix(&format!("---{newline}{body}")).and_then(|head| head.split_once("---")).map(|(_, yaml)| yaml);
        let yaml = yaml.ok_or_else(|| TestCaseError::fail(format!("the body changed: {fixed:?}")))?;
        let read: serde_json::Value = serde_yaml::from_str(yaml)?;
        prop_assert_eq!(collapse_spaces(read["description"].as_str().unwrap()), description, "{:?}", fixed);
        for (field, meant) in &fields {
            prop_assert_eq!(&read[key_of(field)], &serde_json::from_str::<serde_json::Value>(meant)?, "{:?}", fixed);
        }
        for comment in head.lines().filter_map(|line| line.find("# ").map(|at| &line[at..])) {
            prop_assert!(is_still_a_comment(comment, yaml), "{:?}", fixed);
        }
        let after = if may_hide { listing_hosts() } else { Vec::new() };
        prop_assert!(before.iter().all(|host| after.contains(host)), "{:?}", fixed);
    }
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn a_quoted_value_reads_back(value in "(?s)[-\"'\\\\#: a\n\u{0}-\u{a0}\u{2028}\u{feff}😀]{0,12}") {
        let source = format!("key: {}\n", yaml::quote(&value));
        let (ours, libyaml) = (yaml::parse(&source, 0).unwrap(), yaml::deserialize::<serde_yaml::Value>(&source).unwrap());
        prop_assert!(!source.contains("---"));
        prop_assert_eq!((ours.root.get("key").unwrap().as_str(), libyaml["key"].as_str()), (Some(&*value), Some(&*value)));
    }

    #[test]
    fn a_fault_points_into_the_file(pieces in prop::collection::vec(select(&["---", "\n", "\r", "description", ": ", "é", "\u{feff}", "\t", "[", "\"", "#", "|", "&a", "*a", " "][..]), 0..16)) {
        let document = Document::from_text(format!("---\n{}\n---", pieces.concat()));
        for fault in HOSTS.iter().filter_map(|host| host.read(&document).fault.as_ref()) {
            prop_assert!(document.text.get(fault.span.clone()).is_some(), "{:?}", fault);
        }
    }
}
