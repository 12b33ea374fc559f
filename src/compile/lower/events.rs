//! The formulas of an economy that belong to no person: the world's names, its events, `joins`, and the metrics of a study.

use super::Lowerer;
use super::value::{Type, Value};
use super::world::{Seat, View};
use crate::compile::economy::{Directory, Gauge, LARGEST_VALUE, Occasion, Quantity, Routine, Series};
use crate::compile::{Layout, Purpose};
use crate::error::Result;
use crate::lang::Formula;
use crate::lang::ast::ExprKind;
use crate::program::{Op, Operand, Var};
use crate::scenario::{Event, Group, MAX_PEOPLE, Schedule};
use crate::text::{count, fixed};

fn lowerer<'s>(directory: &'s Directory<'s>, seat: Seat) -> Lowerer<'s> {
    let mut lowerer = Lowerer::new(&directory.economy.rules, Purpose::Economy);
    lowerer.world = Some(View::new(directory, seat));
    lowerer
}

/// Whether each world name is a truth rather than a number.
pub fn truths_among_names(directory: &Directory) -> Result<Vec<bool>> {
    let mut lowerer = lowerer(directory, Seat::Start);
    lowerer.start_names()?;
    Ok(lowerer.view().names.iter().map(|(_, kind)| matches!(kind, Type::Truth)).collect())
}

/// The world's own program. Its first outputs are the names.
pub fn lower_events(directory: &Directory) -> Result<Routine> {
    let (economy, mut lowerer) = (directory.economy, lowerer(directory, Seat::Start));
    lowerer.start_names()?;
    let names = lowerer.view().names.iter().enumerate();
    let mut outputs: Vec<(Series, Var)> =
        names.map(|(index, (var, _))| (Series::of_all(Quantity::Name(index)), *var)).collect();
    lowerer.each_turn(|this| {
        for (index, event) in economy.events.iter().enumerate() {
            let mut lower = |this: &mut Lowerer<'_>| {
                this.seated(Seat::World(Occasion::Event(index)), |this| this.event(index, &mut outputs))
            };
            if event.is_on { lower(this) } else { this.unreachable(lower) }?;
        }
        for (index, Group { name, joins, .. }) in economy.groups.iter().enumerate() {
            let Some(joins) = joins else { continue };
            let newcomers = this.seated(Seat::World(Occasion::YearsEnd), |this| this.joins(name, joins))?;
            outputs.push((directory.series(Some(index), Quantity::Joined), newcomers));
        }
        Ok(())
    })?;
    Ok(lowerer.into_routine(outputs))
}

