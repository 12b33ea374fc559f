//! The commands that set several runs side by side.

use clap::Args;

use super::flags::{Common, Target, amount, count, share};
use super::output::deliver;
use crate::catalogue::{Catalogue, Decimal, MAX_BYTES, Reading};
use crate::error::{Error, ErrorKind, Result};
use crate::lang::{Shelf, read_bytes};
use crate::report;
use crate::scenario::{Economy, MAX_PEOPLE, MAX_YEARS, Method, Over, Record, Scenario, Variant};
use crate::study::price::Terms;
use crate::study::{Measure, compare, economy, price, sensitivity, solve, sweep, verdict};

/// What every study of one target takes.
#[derive(Args)]
pub struct Study {
    #[command(flatten)]
    pub target: Target,
    /// Work out the true odds instead of sampling
    #[arg(long)]
    exact: bool,
    /// Add a metric for the chance of a condition, as in 'gold <= 5000'
    #[arg(long, value_name = "CONDITION")]
    ask: Vec<String>,
}

impl Study {
    fn open(&self) -> Result<(Scenario, Method)> {
        let mut scenario = self.target.open()?.scenario;
        self.ask.iter().try_for_each(|condition| scenario.ask(condition))?;
        Ok((scenario, if self.exact { Method::Exact } else { Method::Sample }))
    }
}

fn overs(scenario: &Scenario, texts: &[String]) -> Result<Vec<Over>> {
    texts.iter().map(|text| Over::parse(scenario, text)).collect()
}

fn measures(names: &[String]) -> Vec<Measure> {
    names.iter().map(|name| Measure::new(name)).collect()
}

#[derive(Args)]
pub struct Compare {
    /// One variant: settings with `;` between them, a house-rule file, or another scenario
    #[arg(long, required = true, value_name = "VARIANT")]
    vs: Vec<String>,
    /// Repeat the comparison along a setting, as in level=9..20
    #[arg(long, value_name = "NAME=VALUES")]
    over: Vec<String>,
    /// How large a change must be to count [default: 10%]
    #[arg(long, value_name = "SHARE", value_parser = share)]
    tolerance: Option<f64>,
    /// Compare a percentile as well, as in 'p95(gold)'
    #[arg(long)]
    metric: Vec<String>,
    #[command(flatten)]
    pub study: Study,
}

impl Compare {
    pub fn execute(self) -> Result<()> {
        let (base, method) = self.study.open()?;
        let adjust = |other: &mut Scenario| {
            self.study
                .target
                .adjust(other)
                .and_then(|()| self.study.ask.iter().try_for_each(|condition| other.ask(condition)))
        };
        let variants = self
            .vs
            .iter()
            .map(|text| Variant::parse(&base, text, &Shelf::Folder("".into()), adjust))
            .collect::<Result<_>>()?;
        let question = compare::Question {
            overs: overs(&base, &self.over)?,
            base,
            variants,
            measures: measures(&self.metric),
            tolerance: self.tolerance.unwrap_or(verdict::TOLERANCE),
            method,
        };
        deliver(&self.study.target.common.output, &report::compare::FILES, |progress| {
            Ok(report::compare::report(&question, &compare::compare(&question, progress)?))
        })
    }
}

#[derive(Args)]
pub struct Sweep {
    /// A setting and its values: level=9..20, retry_cost=0%..100%:10%, material=gem,mundane, or material for all
    #[arg(long, required = true, value_name = "NAME=VALUES")]
    over: Vec<String>,
    /// Show only these metrics, as in wand.cursed_rate or 'p95(gold)' [default: all, with charts of gold and days]
    #[arg(long)]
    metric: Vec<String>,
    #[command(flatten)]
    pub study: Study,
}

impl Sweep {
    pub fn execute(self) -> Result<()> {
        let (scenario, method) = self.study.open()?;
        let overs = overs(&scenario, &self.over)?;
        deliver(&self.study.target.common.output, &report::sweep::FILES, |progress| {
            Ok(report::sweep::report(&sweep::sweep(&scenario, overs, measures(&self.metric), &method, progress)?))
        })
    }
}

