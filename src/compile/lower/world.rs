//! What the formulas of an economy can read: the world's names, the calendar, and everybody's totals.

use std::collections::BTreeSet;

use super::Lowerer;
use super::value::{Type, Value};
use crate::compile::economy::{Directory, Gauge, Occasion, Quantity, Row, Series};
use crate::error::{Error, Place, Result, Span};
use crate::lang::ast::{Expr, Kind, Reference};
use crate::lang::{ItemId, Symbol, Version};
use crate::program::{Fault, FaultKind, Op, Operand, Stmt, Var};
use crate::scenario::{DAYS_IN_YEAR, Group, Schedule};

pub const YEAR: Operand = Operand::Const(DAYS_IN_YEAR as f64);

pub struct View<'s> {
    pub directory: &'s Directory<'s>,
    seat: Seat,
    /// In the world's own program, the variable and the type of each name that has its starting value.
    pub names: Vec<(Var, Type)>,
    /// What each of the program's inputs is.
    gauges: Vec<Gauge>,
    /// The world names that a person's work goes by.
    pub heeds: BTreeSet<usize>,
}

/// Whose formula it is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Seat {
    /// A world name's starting value.
    Start,
    /// An event's, or `joins`.
    World(Occasion),
    /// A metric of one year, or of them all.
    Metric(Option<u64>),
    Person,
    /// `leaves`.
    Leaving,
}

impl<'s> View<'s> {
    pub fn new(directory: &'s Directory<'s>, seat: Seat) -> Self {
        View { directory, seat, names: Vec::new(), gauges: Vec::new(), heeds: BTreeSet::new() }
    }

    fn is_a_person(&self) -> bool {
        matches!(self.seat, Seat::Person | Seat::Leaving)
    }

    /// How a series is read from this seat, if it can be.
    fn gauge_for(&self, series: &Series) -> Option<Gauge> {
        let (series, quantity) = (series.clone(), &series.quantity);
        match self.seat {
            Seat::Metric(year) => Some(Gauge::In(year, series)),
            Seat::World(_) | Seat::Leaving if quantity.is_level() => Some(Gauge::Now(series)),
            Seat::World(occasion) if quantity.is_tally() => Some(Gauge::Since(occasion, series)),
            _ => None,
        }
    }

    fn calendar_words(&self) -> &[&str] {
        match self.seat {
            Seat::Start | Seat::Metric(_) => &[],
            Seat::World(_) => &["year", "day"],
            Seat::Person | Seat::Leaving => &["year", "day", "age"],
        }
    }
}

