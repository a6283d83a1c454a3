//! Which predicates are searched, and as what.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use oxrdf::vocab::xsd;
use oxrdf::{LiteralRef, NamedNode, NamedNodeRef};

use crate::config::DatasetConfig;
use crate::discovery::naming::{LITERAL_FORM, Role, label_predicates, leads_to_label_node};

/// Predicates that are taken for names or descriptions, beside the labels.
pub const MAX_PREDICATES: usize = 40;
/// A longer string is prose, which is searched only as a description.
pub const MAX_VALUE_CHARS: usize = 80;

/// It marks an entity as deprecated. That is no text to search, but it is kept with the values.
pub const DEPRECATED: NamedNodeRef<'_> =
    NamedNodeRef::new_unchecked("http://www.w3.org/2002/07/owl#deprecated");

#[derive(Clone)]
pub struct Roles {
    /// Each predicate's role by its name, unless that is [`Role::Value`].
    pub by_name: BTreeMap<NamedNode, Role>,
    /// More predicates have such a role than are searched as that.
    pub is_cut: bool,
    /// For each predicate of a code that has been counted.
    pub codes: HashMap<NamedNode, Sharing>,
}

/// How far the entities share the values of a predicate.
#[derive(Clone, Copy)]
pub struct Sharing {
    /// Twice the number of values, less the number of triples. A statement moves it by one.
    margin: i64,
    /// The statements that have changed since that was counted.
    drift: u64,
}

impl Roles {
    /// Chooses among the predicates in use: all that hold labels, then names before the rest.
    pub fn choose(settings: &DatasetConfig, in_use: &BTreeSet<NamedNode>) -> Self {
        let labels = label_predicates(settings);
        let with_role =
            |predicate: &NamedNode| (predicate.clone(), Role::of(predicate.as_ref(), &labels));
        let others = in_use.iter().filter(|predicate| !labels.contains(predicate));
        let mut others: Vec<_> = others.map(with_role).collect();
        others.retain(|(_, role)| *role != Role::Value);
        let is_cut = others.len() > MAX_PREDICATES;
        others.sort_by_key(|(_, role)| *role);
        others.truncate(MAX_PREDICATES);
        let by_name = labels.iter().map(with_role).chain(others).collect();
        Self { by_name, is_cut, codes: HashMap::new() }
    }

    /// The predicates whose role by name is wanted, sorted.
    pub fn predicates(&self, is_wanted: impl Fn(Role) -> bool) -> Vec<NamedNode> {
        let wanted = self.by_name.iter().filter(|(_, role)| is_wanted(**role));
        wanted.map(|(predicate, _)| predicate.clone()).collect()
    }

    pub fn role_by_name(&self, predicate: &NamedNode) -> Role {
        self.by_name.get(predicate).copied().unwrap_or(Role::Value)
    }

    /// A predicate's role. It is that by its name, except that a code which many entities share is
    /// only a value.
    pub fn role(&self, predicate: &NamedNode) -> Role {
        if self.codes.get(predicate).is_some_and(|sharing| sharing.margin < 0) {
            return Role::Value;
        }
        self.role_by_name(predicate)
    }

    /// Whether the predicate's texts are those of the SKOS-XL labels that it leads to.
    pub fn follows(&self, predicate: &NamedNode) -> bool {
        leads_to_label_node(predicate.as_ref()) && self.by_name.contains_key(predicate)
    }

    /// Whether a literal is indexed if it has this predicate.
    pub fn takes(&self, predicate: &NamedNode, literal: LiteralRef<'_>) -> bool {
        if self.by_name.contains_key(predicate) || *predicate == DEPRECATED {
            return true;
        }
        let is_string = literal.language().is_some() || literal.datatype() == xsd::STRING;
        let is_short = literal.value().chars().nth(MAX_VALUE_CHARS).is_none();
        is_string && is_short && *predicate != LITERAL_FORM
    }
}

impl Sharing {
    pub fn new(values: usize, triples: usize) -> Self {
        Self { margin: 2 * values as i64 - triples as i64, drift: 0 }
    }

    /// Notes some changed statements, and tells whether they may have tipped the balance.
    pub fn drift_by(&mut self, statements: usize) -> bool {
        self.drift += statements as u64;
        self.drift >= self.margin.unsigned_abs()
    }
}
