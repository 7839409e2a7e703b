//! One harness for all fixes, over generated frontmatter.

use std::sync::Arc;

use proptest::prelude::*;
use proptest::sample::select;

use super::seeded;
use crate::files::{Environment, Tree};
use crate::hosts::{self, HOSTS, HostRef, State};
use crate::skill::Document;
use crate::syntax::yaml;
use crate::text::collapse_spaces;
use crate::{Memory, Safety, Severity, Workspace, fuzzing};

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

const PATH: &str = ".claude/skills/a/SKILL.md";

fn observed_hosts() -> impl Iterator<Item = HostRef> {
    HOSTS.iter().copied().filter(|host| host.is_observed())
}

/// One skill, which every observed host reads.
fn repository(skill: &str, config: &str) -> Workspace {
    let ids: Vec<_> = observed_hosts().map(|host| host.id).collect();
    let mut files = Memory::default();
    files.add_file("skillfit.toml", format!("hosts = {ids:?}\n{config}"));
    files.add_file(PATH, skill);
    files.add_link(".agents/skills", "../.claude/skills");
    Workspace::in_memory(files)
}

/// Takes the fixes as unsaved text, and returns the skill's if that has changed.
fn apply_fixes(workspace: &mut Workspace, safety: Safety) -> Option<String> {
    let mut fixed = None;
    for (path, draft) in super::fix(workspace, safety).plan.drafts {
        let text = &draft.content.unwrap().text;
        workspace.set_buffer(&path, text.clone());
        if path.ends_with(PATH) {
            fixed = Some(text.clone());
        }
    }
    fixed
}

fn hosts_that_list_it(workspace: &Workspace) -> Vec<&'static str> {
    let mut hosts = Vec::new();
    for view in workspace.check().unwrap().views {
        if view
            .listing
            .own_entries()
            .any(|entry| entry.state < State::Hidden)
        {
            hosts.push(view.listing.host.id);
        }
    }
    hosts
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
    (
        sentence(most_words),
        0..6usize,
        guards,
        extras,
        select(&["", "\u{feff}", "\n"][..]),
        any::<bool>(),
    )
        .prop_map(|(description, style, guard, extra, start, is_crlf)| {
            let text = format!(
                "{start}---\nname: a\n# Kept.\ndescription: {}\n{extra}{guard}---\n\n# Body\n\n\
                 Kept too.\n",
                written(&description, style)
            );
            Sample {
                description,
                text: if is_crlf {
                    text.replace('\n', "\r\n")
                } else {
                    text
                },
                is_guarded: !guard.is_empty(),
            }
        })
}

/// Fixes the sample, checks what holds for every fix, and returns the new text.
fn fix(sample: &Sample, config: &str) -> Result<Document, TestCaseError> {
    let mut workspace = repository(&sample.text, config);
    let fixed = apply_fixes(&mut workspace, Safety::Unsafe).unwrap_or(sample.text.clone());
    let again = super::fix(&workspace, Safety::Unsafe);
    prop_assert_eq!(again.analysis.count(Severity::Error), 0, "{:?}", fixed);
    prop_assert!(again.plan.drafts.is_empty(), "it does not settle");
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

fn read_by(host: HostRef, document: &Document) -> String {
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
        for host in observed_hosts() {
            prop_assert_eq!(
                read_by(host, &fixed),
                &*sample.description,
                "{} on {:?}",
                host.id,
                fixed.text
            );
            let is_guarded = sample.is_guarded && host.reads_guard_key;
            prop_assert_eq!(
                host.read(&fixed).manual,
                is_guarded,
                "{} on {:?}",
                host.id,
                fixed.text
            );
        }
    }

    #[test]
    fn a_cut_description_goes_on_in_the_body(sample in sample(40)) {
        let fixed = fix(&sample, "rules.description-too-long.max-chars = 40")?;
        let kept = read_by(hosts::by_id("pi").unwrap(), &fixed);
        prop_assert!(kept.chars().count() <= 40 && kept.starts_with("Explain"));
        let all = collapse_spaces(&format!("{kept} {}", fixed.body()));
        prop_assert!(
            sample
                .description
                .split(['。', ' '])
                .all(|word| all.contains(word)),
            "{:?}",
            fixed.text
        );
    }
}

