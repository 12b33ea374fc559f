//! The sources' worked examples, and each activity, outcome and switch that the cases miss, against sums done by hand.

use crate::harness::{Desk, Table, assert_has, assert_near};

/// The exact results of one try at an activity, with these space-separated settings.
pub fn once(activity: &str, settings: &str) -> Table {
    tries(activity, settings, "--times 1")
}

fn tries(activity: &str, settings: &str, flags: &str) -> Table {
    let settings: String = settings.split_whitespace().map(|setting| format!(" --set '{setting}'")).collect();
    Desk::new().table(&format!("run {activity} {flags} --exact{settings}"))
}

#[track_caller]
pub fn expect(table: &Table, means: &[(&str, f64)]) {
    for (metric, mean) in means {
        println!("{metric}");
        assert_near(if table.has(metric) || *mean != 0.0 { table.mean(metric) } else { 0.0 }, *mean, 0.0);
    }
}

pub fn value(book: &str, expression: &str, flags: &str) -> f64 {
    Desk::new().table(&format!("roll '{expression}' --rules {book} {flags}")).mean("value")
}

pub fn unable(activity: &str, settings: &str, reason: &str) {
    let settings: String = settings.split_whitespace().map(|setting| format!(" --set '{setting}'")).collect();
    Desk::new().refuses(&format!("run {activity} --careers 100{settings}"), &["unable", reason]);
}

#[test]
fn core_activities() {
    expect(
        &once("core.adventure", "purse=0"),
        &[("days", 30.0), ("loot", 3500.0), ("final.purse", 3500.0), ("earned", 0.0)],
    );
    expect(&once("core.rest", "time=12"), &[("days", 12.0)]);
    expect(
        &once("core.spend", "cost=250 time=2 purse=0 errand_gold=100"),
        &[("gold", 250.0), ("errands", 3.0), ("days", 92.0), ("final.purse", 50.0)],
    );
    expect(&once("core.level_up", "levels=3"), &[("final.level", 14.0)]);
}

#[test]
fn the_classic_price_table() {
    let items = [
        ("powers=1 charges=3 rechargeable=false", 1040, 9),
        ("powers=3 charges=20", 9000, 16),
        ("powers=3", 18_000, 25),
        ("powers=5", 30_000, 37),
        ("powers=9", 54_000, 61),
    ];
    let arms = [
        ("kind=weapon base_price=0.25 weight=0.05 count=20", 2000, 9),
        ("kind=armor base_price=20 weight=20", 3000, 10),
        ("kind=armor base_price=10 weight=10", 3000, 10),
        ("kind=sword base_price=10 weight=6", 3000, 10),
        ("kind=armor base_price=40 weight=40", 5340, 13),
        ("kind=armor base_price=60 weight=50", 10_000, 17),
        ("kind=weapon base_price=5 weight=5 plus=5 powers=3", 24_250, 32),
        ("kind=weapon base_price=10 weight=18 plus=3 powers=3", 45_000, 52),
        // The rows in which the printed table differs from its own formula.
        ("kind=weapon base_price=3 weight=1", 150, 8),
        ("kind=weapon base_price=40 weight=3", 6000, 13),
    ];
    let rows = items.iter().map(|row| ("classic.item", row)).chain(arms.iter().map(|row| ("classic.arms", row)));
    for (activity, (settings, gold, days)) in
        rows.chain([("classic.item", &("powers=2 charges=3 rechargeable=false", 2080, 10))])
    {
        expect(&once(activity, settings), &[("gold", f64::from(*gold)), ("days", f64::from(*days))]);
    }
}

