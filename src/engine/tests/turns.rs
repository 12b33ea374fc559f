//! Careers that are stopped and go on, against the same careers run straight through.

use super::{Size, check, programs};
use crate::compile::economy::{Quantity, Series};
use crate::compile::{Purpose, lower};
use crate::economy::{Period, Wired, chronicle};
use crate::engine::Progress;
use crate::engine::single::Single;
use crate::metric::Kind;
use crate::program::luck::Luck;
use crate::scenario::{Population, Scenario, shipped_scenarios};
use crate::testing::economy;

const PEOPLE: u64 = 37;

fn text(scenario: &str, every: u64) -> String {
    let event = format!("[world]\nseen = 0\n[[event]]\nevery = {every}\nset = {{ seen = 'min(abs(profit), 1)' }}");
    format!("years = 1\n{event}\n[[population]]\nname = 'folk'\ncount = {PEOPLE}\nscenario = '{scenario}'")
}

/// The reference is not optimised, and knows nothing of worlds. False if a career fails, as the world then must.
fn assert_totals_agree(economy: &Population) -> bool {
    let scenario = Scenario { days: Some(365.0), metrics: Vec::new(), ..economy.groups[0].scenario.clone() };
    let (plain, wired) = (lower(&scenario, Purpose::Solve).unwrap(), Wired::new(economy).unwrap());
    let single = Single::new(&plain.program, Luck::new(economy.seed).of_part("folk"));
    let careers: Result<Vec<Vec<f64>>, _> =
        (PEOPLE + 1..=2 * PEOPLE).map(|career| single.career(career, &mut ())).collect();
    let world = chronicle(&wired, 2, &Progress::default()).unwrap();
    assert_eq!(world.failure.is_some(), careers.is_err(), "{:?} and {:?}", world.failure, careers.as_ref().err());
    let Ok(careers) = careers else { return false };
    let is_kept = |kind: &Kind| kind.is_ledger() || matches!(kind, Kind::Outcome(_));
    for total in plain.layout.totals.iter().filter(|total| is_kept(&total.metric.key.kind)) {
        let (series, values) = (
            Series::of_all(Quantity::Total(total.metric.key.clone())),
            careers.iter().map(|career| career[total.output]),
        );
        let (expected, size) = values.fold((0.0, 1.0), |(sum, size), value| (sum + value, size + value.abs()));
        let found = world.of(&series, Period::All) + world.of(&series, Period::After);
        assert!((found - expected).abs() < 1e-9 * size, "{}: {found} is not {expected}", total.metric.name);
    }
    true
}

#[test]
fn stopping_changes_no_career() {
    check(150, (programs::files(Size::Large), 1..40_u64), |((rulebook, plan), every)| {
        let mut economy = economy(&rulebook, &plan, &text("s.toml", every));
        economy.groups[0].scenario.max_rounds = 200_000;
        Ok(assert_totals_agree(&economy))
    });
}

#[test]
fn stopping_changes_no_shipped_career() {
    for (name, _) in shipped_scenarios().filter(|(name, _)| Scenario::open(name).is_ok()) {
        assert!(assert_totals_agree(&economy("", "", &text(name, 7))), "{name}");
    }
}
