//! Three ways to run one program: many careers side by side, one career at a time, and all possible careers at once.

pub mod batch;
pub mod exact;
mod flat;
mod progress;
pub mod rare;
pub mod single;
#[cfg(test)]
mod tests;

pub use progress::Progress;
