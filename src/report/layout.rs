//! Sentences and tables for a terminal of a given width.

use textwrap::core::display_width;
use textwrap::{Options, WordSeparator, WordSplitter};

use crate::text::printable;

/// A name is not made shorter than this, however narrow the terminal.
const LEAST_NAME_WIDTH: usize = 16;
const MOST_NAME_WIDTH: usize = 60;
/// The room that is kept for a last column of words, so that a short one stays in its row.
const LEAST_WORDS_WIDTH: usize = 9;
const GAP: &str = "  ";
const WORDS_INDENT: &str = "     ";

#[derive(Clone, Copy, Default)]
pub struct Look {
    pub color: bool,
    /// `None` if there is no terminal to wrap for.
    pub width: Option<usize>,
}

/// A table's column, with its heading.
#[derive(Clone, Copy)]
pub enum Column<'a> {
    /// It gives way in its middle, since both ends tell names apart.
    Name(&'a str),
    Text(&'a str),
    Number(&'a str),
    /// It is left out where room is short.
    Picture,
    /// The last one. What does not fit goes below its row.
    Words(&'a str),
}

impl<'a> Column<'a> {
    fn heading(self) -> &'a str {
        match self {
            Self::Name(text) | Self::Text(text) | Self::Number(text) | Self::Words(text) => text,
            Self::Picture => "",
        }
    }
}

impl Look {
    /// Each made printable and wrapped, with its indent kept.
    pub fn lines(self, lines: impl IntoIterator<Item = impl AsRef<str>>) -> String {
        let mut out = String::new();
        for line in lines {
            let line = printable(line.as_ref());
            let text = line.trim_start();
            let indent = &line[..line.len() - text.len()];
            out += &self.wrapped(text, indent, &format!("{indent}{GAP}"));
        }
        out
    }

    /// A key or a path is never broken, unless it is longer than a line.
    fn wrapped(self, text: &str, first_indent: &str, indent: &str) -> String {
        let options = Options::new(self.width.unwrap_or(usize::MAX))
            .initial_indent(first_indent)
            .subsequent_indent(indent)
            .word_separator(WordSeparator::AsciiSpace)
            .word_splitter(WordSplitter::NoHyphenation);
        let lines = textwrap::wrap(text, options);
        lines.iter().map(|line| inert(line) + "\n").collect()
    }

    /// Without borders.
    pub fn table(self, columns: &[Column], rows: impl IntoIterator<Item = Vec<String>>) -> String {
        let mut all = vec![
            columns
                .iter()
                .map(|column| column.heading().to_owned())
                .collect(),
        ];
        for row in rows {
            all.push(
                row.iter()
                    .map(|cell| printable(cell).into_owned())
                    .collect(),
            );
        }
        let widths = self.widths(columns, &all);
        all.iter()
            .map(|row| self.row(columns, &widths, row))
            .collect()
    }

    /// Whether each line of `text` is within the width.
    pub fn has_room_for(self, text: &str) -> bool {
        text.lines()
            .all(|line| self.width.is_none_or(|width| display_width(line) <= width))
    }

    /// 0 for a column that is left out.
    fn widths(self, columns: &[Column], rows: &[Vec<String>]) -> Vec<usize> {
        let widest = |at: usize| {
            rows.iter()
                .map(|row| display_width(&row[at]))
                .max()
                .unwrap_or(0)
        };
        let wanted = |(at, column): (usize, &Column)| match column {
            Column::Name(_) => widest(at).min(MOST_NAME_WIDTH),
            Column::Words(_) => widest(at).min(LEAST_WORDS_WIDTH),
            _ => widest(at),
        };
        let mut widths: Vec<_> = columns.iter().enumerate().map(wanted).collect();
        let excess = |widths: &[usize]| {
            let shown = widths.iter().filter(|width| **width > 0);
            let total: usize = shown.map(|width| width + GAP.len()).sum();
            total
                .saturating_sub(1)
                .saturating_sub(self.width.unwrap_or(usize::MAX))
        };
        let position = |test: fn(&Column) -> bool| columns.iter().position(test);
        if let Some(at) = position(|column| matches!(column, Column::Picture))
            && excess(&widths) > 0
        {
            widths[at] = 0;
        }
        if let Some(at) = position(|column| matches!(column, Column::Name(_))) {
            let least = widths[at].min(LEAST_NAME_WIDTH);
            widths[at] = widths[at].saturating_sub(excess(&widths)).max(least);
        }
        widths
    }

    fn row(self, columns: &[Column], widths: &[usize], cells: &[String]) -> String {
        let mut line = " ".to_owned();
        let mut below = String::new();
        for ((column, &width), cell) in columns.iter().zip(widths).zip(cells) {
            let padding = |text: &str| " ".repeat(width.saturating_sub(display_width(text)));
            match column {
                _ if width == 0 => continue,
                Column::Number(_) => line += &(padding(cell) + cell),
                Column::Words(_) if self.has_room_for(&format!("{line}{cell}")) => line += cell,
                Column::Words(_) => below = self.wrapped(cell, WORDS_INDENT, WORDS_INDENT),
                _ => {
                    let shown = within(cell, width);
                    line.extend([&*shown, &padding(&shown)]);
                }
            }
            line += GAP;
        }
        inert(line.trim_end()) + "\n" + &below
    }
}

/// A CI runner takes a line that starts with `::` for a command.
fn inert(line: &str) -> String {
    if line.trim_start().starts_with("::") {
        return line.replacen("::", ": :", 1);
    }
    line.to_owned()
}

/// With its middle left out, if it is wider than `width`. More stays of its end.
fn within(name: &str, width: usize) -> String {
    if display_width(name) <= width {
        return name.to_owned();
    }
    let head = first_that_fit(name.chars(), width / 3);
    let tail = first_that_fit(name.chars().rev(), width - 1 - width / 3);
    head.into_iter()
        .chain(['…'])
        .chain(tail.into_iter().rev())
        .collect()
}

fn first_that_fit(characters: impl Iterator<Item = char>, width: usize) -> Vec<char> {
    let mut taken = 0;
    let fits = |character: &char| {
        taken += display_width(character.encode_utf8(&mut [0; 4]));
        taken <= width
    };
    characters.take_while(fits).collect()
}
