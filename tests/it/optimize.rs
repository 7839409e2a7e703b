//! Verdicts, `optimize` and `undo`.

use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::budget::{at_width, wordy};
use crate::scratch::{Scratch, at, in_repository, skill};

const SETTINGS: &str = "../home/.claude/settings.json";
const SHARED: &str = "../home/.agents/skills/shared/SKILL.md";

fn ago(days: u64) -> SystemTime {
    SystemTime::now() - Duration::from_secs(days * 86_400)
}

fn install(scratch: &Scratch, path: &str, text: &str, age: u64) {
    scratch.write(path, text);
    std::fs::File::options()
        .write(true)
        .open(scratch.make_room(path))
        .unwrap()
        .set_modified(ago(age))
        .unwrap();
}

fn personal(name: &str) -> String {
    format!("../home/{}", at(name))
}

/// One session a day on Claude Code, Codex and pi. In Claude Code's, the model calls what `calls`
/// gives for that day.
fn history(scratch: &Scratch, days: u64, calls: impl Fn(u64) -> Vec<&'static str>) {
    for day in 0..days {
        let time = jiff::Timestamp::try_from(ago(day)).unwrap();
        let content: Vec<_> = calls(day)
            .iter()
            .map(|name| {
                json!({
                    "type": "tool_use",
                    "id": format!("{day}{name}"),
                    "name": "Skill",
                    "input": {"skill": name},
                })
            })
            .collect();
        let record = json!({
            "type": "assistant",
            "sessionId": day.to_string(),
            "cwd": scratch.project,
            "timestamp": time,
            "message": {"content": content},
        });
        scratch.write(
            format!("../home/.claude/projects/p/{day}.jsonl"),
            format!("{record}\n"),
        );
        let start = json!({
            "type": "session_meta",
            "timestamp": time,
            "payload": {"id": day.to_string(), "cwd": scratch.project},
        });
        scratch.write(
            format!("../home/.codex/sessions/rollout-{day}.jsonl"),
            format!("{start}\n"),
        );
        scratch.write(
            format!("../home/.pi/agent/sessions/p/{day}.jsonl"),
            format!(
                "{}\n",
                json!({
                    "type": "session",
                    "id": day.to_string(),
                    "cwd": scratch.project,
                    "timestamp": time,
                })
            ),
        );
    }
}

fn verdicts(scratch: &Scratch, flags: &str) -> Value {
    let audit = scratch.run(&format!("audit --json {flags}")).json();
    audit["skills"]
        .as_array()
        .unwrap()
        .iter()
        .map(|skill| {
            (
                skill["name"].as_str().unwrap().to_owned(),
                skill["verdict"].clone(),
            )
        })
        .collect()
}

/// One skill that is used, one that only Claude Code lists, and one that Codex and pi share.
fn machine() -> Scratch {
    let scratch = Scratch::with([
        (SETTINGS, "{\r\n    \"theme\": \"dark\"\r\n}"),
        ("../home/.codex/config.toml", ""),
    ]);
    for path in [&personal("used"), &personal("idle"), SHARED] {
        install(&scratch, path, &skill("Fine."), 60);
    }
    history(&scratch, 20, |_| vec!["used"]);
    scratch
}

#[test]
fn each_verdict_has_its_grounds() {
    let scratch = Scratch::with([
        (
            "../home/.claude/CLAUDE.md",
            "Use the `called` skill first.\n",
        ),
        ("../home/.config/skillfit/keep", "# Mine.\nkept*\n"),
    ]);
    for name in [
        "often", "rare", "stale", "never", "called", "kept-one", "counted",
    ] {
        install(&scratch, &personal(name), &skill("Fine."), 90);
    }
    install(&scratch, &personal("young"), &skill("Fine."), 6);
    scratch.write("../home/.claude/skills/broken/skill.md", skill("Fine."));
    scratch.write("../home/.agents/skills/empty/SKILL.md", "");
    let last_use = jiff::Timestamp::try_from(ago(2)).unwrap().as_millisecond();
    scratch.write(
        "../home/.claude.json",
        json!({"skillUsage": {"counted": {"usageCount": 9, "lastUsedAt": last_use}}}).to_string(),
    );
    history(&scratch, 45, |day| {
        [("often", day < 3), ("rare", day < 2), ("stale", day > 31)]
            .into_iter()
            .filter_map(|(name, is_used)| is_used.then_some(name))
            .collect()
    });
    let expected = json!({
        "often": "keep",
        "rare": "review",
        "stale": "hide",
        "never": "hide",
        "called": "keep",
        "kept-one": "keep",
        "counted": "keep",
        "young": "keep",
        "broken": "review",
        "empty": "remove-candidate",
    });
    assert_eq!(verdicts(&scratch, ""), expected);
    assert_eq!(verdicts(&scratch, "--stale-days 60")["stale"], "keep");
    assert!(
        scratch
            .run("recommend")
            .out
            .contains("never used in 45 sessions over 44 days")
    );
}

