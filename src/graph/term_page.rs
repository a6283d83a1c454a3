//! The terms of some consecutive ids, packed together.

use oxrdf::{BaseDirection, BlankNodeRef, LiteralRef, NamedNodeRef, TermRef, Triple};

/// The low bits of an entry, which hold the place of its kind.
const KIND_BITS: u32 = 16;

/// Up to [`Self::CAPACITY`] terms. They share one text, and their datatypes and tags.
#[derive(Clone, Default)]
pub struct TermPage {
    text: String,
    /// For each term, where its text ends, and its place in `kinds`.
    entries: Vec<u64>,
    kinds: Vec<Kind>,
    /// What `kinds` holds on the heap.
    kind_bytes: usize,
}

/// All of a term but its text.
#[derive(Clone)]
enum Kind {
    Iri,
    BlankNode,
    Typed(Box<str>),
    Tagged(Box<str>, Option<BaseDirection>),
    /// A triple term has no text.
    Triple(Box<Triple>),
}

impl TermPage {
    pub const CAPACITY: usize = 1024;

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn bytes(&self) -> usize {
        size_of::<Self>()
            + self.text.capacity()
            + self.entries.capacity() * size_of::<u64>()
            + self.kinds.capacity() * size_of::<Kind>()
            + self.kind_bytes
    }

    #[inline]
    pub fn term(&self, place: usize) -> TermRef<'_> {
        let entry = self.entries[place];
        let start = if place == 0 { 0 } else { self.entries[place - 1] >> KIND_BITS };
        let text = &self.text[start as usize..(entry >> KIND_BITS) as usize];
        self.kinds[usize::from(entry as u16)].with_text(text)
    }

    pub fn push(&mut self, term: TermRef<'_>) {
        let known = self.kinds.iter().position(|kind| kind.fits(term));
        let place = known.unwrap_or(self.kinds.len());
        if known.is_none() {
            self.kinds.push(Kind::of(term));
            self.kind_bytes += kind_bytes(term);
        }
        self.text.push_str(text(term));
        self.entries.push((self.text.len() as u64) << KIND_BITS | place as u64);
    }
}

impl Kind {
    fn of(term: TermRef<'_>) -> Self {
        match term {
            TermRef::NamedNode(_) => Self::Iri,
            TermRef::BlankNode(_) => Self::BlankNode,
            TermRef::Literal(literal) => match literal.language() {
                Some(tag) => Self::Tagged(tag.into(), literal.direction()),
                None => Self::Typed(literal.datatype().as_str().into()),
            },
            TermRef::Triple(triple) => Self::Triple(Box::new(triple.clone())),
        }
    }

    /// Whether a term that is new to the page can share this kind.
    fn fits(&self, term: TermRef<'_>) -> bool {
        match (self, term) {
            (Self::Iri, TermRef::NamedNode(_)) | (Self::BlankNode, TermRef::BlankNode(_)) => true,
            (Self::Typed(datatype), TermRef::Literal(literal)) => {
                literal.language().is_none() && literal.datatype().as_str() == &**datatype
            }
            (Self::Tagged(tag, direction), TermRef::Literal(literal)) => {
                literal.language() == Some(tag) && literal.direction() == *direction
            }
            _ => false,
        }
    }

    #[inline]
    fn with_text<'a>(&'a self, text: &'a str) -> TermRef<'a> {
        match self {
            Self::Iri => NamedNodeRef::new_unchecked(text).into(),
            Self::BlankNode => BlankNodeRef::new_unchecked(text).into(),
            Self::Typed(datatype) => {
                LiteralRef::new_typed_literal(text, NamedNodeRef::new_unchecked(datatype)).into()
            }
            Self::Tagged(tag, None) => {
                LiteralRef::new_language_tagged_literal_unchecked(text, tag).into()
            }
            Self::Tagged(tag, Some(direction)) => {
                LiteralRef::new_directional_language_tagged_literal_unchecked(text, tag, *direction)
                    .into()
            }
            Self::Triple(triple) => TermRef::Triple(triple),
        }
    }
}

fn text(term: TermRef<'_>) -> &str {
    match term {
        TermRef::NamedNode(iri) => iri.as_str(),
        TermRef::BlankNode(node) => node.as_str(),
        TermRef::Literal(literal) => literal.value(),
        TermRef::Triple(_) => "",
    }
}

fn kind_bytes(term: TermRef<'_>) -> usize {
    match term {
        TermRef::NamedNode(_) | TermRef::BlankNode(_) => 0,
        TermRef::Literal(literal) => {
            literal.language().unwrap_or(literal.datatype().as_str()).len()
        }
        TermRef::Triple(triple) => {
            let parts =
                [(&triple.subject).into(), (&triple.predicate).into(), (&triple.object).into()];
            size_of::<Triple>() + parts.map(term_bytes).iter().sum::<usize>()
        }
    }
}

/// What a term takes if it shares nothing with another.
pub fn term_bytes(term: TermRef<'_>) -> usize {
    size_of::<u64>() + text(term).len() + kind_bytes(term)
}