/// Fields as people write them, valid or not, each with what its author meant. `null` stands for a
/// doubt.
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
        let lines: String = fields
            .iter()
            .map(|(field, _)| format!("{field}\n"))
            .collect();
        let body = "\n# Body\n\n<!-- Kept. -->\n\nA --> B\n".replace('\n', newline);
        let head = format!(
            "{start}---\nname: a\ndescription: {}\n{lines}---\n",
            written(&description, style)
        );
        let text = head.replace('\n', newline) + &body;
        let mut workspace = repository(&text, "");
        let before = hosts_that_list_it(&workspace);
        let Some(fixed) = apply_fixes(&mut workspace, Safety::Safe) else {
            return Ok(());
        };
        let yaml = fixed
            .strip_suffix(&format!("---{newline}{body}"))
            .and_then(|head| head.split_once("---"))
            .map(|(_, yaml)| yaml);
        let yaml =
            yaml.ok_or_else(|| TestCaseError::fail(format!("the body changed: {fixed:?}")))?;
        let read: serde_json::Value = serde_yaml::from_str(yaml)?;
        prop_assert_eq!(
            collapse_spaces(read["description"].as_str().unwrap()),
            description,
            "{:?}",
            fixed
        );
        for (field, meant) in &fields {
            prop_assert_eq!(
                &read[key_of(field)],
                &serde_json::from_str::<serde_json::Value>(meant)?,
                "{:?}",
                fixed
            );
        }
        for comment in head
            .lines()
            .filter_map(|line| line.find("# ").map(|at| &line[at..]))
        {
            prop_assert!(is_still_a_comment(comment, yaml), "{:?}", fixed);
        }
        let after = hosts_that_list_it(&workspace);
        prop_assert!(
            before.iter().all(|host| after.contains(host)),
            "{:?}",
            fixed
        );
    }
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn a_quoted_value_reads_back(
        value in "(?s)[-\"'\\\\#: a\n\u{0}-\u{a0}\u{2028}\u{feff}😀]{0,12}",
    ) {
        let source = format!("key: {}\n", yaml::quote(&value));
        let (ours, libyaml) = (
            yaml::parse(&source, 0).unwrap(),
            yaml::deserialize::<serde_yaml::Value>(&source).unwrap(),
        );
        prop_assert!(!source.contains("---"));
        prop_assert_eq!(
            (
                ours.root.get("key").unwrap().as_str(),
                libyaml["key"].as_str()
            ),
            (Some(&*value), Some(&*value))
        );
    }

    #[test]
    fn a_fault_points_into_the_file(
        pieces in prop::collection::vec(select(FENCE_PIECES), 0..16),
    ) {
        fuzzing::fences(format!("---\n{}\n---", pieces.concat()).as_bytes());
    }
}

const FENCE_PIECES: &[&str] = &[
    "---",
    "\n",
    "\r",
    "description",
    ": ",
    "é",
    "\u{feff}",
    "\t",
    "[",
    "\"",
    "#",
    "|",
    "&a",
    "*a",
    " ",
];

const PIECES: &[&str] = &[
    "---\n",
    "\n",
    "\r\n",
    "description: ",
    "name: a\n",
    "Deploy it. ",
    "é",
    "## Part\n",
    "- ",
    "```\n",
    "`git push`",
    "[a](b.md)",
    "#",
    "\"",
    "{",
    "}",
    " ",
];

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn the_fuzz_targets_hold_on_small_inputs(
        pieces in prop::collection::vec(select(PIECES), 0..24),
    ) {
        let text = pieces.concat();
        fuzzing::repairs(&text);
        fuzzing::side_effects(&text);
        fuzzing::fixes(format!("---\n{text}").as_bytes());
        fuzzing::transcripts(text.as_bytes());
    }
}

proptest! {
    #![proptest_config(seeded(1500))]

    /// A run lets each body go, and hosts then read only the head.
    #[test]
    fn a_host_reads_the_head_as_it_would_the_whole_file(
        head in prop::collection::vec(select(PIECES), 0..6),
        body in prop::collection::vec(select(PIECES), 0..8),
    ) {
        let text = format!(
            "---\ndescription: A.\n{}\n---\n{}",
            head.concat(),
            body.concat()
        );
        let mut files = Memory::default();
        files.add_file(PATH, &*text);
        let tree = Tree::new(Arc::new(Environment::of_memory()), files);
        let whole = Document::from_text(text);
        for host in HOSTS {
            let kept = host.reading(&tree, tree.file(PATH).unwrap());
            prop_assert_eq!(
                format!("{kept:?}"),
                format!("{:?}", host.read(&whole)),
                "{}",
                host.id
            );
        }
    }
}
