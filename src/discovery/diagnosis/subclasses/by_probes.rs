//! Finds instances that are left out by asking for them.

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

/// A pattern that asks for the instances of a class that has subclasses.
struct Widening<'a> {
    pattern: &'a Pattern,
    class: &'a NamedNode,
    subclasses: Vec<NamedNode>,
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
    for branch in reading.all_branches() {
        let mut widenings = Vec::new();
        let classes: Vec<_> = class_patterns(branch, dialect).take(MAX_CLASSES).collect();
        for (pattern, class) in classes {
            let mut subclasses = subclasses(doctor, class, holdings).await?;
            subclasses.retain(|subclass| is_nameable(subclass) && !named.contains(subclass));
            if !subclasses.is_empty() {
                widenings.push(Widening { pattern, class, subclasses });
            }
        }
        for (number, widening) in widenings.iter().enumerate() {
            if let Some(example) = further_match(doctor, branch, &widenings, number).await? {
                report(doctor, widening, &example).await;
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

/// A subclass through which the branch has a match that the widening with this `number` lacks as
/// it is written. The others are widened too, since a match may need several subclasses.
async fn further_match(
    doctor: &Doctor,
    branch: &Branch,
    widenings: &[Widening<'_>],
    number: usize,
) -> Result<Option<NamedNode>> {
    let variable = |number: usize| Variable::new_unchecked(format!("_class{number}"));
    let mut patterns = branch.in_join_order();
    let mut values = Vec::new();
    for (own_number, Widening { pattern, class, subclasses }) in widenings.iter().enumerate() {
        let variable = variable(own_number);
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
    let widened = sparql!("$values $patterns", values, patterns = group(&patterns));
    let subclass = sparql!("$subclass", subclass = variable(number));
    let as_written = widenings[number].pattern;
    if doctor.reader.must_not_scan() {
        return first_match_if_left_out(doctor, &widened, &subclass, as_written).await;
    }
    let as_written = group(slice::from_ref(as_written));
    let left_out = sparql!("$widened FILTER NOT EXISTS { $as_written }", widened, as_written);
    doctor.first(&subclass, &left_out).await
}

/// A filter might read through the store, so only the first match is looked at.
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
async fn report(doctor: &Doctor, widening: &Widening<'_>, example: &NamedNode) {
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
        tokio::join!(count(doctor, widening), doctor.matches(slice::from_ref(&link)));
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

/// The instances of the subclasses that the class does not have. `None` if they cannot be counted.
async fn count(doctor: &Doctor, widening: &Widening<'_>) -> Option<u64> {
    let Widening { pattern, subclasses, .. } = widening;
    if subclasses.len() > MAX_SUBCLASSES {
        return None;
    }
    let subject = Variable::new_unchecked("_instance").into();
    let of_class = Pattern { subject, ..Pattern::clone(pattern) };
    let of_subclass =
        Pattern { object: Variable::new_unchecked("_class").into(), ..of_class.clone() };
    let left_out = sparql!(
        "VALUES ?_class { $subclasses } $of_subclass FILTER NOT EXISTS { $of_class }",
        subclasses,
        of_subclass = group(&[of_subclass]),
        of_class = group(&[of_class]),
    );
    doctor.first(&sparql!("(COUNT(DISTINCT ?_instance) AS ?_n)"), &left_out).await.ok()?
}
