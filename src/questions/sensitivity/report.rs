//! The report of `sensitivity`.

use super::moves::{Direction, Move};
use super::study::{Effect, Effects, Moved};
use crate::report::chart::{Arrangement, Bar, Bars, Chart, Plot};
use crate::report::figures::{self, rough_percent};
use crate::report::{About, Block, Cell, Grid, Report, Table};
use crate::text::{quoted_list, rough};

const MOST_ROWS: usize = 16;

impl Effects {
    /// Those that make a difference, the largest first.
    fn moving(&self) -> impl Iterator<Item = (&Effect, Moved)> {
        let results = self.all.iter().filter_map(|effect| Some((effect, *effect.result.as_ref().ok()?)));
        results.filter(|(_, moved)| moved.difference.mean != 0.0)
    }

    /// The settings whose every move leaves the measure as it is.
    fn idle_settings(&self) -> Vec<&str> {
        let is_idle = |setting: &&str| {
            let mut own = self.all.iter().filter(|effect| effect.of.setting == *setting);
            own.all(|effect| effect.result.as_ref().is_ok_and(|moved| moved.difference.mean == 0.0))
        };
        let mut idle: Vec<&str> = self.all.iter().map(|effect| effect.of.setting.as_str()).filter(is_idle).collect();
        idle.dedup();
        idle
    }
}

pub fn report(about: &About, effects: &Effects) -> Report {
    let title = format!("{}: what moves {}", about.title, effects.measure.name);
    let mut report = about.report(title, about.method.clone());
    report.tables.push(table(effects));
    report.add(Block::Lead(lead(effects)));
    report.add(Block::Chart(chart(effects)));
    report.add_grid(grid(effects), MOST_ROWS, "sensitivity");
    let failures = effects.all.iter().filter_map(|effect| Some((&effect.of, effect.result.as_ref().err()?)));
    for (Move { setting, value, .. }, error) in failures.take(MOST_ROWS) {
        report.add_text(format!("With `{setting}` at `{value}` there is no result: {error}."));
    }
    let inabilities = effects.moving().filter_map(|(effect, _)| Some((&effect.of, effect.inability.as_ref()?)));
    for (Move { setting, value, .. }, inability) in inabilities.take(MOST_ROWS) {
        report.add_text(format!("With `{setting}` at `{value}`, {inability}."));
    }
    let idle = effects.idle_settings();
    if !idle.is_empty() {
        report.add_text(format!("These make no difference to it: {}.", quoted_list(idle, "and")));
    }
    report
}

fn lead(effects: &Effects) -> String {
    let measure = &effects.measure;
    let (metric, usual) = (&measure.name, figures::amount(measure, effects.base));
    match effects.moving().next() {
        Some((Effect { of: Move { setting, value, .. }, .. }, moved)) => {
            format!(
                "`{setting}` matters most: at `{value}`, `{metric}` is {}, not {usual}.",
                figures::amount(measure, moved.value)
            )
        }
        None => format!("No rule or state moves `{metric}` from {usual}."),
    }
}

fn grid(effects: &Effects) -> Grid {
    let measure = &effects.measure;
    let row = |(effect, Moved { value, difference }): (&Effect, Moved)| {
        let difference = figures::difference(difference, measure.is_share());
        vec![effect.of.setting.clone(), effect.of.value.clone(), figures::amount(measure, value), difference]
    };
    Grid::new(&["setting", "moved to", &measure.name, "difference"], 2..4).with_rows(effects.moving().map(row))
}

fn chart(effects: &Effects) -> Chart {
    let measure = &effects.measure;
    let mut rows: Vec<(String, Vec<Bar>)> = Vec::new();
    for (Effect { of, .. }, moved) in effects.moving() {
        let value = moved.difference.mean;
        let amount = if measure.is_share() { rough_percent(value) } else { rough(value, 2) };
        let label = if of.direction == Direction::Switched { format!("{}: {amount}", of.value) } else { amount };
        let bar = Bar { series: of.direction as usize, value, label };
        match rows.iter_mut().find(|(setting, _)| *setting == of.setting) {
            Some((_, bars)) => bars.push(bar),
            None => rows.push((of.setting.clone(), vec![bar])),
        }
    }
    let bars = Bars {
        axis_title: format!("change in {}, from {}", measure.name, figures::amount(measure, effects.base)),
        percent: measure.is_share(),
        arrangement: Arrangement::Opposed,
        series: [("moved down", 0), ("moved up", 1), ("switched", 2)].map(|(name, shade)| (name.into(), shade)).into(),
        rows,
        marks: Vec::new(),
    };
    Chart { name: "tornado", title: format!("What moves {}", measure.name), plot: Plot::Bars(bars) }
}

fn table(effects: &Effects) -> Table {
    let reason = |effect: &Effect| effect.result.as_ref().err().map(ToString::to_string).or(effect.inability.clone());
    let has_reasons = effects.all.iter().any(|effect| reason(effect).is_some());
    let mut columns = vec!["setting", "value", "metric", "mean", "difference", "std_error"];
    if has_reasons {
        columns.push("reason");
    }
    let row = |effect: &Effect| {
        let moved = effect.result.as_ref().ok();
        let mut row = Vec::from([&effect.of.setting, &effect.of.value, &effects.measure.name].map(Cell::from));
        row.push(moved.map(|moved| moved.value.mean).into());
        row.push(moved.map(|moved| moved.difference.mean).into());
        row.push(moved.and_then(|moved| moved.difference.error).into());
        if has_reasons {
            row.push(reason(effect).as_ref().into());
        }
        row
    };
    Table::new("sensitivity", columns).with_rows(effects.all.iter().map(row))
}
