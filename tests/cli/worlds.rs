//! Economies that live: a shared world, events, and people who come and go.

use crate::harness::{Desk, Table, assert_has, assert_near, files, number};

/// A maker finishes a try on each of the days 73, 146, 219, 292 and 365 of a year, pays 40 for it, and sells it at `price`.
fn town(world: &str, group: &str) -> Desk {
    let case = |name: &str| std::fs::read(format!("{}/tests/cases/worlds/{name}", crate::harness::ROOT)).unwrap();
    let group = format!("[[population]]\nname = 'makers'\ncount = 4\nscenario = 'maker.toml'\n{group}");
    Desk::new()
        .with("maker.rules", case("maker.rules"))
        .with("maker.toml", case("maker.toml"))
        .with("e.toml", format!("years = 3\ncareers = 1\n{world}\n{group}"))
}

const PRICE: &str = "[world]\nprice = 100\n";
const WAR: &str = "[world]\nprice = 100\n[[event]]\nname = 'The war'\nyear = 2\nset = { price = '2 * price' }\n";
/// The makers share 1,200 for each round of tries, from the second on.
const SHARED: &str = "[world]\nprice = 100\ndemand = 1200\n[[event]]\nevery = 73\nset.price = 'demand / make.made'\n";

fn by_year(table: &Table, metric: &str, column: &str) -> [f64; 3] {
    ["1", "2", "3"].map(|year| number(table.find(&[("year", year), ("group", "all"), ("metric", metric)]), column))
}

fn means(desk: &Desk, flags: &str, metric: &str) -> [f64; 3] {
    by_year(&desk.table(&format!("economy e.toml {flags}")), metric, "mean")
}

#[test]
fn every_case_holds() {
    let mut checked = 0;
    for case in files("tests/cases/worlds") {
        let text = std::fs::read_to_string(&case).unwrap();
        let expected: Vec<Vec<&str>> =
            text.lines().filter_map(|line| Some(line.strip_prefix("# year ")?.split(' ').collect())).collect();
        if expected.is_empty() {
            continue;
        }
        let table = Desk::new().table(&format!("economy '{}' --careers 200k", case.display()));
        for words in expected {
            let (row, mean) =
                (table.find(&[("year", words[0]), ("group", "all"), ("metric", words[1])]), words[3].parse().unwrap());
            assert_near(number(row, "mean"), mean, 5.0 * number(row, "std_error") + 1e-7 * mean);
            checked += 1;
        }
    }
    assert_eq!(checked, 23);
    let glut = Desk::new().table("economy $CASES/worlds/glut.toml --careers 200k");
    assert_eq!(["p5", "p95"].map(|column| by_year(&glut, "world.price", column)[0]), [100.0, 140.0]);
    let boom = Desk::new().table("economy $CASES/worlds/boom.toml --careers 200k");
    let second_year = boom.find(&[("year", "2"), ("group", "all"), ("metric", "earned")]);
    assert_eq!(["p5", "p50", "p95"].map(|column| number(second_year, column)), [5000.0, 5000.0, 15000.0]);
}

#[test]
fn a_world_name_takes_the_place_of_a_rule_but_not_of_what_builds_on_it() {
    let earned = |desk: Desk, flags: &str| means(&desk, flags, "earned").map(|earned| earned / 20.0);
    let alone = |value: &str| {
        format!(
            "rules = ['maker.rules']\n[house_rules]\nprice = '{value}'\n[[plan]]\ndo = 'make'\nwith.time = 73\nearn.made = 'price'"
        )
    };
    assert_eq!(earned(town(WAR, "").with("maker.toml", alone("7")), ""), [100.0, 200.0, 200.0]);
    assert_eq!(earned(town(WAR, "").with("maker.toml", alone("price + 7")), ""), [107.0, 207.0, 207.0]);
    assert_eq!(earned(town(WAR, "set.price = 'price / 2'"), ""), [50.0, 100.0, 100.0]);
    assert_eq!(earned(town(WAR, "set.price = 60"), ""), [60.0; 3]);
    assert_eq!(earned(town(WAR, ""), "--set price=10"), [10.0, 20.0, 20.0]);
    let taxed = town(WAR, "").with("tax.rules", "use \"maker.rules\"\nreplace rule price = price - 10");
    assert_eq!(earned(taxed, "--rules tax.rules"), [90.0, 190.0, 190.0]);
}

