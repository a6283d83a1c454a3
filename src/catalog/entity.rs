//! An entity with its columns, and the names of what it refers to.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;
use oxrdf::vocab::rdfs;
use oxrdf::{Literal, NamedNode};

use super::reference::{MAX_NESTING, Reference, References, holders, references};
use super::statements::{Node, Pattern, Statements, with_graphs};
use super::vocabulary::{
    DESCRIPTIONS, DETAIL_FIELDS, HAS_CHILD_COLUMN, HAS_COLUMN, HAS_EXTENSION, LINKS, Link,
    ORDINAL_POSITION, Predicate, SUMMARY_FIELDS, SYNONYM, link_predicates, om, summary_predicates,
};
use crate::dataset::Reader;
use crate::dataset::copy::rows_about;
use crate::error::Result;
use crate::rdf::local_name;
use crate::sparql::{Sparql, sparql};

/// The classification whose tags are tiers.
const TIERS: &str = "Tier.";
/// The second is the status of a term that no review applies to.
const IN_FORCE: [&str; 2] = ["Approved", "Unprocessed"];
const TAGGING: [Predicate; 2] = [om!("hasTag"), om!("hasGlossaryTerm")];

/// How much of an entity is read.
#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    /// What a search needs. Columns have only their names and tags.
    Summary,
    Whole,
}

pub struct Entity {
    pub reference: Reference,
    pub description: Option<String>,
    pub synonyms: Vec<String>,
    /// In the order of their names, and without those that are deleted.
    links: Vec<(Link, Reference)>,
    /// An asset's columns, or those inside a column. They are in the table's order if the graph has
    /// that, and else in that of their names.
    pub columns: Vec<Entity>,
    /// Values under the names that OpenMetadata's results give them.
    pub fields: BTreeMap<&'static str, Literal>,
    /// All other values, under the local names of their predicates.
    pub other_values: BTreeMap<String, Vec<Literal>>,
    /// Its custom properties.
    pub extension: BTreeMap<String, Literal>,
}

impl Entity {
    pub fn linked(&self, link: Link) -> impl Iterator<Item = &Reference> {
        self.links.iter().filter(move |(own, _)| *own == link).map(|(_, target)| target)
    }

    /// Its columns at every depth, each before those inside it.
    pub fn all_columns(&self) -> Vec<&Self> {
        let mut all = Vec::new();
        for column in &self.columns {
            all.push(column);
            all.extend(column.all_columns());
        }
        all
    }

    /// The tags and glossary terms of its columns, each once.
    pub fn column_tags(&self) -> Vec<&Reference> {
        let tags = self.all_columns().into_iter().flat_map(|column| column.linked(Link::Tag));
        tags.unique_by(|tag| &tag.iri).sorted_by_key(|tag| &tag.fqn).collect()
    }

    /// Whether it is a glossary term that is a draft, in review or withdrawn.
    pub fn is_unapproved(&self) -> bool {
        let status = self.fields.get("entityStatus").map(Literal::value);
        self.reference.entity_type.is("glossaryTerm")
            && status.is_some_and(|status| !IN_FORCE.contains(&status))
    }

    /// The name of its service, by a link or else by its own name.
    pub fn service(&self) -> Option<&str> {
        let linked = self.linked(Link::Service).next().map(|service| service.fqn.as_str());
        linked.or(self.reference.service())
    }
}

/// The entities in the order of the IRIs. One that the graph says nothing of is left out.
pub async fn entities(reader: &Reader, iris: &[NamedNode], detail: Detail) -> Result<Vec<Entity>> {
    let statements = with_columns(reader, iris, detail).await?;
    let nodes = iris.iter().filter(|iri| statements.contains(iri)).map(|iri| statements.node(iri));
    let columns = nodes.clone().filter(|node| Reference::of(*node).entity_type.is_column());
    let holders = holders(reader, &columns.map(|node| node.iri.clone()).collect_vec()).await?;

    let mut linked: HashSet<_> = holders.values().collect();
    for node in statements.nodes() {
        linked.extend(link_predicates().flat_map(|predicate| node.links(predicate)));
    }
    let references = references(reader, &linked.into_iter().cloned().collect_vec()).await?;

    let mut entities = Vec::new();
    for node in nodes {
        let mut entity = assemble(node, &statements, &references, &mut HashSet::new());
        if let Some(holder) = holders.get(node.iri).and_then(|iri| references.get(iri)) {
            entity.reference.is_deleted |= holder.is_deleted;
            entity.links.push((Link::Holder, holder.clone()));
        }
        if node.has(HAS_EXTENSION) {
            entity.extension = extension(reader, node.iri).await?;
        }
        entities.push(entity);
    }
    Ok(entities)
}

/// The statements about the entities and about their columns, one level of nesting at a time.
async fn with_columns(reader: &Reader, iris: &[NamedNode], detail: Detail) -> Result<Statements> {
    let own = |batch: &[&NamedNode]| {
        let start = sparql!("VALUES ?s { $batch }", batch);
        about(reader, start, &condition(detail, summary_predicates()))
    };
    let (mut statements, mut level) = tokio::try_join!(
        Statements::read(reader, iris, own),
        columns_under(reader, iris, HAS_COLUMN, detail)
    )?;
    let mut parents = with_children(&statements);
    for _ in 0..MAX_NESTING {
        parents.extend(with_children(&level));
        parents.retain(|parent| iris.contains(parent) || !statements.contains(parent));
        statements.add(level);
        level = columns_under(reader, &parents, HAS_CHILD_COLUMN, detail).await?;
        parents.clear();
    }
    Ok(statements)
}

