//! Evidence of use, from transcripts that the real hosts wrote.

use serde_json::{Value, json};

use crate::scratch::{Run, Scratch, in_repository, skill};

/// The recording, as if it had been made in this scratch folder.
fn recording(scratch: &Scratch, name: &str) -> String {
    let root = crate::scratch::with_slashes(&scratch.root);
    std::fs::read_to_string(in_repository(&format!("tests/transcripts/{name}")))
        .unwrap()
        .replace("/home/user", &root)
        .replace("/home/dev", &root)
}

fn project(root: &str, names: &str) -> Scratch {
    Scratch::with(names.split(' ').map(|name| {
        (
            format!("{root}/skills/{name}/SKILL.md"),
            skill(&format!("The {name} skill.\nname: {name}")),
        )
    }))
}

/// Each skill's typed, model and read uses, as "alpha 100", by name.
fn uses(audit: &Value) -> String {
    let row = |skill: &Value| {
        format!(
            "{} {}{}{}",
            skill["name"].as_str().unwrap(),
            skill["uses"]["typed"],
            skill["uses"]["model"],
            skill["uses"]["read"]
        )
    };
    let mut rows: Vec<_> = audit["skills"]
        .as_array()
        .unwrap()
        .iter()
        .map(row)
        .collect();
    rows.sort();
    rows.join(", ")
}

const GREEK: &str = "alpha beta gamma delta epsilon";

#[test]
fn claude_code_with_a_fork_and_a_torn_line() {
    let scratch = project(".claude", GREEK);
    let text = recording(&scratch, "claude-code.jsonl");
    scratch.write("../home/.claude/projects/p/one.jsonl", &text);
    scratch.write(
        "../home/.claude/projects/p/fork.jsonl",
        text.replace("ad74ea2c", "00000000")
            + "{\"type\":\"novel\",\"x\":\"SKILL.md\"}\n{\"type\":\"user\",\"mess",
    );
    let run = scratch.run("audit --json");
    assert_eq!(
        uses(&run.json()),
        "alpha 100, beta 010, delta 001, epsilon 000, gamma 001"
    );
    assert_eq!(
        run.json()["history"][0]["passed_over"],
        json!({"torn_lines": 1, "unknown_records": 1, "unreadable_files": 0})
    );
    assert_eq!(run.json()["history"][0]["sessions"], 2);
    assert!(!run.out.contains("Follow the") && !run.out.contains("not needed"));
}

#[test]
fn a_refused_call_is_no_use() {
    let scratch = project(".claude", "beta");
    scratch.write(
        "../home/.claude/projects/p/one.jsonl",
        recording(&scratch, "claude-code.jsonl")
            .replace("\"content\":\"Launching skill: beta\"", "\"is_error\":true"),
    );
    assert_eq!(uses(&scratch.run("audit --json").json()), "beta 000");
}

#[cfg(unix)]
#[test]
fn codex_with_a_fork() {
    let scratch = project(
        ".agents",
        "deploy rollback changelog lint-docs triage migrate",
    );
    let text = recording(&scratch, "codex.jsonl");
    scratch.write("../home/.codex/sessions/2027/01/02/rollout-a.jsonl", &text);
    let fork = json!({
        "timestamp": "2027-01-02T03:00:00Z",
        "type": "session_meta",
        "payload": {"id": "fork", "cwd": scratch.project},
    });
    scratch.write(
        "../home/.codex/archived_sessions/rollout-b.jsonl",
        format!("{fork}\n{}", text.replace("T02:", "T03:")),
    );
    assert_eq!(
        uses(&scratch.run("audit --json").json()),
        "changelog 001, deploy 200, lint-docs 000, migrate 001, rollback 100, triage 000"
    );
}

#[test]
fn pi_and_copilot() {
    for (name, place, expected) in [
        (
            "pi.jsonl",
            ".pi/agent/sessions/p/one.jsonl",
            "alpha 100, beta 001, delta 001, epsilon 000, gamma 001, gone 000",
        ),
        (
            "copilot.jsonl",
            ".copilot/session-state/one/events.jsonl",
            "alpha 000, beta 010, delta 001, epsilon 000, gamma 001, gone 000",
        ),
    ] {
        let scratch = project(".agents", &format!("{GREEK} gone"));
        scratch.write(format!("../home/{place}"), recording(&scratch, name));
        assert_eq!(
            uses(&scratch.run("audit --json").json()),
            expected,
            "{name}"
        );
    }
}

#[test]
fn both_opencodes_and_a_locked_database() {
    for (name, typed) in [("opencode.sql", 0), ("opencode-v1.sql", 1)] {
        let scratch = project(".agents", &format!("{GREEK} gone"));
        let database = rusqlite::Connection::open(
            scratch.make_room("../home/.local/share/opencode/opencode.db"),
        )
        .unwrap();
        database.execute_batch(&recording(&scratch, name)).unwrap();
        assert_eq!(
            uses(&scratch.run("audit --json").json()),
            format!("alpha {typed}00, beta 010, delta 001, epsilon 000, gamma 001, gone 000"),
            "{name}"
        );
        database.execute_batch("BEGIN EXCLUSIVE").unwrap();
        assert_eq!(
            scratch.run("audit --json").json()["history"][0]["passed_over"]["unreadable_files"],
            1
        );
    }
}

