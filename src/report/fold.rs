//! One block for many findings of a kind, so that one habit does not fill the screen.

use rustc_hash::FxHashMap;

use crate::analysis::Finding;

/// With more findings than this of one rule and severity, each gets only a line.
const MOST_IN_FULL: usize = 3;

pub(super) enum Block<'a> {
    Full(&'a Finding),
    Folded(Vec<&'a Finding>),
}

/// In the order given. A folded block stands where its first finding did.
pub(super) fn blocks<'a>(findings: &[&'a Finding]) -> Vec<Block<'a>> {
    let mut by_kind = FxHashMap::<_, Vec<_>>::default();
    for &finding in findings {
        by_kind
            .entry((finding.severity, &finding.rule))
            .or_default()
            .push(finding);
    }
    let mut blocks = Vec::new();
    for &finding in findings {
        let kind = (finding.severity, &finding.rule);
        match by_kind.get(&kind).map(Vec::len) {
            Some(..=MOST_IN_FULL) => blocks.push(Block::Full(finding)),
            Some(_) => blocks.extend(by_kind.remove(&kind).map(Block::Folded)),
            None => {}
        }
    }
    blocks
}

/// The help that most of them give, if more than half do.
pub(super) fn common_help<'a>(findings: &[&'a Finding]) -> Option<&'a str> {
    let mut times = FxHashMap::<&str, usize>::default();
    for help in findings
        .iter()
        .filter_map(|finding| finding.help.as_deref())
    {
        *times.entry(help).or_default() += 1;
    }
    let (help, _) = times
        .into_iter()
        .find(|(_, times)| times * 2 > findings.len())?;
    Some(help)
}
