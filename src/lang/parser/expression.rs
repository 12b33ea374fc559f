//! Expressions, from the loosest operator to the tightest.

use super::Parser;
use super::token::Token;
use crate::error::Result;
use crate::lang::ast::{Argument, Expr, ExprKind, Operator, Piece};

type Operators = &'static [(&'static str, Operator)];

const COMPARISONS: Operators = &[
    ("==", Operator::Equal),
    ("!=", Operator::NotEqual),
    ("<", Operator::Less),
    ("<=", Operator::AtMost),
    (">", Operator::Greater),
    (">=", Operator::AtLeast),
];
const SUMS: Operators = &[("+", Operator::Add), ("-", Operator::Subtract)];
const PRODUCTS: Operators =
    &[("*", Operator::Multiply), ("/", Operator::Divide), ("//", Operator::FloorDivide), ("mod", Operator::Modulo)];

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Result<Expr> {
        self.chain(&[("or", Operator::Or)], |parser| parser.chain(&[("and", Operator::And)], Self::negation))
    }

    fn chain(&mut self, operators: Operators, operand: impl Fn(&mut Self) -> Result<Expr>) -> Result<Expr> {
        let first = operand(self)?;
        let mut rest = Vec::new();
        while let Some((_, operator)) = operators.iter().find(|(symbol, _)| self.eat(symbol)) {
            self.skip_lines();
            rest.push((*operator, operand(self)?));
        }
        let span = self.since(first.span);
        if rest.len() > 1 && operators == COMPARISONS {
            return Err(self.error(span, "comparisons cannot be chained").hint("join two of them with `and`"));
        }
        Ok(if rest.is_empty() { first } else { Expr { kind: ExprKind::Chain(Box::new(first), rest), span } })
    }

    fn negation(&mut self) -> Result<Expr> {
        if self.at("not") {
            return self.prefixed(Self::negation, ExprKind::Not);
        }
        self.chain(COMPARISONS, |parser| parser.chain(SUMS, |parser| parser.chain(PRODUCTS, Self::signed)))
    }

    fn prefixed(&mut self, operand: fn(&mut Self) -> Result<Expr>, kind: fn(Box<Expr>) -> ExprKind) -> Result<Expr> {
        let start = self.advance();
        self.skip_lines();
        let operand = self.nested(self.in_brackets, operand)?;
        Ok(Expr { kind: kind(Box::new(operand)), span: self.since(start) })
    }

    fn signed(&mut self) -> Result<Expr> {
        if self.at("-") {
            return self.prefixed(Self::signed, ExprKind::Negate);
        }
        // Players write a bonus as `+5`.
        self.eat("+");
        let base = self.indexed()?;
        if !self.eat("^") {
            return Ok(base);
        }
        self.skip_lines();
        let exponent = self.nested(self.in_brackets, Self::signed)?;
        let span = self.since(base.span);
        Ok(Expr { kind: ExprKind::Chain(Box::new(base), vec![(Operator::Power, exponent)]), span })
    }

    fn indexed(&mut self) -> Result<Expr> {
        let mut value = self.atom()?;
        // A table of lists takes two look-ups, and nothing takes more.
        for _ in 0..2 {
            if self.eat("[") {
                if self.at("]") {
                    return Err(self.unexpected("a value"));
                }
                let keys = self.separated("]", Self::expression)?;
                let field = if self.eat(".") { Some(self.name("the name of a field")?) } else { None };
                let span = self.since(value.span);
                value = Expr { kind: ExprKind::Index(Box::new(value), keys, field), span };
            }
        }
        Ok(value)
    }

    fn enclosed(&mut self, close: &str) -> Result<Expr> {
        self.nested(true, |parser| {
            let value = parser.expression()?;
            parser.expect(close)?;
            Ok(value)
        })
    }

    pub(super) fn parenthesised(&mut self) -> Result<Expr> {
        let start = self.peek().1;
        self.expect("(")?;
        let inner = self.enclosed(")")?;
        Ok(Expr { kind: inner.kind, span: self.since(start) })
    }

    fn atom(&mut self) -> Result<Expr> {
        let (token, start) = self.peek();
        let kind = match token {
            Token::Die => return self.dice(None),
            Token::Symbol("(") => {
                let value = self.parenthesised()?;
                return self.maybe_dice(value);
            }
            Token::Number { value, percent } => {
                self.advance();
                return self.maybe_dice(Expr { kind: ExprKind::Number { value, percent }, span: start });
            }
            Token::Symbol("[") => {
                self.advance();
                ExprKind::List(self.separated("]", Self::expression)?)
            }
            Token::Word(word @ ("true" | "false")) => {
                self.advance();
                ExprKind::Truth(word == "true")
            }
            Token::Word("if") => self.nested(self.in_brackets, Self::conditional)?,
            Token::Word(word) if !super::RESERVED.contains(&word) => {
                let reference = self.reference()?;
                if self.eat("(") {
                    ExprKind::Call(reference, self.separated(")", Self::argument)?)
                } else {
                    ExprKind::Name(reference)
                }
            }
            _ => return Err(self.unexpected("a value")),
        };
        Ok(Expr { kind, span: self.since(start) })
    }

    /// `count` is a number of dice if a `d` touches it.
    fn maybe_dice(&mut self, count: Expr) -> Result<Expr> {
        let (token, span) = self.peek();
        if token == Token::Die && span.start == self.position { self.dice(Some(count)) } else { Ok(count) }
    }

    fn argument(&mut self) -> Result<Argument> {
        let before = self.position;
        let name = match self.peek().0 {
            Token::Word(_) => self.name("").ok().filter(|_| self.eat("=")),
            _ => None,
        };
        if name.is_none() {
            self.position = before;
        }
        Ok(Argument { name, value: self.expression()? })
    }

    fn conditional(&mut self) -> Result<ExprKind> {
        let mut arms = Vec::new();
        while self.eat("if") {
            let condition = self.expression()?;
            self.expect("{")?;
            arms.push((condition, self.enclosed("}")?));
            if !self.eat_across_lines("else") {
                return Err(self
                    .unexpected("`else`")
                    .hint("an `if` that gives a value needs one for the other case too"));
            }
        }
        self.expect("{")?;
        Ok(ExprKind::If(arms, Box::new(self.enclosed("}")?)))
    }

    /// `"Rolls {roll}."`; a backslash makes the next character plain.
    pub(super) fn quoted(&mut self) -> Result<Vec<Piece>> {
        let (Token::Quote, start) = self.peek() else { return Err(self.unexpected("text in double quotes")) };
        self.advance();
        let mut pieces = Vec::new();
        let mut words = String::new();
        let mut escaped = false;
        while let Some(character) = self.text()[self.position..].chars().next().filter(|c| *c != '\n') {
            self.position += character.len_utf8();
            match character {
                _ if std::mem::take(&mut escaped) => words.push(character),
                '\\' => escaped = true,
                '{' => {
                    pieces.push(Piece::Words(std::mem::take(&mut words)));
                    pieces.push(Piece::Value(self.enclosed("}")?));
                }
                '"' => {
                    pieces.push(Piece::Words(words));
                    return Ok(pieces);
                }
                _ => words.push(character),
            }
        }
        Err(self.error(self.since(start), "this text has no closing straight quote (\")"))
    }
}