/// A program with an output for each of these formulas of a year, or of all years; and whether each is a condition.
pub fn lower_asked<'s>(
    directory: &'s Directory<'s>,
    asked: &[(&'s Formula, Option<u64>)],
) -> Result<(Routine, Vec<bool>)> {
    let (mut lowerer, mut outputs, mut are_conditions) = (lowerer(directory, Seat::Start), Vec::new(), Vec::new());
    for (index, (formula, year)) in asked.iter().enumerate() {
        let (value, kind) = lowerer.seated(Seat::Metric(*year), |this| {
            this.formula(formula, None, formula.text(), |this| this.number_or_truth(formula, "this"))
        })?;
        let output = lowerer.code.var();
        lowerer.code.assign(output, value);
        outputs.push((Series::of_all(Quantity::Asked(index)), output));
        are_conditions.push(matches!(kind, Type::Truth));
    }
    Ok((lowerer.into_routine(outputs), are_conditions))
}

impl<'s> Lowerer<'s> {
    fn into_routine(mut self, outputs: Vec<(Series, Var)>) -> Routine {
        self.code.program.outputs = outputs.iter().map(|(_, var)| (*var).into()).collect();
        let (gauges, outputs) = (self.take_gauges(), outputs.into_iter().map(|(series, _)| series).collect());
        Routine { compiled: self.finish(Layout::default()), gauges, outputs }
    }

    /// `subject` is what an error calls it.
    fn number_or_truth(&mut self, formula: &'s Formula, subject: &str) -> Result<(Operand, Type)> {
        let span = formula.expr.span;
        match self.value(&formula.expr, &[])? {
            Value::One(value, Type::Truth) => Ok((value, Type::Truth)),
            Value::One(value, kind) if kind.is_number() => {
                let is_finite = self.code.op(Op::IsFinite, &[value]);
                self.demand_at(span, is_finite, value, &format!("{subject} becomes infinite"))?;
                let size = self.code.op(Op::Abs, &[value]);
                let is_within = self.code.op(Op::AtMost, &[size, LARGEST_VALUE.into()]);
                let message =
                    format!("{subject} is on its way to being infinite: it has reached {{}}, and the limit is 1e100");
                self.demand_at(span, is_within, value, &message)?;
                Ok((value, Type::Number))
            }
            other => Err(self.mismatch("a number or a truth", &other, span)),
        }
    }

    fn start_names(&mut self) -> Result<()> {
        for name in &self.view().directory.economy.names {
            let subject = format!("`{}`", name.name);
            let start = self.formula(&name.start, None, &subject, |this| this.number_or_truth(&name.start, &subject));
            let is_a_word = matches!(name.start.expr.kind, ExprKind::Name(_));
            let (start, kind) = start.map_err(|error| {
                if is_a_word { error.hint("a world name is a number, `true` or `false`") } else { error }
            })?;
            let var = self.code.var();
            self.code.assign(var, start);
            self.view().names.push((var, kind));
        }
        Ok(())
    }

    fn event(&mut self, index: usize, outputs: &mut Vec<(Series, Var)>) -> Result<()> {
        let economy = self.view().directory.economy;
        let event = &economy.events[index];
        refuse_after_the_end(event, economy.years.max(economy.written_years))?;
        // Its dice go by its name, so that they are the same whatever other events there are.
        let unnamed_before = economy.events[..index].iter().filter(|event| event.name.is_none()).count();
        let path =
            event.name.as_ref().map_or_else(|| format!("event {unnamed_before}"), |name| format!("event `{name}`"));
        let mut tally = |this: &mut Self, quantity: Quantity, amount: Operand| {
            let total = this.code.total();
            if let Quantity::Happened(_) = quantity {
                this.code.add(total, amount)
            } else {
                this.code.assign(total, amount)
            }
            outputs.push((Series::of_all(quantity), total));
        };
        let is_due = self.gauge(Gauge::IsDue(Occasion::Event(index)));
        self.block(|this, passed| {
            this.code.exit_unless(is_due, passed);
            let happens = this.happens(event, &path)?;
            this.code.exit_unless(happens, passed);
            tally(this, Quantity::Happened(index), Operand::ONE);
            for (name, formula) in &event.lines {
                let ((var, kind), subject) =
                    (this.view().names[*name].clone(), format!("`{}`", economy.names[*name].name));
                let value = this.formula(formula, None, &format!("{path} {subject}"), |this| {
                    let (value, found) = this.number_or_truth(formula, &subject)?;
                    let [old, new] = [Value::One(var.into(), kind), Value::One(value, found)];
                    this.refuse_other_kind(&economy.names[*name].name, &old, &new, &formula.place).map(|()| value)
                })?;
                if event.name.is_some() {
                    tally(this, Quantity::Before { event: index, name: *name }, var.into());
                    tally(this, Quantity::After { event: index, name: *name }, value);
                }
                this.code.assign(var, value);
            }
            Ok(())
        })
    }

    fn happens(&mut self, event: &'s Event, path: &str) -> Result<Operand> {
        let Some(when) = &event.when else { return Ok(Operand::ONE) };
        let read_before = std::mem::take(&mut self.reads);
        let holds = self.formula(when, None, path, |this| this.truth(&when.expr))?;
        // One that a rule switches off may be waiting for a setting.
        if holds == Operand::ZERO && self.reads.is_empty() && self.code.reachable && event.is_as_written {
            let economy = self.view().directory.economy;
            let years = count(economy.years.max(economy.written_years), "year");
            return Err(when
                .place
                .error(format!("{} can never happen: its `when` does not hold once in {years}", event.called())));
        }
        self.reads.extend(read_before);
        Ok(holds)
    }

    /// Returns the variable with the number of newcomers.
    fn joins(&mut self, group: &str, joins: &'s Formula) -> Result<Var> {
        let (is_due, newcomers) = (self.gauge(Gauge::IsDue(Occasion::YearsEnd)), self.code.total());
        self.when(is_due, |this| {
            this.formula(joins, None, &format!("joins {group}"), |this| {
                let (number, span) = (this.number(&joins.expr)?, joins.expr.span);
                let whole = this.code.op(Op::Round, &[number]);
                let too_many =
                    format!("`joins` brings in {{}} people, and a world has at most {}", fixed(MAX_PEOPLE as f64, 0));
                for (op, args, message) in [
                    (Op::AtMost, [Operand::ZERO, number], "`joins` is {}, but cannot be below 0; write `max(0, ...)`"),
                    (Op::AtMost, [number, (MAX_PEOPLE as f64).into()], &too_many),
                    (Op::Equal, [number, whole], "`joins` is {}, but must be a whole number; write `round(...)`"),
                ] {
                    let holds = this.code.op(op, &args);
                    this.demand_at(span, holds, number, message)?;
                }
                this.code.add(newcomers, whole);
                Ok(())
            })
        })?;
        Ok(newcomers)
    }
}

fn refuse_after_the_end(event: &Event, years: u64) -> Result<()> {
    if event.schedule.is_within(years) || !event.is_as_written {
        return Ok(());
    }
    let first = match event.schedule {
        Schedule::Every(days) => format!("on day {}", fixed(days as f64, 0)),
        Schedule::Year(year) => format!("in year {year}"),
    };
    let (called, years) = (event.called(), count(years, "year"));
    Err(event
        .place
        .error(format!("{called} can never happen: it first falls due {first}, and the economy has {years}")))
}
