//! The terms that a join has met, by number.

use indexmap::{IndexMap, IndexSet};
use oxrdf::vocab::xsd;
use oxrdf::{Literal, Term, Variable};
use rustc_hash::FxBuildHasher;
use spareval::ExpressionTerm;
use spargebra::term::GroundTerm;

use super::sameness::{Sameness, Variables};
use crate::engine::as_constant;
use crate::rdf::with_folded_tag;

pub type Id = u32;

pub struct Terms {
    /// Each term's canonical form, with the spelling that came first if that is another.
    known: IndexMap<(Term, Sameness), Option<Term>, FxBuildHasher>,
    /// Nothing if every source keeps its terms as given.
    variables: Option<Variables>,
    /// The language tags with capitals that have been met. Terms have them in lower case.
    tags: IndexSet<String>,
}

impl Terms {
    pub fn new(variables: Option<Variables>) -> Self {
        Self { known: IndexMap::default(), variables, tags: IndexSet::new() }
    }

    /// Whether literals of equal value count as one.
    pub fn compares_values(&self) -> bool {
        self.variables.is_some()
    }

    pub fn spellings_of_tag(&self, tag: &str) -> impl Iterator<Item = &str> {
        self.tags.iter().map(String::as_str).filter(move |met| met.eq_ignore_ascii_case(tag))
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
        if let Some(folded) = with_folded_tag(term) {
            if let Term::Literal(literal) = term {
                self.tags.extend(literal.language().map(str::to_owned));
            }
            return self.id_as(&folded, sameness);
        }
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
        let Term::Literal(literal) = term else { return None };
        if self.variables.is_none()
            || literal.language().is_some()
            || literal.datatype() == xsd::STRING
        {
            return None;
        }
        Some(match ExpressionTerm::from(term.clone()) {
            ExpressionTerm::OtherTypedLiteral { .. }
                if let Some(number) = crate::rdf::xsd::exact_value(literal) =>
            {
                let datatype =
                    if literal.datatype() == xsd::DECIMAL { xsd::DECIMAL } else { xsd::INTEGER };
                Literal::new_typed_literal(number.normalized().to_plain_string(), datatype).into()
            }
            value => value.into(),
        })
    }

    pub fn term(&self, id: Id) -> &Term {
        let ((canonical, _), first) =
            self.known.get_index(id as usize).expect("only `id_as` makes numbers");
        first.as_ref().unwrap_or(canonical)
    }

    pub fn ground(&self, id: Id) -> GroundTerm {
        as_constant(self.term(id))
    }
}
