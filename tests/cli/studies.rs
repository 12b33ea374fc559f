//! `compare`, `sweep`, `sensitivity`, `solve` and `economy`.

use crate::harness::{Desk, Table, WAND, assert_has, assert_near, number};

/// What a good wand costs: the design, and attempts of which 40% take and 35.75% lead to a retry at `retry_cost`.
fn wand_gold(retry_cost: f64) -> f64 {
    1600.0 + 1500.0 / (1.0 - 0.3575 * retry_cost) / (0.4 / (1.0 - 0.3575))
}

fn verdict(desk: &Desk, command: &str) -> String {
    desk.ok(&format!("compare {command} --careers 20k")).out.lines().next().unwrap().rsplit(": ").next().unwrap().into()
}

#[test]
fn the_known_verdicts_sampled_and_exact() {
    let cases = [
        ("retry_cost=25%", 4245.8, 83.5, 7.8, "balanced"),
        ("retry_cost=0%", 4009.4, 83.5, 7.8, "too generous"),
        ("retry_cost=100%", 5350.0, 83.5, 7.8, "too harsh"),
        ("attempt_roll=2d100kl1", 3635.6, 75.0, 0.3, "too generous"),
        ("curse_from=101", 4441.6, 82.7, 0.0, "too generous"),
        ("$CASES/house/luck.rules", lucky_wand_gold(), 81.4, 9.0, "balanced"),
        ("$CASES/house/apprentice.rules", 4967.8, 71.8, 6.6, "too generous"),
        ("helper_bonus=5", 4533.8, 83.5, 7.8, "no effect"),
        ("$CASES/house/salvage.rules", 4533.8, 83.5, 7.8, "balanced"),
    ];
    let variants: String = cases.iter().map(|case| format!(" --vs {}", case.0)).collect();
    for (flag, slack) in [("--exact", 0.0), ("--careers 400k", 0.005)] {
        let rows: Vec<serde_json::Value> =
            serde_json::from_str(&Desk::new().ok(&format!("compare {WAND}{variants} {flag} --format json")).out)
                .unwrap();
        for (variant, gold, days, cursed, verdict) in cases {
            let row = |metric: &str| {
                rows.iter()
                    .find(|row| {
                        row["variant"].as_str().unwrap().ends_with(variant.trim_start_matches("$CASES"))
                            && row["metric"] == metric
                    })
                    .unwrap()
            };
            assert_eq!(row("gold")["verdict"], verdict, "{variant}");
            assert_near(row("wand.gold_per_success")["mean"].as_f64().unwrap(), gold, 0.06 + slack * gold);
            assert_near(row("wand.days_per_success")["mean"].as_f64().unwrap(), days, 0.06 + slack * days);
            assert_near(100.0 * row("wand.cursed_rate")["mean"].as_f64().unwrap(), cursed, 0.06 + 40.0 * slack);
        }
    }
}

/// With one point of luck for the whole career, by first-step analysis on whether the point is spent.
fn lucky_wand_gold() -> f64 {
    // From an attempt that costs c the rest costs `a * c + b`; a new try starts again at 1,500 gp.
    let (cursed, saves, fails_save) = (0.05, 0.55 * 0.65, 0.55 * 0.35);
    let (spent_try, spent_a) = (wand_gold(0.5) - 1600.0, 1.0 / (1.0 - saves / 2.0));
    let spent_b = spent_try - 1500.0 * spent_a;
    let a = (1.0 + fails_save * 0.65 * spent_a / 2.0) / (1.0 - saves / 2.0);
    let b = (cursed * 1500.0 * a + fails_save * (0.65 * spent_b + 0.35 * spent_try)) / (1.0 - saves - cursed);
    1600.0 + 1500.0 * a + b
}

