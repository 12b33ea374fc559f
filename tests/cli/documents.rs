//! The manual's commands run, and what is generated is current. `REGENERATE=1 cargo test generated` rewrites that.

use std::path::{Path, PathBuf};

use crate::harness::{Desk, ROOT, WAND, assert_has, files};

const REGENERATE: &str = "REGENERATE=1 cargo test generated";

fn pages() -> Vec<PathBuf> {
    files("docs")
        .into_iter()
        .filter(|path| path.extension().is_some_and(|extension| extension == "md"))
        .chain([Path::new(ROOT).join("README.md")])
        .collect()
}

fn assert_current(path: &Path, fresh: &[u8]) {
    if std::env::var_os("REGENERATE").is_some() {
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        return std::fs::write(path, fresh).unwrap();
    }
    assert!(std::fs::read(path).is_ok_and(|stored| stored == fresh), "{} is stale; run `{REGENERATE}`", path.display());
}

#[test]
fn generated_reference_pages_are_current() {
    let books: Vec<String> = files("rulebooks")
        .iter()
        .filter(|path| path.is_file())
        .map(|path| path.file_stem().unwrap().display().to_string())
        .collect();
    for (page, name) in books.iter().map(|book| (book.as_str(), book.as_str())).chain([("README", "")]) {
        let text = Desk::new().ok(&format!("rules {name} --format markdown")).out;
        assert_current(
            &Path::new(ROOT).join(format!("docs/rulebooks/{page}.md")),
            format!("<!-- Generated from the rulebooks by `{REGENERATE}`. -->\n\n{text}").as_bytes(),
        );
    }
}

#[test]
fn generated_reports_are_current() {
    let reports = [
        ("wizard-tower", "run wizard-tower --careers 100k".to_owned()),
        (
            "house-rules",
            format!(
                "compare {WAND} --vs retry_cost=25% --vs attempt_roll=2d100kl1 --vs second_wind --vs harsh_saves --vs guild_licence --exact"
            ),
        ),
        ("sharp-dealer", "best sharp-dealer --max 'profit + book_value' --careers 4k".into()),
        ("river-guild", "economy river-guild --careers 46k".into()),
        ("war-and-scandal", "economy war-and-scandal --careers 17k".into()),
        ("catalogue", "price catalogue.csv --scenario highlevel --set level=14".into()),
    ];
    for (name, command) in reports {
        let desk = Desk::new().with("catalogue.csv", std::fs::read(format!("{ROOT}/examples/catalogue.csv")).unwrap());
        desk.ok(&format!("{command} --out out"));
        // The pictures are kept as SVG alone, to keep the folder small.
        for file in
            files(desk.path("out")).iter().filter(|file| file.extension().is_some_and(|extension| extension != "png"))
        {
            assert_current(
                &Path::new(ROOT).join("reports").join(name).join(file.file_name().unwrap()),
                &std::fs::read(file).unwrap(),
            );
        }
    }
}

/// A page's blocks run in order in one folder. A block that opens with `# NAME` is a file; in a `console` block each
/// `$ downtime` line is run, and must print the lines below it.
#[test]
fn the_manuals_examples_run_and_print_what_they_show() {
    for page in pages() {
        let mut desk = Desk::new()
            .with("examples/catalogue.csv", std::fs::read(format!("{ROOT}/examples/catalogue.csv")).unwrap());
        let text = std::fs::read_to_string(&page).unwrap();
        for (language, block) in text.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n')) {
            if let Some((name, content)) = block
                .strip_prefix("# ")
                .and_then(|block| block.split_once('\n'))
                .filter(|(name, _)| name.contains('.') && !name.contains(' '))
            {
                desk = desk.with(name, content);
            }
            for example in format!("\n{}", block.replace("\\\n", ""))
                .split("\n$ downtime ")
                .skip(1)
                .filter(|_| language == "console")
            {
                let (command, shown) = example.split_once('\n').unwrap_or((example, ""));
                println!("{}: {command}", page.display());
                let outcome = desk.run(command);
                assert_eq!(outcome.status, if shown.starts_with("error") { 2 } else { 0 }, "{}", outcome.err);
                let lines: Vec<String> = shown
                    .lines()
                    .filter(|line| *line != "...")
                    .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "))
                    .collect();
                assert_has(&(outcome.out + &outcome.err), &lines.iter().map(String::as_str).collect::<Vec<_>>());
            }
        }
        for link in text
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split([')', '#']).next())
            .filter(|link| !link.starts_with("http"))
        {
            assert!(page.parent().unwrap().join(link).exists(), "{} links to {link}", page.display());
        }
    }
}

#[test]
fn every_help_has_an_example_that_runs() {
    for command in
        "run roll replay best compare sweep sensitivity solve price economy repeat serve rules check new completions"
            .split(' ')
    {
        let desk = Desk::new().with("catalogue.csv", "name,activity,cost\npotion,potion,400");
        desk.ok("roll d6 --out out");
        let help = desk.ok(&format!("{command} --help")).out;
        let examples = help
            .split_once("Examples:")
            .unwrap_or_else(|| panic!("{command} has no example"))
            .1
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ");
        for example in examples.split("downtime ").skip(1).filter(|_| command != "serve") {
            let takes_careers = help.contains("--careers <N>") && !example.contains("--careers");
            desk.ok(&format!("{example} {}", if takes_careers { "--careers 2000" } else { "" }));
        }
    }
}
