//! Results as `polars` frames.

use polars::io::csv::write::CsvSerializer;
use polars::prelude::{Column, DataFrame, PolarsError};

use crate::engine::Progress;
use crate::error::{Error, Note, Plain, Result};
use crate::metric::{Kind, Metric};
use crate::report::rows::{rates_table, summary_table};
use crate::report::{Cell, Report, Table};
use crate::scenario::Scenario;
use crate::study::careers::{Careers, Stretch};
use crate::study::run::Run;

fn failed(cause: PolarsError) -> Error {
    Error::failed("cannot make the table", cause)
}

impl Table {
    /// A column of numbers and gaps becomes `Float64`, and any other `String`.
    pub fn to_frame(&self) -> Result<DataFrame> {
        let column = |(index, name): (usize, &String)| {
            if self.is_numeric(index) {
                Column::new(name.into(), self.column(index).map(Cell::number).collect::<Vec<_>>())
            } else {
                Column::new(name.into(), self.column(index).map(Cell::text).collect::<Vec<_>>())
            }
        };
        DataFrame::new(self.rows.len(), self.columns().iter().enumerate().map(column).collect()).map_err(failed)
    }
}

impl Report {
    /// The table that is saved as `name.csv`.
    pub fn frame(&self, name: &str) -> Result<DataFrame> {
        let missing = || {
            Error::new(format!("the report has no table `{name}`")).suggest(name, self.tables.iter().map(Table::name))
        };
        self.tables.iter().find(|table| table.name == name).ok_or_else(missing)?.to_frame()
    }

    /// A row for each note, with its `cause`, `source`, `line` and `remedy`.
    pub fn notes_frame(&self) -> Result<DataFrame> {
        let remedy = |note: &Note| Some(note.remedies_in(&Plain).join("; ")).filter(|text| !text.is_empty());
        let notes = || self.notes.iter();
        let columns = vec![
            Column::new("cause".into(), notes().map(Note::cause).collect::<Vec<_>>()),
            Column::new("source".into(), notes().map(|note| Some(note.place()?.0)).collect::<Vec<_>>()),
            Column::new("line".into(), notes().map(|note| Some(note.place()?.1 as u64)).collect::<Vec<_>>()),
            Column::new("remedy".into(), notes().map(remedy).collect::<Vec<_>>()),
        ];
        DataFrame::new(self.notes.len(), columns).map_err(failed)
    }
}

impl Run {
    /// The rows of `summary.csv`.
    pub fn summary_table(&self) -> Result<DataFrame> {
        summary_table(&self.summary).to_frame()
    }

    /// The rows of `rates.csv`.
    pub fn rates_table(&self) -> Result<DataFrame> {
        rates_table(&self.summary).to_frame()
    }
}

/// The columns of a table with a row for each career.
pub(crate) struct CareerTable {
    careers: Careers,
    /// No rows.
    headers: Table,
}

impl CareerTable {
    pub fn of(scenario: &Scenario) -> Result<Self> {
        let careers = Careers::of(scenario)?;
        let names = std::iter::once("career").chain(careers.metrics().map(|metric| metric.name.as_str()));
        Ok(CareerTable { headers: Table::new("careers", names), careers })
    }

    /// Counts are `Int64`, and amounts `Float64`.
    fn frame(&self, Stretch { numbers, columns }: Stretch) -> Result<DataFrame> {
        let names = self.headers.columns();
        let mut frame = vec![Column::new((&names[0]).into(), numbers.map(|number| number as i64).collect::<Vec<_>>())];
        for ((name, Metric { key, .. }), values) in names[1..].iter().zip(self.careers.metrics()).zip(columns) {
            frame.push(match key.kind {
                Kind::Outcome(_) | Kind::Tries | Kind::Ask(_) => {
                    Column::new(name.into(), values.into_iter().map(|count| count as i64).collect::<Vec<_>>())
                }
                _ => Column::new(name.into(), values),
            });
        }
        DataFrame::new(frame[0].len(), frame).map_err(failed)
    }

    pub fn csv_header(&self) -> Result<Vec<u8>> {
        self.headers.to_file()
    }

    /// Gives `take` the rows as CSV, a stretch at a time.
    pub fn stream_csv(&self, progress: &Progress, take: impl FnMut(Vec<u8>) -> Result<()>) -> Result<()> {
        let to_csv = |stretch| {
            let (frame, mut csv) = (self.frame(stretch)?, Vec::new());
            let mut serializer = CsvSerializer::new(frame.schema().clone(), Default::default()).map_err(failed)?;
            serializer.serialize_to_csv(&frame, &mut csv).map_err(failed)?;
            Ok(csv)
        };
        self.careers.stream(progress, to_csv, take)
    }
}

/// Gives `take` a row for each of the scenario's careers, in order, as frames of a few thousand rows.
///
/// The columns are `career` and each metric that a single career has. Memory does not grow with the careers.
pub fn each_career(scenario: &Scenario, progress: &Progress, mut take: impl FnMut(DataFrame)) -> Result<()> {
    let table = CareerTable::of(scenario)?;
    table.careers.stream(
        progress,
        |stretch| table.frame(stretch),
        |frame| {
            take(frame);
            Ok(())
        },
    )
}