#[test]
fn classic_switches_and_outcomes() {
    // Skill is 54. The powers take at 39% and 44%.
    expect(
        &once("classic.item", "powers=3,2 failure_stops_rolling=true"),
        &[("item.failed", 0.61), ("item.partial", 0.39 * 0.56)],
    );
    expect(&tries("classic.item", "powers=3", "--times 2"), &[("item.made", 0.39 + 0.39 * 0.45 + 0.61 * 0.39)]);
    expect(&once("classic.item", "powers=1 per=month uses=3"), &[("gold", 650.0 * 4.3)]);
    expect(
        &once("classic.arms", "kind=sword base_price=10 weight=6 foe_plus=2"),
        &[("gold", 6000.0), ("arms.made", 0.45), ("intelligent_swords", 0.45 * 0.21)],
    );
    expect(
        &once("classic.arms", "kind=sword base_price=10 weight=6 powers=2 restrictions=3 failure_stops_rolling=true"),
        &[("gold", 3000.0 + 8400.0), ("arms.failed", 0.49)],
    );
    expect(&once("classic.stock_library", "amount=450"), &[("gold", 450.0), ("days", 5.0), ("final.library", 450.0)]);
    // One errand for the components, which is no interruption, and one in the middle of the work.
    let broke = once("classic.spell", "spell_level=3 components_cost=500 components_time=4 purse=0 errand_gold=2000");
    expect(
        &broke,
        &[("errands", 2.0), ("interruptions", 1.0), ("days", 74.0), ("gold", 3500.0), ("spell.discovered", 0.34)],
    );
    // Both appraise right, the book is worth 500 gp, and the thief comes all the way down from 1,000 gp.
    let book = "seller=thief appraisal_roll=1 book_worth=500 concession=100%";
    expect(
        &once("classic.book", &format!("{book} hunted=true")),
        &[("gold", 250.0), ("book.bargain", 1.0), ("days", 8.0)],
    );
    expect(&once("classic.book", &format!("{book} purse=499")), &[("book.declined", 1.0), ("days", 1.0)]);
    unable("classic.spell", "spell_level=2 city_library=false library=7999", "8,000 gp");
    unable("classic.item", "powers=1 level=8", "level 9");
}

#[test]
fn highlevel_switches_and_outcomes() {
    // Without a save there is no retry, so each figure is that of one attempt.
    let wand = |settings: &str| {
        once("highlevel.wand", &format!("spells=3 cost=1000 time=20 known=true save_bonus=-20 {settings}"))
    };
    expect(
        &wand("helpers=2 helper_bonus=5 helper_time=10% process_time=12 casting_time=5"),
        &[("wand.made", 0.5), ("days", 16.0 + 4.0)],
    );
    expect(&wand("permanency_toll=20%"), &[("constitution_lost", 0.45 * 0.2)]);
    expect(
        &wand("count_permanency=false extra_processes=2 common_process_cost=30"),
        &[("wand.made", 0.74), ("gold", 1060.0)],
    );
    expect(&wand("auto_fail=31"), &[("wand.made", 0.3), ("wand.cursed", 0.7)]);
    let priced = "known=true cost=0 time=0 rare_material_cost=1 exotic_material_cost=10 common_process_cost=100 rare_process_cost=1000 exotic_process_cost=10000 exotic_material_days=5 exotic_process_days=50";
    expect(
        &once("highlevel.ring", &format!("spells=9 {priced}")),
        &[("gold", 11_103.0), ("days", 50.0), ("processes", 3.0)],
    );
    expect(
        &once("highlevel.arms", &format!("spells=8 {priced}")),
        &[("gold", 2211.0), ("days", 5.0), ("exotic_materials", 1.0)],
    );
    expect(&once("highlevel.misc", &format!("spells=9 {priced}")), &[("gold", 1211.0), ("days", 5.0)]);
    expect(
        &once("highlevel.misc", "spells=1 cost=0 time=0 permanent=false commune=true"),
        &[("gold", 400.0), ("days", 15.0)],
    );
    expect(&once("highlevel.potion", "cost=0 commune=true"), &[("gold", 200.0), ("days", 14.0)]);
    expect(
        &once("highlevel.recharge", "charges=6 first_preparation_saves=false"),
        &[("recharge.dust", 0.4), ("charges_added", 4.8)],
    );
    unable("highlevel.potion", "cost=100 level=8", "level 9");
    unable("highlevel.scroll", "spells=1 level=6 class=priest", "`scribe_level`");
    unable("highlevel.recharge", "charges=1 level=10", "level 11");
}

