//! Puts prefixed names in the place of the IRIs in rows that are written as plain strings.

use std::collections::{BTreeMap, HashSet};

use oxrdf::{Literal, Term};

use super::answer::Row;
use super::prefixes::{Abbreviations, Prefixes};

/// Rows in which a value is a prefixed name exactly if it starts with one of the `prefixes`.
pub struct CompactRows {
    pub rows: Vec<Row>,
    pub prefixes: BTreeMap<String, String>,
}

impl CompactRows {
    /// A prefix is not used if some value starts with it already, as the literal `ex:a` does.
    pub fn new(rows: &[Row], known: &Prefixes) -> Self {
        let mut iris = Vec::new();
        let mut lookalikes = HashSet::new();
        for term in rows.iter().flatten().flatten() {
            let text = match term {
                Term::NamedNode(iri) => {
                    iris.push(iri.as_str());
                    iri.as_str()
                }
                Term::Literal(literal) => literal.value(),
                Term::BlankNode(_) | Term::Triple(_) => continue,
            };
            lookalikes.extend(text.split_once(':').map(|(start, _)| start));
        }
        let mut abbreviations = Abbreviations::new(known, iris.into_iter());
        abbreviations.retain(|prefix| !lookalikes.contains(prefix));

        let shorten = |term: &Term| {
            if let Term::NamedNode(iri) = term
                && let Some(name) = abbreviations.name(iri.as_str())
            {
                return Literal::from(name).into();
            }
            term.clone()
        };
        let shorten_row = |row: &Row| row.iter().map(|term| term.as_ref().map(shorten)).collect();
        let declarations = abbreviations.declarations();
        Self {
            rows: rows.iter().map(shorten_row).collect(),
            prefixes: declarations.map(|(name, iri)| (name.to_owned(), iri.to_owned())).collect(),
        }
    }
}
