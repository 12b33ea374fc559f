//! Runs each move beside the base.

use rayon::prelude::*;

use super::moves::{Direction, moves};
use crate::compile::{Compiled, Layout, compile};
use crate::engine::Progress;
use crate::error::{Error, Result};
use crate::lang::ItemId;
use crate::metric::{Account, Key, Kind};
use crate::scenario::{Record, Setting};
use crate::stats::Estimate;
use crate::study::Measure;
use crate::study::checks::check_scenario;
use crate::study::methods::purpose;
use crate::study::paired::{Measured, Side, measure};

/// Variants that share one run of the base. More would crowd the cache.
const VARIANTS_AT_ONCE: usize = 24;

pub struct Effects {
    pub measure: Measure,
    pub base: Estimate,
    pub careers: Option<u64>,
    /// The largest first.
    pub all: Vec<Effect>,
}

pub struct Move {
    pub setting: String,
    pub value: String,
    pub direction: Direction,
}

pub struct Effect {
    pub of: Move,
    pub result: Result<Moved>,
    /// The steps that the move leaves unable, where the base has none or others.
    pub inability: Option<String>,
}

#[derive(Clone, Copy)]
pub struct Moved {
    pub value: Estimate,
    pub difference: Estimate,
}

/// With no name it is what a success of the last step costs, or a roll's value.
fn watched(name: Option<&str>, layout: &Layout) -> Result<Measure> {
    if let Some(name) = name {
        return Measure::named(name, &[layout]);
    }
    let key = layout.steps.last().map_or(Key::VALUE, |step| step.key(Kind::PerSuccess(Account::Money)));
    layout.metric(&key).map(Measure::mean_of).ok_or_else(|| Error::new("the target has no step to watch"))
}

fn no_value(measure: &Measure) -> Error {
    Error::new(format!("`{}` has no value, since the step never succeeds", measure.name))
}

/// Each move with its program. One that leaves what the rule accepts is no move.
fn variants(Record { scenario, method }: &Record, base: &Compiled) -> Vec<(Move, Compiled)> {
    let items = base.reads.iter().filter(|item| !scenario.library.name(**item).starts_with('_'));
    // How he plays is no rule of the game, and an inventory is moved entry by entry.
    let items =
        items.filter(|item| !scenario.library.is_decision(**item) && scenario.library.entries(**item).is_none());
    let candidates: Vec<_> =
        items.flat_map(|item| moves(scenario, *item).into_iter().map(|moved| (*item, moved))).collect();
    let build = |(item, (value, direction)): (ItemId, (String, Direction))| {
        let setting = Setting::Item(item);
        let compiled = compile(&scenario.with(&setting, &value).ok()?, purpose(method)).ok()?;
        Some((Move { setting: scenario.shortest_name(&setting), value, direction }, compiled))
    };
    candidates.into_par_iter().filter_map(build).collect()
}

pub fn effects(record: &Record, metric: Option<&str>, progress: &Progress) -> Result<Effects> {
    let Record { scenario, method } = record;
    check_scenario(scenario)?;
    let base = compile(scenario, purpose(method))?;
    let wanted = watched(metric, &base.layout)?;
    let (moves, programs): (Vec<Move>, Vec<Compiled>) = variants(record, &base).into_iter().unzip();
    let (mut moves, mut effects) = (moves.into_iter(), Vec::new());
    loop {
        let mut running = vec![&base];
        let mut changing = 0;
        for compiled in &programs[effects.len()..] {
            changing += usize::from(!compiled.is_same_as(&base));
            if changing > VARIANTS_AT_ONCE {
                break;
            }
            running.push(compiled);
        }
        let mut sides = measure(scenario, &running, method, std::slice::from_ref(&wanted), progress)?;
        let unchanged = sides.remove(0)?;
        let usual = wanted.of(&unchanged.summary).ok_or_else(|| no_value(&wanted))?;
        effects.extend(sides.into_iter().zip(&mut moves).map(|(side, of)| effect(of, side, &unchanged, &wanted)));
        if effects.len() == programs.len() {
            let size = |effect: &Effect| effect.result.as_ref().map_or(-1.0, |moved| moved.difference.mean.abs());
            effects.sort_by(|a, b| size(b).total_cmp(&size(a)));
            return Ok(Effects { measure: wanted, base: usual, careers: unchanged.summary.careers, all: effects });
        }
    }
}

fn effect(of: Move, side: Side, base: &Measured, wanted: &Measure) -> Effect {
    let inability = side.as_ref().ok().and_then(|side| side.summary.inability());
    let result = side.and_then(|side| match (wanted.of(&side.summary), side.difference(base, wanted)) {
        (Some(value), Some(difference)) => Ok(Moved { value, difference }),
        _ => Err(no_value(wanted)),
    });
    Effect { of, result, inability: if inability == base.summary.inability() { None } else { inability } }
}
