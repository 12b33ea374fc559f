//! What one good item costs: exact where that is quick, and otherwise sampled.

use super::threshold::threshold;
use crate::catalogue::{Catalogue, Item};
use crate::compile::{Compiled, Purpose, compile};
use crate::engine::Progress;
use crate::engine::exact::Effort;
use crate::error::{Error, ErrorKind, Result};
use crate::lang::Product;
use crate::lang::ast::Role;
use crate::metric::{Account, Key, Kind};
use crate::program::SLACK;
use crate::scenario::{Adjustable, Combination, Over, Scenario, Setting};
use crate::stats::{Estimate, Figure, Summary};
use crate::strategy::Player;
use crate::study::methods::{sample, solve};
use crate::study::precision::{Shortfall, to_precision};
use crate::text::literal;

/// How tight a row that cannot be solved is sampled.
pub const PRECISION: f64 = 0.005;
/// The careers behind the percentile and the chance of a loss, where only the means could be solved.
const TAIL_CAREERS: u64 = 65_536;
/// The careers behind `first_try`, where it cannot be solved, which bring its margin under 0.3 points.
const FIRST_TRY_CAREERS: u64 = 131_072;

pub struct Pricing {
    pub overs: Vec<Over>,
    /// How many of each item are made in one go.
    pub batch: u64,
    /// The worth of a day.
    pub wage: f64,
    pub markup: f64,
    /// Whether every row must be solved, however long that takes.
    pub exact: bool,
    /// The most careers for a row that is sampled.
    pub most_careers: u64,
    /// Plays each row at its best.
    pub player: Option<Player>,
}

/// The figures for one good item.
#[derive(Clone, Debug)]
pub struct Cost {
    pub money: Estimate,
    pub money_p95: Option<f64>,
    pub time: Estimate,
    pub first_try: f64,
    /// The chance of a flawed item on the way.
    pub flawed: f64,
    pub break_even: f64,
    /// An activity that sells its items may have no price that gives the markup.
    pub fair_price: Option<f64>,
    /// At the list price, before wages.
    pub profit_per_day: Option<f64>,
    pub loss_chance: Option<f64>,
    pub is_sold_in_the_activity: bool,
    pub exactness: Exactness,
    /// The rules for prices that it reads and that stand at 0.
    pub free: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exactness {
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
        if list_price + SLACK < self.break_even {
            Standing::LosesMoney
        } else if self.fair_price.is_some_and(|fair_price| list_price > 2.0 * fair_price + SLACK) {
            Standing::MoneyPump
        } else {
            Standing::Ok
        }
    }
}

/// The figures of making a whole batch.
struct Making {
    summary: Summary,
    compiled: Compiled,
    exactness: Exactness,
}

/// How an item comes to be paid for.
#[derive(Clone, Copy)]
enum Sale {
    /// Afterwards, if it has a list price.
    At(Option<f64>),
    /// By the activity's own takings.
    InTheActivity,
}

/// The worst of what one item can cost.
struct Downside {
    money_p95: Option<f64>,
    /// The chance that its cost and wages come to more than it brings in.
    loss_chance: Option<f64>,
}

