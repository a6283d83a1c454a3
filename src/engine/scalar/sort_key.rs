//! The order of [ORDER BY](https://www.w3.org/TR/sparql11-query/#modOrderBy), made total.

use std::borrow::Cow;
use std::cmp::Ordering;

use oxrdf::{LiteralRef, Term, TermRef};
use oxsdatatypes::{DateTime, DayTimeDuration, Duration};

use super::Value;
use super::number::Number;
use super::parsed::{Calendar, Parsed};

/// A value's place in the order. Equal values, such as `1` and `1.0`, have equal keys.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SortKey<'a>(Key<'a>);

/// Values that `<` cannot compare are in the order of these variants.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Key<'a> {
    Unbound,
    Blank(Cow<'a, str>),
    Iri(Cow<'a, str>),
    Number(NumberKey),
    NotANumber,
    Boolean(bool),
    /// One without a time zone counts as UTC.
    Moment(Calendar, i128),
    /// The instant at which it ends, from a fixed start.
    Duration(i128),
    /// Its text, and then its language or its datatype. A plain string has neither.
    Literal(Cow<'a, str>, Cow<'a, str>),
    Triple(Box<[Key<'a>; 3]>),
}

#[derive(Clone, Debug)]
enum NumberKey {
    Short(Number<'static>),
    Long(Box<str>),
}

impl<'a> SortKey<'a> {
    /// `None` stands for an unbound variable or an error, which come first.
    pub fn new(value: Option<Value<'a>>) -> Self {
        let Some(value) = value else { return Self(Key::Unbound) };
        Self(match value.as_lasting_term() {
            Some(term) => Key::new(Parsed::new(term), Cow::Borrowed),
            None => Key::new(value.parsed(), |text| Cow::Owned(text.to_owned())),
        })
    }

    pub fn of_term(term: Option<&'a Term>) -> Self {
        Self::new(term.map(|term| term.as_ref().into()))
    }

    /// `None` unless the term is a number, a date or a time. NaN is none.
    pub fn of_magnitude(term: TermRef<'_>) -> Option<Self> {
        match Key::new(Parsed::new(term), |text| Cow::Owned(text.to_owned())) {
            key @ (Key::Number(_) | Key::Moment(..)) => Some(Self(key)),
            _ => None,
        }
    }

    /// The memory that the key owns, beyond its own size.
    pub fn heap_bytes(&self) -> usize {
        self.0.heap_bytes()
    }
}

impl<'a> Key<'a> {
    /// `keep` borrows or copies the text that the key needs.
    fn new<'t>(parsed: Parsed<'t>, keep: fn(&'t str) -> Cow<'a, str>) -> Self {
        match parsed {
            Parsed::Blank(label) => Self::Blank(keep(label)),
            Parsed::Iri(iri) => Self::Iri(keep(iri)),
            Parsed::Number(number) if number.is_nan() => Self::NotANumber,
            Parsed::Number(number) => Self::Number(match number.detached() {
                Some(short) => NumberKey::Short(short),
                None => NumberKey::Long(number.to_text().into()),
            }),
            Parsed::Boolean(truth) => Self::Boolean(truth),
            Parsed::Moment(calendar, instant) => Self::Moment(calendar, on_timeline(instant)),
            Parsed::Duration(duration) => Self::Duration(end_of(duration)),
            Parsed::String(text) => Self::Literal(keep(text), Cow::Borrowed("")),
            Parsed::Tagged(literal) | Parsed::Unknown(literal) => {
                Self::Literal(keep(literal.value()), keep(qualifier(literal)))
            }
            Parsed::Triple(triple) => {
                let terms: [TermRef<'t>; 3] = [
                    triple.subject.as_ref().into(),
                    triple.predicate.as_ref().into(),
                    triple.object.as_ref(),
                ];
                Self::Triple(Box::new(terms.map(|term| Self::new(Parsed::new(term), keep))))
            }
        }
    }

    fn heap_bytes(&self) -> usize {
        let owned = |text: &Cow<'_, str>| match text {
            Cow::Borrowed(_) => 0,
            Cow::Owned(text) => text.len(),
        };
        match self {
            Self::Blank(text) | Self::Iri(text) => owned(text),
            Self::Number(NumberKey::Long(text)) => text.len(),
            Self::Literal(text, qualifier) => owned(text) + owned(qualifier),
            Self::Triple(keys) => keys.iter().map(|key| size_of::<Self>() + key.heap_bytes()).sum(),
            _ => 0,
        }
    }
}

fn qualifier(literal: LiteralRef<'_>) -> &str {
    literal.language().unwrap_or(literal.datatype().as_str())
}

fn on_timeline(instant: DateTime) -> i128 {
    let [seconds @ .., _, _] = instant.to_be_bytes();
    i128::from_be_bytes(seconds)
}

/// One duration is less than another if it ends sooner from each of
/// [four instants](https://www.w3.org/TR/xmlschema11-2/#duration), so one of those orders them all.
fn end_of(duration: Duration) -> i128 {
    let start = "1903-03-01T00:00:00".parse::<DateTime>().ok();
    if let Some(end) = start.and_then(|start| start.checked_add_duration(duration)) {
        return on_timeline(end);
    }
    let is_negative = duration.years() < 0
        || DayTimeDuration::try_from(duration).is_ok_and(|time| time.as_seconds().is_negative());
    if is_negative { i128::MIN } else { i128::MAX }
}

impl NumberKey {
    #[inline]
    fn number(&self) -> Number<'_> {
        match self {
            Self::Short(number) => *number,
            Self::Long(text) => Number::Long { text, is_integer: false },
        }
    }
}

impl Ord for NumberKey {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Short(Number::Integer(a)), Self::Short(Number::Integer(b))) => a.cmp(b),
            (Self::Short(Number::Decimal(a)), Self::Short(Number::Decimal(b))) => a.cmp(b),
            _ => self.number().compare_totally(other.number()),
        }
    }
}

impl PartialOrd for NumberKey {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for NumberKey {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for NumberKey {}
