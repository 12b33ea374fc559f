//! Tables at full precision, for programs and spreadsheets.

use crate::error::{Error, Result};
use crate::text::printable;

/// One value of a [`Table`].
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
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

impl Cell {
    pub(crate) fn number(&self) -> Option<f64> {
        if let Cell::Number(value) = self { Some(*value) } else { None }
    }

    pub(crate) fn text(&self) -> Option<String> {
        match self {
            Cell::Empty => None,
            Cell::Number(value) => Some(value.to_string()),
            Cell::Truth(truth) => Some(truth.to_string()),
            Cell::Text(text) => Some(text.clone()),
        }
    }
}

/// One of a report's tables.
#[derive(Clone, Debug)]
pub struct Table {
    pub(crate) name: &'static str,
    columns: Vec<String>,
    pub(crate) rows: Vec<Vec<Cell>>,
    /// The last so many columns are in JSON only.
    pub(crate) json_only: usize,
}

impl Table {
    pub(crate) fn new<S: AsRef<str>>(name: &'static str, columns: impl IntoIterator<Item = S>) -> Self {
        let mut unique: Vec<String> = Vec::new();
        for column in columns {
            let mut name = column.as_ref().to_owned();
            for nth in 2.. {
                if !unique.contains(&name) {
                    break;
                }
                name = format!("{} ({nth})", column.as_ref());
            }
            unique.push(name);
        }
        Table { name, columns: unique, rows: Vec::new(), json_only: 0 }
    }

    pub(crate) fn with_rows(self, rows: impl IntoIterator<Item = Vec<Cell>>) -> Self {
        Table { rows: rows.into_iter().collect(), ..self }
    }

    /// Its file's name, without `.csv`.
    pub fn name(&self) -> &str {
        self.name
    }

    /// The headers, no two of them alike.
    pub fn columns(&self) -> &[String] {
        &self.columns[..self.columns.len() - self.json_only]
    }

    /// The cells of the column at this position.
    pub fn column(&self, index: usize) -> impl Iterator<Item = &Cell> {
        self.rows.iter().map(move |row| row.get(index).unwrap_or(&Cell::Empty))
    }

    /// Whether a column has nothing but numbers and gaps.
    pub(crate) fn is_numeric(&self, index: usize) -> bool {
        self.column(index).all(|cell| matches!(cell, Cell::Number(_) | Cell::Empty))
    }

    /// Numbers read back to the last bit, and no text can run as a formula.
    pub fn to_csv(&self) -> Result<Vec<u8>> {
        let failed = |cause: &dyn std::fmt::Display| Error::failed("cannot write CSV", cause);
        let is_numeric: Vec<bool> = (0..self.columns().len()).map(|index| self.is_numeric(index)).collect();
        let mut writer = csv::Writer::from_writer(Vec::new());
        let mut digits = zmij::Buffer::new();
        let mut write = || {
            writer.write_record(self.columns().iter().map(|name| spreadsheet_text(name)))?;
            for row in &self.rows {
                for (index, is_numeric) in is_numeric.iter().enumerate() {
                    match row.get(index).unwrap_or(&Cell::Empty) {
                        Cell::Number(value) if *is_numeric => writer.write_field(digits.format(*value))?,
                        Cell::Text(text) => writer.write_field(spreadsheet_text(text))?,
                        other => writer.write_field(other.text().unwrap_or_default())?,
                    }
                }
                writer.write_record(None::<&[u8]>)?;
            }
            csv::Result::Ok(())
        };
        write().map_err(|cause| failed(&cause))?;
        writer.into_inner().map_err(|cause| failed(&cause))
    }

    /// As CSV, with a byte-order mark where it has accents, which spreadsheets would otherwise read in the wrong encoding.
    pub(crate) fn to_file(&self) -> Result<Vec<u8>> {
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