impl<'s> Lowerer<'s> {
    pub fn view(&mut self) -> &mut View<'s> {
        self.world.as_mut().expect("only an economy gets here")
    }

    pub fn seated<T>(&mut self, seat: Seat, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = self.world.as_mut().map(|view| std::mem::replace(&mut view.seat, seat));
        let result = inner(self);
        self.world.iter_mut().zip(outer).for_each(|(view, outer)| view.seat = outer);
        result
    }

    /// Emits the loop over the turns, which must be the last of the program.
    pub fn each_turn<T>(&mut self, turn: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        // Two on the last day of each year, one on any other, and one to close.
        self.code.program.max_turns = 2 * self.view().directory.economy.last_day() + 1;
        let (label, outer) = (self.code.label(), self.code.open_loop());
        self.code.emit(Stmt::Pause);
        let result = turn(self)?;
        self.code.close_loop(outer, label, None);
        Ok(result)
    }

    /// What the gauge shows now.
    pub fn gauge(&mut self, gauge: Gauge) -> Operand {
        let position = self.view().gauges.iter().position(|known| *known == gauge).unwrap_or_else(|| {
            let range = self.view().directory.range_of(&gauge);
            self.code.input(range, gauge.is_shared());
            self.view().gauges.push(gauge);
            self.view().gauges.len() - 1
        });
        self.code.read(self.code.program.inputs[position].var)
    }

    pub fn take_gauges(&mut self) -> Vec<Gauge> {
        std::mem::take(&mut self.view().gauges)
    }

    /// As `check_at`, but what is sure to fail is refused now.
    pub fn demand_at(&mut self, span: Span, holds: Operand, shown: Operand, message: &str) -> Result<()> {
        let place = self.place(span);
        self.demand(holds, shown, || Fault { place: place.clone(), message: message.into(), kind: FaultKind::Mistake })
    }

    /// `None` while it has no starting value yet.
    fn world_name(&mut self, index: usize, is_bare: bool) -> Option<Value> {
        let (is_reached, view) = (self.code.reachable, self.view());
        view.heeds.extend((is_reached && view.seat == Seat::Person).then_some(index));
        let series = Series::of_all(Quantity::Name(index));
        let gauge = match view.seat {
            Seat::Start | Seat::World(_) => {
                let (var, kind) = view.names.get(index)?.clone();
                return Some(Value::One(self.code.read(var), kind));
            }
            // By a year's last day the next year's events have come.
            Seat::Metric(year @ Some(_)) if is_bare && !view.directory.is_truth[index] => {
                Gauge::In(year, series.with(Quantity::Average(index)))
            }
            Seat::Metric(year) => Gauge::In(year, series),
            Seat::Person | Seat::Leaving => Gauge::Now(series),
        };
        let kind = if view.directory.is_truth[index] { Type::Truth } else { Type::Number };
        Some(Value::One(self.gauge(gauge), kind))
    }

    /// What a name in an economy's formula means, unless it is left to the rulebooks and the plan.
    pub fn world_named(&mut self, reference: &Reference) -> Result<Option<Value>> {
        let Some(view) = &self.world else { return Ok(None) };
        let (directory, is_a_person) = (view.directory, view.is_a_person());
        let (qualifier, name) = (reference.qualifier.as_deref(), reference.name.as_str());
        let declared = self.find(reference, |kind| matches!(kind, Kind::Rule | Kind::State | Kind::Ledger));
        if let Some(index) = directory.economy.name_at(name).filter(|_| matches!(qualifier, None | Some("world"))) {
            // By way of the rule, so that a group's own setting for it holds.
            let is_his_rule = is_a_person && matches!(declared, Ok(Some(_)));
            return Ok(if is_his_rule { None } else { self.world_name(index, qualifier.is_none()) });
        }
        if is_a_person && (!matches!(declared, Ok(None)) || qualifier.is_none() && self.library.choice(name).is_some())
        {
            return Ok(None);
        }
        if qualifier.is_none() && view.calendar_words().contains(&name) {
            return Ok(Some(Value::number(self.calendar_word(name))));
        }
        let rows = directory.rows_named(qualifier, name);
        let gauges: Vec<Gauge> = rows.iter().filter_map(|row| view.gauge_for(&row.series)).collect();
        if gauges.is_empty() && !is_a_person && !rows.is_empty() {
            let place = self.place(reference.span);
            return Err(place.error(format!("`{}` is not known yet when this is worked out", place.text())));
        }
        let has_such_a_state = |group: &Group| {
            group.scenario.library.items(Kind::State).any(|state| group.scenario.library.name(state) == name)
        };
        if rows.is_empty()
            && !is_a_person
            && matches!(declared, Ok(None))
            && directory.economy.groups.iter().any(has_such_a_state)
        {
            return Err(not_the_worlds(self.place(reference.span), name, Kind::State));
        }
        let parts: Vec<Operand> = gauges.into_iter().map(|gauge| self.gauge(gauge)).collect();
        Ok((!parts.is_empty()).then(|| Value::number(self.code.sum(parts))))
    }

    fn calendar_word(&mut self, word: &str) -> Operand {
        let (seat, economy) = (self.view().seat, self.view().directory.economy);
        let schedule =
            if let Seat::World(Occasion::Event(event)) = seat { Some(economy.events[event].schedule) } else { None };
        let day = match (seat, schedule) {
            (_, Some(Schedule::Year(year))) if word == "year" => return (year as f64).into(),
            (_, Some(once @ Schedule::Year(_))) => (once.first_day() as f64).into(),
            (Seat::Person, _) => {
                let today = self.life().today;
                self.code.read(today)
            }
            // Saying how early it can be shows up a `when` that can never hold.
            _ => {
                let (today, first) = (self.gauge(Gauge::Today), schedule.map_or(DAYS_IN_YEAR, Schedule::first_day));
                self.code.op(Op::Max, &[today, (first as f64).into()])
            }
        };
        match word {
            "day" => day,
            "age" => {
                let joined = self.life().joined;
                let days = self.code.op(Op::Sub, &[day, joined]);
                self.code.op(Op::FloorDiv, &[days, YEAR])
            }
            // A try that begins on a year's last day is worked in the next.
            _ if seat == Seat::Person => {
                let whole_years = self.code.op(Op::FloorDiv, &[day, YEAR]);
                self.code.op(Op::Add, &[whole_years, Operand::ONE])
            }
            _ => {
                let years = self.code.op(Op::Div, &[day, YEAR]);
                self.code.op(Op::Ceil, &[years])
            }
        }
    }

    /// A world name takes the place of a rule's value, but not of a replacement that builds on that.
    pub fn world_in_place_of(
        &mut self,
        rule: Version,
        default: &'s Expr,
        choices: &[Symbol],
    ) -> Result<Option<(Value, Place)>> {
        let name = self.library.name(rule.item);
        let builds_on_it = rule.depth > 0 && rule.declaration.usage.mentions.contains_key(name);
        let Some(economy) = self.world.as_ref().map(|view| view.directory.economy).filter(|_| !builds_on_it) else {
            return Ok(None);
        };
        let Some((index, value)) = economy.name_at(name).and_then(|index| Some((index, self.world_name(index, true)?)))
        else {
            return Ok(None);
        };
        let (own, place) = (self.unreachable(|this| this.value(default, choices))?, &economy.names[index].start.place);
        self.refuse_other_kind(name, &own, &value, place)?;
        Ok(Some((value, place.clone())))
    }

    pub fn refuse_outside_a_person(&self, item: ItemId, span: Span) -> Result<()> {
        if self.world.as_ref().is_none_or(View::is_a_person) {
            return Ok(());
        }
        Err(not_the_worlds(self.place(span), self.library.name(item), self.library.kind(item)))
    }

    /// All that [`Self::world_named`] knows, for a suggestion.
    pub fn names_in_the_world(&self) -> Vec<String> {
        let Some(view) = &self.world else { return Vec::new() };
        let rows = view.directory.rows.iter().filter(|row| view.gauge_for(&row.series).is_some());
        let mut names: Vec<String> = rows
            .flat_map(|row: &Row| row.alias.clone().into_iter().chain([view.directory.name_in_formulas(row)]))
            .collect();
        let known = if view.seat == Seat::Start { view.names.len() } else { usize::MAX };
        names.extend(view.directory.economy.names.iter().take(known).map(|name| name.name.clone()));
        names.extend(view.calendar_words().iter().map(|word| (*word).to_owned()));
        names
    }
}

fn not_the_worlds(place: Place, name: &str, kind: Kind) -> Error {
    let error =
        place.error(format!("`{name}` is a {} of one person, and this formula is the whole world's", kind.keyword()));
    error.hint("it can read the world's names and everybody's totals, and pass those to a `fn`")
}
