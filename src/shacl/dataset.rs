//! Validates a dataset, or what a write would make of it, against the dataset's shapes.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use oxrdf::vocab::{rdf, rdfs};
use oxrdf::{Graph, NamedNode, Term};

use super::data::Data;
use super::hierarchy::DataGraph;
use super::report::{Finding, Report};
use super::shapes::Shapes;
use super::sparql::OWL_IMPORTS;
use super::vocabulary::{SH, shape_types};
use super::{neighbours, validate};
use crate::copy::{self, Preview, Scope};
use crate::cpu;
use crate::error::{Code, Error, Result};
use crate::router::Call;
use crate::store::{DefaultGraph, Snapshot};

/// A graph that has one of these holds shapes, or parts of them.
const SIGNS: &str = "sh:targetClass sh:targetNode sh:targetSubjectsOf sh:targetObjectsOf \
                     sh:target sh:path sh:property sh:node sh:or sh:datatype sh:class sh:sparql \
                     sh:select sh:ask sh:parameter sh:declare sh:deactivated sh:severity";
const MAX_SHAPE_GRAPHS: usize = 50;

/// Validates one entity, or with none the whole dataset.
pub async fn validate_dataset(call: &Call, entity: Option<&NamedNode>) -> Result<Report> {
    let shapes = call.derived("shapes", async |call| load_shapes(&call).await).await?;
    if !shapes.has_targets() {
        return Err(no_shapes(call));
    }
    let snapshot = match entity {
        Some(entity) if !crate::explore::exists(call, entity).await? => {
            return Err(Code::NotFound.error(
                format!("no triple mentions {entity}"),
                "Check the entity's IRI, or its id and type.",
            ));
        }
        Some(_) if let Some(snapshot) = call.snapshot().await? => snapshot,
        Some(entity) if let Some(report) = neighbours::validate(call, &shapes, entity).await? => {
            return Ok(report);
        }
        _ => Snapshot::clone(&*copy::cached(call).await?),
    };
    let data_graph = DataGraph::new(call.dataset()?);
    let entity = entity.cloned().map(Term::from);
    cpu::run(move || {
        validate(&shapes, &Data::new(data_graph.of(snapshot), &shapes), entity.as_ref())
    })
    .await
}

/// The violations that a write would add: under the shapes that hold now, and under those that it
/// leaves.
pub async fn added_violations(call: &Call, preview: Preview) -> Result<Vec<Finding>> {
    let Preview { before, after, .. } = preview;
    let data_graph = DataGraph::new(call.dataset()?);
    let prefixes = own_prefixes(call);
    let from_files = match call.dataset()?.settings.shapes.is_empty() {
        true => None,
        false => {
            Some(call.quietly().derived("shapes", async |call| load_shapes(&call).await).await?)
        }
    };
    let (no_shapes, notes) = (no_shapes(call), call.clone());
    cpu::run(move || {
        let (old, new) = match from_files {
            Some(shapes) => (Some(shapes.clone()), shapes),
            None => match (shapes_in(&before), shapes_in(&after)) {
                (old, new) if old == new => Shapes::read(new, &prefixes)
                    .map(Arc::new)
                    .map(|shapes| (Some(shapes.clone()), shapes))?,
                // Shapes that cannot be read must not stand in the way of the write that mends
                // them.
                (old, new) => (
                    Shapes::read(old, &prefixes).ok().map(Arc::new),
                    Arc::new(Shapes::read(new, &prefixes)?),
                ),
            },
        };
        let old = old.filter(|old| old.has_targets());
        if old.is_none() && !new.has_targets() {
            return Err(no_shapes);
        }
        let violations = |shapes: &Arc<Shapes>, snapshot: &Snapshot| -> Result<Vec<Finding>> {
            Ok(validate(shapes, &Data::new(data_graph.of(snapshot.clone()), shapes), None)?
                .findings
                .into_iter()
                .filter(Finding::is_violation)
                .collect())
        };
        if !new.has_targets() {
            notes.warn(
                "The write leaves no shapes, so other writes are refused until there are some \
                 again.",
            );
        }
        let mut known = None;
        for shapes in
            [Some(&new), old.as_ref().filter(|old| !Arc::ptr_eq(old, &new))].into_iter().flatten()
        {
            let found = violations(shapes, &after)?;
            if !found.is_empty() && known.is_none() {
                known = old.as_ref().map(|old| violations(old, &before)).transpose()?;
            }
            let added = beyond(
                found,
                known.as_deref().unwrap_or_default(),
                old.as_ref().is_some_and(|old| Arc::ptr_eq(old, shapes)),
            );
            if !added.is_empty() {
                return Ok(added);
            }
        }
        Ok(Vec::new())
    })
    .await
}

/// The findings that `known` does not account for. Replacing a graph renames its blank nodes, so
/// those of the data are all alike here, and those of shapes that have changed are told apart by
/// their messages.
fn beyond(mut found: Vec<Finding>, known: &[Finding], same_shapes: bool) -> Vec<Finding> {
    let key = |finding: &Finding| {
        let named = |term: &Term| (!term.is_blank_node()).then(|| term.clone());
        let source = |term: &Term| if same_shapes { Some(term.clone()) } else { named(term) };
        let cause = (
            source(&finding.shape),
            finding.constraint.as_ref().map(source),
            finding.component.clone(),
        );
        let messages = (!same_shapes).then(|| finding.messages.clone());
        (
            named(&finding.focus),
            finding.value.as_ref().map(named),
            finding.path.clone(),
            cause,
            messages,
        )
    };
    let mut counts = HashMap::<_, usize>::new();
    known.iter().for_each(|finding| *counts.entry(key(finding)).or_default() += 1);
    found.retain(|finding| {
        counts.get_mut(&key(finding)).filter(|count| **count > 0).map(|count| *count -= 1).is_none()
    });
    found
}

