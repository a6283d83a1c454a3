//! Takes the facts from one statement.

use oxrdf::{NamedNode, NamedOrBlankNode, Term, Triple};

use super::facts::Facts;
use super::roles::Roles;
use crate::discovery::naming::LITERAL_FORM;
use crate::store::Snapshot;

#[derive(Clone, Copy)]
pub struct Reading<'a> {
    pub data: &'a Snapshot,
    pub roles: &'a Roles,
    pub type_predicates: &'a [NamedNode],
}

impl Reading<'_> {
    /// Adds what one statement of the data says of its subject, if that is an IRI.
    pub fn add(&self, Triple { subject, predicate, object }: &Triple, facts: &mut Facts) {
        let NamedOrBlankNode::NamedNode(iri) = subject else { return };
        if self.roles.follows(predicate) {
            for form in self.data.triples([Some(object), Some(&LITERAL_FORM.into()), None]) {
                if let Term::Literal(text) = form.object {
                    facts.add_text(iri.as_ref(), predicate.as_ref(), text.as_ref());
                }
            }
            return;
        }
        match object {
            Term::Literal(text) if self.roles.takes(predicate, text.as_ref()) => {
                facts.add_text(iri.as_ref(), predicate.as_ref(), text.as_ref());
            }
            Term::NamedNode(class) if self.type_predicates.contains(predicate) => {
                facts.add_class(iri.as_ref(), class.as_ref());
            }
            _ => {}
        }
    }
}