#[derive(Args)]
pub struct Sensitivity {
    /// What to watch [default: the last step's gold_per_success]
    #[arg(long)]
    metric: Option<String>,
    #[command(flatten)]
    pub study: Study,
}

impl Sensitivity {
    pub fn execute(self) -> Result<()> {
        let (scenario, method) = self.study.open()?;
        let measure = self.metric.as_deref().map_or_else(|| Measure::default_for(&scenario), Measure::new);
        deliver(&self.study.target.common.output, &report::sensitivity::FILES, |progress| {
            Ok(report::sensitivity::report(&sensitivity::sensitivity(&scenario, measure, &method, progress)?))
        })
    }
}

#[derive(Args)]
pub struct Solve {
    /// The setting to find
    #[arg(long = "for", value_name = "NAME")]
    setting: String,
    /// What it is to bring about, as in wand.gold_per_success=6000
    #[arg(long, value_name = "METRIC=VALUE")]
    goal: String,
    /// Where to look, as in 0%..100% [default: what the setting accepts]
    #[arg(long, value_name = "LOW..HIGH", allow_hyphen_values = true)]
    between: Option<String>,
    #[command(flatten)]
    pub study: Study,
}

impl Solve {
    pub fn execute(self) -> Result<()> {
        let ((scenario, method), mut out_of_reach) = (self.study.open()?, None);
        deliver(&self.study.target.common.output, &report::solve::FILES, |progress| {
            let solved =
                solve::solve(&scenario, &self.setting, &self.goal, self.between.as_deref(), &method, progress)?;
            out_of_reach = solved.answers.is_empty().then(|| Error::of_kind(ErrorKind::Failed, solved.sentence()));
            Ok(report::solve::report(&solved))
        })?;
        out_of_reach.map_or(Ok(()), Err)
    }
}

#[derive(Args)]
pub struct Price {
    /// The catalogue: a spreadsheet saved as CSV, one item a row
    file: String,
    /// How the items are made: a rulebook, an activity, or a scenario with one step
    #[arg(long, value_name = "TARGET")]
    scenario: String,
    /// Say what a column means, as in item_level=Level; the only way to reach a state or a rule
    #[arg(long, value_name = "SETTING=HEADER")]
    column: Vec<String>,
    /// Price the list at each value of a setting, as in level=9..20
    #[arg(long, value_name = "NAME=VALUES")]
    over: Vec<String>,
    /// Make this many of each, sharing the design, and report for one
    #[arg(long, value_name = "N", default_value = "1", value_parser = |text: &str| count(text, 1, 10_000))]
    batch: u64,
    /// The worth of a day of his time, in gp
    #[arg(long, value_name = "GP", default_value = "0", allow_negative_numbers = true, value_parser = amount)]
    wage: f64,
    /// The fair price, as a multiple of break-even
    #[arg(long, value_name = "TIMES", default_value = "2", allow_negative_numbers = true, value_parser = markup)]
    markup: f64,
    /// The decimal mark, for numbers such as 1.500 that could be read either way
    #[arg(long, value_name = "MARK", value_parser = ["point", "comma"])]
    decimal: Option<String>,
    /// Solve every row exactly, however long that takes
    #[arg(long)]
    exact: bool,
    #[command(flatten)]
    pub common: Common,
}

fn markup(text: &str) -> Result<f64, String> {
    text.trim_end_matches('x')
        .parse()
        .ok()
        .filter(|markup: &f64| (1.0..1e6).contains(markup))
        .ok_or_else(|| "it must be a multiple of at least 1, such as `2` or `1.5`".into())
}

