//! What keeps a change to a remote store from being reverted exactly.

use oxrdf::{GraphName, Quad, Term};

use super::{Imprint, Statements, molecule};
use crate::rdf::{blank_nodes, is_nameable};
use crate::store::{Dialect, MAX_MATCHED_STATEMENTS};
use crate::text::clip;

/// Why the change could not be reverted exactly. `None` if it could.
pub fn obstacle(imprint: &Imprint, dialect: &Dialect) -> Option<String> {
    let Imprint { terms, statements: Statements { added, removed, context, .. }, .. } = imprint;
    for quad in added.iter().chain(removed).chain(context).filter_map(|ids| terms.quad(*ids)) {
        if !can_be_written(&quad, dialect) {
            return Some(format!("the store cannot be sent `{}`", clip(&quad.to_string(), 200)));
        }
    }
    let is_long =
        |molecule: &molecule::Molecule| molecule.statements.len() > MAX_MATCHED_STATEMENTS;
    let cannot_delete = dialect.blank_node_prefix.is_none()
        && molecule::split(added.iter().chain(context), terms).iter().any(is_long);
    if cannot_delete {
        return Some(format!(
            "it leaves more than {MAX_MATCHED_STATEMENTS} statements that blank nodes connect, \
             and no update can name those"
        ));
    }
    None
}

fn can_be_written(quad: &Quad, dialect: &Dialect) -> bool {
    let is_graph_named = match &quad.graph_name {
        GraphName::NamedNode(graph) => is_nameable(graph),
        GraphName::BlankNode(_) => false,
        GraphName::DefaultGraph => true,
    };
    let terms = [quad.subject.clone().into(), quad.predicate.clone().into(), quad.object.clone()];
    is_graph_named && terms.iter().all(|term| can_term_be_written(term, dialect))
}

fn can_term_be_written(term: &Term, dialect: &Dialect) -> bool {
    match term {
        Term::NamedNode(iri) => is_nameable(iri),
        Term::BlankNode(_) => true,
        Term::Literal(literal) => {
            let limits = dialect.value_limits;
            is_nameable(&literal.datatype().into_owned())
                && !limits
                    .is_some_and(|own| (own.is_damaged)(literal) || (own.alters_upload)(literal))
        }
        Term::Triple(triple) => {
            let quad = (**triple).clone().in_graph(GraphName::DefaultGraph);
            blank_nodes(quad.as_ref().into()).is_empty() && can_be_written(&quad, dialect)
        }
    }
}