#[test]
fn a_verdict_comes_first_with_its_cause_and_its_worth() {
    let out =
        Desk::new().ok(&format!("compare {WAND} --vs retry_cost=0% --vs helper_bonus=5 --vs level=13 --exact")).out;
    assert!(out.starts_with("retry_cost=0%: too generous\nhelper_bonus=5: no effect\n"));
    assert_has(
        &out,
        &[
            "making one good wand at level 11",
            "costs 12% less: 4,009 gp, not 4,534",
            "`helpers > 0` is never true",
            "worth about 2 levels",
        ],
    );
    assert!(
        Desk::new()
            .ok(&format!("compare {WAND} --vs retry_cost=0% --exact --format markdown"))
            .out
            .starts_with("**retry_cost=0%: too generous**")
    );
    let along = Desk::new().ok(&format!("compare {WAND} --vs retry_cost=0% --over level=11..14 --exact")).out;
    assert_has(&along, &["too generous at level=11 to 12; balanced at level=13 to 14"]);
}

#[test]
fn trade_offs_close_calls_profits_and_sides_that_never_succeed() {
    let desk = Desk::new().with("other.toml", "rules = ['highlevel']\nseed = 99\n[[plan]]\ndo = 'wand'\nuntil = 'made'\nwith = { spells = 3, cost = 1500, time = 14 }");
    assert_eq!(verdict(&desk, &format!("{WAND} --vs 'cost=3000; known=true'")), "a trade-off");
    assert_has(&verdict(&desk, &format!("{WAND} --vs retry_cost=0% --tolerance 11.57%")), &["(a close call)"]);
    assert_eq!(verdict(&desk, &format!("{WAND} --vs other.toml")), "no effect");
    assert_eq!(verdict(&desk, &format!("{WAND} --vs auto_fail=1")), "too harsh");
    assert_eq!(verdict(&desk, &format!("{WAND} --times 1 --set auto_fail=1 --vs auto_fail=96")), "too generous");
    assert_eq!(verdict(&desk, &format!("{WAND} --vs level=5")), "too harsh");
    assert_eq!(verdict(&desk, "core.spend --set cost=0 --vs cost=1"), "too harsh");
    assert_eq!(verdict(&desk, "core.work --set wage=10 --set time=5 --vs wage=12"), "too generous");
    assert!(!desk.ok("compare core.spend --set cost=0 --vs cost=1 --format csv").out.to_lowercase().contains("nan"));
}

#[test]
fn differences_are_paired() {
    let desk = Desk::new()
        .with("toll.rules", "use highlevel\nreplace fn design_item(weeks) {\n pay(1)\n design_item(weeks)\n}");
    let table = desk.table(&format!("compare {WAND} --set retry_cost=33% --vs toll.rules --careers 50k"));
    for metric in ["gold", "wand.gold_per_success"] {
        assert_eq!([number(table.row(metric), "difference"), number(table.row(metric), "std_error")], [1.0, 0.0]);
    }
    let paired = desk.table(&format!("compare {WAND} --vs retry_cost=45% --careers 100k"));
    let [old, new] = ["50%", "45%"].map(|cost| {
        number(desk.table(&format!("run {WAND} --set retry_cost={cost} --careers 100k")).row("gold"), "std_error")
    });
    let error = number(paired.row("gold"), "std_error");
    assert!(error > 0.0 && error < old.hypot(new) / 10.0);
    assert_near(number(paired.row("gold"), "difference"), wand_gold(0.45) - wand_gold(0.5), 4.0 * error);
}

#[test]
fn a_sweep_agrees_with_the_formula_and_keeps_its_gaps() {
    for flag in ["--exact", "--careers 50k"] {
        let table =
            Desk::new().table(&format!("sweep {WAND} --over level=10..11 --over retry_cost=0%..100%:50% {flag}"));
        for (written, share) in [("0.0", 0.0), ("0.5", 0.5), ("1.0", 1.0)] {
            let cell = |level| table.find(&[("level", level), ("retry_cost", written), ("metric", "gold")]);
            assert_near(number(cell("11.0"), "mean"), wand_gold(share), 4.5 * number(cell("11.0"), "std_error"));
            assert_eq!(cell("10.0")["mean"], "");
            assert_has(&cell("10.0")["reason"], &["level 11"]);
        }
    }
    let materials = Desk::new().table(
        "sweep classic.item --set powers=3 --times 1 --over material --metric item.made --metric 'p95(days)' --exact",
    );
    assert_eq!(
        (
            materials.0.len(),
            number(materials.find(&[("material", "gem"), ("metric", "item.made")]), "mean"),
            materials.mean("p95(days)")
        ),
        (21, 0.45, 25.0)
    );
    let hopeless = Desk::new().table(&format!("sweep {WAND} --over auto_fail=1,96 --careers 100"));
    assert_has(&hopeless.0[0]["reason"], &["did not end"]);
}

