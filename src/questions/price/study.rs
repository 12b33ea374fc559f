//! Prices every row of a catalogue, on all cores.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::cost::{Cost, Pricing};
use crate::catalogue::{Catalogue, Item};
use crate::engine::Progress;
use crate::error::{Error, ErrorKind, Result};
use crate::scenario::Combination;
use crate::study::checks::check_scenario;

const MOST_ROWS: usize = 2_000_000;

pub struct Prices {
    pub catalogue: Catalogue,
    pub pricing: Pricing,
    pub combinations: Vec<Combination>,
    /// Item by item, and within each, combination by combination.
    pub costs: Vec<Result<Cost>>,
}

/// The items that differ, and for each item which of those it is.
fn distinct(items: &[Item]) -> (Vec<&Item>, Vec<Result<usize>>) {
    let mut known = FxHashMap::default();
    let (mut distinct, mut positions) = (Vec::new(), Vec::new());
    for item in items {
        positions.push(item.recipe.as_ref().map_err(Error::clone).map(|(recipe, settings)| {
            let values: Vec<_> = settings.iter().map(|(setting, formula)| (setting, formula.text())).collect();
            let list_price = item.list_price.as_ref().ok().map(|price| price.to_bits());
            let position = *known.entry((*recipe, values, list_price)).or_insert(distinct.len());
            if position == distinct.len() {
                distinct.push(item);
            }
            position
        }));
    }
    (distinct, positions)
}

pub fn price(
    catalogue: Catalogue,
    pricing: Pricing,
    combinations: Vec<Combination>,
    progress: &Progress,
) -> Result<Prices> {
    check_scenario(&catalogue.recipes[0])?;
    let each = combinations.len();
    if each * catalogue.items.len() > MOST_ROWS {
        return Err(Error::new("the rows times the values of `over` come to more than 2,000,000, which is the limit"));
    }
    let (distinct, positions) = distinct(&catalogue.items);
    progress.expect((distinct.len() * each) as u64);
    let work_out = |job: usize| {
        progress.proceed()?;
        let cost = pricing.cost_of(&catalogue, distinct[job / each], &combinations[job % each], progress);
        progress.advance(1);
        match cost {
            Err(error) if !error.is_local() && error.kind() != ErrorKind::TooBigToSolve => Err(error),
            cost => Ok(cost),
        }
    };
    let worked: Vec<Result<Cost>> = (0..distinct.len() * each).into_par_iter().map(work_out).collect::<Result<_>>()?;
    let mut costs = Vec::new();
    for position in positions {
        match position {
            Ok(position) => costs.extend_from_slice(&worked[position * each..][..each]),
            Err(error) => costs.extend(vec![Err(error); each]),
        }
    }
    Ok(Prices { catalogue, pricing, combinations, costs })
}