impl Price {
    pub fn execute(self) -> Result<()> {
        let mut base = Scenario::of_rulebook(&self.scenario)?
            .map_or_else(|| Ok(Record::open(&self.scenario, &self.common.rules)?.scenario), Ok::<_, Error>)?;
        self.common.rules.iter().try_for_each(|book| base.add_rules(&Shelf::Folder("".into()), book))?;
        self.common.apply_limits(&mut base);
        let (mut recipes, has_default) = base.recipes()?;
        Scenario::set_where_known(&mut recipes.iter_mut().collect::<Vec<_>>(), &self.common.set)?;
        let overs = recipes
            .iter()
            .map(|recipe| overs(recipe, &self.over))
            .reduce(|first, other| first.or_else(|error| other.or(Err(error))))
            .unwrap_or(Ok(Vec::new()))?;
        let decimal = self.decimal.map(|mark| if mark == "comma" { Decimal::Comma } else { Decimal::Point });
        let catalogue = Catalogue::read(
            &self.file,
            &read_bytes(self.file.as_ref(), MAX_BYTES)?,
            Reading { recipes, has_default, columns: self.column, decimal },
        )?;
        let (terms, mut all_failed) = (
            Terms {
                overs,
                batch: self.batch,
                wage: self.wage,
                markup: self.markup,
                exact: self.exact,
                most_careers: self.common.careers.unwrap_or(price::MOST_CAREERS),
            },
            None,
        );
        deliver(&self.common.output, &report::price::FILES, |progress| {
            let prices = price::price(catalogue, terms, progress)?;
            all_failed = prices.costs[0]
                .as_ref()
                .err()
                .filter(|_| prices.costs.iter().all(Result::is_err))
                .map(|first| Error::new(format!("no row could be priced; the first: {}", first.brief())));
            Ok(report::price::report(&prices, Shelf::name_of(&self.file)))
        })?;
        all_failed.map_or(Ok(()), Err)
    }
}

#[derive(Args)]
pub struct Populace {
    /// An economy file, a shipped economy, or any target for one group
    target: String,
    /// The people in the group, for a target that is not an economy
    #[arg(long, value_name = "N", value_parser = |text: &str| count(text, 1, MAX_PEOPLE))]
    count: Option<u64>,
    /// How many years of 365 days [default: the economy's, else 10]
    #[arg(long, value_name = "N", value_parser = |text: &str| count(text, 1, MAX_YEARS))]
    years: Option<u64>,
    /// The share of items that is used up or lost each year [default: the economy's, else 0%]
    #[arg(long, value_name = "SHARE", value_parser = attrition)]
    attrition: Option<f64>,
    #[command(flatten)]
    pub common: Common,
}

fn attrition(text: &str) -> Result<f64, String> {
    if text.trim_end_matches('%') == "0" {
        Ok(0.0)
    } else {
        share(text).and_then(|share| if share <= 1.0 { Ok(share) } else { Err("it must be at most 100%".into()) })
    }
}

impl Populace {
    pub fn execute(self) -> Result<()> {
        let mut economy = match (Economy::find(&self.target)?, self.count) {
            (Some(economy), None) => economy,
            (Some(_), Some(_)) => {
                return Err(Error::new("--count is for a single target; in an economy each group has its own `count`"));
            }
            (None, count) => {
                let scenario = Record::open(&self.target, &self.common.rules)?.scenario;
                Economy::of_one_group(
                    scenario,
                    count.ok_or_else(|| {
                        Error::new("an economy needs to know how many people there are").hint("add `--count 40`")
                    })?,
                    10,
                )
            }
        };
        (economy.years, economy.attrition) =
            (self.years.unwrap_or(economy.years), self.attrition.unwrap_or(economy.attrition));
        (economy.careers, economy.seed) =
            (self.common.careers.unwrap_or(economy.careers), self.common.seed.unwrap_or(economy.seed));
        for group in &mut economy.groups {
            self.common.apply_limits(&mut group.scenario);
            self.common.rules.iter().try_for_each(|book| group.scenario.add_rules(&Shelf::Folder("".into()), book))?;
        }
        Scenario::set_where_known(
            &mut economy.groups.iter_mut().map(|group| &mut group.scenario).collect::<Vec<_>>(),
            &self.common.set,
        )?;
        deliver(&self.common.output, &report::economy::FILES, |progress| {
            Ok(report::economy::report(&economy::economy(&economy, progress)?))
        })
    }
}
