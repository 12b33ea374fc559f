//! `price`: what each item of a catalogue costs to make, and what it should sell for.

use std::collections::BTreeSet;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::precision::{Shortfall, to_precision};
use super::run::{check_scenario, sample, solve};
use crate::catalogue::{Catalogue, Item};
use crate::compile::{Compiled, MetricKind, Purpose, compile};
use crate::engine::Progress;
use crate::engine::exact::Effort;
use crate::error::{Error, ErrorKind, Result};
use crate::program::SLACK;
use crate::scenario::{Cell, Over, Scenario, Setting};
use crate::stats::{Estimate, Summary};

/// How tight a row that cannot be solved is sampled.
pub const PRECISION: f64 = 0.005;
/// Where that gives up, unless the user says.
pub const MOST_CAREERS: u64 = 1 << 25;
/// The careers behind `gold_p95` and `loss_chance`, where only the means could be solved.
const SPREAD_CAREERS: u64 = 65_536;
/// The careers behind `first_try`, where it cannot be solved, which bring its margin under 0.3 points.
const FIRST_TRY_CAREERS: u64 = 131_072;
const FLAWED: &str = "cursed";

pub struct Terms {
    pub overs: Vec<Over>,
    /// How many of each item are made in one go.
    pub batch: u64,
    /// The worth of a day, in gp.
    pub wage: f64,
    pub markup: f64,
    /// Whether every row must be solved, however long that takes.
    pub exact: bool,
    /// The most careers for a row that is sampled.
    pub most_careers: u64,
}

