//! From results to something to read: one document model, and the formats that it is written in.

mod block;
pub mod chart;
pub mod figures;
mod files;
mod html;
mod markdown;
pub mod reference;
pub mod rows;
mod saved;
mod table;
mod terminal;
pub mod years;

pub use block::{Block, Grid};
pub use files::File;
pub use html::STYLE;
pub use saved::Asked;
pub use table::{Cell, Table};
pub use terminal::Style;

use crate::error::{Error, Note, Result};
use crate::scenario::{Method, Record, Scenario};
use chart::Chart;

/// A file that goes with a report: its name, and a way to make its text once that is wanted.
pub type Attachment = (&'static str, Box<dyn Fn() -> Result<String> + Send + Sync>);

/// The answer to a request: in words first, then the figures behind it.
#[derive(Default)]
pub struct Report {
    pub(crate) title: String,
    /// What was run: careers and seed.
    pub(crate) subtitle: String,
    pub(crate) blocks: Vec<Block>,
    pub(crate) tables: Vec<Table>,
    pub(crate) attachments: Vec<Attachment>,
    pub(crate) notes: Vec<Note>,
    /// Remarks among the blocks that must also reach a user who gets only the table.
    pub(crate) asides: Vec<String>,
    pub(crate) failure: Option<Error>,
    /// The one career that it tells of, if it does.
    pub(crate) career: Option<u64>,
    /// The text of a scenario file for the reader.
    pub(crate) settings: String,
    /// The command line that asks the same.
    pub(crate) command: String,
    /// The one scenario that it is about, if there is one.
    pub(crate) record: Option<Record>,
    /// What it takes to repeat it, where the record is not enough.
    pub(crate) asked: Option<Asked>,
}

/// What a study's report says of the scenario or the economy behind it.
pub struct About {
    pub title: String,
    /// "1,000,000 careers, seed 1".
    pub method: String,
    pub seed: u64,
    /// "careers" or "worlds".
    pub samples: &'static str,
    /// An economy has the first, and a scenario the second.
    pub settings: Option<String>,
    pub record: Option<Record>,
}

impl About {
    pub fn report(&self, title: String, subtitle: String) -> Report {
        let report = Report { settings: self.settings.clone().unwrap_or_default(), ..Report::new(title, subtitle) };
        self.record.iter().fold(report, |report, record| report.about(&record.scenario, &record.method))
    }
}

impl Report {
    pub(crate) fn new(title: impl Into<String>, subtitle: impl Into<String>) -> Self {
        Report { title: title.into(), subtitle: subtitle.into(), ..Report::default() }
    }

    pub(crate) fn about(self, scenario: &Scenario, method: &Method) -> Self {
        let settings = if scenario.value.is_none() { scenario.to_toml() } else { format!("seed = {}", scenario.seed) };
        Report { settings, record: Some(Record { scenario: scenario.clone(), method: method.clone() }), ..self }
    }

    pub(crate) fn add(&mut self, block: Block) {
        self.blocks.push(block);
    }

    pub(crate) fn add_text(&mut self, text: impl Into<String>) {
        self.add(Block::Text(text.into()));
    }

    /// The first `most` rows of `grid`, if it has any, and a pointer to the table that has the rest.
    pub(crate) fn add_grid(&mut self, grid: Grid, most: usize, table: &'static str) {
        self.blocks.extend(grid.cut_to(most, table));
    }

    pub(crate) fn charts(&self) -> impl Iterator<Item = &Chart> {
        self.blocks.iter().filter_map(|block| if let Block::Chart(chart) = block.inner() { Some(chart) } else { None })
    }

    /// The answer in a sentence or two; for a comparison, a line for each variant.
    pub fn lead(&self) -> String {
        let leads = self
            .blocks
            .iter()
            .filter_map(|block| if let Block::Lead(text) = block { Some(text.as_str()) } else { None });
        leads.collect::<Vec<_>>().join("\n")
    }

    /// Its figures at full precision. The main table comes first.
    pub fn tables(&self) -> &[Table] {
        &self.tables
    }

    /// What the user should know before trusting the rest.
    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    /// Why there is no answer although there is something to read, as with a goal that is out of reach.
    pub fn failure(&self) -> Option<&Error> {
        self.failure.as_ref()
    }
}
