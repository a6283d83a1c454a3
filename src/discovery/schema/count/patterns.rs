//! The patterns that a store counts over.

use crate::dataset::Reader;
use crate::sparql::{Sparql, sparql};

/// Where the data is. The plainest pattern that sees all of it is by far the fastest.
#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    DefaultGraphOnly,
    AnyGraph,
    BesideSchemaGraphs,
}

/// Whether subjects have a class.
#[derive(Clone, Copy, PartialEq)]
pub enum Typing {
    Typed,
    Untyped,
}

pub struct Patterns<'a> {
    pub reader: &'a Reader,
    pub layout: Layout,
}

impl Patterns<'_> {
    /// Binds each `?s` to each `?class`. A match may repeat.
    pub fn typed_subjects(&self) -> Sparql {
        self.in_data(self.reader.dialect().typed(&sparql!("?s"), &sparql!("?class")), "g1")
    }

    /// Each triple `?s ?p ?o`, once for each `?class` of its subject. That is 0 for a subject that
    /// has none. `choice` is a VALUES that narrows them down.
    pub fn triples(&self, typing: Typing, choice: Option<Sparql>) -> Sparql {
        let triples = sparql!("$choice $triples", choice, triples = self.any_triple());
        self.by_class(typing, sparql!("?s ?p ?o"), triples)
    }

    /// The same, and once for each `?type` of the object.
    pub fn links(&self, typing: Typing) -> Sparql {
        self.by_class(typing, sparql!("?s ?p ?o ?type"), self.any_link())
    }

    /// Each triple once for each `?type` of its object, whatever its subject is.
    pub fn incoming(&self) -> Sparql {
        self.once(sparql!("?s ?p ?o ?type"), self.any_link())
    }

    fn any_triple(&self) -> Sparql {
        self.in_data(sparql!("?s ?p ?o"), "g2")
    }

    fn any_link(&self) -> Sparql {
        let typed = self.reader.dialect().typed(&sparql!("?o"), &sparql!("?type"));
        sparql!("$triples $typed", triples = self.any_triple(), typed = self.in_data(typed, "g3"))
    }

    fn by_class(&self, typing: Typing, variables: Sparql, pattern: Sparql) -> Sparql {
        let typed = self.typed_subjects();
        if typing == Typing::Typed {
            let variables = sparql!("?class $variables", variables);
            return self.once(variables, sparql!("$typed $pattern", typed, pattern));
        }
        let untyped = sparql!("$pattern FILTER NOT EXISTS $typed", pattern, typed);
        sparql!("{ $untyped } BIND(0 AS ?class)", untyped = self.once(variables, untyped))
    }

    fn in_data(&self, pattern: Sparql, graph: &str) -> Sparql {
        match self.layout {
            Layout::DefaultGraphOnly => sparql!("{ $pattern }", pattern),
            Layout::AnyGraph => self.reader.dialect().in_any_graph(&pattern, graph),
            Layout::BesideSchemaGraphs => self.reader.in_data(&pattern, graph),
        }
    }

    /// Makes a match count once, though its triples may be in several graphs.
    fn once(&self, variables: Sparql, pattern: Sparql) -> Sparql {
        if self.layout == Layout::DefaultGraphOnly {
            return pattern;
        }
        sparql!("{ SELECT DISTINCT $variables { $pattern } }", variables, pattern)
    }
}
