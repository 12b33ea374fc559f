//! Deadlines, menus, inventories, tables and formulas as metrics, each sampled, solved and replayed.

use crate::harness::{Desk, assert_has, assert_near, number};

const MAKE: &str = "use core\nactivity make(cost = 100, time = 25, target = 11) for made {\npay(cost)\ndays += time\nif d20 >= target { end made }\nend failed\n}";

fn desk(rules: &str, scenario: &str) -> Desk {
    Desk::new().with("game.rules", rules).with("plan.toml", format!("rules = [\"game.rules\"]\n{scenario}"))
}

/// On all three engines.
#[track_caller]
fn assert_means(desk: &Desk, target: &str, expected: &[(&str, f64)]) {
    let (exact, sampled) =
        (desk.table(&format!("run {target} --exact")), desk.table(&format!("run {target} --careers 50k")));
    for (metric, mean) in expected {
        assert_near(exact.mean(metric), *mean, 1e-9);
        assert_near(sampled.mean(metric), *mean, 5.0 * number(sampled.row(metric), "std_error"));
    }
    desk.ok(&format!("replay {}", target.split(" --metric").next().unwrap()));
}

#[test]
fn a_deadline_cuts_a_try_short_but_one_that_ends_on_the_day_finishes() {
    let desk = desk(MAKE, "[career]\ndeadline = 50\n[[plan]]\ndo = \"make\"\nearn = { made = 300 }");
    assert_means(&desk, "plan.toml", &[("days", 50.0), ("gold", 200.0), ("earned", 300.0), ("make.unfinished", 0.0)]);
    assert_means(&desk, "plan.toml --deadline 51", &[("days", 51.0), ("gold", 300.0), ("make.unfinished", 1.0)]);
    assert_has(&desk.ok("replay plan.toml --deadline 51").out, &["Day 51", "unfinished"]);
}

#[test]
fn a_bare_activity_with_a_deadline_stops_at_its_first_success_and_is_saved_so() {
    let desk = desk(MAKE, "");
    let expected = [("make.made", 0.75), ("make.unfinished", 0.25), ("days", 0.5 * 25.0 + 0.25 * 50.0 + 0.25 * 60.0)];
    assert_means(&desk, "game.rules --deadline 60", &expected);
    desk.ok("run game.rules --deadline 60 --exact --out out");
    assert_means(&desk, "out/run.json", &expected);
}

#[test]
fn a_deadline_holds_in_an_economy_and_while_he_idles() {
    let desk = desk(MAKE, "[career]\ndeadline = 400.5\n[[plan]]\ndo = \"make\"\nwhen = \"days < 100\"");
    assert_means(&desk, "plan.toml", &[("days", 400.5), ("idle_days", 300.5)]);
    let years = desk.table("economy plan.toml --count 1 --years 2 --careers 100");
    let days = |year| number(years.find(&[("group", "all"), ("year", year), ("metric", "days")]), "mean");
    assert_near(days("1") + days("2"), 400.5, 0.0);
}

#[test]
fn ordinary_play_takes_the_menu_in_turn_with_duties_first() {
    let plan = "[career]\ndeadline = 20\norder = \"free\"\n[[plan]]\ndo = \"rest\"\nwith = { time = 1 }\ntimes = 2\n[[plan]]\ndo = \"work\"\nwith = { wage = 1, time = 3 }\n[[plan]]\ndo = \"make\"\nwith = { time = 2, target = 1 }\nuntil = \"made\"\n[[plan]]\ndo = \"spend\"\nwith = { cost = 7 }\nevery = 7";
    // Rest, work, make and rest take 7 days; four spells of work take 12, and the fifth is cut short.
    let expected =
        [("rest.tries", 2.0), ("make.made", 1.0), ("work.done", 5.0), ("work.unfinished", 1.0), ("spend.tries", 2.0)];
    assert_means(&desk(MAKE, plan), "plan.toml", &expected);
}

#[test]
fn he_retires_once_nothing_on_the_menu_can_be_done() {
    let rules =
        "use core\nstate stock = 3\nactivity sell { require stock > 0, \"he has none\"; stock -= 1; income(5) }";
    let desk = desk(rules, "[career]\ndeadline = 20\norder = \"free\"\n[[plan]]\ndo = \"sell\"");
    assert_means(&desk, "plan.toml", &[("earned", 15.0), ("days", 0.0), ("sell.unable", 1.0)]);
    assert_has(&desk.ok("replay plan.toml").out, &["Retires."]);
}

