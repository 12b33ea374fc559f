//! The report of one run or roll.

use polars::prelude::DataFrame;

use super::chart::{Arrangement, Bar, Bars, Chart, Histogram, Plot};
use super::figures::{self, GAP, rough, rough_percent, unit};
use super::{Block, Cell, Grid, Report, Table};
use crate::compile::{MetricKind, StepLayout};
use crate::error::Result;
use crate::scenario::Record;
use crate::stats::{Estimate, Figure, Row, Summary};
use crate::study::run::Run;
use crate::text::{capitalised, list, number, significant};

pub const FILES: [&str; 10] = [
    "summary.csv",
    "rates.csv",
    "run.json",
    "gold",
    "days",
    "profit",
    "value",
    "outcomes",
    "gold-by-step",
    "days-by-step",
];
pub const SUMMARY_COLUMNS: [&str; 12] =
    ["metric", "mean", "std_error", "std_dev", "min", "p5", "p25", "p50", "p75", "p95", "p99", "max"];
const MOST_OUTCOME_ROWS: usize = 24;
const MOST_STEP_ROWS: usize = 10;
const REST: &str = "--format table";

impl Run {
    /// The rows of `summary.csv`.
    pub fn summary_table(&self) -> Result<DataFrame> {
        summary_table(&self.summary).to_frame()
    }

    /// The rows of `rates.csv`.
    pub fn rates_table(&self) -> Result<DataFrame> {
        rates_table(&self.summary).to_frame()
    }
}

pub fn summary_row(row: &Row) -> impl Iterator<Item = Cell> {
    std::iter::once(Cell::from(&row.name)).chain(row.values.map(Cell::from))
}

fn summary_table(summary: &Summary) -> Table {
    Table {
        rows: summary.figures.iter().map(|figure| summary_row(&Row::of(figure)).collect()).collect(),
        ..Table::new("summary", SUMMARY_COLUMNS)
    }
}

/// One outcome of one step.
struct Outcome<'s> {
    step: &'s StepLayout,
    name: &'s str,
    is_success: bool,
    count: &'s Figure,
    rate: &'s Figure,
}

fn outcomes(summary: &Summary) -> impl Iterator<Item = Outcome<'_>> {
    summary.steps.iter().flat_map(move |step| {
        step.outcomes.iter().filter_map(move |(name, is_success)| {
            Some(Outcome {
                step,
                name,
                is_success: *is_success,
                count: summary.of_step(step, name)?,
                rate: summary.of_step(step, &format!("{name}_rate"))?,
            })
        })
    })
}

impl Outcome<'_> {
    fn ever(&self) -> Option<f64> {
        self.count.total.as_ref()?.nonzero
    }

    fn was_seen(&self) -> bool {
        self.count.estimate.is_some_and(|count| count.mean > 0.0)
    }
}

fn rates_table(summary: &Summary) -> Table {
    let columns = [
        "metric",
        "step",
        "outcome",
        "rate",
        "std_error",
        "low",
        "high",
        "at_least_once",
        "at_least_once_low",
        "at_least_once_high",
    ];
    let row = |outcome: Outcome| {
        let (rate, (low, high)) = (outcome.rate.estimate, outcome.rate.interval.unzip());
        let (ever_low, ever_high) = outcome.ever().map(|share| summary.nonzero_interval(share)).unzip();
        let figures = [
            rate.map(|rate| rate.mean),
            rate.and_then(|rate| rate.error),
            low,
            high,
            outcome.ever(),
            ever_low,
            ever_high,
        ];
        [outcome.rate.name.as_str(), &outcome.step.label, outcome.name]
            .map(Cell::from)
            .into_iter()
            .chain(figures.map(Cell::from))
            .collect()
    };
    Table { rows: outcomes(summary).map(row).collect(), ..Table::new("rates", columns) }
}

