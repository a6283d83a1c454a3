//! Sends a diagnosis's probes, and keeps what they have shown.

use std::time::Duration;

use itertools::Itertools;
use oxrdf::NamedNode;
use parking_lot::Mutex;
use spargebra::algebra::QueryDataset;
use spargebra::term::TermPattern;

use super::cause::{Cause, CauseKind};
use super::pattern::{Pattern, Verb};
use crate::dataset::{FromRow, Reader};
use crate::discovery::labels::{Labels, labels_of_opaque};
use crate::error::Result;
use crate::rdf::local_name;
use crate::sparql::{Sparql, sparql};
use crate::text::clip;

const MAX_LABEL_BYTES: usize = 80;

pub struct Doctor {
    pub reader: Reader,
    /// The query's FROM clauses.
    from: Option<QueryDataset>,
    /// The causes so far. They are kept here, so that they remain when the time runs out.
    causes: Mutex<Vec<Cause>>,
    /// The labels of the opaque IRIs that a cause may name.
    labels: Mutex<Labels>,
}

impl Doctor {
    /// A doctor that has `time` from now on, or less if the call ends sooner.
    pub fn new(reader: &Reader, from: Option<QueryDataset>, time: Duration) -> Self {
        let patience = time.min(reader.context.deadline.time_left().mul_f32(0.8));
        // With a deadline of its own, a store does not go on with a probe for the rest of the call.
        let reader = reader.with_context(reader.context.quiet().with_timeout(patience));
        Self { reader, from, causes: Mutex::default(), labels: Mutex::default() }
    }

    /// The outcome of some work. `None` if the doctor's time runs out first.
    pub async fn in_time<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        tokio::time::timeout(self.reader.context.deadline.time_left(), work).await.ok()
    }

    /// Whether the patterns have a match together.
    pub async fn matches(&self, patterns: &[Pattern]) -> Result<bool> {
        let has_literal_subject = |pattern: &Pattern| {
            matches!(pattern.subject, TermPattern::Literal(_)) && !pattern.is_path()
        };
        if patterns.iter().any(has_literal_subject) {
            return Ok(false);
        }
        Ok(self.first::<()>(&sparql!("(1 AS ?_one)"), &group(patterns)).await?.is_some())
    }

    /// The first row of a pattern, in the graphs that the query looks in.
    pub async fn first<T: FromRow>(&self, columns: &Sparql, pattern: &Sparql) -> Result<Option<T>> {
        self.reader
            .first(&sparql!(
                "SELECT $columns $from { $pattern }",
                columns,
                from = self.from,
                pattern
            ))
            .await
    }

    /// Adds a cause, in place of any with the same message.
    pub fn report(&self, cause: Cause) {
        let mut causes = self.causes.lock();
        match causes.iter_mut().find(|known| known.message == cause.message) {
            Some(known) => *known = cause,
            None => causes.push(cause),
        }
    }

    pub fn has_reported(&self, is_wanted: impl Fn(CauseKind) -> bool) -> bool {
        self.causes.lock().iter().any(|cause| is_wanted(cause.kind))
    }

    pub fn withdraw(&self, is_outdated: impl Fn(&Cause) -> bool) {
        self.causes.lock().retain(|cause| !is_outdated(cause));
    }

    /// Reads the labels of those IRIs that are opaque. If that fails, the causes go without them.
    pub async fn look_up_labels(&self, iris: &[NamedNode]) {
        self.note_labels(labels_of_opaque(&self.reader, iris).await.unwrap_or_default());
    }

    pub fn note_labels(&self, labels: impl IntoIterator<Item = (NamedNode, String)>) {
        self.labels.lock().extend(labels);
    }

    /// The causes, each with a sentence for every opaque IRI in it.
    pub fn into_causes(self) -> Vec<Cause> {
        let labels = self.labels.into_inner();
        let mut causes = self.causes.into_inner();
        for cause in &mut causes {
            for (iri, label) in labels.iter().sorted() {
                let is_suggested = cause.suggestion.as_deref() == Some(iri.as_str());
                if is_suggested || cause.message.contains(&iri.to_string()) {
                    let id = local_name(iri.as_str());
                    cause.message += &format!(" {id} is \"{}\".", clip(label, MAX_LABEL_BYTES));
                }
            }
        }
        causes
    }
}

/// A pattern without its GRAPH.
pub fn triple(pattern: &Pattern) -> Sparql {
    let Pattern { subject, object, .. } = pattern;
    match &pattern.verb {
        Verb::Path(path) => sparql!("$subject $path $object", subject, path, object),
        Verb::Variable(name) => sparql!("$subject $name $object", subject, name, object),
    }
}

/// The patterns, each in its GRAPH.
pub fn group(patterns: &[Pattern]) -> Sparql {
    let statement = |pattern: &Pattern| match &pattern.graph {
        Some(graph) => sparql!("GRAPH $graph { $triple } .", graph, triple = triple(pattern)),
        None => sparql!("$triple .", triple = triple(pattern)),
    };
    Sparql::join(patterns.iter().map(statement), " ")
}
