//! The report of `sensitivity`.

use super::chart::{Arrangement, Bar, Bars, Chart, Plot};
use super::figures::{self, rough, rough_percent};
use super::{Block, Cell, Grid, Report, Table};
use crate::stats::Estimate;
use crate::study::sensitivity::{Direction, Effect, Sensitivity};
use crate::text::quoted_list;

pub const FILES: [&str; 2] = ["sensitivity.csv", "tornado"];
const MOST_ROWS: usize = 16;

pub fn report(study: &Sensitivity) -> Report {
    let Sensitivity { scenario, measure, base, effects, .. } = study;
    let mut report = Report::new(
        format!("{}: what moves {}", scenario.title, measure.name),
        figures::method(scenario, study.careers),
    );
    (report.tables, report.settings) = (vec![table(study)], scenario.to_toml());
    let show = |estimate| figures::amount(measure, estimate);
    let moving: Vec<(&Effect, Estimate, Estimate)> = effects
        .iter()
        .filter_map(|effect| effect.result.as_ref().ok().map(|(value, change)| (effect, *value, *change)))
        .filter(|(.., change)| change.mean != 0.0)
        .collect();
    report.blocks.push(Block::Lead(match moving.first() {
        Some((effect, value, _)) => format!(
            "`{}` matters most: at `{}`, `{}` is {}, not {}.",
            effect.setting,
            effect.value,
            measure.name,
            show(*value),
            show(*base)
        ),
        None => format!("No rule or state moves `{}` from {}.", measure.name, show(*base)),
    }));
    let mut rows: Vec<(String, Vec<Bar>)> = Vec::new();
    let mut grid = Grid::new(&["setting", "moved to", &measure.name, "difference"], 2..4);
    for (effect, value, change) in &moving {
        let row = rows.iter().position(|(setting, _)| *setting == effect.setting).unwrap_or(rows.len());
        rows.extend((row == rows.len()).then(|| (effect.setting.clone(), Vec::new())));
        let amount = if measure.is_share() { rough_percent(change.mean) } else { rough(change.mean, 2) };
        let label =
            if effect.direction == Direction::Switched { format!("{}: {amount}", effect.value) } else { amount };
        rows[row].1.push(Bar { series: effect.direction as usize, value: change.mean, label });
        let difference = figures::change(if measure.is_share() { change.scaled(100.0) } else { *change })
            + if measure.is_share() { " points" } else { "" };
        grid.rows.push(vec![effect.setting.clone(), effect.value.clone(), show(*value), difference]);
    }
    let series = [("moved down", 0), ("moved up", 1), ("switched", 2)].map(|(name, shade)| (name.into(), shade)).into();
    let axis_title = format!("change in {}, from {}", measure.name, show(*base));
    let bars = Bars {
        axis_title,
        percent: measure.is_share(),
        arrangement: Arrangement::Opposed,
        series,
        rows,
        marks: Vec::new(),
    };
    report.blocks.push(Block::Chart(Chart {
        name: "tornado",
        title: format!("What moves {}", measure.name),
        plot: Plot::Bars(bars),
    }));
    report.blocks.extend(grid.cut_to(MOST_ROWS, "--format csv"));
    for (effect, error) in
        effects.iter().filter_map(|effect| Some((effect, effect.result.as_ref().err()?))).take(MOST_ROWS)
    {
        report
            .blocks
            .push(Block::Text(format!("With `{}` at `{}` there is no result: {error}.", effect.setting, effect.value)));
    }
    for (effect, inability) in
        moving.iter().filter_map(|(effect, ..)| Some((effect, effect.inability.as_ref()?))).take(MOST_ROWS)
    {
        report.blocks.push(Block::Text(format!("With `{}` at `{}`, {inability}.", effect.setting, effect.value)));
    }
    let mut idle: Vec<&str> = effects.iter().map(|effect| effect.setting.as_str()).collect();
    idle.retain(|setting| {
        effects
            .iter()
            .filter(|effect| effect.setting == *setting)
            .all(|effect| effect.result.as_ref().is_ok_and(|(_, change)| change.mean == 0.0))
    });
    idle.dedup();
    report.blocks.extend(
        (!idle.is_empty())
            .then(|| Block::Text(format!("These make no difference to it: {}.", quoted_list(idle, "and")))),
    );
    report
}

fn table(study: &Sensitivity) -> Table {
    let reason =
        study.effects.iter().any(|effect| effect.result.is_err() || effect.inability.is_some()).then_some("reason");
    let row = |effect: &Effect| {
        let (value, change) = effect.result.as_ref().ok().copied().unzip();
        let figures =
            [value.map(|value| value.mean), change.map(|change| change.mean), change.and_then(|change| change.error)]
                .map(Cell::from);
        let why = reason.map(|_| {
            effect.result.as_ref().err().map(ToString::to_string).or(effect.inability.clone()).as_ref().into()
        });
        [&effect.setting, &effect.value, &study.measure.name]
            .map(Cell::from)
            .into_iter()
            .chain(figures)
            .chain(why)
            .collect()
    };
    Table {
        rows: study.effects.iter().map(row).collect(),
        ..Table::new(
            "sensitivity",
            ["setting", "value", "metric", "mean", "difference", "std_error"].into_iter().chain(reason),
        )
    }
}