#[test]
fn cursor_as_users_report_it() {
    let scratch = project(".cursor", "alpha beta gamma");
    let path = |name| {
        scratch
            .project
            .join(format!(".cursor/skills/{name}/SKILL.md"))
    };
    let typed = format!(
        "<manually_attached_skills>\nSkill Name: alpha\nPath: {}\n</manually_attached_skills> {}",
        path("alpha").display(),
        path("gamma").display()
    );
    let lines = [
        json!({"role": "user", "message": {"content": [{"type": "text", "text": typed}]}}),
        json!({
            "role": "assistant",
            "message": {"content": [{"type": "tool_use", "name": "Read", "input": {"path": path("beta")}}]},
        }),
    ];
    scratch.write(
        "../home/.cursor/projects/p/agent-transcripts/one/one.jsonl",
        format!("{}\n{}\n", lines[0], lines[1]),
    );
    assert_eq!(
        uses(&scratch.run("audit --json").json()),
        "alpha 100, beta 001, gamma 000"
    );
}

#[cfg(unix)]
#[test]
fn codex_in_its_older_forms_and_compressed() {
    let scratch = project(".agents", &format!("{GREEK} gone"));
    let path = |name: &str| format!(".agents/skills/{name}/SKILL.md");
    let call = |id: &str, arguments: Value| {
        json!({
            "type": "function_call",
            "call_id": id,
            "arguments": arguments.to_string(),
        })
    };
    let script = format!(
        "await tools.exec_command({{cmd: \"cat {}\"}})",
        path("delta")
    );
    let items = [
        call("a", json!({"cmd": format!("cat {}", path("alpha"))})),
        call(
            "b",
            json!({
                "command": ["bash", "-lc", "sed -n 1,9p beta/SKILL.md"],
                "workdir": scratch.project.join(".agents/skills"),
            }),
        ),
        json!({
            "type": "local_shell_call",
            "call_id": "c",
            "action": {"command": ["nl", "-ba", path("gamma")]},
        }),
        json!({"type": "custom_tool_call", "call_id": "d", "name": "exec", "input": script}),
        call("e", json!({"command": format!("rg x {}", path("epsilon"))})),
        call("f", json!({"cmd": format!("cat {}", path("gone"))})),
        json!({
            "type": "function_call_output",
            "call_id": "f",
            "output": "Exit code: 1\nOutput:\ncat: SKILL.md: denied",
        }),
    ];
    let record = |kind, payload| {
        format!(
            "{}\n",
            json!({"timestamp": "2027-01-02T03:00:00Z", "type": kind, "payload": payload})
        )
    };
    let rollout = record("session_meta", json!({"id": "s", "cwd": scratch.project}))
        + &items.map(|item| record("response_item", item)).concat();
    scratch.write(
        "../home/.codex/sessions/rollout-a.jsonl.zst",
        zstd::encode_all(rollout.as_bytes(), 0).unwrap(),
    );
    let expected = "alpha 001, beta 001, delta 001, epsilon 000, gamma 001, gone 000";
    assert_eq!(uses(&scratch.run("audit --json").json()), expected);
    scratch.write("../home/.codex/sessions/rollout-b.jsonl.gz", "?");
    assert!(
        scratch
            .run("audit")
            .out
            .contains("1 unreadable compressed file")
    );
}

#[test]
fn opencodes_database_is_where_its_variable_says() {
    let scratch = project(".agents", "beta");
    let absolute = scratch.make_room("../home/.local/share/opencode/work.sqlite");
    rusqlite::Connection::open(&absolute)
        .unwrap()
        .execute_batch(&recording(&scratch, "opencode.sql"))
        .unwrap();
    for (named, expected) in [
        ("work.sqlite", "beta 010"),
        (absolute.to_str().unwrap(), "beta 010"),
        (":memory:", "beta 000"),
    ] {
        assert_eq!(
            uses(&Run::of(scratch.skillfit("audit --json").env("OPENCODE_DB", named)).json()),
            expected
        );
    }
}

#[test]
fn gemini_counts_a_call_once_however_often_it_is_written() {
    let scratch = project(".agents", "deploy changelog lint-docs missing");
    let text = recording(&scratch, "gemini.jsonl");
    let finished = text
        .lines()
        .find(|line| line.contains(r#""status":"success""#))
        .unwrap();
    scratch.write(
        "../home/.gemini/tmp/p/chats/session-1.jsonl",
        format!("{text}{finished}\n"),
    );
    scratch.write(
        "../home/.gemini/tmp/p/.project_root",
        scratch.project.to_str().unwrap(),
    );
    let audit = scratch.run("audit --json").json();
    assert_eq!(
        uses(&audit),
        "changelog 100, deploy 010, lint-docs 001, missing 000"
    );
    assert_eq!(audit["history"][0]["passed_over"]["unknown_records"], 0);
}

#[test]
fn openclaw_with_compressed_events() {
    let scratch = project(".", "deploy missing idle");
    scratch.write(
        "../home/.agents/skills/mine/SKILL.md",
        skill("The mine skill."),
    );
    let path = scratch.make_room("../home/.openclaw/agents/main/agent/openclaw-agent.sqlite");
    let database = rusqlite::Connection::open(path).unwrap();
    database
        .execute_batch("CREATE TABLE transcript_events (session_id, seq, event_json, event_zstd)")
        .unwrap();
    for (seq, event) in (0..).zip(recording(&scratch, "openclaw.jsonl").lines()) {
        let compressed = event
            .contains("~/")
            .then(|| zstd::encode_all(event.as_bytes(), 0).unwrap());
        let row = (seq, compressed.is_none().then_some(event), compressed);
        database
            .execute("INSERT INTO transcript_events VALUES ('one', ?, ?, ?)", row)
            .unwrap();
    }
    assert_eq!(
        uses(&scratch.run("audit --json").json()),
        "deploy 101, idle 000, mine 001, missing 000"
    );
}
