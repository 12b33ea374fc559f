//! Excel's workbooks.

use std::collections::BTreeSet;
use std::io::Cursor;

use calamine::{DataRef, Reader, SheetType, SheetVisible, Style, Xlsx, XlsxError};

use super::archive::{Archive, damaged};
use super::grid::Grid;
use super::{Cell, Sheet};
use crate::error::Result;

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

pub fn read(archive: &Archive) -> Result<Vec<Sheet>> {
    let damaged = |cause: XlsxError| damaged(archive.file, cause);
    let mut workbook = Workbook::new(Cursor::new(archive.bytes)).map_err(damaged)?;
    let mut sheets = workbook.sheets_metadata().to_vec();
    sheets.retain(|sheet| sheet.typ == SheetType::WorkSheet);
    let mut grid = Grid::new(archive.file);
    for sheet in sheets {
        let uncalculated = uncalculated(&mut workbook, &sheet.name).map_err(damaged)?;
        // One cell at a time: a whole range would also hold every empty cell up to the farthest.
        let mut cells = workbook.worksheet_cells_reader(&sheet.name).map_err(damaged)?;
        let units: Vec<String> = cells.styles().iter().map(unit_of).collect();
        let mut last_row = None;
        while let Some((cell, style)) = cells.next_cell_with_style_id().map_err(damaged)? {
            let (row, column) = cell.get_position();
            if last_row.replace(row) != Some(row) {
                grid.start_row(u64::from(row) + 1);
            }
            let cell = if uncalculated.contains(&(row, column)) {
                Cell::of_text("(a formula that was never calculated)")
            } else {
                Cell::of_data(&cell.get_value().clone().into(), units.get(style).map_or("", String::as_str))
            };
            grid.put(column as usize, cell)?;
        }
        grid.end_sheet(&sheet.name, sheet.visible != SheetVisible::Visible);
    }
    Ok(grid.into_sheets())
}

/// Programs that write workbooks leave formulas without a value, and such a cell must not pass for an empty one.
fn uncalculated(workbook: &mut Workbook, sheet: &str) -> Result<BTreeSet<(u32, u32)>, XlsxError> {
    let (mut cells, mut positions) = (workbook.worksheet_cells_reader(sheet)?, BTreeSet::new());
    while let Some(cell) = cells.next_cell_with_formula_metadata()? {
        if cell.formula.is_some() && cell.value == DataRef::Empty {
            positions.insert(cell.pos);
        }
    }
    Ok(positions)
}

/// What a number format writes beside the number: `sp` for `#,##0 "sp"`, `0\ \s\p` or `0 [$sp-409]`, and `%` for `0%`.
fn unit_of(style: &Style) -> String {
    let mut code = style.number_format.as_ref().map_or("", |format| &format.format_code).chars();
    let mut written = String::new();
    while let Some(character) = code.next() {
        match character {
            ';' => break,
            '%' => return "%".into(),
            '"' => written.extend(code.by_ref().take_while(|character| *character != '"')),
            '\\' => written.extend(code.next()),
            '[' => {
                let inside: String = code.by_ref().take_while(|character| *character != ']').collect();
                written.extend(inside.strip_prefix('$').and_then(|currency| currency.split('-').next()));
            }
            _ => {}
        }
    }
    written.trim_matches(|character: char| !character.is_alphabetic()).into()
}
