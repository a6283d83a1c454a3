//! Writes triples as a document.

use std::io::{self, Write};

use indexmap::IndexMap;
use oxrdf::vocab::{rdf, xsd};
use oxrdf::{NamedNodeRef, NamedOrBlankNodeRef, TermRef, TripleRef};
use oxrdfio::{RdfFormat, RdfSerializer, WriterQuadSerializer};

use super::choice::Choice;
use super::format::GraphFormat;
use super::prefixes::Prefixes;
use super::xml_output::Output;
use crate::error::{Code, Error, Result};

/// The datatypes that Turtle usually shows by a literal's form alone.
const IMPLIED_DATATYPES: [NamedNodeRef<'_>; 4] =
    [xsd::STRING, xsd::INTEGER, xsd::DECIMAL, xsd::BOOLEAN];

impl GraphFormat {
    /// The document that holds these triples. Fails if the format cannot express one of them.
    pub fn write<'a>(
        self,
        triples: impl IntoIterator<Item = TripleRef<'a>>,
        known: &Prefixes,
    ) -> Result<String> {
        let triples = GroupedTriples::new(triples);
        let mut writer = GraphWriter::begin(self, triples.iter(), known, Vec::new())?;
        triples.iter().try_for_each(|triple| writer.write(triple))?;
        String::from_utf8(writer.finish().map_err(Error::internal)?).map_err(Error::internal)
    }
}

/// Writes a document one triple at a time.
pub struct GraphWriter<W: Write> {
    format: GraphFormat,
    serializer: WriterQuadSerializer<Output<W>>,
}

impl<W: Write> GraphWriter<W> {
    /// The document declares the prefixes that are worth it for the triples of the `sample`.
    pub fn begin<'a>(
        format: GraphFormat,
        sample: impl Iterator<Item = TripleRef<'a>>,
        known: &Prefixes,
        output: W,
    ) -> Result<Self> {
        let mut serializer = RdfSerializer::from_format(RdfFormat::from(format));
        let is_xml = format == GraphFormat::RdfXml;
        if is_xml || format == GraphFormat::Turtle {
            for (name, namespace) in known.derive(sample.flat_map(written_iris)) {
                if !is_xml || !is_reserved_in_xml(&name) {
                    serializer =
                        serializer.with_prefix(name, namespace).map_err(Error::internal)?;
                }
            }
        }
        Ok(Self { format, serializer: serializer.for_writer(Output { inner: output, is_xml }) })
    }

    /// Fails if the format cannot express the triple.
    pub fn write(&mut self, triple: TripleRef<'_>) -> Result<()> {
        if self.format == GraphFormat::RdfXml && !has_xml_name(triple.predicate) {
            let predicate = triple.predicate;
            return Err(inexpressible(format!("RDF/XML cannot express the predicate {predicate}")));
        }
        self.serializer.serialize_triple(triple).map_err(|cause| {
            inexpressible(format!("{} cannot express this graph: {cause}", self.format.name()))
        })
    }

    pub fn finish(self) -> io::Result<W> {
        Ok(self.serializer.finish()?.inner)
    }
}

/// Triples by subject and predicate. Serializers abbreviate only what is adjacent, and stores give
/// triples in any order.
pub struct GroupedTriples<'a>(IndexMap<NamedOrBlankNodeRef<'a>, TriplesByPredicate<'a>>);

type TriplesByPredicate<'a> = IndexMap<NamedNodeRef<'a>, Vec<TripleRef<'a>>>;

impl<'a> GroupedTriples<'a> {
    pub fn new(triples: impl IntoIterator<Item = TripleRef<'a>>) -> Self {
        let mut subjects = IndexMap::<_, TriplesByPredicate<'a>>::new();
        for triple in triples {
            let predicates = subjects.entry(triple.subject).or_default();
            predicates.entry(triple.predicate).or_default().push(triple);
        }
        Self(subjects)
    }

    pub fn iter(&self) -> impl Iterator<Item = TripleRef<'a>> {
        self.0.values().flat_map(IndexMap::values).flatten().copied()
    }
}

/// Whether the IRI ends in an XML name. The serializer would write any other predicate as an
/// element without a name.
fn has_xml_name(predicate: NamedNodeRef<'_>) -> bool {
    let backwards = predicate.as_str().chars().rev();
    backwards
        .take_while(|c| c.is_alphanumeric() || matches!(c, '_' | '-' | '.'))
        .any(|c| c.is_alphabetic() || c == '_')
}

/// XML reserves some prefixes, and the serializer declares `rdf` and `its` itself.
fn is_reserved_in_xml(prefix: &str) -> bool {
    prefix.starts_with("xml") || matches!(prefix, "" | "rdf" | "its")
}

fn inexpressible(message: String) -> Error {
    Code::Unsupported.error(message, "Ask for turtle.")
}

/// The IRIs that Turtle usually spells out for a triple. It writes `rdf:type` as `a`.
fn written_iris(triple: TripleRef<'_>) -> impl Iterator<Item = &str> {
    let subject = written_iri(triple.subject.into());
    let predicate =
        if triple.predicate == rdf::TYPE { None } else { Some(triple.predicate.as_str()) };
    [subject, predicate, written_iri(triple.object)].into_iter().flatten()
}

/// The IRI that Turtle usually spells out for a term: itself, or its datatype. `None` if there is
/// none.
pub fn written_iri(term: TermRef<'_>) -> Option<&str> {
    match term {
        TermRef::NamedNode(iri) => Some(iri.as_str()),
        TermRef::Literal(literal)
            if literal.language().is_none() && !IMPLIED_DATATYPES.contains(&literal.datatype()) =>
        {
            Some(literal.datatype().as_str())
        }
        _ => None,
    }
}
