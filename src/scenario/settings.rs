//! `NAME=VALUE`: finding the rule, state or input that a name means, and giving it a value.

use std::sync::Arc;

use super::{Adjustable, Choice, Scenario};
use crate::error::{Error, Result};
use crate::lang::ast::{Accepts, AcceptsKind, Body, Expr, ExprKind, Kind, Param};
use crate::lang::{Formula, ItemId, Scale, Version};
use crate::text::quoted_list;

/// Something that a scenario can give a value to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Setting {
    /// A rule or a state.
    Item(ItemId),
    Input {
        step: usize,
        name: String,
    },
    /// What a step earns for an outcome. `name` is `earn.OUTCOME`.
    Earning {
        step: usize,
        name: String,
    },
}

const EARN: &str = "earn.";

impl Scenario {
    /// Applies `NAME=VALUE`, where the name is a rule's, a state's or an input's.
    pub fn set(&mut self, assignment: &str) -> Result<()> {
        self.set_all("set", [assignment])
    }

    /// Applies each `NAME=VALUE` to those of `scenarios` that have such a setting. At least one must.
    pub(crate) fn set_where_known(scenarios: &mut [&mut Scenario], assignments: &[String]) -> Result<()> {
        let knows = |scenario: &Scenario, assignment: &str| {
            scenario.has_setting(assignment.split('=').next().unwrap_or_default().trim())
        };
        if let Some(stray) =
            assignments.iter().find(|assignment| !scenarios.iter().any(|scenario| knows(scenario, assignment)))
        {
            scenarios[0].set(stray)?;
        }
        scenarios.iter_mut().try_for_each(|scenario| {
            let known: Vec<&str> =
                assignments.iter().map(String::as_str).filter(|assignment| knows(scenario, assignment)).collect();
            scenario.set_all("set", known)
        })
    }

    pub(crate) fn step_inputs(&self, step: usize) -> Vec<(&Param, Version<'_>)> {
        self.library.inputs(self.library.latest(self.plan[step].activity)).unwrap_or_default()
    }

    /// Every input, state and rule that can be set.
    pub(crate) fn all_settings(&self) -> Vec<Setting> {
        let inputs = (0..self.plan.len()).flat_map(|step| {
            self.step_inputs(step)
                .into_iter()
                .map(move |(param, _)| Setting::Input { step, name: param.name.text.clone() })
        });
        let earnings = self.plan.iter().enumerate().flat_map(|(index, step)| {
            step.earn
                .iter()
                .map(move |((outcome, _), _)| Setting::Earning { step: index, name: format!("{EARN}{outcome}") })
        });
        let items = [Kind::State, Kind::Rule].into_iter().flat_map(|kind| self.library.items(kind)).map(Setting::Item);
        inputs.chain(earnings).chain(items).filter(|setting| !self.bare_name(setting).starts_with('_')).collect()
    }

    pub(crate) fn bare_name<'a>(&'a self, setting: &'a Setting) -> &'a str {
        match setting {
            Setting::Item(item) => self.library.name(*item),
            Setting::Input { name, .. } | Setting::Earning { name, .. } => name,
        }
    }

    /// `highlevel.auto_fail` or `invisibility.cost`.
    pub(crate) fn qualified_name(&self, setting: &Setting) -> String {
        match setting {
            Setting::Item(item) => self.library.qualified(*item),
            Setting::Input { step, name } | Setting::Earning { step, name } => {
                format!("{}.{name}", self.plan[*step].label)
            }
        }
    }

    /// The bare name where that is enough, else the qualified one.
    pub(crate) fn shortest_name(&self, setting: &Setting) -> String {
        let bare = self.bare_name(setting);
        if self.setting(bare).is_ok() { bare.into() } else { self.qualified_name(setting) }
    }

    /// Whether `name` means at least one setting.
    pub(crate) fn has_setting(&self, name: &str) -> bool {
        self.all_settings()
            .iter()
            .any(|setting| self.bare_name(setting) == name || self.qualified_name(setting) == name)
            || !self.earnings_named(name).is_empty()
    }

