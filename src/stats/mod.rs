//! From careers to figures: sums that merge in a fixed order, histograms, intervals, and the summary of a run.

mod distribution;
mod histogram;
mod interval;
mod moments;
mod summary;
mod tally;

pub use distribution::Distribution;
pub use histogram::Histogram;
pub use interval::Estimate;
pub use moments::{Moments, Products, Sums};
pub use summary::{Figure, Summary, SummaryRow, Total};
pub use tally::{Spread, Tally};
