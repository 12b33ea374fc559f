//! For an economy: notes a career's totals as each year closes. A try belongs to the year in which it ends.

use super::Lowerer;
use crate::compile::{Layout, Purpose};
use crate::error::Result;
use crate::lang::Library;
use crate::program::{LANE, Op, Operand, Stmt, Var, walk};
use crate::scenario::DAYS_IN_YEAR;

/// A note's values are the lane, the year counted from 0, and then the totals of [`Layout::yearly`] up to its end.
pub struct Yearly {
    years: f64,
    /// The year that is open, and its last day.
    year: Var,
    last_day: Var,
    /// For each note, the variables that its try adds to, each with its value from before the try.
    before: Vec<Vec<(Var, Operand)>>,
}

impl Lowerer<'_> {
    pub fn open_years(&mut self) {
        if let Purpose::Yearly(years) = self.purpose {
            let (year, last_day) = (self.code.total(), self.code.var());
            self.code.assign(last_day, DAYS_IN_YEAR.into());
            self.yearly = Some(Yearly { years: years.into(), year, last_day, before: Vec::new() });
        }
    }

    /// Runs `work`; if it ends in a later year, closes the years before that with the totals from before it.
    pub fn booked_by_year(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let Some(&Yearly { years, .. }) = self.yearly.as_ref() else { return work(self) };
        let (code, ()) = self.capture(work)?;
        let mut changed = Vec::new();
        walk(&code.body, &mut |stmt| changed.extend(stmt.increment().and(stmt.written())));
        changed.sort_unstable();
        changed.dedup();
        let before = changed.into_iter().map(|var| (var, self.code.read(var))).collect();
        self.code.splice(code);
        let days = self.ledger(Library::DAYS);
        self.close_years(days.into(), years, before);
        Ok(())
    }

    /// Closes each year that ended before the day `now`, up to the one numbered `limit`.
    fn close_years(&mut self, now: Operand, limit: f64, before: Vec<(Var, Operand)>) {
        let Some(yearly) = &mut self.yearly else { return };
        let (id, year, last_day) = (yearly.before.len() as u32, yearly.year, yearly.last_day);
        yearly.before.push(before);
        let (done, outer) = (self.code.label(), self.code.open_loop());
        let is_open = self.code.op(Op::AtMost, &[now, last_day.into()]);
        self.code.exit_if(is_open, done);
        let is_past_limit = self.code.op(Op::AtMost, &[limit.into(), year.into()]);
        self.code.exit_if(is_past_limit, done);
        self.code.emit(Stmt::Note { id, values: vec![LANE.into(), year.into()] });
        self.code.add(year, Operand::ONE);
        self.code.add(last_day, DAYS_IN_YEAR.into());
        self.code.close_loop(outer, done, None);
    }

    /// Closes the remaining years and `after`, and gives every note its totals, now that they are all known.
    pub fn finish_years(&mut self, layout: &Layout) {
        let Some(years) = self.yearly.as_ref().map(|yearly| yearly.years) else { return };
        self.close_years(f64::INFINITY.into(), years + 1.0, Vec::new());
        let totals: Vec<Operand> = layout.yearly().map(|metric| self.code.program.outputs[metric.output]).collect();
        let before = self.yearly.take().map(|yearly| yearly.before).unwrap_or_default();
        self.code.edit(&mut |stmt| {
            if let Stmt::Note { id, values } = stmt {
                let earlier = |total: &Operand| {
                    before[*id as usize]
                        .iter()
                        .find(|(var, _)| total.var() == Some(*var))
                        .map_or(*total, |(_, old)| *old)
                };
                values.extend(totals.iter().map(earlier));
            }
        });
    }
}
