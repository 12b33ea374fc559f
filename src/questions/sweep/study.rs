//! Runs the cells of a sweep.

use rayon::prelude::*;

use crate::engine::Progress;
use crate::engine::exact::Effort;
use crate::error::{Error, Note, Result};
use crate::metric::{Good, Key};
use crate::questions::model::Model;
use crate::report::About;
use crate::scenario::{Combination, Method, Over};
use crate::stats::{Estimate, Summary, SummaryRow};
use crate::strategy::{Goal, Player};
use crate::study::Measure;

/// A long sweep compiles several cells in a row, which is a third quicker than with a run between them emptying the caches.
const MOST_AT_ONCE: usize = 16;
const CELLS_FOR_EACH_AT_ONCE: usize = 64;

pub struct Plan<M> {
    pub base: M,
    pub method: Method,
    pub overs: Vec<Over>,
    /// With none, the table has every row of the summary; otherwise only theirs.
    pub metrics: Vec<String>,
    /// It goes before the metrics.
    pub goal: Option<Goal>,
    pub player: Option<Player>,
    pub top: Option<usize>,
}

pub struct Swept {
    pub about: About,
    pub player: Option<Player>,
    /// The cells to list: all in order, or the best by the first measure.
    pub listed: Vec<usize>,
    /// Which way they are ranked, if they are.
    pub ranked_for: Option<Good>,
    pub overs: Vec<Over>,
    /// What is charted.
    pub measures: Vec<Measure>,
    pub cells: Vec<(Combination, Result<CellResult>)>,
    pub notes: Vec<Note>,
}

pub struct CellResult {
    pub rows: Vec<SummaryRow>,
    /// The steps that are unable here, which makes it another plan than in the other cells.
    pub inability: Option<String>,
    /// One for each measure.
    pub readings: Vec<Option<Reading>>,
}

#[derive(Clone, Copy)]
pub struct Reading {
    pub estimate: Estimate,
    /// The range that nine careers in ten are in.
    pub band: Option<(f64, f64)>,
}

pub fn sweep<M: Model>(
    Plan { base, method, overs, metrics, goal, player, top }: Plan<M>,
    progress: &Progress,
) -> Result<Swept> {
    base.check()?;
    let combinations = Over::combinations(&base, &overs)?;
    let prepare = |combination: &Combination| -> Result<(M, M::Built)> {
        let model = base.at(&overs, combination)?;
        let built = model.build(&method)?;
        Ok((model, built))
    };
    // Mistakes show at the corners, and are refused before any time is spent.
    let (first, last) = (prepare(&combinations[0])?, prepare(&combinations[combinations.len() - 1])?);
    let layouts = [M::layout(&first.1), M::layout(&last.1)];
    let mut measures =
        if metrics.is_empty() { base.headlines(&layouts) } else { Measure::all_named(&metrics, &layouts)? };
    if let Some(goal) = &goal {
        measures.retain(|measure| measure.name != goal.metric);
        measures.insert(0, Measure::named(&goal.metric, &layouts)?);
    }
    let is_wanted = |key: &Key| metrics.is_empty() || measures.iter().any(|measure| measure.key() == key);
    let run = |prepared: Result<(M, M::Built)>| {
        let (mut model, mut built) = prepared?;
        if player.is_some() {
            model = match model.played(player.as_ref(), progress) {
                Err(error) if error.is_local() => return Ok(Err(error)),
                played => played?,
            };
            built = model.build(&method)?;
        }
        let summary = model.summary(&built, &method, Effort::FULL, is_wanted, progress);
        progress.advance(u64::from(method == Method::Exact));
        match summary {
            Err(error) if !error.is_local() => Err(error),
            summary => Ok(summary.and_then(|summary| CellResult::of(&summary, &measures, is_wanted))),
        }
    };
    progress.expect(base.work(&method).saturating_mul(combinations.len() as u64));
    let at_once = (combinations.len() / CELLS_FOR_EACH_AT_ONCE).clamp(1, MOST_AT_ONCE);
    let prepared = combinations.par_chunks(at_once).flat_map_iter(|some| some.iter().map(prepare).collect::<Vec<_>>());
    let results = prepared.map(run).collect::<Result<Vec<_>>>()?;
    let unread = |(model, built): &(M, M::Built)| model.unread_settings(built, player.is_some());
    let (mut notes, at_the_end) = (unread(&first)?, unread(&last)?);
    notes.retain(|note| at_the_end.iter().any(|other| other.cause() == note.cause()));
    let ranked_for = top.map(|_| goal.map_or(measures[0].metric.good, |goal| goal.wants));
    let mut listed = ranked_for.map_or_else(|| (0..results.len()).collect(), |good| ranking(&results, good));
    listed.truncate(top.unwrap_or(usize::MAX));
    Ok(Swept {
        about: base.about(&method),
        player,
        listed,
        ranked_for,
        overs,
        measures,
        cells: combinations.into_iter().zip(results).collect(),
        notes,
    })
}

/// The cells from the best to the worst by the first measure. A money pump beats any figure.
fn ranking(results: &[Result<CellResult>], good: Good) -> Vec<usize> {
    let merit = |result: &Result<CellResult>| match result {
        Ok(result) => Some(result.readings[0]?.estimate.mean * good.sign()),
        Err(error) => error.is_pump().then_some(f64::INFINITY),
    };
    let mut ranked: Vec<(usize, f64)> =
        results.iter().enumerate().filter_map(|(cell, result)| Some((cell, merit(result)?))).collect();
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    ranked.into_iter().map(|(cell, _)| cell).collect()
}

impl CellResult {
    fn of(summary: &Summary, measures: &[Measure], is_wanted: impl Fn(&Key) -> bool) -> Result<Self> {
        if let Some(reason) = summary.why_nothing_happened() {
            return Err(Error::new(reason));
        }
        let reading = |measure: &Measure| {
            let figure = summary.figure(measure.key()).filter(|_| measure.percentile.is_none());
            let band = figure.and_then(|figure| figure.percentile(0.05).zip(figure.percentile(0.95)));
            Some(Reading { estimate: measure.of(summary)?, band })
        };
        Ok(CellResult {
            rows: summary.figures.iter().filter(|figure| is_wanted(&figure.metric.key)).map(SummaryRow::of).collect(),
            inability: summary.inability(),
            readings: measures.iter().map(reading).collect(),
        })
    }
}
