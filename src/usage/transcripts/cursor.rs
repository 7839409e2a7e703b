//! `~/.cursor/projects/WORKSPACE/agent-transcripts/`, in the shape that users report. It has no times and no results.

use std::sync::OnceLock;

use serde_json::Value;

use super::{Format, How, Session, between, blocks, text, text_of};

static FINDER: OnceLock<regex::bytes::Regex> = OnceLock::new();

pub(super) static FORMAT: Format = Format {
    host: "cursor",
    folders: |environment| Vec::from_iter(environment.in_home(".cursor/projects")),
    is_transcript: |path| path.iter().any(|part| part == "agent-transcripts"),
    needles: &["SKILL.md", "<manually_attached_skills>"],
    finder: &FINDER,
    failure: None,
    take,
};

fn take(record: &Value, session: &mut Session) -> bool {
    let content = blocks(&record["message"]["content"]);
    match text(&record["role"]) {
        "user" => {
            let attached = content
                .iter()
                .filter_map(|block| text_of(block).split_once("<manually_attached_skills>"))
                .map(|(_, rest)| rest);
            for skill in attached
                .flat_map(|rest| rest.split("</manually_attached_skills>").take(1))
                .flat_map(|skills| skills.split("Skill Name: ").skip(1))
            {
                let path =
                    between(skill, "Path: ", "\n").or_else(|| Some(skill.split_once("Path: ")?.1));
                session.used(
                    How::Typed,
                    skill.lines().next().unwrap_or_default().trim(),
                    path.map(str::trim),
                    None,
                    "",
                );
            }
        }
        "assistant" => {
            for (call, input) in content.iter().map(|call| (call, &call["input"])) {
                if text(&call["name"]).to_lowercase().starts_with("read") {
                    ["path", "file_path", "target_file"]
                        .into_iter()
                        .for_each(|key| session.read(text(&input[key]), None, ""));
                }
                session.ran(text(&input["command"]), None, "");
            }
        }
        _ => return false,
    }
    true
}
