//! Blocks and statements.

use super::Parser;
use super::token::Token;
use crate::error::Result;
use crate::lang::ast::{Assignment, Expr, ExprKind, Name, Operator, Reference, Statement, StatementKind};

const ASSIGNMENTS: [(&str, Option<Operator>); 5] = [
    ("=", None),
    ("+=", Some(Operator::Add)),
    ("-=", Some(Operator::Subtract)),
    ("*=", Some(Operator::Multiply)),
    ("/=", Some(Operator::Divide)),
];

impl Parser<'_> {
    pub(super) fn block(&mut self) -> Result<Vec<Statement>> {
        self.skip_lines();
        let open = self.peek().1;
        self.expect("{")?;
        self.nested(false, |parser| {
            let mut statements = Vec::new();
            loop {
                parser.skip_lines();
                if parser.eat("}") {
                    return Ok(statements);
                }
                let (token, start) = parser.peek();
                if token == Token::End {
                    return Err(parser.error(open, "this `{` is never closed"));
                }
                let kind = parser.statement()?;
                statements.push(Statement { kind, span: parser.since(start) });
                parser.end_of_line()?;
            }
        })
    }

    fn statement(&mut self) -> Result<StatementKind> {
        let before = self.position;
        let keyword = if let Token::Word(word) = self.peek().0 { word } else { "" };
        self.advance();
        Ok(match keyword {
            "let" => self.binding().map(|(name, value)| StatementKind::Let(name, value))?,
            "memory" => self.binding().map(|(name, value)| StatementKind::Memory(name, value))?,
            "if" => self.branches()?,
            "while" => StatementKind::While(self.expression()?, self.block()?),
            "loop" => StatementKind::Loop(self.block()?),
            "repeat" => StatementKind::Repeat(self.expression()?, self.block()?),
            "for" => {
                let name = self.name("a name for each element")?;
                self.expect("in")?;
                StatementKind::For(name, self.expression()?, self.block()?)
            }
            "break" => StatementKind::Break,
            "continue" => StatementKind::Continue,
            "return" if matches!(self.peek().0, Token::LineBreak | Token::Symbol("}" | ";")) => {
                StatementKind::Return(None)
            }
            "return" => StatementKind::Return(Some(self.expression()?)),
            "end" => {
                let outcome = self.expression()?;
                if let ExprKind::Name(reference) = &outcome.kind {
                    self.usage.outcomes.push(reference.name.clone());
                }
                StatementKind::End(outcome)
            }
            // A word that follows tells it from a variable or a `fn` called `quit`.
            "quit" if matches!(self.peek().0, Token::Word(_)) => {
                let outcome = self.name("an outcome")?;
                self.usage.outcomes.push(outcome.text.clone());
                StatementKind::Quit(outcome)
            }
            "require" => {
                let condition = self.expression()?;
                if !self.eat(",") {
                    return Err(self.unexpected("a comma and the reason, in quotes"));
                }
                self.skip_lines();
                StatementKind::Require(condition, self.quoted()?)
            }
            "say" => StatementKind::Say(self.quoted()?),
            _ => {
                self.position = before;
                self.assignment_or_call()?
            }
        })
    }

    fn binding(&mut self) -> Result<(Name, Expr)> {
        let name = self.name("a name for the variable")?;
        self.expect("=")?;
        self.skip_lines();
        Ok((name, self.expression()?))
    }

    fn branches(&mut self) -> Result<StatementKind> {
        let mut arms = Vec::new();
        loop {
            arms.push((self.expression()?, self.block()?));
            if !self.eat_across_lines("else") {
                return Ok(StatementKind::If(arms, Vec::new()));
            }
            if !self.eat("if") {
                return Ok(StatementKind::If(arms, self.block()?));
            }
        }
    }

    fn assignment_or_call(&mut self) -> Result<StatementKind> {
        let value = self.expression()?;
        let assignment = ASSIGNMENTS.iter().find(|(symbol, _)| self.eat(symbol));
        match (value.kind, assignment) {
            (kind, Some((_, operator))) => {
                let (target, key) = assignable(kind).ok_or_else(|| {
                    self.error(value.span, "only a variable, a state or a ledger can be given a value")
                })?;
                self.usage.assigned.insert(target.name.clone());
                self.skip_lines();
                Ok(StatementKind::Assign(Assignment { target, key, operator: *operator, value: self.expression()? }))
            }
            (kind @ ExprKind::Call(..), None) => Ok(StatementKind::Call(Expr { kind, span: value.span })),
            (ExprKind::Name(word), None) => Err(self
                .error(value.span, format!("`{}` does not start a statement", word.name))
                .suggest(&word.name, super::RESERVED)
                .hint("a call needs its brackets, and a result needs `return`")),
            _ => Err(self
                .error(value.span, "this value is worked out and then not used")
                .hint("put `return` before it, or give it to a name")),
        }
    }
}

/// The name and the key in `name` or `name[key]`.
fn assignable(kind: ExprKind) -> Option<(Reference, Option<Expr>)> {
    match kind {
        ExprKind::Name(name) => Some((name, None)),
        ExprKind::Index(indexed, mut keys, None) if keys.len() == 1 => match indexed.kind {
            ExprKind::Name(name) => Some((name, keys.pop())),
            _ => None,
        },
        _ => None,
    }
}