pub fn report(run: &Run) -> Report {
    let Run { scenario, summary, .. } = run;
    let mut report = Report::new(&scenario.title, figures::method_of_run(scenario, summary));
    report.notes = run.notes.iter().cloned().chain(warnings(summary)).collect();
    report.tables =
        [summary_table(summary)].into_iter().chain(scenario.value.is_none().then(|| rates_table(summary))).collect();
    report.attachments.push(("run.json", Record { scenario: scenario.clone(), method: run.method.clone() }.to_json()));
    report.settings = if scenario.value.is_none() { scenario.to_toml() } else { format!("seed = {}", scenario.seed) };
    let blocks = &mut report.blocks;
    blocks.push(Block::Lead(lead(summary)));
    let mut histograms = ["value", "gold", "days", "profit"]
        .into_iter()
        .filter_map(|metric| histogram(summary, metric))
        .map(Block::Chart);
    blocks.extend(histograms.next());
    blocks.push(Block::Grid(totals(summary)));
    blocks.extend(asked(summary).cut_to(usize::MAX, REST));
    blocks.extend(summary.figure("value").map(odds_of_each_value).into_iter().flatten());
    blocks.extend(histograms);
    if !summary.steps.is_empty() {
        blocks.push(Block::Heading("Outcomes".into()).detail());
        blocks.extend(outcome_grid(summary).cut_to(MOST_OUTCOME_ROWS, REST));
        blocks.extend(outcome_chart(summary).map(Block::Chart));
        blocks.push(Block::Heading("Where the gold and the days go".into()).detail());
        blocks.extend(step_grid(summary).cut_to(MOST_STEP_ROWS, REST));
        blocks.extend(
            [("gold", "gold-by-step"), ("days", "days-by-step")]
                .map(|(ledger, name)| Block::Chart(share_chart(summary, ledger, name))),
        );
        blocks.extend(
            [Block::Heading("Every figure".into()), Block::Grid(spread_grid(summary.figures.iter()))]
                .map(Block::detail),
        );
    }
    report
}

fn warnings(summary: &Summary) -> Vec<String> {
    let unsettled: Vec<String> = summary
        .figures
        .iter()
        .filter(|figure| figure.unsettled && figure.kind.is_some())
        .map(|figure| format!("`{}`", figure.name))
        .take(6)
        .collect();
    let unsettled = (!unsettled.is_empty()).then(|| {
        format!("The mean of {} has not settled: one career can outweigh a great many others, so it is unsettled whatever its error says. Go by the percentiles.", list(unsettled, "and"))
    });
    let unable = summary
        .unable
        .iter()
        .take(6)
        .map(|(step, reason, times)| format!("`{step}` is unable {} times a career: {reason}.", rough(*times, 3)));
    let too_many: Vec<String> = summary
        .figures
        .iter()
        .filter(|figure| {
            summary.careers.is_none()
                && figure.kind.is_some_and(|kind| kind != MetricKind::Share)
                && figure.percentile(0.5).is_none()
        })
        .map(|figure| format!("`{}`", figure.name))
        .collect();
    let too_many = (!too_many.is_empty()).then(|| {
        format!(
            "There are too many possible values of {} for exact percentiles; the means are exact.",
            list(too_many, "and")
        )
    });
    unsettled.into_iter().chain(unable).chain(too_many).collect()
}

fn lead(summary: &Summary) -> String {
    let mean = |name: &str| {
        let figure = summary.figure(name)?;
        Some(if figure.unsettled {
            format!("an unsettled {}", rough(figure.estimate?.mean, 2))
        } else {
            figures::mean(figure.estimate?)
        })
    };
    if let Some(value) = summary.figure("value") {
        return format!("The mean is {}.", figures::figure(value));
    }
    let mut lead = format!(
        "On average a career costs {} gp and takes {} days",
        mean("gold").unwrap_or_default(),
        mean("days").unwrap_or_default()
    );
    lead += &match mean("profit") {
        Some(profit) if profit.starts_with('-') => format!(", for a loss of {} gp.", &profit[1..]),
        Some(profit) => format!(", for a profit of {profit} gp."),
        None => ".".into(),
    };
    let makes: Vec<&StepLayout> =
        summary.steps.iter().filter(|step| step.outcomes.iter().any(|(name, _)| name == "made")).collect();
    let tries: f64 = makes.iter().map(|step| summary.mean(&format!("{}.tries", step.label))).sum();
    let mut mishaps: Vec<(&str, f64)> = Vec::new();
    for outcome in outcomes(summary).filter(|outcome| {
        !outcome.is_success && outcome.was_seen() && makes.iter().any(|step| step.label == outcome.step.label)
    }) {
        let index = mishaps.iter().position(|(name, _)| *name == outcome.name).unwrap_or(mishaps.len());
        mishaps.extend((index == mishaps.len()).then_some((outcome.name, 0.0)));
        mishaps[index].1 += summary.mean(&outcome.count.name) / tries;
    }
    if !mishaps.is_empty() {
        let shares =
            mishaps.iter().take(4).map(|(name, share)| format!("{} {}", rough_percent(*share), name.replace('_', " ")));
        lead += &format!(" Tries at making something end {}.", list(shares, "and"));
    }
    lead
}

