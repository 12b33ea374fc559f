//! Lives through the years of some worlds, side by side.

use std::ops::Range;

use super::Wired;
use super::calendar::{Stop, stops, year_of};
use super::figures::{Figures, Period, add};
use crate::compile::economy::{Gauge, Occasion, Quantity, Routine, Series, in_group};
use crate::engine::Progress;
use crate::engine::batch::{Crowd, Trouble};
use crate::error::{Error, Remedy};
use crate::program::SLACK;
use crate::program::luck::Luck;
use crate::scenario::DAYS_IN_YEAR;
use crate::text::fixed;

/// Worlds that come to more people than this together are run again in halves.
pub const MOST_LANES: usize = 1 << 17;

/// Why some worlds did not get to their end.
pub enum Setback {
    /// They will, from a fresh start.
    Again,
    /// They are too many to hold, or to tell which has failed.
    Split,
    Failed(Error),
}

/// What a program is told at one turn.
#[derive(Clone, Copy)]
struct Turn<'t> {
    day: u64,
    horizon: f64,
    gate: f64,
    events: &'t [usize],
    is_years_end: bool,
    closes_the_books: bool,
}

impl Turn<'_> {
    /// Up to the moment before this day's events.
    fn until(day: u64) -> Self {
        Turn { day, horizon: day as f64, gate: day as f64, events: &[], is_years_end: false, closes_the_books: false }
    }

    fn closing(day: u64) -> Self {
        Turn { closes_the_books: true, ..Turn::until(day) }
    }

    fn has_due(&self, occasion: Occasion) -> bool {
        match occasion {
            Occasion::Event(event) => self.events.contains(&event),
            Occasion::YearsEnd => self.is_years_end,
        }
    }
}

/// Follows one world as it goes.
pub trait Observer {
    fn began(&mut self, _names: &[Vec<f64>]) {}
    /// One of the things that the world's program counts of an event that has fallen due.
    fn tallied(&mut self, _quantity: &Quantity, _amounts: &[f64]) {}
    fn events_are_over(&mut self, _day: u64, _names: &[Vec<f64>]) {}
    fn year_is_over(&mut self) {}
}

impl Observer for () {}

pub struct History<'h, 'b> {
    wired: &'h Wired,
    /// One for each group, and then the world's own.
    crowds: &'h mut [Crowd<'b>],
    figures: &'h mut Figures,
    progress: &'h Progress,
    /// Counted from 0.
    worlds: Range<u64>,
    period: Period,
    names: Vec<Vec<f64>>,
    /// The totals of [`Wired::windows`].
    windows: Vec<Vec<f64>>,
    /// One value for each world, on its way from one place to another.
    column: Vec<f64>,
}

