//! `economy`: a population over the years, in many worlds. A world is one career for everybody.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use super::run::{check_rulebooks, unread_settings};
use crate::compile::{Compiled, MetricKind, Purpose, compile};
use crate::engine::Progress;
use crate::engine::batch::{Batch, Book, Runner, Vectors};
use crate::error::{Error, Result};
use crate::program::Operand;
use crate::program::luck::Luck;
use crate::scenario::{DAYS_IN_YEAR, Economy, Group, Scenario};
use crate::stats::{Spread, Tally};

pub const FEWEST_WORLDS: u64 = 200;
/// Sums over steps that the report needs and the table does not have.
pub const MADE: &str = "(made)";
pub const CURSED: &str = "(cursed)";
pub const STOCKS: [&str; 2] = ["in_circulation", "cursed_in_circulation"];
/// The figures that are held at once, by one task and by one wave of tasks.
const TASK_FIGURES: usize = 1 << 18;
const WAVE_FIGURES: usize = 1 << 22;
const TASK_CAREERS: u64 = 8192;

pub type Metrics = Vec<(String, Vec<Spread>)>;

/// Each group and then `all`, with its metrics; each metric has a figure for every year, for `after` and for `all`.
pub struct Outlook {
    pub economy: Economy,
    pub worlds: u64,
    pub groups: Vec<(String, Metrics)>,
    pub notes: Vec<String>,
}

impl Outlook {
    pub fn series(&self, group: usize, metric: &str) -> Option<&[Spread]> {
        self.groups[group].1.iter().find(|(name, _)| name == metric).map(|(_, series)| series.as_slice())
    }
}

/// One group's program, and where its totals go among a world's.
struct Crew<'c> {
    group: &'c Group,
    batch: Batch<'c>,
    /// For each total that it notes: the series that it adds to, its own and those of sums.
    feeds: Vec<Vec<usize>>,
}

/// The names of a world's series, by group.
#[derive(Default)]
struct Series(Vec<(usize, String)>);

impl Series {
    fn index(&mut self, group: usize, name: &str) -> usize {
        self.0.iter().position(|(known_group, known)| (*known_group, known.as_str()) == (group, name)).unwrap_or_else(
            || {
                self.0.push((group, name.into()));
                self.0.len() - 1
            },
        )
    }
}

pub fn economy(economy: &Economy, progress: &Progress) -> Result<Outlook> {
    let (years, everyone) = (economy.years as usize, economy.groups.len());
    let worlds = (economy.careers / economy.people()).max(FEWEST_WORLDS);
    let in_group = |group: &Group, error: Error| {
        if everyone > 1 { error.hint(format!("this is in the group `{}`", group.name)) } else { error }
    };
    let mut notes = Vec::new();
    let programs = economy
        .groups
        .iter()
        .map(|group| prepare(economy, group, &mut notes).map_err(|error| in_group(group, error)))
        .collect::<Result<Vec<_>>>()?;
    let (mut series, mut crews, vectors) = (Series::default(), Vec::new(), Vectors::chosen()?);
    // With one group, `all` is that group, and is not worked out twice.
    let all = if everyone == 1 { 0 } else { everyone };
    for (index, (group, (compiled, totals))) in economy.groups.iter().zip(&programs).enumerate() {
        let batch = Batch::new(&compiled.program, Luck::new(economy.seed).of_part(&group.name), vectors);
        batch.single().career(1, &mut ()).map_err(|error| in_group(group, error))?;
        let mut feeds = |name: &Option<String>| {
            let ends_in = |outcome| name.as_ref().is_some_and(|name| name.ends_with(outcome));
            let names = name
                .as_deref()
                .into_iter()
                .chain(ends_in(".made").then_some(MADE))
                .chain(ends_in(".cursed").then_some(CURSED));
            names
                .flat_map(|name| [index, all].into_iter().take(everyone.min(2)).map(move |group| (group, name)))
                .map(|(group, name)| series.index(group, name))
                .collect()
        };
        crews.push(Crew { group, batch, feeds: totals.iter().map(&mut feeds).collect() });
    }
    let stocks: Vec<[usize; 4]> =
        (0..=all).map(|group| [MADE, CURSED, STOCKS[0], STOCKS[1]].map(|name| series.index(group, name))).collect();
    let world = World { crews: &crews, years, series: series.0.len(), stocks, kept: 1.0 - economy.attrition };
    progress.expect(worlds.saturating_mul(economy.people()));
    let spreads = world.tally(worlds, vectors, progress)?;
    let mut groups: Vec<(String, Vec<_>)> = economy
        .groups
        .iter()
        .map(|group| group.name.as_str())
        .chain(["all"])
        .map(|name| (name.into(), Vec::new()))
        .collect();
    for ((group, name), figures) in series.0.into_iter().zip(spreads.chunks(years + 2)) {
        groups[group].1.push((name, figures.to_vec()));
    }
    if everyone == 1 {
        groups[1].1 = groups[0].1.clone();
    }
    Ok(Outlook { economy: economy.clone(), worlds, groups, notes })
}