    /// What `STEP.earn.OUTCOME` or `earn.OUTCOME` can mean. The step need not earn anything yet.
    fn earnings_named(&self, name: &str) -> Vec<Setting> {
        let Some(start) = name.rfind(EARN) else { return Vec::new() };
        let is_meant = |step: &usize| start == 0 || name[..start].strip_suffix('.') == Some(&self.plan[*step].label);
        let earning = |step| Setting::Earning { step, name: name[start..].into() };
        let mut meant: Vec<Setting> = (0..self.plan.len()).filter(is_meant).map(earning).collect();
        if meant.iter().any(|earning| self.formula_of(earning).is_some()) {
            meant.retain(|earning| self.formula_of(earning).is_some());
        }
        // A step or a rulebook called `earn` keeps its own settings.
        let is_taken = !meant.is_empty() && self.setting_among(name, "", |_| true).is_ok();
        if is_taken { Vec::new() } else { meant }
    }

    fn ambiguous<'a>(&self, name: &str, meanings: impl IntoIterator<Item = &'a Setting>) -> Error {
        let names = quoted_list(meanings.into_iter().map(|setting| self.qualified_name(setting)), "or");
        Error::new(format!("`{name}` could mean more than one thing")).hint(format!("write {names}"))
    }

    pub(crate) fn is_decision(&self, setting: &Setting) -> bool {
        matches!(setting, Setting::Item(item) if self.library.is_decision(*item))
    }

    /// The one wanted setting that `name` means; `noun` says what is wanted, for the error.
    pub(crate) fn setting_among(&self, name: &str, noun: &str, wanted: impl Fn(&Setting) -> bool) -> Result<Setting> {
        let all = self.all_settings();
        let bare = name.rsplit('.').next().unwrap_or(name);
        let named = || {
            all.iter().filter(|setting| {
                self.bare_name(setting) == bare && (bare == name || self.qualified_name(setting) == name)
            })
        };
        let mut meant: Vec<&Setting> = named().filter(|setting| wanted(setting)).collect();
        // A rulebook that gains a decision takes no name away from anything else.
        if !meant.iter().all(|setting| self.is_decision(setting)) {
            meant.retain(|setting| !self.is_decision(setting));
        }
        match meant[..] {
            [only] => Ok(only.clone()),
            [] if name.starts_with('_') => {
                Err(Error::new(format!("`{name}` cannot be set: a name that starts with `_` is the rulebook's own")))
            }
            [] => {
                let error = Error::new(format!("there is no {noun} called `{name}`"));
                let Some(other) = named().next() else {
                    let spelled = |setting| {
                        if bare == name { self.bare_name(setting).into() } else { self.qualified_name(setting) }
                    };
                    return Err(
                        error.suggest::<String>(name, all.iter().filter(|setting| wanted(setting)).map(spelled))
                    );
                };
                Err(error.hint(match other {
                    Setting::Input { .. } | Setting::Earning { .. } => {
                        format!("`{name}` is an input, which goes under its step's `with`")
                    }
                    Setting::Item(item) if self.library.kind(*item) == Kind::State => {
                        format!("`{name}` is a state, which goes under [character]")
                    }
                    Setting::Item(_) => format!("`{name}` is a rule, which goes under [house_rules]"),
                }))
            }
            ref several => Err(self.ambiguous(name, several.iter().copied())),
        }
    }

    pub(crate) fn param(&self, step: usize, name: &str) -> Option<(&Param, Version<'_>)> {
        self.step_inputs(step).into_iter().find(|(param, _)| param.name.text == name)
    }

    /// The value that the rulebook gives, if any, and the declaration that it stands in.
    pub(crate) fn default_of(&self, setting: &Setting) -> Option<(&Expr, Version<'_>)> {
        match setting {
            Setting::Item(item) => {
                let version = self.library.latest(*item);
                if let Body::Value(value) = &version.declaration.body { Some((value, version)) } else { None }
            }
            Setting::Input { step, name } => {
                self.param(*step, name).and_then(|(param, owner)| Some((param.default.as_ref()?, owner)))
            }
            Setting::Earning { .. } => None,
        }
    }

    pub(crate) fn formula_of(&self, setting: &Setting) -> Option<&Arc<Formula>> {
        match setting {
            Setting::Item(item) => self.settings.get(item),
            Setting::Input { step, name } => self.plan[*step].inputs.get(name),
            Setting::Earning { step, name } => self.plan[*step]
                .earn
                .iter()
                .find(|((outcome, _), _)| *outcome == name[EARN.len()..])
                .map(|(_, amount)| amount),
        }
    }

    /// The text of the value in force.
    pub(crate) fn text_of(&self, setting: &Setting) -> Option<&str> {
        let default = || self.default_of(setting).map(|(value, owner)| owner.source.slice(value.span));
        self.formula_of(setting).map(|formula| formula.text()).or_else(default)
    }

    pub(crate) fn accepts(&self, setting: &Setting) -> Option<(&Accepts, Version<'_>)> {
        match setting {
            Setting::Item(item) => self.library.accepts(*item),
            Setting::Input { step, name } => {
                self.param(*step, name).and_then(|(param, owner)| Some((param.accepts.as_ref()?, owner)))
            }
            Setting::Earning { .. } => None,
        }
    }

    /// The value in force.
    pub(crate) fn expr_of(&self, setting: &Setting) -> Option<&Expr> {
        self.formula_of(setting).map(|formula| &formula.expr).or(self.default_of(setting).map(|(default, _)| default))
    }
}

