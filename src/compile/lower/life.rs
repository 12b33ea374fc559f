//! One person of an economy. In each turn he works on until he has come to the world's day, and there he stops.
//!
//! A try is played whole as it begins, with the world as it stands then, so he may be *ahead* by that one try. What he reports
//! leaves it out until the world has reached the day on which it ends.

use std::collections::{BTreeMap, BTreeSet};

use super::Lowerer;
use super::world::{Seat, View, YEAR};
use crate::compile::economy::{Directory, Gauge, Occasion, Quantity};
use crate::compile::{Compiled, Purpose};
use crate::error::Result;
use crate::lang::{Formula, Library};
use crate::program::{Label, Op, Operand, Stmt, Var, walk, walk_mut};
use crate::scenario::{Group, Scenario};

pub struct Life {
    /// In the world's days: when he joined, when his own days start, and when he next begins something.
    pub joined: Operand,
    start: Operand,
    pub today: Var,
    /// Whether a formula such as `when` spends days. The step that it belongs to is then done even if the economy has ended
    /// meanwhile, so he is let go on after the end, and has to look out for that day himself. Otherwise `end` is infinite.
    spends_between_tries: bool,
    end: Var,
    /// Where he stopped, and how many such places there are so far. See [`super::resume`].
    place: Var,
    places: usize,
    /// The block that he leaves to stop for this turn. `None` in code that cannot stop.
    stopped: Option<Label>,
    /// For each total: its value from before the last try that added to it, and the places that follow such tries.
    earlier: BTreeMap<Var, (Var, Vec<usize>)>,
    /// The count of the last try's outcome, by its variable's number. That is cheaper than a copy of each count.
    last_outcome: Var,
    /// What `leaves` reads, each with its value from before the last try.
    tested: BTreeMap<Var, Var>,
}

pub struct LoweredLife {
    /// Its outputs are his totals, the try that he is ahead by included.
    pub compiled: Compiled,
    pub gauges: Vec<Gauge>,
    /// Each of those without that try: as it is worked out in every turn, and only when the books are closed.
    pub reports: Vec<[Operand; 2]>,
    /// What his going does to the headcounts.
    pub departures: Vec<(Quantity, Operand)>,
    pub is_over: Operand,
    pub heeds: BTreeSet<usize>,
}

pub fn lower_life(group: &Group, directory: &Directory) -> Result<LoweredLife> {
    let (metrics, asks) = (Vec::new(), Vec::new());
    let scenario =
        Scenario { days: Some(f64::INFINITY), reports_profit: true, metrics, asks, ..group.scenario.clone() };
    let mut lowerer = Lowerer::new(&scenario, Purpose::Economy);
    lowerer.world = Some(View::new(directory, Seat::Person));
    lowerer.join(group.joins.is_some());
    lowerer.begin_career()?;
    group.starts.iter().try_for_each(|starts| lowerer.put_off_his_start(starts))?;
    let [is_over, has_left, has_retired, absence] = [(); 4].map(|()| lowerer.code.total());
    let (layout, reports) = lowerer.each_turn(|this| {
        this.block(|this, stopped| {
            this.code.exit_if(is_over.into(), stopped);
            group.leaves.iter().try_for_each(|leaves| this.test_leaving(leaves, has_left))?;
            this.block(|this, gone| {
                let place = this.life().place;
                let has_begun = this.code.op(Op::Less, &[Operand::ZERO, place.into()]);
                let leaves_unbegun = this.code.op(Op::Less, &[has_begun, has_left.into()]);
                this.code.exit_if(leaves_unbegun, gone);
                let must_wait = this.must_wait();
                this.code.exit_if(must_wait, stopped);
                this.code.exit_if(has_left.into(), gone);
                this.work_on(stopped)?;
                this.retire(has_retired, absence);
                Ok(())
            })?;
            this.code.assign(is_over, Operand::ONE);
            Ok(())
        })?;
        // What is worked out as a career ends is of no use here, but the names that the scenario mentions are checked on the way.
        let (_, layout) = this.capture(Lowerer::outputs)?;
        this.remember_his_start();
        let (always, closes) = (this.report_totals(), this.gauge(Gauge::ClosesTheBooks));
        let mut at_the_close = Vec::new();
        this.when(closes, |this| {
            at_the_close = this.report_totals();
            Ok(())
        })?;
        Ok((layout, always.into_iter().zip(at_the_close).map(<[Operand; 2]>::from).collect()))
    })?;
    let departures = [(Quantity::Left, has_left), (Quantity::Retired, has_retired), (Quantity::PersonYears, absence)];
    Ok(LoweredLife {
        gauges: lowerer.take_gauges(),
        heeds: std::mem::take(&mut lowerer.view().heeds),
        compiled: lowerer.finish(layout),
        reports,
        departures: departures.map(|(quantity, var)| (quantity, var.into())).into(),
        is_over: is_over.into(),
    })
}

impl<'s> Lowerer<'s> {
    pub fn life(&mut self) -> &mut Life {
        self.life.as_mut().expect("only a person of an economy gets here")
    }

