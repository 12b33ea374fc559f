//! What can be asked, one module each: the fields of its request, the study behind it, and its report.
//!
//! No question imports another. The doc comment of a field is also its help on the command line.

mod aim;
mod best;
mod compare;
mod economy;
mod limits;
mod model;
mod price;
mod replay;
mod run;
mod sensitivity;
mod solve;
mod sweep;
mod target;

pub use aim::{Aim, Playing};
pub use best::Best;
pub use compare::Compare;
pub use economy::Economy;
pub(crate) use limits::Count;
pub use limits::Share;
pub use price::Price;
pub use replay::Replay;
pub use run::{Accuracy, Roll, Run};
pub use sensitivity::Sensitivity;
pub use solve::Solve;
pub use sweep::Sweep;
pub use target::{Setup, Subject, Target};

pub use crate::catalogue::Decimal;
use crate::engine::Progress;
use crate::error::Result;
use crate::lang::Shelf;
use crate::report::Report;

pub(crate) trait Question {
    /// The tables of its report as `name.csv`, and its charts by name.
    const FILES: &'static [&'static str];
    /// Whether the scenario in its report is all that it takes to repeat it.
    const IS_ITS_SCENARIO: bool = false;

    /// Reads every file, and refuses what is plainly wrong. Whatever takes time is left to the work.
    fn prepare(self, shelf: &Shelf) -> Result<Work>;
}

pub(crate) type Work = Box<dyn FnOnce(&Watcher) -> Result<Report> + Send>;

/// Makes a report of the results so far.
pub(crate) type Partial<'p> = &'p dyn Fn() -> Result<Report>;

/// Whoever waits for the work.
pub(crate) struct Watcher<'w> {
    pub progress: &'w Progress,
    /// Is offered partial results, by the questions that have them.
    pub on_partial: Option<&'w dyn Fn(Partial)>,
}
