//! The order of imports, read from the source.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::harness::{ROOT, files};

fn sources(path: &Path) -> Vec<PathBuf> {
    if path.is_dir() {
        return files(path).iter().flat_map(|inner| sources(inner)).collect();
    }
    Vec::from_iter([path.with_extension("rs")].into_iter().filter(|file| file.is_file()))
}

/// The code of a module, without its comments and its tests.
fn code(module: &str) -> Vec<(PathBuf, String)> {
    let read = |path: PathBuf| {
        let text = std::fs::read_to_string(&path).unwrap();
        let lines = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
        (path, lines.filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n"))
    };
    let all = sources(&Path::new(ROOT).join("src").join(module));
    all.into_iter().filter(|path| !path.parent().unwrap().ends_with("tests")).map(read).collect()
}

/// The names that follow `prefix`, also in braces.
fn names_after(prefix: &str, text: &str) -> BTreeSet<String> {
    let name = |text: &str| {
        text.trim_start().chars().take_while(|letter| letter.is_alphanumeric() || *letter == '_').collect()
    };
    let names = |rest: &str| match rest.strip_prefix('{') {
        Some(list) => list.split('}').next().unwrap().split(',').map(name).collect(),
        None => vec![name(rest)],
    };
    text.split(prefix).skip(1).flat_map(names).collect()
}

fn modules_in(file: &str) -> Vec<String> {
    let text = std::fs::read_to_string(Path::new(ROOT).join("src").join(file)).unwrap();
    let declared =
        text.lines().filter_map(|line| line.trim_start_matches("pub ").strip_prefix("mod ")?.strip_suffix(';'));
    declared.filter(|name| !["tests", "testing", "fuzz"].contains(name)).map(String::from).collect()
}

#[test]
fn each_module_imports_only_from_those_above_it() {
    let order = modules_in("lib.rs");
    assert!(order.len() > 15);
    for (position, module) in order.iter().enumerate() {
        for (path, text) in code(module) {
            for used in names_after("crate::", &text) {
                assert!(order[..=position].contains(&used), "{} imports `{used}`", path.display());
            }
        }
    }
}

#[test]
fn the_architecture_page_lists_the_modules_in_that_order() {
    let page = std::fs::read_to_string(format!("{ROOT}/docs/architecture.md")).unwrap();
    let table = page.split("\n\n").find(|part| part.starts_with("| Module")).unwrap();
    let first_cells = table.lines().map(|row| row.split('|').nth(1).unwrap());
    let listed: Vec<&str> = first_cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).collect();
    assert_eq!(listed, modules_in("lib.rs"));
}

#[test]
fn the_parts_of_these_modules_have_no_cycle() {
    for folder in ["engine/batch", "stats", "study", "web", "cli"] {
        let mut imports: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
        for part in modules_in(&format!("{folder}/mod.rs")) {
            let text: String = code(&format!("{folder}/{part}")).into_iter().map(|(_, text)| text).collect();
            let full_path = format!("crate::{}::", folder.replace('/', "::"));
            imports.insert(part, &names_after("super::", &text) | &names_after(&full_path, &text));
        }
        while let Some(leaf) =
            imports.keys().find(|part| !imports[*part].iter().any(|used| used != *part && imports.contains_key(used)))
        {
            imports.remove(&leaf.clone());
        }
        assert!(imports.is_empty(), "a cycle in {folder}: {imports:?}");
    }
}

#[test]
fn only_the_command_line_speaks_of_flags() {
    for module in modules_in("lib.rs").iter().filter(|module| !["cli", "request"].contains(&module.as_str())) {
        for (path, text) in code(module) {
            let has_flag =
                text.split("--").skip(1).any(|rest| rest.starts_with(|letter: char| letter.is_ascii_lowercase()));
            assert!(!has_flag && !text.contains("`downtime "), "{} speaks of the command line", path.display());
        }
    }
}
