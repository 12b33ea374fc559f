//! A Monte Carlo simulator for what wizards do between adventures.
//!
//! Open a [`Scenario`], change what you like, [`run`] it, and read the [`Run`] as figures or as `polars` tables.
//!
//! ```
//! use downtime::{Method, Progress, Scenario};
//!
//! let mut scenario = Scenario::open("highlevel.wand")?;
//! for setting in ["spells=3", "cost=1500", "time=14"] {
//!     scenario.set(setting)?;
//! }
//! let run = downtime::run(&scenario, &Method::Exact, &Progress::default())?;
//!
//! let gold = run.estimate("wand.gold_per_success").unwrap();
//! assert!((gold.mean - 4_533.79).abs() < 0.01);
//! assert_eq!(run.summary_table()?.column("metric")?.str()?.get(0), Some("gold"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Work runs on `rayon`'s current thread pool. The library returns values, and never prints.

#![warn(missing_docs)]

// Each module imports only from those above it.
mod text;

mod error;

mod program;

mod lang;

mod scenario;

mod compile;

mod catalogue;

mod engine;

mod stats;

mod study;

mod report;

mod web;

#[doc(hidden)]
pub mod cli;

#[cfg(fuzzing)]
#[allow(missing_docs)]
pub mod fuzz;

#[cfg(test)]
mod testing;

pub use engine::Progress;
pub use error::{Error, ErrorKind, Result};
pub use polars;
pub use scenario::{Method, Scenario};
pub use stats::Estimate;
pub use study::run::{Run, dice_per_career, run};
