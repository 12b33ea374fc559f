//! The report of `sweep`.

use super::study::{CellResult, Reading, Swept};
use crate::error::{Note, Result};
use crate::metric::Good;
use crate::report::chart::{Chart, HeatMap, Line, Lines, Plot, Point, Tile};
use crate::report::figures::{self, GAP};
use crate::report::rows::{SUMMARY_COLUMNS, positions, setting_cells, summary_cells};
use crate::report::{Block, Grid, Report, Table};
use crate::scenario::{Combination, Over};
use crate::stats::{Estimate, SummaryRow};
use crate::text::{count, list, rough};

/// The table, and then a chart for each of the first measures.
pub const FILES: &[&str] = &["sweep.csv", "sweep", "sweep-2", "sweep-3", "sweep-4"];
const MOST_ROWS: usize = 40;

/// Why a cell has no result, or one that is not like the others.
fn reason(result: &Result<CellResult>) -> Option<String> {
    match result {
        Ok(result) => result.inability.clone(),
        Err(error) => Some(error.to_string()),
    }
}

impl Swept {
    fn listed(&self) -> impl Iterator<Item = (usize, &(Combination, Result<CellResult>))> {
        self.listed.iter().map(|cell| (*cell, &self.cells[*cell]))
    }

    fn name_of(&self, cell: usize) -> String {
        Over::describe(&self.overs, &self.cells[cell].0)
    }

    fn reading(&self, cell: usize, measure: usize) -> Option<Reading> {
        self.cells[cell].1.as_ref().ok()?.readings[measure]
    }

    fn inability(&self, cell: usize) -> Option<&String> {
        self.cells[cell].1.as_ref().ok()?.inability.as_ref()
    }

    fn point(&self, cell: usize, measure: usize) -> Option<Point> {
        let Reading { estimate, band } = self.reading(cell, measure)?;
        Some(Point {
            value: estimate.mean,
            band: band.or(estimate.interval()),
            is_flagged: self.inability(cell).is_some(),
        })
    }

    fn has_reasons(&self) -> bool {
        self.cells.iter().any(|(_, result)| reason(result).is_some())
    }

    /// The first setting's name, and what `mark` means if any cell has it.
    fn x_title(&self, mark: &str) -> String {
        let name = &self.overs[0].name;
        let is_marked = (0..self.cells.len()).any(|cell| self.inability(cell).is_some());
        if is_marked { format!("{name} ({mark}: a step is unable)") } else { name.clone() }
    }
}

pub fn report(swept: &Swept) -> Report {
    let title = format!("{}, by {}", swept.about.title, list(swept.overs.iter().map(|over| &over.name), "and"));
    let subtitle = format!("{}; each: {}", count(swept.cells.len() as u64, "cell"), swept.about.method);
    let subtitle =
        swept.player.iter().fold(subtitle, |subtitle, player| format!("{subtitle}; {}", player.goal.played()));
    let mut report = swept.about.report(title, subtitle);
    report.tables.push(table(swept));
    report.notes = notes(swept);
    report.add(Block::Lead(lead(swept)));
    for (name, measure) in FILES[1..].iter().zip(0..swept.measures.len()) {
        let chart = if swept.overs.len() == 2 { heat_map } else { lines };
        report.add(Block::Chart(chart(swept, name, measure)));
    }
    report.add_grid(grid(swept), MOST_ROWS, "sweep");
    report
}

fn notes(swept: &Swept) -> Vec<Note> {
    let mut notes = swept.notes.clone();
    let all = 0..swept.cells.len();
    let gaps: Vec<_> = all.clone().filter_map(|cell| Some((cell, swept.cells[cell].1.as_ref().err()?))).collect();
    if let Some((cell, error)) = gaps.first() {
        let cells = count(gaps.len() as u64, "cell");
        notes.push(Note::new(format!("There is no result for {cells}, such as {}: {error}.", swept.name_of(*cell))));
    }
    let undone: Vec<_> = all.filter_map(|cell| Some((cell, swept.inability(cell)?))).collect();
    if let Some((cell, inability)) = undone.first() {
        let (cells, first) = (count(undone.len() as u64, "cell"), swept.name_of(*cell));
        notes.push(Note::new(format!(
            "Part of the plan is left undone in {cells}, such as {first}, where {inability}."
        )));
    }
    notes
}

fn lead(swept: &Swept) -> String {
    let measure = &swept.measures[0];
    let mut values: Vec<(usize, Estimate)> =
        (0..swept.cells.len()).filter_map(|cell| Some((cell, swept.reading(cell, 0)?.estimate))).collect();
    values.sort_by(|a, b| a.1.mean.total_cmp(&b.1.mean));
    let end = |&(cell, estimate): &(usize, Estimate)| {
        let caveat = if swept.inability(cell).is_some() { " (where a step is unable)" } else { "" };
        format!("{} at {}{caveat}", figures::amount(measure, estimate), swept.name_of(cell))
    };
    let winner = values.iter().find(|(cell, _)| Some(cell) == swept.listed.first());
    if let Some((good, winner)) = swept.ranked_for.zip(winner) {
        let most = if good == Good::More { "highest" } else { "lowest" };
        return format!(
            "The {most} `{}` is {}. The best {} of {} follow.",
            measure.name,
            end(winner),
            swept.listed.len(),
            count(swept.cells.len() as u64, "cell")
        );
    }
    match (values.first(), values.last()) {
        (Some(low), Some(high)) if low.1.mean < high.1.mean => {
            format!("`{}` runs from {} to {}.", measure.name, end(low), end(high))
        }
        (Some((_, only)), _) => format!("`{}` is {} throughout.", measure.name, figures::amount(measure, *only)),
        _ => format!("`{}` has no value in any cell.", measure.name),
    }
}

