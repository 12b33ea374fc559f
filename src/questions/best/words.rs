//! A tree in words: a few rules, of which he follows the first that fits. Only occasions that come up are spoken of.

use crate::compile::{Knowledge, Shown, Site};
use crate::scenario::{Choice, Scenario};
use crate::strategy::{Examples, Feature, Test, Tree};
use crate::text::{capitalised, list, number};

type Condition = (Test, bool);

#[derive(PartialEq)]
pub struct Rule {
    /// Empty in the last rule.
    pub when: String,
    pub answer: String,
}

pub struct Teller<'t> {
    pub scenario: &'t Scenario,
    pub site: &'t Site,
    pub examples: &'t Examples,
    /// Whether the examples are all that comes up, and not a sample.
    pub is_complete: bool,
}

/// "Whether he tempers the blade once more", from the decision's own description.
pub fn question(scenario: &Scenario, choice: Choice) -> String {
    let Choice::Decision { item, .. } = choice else { return "What he does next".into() };
    let doc =
        scenario.library.versions(item).map(|version| version.declaration.doc.as_str()).find(|doc| !doc.is_empty());
    let sentence = doc
        .and_then(|doc| doc.split(". ").next()?.lines().next())
        .map(|sentence| sentence.trim_end_matches(['.', '?']));
    sentence.map_or_else(|| capitalised(&scenario.library.name(item).replace('_', " ")), String::from)
}

impl<'t> Teller<'t> {
    fn action(&self, example: u32, wishes: &[u16]) -> Option<u16> {
        self.examples
            .taken(example, wishes)
            .map(|(option, _)| option)
            .or(wishes.first().copied().filter(|_| self.site.choice != Choice::Menu))
    }

    pub fn rules(&self, tree: &'t Tree) -> Vec<Rule> {
        let examples = self.examples;
        let his: Vec<Option<u16>> = examples
            .all()
            .into_iter()
            .map(|example| self.action(example, tree.answer(examples.facts(example))))
            .collect();
        let leaf = |(path, branch): (Vec<Condition>, &'t Tree)| match branch {
            Tree::Leaf(wishes) => {
                Some((examples.at(&path), path, wishes.as_slice())).filter(|(members, ..)| !members.is_empty())
            }
            Tree::Fork(..) => None,
        };
        let mut leaves: Vec<(Vec<u32>, Vec<Condition>, &[u16])> =
            tree.branches().into_iter().filter_map(leaf).collect();
        let weight = |members: &[u32]| members.iter().map(|member| examples.weights[*member as usize]).sum::<f64>();
        leaves.sort_by(|a, b| weight(&b.0).total_cmp(&weight(&a.0)));
        // Any answer can be the one that goes without saying; the one that leaves the fewest words is.
        let mut answers: Vec<&[u16]> = leaves.iter().map(|(.., wishes)| *wishes).collect();
        answers.sort_unstable();
        answers.dedup();
        let with_last = |last: &[u16]| {
            let (mut rules, mut left) = (Vec::new(), examples.all());
            for (members, path, wishes) in &leaves {
                let is_told = |member: &u32| {
                    left.binary_search(member).is_err() || self.action(*member, last) == his[*member as usize]
                };
                if !members.iter().all(is_told) {
                    let (conditions, covered) =
                        self.widened(path, &left, |example| self.action(example, wishes) == his[example as usize]);
                    rules.push(Rule {
                        when: self.conditions(&conditions, &covered),
                        answer: self.answer(wishes, &covered),
                    });
                    left.retain(|example| covered.binary_search(example).is_err());
                }
            }
            if !left.is_empty() {
                rules.push(Rule { when: String::new(), answer: self.answer(last, &left) });
            }
            rules
        };
        let length = |rules: &Vec<Rule>| rules.iter().map(|rule| rule.when.split(' ').count() + 3).sum::<usize>();
        answers.into_iter().map(with_last).min_by_key(length).unwrap_or_default()
    }

    /// `path` without the tests that it does not need among the examples that are `left`, and those that it then covers.
    fn widened(&self, path: &[Condition], left: &[u32], fits: impl Fn(u32) -> bool) -> (Vec<Condition>, Vec<u32>) {
        let covered = |conditions: &[Condition]| -> Vec<u32> {
            let meets = |example: &u32| {
                conditions.iter().all(|(test, holds)| test.holds(self.examples.facts(*example)) == *holds)
            };
            left.iter().copied().filter(meets).collect()
        };
        let mut conditions = path.to_vec();
        for condition in path {
            let fewer: Vec<Condition> = conditions.iter().copied().filter(|other| other != condition).collect();
            if covered(&fewer).into_iter().all(&fits) {
                conditions = fewer;
            }
        }
        let covered = covered(&conditions);
        (conditions, covered)
    }

