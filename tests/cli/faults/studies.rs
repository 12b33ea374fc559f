//! Answers, verdicts and charts that misled.

use downtime::{ErrorKind, Method, Progress, Scenario};

use crate::harness::{Desk, Table, WAND, assert_has, assert_near, number};

fn values(Table(rows): Table) -> Vec<f64> {
    rows.iter().map(|row| number(row, "value")).collect()
}

#[test]
fn solve_finds_a_dip_and_every_answer() {
    for flag in ["--exact", "--careers 2000"] {
        let dip = |goal: &str| format!("solve $CASES/faults/dip.rules --for n --goal days={goal} {flag}");
        assert_eq!(values(Desk::new().table(&dip("0"))), [7.0]);
        assert_eq!(values(Desk::new().table(&dip("2"))), [9.0, 5.0]);
        assert_has(&Desk::new().ok(&dip("2")).out, &["n=9 meets", "also met at 5"]);
        assert_has(&Desk::new().run(&dip("-1")).err, &["out of reach from 0 to 20", "0 days at n=7"]);
    }
    let hill = Desk::new().with("game.rules", "rule x = 1\nactivity act() { gold += d6 + x * (300 - x) }");
    let found = values(hill.table("solve game.rules --for x --goal gold=20003.5 --careers 20k"));
    assert!(found.len() == 2 && (found[0] - 100.0).abs() < 0.01 && (found[1] - 200.0).abs() < 0.01, "{found:?}");
    let floor = Desk::new().with("game.rules", "rule n: whole 0..50 = 3\nactivity act() { days += max(0, 12 - n) }");
    assert_has(&floor.ok("solve game.rules --for n --goal days=0 --exact").out, &["from 12 to 50"]);
}

#[test]
fn solve_finds_a_small_value_and_a_far_one() {
    for between in ["--between 0%..0.05%", ""] {
        let command = format!("solve $CASES/faults/small.rules --for p --goal gold=30 {between} --exact");
        assert_near(1e5 * values(Desk::new().table(&command))[0], 3.0, 0.0);
        assert_has(&Desk::new().ok(&command).out, &["p=0.003%"]);
    }
    let desk = Desk::new().with("game.rules", "rule x: 0.. = 1\nactivity act() { gold += x * 1e6 }");
    assert_near(1e7 * values(desk.table("solve game.rules --for x --goal gold=0.3 --exact"))[0], 3.0, 0.0);
    assert_near(values(desk.table("solve game.rules --for x --goal gold=7e14 --exact"))[0], 7e8, 0.0);
}

#[test]
fn a_step_that_earns_is_judged_by_its_profit() {
    let out = Desk::new().ok("compare $CASES/faults/rush.toml --vs rush=true --exact").out;
    assert!(out.starts_with("rush=true: too generous\n"), "{out}");
    assert_has(&out, &["32 gp a day, not 20"]);
    // Where nothing is sold, dearer and quicker is still a trade-off.
    assert_has(&Desk::new().ok("compare $CASES/faults/rush.rules --vs rush=true --exact").out, &["a trade-off"]);
}

#[test]
fn the_cells_in_which_a_step_is_unable_are_marked() {
    let desk = Desk::new();
    let table = desk.table("sweep wizard-tower --over level=8..11 --metric gold --careers 200 --out out");
    let reasons: Vec<&str> = table.0.iter().map(|row| row["reason"].as_str()).collect();
    assert_has(reasons[0], &["`ring` is unable", "`potion` is unable"]);
    assert!(reasons[2].contains("`wand` is unable") && !reasons[2].contains("potion") && reasons[3].is_empty());
    assert!(table.0.iter().all(|row| number(row, "mean") > 0.0));
    assert_has(&desk.read("out/sweep.svg"), &["a step is unable"]);
    let moved = desk.table("sensitivity wizard-tower --set level=11 --metric gold --careers 50");
    assert_has(&moved.find(&[("setting", "level"), ("value", "10")])["reason"], &["`ring` is unable"]);
}

#[test]
fn a_batch_gives_the_chance_of_a_curse_for_one_item() {
    let desk = Desk::new().with("items.csv", "name,price,caster level,bonus,missing\ncloak,4500,9,11,1\n");
    assert_near(
        number(&desk.table("price items.csv --scenario pathfinder1 --batch 10").0[0], "cursed"),
        0.15 / 0.8,
        0.0,
    );
    // Only the very first try can be cursed, so only the first of four items has a curse on its way.
    let rules = "activity make() for made {\n memory tried = false\n if not tried {\n tried = true\n if d2 == 1 { end cursed }\n }\n end made\n}";
    let desk = Desk::new().with("game.rules", rules).with("items.csv", "name,price\nx,1");
    assert_near(number(&desk.table("price items.csv --scenario game.rules --batch 4").0[0], "cursed"), 0.5 / 4.0, 0.0);
}

#[test]
fn a_saved_roll_is_a_target_like_any_other() {
    let desk = Desk::new().with("items.csv", "name,price\nx,1");
    desk.ok("roll 'slots(1)' --rules wizardry --out o");
    let sweep = desk.table("sweep o/run.json --over skill=54..55 --careers 10");
    assert_eq!(sweep.0.iter().map(|row| number(row, "mean")).collect::<Vec<_>>(), [4.0, 6.0]);
    for command in [
        "sensitivity",
        "solve --for skill --goal value=4",
        "replay",
        "compare --vs skill=90",
        "economy --count 2",
        "price items.csv --scenario",
        "run --times 2",
    ] {
        let outcome = desk.run(&format!("{command} o/run.json --careers 10"));
        assert!(matches!(outcome.status, 0 | 2), "{command}: {}", outcome.err);
    }
}

#[test]
fn the_library_refuses_what_the_command_line_would() {
    let wand = Scenario::open("potion-shop").unwrap();
    let refusal = |change: fn(&mut Scenario), method: Method| {
        let mut scenario = wand.clone();
        change(&mut scenario);
        downtime::run(&scenario, &method, &Progress::default()).unwrap_err().kind()
    };
    assert_eq!(refusal(|scenario| scenario.careers = 0, Method::Sample), ErrorKind::BadInput);
    assert_eq!(refusal(|scenario| scenario.careers = u64::MAX, Method::Sample), ErrorKind::BadInput);
    assert_eq!(refusal(|scenario| scenario.max_rounds = 0, Method::Exact), ErrorKind::BadInput);
    assert_eq!(refusal(|_| {}, Method::Precision { within: f64::NAN, metrics: Vec::new() }), ErrorKind::BadInput);
}

#[test]
fn a_question_that_is_far_too_large_is_refused_by_forecast() {
    for condition in ["gold > days * 50", "gold * days > 100_000"] {
        Desk::new().refuses(&format!("run {WAND} --exact --ask '{condition}'"), &["branch in too many ways"]);
    }
}
