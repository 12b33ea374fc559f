//! Runs each move beside the base.

use rayon::prelude::*;

use super::moves::{Movable, Move};
use crate::compile::Layout;
use crate::engine::Progress;
use crate::error::{Error, Result};
use crate::metric::{Account, Key, Kind};
use crate::scenario::Method;
use crate::stats::Estimate;
use crate::study::Measure;
use crate::study::paired::{Measured, Side};

/// Variants that share one run of the base. More would crowd the cache.
const VARIANTS_AT_ONCE: usize = 24;

pub struct Effects {
    pub measure: Measure,
    pub base: Estimate,
    /// The largest first.
    pub all: Vec<Effect>,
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
    let cause = if let Kind::PerSuccess(_) = measure.key().kind {
        "the step never succeeds"
    } else {
        "there is nothing to divide by"
    };
    Error::new(format!("`{}` has no value, since {cause}", measure.name))
}

/// Each move with its program. One that leaves what the rule accepts is no move.
fn variants<M: Movable>(model: &M, method: &Method, base: &M::Built) -> Vec<(Move, M::Built)> {
    let build = |(setting, moved): (M::Setting, Move)| {
        let built = model.with(&setting, &moved.setting, &moved.value).ok()?.build(method).ok()?;
        Some((moved, built))
    };
    model.moves(base).into_par_iter().filter_map(build).collect()
}

pub fn effects<M: Movable>(model: &M, method: &Method, metric: Option<&str>, progress: &Progress) -> Result<Effects> {
    model.check()?;
    let base = model.build(method)?;
    let wanted = watched(metric, M::layout(&base))?;
    let (moves, programs): (Vec<Move>, Vec<M::Built>) = variants(model, method, &base).into_iter().unzip();
    let (mut moves, mut effects) = (moves.into_iter(), Vec::new());
    loop {
        let mut running = vec![&base];
        let mut changing = 0;
        for compiled in &programs[effects.len()..] {
            changing += usize::from(!M::is_same(compiled, &base));
            if changing > VARIANTS_AT_ONCE {
                break;
            }
            running.push(compiled);
        }
        let mut sides = model.measure(&running, method, std::slice::from_ref(&wanted), progress)?;
        let unchanged = sides.remove(0)?;
        let usual = wanted.of(&unchanged.summary).ok_or_else(|| no_value(&wanted))?;
        effects.extend(sides.into_iter().zip(&mut moves).map(|(side, of)| effect(of, side, &unchanged, &wanted)));
        if effects.len() == programs.len() {
            let size = |effect: &Effect| effect.result.as_ref().map_or(-1.0, |moved| moved.difference.mean.abs());
            effects.sort_by(|a, b| size(b).total_cmp(&size(a)));
            return Ok(Effects { measure: wanted, base: usual, all: effects });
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