/// The group's program, and the name of each total that it notes, unless the plan cannot change it.
fn prepare(economy: &Economy, group: &Group, notes: &mut Vec<String>) -> Result<(Compiled, Vec<Option<String>>)> {
    let scenario = Scenario { days: Some(economy.years as f64 * DAYS_IN_YEAR), ..group.scenario.clone() };
    check_rulebooks(&scenario)?;
    let compiled = compile(&scenario, Purpose::Yearly(economy.years as u32))?;
    notes.extend(unread_settings(&scenario, &compiled));
    notes.extend(
        scenario.stop.iter().map(|stop| format!("Each of `{}` retires once `{}` holds.", group.name, stop.text())),
    );
    let can_be_unable = |(_, output): &&(String, usize)| compiled.program.outputs[*output] != Operand::ZERO;
    for step in &compiled.layout.steps {
        notes.extend(
            step.reasons
                .iter()
                .filter(can_be_unable)
                .map(|(reason, _)| format!("Some of `{}` may be unable at `{}`: {reason}.", group.name, step.label)),
        );
    }
    let is_shown = |name: &String| {
        compiled
            .layout
            .metric(name)
            .is_some_and(|metric| matches!(metric.kind, MetricKind::Ledger | MetricKind::Outcome))
    };
    let totals = compiled.noted.iter().map(|name| Some(name.clone()).filter(is_shown)).collect();
    Ok((compiled, totals))
}

/// How to work out a world's figures: `years + 2` for each series.
struct World<'c> {
    crews: &'c [Crew<'c>],
    years: usize,
    series: usize,
    /// For each group, its series of items made and cursed, and then those of its two stocks.
    stocks: Vec<[usize; 4]>,
    /// The share of items that lasts another year.
    kept: f64,
}