#[test]
fn sensitivity_moves_each_kind_of_setting() {
    let Table(rows) = Desk::new().table(&format!("sensitivity {WAND} --exact"));
    let sizes: Vec<f64> = rows.iter().filter_map(|row| row["difference"].parse::<f64>().ok().map(f64::abs)).collect();
    assert!(sizes.is_sorted_by(|a, b| a >= b));
    let table = Table(rows);
    let moved = |setting, value| {
        number(table.find(&[("setting", setting), ("value", value), ("metric", "wand.gold_per_success")]), "difference")
    };
    assert_near(moved("retry_cost", "55%"), wand_gold(0.55) - wand_gold(0.5), 1e-6);
    assert_near(moved("design_cost", "180"), -160.0, 0.0);
    assert_near(moved("wand_design_weeks", "wand_design_weeks(commune) + 1"), 200.0, 0.0);
    assert_near(moved("save_bonus", "1"), moved("save_roll", "save_roll + 1"), 0.0);
    assert!(moved("class", "priest") > 0.0 && moved("permanency_toll", "10%") == 0.0);
    assert_has(&table.find(&[("setting", "level"), ("value", "10")])["reason"], &["unable"]);
}

#[test]
fn solve_finds_a_value_its_neighbours_or_the_nearest() {
    let goal = format!("solve {WAND} --for retry_cost --goal wand.gold_per_success={}", wand_gold(0.8));
    assert_near(number(&Desk::new().table(&format!("{goal} --exact")).0[0], "value"), 0.8, 1e-6);
    assert_near(
        number(&Desk::new().table(&format!("{goal} --between 0%..100% --careers 100k")).0[0], "value"),
        0.8,
        0.02,
    );
    for (setting, neighbours) in [("level", [13.0, 14.0]), ("save_bonus", [6.0, 7.0])] {
        let Table(rows) = Desk::new().table(&format!("solve {WAND} --for {setting} --goal gold=4000 --exact"));
        assert_eq!(rows.iter().map(|row| number(row, "value")).collect::<Vec<_>>(), neighbours);
        assert!(number(&rows[0], "mean") > 4000.0 && number(&rows[1], "mean") < 4000.0);
    }
    let beyond = Desk::new()
        .run(&format!("solve {WAND} --for retry_cost --goal gold=100 --between 0%..100% --exact --format csv"));
    assert_eq!((beyond.status, number(&Table::read(&beyond.out).0[0], "value")), (1, 0.0));
    assert_has(&beyond.err, &["out of reach", "4,009"]);
}

#[test]
fn an_economy_agrees_with_a_case_done_by_hand() {
    // Tries end on days 146, 292; 438, 584, 730; and, for the slow, on day 365 and then after the end.
    let desk = Desk::new()
        .with("game.rules", "activity make(time) for made {\n gold += 10\n days += time\n if chance(25%) { end cursed }\n end made\n}")
        .with("s.toml", "rules = ['game.rules']\n[[plan]]\ndo = 'make'\nwith = { time = 146 }\nearn = { made = 7 }")
        .with("e.toml", "years = 2\nattrition = '10%'\ncareers = 840_000\n[[population]]\nname = 'quick'\ncount = 40\nscenario = 's.toml'\n[[population]]\nname = 'slow'\ncount = 2\nscenario = 's.toml'\nset = { time = 'if days == 0 { 365 } else { 900 }' }");
    let table = desk.table("economy e.toml");
    let row = |year, group, metric| table.find(&[("year", year), ("group", group), ("metric", metric)]);
    let gold = |year, group| number(row(year, group, "gold"), "mean");
    assert_eq!(
        [gold("1", "quick"), gold("2", "quick"), gold("after", "quick"), gold("all", "quick")],
        [800.0, 1200.0, 0.0, 2000.0]
    );
    assert_eq!(
        [gold("1", "slow"), gold("2", "slow"), gold("after", "slow"), gold("all", "all")],
        [20.0, 0.0, 20.0, 2020.0]
    );
    assert_near(number(row("2", "all", "in_circulation"), "mean"), 82.0 * 0.9 + 120.0, 0.0);
    assert_near(number(row("all", "all", "cursed_in_circulation"), "mean"), (82.0 * 0.9 + 120.0) / 4.0, 0.2);
    // 80 tries at 25%, in each of 20,000 worlds: a binomial, whose 5th, 50th and 95th percentiles are 14, 20 and 26 or 27.
    let cursed = row("1", "quick", "make.cursed");
    assert_near(number(cursed, "mean"), 20.0, 0.12);
    assert_near(number(cursed, "std_error"), (80.0 * 0.25 * 0.75 / 20_000.0_f64).sqrt(), 0.001);
    assert_eq!([number(cursed, "p5"), number(cursed, "p50")], [14.0, 20.0]);
    assert_near(number(cursed, "p95"), 26.5, 0.5);
    assert_has(
        &desk.ok("economy s.toml --count 40 --years 2 --careers 1").out,
        &["200 worlds", "prices hold however much is made"],
    );
}