#[test]
fn giving_up_ends_the_steps_repeats_and_the_plan_goes_on() {
    let plan =
        "[character]\npurse = 250\n[[plan]]\ndo = \"make\"\ntimes = 5\n[[plan]]\ndo = \"spend\"\nwith = { cost = 50 }";
    let desk = desk(MAKE, plan);
    assert_means(
        &desk,
        "plan.toml --set when_broke=give_up",
        &[("make.unfunded", 1.0), ("make.tries", 3.0), ("gold", 250.0)],
    );
    assert!(!desk.table("run plan.toml --careers 100").has("make.unfunded"));
}

#[test]
fn a_summary_tells_of_careers_that_overrun_or_live_on_errands() {
    let desk = desk(MAKE, "[career]\ndays = 60\n[[plan]]\ndo = \"make\"\nwith = { time = 50 }");
    let first_lines = |flags: &str| {
        desk.ok(&format!("run plan.toml --careers 1000 {flags}")).out.split("per career").next().unwrap().to_owned()
    };
    assert_has(&first_lines(""), &["100 days", "`deadline`"]);
    assert_has(&first_lines("--set purse=0"), &["errands", "`when_broke`"]);
    let quiet = first_lines("--deadline 60 --set purse=1000");
    assert!(!quiet.contains("deadline") && !quiet.contains("when_broke"), "{quiet}");
}

const BAG: &str = "choice goods = ore | gem | salt
table start { ore: 1, gem: 2, salt: 3 }
state bag[goods]: whole 0.. = start[goods]
ledger used[goods]
activity dig {
    let find = goods[d3]
    bag[find] += 3
    for x in goods { used[x] += bag[x] }
    used[find] -= 3
    gold += sum(bag)
}";

#[test]
fn an_inventory_is_read_and_written_by_a_key_that_is_rolled() {
    let desk = desk(BAG, "[character]\nbag = { gem = 10 }\n[[plan]]\ndo = \"dig\"\nwhen = \"bag[gem] > 5\"");
    assert_means(
        &desk,
        "game.rules",
        &[("final.bag[ore]", 2.0), ("final.bag[salt]", 4.0), ("used[gem]", 2.0), ("gold", 9.0)],
    );
    assert_means(&desk, "game.rules --set bag=5 --set bag[ore]=0", &[("used[ore]", 0.0), ("used[salt]", 5.0)]);
    assert_means(&desk, "plan.toml --metric 'final.bag[gem] + used[ore]'", &[("final.bag[gem] + used[ore]", 12.0)]);
    desk.refuses("run game.rules --set bag=-1", &["at least 0"]);
    desk.refuses("run game.rules --set bag[gold]=1", &["bag[gold]", "did you mean"]);
}

#[test]
fn a_table_has_several_keys_and_fields_however_they_are_written() {
    let forms = [
        "{ low, 1..2: 10, low, 3..: 20\n high, ..1: 30, high, 2..4: d3 + 38 }",
        "{ (low, 1..2): 10, (low, 3..): 20, [high, ..1]: 30, [high, 2..4]: 40 }",
        "{\n low: { 1..2: 10, 3..: 20 }\n high: {\n ..1: 30\n 2..4: 40\n }\n}",
    ];
    for form in forms {
        let rules = format!(
            "choice band = low | high\ntable dc {form}\ntable kit {{ low: {{ cost: 1, sharp: false }}, high: {{ cost = 5, sharp = true }} }}\nactivity act {{ let b = band[d2]; gold += dc[b, d4]; if kit[b].sharp {{ days += kit[b].cost }} }}"
        );
        assert_means(&desk(&rules, ""), "game.rules", &[("gold", (15.0 + 37.5) / 2.0), ("days", 2.5)]);
    }
}

