//! A designer's spreadsheet of items: from its bytes to one scenario for each row.
//!
//! A silent misread is the worst fault here. Whatever has two readings becomes a message that names the cell, and no row
//! is ever dropped.

mod amount;
mod columns;
mod items;
mod list;
mod recipes;
mod sheet;

#[cfg(fuzzing)]
pub use amount::Convention;
pub use amount::Decimal;
pub use items::{Catalogue, Item, Overlooked, Reading};
pub use recipes::Recipes;
pub use sheet::MAX_BYTES;
