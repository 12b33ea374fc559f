//! Each limit, just under and just over.

use crate::harness::{Desk, WAND};

fn game(rules: impl AsRef<[u8]>) -> Desk {
    Desk::new().with("game.rules", rules)
}

#[test]
fn a_file_holds_a_mebibyte() {
    let padded = |text: &str, size: usize| format!("{text}\n#{}", "x".repeat(size - text.len() - 2));
    game(padded("rule r = 1", 1 << 20)).ok("check game.rules");
    game(padded("rule r = 1", (1 << 20) + 1)).refuses("check game.rules", &["1 MiB"]);
    let plan = "rules = ['core']\n[[plan]]\ndo = 'adventure'";
    Desk::new().with("s.toml", padded(plan, 1 << 20)).ok("check s.toml");
    Desk::new().with("s.toml", padded(plan, (1 << 20) + 1)).refuses("check s.toml", &["1 MiB"]);
}

#[test]
fn nesting_goes_64_deep() {
    let brackets = |depth| format!("rule r = {}1{}", "(".repeat(depth), ")".repeat(depth));
    let loops = |depth: usize| {
        format!("activity act() {{ {} gold += d6 {} }}", "repeat 1 { ".repeat(depth - 1), "}".repeat(depth - 1))
    };
    game(brackets(64)).ok("check game.rules");
    game(loops(64)).ok("run game.rules --careers 100");
    for rules in [brackets(65), loops(65), brackets(200_000), format!("rule r = {}1", "-".repeat(200_000))] {
        game(rules).refuses("check game.rules", &["64 deep"]);
    }
    Desk::new().with("s.toml", format!("rules = {}", "[".repeat(200_000))).refuses("check s.toml", &["not valid TOML"]);
}

#[test]
fn a_program_holds_200_000_instructions() {
    // Each line is a seed, a roll and an addition, and the ledger's test and check.
    let lines = |count| format!("activity act() {{\n{}}}", "gold += d6\n".repeat(count));
    assert!(
        (game(lines(39_000)).table("run game.rules --times 1 --careers 64").mean("gold") / (39_000.0 * 3.5) - 1.0)
            .abs()
            < 0.01
    );
    game(lines(41_000)).refuses("run game.rules", &["200,000 instructions"]);
    assert_eq!(
        game(format!("activity act() {{ gold += 1{} }}", " + 1".repeat(150_000)))
            .table("run game.rules --careers 1")
            .mean("gold"),
        150_001.0
    );
}

#[test]
fn a_roll_has_a_thousand_dice_of_a_million_sides() {
    Desk::new().ok("roll 1000d1000000 --careers 100");
    Desk::new().refuses("roll 1001d6", &["1,000"]);
    Desk::new().refuses("roll d1000001", &["1,000,000"]);
}

#[test]
fn a_career_has_a_million_rounds() {
    let rounds = |count| game(format!("activity act() {{ repeat {count} {{ gold += d2 }} }}"));
    rounds(1_000_000).ok("run game.rules --times 1 --careers 1");
    rounds(1_000_001).refuses("run game.rules --times 1 --careers 1", &["1,000,000 loop rounds"]);
    rounds(1_000_001).ok("run game.rules --times 1 --careers 1 --max-rounds 2M");
}

#[test]
fn careers_cells_people_and_years() {
    Desk::new()
        .with("s.toml", "rules = ['core']\ncareers = 1_000_000_000_000\n[[plan]]\ndo = 'adventure'")
        .ok("check s.toml");
    Desk::new().refuses("run wizard-tower --careers 1000000000001", &["1,000,000,000,000"]);
    Desk::new().refuses("run wizard-tower --careers 0", &["from 1"]);
    assert_eq!(Desk::new().table("sweep core.rest --over time=1..100000 --metric days --careers 1").0.len(), 100_000);
    Desk::new().refuses("sweep core.rest --over time=0..100000", &["100,000 cells"]);
    Desk::new().refuses(&format!("sweep {WAND} --over cost=1..1000 --over time=0..100"), &["100,000 cells"]);
    let economy = |count, years| {
        Desk::new()
            .with("e.toml", format!("years = {years}\n[[population]]\ncount = {count}\nscenario = 'core.adventure'"))
    };
    economy(1_000_000, 1000).ok("check e.toml");
    economy(1, 1000).ok("economy e.toml --careers 1");
    economy(1_000_001, 1).refuses("economy e.toml", &["1,000,000"]);
    economy(1, 1001).refuses("economy e.toml", &["1,000"]);
}

#[test]
fn a_catalogue_holds_100_000_rows() {
    let rows = |count| Desk::new().with("items.csv", format!("A title\nname,cost\n{}", "potion,400\n".repeat(count)));
    assert_eq!(rows(100_000).table("price items.csv --scenario highlevel.potion").0.len(), 100_000);
    rows(100_001).refuses("price items.csv --scenario highlevel.potion", &["100,000 rows"]);
}

#[test]
fn the_exact_engine_refuses_what_is_too_big_and_suggests_sampling() {
    assert_eq!(Desk::new().table("roll 4d1000000 --exact").mean("value"), 2_000_002.0);
    for command in
        ["roll 1000d1000000", "roll 6d1000000", "roll 'd1000000 * d1000000'", "run wizard-tower --set purse=20000"]
    {
        Desk::new().refuses(&format!("{command} --exact"), &["too big to solve exactly", "sample"]);
    }
    assert!(Desk::new().ok("roll 'd1000000 * d1000000'").out.contains("1,000,000 careers"));
}
