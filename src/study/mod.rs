//! Questions that are answered by running scenarios: one run, a replay, and the studies that compare several runs.

pub mod replay;
pub mod run;
mod sampler;
