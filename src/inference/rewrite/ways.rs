//! The ways in which a triple pattern has an inferred match, grouped by their form.

use std::collections::{BTreeMap, HashSet};

use oxrdf::{Term, Variable};
use spargebra::term::{GroundTerm, TermPattern, TriplePattern};

use super::build::ground;
use super::schema::Schema;
use super::scope::{Notes, Omission};
use super::unfold::{Derivation, unfold};
use crate::graph::{Id, Quads};
use crate::inference::closure::Fact;
use crate::inference::data_rules::is_among;
use crate::inference::rule::{Pattern, Slot};

/// More constants than this would make a query that stores refuse.
const MAX_ROWS: usize = 20_000;

/// A place in a source triple, or the value of a variable.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    /// The next term of a row.
    Constant,
    /// A variable of the pattern.
    Variable(Variable),
    /// Any term. Two such places with one number have the same term.
    Any(usize),
}

/// What some ways have in common. They differ only in their constants.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Shape {
    /// The asserted triple to look for. `None` for a fact of the schema.
    pub source: Option<[Place; 3]>,
    /// The pattern's variables that the source does not have.
    pub assigned: Vec<(Variable, Place)>,
    /// See [`Derivation`].
    pub needs_resource: bool,
    pub is_chain: bool,
}

/// The constants of a source, and then those of the assigned variables.
pub type Row = Vec<GroundTerm>;

/// A variable whose value would be a blank node of the schema.
#[derive(PartialEq, Eq, Hash)]
pub struct Blank {
    pub variable: Variable,
    pub is_of_file: bool,
}

#[derive(Default)]
pub struct Ways {
    pub rows: BTreeMap<Shape, Vec<Row>>,
    /// The ways that no query can name, each with the variables that are the cause.
    pub lost: HashSet<Vec<Blank>>,
}

/// What to leave out of the ways, and what to add.
#[derive(Clone, Copy)]
pub struct Wanted {
    /// Only matches that a rule gives count, whether or not they are asserted too.
    pub only_derived: bool,
    /// Matches whose subject is their object are found in another way.
    pub without_loops: bool,
}

struct Finder<'a> {
    schema: &'a Schema,
    terms: Quads,
    /// The pattern's variables, by their places.
    variables: [Option<Variable>; 3],
    ways: Ways,
}

impl Ways {
    /// The ways of a triple pattern. If inference adds nothing, there are none. Otherwise one of
    /// them is the asserted triple itself, unless only derived matches are wanted. `None` if there
    /// are too many.
    pub fn of(
        triple: &TriplePattern,
        wanted: Wanted,
        schema: &Schema,
        notes: &mut Notes,
    ) -> Option<Self> {
        let places =
            [triple.subject.clone(), triple.predicate.clone().into(), triple.object.clone()];
        let mut finder = Finder {
            schema,
            terms: schema.closure.quads.clone(),
            variables: Default::default(),
            ways: Self::default(),
        };
        let mut goal = [Slot::Variable(0); 3];
        for (position, place) in places.iter().enumerate() {
            goal[position] = if let TermPattern::Variable(variable) = place {
                finder.variables[position] = Some(variable.clone());
                Slot::Variable(places.iter().position(|own| own == place)?)
            } else {
                Slot::Constant(finder.terms.intern(Term::try_from(place.clone()).ok()?))
            };
        }
        let unfolding = unfold(schema, &finder.terms, goal)?;
        if !unfolding.is_complete {
            notes.omit(Omission::SeveralTriples);
        }
        let mut derivations = Vec::new();
        for own in &unfolding.derivations {
            let unconditional = Derivation { needs_resource: false, ..*own };
            let is_implied = own.needs_resource && unfolding.derivations.contains(&unconditional);
            let is_unwanted = wanted.without_loops && own.goal[0] == own.goal[2];
            if !is_implied && !is_unwanted {
                derivations.push(*own);
            }
        }
        finder.add_all(goal, derivations, wanted);
        finder.ways.sorted()
    }

    /// Adds a match that needs no triple.
    pub fn add_fact(&mut self, variable: Variable, value: GroundTerm) {
        let assigned = vec![(variable, Place::Constant)];
        let shape = Shape { assigned, ..Shape::default() };
        self.rows.entry(shape).or_default().push(vec![value]);
    }

    /// The variables that some way gives a term of the schema.
    pub fn assigned(&self) -> impl Iterator<Item = &Variable> {
        self.rows.keys().flat_map(|shape| &shape.assigned).map(|(variable, _)| variable)
    }

