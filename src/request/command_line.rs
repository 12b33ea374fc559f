//! The command line that stands for a request. Each field is the flag of the same name.

use serde_json::Value;

use super::Request;

/// Whose rules for quoting to follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shell {
    /// `sh`, `bash`, `zsh` and their kin.
    Posix,
    /// `fish`.
    Fish,
    /// PowerShell, on any platform.
    PowerShell,
    /// The Command Prompt of Windows.
    Cmd,
}

/// The fields that stand on the command line without a flag.
const ARGUMENTS: [&str; 3] = ["target", "expression", "file"];

impl Shell {
    /// The one that `SHELL` names. Windows has no such variable, and only its Command Prompt sets `PROMPT`.
    pub fn of_user() -> Self {
        let path = std::env::var("SHELL").unwrap_or_default();
        match std::path::Path::new(&path).file_stem().and_then(|name| name.to_str()) {
            Some("fish") => Shell::Fish,
            Some("pwsh" | "powershell") => Shell::PowerShell,
            None if cfg!(windows) && std::env::var_os("PROMPT").is_some() => Shell::Cmd,
            None if cfg!(windows) => Shell::PowerShell,
            _ => Shell::Posix,
        }
    }

    /// `word` as it must be typed to arrive unchanged.
    pub fn quote(self, word: &str) -> String {
        let harmless = match self {
            Shell::Posix | Shell::Fish => "-_=.,:/%+@",
            Shell::PowerShell => "-_=.:/%+\\",
            Shell::Cmd => "-_=.,:/+@\\",
        };
        let is_plain = word.chars().all(|character| character.is_alphanumeric() || harmless.contains(character));
        // `zsh` expands a leading `=`, and `fish` a leading `%`.
        if is_plain && !word.is_empty() && !word.starts_with(['=', '%']) {
            return word.into();
        }
        match self {
            Shell::Posix => format!("'{}'", word.replace('\'', r"'\''")),
            Shell::Fish => format!("'{}'", word.replace('\\', r"\\").replace('\'', r"\'")),
            // It takes curly quotes for straight ones.
            Shell::PowerShell => {
                let doubled = "'\u{2018}\u{2019}\u{201a}\u{201b}"
                    .chars()
                    .fold(word.to_owned(), |word, quote| word.replace(quote, &format!("{quote}{quote}")));
                format!("'{doubled}'")
            }
            // Backslashes count double before a quote. `%` is left, since one that names no variable stays as it is.
            Shell::Cmd => {
                let guard = |part: &str| format!("{part}{}", &part[part.trim_end_matches('\\').len()..]);
                format!("\"{}\"", word.split('"').map(guard).collect::<Vec<_>>().join("\"\""))
            }
        }
    }
}

/// `--max-rounds` for `max_rounds`.
pub fn flag(field: &str) -> Option<String> {
    (!ARGUMENTS.contains(&field)).then(|| format!("--{}", field.replace('_', "-")))
}

fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Number(number) if number.is_f64() => number.as_f64().unwrap_or_default().to_string(),
        other => other.to_string(),
    }
}

impl Request {
    /// The arguments of the command that asks the same.
    pub fn to_words(&self) -> Vec<String> {
        let json = self.to_json();
        let (mut words, mut last) = (vec![text(&json["kind"])], Vec::new());
        for (field, value) in json.as_object().into_iter().flatten().filter(|(field, _)| *field != "kind") {
            for value in value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice) {
                let word = text(value);
                match flag(field) {
                    None if word.starts_with('-') => last = vec!["--".into(), word],
                    None => words.push(word),
                    Some(flag) if *value == true => words.push(flag),
                    Some(flag) if word.starts_with('-') => words.push(format!("{flag}={word}")),
                    Some(flag) => words.extend([flag, word]),
                }
            }
        }
        words.extend(last);
        words
    }

    /// That command, to be pasted into this shell.
    pub fn command_line(&self, shell: Shell) -> String {
        self.to_words().iter().fold("downtime".into(), |line, word| format!("{line} {}", shell.quote(word)))
    }
}
