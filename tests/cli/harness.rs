//! Runs the binary in a scratch folder, and reads what it prints.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");
pub const WAND: &str = "highlevel.wand --set spells=3 --set cost=1500 --set time=14";

pub struct Desk(tempfile::TempDir);

pub struct Outcome {
    pub status: i32,
    pub out: String,
    pub err: String,
}

pub type Row = HashMap<String, String>;

pub struct Table(pub Vec<Row>);

impl Desk {
    pub fn new() -> Self {
        Desk(tempfile::tempdir().unwrap())
    }

    pub fn with(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap_or_else(|cause| panic!("{name}: {cause}"))
    }

    /// `line` is split as a shell would split it; `$CASES` and `$ROOT` stand for those folders.
    pub fn command(&self, line: &str) -> Command {
        let words = shlex::split(line)
            .unwrap()
            .into_iter()
            .map(|word| word.replace("$CASES", "$ROOT/tests/cases").replace("$ROOT", ROOT));
        let mut command = Command::new(env!("CARGO_BIN_EXE_downtime"));
        command.args(words).current_dir(self.0.path());
        command
    }

    pub fn run(&self, line: &str) -> Outcome {
        finish(&mut self.command(line))
    }

    #[track_caller]
    pub fn ok(&self, line: &str) -> Outcome {
        let outcome = self.run(line);
        assert_eq!(outcome.status, 0, "`{line}` failed:\n{}", outcome.err);
        outcome
    }

    #[track_caller]
    pub fn table(&self, line: &str) -> Table {
        Table::read(&self.ok(&format!("{line} --format csv")).out)
    }

    /// Status 2, nothing on standard output, and a message with each of `words`.
    #[track_caller]
    pub fn refuses(&self, line: &str, words: &[&str]) {
        let Outcome { status, out, err } = self.run(line);
        assert_eq!((status, out.as_str()), (2, ""), "`{line}`:\n{err}");
        assert_has(&err, words);
    }
}

pub fn finish(command: &mut Command) -> Outcome {
    let output = command.output().unwrap();
    Outcome {
        status: output.status.code().unwrap_or(-1),
        out: String::from_utf8(output.stdout).unwrap(),
        err: String::from_utf8(output.stderr).unwrap(),
    }
}

/// Line breaks count as spaces.
#[track_caller]
pub fn assert_has(text: &str, words: &[&str]) {
    let flat = text.split_whitespace().collect::<Vec<_>>().join(" ");
    for word in words {
        assert!(flat.contains(word), "no `{word}` in:\n{text}");
    }
}

#[track_caller]
pub fn assert_near(found: f64, expected: f64, slack: f64) {
    assert!(
        (found - expected).abs() <= slack + 1e-9 * expected.abs().max(1.0),
        "{found} is not {expected} (within {slack})"
    );
}

pub fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap_or_else(|_| panic!("`{column}` is not a number in {row:?}"))
}

pub fn files(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    let mut files: Vec<PathBuf> =
        std::fs::read_dir(Path::new(ROOT).join(folder)).unwrap().map(|file| file.unwrap().path()).collect();
    files.sort();
    files
}

impl Table {
    pub fn read(csv: &str) -> Table {
        Table(csv::Reader::from_reader(csv.as_bytes()).deserialize().map(Result::unwrap).collect())
    }

    /// The first row with these values in these columns.
    #[track_caller]
    pub fn find(&self, wanted: &[(&str, &str)]) -> &Row {
        self.0
            .iter()
            .find(|row| wanted.iter().all(|(column, value)| row[*column] == *value))
            .unwrap_or_else(|| panic!("no row with {wanted:?}"))
    }

    #[track_caller]
    pub fn row(&self, metric: &str) -> &Row {
        self.find(&[("metric", metric)])
    }

    #[track_caller]
    pub fn mean(&self, metric: &str) -> f64 {
        number(self.row(metric), "mean")
    }

    pub fn has(&self, metric: &str) -> bool {
        self.0.iter().any(|row| row["metric"] == metric)
    }
}
