//! The report of a replay.

use super::journal::{Entry, Journal};
use crate::lang::Terms;
use crate::metric::{Kind, Metric};
use crate::report::{Block, Cell, Grid, Report, Table};
use crate::scenario::{Method, Scenario};
use crate::text::{capitalised, fixed, list, number, significant};

pub fn report(scenario: &Scenario, Journal { career, entries, totals }: Journal) -> Report {
    let terms = scenario.library.terms();
    let Terms { money, coin, time, time_unit, .. } = &terms;
    let title = format!("{}: career {}", scenario.title, fixed(career as f64, 0));
    let mut report = Report::new(title, format!("Seed {}", scenario.seed)).about(scenario, &Method::Sample);
    report.career = Some(career);
    let cells =
        |entry: &Entry| vec![entry.time.into(), entry.spent.into(), Cell::from(&entry.step), Cell::from(&entry.text)];
    report
        .tables
        .push(Table::new("journal", [time.as_str(), money, "step", "text"]).with_rows(entries.iter().map(cells)));
    let day = capitalised(terms.one_time_unit());
    let row = |entry: &Entry| {
        let date = format!("{day} {}:", number(entry.time));
        vec![date, format!("{} {coin}", fixed(entry.spent, 0)), entry.step.clone(), entry.text.clone()]
    };
    report.add(Block::Grid(
        Grid::new(&["date", "spent", "step", "what happens"], 0..2).with_rows(entries.iter().map(row)),
    ));
    if let (Ok(totals), Some(last)) = (&totals, entries.last()) {
        let (spent, taken) = (significant(last.spent, 9), number(last.time));
        report.add(Block::Lead(format!("In all: {spent} {coin} and {taken} {time_unit}.")));
        let is_news = |(metric, value): &&(Metric, f64)| {
            *value != 0.0 && !matches!(metric.key.kind, Kind::Total(_) | Kind::Part(_))
        };
        let others: Vec<String> = totals
            .iter()
            .filter(is_news)
            .map(|(metric, value)| format!("{} {}", metric.name, number(*value)))
            .collect();
        if !others.is_empty() {
            report.add_text(format!("Also {}.", list(others, "and")));
        }
    }
    report.failure = totals.err();
    report
}
