//! The unsafe fixes that move text: splitting a body, shortening a description, and renaming a
//! file.

use crate::scratch::{Scratch, at, skill};

fn rows(count: usize) -> String {
    (0..count)
        .map(|number| format!("- row {number}\n"))
        .collect()
}

fn after_fix(text: &str) -> Scratch {
    let scratch = Scratch::with([(at("a"), text)]);
    scratch.run("--fix --unsafe-fixes");
    scratch
}

fn pages(scratch: &Scratch) -> Vec<String> {
    let folder = scratch
        .project
        .join(".claude/skills/a/references")
        .read_dir()
        .into_iter()
        .flatten();
    let mut names: Vec<_> = folder
        .map(|page| page.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

#[test]
fn look_up_material_goes_first_and_its_link_says_what_is_there() {
    let errors = format!(
        "## 3. Error codes (v2)\n\n### Rare\n\n{}\n### Common\n\nNone.\n\n---\n\n",
        rows(100)
    );
    let scratch = after_fix(&format!(
        "{}## Fruit\n\n{}\n{errors}## End\n",
        skill("Fine."),
        rows(420)
    ));
    assert_eq!(pages(&scratch), ["error-codes.md"]);
    let link = "Read [references/error-codes.md](references/error-codes.md) for: Rare; Common.";
    assert!(scratch.read(at("a")).ends_with(&format!(
        "## 3. Error codes (v2)\n\n{link}\n\n---\n\n## End\n"
    )));
}

#[test]
fn many_small_sections_go_into_one_file() {
    let sections: String = (0..40)
        .map(|number| format!("## Widget {number}\n\n{}\n", rows(20)))
        .collect();
    let scratch = after_fix(&(skill("Fine.") + &sections));
    assert!(pages(&scratch) == ["reference.md"] && scratch.rules("").is_empty());
}

#[test]
fn what_the_model_needs_at_once_never_moves_and_the_finding_says_why() {
    for (section, why) in [
        ("## CRITICAL: signatures", "rules"),
        ("## Examples\n\nNever skip the check.", "rules"),
        ("## 规则", "rules"),
        ("## Prerequisites", "instructions"),
        ("## Commands", "instructions"),
        (
            "## Reference\n\nAsk the user before touching a row.",
            "rules",
        ),
        ("## API\n\n### Safety", "rules"),
        (
            "## Обязательно\n\nНикогда не удаляй данные.",
            "no automatic fix",
        ),
        ("## Table\n\n<!-- BEGIN GENERATED -->", "markup"),
        ("## Step 2: Tables", "steps"),
        ("## Reference\n\n1. Open it.", "steps"),
        (
            "## Reference\n\n```sh\nkubectl apply -f k8s/\n```",
            "commands that act",
        ),
        ("## Reference\n\nLook up $1.", "placeholders"),
        ("## Reference\n\nLook up $issue.", "placeholders"),
        ("## Reference\n\nToday: !`date`", "placeholders"),
        ("## Reference\n\nA claim.[^1]\n\n[^1]: RFC-9110", "markup"),
    ] {
        let text = format!(
            "{}\n{section}\n\n{}",
            skill("Fine.\narguments: [issue]"),
            rows(600)
        );
        let finding = &Scratch::with([(at("a"), text)]).findings("--select body-too-long")[0];
        assert!(
            finding["fix"].is_null() && finding["message"].as_str().unwrap().contains(why),
            "{section}: {finding}"
        );
    }
}

#[test]
fn the_bodys_closing_words_stay() {
    let text = format!(
        "{}\n## Examples\n\n{}\n---\n\nNow reply in JSON.\n",
        skill("Fine."),
        rows(600)
    );
    assert_eq!(after_fix(&text).read(at("a")), text);
}

#[test]
fn a_heading_in_a_fence_a_prompt_or_a_comment_is_no_section() {
    let table = format!("## Table\n\n{}", rows(600));
    for body in [
        format!(
            "- ```md\n{}  ```\n",
            table
                .lines()
                .map(|line| format!("  {line}\n"))
                .collect::<String>()
        ),
        format!("```markdown\nGrade it.\n```yaml\nscore: 0\n```\n\n{table}```\n"),
        format!("```markdown\nGrade it.\n```\n\n{table}\n```\n\nReply.\n```\n"),
        format!("<prompt>\n\n{table}\n</prompt>\n"),
        format!("Draft: <!--\n\n{table}\n-->\n"),
    ] {
        assert!(
            pages(&after_fix(&format!("{}\n{body}", skill("Fine.")))).is_empty(),
            "{}",
            &body[..30]
        );
    }
}

#[test]
fn links_lead_where_they_did_from_inside_and_outside() {
    let body = format!(
        "See [it](#%C3%BCberblick).\n\nTable\n-----\n\n### Über*blick*\n\n[a](docs/my\\_file.md) \
         [![b](<b c.png>)](b.md)\n\n{}",
        rows(600)
    );
    let scratch = Scratch::with([
        (at("a"), skill("Fine.") + &body),
        (
            at("b"),
            skill("Other.") + "[There](../a/SKILL.md#überblick), [here](../a/SKILL.md#table).\n",
        ),
        (
            ".claude/skills/a/docs/my_file.md".into(),
            "[Back](../SKILL.md#%C3%BCberblick)".into(),
        ),
    ]);
    scratch.run("--fix --unsafe-fixes");
    assert!(
        scratch
            .read(at("a"))
            .contains("[it](references/table.md#überblick)")
    );
    assert!(
        scratch
            .read(".claude/skills/a/references/table.md")
            .contains("[a](../docs/my\\_file.md) [![b](<../b c.png>)](../b.md)")
    );
    assert!(
        scratch
            .read(at("b"))
            .contains("[There](../a/references/table.md#überblick), [here](../a/SKILL.md#table)")
    );
    assert_eq!(
        scratch.read(".claude/skills/a/docs/my_file.md"),
        "[Back](../references/table.md#überblick)"
    );
}

#[test]
fn a_renamed_file_keeps_its_links() {
    let scratch = Scratch::with([
        (
            ".claude/skills/b.md".to_owned(),
            skill("Other.") + "[d](../../d.md) [top](#top)\n",
        ),
        (at("a"), skill("Fine.") + "[b](../b.md#top)\n"),
    ]);
    scratch.run("--fix --unsafe-fixes");
    assert!(
        scratch
            .read(at("b"))
            .ends_with("[d](../../../d.md) [top](#top)\n")
    );
    assert!(scratch.read(at("a")).ends_with("[b](../b/SKILL.md#top)\n"));
}

#[cfg(unix)]
#[test]
fn a_file_that_is_linked_alone_is_not_split() {
    let scratch = Scratch::with([(
        "skills/a/SKILL.md",
        format!("{}\n## Table\n\n{}", skill("Fine."), rows(600)),
    )]);
    scratch.link(&at("a"), "../../../skills/a/SKILL.md");
    assert!(scratch.findings("")[0]["fix"].is_null());
}

#[test]
fn copies_are_split_alike_under_a_name_that_is_free_in_all() {
    let text = format!("{}\n## Table\n\n{}", skill("Fine."), rows(600));
    let scratch = Scratch::with([
        (&*at("a"), &*text),
        (".pi/skills/a/SKILL.md", &text),
        (".pi/skills/a/references/table.md", "Taken."),
    ]);
    scratch.run("--fix --unsafe-fixes --host claude-code");
    for name in ["SKILL.md", "references/table-2.md"] {
        assert_eq!(
            scratch.read(format!(".claude/skills/a/{name}")),
            scratch.read(format!(".pi/skills/a/{name}"))
        );
    }
}

/// The frontmatter's lines and the body, after shortening to `limit`.
fn shortened(fields: &str, limit: usize) -> (String, String) {
    let config = format!("rules.description-too-long.max-chars = {limit}");
    let scratch = Scratch::with([
        (at("a"), format!("---\n{fields}\n---\n\n# Title\n\nBody.\n")),
        ("skillfit.toml".into(), config),
    ]);
    scratch.run("--fix --unsafe-fixes --select description-too-long");
    let text = scratch.read(at("a"));
    let (fields, body) = text[4..].split_once("\n---\n").unwrap();
    (fields.to_owned(), body.to_owned())
}

#[test]
fn shortening_keeps_what_the_skill_does_and_when_to_use_it() {
    let (what, how, when) = (
        "Reconcile the ledger.",
        "It has three passes, e.g. Fast.",
        "Use when the totals differ.",
    );
    let expected = (
        format!("description: {what} {when}"),
        format!("\n# Title\n\n{how}\n\nBody.\n"),
    );
    assert_eq!(
        shortened(&format!("description: {what} {how} {when}"), 60),
        expected
    );
    assert_eq!(
        shortened(
            &format!("description: {what} {how}\nwhen_to_use: Odd totals."),
            40
        )
        .0,
        format!("description: {what}\nwhen_to_use: Odd totals.")
    );
    assert_eq!(
        shortened(
            &format!("description: >-\n  {what} {how}\n  Use when #2 is odd."),
            50
        )
        .0,
        format!("description: >-\n  {what} Use when #2 is odd.")
    );
    assert_eq!(
        shortened(
            "description: 核对账本。它有三个阶段，速度很快。当用户说总额不符时使用。",
            20
        )
        .0,
        "description: 核对账本。当用户说总额不符时使用。"
    );
}

#[test]
fn a_sentence_is_not_cut_from_what_qualifies_it() {
    let first = "description: Reconcile the ledger. Use when the totals differ.";
    for second in [
        "For a digest of all the accounts of the year, see the skill that sums up the whole \
         ledger.",
        "Do not use for a draft of the yearly report, a forecast, or a guess unless the user \
         insists.",
    ] {
        assert_eq!(shortened(&format!("{first} {second}"), 125).0, first);
    }
}

#[test]
fn a_second_trigger_does_not_outlive_the_first() {
    let first = "description: Reconcile the ledger. Use for any odd total.";
    assert_eq!(
        shortened(&format!("{first} Also use when a month ends."), 55).0,
        first
    );
}

#[test]
fn a_label_is_not_what_the_skill_does() {
    let (what, when) = (
        "Service (paid). Reconcile the ledger.",
        "Load before the month is closed.",
    );
    let fields = format!("description: {what} It has three passes. {when}");
    assert_eq!(
        shortened(&fields, 72).0,
        format!("description: {what} {when}")
    );
}

#[test]
fn a_long_list_of_cases_is_cut_between_two_of_them() {
    let when = "Use when the totals differ from the bank's, a month is closed, or an auditor asks.";
    let (fields, body) = shortened(&format!("description: Reconcile the ledger. {when}"), 92);
    assert_eq!(
        fields,
        "description: Reconcile the ledger. Use when the totals differ from the bank's or a \
         month is closed."
    );
    assert!(body.contains(when));
    let verbs = "description: Handle files. Use when the user has a need or a wish to create, edit, or \
         merge some PDFs.";
    assert_eq!(shortened(verbs, 80).0, verbs);
}

#[test]
fn moved_text_does_nothing_in_the_body() {
    let (_, body) = shortened(
        "description: Explain hooks. They look like !`date` and cost $5 in $HOME.",
        20,
    );
    assert!(
        body.contains("They look like ! `date` and cost \\$5 in $HOME."),
        "{body}"
    );
}

#[test]
fn shortening_hides_no_side_effect() {
    let text = skill("Finish the work. It is quick and neat. Deploys the shop to production.");
    let scratch = Scratch::with([
        (at("a"), text),
        (
            "skillfit.toml".into(),
            "rules.description-too-long.max-chars = 50".into(),
        ),
    ]);
    scratch.run("--fix --unsafe-fixes --select description-too-long");
    assert_eq!(scratch.rules(""), ["unguarded-side-effect"]);
}
