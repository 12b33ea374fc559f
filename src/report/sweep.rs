//! The report of `sweep`.

use super::chart::{Chart, HeatMap, Line, Lines, Plot, Point, Tile};
use super::figures::{self, GAP, rough, unit};
use super::run::{SUMMARY_COLUMNS, summary_row};
use super::{Block, Cell, Grid, Report, Table};
use crate::error::Result;
use crate::scenario::{self, Method, Over};
use crate::stats::{Estimate, Row};
use crate::study::Measure;
use crate::study::sweep::{Sweep, Swept};
use crate::text::{count, list};

pub const FILES: [&str; 5] = ["sweep.csv", "sweep", "sweep-2", "sweep-3", "sweep-4"];
const MOST_ROWS: usize = 40;

/// A cell's values, as numbers where they are plain numbers.
pub fn cell_values<'c>(overs: &'c [Over], cell: &'c scenario::Cell) -> impl Iterator<Item = Cell> + 'c {
    overs.iter().zip(cell).map(|(over, value)| {
        over.values[*value].expr.plain_number().map_or(over.values[*value].text().into(), |(number, _)| number.into())
    })
}

/// Rising numbers stand at their values, and anything else evenly apart.
pub fn positions(over: &Over) -> Vec<(f64, String)> {
    let numbers: Option<Vec<f64>> = over.values.iter().map(|value| Some(value.expr.plain_number()?.0)).collect();
    let positions = numbers
        .filter(|numbers| numbers.is_sorted())
        .unwrap_or_else(|| (0..over.values.len()).map(|index| index as f64).collect());
    positions.into_iter().zip(&over.values).map(|(position, value)| (position, value.text().into())).collect()
}

fn shown(measure: &Measure, estimate: Estimate) -> String {
    if measure.is_share() { figures::percent(estimate) } else { figures::with_margin(estimate) }
}

/// Why a cell has no result, or one that is not like the others.
fn reason(result: &Result<Swept>) -> Option<String> {
    match result {
        Ok(swept) => swept.inability.clone(),
        Err(error) => Some(error.to_string()),
    }
}

impl Sweep {
    fn value(&self, cell: usize, measure: usize) -> Option<Point> {
        let swept = self.cells[cell].1.as_ref().ok()?;
        let (estimate, band) = swept.measured[measure]?;
        Some(Point { value: estimate.mean, band: band.or(estimate.interval()), is_flagged: swept.inability.is_some() })
    }

    fn inabilities(&self) -> impl Iterator<Item = String> {
        self.cells.iter().filter_map(|(cell, result)| {
            Some(format!("{}, where {}", Over::describe(&self.overs, cell), result.as_ref().ok()?.inability.as_ref()?))
        })
    }

    fn has_reasons(&self) -> bool {
        self.cells.iter().any(|(_, result)| reason(result).is_some())
    }

    fn gaps(&self) -> impl Iterator<Item = String> {
        self.cells.iter().filter_map(|(cell, result)| {
            Some(format!("{}: {}", Over::describe(&self.overs, cell), result.as_ref().err()?))
        })
    }
}

pub fn report(sweep: &Sweep) -> Report {
    let careers = (sweep.method != Method::Exact).then_some(sweep.scenario.careers);
    let names = list(sweep.overs.iter().map(|over| &over.name), "and");
    let mut report = Report::new(
        format!("{}, by {names}", sweep.scenario.title),
        format!("{}; each: {}", count(sweep.cells.len() as u64, "cell"), figures::method(&sweep.scenario, careers)),
    );
    (report.tables, report.settings, report.notes) =
        (vec![table(sweep)], sweep.scenario.to_toml(), sweep.notes.clone());
    let gaps = sweep.gaps().count();
    report.notes.extend(
        sweep
            .gaps()
            .next()
            .map(|first| format!("There is no result for {}, such as {first}.", count(gaps as u64, "cell"))),
    );
    if let Some(first) = sweep.inabilities().next() {
        let cells = count(sweep.inabilities().count() as u64, "cell");
        report.notes.push(format!("Part of the plan is left undone in {cells}, such as {first}."));
    }
    let has_reasons = sweep.has_reasons();
    report.blocks.push(Block::Lead(lead(sweep)));
    report.blocks.extend(
        FILES[1..].iter().zip(0..sweep.measures.len()).map(|(name, measure)| Block::Chart(chart(sweep, name, measure))),
    );
    let headers = sweep
        .overs
        .iter()
        .map(|over| over.name.as_str())
        .chain(sweep.measures.iter().map(|measure| measure.name.as_str()));
    let mut grid = Grid::new(
        &headers.chain(has_reasons.then_some("but")).collect::<Vec<_>>(),
        0..sweep.overs.len() + sweep.measures.len(),
    );
    for (cell, result) in sweep.cells.iter().take(10 * MOST_ROWS) {
        let figure = |(index, measure)| {
            result
                .as_ref()
                .ok()
                .and_then(|swept| swept.measured.get(index).copied()?)
                .map_or(GAP.into(), |(estimate, _)| shown(measure, estimate))
        };
        let values = sweep.overs.iter().zip(cell).map(|(over, value)| over.values[*value].text().to_owned());
        grid.rows.push(
            values
                .chain(sweep.measures.iter().enumerate().map(figure))
                .chain(has_reasons.then(|| reason(result).unwrap_or_default()))
                .collect(),
        );
    }
    grid.rows.resize(sweep.cells.len(), Vec::new());
    report.blocks.extend(grid.cut_to(MOST_ROWS, "--format csv"));
    report
}