#[test]
fn a_year_can_end_anywhere() {
    let rules = "fn waits(time) {\n days += time\n return true\n}\nstate ready = waits(400)\n\
                 activity make(time) for made {\n gold += 10\n days += time\n end made\n}";
    let gold_and_days = |plan: &str| {
        let desk = Desk::new().with("game.rules", rules).with("s.toml", format!("rules = ['game.rules']\n{plan}"));
        let table = desk.table("economy s.toml --count 3 --years 4 --careers 1");
        ["gold", "days"].map(|metric| {
            ["1", "2", "3", "4", "after"]
                .map(|year| number(table.find(&[("year", year), ("group", "all"), ("metric", metric)]), "mean") / 3.0)
        })
    };
    let step = |time: &str| format!("[[plan]]\ndo = 'make'\nwith = {{ time = '{time}' }}\n");
    // A try that spans years, and seven to a year whose sum is a rounding error away from its last day.
    assert_eq!(gold_and_days(&step("800")), [[0.0, 0.0, 10.0, 0.0, 10.0], [0.0, 0.0, 800.0, 0.0, 800.0]]);
    assert_eq!(gold_and_days(&step("365 / 7"))[0], [70.0, 70.0, 70.0, 70.0, 0.0]);
    // Retiring on day 600.
    let retiring = format!("[career]\nstop = 'make.made == 2'\n{}", step("300"));
    assert_eq!(gold_and_days(&retiring)[0], [10.0, 10.0, 0.0, 0.0, 0.0]);
    // Days spent between tries, which end on days 401, 802, 1203 and 1604; and before them all: 800, 1200 and 1600.
    assert_eq!(gold_and_days(&(step("1") + "when = 'waits(400)'"))[0], [0.0, 10.0, 10.0, 10.0, 10.0]);
    assert_eq!(gold_and_days(&(step("400") + "when = 'ready'"))[0], [0.0, 0.0, 10.0, 10.0, 10.0]);
}

#[test]
fn a_verdict_sees_free_tries_and_careers_that_are_unable() {
    let desk = Desk::new().with(
        "game.rules",
        "rule odds = 0.8\nactivity try() for made {\n if chance(odds) { end made }\n end failed\n}",
    );
    let verdicts = desk.ok("compare game.rules --times 1 --vs odds=40% --vs odds=78% --exact").out;
    assert_has(&verdicts, &["odds=40%: too harsh", "0.4 times in a career, not 0.8", "odds=78%: balanced"]);
    desk.refuses("run game.rules --set odds=10", &["this is 10", "`10%`"]);
    // Levels 9 and 10 cannot make a wand.
    assert_has(
        &desk.ok(&format!("compare {WAND} --vs level=1d4+8 --exact")).out,
        &["too harsh", "0.5 times in a career"],
    );
    desk.refuses(&format!("compare {WAND} --vs retry_cost=25%,save_bonus=2"), &["comma", "`;`"]);
    desk.refuses(&format!("run {WAND} --ask 'gold <= 5,000'"), &["comma", "`5000`"]);
}
