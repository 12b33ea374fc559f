//! What a request can change of a scenario, besides its settings.

use std::sync::Arc;

use super::Scenario;
use crate::error::{Error, Origin, Result};
use crate::lang::ast::{ExprKind, Rulebook};
use crate::lang::{Formula, Shelf, shipped_rulebooks};

impl Scenario {
    pub(crate) fn add_rules(&mut self, shelf: &Shelf, book: &str) -> Result<()> {
        Arc::make_mut(&mut self.library).load(shelf, book).map(drop)
    }

    /// The rulebooks that do not come with the binary.
    pub(crate) fn own_books(&self) -> impl Iterator<Item = &Rulebook> {
        self.library.books().filter(|book| !self.is_shipped(&book.name))
    }

    /// Whether the rulebook of this name is the one in the binary, word for word.
    pub(crate) fn is_shipped(&self, name: &str) -> bool {
        let text = self.library.book_named(name).map(|book| self.library.book(book).source.text.as_str());
        shipped_rulebooks().any(|(shipped, shipped_text, _)| shipped == name && Some(shipped_text) == text)
    }

    /// Adds the chance that a career meets `condition` to the results.
    pub fn ask(&mut self, condition: &str) -> Result<()> {
        if self.asks.iter().all(|asked| asked.text() != condition.trim()) {
            let formula = Formula::parse(&Origin::Field("ask"), "", condition)?;
            if let ExprKind::List(_) = formula.expr.kind {
                return Err(formula
                    .place
                    .error("a comma splits this condition into a list")
                    .hint("write 5,000 as `5000` or `5_000`, and join conditions with `and`"));
            }
            self.asks.push(formula);
        }
        Ok(())
    }

    /// Has the only step run so many times, or until one of these outcomes.
    pub(crate) fn repeat_step(&mut self, times: Option<u64>, until: &[String]) -> Result<()> {
        let [step] = self.plan.as_mut_slice() else {
            return Err(Error::new("`times` and `until` need a target with one step")
                .hint("in a plan, each step has its own `times` and `until`"));
        };
        step.times = times;
        step.until = until.iter().map(|name| (name.trim().into(), Origin::Field("until").place("", name))).collect();
        Ok(())
    }
}
