//! Reads one token at a time. Dice and quoted text are only recognised here; the parser reads their insides.

use winnow::ascii::digit1;
use winnow::combinator::{alt, opt};
use winnow::error::EmptyError;
use winnow::prelude::*;
use winnow::token::{one_of, take_while};

use crate::error::Span;

pub type Scanned<T> = Result<T, EmptyError>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token<'s> {
    Number {
        value: f64,
        percent: bool,
    },
    Word(&'s str),
    Symbol(&'static str),
    /// The `d` of a roll.
    Die,
    Quote,
    LineBreak,
    End,
    Stray(char),
}

/// Longest first.
const SYMBOLS: [&str; 28] = [
    "==", "!=", "<=", ">=", "+=", "-=", "*=", "/=", "//", "..", "=", "<", ">", "+", "-", "*", "/", "^", "(", ")", "[",
    "]", "{", "}", ",", ":", ".", ";",
];

/// What printed books write, and what it means.
const TYPESET: [(char, &str); 8] =
    [('−', "-"), ('–', "-"), ('×', "*"), ('÷', "/"), ('≤', "<="), ('≥', ">="), ('≠', "!="), ('|', "|")];

pub fn next(text: &str, position: usize, skip_line_breaks: bool) -> (Token<'_>, Span) {
    let mut rest = &text[position..];
    loop {
        rest = rest.trim_start_matches(|c: char| c.is_whitespace() && (c != '\n' || skip_line_breaks));
        if !rest.starts_with('#') {
            break;
        }
        rest = &rest[rest.find('\n').unwrap_or(rest.len())..];
    }
    let start = text.len() - rest.len();
    let token = token(&mut rest);
    (token, Span { start, end: text.len() - rest.len() })
}

pub fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn token<'s>(rest: &mut &'s str) -> Token<'s> {
    let text = *rest;
    let Some(first) = text.chars().next() else { return Token::End };
    let after_first = &text[first.len_utf8()..];
    if let Ok(Some(number)) = opt(number).parse_next(rest) {
        return number;
    }
    let (token, length) =
        if matches!(first, 'd' | 'D') && after_first.starts_with(|c: char| c.is_ascii_digit() || "%(".contains(c)) {
            (Token::Die, 1)
        } else if first.is_alphabetic() || first == '_' {
            let length = text.find(|c| !is_word_character(c)).unwrap_or(text.len());
            (Token::Word(&text[..length]), length)
        } else if let Some(symbol) = SYMBOLS.iter().find(|symbol| text.starts_with(**symbol)) {
            (Token::Symbol(symbol), symbol.len())
        } else {
            let token = match (first, TYPESET.iter().find(|(printed, _)| *printed == first)) {
                (_, Some((_, meaning))) => Token::Symbol(meaning),
                ('"', _) => Token::Quote,
                ('\n', _) => Token::LineBreak,
                _ => Token::Stray(first),
            };
            (token, first.len_utf8())
        };
    *rest = &text[length..];
    token
}

/// `12_000`.
pub fn digits<'s>(input: &mut &'s str) -> Scanned<&'s str> {
    (digit1, take_while(0.., ('0'..='9', '_'))).take().parse_next(input)
}

fn number<'s>(input: &mut &'s str) -> Scanned<Token<'s>> {
    let mantissa = alt(((digits, opt(('.', digits))).void(), ('.', digits).void()));
    let exponent = (one_of(['e', 'E']), opt(one_of(['+', '-'])), digit1);
    let written = (mantissa, opt(exponent)).take();
    let (value, percent) =
        (written.verify_map(|text: &str| text.replace('_', "").parse::<f64>().ok()), opt('%')).parse_next(input)?;
    Ok(Token::Number { value: if percent.is_some() { value / 100.0 } else { value }, percent: percent.is_some() })
}
