//! A rulebook in other words gets the same answers, and a ledger's name says nothing of its meaning.

use crate::harness::{Desk, assert_has, assert_near, number};

const GAME: &str = "
state level: whole 1..20 = 8
rule shop_fee = 0
rule ore = 100
ledger tithe
fn income(amount) {
    earned += amount * 90%
    tithe += amount * 10%
}
activity sword(price = 50) for made {
    gold += ore + price + shop_fee
    days += d4
    let roll = d20 + level
    if roll < 12 { end cursed }
    if roll < 16 { end cracked }
    end made
}
";
const ROLES: &str = "
role money = crowns
role time = shifts
role takings = receipts
role unit \"cr\" = crowns
role item = forged
role flawed = haunted
role level = rank
role income = collect
role price_words = toll
";
const WORDS: [(&str, &str); 9] = [
    ("gold", "crowns"),
    ("days", "shifts"),
    ("earned", "receipts"),
    ("made", "forged"),
    ("cursed", "haunted"),
    ("level", "rank"),
    ("income", "collect"),
    ("fee", "toll"),
    (" gp", " cr"),
];
const SHOP: &str =
    "rules = [\"game.rules\"]\n[career]\ndays = 100\n[[plan]]\ndo = \"sword\"\nearn = { made = 400, cursed = 400 }";

fn translated(text: &str) -> String {
    WORDS.iter().fold(text.into(), |text, (usual, other)| text.replace(usual, other))
}

fn twins() -> [Desk; 2] {
    let desk = || Desk::new().with("items.csv", "Name,Price,List price\nDirk,20,100\nClaymore,300,9000\nSabre,80,500");
    let shop = translated(SHOP).replace("shifts = 100", "days = 100");
    [
        desk().with("game.rules", GAME).with("shop.toml", SHOP),
        desk().with("game.rules", translated(GAME) + ROLES).with("shop.toml", shop),
    ]
}

#[test]
fn a_twin_in_other_words_gets_the_same_verdicts_prices_and_economy() {
    let [usual, other] = twins();
    for (command, file) in [
        ("run shop.toml --careers 5k", "summary.csv"),
        ("compare game.rules --vs ore=70 --vs level=2 --vs level=12 --exact", "verdicts.csv"),
        ("compare shop.toml --vs ore=70 --vs level=2 --careers 5k", "compare.csv"),
        ("sensitivity game.rules --exact", "sensitivity.csv"),
        ("replay shop.toml --worst earned --careers 5k", "journal.csv"),
        ("price items.csv --scenario game.rules --wage 5 --batch 2", "prices.csv"),
        ("economy shop.toml --count 20 --years 3 --attrition 10% --careers 4k", "economy.csv"),
    ] {
        usual.ok(&format!("{command} --out out"));
        other.ok(&format!("{} --out out", translated(command)));
        let [expected, found] = [&usual, &other].map(|desk| translated(&desk.read(&format!("out/{file}"))));
        assert_eq!(expected, found, "{command}");
    }
}

#[test]
fn reports_speak_the_rulebooks_own_words() {
    let [_, other] = twins();
    let verdict = other.ok("compare game.rules --vs ore=70 --exact").out;
    assert_has(
        &verdict,
        &["making one good sword at rank 8", "cr, not", "In crowns it is worth about", "ranks", "haunted tries"],
    );
    let economy = other.ok("economy shop.toml --count 20 --years 3 --careers 4k").out;
    assert_has(&economy, &["items on the market", "are haunted", "crowns sunk"]);
    let prices = other.ok("price items.csv --scenario game.rules").out;
    assert_has(&prices, &["amounts in cr", "`shop_toll`"]);
    for word in [" gp", "gold", "cursed", "level"] {
        assert!(!format!("{verdict}{economy}{prices}").contains(word), "{word}");
    }
    // Of 20 faces, 3 are haunted and 13 good, so 3 in 16 meet a haunted one first.
    let row = &other.table("price items.csv --scenario game.rules").0[0];
    assert_near(number(row, "cursed"), 3.0 / 16.0, 0.0);
    assert_near(number(row, "expected_gold"), 120.0 * 20.0 / 13.0, 0.0);
}

#[test]
fn several_outcomes_can_be_items_or_flawed() {
    let game = "role item = fine, plain\nrole flawed = hexed, brittle\ntable result { 1: hexed, 2: brittle, 3: fine, 4: plain }\nchoice way = hexed | brittle | fine | plain\nactivity pot for fine or plain {\ngold += 10\ndays += 73\nend result[d4]\n}";
    let desk = Desk::new().with("game.rules", game).with("items.csv", "name,price\npot,50");
    assert_near(number(&desk.table("price items.csv --scenario game.rules").0[0], "cursed"), 0.5, 0.0);
    let economy = desk.table("economy game.rules --count 100 --years 2 --careers 100k");
    let at_the_end = |metric| number(economy.find(&[("year", "all"), ("group", "all"), ("metric", metric)]), "mean");
    assert_near(at_the_end("in_circulation"), 1000.0, 0.0);
    assert_near(at_the_end("cursed_in_circulation"), 500.0, 3.0);
}

#[test]
fn the_worst_career_follows_a_ledgers_direction() {
    let game = "ledger fame\nledger scars\nrole gain = fame\nactivity quest {\nfame += d20\nscars += d20\n}";
    let desk = Desk::new().with("game.rules", game);
    for (pick, told) in
        [("worst fame", "fame 1,"), ("best fame", "fame 20,"), ("worst scars", "scars 20,"), ("best scars", "scars 1,")]
    {
        assert_has(&desk.ok(&format!("replay game.rules --{pick} --careers 2k")).out, &[told]);
    }
    let loot = |pick: &str| {
        let told = desk.ok(&format!("replay core.adventure --{pick} loot --careers 2k")).out;
        let amount = told.split("loot ").nth(1).map_or("0", |rest| rest.split(' ').next().unwrap());
        amount.replace(',', "").parse::<f64>().unwrap()
    };
    let summary = desk.table("run core.adventure --careers 2k");
    assert_eq!([loot("worst"), loot("best")], ["min", "max"].map(|end| number(summary.row("loot"), end)));
}

#[test]
fn a_metrics_unit_comes_from_its_role_and_not_from_its_name() {
    let game = "ledger interest_rate\nledger purity\nledger ore\nrole share = purity\nrole unit \"lb\" = ore\nrule n = 1\nactivity mine {\ninterest_rate += 3 * n\npurity += 25% * n\nore += n\n}";
    let desk = Desk::new().with("game.rules", game);
    let lead = |metric: &str| desk.ok(&format!("sweep game.rules --over n=1..2 --metric {metric} --exact")).out;
    assert_has(&lead("interest_rate"), &["from 3 at n=1 to 6 at n=2"]);
    assert_has(&lead("purity"), &["from 25% at n=1 to 50% at n=2"]);
    assert_has(&lead("ore"), &["from 1 lb at n=1 to 2 lb at n=2"]);
}

#[test]
fn a_role_says_how_a_chance_is_written() {
    let game = "rule odds = 1\nrule knack = 1\nrole share = odds\nrole out_of_100 = knack\nactivity try_it { gold += odds + knack }";
    let desk = Desk::new().with("game.rules", game);
    desk.refuses("run game.rules --set odds=40", &["40%"]);
    desk.refuses("run game.rules --set knack=40%", &["`40`"]);
    assert_near(desk.table("run game.rules --set odds=40% --set knack=40 --exact").mean("gold"), 40.4, 0.0);
}
