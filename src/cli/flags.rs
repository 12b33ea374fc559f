//! The flags that several commands share, and what they do to a scenario.

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use crate::error::Result;
use crate::lang::{Formula, Origin};
use crate::scenario::{MAX_CAREERS, Method, Record, Repeats, Scenario, parse_count};
use crate::study::replay::Pick;

pub const MOST_THREADS: u64 = 1024;
/// Where `--precision` gives up, unless `--careers` says otherwise.
const PRECISION_CAP: u64 = 100_000_000;

#[derive(Args)]
pub struct Target {
    /// A scenario file, a run.json, a shipped scenario, or an activity such as highlevel.ring
    pub target: String,
    /// Run the only step this many times
    #[arg(long, value_name = "N", value_parser = |text: &str| count(text, 1, MAX_CAREERS))]
    pub times: Option<u64>,
    /// Repeat the only step until this outcome; a bare activity repeats until it succeeds
    #[arg(long, value_name = "OUTCOME", value_delimiter = ',')]
    pub until: Vec<String>,
    /// Repeat the plan until this many days have gone by
    #[arg(long, value_name = "N", value_parser = |text: &str| count(text, 1, MAX_CAREERS))]
    pub days: Option<u64>,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
pub struct Common {
    /// Give a rule, a state or an input a value, as in retry_cost=25%
    #[arg(long, value_name = "NAME=VALUE")]
    pub set: Vec<String>,
    /// Load a rulebook or a house-rule file as well
    #[arg(long, value_name = "BOOK")]
    pub rules: Vec<String>,
    /// How many careers, as in 50000 or 10M [default: the scenario's, else 1M]
    #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = |text: &str| count(text, 1, MAX_CAREERS))]
    pub careers: Option<u64>,
    /// The same seed gives the same careers [default: the scenario's, else 1]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    pub seed: Option<u64>,
    /// How many threads; it never changes a result [default: one for each core]
    #[arg(long, value_name = "N", value_parser = |text: &str| count(text, 1, MOST_THREADS))]
    pub threads: Option<u64>,
    /// The most loop rounds that one career may take [default: 1M]
    #[arg(long, value_name = "N", value_parser = |text: &str| count(text, 1, MAX_CAREERS))]
    pub max_rounds: Option<u64>,
    #[command(flatten)]
    pub output: OutputFlags,
}

#[derive(Args)]
pub struct OutputFlags {
    /// Write tables, charts and report.html to this folder
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Print the whole main table, rather than the short summary
    #[arg(long, value_enum, ignore_case = true)]
    pub format: Option<Format>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Table,
    Csv,
    Json,
    Markdown,
}

#[derive(Args)]
pub struct MethodFlags {
    /// Work out the true odds instead of sampling
    #[arg(long, conflicts_with = "precision")]
    pub exact: bool,
    /// Run until the 95% margins are this share of the means, as in 0.1%; --careers is then the cap [default cap: 100M]
    #[arg(long, value_name = "SHARE", value_parser = share)]
    pub precision: Option<f64>,
    /// What --precision looks at [default: gold and days]
    #[arg(long, requires = "precision")]
    pub metric: Vec<String>,
    /// Add the chance that a career meets a condition, as in 'gold <= 5000 and days <= 60'
    #[arg(long, value_name = "CONDITION")]
    pub ask: Vec<String>,
}

#[derive(Args)]
#[group(multiple = false)]
pub struct PickFlags {
    /// The career with this number, counted from 1 [default: 1]
    #[arg(long, value_name = "N", value_parser = |text: &str| count(text, 1, MAX_CAREERS))]
    pub career: Option<u64>,
    /// The career that did worst by this metric
    #[arg(long, value_name = "METRIC", num_args = 0..=1, default_missing_value = "gold")]
    pub worst: Option<String>,
    /// The career that did best by it
    #[arg(long, value_name = "METRIC", num_args = 0..=1, default_missing_value = "gold")]
    pub best: Option<String>,
    /// A career in the middle
    #[arg(long, value_name = "METRIC", num_args = 0..=1, default_missing_value = "gold")]
    pub median: Option<String>,
}

impl Common {
    pub fn apply_limits(&self, scenario: &mut Scenario) {
        scenario.careers = self.careers.unwrap_or(scenario.careers);
        scenario.seed = self.seed.unwrap_or(scenario.seed);
        scenario.max_rounds = self.max_rounds.unwrap_or(scenario.max_rounds);
    }

    pub fn apply(&self, scenario: &mut Scenario) -> Result<()> {
        self.apply_limits(scenario);
        scenario.set_all("--set", self.set.iter().map(String::as_str))
    }
}

impl Target {
    pub fn open(&self) -> Result<Record> {
        let mut record = Record::open(&self.target, &self.common.rules)?;
        self.adjust(&mut record.scenario)?;
        Ok(record)
    }

    pub fn adjust(&self, scenario: &mut Scenario) -> Result<()> {
        scenario.repeat(&Repeats {
            times: self.times,
            until: self.until.clone(),
            days: self.days.map(|days| days as f64),
        })?;
        self.common.apply(scenario)
    }
}

impl MethodFlags {
    /// A saved run keeps its method unless a flag names another.
    pub fn applied_to(&self, Record { mut scenario, method }: Record, common: &Common) -> Result<Record> {
        self.ask.iter().try_for_each(|condition| scenario.ask(condition))?;
        let method = match self.precision {
            _ if self.exact => Method::Exact,
            Some(within) => {
                scenario.careers = common.careers.unwrap_or(PRECISION_CAP);
                Method::Precision { within, metrics: self.metric.clone() }
            }
            None if common.careers.is_some() => Method::Sample,
            None => method,
        };
        Ok(Record { scenario, method })
    }
}

impl From<PickFlags> for Pick {
    fn from(flags: PickFlags) -> Pick {
        let searched = flags.worst.map(Pick::Worst).or(flags.best.map(Pick::Best)).or(flags.median.map(Pick::Median));
        searched.unwrap_or(Pick::Number(flags.career.unwrap_or(1)))
    }
}

pub fn count(text: &str, least: u64, most: u64) -> Result<u64, String> {
    parse_count(text, least, most).map_err(|wanted| format!("it must be {wanted}"))
}

/// `10%`, or `0.1`. A bare `10` would be 1,000%, which nobody means.
pub fn share(text: &str) -> Result<f64, String> {
    let number = text
        .trim()
        .trim_end_matches('%')
        .trim()
        .parse::<f64>()
        .ok()
        .filter(|number| *number > 0.0 && number.is_finite());
    match (number, text.trim().ends_with('%')) {
        (Some(number), true) => Ok(number / 100.0),
        (Some(number), false) if number < 1.0 => Ok(number),
        (Some(number), false) => {
            Err(format!("it is a share, so this would mean {}%; did you mean `{text}%`?", number * 100.0))
        }
        (None, _) => Err("it must be a share above 0, such as `10%`".into()),
    }
}

/// `10`, or `1,500 gp`.
pub fn amount(text: &str) -> Result<f64, String> {
    let number = Formula::parse(&Origin::flag(""), "", text).ok().and_then(|formula| formula.expr.plain_number());
    number
        .filter(|(value, percent)| *value >= 0.0 && value.is_finite() && !percent)
        .map(|(value, _)| value)
        .ok_or_else(|| "it must be an amount of at least 0, in gp".into())
}
