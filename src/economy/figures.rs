//! The figures of some worlds.

use std::fmt;

use crate::compile::economy::{Quantity, Row};

/// A series has a figure for each year, one for what ends after the last, and one for all years.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Period {
    /// Counted from 0.
    Year(usize),
    After,
    All,
}

impl Period {
    pub fn all(years: usize) -> impl Iterator<Item = Period> {
        (0..years).map(Period::Year).chain([Period::After, Period::All])
    }

    /// After the last year there are only the totals of what was under way.
    pub fn has(self, row: &Row) -> bool {
        self != Period::After || matches!(row.series.quantity, Quantity::Total(_))
    }

    /// Where one figure of a series stands among those of all series.
    pub fn position(self, series: usize, years: usize) -> usize {
        series * (years + 2)
            + match self {
                Period::Year(year) => year,
                Period::After => years,
                Period::All => years + 1,
            }
    }
}

impl fmt::Display for Period {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Period::Year(year) => write!(out, "{}", year + 1),
            Period::After => out.write_str("after"),
            Period::All => out.write_str("all"),
        }
    }
}

/// All their values of the first figure, then of the second, and so on.
#[derive(Default)]
pub struct Figures {
    values: Vec<f64>,
    years: usize,
    worlds: usize,
}

impl Figures {
    pub fn clear(&mut self, series: usize, years: usize, worlds: usize) {
        self.values.clear();
        self.values.resize(series * (years + 2) * worlds, 0.0);
        (self.years, self.worlds) = (years, worlds);
    }

    pub fn worlds(&self) -> usize {
        self.worlds
    }

    pub fn of(&self, series: usize, period: Period) -> &[f64] {
        &self.values[period.position(series, self.years) * self.worlds..][..self.worlds]
    }

    pub fn of_mut(&mut self, series: usize, period: Period) -> &mut [f64] {
        &mut self.values[period.position(series, self.years) * self.worlds..][..self.worlds]
    }

    pub fn columns(&self) -> impl Iterator<Item = &[f64]> {
        self.values.chunks(self.worlds)
    }

    /// These worlds followed by `later` ones.
    pub fn and(&self, later: &Figures) -> Figures {
        let values = self.columns().zip(later.columns()).flat_map(|(earlier, later)| [earlier, later]).flatten();
        Figures { values: values.copied().collect(), years: self.years, worlds: self.worlds + later.worlds }
    }
}

pub fn add(sums: &mut [f64], factor: f64, amounts: &[f64]) {
    sums.iter_mut().zip(amounts).for_each(|(sum, amount)| *sum += factor * amount);
}
