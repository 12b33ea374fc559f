//! Everything that a user can see, tested through the real binary.

mod answers;
mod authoring;
mod browser;
mod catalogues;
mod diagnostics;
mod documents;
mod each;
mod faults;
mod harness;
mod language;
mod layers;
mod limits;
mod list_files;
mod mistakes;
mod output;
mod plans;
mod play;
mod repeatability;
mod requests;
mod roles;
mod rulebooks;
mod server;
mod studies;
mod worlds;