    /// Sorts the rows by their text, since the pages of an answer must come from the same query,
    /// whatever ids the terms have. `None` if there are too many.
    fn sorted(mut self) -> Option<Self> {
        if self.rows.values().map(Vec::len).sum::<usize>() > MAX_ROWS {
            return None;
        }
        for rows in self.rows.values_mut() {
            rows.sort_by_cached_key(|row| row.iter().map(ToString::to_string).collect::<Vec<_>>());
            rows.dedup();
        }
        Some(self)
    }
}

impl Finder<'_> {
    fn add_all(&mut self, goal: Pattern, derivations: Vec<Derivation>, wanted: Wanted) {
        let schema = self.schema;
        let trivial = Derivation::trivial(goal);
        // All that follows from an axiom is among the schema's facts.
        let (from_axioms, from_data): (Vec<_>, Vec<_>) = derivations
            .into_iter()
            .partition(|own| is_among(&own.source, &schema.relations, &self.terms));
        for derivation in from_data {
            if wanted.only_derived || derivation != trivial {
                self.add_derivation(derivation);
            }
        }
        for fact in schema.facts(goal.map(Slot::constant), wanted.only_derived) {
            let is_loop = fact[0] == fact[2];
            if trivial.source_of(fact).is_some() && !(wanted.without_loops && is_loop) {
                self.add_schema_fact(fact, &from_axioms);
            }
        }
        if !wanted.only_derived && !self.ways.rows.is_empty() {
            self.add_derivation(trivial);
        }
    }

    /// A fact with a blank node of the store can be matched only by the axiom that it follows from.
    fn add_schema_fact(&mut self, fact: Fact, from_axioms: &[Derivation]) {
        let goal = fact.map(Slot::Constant);
        if let Some((shape, row)) = self.way(None, goal) {
            self.ways.rows.entry(shape).or_default().push(row);
            return;
        }
        let gives_fact = |derivation: &&Derivation| {
            derivation.source_of(fact).is_some_and(|source| self.schema.stores(source))
                && self.way(Some(derivation), derivation.goal).is_some()
        };
        match from_axioms.iter().find(gives_fact) {
            Some(derivation) => self.add_derivation(*derivation),
            None => self.lose(goal),
        }
    }

    fn add_derivation(&mut self, derivation: Derivation) {
        let is_of_file = |slot: &Slot| slot.constant().is_some_and(|id| self.is_of_file(id));
        let has_blank_predicate =
            derivation.source[1].constant().is_some_and(|id| self.terms.term(id).is_blank_node());
        if has_blank_predicate || derivation.source.iter().any(is_of_file) {
            return;
        }
        match self.way(Some(&derivation), derivation.goal) {
            Some((shape, row)) => self.ways.rows.entry(shape).or_default().push(row),
            None => self.lose(derivation.goal),
        }
    }

    /// `None` if a query cannot name one of the constants.
    fn way(&self, derivation: Option<&Derivation>, goal: Pattern) -> Option<(Shape, Row)> {
        let mut row = Row::new();
        let mut place_of = |slot: Slot| match slot {
            Slot::Constant(id) => {
                row.push(ground(self.terms.term(id).into_owned())?);
                Some(Place::Constant)
            }
            Slot::Variable(number) => match goal.iter().position(|own| *own == slot) {
                Some(position) => self.variables[position].clone().map(Place::Variable),
                None => Some(Place::Any(number)),
            },
        };
        let mut shape = Shape::default();
        if let Some(Derivation { source, needs_resource, is_chain, .. }) = derivation {
            shape.source = Some([place_of(source[0])?, place_of(source[1])?, place_of(source[2])?]);
            shape.needs_resource = *needs_resource;
            shape.is_chain = *is_chain;
        }
        for (position, variable) in self.variables.iter().enumerate() {
            if let Some(variable) = variable
                && !self.variables[..position].contains(&Some(variable.clone()))
            {
                let value = place_of(goal[position])?;
                if value != Place::Variable(variable.clone()) {
                    shape.assigned.push((variable.clone(), value));
                }
            }
        }
        Some((shape, row))
    }

    /// Notes a way that no query can name.
    fn lose(&mut self, goal: Pattern) {
        let mut blanks = Vec::new();
        for (slot, variable) in goal.iter().zip(&self.variables) {
            if let Some(id) = slot.constant()
                && let Some(variable) = variable
                && self.terms.term(id).is_blank_node()
            {
                blanks.push(Blank { variable: variable.clone(), is_of_file: self.is_of_file(id) });
            }
        }
        self.ways.lost.insert(blanks);
    }

    fn is_of_file(&self, id: Id) -> bool {
        self.schema.is_blank_node_of_file(id, self.terms.term(id))
    }
}
