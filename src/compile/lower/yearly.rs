//! For an economy: notes a career's totals around each try, which belongs to the year in which it ends.
//!
//! A note's values are the days on which the try began and ended, and then the totals of [`Layout::yearly`] from before it.

use super::Lowerer;
use crate::compile::{Layout, Purpose};
use crate::error::Result;
use crate::lang::Library;
use crate::program::{Operand, Stmt, Var, walk, walk_mut};

impl Lowerer<'_> {
    pub fn booked_by_year(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        if self.purpose != Purpose::Yearly {
            return work(self);
        }
        let (code, ()) = self.capture(work)?;
        let mut changed = Vec::new();
        walk(&code.body, &mut |stmt| changed.extend(stmt.increment().and(stmt.written())));
        changed.sort_unstable();
        changed.dedup();
        let days = self.ledger(Library::TIME);
        let takes_time = changed.contains(&days);
        let before = changed.into_iter().map(|var| (var, self.code.read(var))).collect();
        self.code.splice(code);
        if takes_time {
            self.note_days(before, days.into());
        }
        Ok(())
    }

    /// `before` has the totals that have just changed, with their earlier values.
    fn note_days(&mut self, before: Vec<(Var, Operand)>, last_day: Operand) {
        let first_day = earlier(&before, self.ledger(Library::TIME).into());
        self.code.emit(Stmt::Note { id: self.before_tries.len() as u32, values: vec![first_day, last_day] });
        self.before_tries.push(before);
    }

    /// Closes the last year, and gives every note its totals, now that they are all known.
    pub fn finish_years(&mut self, layout: &Layout) {
        if self.purpose != Purpose::Yearly {
            return;
        }
        self.note_days(Vec::new(), f64::INFINITY.into());
        let totals: Vec<Operand> = layout.yearly().map(|total| self.code.program.outputs[total.output]).collect();
        // Before the starting values every total is 0.
        walk_mut(&mut self.code.prologue, &mut |stmt| {
            if let Stmt::Note { values, .. } = stmt {
                values.resize(2 + totals.len(), Operand::ZERO);
            }
        });
        self.code.edit(&mut |stmt| {
            if let Stmt::Note { id, values } = stmt {
                values.extend(totals.iter().map(|total| earlier(&self.before_tries[*id as usize], *total)));
            }
        });
    }
}

fn earlier(before: &[(Var, Operand)], total: Operand) -> Operand {
    before.iter().find(|(var, _)| total.var() == Some(*var)).map_or(total, |(_, old)| *old)
}