#[test]
fn a_scroll_lapses_blots_and_carries_curses() {
    // A spell of level 9 takes at 68%; 27% fail and save, and then he cannot pay for the retry in time.
    let poor = once("highlevel.scroll", "spells=9 purse=450 save_bonus=20");
    expect(
        &poor,
        &[
            ("scroll.made", 0.68),
            ("scroll.lapsed", 0.27),
            ("scroll.cursed", 0.05),
            ("gold", 450.0),
            ("days", 10.0 + 0.27 * 30.0),
        ],
    );
    let two =
        |settings: &str| once("highlevel.scroll", &format!("spells=9,9 save_bonus=-20 components_cost=7 {settings}"));
    expect(
        &two(""),
        &[
            ("scroll.slagged", 0.27),
            ("scroll.partial", 0.68 * 0.27),
            ("gold", 7.0 + 450.0 * 1.73),
            ("days", 10.0 * 1.73),
            ("exotic_materials", 1.73),
        ],
    );
    expect(&two("blot_ends_scroll=false"), &[("scroll.slagged", 0.27 * 0.27), ("spells_written", 2.0 * 0.68)]);
    expect(&two("curse_ends_scroll=true"), &[("gold", 7.0 + 450.0 * 1.68)]);
}

#[test]
fn wizardry_slots_and_learning() {
    expect(
        &once("wizardry.apprenticeship", "magic_bonus=0 tuition=2"),
        &[("hours", 2300.0), ("gold", 4600.0), ("days", 1610.0)],
    );
    let slots = |settings: &str, level: u32| {
        value("wizardry", &format!("slots({level})"), &format!("--set magic_bonus=0 --set intelligence=18 {settings}"))
    };
    assert_eq!(
        [1, 2, 3, 4, 5].map(|level| slots("--set skill=210 --set slot_method=first", level)),
        [18.0, 7.0, 3.0, 2.0, 1.0]
    );
    assert_eq!(
        [1, 2, 3, 4, 5].map(|level| slots("--set skill=209 --set slot_method=second", level)),
        [15.0, 7.0, 3.0, 1.0, 1.0]
    );
    assert_eq!([1, 4, 9].map(|level| slots("--set skill=600", level)), [9.0, 8.0, 1.0]);
    assert_eq!(value("wizardry", "slots(1)", "--set skill=200 --set intelligence=9"), 9.0);
    expect(
        &once("wizardry.learn_spell", "spell_level=1 skill=20 intelligence=18 know_spell_table=true"),
        &[("learn_spell.known", 0.85), ("learn_spell.never", 0.01)],
    );
    // At 70%, with 28% plain failures: a second try needs two slots, and there is no third.
    expect(
        &tries("wizardry.learn_spell", "spell_level=2 skill=60", "--times 3"),
        &[("learn_spell.tries", 1.28), ("learn_spell.known", 0.7 * 1.28), ("learn_spell.unable", 1.0)],
    );
    expect(&tries("wizardry.learn_spell", "spell_level=2 skill=25", "--times 3"), &[("learn_spell.tries", 1.0)]);
    unable("wizardry.cast", "spell_level=2 skill=24", "ability of 30");
    unable("wizardry.train", "target=50", "apprenticeship");
}

