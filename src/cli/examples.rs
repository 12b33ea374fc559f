//! The examples at the end of each command's help.

const WAND: &str = "highlevel.wand --set spells=3 --set cost=1500 --set time=14";

pub const FIRST_STEPS: [&str; 3] = ["run wizard-tower --out out", "compare WAND --vs retry_cost=25%", "serve"];

const EXAMPLES: [&str; 30] = [
    "run wizard-tower --out out",
    "run highlevel.ring --set spells=2 --set cost=1500 --set time=14 --exact --ask 'gold <= 3000'",
    "run wizard-tower --careers 10k --each careers.csv",
    "roll 4d6dl1",
    "roll 'slots(2)' --rules wizardry --set skill=95",
    "replay potion-shop --career 7",
    "replay full-plate --worst gold",
    "replay war-and-scandal --world 3",
    "best WAND --set retry_cost=110%",
    "best full-plate --min days --choose take_10",
    "compare WAND --vs retry_cost=25% --vs 'save_bonus=2; curse_from=99' --vs second_wind",
    "compare war-and-scandal --vs 'The war=off'",
    "sweep WAND --over level=11..20 --over retry_cost=0%..100%:25%",
    "sweep potion-glut --over brewers.count=5,20",
    "sensitivity WAND",
    "solve WAND --for retry_cost --goal wand.gold_per_success=5000",
    "price catalogue.csv --scenario highlevel --set level=14 --wage 10",
    "economy war-and-scandal --out city",
    "economy river-guild --careers 50k",
    "economy potion-shop --count 40 --years 3 --careers 50k",
    "repeat out/run.json",
    "serve",
    "serve my-wizard.toml --port 8080 --no-open",
    "rules",
    "rules highlevel.ring",
    "rules dnd5e --source",
    "check potion-shop",
    "new my-wizard.toml",
    "new my-game.rules",
    "completions bash",
];

pub fn listed<'e>(examples: impl IntoIterator<Item = &'e str>) -> String {
    let line = |example: &str| format!("\n  downtime {}", example.replace("WAND", WAND));
    format!("Examples:{}", examples.into_iter().map(line).collect::<String>())
}

pub fn of(command: &str) -> Option<String> {
    let own: Vec<&str> = EXAMPLES.into_iter().filter(|example| example.split(' ').next() == Some(command)).collect();
    (!own.is_empty()).then(|| listed(own))
}
