//! The lexer and the guard. The input is a query or an update.

use spargebra::SparqlParser;
use spargebra::algebra::{Expression, Function, GraphPattern};

use crate::error::{Code, Result};
use crate::rdf::xsd;
use crate::sparql::walk::{self, Visitor};
use crate::sparql::{CheckedQuery, CheckedUpdate, Policy, Slice, SliceQuirks};

/// A text is admitted or refused with a reason, and what is admitted is safe as a store reads it.
pub fn check(input: &[u8]) {
    let Ok(text) = str::from_utf8(input) else { return };
    let strict = Policy::default();
    let lenient = Policy { vendor_syntax: true, ..Policy::default() };

    let update = admitted(CheckedUpdate::new(text, &strict));
    if let Some(update) = &update {
        assert!(CheckedUpdate::new(update.text(), &strict).is_ok(), "{}", update.text());
    }
    for policy in [&strict, &lenient] {
        if let Some(query) = admitted(CheckedQuery::new(text, policy)) {
            assert!(update.is_none(), "an update passes for a query");
            check_sent_text(query.text(), policy);
            if query.algebra().is_some() {
                let page = Slice { offset: 3, limit: Some(2), break_ties: true };
                check_sent_text(&query.sliced(page, SliceQuirks::default()), policy);
            }
        }
    }
}

fn admitted<T>(outcome: Result<T>) -> Option<T> {
    if let Err(error) = &outcome {
        assert_ne!(error.code, Code::Internal, "{error}");
    }
    outcome.ok()
}

/// The guard's parser reads a copy of the text. Here the same parser reads the text itself, as
/// Oxigraph does.
fn check_sent_text(text: &str, policy: &Policy) {
    if let Err(error) = CheckedQuery::new(text, policy) {
        assert_eq!(error.code, Code::TooLarge, "{text}: {error}");
    }
    if let Ok(mut query) = SparqlParser::new().parse_query(text) {
        walk::pattern(walk::root(&mut query), &mut ReachesNothing);
    }
}

struct ReachesNothing;

impl Visitor for ReachesNothing {
    fn enter(&mut self, pattern: &GraphPattern) {
        assert!(!matches!(pattern, GraphPattern::Service { .. }), "a SERVICE has passed");
    }

    fn expression(&mut self, expression: &mut Expression) {
        if let Expression::FunctionCall(Function::Custom(iri), _) = expression {
            assert!(xsd::is_datatype(iri.as_str()), "the function {iri} has passed");
        }
    }
}
