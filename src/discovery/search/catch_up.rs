//! Brings the search index up to date, by reading again the IRIs that a change mentions.

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::Itertools;
use oxrdf::{NamedNode, Quad, Term, TermRef};

use super::entity::{Entity, Role};
use super::facts::texts;
use super::index::SearchIndex;
use super::layers::Entry;
use super::roles::Roles;
use crate::cpu;
use crate::dataset::copy::{Lookup, Needs, Step, part_to_catch_up, too_large};
use crate::dataset::{Reader, Update, index};
use crate::discovery::vocabulary::{Vocabulary, those_in_use};
use crate::error::Result;
use crate::graph::Patch;
use crate::sparql::sparql;
use crate::store::Snapshot;

/// What the data says of an IRI.
struct Reading {
    iri: NamedNode,
    entity: Entity,
    classes: Vec<NamedNode>,
    /// It has no value for any predicate that was read.
    is_bare: bool,
}

pub async fn catch_up(
    mut index: SearchIndex,
    patch: &Patch,
    reader: &Reader,
) -> Result<Update<SearchIndex>> {
    let vocabulary = index::current::<Vocabulary>(reader).await?;
    let roles = Roles::choose(reader, &vocabulary);
    // Otherwise a predicate comes and goes with its triples, which are all in the patch.
    if (roles.is_cut || index.roles.is_cut) && roles.by_name != index.roles.by_name {
        return Ok(Update::Rebuild);
    }
    index.roles = Roles { codes: index.roles.codes, ..roles };
    index.roles.codes.retain(|predicate, _| vocabulary.predicates.contains(predicate));

    let mut iris: BTreeSet<_> = patch.changed().flat_map(iris_of).collect();
    if !index.gaps.names {
        iris.extend(recount_codes(&mut index.roles, patch, reader).await?);
    }
    let readings = read(iris, &index, &vocabulary, reader).await?;

    let is_in_doubt = |reading: &Reading| reading.is_bare && !vocabulary.contains(&reading.iri);
    let mut gone: BTreeSet<_> =
        readings.iter().filter(|own| is_in_doubt(own)).map(|own| own.iri.clone()).collect();
    if !index.gaps.bare_nodes {
        let as_node = sparql!("{ ?term ?p ?o } UNION { ?s ?p ?term }");
        gone = &gone - &those_in_use(reader, &gone, &as_node).await?;
    }
    cpu::run(move || {
        replace_entries(&mut index, readings, &gone)?;
        Ok(Update::New(index))
    })
    .await
}

fn iris_of(quad: &Quad) -> impl Iterator<Item = NamedNode> {
    let terms = [quad.subject.as_ref().into(), (&quad.predicate).into(), quad.object.as_ref()];
    terms.into_iter().filter_map(|term| match term {
        TermRef::NamedNode(iri) => Some(iri.into_owned()),
        _ => None,
    })
}

/// Counts again the codes that may have changed their role, and gives the entities of those that
/// have.
async fn recount_codes(
    roles: &mut Roles,
    patch: &Patch,
    reader: &Reader,
) -> Result<Vec<NamedNode>> {
    let mut entities = Vec::new();
    for (predicate, changes) in patch.changed().map(|quad| &quad.predicate).counts() {
        if roles.by_name.get(predicate) != Some(&Role::Code)
            || roles.codes.get_mut(predicate).is_some_and(|sharing| !sharing.drift_by(changes))
        {
            continue;
        }
        let facts = texts(reader, std::slice::from_ref(predicate)).await?;
        let facts = facts.ok_or_else(|| too_large(reader.limits().max_copy_triples))?;
        let counted = predicate.clone();
        let (sharing, facts) = cpu::run(move || Ok((facts.sharing(&counted), facts))).await?;
        let role = roles.get(predicate);
        roles.codes.insert(predicate.clone(), sharing);
        if roles.get(predicate) != role {
            entities.extend(facts.facts.iter().map(|fact| NamedNode::new_unchecked(&*fact.iri)));
        }
    }
    Ok(entities)
}

/// Reads for some IRIs what the build has read for all.
async fn read(
    iris: BTreeSet<NamedNode>,
    index: &SearchIndex,
    vocabulary: &Vocabulary,
    reader: &Reader,
) -> Result<Vec<Reading>> {
    let was_read = |role| match role {
        Role::Label(_) => true,
        Role::Name | Role::Code => !index.gaps.names,
        Role::Description => !index.gaps.descriptions,
    };
    // One without a role gives classes.
    let mut predicates = Vec::new();
    for predicate in index.roles.predicates(was_read) {
        if vocabulary.predicates.contains(&predicate) {
            predicates.push((index.roles.get(&predicate), predicate));
        }
    }
    if !index.gaps.types {
        predicates.extend(reader.dialect().type_predicates().into_iter().map(|own| (None, own)));
    }
    let work = move |data: Snapshot, needs: &Needs| {
        Ok(iris.iter().map(|iri| Reading::of(iri, &predicates, &data, needs)).collect())
    };
    part_to_catch_up(reader).await?.compute(work).await
}

impl Reading {
    fn of(
        iri: &NamedNode,
        predicates: &[(Option<Role>, NamedNode)],
        data: &Snapshot,
        needs: &Needs,
    ) -> Self {
        cpu::checkpoint();
        let entity = Entity::new(iri.as_str());
        let mut reading = Self { iri: iri.clone(), entity, classes: Vec::new(), is_bare: true };
        let subject = Term::from(iri.clone());
        for (role, predicate) in predicates {
            needs.require(Lookup::From(subject.clone(), Step::along(predicate.clone())));
            for triple in data.triples([Some(&subject), Some(&predicate.clone().into()), None]) {
                reading.is_bare = false;
                match (role, triple.object) {
                    (Some(role), text @ Term::Literal(_)) => _ = reading.entity.add(*role, &text),
                    (None, Term::NamedNode(class)) => reading.classes.push(class),
                    _ => {}
                }
            }
        }
        reading
    }
}

/// Blocks.
fn replace_entries(
    index: &mut SearchIndex,
    readings: Vec<Reading>,
    gone: &BTreeSet<NamedNode>,
) -> Result<()> {
    let mut entries = Vec::new();
    for Reading { iri, entity, classes, .. } in readings {
        let mut entry = Entry { entity, classes: Vec::new() };
        for class in classes {
            let number = match index.classes.get_index_of(class.as_str()) {
                Some(number) => number,
                None => Arc::make_mut(&mut index.classes).insert_full(class.into_string()).0,
            };
            entry.add_class(number);
        }
        if gone.contains(&iri) {
            index.layers.remove(iri.as_str());
        } else if index.layers.get(iri.as_str()) != Some(&entry) {
            index.layers.remove(iri.as_str());
            entries.push(entry);
        }
    }
    index.layers.add(entries)
}
