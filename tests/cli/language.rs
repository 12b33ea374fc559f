//! The language and the plan, feature by feature.

use crate::harness::{Desk, Table, assert_near};

fn game(rules: &str) -> Desk {
    Desk::new().with("game.rules", rules)
}

fn plan(rules: &str, scenario: &str) -> Table {
    game(rules).with("plan.toml", format!("rules = ['game.rules']\n{scenario}")).table("run plan.toml --exact")
}

#[test]
fn expressions_behave_as_on_paper() {
    let cases = [
        ("10% + 20% == 30%", 1.0),
        ("unlimited == 5", 0.0),
        ("2 ^ 3 ^ 2", 512.0),
        ("-2 ^ 2", -4.0),
        ("-7 mod 3", 2.0),
        ("7 mod -3", -2.0),
        ("0.3 mod 0.1", 0.0),
        ("0.3 // 0.1", 3.0),
        ("99_999_999 // 100_000_000", 0.0),
        ("round(2.5) + round(-2.5)", 1.0),
        ("clamp(12, 1, 10) + sqrt(16) + abs(-1)", 15.0),
        ("min([4, 2]) + max(1, 7, 3) + sum([1, 2, 3]) + len([9])", 16.0),
        ("[3, 2][2]", 2.0),
        ("not 1 > 2 and (3 ≥ 3 or false)", 1.0),
        ("3 × 2 − 1", 5.0),
        ("1,500 gp", 1500.0),
        ("0d6", 0.0),
        ("2D6", 7.0),
        ("(d2)d(2 * 3)", 5.25),
        ("1d6!=3", 5.0 / 6.0),
        ("1d10rr=1", 6.0),
        ("2d20min10", 2.0 * 12.75),
        ("3d6dh1", 10.5 - 119.0 / 24.0),
        ("chance(25%)", 0.25),
        ("if d2 == 1 { 0 } else if false { 1 / 0 } else { 4 }", 2.0),
        ("d2 == 1 or 1 > 0 or 1 / 0 > 1", 1.0),
    ];
    for (expression, mean) in cases {
        println!("{expression}");
        assert_near(Desk::new().table(&format!("roll '{expression}' --exact")).mean("value"), mean, 0.0);
    }
}

#[test]
fn statements_tables_and_choices() {
    let rules = "
        choice band = low | high
        table bonus { low: 1, high: 10 }
        table gifts { ..1: [1], 2..: [2, 3, d2] }
        fn band_of(roll, edge = 4) {
            if roll >= edge { return high }
            return low
        }
        activity act(b: band = low, twice = bonus[b] * 2) for high {
            memory runs = 5
            runs += 1
            for gift in gifts[d2] { earned += gift }
            repeat 4 {
                gold += twice +
                    runs
                if gold > 0 { continue }
                gold += 1000
            }
            while true { break }
            end band_of(edge = 5, roll = d6)
        }";
    let table = plan(rules, "[[plan]]\ndo = 'act'\ntimes = 2\nwith = { b = 'high' }");
    assert_eq!(table.mean("gold"), 4.0 * 26.0 + 4.0 * 27.0);
    assert_near(table.mean("earned"), 2.0 * (1.0 + 6.5) / 2.0, 0.0);
    assert_near(table.mean("act.high_rate"), 1.0 / 3.0, 0.0);
}

#[test]
fn a_replacement_and_a_setting_can_use_what_they_replace() {
    let desk = game("rule fee(n) = 10 * n\nstate rank = 3\nactivity act(n = 1) { gold += fee(n) + rank }")
        .with("house.rules", "use \"game.rules\"\nreplace rule fee(n) = fee(n) + 1\nreplace activity act(extra = 100) like act {\n gold += extra\n act()\n}");
    assert_eq!(
        desk.table("run act --rules house.rules --set n=2 --set 'fee=2 * fee(n)' --set 'rank=rank + 1' --exact")
            .mean("gold"),
        146.0
    );
}

#[test]
fn a_step_that_is_due_catches_up_and_a_pass_without_time_idles() {
    let rules = "activity wait(time) { days += time }\nactivity tick() {}";
    let table = plan(
        rules,
        "[career]\ndays = 250\n[[plan]]\ndo = 'wait'\nwith = { time = 100 }\n[[plan]]\ndo = 'tick'\nevery = 30",
    );
    assert_eq!([table.mean("days"), table.mean("tick.tries")], [300.0, 6.0]);
    assert_eq!(
        plan(rules, "[career]\nstop = 'tick.done == 3 and days > 0'\n[[plan]]\ndo = 'tick'").mean("idle_days"),
        3.0
    );
}

#[test]
fn a_mistake_in_a_rulebook_shows_its_line_cause_and_nearest_name() {
    let cases: [(&str, &[&str]); 16] = [
        (
            "rule retry = 1\nactivity act() {\n gold += retyr\n}",
            &["game.rules:3", "gold += retyr", "did you mean `retry`"],
        ),
        ("activity act() {}\nfn unused() { return 1 + true }", &["game.rules:2", "a number is needed", "truth"]),
        ("activity act() { if false { gold += [1] } }", &["a number is needed", "a list"]),
        ("activity act() { if d6 { end made } }", &["a truth"]),
        (
            "state still: copper | glass = copper\nactivity act() { if still == glas { end a } }",
            &["did you mean `glass`"],
        ),
        ("table t { 1..5: 1, 5..9: 2 }\nactivity act() {}", &["`5..9` overlaps `1..5`"]),
        ("table t { 1..5: 1 }\nactivity act() { gold += t[d6] }", &["no row for 6", "career"]),
        ("activity act() { say \"{d6}\" }", &["may not roll dice"]),
        ("rule r = 1\nactivity act() { r = 2 }", &["is a rule", "`state`"]),
        ("activity act() for mades { end made }", &["never ends so", "did you mean `made`"]),
        ("activity act() { days -= d2 }", &["days cannot run backwards", "career 1"]),
        ("activity act() { gold += unlimited }", &["`gold` becomes infinite"]),
        ("activity act() { gold += sqrt(-d2) }", &["not a number"]),
        ("activity act() { gold += (d2 / 2)d6 }", &["whole number of dice", "0.5"]),
        ("fn f(a) { if a > 1 { return 1 } }\nactivity act() { gold += f(d2) }", &["without a `return`"]),
        ("activity act() { gold += 1\n", &["never closed"]),
    ];
    for (rules, words) in cases {
        game(rules).refuses("run game.act --rules game.rules --times 1 --careers 1000", words);
    }
}
