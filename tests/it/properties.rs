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
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, max_shrink_iters: 100, ..Config::default() }
}

fn sentence(most: usize) -> impl Strategy<Value = String> {
    prop::collection::vec(select(WORDS), 1..most).prop_map(|words| format!("Explain {} now.", words.join(" ")))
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
    let extras =
        select(&["", "argument-hint: [file]\n", "metadata:\n\towner: me\n", "license: MIT\nlicense: MIT\n"][..]);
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
    let report = scratch.run(&format!("--fix --unsafe-fixes --json {ALL_HOSTS}")).json();
    let (fixed, once) = (scratch.read(PATH), scratch.snapshot());
    prop_assert_eq!(&report["summary"]["errors"], &0, "{:?} leaves {}", fixed, report);
    scratch.run(&format!("--fix --unsafe-fixes {ALL_HOSTS}"));
    prop_assert!(once == scratch.snapshot(), "it does not settle");
    let untouched = ["name: a\n# Kept.\n", "\n# Body\n\nKept too.\n"]
        .map(|part| if sample.text.contains('\r') { part.replace('\n', "\r\n") } else { part.to_owned() });
    prop_assert!(
        fixed.contains(&untouched[0])
            && fixed.ends_with(&untouched[1])
            && fixed.contains("a remark") == sample.text.contains("a remark"),
        "{:?}",
        fixed
    );
    prop_assert_eq!(
        fixed.matches('\r').count(),
        if sample.text.contains('\r') { fixed.matches('\n').count() } else { 0 }
    );
    Ok(Document::from_text(fixed))
}

fn read_by(host: &Host, document: &Document) -> String {
    collapse_spaces(
        &host.read(document).description.as_deref().unwrap_or_default().replace("&lt;", "<").replace("&gt;", ">"),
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
        let moved = fixed.body().split("# Body").next().unwrap();
        prop_assert!(kept.chars().count() <= 40);
        prop_assert_eq!(format!("{kept}{moved}").split_whitespace().collect::<String>(), sample.description.split_whitespace().collect::<String>());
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
