//! A report as text: for the terminal, and as Markdown for a forum.

use unicode_width::UnicodeWidthStr;

use super::{Block, Grid, Report};
use crate::text::printable;

const WIDTH: usize = 100;

#[derive(Clone, Copy)]
pub struct Style {
    pub colour: bool,
    /// Whether to show the blocks that the short form leaves out.
    pub details: bool,
}

pub fn to_terminal(report: &Report, style: Style) -> String {
    let paint = |code: &str, text: String| if style.colour { format!("\x1b[{code}m{text}\x1b[0m") } else { text };
    let heading = [paint("1", printable(&report.title)), paint("2", printable(&report.subtitle))];
    let mut parts = Vec::from_iter(
        (!report.title.is_empty()).then(|| heading[..1 + usize::from(!report.subtitle.is_empty())].join("\n")),
    );
    for block in report.blocks.iter().filter(|block| style.details || !matches!(block, Block::Detail(_))) {
        let part = match block.inner() {
            Block::Lead(text) if report.title.is_empty() => {
                // Verdicts: one line each, with nothing between them.
                let verdict = paint("1", printable(text));
                parts.pop().map_or(verdict.clone(), |earlier| format!("{earlier}\n{verdict}"))
            }
            Block::Lead(text) | Block::Heading(text) => paint("1", wrapped(text, WIDTH).join("\n")),
            Block::Text(text) => wrapped(text, WIDTH).join("\n"),
            Block::Code(text) => {
                text.lines().map(|line| format!("    {}", printable(line))).collect::<Vec<_>>().join("\n")
            }
            Block::Grid(grid) => {
                let mut lines = columns(grid);
                if grid.headers.iter().all(String::is_empty) {
                    drop(lines.remove(0))
                } else {
                    lines[0] = paint("2", lines[0].clone())
                }
                lines.join("\n")
            }
            Block::Chart(_) | Block::Detail(_) => continue,
        };
        parts.push(part);
    }
    parts.join("\n\n") + "\n"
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

/// Text that Markdown shows as it is. What stands between backticks is code, where only a table's bar needs escaping.
fn escaped(text: &str, in_table: bool) -> String {
    let text = printable(text);
    let has_code = text.matches('`').count().is_multiple_of(2) && !text.contains("``") && !text.contains('\\');
    let (characters, mut out, mut in_code): (Vec<char>, _, _) = (text.chars().collect(), String::new(), false);
    for (index, &character) in characters.iter().enumerate() {
        let is_word = |index: Option<usize>| {
            index.and_then(|index| characters.get(index)).is_some_and(|other| other.is_alphanumeric())
        };
        in_code ^= has_code && character == '`';
        match character {
            '|' if in_table || !in_code => out.push_str("\\|"),
            _ if in_code || has_code && character == '`' => out.push(character),
            '<' => out.push_str("&lt;"),
            '>' => out.push_str("&gt;"),
            '&' => out.push_str("&amp;"),
            '_' if is_word(index.checked_sub(1)) && is_word(Some(index + 1)) => out.push('_'),
            '\\' | '`' | '*' | '_' | '[' | ']' | '~' | '#' | '$' => out.extend(['\\', character]),
            '+' | '-' | '=' if index == 0 && !in_table => out.extend(['\\', character]),
            _ => out.push(character),
        }
    }
    out
}

fn fenced(text: &str) -> String {
    let fence = "`".repeat(text.split(|character| character != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
    format!("{fence}\n{}\n{fence}", text.lines().map(printable).collect::<Vec<_>>().join("\n"))
}

pub fn to_markdown(report: &Report) -> String {
    let mut parts = Vec::from_iter((!report.title.is_empty()).then(|| format!("# {}", escaped(&report.title, false))));
    parts.extend(report.blocks.iter().filter_map(markdown_block));
    parts.extend(
        report
            .notes
            .iter()
            .chain([&report.subtitle])
            .filter(|text| !text.is_empty())
            .map(|text| format!("*{}*", escaped(text, false))),
    );
    parts.extend((!report.command.is_empty()).then(|| fenced(&report.command)));
    parts.join("\n\n") + "\n"
}

fn markdown_block(block: &Block) -> Option<String> {
    Some(match block.inner() {
        Block::Lead(text) => format!("**{}**", escaped(text, false)),
        Block::Heading(text) => format!("## {}", escaped(text, false)),
        Block::Text(text) => escaped(text, false),
        Block::Code(text) => fenced(text),
        Block::Grid(grid) => {
            let line = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
            let row = |row: &Vec<String>| line(row.iter().map(|cell| escaped(cell, true)).collect());
            let rule = line(
                (0..grid.headers.len())
                    .map(|column| if grid.figures.contains(&column) { "--:" } else { "---" }.into())
                    .collect(),
            );
            [row(&grid.headers), rule].into_iter().chain(grid.rows.iter().map(row)).collect::<Vec<_>>().join("\n")
        }
        Block::Chart(_) | Block::Detail(_) => return None,
    })
}
