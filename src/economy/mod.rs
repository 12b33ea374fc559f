//! Runs an economy. A world is one history for everybody: its people work side by side until the next day on which something
//! falls due, and then the world's own program has its turn.

mod calendar;
mod chronicle;
mod figures;
mod history;
mod outlook;
mod simulator;
mod summary;
#[cfg(test)]
mod tests;
mod wiring;

pub use chronicle::{Chronicle, Happening, Moment, chronicle, find_world};
pub use figures::Period;
pub use outlook::{Difference, Outlook, Twins, compare, outlook};
pub use summary::measure;
pub use wiring::Wired;
