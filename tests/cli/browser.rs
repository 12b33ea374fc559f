//! Runs the tests in `tests/browser`, if this machine has what they need.

use std::io::Write;
use std::path::Path;
use std::process::Command;

use crate::harness::{ROOT, finish};

#[test]
fn the_workbench_in_a_real_browser() {
    let on_path = |name: &str| {
        std::env::split_paths(&std::env::var_os("PATH")?).map(|folder| folder.join(name)).find(|path| path.is_file())
    };
    let browser = std::env::var_os("CHROMIUM")
        .map(Into::into)
        .or_else(|| ["chromium", "chromium-browser", "google-chrome"].into_iter().find_map(on_path));
    let folder = Path::new(ROOT).join("tests/browser");
    let Some(browser) =
        browser.filter(|_| folder.join("node_modules/playwright-core").exists() && on_path("node").is_some())
    else {
        assert!(std::env::var_os("DOWNTIME_NEEDS_BROWSER").is_none(), "the browser tests cannot run");
        // Not `eprintln`, which the test runner would hide.
        return writeln!(
            std::io::stderr(),
            "SKIPPED: the browser tests, which need Chromium, Node and `npm ci` in tests/browser"
        )
        .unwrap();
    };
    let outcome = finish(
        Command::new("node")
            .args(["--test", "workbench.test.js"])
            .current_dir(folder)
            .env("CHROMIUM", browser)
            .env("DOWNTIME", env!("CARGO_BIN_EXE_downtime")),
    );
    assert_eq!(outcome.status, 0, "{}{}", outcome.out, outcome.err);
}