    fn join(&mut self, may_be_new: bool) {
        let outer = self.code.open_prologue();
        let joined = if may_be_new { self.gauge(Gauge::Today) } else { Operand::ZERO };
        let today = self.code.var();
        self.code.assign(today, joined);
        self.code.close_prologue(outer);
        let [place, last_outcome] = [(); 2].map(|()| self.code.total());
        self.life = Some(Life {
            joined,
            start: joined,
            today,
            spends_between_tries: false,
            end: self.code.var(),
            place,
            places: 0,
            stopped: None,
            earlier: BTreeMap::new(),
            last_outcome,
            tested: BTreeMap::new(),
        });
    }

    fn put_off_his_start(&mut self, starts: &'s Formula) -> Result<()> {
        let delay = self.formula(starts, None, "starts", |this| {
            let (delay, span) = (this.number(&starts.expr)?, starts.expr.span);
            let is_ahead = this.code.op(Op::AtMost, &[Operand::ZERO, delay]);
            this.demand_at(span, is_ahead, delay, "`starts` must be 0 days or more, but is {}")?;
            let is_finite = this.code.op(Op::IsFinite, &[delay]);
            this.demand_at(span, is_finite, delay, "`starts` must be a number of days, but is {}")?;
            Ok(this.code.op(Op::Max, &[delay, Operand::ZERO]))
        })?;
        let Life { joined, today, .. } = *self.life();
        let start = self.code.op(Op::Add, &[joined, delay]);
        self.code.assign(today, start);
        self.life().start = start;
        Ok(())
    }

    /// The world's day that he has come to.
    fn clock(&mut self) -> Operand {
        let (start, days) = (self.life().start, self.ledger(Library::TIME));
        self.code.op(Op::Add, &[start, days.into()])
    }

    fn is_ahead(&mut self) -> Operand {
        let (clock, horizon) = (self.clock(), self.gauge(Gauge::Horizon));
        self.code.op(Op::Less, &[horizon, clock])
    }

    fn must_wait(&mut self) -> Operand {
        let (clock, gate, horizon, end) =
            (self.clock(), self.gauge(Gauge::Gate), self.gauge(Gauge::Horizon), self.life().end);
        let has_ended = self.code.op(Op::Less, &[end.into(), horizon]);
        let gate = self.code.op(Op::Select, &[has_ended, f64::INFINITY.into(), gate]);
        self.code.op(Op::AtMost, &[gate, clock])
    }

    pub fn end_with_the_economy(&mut self, over: Label) {
        if let Some(Life { end, .. }) = self.life {
            let clock = self.clock();
            let is_up = self.code.op(Op::AtMost, &[end.into(), clock]);
            self.code.exit_if(is_up, over);
        }
    }

    /// `leaves` must not see a try that has not ended.
    fn test_leaving(&mut self, leaves: &'s Formula, has_left: Var) -> Result<()> {
        let (mut code, does_leave) = self.seated(Seat::Leaving, |this| {
            this.capture(|this| this.formula(leaves, None, "leaves", |this| this.truth(&leaves.expr)))
        })?;
        let mut lasting = BTreeSet::new();
        walk(&self.code.prologue, &mut |stmt| lasting.extend(stmt.written()));
        let (is_due, mut changes_him) = (self.gauge(Gauge::IsDue(Occasion::YearsEnd)), false);
        self.block(|this, stays| {
            this.code.exit_unless(is_due, stays);
            this.code.exit_if(has_left.into(), stays);
            walk_mut(&mut code.body, &mut |stmt| {
                changes_him |= stmt.written().is_some_and(|var| lasting.contains(&var));
                for operand in stmt.operands_mut() {
                    *operand =
                        operand.var().filter(|var| lasting.contains(var)).map_or(*operand, |var| this.as_tested(var));
                }
            });
            this.code.splice(code);
            this.code.exit_unless(does_leave, stays);
            this.code.assign(has_left, Operand::ONE);
            Ok(())
        })?;
        if changes_him {
            return Err(leaves.place.error("`leaves` is a test, so what it calls may not change a state or a ledger"));
        }
        Ok(())
    }

    /// What a variable holds, but for the try that he is ahead by.
    fn as_tested(&mut self, var: Var) -> Operand {
        let earlier = self.life().tested.get(&var).copied().unwrap_or_else(|| {
            let (earlier, outer) = (self.code.var(), self.code.open_prologue());
            self.code.assign(earlier, var.into());
            self.code.close_prologue(outer);
            self.life().tested.insert(var, earlier);
            earlier
        });
        let is_ahead = self.is_ahead();
        self.code.op(Op::Select, &[is_ahead, earlier.into(), var.into()])
    }

    /// His plan, from where he stopped. The end of this is reached only when he retires.
    fn work_on(&mut self, stopped: Label) -> Result<()> {
        self.life().stopped = Some(stopped);
        let (mut code, ()) = self.capture(Self::follow_plan)?;
        self.life().stopped = None;
        let Life { place, end, spends_between_tries, .. } = *self.life();
        self.code.make_resumable(&mut code.body, place, 0.0);
        self.code.splice(code);
        let last_day =
            if spends_between_tries { self.view().directory.economy.last_day() as f64 } else { f64::INFINITY };
        self.code.prologue.push(Stmt::set(end, Op::Copy, &[last_day.into()]));
        Ok(())
    }

