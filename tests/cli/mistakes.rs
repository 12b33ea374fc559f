//! Mistakes that would give a silently wrong answer, a hang or a crash in a careless tool.

use crate::harness::{Desk, WAND, assert_has, number};

const TWO_STEPS: &str = "rules = ['highlevel']\n[[plan]]\ndo = 'ring'\nwith = { spells = 2, cost = 9, time = 1 }\n[[plan]]\ndo = 'potion'\nwith = { cost = 9 }\n";

fn scenario(text: &str) -> Desk {
    Desk::new().with("s.toml", text)
}

#[test]
fn a_value_that_means_something_else_is_refused_with_what_was_meant() {
    let cases = [
        ("retry_cost=25", "`25%`"),
        ("auto_fail=96%", "`96`"),
        ("curse_from=96%", "`96`"),
        ("auto_fail=96-100", "range"),
        ("auto_fail=96–00", "range"),
        ("auto_fail=00", "`100`"),
        ("helper_time=10", "`10%`"),
    ];
    for (setting, meant) in cases {
        Desk::new().refuses(&format!("run {WAND} --set {setting}"), &[meant]);
        let (name, value) = setting.split_once('=').unwrap();
        scenario(&format!("{TWO_STEPS}[house_rules]\n{name} = '{value}'")).refuses("run s.toml", &["s.toml:9", meant]);
    }
    Desk::new().refuses(&format!("compare {WAND} --vs retry_cost=0% --tolerance 10"), &["`10%`"]);
    Desk::new().refuses(&format!("run {WAND} --precision 5"), &["`5%`"]);
    Desk::new().refuses(&format!("sweep {WAND} --over retry_cost=10..50:10"), &["`10%`"]);
    Desk::new().refuses(&format!("solve {WAND} --for level --goal wand.cursed_rate=5"), &["`5%`"]);
    Desk::new().refuses("run highlevel.potion --set cost=12,5", &["a list", "1.5"]);
}

#[test]
fn a_value_outside_what_the_rule_accepts_is_refused() {
    let cases = [
        ("spells=2 --set cost=-500", "at least 0, but is -500"),
        ("spells=2 --set cost=1 --set level=0", "from 1 to 36"),
        ("spells=2 --set cost=1 --set level=11.5", "whole number"),
        ("spells=[53] --set cost=1", "from 1 to 9, but is 53"),
        ("spells=[] --set cost=1", "at least one"),
        ("spells=2 --set cost=1 --set helpers=3 --set helper_time=40%", "more than all the time"),
        ("spells=2 --set cost=1 --set class=preist", "`priest`"),
        ("spells=2 --set cost=1 --set known=1", "truth"),
        ("spells=2 --set cost=1 --set ink_life=-1", "at least 1"),
        ("spells=2", "needs a value for `cost`"),
    ];
    for (settings, cause) in cases {
        Desk::new().refuses(&format!("run highlevel.ring --set time=1 --set {settings}"), &[cause]);
    }
}

#[test]
fn an_unknown_name_is_refused_with_the_nearest() {
    Desk::new().refuses(&format!("run {WAND} --set retry_cots=25%"), &["`retry_cost`"]);
    Desk::new().refuses("run wizard-towr", &["`wizard-tower`"]);
    Desk::new().refuses("run highlevel.rign", &["`highlevel.ring`"]);
    Desk::new().refuses(&format!("sweep {WAND} --over level=11..12 --metric 'p95(golf)'"), &["`gold`"]);
    let cases = [
        ("until = 'curse'", "`cursed`"),
        ("earn = { mades = 1 }", "`made`"),
        ("when = 'ring.mad > 0'", "`made`"),
        ("tims = 2", "`times`"),
        ("seed = 2", "top of the file"),
        ("time = 3", "`with`"),
        ("[character]\nretry_cost = '5%'", "[house_rules]"),
        ("[career]\nlevel = 3", "[character]"),
    ];
    for (line, fix) in cases {
        scenario(&format!("{TWO_STEPS}{line}")).refuses("run s.toml", &["s.toml:", fix]);
    }
}

#[test]
fn an_ambiguous_or_repeated_name_is_refused_with_the_qualified_ones() {
    scenario(TWO_STEPS).refuses("run s.toml --set cost=5", &["`ring.cost`", "`potion.cost`"]);
    Desk::new().refuses("run wizard-tower --set auto_fail=90", &["`classic.auto_fail`", "`highlevel.auto_fail`"]);
    Desk::new().refuses("run arms", &["`classic.arms`", "`highlevel.arms`"]);
    Desk::new().refuses(&format!("run {WAND} --set level=12 --set core.level=13"), &["`core.level` is set twice"]);
    scenario(&format!("{TWO_STEPS}name = 'ring'")).refuses("run s.toml", &["two steps are called `ring`"]);
}

#[test]
fn a_setting_that_the_plan_never_reads_is_told() {
    assert_has(
        &Desk::new().ok(&format!("run {WAND} --careers 10 --set ink_life=3 --set helper_bonus=5")).err,
        &["never reads `ink_life`", "`helper_bonus`", "`helpers > 0`"],
    );
}

#[test]
fn names_that_results_use_are_refused() {
    scenario(&format!("{TWO_STEPS}name = 'final'")).refuses("run s.toml", &["results use that name"]);
    for rules in ["activity act() { end tries }", "ledger profit", "activity act() { end made_rate }"] {
        Desk::new().with("game.rules", rules).refuses("check game.rules", &["results use that name"]);
    }
}

