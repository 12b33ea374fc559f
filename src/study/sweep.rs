//! `sweep`: one run for each combination of some settings, all with the same luck.

use rayon::prelude::*;

use super::Measure;
use super::run::{check_scenario, purpose, sample, solve, unread_settings};
use crate::compile::{Compiled, compile};
use crate::engine::Progress;
use crate::engine::exact::Effort;
use crate::error::{Error, Result};
use crate::scenario::{Cell, Method, Over, Scenario};
use crate::stats::{Estimate, Row};

/// A long sweep compiles several cells in a row, which is a third quicker than with a run between them emptying the caches.
const MOST_AT_ONCE: usize = 16;
const CELLS_FOR_EACH_AT_ONCE: usize = 64;

pub struct Sweep {
    pub scenario: Scenario,
    pub method: Method,
    pub overs: Vec<Over>,
    /// What is charted.
    pub measures: Vec<Measure>,
    pub cells: Vec<(Cell, Result<Swept>)>,
    pub notes: Vec<String>,
}

type Band = (f64, f64);

pub struct Swept {
    pub rows: Vec<Row>,
    /// The steps that are unable here, which makes it another plan than in the other cells.
    pub inability: Option<String>,
    /// For each measure, its value and the range that nine careers in ten are in.
    pub measured: Vec<Option<(Estimate, Option<Band>)>>,
}

/// With no `measures`, the table has every row of the summary; otherwise only theirs.
pub fn sweep(
    scenario: &Scenario,
    overs: Vec<Over>,
    measures: Vec<Measure>,
    method: &Method,
    progress: &Progress,
) -> Result<Sweep> {
    check_scenario(scenario)?;
    let cells = Over::cells(scenario, &overs)?;
    // Mistakes show at the corners, and are refused before any time is spent.
    let ends = [&cells[0], &cells[cells.len() - 1]].map(|cell| scenario.at(&overs, cell));
    let ends = ends
        .into_iter()
        .map(|end| end.and_then(|end| Ok((compile(&end, purpose(method))?, end))))
        .collect::<Result<Vec<_>>>()?;
    let layouts = || ends.iter().map(|(compiled, _)| &compiled.layout);
    measures.iter().try_for_each(|measure| measure.check(layouts()))?;
    let defaults = ["value", "gold", "days", "profit"]
        .into_iter()
        .filter(|name| layouts().any(|layout| layout.metric(name).is_some()));
    let charted: Vec<Measure> =
        if measures.is_empty() { defaults.map(Measure::new).collect() } else { measures.clone() };
    let is_wanted = |name: &str| measures.is_empty() || measures.iter().any(|measure| measure.metric == name);
    let work = if *method == Method::Exact { 1 } else { scenario.careers };
    progress.expect(work.saturating_mul(cells.len() as u64));
    let prepare = |cell: &Cell| {
        let scenario = scenario.at(&overs, cell)?;
        Ok((cell.clone(), compile(&scenario, purpose(method))?, scenario))
    };
    let run = |prepared: Result<(Cell, Compiled, Scenario)>| {
        let (cell, compiled, scenario) = prepared?;
        let summary = match method {
            Method::Exact => {
                solve(&scenario, &compiled, Effort::FULL, is_wanted, progress).inspect(|_| progress.advance(1))
            }
            _ => sample(&scenario, &compiled, scenario.careers, progress, |_| false),
        };
        let summary = match summary
            .and_then(|summary| summary.why_nothing_happened().map_or(Ok(summary), |reason| Err(Error::new(reason))))
        {
            Err(error) if !error.is_local() => return Err(error),
            Err(error) => return Ok((cell, Err(error))),
            Ok(summary) => summary,
        };
        let band = |measure: &Measure| {
            summary
                .figure(&measure.metric)
                .filter(|_| measure.percentile.is_none())
                .and_then(|figure| figure.percentile(0.05).zip(figure.percentile(0.95)))
        };
        let measured = charted.iter().map(|measure| Some((measure.of(&summary)?, band(measure)))).collect();
        Ok((
            cell,
            Ok(Swept {
                rows: summary.figures.iter().filter(|figure| is_wanted(&figure.name)).map(Row::of).collect(),
                inability: summary.inability(),
                measured,
            }),
        ))
    };
    let at_once = (cells.len() / CELLS_FOR_EACH_AT_ONCE).clamp(1, MOST_AT_ONCE);
    let prepared = cells.par_chunks(at_once).flat_map_iter(|cells| cells.iter().map(prepare).collect::<Vec<_>>());
    let cells = prepared.map(run).collect::<Result<Vec<_>>>()?;
    let [first, last] = [0, 1].map(|end| unread_settings(&ends[end].1, &ends[end].0));
    let notes = first.into_iter().filter(|note| last.contains(note)).collect();
    Ok(Sweep { scenario: scenario.clone(), method: method.clone(), overs, measures: charted, cells, notes })
}
