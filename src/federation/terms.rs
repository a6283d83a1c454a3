//! The terms that a join has met, by number.

use indexmap::IndexMap;
use oxrdf::vocab::xsd;
use oxrdf::{Literal, NamedNodeRef, Term, Variable};
use rustc_hash::FxBuildHasher;
use spareval::ExpressionTerm;
use spargebra::term::GroundTerm;

use super::sameness::{Sameness, Variables};
use crate::rdf::is_nameable;
use crate::store::{Dialect, Literals, as_constant};

pub type Id = u32;

/// The types that an integer is commonly stored under.
const INTEGERS: [NamedNodeRef<'_>; 4] = [xsd::INTEGER, xsd::INT, xsd::LONG, xsd::NON_NEGATIVE_INTEGER];

pub struct Terms {
    /// Each term's canonical form, with the spelling that came first if that is another.
    known: IndexMap<(Term, Sameness), Option<Term>, FxBuildHasher>,
    /// Nothing if every source keeps its terms as given.
    variables: Option<Variables>,
}

impl Terms {
    pub fn new(variables: Option<Variables>) -> Self {
        Self { known: IndexMap::default(), variables }
    }

    pub fn sameness(&self, variable: &Variable) -> Sameness {
        self.variables.as_ref().map_or(Sameness::Spelling, |variables| variables.sameness(variable))
    }

    /// For a constant of the query.
    pub fn id(&mut self, term: &Term) -> Id {
        self.id_as(term, Sameness::Key)
    }

    /// For a value of a variable.
    pub fn id_of(&mut self, variable: &Variable, term: &Term) -> Id {
        self.id_as(term, self.sameness(variable))
    }

    pub fn id_as(&mut self, term: &Term, sameness: Sameness) -> Id {
        let (key, first) = match self.value(term).filter(|_| sameness != Sameness::Spelling) {
            Some(value) => ((value, sameness), Some(term)),
            None => ((term.clone(), Sameness::Spelling), None),
        };
        let first = first.filter(|first| **first != key.0);
        let entry = self.known.entry(key);
        let id = entry.index() as Id;
        entry.or_insert_with(|| first.cloned());
        id
    }

    /// The canonical form of a term that a source may have rewritten.
    pub fn value(&self, term: &Term) -> Option<Term> {
        let is_typed =
            matches!(term, Term::Literal(literal) if literal.language().is_none() && literal.datatype() != xsd::STRING);
        (self.variables.is_some() && is_typed).then(|| ExpressionTerm::from(term.clone()).into())
    }

    pub fn term(&self, id: Id) -> &Term {
        let ((canonical, _), first) = self.known.get_index(id as usize).expect("only `id_as` makes numbers");
        first.as_ref().unwrap_or(canonical)
    }

    pub fn ground(&self, id: Id) -> GroundTerm {
        as_constant(self.term(id))
    }

    /// What to send a store so that it finds a term, or nothing if no list of spellings is sure to. `may_repeat` allows
    /// spellings that the store may take for one.
    pub fn spellings(&self, id: Id, dialect: &Dialect, may_repeat: bool) -> Option<Vec<String>> {
        let literal = match self.term(id) {
            Term::NamedNode(iri) => return is_nameable(iri).then(|| vec![iri.to_string()]),
            Term::Literal(literal) => literal,
            _ => return None,
        };
        let mut spellings = vec![literal.to_string()];
        match ExpressionTerm::from(Term::from(literal.clone())) {
            ExpressionTerm::StringLiteral(_) if dialect.is_loose_with_types => {
                spellings.push(format!("{literal}^^{}", xsd::STRING))
            }
            _ if self.variables.is_none() || dialect.literals == Literals::Canonical => {}
            ExpressionTerm::IntegerLiteral(number) if may_repeat || dialect.literals == Literals::AsGiven => {
                let typed = INTEGERS.map(|datatype| Literal::new_typed_literal(number.to_string(), datatype));
                spellings.extend(
                    typed
                        .iter()
                        .filter(|other| *other != literal && crate::rdf::xsd::is_well_formed(other))
                        .map(ToString::to_string),
                );
            }
            ExpressionTerm::DecimalLiteral(_)
            | ExpressionTerm::DoubleLiteral(_)
            | ExpressionTerm::FloatLiteral(_)
            | ExpressionTerm::DateTimeLiteral(_)
            | ExpressionTerm::BooleanLiteral(_) => return None,
            _ => {}
        }
        Some(spellings)
    }
}
