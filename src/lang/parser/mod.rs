//! A recursive-descent parser whose methods mirror the grammar. This file holds the cursor that they share.

mod declaration;
mod dice;
mod expression;
mod statement;
mod table;
mod token;

use std::sync::Arc;

use super::ast::{Expr, Name, Reference, Usage};
use super::commas;
use crate::error::{Error, Result, Source, Span};
use token::Token;

pub use declaration::rulebook;

const MAX_NESTING: usize = 64;

const RESERVED: [&str; 21] = [
    "let", "if", "else", "while", "loop", "repeat", "for", "in", "break", "continue", "return", "end", "require",
    "memory", "say", "and", "or", "not", "mod", "true", "false",
];

/// Parses all of `source` from byte `start` on as one expression, or as several with commas between them.
pub fn expressions(source: &Arc<Source>, start: usize) -> Result<(Vec<Expr>, Usage)> {
    let mut parser = Parser::new(source, start);
    parser.in_brackets = true;
    let (mut values, mut commas) = (vec![parser.expression()?], Vec::new());
    while parser.at(",") {
        commas.push(parser.advance().start);
        values.push(parser.expression()?);
    }
    parser.refuse_split_number(&commas)?;
    match parser.peek().0 {
        Token::End => Ok((values, parser.usage)),
        _ => Err(parser.unexpected("an operator or the end of the value")),
    }
}

/// Whether `text` can stand in a formula as a name.
pub fn is_name(text: &str) -> bool {
    matches!(token::next(text, 0, false).0, Token::Word(word) if word == text && !RESERVED.contains(&word))
}

/// Where the word `per` splits the text from byte `start` on into two expressions, if it does.
pub fn per(source: &Arc<Source>, start: usize) -> Option<Span> {
    let mut parser = Parser::new(source, start);
    parser.in_brackets = true;
    parser.expression().ok()?;
    parser.at("per").then(|| parser.advance())
}

struct Parser<'s> {
    source: &'s Arc<Source>,
    /// The end of the last token taken.
    position: usize,
    /// Inside `()` and `[]` a line break means nothing.
    in_brackets: bool,
    depth: usize,
    usage: Usage,
    /// The last token looked at, by the position and bracket state that it was read from.
    peeked: Option<((usize, bool), (Token<'s>, Span))>,
}

impl<'s> Parser<'s> {
    fn new(source: &'s Arc<Source>, position: usize) -> Self {
        Self { source, position, in_brackets: false, depth: 0, usage: Usage::default(), peeked: None }
    }

    fn text(&self) -> &'s str {
        &self.source.text
    }

    fn peek(&mut self) -> (Token<'s>, Span) {
        let from = (self.position, self.in_brackets);
        match self.peeked {
            Some((cached, token)) if cached == from => token,
            _ => self.peeked.insert((from, token::next(self.text(), from.0, from.1))).1,
        }
    }

    fn advance(&mut self) -> Span {
        let span = self.peek().1;
        self.position = span.end;
        span
    }

    /// Whether the next token is this symbol or word.
    fn at(&mut self, text: &str) -> bool {
        matches!(self.peek().0, Token::Symbol(found) | Token::Word(found) if found == text)
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.at(text);
        if found {
            self.advance();
        }
        found
    }

    /// Like [`Self::eat`], but also looks past line breaks.
    fn eat_across_lines(&mut self, text: &str) -> bool {
        let before = self.position;
        self.skip_lines();
        let found = self.eat(text);
        if !found {
            self.position = before;
        }
        found
    }

    fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.unexpected(&format!("`{text}`"))) }
    }

    fn skip_lines(&mut self) {
        while self.peek().0 == Token::LineBreak {
            self.advance();
        }
    }

    fn end_of_line(&mut self) -> Result<()> {
        let ended = matches!(self.peek().0, Token::LineBreak | Token::End | Token::Symbol("}")) || self.eat(";");
        if ended { Ok(()) } else { Err(self.unexpected("the end of the line")) }
    }

    fn since(&self, start: Span) -> Span {
        Span { start: start.start, end: self.position.max(start.start) }
    }

    fn error(&self, span: Span, message: impl Into<String>) -> Error {
        self.source.place(span).error(message)
    }

    fn unexpected(&mut self, wanted: &str) -> Error {
        let (token, span) = self.peek();
        if token == Token::Symbol(",")
            && let Some(number) = commas::grouped_number(self.text(), span.start)
        {
            return commas::thousands_error(self.source.place(number));
        }
        let found = match token {
            Token::End => "nothing more".into(),
            Token::LineBreak => "the end of the line".into(),
            Token::Stray(character) => format!("the character `{character}` (U+{:04X})", u32::from(character)),
            _ => format!("`{}`", self.source.slice(span)),
        };
        let error = self.error(span, format!("expected {wanted}, but found {found}"));
        match token {
            Token::Stray('“' | '”' | '„' | '‘' | '’' | '\'') => {
                error.hint("text goes between straight double quotes: \"...\"")
            }
            Token::Stray('%') => error.hint("a percentage is written `50%`, with no space; a remainder is `a mod b`"),
            Token::Stray('&' | '|' | '!') | Token::Symbol("|") => {
                error.hint("conditions use the words `and`, `or` and `not`")
            }
            Token::Symbol("=") => error.hint("a comparison is written `==`"),
            _ => error,
        }
    }

    fn name(&mut self, of_what: &str) -> Result<Name> {
        match self.peek() {
            (Token::Word(text), span) if !RESERVED.contains(&text) => {
                self.advance();
                Ok(Name { text: text.into(), span })
            }
            _ => Err(self.unexpected(of_what)),
        }
    }

    fn reference(&mut self) -> Result<Reference> {
        let first = self.name("a name")?;
        let (mut qualifier, mut name) = (None::<String>, first.text);
        while self.eat(".") {
            let outer = std::mem::replace(&mut name, self.name("a name")?.text);
            let qualifier = qualifier.get_or_insert_default();
            qualifier.extend([if qualifier.is_empty() { "" } else { "." }, &outer]);
        }
        let mentions = self.usage.mentions.entry(name.clone()).or_default();
        *mentions += 1;
        let ordinal = *mentions - 1;
        Ok(Reference { qualifier, name, ordinal, span: self.since(first.span) })
    }

    /// Runs `inner` one level deeper, refusing text that could overflow the stack.
    fn nested<T>(&mut self, in_brackets: bool, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_NESTING {
            let span = self.peek().1;
            return Err(self.error(span, format!("this is nested more than {MAX_NESTING} deep, which is the limit")));
        }
        let outside = std::mem::replace(&mut self.in_brackets, in_brackets);
        self.depth += 1;
        let result = inner(self);
        self.depth -= 1;
        self.in_brackets = outside;
        result
    }

    /// Items with commas between them, after an opening bracket and up to `close`.
    fn separated<T>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.nested(true, |parser| {
            let (mut items, mut commas) = (Vec::new(), Vec::new());
            while !parser.eat(close) {
                items.push(item(parser)?);
                if parser.at(",") {
                    commas.push(parser.advance().start);
                } else if !parser.at(close) {
                    return Err(parser.unexpected(&format!("`,` or `{close}`")));
                }
            }
            parser.refuse_split_number(&commas)?;
            Ok(items)
        })
    }

    fn refuse_split_number(&self, commas: &[usize]) -> Result<()> {
        match commas::split_number(self.text(), commas) {
            Some(number) => Err(commas::thousands_error(self.source.place(number))),
            None => Ok(()),
        }
    }
}
