//! The [comparison operators](https://www.w3.org/TR/sparql11-query/#OperatorMapping).

use std::cmp::Ordering;
use std::fmt;

use oxrdf::{Term, Triple};

use super::Value;
use super::parsed::{Calendar, Parsed};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Comparison {
    Equal,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl Comparison {
    /// `None` if the values cannot be compared in this way.
    #[inline]
    pub fn holds(self, a: &Value<'_>, b: &Value<'_>) -> Option<bool> {
        self.holds_of(a.parsed(), b.parsed())
    }

    fn holds_of(self, a: Parsed<'_>, b: Parsed<'_>) -> Option<bool> {
        let order = match (a, b) {
            // No comparison holds of NaN, and none is an error.
            (Parsed::Number(a), Parsed::Number(b)) => {
                return Some(a.compare(b).is_some_and(|order| self.accepts(order)));
            }
            (Parsed::Triple(a), Parsed::Triple(b)) if differ_only_in_object(a, b) => {
                let object = Parsed::new(a.object.as_ref());
                return self.holds_of(object, Parsed::new(b.object.as_ref()));
            }
            _ if self == Self::Equal => return are_equal(a, b),
            (Parsed::Tagged(a), Parsed::Tagged(b))
                if a.language() == b.language() && a.direction() == b.direction() =>
            {
                a.value().cmp(b.value())
            }
            _ => order(a, b)?,
        };
        Some(self.accepts(order))
    }

    fn accepts(self, order: Ordering) -> bool {
        match self {
            Self::Equal => order.is_eq(),
            Self::Less => order.is_lt(),
            Self::LessOrEqual => order.is_le(),
            Self::Greater => order.is_gt(),
            Self::GreaterOrEqual => order.is_ge(),
        }
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Equal => "=",
            Self::Less => "<",
            Self::LessOrEqual => "<=",
            Self::Greater => ">",
            Self::GreaterOrEqual => ">=",
        })
    }
}

/// The order of `<`, for terms that have one.
pub fn value_order(a: &Term, b: &Term) -> Option<Ordering> {
    order(Parsed::new(a.as_ref()), Parsed::new(b.as_ref()))
}

fn order(a: Parsed<'_>, b: Parsed<'_>) -> Option<Ordering> {
    match (a, b) {
        (Parsed::Number(a), Parsed::Number(b)) => a.compare(b),
        (Parsed::String(a), Parsed::String(b)) => Some(a.cmp(b)),
        (Parsed::Boolean(a), Parsed::Boolean(b)) => Some(a.cmp(&b)),
        (Parsed::Moment(own, a), Parsed::Moment(other, b)) if own == other => a.partial_cmp(&b),
        (Parsed::Duration(a), Parsed::Duration(b)) => a.partial_cmp(&b),
        _ => None,
    }
}

/// `=` of anything but two numbers, or two triple terms that differ only in their object.
fn are_equal(a: Parsed<'_>, b: Parsed<'_>) -> Option<bool> {
    match (a, b) {
        (Parsed::Iri(a), Parsed::Iri(b))
        | (Parsed::Blank(a), Parsed::Blank(b))
        | (Parsed::String(a), Parsed::String(b)) => Some(a == b),
        (Parsed::Tagged(a), Parsed::Tagged(b)) => Some(a == b),
        (Parsed::Boolean(a), Parsed::Boolean(b)) => Some(a == b),
        // A date without a time zone may or may not be the same day as one that has it.
        (Parsed::Moment(Calendar::Date, a), Parsed::Moment(Calendar::Date, b)) => {
            a.partial_cmp(&b).map(Ordering::is_eq)
        }
        (Parsed::Moment(own, a), Parsed::Moment(other, b)) => Some(own == other && a == b),
        (Parsed::Duration(a), Parsed::Duration(b)) => Some(a == b),
        (Parsed::Unknown(a), Parsed::Unknown(b)) if a == b => Some(true),
        // A literal that is not understood may have the value of any other typed literal.
        (Parsed::Unknown(_), other) | (other, Parsed::Unknown(_)) => match other {
            Parsed::Iri(_) | Parsed::Blank(_) | Parsed::Tagged(_) | Parsed::Triple(_) => {
                Some(false)
            }
            _ => None,
        },
        _ => Some(false),
    }
}

fn differ_only_in_object(a: &Triple, b: &Triple) -> bool {
    a.subject == b.subject && a.predicate == b.predicate
}
