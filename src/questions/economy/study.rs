//! Finds what each named event does, by leaving it out.

use crate::compile::economy::{Quantity, Series};
use crate::economy::{Difference, Outlook, Period, Wired, compare};
use crate::engine::Progress;
use crate::error::Result;
use crate::report::years::{FLAWED, PROFIT, SOUND};
use crate::scenario::{Population, Schedule};
use crate::stats::Estimate;

const MOST_EVENTS: usize = 8;
/// With the same luck on both sides, few worlds will do. This keeps them to a small part of the whole run.
const WORLDS_FOR_EACH: u64 = 20;
const FEWEST_WORLDS: u64 = 16;
const MOST_WORLDS: u64 = 1000;
const FEWEST_TIMES: f64 = 16.0;

/// What an event adds, over all years. For one that comes once, that is in the worlds where it comes.
pub struct Aftermath {
    pub event: usize,
    pub profit: Estimate,
    pub sound: Estimate,
    pub flawed: Estimate,
    pub person_years: Estimate,
}

/// For the first few named events that change anything. One is left out if it is too rare, or the economy fails without it.
pub fn aftermaths(outlook: &Outlook, progress: &Progress) -> Result<Vec<Aftermath>> {
    let (economy, times) =
        (&outlook.wired.economy, |event| outlook.mean(&Series::of_all(Quantity::Happened(event)), Period::All));
    let named = economy.events_in_force().filter(|(_, event)| event.name.is_some() && !event.lines.is_empty());
    let events: Vec<usize> =
        named.map(|(index, _)| index).filter(|event| times(*event) > 0.0).take(MOST_EVENTS).collect();
    if events.is_empty() {
        return Ok(Vec::new());
    }
    let for_the_rarest = events.iter().map(|event| (FEWEST_TIMES / times(*event)) as u64).max().unwrap_or(0);
    let fewest_worlds =
        (outlook.worlds / WORLDS_FOR_EACH).max(for_the_rarest).clamp(FEWEST_WORLDS, MOST_WORLDS).min(outlook.worlds);
    let few = Population { careers: 1, fewest_worlds, ..economy.clone() };
    let without = |event: &usize| {
        let mut variant = few.clone();
        variant.events[*event].is_on = false;
        Wired::new(&variant)
    };
    let (base, variants) = (Wired::new(&few)?, events.iter().map(without).collect::<Result<Vec<_>>>()?);
    let watched =
        |event: usize| [PROFIT, SOUND, FLAWED, Quantity::PersonYears, Quantity::Happened(event)].map(Series::of_all);
    let twins = |(variant, event): (&Wired, &usize)| {
        watched(*event).iter().map(|series| [base.find(series), variant.find(series)]).collect()
    };
    let sides: Vec<_> = variants.iter().zip(variants.iter().zip(&events).map(twins)).collect();
    let (worlds, results) = compare(&base, &sides, progress)?;
    let aftermath = |(event, differences): (usize, Result<Vec<Difference>>)| {
        let differences = differences.ok()?;
        let [profit, sound, flawed, person_years, times] =
            std::array::from_fn(|series| differences[Period::All.position(series, base.years())]);
        let share = if let Schedule::Year(_) = economy.events[event].schedule { times.base.mean } else { 1.0 };
        let [profit, sound, flawed, person_years] =
            [profit, sound, flawed, person_years].map(|without| without.change.scaled(-1.0 / share));
        (times.base.mean * worlds as f64 > 1.5).then_some(Aftermath { event, profit, sound, flawed, person_years })
    };
    Ok(events.into_iter().zip(results).filter_map(aftermath).collect())
}
