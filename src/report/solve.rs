//! The report of `solve`.

use super::chart::{Chart, Line, Lines, Plot, Point};
use super::figures::{self, unit};
use super::{Block, Grid, Report, Table};
use crate::scenario::Method;
use crate::stats::Estimate;
use crate::study::solve::Solved;
use crate::text::{count, list, number, significant};

pub const FILES: [&str; 2] = ["solve.csv", "search"];

impl Solved {
    fn value_text(&self, value: f64) -> String {
        let digits = if self.method == Method::Exact { 6 } else { 4 };
        if self.percent { format!("{}%", significant(value * 100.0, digits)) } else { significant(value, digits) }
    }

    fn amount(&self, estimate: Estimate) -> String {
        if self.measure.is_share() {
            figures::percent(estimate)
        } else {
            figures::with_margin(estimate) + unit(&self.measure.name)
        }
    }

    /// The answer in a sentence.
    pub fn sentence(&self) -> String {
        let (setting, metric) = (&self.setting, &self.measure.name);
        let goal = if self.measure.is_share() {
            format!("{}%", number(self.goal * 100.0))
        } else {
            number(self.goal) + unit(metric)
        };
        let answers = list(
            self.answers.iter().map(|(value, estimate)| {
                format!("{} at {setting}={}", self.amount(*estimate), self.value_text(*value))
            }),
            "and",
        );
        match (self.is_reached, &self.answers[..]) {
            (false, _) => format!("A goal of {goal} for `{metric}` is out of reach. The nearest is {answers}."),
            (true, [(value, estimate)]) => format!(
                "{setting}={} meets the goal of {goal}: `{metric}` is then {}{}.",
                self.value_text(*value),
                self.amount(*estimate),
                if self.measure.percentile.is_some() { ", since a percentile moves in steps" } else { "" }
            ),
            (true, _) => format!("The goal of {goal} lies between two neighbours: `{metric}` is {answers}."),
        }
    }
}

pub fn report(solved: &Solved) -> Report {
    let Solved { scenario, setting, measure, answers, tried, .. } = solved;
    let method = match solved.method {
        Method::Exact => figures::method(scenario, None),
        _ => format!(
            "{}; after {}, the answer was measured again on seed {}",
            figures::method(scenario, Some(scenario.careers)),
            count(tried.len() as u64, "trial run"),
            scenario.seed.wrapping_add(1)
        ),
    };
    let mut report = Report::new(format!("{}: solving for {setting}", scenario.title), method);
    let rows = answers.iter().map(|(value, estimate)| {
        vec![setting.into(), (*value).into(), (&measure.name).into(), estimate.mean.into(), estimate.error.into()]
    });
    report.tables.push(Table {
        rows: rows.collect(),
        ..Table::new("solve", ["setting", "value", "metric", "mean", "std_error"])
    });
    report.settings = scenario.to_toml();
    let points = tried
        .iter()
        .map(|(_, result)| result.map(|estimate| Point { value: estimate.mean, band: estimate.interval() }))
        .collect();
    let positions = tried.iter().map(|(value, _)| (*value, solved.value_text(*value))).collect();
    let lines = vec![Line { name: measure.name.clone(), points }];
    let plot = Plot::Lines(Lines {
        x_title: setting.clone(),
        y_title: measure.name.clone(),
        positions,
        percent: measure.is_share(),
        lines,
        levels: vec![solved.goal],
    });
    let rows =
        answers.iter().map(|(value, estimate)| vec![solved.value_text(*value), solved.amount(*estimate)]).collect();
    report.blocks = vec![
        Block::Lead(solved.sentence()),
        Block::Grid(Grid { rows, ..Grid::new(&[setting, &measure.name], 0..2) }).detail(),
        Block::Chart(Chart { name: "search", title: "The values that were tried, and the goal".into(), plot }),
    ];
    report
}
