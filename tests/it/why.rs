//! `why`: one skill's story.

use serde_json::{Value, json};

use crate::budget::{marketplace, wordy};
use crate::scratch::{Run, Scratch, at, skill};

fn story(scratch: &Scratch, arguments: &str) -> Value {
    scratch.run(&format!("why --json {arguments}")).json()
}

fn for_prompt(scratch: &Scratch, name: &str, prompt: &str) -> Value {
    Run::of(
        scratch
            .skillfit(&format!("why --json {name} --prompt"))
            .arg(prompt),
    )
    .json()
}

#[test]
fn each_state_has_its_reason_and_a_remedy() {
    let scratch = Scratch::with([
        (at("whole"), skill("Say hello.")),
        (at("long"), skill(&"x".repeat(1_600))),
        (at("manual"), skill("Wave.\ndisable-model-invocation: true")),
        (at("waiting"), skill("Bow.\npaths: src/**")),
        (at("off"), skill("Nod.")),
        (at("bare"), "Shrug.\n".into()),
        (".agents/skills/astray/SKILL.md".into(), skill("Wink.")),
        (
            ".claude/settings.json".into(),
            r#"{"skillOverrides": {"off": "off"}}"#.into(),
        ),
    ]);
    for (name, state, remedy) in [
        ("long", "cut", "1,536"),
        ("manual", "hidden", "disable-model-invocation"),
        ("waiting", "hidden", "`paths`"),
        ("off", "hidden", ".claude/settings.json"),
        ("astray", "not-loaded", ".claude/skills/astray/"),
    ] {
        let host = &story(&scratch, name)["hosts"][0];
        assert_eq!(
            (&host["host"], &host["state"]),
            (&json!("claude-code"), &json!(state)),
            "{name}"
        );
        assert!(
            host["reason"].is_string() && host["remedies"][0].as_str().unwrap().contains(remedy),
            "{host}"
        );
    }
    let whole = &story(&scratch, "/whole")["hosts"][0];
    assert_eq!(
        (&whole["description"], &whole["remedies"]),
        (&json!("Say hello."), &json!([]))
    );
    assert_eq!(
        story(&scratch, "long")["findings"][0]["rule"],
        "description-too-long"
    );
    assert_eq!(story(&scratch, "whole")["findings"], json!([]));
    assert!(
        story(&scratch, "bare")["hosts"][0]["remedies"]
            .to_string()
            .contains("finds no description")
    );
}

#[test]
fn a_personal_skill_that_was_crowded_out() {
    let scratch = Scratch::new();
    for number in 0..50 {
        scratch.write(
            format!("../home/{}", at(&format!("s{number:02}"))),
            wordy("sales", 10),
        );
    }
    let run = scratch.run("why s49");
    assert!(run.status == 2 && run.err.contains("--user"), "{}", run.err);
    let story = story(&scratch, "s49 --user");
    let host = &story["hosts"][0];
    assert_eq!(
        (&host["state"], &host["description"]),
        (&json!("name-only"), &Value::Null)
    );
    assert!(
        host["remedies"]
            .to_string()
            .contains("skillListingBudgetFraction to 0.014 in ~/.claude/settings.json"),
        "{host}"
    );
    assert!(
        story["findings"]
            .to_string()
            .contains("listing-over-budget")
    );
    assert_eq!(story["use"]["last_used"], Value::Null);
    assert_eq!(story["use"]["name"], "s49");
}

#[test]
fn who_shadows_it_and_who_calls_it() {
    let scratch = Scratch::with([
        (at("notes"), skill("Take the team's notes.")),
        (format!("../home/{}", at("notes")), skill("Take my notes.")),
        (
            at("meeting"),
            skill("Run a meeting.") + "Then invoke the `notes` skill.\n",
        ),
    ]);
    let by_name = story(&scratch, "notes --user");
    assert_eq!(by_name["hosts"][0]["description"], "Take my notes.");
    assert_eq!(by_name["hosts"][0]["shadows"], json!([at("notes")]));
    assert_eq!(by_name["callers"], json!([at("meeting") + ":5"]));
    let by_path = story(&scratch, ".claude/skills/notes --user");
    assert_eq!(
        by_path["hosts"][0]["reason"],
        "shadowed by ~/.claude/skills/notes/SKILL.md"
    );
}

#[test]
fn rivals_go_by_shared_words() {
    let scratch = Scratch::with([
        (
            at("ledger"),
            skill("Tally invoices and reconcile accounts."),
        ),
        (at("books"), skill("Reconcile accounts with the bank.")),
        (at("baker"), skill("Bake bread, such as a sourdough loaf.")),
        (at("honyaku"), skill("文書を英語に翻訳する。")),
    ]);
    let names = |story: &Value| {
        Vec::from_iter(
            story["rivals"]
                .as_array()
                .unwrap()
                .iter()
                .map(|one| one["name"].clone()),
        )
    };
    assert_eq!(names(&story(&scratch, "ledger")), ["books"]);
    let astray = for_prompt(&scratch, "ledger", "bake a sourdough loaf");
    assert_eq!(
        (names(&astray), &astray["prompt"]["rank"]),
        (vec![json!("baker")], &Value::Null)
    );
    assert_eq!(
        for_prompt(&scratch, "ledger", "Reconcile this invoice")["prompt"]["rank"],
        1
    );
    assert_eq!(
        names(&for_prompt(&scratch, "ledger", "これを翻訳して")),
        ["honyaku"]
    );
}

#[test]
fn a_plugins_skill_alone_and_among_others() {
    let scratch = marketplace(&[("first", 30), ("second", 30)]);
    let hosts = &story(&scratch, "second:s29 --with all")["hosts"];
    assert_eq!(
        (&hosts[0]["target"], &hosts[0]["state"]),
        (&json!("plugin:second"), &json!("full"))
    );
    assert_eq!(
        (&hosts[1]["target"], &hosts[1]["state"]),
        (&json!("with:all"), &json!("name-only"))
    );
    assert!(
        scratch
            .run("why second:s29")
            .out
            .contains("On a 200K model it would be name-only")
    );
}

#[test]
fn a_near_miss_gets_a_suggestion() {
    let scratch = Scratch::with([
        (at("db-migrator"), skill("Move data.")),
        (at("other"), skill("Wave.")),
    ]);
    for miss in ["db-migrater", "DB-Migrator", "migrator"] {
        let run = scratch.run(&format!("why {miss}"));
        assert!(
            run.status == 2 && run.err.contains("did you mean `db-migrator`?"),
            "{}",
            run.err
        );
    }
    assert!(
        scratch
            .run("why .claude/skills")
            .err
            .contains("several skills")
    );
}
