//! What one host makes of one skill file.

use arcstr::Substr;

use crate::syntax::SyntaxError;
use crate::text::Span;

#[derive(Clone, Debug, Default)]
pub struct Reading {
    pub name: Option<Substr>,
    /// The text that the host would list, before any cap or budget.
    pub description: Option<Substr>,
    /// The host found no description and took the start of the body.
    pub from_body: bool,
    /// The host has added a text on when to use the skill.
    pub says_when: bool,
    /// The frontmatter keeps the skill from the model.
    pub manual: bool,
    /// The frontmatter keeps the skill from the user.
    pub model_only: bool,
    /// The skill is listed only once a file that matches its `paths` is read.
    pub waits_on_paths: bool,
    /// What the skill needs of a machine to be listed there, in the host's own terms.
    pub gates: Option<Box<serde_json::Value>>,
    /// The YAML was invalid, and the host's own repair got it through.
    pub repaired: bool,
    pub fault: Option<Fault>,
}

#[derive(Clone, Debug)]
pub struct Fault {
    pub kind: FaultKind,
    pub cause: String,
    pub span: Span,
    /// Otherwise the host lists the skill, without what it failed to read.
    pub drops_skill: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    File,
    Frontmatter,
    NoName,
    NoDescription,
    LongDescription,
}

impl Fault {
    pub fn new(kind: FaultKind, cause: impl Into<String>, span: Span) -> Self {
        Self {
            kind,
            cause: cause.into(),
            span,
            drops_skill: true,
        }
    }

    pub fn frontmatter(cause: impl Into<String>, span: Span) -> Self {
        Self::new(FaultKind::Frontmatter, cause, span)
    }

    /// The same fault, on a host that lists the skill all the same.
    pub fn survived(self) -> Self {
        Self {
            drops_skill: false,
            ..self
        }
    }

    pub fn no_description() -> Self {
        Self::new(FaultKind::NoDescription, "it has no description", 0..0)
    }
}

impl From<&SyntaxError> for Fault {
    fn from(error: &SyntaxError) -> Self {
        Self::frontmatter(
            format!("invalid YAML: {}", error.message),
            error.span.clone(),
        )
    }
}

impl From<Fault> for Reading {
    fn from(fault: Fault) -> Self {
        Self {
            fault: Some(fault),
            ..Self::default()
        }
    }
}

impl Reading {
    pub fn has_fault(&self, kind: FaultKind) -> bool {
        self.fault.as_ref().is_some_and(|fault| fault.kind == kind)
    }

    /// The fault for which the host skips the skill, if it does.
    pub fn dropped(&self) -> Option<&Fault> {
        self.fault.as_ref().filter(|fault| fault.drops_skill)
    }
}
