//! Decides which figures a world has, and has the worlds run.

use super::worlds::{Cohort, Stock, World};
use crate::compile::{Compiled, Purpose, Reported, compile};
use crate::engine::Progress;
use crate::engine::batch::Batch;
use crate::error::{Error, Note, Result};
use crate::lanes::Vectors;
use crate::lang::Product;
use crate::metric::Key;
use crate::program::Operand;
use crate::program::luck::Luck;
use crate::scenario::{DAYS_IN_YEAR, Group, Population, Scenario};
use crate::stats::Spread;
use crate::study::checks::{check_scenario, unread_settings};

const FEWEST_WORLDS: u64 = 200;

/// What is followed from year to year.
#[derive(Clone, Debug, PartialEq)]
pub enum Quantity {
    Metric(Key),
    /// The items of one kind, from all steps.
    Made(Product),
    InCirculation,
    FlawedInCirculation,
}

pub struct Series {
    pub quantity: Quantity,
    /// Of its rows in the table, if it has any.
    pub name: Option<String>,
    /// One for each year, one for `after` and one for `all`.
    pub figures: Vec<Spread>,
}

pub struct Outlook {
    pub population: Population,
    pub worlds: u64,
    /// Those of each group, and then, if there are several, those of all together.
    pub groups: Vec<Vec<Series>>,
    pub notes: Vec<Note>,
}

/// A world's series, each with its group.
#[derive(Default)]
struct Register(Vec<(usize, Series)>);

impl Register {
    fn position(&mut self, group: usize, quantity: Quantity, name: Option<&str>) -> usize {
        if let Some(known) = self.0.iter().position(|(owner, series)| *owner == group && series.quantity == quantity) {
            return known;
        }
        self.0.push((group, Series { quantity, name: name.map(String::from), figures: Vec::new() }));
        self.0.len() - 1
    }

    /// The series of these groups that a total adds to.
    fn fed_by(&mut self, Reported { metric, .. }: &Reported, compiled: &Compiled, groups: &[usize]) -> Vec<usize> {
        let mut positions = Vec::new();
        for group in groups {
            positions.push(self.position(*group, Quantity::Metric(metric.key.clone()), Some(&metric.name)));
            if let Some(product) = compiled.layout.product(&metric.key) {
                positions.push(self.position(*group, Quantity::Made(product), None));
            }
        }
        positions
    }

    fn stock(&mut self, group: usize) -> Stock {
        Stock {
            sound: self.position(group, Quantity::Made(Product::Sound), None),
            flawed: self.position(group, Quantity::Made(Product::Flawed), None),
            items: self.position(group, Quantity::InCirculation, Some("in_circulation")),
            flawed_items: self.position(group, Quantity::FlawedInCirculation, Some("cursed_in_circulation")),
        }
    }
}

pub fn outlook(population: Population, progress: &Progress) -> Result<Outlook> {
    let (years, groups) = (population.years as usize, &population.groups);
    let worlds = (population.careers / population.people()).max(FEWEST_WORLDS);
    let in_group = |group: &Group, error: Error| {
        if groups.len() > 1 { error.hint(format!("this is in the group `{}`", group.name)) } else { error }
    };
    let (mut programs, mut notes) = (Vec::new(), Vec::new());
    for group in groups {
        programs.push(prepare(&population, group, &mut notes).map_err(|error| in_group(group, error))?);
    }
    let vectors = Vectors::chosen()?;
    let (mut register, mut cohorts) = (Register::default(), Vec::new());
    // With one group, all groups together are that group, and are not worked out twice.
    let everyone = if groups.len() == 1 { 0 } else { groups.len() };
    for (index, (group, compiled)) in groups.iter().zip(&programs).enumerate() {
        let batch = Batch::new(&compiled.program, Luck::new(population.seed).of_part(&group.name), vectors);
        batch.single().career(1, &mut ()).map_err(|error| in_group(group, error))?;
        let owners = if index == everyone { vec![index] } else { vec![index, everyone] };
        // An outcome that cannot happen has its rows too.
        for total in compiled.layout.yearly() {
            register.fed_by(total, compiled, &owners);
        }
        let feeds = compiled.noted().map(|total| register.fed_by(total, compiled, &owners)).collect();
        cohorts.push(Cohort { people: group.count, batch, feeds });
    }
    let stocks = (0..=everyone).map(|group| register.stock(group)).collect();
    let world = World { cohorts: &cohorts, years, series: register.0.len(), stocks, kept: 1.0 - population.attrition };
    progress.expect(worlds.saturating_mul(population.people()));
    let spreads = world.spreads(worlds, vectors, progress)?;
    let mut groups: Vec<Vec<Series>> = (0..=everyone).map(|_| Vec::new()).collect();
    for ((group, series), figures) in register.0.into_iter().zip(spreads.chunks(years + 2)) {
        groups[group].push(Series { figures: figures.to_vec(), ..series });
    }
    Ok(Outlook { population, worlds, groups, notes })
}

/// The group's program. What the user should know of it goes in `notes`.
fn prepare(population: &Population, group: &Group, notes: &mut Vec<Note>) -> Result<Compiled> {
    let scenario = Scenario { days: Some(population.years as f64 * DAYS_IN_YEAR), ..group.scenario.clone() };
    check_scenario(&scenario)?;
    let compiled = compile(&scenario, Purpose::Yearly)?;
    notes.extend(unread_settings(&scenario, &compiled));
    if let Some(stop) = &scenario.stop {
        notes.push(Note::new(format!("Each of `{}` retires once `{}` holds.", group.name, stop.text())));
    }
    for step in &compiled.layout.steps {
        for (reason, _) in step.reasons.iter().filter(|(_, count)| compiled.program.outputs[*count] != Operand::ZERO) {
            notes.push(Note::new(format!("Some of `{}` may be unable at `{}`: {reason}.", group.name, step.label)));
        }
    }
    Ok(compiled)
}
