//! The engines against one another, on generated programs.

mod programs;
mod tails;
mod turns;

use std::cell::Cell;
use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::TestRunner;

use super::Progress;
use super::batch::Batch;
use super::exact::{self, Effort};
use super::flat::{Flat, Stop};
use super::single::Single;
use crate::compile::{Purpose, compile, lower};
use crate::lanes::Vectors;

use crate::program::Program;
use crate::program::dice::Dice;
use crate::program::luck::Luck;
use crate::scenario::{Scenario, shipped_scenarios};

use crate::testing::config;
use programs::Size;

/// Runs `test` on generated inputs. It returns false for one that it cannot judge, and most must be judged.
fn check<T: std::fmt::Debug>(
    cases: u32,
    inputs: impl Strategy<Value = T>,
    test: impl Fn(T) -> Result<bool, TestCaseError>,
) {
    let (judged, skipped) = (Cell::new(0), Cell::new(0));
    let counted =
        |input| test(input).map(|was_judged| if was_judged { &judged } else { &skipped }.update(|count| count + 1));
    TestRunner::new(config(cases)).run(&inputs, counted).unwrap_or_else(|failure| panic!("{failure}"));
    assert!(10 * skipped.get() <= judged.get(), "{} were skipped, and {} judged", skipped.get(), judged.get());
}

fn scenario((rulebook, plan): &(String, String)) -> Scenario {
    Scenario { max_rounds: 5_000, ..crate::testing::scenario(rulebook, plan) }
}

/// Runs careers 1 to `careers` on every vector width, and holds each to what `reference` gives one at a time. False if
/// one of them fails, which leaves only the errors to compare.
fn assert_batch_agrees(program: &Program, reference: &Program, careers: usize, lanes: usize) -> bool {
    let (luck, progress) = (Luck::new(7), Progress::default());
    let single = Single::new(reference, luck);
    let expected: Result<Vec<Vec<f64>>, _> =
        (1..=careers as u64).map(|career| single.career(career, &mut ())).collect();
    for vectors in Vectors::available() {
        let batch = Batch::new(program, luck, vectors);
        let mut runner = batch.runner(lanes);
        let found = (0..careers).step_by(lanes).try_fold(Vec::<Vec<f64>>::new(), |mut found, first| {
            let count = lanes.min(careers - first);
            let finished = runner.run(first as u64 + 1, count, &progress)?;
            found.extend((0..count).map(|lane| {
                (0..program.outputs.len()).map(|output| finished.output(output).at(lane)).collect::<Vec<_>>()
            }));
            Ok::<_, crate::Error>(found)
        });
        match (&found, &expected) {
            (Ok(found), Ok(expected)) => {
                (1..).zip(found.iter().zip(expected)).for_each(|(career, (found, expected))| {
                    assert_eq!(found, expected, "career {career} on {}", vectors.name);
                })
            }
            _ => assert_eq!(found.err().map(|error| error.brief()), expected.as_ref().err().map(|error| error.brief())),
        }
    }
    expected.is_ok()
}

/// The outputs of every way that the dice can fall, with its probability. `None` if there are too many or one fails.
fn enumerate(program: &Program) -> Option<Vec<(Vec<f64>, f64)>> {
    let flat = Flat::new(program);
    let (mut paths, mut ends) = (vec![(0, flat.registers.clone(), 1.0)], Vec::new());
    while let Some((next, mut registers, probability)) = paths.pop().filter(|_| ends.len() <= 50_000) {
        let (at, stop) = flat.advance(next, &mut registers, |_, _, _, _| {}).ok()?;
        match *stop {
            Stop::End => ends.push((flat.outputs.iter().map(|output| registers[*output]).collect(), probability)),
            Stop::Repeat { head, .. } => paths.push((head, registers, probability)),
            Stop::Roll { to, dice, count, sides, .. } => {
                for (result, chance) in every_roll(dice, registers[count], registers[sides]) {
                    registers[to] = result;
                    paths.push((at + 1, registers.clone(), probability * chance));
                }
            }
            _ => paths.push((at + 1, registers, probability)),
        }
    }
    (ends.len() <= 50_000).then_some(ends)
}

