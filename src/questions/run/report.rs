//! The report of one run or roll.

use super::charts;
use crate::compile::StepLayout;
use crate::lang::{Product, Terms};
use crate::metric::{Account, Key, Kind};
use crate::report::figures::{self, GAP, rough_percent};
use crate::report::rows::{OutcomeFigures, rates_table, summary_table};
use crate::report::{Block, Grid, Report};
use crate::stats::{Estimate, Figure, Summary};
use crate::study::run::Run;
use crate::text::{list, number, rough, significant};

const MOST_OUTCOME_ROWS: usize = 24;
const MOST_STEP_ROWS: usize = 10;
/// Careers run well past their days if they are longer by this share.
const OVERRUN: f64 = 0.1;
/// He lives on what he finds outside the plan if that is this share of what he spends.
const LIVING_ON: f64 = 0.25;

pub fn report(run: &Run) -> Report {
    let Run { scenario, summary, method, .. } = run;
    let mut report = Report::new(&scenario.title, figures::method_of_run(scenario, summary)).about(scenario, method);
    report.notes = run.notes();
    report.tables.push(summary_table(summary));
    if scenario.value.is_none() {
        report.tables.push(rates_table(summary));
    }
    report.add(Block::Lead(lead(summary)));
    for surprise in surprises(summary) {
        report.asides.push(surprise.clone());
        report.add_text(surprise);
    }
    let mut histograms =
        Key::HEADLINES.iter().filter_map(|key| charts::histogram(summary, key)).collect::<Vec<_>>().into_iter();
    report.blocks.extend(histograms.next().map(Block::Chart));
    report.add(Block::Grid(totals(summary)));
    report.add_grid(asked(summary), usize::MAX, "summary");
    if let Some(odds) = summary.figure(&Key::VALUE).and_then(odds_of_each_value) {
        report.add(Block::Grid(odds));
    }
    report.blocks.extend(histograms.map(Block::Chart));
    if !summary.steps.is_empty() {
        add_steps(&mut report, summary);
    }
    report
}

fn add_steps(report: &mut Report, summary: &Summary) {
    let Terms { money, time, .. } = &summary.terms;
    report.add(Block::Heading("Outcomes".into()).detail());
    report.add_grid(outcome_grid(summary), MOST_OUTCOME_ROWS, "summary");
    report.blocks.extend(charts::outcomes(summary).map(Block::Chart));
    report.add(Block::Heading(format!("Where the {money} and the {time} go")).detail());
    report.add_grid(step_grid(summary), MOST_STEP_ROWS, "summary");
    report
        .blocks
        .extend(Account::BOTH.into_iter().filter_map(|account| charts::by_step(summary, account)).map(Block::Chart));
    report.add(Block::Heading("Every figure".into()).detail());
    report.add(Block::Grid(percentile_grid(summary.figures.iter())).detail());
}

fn lead(summary: &Summary) -> String {
    if let Some(value) = summary.figure(&Key::VALUE) {
        return format!("The mean is {}.", figures::figure(value));
    }
    let amount = |key: &Key| {
        let figure = summary.figure(key)?;
        let estimate = figure.estimate?;
        let mean = if figure.unsettled {
            format!("an unsettled {}", rough(estimate.mean, 2))
        } else {
            figures::mean(estimate)
        };
        Some(mean + &figure.metric.suffix())
    };
    let [money, time] = [Key::MONEY, Key::TIME].map(|key| amount(&key).unwrap_or_default());
    let mut lead = format!("On average a career costs {money} and takes {time}");
    lead += &match amount(&Key::PROFIT) {
        Some(profit) if profit.starts_with('-') => format!(", for a loss of {}.", &profit[1..]),
        Some(profit) => format!(", for a profit of {profit}."),
        None => ".".into(),
    };
    let mishaps = mishaps(summary);
    if !mishaps.is_empty() {
        let shares =
            mishaps.iter().take(4).map(|(name, share)| format!("{} {}", rough_percent(*share), name.replace('_', " ")));
        lead += &format!(" Tries at making something end {}.", list(shares, "and"));
    }
    lead
}

/// Where careers do not go as their plan suggests, so that the figures are easily misread.
fn surprises(summary: &Summary) -> Vec<String> {
    let (Terms { money, time_unit, .. }, mut surprises) = (&summary.terms, Vec::new());
    let days = summary.mean(&Key::TIME);
    if let Some(planned) = summary.limits.soft_end.filter(|planned| days > (1.0 + OVERRUN) * planned) {
        surprises.push(format!(
"Careers run to {} {time_unit} on average, well past the {} of the plan, because the try under way is always finished. To stop him on the day, set a `deadline`.",
rough(days, 3), number(planned)
));
    }
    if let Some((output, advice)) = &summary.limits.rescue {
        let (rescued, spent) = (summary.output_means[*output], summary.mean(&Key::MONEY));
        if spent > 0.0 && rescued > LIVING_ON * spent {
            surprises.push(format!(
                "He spends {} {money}, and has to find {} outside the plan. {advice}",
                rough(spent, 3),
                rough(rescued, 3)
            ));
        }
    }
    surprises
}

