//! CSV, with any of the usual separators.

use csv::{Position, Reader, StringRecord};

use super::{Cell, MAX_ROWS, MOST_TITLE_ROWS, Sheet, SheetRow, too_many_rows, unreadable};
use crate::error::{Error, Result};

const SEPARATORS: [u8; 4] = [b',', b';', b'\t', b'|'];

fn reader(text: &str, separator: u8) -> Reader<&[u8]> {
    csv::ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes())
}

fn filled_row(record: &StringRecord) -> Option<SheetRow> {
    record.iter().any(|cell| !cell.trim().is_empty()).then(|| SheetRow {
        line: record.position().map_or(0, Position::line),
        cells: record.iter().map(Cell::of_text).collect(),
    })
}

/// The one that gives the best header. The rows below a header are full of commas that separate nothing.
fn separator(text: &str, knows: &dyn Fn(&str) -> bool) -> u8 {
    let best_header = |separator: &u8| {
        let rows = reader(text, *separator).into_records().map_while(Result::ok).filter_map(|row| filled_row(&row));
        rows.take(MOST_TITLE_ROWS).map(|row| (row.known(knows), row.cells.len())).max()
    };
    SEPARATORS.into_iter().rev().max_by_key(best_header).unwrap_or(b',')
}

pub fn read(file: &str, text: &str, knows: &dyn Fn(&str) -> bool) -> Result<Sheet> {
    let separator = separator(text, knows);
    let (mut reader, mut record, mut rows) = (reader(text, separator), StringRecord::new(), Vec::new());
    let mut start = 0;
    while reader.read_record(&mut record).map_err(|cause| unreadable(file, cause))? {
        let end = reader.position().byte() as usize;
        let written = text.get(start..end).unwrap_or_default();
        start = end;
        let Some(row) = filled_row(&record) else { continue };
        if has_stray_quote(&record, written) {
            return Err(Error::new(format!(
                "a quote on line {} of {file} is never closed, so the rows after it would be lost",
                row.line
            ))
            .hint("put the whole cell in quotes, and double the quotes inside it"));
        }
        rows.push(row);
        if rows.len() > MAX_ROWS + MOST_TITLE_ROWS {
            return Err(too_many_rows(file));
        }
    }
    Ok(Sheet { separator: Some(separator), rows, ..Sheet::default() })
}

/// `csv` reads on from a stray quote without complaint. A cell that really has several lines is properly quoted in the file.
fn has_stray_quote(record: &StringRecord, mut written: &str) -> bool {
    for cell in record.iter().filter(|cell| cell.contains('\n')) {
        match written.split_once(&format!("\"{}\"", cell.replace('"', "\"\""))) {
            Some((_, rest)) => written = rest,
            None => return true,
        }
    }
    false
}