#[test]
fn a_house_rule_that_would_do_nothing_is_refused_with_the_fix() {
    Desk::new()
        .with("h.rules", "use highlevel\nrule retry_cost = 25%")
        .refuses("check h.rules", &["`replace rule retry_cost`"]);
    Desk::new()
        .with("h.rules", "use highlevel\nreplace fn save() { return true }")
        .refuses("check h.rules", &["`saves`"]);
    Desk::new().with("h.rules", "replace rule retry_cost = 25%").refuses("check h.rules", &["`use`"]);
}

#[test]
fn circles_and_doubling_are_refused_with_the_chain() {
    Desk::new()
        .with("a.rules", "use \"b.rules\"")
        .with("b.rules", "use \"a.rules\"")
        .refuses("check a.rules", &["a -> b -> a"]);
    Desk::new().with("a.rules", "fn f() { g() }\nfn g() { f() }").refuses("check a.rules", &["f -> g -> f"]);
    Desk::new().with("a.rules", "state x = y\nstate y = x").refuses("check a.rules", &["itself"]);
    for last in ["gold += d6", ""] {
        let doubling: String =
            (0..40).map(|level| format!("fn f{level}() {{\n f{0}()\n f{0}()\n}}\n", level + 1)).collect();
        Desk::new()
            .with("a.rules", format!("{doubling}fn f40() {{ {last} }}"))
            .refuses("check a.rules", &["200,000 instructions", "f0 -> f1"]);
    }
}

#[test]
fn a_career_that_never_ends_is_refused_with_its_loop() {
    Desk::new().refuses(
        "run highlevel.wand --set spells=9,9 --set cost=1 --set time=1",
        &["the step `wand` did not end", "career 1"],
    );
    Desk::new()
        .refuses(&format!("run {WAND} --set purse=10 --set errand_gold=0"), &["while purse < amount", "--max-rounds"]);
    let desk = Desk::new().with("game.rules", "activity act() {\n if d1000 == 1 { loop { gold += d2 } }\n}");
    desk.refuses("run game.rules", &["game.rules:2", "1,000,000 loop rounds", "--career"]);
    desk.refuses("run game.rules --exact", &["game.rules:2"]);
}

#[test]
fn a_mean_that_one_career_dominates_is_unsettled() {
    let outcome = Desk::new().ok(&format!("run {WAND} --set retry_cost=400% --careers 100k"));
    assert_has(&outcome.out, &["unsettled"]);
    assert_has(&outcome.err, &["`gold`", "has not settled"]);
    assert_eq!(Desk::new().ok(&format!("run {WAND} --careers 100k")).err, "");
}

#[test]
fn precision_never_stops_early_on_nothing() {
    let desk =
        Desk::new().with("game.rules", "activity act() {\n gold += d3 - 2\n if chance(0.0000001%) { end rare }\n}");
    for metric in ["gold", "act.rare"] {
        let outcome = desk.ok(&format!("run game.rules --precision 10% --metric {metric} --careers 200k"));
        assert_has(&outcome.out, &["200,000 careers"]);
        assert_has(&outcome.err, &["was not met", metric]);
    }
}

#[test]
fn errors_and_intervals_at_the_edges() {
    let desk = Desk::new();
    assert_eq!(desk.table(&format!("run {WAND} --careers 1 --out one")).row("gold")["std_error"], "");
    assert_eq!(
        number(desk.table("run core.rest --set time=0.1 --careers 5000 --out same").row("days"), "std_error"),
        0.0
    );
    assert_has(&desk.read("same/days.svg"), &["mean 0.1"]);
    desk.ok(&format!("run {WAND} --set curse_from=101 --careers 1000 --out unseen"));
    let rates = crate::harness::Table::read(&desk.read("unseen/rates.csv"));
    let never = rates.row("wand.cursed_rate");
    assert!(number(never, "rate") == 0.0 && (0.002..0.005).contains(&number(never, "high")), "{never:?}");
}

#[test]
fn a_sweep_that_makes_no_sense_is_refused() {
    let cases = [
        ("level=20..9", "backwards"),
        ("level=9..20:0", "above 0"),
        ("retry_cost=0%..100%", "needs a step"),
        ("level", "needs its values"),
        ("level=0..3", "from 1 to 36"),
        ("cost=1,000", "thousands"),
    ];
    for (over, cause) in cases {
        Desk::new().refuses(&format!("sweep {WAND} --over {over}"), &[cause]);
    }
}

#[test]
fn files_as_editors_save_them_work_or_name_the_cause() {
    let rules = "## Doc.\n\nactivity act() {\n    gold += d6 # why\n    say \"Hi\"\n}\n";
    let plan = "rules = ['game.rules']\ncareers = 100\n[[plan]]\ndo = 'act'\n";
    let run = |save: &dyn Fn(&str) -> Vec<u8>| {
        Desk::new().with("game.rules", save(rules)).with("s.toml", save(plan)).ok("run s.toml --format csv").out
    };
    let clean = run(&|text| text.into());
    assert_eq!(run(&|text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into()), clean);
    assert_eq!(run(&|text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()), clean);
    assert_eq!(run(&|text| text.replace("    ", "\t\u{a0}").into()), clean);
    Desk::new().with("game.rules", rules.replace("\"Hi\"", "“Hi”")).refuses("check game.rules", &["`“`", "straight"]);
    scenario(&plan.replace("'act'", "“act”")).refuses("run s.toml", &["s.toml:4", "curly quote"]);
    Desk::new().with("s.toml", b"title = 'caf\0'").refuses("run s.toml", &["not text", "line 1"]);
    Desk::new()
        .with("items.xlsx", b"PK\x03\x04")
        .refuses("price items.xlsx --scenario highlevel", &["items.xlsx", "damaged"]);
    Desk::new().refuses("run missing.toml", &["cannot read missing.toml"]);
}
