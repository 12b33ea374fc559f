//! The tables of a Markdown file, each named by the heading above it.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::grid::Grid;
use super::{Cell, Lines, Sheet};
use crate::error::{Error, Result};

pub fn read(file: &str, text: &str) -> Result<Vec<Sheet>> {
    let (mut grid, mut lines) = (Grid::new(file), Lines::of(text));
    let (mut heading, mut words) = (String::new(), String::new());
    let (mut column, mut cells_end) = (0, 0);
    let has_words = |span: Range<usize>| text.get(span).is_some_and(|part| part.contains(char::is_alphanumeric));
    for (event, span) in Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter() {
        match event {
            Event::Start(Tag::Heading { .. } | Tag::TableCell) => words.clear(),
            Event::InlineHtml(tag) if tag.starts_with("<br") => words.push(' '),
            Event::Text(part) | Event::Code(part) | Event::InlineHtml(part) => words += &part,
            Event::End(TagEnd::Heading(_)) => heading = words.clone(),
            Event::Start(Tag::TableHead | Tag::TableRow) => {
                grid.start_row(lines.at(span.start));
                column = 0;
            }
            Event::End(TagEnd::TableCell) => {
                grid.put(column, Cell::of_text(&words))?;
                (column, cells_end) = (column + 1, span.end);
            }
            // Markdown drops the cells that the header has no room for.
            Event::End(TagEnd::TableRow) if has_words(cells_end..span.end) => {
                let line = lines.at(span.start);
                return Err(Error::new(format!("line {line} of {file} has more cells than its header"))
                    .hint("write a `|` inside a cell as `\\|`"));
            }
            Event::End(TagEnd::Table) => grid.end_sheet(&heading, false),
            _ => {}
        }
    }
    match grid.into_sheets() {
        sheets if sheets.is_empty() => Err(Error::new(format!("{file} has no table"))
            .hint("a table has a line such as `|---|---|` under its header, with as many cells")),
        sheets => Ok(sheets),
    }
}