#[test]
fn events_read_the_calendar_the_stocks_and_the_totals() {
    let seen = |formula: &str, group: &str| {
        let world = format!("attrition = '50%'\n[world]\nseen = 0\n[[event]]\nevery = 365\nset.seen = '{formula}'");
        means(&town(&world, group), "", "world.seen")
    };
    assert_eq!(seen("1000 * year + day", ""), [1365.0, 2730.0, 4095.0]);
    assert_eq!(seen("in_circulation", ""), [20.0, 30.0, 35.0]);
    assert_eq!(seen("makers.make.made + make.tries + profit + makers.errands", ""), [1240.0; 3]);
    assert_eq!(seen("people", "joins = 3"), [4.0, 7.0, 10.0]);
    // The shop's two steps both do `potion`, and with these rules none of its tries is cursed.
    let shop = "years = 3\ncareers = 1\n[world]\nseen = 0\n[[event]]\nevery = 365\n\
                set.seen = 'potion.made - healing.made - the_shop.flying.made + potion.cursed'\n\
                [[population]]\nname = 'the shop'\ncount = 3\nscenario = 'potion-shop'\nset.curse_from = 101";
    assert_eq!(means(&Desk::new().with("e.toml", shop), "", "world.seen"), [0.0; 3]);
}

#[test]
fn people_count_only_while_they_are_there() {
    // Each retires on day 511, with 700 earned.
    let desk = town(PRICE, "joins = 'if year == 2 { 1 } else { 0 }'");
    let desk = desk.with("maker.toml", "rules = ['maker.rules']\n[career]\nstop = 'earned >= 700'\n[[plan]]\ndo = 'make'\nwith.time = 73\nearn.made = 'price'");
    assert_eq!(means(&desk, "", "people"), [4.0, 4.0, 1.0]);
    assert_near(means(&desk, "", "person_years")[1], 4.0 * 0.4, 1e-12);
    assert_has(&desk.ok("economy e.toml").out, &["makers 4 1 500 200 300"]);
    // The try that he is in the middle of as the year ends has not been made yet, and he finishes it after he has left.
    let desk = town(PRICE, "starts = 1\nleaves = 'make.made >= 5'");
    assert_eq!([means(&desk, "", "people"), means(&desk, "", "make.made")], [[4.0, 4.0, 0.0], [16.0, 20.0, 4.0]]);
}

#[test]
fn the_market_rulebook_does_its_arithmetic() {
    let value = |call: &str| Desk::new().table(&format!("roll '{call}' --rules market")).mean("value");
    for (call, expected) in [
        ("bought(200, 400, 10)", 40.0),
        ("clearing_price(400, 10, 40)", 200.0),
        ("clearing_price(400, 10, 4000)", 100.0),
        ("clearing_price(400, 10, 0)", 1200.0),
        ("next_price(300, 400, 10, 40)", 270.0),
        ("next_stock(10, 30, 20)", 18.0),
        ("next_stock(10, 30, 90)", 0.0),
        ("next_reputation(50%, found_out(200))", 0.525 * 0.995 * 0.995),
    ] {
        assert_near(value(call), expected, 0.0);
    }
}

#[test]
fn compare_pairs_the_worlds_year_by_year() {
    let desk = town(WAR, "set.odds = '50%'");
    let table = desk.table("compare e.toml --vs 'the war=off' --metric 'earned per make.made'");
    let (earned, made) = (by_year(&table, "earned", "difference"), by_year(&table, "make.made", "base"));
    (0..3).for_each(|year| assert_near(earned[year], if year == 0 { 0.0 } else { -100.0 * made[year] }, 0.0));
    assert_eq!(by_year(&table, "make.made", "std_error"), [0.0; 3]);
    assert_near(table.mean("earned per make.made"), 100.0, 0.0);
    assert_has(&desk.ok("compare e.toml --vs price=100").out, &["no effect"]);
    assert_has(&town(WAR, "").ok("compare e.toml --vs 'The war=off'").out, &["clear 4,000 gp less"]);
    let failing = desk.ok("compare e.toml --vs 'time=price - 150' --vs count=5");
    assert_has(&failing.out, &["no result", "in world 1", "count=5: in 3 years"]);
}

