//! The rulebook language: text to syntax trees, and rulebooks to a library of names.

pub mod ast;
pub mod commas;
mod formula;
mod library;
mod parser;
mod scale;
mod shelf;

pub use formula::{Formula, Origin};
pub use library::{BookId, ItemId, Library, Scope, Symbol, Version};
pub use scale::Scale;
pub use shelf::{MAX_FILE_BYTES, Shelf, decode, files_read, read_bytes, read_text, shipped_rulebooks};