impl Pricing {
    pub fn cost_of(
        &self,
        catalogue: &Catalogue,
        item: &Item,
        combination: &Combination,
        progress: &Progress,
    ) -> Result<Cost> {
        let (recipe, settings) = item.recipe.as_ref().map_err(Error::clone)?;
        let mut scenario = catalogue.recipes[*recipe].clone();
        settings.iter().try_for_each(|(setting, formula)| scenario.put(setting, formula.clone()))?;
        let mut scenario = scenario.at(&self.overs, combination)?;
        if let Some(player) = &self.player {
            scenario.plan[0].wanted = self.batch;
            // Where no play succeeds, the single try below tells why.
            match player.play(&scenario, progress) {
                Err(error) if error.kind() == ErrorKind::Runaway && !error.is_pump() => {}
                played => scenario = played?,
            }
        }
        scenario.plan[0].times = Some(1);
        let once = self.one_try(&scenario)?;
        if once.why_nothing_happened().is_some() {
            return Err(Error::new(format!("unable: {}", once.unable[0].reason)));
        }
        let first_try = once.successes(&once.steps[0]);
        let step = &mut scenario.plan[0];
        (step.times, step.wanted) = (None, self.batch);
        step.counts_flawed = self.batch > 1 || once.steps[0].outcomes_that_are(Product::Flawed).count() > 1;
        let making = match self.making(&scenario) {
            Err(error) if error.kind() == ErrorKind::Runaway && first_try == 0.0 => return Err(no_chance()),
            making => making?,
        };
        let (money, time) = (self.for_one(&making, Account::Money)?, self.for_one(&making, Account::Time)?);
        let (list_price, outlay) = (item.list_price.as_ref().ok().copied(), money.mean + self.wage * time.mean);
        let price_settings = &catalogue.price_settings[*recipe];
        let gain_at = |price, markup| self.gain_at(&scenario, price_settings, price, markup);
        let price_paying = |markup| {
            let slack = if making.exactness == Exactness::Exact { SLACK } else { PRECISION / 10.0 };
            threshold(list_price.unwrap_or(outlay), slack * outlay.max(1.0), |price| gain_at(price, markup))
        };
        let takings = takings(&making.summary, money.mean);
        let is_something = |takings: f64| takings > SLACK * money.mean.max(1.0);
        // What is given away takes nothing in, so another price must show whether it is sold.
        let may_sell = !price_settings.is_empty()
            && (is_something(takings) || list_price == Some(0.0) && gain_at(outlay, 0.0).is_some_and(is_something));
        // Takings that no price brings up to the cost are salvage, and the item is sold afterwards.
        let (sale, break_even, fair_price, revenue) = match may_sell.then(|| price_paying(1.0)).flatten() {
            Some(price) => (Sale::InTheActivity, price, price_paying(self.markup), list_price.and(Some(takings))),
            None => (Sale::At(list_price), outlay, Some(outlay * self.markup), list_price),
        };
        let Downside { money_p95, loss_chance } = self.downside(&scenario, &making.summary, sale)?;
        Ok(Cost {
            money,
            money_p95,
            time,
            first_try,
            flawed: self.flawed(&making.summary),
            break_even,
            fair_price,
            profit_per_day: revenue.filter(|_| time.mean > 0.0).map(|revenue| (revenue - money.mean) / time.mean),
            loss_chance,
            is_sold_in_the_activity: matches!(sale, Sale::InTheActivity),
            exactness: making.exactness,
            free: free_rules(&scenario, &making.compiled),
        })
    }

    /// By how much one item's takings pass `markup` times its cost and wages, if it were listed at `price`.
    fn gain_at(&self, scenario: &Scenario, settings: &[Setting], price: f64, markup: f64) -> Option<f64> {
        let listed = |scenario: Scenario, setting| scenario.with(setting, "price", &literal(price));
        let scenario = settings.iter().try_fold(scenario.clone(), listed).ok()?;
        let making = self.making(&scenario).ok()?;
        let [money, time] = Account::BOTH.map(|account| self.for_one(&making, account).ok());
        Some(takings(&making.summary, money?.mean) - markup * (money?.mean + self.wage * time?.mean))
    }

    /// `None` where it is to be sampled instead.
    fn solved(&self, scenario: &Scenario, with_distribution: impl Fn(&Key) -> bool) -> Result<Option<Making>> {
        let compiled = compile(scenario, Purpose::Solve)?;
        let effort = if self.exact { Effort::FULL } else { Effort::QUICK };
        match solve(scenario, &compiled, effort, with_distribution, &Progress::default()) {
            Err(error) if error.kind() == ErrorKind::TooBigToSolve && !self.exact => Ok(None),
            summary => Ok(Some(Making { summary: summary?, compiled, exactness: Exactness::Exact })),
        }
    }

    fn one_try(&self, scenario: &Scenario) -> Result<Summary> {
        if let Some(solved) = self.solved(scenario, |_| false)? {
            return Ok(solved.summary);
        }
        let scenario = Scenario { careers: FIRST_TRY_CAREERS.min(self.most_careers), ..scenario.clone() };
        sample(&scenario, &compile(&scenario, Purpose::Sample)?, scenario.careers, &Progress::default(), |_| false)
    }

