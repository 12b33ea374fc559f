//! Text: `say`, the reasons of `require`, and the lines that a journal writes by itself.

use super::Lowerer;
use super::value::Value;
use crate::compile::{Narration, Purpose, Shown};
use crate::error::{Result, Span};
use crate::lang::Library;
use crate::lang::ast::{Expr, Piece};
use crate::program::{Operand, Stmt};

/// Words with a gap between each two, and the values that fill the gaps.
struct Sentence {
    words: Vec<String>,
    values: Vec<(Operand, Shown)>,
}

impl Sentence {
    fn new(words: &str) -> Self {
        Sentence { words: vec![words.into()], values: Vec::new() }
    }

    fn write(&mut self, words: &str) {
        self.words.last_mut().into_iter().for_each(|last| last.push_str(words));
    }

    fn show(&mut self, value: &Value) {
        let (operands, kind) = match value {
            Value::Nothing => return,
            Value::One(operand, kind) => (std::slice::from_ref(operand), kind),
            Value::List(list) => (list.items.as_slice(), &list.element),
        };
        for (index, operand) in operands.iter().enumerate() {
            self.write(if index > 0 { ", " } else { "" });
            self.values.push((*operand, kind.shown()));
            self.words.push(String::new());
        }
    }
}

impl Shown {
    pub fn text(self, value: f64, library: &Library) -> String {
        match self {
            Shown::Number => crate::text::significant(value, 6),
            Shown::Truth => if value == 0.0 { "no" } else { "yes" }.into(),
            Shown::Choice => {
                library.choice_names().get(value as usize).map(|name| name.replace('_', " ")).unwrap_or_default()
            }
        }
    }
}

impl<'s> Lowerer<'s> {
    fn quoted_value(&mut self, expr: &'s Expr) -> Result<Value> {
        let outer = std::mem::replace(&mut self.quoting, true);
        let value = self.value(expr, &[]);
        self.quoting = outer;
        value
    }

    pub fn say(&mut self, pieces: &'s [Piece]) -> Result<()> {
        let mut sentence = Sentence::new("");
        let mut compose = |this: &mut Self| {
            pieces.iter().try_for_each(|piece| match piece {
                Piece::Words(words) => {
                    sentence.write(words);
                    Ok(())
                }
                Piece::Value(expr) => this.quoted_value(expr).map(|value| sentence.show(&value)),
            })
        };
        if self.purpose != Purpose::Narrate || self.quoting {
            return self.unreachable(compose);
        }
        compose(self)?;
        self.note(sentence, false);
        Ok(())
    }

    /// A reason is one text for all careers, so it shows the values that are known now and names the rest.
    pub fn reason(&mut self, pieces: &'s [Piece]) -> Result<String> {
        let text = |piece: &'s Piece| match piece {
            Piece::Words(words) => Ok(words.clone()),
            Piece::Value(expr) => {
                let mut sentence = Sentence::new("");
                sentence.show(&self.unreachable(|this| this.quoted_value(expr))?);
                Ok(match sentence.values[..] {
                    [(Operand::Const(value), shown)] => shown.text(value, self.library),
                    _ => format!("`{}`", self.frame().source.slice(expr.span)),
                })
            }
        };
        pieces.iter().map(text).collect()
    }

    pub fn note_roll(&mut self, span: Span, result: &Value) {
        if self.purpose == Purpose::Narrate && result.parts()[0].var().is_some() {
            let mut sentence = Sentence::new(&format!("Rolls {}: ", self.frame().source.slice(span)));
            sentence.show(result);
            sentence.write(".");
            self.note(sentence, true);
        }
    }

    pub fn note_decision(&mut self, name: &str, answer: &Value) {
        if self.purpose == Purpose::Narrate && !self.quoting {
            let mut sentence = Sentence::new(&format!("Decides on {}: ", name.replace('_', " ")));
            sentence.show(answer);
            sentence.write(".");
            self.note(sentence, false);
        }
    }

    pub fn note_words(&mut self, words: impl FnOnce() -> String) {
        if self.purpose == Purpose::Narrate {
            self.note(Sentence::new(&words()), false);
        }
    }

    fn note(&mut self, Sentence { words, values }: Sentence, automatic: bool) {
        let totals = [Library::TIME, Library::MONEY].map(|ledger| Operand::Var(self.ledger(ledger)));
        let (operands, shown): (Vec<Operand>, _) = values.into_iter().unzip();
        let emitted = self.code.emitted;
        self.code.emit(Stmt::Note { id: self.lines.len() as u32, values: [&totals[..], &operands].concat() });
        // A plan that is small enough to run is small enough to replay.
        self.code.emitted = emitted;
        self.lines.push(Narration { step: self.attempt.as_ref().map(|attempt| attempt.step), words, shown, automatic });
    }
}
