//! The parts that a report is made of.

use std::ops::Range;

use super::chart::Chart;
use crate::error::{Remedy, Wording};
use crate::text::count;

pub enum Block {
    /// The answer, in a sentence or two.
    Lead(String),
    Heading(String),
    Text(String),
    Code(String),
    Grid(Grid),
    More(More),
    Chart(Chart),
    /// Left out of the terminal's short form.
    Detail(Box<Block>),
}

/// A table as people read it: rounded, with units.
#[derive(Clone, Default)]
pub struct Grid {
    pub headers: Vec<String>,
    /// The columns that hold figures, which line up on the right.
    pub figures: Range<usize>,
    pub rows: Vec<Vec<String>>,
}

/// The rows that a grid leaves out, and the table that has them.
pub struct More {
    rows: usize,
    table: &'static str,
}

impl Grid {
    pub fn new(headers: &[&str], figures: Range<usize>) -> Self {
        Grid { headers: headers.iter().map(|header| (*header).into()).collect(), figures, rows: Vec::new() }
    }

    pub fn with_rows(self, rows: impl IntoIterator<Item = Vec<String>>) -> Self {
        Grid { rows: rows.into_iter().collect(), ..self }
    }

    /// The first `most` rows, and a line that says how many more there are.
    pub fn cut_to(mut self, most: usize, table: &'static str) -> Vec<Block> {
        let hidden = self.rows.len().saturating_sub(most);
        self.rows.truncate(most);
        let mut blocks = Vec::new();
        if !self.rows.is_empty() {
            blocks.push(Block::Grid(self));
        }
        if hidden > 0 {
            blocks.push(Block::More(More { rows: hidden, table }));
        }
        blocks
    }
}

impl More {
    pub fn worded(&self, wording: &dyn Wording) -> String {
        let rows = count(self.rows as u64, "more row");
        match wording.remedy(&Remedy::SeeTable(self.table)) {
            Some(remedy) => format!("And {rows}: {remedy}."),
            None => format!("And {rows}."),
        }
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
