//! Everything that a user can see, tested through the real binary.

mod answers;
mod authoring;
mod browser;
mod catalogues;
mod documents;
mod faults;
mod harness;
mod language;
mod limits;
mod mistakes;
mod output;
mod repeatability;
mod rulebooks;
mod server;
mod studies;