impl<'h, 'b> History<'h, 'b> {
    pub fn new(
        wired: &'h Wired,
        crowds: &'h mut [Crowd<'b>],
        figures: &'h mut Figures,
        worlds: Range<u64>,
        progress: &'h Progress,
    ) -> Self {
        let count = (worlds.end - worlds.start) as usize;
        crowds.iter_mut().for_each(|crowd| crowd.clear(count));
        figures.clear(wired.series.len(), wired.years(), count);
        let (names, windows) =
            (vec![Vec::new(); wired.economy.names.len()], vec![vec![0.0; count]; wired.windows.len()]);
        History {
            wired,
            crowds,
            figures,
            progress,
            worlds,
            period: Period::Year(0),
            names,
            windows,
            column: Vec::new(),
        }
    }

    pub fn live(&mut self, observer: &mut impl Observer) -> Result<(), Setback> {
        let (economy, mut last_day) = (&self.wired.economy, 0);
        self.begin()?;
        observer.began(&self.names);
        for stop in stops(economy) {
            self.progress.proceed().map_err(Setback::Failed)?;
            self.period = Period::Year(year_of(stop.day));
            self.add_to_averages(stop.day - std::mem::replace(&mut last_day, stop.day));
            if stop.day > 0 {
                self.catch_up(&stop)?;
            }
            if !stop.events.is_empty() {
                self.world_turn(Turn { events: &stop.events, ..Turn::until(stop.day) })?;
                self.count_events(&stop, observer);
            }
            if stop.day == 0 {
                self.found_the_groups()?;
            } else if stop.ends_a_year() {
                self.end_year(stop.day, observer)?;
            }
        }
        self.period = Period::After;
        for group in 0..economy.groups.len() {
            self.resume(group, Turn { horizon: f64::INFINITY, gate: f64::NEG_INFINITY, ..Turn::closing(last_day) })?;
            self.collect(group, false);
        }
        self.sum_up();
        Ok(())
    }

    fn world(&self) -> usize {
        self.wired.economy.groups.len()
    }

    fn routine(&self, crowd: usize) -> &'h Routine {
        self.wired.compiled.cohorts.get(crowd).map_or(&self.wired.compiled.world, |cohort| &cohort.routine)
    }

    /// The positions of a group's own series and of all groups' together.
    fn series_of(&self, group: usize, quantity: Quantity) -> impl Iterator<Item = usize> + use<'h> {
        let (wired, owners) = (self.wired, self.wired.economy.owner(group).map(Some).into_iter().chain([None]));
        owners.map(move |group| wired.position(&Series { group, quantity: quantity.clone() }))
    }

    fn begin(&mut self) -> Result<(), Setback> {
        let economy = &self.wired.economy;
        for (index, group) in economy.groups.iter().enumerate() {
            for series in self.series_of(index, Quantity::People) {
                self.figures.of_mut(series, self.period).iter_mut().for_each(|people| *people += group.count as f64);
            }
        }
        let (luck, first) = (Luck::new(economy.seed).of_the_world(), self.worlds.start);
        let one_each = vec![1; self.figures.worlds()];
        self.admit(self.world(), 0, &one_each, |world, _| luck.career(first + world as u64 + 1))?;
        self.read_names();
        Ok(())
    }

    fn found_the_groups(&mut self) -> Result<(), Setback> {
        let (economy, first) = (&self.wired.economy, self.worlds.start);
        for (index, group) in economy.groups.iter().enumerate() {
            let (luck, counts) =
                (Luck::new(economy.seed).of_part(&group.name), vec![group.count as usize; self.figures.worlds()]);
            self.admit(index, 0, &counts, |world, nth| match (first + world as u64, nth as u64) {
                (world, nth) if nth < group.written_count => luck.career(world * group.written_count + nth + 1),
                (world, nth) => luck.of_newcomers(world, 0).career(nth),
            })?;
        }
        Ok(())
    }

    /// Brings up to this day the groups that its events or its `leaves` have to do with.
    fn catch_up(&mut self, stop: &Stop) -> Result<(), Setback> {
        let groups = &self.wired.economy.groups;
        if stop.events.is_empty() && groups.iter().all(|group| group.leaves.is_none()) {
            return Ok(());
        }
        for (index, group) in groups.iter().enumerate() {
            let is_watched = self.wired.compiled.cohorts[index].is_watched.contains(&true);
            let mut gauges = self.routine(index).gauges.iter().enumerate();
            let reads_the_world = gauges.any(|(input, gauge)| !gauge.is_shared() && self.crowds[index].reads(input));
            if is_watched || reads_the_world || stop.ends_a_year() && group.leaves.is_some() {
                self.resume(index, Turn::until(stop.day))?;
                self.collect(index, true);
            }
        }
        Ok(())
    }

    fn world_turn(&mut self, turn: Turn) -> Result<(), Setback> {
        self.resume(self.world(), turn)?;
        for (window, (occasion, _)) in self.windows.iter_mut().zip(&self.wired.windows) {
            if turn.has_due(*occasion) {
                window.fill(0.0);
            }
        }
        self.read_names();
        Ok(())
    }

    fn count_events(&mut self, stop: &Stop, observer: &mut impl Observer) {
        let (world, mut happened) = (self.world(), Vec::new());
        for (output, Series { quantity, .. }) in self.routine(world).outputs.iter().enumerate() {
            let Some(event) = quantity.event().filter(|event| stop.events.contains(event)) else { continue };
            if let Quantity::Happened(_) = quantity {
                self.crowds[world].take(output, &mut self.column);
                happened.clone_from(&self.column);
            } else {
                // This is the value from the last time that it happened.
                self.crowds[world].sum(output, &mut self.column);
                self.column.iter_mut().zip(&happened).for_each(|(value, happened)| *value *= happened);
            }
            let year = self.wired.economy.events[event].schedule.year_on(stop.day);
            self.book(world, output, Period::Year(year as usize - 1));
            observer.tallied(quantity, &self.column);
        }
        observer.events_are_over(stop.day, &self.names);
    }

    fn read_names(&mut self) {
        let world = self.world();
        self.names.iter_mut().enumerate().for_each(|(output, values)| self.crowds[world].sum(output, values));
    }

    fn add_to_averages(&mut self, days: u64) {
        for (name, values) in self.names.iter().enumerate() {
            let average = self.wired.position(&Series::of_all(Quantity::Average(name)));
            add(self.figures.of_mut(average, self.period), days as f64, values);
        }
    }

    /// What takes no time on a year's last day still belongs to it, so the gate is opened just past that day.
    fn end_year(&mut self, day: u64, observer: &mut impl Observer) -> Result<(), Setback> {
        let (economy, goes_on) = (&self.wired.economy, day < self.wired.economy.last_day());
        let turn = if goes_on {
            Turn { gate: day as f64 + 2.0 * SLACK, is_years_end: true, ..Turn::closing(day) }
        } else {
            Turn::closing(day)
        };
        // All see the same headcounts, whoever is tested first.
        (0..economy.groups.len()).try_for_each(|group| self.resume(group, turn))?;
        (0..economy.groups.len()).for_each(|group| self.collect(group, false));
        self.close_the_books(day);
        observer.year_is_over();
        if goes_on && economy.groups.iter().any(|group| group.joins.is_some()) {
            self.world_turn(turn)?;
        }
        if goes_on { self.turn_over(day) } else { Ok(()) }
    }

    fn close_the_books(&mut self, day: u64) {
        let year = year_of(day);
        for (position, series) in self.wired.series.iter().enumerate() {
            match series.quantity {
                Quantity::InCirculation | Quantity::FlawedInCirculation | Quantity::Name(_) => {
                    self.read_now(series, day);
                    self.figures.of_mut(position, self.period).copy_from_slice(&self.column);
                }
                Quantity::People if year + 1 < self.wired.years() => {
                    self.read_now(series, day);
                    self.figures.of_mut(position, Period::Year(year + 1)).copy_from_slice(&self.column);
                }
                Quantity::PersonYears => {
                    self.figures
                        .of(self.wired.position(&series.with(Quantity::People)), self.period)
                        .clone_into(&mut self.column);
                    add(self.figures.of_mut(position, self.period), 1.0, &self.column);
                }
                Quantity::Average(_) => {
                    self.figures.of_mut(position, self.period).iter_mut().for_each(|sum| *sum /= DAYS_IN_YEAR as f64)
                }
                _ => {}
            }
        }
    }

    /// Lets in the newcomers, and frees the lanes of those who are gone.
    fn turn_over(&mut self, day: u64) -> Result<(), Setback> {
        let (wired, world, first) = (self.wired, self.world(), self.worlds.start);
        let next = Period::Year(year_of(day) + 1);
        let mut joined =
            self.routine(world).outputs.iter().enumerate().filter(|(_, series)| series.quantity == Quantity::Joined);
        for (index, group) in wired.economy.groups.iter().enumerate() {
            let mut counts = vec![0; self.figures.worlds()];
            if let Some((joins, (output, _))) = group.joins.as_ref().and_then(|joins| Some((joins, joined.next()?))) {
                self.take(world, output, self.period);
                counts = self.column.iter().map(|count| *count as usize).collect();
                self.series_of(index, Quantity::People)
                    .for_each(|people| add(self.figures.of_mut(people, next), 1.0, &self.column));
                let everybody = self.figures.of(wired.position(&Series::of_all(Quantity::People)), next);
                if let Some(people) = everybody.iter().find(|people| **people > wired.economy.most_people as f64) {
                    let [people, most] = [*people, wired.economy.most_people as f64].map(|count| fixed(count, 0));
                    let message =
                        format!("`joins` takes the population to {people}, and a world has at most {most} people");
                    return Err(self.failure(Some(joins.place.error(message)), "on", day));
                }
            }
            // Whether or not anybody has come or gone in these worlds, since that would make one's rounding depend on the others.
            let can_go = |series: &Series| matches!(series.quantity, Quantity::Left | Quantity::Retired);
            if group.joins.is_some() || self.routine(index).outputs.iter().any(can_go) {
                let luck = Luck::new(wired.economy.seed).of_part(&group.name);
                self.admit(index, day, &counts, |world, nth| {
                    luck.of_newcomers(first + world as u64, day).career(nth as u64)
                })?;
            }
        }
        Ok(())
    }

    /// Gives each series its figure for all years: the last of a level, the mean of an average, and else the sum.
    fn sum_up(&mut self) {
        let years = self.wired.years();
        for (position, Series { quantity, .. }) in self.wired.series.iter().enumerate() {
            self.column.clear();
            self.column.resize(self.figures.worlds(), 0.0);
            for year in if quantity.is_level() { years - 1 } else { 0 }..years {
                add(&mut self.column, 1.0, self.figures.of(position, Period::Year(year)));
            }
            let divisor = if let Quantity::Average(_) = quantity { years as f64 } else { 1.0 };
            self.figures
                .of_mut(position, Period::All)
                .iter_mut()
                .zip(&self.column)
                .for_each(|(all, sum)| *all = sum / divisor);
        }
    }

    /// Takes all that a group has done since it was last asked, or only what formulas read during a year.
    fn collect(&mut self, group: usize, only_watched: bool) {
        for (output, is_watched) in self.wired.compiled.cohorts[group].is_watched.iter().enumerate() {
            if *is_watched || !only_watched {
                self.take(group, output, self.period);
            }
        }
    }

    /// Adds an output to the series that it feeds, and leaves it in the column.
    fn take(&mut self, crowd: usize, output: usize, period: Period) {
        self.crowds[crowd].take(output, &mut self.column);
        self.book(crowd, output, period);
    }

    fn book(&mut self, crowd: usize, output: usize, period: Period) {
        for &(series, factor) in &self.wired.feeds[crowd][output] {
            add(self.figures.of_mut(series, period), factor, &self.column);
            for (window, _) in self.windows.iter_mut().zip(&self.wired.windows).filter(|(_, (_, own))| *own == series) {
                add(window, factor, &self.column);
            }
        }
    }

    /// Puts in the column what a level stands at on this day. A year's attrition comes on its last.
    fn read_now(&mut self, series: &Series, day: u64) {
        let (wired, position, year) = (self.wired, self.wired.position(series), year_of(day));
        self.column.clear();
        self.column.resize(self.figures.worlds(), 0.0);
        let sign = match series.quantity {
            Quantity::Name(name) => return self.column.copy_from_slice(&self.names[name]),
            Quantity::People => {
                add(&mut self.column, 1.0, self.figures.of(position, Period::Year(year)));
                -1.0
            }
            _ if year == 0 => 1.0,
            _ => {
                let kept = if day.is_multiple_of(DAYS_IN_YEAR) { 1.0 - wired.economy.attrition } else { 1.0 };
                add(&mut self.column, kept, self.figures.of(position, Period::Year(year - 1)));
                1.0
            }
        };
        for source in series.sources() {
            add(&mut self.column, sign, self.figures.of(wired.position(&source), Period::Year(year)));
        }
    }

    fn set_inputs(&mut self, crowd: usize, turn: Turn) {
        for (input, gauge) in self.routine(crowd).gauges.iter().enumerate() {
            let values = match gauge {
                Gauge::Today => &[turn.day as f64][..],
                Gauge::Horizon => &[turn.horizon],
                Gauge::Gate => &[turn.gate],
                Gauge::ClosesTheBooks => &[turn.closes_the_books.into()],
                Gauge::IsDue(occasion) => &[turn.has_due(*occasion).into()],
                Gauge::Now(series) => {
                    self.read_now(series, turn.day);
                    &self.column
                }
                Gauge::Since(occasion, series) => {
                    let window = (*occasion, self.wired.position(series));
                    &self.windows[self
                        .wired
                        .windows
                        .iter()
                        .position(|known| *known == window)
                        .expect("each such gauge has a window")]
                }
                Gauge::In(..) => unreachable!("a metric is worked out once a world has ended"),
            };
            self.crowds[crowd].set(input, values);
        }
    }

    fn resume(&mut self, crowd: usize, turn: Turn) -> Result<(), Setback> {
        self.set_inputs(crowd, turn);
        let result = self.crowds[crowd].resume(self.progress);
        result.map_err(|trouble| self.setback(trouble, crowd, turn.day))
    }

    fn admit(
        &mut self,
        crowd: usize,
        day: u64,
        counts: &[usize],
        hash: impl Fn(usize, usize) -> u64,
    ) -> Result<(), Setback> {
        if counts.len() > 1
            && self.crowds.iter().map(Crowd::lanes).chain(counts.iter().copied()).sum::<usize>() > MOST_LANES
        {
            return Err(Setback::Split);
        }
        self.set_inputs(crowd, Turn::until(day));
        let is_over = (crowd != self.world()).then(|| self.routine(crowd).outputs.len());
        let result = self.crowds[crowd].admit(counts, hash, is_over, self.progress);
        result.map_err(|trouble| self.setback(trouble, crowd, day))
    }

    fn setback(&self, trouble: Trouble, crowd: usize, day: u64) -> Setback {
        match (self.progress.proceed(), trouble) {
            (Err(cancelled), _) => Setback::Failed(cancelled),
            (_, Trouble::ManyRounds | Trouble::Cancelled) => Setback::Again,
            (_, Trouble::CheckFailed) if crowd == self.world() => self.failure(self.crowds[crowd].failure(), "on", day),
            (_, Trouble::CheckFailed) => {
                let error = self.crowds[crowd].failure().map(|error| in_group(&self.wired.economy, crowd, error));
                self.failure(error, if day == 0 { "on" } else { "by" }, day)
            }
        }
    }

    fn failure(&self, error: Option<Error>, preposition: &str, day: u64) -> Setback {
        let Some(error) = error.filter(|_| self.figures.worlds() == 1) else { return Setback::Split };
        let (world, year) = (self.worlds.start + 1, year_of(day) + 1);
        let date = format!("in world {world}, {preposition} day {} (year {year}),", fixed(day as f64, 0));
        Setback::Failed(error.after(date).remedy(Remedy::ReplayWorld(world)))
    }
}