#[test]
fn mistakes_in_tables_inventories_and_decisions_name_their_cause() {
    let tables = "choice band = low | high\ntable dc { low, 1: 10, high, 2: 20 }\ntable kit { low: { cost: 1 }, high: { cost: 5 } }\nstate bag[band] = 0\n";
    for (line, cause) in [
        ("activity act { gold += dc[low] }", "takes 2 keys"),
        ("activity act { gold += dc[low, 2] }", "no row for these keys together"),
        ("activity act { gold += kit[low].cots }", "did you mean `cost`?"),
        ("activity act { gold += kit[low] }", "one must be named"),
        ("activity act { bag += 1 }", "one entry at a time"),
        ("activity act { bag[2] = 1 }", "`low` or `high` is needed"),
        ("activity act { gold[low] = 1 }", "not an inventory"),
        ("state sack[bands] = 0\nactivity act {}", "did you mean `band`?"),
        ("table t { low, 1..5: 1, low, 5: 2 }\nactivity act {}", "overlaps"),
        ("table t { low, 1: 1, high: 2 }\nactivity act {}", "this row has 1 key"),
        ("decision bid = 3\nactivity act {}", "needs its range"),
        ("decision bid: whole 0..5000 = 3\nactivity act {}", "too many options"),
    ] {
        desk(&format!("{tables}{line}"), "").refuses("run game.rules --careers 10", &[cause]);
    }
}

#[test]
fn new_words_take_no_name_away() {
    let rules = "use highlevel\nrule decision = 2\nrule per = 3\nrule deadline = 5\nrule retries_item = 7\nfn quit(x) { gold += x }\nactivity act { let order = decision * per\n quit(order + deadline + retries_item) }";
    assert_means(
        &desk(rules, ""),
        "game.rules --set retries_item=9 --metric 'gold per per'",
        &[("gold", 20.0), ("gold per per", 20.0 / 3.0)],
    );
}

#[test]
fn a_decision_is_set_and_replaced_as_a_rule_is() {
    let desk =
        Desk::new().with("never.rules", "use \"temper.rules\"\nreplace decision tempers(quality, heats) = false").with(
            "temper.rules",
            std::fs::read(format!("{}/tests/cases/play/temper.rules", crate::harness::ROOT)).unwrap(),
        );
    assert_means(&desk, "temper.rules --times 1 --set tempers=false", &[("profit", -10.0)]);
    assert_means(&desk, "temper.rules --times 1 --rules never.rules", &[("profit", -10.0)]);
    // One heat: 15 faces in 20 raise the quality, and 1 ruins it.
    assert_means(
        &desk,
        "temper.rules --times 1 --set 'tempers=heats < 1'",
        &[("profit", 0.75 * 110.0 + 0.2 * 50.0 - 60.0)],
    );
}

#[test]
fn formulas_and_ratios_are_metrics_in_every_study() {
    let desk = desk(MAKE, "[[plan]]\ndo = \"make\"\nuntil = \"made\"");
    let flags = "plan.toml --set make.earn.made=900 --metric 'profit - 2 * days' --metric 'profit per day' --metric 'gold per make.made' --metric 'gold <= 200'";
    assert_means(
        &desk,
        flags,
        &[("profit - 2 * days", 600.0), ("profit per day", 14.0), ("gold per make.made", 200.0), ("gold <= 200", 0.75)],
    );
    let solved = desk.table("solve plan.toml --for make.earn.made --goal 'profit per day=10' --exact");
    assert_near(number(&solved.0[0], "value"), 700.0, 1e-4);
    let compared = desk.table("compare plan.toml --vs cost=50 --metric 'gold + days' --exact");
    assert_near(number(compared.row("gold + days"), "difference"), -100.0, 0.0);
    assert_has(&desk.ok("sensitivity full-plate --metric 'gold per day' --careers 1000").out, &["gold per day"]);
    assert_has(&desk.ok("replay plan.toml --worst 'gold + days' --careers 64").out, &["failed"]);
    desk.refuses("run plan.toml --metric 'gold per'", &["nothing follows `per`"]);
    desk.refuses("run plan.toml --metric 'gold - dayz'", &["did you mean `days`?"]);
    desk.refuses("run plan.toml --metric make.maid", &["did you mean `make.made`?"]);
    desk.refuses("run plan.toml --set make.earn.maid=5", &["no outcome `maid`"]);
}

#[test]
fn a_sweep_ranks_its_best_cells() {
    let desk = desk(MAKE, "");
    let costs = |flags: &str| -> Vec<f64> {
        let table = desk.table(&format!("sweep game.rules --over cost=10..50:10 --exact --top 2 {flags}"));
        table.0.iter().filter(|row| row["metric"] == "gold").map(|row| number(row, "cost")).collect()
    };
    assert_eq!(costs("--metric gold"), [10.0, 20.0]);
    assert_eq!(costs("--max gold"), [50.0, 40.0]);
}
