//! `price`: what each item of a catalogue costs to make, and what it should sell for.

mod cost;
mod report;
mod study;
mod threshold;

use serde::{Deserialize, Serialize};

use super::aim::no_choice;
use super::limits::{Count, reread};
use super::{Playing, Question, Setup, Work};
use crate::catalogue::{Catalogue, Decimal, MAX_BYTES, Reading, Recipes};
use crate::compile::outcomes_of;
use crate::error::{Origin, Result};
use crate::lang::{Formula, Shelf, Terms};
use crate::metric::Good;
use crate::scenario::{Over, Record, Scenario};
use crate::strategy::Goal;
use cost::Pricing;

const BATCH: Count = Count(10_000);
const MARKUP: f64 = 2.0;
/// Where sampling a row gives up, unless the request has its own number of careers.
const MOST_CAREERS: u64 = 1 << 25;

/// Works out what each item of a catalogue costs to make, and what it should sell for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(default)]
pub struct Price {
    /// The catalogue: one item a row, as .xlsx, .ods, CSV, a JSON list or a Markdown table
    pub file: String,
    /// How the items are made: a rulebook, an activity, or a scenario
    #[cfg_attr(feature = "cli", arg(long, value_name = "TARGET"))]
    pub scenario: String,
    /// Its rules, settings, careers and seed
    #[serde(flatten)]
    #[cfg_attr(feature = "cli", command(flatten))]
    pub setup: Setup,
    /// The sheet that has the list, by name or number, where the file has several lists
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME"))]
    pub sheet: Option<String>,
    /// Say what a column means, as in item_level=Level; the only way to reach a state or a rule
    #[cfg_attr(feature = "cli", arg(long, value_name = "SETTING=HEADER"))]
    pub column: Vec<String>,
    /// Price the list at each value of a setting, as in level=9..20
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME=VALUES"))]
    pub over: Vec<String>,
    /// Make this many of each, sharing the design, and report for one (default: 1)
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", value_parser = BATCH.parser()))]
    pub batch: Option<u64>,
    /// The worth of a day of his time (default: 0)
    #[cfg_attr(feature = "cli", arg(long, value_name = "AMOUNT", allow_negative_numbers = true, value_parser = wage))]
    pub wage: Option<f64>,
    /// The fair price, as a multiple of break-even (default: 2)
    #[cfg_attr(feature = "cli", arg(long, value_name = "TIMES", allow_negative_numbers = true, value_parser = markup))]
    pub markup: Option<f64>,
    /// The decimal mark, for numbers such as 1.500 that could be read either way
    #[cfg_attr(feature = "cli", arg(long, value_name = "MARK"))]
    pub decimal: Option<Decimal>,
    /// Solve every row exactly, however long that takes
    #[cfg_attr(feature = "cli", arg(long))]
    pub exact: bool,
    /// Whether it is played at its best
    #[serde(flatten)]
    #[cfg_attr(feature = "cli", command(flatten))]
    pub playing: Playing,
}

/// `10`, or `1,500 gp`.
fn wage(text: &str) -> Result<f64, String> {
    match Formula::parse(&Origin::Field("wage"), "", text).ok().and_then(|formula| formula.expr.plain_number()) {
        Some((amount, false)) if amount >= 0.0 && amount.is_finite() => Ok(amount),
        _ => Err("it must be an amount of at least 0".into()),
    }
}

fn markup(text: &str) -> Result<f64, String> {
    match text.trim_end_matches('x').parse() {
        Ok(markup @ 1.0..1e6) => Ok(markup),
        _ => Err("it must be a multiple of at least 1, such as `2` or `1.5`".into()),
    }
}

impl Price {
    fn recipes(&self, shelf: &Shelf) -> Result<Recipes> {
        let mut base = match Scenario::of_rulebook(&self.scenario, shelf)? {
            Some(rulebook) => rulebook,
            None => Record::find(&self.scenario, shelf, &self.setup.rules)?.scenario,
        };
        self.setup.add_rules(&mut base, shelf)?;
        self.setup.apply_limits(&mut base)?;
        let mut recipes = Recipes::of(&base)?;
        Scenario::set_where_known(&mut Vec::from_iter(&mut recipes.all), &self.setup.set)?;
        Ok(recipes)
    }
}

/// The least that a good item costs, with its wages.
fn cheapest(recipe: &Scenario, wage: Option<f64>) -> Goal {
    let Terms { money, time, .. } = recipe.library.terms();
    let metric = wage.filter(|wage| *wage > 0.0).map_or(money.clone(), |wage| format!("{money} + {wage} * {time}"));
    Goal { metric, wants: Good::Less }
}

/// The first of these that works, or else the first error.
fn by_any_recipe<T>(recipes: &[Scenario], read: impl Fn(&Scenario) -> Result<T>) -> Result<T> {
    read(&recipes[0]).or_else(|error| recipes[1..].iter().find_map(|recipe| read(recipe).ok()).ok_or(error))
}

impl Question for Price {
    const FILES: &'static [&'static str] = &["prices.csv", "prices"];

    fn prepare(self, shelf: &Shelf) -> Result<Work> {
        let recipes = self.recipes(shelf)?;
        let pricing = Pricing {
            overs: by_any_recipe(&recipes.all, |recipe| Over::parse_all(recipe, &self.over))?,
            batch: BATCH.check("batch", self.batch)?.unwrap_or(1),
            wage: reread("wage", self.wage.unwrap_or(0.0), wage)?,
            markup: reread("markup", self.markup.unwrap_or(MARKUP), markup)?,
            exact: self.exact,
            player: self.playing.player_with(self.exact, || {
                Ok(self.playing.aim.given()?.unwrap_or_else(|| cheapest(&recipes.all[0], self.wage)))
            })?,
            most_careers: self.setup.careers.unwrap_or(MOST_CAREERS),
        };
        let has_a_choice = |recipe: &Scenario| {
            outcomes_of(recipe, recipe.plan[0].activity)
                .is_ok_and(|(_, reads)| reads.iter().any(|item| recipe.library.is_decision(*item)))
        };
        if pricing.player.is_some() && !recipes.all.iter().any(has_a_choice) {
            return Err(no_choice(&recipes.all[0]));
        }
        let combinations = by_any_recipe(&recipes.all, |recipe| Over::combinations(recipe, &pricing.overs))?;
        let bytes = shelf.files.bytes(&shelf.path(&self.file), MAX_BYTES)?;
        let reading = Reading { recipes, columns: self.column, decimal: self.decimal, sheet: self.sheet };
        let catalogue = Catalogue::read(&self.file, &bytes, reading)?;
        Ok(Box::new(move |watcher| {
            let prices = study::price(catalogue, pricing, combinations, watcher.progress)?;
            Ok(report::report(&prices, Shelf::name_of(&self.file)))
        }))
    }
}
