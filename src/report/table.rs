//! Tables at full precision, for programs and spreadsheets.

use polars::io::csv::write::CsvSerializer;
use polars::prelude::{Column, DataFrame};

use crate::error::{Error, Result};
use crate::text::printable;

#[derive(Clone, Debug, PartialEq)]
pub enum Cell {
    Empty,
    Number(f64),
    Truth(bool),
    Text(String),
}

impl From<f64> for Cell {
    fn from(value: f64) -> Self {
        if value.is_finite() { Cell::Number(value + 0.0) } else { Cell::Empty }
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        if text.is_empty() { Cell::Empty } else { Cell::Text(text.into()) }
    }
}

impl From<&String> for Cell {
    fn from(text: &String) -> Self {
        text.as_str().into()
    }
}

impl<T: Into<Cell>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Self {
        value.map_or(Cell::Empty, Into::into)
    }
}

#[derive(Clone, Debug)]
pub struct Table {
    /// Its file's name, without `.csv`.
    pub name: &'static str,
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Cell>>,
    /// The last so many columns are in JSON only.
    pub json_only: usize,
}

impl Table {
    pub fn new<S: AsRef<str>>(name: &'static str, columns: impl IntoIterator<Item = S>) -> Self {
        let mut unique: Vec<String> = Vec::new();
        for column in columns {
            let numbered = (1..)
                .map(|nth| if nth == 1 { column.as_ref().to_owned() } else { format!("{} ({nth})", column.as_ref()) });
            unique.extend({ numbered }.find(|name| !unique.contains(name)));
        }
        Table { name, columns: unique, rows: Vec::new(), json_only: 0 }
    }

    /// A column of numbers and gaps becomes `Float64`, and any other `String`.
    pub fn to_frame(&self) -> Result<DataFrame> {
        self.frame_with(str::to_owned)
    }

    fn frame_with(&self, guard: impl Fn(&str) -> String) -> Result<DataFrame> {
        let column = |(index, name): (usize, &String)| {
            let cells = || self.rows.iter().map(move |row| row.get(index).unwrap_or(&Cell::Empty));
            if cells().any(|cell| matches!(cell, Cell::Text(_) | Cell::Truth(_))) {
                let text = |cell: &Cell| match cell {
                    Cell::Empty => None,
                    Cell::Number(value) => Some(value.to_string()),
                    Cell::Truth(truth) => Some(truth.to_string()),
                    Cell::Text(text) => Some(guard(text)),
                };
                return Column::new(name.into(), cells().map(text).collect::<Vec<_>>());
            }
            Column::new(
                name.into(),
                cells()
                    .map(|cell| if let Cell::Number(value) = cell { Some(*value) } else { None })
                    .collect::<Vec<_>>(),
            )
        };
        let columns = self.columns[..self.columns.len() - self.json_only].iter().enumerate().map(column).collect();
        DataFrame::new(self.rows.len(), columns).map_err(|cause| Error::failed("cannot make the table", cause))
    }

    pub fn to_csv(&self) -> Result<Vec<u8>> {
        // `CsvWriter` would start a thread pool and clear 8 MB for its header, which takes longer than a small run.
        let columns = &self.columns[..self.columns.len() - self.json_only];
        let header = Table {
            rows: vec![columns.iter().map(|name| Cell::Text(name.clone())).collect()],
            ..Table::new(self.name, columns)
        };
        let mut csv = Vec::new();
        for frame in [header.frame_with(spreadsheet_text)?, self.frame_with(spreadsheet_text)?] {
            let written = CsvSerializer::new(frame.schema().clone(), Default::default())
                .and_then(|mut serializer| serializer.serialize_to_csv(&frame, &mut csv));
            written.map_err(|cause| Error::failed("cannot write CSV", cause))?;
        }
        Ok(csv)
    }

    /// As CSV, with a byte-order mark where it has accents, which spreadsheets would otherwise read in the wrong encoding.
    pub fn to_file(&self) -> Result<Vec<u8>> {
        self.to_csv().map(|csv| if csv.is_ascii() { csv } else { ["\u{feff}".as_bytes(), &csv].concat() })
    }

    /// An array with an object for each row.
    pub fn to_json(&self) -> String {
        let value = |cell: &Cell| match cell {
            Cell::Empty => serde_json::Value::Null,
            Cell::Number(value) => (*value).into(),
            Cell::Truth(truth) => (*truth).into(),
            Cell::Text(text) => text.as_str().into(),
        };
        let object = |row: &Vec<Cell>| {
            serde_json::Value::Object(self.columns.iter().cloned().zip(row.iter().map(value)).collect()).to_string()
        };
        format!("[\n{}\n]\n", self.rows.iter().map(object).collect::<Vec<_>>().join(",\n"))
    }
}

/// A leading apostrophe keeps a spreadsheet from running text as a formula.
fn spreadsheet_text(text: &str) -> String {
    let is_number = text.trim_end_matches('%').parse::<f64>().is_ok_and(f64::is_finite) && !text.starts_with('+');
    let text = printable(text);
    if text.trim_start().starts_with(['=', '+', '-', '@']) && !is_number { format!("'{text}") } else { text }
}