#[test]
fn leaving_out_an_event_keeps_the_luck_of_the_others() {
    let world = format!("{WAR}when = 'chance(50%)'\n[[event]]\nevery = 30\nset.weather = 'd100'")
        .replace(PRICE, "[world]\nprice = 100\nweather = 0\n");
    let table = town(&world, "joins = 'd4'\nset.odds = '50%'").table("compare e.toml --vs 'The war=off'");
    for metric in ["world.weather", "people", "make.made"] {
        assert_eq!([by_year(&table, metric, "difference"), by_year(&table, metric, "std_error")], [[0.0; 3]; 2]);
    }
}

#[test]
fn studies_go_over_world_names_counts_and_rules() {
    // In three years each earns 100 once and then 14 shares of the demand, and spends 600.
    let (desk, cleared) = (town(SHARED, ""), |count: f64, demand: f64| (100.0 + 14.0 * demand / count - 600.0) / 3.0);
    let table = desk.table("sweep e.toml --over makers.count=2,10 --over demand=600,1200");
    let cell = table.find(&[("makers.count", "10.0"), ("demand", "600.0"), ("metric", "profit per person_year")]);
    assert_near(number(cell, "mean"), cleared(10.0, 600.0), 0.0);
    let table = desk.table("sweep e.toml --over time=73 --metric 'earned in year 2' --metric 'p95(world.price)'");
    assert_eq!([table.mean("earned in year 2"), table.mean("p95(world.price)")], [6000.0, 300.0]);
    let solved = |name: &str, goal: f64| {
        number(&desk.table(&format!("solve e.toml --for {name} --goal 'profit per person_year={goal}'")).0[0], "value")
    };
    assert_eq!(solved("count", cleared(21.0, 1200.0)), 21.0);
    assert_near(solved("demand", cleared(4.0, 777.0)), 777.0, 1e-3);
    let table = desk.table("sensitivity e.toml");
    for (setting, value, expected) in
        [("makers.count", "5", cleared(5.0, 1200.0)), ("demand", "1320", cleared(4.0, 1320.0))]
    {
        assert_near(number(table.find(&[("setting", setting), ("value", value)]), "mean"), expected, 0.0);
    }
    table.find(&[("setting", "odds")]);
}

#[test]
fn a_chronicle_ends_on_the_figures_that_its_world_had_in_the_run() {
    let (desk, economy) = (Desk::new(), "potion-glut --set years=6 --careers 1");
    let run = desk.table(&format!("sweep {economy} --over price=400"));
    for (pick, column) in [("--worst", "min"), ("--median", "p50"), ("--best", "max")] {
        desk.ok(&format!("replay {economy} {pick} --out out"));
        let figures = Table::read(&desk.read("out/world.csv"));
        let total = |metric| number(figures.find(&[("year", "all"), ("group", "all"), ("metric", metric)]), "value");
        assert_eq!(total("profit"), number(run.row("profit"), column));
        let journal = Table::read(&desk.read("out/journal.csv"));
        for metric in ["earned", "people", "in_circulation", "world.price"] {
            assert_eq!(number(journal.0.last().unwrap(), metric), total(metric));
        }
    }
    assert_has(
        &town(WAR, "").ok("replay e.toml --world 9").out,
        &["world 9", "The year begins with the war: price rises from 100 to 200."],
    );
}

#[test]
fn the_report_says_what_happens_and_where_prices_hold() {
    let holds = "prices hold however much is made";
    let desk = town(WAR, "");
    let told = desk.ok("economy e.toml --out out").out;
    assert_has(
        &told,
        &[
            "Year 2 begins with the war, in every world. That raises price from 100 to 200.",
            "clear about 4,000 gp more",
        ],
    );
    assert_has(&told, &["there is never a glut"]);
    assert!(!told.contains(holds));
    ["world-1", "people"].iter().for_each(|chart| assert_has(&desk.read(&format!("out/{chart}.svg")), &["The war"]));
    let told = town(SHARED, "[[population]]\nname = 'monks'\ncount = 2\nscenario = 'maker.toml'\nset.price = 50")
        .ok("economy e.toml")
        .out;
    assert_has(
        &told,
        &[
            "Every 73 days, price changes with demand and what the people make.",
            &format!("the work of the monks: for them, {holds}"),
        ],
    );
    assert_has(&town(PRICE, "").ok("economy e.toml").out, &[holds]);
}

