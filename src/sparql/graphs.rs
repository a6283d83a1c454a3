//! Which graphs a pattern reads.

use indexmap::IndexSet;
use oxrdf::NamedNode;
use spargebra::algebra::GraphPattern;
use spargebra::term::NamedNodePattern;

use super::names::Names;
use super::source::Source;
use super::walk::{self, Visitor};

/// The graphs that a query or an update's pattern reads.
#[derive(Debug, Default, Clone)]
pub struct GraphUse {
    /// It has a triple pattern outside any GRAPH.
    pub reads_default: bool,
    /// The graphs that GRAPH names.
    pub named: IndexSet<NamedNode>,
    /// It has a GRAPH with a variable.
    pub reads_any_named: bool,
    /// FROM, USING or WITH says what its default graph is.
    pub has_own_dataset: bool,
}

impl GraphUse {
    pub(super) fn of(pattern: &mut GraphPattern) -> Self {
        let mut survey = Survey::default();
        walk::pattern(pattern, &mut survey);
        survey.found
    }

    /// Reads it from the tokens of vendor syntax, which is taken to read the default graph.
    pub(super) fn of_unparsed(source: &Source<'_>, names: &Names<'_>) -> Self {
        let mut found = Self { reads_default: true, ..Self::default() };
        for (index, token) in source.tokens.iter().enumerate() {
            found.has_own_dataset |= token.is("FROM");
            if token.is("GRAPH") {
                if let Some(iri) = names.iri_at(index + 1) {
                    found.named.insert(NamedNode::new_unchecked(iri));
                } else {
                    found.reads_any_named = true;
                }
            }
        }
        found
    }

    /// Whether its answer depends on what the dataset's default graph is.
    pub fn depends_on_default(&self) -> bool {
        self.reads_default && !self.has_own_dataset
    }

    pub fn reads_named(&self) -> bool {
        self.reads_any_named || !self.named.is_empty()
    }
}

#[derive(Default)]
struct Survey {
    found: GraphUse,
    /// How many GRAPH and SERVICE blocks are around the pattern.
    depth: usize,
}

impl Visitor for Survey {
    fn enter(&mut self, pattern: &GraphPattern) {
        if matches!(pattern, GraphPattern::Graph { .. } | GraphPattern::Service { .. }) {
            self.depth += 1;
        }
    }

    fn pattern(&mut self, pattern: &mut GraphPattern) {
        match pattern {
            GraphPattern::Bgp { patterns } if patterns.is_empty() => {}
            GraphPattern::Bgp { .. } | GraphPattern::Path { .. } if self.depth == 0 => {
                self.found.reads_default = true;
            }
            GraphPattern::Graph { name, .. } => {
                self.depth -= 1;
                match name {
                    NamedNodePattern::NamedNode(iri) => {
                        self.found.named.insert(iri.clone());
                    }
                    NamedNodePattern::Variable(_) => self.found.reads_any_named = true,
                }
            }
            GraphPattern::Service { .. } => self.depth -= 1,
            _ => {}
        }
    }
}
