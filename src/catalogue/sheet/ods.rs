//! LibreOffice's workbooks.

use std::collections::BTreeMap;
use std::io::{BufReader, Cursor};

use calamine::{Ods, OdsError, Reader, SheetVisible};
use quick_xml::events::{BytesStart, Event};

use super::archive::{Archive, damaged};
use super::grid::{Grid, check_size};
use super::{Cell, Sheet};
use crate::error::Result;

pub const CONTENT: &str = "content.xml";

pub fn read(mut archive: Archive) -> Result<Vec<Sheet>> {
    let units = Survey::of(&mut archive)?.units;
    let damaged = |cause: OdsError| damaged(archive.file, cause);
    let mut workbook = Ods::new(Cursor::new(archive.bytes)).map_err(damaged)?;
    let mut grid = Grid::new(archive.file);
    for (index, sheet) in workbook.sheets_metadata().to_vec().iter().enumerate() {
        let range = workbook.worksheet_range(&sheet.name).map_err(damaged)?;
        let (top, left) = range.start().unwrap_or_default();
        for (row, cells) in (u64::from(top)..).zip(range.rows()) {
            grid.start_row(row + 1);
            for (column, data) in (u64::from(left)..).zip(cells) {
                let unit = units.get(&Position { sheet: index, row, column }).map_or("", String::as_str);
                grid.put(column as usize, Cell::of_data(data, unit))?;
            }
        }
        grid.end_sheet(&sheet.name, sheet.visible != SheetVisible::Visible);
    }
    Ok(grid.into_sheets())
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Position {
    sheet: usize,
    row: u64,
    column: u64,
}

/// A look through the file before `calamine` opens it, which spells out every repeated row and cell at once, and keeps
/// nothing of how a number is shown.
#[derive(Default)]
struct Survey {
    /// What is written after each number that has something there.
    units: BTreeMap<Position, String>,
    at: Position,
    /// How many rows and columns the current cell stands for.
    rows: u64,
    columns: u64,
    is_filled: bool,
    is_number: bool,
    /// Of the current cell: how much it holds, and its last piece of text.
    bytes: u64,
    shown: String,
    /// Of the current sheet, up to its farthest filled cell.
    width: u64,
    area: u64,
    earlier_area: u64,
    text_bytes: u64,
}

fn count(element: &BytesStart, attribute: &str) -> u64 {
    let found = element.try_get_attribute(attribute).ok().flatten();
    found.and_then(|found| found.value.parse().ok()).unwrap_or(1_u64).clamp(1, u32::MAX.into())
}

impl Survey {
    fn of(archive: &mut Archive) -> Result<Survey> {
        let file = archive.file;
        let mut xml = quick_xml::Reader::from_reader(BufReader::new(archive.member(CONTENT)?));
        xml.config_mut().expand_empty_elements = true;
        let (mut survey, mut buffer) = (Survey::default(), Vec::new());
        loop {
            buffer.clear();
            match xml.read_event_into(&mut buffer).map_err(|cause| damaged(file, cause))? {
                Event::Start(element) => survey.start(&element),
                Event::Text(text) if !text.trim().is_empty() => {
                    survey.bytes += text.len() as u64;
                    survey.shown = text.trim().into();
                }
                Event::Text(text) => survey.bytes += text.len() as u64,
                Event::GeneralRef(name) => survey.bytes += name.len() as u64,
                Event::End(element) => match element.name().as_ref() {
                    "table:table-cell" | "table:covered-table-cell" => survey.end_cell(file)?,
                    "table:table-row" => survey.at.row += survey.rows,
                    "table:table" => survey.end_sheet(),
                    _ => {}
                },
                Event::Eof => return Ok(survey),
                _ => {}
            }
        }
    }

    fn start(&mut self, element: &BytesStart) {
        match element.name().as_ref() {
            "table:table-row" => (self.rows, self.at.column) = (count(element, "table:number-rows-repeated"), 0),
            "table:table-cell" | "table:covered-table-cell" => {
                self.columns = count(element, "table:number-columns-repeated");
                (self.is_filled, self.is_number, self.bytes) = (false, false, 0);
                self.shown.clear();
                for attribute in element.attributes().with_checks(false).flatten() {
                    let key = attribute.key.as_ref();
                    if key.contains("value") || key == "table:formula" {
                        self.is_filled = true;
                        self.is_number |= key == "office:value";
                        self.bytes += if key.ends_with("-type") { 0 } else { attribute.value.len() as u64 };
                    }
                }
            }
            "text:s" => self.bytes += count(element, "text:c"),
            _ => self.bytes += 1,
        }
    }

    fn end_cell(&mut self, file: &str) -> Result<()> {
        let Position { sheet, row, column } = self.at;
        self.at.column += self.columns;
        if !std::mem::take(&mut self.is_filled) {
            return Ok(());
        }
        self.width = self.width.max(self.at.column);
        self.area = self.width.saturating_mul(row + self.rows);
        self.text_bytes = self.bytes.saturating_mul(self.rows * self.columns).saturating_add(self.text_bytes);
        check_size(file, self.area.saturating_add(self.earlier_area), self.text_bytes)?;
        let after_number = self.shown.rsplit(|character: char| character.is_numeric()).next().unwrap_or_default();
        let unit = after_number.trim_matches(|character: char| !character.is_alphabetic() && character != '%');
        if self.is_number && !unit.is_empty() {
            for row in row..row + self.rows {
                self.units
                    .extend((column..self.at.column).map(|column| (Position { sheet, row, column }, unit.into())));
            }
        }
        Ok(())
    }

    fn end_sheet(&mut self) {
        self.earlier_area += self.area;
        (self.width, self.area) = (0, 0);
        self.at = Position { sheet: self.at.sheet + 1, ..Position::default() };
    }
}