#[test]
fn too_little_history_hides_nothing() {
    let scratch = Scratch::new();
    install(&scratch, &personal("never"), &skill("Fine."), 90);
    history(&scratch, 19, |_| Vec::new());
    assert_eq!(verdicts(&scratch, ""), json!({"never": "keep"}));
}

#[test]
fn a_projects_skill_is_judged_by_its_sessions_and_hidden_in_the_users_own_settings() {
    let mut scratch = machine();
    install(&scratch, &at("ours"), &skill("Fine."), 60);
    scratch.commit();
    assert_eq!(scratch.run("optimize --apply --keep idle,shared").status, 0);
    assert_eq!(
        scratch.git("status --short"),
        "?? .claude/settings.local.json"
    );
    scratch.project = scratch.root.join("elsewhere");
    install(&scratch, &at("theirs"), &skill("Fine."), 60);
    assert_eq!(verdicts(&scratch, "")["theirs"], "keep");
}

#[test]
fn optimize_writes_what_each_host_obeys_and_undo_restores_every_byte() {
    let scratch = machine();
    let before = scratch.snapshot();
    assert!(scratch.run("optimize").out.contains("dry run") && before == scratch.snapshot());
    let savings = scratch.run("optimize --apply --json").json()["savings"].clone();
    let listed: Vec<_> = savings
        .as_array()
        .unwrap()
        .iter()
        .map(|saving| {
            json!([
                saving["host"],
                saving["listed_before"],
                saving["listed_after"]
            ])
        })
        .collect();
    assert_eq!(
        listed,
        [
            json!(["claude-code", 2, 1]),
            json!(["codex", 1, 0]),
            json!(["pi", 1, 0])
        ]
    );
    assert_eq!(
        scratch.read(SETTINGS),
        "{\r\n    \"theme\": \"dark\",\r\n    \"skillOverrides\": {\r\n        \"idle\": \
         \"user-invocable-only\"\r\n    }\r\n}"
    );
    assert!(
        scratch
            .read(SHARED)
            .contains("disable-model-invocation: true")
            && scratch
                .read("../home/.agents/skills/shared/agents/openai.yaml")
                .contains("false")
    );
    assert!(scratch.run("undo --list").out.contains("applied"));
    assert_eq!(scratch.run("undo").status, 0);
    assert!(before == scratch.snapshot());
}

