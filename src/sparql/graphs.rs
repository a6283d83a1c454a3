//! Which graphs a pattern reads.

use indexmap::IndexSet;
use oxrdf::NamedNode;
use spargebra::algebra::GraphPattern;
use spargebra::term::NamedNodePattern;

use super::names::Names;
use super::source::Source;
use super::walk::{self, Visitor};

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

    /// For vendor syntax, which is taken to read the default graph.
    pub(super) fn of_unparsed(source: &Source<'_>, names: &Names<'_>) -> Self {
        let mut found = Self { reads_default: true, ..Self::default() };
        for (index, token) in source.tokens.iter().enumerate() {
            found.has_own_dataset |= token.is("FROM");
            if token.is("GRAPH") {
                match names.get(index + 1) {
                    Some(iri) => _ = found.named.insert(NamedNode::new_unchecked(iri)),
                    None => found.reads_any_named = true,
                }
            }
        }
        found
    }

    /// Whether it matters to it what the dataset's default graph is.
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
    /// The GRAPH and SERVICE blocks around the pattern.
    depth: usize,
}

impl Visitor for Survey {
    fn enter(&mut self, pattern: &GraphPattern) {
        self.depth += usize::from(matches!(
            pattern,
            GraphPattern::Graph { .. } | GraphPattern::Service { .. }
        ));
    }

    fn pattern(&mut self, pattern: &mut GraphPattern) {
        match pattern {
            GraphPattern::Bgp { patterns } => {
                self.found.reads_default |= self.depth == 0 && !patterns.is_empty()
            }
            GraphPattern::Path { .. } => self.found.reads_default |= self.depth == 0,
            GraphPattern::Graph { name, .. } => {
                self.depth -= 1;
                match name {
                    NamedNodePattern::NamedNode(iri) => _ = self.found.named.insert(iri.clone()),
                    NamedNodePattern::Variable(_) => self.found.reads_any_named = true,
                }
            }
            GraphPattern::Service { .. } => self.depth -= 1,
            _ => {}
        }
    }
}
