//! How each skill fares on each host.

use std::collections::BTreeMap;

use crate::analysis::{Page, Row};
use crate::hosts::Listing;

/// For a skill that a host does not come across.
pub const UNSEEN: &str = "not loaded: in none of its folders";

/// The listings of one target, side by side.
pub struct Matrix<'a> {
    pub target: String,
    pub headings: Vec<&'a str>,
    /// By the skill's name. Of its entries in one listing, the one that fares best.
    pub rows: BTreeMap<&'a str, Vec<Option<Row<'a>>>>,
}

pub fn by_target<'a>(pages: &[&'a Page]) -> Vec<Matrix<'a>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for page in pages {
        groups.entry(page.target.name()).or_default().push(*page);
    }
    groups
        .into_iter()
        .map(|(target, pages)| Matrix::of(target, &pages))
        .collect()
}

impl<'a> Matrix<'a> {
    fn of(target: String, pages: &[&'a Page]) -> Self {
        let mut rows = BTreeMap::<&str, Vec<Option<Row>>>::new();
        for (column, page) in pages.iter().enumerate() {
            for row in page.chosen_rows() {
                let cells = rows
                    .entry(&row.cost.skill)
                    .or_insert_with(|| vec![None; pages.len()]);
                if cells[column].is_none_or(|earlier| row.entry.state < earlier.entry.state) {
                    cells[column] = Some(row);
                }
            }
        }
        let headings = pages
            .iter()
            .map(|page| heading(&page.listing, pages))
            .collect();
        Self {
            target,
            headings,
            rows,
        }
    }
}

/// The host, or the model where one host has several columns.
fn heading<'a>(listing: &'a Listing, pages: &[&Page]) -> &'a str {
    let columns = pages
        .iter()
        .filter(|other| other.listing.host == listing.host)
        .count();
    match &listing.model {
        Some(model) if columns > 1 => model,
        _ => listing.host.id,
    }
}
