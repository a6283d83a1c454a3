//! The core constraints that rudof misjudges. [`super::vocabulary::PARAMETERS`] says how.

use std::cmp::Ordering;
use std::collections::HashSet;
use std::sync::Arc;

use oxrdf::{NamedNode, Term};

use super::data::Data;
use super::focus_and_values::FocusAndValues;
use super::graph::Node;
use super::path::Path;
use super::report::Finding;
use super::vocabulary::Parameter;
use crate::cpu;
use crate::engine::value_order;
use crate::error::Result;
use crate::rdf::{Regex, lexical};
use crate::text::is_in_language_range;

/// A core constraint that is evaluated here.
pub struct Constraint {
    test: Test,
    component: NamedNode,
    default_message: String,
}

/// Whether a value's order, against a bound or another value, is the required one.
type Comparison = fn(Ordering) -> bool;

/// What the value nodes of one focus node must satisfy.
enum Test {
    EachValue(ValueTest),
    HasValue(Term),
    /// Each value compares so with each value of the property.
    Compares(Term, Comparison),
    /// The values are those of the property.
    Equals(Term),
    /// The values have only these properties.
    Closed(HashSet<Term>),
}

/// What one value node must satisfy, whatever the others are.
enum ValueTest {
    Datatype(Term),
    Range(Term, Comparison),
    Length(usize, Comparison),
    Pattern(Arc<Regex>),
    /// Language ranges, of which `*` matches any tag.
    LanguageIn(Vec<String>),
    In(HashSet<Term>),
}

impl Constraint {
    /// The constraint that `shape` makes by giving `parameter` this value. `None` for a parameter
    /// that only modifies another, such as `sh:flags`.
    pub fn read(shape: Node<'_>, parameter: &Parameter, value: Node<'_>) -> Result<Option<Self>> {
        let range = |comparison| Test::EachValue(ValueTest::Range(value.into(), comparison));
        let length = |comparison| {
            let bound = value.text().parse().unwrap_or(usize::MAX);
            Test::EachValue(ValueTest::Length(bound, comparison))
        };
        let test = match parameter.name {
            "datatype" => Test::EachValue(ValueTest::Datatype(value.into())),
            "minInclusive" => range(Ordering::is_ge),
            "maxInclusive" => range(Ordering::is_le),
            "minExclusive" => range(Ordering::is_gt),
            "maxExclusive" => range(Ordering::is_lt),
            "minLength" => length(Ordering::is_ge),
            "maxLength" => length(Ordering::is_le),
            "pattern" => Test::EachValue(ValueTest::Pattern(read_pattern(shape, value)?)),
            "languageIn" => {
                let ranges = value.list()?.into_iter().map(Node::text);
                Test::EachValue(ValueTest::LanguageIn(ranges.collect()))
            }
            "in" => {
                let members = value.list()?.into_iter().map(Term::from);
                Test::EachValue(ValueTest::In(members.collect()))
            }
            "hasValue" => Test::HasValue(value.into()),
            "lessThan" => Test::Compares(value.into(), Ordering::is_lt),
            "lessThanOrEquals" => Test::Compares(value.into(), Ordering::is_le),
            "equals" => Test::Equals(value.into()),
            "closed" => Test::Closed(allowed_properties(shape)?),
            _ => return Ok(None),
        };
        let default_message = parameter.default_message(&value.show());
        Ok(Some(Self { test, component: parameter.component(), default_message }))
    }

    /// The findings for one focus node.
    pub fn check(&self, nodes: FocusAndValues<'_>) -> Vec<Finding> {
        let FocusAndValues { data, focus, values, .. } = nodes;
        let finding =
            |value: Option<&Term>| nodes.finding(&self.component, value, &self.default_message);
        let mut findings = Vec::new();
        match &self.test {
            Test::EachValue(test) => {
                for value in values {
                    if !test.accepts(value, data) {
                        findings.push(finding(Some(value)));
                    }
                }
            }
            Test::HasValue(wanted) => {
                let is_wanted = |value: &Term| value == wanted || data.is_respelling(value, wanted);
                if !values.iter().copied().any(is_wanted) {
                    findings.push(finding(None));
                }
            }
            Test::Compares(property, comparison) => {
                for other in data.objects(focus, property) {
                    for value in values {
                        if !value_order(value, &other).is_some_and(comparison) {
                            findings.push(finding(Some(value)));
                        }
                    }
                }
            }
            Test::Equals(property) => {
                let others = data.objects(focus, property);
                let others: HashSet<&Term> = others.iter().collect();
                let values: HashSet<&Term> = values.iter().copied().collect();
                for value in values.symmetric_difference(&others) {
                    findings.push(finding(Some(value)));
                }
            }
            Test::Closed(allowed) => {
                for value in values {
                    for triple in data.matching(Some(value), None, None) {
                        if !allowed.contains(&triple.predicate.clone().into()) {
                            let path = Some(Path::Predicate(triple.predicate));
                            findings.push(Finding { path, ..finding(Some(&triple.object)) });
                        }
                    }
                }
            }
        }
        findings
    }
}

impl ValueTest {
    fn accepts(&self, value: &Term, data: &Data) -> bool {
        match self {
            Self::Datatype(datatype) => match (value, datatype) {
                (Term::Literal(literal), Term::NamedNode(iri)) => data.has_datatype(literal, iri),
                _ => false,
            },
            Self::Range(bound, comparison) => value_order(value, bound).is_some_and(comparison),
            Self::Length(bound, comparison) => {
                has_text(value) && comparison(lexical(value).chars().count().cmp(bound))
            }
            Self::Pattern(regex) => {
                has_text(value)
                    && regex.is_match(&lexical(value)).unwrap_or_else(|error| cpu::fail(error))
            }
            Self::LanguageIn(ranges) => {
                let Term::Literal(literal) = value else { return false };
                let Some(tag) = literal.language() else { return false };
                ranges.iter().any(|range| range == "*" || is_in_language_range(tag, range))
            }
            Self::In(members) => {
                members.contains(value)
                    || members.iter().any(|member| data.is_respelling(value, member))
            }
        }
    }
}

fn read_pattern(shape: Node<'_>, pattern: Node<'_>) -> Result<Arc<Regex>> {
    let flags = shape.one("flags")?.map(Node::text).unwrap_or_default();
    Regex::new(&pattern.text(), &flags).map_err(|error| shape.ill_formed(error))
}

/// The properties that a [closed](https://www.w3.org/TR/shacl/#ClosedConstraintComponent) shape
/// declares or ignores.
fn allowed_properties(shape: Node<'_>) -> Result<HashSet<Term>> {
    let mut allowed = HashSet::new();
    for property in shape.all("property") {
        allowed.extend(property.all("path").into_iter().map(Term::from));
    }
    if let Some(ignored) = shape.one("ignoredProperties")? {
        allowed.extend(ignored.list()?.into_iter().map(Term::from));
    }
    Ok(allowed)
}

/// Whether SPARQL's `STR` is defined for the term.
fn has_text(term: &Term) -> bool {
    term.is_named_node() || term.is_literal()
}