fn spread_grid<'f>(figures: impl Iterator<Item = &'f Figure>) -> Grid {
    let row = |figure: &Figure| {
        let spread = [0.05, 0.5, 0.95]
            .map(|share| if figure.is_share { GAP.into() } else { figures::percentile(figure, share) });
        [figure.name.clone(), figures::figure(figure)].into_iter().chain(spread).collect()
    };
    Grid { rows: figures.map(row).collect(), ..Grid::new(&["per career", "mean", "5%", "median", "95%"], 1..5) }
}

fn totals(summary: &Summary) -> Grid {
    let is_total = |figure: &&Figure| {
        matches!(figure.kind, Some(MetricKind::Value | MetricKind::Ledger | MetricKind::Profit | MetricKind::Final))
    };
    let mut totals: Vec<&Figure> = summary.figures.iter().filter(is_total).collect();
    totals.retain(|figure| {
        matches!(figure.name.as_str(), "value" | "gold" | "days") || figure.estimate != Some(Estimate::exact(0.0))
    });
    totals.sort_by_key(|figure| !matches!(figure.name.as_str(), "value" | "gold" | "days" | "earned" | "profit"));
    let mut grid = spread_grid(totals.into_iter());
    if summary.steps.is_empty() {
        grid.headers[0].clear();
    }
    grid
}

fn asked(summary: &Summary) -> Grid {
    let asks = summary.figures.iter().filter(|figure| figure.kind == Some(MetricKind::Ask));
    Grid {
        rows: asks.map(|ask| vec![ask.name.clone(), figures::figure(ask)]).collect(),
        ..Grid::new(&["condition", "chance"], 1..2)
    }
}

/// For a roll with few results: the chance of each, and of at least that much.
fn odds_of_each_value(value: &Figure) -> Vec<Block> {
    let Some(distribution) = value.total.as_ref().and_then(|total| total.distribution.as_ref()) else {
        return Vec::new();
    };
    let likely: Vec<(f64, f64)> = distribution
        .points
        .iter()
        .map(|(value, weight)| (*value, weight / distribution.total))
        .filter(|(_, share)| *share > 1e-5)
        .collect();
    if !(2..=40).contains(&likely.len()) {
        return Vec::new();
    }
    let highest = likely.iter().map(|(_, share)| *share).fold(0.0, f64::max);
    let is_exact = value.estimate.is_some_and(|estimate| estimate.error == Some(0.0));
    let percent = |share: f64| {
        figures::percent(Estimate {
            mean: share,
            error: Some(if is_exact { 0.0 } else { (share * (1.0 - share) / distribution.total).max(0.0).sqrt() }),
        })
    };
    let row = |(value, share): &(f64, f64)| {
        vec![
            number(*value),
            percent(*share),
            percent(distribution.share_where(|other| other >= *value)),
            "█".repeat((40.0 * share / highest).round() as usize),
        ]
    };
    vec![Block::Grid(Grid {
        rows: likely.iter().map(row).collect(),
        ..Grid::new(&["value", "chance", "at least", ""], 0..3)
    })]
}

/// An outcome that never came is shown only if it is a curse, where that is worth knowing.
fn outcome_grid(summary: &Summary) -> Grid {
    let mut grid = Grid::new(&["step", "outcome", "share of tries", "per career", "careers that meet it"], 2..5);
    let mut previous = "";
    for outcome in outcomes(summary)
        .filter(|outcome| outcome.was_seen() || outcome.name == "cursed" && outcome.rate.estimate.is_some())
    {
        let step = if std::mem::replace(&mut previous, &outcome.step.label) == outcome.step.label {
            ""
        } else {
            &outcome.step.label
        };
        let ever = outcome.ever().map_or(GAP.into(), |share| {
            if share > 0.9995 && share < 1.0 {
                "over 99.9%".into()
            } else {
                format!("{}%", significant(share * 100.0, if share > 0.9 { 3 } else { 2 }))
            }
        });
        let is_only = outcome.step.outcomes.len() == 1;
        let rate = if is_only { "100%".into() } else { figures::figure(outcome.rate) };
        grid.rows.push(vec![
            step.into(),
            outcome.name.into(),
            rate,
            outcome.count.estimate.map_or(GAP.into(), figures::with_margin),
            ever,
        ]);
    }
    grid
}

