//! Three ways to run one program: many careers side by side, one career at a time, and all possible careers at once.
//! [`play`] solves a program in which the player has choices.

pub mod batch;
pub mod exact;
mod flat;
pub mod play;
mod progress;
pub mod rare;
pub mod single;
#[cfg(test)]
mod tests;

pub use progress::Progress;