impl Adjustable for Scenario {
    type Setting = Setting;

    fn setting(&self, name: &str) -> Result<Setting> {
        match &self.earnings_named(name)[..] {
            [] => self.setting_among(name, "rule, state or input", |_| true),
            [only] => Ok(only.clone()),
            several => Err(self.ambiguous(name, several)),
        }
    }

    fn choices(&self, setting: &Setting) -> Option<Vec<String>> {
        let symbols = match (self.accepts(setting), self.default_of(setting).map(|(default, _)| &default.kind)) {
            (Some((accepts, owner)), _) => self.library.accepted_choices(accepts, owner).ok()??,
            (_, Some(ExprKind::Truth(_))) => return Some(vec!["false".into(), "true".into()]),
            (_, Some(ExprKind::Name(name))) => self.library.choice(&name.name)?.1[0].to_vec(),
            _ => return None,
        };
        Some(symbols.into_iter().map(|symbol| self.library.choice_names()[symbol as usize].clone()).collect())
    }

    fn accepted_numbers(&self, setting: &Setting) -> (bool, f64, f64) {
        match self.accepts(setting).map(|(accepts, _)| &accepts.kind) {
            Some(&AcceptsKind::Numbers { whole, low, high }) => (whole, low, high),
            _ => (false, f64::NEG_INFINITY, f64::INFINITY),
        }
    }

    fn number_of(&self, setting: &Setting) -> Option<(f64, bool)> {
        self.expr_of(setting)?.plain_number()
    }

    fn scale_of(&self, setting: &Setting) -> Option<Scale> {
        let owner = match setting {
            Setting::Item(item) => self.library.latest(*item),
            Setting::Input { step, name } => self.param(*step, name)?.1,
            Setting::Earning { .. } => return Some(Scale::Plain),
        };
        self.library.scale_of(self.bare_name(setting), self.default_of(setting).map(|(default, _)| default), owner)
    }

    fn put(&mut self, setting: &Setting, formula: Arc<Formula>) -> Result<()> {
        match setting {
            Setting::Item(item) => {
                self.play.retain(|choice, _| choice.anywhere() != Choice::Decision { item: *item, step: None });
                self.settings.insert(*item, formula);
            }
            Setting::Input { step, name } => drop(self.plan[*step].inputs.insert(name.clone(), formula)),
            Setting::Earning { step, name } => {
                let (outcome, earnings) = (&name[EARN.len()..], &mut self.plan[*step].earn);
                match earnings.iter_mut().find(|((known, _), _)| known == outcome) {
                    Some((_, amount)) => *amount = formula,
                    None => earnings.push(((outcome.into(), formula.place.clone()), formula)),
                }
            }
        }
        Ok(())
    }
}
