//! What a store can do, and what those who write queries for it need to know.

use std::iter;

use itertools::Itertools;
use oxrdf::{Literal, NamedNode};

use super::text_index::{IndexUse, TextIndex};
use super::typing::Typing;
use crate::graph::Literals;
use crate::sparql::{Sparql, sparql};

#[derive(Debug, Clone, Default)]
pub struct Dialect {
    /// Its data is in this process. A snapshot costs nothing, a read sends nothing out, and only
    /// sparqlmux's own writes change it.
    pub is_in_process: bool,
    /// It calls the target of a SERVICE itself.
    pub calls_services: bool,
    /// It refuses ADD, COPY and MOVE from a graph that is missing.
    pub checks_source_graphs: bool,
    /// It may cut an answer short without a sign.
    pub may_cut_silently: bool,
    /// It misreads some forms of update, which must be reworded, and keeps the earlier statements
    /// of an update that fails.
    pub misreads_updates: bool,
    /// It may infer statements or have triggers, so a write may change more than it says.
    pub may_reason: bool,
    /// An update names one of its blank nodes by the IRI that is this and then the label.
    pub blank_node_prefix: Option<&'static str>,
    /// sparqlmux must send it no query of its own whose cost grows with the data.
    pub forbids_scans: bool,
    /// It is a service for everyone, which bans a client that takes more than its share.
    pub is_public: bool,
    pub typing: Typing,
    /// The typings of a union's members, where they differ from `typing`.
    pub other_typings: Vec<Typing>,
    /// Classes that it is known for, the largest first. A sample of it might miss them.
    pub likely_classes: &'static [&'static str],
    /// Its data has the shape of a Wikibase's: IRIs are opaque, texts come in hundreds of
    /// languages, and each claim is repeated as a statement node.
    pub is_wikibase: bool,
    pub default_graph: DefaultGraph,
    /// The graphs whose merge the operator has made the default graph. Tools look in no others.
    pub default_graphs: Vec<NamedNode>,
    /// The operator has had the store show all its graphs in the default graph.
    pub is_made_union: bool,
    /// The store makes that union for a request as a whole, and not for each statement.
    pub unites_whole_requests: bool,
    /// A graph exists from CREATE to DROP, and `GRAPH <g> {}` tells whether it does.
    pub keeps_empty_graphs: bool,
    pub literals: Literals,
    pub value_limits: Option<ValueLimits>,
    /// SELECT rounds floating-point numbers, unless [`super::Read::exact_columns`] asks for more.
    pub rounds_numbers: bool,
    /// Blazegraph's `WITH { … } AS %name`.
    pub has_named_subqueries: bool,
    /// It plans without statistics, and may read a UNION whole unless LATERAL gives it values.
    pub needs_lateral: bool,
    /// It keeps `"s"^^xsd:string` apart from `"s"`, gives booleans as numbers, and compares across
    /// types.
    pub is_loose_with_types: bool,
    /// GRAPH is an error.
    pub lacks_named_graphs: bool,
    /// The vendor's own graphs, which tools leave out.
    pub system_graphs: Vec<String>,
    /// The same query gives its rows in the same order, even without ORDER BY.
    pub repeatable_order: bool,
    /// A blank node has the same label in every reply.
    pub stable_labels: bool,
    /// Prefixes that the store's users take for granted.
    pub prefixes: &'static [(&'static str, &'static str)],
    /// Extension functions that neither fetch nor write.
    pub functions: &'static [&'static str],
    pub text_index: Option<&'static TextIndex>,
    pub text_index_use: IndexUse,
    /// SERVICE targets that the store answers itself.
    pub local_services: &'static [&'static str],
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum DefaultGraph {
    /// It may hold triples of its own, and may or may not show those of named graphs.
    #[default]
    Unknown,
    /// It shows every triple of the dataset, once.
    Union,
    /// Every triple is in a named graph.
    Absent,
}

/// For a store that cannot hold every value.
#[derive(Debug, Clone, Copy)]
pub struct ValueLimits {
    /// Whether it would keep another value in place of this one, if that came in an RDF document.
    pub alters_upload: fn(&Literal) -> bool,
    /// The same, if it came in the text of an update.
    pub alters_update: fn(&Literal) -> bool,
    /// Whether what it gave back is not the value that it was given.
    pub is_damaged: fn(&Literal) -> bool,
    /// How a duration is written in an upload, if that is not as it was given.
    pub duration_in_upload: fn(&Literal) -> Option<Literal>,
}

impl Dialect {
    /// Whether an answer of so many rows may be one that the store has cut without a sign.
    pub fn may_have_cut_at(&self, rows: u64) -> bool {
        let is_round = rows.is_multiple_of(50) || (rows >= 64 && rows.is_power_of_two());
        self.may_cut_silently && rows > 0 && is_round
    }

    /// Whether the store may have a default graph of its own that no read sees.
    pub fn hides_default_graph(&self) -> bool {
        !self.default_graphs.is_empty() && self.default_graph != DefaultGraph::Absent
    }

    /// The predicates that give a thing its class. Only a union can have several.
    pub fn type_predicates(&self) -> Vec<NamedNode> {
        self.typings().map(|typing| &typing.type_predicate).unique().cloned().collect()
    }

    /// The predicates that give a class its superclass.
    pub fn subclass_predicates(&self) -> Vec<NamedNode> {
        self.typings().map(|typing| &typing.subclass_predicate).unique().cloned().collect()
    }

    fn typings(&self) -> impl Iterator<Item = &Typing> {
        iter::once(&self.typing).chain(&self.other_typings)
    }

    /// A pattern that matches where `subject` is of `class`.
    pub fn typed(&self, subject: &Sparql, class: &Sparql) -> Sparql {
        let pattern =
            |predicate| sparql!("$subject $predicate $class .", subject, predicate, class);
        match self.type_predicates().as_slice() {
            [only] => pattern(only),
            several => Sparql::union(several.iter().map(pattern)),
        }
    }

    /// `DISTINCT`, unless the store may not be scanned: to find distinct rows, it might read on to
    /// its end. Whoever uses this must allow for repeated rows.
    pub fn distinct_if_affordable(&self) -> Sparql {
        if self.forbids_scans { Sparql::default() } else { sparql!("DISTINCT") }
    }

    pub fn is_system_graph(&self, graph: &NamedNode) -> bool {
        self.system_graphs.iter().any(|system| system == graph.as_str())
    }

    /// Whether a pattern outside GRAPH matches in the vendor's own graphs too, and once for each
    /// graph.
    pub fn default_shows_system_graphs(&self) -> bool {
        self.default_graph == DefaultGraph::Absent && self.default_graphs.is_empty()
    }

    /// Whether a pattern outside GRAPH may miss what is in named graphs, though nobody chose so.
    pub fn may_hide_named_graphs(&self) -> bool {
        self.default_graph == DefaultGraph::Unknown
            && !self.is_made_union
            && self.default_graphs.is_empty()
    }

    /// Whether a pattern outside GRAPH may match a triple once for each graph that holds it.
    pub fn repeats_triples(&self) -> bool {
        let is_merge = self.is_made_union || self.default_graphs.len() > 1;
        self.default_shows_system_graphs()
            || (is_merge && self.default_graph != DefaultGraph::Union)
    }
}
