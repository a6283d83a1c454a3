//! Finds instances that are left out by asking for them.

use std::collections::HashSet;
use std::slice;
use std::sync::Arc;

use oxrdf::{NamedNode, Variable};
use spargebra::algebra::PropertyPathExpression as Path;

use super::classes::{cause, class_patterns, named_iris};
use crate::cpu;
use crate::discovery::diagnosis::branches::Branch;
use crate::discovery::diagnosis::doctor::{Doctor, group};
use crate::discovery::diagnosis::holdings::Holdings;
use crate::discovery::diagnosis::pattern::{Pattern, Verb, as_variable};
use crate::discovery::diagnosis::reading::Reading;
use crate::discovery::hierarchy::hierarchy;
use crate::error::Result;
use crate::rdf::is_nameable;
use crate::sparql::{Sparql, sparql};
use crate::store::Typing;

/// The classes of one branch that are looked at.
const MAX_CLASSES: usize = 4;
/// The subclasses of one class that a probe names.
const MAX_SUBCLASSES: usize = 1_000;
/// The subclasses in the query itself whose instances a probe rules out.
const MAX_NAMED: usize = 16;

/// A pattern that asks for the instances of a class that has subclasses.
struct Widening<'a> {
    pattern: &'a Pattern,
    class: &'a NamedNode,
    subclasses: Vec<NamedNode>,
    /// Further subclasses, which the query names itself.
    named: Vec<NamedNode>,
}

/// Reports each class through whose subclasses a branch has further matches. Without `holdings` of
/// all the data, the subclasses come from the store.
pub async fn by_probes(
    doctor: &Doctor,
    reading: &Reading,
    holdings: Option<&Arc<Holdings>>,
) -> Result<()> {
    let dialect = doctor.reader.dialect();
    let Some(named) = named_iris(reading, dialect) else { return Ok(()) };
    let mut reported = HashSet::new();
    for branch in &reading.branches_in_context() {
        let mut widenings = Vec::new();
        let classes: Vec<_> = class_patterns(branch, dialect).take(MAX_CLASSES).collect();
        for (pattern, class) in classes {
            let all = subclasses(doctor, class, holdings).await?.into_iter().filter(is_nameable);
            let (named, subclasses): (Vec<_>, Vec<_>) = all.partition(|own| named.contains(own));
            if !subclasses.is_empty() {
                widenings.push(Widening { pattern, class, subclasses, named });
            }
        }
        for (number, widening) in widenings.iter().enumerate() {
            if reported.contains(widening.class) {
                continue;
            }
            let widened = widened(branch, &widenings, number);
            if let Some(example) = further_match(doctor, widening, &widened, number).await? {
                reported.insert(widening.class.clone());
                report(doctor, widening, &widened, &example).await;
            }
        }
    }
    Ok(())
}

async fn subclasses(
    doctor: &Doctor,
    class: &NamedNode,
    holdings: Option<&Arc<Holdings>>,
) -> Result<Vec<NamedNode>> {
    let class = class.clone();
    let Some(holdings) = holdings.cloned() else {
        let hierarchy = hierarchy(&doctor.reader.allow_cache()).await?;
        return cpu::run(move || Ok(Vec::from_iter(hierarchy.descendants(&class)))).await;
    };
    let dialect = doctor.reader.dialect().clone();
    cpu::run(move || Ok(holdings.subclasses_in_use(&class, &dialect))).await
}

fn class_variable(number: usize) -> Variable {
    Variable::new_unchecked(format!("_class{number}"))
}

