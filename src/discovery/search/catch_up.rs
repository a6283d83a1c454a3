//! Brings the search index up to date, by reading again the values that a change has touched.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use itertools::Itertools;
use oxrdf::{NamedNode, NamedOrBlankNode, Quad, Term, TermRef};

use super::download::texts;
use super::facts::Facts;
use super::index::SearchIndex;
use super::reading::Reading;
use super::roles::Roles;
use crate::cpu;
use crate::dataset::copy::{Lookup, Needs, Step, part_to_catch_up, too_large};
use crate::dataset::{Reader, Update, index};
use crate::discovery::naming::{LITERAL_FORM, Role};
use crate::discovery::vocabulary::{Vocabulary, those_in_use};
use crate::error::Result;
use crate::graph::Patch;
use crate::sparql::sparql;
use crate::store::Snapshot;

/// The entities to index anew, each with the predicates whose values must be read again.
type Stale = BTreeMap<NamedNode, BTreeSet<NamedNode>>;

pub async fn catch_up(
    mut index: SearchIndex,
    patch: &Patch,
    reader: &Reader,
) -> Result<Update<SearchIndex>> {
    let vocabulary = index::current::<Vocabulary>(reader).await?;
    let roles = Roles::choose(reader.settings(), &vocabulary.predicates);
    // Otherwise a predicate comes and goes with its triples, which are all in the patch.
    if (roles.is_cut || index.roles.is_cut) && roles.by_name != index.roles.by_name {
        return Ok(Update::Rebuild);
    }
    let type_predicates = reader.dialect().type_predicates();
    let mut stale = Stale::new();
    // What was removed had its role before the change, and what was added has it after.
    note_changes(&mut stale, &patch.removed, &index, &type_predicates);
    index.roles = Roles { codes: index.roles.codes, ..roles };
    index.roles.codes.retain(|predicate, _| vocabulary.predicates.contains(predicate));
    index.predicates = Arc::new(vocabulary.predicates.clone());
    note_changes(&mut stale, &patch.added, &index, &type_predicates);
    if !index.gaps.names {
        for iri in recount_codes(&mut index.roles, patch, reader).await? {
            stale.entry(iri).or_default();
        }
    }
    let Some(owners) = owners_of_changed_labels(&index, patch, reader).await? else {
        return Ok(Update::Rebuild);
    };
    for (iri, predicate) in owners {
        stale.entry(iri).or_default().insert(predicate);
    }
    // An IRI without facts is in the index only while something mentions it.
    for iri in patch.changed().flat_map(iris_of) {
        if index.layers.facts(iri.as_ref()).next().is_none() {
            stale.entry(iri).or_default();
        }
    }
    let stale = Arc::new(stale);
    let mut facts = read(stale.clone(), index.clone(), reader).await?;

    let described: BTreeSet<_> = facts.triples.iter().map(|[subject, ..]| *subject).collect();
    let is_described =
        |iri: &NamedNode| facts.terms.id(iri.into()).is_some_and(|id| described.contains(&id));
    let is_in_doubt = |iri: &&NamedNode| !is_described(iri) && !vocabulary.contains(iri);
    let mut gone: BTreeSet<_> = stale.keys().filter(is_in_doubt).cloned().collect();
    if !index.gaps.bare_nodes {
        let as_node = sparql!("{ ?term ?p ?o } UNION { ?s ?p ?term }");
        gone = &gone - &those_in_use(reader, &gone, &as_node).await?;
    }
    cpu::run(move || {
        for iri in stale.keys() {
            index.layers.remove(iri.as_ref());
            if !gone.contains(iri) {
                facts.add_node(iri.as_ref());
            }
        }
        index.layers.add(facts, stale.len() - gone.len(), &index.roles)?;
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

fn note_changes(
    stale: &mut Stale,
    quads: &[Quad],
    SearchIndex { roles, gaps, .. }: &SearchIndex,
    type_predicates: &[NamedNode],
) {
    for Quad { subject, predicate, object, .. } in quads {
        let NamedOrBlankNode::NamedNode(iri) = subject else { continue };
        let is_taken = matches!(object, Term::Literal(text) if roles.takes(predicate, text.into()));
        if (is_taken || roles.follows(predicate)) && !gaps.has(roles.role_by_name(predicate)) {
            stale.entry(iri.clone()).or_default().insert(predicate.clone());
        }
        if type_predicates.contains(predicate) && !gaps.types {
            stale.entry(iri.clone()).or_default().extend(type_predicates.iter().cloned());
        }
    }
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
        if roles.role_by_name(predicate) != Role::Code
            || roles.codes.get_mut(predicate).is_some_and(|sharing| !sharing.drift_by(changes))
        {
            continue;
        }
        let facts = texts(reader, std::slice::from_ref(predicate)).await?;
        let facts = facts.ok_or_else(|| too_large(reader.limits().max_copy_triples))?;
        let counted = predicate.clone();
        let count = move || Ok((facts.sharing(counted.as_ref()), facts));
        let (sharing, facts) = cpu::run(count).await?;
        let role = roles.role(predicate);
        roles.codes.insert(predicate.clone(), sharing);
        if roles.role(predicate) != role {
            let subjects = facts.triples.iter().map(|[id, ..]| facts.terms.term(*id).into_owned());
            entities.extend(subjects.filter_map(|subject| NamedNode::try_from(subject).ok()));
        }
    }
    Ok(entities)
}

/// The entities that have a SKOS-XL label whose text has changed, each with the predicate that
/// leads there. `None` if such a label is a blank node that a remote store cannot be asked about.
async fn owners_of_changed_labels(
    index: &SearchIndex,
    patch: &Patch,
    reader: &Reader,
) -> Result<Option<Vec<(NamedNode, NamedNode)>>> {
    let forms = patch.changed().filter(|quad| quad.predicate == LITERAL_FORM);
    let labels: Vec<Term> = forms.map(|quad| quad.subject.clone().into()).unique().collect();
    if labels.is_empty() {
        return Ok(Some(Vec::new()));
    }
    if !reader.dialect().is_in_process && labels.iter().any(Term::is_blank_node) {
        return Ok(None);
    }
    let mut links = index.roles.predicates(|role| !index.gaps.has(role));
    links.retain(|predicate| index.roles.follows(predicate));
    let work = move |data: Snapshot, needs: &Needs| {
        let mut owners = Vec::new();
        for (label, link) in labels.iter().cartesian_product(&links) {
            needs.require(Lookup::of_pattern(None, Some(link), Some(label)));
            for triple in data.triples([None, Some(&link.clone().into()), Some(label)]) {
                if let NamedOrBlankNode::NamedNode(owner) = triple.subject {
                    owners.push((owner, triple.predicate));
                }
            }
        }
        Ok(Some(owners))
    };
    part_to_catch_up(reader).await?.compute(work).await
}

/// The facts that the stale entities have now.
async fn read(stale: Arc<Stale>, index: SearchIndex, reader: &Reader) -> Result<Facts> {
    let type_predicates = reader.dialect().type_predicates();
    let work = move |data: Snapshot, needs: &Needs| {
        let reading =
            Reading { data: &data, roles: &index.roles, type_predicates: &type_predicates };
        let mut facts = Facts::default();
        for (iri, predicates) in stale.iter() {
            cpu::checkpoint();
            let has_stale_classes = predicates.contains(&type_predicates[0]);
            for fact @ [_, predicate, object] in index.layers.facts(iri.as_ref()) {
                let is_stale = match object {
                    TermRef::NamedNode(_) => has_stale_classes,
                    _ => predicates.iter().any(|own| predicate == own.into()),
                };
                if !is_stale {
                    facts.add_triple(fact);
                }
            }
            let subject = Term::from(iri.clone());
            for predicate in predicates {
                needs.require(Lookup::From(subject.clone(), Step::along(predicate.clone())));
                for triple in data.triples([Some(&subject), Some(&predicate.clone().into()), None])
                {
                    if index.roles.follows(predicate) && !triple.object.is_literal() {
                        needs.require(Lookup::From(
                            triple.object.clone(),
                            Step::along(LITERAL_FORM),
                        ));
                    }
                    reading.add(&triple, &mut facts);
                }
            }
        }
        Ok(facts)
    };
    part_to_catch_up(reader).await?.compute(work).await
}
