//! Wrong numbers, lost work and runaway growth, each against the right value, with others of the same cause.

mod folders;
mod growth;
mod numbers;
mod sources;
mod stopping;
mod studies;