/// The branch with the subclasses of the widening with this `number` in the place of its class. The
/// others are widened too, since a match may need several subclasses.
fn widened(branch: &Branch, widenings: &[Widening<'_>], number: usize) -> Sparql {
    let mut patterns = branch.in_join_order();
    let mut values = Vec::new();
    for (own_number, Widening { pattern, class, subclasses, .. }) in widenings.iter().enumerate() {
        let variable = class_variable(own_number);
        for own in patterns.iter_mut().filter(|own| own == pattern) {
            own.object = variable.clone().into();
        }
        let subclasses = &subclasses[..subclasses.len().min(MAX_SUBCLASSES)];
        let class = if own_number == number { None } else { Some(class) };
        values.push(sparql!(
            "VALUES $variable { $class $subclasses }",
            variable,
            class,
            subclasses
        ));
    }
    sparql!("$values $patterns", values, patterns = group(&patterns))
}

/// A subclass through which the widened branch has a match that the query lacks.
async fn further_match(
    doctor: &Doctor,
    widening: &Widening<'_>,
    widened: &Sparql,
    number: usize,
) -> Result<Option<NamedNode>> {
    let subclass = sparql!("$subclass", subclass = class_variable(number));
    if doctor.reader.must_not_scan() {
        return first_match_if_left_out(doctor, widened, &subclass, widening.pattern).await;
    }
    doctor.first(&subclass, &left_out(widening, widened)).await
}

/// The matches of the widened branch whose instance has none of the classes that the query names.
fn left_out(Widening { pattern, class, named, .. }: &Widening<'_>, widened: &Sparql) -> Sparql {
    let mut filters = Vec::new();
    for class in named.iter().take(MAX_NAMED).chain([*class]) {
        let typed = Pattern { object: class.clone().into(), ..Pattern::clone(pattern) };
        filters.push(sparql!("FILTER NOT EXISTS { $typed }", typed = group(&[typed])));
    }
    sparql!("$widened $filters", widened, filters)
}

/// The subclass of the first match, unless the query has that match too. A filter might read
/// through the store, so no other match is looked at.
async fn first_match_if_left_out(
    doctor: &Doctor,
    widened: &Sparql,
    subclass: &Sparql,
    as_written: &Pattern,
) -> Result<Option<NamedNode>> {
    let columns =
        sparql!("$subclass $instance", subclass, instance = as_variable(&as_written.subject));
    let first = doctor.first::<(NamedNode, Option<NamedNode>)>(&columns, widened).await?;
    let Some((subclass, instance)) = first else { return Ok(None) };
    let mut as_written = as_written.clone();
    if let Some(instance) = instance {
        as_written.subject = instance.into();
    }
    Ok(if doctor.matches(&[as_written]).await? { None } else { Some(subclass) })
}

/// The finding is reported at once, and again with its details if there is time for them.
async fn report(doctor: &Doctor, widening: &Widening<'_>, widened: &Sparql, example: &NamedNode) {
    let Widening { pattern, class, .. } = *widening;
    let typing = &doctor.reader.dialect().typing;
    let plain = cause(class, &format!("instances of its subclasses, such as {example}"), typing);
    doctor.report(plain.clone());

    // The path does not find links that are only in an ontology file, or in another graph.
    let link = Pattern {
        subject: example.clone().into(),
        verb: Verb::Path(Path::OneOrMore(Box::new(typing.subclass_predicate.clone().into()))),
        ..pattern.clone()
    };
    let (count, is_linked) =
        tokio::join!(count(doctor, widening, widened), doctor.matches(slice::from_ref(&link)));
    let mut detailed = plain.clone();
    if let Some(count) = count {
        let instances = if count == 1 { "instance" } else { "instances" };
        let what = format!("{count} {instances} of its subclasses, such as {example}");
        detailed = cause(class, &what, typing);
    }
    if let Ok(true) = is_linked {
        let Typing { type_predicate, subclass_predicate } = typing;
        let subject = &pattern.subject;
        detailed = detailed
            .suggesting(format!("{subject} {type_predicate}/{subclass_predicate}* {class}"));
    }
    doctor.withdraw(|known| *known == plain);
    doctor.report(detailed);
}

/// The instances that the query leaves out. `None` if they cannot be counted.
async fn count(doctor: &Doctor, widening: &Widening<'_>, widened: &Sparql) -> Option<u64> {
    if widening.subclasses.len() > MAX_SUBCLASSES {
        return None;
    }
    let instance = as_variable(&widening.pattern.subject)?;
    let count = sparql!("(COUNT(DISTINCT $instance) AS ?_n)", instance);
    doctor.first(&count, &left_out(widening, widened)).await.ok()?
}
