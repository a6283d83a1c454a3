//! What an expression gives.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use oxrdf::vocab::xsd as datatype;
use oxrdf::{Literal, Term, TermRef};

use super::number::Number;
use super::parsed::Parsed;
use crate::rdf::xsd;

/// A term as it was given, or a computed value that is written out only when its text is needed.
#[derive(Clone, Debug)]
pub struct Value<'a>(Form<'a>);

#[derive(Clone, Debug)]
enum Form<'a> {
    Borrowed(TermRef<'a>),
    Owned(Term),
    Constant(Arc<Constant>),
    BorrowedConstant(&'a Constant),
    Boolean(bool),
    Number(Number<'static>),
}

#[derive(Debug)]
struct Constant {
    term: Term,
    /// `None` if the term's value is its text, which needs no parsing.
    parsed: Option<Parsed<'static>>,
}

impl Constant {
    fn parsed(&self) -> Parsed<'_> {
        self.parsed.unwrap_or_else(|| Parsed::new(self.term.as_ref()))
    }
}

impl Value<'static> {
    /// A term that is parsed once, however often it is used.
    pub fn constant(term: Term) -> Self {
        let parsed = Parsed::new(term.as_ref()).detached();
        Self(Form::Constant(Arc::new(Constant { term, parsed })))
    }

    pub(super) fn number(number: Number<'_>) -> Self {
        match number.detached() {
            Some(short) => Self(Form::Number(short)),
            None => Self::literal(number.to_literal()),
        }
    }

    pub(super) fn literal(literal: impl Into<Literal>) -> Self {
        Self(Form::Owned(literal.into().into()))
    }
}

impl<'a> Value<'a> {
    /// The term exactly as it was given, or a computed value in its canonical form.
    pub fn into_term(self) -> Term {
        match self.0 {
            Form::Borrowed(term) => term.into_owned(),
            Form::Owned(term) => term,
            Form::Constant(constant) => constant.term.clone(),
            Form::BorrowedConstant(constant) => constant.term.clone(),
            Form::Boolean(truth) => Literal::from(truth).into(),
            Form::Number(number) => number.to_literal().into(),
        }
    }

