//! A rulebook's top level: `use` lines, declarations and their documentation.

use std::sync::Arc;

use super::Parser;
use super::token::Token;
use crate::error::{Result, Source};
use crate::lang::ast::{
    Accepts, AcceptsKind, Body, Declaration, Kind, Name, Param, Piece, Role, RoleLine, Rulebook, Use,
};

pub fn rulebook(name: &str, source: Arc<Source>) -> Result<Rulebook> {
    let mut parser = Parser::new(&source, 0);
    let (mut uses, mut declarations, mut roles) = (Vec::new(), Vec::new(), Vec::new());
    loop {
        parser.skip_lines();
        match parser.peek().0 {
            Token::End => break,
            Token::Word("use") => uses.push(parser.use_line()?),
            Token::Word("role") => roles.push(parser.role_line()?),
            _ => declarations.push(parser.declaration()?),
        }
        parser.end_of_line()?;
    }
    Ok(Rulebook { name: name.into(), doc: opening_doc(&source.text), source, uses, declarations, roles })
}

/// The `##` lines that open a file, if a blank line sets them apart from the first declaration.
fn opening_doc(text: &str) -> String {
    let lines = text.trim_start().lines().map(str::trim);
    let doc: Vec<&str> = lines.clone().map_while(|line| line.strip_prefix("##")).collect();
    if lines.clone().nth(doc.len()).is_none_or(str::is_empty) { paragraphs(&doc) } else { String::new() }
}

/// Joins wrapped lines; an empty `##` starts a new paragraph.
fn paragraphs(lines: &[&str]) -> String {
    let lines: Vec<&str> = lines.iter().map(|line| line.trim()).collect();
    lines.split(|line| line.is_empty()).map(|paragraph| paragraph.join(" ")).collect::<Vec<_>>().join("\n\n")
}