    fn making(&self, scenario: &Scenario) -> Result<Making> {
        if let Some(solved) = self.solved(scenario, |key| *key == Key::MONEY)? {
            return Ok(solved);
        }
        let scenario = Scenario { careers: self.most_careers, ..scenario.clone() };
        let compiled = compile(&scenario, Purpose::Sample)?;
        let precise = to_precision(&scenario, &compiled, PRECISION, &[], &Progress::default())?;
        // A total that is 0 in every career has no share to be precise to.
        let is_rough = precise.shortfalls.iter().any(|(_, shortfall)| !matches!(shortfall, Shortfall::MeanOfZero));
        Ok(Making {
            summary: precise.summary,
            compiled,
            exactness: if is_rough { Exactness::Rough } else { Exactness::Precise },
        })
    }

    fn for_one(&self, Making { summary, exactness, .. }: &Making, account: Account) -> Result<Estimate> {
        let mut estimate = summary.estimate(&summary.steps[0].key(Kind::PerSuccess(account))).ok_or_else(no_chance)?;
        // Where a rare path has widened the margin of the total, that of one item follows.
        if *exactness == Exactness::Rough
            && let Some(Estimate { error: Some(error), .. }) = summary.estimate(&Key::of_career(Kind::Total(account)))
        {
            estimate.error = estimate.error.map(|own| own.max(error / self.batch as f64));
        }
        Ok(estimate)
    }

    fn flawed(&self, summary: &Summary) -> f64 {
        let step = &summary.steps[0];
        if let Some(items) = step.after_flawed {
            return summary.output_means[items] / self.batch as f64;
        }
        let Some(flaw) = step.outcomes_that_are(Product::Flawed).next() else { return 0.0 };
        let count = summary.figure(&step.key(Kind::Outcome(flaw.name.clone())));
        count.and_then(|figure| figure.total.as_ref()?.nonzero).unwrap_or(0.0)
    }

    fn downside(&self, scenario: &Scenario, summary: &Summary, sale: Sale) -> Result<Downside> {
        let batch = self.batch as f64;
        let known = summary.figure(&Key::MONEY).and_then(Figure::distribution);
        if let (Some(money), Sale::At(price)) = (known, sale)
            && (price.is_none() || self.wage == 0.0 && !money.is_bucketed)
        {
            let loss_chance =
                price.map(|price| (1e5 * money.share_where(|spent| spent > price * batch + SLACK)).round() / 1e5);
            return Ok(Downside { money_p95: Some(money.percentile(0.95) / batch), loss_chance });
        }
        let mut scenario = Scenario { careers: TAIL_CAREERS.min(scenario.careers), ..scenario.clone() };
        let wages = format!("{} * {}", self.wage, summary.terms.time);
        let loss = match sale {
            Sale::At(price) => price.map(|price| format!("{} + {wages} > {}", summary.terms.money, price * batch)),
            Sale::InTheActivity => Some(format!("{wages} > profit")),
        };
        if let Some(loss) = &loss {
            scenario.ask(loss)?;
        }
        let mut compiled = compile(&scenario, Purpose::Sample)?;
        compiled
            .layout
            .totals
            .retain(|total| matches!(total.metric.key.kind, Kind::Total(Account::Money) | Kind::Ask(_)));
        compiled.layout.ratios.clear();
        let sampled = sample(&scenario, &compiled, scenario.careers, &Progress::default(), |_| false)?;
        let money = known.or_else(|| sampled.figure(&Key::MONEY)?.distribution());
        Ok(Downside {
            money_p95: money.map(|money| money.percentile(0.95) / batch),
            loss_chance: loss.map(|loss| sampled.mean(&Key::of_career(Kind::Ask(loss)))),
        })
    }
}

/// What the activity takes in for one good item, which costs `spent`.
fn takings(summary: &Summary, spent: f64) -> f64 {
    let profit = summary.estimate(&Key::PROFIT);
    profit.map_or(0.0, |profit| profit.mean / summary.successes(&summary.steps[0]) + spent)
}

fn no_chance() -> Error {
    Error::new("no chance of success")
}

fn free_rules(scenario: &Scenario, compiled: &Compiled) -> Vec<String> {
    let library = &scenario.library;
    let free = compiled.reads.iter().filter(|item| {
        scenario.number_of(&Setting::Item(**item)) == Some((0.0, false))
            && library.has_word(Role::PriceWords, library.name(**item))
    });
    free.map(|item| library.name(*item).into()).collect()
}
