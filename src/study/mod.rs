//! What the questions share: running a scenario by any method, and running several with the same luck.

pub mod careers;
mod measure;
pub mod paired;
pub mod precision;
pub mod run;
pub mod sampler;
pub mod stretches;
mod unseen;
mod warnings;

pub use measure::{Measure, metric_named};
