//! `best`, and best play in the other studies.

mod brute_force;

use std::path::PathBuf;

use crate::harness::{Desk, Table, WAND, assert_has, assert_near, files, number};

const TEMPER: &str = "$CASES/play/temper.toml";

/// Each case's file, the flag and the metric of its goal, and the goal's value under best play.
fn cases() -> Vec<(PathBuf, String, f64)> {
    let scenarios = files("tests/cases/play").into_iter().filter(|path| path.extension().unwrap() == "toml");
    let goals = |path: PathBuf| {
        let text = std::fs::read_to_string(&path).unwrap();
        let lines = text.lines().filter_map(|line| line.strip_prefix("# best ")?.rsplit_once(" = "));
        lines.map(|(flags, value)| (path.clone(), flags.to_owned(), value.parse().unwrap())).collect::<Vec<_>>()
    };
    scenarios.flat_map(goals).collect()
}

fn goal(table: &Table, play: &str) -> f64 {
    number(table.find(&[("play", play), ("metric", "goal")]), "mean")
}

/// The goal's mean and error under the play that was saved, on a seed that `best` has not seen.
fn replayed(desk: &Desk, flags: &str, careers: &str) -> (f64, f64) {
    let metric = flags.split_once(' ').unwrap().1;
    let table = desk.table(&format!("run out/play.toml --seed 77 --careers {careers} --metric {metric}"));
    let row = table.row(metric.trim_matches('\''));
    (number(row, "mean"), number(row, "std_error"))
}

#[test]
fn every_case_is_solved_and_its_saved_play_earns_what_was_claimed() {
    assert_eq!(cases().len(), 9);
    for (path, flags, value) in cases() {
        let desk = Desk::new();
        assert_near(
            goal(&desk.table(&format!("best '{}' {flags} --exact --out out", path.display())), "best"),
            value,
            1e-9 * value.abs(),
        );
        let (mean, error) = replayed(&desk, &flags, "40k");
        assert_near(mean, value, 4.0 * error);
    }
}

#[test]
fn the_search_finds_nine_tenths_of_the_gain() {
    // The two long careers take minutes in a build for tests; the benchmark `search` has them.
    let is_short =
        |path: &PathBuf| !["workshop", "temper-decade"].contains(&path.file_stem().unwrap().to_str().unwrap());
    for (path, flags, value) in cases().into_iter().filter(|(path, ..)| is_short(path)) {
        let (desk, command) = (Desk::new(), format!("best '{}' {flags}", path.display()));
        let ordinary = goal(&desk.table(&command), "ordinary");
        assert_has(&desk.ok(&format!("{command} --careers 4k --out out")).out, &["the best found"]);
        let metric = flags.split_once(' ').unwrap().1;
        let found = desk.table(&format!("run out/play.toml --exact --metric {metric}")).mean(metric.trim_matches('\''));
        let share = (found - ordinary) / (value - ordinary);
        assert!((0.9..1.0 + 1e-6).contains(&share), "{command}: {share}");
    }
}

#[test]
fn it_answers_first_in_words() {
    let out = Desk::new().ok(&format!("best {TEMPER}")).out;
    assert_has(
        &out,
        &[
            "Best play makes 85.3 gp, not 39.7.",
            "yes if heats is 2 or less, or if quality is 0 and heats is 3; otherwise no.",
            "the best possible",
        ],
    );
    let out = Desk::new().ok("best $CASES/play/appraisal.toml").out;
    assert_has(&out, &["with what he knows", "saw everything would get 59.4 gp"]);
    let out = Desk::new().ok("best $CASES/play/workshop.toml").out;
    assert_has(
        &out,
        &[
            "as a rule of thumb",
            "off the best",
            "What each choice gains alone",
            "without mine",
            "How he spends his time",
        ],
    );
}

#[test]
fn the_saved_play_runs_anywhere_and_its_rows_are_those_of_the_table() {
    let desk = Desk::new();
    let claimed = desk.table("best $CASES/play/season.toml --out out");
    let elsewhere = Desk::new().with("play.toml", desk.read("out/play.toml"));
    for row in elsewhere.table("run play.toml --exact").0.iter().filter(|row| !row["mean"].is_empty()) {
        assert_near(
            number(claimed.find(&[("play", "best"), ("metric", &row["metric"])]), "mean"),
            number(row, "mean"),
            0.0,
        );
    }
    elsewhere.ok("economy play.toml --count 3 --years 1 --careers 300");
    desk.ok(&format!("best {TEMPER} --out out"));
    assert_has(&desk.ok("replay out/play.toml").out, &["Decides on tempers: yes."]);
    assert_near(desk.table("run out/play.toml --exact --set tempers=false").mean("profit"), -10.0, 0.0);
}

const GAMBLE: &str = "use core
decision stake(purse): whole 1..4 = 1
activity gamble(target, odds) for won {
    while purse > 0 and purse < target {
        let bet = min(stake(purse), purse, target - purse)
        if chance(odds) { income(bet) } else { pay(bet) }
    }
    if purse > 0 { end won }
}";

