//! Where in a file the list is: on which sheet, and under which row.

use super::columns::{Vocabulary, plain};
use super::sheet::{MAX_ROWS, MOST_TITLE_ROWS, Sheet, SheetRow, read_sheets, too_many_rows};
use crate::error::{Error, Remedy, Result};
use crate::text::quoted_list;

const MOST_SHEETS_NAMED: usize = 12;

pub struct List {
    pub separator: Option<u8>,
    pub headers: Vec<String>,
    pub rows: Vec<SheetRow>,
}

#[derive(Clone, Copy)]
struct Header {
    position: usize,
    /// How many of its headings have a meaning.
    known: usize,
}

impl List {
    /// `wanted` is a sheet's name, or its number.
    pub fn find(file: &str, bytes: &[u8], wanted: Option<&str>, vocabulary: &Vocabulary) -> Result<List> {
        let knows = |heading: &str| vocabulary.knows(heading);
        let mut sheets = read_sheets(file, bytes, &knows)?;
        let headers: Vec<Option<Header>> = sheets.iter().map(|sheet| header(sheet, &knows)).collect();
        let chosen = match wanted {
            Some(wanted) => Some(named(file, &sheets, wanted)?),
            None => only_list(file, &sheets, &headers)?,
        };
        let Some((index, header)) = chosen.and_then(|index| Some((index, headers[index]?))) else {
            let inputs = quoted_list(vocabulary.inputs.iter().take(4), "or");
            let place = wanted.map_or(file.into(), |wanted| format!("the sheet `{wanted}` of {file}"));
            return Err(Error::new(format!("{place} has no header row"))
                .hint(format!("one row must name the columns: `name`, `list_price`, and inputs such as {inputs}")));
        };
        let Sheet { separator, mut rows, .. } = sheets.swap_remove(index);
        let items = rows.split_off(header.position + 1);
        let headers = rows[header.position].cells.iter().map(|cell| cell.text.replace('\n', " ")).collect();
        match items.len() {
            0 => Err(Error::new(format!("{file} has a header, but no items"))),
            1..=MAX_ROWS => Ok(List { separator, headers, rows: items }),
            _ => Err(too_many_rows(file)),
        }
    }
}

/// Of the first rows, the one that names most columns.
fn header(sheet: &Sheet, knows: &dyn Fn(&str) -> bool) -> Option<Header> {
    let rows = sheet.rows.iter().take(MOST_TITLE_ROWS).enumerate();
    let candidates = rows.map(|(position, row)| Header { position, known: row.known(knows) });
    candidates.rev().max_by_key(|header| header.known).filter(|header| header.known > 0)
}

/// What `--sheet` takes for it: its name, unless it has none of its own.
fn label(sheets: &[Sheet], index: usize) -> String {
    let name = plain(&sheets[index].name);
    let is_its_own = !name.is_empty() && sheets.iter().filter(|sheet| plain(&sheet.name) == name).count() == 1;
    if is_its_own { sheets[index].name.clone() } else { (index + 1).to_string() }
}

fn labels(sheets: &[Sheet], indices: impl IntoIterator<Item = usize>) -> String {
    quoted_list(indices.into_iter().take(MOST_SHEETS_NAMED).map(|index| label(sheets, index)), "and")
}

fn named(file: &str, sheets: &[Sheet], wanted: &str) -> Result<usize> {
    match Vec::from_iter((0..sheets.len()).filter(|index| plain(&sheets[*index].name) == plain(wanted)))[..] {
        [only] => Ok(only),
        [] => match wanted.parse() {
            Ok(number) if (1..=sheets.len()).contains(&number) => Ok(number - 1),
            _ => Err(Error::new(format!("{file} has no sheet `{wanted}`"))
                .hint(format!("it has {}", labels(sheets, 0..sheets.len())))),
        },
        ref several => Err(which_of(file, sheets, several)),
    }
}

/// A sheet of notes may have one heading that is known, such as `Name`; a list mostly has more.
fn only_list(file: &str, sheets: &[Sheet], headers: &[Option<Header>]) -> Result<Option<usize>> {
    let likeness = |index: usize| headers[index].map(|header| (!sheets[index].is_hidden, header.known > 1));
    let Some(best) = (0..sheets.len()).filter_map(likeness).max() else { return Ok(None) };
    match Vec::from_iter((0..sheets.len()).filter(|index| likeness(*index) == Some(best)))[..] {
        [only] => Ok(Some(only)),
        ref several => Err(which_of(file, sheets, several)),
    }
}

fn which_of(file: &str, sheets: &[Sheet], several: &[usize]) -> Error {
    Error::new(format!("{file} has {} lists: {}", several.len(), labels(sheets, several.iter().copied())))
        .remedy(Remedy::give("sheet", label(sheets, several[0]), "to price the first"))
}
