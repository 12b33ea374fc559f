//! An economy that is ready to run: which series there are, and which outputs add to each.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::figures::Period;
use crate::compile::economy::{
    CompiledEconomy, Gauge, Occasion, Quantity, Routine, Row, Series, compile_economy, in_group,
};
use crate::error::{Note, Result};
use crate::scenario::Population;
use crate::study::checks::{check_scenario, why_unread};
use crate::text::count;

pub struct Wired {
    pub economy: Population,
    pub compiled: CompiledEconomy,
    pub series: Vec<Series>,
    positions: FxHashMap<Series, usize>,
    /// For each output of each group's program, and then of the world's: the series that it adds to, each with a factor.
    pub(super) feeds: Vec<Vec<Vec<(usize, f64)>>>,
    /// The totals that are kept from one time that something falls due to the next, each as a position among the series.
    pub(super) windows: Vec<(Occasion, usize)>,
}

impl Wired {
    pub fn new(economy: &Population) -> Result<Self> {
        for (index, group) in economy.groups.iter().enumerate() {
            check_scenario(&group.scenario).map_err(|error| in_group(economy, index, error))?;
        }
        let mut wired = Wired {
            compiled: compile_economy(economy)?,
            economy: economy.clone(),
            series: Vec::new(),
            positions: FxHashMap::default(),
            feeds: Vec::new(),
            windows: Vec::new(),
        };
        wired.number_the_series();
        wired.connect();
        Ok(wired)
    }

    /// Those of the groups, and then the world's.
    pub fn routines(&self) -> impl Iterator<Item = &Routine> {
        self.compiled.cohorts.iter().map(|cohort| &cohort.routine).chain([&self.compiled.world])
    }

    fn number_the_series(&mut self) {
        let CompiledEconomy { rows, summed, asked, .. } = &self.compiled;
        let is_always_kept = |row: &&Row| row.is_listed || !matches!(row.series.quantity, Quantity::Total(_));
        let kept = rows.iter().filter(is_always_kept).map(|row| &row.series).chain(summed);
        let read = self.routines().chain([asked]).flat_map(|routine| routine.gauges.iter().filter_map(Gauge::series));
        let wanted = kept.chain(read).chain(&self.compiled.world.outputs);
        for series in wanted.flat_map(|series| [vec![series.clone()], series.sources()].concat()).collect::<Vec<_>>() {
            self.positions.entry(series).or_insert_with_key(|series| {
                self.series.push(series.clone());
                self.series.len() - 1
            });
        }
    }

    fn connect(&mut self) {
        let window = |gauge: &Gauge| {
            if let Gauge::Since(occasion, series) = gauge { Some((*occasion, self.position(series))) } else { None }
        };
        let of_routine = |routine: &Routine| {
            let kept = |(series, factor): (Series, f64)| Some((self.find(&series)?, factor));
            let of_output =
                |output: &Series| output.feeds(&routine.compiled.layout).into_iter().filter_map(kept).collect();
            routine.outputs.iter().map(of_output).collect()
        };
        (self.windows, self.feeds) =
            (self.compiled.world.gauges.iter().filter_map(window).collect(), self.routines().map(of_routine).collect());
    }

    pub fn find(&self, series: &Series) -> Option<usize> {
        self.positions.get(series).copied()
    }

    /// Of a series that every economy has, or that one of its programs reads.
    pub(super) fn position(&self, series: &Series) -> usize {
        self.positions[series]
    }

    pub fn years(&self) -> usize {
        self.economy.years as usize
    }

    /// The rows that results list, for each group by its name and then for `all`.
    pub fn listed_rows(&self) -> impl Iterator<Item = (&str, &Row)> {
        let groups = self
            .economy
            .groups
            .iter()
            .enumerate()
            .map(|(index, group)| (group.name.as_str(), self.economy.owner(index)));
        groups.chain([("all", None)]).flat_map(move |(name, group)| {
            let is_its_own =
                move |row: &&Row| row.series.group == group && (name == "all" || !row.series.quantity.is_the_worlds());
            self.compiled.rows.iter().filter(|row| row.is_listed).filter(is_its_own).map(move |row| (name, row))
        })
    }

    /// Those rows in each period.
    pub fn table_rows(&self) -> impl Iterator<Item = (Period, &str, &Row)> {
        let of_period = |period: Period| self.listed_rows().map(move |(group, row)| (period, group, row));
        Period::all(self.years()).flat_map(of_period).filter(|(period, _, row)| period.has(row))
    }

    /// What the user should know before he reads its figures.
    pub fn notes(&self) -> Vec<Note> {
        let (economy, mut notes) = (&self.economy, self.unread_settings());
        for (group, cohort) in economy.groups.iter().zip(&self.compiled.cohorts) {
            if let Some(stop) = &group.scenario.stop {
                notes.push(Note::new(format!("Each of `{}` retires once `{}` holds.", group.name, stop.text())));
            }
            for (step, reason) in &cohort.inabilities {
                notes.push(Note::new(format!("Some of `{}` may be unable at `{step}`: {reason}.", group.name)));
            }
        }
        for event in economy.events.iter().filter(|event| event.is_on && !event.schedule.is_within(economy.years)) {
            let (called, years) = (event.name.as_deref().unwrap_or("An event"), count(economy.years, "year"));
            notes.push(Note::new(format!("{called} does not fall due within {years}.")).at(event.place.clone()));
        }
        notes
    }

    /// The settings that none of those who were given them can read.
    pub fn unread_settings(&self) -> Vec<Note> {
        let mut settings = Vec::new();
        for (scenario, routine) in self.economy.scenarios().zip(self.routines()) {
            let reasons = scenario.settings.keys().map(|item| why_unread(scenario, &routine.compiled, *item));
            settings.extend(scenario.settings.values().zip(reasons));
        }
        let mut notes = Vec::new();
        for (position, (formula, reason)) in settings.iter().enumerate() {
            let mut same = settings.iter().enumerate().filter(|(_, (other, _))| Arc::ptr_eq(formula, other));
            if let Some(reason) =
                reason.as_ref().filter(|_| same.all(|(other, (_, reason))| other >= position && reason.is_some()))
            {
                notes.push(Note::new(format!("A setting has no effect: {reason}.")).at(formula.place.clone()));
            }
        }
        notes
    }
}
