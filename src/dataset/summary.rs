//! What a dataset holds for one triple pattern, in a few hundred bytes.

use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::sync::Arc;

use oxrdf::Term;
use rustc_hash::FxBuildHasher;
use tokio::time::Instant;

use crate::sparql::{Sparql, sparql};

const REMEMBERED_BYTES: u64 = 1 << 20;
/// What an entry takes in the cache, beside its pattern's text and its summary.
const ENTRY_BYTES: usize = 300;

/// By generation and pattern, each with the time at which it was asked for.
pub(super) struct SummaryCache(pub moka::future::Cache<(u64, String), (Arc<Summary>, Instant)>);

#[derive(Clone, Default)]
pub struct Summary {
    /// The number of its matches. From [`Self::MANY`] on there may be more.
    pub matches: u64,
    /// The subjects of all its matches were looked at, and none of the objects.
    pub is_census: bool,
    pub subjects: Range,
    pub objects: Range,
}

/// The classes of the terms that stand in one position.
#[derive(Clone, Default)]
pub struct Range {
    /// It was learnt from all the matches, and not only from a sample. Otherwise it rules nothing
    /// out.
    pub is_complete: bool,
    namespaces: BTreeSet<u64>,
    /// One for each datatype and language, and one for all numbers.
    value_kinds: BTreeSet<u64>,
    pub has_blank_nodes: bool,
}

/// Two terms of different classes never join.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Class {
    /// The IRIs that have one host and first folder, by a hash of those.
    Namespace(u64),
    BlankNode,
    /// Literals and triple terms.
    Value,
}

impl Default for SummaryCache {
    fn default() -> Self {
        let weigh = |(_, pattern): &(u64, String), (summary, _): &(Arc<Summary>, _)| {
            u32::try_from(pattern.len() + summary.bytes() + ENTRY_BYTES).unwrap_or(u32::MAX)
        };
        Self(moka::future::Cache::builder().max_capacity(REMEMBERED_BYTES).weigher(weigh).build())
    }
}

impl Summary {
    /// Matches are looked at up to this many, so that a summary's cost is bounded.
    pub const MANY: u64 = 10_000;

    /// Whether it can be a reason to leave the dataset out of a join.
    pub fn rules_out_some(&self) -> bool {
        self.matches == 0 || self.subjects.is_complete || self.objects.is_complete
    }

    fn bytes(&self) -> usize {
        let entries = |range: &Range| range.namespaces.len() + range.value_kinds.len();
        size_of::<Self>()
            + 2 * size_of::<u64>() * (entries(&self.subjects) + entries(&self.objects))
    }
}

impl Class {
    /// It agrees with [`Range::tag_of`].
    pub fn of(term: &Term) -> Self {
        match term {
            Term::NamedNode(iri) => {
                let authority = after(iri.as_str(), "//");
                let host = before(authority, "/");
                let folder = before(after(authority, "/"), "/");
                Self::Namespace(hash(&format!("<{host}/{folder}")))
            }
            Term::BlankNode(_) => Self::BlankNode,
            Term::Literal(_) | Term::Triple(_) => Self::Value,
        }
    }
}

impl Range {
    /// An expression whose value tells [`Self::add`] what `term` is.
    pub fn tag_of(term: &Sparql) -> Sparql {
        let authority = sparql!("STRAFTER(STR($term), '//')", term);
        let host = sparql!("STRBEFORE($authority, '/')", authority);
        let folder = sparql!("STRBEFORE(STRAFTER($authority, '/'), '/')", authority);
        let kind =
            sparql!("IF(isNumeric($term), '1', CONCAT(STR(DATATYPE($term)), LANG($term)))", term);
        sparql!(
            "IF(isIRI($term), CONCAT('<', $host, '/', $folder), IF(isBlank($term), '_', $kind))",
            term,
            host,
            folder,
            kind,
        )
    }

    /// `None` stands for an error, as a triple term gives, and the empty tag for no term.
    pub fn add(&mut self, tag: Option<&str>) {
        match tag.unwrap_or("?") {
            "" => {}
            "_" => self.has_blank_nodes = true,
            tag if tag.starts_with('<') => _ = self.namespaces.insert(hash(tag)),
            tag => _ = self.value_kinds.insert(hash(tag)),
        }
    }

    pub fn may_have(&self, class: Class) -> bool {
        !self.is_complete
            || match class {
                Class::Namespace(namespace) => self.namespaces.contains(&namespace),
                Class::BlankNode => self.has_blank_nodes,
                Class::Value => !self.value_kinds.is_empty(),
            }
    }

    /// Whether both may have one term. Two datasets share no blank node.
    pub fn meets(&self, other: &Self, is_same_dataset: bool) -> bool {
        let (known, other) = if self.is_complete { (self, other) } else { (other, self) };
        !known.is_complete
            || known.namespaces.iter().any(|own| other.may_have(Class::Namespace(*own)))
            || (known.may_have(Class::Value) && other.may_have(Class::Value))
            || (is_same_dataset && known.has_blank_nodes && other.may_have(Class::BlankNode))
    }

    /// Whether some nodes were seen of both, and no two of one namespace.
    pub fn seems_apart_from(&self, other: &Self) -> bool {
        let is_seen = |range: &Self| range.has_blank_nodes || !range.namespaces.is_empty();
        is_seen(self) && is_seen(other) && self.namespaces.is_disjoint(&other.namespaces)
    }

    /// Keeps what the other may have too.
    pub fn narrow(&mut self, other: &Self) {
        if !self.is_complete && other.is_complete {
            self.clone_from(other);
        }
        self.namespaces.retain(|own| other.may_have(Class::Namespace(*own)));
        self.has_blank_nodes &= other.may_have(Class::BlankNode);
        if !other.may_have(Class::Value) {
            self.value_kinds.clear();
        }
    }

    pub fn widen(&mut self, other: &Self) {
        self.is_complete &= other.is_complete;
        self.namespaces.extend(&other.namespaces);
        self.value_kinds.extend(&other.value_kinds);
        self.has_blank_nodes |= other.has_blank_nodes;
    }

    /// Whether the terms that were seen are all IRIs, or all values of one kind. Stores agree on
    /// the order of only such terms.
    pub fn is_uniform(&self) -> bool {
        let kinds = usize::from(!self.namespaces.is_empty()) + self.value_kinds.len();
        kinds == 1 && !self.has_blank_nodes
    }
}

fn hash(tag: &str) -> u64 {
    FxBuildHasher.hash_one(tag)
}

/// SPARQL's STRBEFORE.
fn before<'a>(text: &'a str, separator: &str) -> &'a str {
    text.split_once(separator).unwrap_or_default().0
}

/// SPARQL's STRAFTER.
fn after<'a>(text: &'a str, separator: &str) -> &'a str {
    text.split_once(separator).unwrap_or_default().1
}
