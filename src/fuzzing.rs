//! What each target in `fuzz/` does with its input. Each panics on a fault.

use crate::analysis::Edits;
use crate::edit::mend::mend;
use crate::engine::{CheckOptions, Checked, Fixing};
use crate::hosts::transcript::{Reader, Session, Transcripts};
use crate::hosts::{self, HOSTS};
use crate::skill::Document;
use crate::syntax::yaml::quote;
use crate::{Memory, Safety, Workspace, report};

const SKILL: &str = ".claude/skills/a/SKILL.md";
const LOW_LIMITS: &str = "
    [rules]
    description-too-long.max-chars = 40
    body-too-long.max-lines = 8
    spec-violation = 'note'
";

/// Any bytes as a skill: every host finds its frontmatter or says why not, and points into the
/// file.
pub fn fences(bytes: &[u8]) {
    let document = Document::new(bytes.to_vec());
    document.summary();
    for host in HOSTS {
        if let Some(fault) = host.read(&document).fault {
            assert!(document.text.get(fault.span).is_some());
        }
    }
}

/// Any text between two fences, through the hosts' repairs and our own. And the same as a guard
/// file.
pub fn repairs(yaml: &str) {
    let document = Document::from_text(format!("---\n{yaml}\n---\nBody.\n"));
    if let Some(mended) = mend(&document, "a", HOSTS) {
        assert!(mended.ends_with("Body.\n"));
    }
    let mut files =
        repository("---\nname: a\ndescription: Deploy to production.\n---\nRun `npm publish`.\n");
    for guard_file in HOSTS.iter().filter_map(|host| host.guard_file.as_ref()) {
        files.add_file(&SKILL.replace("SKILL.md", guard_file.path), yaml);
    }
    fix(&Workspace::in_memory(files));
}

/// Any description and body through the side-effect scanner, and the other rules that read prose.
pub fn side_effects(text: &str) {
    let (description, body) = text.split_once('\n').unwrap_or((text, ""));
    let skill = format!("---\ndescription: {}\n---\n{body}", quote(description));
    Workspace::in_memory(repository(skill)).check().unwrap();
}

/// Any skill through every fix and every report. A second run must find nothing more to fix.
pub fn fixes(bytes: &[u8]) {
    let mut workspace = Workspace::in_memory(repository(bytes));
    let Checked { analysis, plan, .. } = fix(&workspace);
    report::human::render(&analysis, Default::default());
    report::markdown::render(&analysis);
    report::github::render(&analysis);
    report::sarif::render(&analysis, None);
    for (path, draft) in plan.drafts {
        if let Some(content) = draft.content {
            workspace.set_buffer(&path, content.text.clone());
        }
    }
    assert!(fix(&workspace).plan.drafts.is_empty());
}

/// Any bytes as each host's transcript.
pub fn transcripts(bytes: &[u8]) {
    for host in HOSTS {
        if let Some(Transcripts::Lines(format)) = host.transcripts() {
            Reader::new(format)
                .scan(bytes, &mut Session::default())
                .unwrap();
        }
    }
}

/// One skill, which every host reads.
fn repository(skill: impl Into<Vec<u8>>) -> Memory {
    let mut files = Memory::default();
    files.add_file(
        "skillfit.toml",
        format!("hosts = {:?}{LOW_LIMITS}", hosts::ids()),
    );
    files.add_file(SKILL, skill);
    files.add_link(".agents", ".claude");
    files
}

fn fix(workspace: &Workspace) -> Checked {
    let fixing = Fixing {
        safety: Safety::Unsafe,
        wants_patch: true,
        will_write: false,
    };
    let options = CheckOptions {
        fixing: Some(fixing),
        edits: Edits::Included,
        ..CheckOptions::default()
    };
    workspace.check_with(&options).unwrap()
}
