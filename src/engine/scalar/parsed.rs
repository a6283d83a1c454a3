//! What a term means to the operators.

use std::hash::{Hash, Hasher};
use std::mem::discriminant;

use oxrdf::{LiteralRef, TermRef, Triple};
use oxsdatatypes::{
    Date, DateTime, DayTimeDuration, Duration, GDay, GMonth, GMonthDay, GYear, GYearMonth, Time,
    YearMonthDuration,
};

use super::number::Number;
use crate::rdf::{parse_boolean, xsd};

#[derive(Clone, Copy, Debug)]
pub enum Parsed<'a> {
    Iri(&'a str),
    Blank(&'a str),
    String(&'a str),
    /// A string with a language.
    Tagged(LiteralRef<'a>),
    Boolean(bool),
    Number(Number<'a>),
    /// A date or a time, as the instant that XML Schema compares it by.
    Moment(Calendar, DateTime),
    Duration(Duration),
    /// A literal of another datatype, or one that is ill-formed.
    Unknown(LiteralRef<'a>),
    Triple(&'a Triple),
}

/// The datatypes of dates and times, in the order of ORDER BY.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Calendar {
    DateTime,
    Date,
    Time,
    Year,
    YearMonth,
    Month,
    MonthDay,
    Day,
}

impl<'a> Parsed<'a> {
    #[inline]
    pub fn new(term: TermRef<'a>) -> Self {
        match term {
            TermRef::NamedNode(iri) => Self::Iri(iri.as_str()),
            TermRef::BlankNode(node) => Self::Blank(node.as_str()),
            TermRef::Literal(literal) if literal.language().is_some() => Self::Tagged(literal),
            TermRef::Literal(literal) => Self::typed(literal).unwrap_or(Self::Unknown(literal)),
            TermRef::Triple(triple) => Self::Triple(triple),
        }
    }

    /// The same value, unless it borrows text.
    pub fn detached(self) -> Option<Parsed<'static>> {
        match self {
            Self::Boolean(truth) => Some(Parsed::Boolean(truth)),
            Self::Number(number) => number.detached().map(Parsed::Number),
            Self::Moment(calendar, instant) => Some(Parsed::Moment(calendar, instant)),
            Self::Duration(duration) => Some(Parsed::Duration(duration)),
            _ => None,
        }
    }

    fn typed(literal: LiteralRef<'a>) -> Option<Self> {
        let text = literal.value();
        let datatype = literal.datatype().as_str();
        let number = match datatype.strip_prefix(xsd::NAMESPACE)? {
            "string" => return Some(Self::String(text)),
            "boolean" => return parse_boolean(text).map(Self::Boolean),
            "integer" => text.parse().ok().map(Number::Integer),
            "decimal" => text.parse().ok().map(Number::Decimal),
            // Rust also reads words such as `infinity`.
            "double" | "float" if has_word(text) && !xsd::is_floating_point_text(text) => None,
            "double" => text.parse().ok().map(Number::Double),
            "float" => text.parse().ok().map(Number::Float),
            name if let Some(temporal) = Self::temporal(name, text) => return Some(temporal),
            name => {
                let range = xsd::integer_range(name)?;
                let integer = text.parse::<i64>().ok();
                integer.filter(|integer| range.contains(&(*integer).into())).map(Number::Integer)
            }
        };
        number.or_else(|| Number::long(literal)).map(Self::Number)
    }

    fn temporal(name: &str, text: &str) -> Option<Self> {
        let (calendar, bytes) = match name {
            "dateTime" | "dateTimeStamp" => {
                return Some(Self::Moment(Calendar::DateTime, text.parse().ok()?));
            }
            "date" => (Calendar::Date, text.parse::<Date>().ok()?.to_be_bytes()),
            "time" => (Calendar::Time, text.parse::<Time>().ok()?.to_be_bytes()),
            "gYear" => (Calendar::Year, text.parse::<GYear>().ok()?.to_be_bytes()),
            "gYearMonth" => (Calendar::YearMonth, text.parse::<GYearMonth>().ok()?.to_be_bytes()),
            "gMonth" => (Calendar::Month, text.parse::<GMonth>().ok()?.to_be_bytes()),
            "gMonthDay" => (Calendar::MonthDay, text.parse::<GMonthDay>().ok()?.to_be_bytes()),
            "gDay" => (Calendar::Day, text.parse::<GDay>().ok()?.to_be_bytes()),
            "duration" => return Some(Self::Duration(text.parse().ok()?)),
            "yearMonthDuration" => {
                return Some(Self::Duration(text.parse::<YearMonthDuration>().ok()?.into()));
            }
            "dayTimeDuration" => {
                return Some(Self::Duration(text.parse::<DayTimeDuration>().ok()?.into()));
            }
            _ => return None,
        };
        // All these types are stored as the same kind of timestamp.
        Some(Self::Moment(calendar, DateTime::from_be_bytes(bytes)))
    }
}

fn has_word(number: &str) -> bool {
    number.ends_with(|last: char| last.is_ascii_alphabetic())
}

/// Values that `=` finds equal have the same hash.
impl Hash for Parsed<'_> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        discriminant(self).hash(hasher);
        match self {
            Self::Iri(text) | Self::Blank(text) | Self::String(text) => text.hash(hasher),
            Self::Tagged(literal) | Self::Unknown(literal) => literal.hash(hasher),
            Self::Boolean(truth) => truth.hash(hasher),
            // The sum turns a negative zero into a positive one.
            Self::Number(number) => (number.to_float() + 0.0).to_bits().hash(hasher),
            Self::Moment(calendar, instant) => (calendar, instant).hash(hasher),
            Self::Duration(duration) => duration.hash(hasher),
            Self::Triple(triple) => {
                (&triple.subject, &triple.predicate).hash(hasher);
                Parsed::new(triple.object.as_ref()).hash(hasher);
            }
        }
    }
}
