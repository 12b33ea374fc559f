//! What the questions share: running a scenario by any method, and running several with the same luck.

pub mod careers;
pub mod checks;
mod measure;
pub mod methods;
pub mod paired;
pub mod precision;
pub mod run;
pub mod sampler;
pub mod stretches;
mod unseen;
mod warnings;

pub use measure::{Measure, metric_named};
