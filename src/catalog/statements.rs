//! What a catalogue says of some nodes, without what OpenMetadata's own rules have inferred.

use std::collections::HashMap;
use std::hash::Hash;

use indexmap::IndexMap;
use oxrdf::{Literal, NamedNode, Term};
use rustc_hash::FxBuildHasher;

use super::vocabulary::{INFERRED_GRAPHS, Predicate};
use crate::config::Languages;
use crate::dataset::Reader;
use crate::dataset::copy::rows_about;
use crate::error::Result;
use crate::sparql::{Sparql, sparql};

/// A triple, with the named graph that it was seen in.
type Seen = (NamedNode, NamedNode, Term, Option<NamedNode>);

pub struct Statements {
    by_subject: HashMap<NamedNode, Vec<(NamedNode, Term)>>,
    languages: Languages,
}

/// The statements about one subject.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub iri: &'a NamedNode,
    pairs: &'a [(NamedNode, Term)],
    languages: &'a Languages,
}

/// A pattern for triples that one of OpenMetadata's rules may have made.
#[derive(Default)]
pub struct Pattern {
    /// What leads to the triple.
    pub start: Sparql,
    pub triple: Sparql,
    pub filter: Sparql,
    /// A filter for the part of the matches that a rule may have made.
    pub inferable: Sparql,
}

impl Statements {
    /// The triples `?s ?p ?o` that a group gives for the nodes. The group may bind `?g`, as
    /// [`with_graphs`] has it do.
    pub async fn read(
        reader: &Reader,
        nodes: &[NamedNode],
        group: impl Fn(&[&NamedNode]) -> Sparql,
    ) -> Result<Self> {
        let rows: Vec<Seen> = rows_about(reader, nodes, &sparql!("?s ?p ?o ?g"), group).await?;
        let mut by_subject = HashMap::<_, Vec<_>>::new();
        for (s, p, o) in asserted(rows.into_iter().map(|(s, p, o, graph)| ((s, p, o), graph))) {
            by_subject.entry(s).or_default().push((p, o));
        }
        Ok(Self { by_subject, languages: reader.settings().languages.clone() })
    }

    /// Takes over the subjects that it lacks.
    pub fn add(&mut self, other: Self) {
        for (subject, pairs) in other.by_subject {
            self.by_subject.entry(subject).or_insert(pairs);
        }
    }

    pub fn contains(&self, iri: &NamedNode) -> bool {
        self.by_subject.contains_key(iri)
    }

    pub fn node<'a>(&'a self, iri: &'a NamedNode) -> Node<'a> {
        Node {
            iri,
            pairs: self.by_subject.get(iri).map_or(&[], Vec::as_slice),
            languages: &self.languages,
        }
    }

    /// Its subjects, in no order.
    pub fn nodes(&self) -> impl Iterator<Item = Node<'_>> {
        self.by_subject.keys().map(|iri| self.node(iri))
    }
}

impl<'a> Node<'a> {
    pub fn links(self, predicate: Predicate) -> impl Iterator<Item = &'a NamedNode> {
        self.pairs.iter().filter_map(move |pair| match pair {
            (own, Term::NamedNode(iri)) if *own == predicate => Some(iri),
            _ => None,
        })
    }

    pub fn has(self, predicate: Predicate) -> bool {
        self.pairs.iter().any(|(own, _)| *own == predicate)
    }

    /// Each literal with its predicate.
    pub fn literals(self) -> impl Iterator<Item = (&'a NamedNode, &'a Literal)> {
        self.pairs.iter().filter_map(|pair| match pair {
            (predicate, Term::Literal(literal)) => Some((predicate, literal)),
            _ => None,
        })
    }

    pub fn values(self, predicate: Predicate) -> impl Iterator<Item = &'a Literal> {
        self.literals().filter(move |(own, _)| **own == predicate).map(|(_, literal)| literal)
    }

    /// A value of the first of the predicates that has any. Of several, the language decides.
    pub fn value(self, predicates: &[Predicate]) -> Option<&'a Literal> {
        let least = |predicate: &Predicate| {
            self.values(*predicate)
                .min_by_key(|literal| (self.languages.rank(literal.as_ref()), literal.value()))
        };
        predicates.iter().find_map(least)
    }

    pub fn text(self, predicates: &[Predicate]) -> Option<String> {
        self.value(predicates).map(|literal| literal.value().to_owned())
    }
}

/// A group that matches the pattern in any graph. For an inferable triple, it also binds `?g` to
/// each named graph that holds it.
pub fn with_graphs(reader: &Reader, pattern: &Pattern) -> Sparql {
    let Pattern { start, triple, filter, inferable } = pattern;
    let dialect = reader.dialect();
    let anywhere =
        dialect.in_any_graph(&sparql!("$start $triple $filter", start, triple, filter), "g");
    if !dialect.can_trace_default_graph() {
        return anywhere;
    }
    // An inferred graph has the triple, and not the way to it.
    let named = dialect.in_named_graph(triple, "g");
    sparql!("{ $anywhere UNION { $start $named $inferable } }", anywhere, start, named, inferable)
}

/// Each item once, but for those whose named graphs are all inferred ones.
pub fn asserted<T: Hash + Eq>(
    seen: impl IntoIterator<Item = (T, Option<NamedNode>)>,
) -> impl Iterator<Item = T> {
    // `None` while an item has been seen only in the default graph, which may show any other.
    let mut verdicts = IndexMap::<T, Option<bool>, FxBuildHasher>::default();
    for (item, graph) in seen {
        let is_asserted = graph.map(|graph| !graph.as_str().starts_with(INFERRED_GRAPHS));
        let verdict = verdicts.entry(item).or_default();
        *verdict = is_asserted.max(*verdict);
    }
    verdicts.into_iter().filter(|(_, verdict)| *verdict != Some(false)).map(|(item, _)| item)
}

/// A pattern for the triples `?s ?p ?o` with one of the predicates, in which `variable` is one of
/// the nodes. The store looks each up, and reads none of a node's other triples.
pub fn with_predicates(
    variable: &Sparql,
    nodes: &[&NamedNode],
    predicates: impl IntoIterator<Item = Predicate>,
) -> Sparql {
    let start = sparql!("VALUES $variable { $nodes }", variable, nodes);
    let branch =
        |predicate| sparql!("$start ?s $predicate ?o BIND($predicate AS ?p)", start, predicate);
    Sparql::union(predicates.into_iter().map(branch))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_item_counts_unless_only_inferred_graphs_hold_it() {
        let inferred = Some(NamedNode::new_unchecked(format!("{INFERRED_GRAPHS}pii")));
        let knowledge = Some(NamedNode::new_unchecked("urn:knowledge"));
        let seen = [
            ("in the default graph", None),
            ("inferred", None),
            ("inferred", inferred.clone()),
            ("in both", knowledge),
            ("in both", inferred),
        ];
        assert_eq!(asserted(seen).collect::<Vec<_>>(), ["in the default graph", "in both"]);
    }
}