#[test]
fn the_craft_point_examples() {
    let plate = "price=1500 dc=18 masterwork=150";
    expect(
        &once("craftpoints.mundane", &format!("{plate} bonus=19")),
        &[("gold", 825.0), ("points", 165.0), ("days", 1.0)],
    );
    expect(&once("craftpoints.mundane", &format!("{plate} bonus=19 work_days=5")), &[("points", 115.0), ("days", 6.0)]);
    // With 247 points, he can pay for one day on which both checks fail, and not for a second.
    let failing = once("craftpoints.mundane", &format!("{plate} bonus=0 check_roll=1 level=1 bonus_points=147"));
    expect(&failing, &[("gold", 825.0 + 412.5), ("points", 165.0 + 82.0), ("mundane.abandoned", 1.0), ("days", 2.0)]);
    expect(&once("craftpoints.enchant", "price=8000"), &[("gold", 4000.0), ("points", 800.0), ("days", 1.0)]);
    expect(
        &once("craftpoints.enchant", "price=8000 work_days=8 components=50"),
        &[("gold", 4050.0), ("points", 0.0), ("days", 8.0)],
    );
    expect(
        &once("craftpoints.invent", "discovery_level=2 level=4"),
        &[("gold", 3000.0), ("points", 600.0), ("xp", 480.0)],
    );
    expect(&once("craftpoints.invent", "discovery_level=2 level=4 gamble=true check_roll=20"), &[("xp", 384.0)]);
    expect(
        &once("craftpoints.invent", "discovery_level=2 level=4 gamble=true check_roll=11 botch_margin=7"),
        &[("botches", 0.0)],
    );
    expect(
        &once("craftpoints.use_gadget", "discovery_level=3 crafter_level=1 uses=1"),
        &[("use_gadget.exploded", 0.05), ("misfires", 0.2), ("firings", 0.75)],
    );
    assert_eq!(value("craftpoints", "points_left()", "--set level=20"), 21_000.0);
    assert_eq!(
        [1999, 2000, 20_000, 20_001].map(|price| value("craftpoints", &format!("xp_multiplier({price})"), "")),
        [1.0, 2.0, 2.0, 3.0]
    );
}

#[test]
fn assistants_shortfalls_powers_and_magic_points() {
    let sword = |settings: &str| once("craftpoints.enchant", &format!("price=8000 {settings}"));
    expect(&sword("assistants=2 assistant_points=100"), &[("points", 600.0)]);
    expect(&sword("assistants=2 assistant_points=100 trained=false"), &[("points", 700.0)]);
    expect(&sword("assistants=3 assistant_points=1000"), &[("points", 400.0)]);
    // At level 2 he has 300 points: five days bring 800 down to that, or two if assistants cover half.
    expect(&sword("level=2"), &[("points", 300.0), ("days", 6.0)]);
    expect(&sword("level=2 assistants=1 assistant_points=1000"), &[("points", 300.0), ("days", 3.0)]);
    unable("craftpoints.enchant", "price=8000 level=2 works_off_shortfall=false", "lacks the craft points");
    unable("craftpoints.mundane", "price=10 dc=15 bonus=-1 masterwork=150", "out of his reach");
    unable("craftpoints.invent", "discovery_level=3 level=5", "beyond his level");
    unable("craftpoints.learn_power", "power_level=1 bonus=0 source_level=6", "out of his reach");
    expect(
        &tries("craftpoints.learn_power", "power_level=3 bonus=7", ""),
        &[("learn_power.learned", 0.5), ("days", 0.5), ("learn_power.unable", 0.5)],
    );
    expect(
        &tries("craftpoints.discover", "discovery_level=0 bonus=4 failure_locks=false", ""),
        &[("gold", 100.0), ("discover.tries", 2.0)],
    );
    let points = [
        ("spell_points(3)", 5),
        ("spell_points(3, 4)", 9),
        ("spell_points(1, metamagic = 4)", 9),
        ("spell_points(0)", 0),
        ("free_cantrips()", 8),
        ("bonus_magic_points(3)", 16),
    ];
    let epic = [
        ("spell_capacity(1)", 19),
        ("spell_capacity(2, bard)", 15),
        ("spell_capacity(1, ninja)", 9),
        ("epic_spell_points(90)", 90),
        ("feat_points(wand) + discovery_points(3)", 5500),
    ];
    for (expression, expected) in points.into_iter().chain(epic) {
        assert_eq!(value("craftpoints", expression, ""), f64::from(expected), "{expression}");
    }
}

