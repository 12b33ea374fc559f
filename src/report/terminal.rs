//! A report as lines of text.

use unicode_width::UnicodeWidthStr;

use super::{Block, Grid, Report};
use crate::error::Wording;
use crate::text::printable;

const WIDTH: usize = 100;

const BOLD: u8 = 1;
const DIM: u8 = 2;

/// How a report is laid out as text.
#[derive(Clone, Copy, Debug, Default)]
pub struct Style {
    /// Whether to use a terminal's escape codes.
    pub colour: bool,
    /// Whether to show the blocks that the short form leaves out.
    pub details: bool,
}

impl Style {
    fn paint(self, code: u8, text: &str) -> String {
        if self.colour { format!("\x1b[{code}m{text}\x1b[0m") } else { text.into() }
    }

    fn block(self, block: &Block, wording: &dyn Wording) -> Option<String> {
        Some(match block {
            Block::Lead(text) | Block::Heading(text) => self.paint(BOLD, &wrapped(text, WIDTH).join("\n")),
            Block::Text(text) => wrapped(text, WIDTH).join("\n"),
            Block::More(more) => more.worded(wording),
            Block::Code(text) => {
                text.lines().map(|line| format!("    {}", printable(line))).collect::<Vec<_>>().join("\n")
            }
            Block::Grid(grid) => {
                let mut lines = columns(grid);
                if grid.headers.iter().all(String::is_empty) {
                    lines.remove(0);
                } else {
                    lines[0] = self.paint(DIM, &lines[0]);
                }
                lines.join("\n")
            }
            Block::Detail(inner) if self.details => self.block(inner, wording)?,
            Block::Chart(_) | Block::Detail(_) => return None,
        })
    }
}

impl Report {
    /// All but the charts and the notes, a hundred characters wide.
    pub fn to_text(&self, style: Style, wording: &dyn Wording) -> String {
        let mut heading = Vec::new();
        let mut blocks = &self.blocks[..];
        if self.title.is_empty() {
            // Verdicts stand in for the title: one line each, with nothing between them.
            while let [Block::Lead(verdict), rest @ ..] = blocks {
                heading.push(style.paint(BOLD, &printable(verdict)));
                blocks = rest;
            }
        } else {
            heading.push(style.paint(BOLD, &printable(&self.title)));
            if !self.subtitle.is_empty() {
                heading.push(style.paint(DIM, &printable(&self.subtitle)));
            }
        }
        let mut parts = vec![heading.join("\n")];
        parts.extend(blocks.iter().filter_map(|block| style.block(block, wording)));
        parts.join("\n\n") + "\n"
    }
}

fn wrapped(text: &str, width: usize) -> Vec<String> {
    textwrap::wrap(&printable(text), textwrap::Options::new(width).break_words(false))
        .into_iter()
        .map(String::from)
        .collect()
}

/// The header and the rows, lined up. A last column of prose wraps.
fn columns(grid: &Grid) -> Vec<String> {
    let rows: Vec<Vec<String>> = std::iter::once(&grid.headers)
        .chain(&grid.rows)
        .map(|row| row.iter().map(|cell| printable(cell)).collect())
        .collect();
    let widths: Vec<usize> = (0..grid.headers.len())
        .map(|column| rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.width()).max().unwrap_or(0).min(60))
        .collect();
    let line = |row: &Vec<String>| {
        let mut line = String::new();
        for (column, (cell, width)) in row.iter().zip(&widths).enumerate() {
            let padding = " ".repeat(width.saturating_sub(cell.width()));
            line += &match column {
                _ if grid.figures.contains(&column) => format!("{padding}{cell}  "),
                _ if column + 1 == widths.len() => wrapped(cell, WIDTH.saturating_sub(line.width()).max(50))
                    .join(&format!("\n{}", " ".repeat(line.width()))),
                _ => format!("{cell}{padding}  "),
            };
        }
        line.trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}
