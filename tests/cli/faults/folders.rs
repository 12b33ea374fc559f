//! `--out` loses no input and no edit, and leaves one result whatever happens.

use std::collections::BTreeMap;
use std::process::{Child, Stdio};
use std::time::{Duration, SystemTime};

use crate::harness::{Desk, WAND, assert_has, files};

/// What a folder shows, without the hidden files.
fn contents(desk: &Desk, folder: &str) -> BTreeMap<String, Vec<u8>> {
    let named =
        files(desk.path(folder)).into_iter().map(|path| (path.file_name().unwrap().display().to_string(), path));
    named.filter(|(name, _)| !name.starts_with('.')).map(|(name, path)| (name, std::fs::read(path).unwrap())).collect()
}

fn scratch(desk: &Desk) -> usize {
    let all = files(desk.path("")).into_iter().chain(files(desk.path("out")));
    all.filter(|path| path.is_dir() && path.file_name().unwrap().to_string_lossy().starts_with('.')).count()
}

#[test]
fn an_input_is_never_removed_or_replaced() {
    let desk = Desk::new();
    desk.ok(&format!("run {WAND} --careers 100 --out o"));
    let saved = desk.read("o/run.json");
    for command in [
        "run o/run.json",
        "compare o/run.json --vs level=12",
        "run ./o/../o/run.json --set level=13",
        &format!("compare {WAND} --vs o/run.json --careers 100"),
    ] {
        desk.ok(&format!("{command} --out o"));
        assert_eq!(desk.read("o/run.json"), saved, "{command}");
    }
    let desk = Desk::new().with("prices.csv", "name,cost\npotion,400\n");
    assert_has(&desk.ok("price prices.csv --scenario highlevel.potion --out .").err, &["prices-2.csv"]);
    assert_eq!(desk.read("prices.csv"), "name,cost\npotion,400\n");
    assert_has(&desk.read("prices-2.csv"), &["expected_gold"]);
}

#[test]
fn a_file_that_was_edited_is_the_users() {
    let desk = Desk::new();
    desk.ok("roll d6 --out o");
    let edited = desk.read("o/summary.csv").replace("3.5", "4.5");
    let desk = desk.with("o/summary.csv", &edited);
    desk.refuses("roll d8 --out o", &["summary.csv has been changed"]);
    desk.ok("replay core.adventure --out o");
    desk.refuses("roll d8 --out o", &["summary.csv"]);
    assert_eq!(desk.read("o/summary.csv"), edited);
}

#[test]
fn a_folder_from_the_first_release_is_judged_by_its_dates() {
    let desk = Desk::new()
        .with("o/summary.csv", "old")
        .with("o/gold.svg", "old")
        .with("o/.downtime", "summary.csv\ngold.svg\n");
    let later = SystemTime::now() + Duration::from_secs(60);
    std::fs::File::options().write(true).open(desk.path("o/gold.svg")).unwrap().set_modified(later).unwrap();
    desk.ok("replay core.adventure --out o");
    assert_eq!(
        Vec::from_iter(contents(&desk, "o").into_keys()),
        ["gold.svg", "journal.csv", "report.html"]
            .into_iter()
            .chain(desk.path("o/run.json").exists().then_some("run.json"))
            .collect::<Vec<_>>()
    );
}

const RIVALS: [&str; 2] = ["replay core.adventure --out out", "replay potion-shop --career 2 --out out"];

fn results() -> [BTreeMap<String, Vec<u8>>; 2] {
    RIVALS.map(|command| {
        let desk = Desk::new();
        desk.ok(command);
        contents(&desk, "out")
    })
}

fn start(desk: &Desk, command: &str) -> Child {
    desk.command(command).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
}

#[test]
fn two_runs_at_once_leave_the_files_of_one() {
    let (desk, results) = (Desk::new(), results());
    for _ in 0..60 {
        for mut run in RIVALS.map(|command| start(&desk, command)) {
            assert!(run.wait().unwrap().success());
        }
        assert!(results.contains(&contents(&desk, "out")) && scratch(&desk) == 0);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_run_that_is_killed_while_it_writes_leaves_one_whole_result() {
    let (desk, results) = (Desk::new(), results());
    for round in 0..120 {
        desk.ok(RIVALS[0]);
        assert_eq!(scratch(&desk), 0);
        let listed = desk.read("out/.downtime");
        let mut run = start(&desk, RIVALS[1]);
        // The manifest changes just before the files do.
        while run.try_wait().unwrap().is_none() && desk.read("out/.downtime") == listed {}
        std::thread::sleep(Duration::from_micros(4 * round));
        run.kill().and_then(|()| run.wait()).unwrap();
        assert!(results.contains(&contents(&desk, "out")), "round {round}");
    }
}

#[test]
fn what_a_killed_run_left_is_cleared() {
    let desk = Desk::new().with("out/.downtime-a1b2c3/summary.csv", "half").with("out/notes.txt", "mine");
    desk.ok("roll d6 --out out");
    assert_eq!((scratch(&desk), desk.read("out/notes.txt").as_str()), (0, "mine"));
}
