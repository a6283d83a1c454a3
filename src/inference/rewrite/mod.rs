//! Rewrites a query so that a store without a reasoner gives the answer with inference.
//!
//! Each triple pattern becomes the union of the asserted triples from which a match follows
//! (`unfold`, `ways`), and of the matches that the axioms give by themselves. `conjunction` orders
//! those unions, and `repeats` keeps a row from being counted twice.

mod atom;
mod branch;
mod build;
mod conjunction;
mod edges;
mod graphs;
mod layout;
mod paths;
mod patterns;
mod repeats;
mod schema;
mod scope;
mod simple;
mod unfold;
mod ways;

use std::collections::{BTreeMap, BTreeSet};

use spargebra::Query;

use super::reads::Reads;
use crate::dataset::Derived;
use crate::federation::algebra::has_blank_node;
use crate::sparql::{CheckedQuery, Printer, name_blank_nodes, walk};
use layout::Layout;
use patterns::{Repeats, Rewriter};
pub use schema::{Schema, SchemaRecipe};
pub use scope::Omission;
use scope::{Notes, Scope, Target};

/// The schemas of the datasets that a query reads.
#[derive(Clone)]
pub struct Schemas {
    pub own: Derived<Schema>,
    /// By the IRI that SERVICE names. `None` if it is silent, and did not answer.
    pub services: BTreeMap<String, Option<Derived<Schema>>>,
    /// The query goes whole to a store that needs LATERAL.
    pub needs_lateral: bool,
}

pub struct Rewriting {
    /// `None` if the query needs no change.
    pub text: Option<String>,
    /// With none, the answer is exactly that on the data with all that follows from it.
    pub omissions: BTreeSet<Omission>,
    /// Any store can be trusted with it as a whole.
    pub is_simple: bool,
}

/// `None` if the query has a form that cannot be rewritten. Blocks, and needs a deep stack.
pub fn rewrite(original: &CheckedQuery, schemas: &Schemas) -> Option<Rewriting> {
    let mut query = original.algebra()?.clone();
    let graphs = original.graphs();
    if matches!(query, Query::Describe { .. }) || (graphs.has_own_dataset && graphs.reads_named()) {
        return None;
    }
    let mut rewriter = Rewriter { services: Default::default(), notes: Notes::default() };
    let mut services = Vec::new();
    for (iri, schema) in &schemas.services {
        if let Some(schema) = schema {
            services.push((iri, schema, schema.layout.without_from()));
        }
    }
    for (iri, schema, layout) in &services {
        rewriter.services.insert(iri, Target { schema, layout, needs_lateral: false });
    }
    let layout = &schemas.own.layout;
    let target = Target { schema: &schemas.own, layout, needs_lateral: schemas.needs_lateral };
    let mut scope = Scope::new(target);
    if let Some(from) = query.dataset() {
        if from.default.is_empty() {
            return None;
        }
        scope.graphs = from.default.iter().cloned().map(Into::into).collect();
    }
    note_omissions(&query, schemas, &mut rewriter.notes);

    let repeats = repeats_in(&query);
    let root = walk::root(&mut query);
    name_blank_nodes(root);
    paths::expand_paths(root, &mut rewriter.notes);
    rewriter.rewrite(root, &scope, repeats)?;

    let mut notes = rewriter.notes;
    if !notes.empty_path_ends.is_disjoint(&notes.from_schema) {
        notes.omit(Omission::Paths);
    }
    let is_simple = simple::is_simple(root);
    if !notes.is_changed && !matches!(layout, Layout::Merged(_)) {
        return Some(Rewriting { text: None, omissions: notes.omissions, is_simple });
    }
    let (Query::Select { dataset, .. }
    | Query::Construct { dataset, .. }
    | Query::Describe { dataset, .. }
    | Query::Ask { dataset, .. }) = &mut query;
    *dataset = layout.dataset();
    let text = Printer::in_place_of(original, &query)?;
    Some(Rewriting { text: Some(text), omissions: notes.omissions, is_simple })
}

/// Notes what is missed whatever the query's triple patterns are.
fn note_omissions(query: &Query, schemas: &Schemas, notes: &mut Notes) {
    if Reads::of(query).has_free_path {
        notes.omit(Omission::Paths);
    }
    if schemas.services.values().any(Option::is_none) {
        notes.omit(Omission::Service);
    }
    for schema in schemas.services.values().flatten().chain([&schemas.own]) {
        if schema.unread_hierarchy.is_some() {
            notes.omit(Omission::AllButSubclasses);
        } else if schema.has_equality {
            notes.omit(Omission::Equality);
        }
    }
}

/// Whether it matters to the query's form how often its pattern gives a solution.
fn repeats_in(query: &Query) -> Repeats {
    let do_count = match query {
        Query::Select { .. } => true,
        // Each solution gets blank nodes of its own.
        Query::Construct { template, .. } => template.iter().any(has_blank_node),
        Query::Ask { .. } | Query::Describe { .. } => false,
    };
    if do_count { Repeats::Count } else { Repeats::DoNotCount }
}
