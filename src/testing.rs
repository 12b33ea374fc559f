//! What the property tests share.

use proptest::test_runner::{Config, RngSeed};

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
