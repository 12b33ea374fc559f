//! The report of `solve`.

use super::study::{Checked, Solved};
use super::trials::Answer;
use crate::error::{Error, ErrorKind, Note};
use crate::report::chart::{Chart, Line, Lines, Plot, Point};
use crate::report::{Block, Grid, Report, Table, figures};
use crate::scenario::Method;
use crate::stats::Estimate;
use crate::text::{count, list, number, significant};

impl Solved {
    /// With as many digits as it takes to tell it from the other answers.
    fn value_text(&self, value: f64) -> String {
        let text = |value: f64, digits| {
            if self.percent { format!("{}%", significant(value * 100.0, digits)) } else { significant(value, digits) }
        };
        let others = || self.checked.iter().map(|checked| checked.value).filter(|other| *other != value);
        let mut digits = if self.method == Method::Exact { 6 } else { 4 }..12;
        text(
            value,
            digits.find(|digits| others().all(|other| text(other, *digits) != text(value, *digits))).unwrap_or(12),
        )
    }

    fn amount(&self, estimate: Estimate) -> String {
        figures::in_a_grid(&self.measure, estimate) + &self.measure.metric.suffix()
    }

    fn goal_text(&self) -> String {
        if self.measure.is_share() {
            format!("{}%", number(self.goal * 100.0))
        } else {
            number(self.goal) + &self.measure.metric.suffix()
        }
    }

    fn amount_at(&self, value: f64) -> String {
        let checked = self.checked.iter().find(|checked| checked.value == value);
        checked.map_or("without a value".into(), |checked| self.amount(checked.estimate))
    }

    fn result_at(&self, value: f64) -> String {
        format!("{} at {}={}", self.amount_at(value), self.setting, self.value_text(value))
    }

    fn short(&self, answer: Answer) -> String {
        match answer {
            Answer::At(value) => format!("at {}", self.value_text(value)),
            Answer::Between(low, high) => format!("between {} and {}", self.value_text(low), self.value_text(high)),
            Answer::Along(low, high) => {
                format!("all the way from {} to {}", self.value_text(low), self.value_text(high))
            }
        }
    }

    /// The answer in a sentence or two.
    fn sentence(&self) -> String {
        let (setting, metric, goal) = (&self.setting, &self.measure.name, self.goal_text());
        let Some((first, others)) = self.answers.split_first() else {
            let values = || self.tried.iter().chain(&self.scouted).map(|(value, _)| *value);
            let [low, high] = [values().fold(f64::INFINITY, f64::min), values().fold(f64::NEG_INFINITY, f64::max)]
                .map(|end| self.value_text(end));
            let nearest = self.result_at(self.checked[0].value);
            return format!(
                "A goal of {goal} for `{metric}` is out of reach from {low} to {high}. The nearest is {nearest}."
            );
        };
        let sentence = match *first {
            Answer::At(value) => format!(
                "{setting}={} meets the goal of {goal}: `{metric}` is then {}{}.",
                self.value_text(value),
                self.amount_at(value),
                if self.measure.percentile.is_some() { ", since a percentile moves in steps" } else { "" }
            ),
            Answer::Between(low, high) => format!(
                "The goal of {goal} lies between two neighbours: `{metric}` is {} and {}.",
                self.result_at(low),
                self.result_at(high)
            ),
            Answer::Along(..) => format!("`{setting}` meets the goal of {goal} for `{metric}` {}.", self.short(*first)),
        };
        if others.is_empty() {
            return sentence;
        }
        format!(
            "{sentence} There are several answers: it is also met {}.",
            list(others.iter().map(|answer| self.short(*answer)), "and")
        )
    }
}

pub fn report(solved: &Solved) -> Report {
    let Solved { about, setting, measure, checked, tried, .. } = solved;
    let method = match solved.method {
        Method::Exact => about.method.clone(),
        _ => format!(
            "{}; after {}, the answer was measured again on seed {}",
            about.method,
            count(tried.len() as u64, "trial run"),
            about.seed.wrapping_add(1)
        ),
    };
    let method = solved.player.iter().fold(method, |method, player| format!("{method}; {}", player.goal.played()));
    let mut report = about.report(format!("{}: solving for {setting}", about.title), method);
    let rows = checked.iter().map(|Checked { value, estimate, .. }| {
        vec![setting.into(), (*value).into(), (&measure.name).into(), estimate.mean.into(), estimate.error.into()]
    });
    report.tables.push(Table::new("solve", ["setting", "value", "metric", "mean", "std_error"]).with_rows(rows));
    if solved.answers.is_empty() {
        report.failure = Some(Error::of_kind(ErrorKind::Failed, solved.sentence()));
    }
    if let Some((value, inability)) =
        checked.iter().find_map(|checked| Some((checked.value, checked.inability.as_ref()?)))
    {
        report.notes.push(Note::new(format!("At {setting}={}, {inability}.", solved.value_text(value))));
    }
    let rows =
        checked.iter().map(|checked| vec![solved.value_text(checked.value), solved.amount(checked.estimate)]).collect();
    report.blocks = vec![
        Block::Lead(solved.sentence()),
        Block::Grid(Grid { rows, ..Grid::new(&[setting, &measure.name], 0..2) }).detail(),
        Block::Chart(chart(solved)),
    ];
    report
}

/// The full runs, and the scouts that lie among them.
fn chart(solved: &Solved) -> Chart {
    let Solved { setting, measure, tried, scouted, .. } = solved;
    let is_among =
        |value: &f64| tried.first().zip(tried.last()).is_some_and(|(first, last)| (first.0..last.0).contains(value));
    let mut trials: Vec<_> =
        tried.iter().chain(scouted.iter().filter(|(value, _)| is_among(value) && solved.answers.len() != 1)).collect();
    trials.sort_by(|a, b| a.0.total_cmp(&b.0));
    trials.dedup_by_key(|(value, _)| *value);
    let points = trials
        .iter()
        .map(|(_, result)| result.map(|estimate| Point::new(estimate.mean, estimate.interval())))
        .collect();
    let plot = Plot::Lines(Lines {
        x_title: setting.clone(),
        y_title: measure.name.clone(),
        positions: trials.iter().map(|(value, _)| (*value, solved.value_text(*value))).collect(),
        percent: measure.is_share(),
        lines: vec![Line { name: measure.name.clone(), points }],
        levels: vec![solved.goal],
        marks: Vec::new(),
    });
    Chart { name: "search", title: "The values that were tried, and the goal".into(), plot }
}
