//! A Monte Carlo simulator for what wizards do between adventures.
//!
//! Put any of the [`questions`] in a [`Request`], and [`answer`] it with a [`Report`]:
//!
//! ```
//! use downtime::questions::{Subject, Sweep, Target};
//! use downtime::{Files, Progress};
//!
//! let target = Target::new("highlevel.wand", &["spells=3", "cost=1500", "time=14"]);
//! let sweep = Sweep {
//!     subject: Subject { exact: true, ..target.into() },
//!     over: vec!["level=11..14".into()],
//!     metric: vec!["wand.gold_per_success".into()],
//!     ..Sweep::default()
//! };
//! let report = downtime::answer(&sweep.into(), &Files::on_disk(), &Progress::default())?;
//!
//! assert!(report.notes().is_empty());
//! # #[cfg(feature = "polars")]
//! assert_eq!(report.frame("sweep")?.height(), 4);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! For the figures of one scenario, open a [`Scenario`], change what you like, and [`run`] it:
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
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Work runs on `rayon`'s current thread pool. The library returns values, and never prints.
//!
//! The features `polars` (frames), `serve` (the workbench) and `cli` (the command) are on by default. Without them the
//! rest also builds for `wasm32-unknown-unknown`.

#![warn(missing_docs)]
// What only a front end uses is checked where all of them are built.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

// Each module imports only from those above it, which `tests/cli/layers.rs` enforces.
mod text;

mod error;

pub mod metric;

mod lanes;

mod program;

mod lang;

mod scenario;

mod compile;

mod catalogue;

mod stats;

mod engine;

mod study;

mod economy;

mod strategy;

mod report;

pub mod questions;

mod request;

#[cfg(feature = "polars")]
mod frames;

#[cfg(feature = "serve")]
mod web;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;

#[cfg(fuzzing)]
#[allow(missing_docs)]
pub mod fuzz;

#[cfg(test)]
mod testing;

pub use engine::Progress;
pub use error::{Error, ErrorKind, Note, Plain, Remedy, Result, Wording};
#[cfg(feature = "polars")]
pub use frames::each_career;
pub use lang::Files;
#[cfg(feature = "polars")]
pub use polars;
pub use report::{Cell, Report, Style, Table};
pub use request::{Request, Shell, answer};
pub use scenario::{Method, Scenario};
pub use stats::Estimate;
pub use study::run::{Run, dice_per_career, run};