/// Each way in which making an item fails, with its share of all such tries.
fn mishaps(summary: &Summary) -> Vec<(&str, f64)> {
    let makers = summary.steps.iter().filter(|step| step.makes_items());
    let tries: f64 = makers.map(|step| summary.mean(&step.key(Kind::Tries))).sum();
    let mut mishaps: Vec<(&str, f64)> = Vec::new();
    for figures in OutcomeFigures::all(summary) {
        if figures.outcome.is_success || !figures.was_seen() || !figures.step.makes_items() {
            continue;
        }
        let share = summary.mean(&figures.count.metric.key) / tries;
        match mishaps.iter_mut().find(|(name, _)| *name == figures.outcome.name) {
            Some((_, sum)) => *sum += share,
            None => mishaps.push((&figures.outcome.name, share)),
        }
    }
    mishaps
}

fn percentile_grid<'f>(figures: impl Iterator<Item = &'f Figure>) -> Grid {
    let row = |figure: &Figure| {
        let percentile = |share| if figure.metric.is_share() { GAP.into() } else { figures::percentile(figure, share) };
        vec![figure.metric.name.clone(), figures::figure(figure), percentile(0.05), percentile(0.5), percentile(0.95)]
    };
    Grid::new(&["per career", "mean", "5%", "median", "95%"], 1..5).with_rows(figures.map(row))
}

fn totals(summary: &Summary) -> Grid {
    let is_shown = |figure: &&Figure| match figure.metric.key.kind {
        Kind::Value | Kind::Total(_) => true,
        Kind::Takings | Kind::Idle | Kind::Ledger(_) | Kind::Profit | Kind::Final(_) => {
            figure.estimate != Some(Estimate::exact(0.0))
        }
        _ => false,
    };
    let mut totals: Vec<&Figure> = summary.figures.iter().filter(is_shown).collect();
    totals.sort_by_key(|figure| matches!(figure.metric.key.kind, Kind::Idle | Kind::Ledger(_) | Kind::Final(_)));
    let mut grid = percentile_grid(totals.into_iter());
    if summary.steps.is_empty() {
        grid.headers[0].clear();
    }
    grid
}

fn asked(summary: &Summary) -> Grid {
    let asks = summary.figures.iter().filter(|figure| figure.metric.key.kind.is_asked_for());
    let are_conditions = asks.clone().all(|figure| matches!(figure.metric.key.kind, Kind::Ask(_)));
    Grid::new(if are_conditions { &["condition", "chance"] } else { &["metric", "mean"] }, 1..2)
        .with_rows(asks.map(|ask| vec![ask.metric.name.clone(), figures::figure(ask)]))
}

/// For a roll with few results: the chance of each, and of at least that much.
fn odds_of_each_value(value: &Figure) -> Option<Grid> {
    let distribution = value.distribution()?;
    let shares = distribution.points.iter().map(|(value, weight)| (*value, weight / distribution.total));
    let likely: Vec<(f64, f64)> = shares.filter(|(_, share)| *share > 1e-5).collect();
    if !(2..=40).contains(&likely.len()) {
        return None;
    }
    let highest = likely.iter().map(|(_, share)| *share).fold(0.0, f64::max);
    let is_exact = value.estimate.is_some_and(|estimate| estimate.error == Some(0.0));
    let percent = |share: f64| {
        let error = if is_exact { 0.0 } else { (share * (1.0 - share) / distribution.total).max(0.0).sqrt() };
        figures::percent(Estimate { mean: share, error: Some(error) })
    };
    let row = |(value, share): &(f64, f64)| {
        let bar = "█".repeat((40.0 * share / highest).round() as usize);
        vec![number(*value), percent(*share), percent(distribution.share_where(|other| other >= *value)), bar]
    };
    Some(Grid::new(&["value", "chance", "at least", ""], 0..3).with_rows(likely.iter().map(row)))
}

/// An outcome that never came is shown only if it is a flawed item, where that is worth knowing.
fn outcome_grid(summary: &Summary) -> Grid {
    let mut grid = Grid::new(&["step", "outcome", "share of tries", "per career", "careers that meet it"], 2..5);
    let mut previous_step = "";
    for outcome in OutcomeFigures::all(summary) {
        let is_flaw = outcome.outcome.product == Some(Product::Flawed) && outcome.rate.estimate.is_some();
        if !outcome.was_seen() && !is_flaw {
            continue;
        }
        let step = if previous_step == &*outcome.step.label { "" } else { &outcome.step.label };
        previous_step = &outcome.step.label;
        let rate = if outcome.step.outcomes.len() == 1 { "100%".into() } else { figures::figure(outcome.rate) };
        let count = outcome.count.estimate.map_or(GAP.into(), figures::with_margin);
        let ever = match outcome.ever() {
            None => GAP.into(),
            Some(share) if share > 0.9995 && share < 1.0 => "over 99.9%".into(),
            Some(share) => format!("{}%", significant(share * 100.0, if share > 0.9 { 3 } else { 2 })),
        };
        grid.rows.push(vec![step.into(), outcome.outcome.name.clone(), rate, count, ever]);
    }
    grid
}

fn step_grid(summary: &Summary) -> Grid {
    let row = |step: &StepLayout| {
        let figure = |kind| summary.figure(&step.key(kind)).map_or(GAP.into(), figures::figure);
        let [money, time] = Account::BOTH.map(|account| figure(Kind::PerSuccess(account)));
        vec![step.label.to_string(), figure(Kind::Tries), money, time]
    };
    let [money, time] = [&summary.terms.money, &summary.terms.time].map(|name| format!("{name} per success"));
    Grid::new(&["step", "tries", &money, &time], 1..4).with_rows(summary.steps.iter().map(row))
}
