//! The local index of a dataset's names and descriptions.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use oxrdf::{NamedNode, Term};
use rustc_hash::FxBuildHasher;

use super::entity::{Entity, Role, Wanted, label_predicates};
use super::text_index::TextIndex;
use super::{Found, Kind};
use crate::copy::{self, Gather};
use crate::cpu;
use crate::error::{Code, Result};
use crate::explore::vocabulary::vocabulary;
use crate::rdf::Row;
use crate::router::Call;

/// Candidates that the index gives for a closer look.
const CANDIDATES: usize = 150;

/// Predicates that are taken for names or descriptions, beside the labels.
pub const MAX_PREDICATES: usize = 40;

pub struct Index {
    entities: Vec<(Entity, Vec<u32>)>,
    classes: Vec<String>,
    text: TextIndex,
    /// The predicates whose values it holds.
    pub roles: HashMap<NamedNode, Role>,
    /// The store has too many `rdf:type` triples to copy.
    pub lacks_types: bool,
    /// The same for names and descriptions.
    pub lacks_texts: bool,
    pub lacks_predicates: bool,
}

/// Rows of an IRI, a predicate and a value.
#[derive(Default)]
struct Facts(Vec<(Box<str>, u32, Option<Term>)>, IndexMap<Option<Term>, (), FxBuildHasher>);

impl Gather for Facts {
    fn add(&mut self, row: Row) -> Result<()> {
        let mut row = row.into_iter();
        if let Some(Some(Term::NamedNode(iri))) = row.next() {
            let predicate = self.1.insert_full(row.next().flatten(), ()).0;
            self.0.push((iri.into_string().into(), predicate as u32, row.next().flatten()));
        }
        Ok(())
    }
}

#[derive(Default)]
struct Builder {
    entities: IndexMap<Box<str>, (Entity, Vec<u32>), FxBuildHasher>,
    classes: IndexMap<String, (), FxBuildHasher>,
}

impl Index {
    /// Nothing if the labels do not fit `limits.max_copy_triples`.
    pub async fn build(call: Call) -> Result<Option<Self>> {
        let (dataset, most) = (call.dataset()?, call.limits().max_copy_triples);
        let (labels, vocabulary) =
            (label_predicates(&dataset.settings.label_predicates), vocabulary(&call).await?);
        let others = vocabulary.predicates.iter().filter(|predicate| !labels.contains(predicate));
        let mut others: Vec<_> = others
            .filter_map(|predicate| Some((predicate.clone(), Role::of(predicate, &labels)?)))
            .collect();
        let lacks_predicates = others.len() > MAX_PREDICATES;
        others.sort_by_key(|(_, role)| *role != Role::Name);
        others.truncate(MAX_PREDICATES);
        let roles: HashMap<_, _> = labels
            .iter()
            .filter_map(|label| Some((label.clone(), Role::of(label, &labels)?)))
            .chain(others)
            .collect();
        let gather = async |select: &str, pattern: &str, most| match copy::gather::<Facts>(
            &call,
            "",
            select,
            &dataset.dialect().in_any_graph(pattern, "g"),
            most,
        )
        .await
        {
            Err(error) if error.code == Code::TooLarge => Ok(None),
            outcome => outcome.map(Some),
        };
        let texts = async |wanted: fn(&Role) -> bool| {
            let mut predicates: Vec<_> = roles
                .iter()
                .filter(|(_, role)| wanted(role))
                .map(|(predicate, _)| predicate)
                .collect();
            predicates.sort();
            let parts: Vec<_> = predicates
                .iter()
                .map(|predicate| format!("{{ ?s {predicate} ?o BIND({predicate} AS ?p) }}"))
                .collect();
            if parts.is_empty() {
                Ok(Some(Facts::default()))
            } else {
                gather("?s ?p ?o", &parts.join(" UNION "), most).await
            }
        };
        let Some(facts) = texts(|role| matches!(role, Role::Label(_))).await? else {
            return Ok(None);
        };
        let (mut builder, count) = Builder::default().with(facts, roles.clone()).await?;
        if count > most {
            return Ok(None);
        }
        let mut lacks_texts = false;
        for wanted in [
            |role: &Role| matches!(role, Role::Name | Role::Code),
            |role: &Role| *role == Role::Description,
        ] {
            let facts = texts(wanted).await?;
            lacks_texts |= facts.is_none();
            builder = builder.with(facts.unwrap_or_default(), roles.clone()).await?.0;
        }
        let types = gather("?s ?p ?o", "?s a ?o", most.saturating_mul(2)).await?;
        let lacks_types = types.is_none();
        builder = builder.with(types.unwrap_or_default(), HashMap::new()).await?.0;
        // What has no label or type is known only by its IRI. Finding those reads every triple, so
        // it is for stores that fit a copy.
        if call
            .count(&format!(
                "SELECT ?s {} LIMIT {}",
                dataset.dialect().in_any_graph("?s ?p ?o", "g"),
                most.saturating_add(1)
            ))
            .await?
            <= most as u64
        {
            let nodes =
                gather("DISTINCT ?s", "{ ?s ?p ?o } UNION { ?o ?p ?s } FILTER(isIRI(?s))", most)
                    .await?;
            builder = builder.with(nodes.unwrap_or_default(), HashMap::new()).await?.0;
        }
        cpu::run(move || {
            vocabulary
                .predicates
                .iter()
                .chain(&vocabulary.classes)
                .for_each(|term| _ = builder.entity(term.as_str().into()));
            let entities: Vec<_> = builder
                .entities
                .into_iter()
                .map(|(iri, (entity, types))| (entity.named(iri), types))
                .collect();
            let text = TextIndex::build(entities.iter().map(|(entity, types)| {
                entity.document(types.iter().map(u32::to_string).collect())
            }))?;
            Ok(Some(Self {
                entities,
                classes: builder.classes.into_keys().collect(),
                text,
                roles,
                lacks_types,
                lacks_texts,
                lacks_predicates,
            }))
        })
        .await
    }

