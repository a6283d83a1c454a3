//! What those who write queries for a store need to know about it.

#[derive(Debug, Clone, Default)]
pub struct Dialect {
    pub default_graph: DefaultGraph,
    pub literals: Literals,
    /// It keeps `"s"^^xsd:string` apart from `"s"`, gives booleans as numbers, and compares across types.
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
    /// A pattern that has the store's text index find `?label` by the starts of its words, which hold only letters and digits.
    pub text_search: Option<fn(&[String]) -> String>,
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

/// What a store does to the text of numbers, booleans and times.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Literals {
    #[default]
    AsGiven,
    /// It may rewrite `1.50` to `1.5`.
    Unknown,
    /// It does, and makes each derived integer an `xsd:integer`.
    Canonical,
}

impl Dialect {
    /// A group that matches `pattern` in whichever one graph holds it, system graphs aside.
    /// A match may repeat, and may bind the variable `?graph`.
    pub fn in_any_graph(&self, pattern: &str, graph: &str) -> String {
        match self.default_graph {
            DefaultGraph::Union => format!("{{ {pattern} }}"),
            DefaultGraph::Absent => self.in_named_graph(pattern, graph),
            DefaultGraph::Unknown => format!("{{ {{ {pattern} }} UNION {} }}", self.in_named_graph(pattern, graph)),
        }
    }

    /// Like [`Self::in_any_graph`], but not in the graphs `excluded`, even where the default graph shows them.
    pub fn in_any_graph_but(&self, excluded: &[&str], pattern: &str, graph: &str) -> String {
        if excluded.is_empty() || self.lacks_named_graphs {
            return self.in_any_graph(pattern, graph);
        }
        let named = self.in_named_graph_but(excluded, pattern, graph);
        if self.default_graph == DefaultGraph::Absent {
            return named;
        }
        let filters: String =
            excluded.iter().map(|iri| format!("FILTER NOT EXISTS {{ GRAPH <{iri}> {{ {pattern} }} }} ")).collect();
        format!("{{ {{ {pattern} {filters}}} UNION {named} }}")
    }

    /// A group that matches `pattern` in each of the users' named graphs, as the variable `?graph`.
    pub fn in_named_graph(&self, pattern: &str, graph: &str) -> String {
        self.in_named_graph_but(&[], pattern, graph)
    }

    fn in_named_graph_but(&self, excluded: &[&str], pattern: &str, graph: &str) -> String {
        let hidden = self.system_graphs.iter().map(String::as_str).chain(excluded.iter().copied());
        let hidden: Vec<_> = hidden.map(|iri| format!("<{iri}>")).collect();
        let filter =
            if hidden.is_empty() { String::new() } else { format!("FILTER(?{graph} NOT IN ({})) ", hidden.join(", ")) };
        format!("{{ GRAPH ?{graph} {{ {pattern} }} {filter}}}")
    }
}