    /// `absence` is the part of this year that he misses, below 0.
    fn retire(&mut self, has_retired: Var, absence: Var) {
        let (horizon, last_day) = (self.gauge(Gauge::Horizon), self.view().directory.economy.last_day() as f64);
        let now = self.code.op(Op::Min, &[horizon, last_day.into()]);
        let [gone_at, now] = [self.clock(), now].map(|day| self.code.op(Op::Div, &[day, YEAR]));
        let years_end = self.code.op(Op::Ceil, &[now]);
        let missed = self.code.op(Op::Sub, &[gone_at, years_end]);
        self.code.assign(absence, missed);
        self.code.assign(has_retired, Operand::ONE);
    }

    /// Runs what comes before his first day, such as a state's starting value, in which he cannot stop.
    pub fn before_his_start<T>(&mut self, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let stopped = self.life.as_mut().and_then(|life| life.stopped.take());
        let result = self.seated(Seat::Person, inner);
        self.life.iter_mut().for_each(|life| life.stopped = stopped);
        result
    }

    /// In an economy, all that `work` adds belongs to the day on which it ends. `step` is the one that it is a try at.
    pub fn as_one_try(&mut self, step: Option<usize>, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let Some(stopped) = self.life.as_ref().and_then(|life| life.stopped) else { return work(self) };
        let (code, ()) = self.capture(work)?;
        let mut totals = BTreeSet::new();
        walk(&code.body, &mut |stmt| totals.extend(stmt.increment().and(stmt.written())));
        if !totals.contains(&self.ledger(Library::TIME)) {
            self.code.splice(code);
            return Ok(());
        }
        self.life().places += 1;
        self.life().spends_between_tries |= step.is_none() && !self.frames.is_empty();
        let Life { place, places, today, last_outcome, .. } = *self.life();
        match step {
            Some(step) => self.steps[step].outcomes.iter().for_each(|outcome| _ = totals.remove(&outcome.count)),
            None => self.code.assign(last_outcome, Operand::ZERO),
        }
        self.remember(totals, places);
        self.code.splice(code);
        let (clock, must_wait) = (self.clock(), self.must_wait());
        self.code.assign(today, clock);
        // `make_resumable` knows a place by these two, one straight after the other.
        self.code.assign(place, (places as f64).into());
        self.code.exit_if(must_wait, stopped);
        Ok(())
    }

    /// Copies what the try before this place is about to change.
    fn remember(&mut self, totals: BTreeSet<Var>, place: usize) {
        let Some(life) = &mut self.life else { return };
        for total in totals {
            let (earlier, places) = life.earlier.entry(total).or_insert_with(|| (self.code.total(), Vec::new()));
            places.push(place);
            self.code.assign(*earlier, total.into());
        }
        life.tested.iter().for_each(|(var, earlier)| self.code.assign(*earlier, (*var).into()));
    }

    /// What his starting values spend is like a try before the first place, with every total 0 before it.
    fn remember_his_start(&mut self) {
        let (mut totals, Some(life)) = (Vec::new(), &mut self.life) else { return };
        walk(&self.code.prologue, &mut |stmt| totals.extend(stmt.increment().and(stmt.written())));
        for total in totals {
            life.earlier.entry(total).or_insert_with(|| (self.code.total(), Vec::new())).1.push(0);
        }
    }

    pub fn remember_outcome(&mut self, count: Var) {
        self.life.iter().for_each(|life| self.code.assign(life.last_outcome, f64::from(count).into()));
    }

    /// Each of the program's outputs without the try that he is ahead by, in a variable that outlasts the turn.
    fn report_totals(&mut self) -> Vec<Operand> {
        let Life { place, places, last_outcome, .. } = *self.life();
        let (is_ahead, outputs) = (self.is_ahead(), self.code.program.outputs.clone());
        let counts: BTreeSet<Var> =
            self.steps.iter().flat_map(|step| &step.outcomes).map(|outcome| outcome.count).collect();
        let unended_outcome = self.code.op(Op::Mul, &[is_ahead, last_outcome.into()]);
        let report = |total: Operand| {
            let Some(var) = total.var() else { return total };
            let ended = match self.life().earlier.get(&var).cloned() {
                Some((earlier, after)) => {
                    let mut adds = vec![0.0; places + 1];
                    after.into_iter().for_each(|place| adds[place] = 1.0);
                    let adds = self.code.element(&adds, place.into());
                    let is_unended = self.code.op(Op::Min, &[is_ahead, adds]);
                    self.code.op(Op::Select, &[is_unended, earlier.into(), total])
                }
                None if counts.contains(&var) => {
                    let is_unended = self.code.op(Op::Equal, &[unended_outcome, f64::from(var).into()]);
                    self.code.op(Op::Sub, &[total, is_unended])
                }
                None => total,
            };
            let reported = self.code.total();
            self.code.assign(reported, ended);
            reported.into()
        };
        outputs.into_iter().map(report).collect()
    }
}
