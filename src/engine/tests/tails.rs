//! The exact engine against geometric series, whose tails can be as heavy as one likes.

use proptest::prelude::*;

use super::{check, scenario, solve};
use crate::compile::{Purpose, compile};
use crate::engine::exact::Odds;
use crate::error::{ErrorKind, Result};

/// Each spends `OFFSET + GROWTH ^ n`, where `n` counts the times that a chance of `AGAIN` comes true in a row.
const FORMS: [&str; 4] = [
    "let n = 0\nwhile chance(AGAIN) { n += 1 }\ngold += OFFSET + GROWTH ^ n",
    "let cost = 1\nwhile chance(AGAIN) { cost *= GROWTH }\ngold += OFFSET\nif d2 == 1 { days += 1 }\ngold += cost",
    "let n = 0\ngold += OFFSET + 1\nwhile chance(AGAIN) {\ngold += (GROWTH - 1) * GROWTH ^ n\nn += 1\n}",
    "while chance(AGAIN) { days += 1 }\nrepeat 2 { gold += (OFFSET + GROWTH ^ days) / 2 }",
];

fn gold(statements: &str) -> Result<Odds> {
    let files = (format!("activity act() {{\n{statements}\n}}"), "[[plan]]\ndo = 'act'".into());
    let compiled = compile(&scenario(&files), Purpose::Solve)?;
    Ok(solve(&compiled.program)?.outputs.swap_remove(0))
}

#[test]
fn a_heavy_tail_is_summed_or_refused_but_never_cut() {
    let offsets = prop::sample::select(vec![0.0, 7.0, 1e4]);
    check(200, (0..FORMS.len(), 5..70_u32, 72..125_u32, offsets), |(form, again, weight, offset)| {
        // Each round weighs `weight` percent of the one before.
        let (again, growth) = (f64::from(again) / 100.0, f64::from(weight) / f64::from(again));
        let text = FORMS[form].replace("AGAIN", &again.to_string()).replace("GROWTH", &growth.to_string());
        let moment = |power: i32| (1.0 - again) / (1.0 - again * growth.powi(power));
        let odds = match gold(&text.replace("OFFSET", &offset.to_string())) {
            Ok(odds) => odds,
            Err(error) if error.kind() == ErrorKind::TooBigToSolve => return Ok(false),
            Err(error) => {
                prop_assert!(weight >= 100 && error.to_string().contains("diverges"), "{error}");
                return Ok(true);
            }
        };
        prop_assert!(weight < 100 && (odds.mean / (offset + moment(1)) - 1.0).abs() < 1e-8, "{odds:?}");
        match odds.std_dev {
            Some(std_dev) => {
                prop_assert!((std_dev.powi(2) / (moment(2) - moment(1).powi(2)) - 1.0).abs() < 1e-6, "{odds:?}")
            }
            None => prop_assert!(again * growth * growth > 0.98),
        }
        Ok(true)
    });
}

#[test]
fn a_huge_loss_counts_however_far_down_it_lies() {
    check(60, (20..900_i32, 0..3), |(rounds, form)| {
        let loss = format!("{:e}", 3.0 * 2_f64.powi(rounds));
        let statements = match form {
            0 => format!("let n = 0\nwhile chance(50%) {{ n += 1 }}\nif n >= {rounds} {{ gold += {loss} }}"),
            1 => format!("if 1d2! > 2 * {rounds} {{ gold += {loss} }}"),
            _ => format!("if chance(0.5 ^ {rounds}) {{ repeat 2 {{ gold += {loss} / 2 }} }}"),
        };
        let mean = gold(&statements).unwrap().mean;
        prop_assert!((mean - 3.0).abs() < 1e-8, "{mean}");
        Ok(true)
    });
}