/// Rolls a pool with every sequence of faces, down to a probability of 10^-15.
fn every_roll(dice: &Dice, count: f64, sides: f64) -> Vec<(f64, f64)> {
    let Dice::Pool(modifiers) = dice else {
        return [(1.0, count.clamp(0.0, 1.0)), (0.0, 1.0 - count.clamp(0.0, 1.0))]
            .into_iter()
            .filter(|case| case.1 > 0.0)
            .collect();
    };
    let (mut sequences, mut totals) = (vec![(Vec::new(), 1.0)], BTreeMap::<u64, f64>::new());
    while let Some((faces, probability)) = sequences.pop() {
        let (mut given, mut wanted) = (faces.iter(), None);
        let mut draw = |sides: u32| {
            given.next().copied().unwrap_or_else(|| {
                wanted = wanted.or(Some(sides));
                1
            })
        };
        let total = crate::program::dice::roll_pool(modifiers, count as u32, sides as u32, &mut draw, &mut Vec::new());
        match wanted {
            None => *totals.entry(total as u64).or_default() += probability,
            Some(_) if probability < 1e-15 => {}
            Some(sides) => sequences
                .extend((1..=sides).map(|face| ([&faces[..], &[face]].concat(), probability / f64::from(sides)))),
        }
    }
    totals.into_iter().map(|(total, probability)| (total as f64, probability)).collect()
}

/// The largest gap between two cumulative distributions.
fn distance(first: impl Iterator<Item = (f64, f64)>, second: impl Iterator<Item = (f64, f64)>) -> f64 {
    let mut points: Vec<(f64, f64)> = first.chain(second.map(|(value, weight)| (value, -weight))).collect();
    points.sort_by(|a, b| a.0.total_cmp(&b.0));
    let alike = points.chunk_by(|a, b| b.0 - a.0 <= 1e-7 + 1e-13 * a.0.abs());
    alike
        .scan(0.0, |gap, run| Some(*gap + run.iter().map(|point| point.1).sum::<f64>()).inspect(|sum| *gap = *sum))
        .fold(0.0, |most, gap| most.max(gap.abs()))
}

fn solve(program: &Program) -> crate::Result<exact::Solution> {
    exact::solve(program, &(0..program.outputs.len()).collect::<Vec<_>>(), Effort::FULL, &Progress::default())
}

/// The reference is not optimised, so this also checks the folder and the range analysis.
#[test]
fn batch_and_single_engines_agree_career_for_career() {
    check(300, (programs::files(Size::Large), prop::sample::select(vec![16, 256, 512])), |(files, lanes)| {
        let scenario = scenario(&files);
        let [plain, optimized] = [lower, compile]
            .map(|build| build(&scenario, Purpose::Sample).unwrap_or_else(|error| panic!("{}", error.render(false))));
        Ok(assert_batch_agrees(&optimized.program, &plain.program, 523, lanes))
    });
}

