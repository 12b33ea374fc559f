//! One request, whichever way it is put: as a command, as JSON, through the library, or from `run.json`.

use std::process::Command;

use downtime::polars::prelude::DataType;
use downtime::{Files, Progress, Remedy, Request, Shell};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::harness::{Desk, assert_has, assert_near, files, finish};

const GAME: &str = "use \"parts/dice.rules\"\nrule ore = 100\nactivity sword(size = 1) for made {\ngold += ore * size\ndays += 3\nif is_botched() { end cursed }\nend made\n}";
const CATALOGUE: &str = "Name;Size;Price\nÉpée;2;1.200,50\nDirk;1;90";

fn desk() -> Desk {
    let utf16: Vec<u8> = format!("\u{feff}{CATALOGUE}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    Desk::new()
        .with("mine/game.rules", GAME)
        .with("mine/parts/dice.rules", "fn is_botched() { return d4 == 1 }")
        .with("mine/shop.toml", "rules = [\"game.rules\"]\n[[plan]]\ndo = \"sword\"\ntimes = 3")
        .with("mine/town.toml", "years = 2\n[[population]]\ncount = 5\nscenario = \"shop.toml\"\n[[population]]\ncount = 2\nscenario = \"potion-shop\"")
        .with("mine/cheap.rules", "use \"game.rules\"\nreplace rule ore = 60")
        .with("mine/it's a list.csv", utf16)
}

fn requests() -> Vec<Value> {
    let shop = "mine/shop.toml";
    vec![
        json!({ "kind": "run", "target": shop, "precision": "1%", "ask": ["gold > 250"] }),
        json!({ "kind": "roll", "expression": "-d6 + ore", "rules": ["mine/game.rules"] }),
        json!({ "kind": "replay", "target": shop, "worst": "", "careers": 500, "seed": 7 }),
        json!({ "kind": "compare", "target": shop, "vs": ["mine/cheap.rules", "ore=1; size=2"], "label": ["Cheap"], "tolerance": 0.07, "exact": true }),
        json!({ "kind": "best", "target": shop, "choose": ["size=1,2"], "min": "-days + gold", "deadline": 8 }),
        json!({ "kind": "sweep", "target": "mine/game.rules", "over": ["ore=10..30:10"], "times": 2, "careers": 2000 }),
        json!({ "kind": "sensitivity", "target": "potion-shop", "days": 30, "metric": "profit", "careers": 2000 }),
        json!({ "kind": "solve", "target": shop, "for": "ore", "goal": "gold=90", "between": "-5..500", "careers": 2000 }),
        json!({ "kind": "price", "file": "mine/it's a list.csv", "scenario": "mine/game.rules", "wage": 2.5, "decimal": "comma" }),
        json!({ "kind": "economy", "target": "mine/town.toml", "attrition": "100%", "careers": 2000 }),
    ]
}

fn request(json: &Value) -> Request {
    Request::from_json(&json.to_string()).unwrap()
}

fn contents(desk: &Desk, folder: &str, ending: &str) -> Vec<(String, Vec<u8>)> {
    let named =
        |path: std::path::PathBuf| (path.file_name().unwrap().display().to_string(), std::fs::read(path).unwrap());
    files(desk.path(folder)).into_iter().map(named).filter(|(name, _)| name.ends_with(ending)).collect()
}

#[test]
fn every_study_is_repeated_from_its_run_json_alone() {
    for json in requests() {
        let (desk, request) = (desk(), request(&json));
        let line = request.command_line(Shell::Posix);
        let (command, rest) = line["downtime ".len()..].split_once(' ').unwrap();
        desk.ok(&format!("{command} --out out {rest}"));
        let saved: Value = serde_json::from_str(&desk.read("out/run.json")).unwrap();
        if !["run", "roll"].contains(&command) {
            assert_eq!(saved["request"], request.to_json(), "{line}");
        }
        let elsewhere = Desk::new().with("out/run.json", desk.read("out/run.json"));
        elsewhere.ok("repeat out/run.json --out out");
        for ending in [".csv", ".svg", ".json"] {
            assert!(contents(&desk, "out", ending) == contents(&elsewhere, "out", ending), "{line}: {ending}");
        }
    }
}

#[test]
fn the_library_gives_the_commands_tables_as_frames() {
    let desk = desk();
    let names = ["game.rules", "parts/dice.rules", "shop.toml", "town.toml", "cheap.rules", "it's a list.csv"];
    let given = Files::given(
        names.map(|name| (format!("mine/{name}"), std::fs::read(desk.path(&format!("mine/{name}"))).unwrap())),
    );
    for request in requests().iter().map(request) {
        let report = downtime::answer(&request, &given, &Progress::default()).unwrap();
        let mut words = request.to_words();
        words.insert(1, "--format=csv".into());
        let printed = finish(desk.command("").args(words)).out;
        let table = &report.tables()[0];
        assert_eq!(String::from_utf8(table.to_csv().unwrap()).unwrap(), printed);
        let frame = report.frame(table.name()).unwrap();
        assert_eq!(frame.shape(), (printed.lines().count() - 1, table.columns().len()));
    }
}

#[test]
fn notes_and_errors_are_data_without_flags() {
    let ask = |json: Value| {
        downtime::answer(&Request::from_json(&json.to_string())?, &Files::on_disk(), &Progress::default())
    };
    let report = ask(json!({ "kind": "roll", "expression": "d6", "rules": ["core"], "set": ["level=3"], "precision": "0.01%", "careers": 1000 })).unwrap();
    let [unread, imprecise] = report.notes() else { panic!("{:?}", report.notes()) };
    assert_eq!(unread.place(), Some(("set", 1)));
    assert!(matches!(imprecise.remedies(), [Remedy::Raise { field: "careers", .. }]));
    assert_eq!(report.notes_frame().unwrap().shape(), (2, 4));
    assert_eq!(report.frame("summary").unwrap().column("mean").unwrap().dtype(), &DataType::Float64);
    for (json, words) in [
        (json!({ "kind": "run", "target": "highlevel.wand" }), "give `set`"),
        (json!({ "kind": "run", "target": "potion-shop", "carers": 5 }), "did you mean `careers`?"),
        (json!({ "kind": "run", "target": "potion-shop", "careers": 0 }), "`careers` cannot be 0"),
        (json!({ "kind": "run", "target": "potion-shop", "precision": 5 }), "did you mean `5%`?"),
        (json!({ "kind": "run", "target": "potion-shop", "precision": "1%", "exact": true }), "no margin"),
        (json!({ "kind": "walk" }), "`run`"),
        (json!({ "kind": "run" }), "not a file"),
        (json!({ "kind": "sweep", "target": "potion-shop" }), "`over`"),
        (json!({ "kind": "compare", "target": "potion-shop" }), "`vs`"),
        (json!({ "kind": "replay", "target": "potion-shop", "career": 2, "best": "" }), "only one"),
        (json!({ "kind": "price", "file": "a.csv", "scenario": "highlevel", "markup": 0.5 }), "at least 1"),
        (json!({ "kind": "economy", "target": "river-guild", "years": 0 }), "from 1 to 1,000"),
    ] {
        let told = ask(json).err().unwrap().brief();
        assert_has(&told, &[words]);
        assert!(!told.contains("--"), "{told}");
    }
}

#[test]
fn a_saved_study_is_a_target_where_it_has_one_scenario() {
    let desk = desk();
    desk.ok("sweep mine/shop.toml --over ore=1..2 --set size=2 --exact --out sweep");
    assert_near(desk.table("run sweep/run.json").mean("gold"), 600.0, 0.0);
    desk.ok("economy mine/town.toml --careers 2k --out town");
    desk.refuses("run town/run.json", &["`downtime repeat`"]);
    let newer = desk.read("town/run.json").replace("\"economy\"", "\"siege\"");
    desk.with("newer.json", newer).refuses("repeat newer.json", &["newer.json", "`siege`"]);
}

#[test]
fn each_shell_has_its_own_quotes() {
    let quoted = |shell: Shell| shell.quote(r#"it's "5%" \"#);
    assert_eq!(quoted(Shell::Posix), r#"'it'\''s "5%" \'"#);
    assert_eq!(quoted(Shell::Fish), r#"'it\'s "5%" \\'"#);
    assert_eq!(quoted(Shell::PowerShell), r#"'it''s "5%" \'"#);
    assert_eq!(quoted(Shell::Cmd), r#""it's ""5%"" \\""#);
    assert_eq!(Shell::PowerShell.quote("spells=1,2"), "'spells=1,2'");
    let told = finish(Desk::new().command("new \"Jo's.toml\"").env("SHELL", "/usr/bin/fish"));
    assert_has(&told.err, &[r"downtime run 'Jo\'s.toml'"]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_command_line_reaches_the_program_as_its_words(target in "[ -~é’\n]{0,12}", setting in "[ -~é’\n]{0,12}") {
        let request = request(&json!({ "kind": "run", "target": target, "set": [setting] }));
        let script = format!("downtime() {{ printf '%s\\0' \"$@\"; }}; {}", request.command_line(Shell::Posix));
        let arrived = finish(Command::new("sh").args(["-c", &script])).out;
        prop_assert_eq!(arrived.split_terminator('\0').collect::<Vec<_>>(), request.to_words());
        prop_assert_eq!(Request::from_json(&request.to_json().to_string()).unwrap(), request);
    }
}
