//! A batch's book against the notes of one career at a time.

use super::{Size, check, programs, scenario};
use crate::compile::{Purpose, compile, lower};
use crate::engine::Progress;
use crate::engine::batch::{Batch, Calendar};
use crate::engine::flat::Register;
use crate::engine::single::{Single, Witness};
use crate::lanes::Vectors;
use crate::program::SLACK;
use crate::program::luck::Luck;
use crate::scenario::{Scenario, shipped_scenarios};

const PERIODS: usize = 4;
const ACCOUNTS: [usize; 4] = [1, 300, 7, 215];

/// Gives all that was added since the last note to the period in which that note's try ended.
struct Clerk {
    days_in_period: f64,
    period: usize,
    so_far: Vec<f64>,
    gains: Vec<[f64; PERIODS + 1]>,
}

impl Witness for Clerk {
    fn note(&mut self, _: u32, values: &[Register], registers: &[f64]) {
        for ((total, so_far), gains) in values[2..].iter().zip(&mut self.so_far).zip(&mut self.gains) {
            gains[self.period] += registers[*total] - std::mem::replace(so_far, registers[*total]);
        }
        let has_ended = |period: &usize| registers[values[1]] > *period as f64 * self.days_in_period + SLACK;
        self.period = (1..=PERIODS).filter(has_ended).count();
    }
}

/// The reference is not optimised, so its notes stand after their tries. False if a career fails.
fn assert_book_agrees(scenario: &Scenario, days_in_period: f64) -> bool {
    let scenario = Scenario { days: Some(PERIODS as f64 * days_in_period), ..scenario.clone() };
    let [plain, optimized] = [lower, compile].map(|build| build(&scenario, Purpose::Yearly).unwrap());
    let names: Vec<&str> = plain.layout.yearly().map(|total| total.metric.name.as_str()).collect();
    let (single, mut careers, mut expected) = (Single::new(&plain.program, Luck::new(5)), 1.., Vec::new());
    for people in ACCOUNTS {
        let mut clerk =
            Clerk { days_in_period, period: 0, so_far: Vec::new(), gains: vec![[0.0; PERIODS + 1]; names.len()] };
        for career in careers.by_ref().take(people) {
            (clerk.period, clerk.so_far) = (0, vec![0.0; names.len()]);
            let Ok(_) = single.career(career, &mut clerk) else { return false };
        }
        expected.push(clerk.gains);
    }
    for vectors in Vectors::available() {
        let batch = Batch::new(&optimized.program, Luck::new(5), vectors);
        let mut runner = batch.runner(1024);
        let book = runner.book(1, &ACCOUNTS, Calendar::new(PERIODS, days_in_period), &Progress::default()).unwrap();
        for (account, expected) in expected.iter().enumerate() {
            let mut found = vec![Vec::new(); names.len()];
            book.gains(|total, _, gains| {
                let name = &optimized.noted().nth(total).unwrap().metric.name;
                found[names.iter().position(|known| known == name).unwrap()].push(gains[account]);
            });
            for ((name, found), expected) in names.iter().zip(found).zip(expected) {
                let size = expected.iter().fold(1e3, |size: f64, gain| size.max(gain.abs()));
                let is_near =
                    |period: usize| (found.get(period).unwrap_or(&0.0) - expected[period]).abs() < 1e-9 * size;
                assert!((0..=PERIODS).all(is_near), "{name} on {}: {found:?} is not {expected:?}", vectors.name);
            }
        }
    }
    true
}

#[test]
fn each_try_is_booked_to_the_period_in_which_it_ends() {
    check(150, (programs::files(Size::Large), 1..12_u32), |(files, days)| {
        Ok(assert_book_agrees(&scenario(&files), days.into()))
    });
}

#[test]
fn what_is_shipped_is_booked_right() {
    for scenario in shipped_scenarios().filter_map(|(name, _)| Scenario::open(name).ok()) {
        assert!(assert_book_agrees(&scenario, 365.0));
    }
}