    /// The same value, without a copy of its text.
    #[inline]
    pub fn borrowed(&self) -> Value<'_> {
        Value(match &self.0 {
            Form::Borrowed(term) => Form::Borrowed(*term),
            Form::Owned(term) => Form::Borrowed(term.as_ref()),
            Form::Constant(constant) => Form::BorrowedConstant(constant),
            Form::BorrowedConstant(constant) => Form::BorrowedConstant(constant),
            Form::Boolean(truth) => Form::Boolean(*truth),
            Form::Number(number) => Form::Number(*number),
        })
    }

    /// The [effective boolean value](https://www.w3.org/TR/sparql11-query/#ebv).
    #[inline]
    pub fn effective_boolean(&self) -> Option<bool> {
        match self.parsed() {
            Parsed::Boolean(truth) => Some(truth),
            Parsed::Number(number) => Some(number.is_true()),
            Parsed::String(text) => Some(!text.is_empty()),
            Parsed::Tagged(literal) => Some(!literal.value().is_empty()),
            Parsed::Unknown(literal) => {
                let others =
                    [datatype::BOOLEAN, datatype::DECIMAL, datatype::DOUBLE, datatype::FLOAT];
                let is_ill_formed = others.contains(&literal.datatype())
                    || xsd::is_integer(literal.datatype().as_str());
                is_ill_formed.then_some(false)
            }
            _ => None,
        }
    }

    pub fn same_term(&self, other: &Value<'_>) -> bool {
        self.with_term(|own| other.with_term(|other| own == other))
    }

    /// A hash that is the same for any two values that `=` finds equal.
    ///
    /// An `xsd:float` equals every integer and decimal that rounds to it. A large one equals too
    /// many for them all to share a hash, so it has none.
    pub fn equality_hash(&self) -> Option<u64> {
        const LARGE: f32 = (1 << f32::MANTISSA_DIGITS) as f32;
        let mut hasher = DefaultHasher::new();
        match self.parsed() {
            Parsed::Number(Number::Float(float)) if float.abs() >= LARGE => return None,
            Parsed::Number(number) if number.to_float().abs() >= LARGE => {
                number.to_double().to_bits().hash(&mut hasher);
            }
            other => other.hash(&mut hasher),
        }
        Some(hasher.finish())
    }

    /// The memory that the value owns, beyond its own size.
    pub fn heap_bytes(&self) -> usize {
        match &self.0 {
            Form::Owned(term) => heap_bytes(term.as_ref()),
            _ => 0,
        }
    }

    #[inline]
    pub(super) fn parsed(&self) -> Parsed<'_> {
        match &self.0 {
            Form::Borrowed(term) => Parsed::new(*term),
            Form::Owned(term) => Parsed::new(term.as_ref()),
            Form::Constant(constant) => constant.parsed(),
            Form::BorrowedConstant(constant) => constant.parsed(),
            Form::Boolean(truth) => Parsed::Boolean(*truth),
            Form::Number(number) => Parsed::Number(*number),
        }
    }

    /// `None` for a computed boolean or number, which has no text yet.
    #[inline]
    pub(super) fn as_term(&self) -> Option<TermRef<'_>> {
        match &self.0 {
            Form::Owned(term) => Some(term.as_ref()),
            Form::Constant(constant) => Some(constant.term.as_ref()),
            _ => self.as_lasting_term(),
        }
    }

    /// The term, if it outlives this value.
    #[inline]
    pub(super) fn as_lasting_term(&self) -> Option<TermRef<'a>> {
        match self.0 {
            Form::Borrowed(term) => Some(term),
            Form::BorrowedConstant(constant) => Some(constant.term.as_ref()),
            _ => None,
        }
    }

    pub(super) fn with_term<T>(&self, read: impl FnOnce(TermRef<'_>) -> T) -> T {
        match self.as_term() {
            Some(term) => read(term),
            None => read(self.clone().into_term().as_ref()),
        }
    }

    /// A term that is made of parts of this one. It is a copy only if this one owns its text.
    #[inline]
    pub(super) fn part(
        &self,
        select: impl for<'t> FnOnce(TermRef<'t>) -> Option<TermRef<'t>>,
    ) -> Option<Self> {
        match self.as_lasting_term() {
            Some(term) => Some(select(term)?.into()),
            None => self.with_term(|term| Some(select(term)?.into_owned().into())),
        }
    }
}

fn heap_bytes(term: TermRef<'_>) -> usize {
    match term {
        TermRef::NamedNode(iri) => iri.as_str().len(),
        TermRef::BlankNode(node) => node.as_str().len(),
        TermRef::Literal(literal) if literal.datatype() == datatype::STRING => {
            literal.value().len()
        }
        TermRef::Literal(literal) => {
            literal.value().len() + literal.language().unwrap_or(literal.datatype().as_str()).len()
        }
        TermRef::Triple(triple) => {
            size_of_val(triple)
                + heap_bytes(triple.subject.as_ref().into())
                + triple.predicate.as_str().len()
                + heap_bytes(triple.object.as_ref())
        }
    }
}

impl<'a> From<TermRef<'a>> for Value<'a> {
    #[inline]
    fn from(term: TermRef<'a>) -> Self {
        Self(Form::Borrowed(term))
    }
}

impl From<Term> for Value<'_> {
    fn from(term: Term) -> Self {
        Self(Form::Owned(term))
    }
}

impl From<bool> for Value<'_> {
    #[inline]
    fn from(truth: bool) -> Self {
        Self(Form::Boolean(truth))
    }
}

impl From<i64> for Value<'_> {
    #[inline]
    fn from(integer: i64) -> Self {
        Self(Form::Number(Number::Integer(integer)))
    }
}