    /// "`ring` if he can, else `mine`", without the wishes that never come to anything.
    fn answer(&self, wishes: &[u16], members: &[u32]) -> String {
        let words = |wish: &u16| match self.site.answers.get(usize::from(*wish)) {
            None => self
                .site
                .ordinary
                .map_or("as in ordinary play".into(), |option| self.site.answers[usize::from(option)].words.clone()),
            Some(answer) if self.site.choice == Choice::Menu && usize::from(*wish) + 1 < self.site.answers.len() => {
                format!("`{}`", answer.words)
            }
            Some(answer) => answer.words.clone(),
        };
        let taken =
            wishes.iter().filter(|wish| members.iter().any(|member| self.action(*member, wishes) == Some(**wish)));
        match &taken.map(words).collect::<Vec<String>>()[..] {
            [first, rest @ ..] if !rest.is_empty() => format!("{first} if he can, else {}", rest.join(", else ")),
            only => only.concat(),
        }
    }

    fn conditions(&self, conditions: &[Condition], members: &[u32]) -> String {
        let (mut parts, mut told) = (Vec::new(), Vec::new());
        for (Test { feature, .. }, holds) in conditions {
            if told.contains(feature) {
                continue;
            }
            told.push(*feature);
            let bound = |is_upper: bool| {
                conditions
                    .iter()
                    .filter(move |(test, holds)| test.feature == *feature && *holds == is_upper)
                    .map(|(test, _)| test.threshold)
            };
            let (low, below) = (bound(false).reduce(f64::max), bound(true).reduce(f64::min));
            parts.push(match *feature {
                Feature::OtherThan(fact, choice) => {
                    format!(
                        "{} is {}{}",
                        self.name(fact),
                        if *holds { "" } else { "not " },
                        Shown::Choice.text(choice, &self.scenario.library)
                    )
                }
                Feature::Ratio(top, bottom) => {
                    format!("{} is {} of {}", self.name(top), between(low, below, percentage), self.name(bottom))
                }
                Feature::Fact(fact) if self.site.facts[fact].shown == Shown::Truth => {
                    format!("{} is {}", self.name(fact), !holds)
                }
                Feature::Fact(fact) => self.range(fact, low, below, members),
            });
        }
        list(parts, "and")
    }

    pub fn name(&self, fact: usize) -> String {
        self.site.facts[fact].name.replace('_', " ")
    }

    fn range(&self, fact: usize, low: Option<f64>, below: Option<f64>, members: &[u32]) -> String {
        let value = |example: &u32| self.examples.facts(*example)[fact];
        let (name, terms) = (self.name(fact), self.scenario.library.terms());
        if self.site.facts[fact].name == terms.time && self.site.facts[fact].knowledge == Knowledge::Ledger {
            return format!(
                "{} {} have gone by",
                between(low, below, number).replace("under", "fewer than"),
                terms.time_unit
            );
        }
        if self.is_complete && members.iter().all(|member| value(member) == value(&members[0])) {
            return format!("{name} is {}", number(value(&members[0])));
        }
        // Of small whole numbers, people name the last that counts.
        let is_count = self.examples.seen().all(|example| value(&example).fract() == 0.0)
            && below.is_some_and(|below| below.abs() <= 30.0);
        match (low, below.filter(|_| is_count).map(|below| below.ceil() - 1.0)) {
            (None, Some(high)) => format!("{name} is {} or less", number(high)),
            (Some(low), Some(high)) => format!("{name} is {} to {}", number(low.ceil()), number(high)),
            _ => format!("{name} is {}", between(low, below, number)),
        }
    }
}

fn percentage(share: f64) -> String {
    format!("{}%", number(100.0 * share))
}

fn between(low: Option<f64>, below: Option<f64>, show: fn(f64) -> String) -> String {
    let ends = [low.map(|low| format!("at least {}", show(low))), below.map(|below| format!("under {}", show(below)))];
    ends.into_iter().flatten().collect::<Vec<_>>().join(" but ")
}

/// "yes if heats is 2 or less, or if quality is 0; otherwise no".
pub fn in_a_sentence(rules: &[Rule]) -> String {
    let clause = |alike: &[Rule]| {
        let (answer, conditions) =
            (&alike[0].answer, alike.iter().map(|rule| rule.when.as_str()).collect::<Vec<_>>().join(", or if "));
        match (alike.iter().any(|rule| rule.when.is_empty()), answer.as_str()) {
            (true, "yes") if rules.len() == alike.len() => "always".into(),
            (true, "no") if rules.len() == alike.len() => "never".into(),
            (true, _) if rules.len() == alike.len() => answer.clone(),
            (true, _) => format!("otherwise {answer}"),
            (false, _) if answer.contains(" if ") => format!("if {conditions}, {answer}"),
            (false, _) => format!("{answer} if {conditions}"),
        }
    };
    rules.chunk_by(|a, b| a.answer == b.answer).map(clause).collect::<Vec<String>>().join("; ")
}