impl World<'_> {
    fn figures(&self) -> usize {
        self.series * (self.years + 2)
    }

    /// Worlds are worked out in waves, side by side; then each figure takes in the wave's values, in order.
    fn tally(&self, worlds: u64, vectors: Vectors, progress: &Progress) -> Result<Vec<Spread>> {
        let fewest_people = self.crews.iter().map(|crew| crew.group.count).min().unwrap_or(1);
        let per_task = (TASK_CAREERS / fewest_people).min((TASK_FIGURES / self.figures()) as u64).clamp(1, worlds / 16);
        let tasks_per_wave =
            (WAVE_FIGURES as u64 / (per_task * self.figures() as u64)).max(2 * rayon::current_num_threads() as u64);
        let mut tallies = vec![Tally::default(); self.figures()];
        let workers: Vec<Mutex<Vec<Runner>>> = (0..rayon::current_num_threads()).map(|_| Mutex::default()).collect();
        let simulate = |worlds| {
            let worker = &workers[rayon::current_thread_index().unwrap_or(0)];
            let mut runners = worker.lock().unwrap_or_else(PoisonError::into_inner);
            if runners.is_empty() {
                runners.extend(self.crews.iter().map(|crew| crew.batch.runner(crew.batch.lanes())));
            }
            self.simulate(&mut runners, worlds, progress)
        };
        for first in (0..worlds).step_by((per_task * tasks_per_wave) as usize) {
            let tasks: Vec<Range<u64>> = (first..worlds)
                .step_by(per_task as usize)
                .take(tasks_per_wave as usize)
                .map(|start| start..worlds.min(start + per_task))
                .collect();
            let wave: Vec<Result<Vec<f64>>> = tasks.into_par_iter().map(simulate).collect();
            let wave = wave.into_iter().collect::<Result<Vec<_>>>()?;
            tallies.par_iter_mut().enumerate().for_each_init(Vec::new, |values, (figure, tally)| {
                values.clear();
                wave.iter().for_each(|task| {
                    values.extend(task.chunks(task.len() / self.figures()).nth(figure).unwrap_or_default())
                });
                tally.add(values, vectors);
            });
        }
        Ok(tallies.par_iter().map(Tally::spread).collect())
    }

    /// The figures of some worlds: all their values of the first figure, then of the second, and so on.
    fn simulate(&self, runners: &mut [Runner], worlds: Range<u64>, progress: &Progress) -> Result<Vec<f64>> {
        let (count, rows) = ((worlds.end - worlds.start) as usize, self.years + 1);
        let mut figures = vec![0.0; count * self.figures()];
        let at = |series: usize, period: usize, world: usize| (series * (self.years + 2) + period) * count + world;
        for (crew, runner) in self.crews.iter().zip(runners) {
            let (people, totals) = (crew.group.count, crew.feeds.len());
            let (mut sums, mut book) = (vec![0.0; count * rows * totals], Book::default());
            for before in (worlds.start * people..worlds.end * people).step_by(crew.batch.lanes()) {
                let careers = before..(before + crew.batch.lanes() as u64).min(worlds.end * people);
                book.first_rows.clear();
                for world in careers.start / people..=(careers.end - 1) / people {
                    book.first_rows.resize(
                        (careers.end.min((world + 1) * people) - before) as usize,
                        (world - before / people) as usize * rows,
                    );
                }
                book.sums.resize((book.first_rows[book.first_rows.len() - 1] + rows) * totals, 0.0);
                progress.proceed().and_then(|()| runner.run_into(before + 1, &mut book, progress))?;
                sums[(before / people - worlds.start) as usize * rows * totals..]
                    .iter_mut()
                    .zip(&book.sums)
                    .for_each(|(sum, more)| *sum += more);
                progress.advance(careers.end - before);
            }
            for (total, feeds) in crew.feeds.iter().enumerate() {
                for (series, world) in feeds.iter().flat_map(|series| (0..count).map(move |world| (*series, world))) {
                    let so_far = |year: usize| sums[(world * rows + year) * totals + total];
                    for year in 0..rows {
                        // Two sums of the same amounts can differ in their last bits.
                        let gain = so_far(year) - year.checked_sub(1).map_or(0.0, so_far);
                        figures[at(series, year, world)] +=
                            if gain.abs() > 1e-12 * so_far(year).abs() { gain } else { 0.0 };
                    }
                    figures[at(series, rows, world)] += so_far(self.years - 1);
                }
            }
        }
        for (&[made, cursed, in_circulation, cursed_in_circulation], world) in
            self.stocks.iter().flat_map(|stock| (0..count).map(move |world| (stock, world)))
        {
            let (mut items, mut cursed_items) = (0.0, 0.0);
            for year in 0..self.years {
                items = items * self.kept + figures[at(made, year, world)] + figures[at(cursed, year, world)];
                cursed_items = cursed_items * self.kept + figures[at(cursed, year, world)];
                for period in [year, rows] {
                    (figures[at(in_circulation, period, world)], figures[at(cursed_in_circulation, period, world)]) =
                        (items, cursed_items);
                }
            }
        }
        Ok(figures)
    }
}
