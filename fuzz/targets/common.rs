//! A repository of one skill, held in memory, that every host reads.

use std::io;
use std::sync::Arc;

use skillfit::hosts::HOSTS;
use skillfit::setup::Flags;
use skillfit::skill::Document;
use skillfit::files::{Kind, Source};

pub const ROOT: &str = "/repository";
pub const SKILL: &str = "/repository/.claude/skills/a/SKILL.md";
const CONFIG: &str =
    "[rules]\ndescription-too-long.max-chars = 40\nbody-too-long.max-lines = 8\nspec-violation = 'note'\n";

pub struct OneSkill(pub Arc<Document>);

pub fn flags() -> Flags {
    Flags { hosts: HOSTS.to_vec(), ..Flags::default() }
}

impl Source for OneSkill {
    fn list(&self, folder: &str, visit: &mut dyn FnMut(&str, Kind)) -> io::Result<()> {
        let entries: &[_] = match &folder[ROOT.len()..] {
            "" => &[(".agents", Kind::Link), (".claude", Kind::Folder), ("skillfit.toml", Kind::File)],
            "/.claude" => &[("skills", Kind::Folder)],
            "/.claude/skills" => &[("a", Kind::Folder)],
            "/.claude/skills/a" => &[("SKILL.md", Kind::File)],
            _ => &[],
        };
        entries.iter().for_each(|(name, kind)| visit(name, *kind));
        Ok(())
    }

    fn document(&self, file: &str) -> Arc<Document> {
        if file == SKILL { Arc::clone(&self.0) } else { Arc::new(Document::from_text(CONFIG.into())) }
    }

    fn link_target(&self, _: &str) -> Option<String> {
        Some(".claude".into())
    }

    fn is_executable(&self, _: &str) -> bool {
        false
    }

    fn locate(&self, _: &str) -> Option<(String, Kind)> {
        None
    }
}