/// The rows that are not shown are left empty.
fn grid(swept: &Swept) -> Grid {
    let mut headers: Vec<&str> = swept.overs.iter().map(|over| over.name.as_str()).collect();
    headers.extend(swept.measures.iter().map(|measure| measure.name.as_str()));
    let figures = 0..headers.len();
    let has_reasons = swept.has_reasons();
    if has_reasons {
        headers.push("but");
    }
    let mut grid = Grid::new(&headers, figures);
    for (cell, (combination, result)) in swept.listed().take(MOST_ROWS) {
        let mut row: Vec<String> =
            swept.overs.iter().zip(combination).map(|(over, value)| over.values[*value].text().into()).collect();
        for (index, measure) in swept.measures.iter().enumerate() {
            row.push(
                swept.reading(cell, index).map_or(GAP.into(), |reading| figures::in_a_grid(measure, reading.estimate)),
            );
        }
        if has_reasons {
            row.push(reason(result).unwrap_or_default());
        }
        grid.rows.push(row);
    }
    grid.rows.resize(swept.listed.len(), Vec::new());
    grid
}

fn table(swept: &Swept) -> Table {
    let mut columns: Vec<&str> = swept.overs.iter().map(|over| over.name.as_str()).chain(SUMMARY_COLUMNS).collect();
    let has_reasons = swept.has_reasons();
    if has_reasons {
        columns.push("reason");
    }
    let mut table = Table::new("sweep", columns);
    for (cell, (combination, result)) in swept.listed() {
        let mut add = |figures: &SummaryRow| {
            let mut row = setting_cells(&swept.overs, combination);
            row.extend(summary_cells(figures));
            if has_reasons {
                row.push(reason(result).as_ref().into());
            }
            table.rows.push(row);
        };
        let rows = result.as_ref().map_or(&[][..], |result| &result.rows);
        rows.iter().for_each(&mut add);
        for (index, measure) in swept.measures.iter().enumerate() {
            if rows.iter().all(|row| row.name != measure.name) {
                add(&SummaryRow::of_mean(&measure.name, swept.reading(cell, index).map(|reading| reading.estimate)));
            }
        }
    }
    table
}

fn heat_map(swept: &Swept, name: &'static str, index: usize) -> Chart {
    let (measure, first, second) = (&swept.measures[index], &swept.overs[0], &swept.overs[1]);
    let percent = measure.is_share();
    let tile = |Point { value, is_flagged, .. }| Tile {
        value,
        label: if percent { figures::rough_percent(value) } else { rough(value, 3) },
        is_flagged,
    };
    let cells = (0..swept.cells.len()).map(|cell| swept.point(cell, index).map(tile)).collect();
    let [columns, rows] = [first, second].map(|over| over.values.iter().map(|value| value.text().into()).collect());
    let map = HeatMap {
        x_title: swept.x_title("marked corner"),
        y_title: second.name.clone(),
        columns,
        rows,
        cells,
        percent,
    };
    let title =
        format!("{}, by {} and {}", figures::axis_title(&measure.name, &measure.metric.unit), first.name, second.name);
    Chart { name, title, plot: Plot::HeatMap(map) }
}

/// The first setting runs along the axis, with a line for each combination of the others.
fn lines(swept: &Swept, name: &'static str, index: usize) -> Chart {
    let (measure, first) = (&swept.measures[index], &swept.overs[0]);
    let others = swept.cells.len() / first.values.len();
    let line = |other: usize| Line {
        name: Over::describe(&swept.overs[1..], &swept.cells[other].0[1..].to_vec()),
        points: (0..first.values.len()).map(|position| swept.point(position * others + other, index)).collect(),
    };
    let lines = Lines {
        x_title: swept.x_title("hollow"),
        y_title: figures::axis_title(&measure.name, &measure.metric.unit),
        positions: positions(first),
        percent: measure.is_share(),
        lines: (0..others).map(line).collect(),
        levels: Vec::new(),
        marks: Vec::new(),
    };
    let has_band =
        (0..swept.cells.len()).filter_map(|cell| swept.reading(cell, index)).any(|reading| reading.band.is_some());
    let band = if has_band && others == 1 {
        format!(", with the middle 90% of {}", swept.about.samples)
    } else {
        String::new()
    };
    Chart { name, title: format!("{} by {}{band}", measure.name, first.name), plot: Plot::Lines(lines) }
}
