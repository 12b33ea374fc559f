//! Runs that stop by themselves, where a rare loss is present.

use downtime::{Method, Progress, Scenario};

use crate::harness::{Desk, WAND, assert_has, assert_near, number};

#[test]
fn precision_waits_for_a_rare_loss() {
    let table = Desk::new().table("run $CASES/faults/rare.rules --precision 1%");
    assert_near(table.mean("gold"), 160.5, 3.0 * number(table.row("gold"), "std_error"));
    assert!(number(table.row("gold"), "std_error") < 0.82);
}

#[test]
fn intervals_hold_the_truth_however_the_loss_is_written() {
    // Each loses 30 gp on average, in about one career in 30,000.
    let losses = [
        "if chance(1 / 30_000) { gold += 900_000 }",
        "if d30000 == 4242 { gold += 900_000 }",
        "let a = d100 == 1\nlet b = d300 == 7\ndays += d2\nif a and b { gold += 900_000 }",
        "gold += 900_000 * (d30000 // 30_000)",
        "gold += fine[d30000]",
        "if chance(1 / 30_000) { repeat 900 { gold += 1000 } }",
        "let n = 0\nwhile chance(50%) { n += 1 }\nif n >= 15 { gold += 30 * 2 ^ 15 }",
    ];
    let (mut held, mut runs) = (0, 0);
    for loss in losses {
        let rules = format!(
            "table fine {{ ..99: 0, 100: 900_000, 101..: 0 }}\nactivity act() {{\ngold += 100 + d20\n{loss}\n}}"
        );
        let desk = Desk::new().with("game.rules", rules);
        let mut scenario = Scenario::open(desk.path("game.rules").to_str().unwrap()).unwrap();
        let method = Method::Precision { within: 0.1, metrics: vec!["gold".into()] };
        let holds = |seed: &u64| {
            (scenario.seed, scenario.careers) = (*seed, 100_000_000);
            let (low, high) =
                downtime::run(&scenario, &method, &Progress::default()).unwrap().interval("gold").unwrap();
            (low..=high).contains(&140.5)
        };
        let count = (1..=20).filter(holds).count();
        assert!(count >= 15, "{count} of 20 for: {loss}");
        (held, runs) = (held + count, runs + 20);
    }
    // Three standard errors below 95%.
    assert!(held as f64 >= 0.895 * f64::from(runs), "{held} of {runs}");
}

#[test]
fn a_loss_that_cannot_matter_holds_nothing_up() {
    let desk =
        Desk::new().with("game.rules", "activity act() {\n gold += 100 + d20\n if chance(1e-12) { gold += 1e6 }\n}");
    for target in ["game.rules", WAND, "potion-shop"] {
        let outcome = desk.ok(&format!("run {target} --precision 2%"));
        assert_has(&outcome.out, &["16,384 careers"]);
        assert_eq!(outcome.err, "");
    }
}

#[test]
fn a_loss_that_was_never_met_is_not_hidden_behind_a_small_margin() {
    let desk =
        Desk::new().with("game.rules", "activity act() {\n gold += 100 + d20\n if chance(1e-9) { gold += 5e10 }\n}");
    let capped = "run game.rules --precision 1% --careers 100k";
    assert_has(&desk.ok(capped).err, &["was not met", "a rare career"]);
    let table = desk.table(capped);
    assert_near(table.mean("gold"), 160.5, 1.96 * number(table.row("gold"), "std_error"));
    let fixed = desk.ok("run game.rules --careers 100k");
    assert_has(&fixed.out, &["unsettled"]);
    assert_has(&fixed.err, &["a rare career", "50,000,000,000"]);
}

#[test]
fn price_waits_for_a_rare_loss_and_says_how_close_it_got() {
    let command = "price $CASES/faults/rare.csv --scenario $CASES/faults/rare_price.rules";
    let row = &Desk::new().table(command).0[0];
    let remainders: f64 = (0..400).map(|pair| f64::from(pair / 20 * (pair % 20) % 20) / 400.0).sum();
    assert_near(number(row, "expected_gold"), 150.0 + remainders, 4.0);
    assert_eq!(row["verdict"], "loses money");
    let rough = Desk::new().ok(&format!("{command} --careers 1M"));
    assert!(!rough.out.contains("sampled to 0.5%"));
    assert_has(&rough.err, &["was not met"]);
}
