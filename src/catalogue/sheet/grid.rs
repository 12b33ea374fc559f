//! Sheets that are filled cell by cell. A small file can describe a vast one, so all that goes in is counted first.

use super::{Cell, MAX_BYTES, Sheet, SheetRow};
use crate::error::{Error, Result};

const MOST_CELLS: u64 = 5_000_000;

/// `cells` includes the empty ones between those that are filled.
pub fn check_size(file: &str, cells: u64, text_bytes: u64) -> Result<()> {
    let too_much = if cells > MOST_CELLS {
        "spans more than 5,000,000 cells"
    } else if text_bytes > MAX_BYTES {
        "holds more than 64 MiB of text"
    } else {
        return Ok(());
    };
    Err(Error::new(format!("{file} {too_much}, which is the limit")).hint("copy the list alone into a new file"))
}

pub struct Grid<'f> {
    file: &'f str,
    finished: Vec<Sheet>,
    finished_cells: u64,
    text_bytes: u64,
    rows: Vec<SheetRow>,
    width: usize,
    /// The line of a row that has been started, and is still empty.
    started: Option<u64>,
}

impl<'f> Grid<'f> {
    pub fn new(file: &'f str) -> Self {
        Grid { file, finished: Vec::new(), finished_cells: 0, text_bytes: 0, rows: Vec::new(), width: 0, started: None }
    }

    pub fn start_row(&mut self, line: u64) {
        self.started = Some(line);
    }

    pub fn put(&mut self, column: usize, cell: Cell) -> Result<()> {
        if cell.text.is_empty() {
            return Ok(());
        }
        self.rows.extend(self.started.take().map(|line| SheetRow { line, cells: Vec::new() }));
        self.width = self.width.max(column.saturating_add(1));
        self.text_bytes += cell.text.len() as u64;
        check_size(self.file, self.cells(), self.text_bytes)?;
        if let Some(SheetRow { cells, .. }) = self.rows.last_mut() {
            cells.resize(cells.len().max(column + 1), Cell::default());
            cells[column] = cell;
        }
        Ok(())
    }

    fn cells(&self) -> u64 {
        (self.rows.len() as u64).saturating_mul(self.width as u64).saturating_add(self.finished_cells)
    }

    pub fn end_sheet(&mut self, name: &str, is_hidden: bool) {
        self.finished_cells = self.cells();
        let (mut rows, width) = (std::mem::take(&mut self.rows), std::mem::take(&mut self.width));
        rows.iter_mut().for_each(|row| row.cells.resize(width, Cell::default()));
        self.finished.push(Sheet { name: name.into(), is_hidden, separator: None, rows });
    }

    pub fn into_sheets(self) -> Vec<Sheet> {
        self.finished
    }
}
