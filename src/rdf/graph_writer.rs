//! Writes triples as a document.

use indexmap::IndexMap;
use oxrdf::vocab::{rdf, xsd};
use oxrdf::{NamedOrBlankNodeRef, TermRef, TripleRef};
use oxrdfio::{RdfFormat, RdfSerializer};

use super::{Choice, GraphFormat, Prefixes};
use crate::error::{Code, Error, Result};

impl GraphFormat {
    pub fn write<'a>(
        self,
        triples: impl IntoIterator<Item = TripleRef<'a>>,
        known: &Prefixes,
    ) -> Result<String> {
        // Serializers abbreviate only what is adjacent, and stores give triples in any order.
        let mut subjects = IndexMap::<_, IndexMap<_, Vec<_>>>::new();
        for triple in triples {
            subjects
                .entry(triple.subject)
                .or_default()
                .entry(triple.predicate)
                .or_default()
                .push(triple);
        }
        let triples = || subjects.values().flat_map(IndexMap::values).flatten().copied();

        // The serializer would write such a predicate as an element without a name.
        let has_xml_name = |iri: &str| {
            iri.chars()
                .rev()
                .take_while(|c| c.is_alphanumeric() || matches!(c, '_' | '-' | '.'))
                .any(|c| c.is_alphabetic() || c == '_')
        };
        if let Some(triple) = triples()
            .find(|triple| self == Self::RdfXml && !has_xml_name(triple.predicate.as_str()))
        {
            return Err(Code::Unsupported.error(
                format!("RDF/XML cannot express the predicate {}", triple.predicate),
                "Ask for turtle.",
            ));
        }
        let mut serializer = RdfSerializer::from_format(RdfFormat::from(self));
        if matches!(self, Self::Turtle | Self::RdfXml) {
            // XML reserves some prefixes, and declares `rdf` itself.
            let usable = |name: &str| {
                self == Self::Turtle
                    || !(name.is_empty()
                        || name.starts_with("xml")
                        || matches!(name, "rdf" | "its"))
            };
            for (name, namespace) in known.derive(triples().flat_map(written_iris)) {
                if usable(&name) {
                    serializer =
                        serializer.with_prefix(name, namespace).map_err(Error::internal)?;
                }
            }
        }
        let mut writer = serializer.for_writer(Vec::new());
        let bytes = triples()
            .try_for_each(|triple| writer.serialize_triple(triple))
            .and_then(|()| writer.finish());
        let bytes = bytes.map_err(|cause| {
            Code::Unsupported.error(
                format!("{} cannot express this graph: {cause}", self.name()),
                "Ask for turtle.",
            )
        })?;
        let text = String::from_utf8(bytes).map_err(Error::internal)?;
        Ok(if self == Self::RdfXml { keep_carriage_returns(&text) } else { text })
    }
}

fn written_iris(triple: TripleRef<'_>) -> impl Iterator<Item = &str> {
    let subject = match triple.subject {
        NamedOrBlankNodeRef::NamedNode(iri) => Some(iri.as_str()),
        NamedOrBlankNodeRef::BlankNode(_) => None,
    };
    let predicate = (triple.predicate != rdf::TYPE).then_some(triple.predicate.as_str());
    [subject, predicate, written_iri(triple.object)].into_iter().flatten()
}

/// The IRI that Turtle usually spells out for a term.
pub fn written_iri(term: TermRef<'_>) -> Option<&str> {
    match term {
        TermRef::NamedNode(iri) => Some(iri.as_str()),
        TermRef::Literal(literal) if literal.language().is_none() => {
            let is_implied = [xsd::STRING, xsd::INTEGER, xsd::DECIMAL, xsd::BOOLEAN]
                .contains(&literal.datatype());
            (!is_implied).then_some(literal.datatype().as_str())
        }
        _ => None,
    }
}

/// XML parsers read a literal carriage return as a line feed.
pub fn keep_carriage_returns(xml: &str) -> String {
    xml.replace('\r', "&#13;")
}
