//! Exact means, large numbers, and text that reads two ways.

use crate::harness::{Desk, WAND, assert_has, assert_near, number};

fn game(rules: &str) -> Desk {
    Desk::new().with("game.rules", rules)
}

fn roll(expression: &str, column: &str) -> f64 {
    number(Desk::new().table(&format!("roll '{expression}'")).row("value"), column)
}

#[test]
fn a_heavy_tail_is_followed_to_its_sum_or_refused() {
    let desk = Desk::new();
    for growth in ["2", "3", "-2"] {
        desk.refuses(&format!("run $CASES/faults/petersburg.rules --exact --set k={growth}"), &["infinite"]);
    }
    desk.refuses("roll '2^(1d2!)'", &["infinite"]);
    let light = desk.table("run $CASES/faults/petersburg.rules --exact --set k=1.4");
    assert_near(number(light.row("gold"), "std_dev"), (0.5 / 0.02 - (0.5_f64 / 0.3).powi(2)).sqrt(), 1e-7);
    let heavy = desk.table("run $CASES/faults/petersburg.rules --exact --set k=1.9");
    assert_near(heavy.mean("gold"), 0.5 / (1.0 - 0.95), 0.0);
    assert_eq!(heavy.row("gold")["std_dev"], "");
    let faces: f64 = (1..=5).map(|face| 1.34_f64.powi(face) / 6.0).sum();
    assert_near(roll("1.34^1d6!", "mean"), faces / (1.0 - 1.34_f64.powi(6) / 6.0), 1e-7);
    assert_near(desk.table("run $CASES/faults/doubling.rules --exact --set growth=1.9").mean("gold"), 2000.0, 0.0);
}

#[test]
fn what_cannot_be_settled_is_unknown_and_price_samples_it() {
    // The terms shrink as 1 / n^2, which no depth settles and no geometric series matches.
    let desk = game(
        "activity make() for made {\n let n = 1\n while chance(50%) { n += 1 }\n gold += 2 ^ n / n ^ 2\n end made\n}",
    )
    .with("items.csv", "name,price\nx,5");
    desk.refuses("run game.rules --exact", &["unknown"]);
    let priced = desk.ok("price items.csv --scenario game.rules --careers 100k");
    assert_has(&priced.out, &["1 row sampled more roughly"]);
    let sweep =
        game("rule k = 2\nactivity act() {\n let n = 1\n while chance(50%) { n += 1 }\n gold += k ^ n / n ^ 2\n}");
    let cells = sweep.table("sweep game.rules --over k=1,2 --metric gold --exact").0;
    // The dilogarithm of a half.
    assert_near(number(&cells[0], "mean"), std::f64::consts::PI.powi(2) / 12.0 - 2_f64.ln().powi(2) / 2.0, 0.0);
    assert_has(&cells[1]["reason"], &["unknown"]);
}

#[test]
fn a_large_offset_leaves_the_spread_alone() {
    for offset in ["100000000", "1e15", "-3e12"] {
        assert_near(roll(&format!("{offset} + d6"), "std_dev"), (35.0_f64 / 12.0).sqrt(), 0.0);
    }
    let desk = game("rule extra = 0\nactivity act() {\n gold += 1e12 + extra\n while chance(50%) { gold += 1 }\n}");
    assert_near(number(desk.table("run game.rules --exact").row("gold"), "std_dev"), 2_f64.sqrt(), 1e-6);
    assert_near(number(desk.table("compare game.rules --vs extra=0.25 --exact").row("gold"), "difference"), 0.25, 1e-3);
}

#[test]
fn a_large_number_is_right_or_refused() {
    for flag in ["--exact", "--careers 100"] {
        for expression in ["(3^45 * d1000) mod 5", "2^60 mod 7", "(1e12 + d6) mod 0.1"] {
            Desk::new().refuses(&format!("roll '{expression}' {flag}"), &["too large"]);
        }
    }
    assert_eq!(roll("round(2^52 + 1)", "mean"), 4_503_599_627_370_497.0);
    assert_eq!(roll("round(2^52 + d2 / d1) - 2^52", "mean"), 1.5);
    assert_eq!(roll("3^33 mod 1000", "mean"), (3_u64.pow(33) % 1000) as f64);
    assert_eq!(roll("(1e15 + d5) mod 5", "mean"), 2.0);
}