#[test]
fn the_modern_games() {
    for (level, gold, days) in [(0, 15.0, 1.0), (3, 150.0, 5.0), (9, 50_000.0, 120.0)] {
        expect(
            &once("dnd5e.scribe", &format!("spell_level={level} complication_chance=10%")),
            &[("gold", gold), ("days", days), ("complications", (days / 5.0_f64).floor() * 0.1)],
        );
    }
    expect(
        &once("dnd5e.craft", "rarity=very_rare consumable=true workers=2"),
        &[("gold", 10_000.0), ("days", 32.0 + 7.0 / 3.0)],
    );
    expect(&once("dnd5e.sell", "value=100 bonus=2"), &[("sell.refused", 0.4), ("earned", 0.5 * 100.0 + 0.1 * 150.0)]);
    // Taking 10 at +18 makes 28 * 28 / 10 gp a week when he rushes.
    expect(
        &once("srd35.craft", "price=1500 dc=18 bonus=18 take_10=true rush=true"),
        &[("days", 7.0 * 20.0), ("gold", 500.0)],
    );
    unable("srd35.craft", "price=100 dc=18 bonus=7 take_10=true", "out of his reach");
    expect(
        &once("pathfinder1.craft", "price=4500 caster_level=9 bonus=4 rush=true take_10=true"),
        &[("days", 3.0), ("craft.cursed", 1.0)],
    );
    // A natural 20 lifts a failure to a success, and he stops once the 115 gp are worked off at 8 gp a day.
    expect(
        &once(
            "pathfinder2.craft",
            "price=230 item_level=7 bonus=0 crafting_roll=20 formula=false proficiency=master extra_days=99",
        ),
        &[("gold", 115.0), ("days", 2.0 + 15.0)],
    );
    expect(
        &once("pathfinder2.craft", "price=230 item_level=7 bonus=30 crafting_roll=1 dc_adjustment=5"),
        &[("craft.failed", 1.0), ("gold", 0.0)],
    );
    unable("pathfinder2.craft", "price=1 item_level=12 bonus=9", "above his level");
}

#[test]
fn the_example_house_rules() {
    let wand = |book: &str, settings: &str| {
        tries(
            "highlevel.wand",
            &format!("spells=3 cost=1000 time=10 known=true {settings}"),
            &format!("--times 1 --rules {book}"),
        )
    };
    // 40% are made at once, 5% cursed, and 55% come to a save.
    expect(&wand("second_wind", "save_bonus=-20"), &[("winds_used", 0.55), ("wand.made", 0.4 * 1.55)]);
    expect(&wand("scrap_dealer", "save_bonus=-20"), &[("earned", 0.55 * 250.0)]);
    expect(&wand("practice", "save_bonus=-20 practice=31"), &[("wand.made", 0.5)]);
    expect(&wand("harsh_saves", ""), &[("wand.made", 0.4 / (1.0 - 0.55 * 0.4))]);
    expect(&wand("guild_licence", "save_bonus=-20"), &[("gold", 1500.0)]);
    expect(&wand("guild_licence", "save_bonus=-20 licensed=false"), &[("wand.seized", 0.2), ("wand.made", 0.8 * 0.4)]);
    expect(
        &tries("classic.spell", "spell_level=3", "--times 1 --rules wild_research"),
        &[("explosions", 0.61 / 20.0), ("gold", 3000.0 + 0.61 / 20.0 * 2500.0)],
    );
    assert_has(
        &Desk::new().ok("check core classic highlevel wizardry craftpoints dnd5e srd35 pathfinder1 pathfinder2").out,
        &["pathfinder2: no mistakes"],
    );
}
