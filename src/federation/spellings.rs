//! Gives the literals that count as one a single spelling, since the engine joins by term.

use indexmap::IndexSet;
use oxrdf::vocab::xsd;
use oxrdf::{Literal, Term, Variable};
use rustc_hash::FxHashMap;
use spareval::ExpressionTerm;

use super::sameness::{Sameness, Variables};
use crate::cpu::{Pool, Reservation};
use crate::error::Result;
use crate::rdf::with_folded_tag;

/// What a value and its spelling take in the table.
const ENTRY_BYTES: usize = 300;
const ENTRIES_PER_RESERVATION: usize = 1024;

pub struct Spellings {
    /// `None` if every source keeps its terms as given.
    variables: Option<Variables>,
    /// The spelling that came first, by its canonical form.
    first: FxHashMap<(Term, Sameness), Term>,
    /// The language tags with capitals that have been met. Terms have them in lower case.
    tags: IndexSet<String>,
    memory: Reservation,
}

impl Spellings {
    pub fn new(variables: Option<Variables>) -> Self {
        let memory = Pool::shared().open();
        Self { variables, first: FxHashMap::default(), tags: IndexSet::new(), memory }
    }

    /// Whether literals of equal value count as one.
    pub fn compares_values(&self) -> bool {
        self.variables.is_some()
    }

    /// The spellings with capitals in which a language tag has been met.
    pub fn of_tag(&self, tag: &str) -> impl Iterator<Item = &str> {
        self.tags.iter().map(String::as_str).filter(move |met| met.eq_ignore_ascii_case(tag))
    }

    pub fn sameness(&self, variable: &Variable) -> Sameness {
        self.variables.as_ref().map_or(Sameness::Spelling, |variables| variables.sameness(variable))
    }

    /// Respells a term as the first that counts as the same.
    pub fn unify(&mut self, term: &mut Term, sameness: Sameness) -> Result<()> {
        if let Some(folded) = with_folded_tag(&*term) {
            if let Term::Literal(literal) = term {
                self.tags.extend(literal.language().map(str::to_owned));
            }
            *term = folded;
        }
        if sameness != Sameness::Spelling
            && let Some(value) = self.value(term)
        {
            if self.first.len().is_multiple_of(ENTRIES_PER_RESERVATION) {
                self.memory.resize(self.first.len() * ENTRY_BYTES)?;
            }
            *term = self.first.entry((value, sameness)).or_insert_with(|| term.clone()).clone();
        }
        Ok(())
    }

    /// The canonical form of a term that a source may have rewritten. `None` for any other.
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
}