impl Parser<'_> {
    /// The `##` lines right above the next token, if that token starts its line.
    fn doc(&mut self) -> String {
        let start = self.peek().1.start;
        let Some(above) = self.text()[..start].trim_end_matches([' ', '\t']).strip_suffix('\n') else {
            return String::new();
        };
        let mut lines: Vec<&str> = above.rsplit('\n').map_while(|line| line.trim().strip_prefix("##")).collect();
        lines.reverse();
        paragraphs(&lines)
    }

    fn use_line(&mut self) -> Result<Use> {
        self.advance();
        let (token, start) = self.peek();
        let target = match token {
            Token::Quote => match self.quoted()?.as_slice() {
                [Piece::Words(path)] => path.clone(),
                _ => return Err(self.error(self.since(start), "a path cannot hold `{...}`")),
            },
            _ => self.name("a rulebook's name, or a path in quotes")?.text,
        };
        Ok(Use { target, span: self.since(start) })
    }

    fn role_line(&mut self) -> Result<RoleLine> {
        let start = self.advance();
        let word = self.name("a role, such as `item`")?;
        let Some((_, role)) = Role::ALL.into_iter().find(|(name, _)| *name == word.text) else {
            return Err(self
                .error(word.span, format!("there is no role `{}`", word.text))
                .suggest(&word.text, Role::ALL.map(|(name, _)| name)));
        };
        let mut unit = String::new();
        if role == Role::Unit {
            match self.quoted()?.as_slice() {
                [Piece::Words(words)] if !words.trim().is_empty() => unit = words.trim().into(),
                _ => return Err(self.error(self.since(start), "a unit is a word in quotes, such as \"crowns\"")),
            }
        }
        self.expect("=")?;
        let names = self.names(",")?;
        if let [_, second, ..] = &names[..]
            && role.is_single()
        {
            return Err(self.error(second.span, format!("only one name can have the role `{}`", word.text)));
        }
        Ok(RoleLine { role, unit, names })
    }

    fn declaration(&mut self) -> Result<Declaration> {
        let doc = self.doc();
        let start = self.peek().1;
        let replaces = self.eat("replace");
        let is_decision = self.eat("decision");
        let mut keyword = || Kind::ALL.into_iter().find(|kind| self.eat(kind.keyword()));
        let Some(kind) = (if is_decision { Some(Kind::Rule) } else { keyword() }) else {
            let typed = self.peek().1;
            let starts = Kind::ALL.map(Kind::keyword).into_iter().chain(["decision", "use", "replace", "role"]);
            return Err(self.unexpected("a declaration").suggest(self.source.slice(typed), starts));
        };
        if replaces && matches!(kind, Kind::State | Kind::Ledger | Kind::Choice) {
            return Err(self.error(self.since(start), format!("a {} cannot be replaced", kind.keyword())).hint(
                "`replace` takes a rule, a table, a fn or an activity; a scenario sets a state under [character]",
            ));
        }
        let first = self.name(&format!("a name for the {}", kind.keyword()))?;
        let (qualifier, name) =
            if replaces && self.eat(".") { (Some(first.text), self.name("a name")?) } else { (None, first) };
        let mut index = None;
        if matches!(kind, Kind::State | Kind::Ledger) && self.eat("[") {
            index = Some(self.reference()?);
            self.expect("]")?;
        }
        let takes_inputs = matches!(kind, Kind::Rule | Kind::Fn | Kind::Activity);
        let params = if takes_inputs && self.eat("(") { self.params()? } else { Vec::new() };
        let (mut like, mut accepts, mut successes) = (None, None, Vec::new());
        let body = match kind {
            Kind::Ledger => Body::Empty,
            Kind::Rule | Kind::State => {
                accepts = self.accepts()?;
                self.expect("=")?;
                self.skip_lines();
                Body::Value(self.expression()?)
            }
            Kind::Choice => {
                self.expect("=")?;
                self.skip_lines();
                Body::Choices(self.names("|")?)
            }
            Kind::Table => Body::Rows(self.rows()?),
            Kind::Fn | Kind::Activity => {
                loop {
                    if like.is_none() && self.eat_across_lines("like") {
                        like = Some(self.reference()?);
                        // Borrowing inputs is no call, so it must not shift the names of the body's dice.
                        like.iter()
                            .for_each(|like| *self.usage.mentions.entry(like.name.clone()).or_default() = like.ordinal);
                    } else if successes.is_empty() && kind == Kind::Activity && self.eat_across_lines("for") {
                        successes = self.names("or")?;
                    } else {
                        break Body::Statements(self.block()?);
                    }
                }
            }
        };
        let usage = std::mem::take(&mut self.usage);
        let span = self.since(start);
        Ok(Declaration {
            name,
            qualifier,
            doc,
            replaces,
            kind,
            is_decision,
            index,
            params,
            like,
            accepts,
            successes,
            body,
            usage,
            span,
        })
    }

    fn names(&mut self, separator: &str) -> Result<Vec<Name>> {
        let mut names = vec![self.name("a name")?];
        while self.eat_across_lines(separator) {
            self.skip_lines();
            names.push(self.name("a name")?);
        }
        self.refuse_repeats(names.iter())?;
        Ok(names)
    }

    fn refuse_repeats<'n>(&self, mut names: impl Iterator<Item = &'n Name>) -> Result<()> {
        let mut seen = rustc_hash::FxHashSet::default();
        match names.find(|name| !seen.insert(&name.text)) {
            Some(name) => Err(self.error(name.span, format!("`{}` is listed twice", name.text))),
            None => Ok(()),
        }
    }

    fn params(&mut self) -> Result<Vec<Param>> {
        let params = self.separated(")", |parser| {
            let doc = parser.doc();
            let name = parser.name("a name for the input")?;
            let accepts = parser.accepts()?;
            let default = if parser.eat("=") { Some(parser.expression()?) } else { None };
            Ok(Param { name, doc, accepts, default })
        })?;
        self.refuse_repeats(params.iter().map(|param| &param.name))?;
        Ok(params)
    }

    fn accepts(&mut self) -> Result<Option<Accepts>> {
        if !self.eat(":") {
            return Ok(None);
        }
        let start = self.peek().1;
        let whole = self.eat("whole");
        let kind = match self.peek().0 {
            Token::Word(_) if !whole => {
                let before = self.position;
                let choices = self.names("|")?;
                if choices.len() > 1 {
                    AcceptsKind::Choices(choices)
                } else {
                    self.position = before;
                    AcceptsKind::Named(self.reference()?)
                }
            }
            Token::Symbol("=" | "," | ")") if whole => {
                AcceptsKind::Numbers { whole, low: f64::NEG_INFINITY, high: f64::INFINITY }
            }
            _ => self.range().map(|(low, high)| AcceptsKind::Numbers { whole, low, high })?,
        };
        Ok(Some(Accepts { kind, span: self.since(start) }))
    }

    fn bound(&mut self) -> Result<Option<f64>> {
        let negative = self.eat("-");
        match self.peek().0 {
            Token::Number { value, .. } => {
                self.advance();
                Ok(Some(if negative { -value } else { value }))
            }
            _ if negative => Err(self.unexpected("a number")),
            _ => Ok(None),
        }
    }

    /// `3`, `1..5`, `21..` or `..0`.
    pub(super) fn range(&mut self) -> Result<(f64, f64)> {
        let start = self.peek().1;
        let low = self.bound()?;
        if !self.eat("..") {
            return match low {
                Some(only) if !self.at("-") => Ok((only, only)),
                _ => Err(self.unexpected("a number or a range such as `1..5`")),
            };
        }
        let (low, high) = (low.unwrap_or(f64::NEG_INFINITY), self.bound()?.unwrap_or(f64::INFINITY));
        if low > high {
            return Err(self.error(self.since(start), "this range runs backwards"));
        }
        Ok((low, high))
    }
}