#[test]
fn exact_engine_equals_enumeration() {
    check(300, (programs::files(Size::Small), prop::option::of(0..12)), |(files, bound)| {
        let mut scenario = scenario(&files);
        if let Some(bound) = bound {
            scenario.ask(&format!("gold <= {bound} or days == {bound}")).unwrap();
        }
        let Some(ends) = enumerate(&lower(&scenario, Purpose::Solve).unwrap().program) else { return Ok(false) };
        let solution = solve(&compile(&scenario, Purpose::Solve).unwrap().program).unwrap();
        for (output, odds) in solution.outputs.into_iter().enumerate() {
            let points = || ends.iter().map(|(outputs, probability)| (outputs[output], *probability));
            let likeliest = points().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap().0;
            let offset: f64 = points().map(|(value, probability)| (value - likeliest) * probability).sum();
            let std_dev = points()
                .map(|(value, probability)| (value - likeliest - offset).powi(2) * probability)
                .sum::<f64>()
                .sqrt();
            // Beyond the spread, only the last bits of the values may count, and the grid on which states merge.
            let rounding =
                1e-14 * points().map(|(value, probability)| value * value * probability).sum::<f64>().sqrt() + 1e-8;
            prop_assert!(
                (odds.mean - likeliest - offset).abs() <= 1e-9 * std_dev + rounding,
                "output {output}: {odds:?}"
            );
            prop_assert!(
                (odds.std_dev.unwrap() - std_dev).abs() <= 1e-9 * std_dev + rounding,
                "output {output}: {odds:?} is not {std_dev}"
            );
            prop_assert!(distance(points(), odds.points.unwrap().into_iter()) < 1e-9, "output {output}");
        }
        Ok(true)
    });
}

/// By the Dvoretzky-Kiefer-Wolfowitz inequality, 8,192 careers stray by 0.035 about once in 10^8 tries.
#[test]
fn sampler_agrees_with_exact_engine_in_distribution() {
    check(300, programs::files(Size::Small), |files| {
        let scenario = scenario(&files);
        let Ok(solution) = solve(&compile(&scenario, Purpose::Solve).unwrap().program) else { return Ok(false) };
        let program = compile(&scenario, Purpose::Sample).unwrap().program;
        let batch = Batch::new(&program, Luck::new(3), Vectors::available()[0]);
        let mut runner = batch.runner(8192);
        let finished = runner.run(1, 8192, &Progress::default()).unwrap();
        for (output, odds) in solution.outputs.into_iter().enumerate() {
            let sampled = (0..8192).map(|lane| (finished.output(output).at(lane), 1.0 / 8192.0));
            let Some(points) = odds.points else { return Ok(false) };
            prop_assert!(distance(sampled, points.into_iter()) < 0.035, "output {output}");
        }
        Ok(true)
    });
}

#[test]
fn pools_are_counted_right() {
    check(300, programs::pool(1..=4_u32, true), |notation| {
        let program = lower(&Scenario::of_expression(&notation, &[]).unwrap(), Purpose::Solve).unwrap().program;
        let Ok(mut solution) = solve(&program) else { return Ok(false) };
        let listed = enumerate(&program).unwrap().into_iter().map(|(outputs, probability)| (outputs[0], probability));
        prop_assert!(distance(listed, solution.outputs.remove(0).points.unwrap().into_iter()) < 1e-9);
        Ok(true)
    });
}

#[test]
fn engines_agree_on_what_is_shipped_and_benchmarked() {
    let workloads = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/benches/workloads"))
        .unwrap()
        .map(|file| file.unwrap().path().display().to_string());
    let shipped =
        shipped_scenarios().filter(|(_, text)| !text.contains("[[population]]")).map(|(name, _)| name.to_owned());
    for target in workloads.filter(|path| path.ends_with(".toml")).chain(shipped) {
        let scenario = Scenario::open(&target).unwrap();
        let [plain, optimized] = [lower, compile].map(|build| build(&scenario, Purpose::Sample).unwrap().program);
        assert!(assert_batch_agrees(&optimized, &plain, 2048, 2048), "{target}");
    }
}

#[test]
fn a_batch_that_outlasts_the_quick_build_is_run_again_with_care() {
    let rulebook = "activity act(a = 0) {\n repeat 70_000 + d4 { gold += 40_000 }\n}".to_owned();
    let scenario = Scenario { max_rounds: 70_003, ..scenario(&(rulebook, "[[plan]]\ndo = \"act\"".into())) };
    for scenario in [Scenario { max_rounds: 80_000, ..scenario.clone() }, scenario] {
        let program = compile(&scenario, Purpose::Sample).unwrap().program;
        assert_batch_agrees(&program, &program, 16, 16);
    }
}
