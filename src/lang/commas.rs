//! Commas that separate values, and those that were meant to mark thousands, as in `min(price, 2,000)`.

use crate::error::{Error, Place, Span};

/// The number around the comma at this byte, if the comma stands where a thousands mark would.
pub fn grouped_number(text: &str, comma: usize) -> Option<Span> {
    let before = text[..comma].trim_end_matches(|character: char| character.is_ascii_digit());
    let (first_group, follows_a_group) = (&text[before.len()..comma], before.ends_with(','));
    let is_part_of_a_word = before.ends_with(|character: char| character.is_alphabetic() || character == '_');
    let is_fraction = before.ends_with('.') && !before.ends_with("..");
    let starts_a_number = (1..=3).contains(&first_group.len()) && (follows_a_group || !first_group.starts_with('0'));
    let mut end = comma;
    while text[end..].starts_with(',') && text[end + 1..].bytes().take_while(u8::is_ascii_digit).count() == 3 {
        end += 4;
    }
    (starts_a_number && !is_part_of_a_word && !is_fraction && end > comma).then_some(Span { start: before.len(), end })
}

/// Of the commas between the values of one list, a number that one of them splits by mistake.
///
/// `[100,200,300]` is a list. A comma gives itself away by a 0 after it, or by lacking the space that others have.
pub fn split_number(text: &str, commas: &[usize]) -> Option<Span> {
    let any_has_a_space = commas.iter().any(|comma| text[comma + 1..].starts_with(char::is_whitespace));
    let suspects = commas.iter().filter(|comma| any_has_a_space || text[**comma + 1..].starts_with('0'));
    { suspects }.find_map(|comma| grouped_number(text, *comma))
}

pub fn thousands_error(number: Place) -> Error {
    let typed = number.text();
    number.error(format!("the comma in `{typed}` cannot mark thousands here")).hint(format!(
        "write `{}` or `{}` for one number, or put a space after the comma for several",
        typed.replace(',', "_"),
        typed.replace(',', "")
    ))
}