#[test]
fn a_comma_that_marks_thousands_is_refused() {
    Desk::new().refuses("run $CASES/faults/cap.rules", &["cap.rules:3", "`2_000`"]);
    let cases = [
        ("gold += min(d6 * 500, 2,500)", "2_500"),
        ("gold += max(1,000,d6)", "1_000"),
        ("gold += sum([1,500, 2,500])", "1_500"),
        ("gold += 1,250,000", "1_250_000"),
        ("gold += (12,345.5)", "12_345"),
    ];
    for (line, meant) in cases {
        game(&format!("activity act() {{ {line} }}")).refuses("check game.rules", &[meant]);
    }
    game("table t { 1: 1,500, 2: 3 }").refuses("check game.rules", &["1_500"]);
    let list = game("activity act(costs) { gold += sum(costs) }");
    for costs in ["'[1,500, 2]'", "[1,500, 2]", "1,500"] {
        let desk = game("activity act(costs) { gold += sum(costs) }");
        desk.with("s.toml", format!("rules = ['game.rules']\n[[plan]]\ndo = 'act'\nwith = {{ costs = {costs} }}"))
            .refuses("run s.toml", &["1_500"]);
    }
    list.refuses("run game.rules --set costs=100,200,300", &["one number or several"]);
    Desk::new().refuses(&format!("sweep {WAND} --over 'cost=900, 1,500'"), &["1_500"]);
    assert_eq!(list.table("run game.rules --set 'costs=[100,200,300]' --exact").mean("gold"), 600.0);
    assert_eq!(
        [roll("sum([100,200,300])", "mean"), roll("max(1, d6,100)", "mean"), roll("max(0, 2.5,100)", "mean")],
        [600.0, 100.0, 100.0]
    );
}

#[test]
fn a_slip_is_refused_where_the_default_is_a_formula() {
    Desk::new().refuses("run potion-shop --set potion_chance=90%", &["`90`"]);
    Desk::new().refuses("run potion-shop --set 'potion_chance=potion_chance(cost) + 10%'", &["`10`"]);
    for setting in ["wand_chance=70%", "attempt_roll=70%", "scroll_chance=70%", "prepare_days=70%"] {
        Desk::new().refuses(&format!("run {WAND} --set {setting}"), &["`70`"]);
    }
    let desk = game(
        "state rank = 4\nrule odds = 30% + rank * 5%\nrule fee(cost) = 10% * cost\nactivity act() { if chance(odds) { gold += fee(500) } }",
    );
    desk.refuses("run game.rules --set odds=60", &["`60%`"]);
    assert_near(desk.table("run game.rules --set odds=60% --set fee=20 --exact").mean("gold"), 12.0, 0.0);
    Desk::new().ok("run potion-shop --careers 10 --set 'potion_chance=potion_chance(cost) * 110%'");
}

#[test]
fn a_pool_that_touches_a_comparison_is_refused_with_both_readings() {
    Desk::new().refuses("roll '10d10>=8'", &["`10d10cs>=8`", "`10d10 >= 8`"]);
    Desk::new().refuses("roll '2 + 6d6>4'", &["`6d6cs>=5`", "`6d6 > 4`"]);
    Desk::new().refuses("roll '3d6!>=5'", &["`3d6! >= 5`"]);
    Desk::new().refuses("roll '6d6cs>4'", &["`cs>=4`", "`cs>=5`"]);
    let means = [
        ("10d10cs>=8", 3.0),
        ("2d6 >= 7", 21.0 / 36.0),
        ("(2d6)>=7", 21.0 / 36.0),
        ("d20>=11", 0.5),
        ("2d20kh1>=11", 0.75),
        ("30d6ro=1cs=6", 30.0 * 7.0 / 36.0),
        ("3d6kh1cs>=6", 91.0 / 216.0),
    ];
    for (expression, mean) in means {
        assert_near(roll(expression, "mean"), mean, 0.0);
        assert_near(Desk::new().table(&format!("roll '{expression}' --careers 100k")).mean("value"), mean, 0.03);
    }
    assert_near(
        game("activity act() { if 2d6>=7 { gold += 36 } }").table("run game.rules --exact").mean("gold"),
        21.0,
        0.0,
    );
}

#[test]
fn a_tiny_chance_is_not_rounded_up_to_one_draw() {
    // In this career the draw is 0, the one in 2^32 that any chance above 0 used to meet.
    let desk = game("rule odds = 0.5\nactivity act() { if chance(odds) { gold += 1 } }");
    for (odds, gold) in [("2.33e-10", 1.0), ("1e-12", 0.0)] {
        let flags = format!("game.rules --set odds={odds} --seed 10035115320");
        assert_eq!(number(&desk.table(&format!("replay {flags}")).0.pop().unwrap(), "gold"), gold);
        assert_eq!(desk.table(&format!("run {flags} --careers 100")).mean("gold"), gold / 100.0);
    }
}

#[test]
fn small_values_keep_their_digits_in_a_sweep() {
    let cells = Desk::new()
        .table("sweep $CASES/faults/small.rules --over p=0.0001%..0.0002%:0.000025% --metric gold --exact")
        .0;
    assert_eq!(cells.iter().map(|cell| number(cell, "mean")).collect::<Vec<_>>(), [1.0, 1.25, 1.5, 1.75, 2.0]);
}
