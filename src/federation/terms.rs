//! The terms that a join has met, by number.

use indexmap::IndexMap;
use oxrdf::vocab::xsd;
use oxrdf::{Literal, NamedNodeRef, Term};
use rustc_hash::FxBuildHasher;
use spareval::ExpressionTerm;
use spargebra::term::GroundTerm;

use crate::rdf::is_nameable;
use crate::store::{Dialect, Literals, as_constant};

pub type Id = u32;

/// The types that an integer is commonly stored under.
const INTEGERS: [NamedNodeRef<'_>; 4] = [xsd::INTEGER, xsd::INT, xsd::LONG, xsd::NON_NEGATIVE_INTEGER];

pub struct Terms {
    /// Each term's canonical form, with the spelling that came first if that is another.
    known: IndexMap<Term, Option<Term>, FxBuildHasher>,
    /// Remote stores rewrite `1.50` to `1.5`, so among them those two are one term.
    by_value: bool,
}

impl Terms {
    pub fn new(by_value: bool) -> Self {
        Self { known: IndexMap::default(), by_value }
    }

    pub fn id(&mut self, term: &Term) -> Id {
        let is_typed =
            matches!(term, Term::Literal(literal) if literal.language().is_none() && literal.datatype() != xsd::STRING);
        let canonical = (self.by_value && is_typed)
            .then(|| Term::from(ExpressionTerm::from(term.clone())))
            .filter(|canonical| canonical != term);
        let key = canonical.as_ref().unwrap_or(term);
        self.known
            .get_index_of(key)
            .unwrap_or_else(|| self.known.insert_full(key.clone(), canonical.as_ref().map(|_| term.clone())).0)
            as Id
    }

    pub fn term(&self, id: Id) -> &Term {
        let (canonical, first) = self.known.get_index(id as usize).expect("only `id` makes numbers");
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
            ExpressionTerm::StringLiteral(_) if dialect.keeps_string_types => {
                spellings.push(format!("{literal}^^{}", xsd::STRING))
            }
            _ if !self.by_value || dialect.literals == Literals::Canonical => {}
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