#[test]
fn loops_are_solved_to_the_last_digits() {
    let desk = Desk::new().with("gamble.rules", GAMBLE);
    let chance = |flags: &str| {
        goal(&desk.table(&format!("best gamble.rules --times 1 --max gamble.won --exact {flags}")), "best")
    };
    // Against the odds he plays boldly, and with them timidly, which is the gambler's ruin.
    assert_near(
        chance("--set purse=1 --set target=5 --set odds=0.4"),
        0.4_f64.powi(3) * 1.6 / (1.0 - 0.24_f64.powi(2)),
        0.0,
    );
    let ratio = 0.499_f64 / 0.501;
    assert_near(
        chance("--set purse=100 --set target=900 --set odds=0.501"),
        (1.0 - ratio.powi(100)) / (1.0 - ratio.powi(900)),
        0.0,
    );
}

#[test]
fn a_rule_that_reads_the_calendar_is_followed_day_by_day() {
    let rules = "use core\nactivity fair { days += 2; if days mod 7 == 0 { income(50) } }\nactivity wait { days += 1; if days + d4 > 19 { income(1) } }";
    let plan = "rules = [\"game.rules\"]\n[career]\ndeadline = 21\norder = \"free\"\n[[plan]]\ndo = \"fair\"\n[[plan]]\ndo = \"wait\"\n[[plan]]\ndo = \"spend\"\nwith = { cost = 10 }\nevery = 10";
    // Three fairs, waiting until days 16 to 19, and one duty: he is at the last fair when the second falls due.
    let table = Desk::new().with("game.rules", rules).with("plan.toml", plan).table("best plan.toml");
    assert_near(goal(&table, "best"), 150.0 - 10.0 + 0.25 + 0.5 + 0.75 + 1.0, 0.0);
}

#[test]
fn he_chooses_settings_too() {
    // Half the tries are wasted without help; each helper adds 10% and costs 15 gp.
    let rules = "activity make(helpers: whole 0..5 = 0) for made { gold += 100 + 15 * helpers; if d10 <= 5 + helpers { end made } }";
    let desk = Desk::new().with("make.rules", rules);
    assert_near(goal(&desk.table("best make.rules --choose helpers=0..5"), "best"), 175.0, 0.0);
    for method in ["", "--careers 20k"] {
        assert_has(
            &desk.ok(&format!("best make.rules --choose helpers=0..5 {method}")).out,
            &["He chooses helpers=5", "helpers=4"],
        );
    }
}