/// The figures for one good item.
#[derive(Clone, Debug)]
pub struct Cost {
    pub gold: Estimate,
    pub gold_p95: Option<f64>,
    pub days: Estimate,
    pub first_try: f64,
    pub cursed: f64,
    pub break_even: f64,
    pub fair_price: f64,
    pub loss_chance: Option<f64>,
    pub accuracy: Accuracy,
    /// The rules for prices that it reads and that stand at 0.
    free: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Accuracy {
    Exact,
    /// Sampled to [`PRECISION`].
    Precise,
    /// The careers ran out first.
    Rough,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    LosesMoney,
    MoneyPump,
    Ok,
}

impl Cost {
    pub fn standing(&self, list_price: f64) -> Standing {
        match list_price {
            _ if list_price + SLACK < self.break_even => Standing::LosesMoney,
            _ if list_price > 2.0 * self.fair_price + SLACK => Standing::MoneyPump,
            _ => Standing::Ok,
        }
    }
}

pub struct Prices {
    pub catalogue: Catalogue,
    pub terms: Terms,
    pub cells: Vec<Cell>,
    /// Item by item, and within each, cell by cell.
    pub costs: Vec<Result<Cost>>,
    pub free: BTreeSet<String>,
}

pub fn price(catalogue: Catalogue, terms: Terms, progress: &Progress) -> Result<Prices> {
    check_scenario(&catalogue.recipes[0])?;
    let cells = match catalogue.recipes.iter().map(|recipe| Over::cells(recipe, &terms.overs)).reduce(Result::or) {
        Some(cells) => cells?,
        None => Vec::new(),
    };
    if cells.len() * catalogue.items.len() > 2_000_000 {
        return Err(Error::new("the rows times the values of --over come to more than 2,000,000, which is the limit"));
    }
    // Equal rows are worked out once.
    let (mut first_alike, mut distinct, mut numbers) = (FxHashMap::default(), Vec::<&Item>::new(), Vec::new());
    for item in &catalogue.items {
        numbers.push(item.recipe.as_ref().map_err(Error::clone).map(|(recipe, settings)| {
            let values: Vec<_> = settings.iter().map(|(setting, formula)| (setting, formula.text())).collect();
            *first_alike
                .entry((*recipe, values, item.list_price.as_ref().ok().map(|price| price.to_bits())))
                .or_insert_with(|| {
                    distinct.push(item);
                    distinct.len() - 1
                })
        }));
    }
    progress.expect((distinct.len() * cells.len()) as u64);
    let work_out = |job: usize| {
        let cost = progress
            .proceed()
            .and_then(|()| cost_of(&catalogue, distinct[job / cells.len()], &terms, &cells[job % cells.len()]));
        progress.advance(1);
        match cost {
            Err(error) if !error.is_local() && error.kind() != ErrorKind::TooBigToSolve => Err(error),
            cost => Ok(cost),
        }
    };
    let worked: Vec<Result<Cost>> =
        (0..distinct.len() * cells.len()).into_par_iter().map(work_out).collect::<Result<_>>()?;
    let free = worked.iter().flatten().flat_map(|cost| cost.free.iter().cloned()).collect();
    let costs = numbers
        .iter()
        .flat_map(|number| {
            (0..cells.len()).map(|cell| number.clone().and_then(|number| worked[number * cells.len() + cell].clone()))
        })
        .collect();
    Ok(Prices { catalogue, terms, cells, costs, free })
}

#[derive(Clone, Copy, PartialEq)]
enum Wanted {
    FirstTry,
    /// With the distribution of `gold`, if that fits.
    Costs,
}

/// Exact where that is quick, and otherwise sampled.
fn summarise(scenario: &Scenario, terms: &Terms, wanted: Wanted) -> Result<(Summary, Compiled, Accuracy)> {
    let (compiled, quiet) = (compile(scenario, Purpose::Solve)?, Progress::default());
    match solve(
        scenario,
        &compiled,
        if terms.exact { Effort::FULL } else { Effort::QUICK },
        |name| wanted == Wanted::Costs && name == "gold",
        &quiet,
    ) {
        Err(error) if error.kind() == ErrorKind::TooBigToSolve && !terms.exact => {
            let compiled = compile(scenario, Purpose::Sample)?;
            if wanted == Wanted::FirstTry {
                let once = Scenario { careers: FIRST_TRY_CAREERS.min(terms.most_careers), ..scenario.clone() };
                return Ok((sample(&once, &compiled, once.careers, &quiet, |_| false)?, compiled, Accuracy::Precise));
            }
            // A total that is 0 in every career has no share to be precise to.
            let precise = to_precision(
                &Scenario { careers: terms.most_careers, ..scenario.clone() },
                &compiled,
                PRECISION,
                &[],
                &quiet,
            )?;
            let is_rough = precise.shortfalls.iter().any(|(_, shortfall)| !matches!(shortfall, Shortfall::MeanOfZero));
            Ok((precise.summary, compiled, if is_rough { Accuracy::Rough } else { Accuracy::Precise }))
        }
        summary => Ok((summary?, compiled, Accuracy::Exact)),
    }
}

fn cost_of(catalogue: &Catalogue, item: &Item, terms: &Terms, cell: &Cell) -> Result<Cost> {
    let (recipe, settings) = item.recipe.as_ref().map_err(Error::clone)?;
    let mut scenario = catalogue.recipes[*recipe].clone();
    settings.iter().for_each(|(setting, formula)| scenario.put(setting, formula.clone()));
    let mut scenario = scenario.at(&terms.overs, cell)?;
    scenario.plan[0].times = Some(1);
    let (once, ..) = summarise(&scenario, terms, Wanted::FirstTry)?;
    if let Some((_, reason, _)) = once.unable.first().filter(|_| once.why_nothing_happened().is_some()) {
        return Err(Error::new(format!("unable: {reason}")));
    }
    (scenario.plan[0].times, scenario.plan[0].wanted) = (None, terms.batch);
    scenario.plan[0].watched = Some(FLAWED.into()).filter(|_| terms.batch > 1);
    let no_chance = || Error::new("no chance of success");
    let (summary, compiled, accuracy) = summarise(&scenario, terms, Wanted::Costs).map_err(|error| {
        if error.kind() == ErrorKind::Runaway && first_try(&once) == 0.0 { no_chance() } else { error }
    })?;
    let of_step = |what| summary.of_step(&summary.steps[0], what);
    let [gold, days] = ["gold_per_success", "days_per_success"]
        .map(|what| of_step(what).and_then(|figure| figure.estimate).ok_or_else(no_chance));
    // Where a rare path has widened the margin of the total, that of one item follows.
    let at_least = |estimate: Estimate, total: &str| {
        let error =
            summary.figure(total).and_then(|figure| figure.estimate?.error).filter(|_| accuracy == Accuracy::Rough);
        Estimate { error: estimate.error.map(|own| own.max(error.unwrap_or(0.0) / terms.batch as f64)), ..estimate }
    };
    let (gold, days) = (at_least(gold?, "gold"), at_least(days?, "days"));
    let break_even = gold.mean + terms.wage * days.mean;
    let (gold_p95, loss_chance) = spread(&scenario, &summary, terms, item.list_price.as_ref().ok().copied())?;
    let is_free = |item: &&usize| {
        ["cost", "price", "fee", "tuition"].iter().any(|word| scenario.library.name(**item).contains(word))
            && scenario.number_of(&Setting::Item(**item)).is_some_and(|(value, percent)| value == 0.0 && !percent)
    };
    Ok(Cost {
        gold,
        gold_p95,
        days,
        first_try: first_try(&once),
        cursed: match summary.steps[0].after_watched {
            Some(items) => summary.output_means[items] / terms.batch as f64,
            None => of_step(FLAWED).and_then(|figure| figure.total.as_ref()?.nonzero).unwrap_or(0.0),
        },
        break_even,
        fair_price: break_even * terms.markup,
        loss_chance,
        accuracy,
        free: compiled.reads.iter().filter(is_free).map(|item| scenario.library.name(*item).into()).collect(),
    })
}

fn first_try(once: &Summary) -> f64 {
    once.successes(&once.steps[0])
}

/// One item's gold at the 95th percentile, and the chance that its gold and wages come to more than the list price.
fn spread(
    scenario: &Scenario,
    summary: &Summary,
    terms: &Terms,
    list_price: Option<f64>,
) -> Result<(Option<f64>, Option<f64>)> {
    let (batch, takings) = (terms.batch as f64, list_price.map(|price| price * terms.batch as f64));
    let known = summary.figure("gold").and_then(|gold| gold.total.as_ref()?.distribution.as_ref());
    if let Some(gold) = known.filter(|gold| takings.is_none() || terms.wage == 0.0 && !gold.is_bucketed) {
        return Ok((
            Some(gold.percentile(0.95) / batch),
            takings.map(|takings| (1e5 * gold.share_where(|gold| gold > takings + SLACK)).round() / 1e5),
        ));
    }
    let mut scenario = Scenario { careers: SPREAD_CAREERS.min(scenario.careers), ..scenario.clone() };
    takings.map_or(Ok(()), |takings| scenario.ask(&format!("gold + {} * days > {takings}", terms.wage)))?;
    let mut compiled = compile(&scenario, Purpose::Sample)?;
    compiled.layout.metrics.retain(|metric| metric.name == "gold" || metric.kind == MetricKind::Ask);
    compiled.layout.ratios.clear();
    let sampled = sample(&scenario, &compiled, scenario.careers, &Progress::default(), |_| false)?;
    let p95 = known.map(|gold| gold.percentile(0.95)).or_else(|| sampled.figure("gold")?.percentile(0.95));
    Ok((
        p95.map(|gold| gold / batch),
        scenario.asks.last().filter(|_| takings.is_some()).map(|ask| sampled.mean(ask.text())),
    ))
}
