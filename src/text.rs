//! Numbers and lists in words, for messages and reports.

/// `text` with control characters, which could drive a terminal or break an SVG, made harmless.
pub fn printable(text: &str) -> String {
    let harmless = |character: char| match character {
        '\t' | '\n' | '\r' => ' ',
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}' => '\u{fffd}',
        _ if character.is_control() => '\u{fffd}',
        _ => character,
    };
    text.chars().map(harmless).collect()
}

/// "a, b or c".
pub fn list<S: AsRef<str>>(items: impl IntoIterator<Item = S>, last_word: &str) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.as_ref().to_owned()).collect();
    match items.split_last() {
        None => String::new(),
        Some((only, [])) => only.clone(),
        Some((last, rest)) => format!("{} {last_word} {last}", rest.join(", ")),
    }
}

pub fn quoted_list<S: AsRef<str>>(items: impl IntoIterator<Item = S>, last_word: &str) -> String {
    list(items.into_iter().map(|item| format!("`{}`", item.as_ref())), last_word)
}

/// `value` to so many decimals, with thousands marked: "12,345.60".
pub fn fixed(value: f64, decimals: usize) -> String {
    if value.is_infinite() {
        return if value > 0.0 { "unlimited" } else { "-unlimited" }.into();
    }
    if value.abs() >= 1e18 {
        return format!("{value:.3e}");
    }
    let digits = format!("{:.decimals$}", value.abs());
    let whole = digits.find('.').unwrap_or(digits.len());
    let negative = value < 0.0 && digits.bytes().any(|digit| (b'1'..=b'9').contains(&digit));
    let mut text = String::from(if negative { "-" } else { "" });
    for (index, digit) in digits.char_indices() {
        if index > 0 && index < whole && (whole - index).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// `value` to at most `digits` significant digits (but every whole one), without trailing zeros.
pub fn significant(value: f64, digits: i32) -> String {
    let decimals = if value == 0.0 { 0 } else { digits - 1 - value.abs().log10().floor().clamp(-99.0, 99.0) as i32 };
    if decimals > 14 {
        let rounded = format!("{value:.*e}", digits as usize - 1).parse().unwrap_or(value);
        return format!("{rounded:e}");
    }
    let text = fixed(value, decimals.max(0) as usize);
    if text.contains('.') && !text.contains('e') {
        text.trim_end_matches('0').trim_end_matches('.').into()
    } else {
        text
    }
}

/// A number as a person would say it: "1,500", "187.5", "0.333333".
pub fn number(value: f64) -> String {
    significant(value, 6)
}

/// A number as the language would read it back: "1500", "0.3".
pub fn literal(value: f64) -> String {
    if (1e18..f64::INFINITY).contains(&value.abs()) {
        format!("{value:e}")
    } else {
        significant(value, 12).replace(',', "")
    }
}

/// "1 career", "2,000 careers".
pub fn count(amount: u64, noun: &str) -> String {
    format!("{} {noun}{}", fixed(amount as f64, 0), if amount == 1 { "" } else { "s" })
}

pub fn capitalised(text: &str) -> String {
    let mut characters = text.chars();
    characters.next().map(|first| first.to_uppercase().chain(characters).collect()).unwrap_or_default()
}

/// To so many significant digits, also where that turns whole digits into zeros.
pub fn rough(value: f64, digits: i32) -> String {
    significant(format!("{value:.*e}", digits as usize - 1).parse().unwrap_or(value), digits)
}
