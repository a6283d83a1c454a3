//! What is kept of a property's values of one datatype: enough for an example, for the list of a
//! few values, and for the range of numbers and dates.

use std::cmp::Reverse;
use std::hash::BuildHasher;

use oxrdf::vocab::xsd;
use oxrdf::{BlankNodeRef, NamedNodeRef, Term, TermRef};
use rustc_hash::FxBuildHasher;

use super::least::Least;
use crate::engine::SortKey;
use crate::rdf::xsd::is_integer;

/// The datatypes that have a range, beside those of numbers.
pub const TIMES: [NamedNodeRef<'_>; 6] =
    [xsd::DATE, xsd::DATE_TIME, xsd::DATE_TIME_STAMP, xsd::G_YEAR, xsd::G_YEAR_MONTH, xsd::TIME];

/// A place in the order of values. The hash tells the spellings of one value apart.
type Place = (SortKey<'static>, u64);

#[derive(Clone, Default)]
pub struct Values {
    /// The example is the one with the least hash, which depends only on the data, and which a
    /// deletion seldom hits.
    by_hash: Least<u64>,
    lowest: Least<Place>,
    highest: Least<Reverse<Place>>,
    /// What a store has counted, less each removal that may have been a value's last.
    min_distinct: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum End {
    Low,
    High,
}

/// What a datatype's values can be compared with. `None` if they have no range.
pub fn scale_of(datatype: &str) -> Option<&str> {
    let fractions = [xsd::DECIMAL, xsd::DOUBLE, xsd::FLOAT];
    if is_integer(datatype) || fractions.iter().any(|own| own.as_str() == datatype) {
        return Some(xsd::DECIMAL.as_str());
    }
    if datatype == xsd::DATE_TIME_STAMP.as_str() {
        return Some(xsd::DATE_TIME.as_str());
    }
    TIMES.iter().map(|own| own.as_str()).find(|own| *own == datatype)
}

impl Values {
    /// Values of which only their number and an example are known.
    pub fn sampled(datatype: &str, count: u64, example: Option<&Term>) -> Self {
        let mut values = Self::default();
        if let Some(example) = example.map(|example| comparable(example.as_ref())) {
            values.by_hash.add(FxBuildHasher.hash_one(example), example, 1);
        }
        values.by_hash.pad_to(count);
        if scale_of(datatype).is_some() {
            values.lowest.pad_to(count);
            values.highest.pad_to(count);
        }
        values
    }

    pub fn count(&self) -> u64 {
        self.by_hash.total()
    }

    pub fn example(&self) -> Option<&Term> {
        self.by_hash.first()
    }

    /// Each value with its count, where one blank node stands for all that cannot be written in a
    /// query. `None` unless all are kept.
    pub fn all(&self) -> Option<impl Iterator<Item = (&Term, u64)>> {
        if self.by_hash.has_all() { Some(self.by_hash.kept()) } else { None }
    }

    /// A number that the distinct values are sure to reach.
    pub fn min_distinct(&self) -> u64 {
        self.min_distinct.max(self.by_hash.kept().len() as u64)
    }

    pub fn set_distinct(&mut self, distinct: u64) {
        self.min_distinct = distinct;
    }

    /// Whether any of the values is a number or a date.
    pub fn has_range(&self) -> bool {
        self.lowest.total() > 0
    }

    pub fn at(&self, end: End) -> Option<&Term> {
        match end {
            End::Low => self.lowest.first(),
            End::High => self.highest.first(),
        }
    }

    /// Whether all the values that were kept at this end have been deleted.
    pub fn has_lost(&self, end: End) -> bool {
        match end {
            End::Low => self.lowest.is_exhausted(),
            End::High => self.highest.is_exhausted(),
        }
    }

    /// Takes the outermost values at one end, with repeats, in place of those that it has there.
    pub fn set_outermost(&mut self, end: End, outermost: &[Term]) {
        match end {
            End::Low => refill(&mut self.lowest, outermost, |place| place),
            End::High => refill(&mut self.highest, outermost, Reverse),
        }
    }

    pub fn add(&mut self, value: TermRef<'_>, count: u64) {
        let value = comparable(value);
        self.by_hash.add(FxBuildHasher.hash_one(value), value, count);
        if let Some(place) = place_of(value) {
            self.lowest.add(place.clone(), value, count);
            self.highest.add(Reverse(place), value, count);
        }
    }

    pub fn remove(&mut self, value: TermRef<'_>) {
        let value = comparable(value);
        if !self.by_hash.remove(&FxBuildHasher.hash_one(value)) || value.is_blank_node() {
            self.min_distinct = self.min_distinct.saturating_sub(1);
        }
        if let Some(place) = place_of(value) {
            self.lowest.remove(&place);
            self.highest.remove(&Reverse(place));
        }
    }

    /// The number of terms that it holds.
    pub fn kept(&self) -> usize {
        self.by_hash.kept().len() + self.lowest.kept().len() + self.highest.kept().len()
    }
}

fn refill<K: Ord>(least: &mut Least<K>, outermost: &[Term], key: fn(Place) -> K) {
    let total = std::mem::take(least).total();
    for value in outermost {
        if let Some(place) = place_of(value.as_ref()) {
            least.add(key(place), value.as_ref(), 1);
        }
    }
    least.pad_to(total);
}

/// A store labels blank nodes anew in each reply, so they all count as one value.
fn comparable(value: TermRef<'_>) -> TermRef<'_> {
    match value {
        TermRef::NamedNode(_) | TermRef::Literal(_) => value,
        _ => BlankNodeRef::new_unchecked("any").into(),
    }
}

/// `None` unless it is a well-formed number or date.
fn place_of(value: TermRef<'_>) -> Option<Place> {
    let TermRef::Literal(literal) = value else { return None };
    scale_of(literal.datatype().as_str())?;
    Some((SortKey::of_magnitude(value)?, FxBuildHasher.hash_one(value)))
}
