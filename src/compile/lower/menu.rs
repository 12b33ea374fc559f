//! A free order of steps: whenever he is free, he makes one try at a step on the menu, or retires.
//!
//! A pick is the number of a step in the plan, counted from 1, or 0 to retire.

use super::Lowerer;
use super::value::{Join, Value};
use crate::compile::layout::UNABLE;
use crate::compile::{Answer, ORDINARY, RETIRE, Site};
use crate::error::{Place, Result};
use crate::lang::ast::Kind;
use crate::lang::{Formula, Scope, is_name};
use crate::program::{Fault, FaultKind, Label, Op, Operand, Steps, Var};
use crate::scenario::{Choice, Step};

/// One step of the menu.
struct Dish<'s> {
    index: usize,
    step: &'s Step,
    /// Set while a try would be in vain: the last one could not start, and he has done nothing since.
    is_stuck: Var,
}

impl Dish<'_> {
    fn number(&self) -> f64 {
        self.index as f64 + 1.0
    }
}

impl<'s> Lowerer<'s> {
    pub fn menu(&mut self, place: Place, over: Label) -> Result<()> {
        let steps = || self.scenario.plan.iter().enumerate();
        let duties: Vec<_> = steps().filter(|(_, step)| step.every.is_some()).collect();
        let dishes: Vec<Dish> = steps()
            .filter(|(_, step)| step.every.is_none())
            .map(|(index, step)| Dish { index, step, is_stuck: self.code.total() })
            .collect();
        if dishes.is_empty() {
            let error = place.error("every step has `every`, so all are duties, and the menu is empty");
            return Err(error.hint("add a step without `every`, or take out `order`"));
        }
        let last_pick = self.code.total();
        let hint = "give the career a `deadline`, and the steps that take no time a `times` or a `when`";
        self.repeat("the menu", place, hint, |this, _| {
            duties.iter().try_for_each(|(index, step)| this.step(*index, step, over))?;
            this.end_if_over(None, over)?;
            let open = dishes.iter().map(|dish| this.is_on_the_menu(dish)).collect::<Result<Vec<_>>>()?;
            let pick = this.pick(&dishes, &open, last_pick)?;
            this.code.assign(last_pick, pick);
            let retires = this.code.not(pick);
            this.when(retires, |this| {
                this.note_words(|| "Retires.".into());
                this.code.exit(over);
                Ok(())
            })?;
            this.serve(&dishes, pick)
        })
        .map(drop)
    }

    fn is_on_the_menu(&mut self, &Dish { index, step, is_stuck }: &Dish<'s>) -> Result<Operand> {
        let mut limits = Vec::from_iter(step.times.map(|times| ("tries", self.steps[index].tries, times as f64)));
        for (name, _) in &step.until {
            let position = self.outcome(index, name);
            limits.push((name, self.steps[index].outcomes[position].count, 1.0));
        }
        let (mut join, span) = (Join::default(), step.place.span);
        self.block(|this, done| {
            this.block(|this, off| {
                this.code.exit_if(is_stuck.into(), off);
                for (name, count, limit) in limits {
                    let is_met = this.code.op(Op::AtMost, &[limit.into(), count.into()]);
                    this.code.exit_if(is_met, off);
                    if is_name(&step.name_in_formulas()) {
                        this.choices.counts.push((format!("{}.{name}", step.name_in_formulas()), count));
                    }
                }
                this.skip_unless_wanted(step, off)?;
                this.deliver(&mut join, &Value::truth(Operand::ONE), span)?;
                this.code.exit(done);
                Ok(())
            })?;
            this.deliver(&mut join, &Value::truth(Operand::ZERO), span)
        })?;
        Ok(join.value().parts()[0])
    }

