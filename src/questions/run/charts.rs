//! The charts of one run. Their files have the same names in every game.

use crate::lang::Product;
use crate::metric::{Account, Key, Kind};
use crate::report::chart::{Arrangement, Bar, Bars, Chart, Histogram, Plot};
use crate::report::figures::{self, rough_percent};
use crate::report::rows::OutcomeFigures;
use crate::stats::Summary;
use crate::text::{capitalised, rough};

/// Successes are cool, flawed items vermilion, and other failures warm or grey.
const SUCCESS_SHADES: [usize; 5] = [0, 2, 4, 10, 9];
const FLAW_SHADE: usize = 3;
const FAILURE_SHADES: [usize; 5] = [6, 1, 5, 7, 8];

pub fn histogram(summary: &Summary, key: &Key) -> Option<Chart> {
    let figure = summary.figure(key)?;
    let (metric, distribution, estimate) = (&figure.metric, figure.distribution()?, figure.estimate?);
    let mut marks = vec![(estimate.mean, format!("mean {}", figures::mean(estimate)))];
    for (share, name) in [(0.05, "5%"), (0.5, "median"), (0.95, "95%")] {
        marks.push((distribution.percentile(share), format!("{name}: {}", figures::percentile(figure, share))));
    }
    let (name, title) = match key.kind {
        Kind::Total(Account::Money) => ("gold", format!("{} spent in a career", capitalised(&metric.name))),
        Kind::Total(Account::Time) => ("days", format!("{} that a career takes", capitalised(&metric.name))),
        Kind::Profit => ("profit", "Profit in a career".into()),
        _ => ("value", "How the roll comes out".into()),
    };
    let histogram = Histogram::new(&metric.name, figures::axis_title(&metric.name, &metric.unit), distribution, marks);
    Some(Chart { name, title, plot: Plot::Histogram(histogram) })
}

pub fn outcomes(summary: &Summary) -> Option<Chart> {
    let mut series: Vec<(String, usize)> = Vec::new();
    let mut rows: Vec<(String, Vec<Bar>)> = Vec::new();
    let mut success_shades = SUCCESS_SHADES.into_iter().cycle();
    let mut failure_shades = FAILURE_SHADES.into_iter().cycle();
    for OutcomeFigures { step, outcome, rate, .. } in OutcomeFigures::all(summary).filter(OutcomeFigures::was_seen) {
        let index = series.iter().position(|(name, _)| *name == outcome.name).unwrap_or(series.len());
        if index == series.len() {
            let shade = match outcome.product {
                Some(Product::Flawed) => FLAW_SHADE,
                _ if outcome.is_success => success_shades.next()?,
                _ => failure_shades.next()?,
            };
            series.push((outcome.name.clone(), shade));
        }
        if rows.last().is_none_or(|(label, _)| **label != *step.label) {
            rows.push((step.label.to_string(), Vec::new()));
        }
        let share = rate.estimate?.mean;
        let label =
            if share > 0.25 { format!("{} {}", outcome.name, rough_percent(share)) } else { rough_percent(share) };
        rows.last_mut()?.1.push(Bar { series: index, value: share, label });
    }
    let axis_title = "share of the step's tries".into();
    let bars = Bars { axis_title, percent: true, arrangement: Arrangement::Stacked, marks: Vec::new(), series, rows };
    Some(Chart { name: "outcomes", title: "How each step's tries end".into(), plot: Plot::Bars(bars) })
}

pub fn by_step(summary: &Summary, account: Account) -> Option<Chart> {
    let metric = &summary.figure(&Key::of_career(Kind::Total(account)))?.metric;
    let (name, shade, idle) = match account {
        Account::Money => ("gold-by-step", 1, 0.0),
        Account::Time => ("days-by-step", 0, summary.mean(&Key::IDLE)),
    };
    let total = summary.mean(&metric.key);
    let mut parts = Vec::new();
    for step in &summary.steps {
        let part = summary.estimate(&step.key(Kind::Part(account))).map_or(total - idle, |part| part.mean);
        parts.push((step.label.to_string(), part));
    }
    if idle > 0.0 {
        parts.push(("(idle)".into(), idle));
    }
    parts.sort_by(|a, b| b.1.total_cmp(&a.1));
    let row = |(step, value): (String, f64)| {
        let share = if total > 0.0 { format!(" ({})", rough_percent(value / total)) } else { String::new() };
        (step, vec![Bar { series: 0, value, label: format!("{}{}{share}", rough(value, 3), metric.suffix()) }])
    };
    let bars = Bars {
        axis_title: format!("mean {} in a career", metric.name),
        percent: false,
        arrangement: Arrangement::Opposed,
        marks: Vec::new(),
        series: vec![(metric.name.clone(), shade)],
        rows: parts.into_iter().map(row).collect(),
    };
    let verb = if metric.name.ends_with('s') { "go" } else { "goes" };
    Some(Chart { name, title: format!("Where the {} {verb}", metric.name), plot: Plot::Bars(bars) })
}
