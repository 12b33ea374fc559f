//! What the unit tests share.

use proptest::test_runner::{Config, RngSeed};

use crate::compile::{Purpose, lower};
use crate::error::Source;
use crate::lang::{Files, Shelf};
use crate::metric::Key;
use crate::program::Program;
use crate::program::liveness::Liveness;
use crate::scenario::{Population, Scenario};

/// Seeded, so that a failure repeats. `PROPTEST_CASES` asks for a longer search, which takes a fresh seed and prints it;
/// `PROPTEST_RNG_SEED` repeats that one.
pub fn config(cases: u32) -> Config {
    let variable = |name: &str| std::env::var(name).ok().and_then(|value| value.parse::<u64>().ok());
    let fresh_seed = || std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), 0);
    let seed = variable("PROPTEST_RNG_SEED").or(variable("PROPTEST_CASES").map(|_| fresh_seed())).unwrap_or(1);
    println!("PROPTEST_RNG_SEED={seed}");
    Config {
        cases: variable("PROPTEST_CASES").map_or(cases, |cases| cases as u32),
        rng_seed: RngSeed::Fixed(seed),
        failure_persistence: None,
        max_shrink_iters: 3000,
        ..Config::default()
    }
}

/// A scenario of this plan, on one rulebook.
pub fn scenario(rulebook: &str, plan: &str) -> Scenario {
    let shelf = Shelf::of_rulebooks([("game".to_owned(), rulebook.to_owned())].into());
    let source = Source::new("test.toml", format!("rules = [\"game\"]\n{plan}"));
    Scenario::parse(&source, &shelf).unwrap_or_else(|error| panic!("{}", error.render(false)))
}

/// An economy whose groups can name the scenario `s.toml`, which is this plan on one rulebook.
pub fn economy(rulebook: &str, plan: &str, economy: &str) -> Population {
    let files = [("game.rules", rulebook.to_owned()), ("s.toml", format!("rules = [\"game.rules\"]\n{plan}"))];
    let shelf = Shelf::new(&Files::given(files.map(|(path, text)| (path.to_owned(), text.into_bytes()))));
    Population::parse(&Source::new("e.toml", economy), &shelf)
        .unwrap_or_else(|error| panic!("{}", error.render(false)))
        .unwrap()
}

/// One try of the activity `act`, before any pass, with the money as its only output.
pub fn lowered(rulebook: &str) -> Program {
    let compiled = lower(&scenario(rulebook, "[[plan]]\ndo = \"act\""), Purpose::Sample).unwrap();
    let money = compiled.program.outputs[compiled.layout.total(&Key::MONEY).unwrap().output];
    let mut program = Program { outputs: vec![money], ..compiled.program };
    Liveness::prune(&mut program);
    program
}

/// As [`lowered`], once it is optimised.
pub fn optimized(rulebook: &str) -> Program {
    let mut program = lowered(rulebook);
    crate::compile::shrink(&mut program);
    program
}

/// For a snapshot of what a pass does. `INSTA_UPDATE=always cargo test` rewrites the snapshots.
pub fn before_and_after(mut program: Program, pass: impl FnOnce(&mut Program)) -> String {
    let before = program.to_string();
    pass(&mut program);
    assert_ne!(before, program.to_string(), "the pass did nothing");
    format!("# before\n{before}\n# after\n{program}")
}
