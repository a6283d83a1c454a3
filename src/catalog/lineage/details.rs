//! What is known of each edge: its pipeline, its SQL, and which columns flow along it.
//!
//! The graph hangs these details on the edge's source, and has no triple for their target. That is
//! told by the details' IRI, or else by the columns that they write.

use std::collections::HashMap;

use itertools::Itertools;
use oxrdf::{NamedNode, Term};

use super::edge::{Details, Edge, Mapping, is_inside};
use crate::catalog::reference::{References, references};
use crate::catalog::vocabulary::{DESCRIPTIONS, Predicate, WAS_GENERATED_BY, om};
use crate::dataset::Reader;
use crate::dataset::copy::rows_about;
use crate::error::Result;
use crate::rdf::lexical;
use crate::sparql::{Sparql, sparql};

const SQL: Predicate = om!("sqlQuery");
const SOURCE: Predicate = om!("lineageSource");
const PIPELINES: [Predicate; 2] = [om!("pipeline"), WAS_GENERATED_BY];
/// Since 2.1 the first gives a column's name, and the second its IRI. Before, that gave the name.
const FROM: [Predicate; 2] = [om!("fromColumnFqn"), om!("fromColumn")];
const TO: [Predicate; 2] = [om!("toColumnFqn"), om!("toColumn")];
const FUNCTIONS: [Predicate; 2] = [om!("transformFunction"), om!("transformationFunction")];

/// The large parts of the details that a caller wants.
#[derive(Clone, Copy, Default)]
pub struct Wanted {
    pub mappings: bool,
    pub sql: bool,
}

/// The predicates and objects of one node.
#[derive(Default)]
struct Pairs(Vec<(NamedNode, Term)>);

/// One node of details.
#[derive(Default)]
struct Stored {
    own: Pairs,
    mappings: HashMap<Term, Pairs>,
}

/// By the source, and by the details' own node.
type AllStored = HashMap<(NamedNode, Term), Stored>;

pub async fn add_details(reader: &Reader, edges: &mut [Edge], wanted: Wanted) -> Result<()> {
    let sources = edges.iter().map(|edge| edge.from.iri.clone()).collect_vec();
    let mut all = read(reader, &sources, wanted).await?;
    let is_told_by_iri = |(source, node): &(NamedNode, Term)| target_id(source, node).is_some();
    if !wanted.mappings && !all.keys().all(is_told_by_iri) {
        // A blank node's label may hold for one reply only, so all is read again.
        all = read(reader, &sources, Wanted { mappings: true, ..wanted }).await?;
    }
    let named = all.values().flat_map(Stored::iris_to_name).cloned().collect_vec();
    let names = references(reader, &named).await?;

    let by_source = (0..edges.len()).into_group_map_by(|place| edges[*place].from.iri.clone());
    for ((source, node), stored) in all.iter().sorted_by_key(|((_, node), _)| lexical(node)) {
        let mappings = stored.mappings(&names);
        let places = by_source.get(source).map_or(&[][..], Vec::as_slice);
        let Some(target) = target(edges, places, target_id(source, node), &mappings) else {
            continue;
        };
        // In a cycle, an edge is both upstream and downstream.
        for place in places {
            if edges[*place].to.iri == target {
                stored.add_to(&mut edges[*place].details, &mappings, &names, wanted);
            }
        }
    }
    Ok(())
}

async fn read(reader: &Reader, sources: &[NamedNode], wanted: Wanted) -> Result<AllStored> {
    let own = Sparql::join([SOURCE, DESCRIPTIONS[0]].into_iter().chain(PIPELINES), ", ");
    let of_mappings = Sparql::join([FROM, TO, FUNCTIONS].concat(), ", ");
    let group = |batch: &[&NamedNode]| {
        let start =
            sparql!("VALUES ?source { $batch } ?source om:hasLineageDetails ?node .", batch);
        let sql = if wanted.sql { sparql!("?o") } else { sparql!("?sql BIND('' AS ?o)") };
        let mut branches = vec![
            sparql!("$start ?node ?p ?o FILTER(?p IN ($own))", start, own),
            sparql!("$start ?node om:sqlQuery $sql BIND(om:sqlQuery AS ?p)", start, sql),
        ];
        if wanted.mappings {
            branches.push(sparql!(
                "$start ?node om:hasColumnLineage ?mapping .
                 ?mapping ?p ?o FILTER(?p IN ($of_mappings))",
                start,
                of_mappings
            ));
        }
        reader.dialect().in_any_graph(&Sparql::union(branches), "any")
    };
    let rows: Vec<(NamedNode, Term, Option<Term>, NamedNode, Term)> =
        rows_about(reader, sources, &sparql!("?source ?node ?mapping ?p ?o"), group).await?;
    let mut all = AllStored::new();
    for (source, node, mapping, predicate, object) in rows {
        let stored = all.entry((source, node)).or_default();
        let pairs = match mapping {
            Some(mapping) => stored.mappings.entry(mapping).or_default(),
            None => &mut stored.own,
        };
        pairs.0.push((predicate, object));
    }
    Ok(all)
}