fn step_grid(summary: &Summary) -> Grid {
    let row = |step: &StepLayout| {
        let figures = ["tries", "gold_per_success", "days_per_success"]
            .map(|what| summary.of_step(step, what).map_or(GAP.into(), figures::figure));
        std::iter::once(step.label.clone()).chain(figures).collect()
    };
    Grid {
        rows: summary.steps.iter().map(row).collect(),
        ..Grid::new(&["step", "tries", "gold per success", "days per success"], 1..4)
    }
}

fn histogram(summary: &Summary, metric: &'static str) -> Option<Chart> {
    let figure = summary.figure(metric)?;
    let (distribution, estimate) = (figure.total.as_ref()?.distribution.as_ref()?, figure.estimate?);
    let mut marks = vec![(estimate.mean, format!("mean {}", figures::mean(estimate)))];
    marks.extend([(0.05, "5%"), (0.5, "median"), (0.95, "95%")].map(|(share, name)| {
        (distribution.percentile(share), format!("{name}: {}", figures::percentile(figure, share)))
    }));
    let (title, axis) = match metric {
        "gold" => ("Gold spent in a career", "gold (gp)"),
        "days" => ("Days that a career takes", "days"),
        "profit" => ("Profit in a career", "profit (gp)"),
        _ => ("How the roll comes out", "value"),
    };
    Some(Chart {
        name: metric,
        title: title.into(),
        plot: Plot::Histogram(Histogram::new(metric, axis.into(), distribution, marks)),
    })
}

/// Successes are cool, curses vermilion, and other failures warm or grey.
fn outcome_chart(summary: &Summary) -> Option<Chart> {
    let (mut series, mut rows) = (Vec::<(String, usize)>::new(), Vec::<(String, Vec<Bar>)>::new());
    let (mut good, mut bad) = ([0, 2, 4, 10, 9].into_iter().cycle(), [6, 1, 5, 7, 8].into_iter().cycle());
    for outcome in outcomes(summary).filter(Outcome::was_seen) {
        let index = series.iter().position(|(name, _)| name == outcome.name).unwrap_or_else(|| {
            let shade = if outcome.name == "cursed" {
                Some(3)
            } else if outcome.is_success {
                good.next()
            } else {
                bad.next()
            };
            series.push((outcome.name.into(), shade.unwrap_or_default()));
            series.len() - 1
        });
        if rows.last().is_none_or(|(step, _)| *step != outcome.step.label) {
            rows.push((outcome.step.label.clone(), Vec::new()));
        }
        let share = outcome.rate.estimate?.mean;
        let label =
            if share > 0.25 { format!("{} {}", outcome.name, rough_percent(share)) } else { rough_percent(share) };
        rows.last_mut()?.1.push(Bar { series: index, value: share, label });
    }
    let bars = Bars {
        axis_title: "share of the step's tries".into(),
        percent: true,
        arrangement: Arrangement::Stacked,
        marks: Vec::new(),
        series,
        rows,
    };
    Some(Chart { name: "outcomes", title: "How each step's tries end".into(), plot: Plot::Bars(bars) })
}

fn share_chart(summary: &Summary, ledger: &str, name: &'static str) -> Chart {
    let (total, idle) = (summary.mean(ledger), if ledger == "days" { summary.mean("idle_days") } else { 0.0 });
    let share = |step: &StepLayout| {
        (step.label.clone(), summary.of_step(step, ledger).map_or(total - idle, |figure| summary.mean(&figure.name)))
    };
    let mut shares: Vec<(String, f64)> =
        summary.steps.iter().map(share).chain((idle > 0.0).then(|| ("(idle)".into(), idle))).collect();
    shares.sort_by(|a, b| b.1.total_cmp(&a.1));
    let row = |(step, value): (String, f64)| {
        let part = if total > 0.0 { format!(" ({})", rough_percent(value / total)) } else { String::new() };
        (step, vec![Bar { series: 0, value, label: format!("{}{}{part}", rough(value, 3), unit(ledger)) }])
    };
    let series = vec![(ledger.into(), usize::from(ledger == "gold"))];
    let bars = Bars {
        axis_title: format!("mean {ledger} in a career"),
        percent: false,
        arrangement: Arrangement::Opposed,
        marks: Vec::new(),
        series,
        rows: shares.into_iter().map(row).collect(),
    };
    Chart {
        name,
        title: capitalised(&format!("where the {ledger} {}", if ledger == "gold" { "goes" } else { "go" })),
        plot: Plot::Bars(bars),
    }
}
