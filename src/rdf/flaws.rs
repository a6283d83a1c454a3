//! Terms that are not valid but whose meaning is clear, such as an IRI with two `#`. Published
//! files have them.

use oxilangtag::LanguageTag;
use oxrdf::vocab::rdf;
use oxrdf::{GraphName, LiteralRef, NamedNodeRef, Quad, TermRef, TripleRef};

use super::lines::at_line;
use crate::error::{Code, Error, Result};
use crate::text::clip;

/// How many flaws of one document are described. The others are only counted.
const MAX_DESCRIBED: usize = 5;

/// The flaws of one document, each as the error that a strict reading gives.
#[derive(Debug, Default, Clone)]
pub struct Flaws {
    described: Vec<Error>,
    count: usize,
}

/// What is wrong with a term.
enum Defect {
    /// The term can be kept as it is given.
    Tolerable(String),
    Fatal(String),
}

impl Flaws {
    /// Notes the flaws of a statement that ends at `line`, which is 0 if it is not known. Fails on
    /// what can only be a slip of syntax, such as an IRI that lacks its `>`.
    pub(super) fn inspect(&mut self, quad: &Quad, line: u64) -> Result<()> {
        self.inspect_triple(quad.as_ref().into(), line)?;
        if let GraphName::NamedNode(graph) = &quad.graph_name {
            self.inspect_term(graph.into(), line)?;
        }
        Ok(())
    }

    fn inspect_triple(&mut self, triple: TripleRef<'_>, line: u64) -> Result<()> {
        self.inspect_term(triple.subject.into(), line)?;
        self.inspect_term(triple.predicate.into(), line)?;
        self.inspect_term(triple.object, line)
    }

    fn inspect_term(&mut self, term: TermRef<'_>, line: u64) -> Result<()> {
        let defect = match term {
            TermRef::NamedNode(iri) => iri_defect(iri),
            TermRef::Literal(literal) => literal_defect(literal),
            TermRef::BlankNode(_) => None,
            TermRef::Triple(triple) => return self.inspect_triple(triple.as_ref(), line),
        };
        match defect {
            Some(Defect::Fatal(message)) => return Err(invalid_term(message, line)),
            Some(Defect::Tolerable(message)) => {
                self.count += 1;
                if self.described.len() < MAX_DESCRIBED {
                    self.described.push(invalid_term(message, line));
                }
            }
            None => {}
        }
        Ok(())
    }

    /// Adds what stopped the strict reading, unless it is a flaw that is known. A repeated `rdf:ID`
    /// shows in no term.
    pub(super) fn include(&mut self, strict_error: Error) {
        let is_about_term =
            ["IRI", "language", "subtag"].iter().any(|word| strict_error.message.contains(word));
        if self.described.is_empty() || !is_about_term {
            self.described.insert(0, strict_error);
            self.count += 1;
        }
    }

    /// Fails with the first flaw, if there is any.
    pub(super) fn refuse(&self) -> Result<()> {
        match self.described.first() {
            Some(flaw) => Err(flaw.clone()),
            None => Ok(()),
        }
    }

    /// One line for each flaw that is described, and one for the rest.
    pub fn describe(&self, document: &str) -> Vec<String> {
        let mut lines: Vec<_> =
            self.described.iter().map(|flaw| format!("{document}: {flaw}")).collect();
        let others = self.count - self.described.len();
        if others > 0 {
            lines.push(format!("{document}: {others} more flawed terms"));
        }
        lines
    }
}

fn iri_defect(iri: NamedNodeRef<'_>) -> Option<Defect> {
    let iri = iri.as_str();
    let cause = oxiri::Iri::parse(iri).err()?;
    let message = format!("the IRI <{}> is not valid: {cause}", clip(iri, 200));
    let lacks_its_end = iri.contains(['<', '\n']);
    Some(if lacks_its_end { Defect::Fatal(message) } else { Defect::Tolerable(message) })
}

fn literal_defect(literal: LiteralRef<'_>) -> Option<Defect> {
    if let Some(tag) = literal.language() {
        return tag_defect(tag);
    }
    if [rdf::LANG_STRING, rdf::DIR_LANG_STRING].contains(&literal.datatype()) {
        let message = format!("{} has no language tag", clip(&literal.to_string(), 200));
        return Some(Defect::Fatal(message));
    }
    iri_defect(literal.datatype())
}

/// A tag that Turtle cannot write, such as `en_US`, could be neither exported nor persisted.
fn tag_defect(tag: &str) -> Option<Defect> {
    let cause = LanguageTag::parse(tag).err()?;
    let message = format!("the language tag `{}` is not valid: {cause}", clip(tag, 60));
    Some(if is_turtle_tag(tag) { Defect::Tolerable(message) } else { Defect::Fatal(message) })
}

/// Whether the tag matches [`LANGTAG`](https://www.w3.org/TR/turtle/#grammar-production-LANGTAG).
fn is_turtle_tag(tag: &str) -> bool {
    let is_subtag = |subtag: &str| {
        !subtag.is_empty() && subtag.bytes().all(|byte| byte.is_ascii_alphanumeric())
    };
    let primary = tag.split('-').next().unwrap_or_default();
    tag.split('-').all(is_subtag) && primary.bytes().all(|byte| byte.is_ascii_alphabetic())
}

fn invalid_term(message: String, line: u64) -> Error {
    at_line(Code::SyntaxError.error(message, "Correct the IRI or language tag."), line)
}