fn no_shapes(call: &Call) -> Error {
    let name = call.dataset().map(|dataset| dataset.name.to_string()).unwrap_or_default();
    Code::NotFound.error(
        "it has no shapes with a target, so it cannot be validated",
        format!("Put shapes into the store, or ask the operator to set `datasets.{name}.shapes`."),
    )
}

/// The prefixes that the queries of shapes in the store may use.
fn own_prefixes(call: &Call) -> Vec<(String, String)> {
    call.prefixes()
        .beyond_default()
        .map(|(name, namespace)| (name.to_owned(), namespace.to_owned()))
        .collect()
}

async fn load_shapes(call: &Call) -> Result<Shapes> {
    let dataset = call.dataset()?;
    if !dataset.settings.shapes.is_empty() {
        let files = dataset.inputs.shapes.clone();
        return cpu::run(move || {
            Shapes::read(
                Snapshot::new(files.quads, true).triples([None; 3]).collect(),
                &files.notes.prefixes,
            )
        })
        .await;
    }
    let prefixes = own_prefixes(call);
    let snapshot = match call.snapshot().await? {
        Some(snapshot) => snapshot,
        None => copy::fresh(call, &shape_graphs(call).await?).await.map_err(|error| match error
            .code
        {
            Code::TooLarge => error.with_hint(
                "The graphs that hold its shapes are copied whole. Move them to a graph of their \
                 own, or ask the operator to set the dataset's `shapes` or raise \
                 `limits.max_copy_triples`.",
            ),
            _ => error,
        })?,
    };
    cpu::run(move || Shapes::read(shapes_in(&snapshot), &prefixes)).await
}

/// The graphs of a remote store that hold shapes, and its schema graphs, which say which shapes are
/// classes.
async fn shape_graphs(call: &Call) -> Result<Scope> {
    let dataset = call.dataset()?;
    let (dialect, prefix) = (dataset.dialect(), format!("PREFIX sh: <{SH}>"));
    let signs = SIGNS.split_whitespace().map(|sign| format!("{{ ?s {sign} ?o }}"));
    let signs = signs
        .chain(shape_types().map(|class| format!("{{ ?s a {class} }}")))
        .collect::<Vec<_>>()
        .join(" UNION ");
    if dialect.lacks_named_graphs {
        return Ok(Scope::Data);
    }
    let graphs = call
        .select(
            &format!("{prefix} SELECT DISTINCT ?g {}", dialect.in_named_graph(&signs, "g")),
            MAX_SHAPE_GRAPHS,
        )
        .await?;
    let only_in_default =
        format!("{prefix} SELECT ?s {{ {signs} FILTER NOT EXISTS {{ GRAPH ?g {{ ?s ?p ?o }} }} }}");
    let default = dialect.default_graph != DefaultGraph::Absent
        && dialect.default_graphs.is_empty()
        && !call.select(&only_in_default, 1).await?.rows.is_empty();
    let found =
        graphs.rows.iter().filter_map(|row| NamedNode::try_from(row.first()?.clone()?).ok());
    let named: HashSet<_> =
        found.chain(dataset.settings.schema_graphs.iter().map(|graph| graph.0.clone())).collect();
    Ok(if graphs.has_more {
        Scope::Store { with_system_graphs: false }
    } else {
        Scope::Graphs { named: named.into_iter().collect(), default }
    })
}

/// The part of a dataset that shapes can be made of: the nodes with a SHACL property or type, and
/// what hangs from them.
fn shapes_in(snapshot: &Snapshot) -> Graph {
    let all = Snapshot::new(snapshot.quads.clone(), true);
    let is_shacl =
        |term: &Term| matches!(term, Term::NamedNode(iri) if iri.as_str().starts_with(SH));
    let predicates =
        all.quads.predicates().map(|id| all.quads.term(id)).filter(|predicate| is_shacl(predicate));
    let is_a = Term::from(rdf::TYPE);
    let typed = shape_types()
        .into_iter()
        .flat_map(|class| all.triples([None, Some(&is_a), Some(&class.into())]));
    let mut pending: Vec<Term> = predicates
        .flat_map(|predicate| all.triples([None, Some(predicate), None]))
        .chain(typed)
        .map(|triple| triple.subject.into())
        .collect();
    let (mut graph, mut seen) = (Graph::new(), HashSet::new());
    while let Some(node) = pending.pop() {
        for triple in all.triples([Some(&node), None, None]).filter({
            let is_new = seen.insert(node.clone());
            move |_| is_new
        }) {
            let leads_on = [rdf::TYPE, rdf::REST, rdfs::SUB_CLASS_OF, OWL_IMPORTS]
                .contains(&triple.predicate.as_ref());
            // A shape that is referred to may have nothing but its type, or a custom component's
            // parameter. A set of prefixes may have nothing but imports.
            let is_referred = ["node", "not", "qualifiedValueShape", "target", "prefixes"]
                .iter()
                .any(|local| triple.predicate.as_str().strip_prefix(SH) == Some(local));
            if triple.object.is_blank_node()
                || leads_on
                || is_referred
                || triple.predicate == rdf::FIRST
            {
                pending.push(triple.object.clone());
            }
            graph.insert(&triple);
        }
    }
    graph
}
