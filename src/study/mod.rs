//! Questions that are answered by running scenarios: one run, a replay, and the studies that set several runs side by side.

pub mod compare;
pub mod economy;
mod levels;
mod measure;
pub mod paired;
pub mod precision;
pub mod price;
pub mod replay;
pub mod run;
mod sampler;
pub mod sensitivity;
pub mod solve;
mod stretches;
pub mod sweep;
mod unseen;
pub mod verdict;
mod worlds;

pub use measure::Measure;
