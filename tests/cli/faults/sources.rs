//! Where a rulebook once differed from its source.

use crate::harness::{Desk, assert_near};
use crate::rulebooks::{expect, once, unable, value};

#[test]
fn the_least_cost_is_for_each_plus_and_each_piece() {
    let gold = |settings| once("classic.arms", settings).mean("gold");
    assert_eq!(gold("kind=armor base_price=10 weight=10 plus=5"), 15_000.0);
    let arrows = "kind=weapon base_price=0.25 weight=0.05 count=20";
    assert_eq!(gold(&format!("{arrows} plus=5")), 10_000.0);
    assert_eq!(once("classic.arms", &format!("{arrows} foe_plus=2")).mean("gold"), 20.0 * 100.0 * 2.0);
}

#[test]
fn a_power_in_arms_costs_what_a_separate_item_does() {
    let hammer = "kind=weapon base_price=5 weight=5";
    for settings in
        ["enchantment_cost=700", "charges=20", "charges=3 rechargeable=false", "per=day uses=2", "charge_cost=5%"]
    {
        let item = once("classic.item", &format!("powers=3 {settings}")).mean("gold");
        assert_near(once("classic.arms", &format!("{hammer} powers=3 {settings}")).mean("gold"), 1250.0 + item, 0.0);
    }
    expect(&once("classic.arms", &format!("{hammer} powers=3 arms_power_cost=1200")), &[("gold", 1250.0 + 3600.0)]);
    expect(
        &once("classic.arms", &format!("{hammer} powers=3 plus=0")),
        &[("gold", 18_000.0), ("arms.made", 0.39), ("arms.failed", 0.61)],
    );
}

#[test]
fn a_potions_chance_counts_its_whole_cost() {
    expect(&once("highlevel.potion", "cost=400 extra_cost=600 save_bonus=-20"), &[("potion.made", 0.75 - 0.10)]);
}

#[test]
fn high_items_take_a_master_or_a_legend() {
    let item = |level: u32, rank: &str| format!("level=20 price=100 bonus=60 item_level={level} proficiency={rank}");
    unable("pathfinder2.craft", &item(9, "expert"), "master");
    unable("pathfinder2.craft", &item(17, "master"), "legendary");
    for (level, rank) in [(8, "trained"), (16, "master"), (20, "legendary")] {
        expect(&once("pathfinder2.craft", &item(level, rank)), &[("craft.made", 1.0)]);
    }
}

#[test]
fn a_masterwork_item_and_components_are_paid_in_full() {
    let sword = "price=2000 caster_level=3 bonus=10 masterwork=315";
    expect(&once("pathfinder1.craft", sword), &[("gold", 1315.0), ("days", 2.0)]);
    expect(&once("pathfinder1.craft", &format!("{sword} components=500")), &[("gold", 1815.0), ("days", 2.0)]);
    expect(&once("dnd5e.scribe", "spell_level=3 components=300"), &[("gold", 450.0)]);
}

#[test]
fn cheap_work_takes_part_of_a_week() {
    // Taking 10 at +10 against DC 15 makes 30 gp a week.
    for (price, days) in [(30, 7.0), (16, 7.0), (15, 3.5), (10, 7.0 / 3.0), (2, 7.0 / 15.0), (31, 14.0)] {
        expect(&once("srd35.craft", &format!("price={price} dc=15 bonus=10 take_10=true")), &[("days", days)]);
    }
}

#[test]
fn selling_and_scribing_have_complications_by_the_workweek() {
    expect(&once("dnd5e.sell", "value=100 bonus=2 complication_chance=10%"), &[("complications", 0.1)]);
    expect(&once("dnd5e.scribe", "spell_level=4 complication_chance=10%"), &[("complications", 0.2)]);
    expect(&once("dnd5e.craft", "rarity=rare complication_chance=10%"), &[("complications", 0.2)]);
    let shop = Desk::new().table("run fifth-edition-shop --careers 20k");
    assert_near(shop.mean("complications"), shop.mean("sell.tries") / 10.0, 0.08);
}

#[test]
fn slots_by_division_and_cantrips_past_the_free_ones() {
    let slots = |skill: u32| {
        let flags = format!("--set magic_bonus=0 --set intelligence=18 --set slot_method=divided --set skill={skill}");
        [1, 2, 3, 4, 5, 9].map(|level| value("wizardry", &format!("slots({level})"), &flags))
    };
    // Rows of the source's table, and one between them.
    assert_eq!(
        [slots(40), slots(280), slots(740)],
        [[4.0, 2.0, 0.0, 0.0, 0.0, 0.0], [11.0, 11.0, 7.0, 4.0, 2.0, 0.0], [9.0, 9.0, 9.0, 9.0, 6.0, 2.0]]
    );
    assert_eq!(slots(80), [8.0, 4.0, 2.0, 0.0, 0.0, 0.0]);
    assert_eq!(
        [7, 8].map(|cast| value("craftpoints", &format!("spell_points(0, cantrips_cast = {cast})"), "")),
        [0.0, 1.0]
    );
}
