//! Bytes to rows of cells, from each kind of file that lists are kept in.

mod archive;
mod delimited;
mod grid;
mod json;
mod markdown;
mod ods;
mod xlsx;

use std::path::Path;

use calamine::Data;

use crate::error::{Error, Result};
use crate::lang::decode;
use archive::Archive;

pub const MAX_BYTES: u64 = 64 << 20;
pub const MAX_ROWS: usize = 100_000;
/// The header is among the first so many rows that are not empty.
pub const MOST_TITLE_ROWS: usize = 50;
/// How `.xlsx` and `.ods` files start.
const ZIP: &[u8] = b"PK\x03\x04";
/// How `.xls` files start, and workbooks with a password.
const COMPOUND_FILE: &[u8] = b"\xd0\xcf\x11\xe0";

/// A workbook's sheet, a Markdown table, a JSON list, or the whole of a CSV file.
#[derive(Default)]
pub struct Sheet {
    pub name: String,
    pub is_hidden: bool,
    /// Only CSV has one.
    pub separator: Option<u8>,
    /// Those that are not empty.
    pub rows: Vec<SheetRow>,
}

pub struct SheetRow {
    pub line: u64,
    pub cells: Vec<Cell>,
}

#[derive(Clone, Default)]
pub struct Cell {
    pub text: String,
    /// The file holds it as a number, so its text has a decimal point and one reading.
    pub is_number: bool,
}

impl Cell {
    fn of_text(text: &str) -> Cell {
        Cell { text: text.trim().into(), is_number: false }
    }

    /// To the 15 digits that spreadsheets show. `unit` is what the cell's format writes beside the number.
    fn of_number(value: f64, unit: &str) -> Cell {
        let value = if unit == "%" { 100.0 * value } else { value };
        let shown: f64 = format!("{value:.14e}").parse().unwrap_or(value);
        Cell { text: format!("{shown} {unit}").trim_end().into(), is_number: true }
    }

    fn of_data(data: &Data, unit: &str) -> Cell {
        match data {
            Data::Float(value) => Cell::of_number(*value, unit),
            Data::Int(value) => Cell::of_number(*value as f64, unit),
            // What a spreadsheet makes of a typed `1/2`. Its count of days would pass for an amount.
            Data::DateTime(date) => {
                let (year, month, day, ..) = date.to_ymd_hms_milli();
                Cell::of_text(&format!("{year}-{month:02}-{day:02}"))
            }
            other => Cell::of_text(&other.to_string()),
        }
    }
}

impl SheetRow {
    pub fn cell(&self, column: usize) -> &Cell {
        static EMPTY: Cell = Cell { text: String::new(), is_number: false };
        self.cells.get(column).unwrap_or(&EMPTY)
    }

    pub fn text(&self, column: usize) -> &str {
        &self.cell(column).text
    }

    /// How many of its cells are headings that have a meaning.
    pub fn known(&self, knows: &dyn Fn(&str) -> bool) -> usize {
        self.cells.iter().filter(|cell| knows(&cell.text)).count()
    }
}

pub fn too_many_rows(file: &str) -> Error {
    Error::new(format!("{file} has more than 100,000 rows, which is the limit"))
}

fn unreadable(file: &str, cause: impl std::fmt::Display) -> Error {
    Error::new(format!("cannot read {file}: {cause}"))
}

/// `knows` tells the headings that have a meaning.
pub fn read_sheets(file: &str, bytes: &[u8], knows: &dyn Fn(&str) -> bool) -> Result<Vec<Sheet>> {
    if bytes.starts_with(COMPOUND_FILE) {
        return Err(Error::new(format!("{file} is an old kind of workbook, or has a password"))
            .hint("save it as .xlsx, .ods or CSV, without a password"));
    }
    if bytes.starts_with(ZIP) {
        let archive = Archive::open(file, bytes)?;
        return if archive.has(ods::CONTENT) { ods::read(archive) } else { xlsx::read(&archive) };
    }
    let text = decode(file, bytes)?;
    match Path::new(&file.to_lowercase()).extension().and_then(|extension| extension.to_str()) {
        Some("json") => json::read(file, &text),
        Some("md" | "markdown") => markdown::read(file, &text),
        _ => Ok(vec![delimited::read(file, &text, knows)?]),
    }
}

/// The lines of places in a text, which are asked for in order.
struct Lines<'t> {
    text: &'t str,
    offset: usize,
    line: u64,
}

impl<'t> Lines<'t> {
    fn of(text: &'t str) -> Self {
        Lines { text, offset: 0, line: 1 }
    }

    fn at(&mut self, offset: usize) -> u64 {
        if let Some(passed) = self.text.get(self.offset..offset) {
            self.line += passed.matches('\n').count() as u64;
            self.offset = offset;
        }
        self.line
    }
}
