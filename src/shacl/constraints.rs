//! The core constraints that rudof misjudges. [`super::vocabulary`] says how.

use std::cmp::Ordering;
use std::collections::HashSet;
use std::sync::Arc;

use oxrdf::{NamedNode, Term};

use super::data::Data;
use super::graph::Node;
use super::path::Path;
use super::report::Finding;
use super::shapes::Shape;
use super::vocabulary::{Parameter, component};
use crate::error::Result;
use crate::rdf::{Regex, lexical};
use crate::store::value_order;

pub struct Constraint {
    test: Test,
    component: NamedNode,
    message: String,
}

enum Test {
    Datatype(Term),
    /// How a value must compare with the bound, or with each value of the property.
    Range(Term, fn(Ordering) -> bool),
    Before(Term, fn(Ordering) -> bool),
    Length(usize, fn(Ordering) -> bool),
    Pattern(Arc<Regex>),
    LanguageIn(Vec<String>),
    In(HashSet<Term>),
    HasValue(Term),
    Equals(Term),
    Closed(HashSet<Term>),
}

impl Constraint {
    pub fn read(shape: Node<'_>, parameter: &Parameter, value: Node<'_>) -> Result<Option<Self>> {
        let length = || value.text().parse().unwrap_or(usize::MAX);
        let test = match parameter.name {
            "datatype" => Test::Datatype(value.into()),
            "minInclusive" => Test::Range(value.into(), Ordering::is_ge),
            "maxInclusive" => Test::Range(value.into(), Ordering::is_le),
            "minExclusive" => Test::Range(value.into(), Ordering::is_gt),
            "maxExclusive" => Test::Range(value.into(), Ordering::is_lt),
            "lessThan" => Test::Before(value.into(), Ordering::is_lt),
            "lessThanOrEquals" => Test::Before(value.into(), Ordering::is_le),
            "minLength" => Test::Length(length(), Ordering::is_ge),
            "maxLength" => Test::Length(length(), Ordering::is_le),
            "pattern" => Test::Pattern(
                Regex::new(&value.text(), &shape.one("flags")?.map(Node::text).unwrap_or_default())
                    .map_err(|error| shape.ill_formed(error))?,
            ),
            "languageIn" => Test::LanguageIn(
                value.list()?.into_iter().map(|range| range.text().to_lowercase()).collect(),
            ),
            "in" => Test::In(value.list()?.into_iter().map(Into::into).collect()),
            "hasValue" => Test::HasValue(value.into()),
            "equals" => Test::Equals(value.into()),
            "closed" => {
                let ignored = shape
                    .one("ignoredProperties")?
                    .map(Node::list)
                    .transpose()?
                    .unwrap_or_default();
                let declared =
                    shape.all("property").into_iter().flat_map(|property| property.all("path"));
                Test::Closed(declared.chain(ignored).map(Into::into).collect())
            }
            _ => return Ok(None),
        };
        Ok(Some(Self {
            test,
            component: component(parameter.name),
            message: parameter.message.replace("{}", &value.show()),
        }))
    }

    pub fn check(
        &self,
        shape: &Shape,
        data: &Data,
        focus: &Term,
        values: &[&Term],
    ) -> Vec<Finding> {
        let finding = |value: Option<&Term>| {
            Finding::new(
                shape,
                self.component.clone(),
                focus.clone(),
                value.cloned(),
                &self.message,
            )
        };
        let each_unless = |holds: &dyn Fn(&Term) -> bool| {
            values.iter().filter(|value| !holds(value)).map(|value| finding(Some(value))).collect()
        };
        match &self.test {
            Test::Datatype(datatype) => each_unless(
                &|value| matches!((value, datatype), (Term::Literal(literal), Term::NamedNode(datatype)) if data.has_datatype(literal, datatype)),
            ),
            Test::Range(bound, holds) => {
                each_unless(&|value| value_order(value, bound).is_some_and(holds))
            }
            Test::Length(bound, holds) => each_unless(&|value| {
                (value.is_named_node() || value.is_literal())
                    && holds(lexical(value).chars().count().cmp(bound))
            }),
            Test::Pattern(regex) => each_unless(&|value| {
                (value.is_named_node() || value.is_literal())
                    && regex
                        .is_match(&lexical(value))
                        .unwrap_or_else(|error| crate::cpu::fail(error))
            }),
            Test::LanguageIn(ranges) => each_unless(&|value| {
                let language =
                    if let Term::Literal(literal) = value { literal.language() } else { None };
                let is_within = |tag: &str, range: &str| {
                    range == "*"
                        || tag
                            .strip_prefix(range)
                            .is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
                };
                language.is_some_and(|tag| {
                    ranges.iter().any(|range| is_within(&tag.to_lowercase(), range))
                })
            }),
            Test::In(members) => each_unless(&|value| {
                members.contains(value)
                    || members.iter().any(|member| data.is_respelling(value, member))
            }),
            Test::HasValue(wanted) => {
                let is_there = values
                    .iter()
                    .any(|value| *value == wanted || data.is_respelling(value, wanted));
                if is_there { Vec::new() } else { vec![finding(None)] }
            }
            Test::Before(property, holds) => {
                let others = data.objects(focus, property);
                others
                    .iter()
                    .flat_map(|other| {
                        each_unless(&|value| value_order(value, other).is_some_and(holds))
                    })
                    .collect()
            }
            Test::Equals(property) => {
                let others = data.objects(focus, property);
                let (values, others): (HashSet<&Term>, HashSet<&Term>) =
                    (values.iter().copied().collect(), others.iter().collect());
                values.symmetric_difference(&others).map(|value| finding(Some(value))).collect()
            }
            Test::Closed(allowed) => {
                let triples =
                    values.iter().flat_map(|value| data.matching(Some(value), None, None));
                let stray =
                    triples.filter(|triple| !allowed.contains(&triple.predicate.clone().into()));
                stray
                    .map(|triple| Finding {
                        path: Some(Path::Predicate(triple.predicate)),
                        ..finding(Some(&triple.object))
                    })
                    .collect()
            }
        }
    }
}