#[test]
fn mistakes_are_refused_before_anything_runs() {
    let event = |lines: &str| format!("{PRICE}[[event]]\n{lines}");
    for (world, group, words) in [
        (event("every = 30\nset.price = 'prise'"), "", "did you mean `price`?"),
        (event("every = 30\nset.price = 'make.maed'"), "", "did you mean `make.made`?"),
        (event("every = 30\nset.prize = 1"), "", "the world has no name `prize`"),
        (event("every = 30\nset.price = 'level'"), "", "`level` is a state of one person"),
        (event("every = 30\nset.price = 'day > 3'"), "", "`price` takes a number"),
        (event("every = 30"), "", "does nothing"),
        (event("set.price = 1"), "", "neither `every` nor `year`"),
        (event("every = 30\nyear = 2\nset.price = 1"), "", "not both"),
        (event("name = 'War'\nyear = 4"), "", "`War` can never happen"),
        (event("every = 1096\nset.price = 1"), "", "can never happen"),
        (event("every = 30\nwhen = 'year > 3'\nset.price = 1"), "", "can never happen"),
        (event("year = 2\nwhen = 'chance(0%)'\nset.price = 1"), "", "can never happen"),
        (event("name = 'War'\nyear = 2\n[[event]]\nname = 'war'\nyear = 3"), "", "another event has that name"),
        ("[world]\nlevel = 3".into(), "", "clashes with the state `core.level`"),
        ("[world]\ngold = 3".into(), "", "clashes with the ledger"),
        ("[world]\npeople = 3".into(), "", "a word that every economy has"),
        ("[world]\n'the price' = 3".into(), "", "cannot be a world name"),
        ("[world]\nodds = 50".into(), "", "did you mean `50%`?"),
        ("[world]\nprice = true".into(), "", "`price` takes a number"),
        ("[world]\nprice = inf".into(), "", "infinite"),
        (event("year = 2\nset.price = 'price + 50%'"), "", "is a plain number"),
        (event("year = 2\nwhen = '80%'\nset.price = 1"), "", "write `chance(80%)`"),
        (event("year = 2\nset.price = 'next_price(1, 2, 3, 4)'"), "", "add `rules = [\"market\"]`"),
        (PRICE.into(), "leaves = 'agee > 3'", "did you mean `age`?"),
        (PRICE.into(), "leaves = 'age'", "a truth"),
        (PRICE.into(), "joins = 0.5", "must be a whole number"),
        (PRICE.into(), "starts = -3", "0 days or more"),
        (PRICE.into(), "every = 30", "goes under an [[event]]"),
    ] {
        let desk = town(&world, group);
        ["check", "economy"].iter().for_each(|command| desk.refuses(&format!("{command} e.toml"), &[words, "e.toml:"]));
    }
    let desk = town(WAR, "");
    for (command, words) in [
        ("compare e.toml --vs 'The wars=off'", "did you mean `The war`?"),
        ("compare e.toml --vs 'The war'", "write `The war=off`"),
        ("compare e.toml --vs years=2", "cannot be set side by side"),
        ("sweep e.toml --over price=1,2 --exact", "leave out --exact"),
        ("sweep e.toml --over price=1,2 --metric 'earned in year 9'", "there is no year `9`"),
        ("solve e.toml --for price --goal profit=0 --best-play", "`play.toml`"),
        ("replay e.toml --career 2", "--world"),
        ("replay maker.toml --world 2", "--count"),
    ] {
        desk.refuses(command, &[words]);
    }
    assert_has(&desk.ok("economy e.toml --years 1").err, &["The war does not fall due within 1 year"]);
}

#[test]
fn a_world_that_fails_is_named_and_can_be_replayed() {
    let rarely = "[world]\nprice = 100\nluck = 'd20'\n[[event]]\nevery = 100\nwhen = 'luck == 1'\nset.price =";
    for (world, group, words) in [
        (format!("{rarely} 'price ^ 60'"), "", ["on day 100 (year 1)", "infinite", "price ^ 60"]),
        (format!("{rarely} '1 / (day - 400)'"), "", ["on day 400 (year 2)", "divides by zero", "1 / (day - 400)"]),
        (format!("{rarely} '-1'"), "set.time = 'price'", ["by day 200 (year 1)", "backwards", "days += time"]),
        (
            format!("{rarely} '999_999'"),
            "joins = 'price - 100 + 3 * people'",
            ["on day 730 (year 2)", "1,000,000", "price - 100"],
        ),
        (
            format!("{rarely} '999_997'"),
            "joins = 'if price > 100 { price } else { 0 }'",
            ["on day 365 (year 1)", "to 1,000,001", "if price"],
        ),
    ] {
        let desk = town(&world, group);
        desk.refuses("economy e.toml", &words);
        let error = desk.run("economy e.toml").err;
        let number = error.split("--world ").nth(1).unwrap().split('`').next().unwrap();
        assert_ne!(number, "1");
        let replay = desk.run(&format!("replay e.toml --world {number}"));
        assert_eq!((replay.status, &replay.err), (2, &error));
        assert_has(&replay.out, &["luck is 1", "The chronicle breaks off here."]);
        desk.ok(&format!("replay e.toml --world {}", number.parse::<u64>().unwrap() - 1));
    }
}