#[test]
fn the_saving_names_the_descriptions_that_come_back() {
    let scratch = machine();
    scratch.write(SETTINGS, r#"{"model": "claude-sonnet-4-6"}"#);
    ["idle", "used"]
        .iter()
        .for_each(|name| install(&scratch, &personal(name), &skill(&name.repeat(250)), 60));
    assert!(
        scratch
            .run("optimize --limit 1")
            .out
            .contains("These get their descriptions back: used.")
    );
}

#[test]
fn undo_takes_back_only_our_edit() {
    let scratch = machine();
    scratch.run("optimize --apply");
    scratch.write(
        SETTINGS,
        r#"{"theme": "light", "skillOverrides": {"idle": "user-invocable-only"}}"#,
    );
    scratch.write(SHARED, scratch.read(SHARED) + "More.\n");
    assert_eq!(scratch.run("undo latest").status, 0);
    assert_eq!(
        (scratch.read(SETTINGS).as_str(), scratch.read(SHARED)),
        (r#"{"theme": "light"}"#, skill("Fine.") + "More.\n")
    );
}

#[test]
fn a_conflict_is_left_alone_and_can_be_tried_again() {
    let scratch = machine();
    let before = scratch.snapshot();
    scratch.run("optimize --apply");
    let hidden = scratch.read(SHARED);
    scratch.write(SHARED, hidden.replace("true", "false"));
    let run = scratch.run("undo --json");
    assert_eq!(
        (run.status, scratch.read(SHARED)),
        (1, hidden.replace("true", "false"))
    );
    assert_eq!(
        scratch.read(run.json()["conflicts"][0]["backup"].as_str().unwrap()),
        skill("Fine.")
    );
    scratch.write(SHARED, hidden);
    assert!(scratch.run("undo").status == 0 && before == scratch.snapshot());
}

#[test]
fn a_failed_write_at_each_step_loses_nothing() {
    for blocked in [
        ".claude/.settings.json.skillfit-new",
        ".agents/skills/shared/.SKILL.md.skillfit-new",
        ".agents/skills/shared/agents/.openai.yaml.skillfit-new",
        ".local/state/skillfit/runs",
    ] {
        let scratch = machine();
        scratch.write(
            format!(
                "../home/{blocked}{}",
                if blocked.ends_with("runs") {
                    ""
                } else {
                    "/in-the-way"
                }
            ),
            "",
        );
        let before = scratch.snapshot();
        assert_eq!(scratch.run("optimize --apply").status, 2, "{blocked}");
        assert!(before == scratch.snapshot(), "{blocked}");
    }
}

#[test]
fn a_second_run_waits_for_the_lock_and_then_gives_up() {
    let scratch = machine();
    let lock =
        std::fs::File::create(scratch.make_room("../home/.local/state/skillfit/lock")).unwrap();
    lock.lock().unwrap();
    let run = scratch.run("optimize --apply");
    assert!(
        run.status == 2 && run.err.contains("holds the lock"),
        "{}",
        run.err
    );
}

/// `tests/journal-1` is a run as format 1 wrote it, and must stay as it is.
#[test]
fn a_journal_of_format_1_can_be_undone() {
    let scratch = Scratch::new();
    let home = crate::scratch::with_slashes(&scratch.root.join("home"));
    let fixture = in_repository("tests/journal-1");
    for file in ignore::WalkBuilder::new(&fixture)
        .standard_filters(false)
        .build()
        .map(|entry| entry.unwrap().into_path())
        .filter(|path| path.is_file())
    {
        let place = file
            .strip_prefix(&fixture)
            .unwrap()
            .to_str()
            .unwrap()
            .replace("dot-", ".");
        scratch.write(
            format!("../home/{place}"),
            std::fs::read_to_string(&file)
                .unwrap()
                .replace("/home/dev", &home),
        );
    }
    scratch.write(SETTINGS, scratch.read(SETTINGS).replace("dark", "light"));
    assert_eq!(scratch.run("undo").status, 0);
    assert_eq!(
        (scratch.read(SETTINGS).as_str(), scratch.read(SHARED)),
        ("{\n  \"theme\": \"light\"\n}\n", skill("Fine."))
    );
    assert!(
        !scratch
            .root
            .join("home/.agents/skills/shared/agents")
            .exists()
    );
}

#[test]
fn a_skill_is_new_only_if_an_earlier_listing_lacked_it() {
    let scratch = machine();
    let listing = |days, names: Value| {
        json!({
            "type": "attachment",
            "sessionId": "0",
            "cwd": "/",
            "timestamp": jiff::Timestamp::try_from(ago(days)).unwrap(),
            "attachment": {"type": "skill_listing", "names": names},
        })
    };
    scratch.write(
        "../home/.claude/projects/p/today.jsonl",
        listing(0, json!(["used", "idle"])).to_string(),
    );
    assert_eq!(verdicts(&scratch, "")["idle"], "hide");
    scratch.write(
        "../home/.claude/projects/p/earlier.jsonl",
        listing(3, json!(["used"])).to_string(),
    );
    assert_eq!(verdicts(&scratch, "")["idle"], "keep");
}

#[test]
fn an_override_that_the_project_would_beat_gives_way_to_the_guard() {
    let scratch = machine();
    scratch.write(
        ".claude/settings.json",
        r#"{"skillOverrides": {"idle": "on"}}"#,
    );
    assert_eq!(
        scratch.run("optimize --apply --json").json()["savings"][0]["listed_after"],
        1
    );
}

/// Replaces a piece of text in each of a host's transcripts.
fn edit_history(scratch: &Scratch, folder: &str, edit: impl Fn(String) -> String) {
    for file in scratch.root.join("home").join(folder).read_dir().unwrap() {
        let path = file.unwrap().path();
        scratch.write(&path, edit(scratch.read(&path)));
    }
}

#[test]
fn a_break_makes_nothing_stale() {
    let scratch = machine();
    let year = jiff::Timestamp::now()
        .strftime("%Y")
        .to_string()
        .parse::<u32>()
        .unwrap();
    for folder in [
        ".claude/projects/p",
        ".codex/sessions",
        ".pi/agent/sessions/p",
    ] {
        edit_history(&scratch, folder, |text| {
            [year - 1, year].iter().fold(text, |text, year| {
                text.replace(&format!("\"{year}-"), &format!("\"{}-", year - 4))
            })
        });
    }
    let audit = scratch.run("audit --json").json();
    assert_eq!(
        (&verdicts(&scratch, "")["used"], &audit["summary"]["stale"]),
        (&json!("keep"), &json!(0))
    );
}

#[cfg(unix)]
#[test]
fn a_use_in_a_worktree_counts_also_after_it_is_removed() {
    for (worktree, is_removed) in [
        ("project/.claude/worktrees/w", false),
        ("elsewhere/w", false),
        ("project-w", true),
    ] {
        let mut scratch = Scratch::with([(".gitignore", ".claude/worktrees\n")]);
        ["used", "idle"]
            .iter()
            .for_each(|name| install(&scratch, &at(name), &skill("Fine."), 60));
        scratch.commit();
        scratch.git(&format!("worktree add -q ../{worktree}"));
        let main = std::mem::replace(&mut scratch.project, scratch.root.join(worktree));
        history(&scratch, 20, |_| vec!["used"]);
        let loaded = format!(
            "Base directory for this skill: {}/.claude/skills/used",
            scratch.project.display()
        );
        let loaded = json!({"type": "user", "isMeta": true, "message": {"content": loaded}});
        edit_history(&scratch, ".claude/projects/p", |text| {
            format!("{text}{loaded}\n")
        });
        scratch.project = main;
        if is_removed {
            scratch.git(&format!("worktree remove ../{worktree}"));
        }
        assert_eq!(
            verdicts(&scratch, ""),
            json!({"used": "keep", "idle": "hide"}),
            "{worktree}"
        );
    }
}

#[test]
fn a_use_in_another_clone_counts() {
    let mut scratch = Scratch::new();
    ["used", "idle"]
        .iter()
        .for_each(|name| install(&scratch, &at(name), &skill("Fine."), 60));
    scratch.commit();
    scratch.git("clone -q . ../second");
    let main = std::mem::replace(&mut scratch.project, scratch.root.join("second"));
    history(&scratch, 20, |_| vec!["used"]);
    scratch.project = main;
    assert_eq!(
        verdicts(&scratch, ""),
        json!({"used": "keep", "idle": "hide"})
    );
}

#[test]
fn one_session_after_a_break_judges_neither_an_old_skill_nor_a_new_one() {
    let scratch = Scratch::new();
    install(&scratch, &personal("used"), &skill("Fine."), 90);
    install(&scratch, &personal("new"), &skill("Fine."), 8);
    history(
        &scratch,
        60,
        |day| if day == 0 { vec![] } else { vec!["used"] },
    );
    for day in 1..35 {
        std::fs::remove_file(
            scratch
                .root
                .join(format!("home/.claude/projects/p/{day}.jsonl")),
        )
        .unwrap();
    }
    assert_eq!(
        verdicts(&scratch, "--host claude-code"),
        json!({"used": "keep", "new": "keep"})
    );
}

#[test]
fn a_history_in_a_new_format_is_not_taken_for_disuse() {
    let scratch = machine();
    edit_history(&scratch, ".claude/projects/p", |text| {
        text.replace("assistant", "turn")
    });
    assert_eq!(
        verdicts(&scratch, "--host claude-code"),
        json!({"used": "keep", "idle": "keep"})
    );
}

#[test]
fn a_host_without_history_is_left_alone_and_so_is_a_guard_that_it_would_obey() {
    let scratch = machine();
    std::fs::remove_dir_all(scratch.root.join("home/.codex/sessions")).unwrap();
    scratch.write("../home/.copilot/config.json", "{}");
    let run = scratch.run("optimize --apply");
    assert!(
        run.out.contains("Codex has no history") && run.out.contains("Hid idle"),
        "{}",
        run.out
    );
    assert_eq!(scratch.read(SHARED), skill("Fine."));
    assert!(
        !scratch
            .root
            .join("home/.agents/skills/shared/agents")
            .exists()
    );
}

#[test]
fn a_host_whose_sessions_are_all_older_than_the_skill_is_left_alone() {
    let scratch = machine();
    std::fs::remove_dir_all(scratch.root.join("home/.codex/sessions")).unwrap();
    let time = jiff::Timestamp::try_from(ago(300)).unwrap();
    let start = json!({
        "type": "session_meta",
        "timestamp": time,
        "payload": {"id": "old", "cwd": scratch.project},
    });
    scratch.write(
        "../home/.codex/sessions/rollout-old.jsonl",
        format!("{start}\n"),
    );
    assert!(
        scratch
            .run("optimize --apply")
            .out
            .contains("Codex has had no session since")
    );
    assert!(
        !scratch
            .root
            .join("home/.agents/skills/shared/agents")
            .exists()
    );
}

#[test]
fn nothing_is_hidden_from_a_host_whose_history_cannot_be_read() {
    for (file, host) in [
        (".claude.json", "claude-code"),
        (".codex/sessions/rollout-old.jsonl.zst", "codex"),
        (".local/share/opencode/opencode.db", "opencode"),
    ] {
        let scratch = machine();
        scratch.write(format!("../home/{file}"), "Not what it should be.");
        assert!(
            scratch
                .run("optimize")
                .out
                .contains(&format!("~/{file} could not be read")),
            "{file}"
        );
        let savings = scratch.run("optimize --json").json()["savings"].clone();
        let saving = savings
            .as_array()
            .unwrap()
            .iter()
            .find(|saving| saving["host"] == host)
            .unwrap();
        assert_eq!(saving["listed_before"], saving["listed_after"], "{file}");
    }
}

#[test]
fn a_torn_line_is_no_reason_to_keep_a_skill() {
    let scratch = machine();
    edit_history(&scratch, ".claude/projects/p", |text| {
        text + "{\"type\":\"user\",\"mess"
    });
    assert_eq!(verdicts(&scratch, "")["idle"], "hide");
}

#[test]
fn a_skill_that_a_trigger_names_is_kept_and_one_without_a_description_says_so() {
    let scratch = machine();
    scratch.write(SETTINGS, r#"{"skillListingBudgetFraction": 0.001}"#);
    let out = scratch.run("optimize").out;
    assert!(
        out.contains("on Claude Code it has no description to be found by (over budget)"),
        "{out}"
    );
    scratch.write(
        "skillfit.toml",
        "[[triggers]]\nprompt = 'Rest'\nskill = 'idle'\n",
    );
    assert_eq!(verdicts(&scratch, "")["idle"], "keep");
}

#[test]
fn gemini_turns_off_only_what_nobody_uses() {
    const GEMINI: &str = "../home/.gemini/settings.json";
    let scratch = Scratch::with([(
        GEMINI,
        "{\n  // Mine.\n  \"skills\": {\"disabled\": [\"old\"]}\n}\n",
    )]);
    for name in ["idle", "typed"] {
        let path = format!("../home/.gemini/skills/{name}/SKILL.md");
        install(
            &scratch,
            &path,
            &skill(&format!("The {name} skill.\nname: {name}")),
            200,
        );
    }
    for day in 0..60 {
        let time = jiff::Timestamp::try_from(ago(day)).unwrap();
        let call = json!({"id": format!("activate_skill-{day}"), "name": "activate_skill", "args": {"name": "typed"}, "status": "success", "timestamp": time});
        let reply = json!({"type": "gemini", "timestamp": time, "toolCalls": [call]});
        let path = format!("../home/.gemini/tmp/p/chats/session-{day}.jsonl");
        scratch.write(
            path,
            format!("{}\n{reply}\n", json!({"sessionId": day.to_string()})),
        );
    }
    let before = scratch.read(GEMINI);
    let run = scratch.run("optimize --apply");
    assert!(
        run.out.contains("Gemini CLI can only turn it off"),
        "{}{}",
        run.out,
        run.err
    );
    assert_eq!(
        scratch.read(GEMINI),
        before.replace("\"old\"", "\"old\", \"idle\"")
    );

    scratch.write(
        GEMINI,
        scratch
            .read(GEMINI)
            .replace("\"old\"", "\"old\", \"later\""),
    );
    scratch.run("undo");
    assert_eq!(
        scratch.read(GEMINI),
        before.replace("\"old\"", "\"old\", \"later\"")
    );
}

/// Two plugins and two personal skills, of which one plugin's first skill is in use.
fn machine_with_plugins() -> Scratch {
    let scratch = Scratch::new();
    let market = "../home/.claude/plugins/marketplaces/shop";
    let offers = ["idle", "busy"].map(|name| json!({"name": name, "source": format!("./{name}")}));
    let listed = json!({"name": "shop", "owner": {"name": "Shop"}, "plugins": offers});
    scratch.write(
        format!("{market}/.claude-plugin/marketplace.json"),
        listed.to_string(),
    );
    let source = json!({"source": "directory", "path": scratch.make_room(market)});
    let settings = json!({
        "model": "claude-sonnet-4-6",
        "extraKnownMarketplaces": {"shop": {"source": source}},
        "enabledPlugins": {"idle@shop": true, "busy@shop": true},
    });
    scratch.write(SETTINGS, settings.to_string());
    for (plugin, name) in [
        ("idle", "one"),
        ("idle", "two"),
        ("idle", "three"),
        ("busy", "work"),
        ("busy", "rest"),
    ] {
        let details = if plugin == "idle" { 8 } else { 1 };
        install(
            &scratch,
            &format!("{market}/{plugin}/skills/{name}/SKILL.md"),
            &wordy(name, details),
            200,
        );
    }
    for name in [
        "old",
        "a-personal-skill-with-a-very-long-name-that-only-differs-at-its-end-v2",
    ] {
        install(&scratch, &personal(name), &wordy("old", 2), 200);
    }
    history(&scratch, 60, |_| vec!["busy:work"]);
    scratch
}

#[test]
fn a_plugin_gets_one_verdict() {
    let scratch = machine_with_plugins();
    let result = scratch.run("optimize --host claude-code --json").json();
    let (idle, busy) = (&result["plugins"][0], &result["plugins"][1]);
    assert_eq!(
        (&idle["name"], &idle["may_go"]),
        (&json!("idle"), &json!(true))
    );
    assert_eq!(
        (&busy["others"], &busy["may_go"]),
        (&json!(["busy:work"]), &json!(false))
    );
    assert_eq!(result["savings"][0]["room"]["fits"], false);

    scratch.run("optimize --host claude-code --apply");
    scratch.write(
        SETTINGS,
        scratch
            .read(SETTINGS)
            .replace("\"idle@shop\"", "\"idle@builtin\""),
    );
    let after = scratch
        .run("budget --user --host claude-code --json")
        .json();
    assert_eq!(
        idle["rooms"]["claude-code"]["needed"],
        after["listings"][0]["budget"]["needed"]
    );
    assert_eq!(idle["rooms"]["claude-code"]["fits"], true);
}

#[test]
fn at_80_and_120_columns() {
    let scratch = machine_with_plugins();
    let dates = regex::Regex::new(r"\d{4}-\d\d-\d\d").unwrap();
    for width in [80, 120] {
        for command in ["audit", "optimize"] {
            let out = at_width(&scratch, &format!("{command} --host claude-code"), width);
            insta::assert_snapshot!(
                format!("{command}-{width}"),
                dates.replace_all(&out, "YYYY-MM-DD")
            );
        }
    }
}
