//! The counts behind one property of one class.

use std::cmp::Reverse;

use hashbrown::HashMap;
use itertools::Itertools;
use oxrdf::vocab::rdf;
use oxrdf::{NamedNode, Term, TermRef};

use super::model::Property;
use super::values::{End, Values, scale_of};
use crate::engine::SortKey;

/// A property with more distinct values does not list them.
const MAX_LISTED: u64 = 20;

/// In the place of a datatype, it stands for the values that are no literals.
pub const LINKS: &str = "";

/// The triples of some subjects that have one predicate.
#[derive(Clone, Default)]
pub struct Usage {
    pub by_datatype: HashMap<String, Values>,
    /// By the class of the object.
    pub targets: HashMap<String, u64>,
}

impl Usage {
    pub fn values(&mut self, datatype: &str) -> &mut Values {
        self.by_datatype.entry_ref(datatype).or_default()
    }

    pub fn target(&mut self, class: &str) -> &mut u64 {
        self.targets.entry_ref(class).or_default()
    }

    pub fn count(&self) -> u64 {
        self.by_datatype.values().map(Values::count).sum()
    }

    /// A number that the distinct values are sure to reach.
    pub fn min_distinct(&self) -> u64 {
        self.by_datatype.values().map(Values::min_distinct).sum()
    }

    pub fn has_examples(&self) -> bool {
        self.by_datatype.values().all(|values| values.example().is_some())
    }

    /// Whether it has all its values, or knows that they are too many to list.
    pub fn can_tell_values(&self) -> bool {
        self.min_distinct() > MAX_LISTED || self.by_datatype.values().all(|own| own.all().is_some())
    }

    /// The property without its values and its range.
    pub fn property(&self) -> Property {
        let mut property = Property { count: self.count(), ..Property::default() };
        for (datatype, values) in &self.by_datatype {
            if datatype == LINKS {
                property.links = values.count();
            } else {
                property.types.insert(NamedNode::new_unchecked(datatype), values.count());
            }
        }
        for (class, count) in &self.targets {
            let class = NamedNode::new_unchecked(class);
            *property.types.entry(class.clone()).or_default() += count;
            property.targets.insert(class, *count);
        }
        let commonest =
            self.by_datatype.iter().max_by_key(|(datatype, own)| (own.count(), *datatype));
        property.example = commonest.and_then(|(_, values)| values.example()).cloned();
        property
    }

    /// All the values, the commonest first. `None` if they are many, or one is a blank node.
    pub fn listed_values(&self) -> Option<Vec<(Term, u64)>> {
        if self.min_distinct() > MAX_LISTED {
            return None;
        }
        let mut listed = Vec::new();
        for values in self.by_datatype.values() {
            listed.extend(values.all()?.map(|(value, count)| (value.clone(), count)));
        }
        if listed.iter().any(|(value, _)| value.is_blank_node()) {
            return None;
        }
        listed.sort_by_cached_key(|(value, count)| {
            (Reverse(*count), SortKey::of_magnitude(value.as_ref()), value.to_string())
        });
        Some(listed)
    }

    /// The least and the greatest of the numbers or dates. `None` if there are none, or some cannot
    /// be compared with others.
    pub fn range(&self) -> Option<[Term; 2]> {
        let mut ordered: Vec<_> =
            self.by_datatype.iter().filter(|(_, values)| values.has_range()).collect();
        ordered.sort_by_key(|(datatype, _)| *datatype);
        if !ordered.iter().map(|(datatype, _)| scale_of(datatype)).all_equal() {
            return None;
        }
        let mut ends = Vec::new();
        for (_, values) in ordered {
            ends.extend([values.at(End::Low)?, values.at(End::High)?]);
        }
        ends.sort_by_cached_key(|end| SortKey::of_magnitude(end.as_ref()));
        Some([*ends.first()?, *ends.last()?].map(Term::clone))
    }
}

pub fn datatype_of(value: TermRef<'_>) -> &str {
    match value {
        TermRef::Literal(literal) if literal.language().is_some() => rdf::LANG_STRING.as_str(),
        TermRef::Literal(literal) => literal.datatype().as_str(),
        _ => LINKS,
    }
}
