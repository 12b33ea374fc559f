//! `economy`: a population over the years, in many worlds. A world is one career for everybody.

use super::run::{check_scenario, unread_settings};
use super::worlds::{Crew, Stock, World};
use crate::compile::{Compiled, Metric, Purpose, compile};
use crate::engine::Progress;
use crate::engine::batch::{Batch, Vectors};
use crate::error::{Error, Result};
use crate::program::Operand;
use crate::program::luck::Luck;
use crate::scenario::{DAYS_IN_YEAR, Economy, Group, Scenario};
use crate::stats::Spread;

pub const FEWEST_WORLDS: u64 = 200;
/// Sums over steps that the report needs and the table does not have.
pub const MADE: &str = "(made)";
pub const CURSED: &str = "(cursed)";
pub const STOCKS: [&str; 2] = ["in_circulation", "cursed_in_circulation"];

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
    for (index, (group, compiled)) in economy.groups.iter().zip(&programs).enumerate() {
        let batch = Batch::new(&compiled.program, Luck::new(economy.seed).of_part(&group.name), vectors);
        batch.single().career(1, &mut ()).map_err(|error| in_group(group, error))?;
        let mut feeds = |metric: &Metric| -> Vec<usize> {
            let sums = [(".made", MADE), (".cursed", CURSED)].into_iter();
            let sum = sums.filter(|(outcome, _)| metric.name.ends_with(outcome)).map(|(_, sum)| sum);
            let names = std::iter::once(metric.name.as_str()).chain(sum);
            names
                .flat_map(|name| [index, all].into_iter().take(everyone.min(2)).map(move |group| (group, name)))
                .map(|(group, name)| series.index(group, name))
                .collect()
        };
        // An outcome that cannot happen has its rows too.
        compiled.layout.yearly().for_each(|metric| drop(feeds(metric)));
        crews.push(Crew { people: group.count, batch, feeds: compiled.noted().map(feeds).collect() });
    }
    let stock = |group| {
        let [made, cursed, items, cursed_items] =
            [MADE, CURSED, STOCKS[0], STOCKS[1]].map(|name| series.index(group, name));
        Stock { made, cursed, items, cursed_items }
    };
    let stocks = (0..=all).map(stock).collect();
    let world = World { crews: &crews, years, series: series.0.len(), stocks, kept: 1.0 - economy.attrition };
    progress.expect(worlds.saturating_mul(economy.people()));
    let spreads = world.spreads(worlds, vectors, progress)?;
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

/// The group's program. What the user should know of it goes in `notes`.
fn prepare(economy: &Economy, group: &Group, notes: &mut Vec<String>) -> Result<Compiled> {
    let scenario = Scenario { days: Some(economy.years as f64 * DAYS_IN_YEAR), ..group.scenario.clone() };
    check_scenario(&scenario)?;
    let compiled = compile(&scenario, Purpose::Yearly)?;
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
    Ok(compiled)
}
