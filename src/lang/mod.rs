//! The rulebook language: text to syntax trees, and rulebooks to a library of names.

pub mod ast;
pub mod commas;
mod files;
mod formula;
mod library;
mod parser;
mod shelf;

pub use files::{Files, MAX_FILE_BYTES, decode};
pub use formula::Formula;
pub use library::{BookId, ItemId, Library, Product, Scale, Scope, Symbol, Terms, Version};
pub use parser::is_name;
pub use shelf::{Shelf, shipped_rulebooks};