fn with_children(statements: &Statements) -> Vec<NamedNode> {
    let parents = statements.nodes().filter(|node| node.has(HAS_CHILD_COLUMN));
    parents.map(|node| node.iri.clone()).collect()
}

async fn columns_under(
    reader: &Reader,
    parents: &[NamedNode],
    link: Predicate,
    detail: Detail,
) -> Result<Statements> {
    let group = |batch: &[&NamedNode]| {
        let start = sparql!("VALUES ?parent { $batch } ?parent $link ?s .", batch, link);
        let in_summary =
            [rdfs::LABEL, ORDINAL_POSITION, HAS_CHILD_COLUMN].into_iter().chain(TAGGING);
        about(reader, start, &condition(detail, in_summary))
    };
    Statements::read(reader, parents, group).await
}

/// Which triples `?s ?p ?o` are read.
fn condition(detail: Detail, in_summary: impl Iterator<Item = Predicate>) -> Sparql {
    if detail == Detail::Summary {
        return sparql!("?p IN ($predicates)", predicates = Sparql::join(in_summary, ", "));
    }
    let others = [oxrdf::vocab::rdf::TYPE, HAS_COLUMN, HAS_CHILD_COLUMN, HAS_EXTENSION];
    let links = Sparql::join(link_predicates().chain(others), ", ");
    sparql!("isLiteral(?o) || ?p IN ($links)", links)
}

/// A group for the triples that meet the condition, of each `?s` that `start` binds.
fn about(reader: &Reader, start: Sparql, condition: &Sparql) -> Sparql {
    let pattern = Pattern {
        start,
        triple: sparql!("?s ?p ?o"),
        filter: sparql!("FILTER($condition)", condition),
        inferable: sparql!("FILTER(?p IN ($links))", links = Sparql::join(link_predicates(), ", ")),
    };
    with_graphs(reader, &pattern)
}

/// `seen` keeps a column that is inside itself from being shown without end.
fn assemble<'a>(
    node: Node<'a>,
    statements: &'a Statements,
    references: &References,
    seen: &mut HashSet<&'a NamedNode>,
) -> Entity {
    let mut columns = Vec::new();
    let inner = node.links(HAS_COLUMN).chain(node.links(HAS_CHILD_COLUMN));
    for column in inner.sorted().filter(|column| seen.insert(column)).collect_vec() {
        columns.push(assemble(statements.node(column), statements, references, seen));
    }
    columns.sort_by_cached_key(|column| {
        let position =
            column.fields.get("ordinalPosition").and_then(|own| own.value().parse().ok());
        (position.unwrap_or(i64::MAX), column.reference.name.clone())
    });
    let mut fields = BTreeMap::new();
    for (name, predicate) in SUMMARY_FIELDS.into_iter().chain(DETAIL_FIELDS) {
        if let Some(value) = node.value(&[predicate]) {
            fields.entry(name).or_insert_with(|| value.clone());
        }
    }
    Entity {
        reference: Reference::of(node),
        description: node.text(&DESCRIPTIONS),
        synonyms: node.values(SYNONYM).map(|text| text.value().to_owned()).sorted().collect(),
        links: links_of(node, references),
        columns,
        fields,
        other_values: other_values(node),
        extension: BTreeMap::new(),
    }
}

fn links_of(node: Node<'_>, references: &References) -> Vec<(Link, Reference)> {
    let mut links = Vec::new();
    for (link, predicate) in LINKS {
        let targets = node.links(predicate).filter_map(|iri| references.get(iri));
        for target in targets.filter(|target| !target.is_deleted) {
            let is_tier = link == Link::Tag && target.fqn.starts_with(TIERS);
            links.push((if is_tier { Link::Tier } else { link }, target.clone()));
        }
    }
    links.sort_by(|(a, of_a), (b, of_b)| (a, &of_a.fqn, &of_a.iri).cmp(&(b, &of_b.fqn, &of_b.iri)));
    links.dedup_by(|(a, of_a), (b, of_b)| a == b && of_a.iri == of_b.iri);
    links
}

fn other_values(node: Node<'_>) -> BTreeMap<String, Vec<Literal>> {
    let mut values = BTreeMap::<_, Vec<_>>::new();
    for (predicate, value) in node.literals().sorted_by_key(|(_, value)| value.value()) {
        let mut known = summary_predicates().chain(DETAIL_FIELDS.map(|(_, known)| known));
        if !known.any(|known| *predicate == known) {
            values
                .entry(local_name(predicate.as_str()).to_owned())
                .or_default()
                .push(value.clone());
        }
    }
    values
}

async fn extension(reader: &Reader, entity: &NamedNode) -> Result<BTreeMap<String, Literal>> {
    let group = |batch: &[&NamedNode]| {
        reader.dialect().in_any_graph(&sparql!(include_str!("extension.rq"), batch), "any")
    };
    let entity = std::slice::from_ref(entity);
    Ok(rows_about(reader, entity, &sparql!("?key ?value"), group).await?.into_iter().collect())
}