    /// Blocks.
    pub fn has(&self, iri: &str) -> bool {
        self.entities.iter().any(|(entity, _)| *entity.iri == *iri)
    }

    /// Candidates, in no order. Blocks.
    pub fn search(&self, wanted: &Wanted, kind: Option<&Kind>) -> Result<Vec<Found>> {
        let kind = kind.filter(|_| !self.lacks_types);
        let keys: Vec<_> = (0..self.classes.len())
            .filter(|number| kind.is_some_and(|kind| kind.covers(&self.classes[*number])))
            .map(|number| number.to_string())
            .collect();
        if kind.is_some() && keys.is_empty() {
            return Ok(Vec::new());
        }
        let hits = self.text.search(&wanted.words, &keys, CANDIDATES)?;
        let found = |(entity, types): &(Entity, Vec<u32>)| Found {
            types: types.iter().map(|number| self.classes[*number as usize].clone()).collect(),
            ..Found::new(entity, entity.score(wanted, &hits.weights))
        };
        Ok(hits.documents.iter().map(|number| found(&self.entities[*number])).collect())
    }
}

impl Builder {
    fn entity(&mut self, iri: Box<str>) -> &mut (Entity, Vec<u32>) {
        self.entities.entry(iri).or_default()
    }

    /// A value without a predicate is a type. Gives the number of new texts too.
    async fn with(
        mut self,
        Facts(facts, predicates): Facts,
        roles: HashMap<NamedNode, Role>,
    ) -> Result<(Self, usize)> {
        cpu::run(move || {
            let role = |predicate: &Option<Term>| {
                roles.get(&NamedNode::try_from(predicate.clone()?).ok()?).copied()
            };
            let (mut roles, mut count) = (predicates.keys().map(role).collect::<Vec<_>>(), 0);
            for (number, role) in
                roles.iter_mut().enumerate().filter(|(_, role)| **role == Some(Role::Code))
            {
                let own = || facts.iter().filter(|fact| fact.1 as usize == number);
                if 2 * own().map(|fact| &fact.2).collect::<HashSet<_>>().len()
                    < own().collect::<HashSet<_>>().len()
                {
                    *role = Some(Role::Description);
                }
            }
            for (iri, predicate, value) in facts {
                cpu::checkpoint();
                match (roles[predicate as usize], value) {
                    (Some(role), Some(text @ Term::Literal(_))) => {
                        count += usize::from(self.entity(iri).0.add(role, &text))
                    }
                    (None, Some(Term::NamedNode(class))) => {
                        let class = self.classes.insert_full(class.into_string(), ()).0 as u32;
                        let types = &mut self.entity(iri).1;
                        types.extend((!types.contains(&class)).then_some(class));
                    }
                    _ => _ = self.entity(iri),
                }
            }
            Ok((self, count))
        })
        .await
    }
}