fn lead(sweep: &Sweep) -> String {
    let measure = &sweep.measures[0];
    let mut values: Vec<(usize, Estimate)> = sweep
        .cells
        .iter()
        .enumerate()
        .filter_map(|(index, (_, result))| Some((index, result.as_ref().ok()?.measured[0]?.0)))
        .collect();
    values.sort_by(|a, b| a.1.mean.total_cmp(&b.1.mean));
    let amount = |estimate| figures::amount(measure, estimate);
    let end = |(index, estimate): &(usize, Estimate)| {
        let (cell, result) = &sweep.cells[*index];
        let caveat = if reason(result).is_some() { " (where a step is unable)" } else { "" };
        format!("{} at {}{caveat}", amount(*estimate), Over::describe(&sweep.overs, cell))
    };
    match (values.first(), values.last()) {
        (Some(low), Some(high)) if low.1.mean < high.1.mean => {
            format!("`{}` runs from {} to {}.", measure.name, end(low), end(high))
        }
        (Some((_, only)), _) => format!("`{}` is {} throughout.", measure.name, amount(*only)),
        _ => format!("`{}` has no value in any cell.", measure.name),
    }
}

fn table(sweep: &Sweep) -> Table {
    let reason = sweep.has_reasons().then_some("reason");
    let mut table =
        Table::new("sweep", sweep.overs.iter().map(|over| over.name.as_str()).chain(SUMMARY_COLUMNS).chain(reason));
    for (cell, result) in &sweep.cells {
        let mut add = |row: &Row, why: Cell| {
            table
                .rows
                .push(cell_values(&sweep.overs, cell).chain(summary_row(row)).chain(reason.map(|_| why)).collect())
        };
        match result {
            Ok(swept) => {
                swept.rows.iter().for_each(|row| add(row, swept.inability.as_ref().into()));
                for (measure, value) in sweep
                    .measures
                    .iter()
                    .zip(&swept.measured)
                    .filter(|(measure, _)| swept.rows.iter().all(|row| row.name != measure.name))
                {
                    add(
                        &Row::of_mean(&measure.name, value.map(|(estimate, _)| estimate)),
                        swept.inability.as_ref().into(),
                    );
                }
            }
            Err(error) => sweep
                .measures
                .iter()
                .for_each(|measure| add(&Row::of_mean(&measure.name, None), (&error.to_string()).into())),
        }
    }
    table
}

fn chart(sweep: &Sweep, name: &'static str, index: usize) -> Chart {
    let (measure, first) = (&sweep.measures[index], &sweep.overs[0]);
    let (percent, others) = (measure.is_share(), sweep.cells.len() / first.values.len());
    let axis_title = if unit(&measure.name) == " gp" { format!("{} (gp)", measure.name) } else { measure.name.clone() };
    let is_flagged = sweep.inabilities().next().is_some();
    let flagged = |mark: &str| if is_flagged { format!(" ({mark}: a step is unable)") } else { String::new() };
    if let [_, second] = &sweep.overs[..] {
        let label = |value: f64| if percent { figures::rough_percent(value) } else { rough(value, 3) };
        let cells = (0..sweep.cells.len())
            .map(|cell| {
                sweep.value(cell, index).map(|point| Tile {
                    value: point.value,
                    label: label(point.value),
                    is_flagged: point.is_flagged,
                })
            })
            .collect();
        let [columns, rows] = [first, second].map(|over| over.values.iter().map(|value| value.text().into()).collect());
        let map = HeatMap {
            x_title: format!("{}{}", first.name, flagged("marked corner")),
            y_title: second.name.clone(),
            columns,
            rows,
            cells,
            percent,
        };
        return Chart {
            name,
            title: format!("{axis_title}, by {} and {}", first.name, second.name),
            plot: Plot::HeatMap(map),
        };
    }
    let line = |other: usize| Line {
        name: Over::describe(&sweep.overs[1..], &sweep.cells[other].0[1..].to_vec()),
        points: (0..first.values.len()).map(|position| sweep.value(position * others + other, index)).collect(),
    };
    let has_spread = sweep.cells.iter().any(|(_, result)| {
        result.as_ref().is_ok_and(|swept| swept.measured[index].is_some_and(|(_, band)| band.is_some()))
    });
    let lines = Lines {
        x_title: format!("{}{}", first.name, flagged("hollow")),
        y_title: axis_title,
        positions: positions(first),
        percent,
        lines: (0..others).map(line).collect(),
        levels: Vec::new(),
    };
    Chart {
        name,
        title: format!(
            "{} by {}{}",
            measure.name,
            first.name,
            if has_spread && others == 1 { ", with the middle 90% of careers" } else { "" }
        ),
        plot: Plot::Lines(lines),
    }
}
