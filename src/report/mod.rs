//! From results to something to read: one document model, and the formats that it is written in.

pub mod chart;
pub mod compare;
pub mod economy;
mod figures;
mod files;

mod html;
pub mod journal;
mod plain;
pub mod price;
pub mod reference;
pub mod run;
pub mod sensitivity;
pub mod solve;
pub mod sweep;
mod table;

pub use files::{File, files};
pub use html::{STYLE, blocks_to_html, to_html};
pub use plain::{Style, to_markdown, to_terminal};
pub use table::{Cell, Table};

use chart::Chart;

/// The answer first, then the figures behind it.
pub struct Report {
    pub title: String,
    /// What was run: careers and seed.
    pub subtitle: String,
    pub blocks: Vec<Block>,
    /// The main table comes first.
    pub tables: Vec<Table>,
    /// Files that are neither tables nor charts, by name.
    pub attachments: Vec<(&'static str, String)>,
    /// What the user should know before trusting the rest.
    pub notes: Vec<String>,
    /// Remarks among the blocks that must also reach a user who gets only the table.
    pub asides: Vec<String>,
    /// The text of a file that repeats the work.
    pub settings: String,
    /// The command that was run.
    pub command: String,
}

pub enum Block {
    /// The answer, in a sentence or two.
    Lead(String),
    Heading(String),
    Text(String),
    Code(String),
    Grid(Grid),
    Chart(Chart),
    /// Left out of the terminal's short form.
    Detail(Box<Block>),
}

/// A table as people read it: rounded, with units.
#[derive(Clone, Default)]
pub struct Grid {
    pub headers: Vec<String>,
    /// The columns that hold figures, which line up on the right.
    pub figures: std::ops::Range<usize>,
    pub rows: Vec<Vec<String>>,
}

impl Grid {
    pub fn new(headers: &[&str], figures: std::ops::Range<usize>) -> Self {
        Grid { headers: headers.iter().map(|header| (*header).into()).collect(), figures, rows: Vec::new() }
    }

    /// The first `most` rows, and a line that says how many more there are.
    pub fn cut_to(mut self, most: usize, rest_is_in: &str) -> Vec<Block> {
        let hidden = self.rows.len().saturating_sub(most);
        self.rows.truncate(most);
        let more = (hidden > 0)
            .then(|| Block::Text(format!("And {}: see {rest_is_in}.", crate::text::count(hidden as u64, "more row"))));
        (!self.rows.is_empty()).then_some(Block::Grid(self)).into_iter().chain(more).collect()
    }
}

impl Block {
    pub fn detail(self) -> Block {
        Block::Detail(Box::new(self))
    }

    pub fn inner(&self) -> &Block {
        if let Block::Detail(inner) = self { inner } else { self }
    }
}

impl Report {
    pub fn new(title: impl Into<String>, subtitle: impl Into<String>) -> Self {
        Report {
            title: title.into(),
            subtitle: subtitle.into(),
            blocks: Vec::new(),
            tables: Vec::new(),
            attachments: Vec::new(),
            notes: Vec::new(),
            asides: Vec::new(),
            settings: String::new(),
            command: String::new(),
        }
    }

    pub fn charts(&self) -> impl Iterator<Item = &Chart> {
        self.blocks.iter().filter_map(|block| if let Block::Chart(chart) = block.inner() { Some(chart) } else { None })
    }
}
