//! What reading a document gives.

use indexmap::IndexSet;
use oxrdf::{Quad, Triple};

use super::flaws::Flaws;
use crate::error::{Code, Result};

/// What a document says beside its statements.
#[derive(Debug, Default, Clone)]
pub struct Remarks {
    pub prefixes: Vec<(String, String)>,
    /// The base IRI at its end.
    pub base: Option<String>,
    pub flaws: Flaws,
}

/// A caller's document.
pub struct Parsed {
    quads: IndexSet<Quad>,
    pub remarks: Remarks,
}

impl Parsed {
    pub(super) fn new(quads: IndexSet<Quad>, remarks: Remarks) -> Self {
        Self { quads, remarks }
    }

    /// The triples that a write is to store. Fails if a term is flawed, or if the document names a
    /// graph.
    pub fn into_one_graph(self) -> Result<Vec<Triple>> {
        self.remarks.flaws.refuse()?;
        if let Some(quad) = self.quads.iter().find(|quad| !quad.graph_name.is_default_graph()) {
            let graph = &quad.graph_name;
            let message =
                format!("the document names the graph {graph}, and only triples can go here");
            let hint = "Send each graph by itself, as Turtle or N-Triples.";
            return Err(Code::InvalidArgument.error(message, hint));
        }
        Ok(self.into_union().collect())
    }

    /// The triples of all its graphs. One that is in several graphs repeats.
    pub fn into_union(self) -> impl Iterator<Item = Triple> {
        self.quads.into_iter().map(Triple::from)
    }
}
