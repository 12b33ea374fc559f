//! The commands and their flags.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};

use crate::scenario::{MAX_CAREERS, parse_count};

const MOST_THREADS: u64 = 1024;

/// What the rules cost a wizard between adventures: gold, days, and the odds of slag and curses.
#[derive(Parser)]
#[command(name = "downtime", version, max_term_width = 110, after_help = examples(&[
    "run wizard-tower --out out",
    "compare highlevel.wand --set spells=3 --set cost=1500 --set time=14 --vs retry_cost=25%",
    "serve",
]))]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

fn examples(commands: &[&str]) -> String {
    commands.iter().fold("Examples:".into(), |text, command| format!("{text}\n  downtime {command}"))
}

#[derive(Subcommand)]
pub enum Command {
    /// Simulate careers, and summarise them
    #[command(after_help = examples(&[
        "run wizard-tower --out out",
        "run highlevel.ring --set spells=2 --set cost=1500 --set time=14 --exact --ask 'gold <= 3000'",
    ]))]
    Run {
        #[command(flatten)]
        target: Target,
        #[command(flatten)]
        method: MethodFlags,
    },
    /// Show the odds of one expression; exact where that fits, unless --careers is given
    #[command(after_help = examples(&["roll 4d6dl1", "roll 'slots(2)' --rules wizardry --set skill=95"]))]
    Roll {
        /// Dice, or any expression of the rulebook language
        #[arg(allow_hyphen_values = true)]
        expression: String,
        #[command(flatten)]
        common: Common,
        #[command(flatten)]
        method: MethodFlags,
    },
    /// Tell one career as a dated journal, with every roll
    #[command(after_help = examples(&["replay potion-shop --career 7", "replay full-plate --worst gold"]))]
    Replay {
        #[command(flatten)]
        target: Target,
        #[command(flatten)]
        pick: PickFlags,
    },
    /// List what is shipped, or explain a rulebook or an activity
    #[command(after_help = examples(&["rules", "rules highlevel.ring", "rules dnd5e --source"]))]
    Rules {
        /// A rulebook, a .rules file, an activity or a shipped scenario
        name: Option<String>,
        /// Print its text, to start your own from
        #[arg(long, requires = "name")]
        source: bool,
        #[command(flatten)]
        output: OutputFlags,
    },
    /// Find the mistakes in a scenario, an economy or a rulebook, without running it
    #[command(after_help = examples(&["check potion-shop"]))]
    Check {
        #[arg(required = true, value_name = "FILE")]
        files: Vec<String>,
    },
    /// Start a scenario or a rulebook that runs as it is; never overwrites
    #[command(after_help = examples(&["new my-wizard.toml", "new my-game.rules"]))]
    New {
        /// A name that ends in .toml for a scenario, or in .rules for a rulebook
        #[arg(default_value = "scenario.toml")]
        file: PathBuf,
    },
    /// Print the script that completes commands in a shell
    #[command(after_help = examples(&["completions bash"]))]
    Completions { shell: clap_complete::Shell },
}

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

impl Command {
    fn common(&self) -> Option<&Common> {
        match self {
            Command::Run { target, .. } | Command::Replay { target, .. } => Some(&target.common),
            Command::Roll { common, .. } => Some(common),
            _ => None,
        }
    }

    /// 0 stands for one thread to each core.
    pub fn threads(&self) -> usize {
        self.common().and_then(|common| common.threads).unwrap_or(0) as usize
    }
}

fn count(text: &str, least: u64, most: u64) -> Result<u64, String> {
    parse_count(text, least, most).map_err(|wanted| format!("it must be {wanted}"))
}

/// `10%`, or `0.1`. A bare `10` would be 1,000%, which nobody means.
fn share(text: &str) -> Result<f64, String> {
    let number = text.trim().trim_end_matches('%').trim().parse::<f64>().ok().filter(|number| *number > 0.0 && number.is_finite());
    match (number, text.trim().ends_with('%')) {
        (Some(number), true) => Ok(number / 100.0),
        (Some(number), false) if number < 1.0 => Ok(number),
        (Some(number), false) => Err(format!("it is a share, so this would mean {}%; did you mean `{text}%`?", number * 100.0)),
        (None, _) => Err("it must be a share above 0, such as `10%`".into()),
    }
}