/// The target's id, if the details are named `…/lineageDetails/SOURCE_ID/TARGET_ID`.
fn target_id<'a>(source: &NamedNode, node: &'a Term) -> Option<&'a str> {
    let Term::NamedNode(iri) = node else { return None };
    let mut ids = iri.as_str().split_once("/lineageDetails/")?.1.split('/');
    if ids.next()? != last_segment(source) {
        return None;
    }
    ids.next()
}

fn last_segment(iri: &NamedNode) -> &str {
    iri.as_str().rsplit('/').next().unwrap_or_default()
}

/// Which of the targets of the edges at these places some details are about.
fn target(
    edges: &[Edge],
    places: &[usize],
    id: Option<&str>,
    mappings: &[Mapping],
) -> Option<NamedNode> {
    let mut targets = places.iter().map(|place| &edges[*place].to);
    let found = match id {
        Some(id) => targets.find(|target| last_segment(&target.iri) == id),
        None => targets
            .filter(|target| mappings.iter().any(|mapping| is_inside(&mapping.to, &target.fqn)))
            .max_by_key(|target| target.fqn.len()),
    };
    found.map(|target| target.iri.clone())
}

impl Pairs {
    /// The objects of the first of the predicates that has any.
    fn objects(&self, predicates: &[Predicate]) -> Vec<&Term> {
        let of = |wanted: &Predicate| {
            self.0.iter().filter(|(own, _)| own == wanted).map(|(_, object)| object).collect_vec()
        };
        predicates.iter().map(of).find(|objects| !objects.is_empty()).unwrap_or_default()
    }

    fn text(&self, predicates: &[Predicate]) -> Option<String> {
        self.objects(predicates).into_iter().map(lexical).min().map(Into::into)
    }

    fn columns(&self, predicates: &[Predicate], names: &References) -> Vec<String> {
        let name = |column: &Term| match as_iri(column).and_then(|iri| names.get(iri)) {
            Some(reference) => reference.fqn.clone(),
            None => lexical(column).into_owned(),
        };
        self.objects(predicates).into_iter().map(name).sorted().dedup().collect()
    }
}

impl Stored {
    /// Its pipelines, and the columns that it gives by IRI alone.
    fn iris_to_name(&self) -> impl Iterator<Item = &NamedNode> {
        let ends = |mapping| [FROM, TO].map(|end| Pairs::objects(mapping, &end)).concat();
        let columns = self.mappings.values().flat_map(ends);
        self.own.objects(&PIPELINES).into_iter().chain(columns).filter_map(as_iri)
    }

    fn mappings(&self, names: &References) -> Vec<Mapping> {
        let mut mappings = Vec::new();
        for pairs in self.mappings.values() {
            for to in pairs.columns(&TO, names) {
                let from = pairs.columns(&FROM, names);
                mappings.push(Mapping { to, from, function: pairs.text(&FUNCTIONS) });
            }
        }
        mappings
    }

    fn add_to(
        &self,
        details: &mut Details,
        mappings: &[Mapping],
        names: &References,
        wanted: Wanted,
    ) {
        let pipelines = self.own.objects(&PIPELINES).into_iter().filter_map(as_iri).sorted();
        let pipeline = pipelines.filter_map(|iri| names.get(iri)).find(|own| !own.is_deleted);
        let sql = self.own.text(&[SQL]);
        details.has_sql |= sql.is_some();
        details.pipeline = pipeline.cloned().or(details.pipeline.take());
        details.description = self.own.text(&DESCRIPTIONS).or(details.description.take());
        details.source = self.own.text(&[SOURCE]).or(details.source.take());
        if wanted.sql {
            details.sql = sql.or(details.sql.take());
        }
        if wanted.mappings {
            details.mappings.extend_from_slice(mappings);
            details.mappings.sort();
            details.mappings.dedup();
        }
    }
}

fn as_iri(term: &Term) -> Option<&NamedNode> {
    match term {
        Term::NamedNode(iri) => Some(iri),
        _ => None,
    }
}
