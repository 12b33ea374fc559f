//! Bytes to rows of cells.

use crate::error::{Error, Result};
use crate::lang::decode;

pub const MAX_BYTES: u64 = 64 << 20;
pub const MAX_ROWS: usize = 100_000;
/// The header is among the first so many rows that are not empty.
pub const MOST_TITLE_ROWS: usize = 50;
/// How `.xlsx`, `.ods` and `.xls` files start.
const WORKBOOKS: [&[u8]; 2] = [b"PK\x03\x04", b"\xd0\xcf\x11\xe0"];

pub struct Sheet {
    pub separator: u8,
    /// Those that are not empty.
    pub rows: Vec<SheetRow>,
}

pub struct SheetRow {
    pub line: u64,
    pub cells: Vec<String>,
}

impl SheetRow {
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }
}

pub fn too_many_rows(name: &str) -> Error {
    Error::new(format!("{name} has more than 100,000 rows, which is the limit"))
}

impl Sheet {
    /// `is_header` tells the line from which the table proper starts, which is all that says anything about the separator.
    pub fn read(name: &str, bytes: &[u8], is_header: impl Fn(&str) -> bool) -> Result<Sheet> {
        if WORKBOOKS.iter().any(|start| bytes.starts_with(start)) {
            return Err(Error::new(format!("{name} is a spreadsheet's own file"))
                .hint("save it as CSV (UTF-8), and price that"));
        }
        let text = decode(name, bytes)?;
        let header = text
            .lines()
            .filter(|line| !line.trim().is_empty())
            .take(MOST_TITLE_ROWS)
            .find(|line| is_header(line))
            .unwrap_or_default();
        // The header alone: the rows below it are full of commas that separate nothing.
        let sample = format!("{}\n", header.replace(' ', "")).repeat(4);
        let separator =
            csv_nose::Sniffer::new().sniff_bytes(sample.as_bytes()).map_or(b',', |found| found.dialect.delimiter);
        let mut rows = Vec::new();
        for record in csv::ReaderBuilder::new()
            .delimiter(separator)
            .has_headers(false)
            .flexible(true)
            .from_reader(text.as_bytes())
            .into_records()
        {
            let record = record.map_err(|cause| Error::new(format!("cannot read {name}: {cause}")))?;
            let row = SheetRow {
                line: record.position().map_or(0, csv::Position::line),
                cells: record.iter().map(|cell| cell.trim().into()).collect(),
            };
            // A cell may hold a line break, but not whole rows.
            let columns = header.bytes().filter(|byte| *byte == separator).count().max(1);
            if record
                .iter()
                .any(|cell| cell.contains('\n') && cell.bytes().filter(|byte| *byte == separator).count() >= columns)
            {
                return Err(Error::new(format!(
                    "a quote on line {} of {name} is never closed, so the rows after it would be lost",
                    row.line
                ))
                .hint("put the whole cell in quotes, and double the quotes inside it"));
            }
            if row.cells.iter().any(|cell| !cell.is_empty()) {
                rows.push(row);
            }
            if rows.len() > MAX_ROWS + MOST_TITLE_ROWS {
                return Err(too_many_rows(name));
            }
        }
        Ok(Sheet { separator, rows })
    }
}
