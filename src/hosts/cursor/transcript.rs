//! `~/.cursor/projects/WORKSPACE/agent-transcripts/`, in the shape that users report. It has no
//! times and no results.

use serde_json::Value;

use crate::hosts::transcript::record::{blocks, text, text_of};
use crate::hosts::transcript::{Format, How, Session};

pub(super) static FORMAT: Format = Format {
    folders: |environment| Vec::from_iter(environment.in_home(".cursor/projects")),
    is_transcript: |path| path.iter().any(|part| part == "agent-transcripts"),
    cwd_of: None,
    needles: &["SKILL.md", "<manually_attached_skills>"],

    failure: None,
    writes_times: false,
    take,
};

fn take(record: &Value, session: &mut Session) -> bool {
    let content = blocks(&record["message"]["content"]);
    match text(&record["role"]) {
        "user" => content
            .iter()
            .for_each(|block| take_attached_skills(text_of(block), session)),
        "assistant" => content.iter().for_each(|call| take_call(call, session)),
        _ => return false,
    }
    true
}

fn take_attached_skills(message: &str, session: &mut Session) {
    let Some((_, rest)) = message.split_once("<manually_attached_skills>") else {
        return;
    };
    let attached = rest
        .split("</manually_attached_skills>")
        .next()
        .unwrap_or(rest);
    for skill in attached.split("Skill Name: ").skip(1) {
        let name = skill.lines().next().unwrap_or_default().trim();
        let path = skill
            .split_once("Path: ")
            .and_then(|(_, rest)| rest.lines().next());
        session.used(How::Typed, name, path.map(str::trim), None, "");
    }
}

fn take_call(call: &Value, session: &mut Session) {
    let input = &call["input"];
    if text(&call["name"]).to_lowercase().starts_with("read") {
        for key in ["path", "file_path", "target_file"] {
            session.read(text(&input[key]), None, "");
        }
    }
    session.ran(text(&input["command"]), None, "");
}
