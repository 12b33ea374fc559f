//! A seed is a promise, and stored files keep opening.

use crate::harness::{Desk, Table, WAND, assert_has, assert_near, files, finish, number};

#[test]
fn one_seed_gives_the_same_bytes_on_any_threads_and_vectors() {
    let commands = [
        "run wizard-tower --careers 20001".to_owned(),
        "run hermit --careers 9000 --seed 5".into(),
        format!("run {WAND} --precision 0.3%"),
        format!("compare {WAND} --vs retry_cost=45% --careers 30k"),
        "economy river-guild --years 2 --careers 12k".into(),
        "economy war-and-scandal --years 7 --careers 1".into(),
        "compare potion-glut --set years=6 --vs 'The open charter=off' --careers 1".into(),
        "sweep potion-glut --set years=6 --over count=5,9 --careers 1".into(),
    ];
    for command in commands {
        let run = |threads: u32, vectors: &str| {
            finish(
                Desk::new()
                    .command(&format!("{command} --threads {threads} --format csv"))
                    .current_dir(".")
                    .env("DOWNTIME_VECTORS", vectors),
            )
        };
        let expected = run(1, "").out;
        assert!(expected.lines().count() > 5);
        for (threads, vectors) in [(2, "portable"), (7, ""), (2, "avx2"), (7, "avx512")] {
            let outcome = run(threads, vectors);
            assert!(
                outcome.out == expected || outcome.err.contains("this CPU does not have"),
                "{command} on {threads} threads and {vectors}"
            );
        }
    }
    assert_ne!(
        Desk::new().ok("run hermit --careers 99 --seed 1 --format csv").out,
        Desk::new().ok("run hermit --careers 99 --seed 2 --format csv").out
    );
}

#[test]
fn the_lowest_failing_career_is_reported_on_any_threads() {
    let desk = Desk::new().with("game.rules", "activity act() { gold += 1 / (d20000 - 1) }");
    let error = desk.run("run game.rules --threads 1").err;
    assert_eq!(desk.run("run game.rules --threads 7").err, error);
    let career: u64 = error.split("--career ").nth(1).unwrap().split('`').next().unwrap().parse().unwrap();
    desk.ok(&format!("run game.rules --careers {}", career - 1));
    let replay = desk.run(&format!("replay game.rules --career {career}"));
    assert_eq!(replay.status, 2);
    assert_has(&replay.out, &["Rolls d20000: 1."]);
}

#[test]
fn a_saved_run_repeats_without_the_users_files() {
    for flags in ["--careers 3000 --seed 9", "--exact", "--precision 1%"] {
        let desk = Desk::new().with("house.rules", "use highlevel\nreplace rule save_bonus = 1d4");
        desk.ok(&format!("run {WAND} --rules house.rules --set level=13 --ask 'gold > 4000' {flags} --out out"));
        let elsewhere = Desk::new().with("run.json", desk.read("out/run.json"));
        elsewhere.ok("run run.json --out out");
        for file in ["out/summary.csv", "out/rates.csv", "out/run.json"] {
            assert_eq!(elsewhere.read(file), desk.read(file), "{file} with {flags}");
        }
    }
    let desk = Desk::new();
    desk.ok("roll 'slots(1) + d6' --rules wizardry --set skill=40 --careers 500 --out out");
    assert_eq!(desk.ok("run out/run.json --format csv").out, desk.read("out/summary.csv"));
}

/// Each folder of `tests/stored` holds files as a release saved them, and the results that they gave. Never regenerate them.
#[test]
fn stored_files_still_give_their_results() {
    for release in files("tests/stored") {
        let expected = std::fs::read_to_string(release.join("summary.csv")).unwrap();
        for file in ["scenario.toml", "run.json"] {
            assert_eq!(
                Desk::new().ok(&format!("run '{}' --format csv", release.join(file).display())).out,
                expected,
                "{file}"
            );
        }
        // An economy may gain rows, and its sums may be taken in another order, which shows in the last digits.
        let found = Desk::new().table(&format!("economy '{}'", release.join("economy.toml").display()));
        for expected in Table::read(&std::fs::read_to_string(release.join("economy.csv")).unwrap()).0 {
            let found = found.find(&["year", "group", "metric"].map(|column| (column, expected[column].as_str())));
            for column in ["mean", "std_error", "p5", "p50", "p95"] {
                assert_near(number(found, column), number(&expected, column), 1e-14 * number(&expected, column).abs());
            }
        }
    }
    Desk::new().with("run.json", "{\"format\": 2}").refuses("run run.json", &["newer format"]);
    Desk::new().with("s.toml", "format = 2").refuses("run s.toml", &["newer format"]);
}

#[test]
fn a_replay_picks_the_career_that_the_run_had() {
    let target = "potion-shop --careers 3000";
    let summary = Desk::new().table(&format!("run {target}"));
    let ending = |pick: &str| Desk::new().table(&format!("replay {target} {pick}")).0.pop().unwrap();
    for (pick, column) in [("--worst gold", "max"), ("--best gold", "min"), ("--median gold", "p50")] {
        assert_eq!(number(&ending(pick), "gold"), number(summary.row("gold"), column));
    }
    let first = Desk::new().table("run potion-shop --careers 1");
    assert_eq!(
        [number(&ending("--career 1"), "gold"), number(&ending("--career 1"), "days")],
        [first.mean("gold"), first.mean("days")]
    );
}

#[test]
fn a_journal_reads_in_a_dms_words() {
    let csv = Desk::new().ok(&format!("replay {WAND} --set known=true --set save_roll=14 --set 'attempt_roll=if days < 20 {{ 81 }} else {{ 7 }}' --format csv")).out;
    assert!(csv.starts_with("days,gold,step,text\n"));
    let Table(lines) = Table::read(&csv);
    assert_eq!(lines[0]["text"], "Rolls 81, needing 40 or less. Saves on 14. Tries again for 750 gp.");
    assert_eq!(
        (number(&lines[1], "days"), number(&lines[1], "gold"), lines[1]["text"].as_str()),
        (21.0, 2250.0, "Rolls 7, needing 40 or less. Outcome: made.")
    );
}
