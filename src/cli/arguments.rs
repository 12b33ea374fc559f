//! The commands and their flags. Those of the questions come from the request.

use std::path::PathBuf;

use clap::{Args, FromArgMatches, Parser, Subcommand, ValueEnum};

use super::examples;
use crate::questions::Count;
use crate::request::Request;

const THREADS: Count = Count(1024);

/// What the rules cost a wizard between adventures: gold, days, and the odds of slag and curses.
#[derive(Parser)]
#[command(name = "downtime", version, max_term_width = 110)]
pub enum Command {
    #[command(flatten)]
    Ask(Box<Request>),
    /// Give the tables of a saved run or study again, from its run.json alone
    Repeat {
        /// A run.json that --out wrote
        file: String,
    },
    /// Open the workbench in a browser: change a rule and watch the odds move
    Serve {
        /// A scenario or a rulebook of your own, to offer beside the shipped ones
        target: Option<String>,
        /// Load a rulebook or a house-rule file as well
        #[arg(long, value_name = "BOOK")]
        rules: Vec<String>,
        /// The port on 127.0.0.1 (default: a free one)
        #[arg(long, value_name = "N")]
        port: Option<u16>,
        /// Only print the address
        #[arg(long)]
        no_open: bool,
    },
    /// List what is shipped, or explain a rulebook or an activity
    Rules {
        /// A rulebook, a .rules file, an activity or a shipped scenario
        name: Option<String>,
        /// Print its text, to start your own from
        #[arg(long, requires = "name")]
        source: bool,
    },
    /// Find the mistakes in a scenario, an economy or a rulebook, without running it
    Check {
        #[arg(required = true, value_name = "FILE")]
        files: Vec<String>,
    },
    /// Start a scenario or a rulebook that runs as it is; never overwrites
    New {
        /// A name that ends in .toml for a scenario, or in .rules for a rulebook
        #[arg(default_value = "scenario.toml")]
        file: PathBuf,
    },
    /// Print the script that completes commands in a shell
    Completions { shell: clap_complete::Shell },
}

// The flags below change no result, so they are no part of a request.

#[derive(Args, Default)]
pub struct Output {
    /// Write tables, charts, report.html and run.json to this folder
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
struct Threads {
    /// How many threads; it never changes a result (default: one for each core)
    #[arg(long, value_name = "N", value_parser = THREADS.parser())]
    threads: Option<u64>,
}

#[derive(Args)]
struct Each {
    /// Write a row for each career to this CSV file
    #[arg(long, value_name = "FILE", conflicts_with = "exact")]
    each: Option<PathBuf>,
}

pub struct Arguments {
    pub command: Command,
    pub output: Output,
    /// 0 stands for one thread to each core.
    pub threads: usize,
    pub each: Option<PathBuf>,
}

/// Which of the flags above a command takes.
struct Takes {
    output: bool,
    threads: bool,
    each: bool,
}

impl Takes {
    fn of(command: &str) -> Self {
        let answers = Request::has_subcommand(command) || command == "repeat";
        Takes { output: answers || command == "rules", threads: answers || command == "serve", each: command == "run" }
    }
}

impl Arguments {
    pub fn definition() -> clap::Command {
        let definition =
            <Command as clap::CommandFactory>::command().after_help(examples::listed(examples::FIRST_STEPS));
        definition.mut_subcommands(|mut command| {
            let takes = Takes::of(command.get_name());
            if takes.each {
                command = Each::augment_args(command);
            }
            if takes.output {
                command = Output::augment_args(command);
            }
            if takes.threads {
                command = Threads::augment_args(command);
            }
            match examples::of(command.get_name()) {
                Some(examples) => command.after_help(examples),
                None => command,
            }
        })
    }

    pub fn read<W: Into<std::ffi::OsString> + Clone>(words: impl IntoIterator<Item = W>) -> Result<Self, clap::Error> {
        let matches = Self::definition().try_get_matches_from(words)?;
        let mut arguments = Arguments {
            command: Command::from_arg_matches(&matches)?,
            output: Output::default(),
            threads: 1,
            each: None,
        };
        if let Some((name, own)) = matches.subcommand() {
            let takes = Takes::of(name);
            if takes.each {
                arguments.each = Each::from_arg_matches(own)?.each;
            }
            if takes.output {
                arguments.output = Output::from_arg_matches(own)?;
            }
            if takes.threads {
                arguments.threads = Threads::from_arg_matches(own)?.threads.unwrap_or(0) as usize;
            }
        }
        Ok(arguments)
    }
}
