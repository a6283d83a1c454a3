//! Rules over term ids.

use crate::graph::{Id, Quads};
use crate::text::clip;

/// The value of each of a rule's variables, by its number. `None` if it is not bound.
pub type Bindings = [Option<Id>];

/// A subject, a predicate and an object.
pub type Pattern = [Slot; 3];

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Rule {
    pub name: &'static str,
    pub body: Vec<Atom>,
    /// What follows from a match of the body. If it is empty, a match is a contradiction.
    pub head: Vec<Pattern>,
    pub variable_count: usize,
}

/// One condition of a rule.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Atom {
    Triple(Pattern),
    Different(Slot, Slot),
    SameText(Slot, Slot),
    Member { list: Slot, member: Slot },
}

/// A place in an atom.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Slot {
    Variable(usize),
    Constant(Id),
}

impl Rule {
    /// A new variable, which nothing in the rule has yet.
    pub fn add_variable(&mut self) -> Slot {
        let variable = Slot::Variable(self.variable_count);
        self.variable_count += 1;
        variable
    }

    /// The facts that follow from a match of its body.
    pub fn conclusions(&self, bindings: &Bindings) -> impl Iterator<Item = [Id; 3]> {
        self.head.iter().filter_map(|pattern| {
            let [subject, predicate, object] = pattern.map(|slot| slot.value(bindings));
            Some([subject?, predicate?, object?])
        })
    }

    /// Words for a match of a rule that has no head.
    pub fn describe_contradiction(&self, terms: &Quads, bindings: &Bindings) -> String {
        let show = |slot: Slot| match slot.value(bindings) {
            Some(id) => terms.term(id).to_string(),
            None => String::new(),
        };
        let patterns = self.body.iter().filter_map(Atom::pattern);
        let facts: Vec<_> = patterns.map(|pattern| pattern.map(show).join(" ")).collect();
        format!("rule {} forbids {}", self.name, clip(&facts.join(" with "), 400))
    }
}

impl Atom {
    /// The atom's triple pattern. `None` for any other kind of atom.
    pub fn pattern(&self) -> Option<Pattern> {
        match self {
            Self::Triple(pattern) => Some(*pattern),
            _ => None,
        }
    }
}

impl Slot {
    /// The term in this place. `None` for a variable that is not bound.
    pub fn value(self, bindings: &Bindings) -> Option<Id> {
        match self {
            Self::Variable(number) => bindings[number],
            Self::Constant(id) => Some(id),
        }
    }

    /// This place, with its variable's value in it if that is bound.
    pub fn filled(self, bindings: &Bindings) -> Self {
        self.value(bindings).map_or(self, Self::Constant)
    }

    /// The term in this place. `None` for any variable.
    pub fn constant(self) -> Option<Id> {
        match self {
            Self::Variable(_) => None,
            Self::Constant(id) => Some(id),
        }
    }
}