#[test]
fn large_and_long_worlds_lose_nobody() {
    // These outgrow what a stretch of worlds may hold, and then a batch.
    assert_eq!(means(&town(PRICE, "joins = '40 * people'"), "", "make.made"), [20.0, 820.0, 33_620.0]);
    // This outlasts the loop rounds of the quick build.
    let table = town(SHARED, "set.time = 0.125").table("replay e.toml --years 25");
    assert_eq!(number(table.0.last().unwrap(), "gold"), 4.0 * 40.0 * 8.0 * 365.0 * 25.0);
}

#[test]
fn a_saved_study_of_an_economy_is_repeated() {
    let desk = town(WAR, "set.odds = '50%'\njoins = 'd4'");
    for (command, table) in [
        ("economy e.toml", "economy"),
        ("compare e.toml --vs price=90", "compare"),
        ("replay e.toml --worst", "journal"),
    ] {
        desk.ok(&format!("{command} --out {table}"));
        let elsewhere = Desk::new().with("run.json", desk.read(&format!("{table}/run.json")));
        assert_eq!(
            elsewhere.ok("repeat run.json --format csv").out,
            desk.read(&format!("{table}/{table}.csv")).trim_start_matches('\u{feff}')
        );
    }
}

#[test]
fn an_activitys_name_sums_only_the_steps_that_do_it() {
    let others = "[[population]]\nname = 'idlers'\ncount = 1\nscenario = 'idler.toml'";
    let desk = town("[world]\nseen = 0\n[[event]]\nevery = 365\nset.seen = '100 * make.tries + rest.tries'", others)
        .with("maker.toml", "rules = ['maker.rules']\n[[plan]]\ndo = 'make'\nname = 'job'\nwith.time = 73")
        .with("idler.toml", "rules = ['core']\n[[plan]]\ndo = 'rest'\nname = 'job'\nwith.time = 365");
    assert_eq!(means(&desk, "", "world.seen"), [2001.0; 3]);
}

#[test]
fn one_more_person_leaves_the_luck_of_the_others_as_it_was() {
    // What he adds is five tries at even odds, in each of 200 worlds.
    let table = town(PRICE, "set.odds = '50%'").table("compare e.toml --vs count=5");
    by_year(&table, "make.made", "std_error")
        .into_iter()
        .for_each(|error| assert_near(error, (1.25_f64 / 200.0).sqrt(), 0.015));
}

#[test]
fn he_who_has_left_is_not_asked_again() {
    let desk = town(PRICE, "set.time = 1000\nleaves = '1 / (2 - age) > 0'");
    assert_eq!([means(&desk, "", "left"), means(&desk, "", "make.made")], [[4.0, 0.0, 0.0], [0.0, 0.0, 4.0]]);
}

#[test]
fn what_a_starting_value_spends_counts_when_its_days_are_over() {
    let rules = "fn school() {\n gold += 100\n days += 500\n return 1\n}\nstate skill = school()\nactivity work {\n days += 115 * skill\n}";
    let table = Desk::new().with("q.rules", rules).table("economy q.rules --count 1 --years 3 --careers 1");
    assert_eq!(
        [by_year(&table, "gold", "mean"), by_year(&table, "days", "mean")],
        [[0.0, 100.0, 0.0], [0.0, 730.0, 345.0]]
    );
}

#[test]
fn a_study_may_take_an_event_to_where_it_never_happens() {
    let table = town(WAR, "")
        .table("sweep e.toml --over 'The war.year=3,4' --over 'The war.when=true,false' --metric 'price in year 3'");
    assert_eq!(table.0.iter().map(|row| number(row, "mean")).collect::<Vec<_>>(), [200.0, 100.0, 100.0, 100.0]);
    assert_eq!(
        town(WAR, "").table("sweep e.toml --over odds=1 --metric 'price in year 1'").mean("price in year 1"),
        100.0
    );
}