const TRADE: &str = "use core
state stock = 0
rule resale = 12
activity buy { pay(10); stock += 1 }
activity sell { require stock > 0, \"he has none\"; stock -= 1; income(resale) }";
const TRADER: &str = "rules = [\"trade.rules\"]\n[career]\ndeadline = 9\norder = \"free\"\n[[plan]]\ndo = \"work\"\nwith = { wage = 5, time = 1 }\n[[plan]]\ndo = \"buy\"\nwhen = \"stock < 3\"\n[[plan]]\ndo = \"sell\"";

#[test]
fn a_money_pump_is_an_answer_that_names_its_steps() {
    let desk = Desk::new().with("trade.rules", TRADE).with("trader.toml", TRADER);
    for flags in ["", "--exact", "--careers 1000", "--set purse=30"] {
        assert_has(&desk.ok(&format!("best trader.toml {flags}")).out, &["money pump", "`buy` and `sell`"]);
    }
    assert_near(goal(&desk.table("best trader.toml --set resale=10"), "best"), 45.0, 0.0);
    let verdict = desk.ok("compare trader.toml --set resale=9 --vs resale=11 --best-play --exact").out;
    assert_has(&verdict, &["too generous", "money pump"]);
    let looping =
        Desk::new().with("loop.rules", "decision again = false\nactivity act { while again { earned += d6 - 3 } }");
    assert_has(&looping.ok("best loop.rules").out, &["money pump", "`act`"]);
}

#[test]
fn a_problem_too_large_to_solve_is_searched_and_says_so() {
    let rules = "state pot = 1\ndecision goes_on(pot) = false\nactivity act { repeat 30 { pot += d1000000 / pot; if goes_on(pot) { earned += 1 } } }";
    let desk = Desk::new()
        .with("big.rules", rules)
        .with("big.toml", "rules = [\"big.rules\"]\ncareers = 500\n[[plan]]\ndo = \"act\"");
    assert_has(
        &desk.ok("best big.toml").out,
        &["Best play makes 30 gp, not 0.", "too large to solve exactly", "the best found"],
    );
}

#[test]
fn an_option_is_judged_by_the_use_that_a_player_would_make_of_it() {
    let option = "use highlevel\ndecision bribes = false\nreplace fn saves() {\nif bribes { pay(100); return true }\nreturn saves()\n}";
    let desk =
        Desk::new().with("bribe.rules", option).with("list.csv", "name,activity,spells,cost,time\nwand,wand,3,1500,14");
    assert_has(&desk.ok(&format!("compare {WAND} --vs bribe.rules --exact")).out, &["no effect"]);
    assert_has(&desk.ok(&format!("compare {WAND} --vs bribe.rules --exact --best-play")).out, &["too generous"]);
    let best = goal(&desk.table(&format!("best {WAND} --rules bribe.rules")), "best");
    let priced = desk.table("price list.csv --scenario highlevel --rules bribe.rules --best-play");
    assert_near(number(&priced.0[0], "break_even"), best, 1e-6);
    // Past its own price, a dearer retry is never taken, so it costs him nothing more.
    let swept = desk.table(&format!("sweep {WAND} --over retry_cost=150%,200% --best-play --exact --metric gold"));
    assert_near(number(&swept.0[0], "mean"), number(&swept.0[1], "mean"), 0.0);
    let solved = desk.table("solve $CASES/play/season.toml --for wage --goal profit=6000 --best-play --exact");
    assert_near(number(&solved.0[0], "value"), 100.0, 1e-3);
}

#[test]
fn the_shipped_rulebooks_leave_their_choices_to_him() {
    let best = |command: &str| goal(&Desk::new().table(&format!("best {command}")), "best");
    // A check of 21 comes one time in four, and each search costs 25 gp.
    assert_near(best("dnd5e.sell --set value=2000 --set bonus=5"), 3000.0 - 4.0 * 25.0, 0.0);
    let craft = "pathfinder2.craft --set price=100 --set item_level=3 --set bonus=40";
    assert_near(best(&format!("{craft} --min gold")), 50.0, 0.0);
    assert_near(best("pathfinder1.craft --set price=8000 --set caster_level=5 --set bonus=30 --min days"), 4.0, 0.0);
    assert!(
        best("full-plate --set bonus=30 --min days")
            < Desk::new().table("run full-plate --set bonus=30 --exact").mean("days")
    );
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let desk =
        Desk::new().with("order.toml", "rules = [\"core\"]\n[career]\norder = \"fre\"\n[[plan]]\ndo = \"adventure\"");
    desk.refuses(&format!("best {TEMPER} --max proffit"), &["no metric `proffit`", "did you mean `profit`?"]);
    desk.refuses(&format!("best {TEMPER} --min 'p95(gold)'"), &["a percentile cannot be a goal"]);
    desk.refuses("best core.rest --set time=3", &["no choice in it", "--choose"]);
    desk.refuses("sweep core.rest --over time=1..3 --best-play", &["no choice in it"]);
    desk.refuses(&format!("best {WAND} --choose cost=1..1000 --choose time=1..100"), &["too many options"]);
    desk.refuses(&format!("compare {WAND} --vs level=12 --max profit"), &["--best-play"]);
    desk.refuses(&format!("best {TEMPER} --choose tempers"), &["is a decision"]);
    let pick = "rules = [\"core\"]\n[career]\ndays = 9\norder = \"free\"\npick = \"[9]\"\n[[plan]]\ndo = \"adventure\"";
    Desk::new().with("pick.toml", pick).refuses("check pick.toml", &["no step number 9"]);
    desk.refuses("best order.toml", &["did you mean `free`?"]);
}

const COIN: &str = "use core\nactivity toss { if d2 == 1 { income(10) } else { pay(10) } }";

#[test]
fn the_search_reaches_a_mark_that_ordinary_play_never_stops_at() {
    let plan = "rules = [\"coin.rules\"]\n[character]\npurse = 30\n[career]\norder = \"free\"\n[[plan]]\ndo = \"toss\"\nwhen = \"purse > 0\"";
    let desk = Desk::new().with("coin.rules", COIN).with("plan.toml", plan);
    // A fair game takes 30 to 100 three times in ten.
    assert_near(
        goal(&desk.table("best plan.toml --max 'purse >= 100' --careers 500 --max-rounds 3000"), "best"),
        0.3,
        0.08,
    );
}

#[test]
fn the_search_has_patience_with_careers_that_are_long_by_luck() {
    let rules = "decision hurries = false\nactivity fish { let pace = if hurries { 1 } else { 2 }; while d3000 > 1 { days += pace } }";
    let table = Desk::new().with("fish.rules", rules).table("best fish.rules --min days --careers 500");
    assert_near(goal(&table, "best"), goal(&table, "ordinary") / 2.0, 0.0);
}

#[test]
fn asking_for_a_row_tells_him_nothing() {
    let rules = "state _coin = 0\ndecision calls_heads = true\nactivity flip { _coin = d2; if _coin == 1 { end heads } }\nactivity call { if calls_heads == (_coin == 1) { earned += 10 } }";
    let plan = "rules = [\"coin.rules\"]\n[[plan]]\ndo = \"flip\"\nname = \"first flip\"\n[[plan]]\ndo = \"call\"";
    let desk = Desk::new().with("coin.rules", rules).with("plan.toml", plan);
    assert_near(goal(&desk.table("best plan.toml --ask 'first_flip.heads >= 1'"), "best"), 5.0, 0.0);
}
