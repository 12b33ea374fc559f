//! The commands.

use std::path::PathBuf;

use clap::{Parser, Subcommand};

use super::flags::{Common, MOST_THREADS, MethodFlags, OutputFlags, PickFlags, Target, count};
use super::studies::{Compare, Populace, Price, Sensitivity, Solve, Sweep};

const WAND: &str = "highlevel.wand --set spells=3 --set cost=1500 --set time=14";

/// What the rules cost a wizard between adventures: gold, days, and the odds of slag and curses.
#[derive(Parser)]
#[command(name = "downtime", version, max_term_width = 110, after_help = examples(&[
    "run wizard-tower --out out",
    &format!("compare {WAND} --vs retry_cost=25%"),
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
    /// Judge house rules against a target: too generous, too harsh or balanced
    #[command(after_help = examples(&[&format!("compare {WAND} --vs retry_cost=25% --vs 'save_bonus=2; curse_from=99' --vs second_wind")]))]
    Compare(Compare),
    /// Run a target at each value of one or more settings
    #[command(after_help = examples(&[&format!("sweep {WAND} --over level=11..20 --over retry_cost=0%..100%:25%")]))]
    Sweep(Sweep),
    /// Find the rules and states that move a metric most
    #[command(after_help = examples(&[&format!("sensitivity {WAND}")]))]
    Sensitivity(Sensitivity),
    /// Find the value of a setting at which a metric meets a goal
    #[command(after_help = examples(&[&format!("solve {WAND} --for retry_cost --goal wand.gold_per_success=5000")]))]
    Solve(Solve),
    /// Work out what each item of a catalogue costs to make, and what it should sell for
    #[command(after_help = examples(&["price catalogue.csv --scenario highlevel --set level=14 --wage 10"]))]
    Price(Price),
    /// Follow a population over the years: gold, items and curses
    #[command(after_help = examples(&["economy river-guild --careers 50k", "economy potion-shop --count 40 --years 3 --careers 50k"]))]
    Economy(Populace),
    /// Open the workbench in a browser: change a rule and watch the odds move
    #[command(after_help = examples(&["serve", "serve my-wizard.toml --port 8080 --no-open"]))]
    Serve {
        /// A scenario or a rulebook of your own, to offer beside the shipped ones
        target: Option<String>,
        /// Load a rulebook or a house-rule file as well
        #[arg(long, value_name = "BOOK")]
        rules: Vec<String>,
        /// The port on 127.0.0.1 [default: a free one]
        #[arg(long, value_name = "N")]
        port: Option<u16>,
        /// Only print the address
        #[arg(long)]
        no_open: bool,
        /// How many threads [default: one for each core]
        #[arg(long, value_name = "N", value_parser = |text: &str| count(text, 1, MOST_THREADS))]
        threads: Option<u64>,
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

impl Command {
    /// 0 stands for one thread to each core.
    pub fn threads(&self) -> usize {
        let threads = match self {
            Command::Run { target, .. } | Command::Replay { target, .. } => target.common.threads,
            Command::Compare(Compare { study, .. })
            | Command::Sweep(Sweep { study, .. })
            | Command::Sensitivity(Sensitivity { study, .. })
            | Command::Solve(Solve { study, .. }) => study.target.common.threads,
            Command::Roll { common, .. }
            | Command::Price(Price { common, .. })
            | Command::Economy(Populace { common, .. }) => common.threads,
            Command::Serve { threads, .. } => *threads,
            Command::Rules { .. } | Command::Check { .. } | Command::New { .. } | Command::Completions { .. } => {
                Some(1)
            }
        };
        threads.unwrap_or(0) as usize
    }
}
