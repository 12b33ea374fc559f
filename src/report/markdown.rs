//! A report as Markdown, for a forum.

use super::{Block, Report};
use crate::error::Wording;
use crate::text::printable;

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

impl Report {
    /// All but the charts.
    pub fn to_markdown(&self, wording: &dyn Wording) -> String {
        let mut parts = Vec::new();
        if !self.title.is_empty() {
            parts.push(format!("# {}", escaped(&self.title, false)));
        }
        parts.extend(self.blocks.iter().filter_map(|block| markdown_block(block, wording)));
        let remarks = self.notes.iter().map(|note| note.worded(wording)).chain([self.subtitle.clone()]);
        parts.extend(remarks.filter(|text| !text.is_empty()).map(|text| format!("*{}*", escaped(&text, false))));
        if !self.command.is_empty() {
            parts.push(fenced(&self.command));
        }
        parts.join("\n\n") + "\n"
    }
}

fn markdown_block(block: &Block, wording: &dyn Wording) -> Option<String> {
    Some(match block.inner() {
        Block::Lead(text) => format!("**{}**", escaped(text, false)),
        Block::Heading(text) => format!("## {}", escaped(text, false)),
        Block::Text(text) => escaped(text, false),
        Block::More(more) => escaped(&more.worded(wording), false),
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
