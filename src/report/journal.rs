//! The report of a replay.

use super::{Block, Cell, Grid, Report, Table};
use crate::study::replay::Journal;
use crate::text::{fixed, list, number};

pub const FILES: [&str; 1] = ["journal.csv"];

pub fn report(journal: &Journal) -> Report {
    let Journal { scenario, career, entries, totals } = journal;
    let mut report = Report::new(
        format!("{}: career {}", scenario.title, fixed(*career as f64, 0)),
        format!("Seed {}", scenario.seed),
    );
    let rows = entries
        .iter()
        .map(|entry| vec![entry.days.into(), entry.gold.into(), Cell::from(&entry.step), Cell::from(&entry.text)]);
    report.tables.push(Table { rows: rows.collect(), ..Table::new("journal", ["days", "gold", "step", "text"]) });
    report.settings = scenario.to_toml();
    let rows = entries.iter().map(|entry| {
        vec![
            format!("Day {}:", number(entry.days)),
            format!("{} gp", fixed(entry.gold, 0)),
            entry.step.clone(),
            entry.text.clone(),
        ]
    });
    report.blocks.push(Block::Grid(Grid {
        rows: rows.collect(),
        ..Grid::new(&["date", "spent", "step", "what happens"], 0..2)
    }));
    if let (Ok(totals), Some(last)) = (totals, entries.last()) {
        report.blocks.push(Block::Lead(format!(
            "In all: {} gp and {} days.",
            crate::text::significant(last.gold, 9),
            number(last.days)
        )));
        let is_worth_telling = |(name, value): &&(String, f64)| {
            *value != 0.0 && !["gold", "days"].contains(&name.rsplit('.').next().unwrap_or(name))
        };
        let others: Vec<String> =
            totals.iter().filter(is_worth_telling).map(|(name, value)| format!("{name} {}", number(*value))).collect();
        report.blocks.extend((!others.is_empty()).then(|| Block::Text(format!("Also {}.", list(others, "and")))));
    }
    report
}