    fn pick(&mut self, dishes: &[Dish<'s>], open: &[Operand], last_pick: Var) -> Result<Operand> {
        let ordinary = self.next_in_turn(dishes, open, last_pick);
        let usual = match self.scenario.played(Choice::Menu) {
            Some(formula) => self.first_that_is_open(formula, dishes, open, ordinary)?,
            None => ordinary,
        };
        if !self.is_open(Choice::Menu) {
            return Ok(usual);
        }
        let answer = |dish: &Dish| Answer {
            formula: if self.has_name_on_the_menu(dish.step) {
                dish.step.label.clone()
            } else {
                dish.number().to_string()
            },
            words: dish.step.label.clone(),
        };
        let answers =
            dishes.iter().map(answer).chain([Answer { formula: RETIRE.into(), words: RETIRE.into() }]).collect();
        let site = Site { choice: Choice::Menu, answers, facts: Vec::new(), ordinary: None };
        let picked = self.choose(site, [open, &[Operand::ONE]].concat(), &[], dishes[0].step.place.span)?;
        let numbers: Vec<f64> = dishes.iter().map(Dish::number).chain([0.0]).collect();
        let number = self.code.element(&numbers, picked);
        Ok(self.overruling(picked, numbers.len(), [usual, ordinary, number]))
    }

    fn next_in_turn(&mut self, dishes: &[Dish], open: &[Operand], last_pick: Var) -> Operand {
        let mut next = Operand::ZERO;
        for is_second_round in [true, false] {
            for (dish, open) in dishes.iter().zip(open).rev() {
                let is_later = self.code.op(Op::Less, &[last_pick.into(), dish.number().into()]);
                let fits = if is_second_round { *open } else { self.code.op(Op::Min, &[*open, is_later]) };
                next = self.code.op(Op::Select, &[fits, dish.number().into(), next]);
            }
        }
        next
    }

    /// In `pick`, a step goes by its label, unless that would hide something; then by its number.
    fn has_name_on_the_menu(&self, step: &Step) -> bool {
        let is_global = |kind| matches!(kind, Kind::State | Kind::Ledger);
        let hides =
            !matches!(self.library.find_where(Scope::All { first: None }, None, &step.label, is_global), Ok(None));
        is_name(&step.label) && !hides && ![RETIRE, ORDINARY].contains(&step.label.as_str())
    }

    /// `formula` gives a step, or a list of steps in the order that he prefers.
    fn first_that_is_open(
        &mut self,
        formula: &'s Formula,
        dishes: &[Dish<'s>],
        open: &[Operand],
        ordinary: Operand,
    ) -> Result<Operand> {
        let named = dishes.iter().filter(|dish| self.has_name_on_the_menu(dish.step));
        let locals = named
            .map(|dish| (dish.step.label.as_str(), dish.number().into()))
            .chain([(RETIRE, Operand::ZERO), (ORDINARY, ordinary)]);
        let locals = locals.map(|(name, number)| (name, Value::number(number))).collect();
        let (wishes, count) = match self.played(formula, 0, locals, &[])? {
            Value::One(only, kind) if kind.is_number() => (vec![only], Operand::ONE),
            Value::List(list) if list.element.is_number() => (list.items, list.len),
            other => {
                return Err(formula
                    .place
                    .error(format!("`pick` takes a step or a list of steps, but this is {}", self.describe(&other))));
            }
        };
        let mut pick = Operand::ZERO;
        for (position, wish) in wishes.into_iter().enumerate().rev() {
            let retires = self.code.not(wish);
            let is_listed = self.code.op(Op::Less, &[(position as f64).into(), count]);
            let numbers = dishes.iter().map(|dish| (dish.number(), dish.number(), 1.0));
            let exists =
                self.code.look_up(Steps::from_rows(std::iter::once((0.0, 0.0, 1.0)).chain(numbers), 0.0), wish);
            let holds = self.code.op(Op::AtMost, &[is_listed, exists]);
            let message = "the menu has no step number {}";
            self.demand(holds, wish, || Fault {
                place: formula.place.clone(),
                message: message.into(),
                kind: FaultKind::Mistake,
            })?;
            let entries = dishes.iter().map(Dish::number).zip(open.iter().copied());
            let is_open = self.code.pick(wish, std::iter::once((0.0, retires)).chain(entries));
            let fits = self.code.op(Op::Min, &[is_open, is_listed]);
            pick = self.code.op(Op::Select, &[fits, wish, pick]);
        }
        Ok(pick)
    }

    /// One try at the step that he has picked.
    fn serve(&mut self, dishes: &[Dish<'s>], pick: Operand) -> Result<()> {
        self.block(|this, in_vain| {
            this.block(|this, served| {
                dishes.iter().try_for_each(|dish| {
                    let is_picked = this.code.op(Op::Equal, &[pick, dish.number().into()]);
                    this.when(is_picked, |this| {
                        let is_in_vain = this.try_once(dish)?;
                        this.code.exit_unless(is_in_vain, served);
                        this.code.assign(dish.is_stuck, Operand::ONE);
                        this.code.exit(in_vain);
                        Ok(())
                    })
                })
            })?;
            dishes.iter().for_each(|dish| this.code.assign(dish.is_stuck, Operand::ZERO));
            Ok(())
        })
    }

    /// Tells whether the try was in vain: he was unable or gave up, and no time went by.
    fn try_once(&mut self, &Dish { index, step, .. }: &Dish<'s>) -> Result<Operand> {
        let mut outcome = 0;
        let is_instant = self.is_instant(|this| this.attempt(index, step).map(|var| outcome = var))?;
        let is_unable = if self.can_be_unable(index) { self.ended_as(index, outcome, UNABLE) } else { Operand::ZERO };
        let has_quit = self.has_quit(index);
        if (is_unable, has_quit) == (Operand::ZERO, Operand::ZERO) {
            return Ok(Operand::ZERO);
        }
        let has_stopped = self.code.op(Op::Max, &[is_unable, has_quit]);
        Ok(self.code.op(Op::Min, &[has_stopped, is_instant]))
    }
}
