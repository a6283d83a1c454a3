//! What a dataset's data is made of, found from the data itself.

mod count;
mod sample;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use oxrdf::vocab::rdf;
use oxrdf::{NamedNode, Term};

use super::kind::Kind;
use super::labels::labels;
use crate::error::{Code, Result};
use crate::rdf::{Prefixes, lexical, local_name};
use crate::router::Call;
use crate::text::{clip, nearest};

/// Graphs to name, and classes to find labels for.
const MAX_GRAPHS: usize = 20;
const MAX_LABELLED: usize = 500;

const VANN: &str = "http://purl.org/vocab/vann/";

#[derive(Clone, Default)]
pub struct Schema {
    pub graphs: Vec<String>,
    /// The largest first.
    pub classes: Vec<Class>,
    /// The properties of subjects that have no type.
    pub untyped: Properties,
    /// The dataset's prefixes, with those that its vocabularies ask for.
    pub prefixes: Prefixes,
    pub is_approximate: bool,
    /// There are more graphs, classes or properties than were read.
    pub is_cut: bool,
}

#[derive(Clone)]
pub struct Class {
    pub iri: NamedNode,
    pub label: Option<String>,
    pub instances: u64,
    pub properties: Properties,
}

pub type Properties = BTreeMap<NamedNode, Property>;

#[derive(Clone, Default)]
pub struct Property {
    /// Triples.
    pub count: u64,
    /// Its values' datatypes and classes, with how often each occurs.
    pub types: BTreeMap<NamedNode, u64>,
    /// Triples whose value is no literal.
    pub links: u64,
    pub example: Option<Term>,
}

/// Counted in the background, or sampled while that is not done.
pub async fn schema(call: &Call) -> Result<Arc<Schema>> {
    let counted = call.refreshed("schema", async |call| match count::count(&call).await {
        // Asking again at once would only burden the store.
        Err(error) if matches!(error.code, Code::Timeout | Code::TooLarge | Code::StoreError) => {
            Ok(None)
        }
        outcome => outcome.map(|schema| Some(Arc::new(schema))),
    });
    let Some(counted) = counted.await? else { return sample::sample(call).await.map(Arc::new) };
    match &*counted.value {
        Some(schema) if counted.is_expired => {
            call.warn(
                "These counts are older than `cache_ttl_s`, and are being made anew. `fresh` \
                 waits for them.",
            );
            Ok(Arc::new(Schema { is_approximate: true, ..Schema::clone(schema) }))
        }
        Some(schema) => Ok(schema.clone()),
        None => sample::sample(call).await.map(Arc::new),
    }
}

/// The classes that a name means. A schema that is not whole may lack one that the store has.
pub async fn classes_named(call: &Call, schema: &Schema, name: &str) -> Result<Vec<Class>> {
    let kind = Kind::new(name, &schema.prefixes);
    let mut found: Vec<_> =
        schema.classes.iter().filter(|class| kind.covers(class.iri.as_str())).cloned().collect();
    if let Some(iri) = NamedNode::new(kind.as_str())
        .ok()
        .filter(|_| found.is_empty() && (schema.is_approximate || schema.is_cut))
    {
        found.extend(Some(sample::class(call, iri).await?).filter(|class| class.instances > 0));
    }
    if !found.is_empty() {
        return Ok(found);
    }
    let similar = nearest(
        local_name(kind.as_str()),
        schema.classes.iter().map(|class| local_name(class.iri.as_str())),
    );
    let hint = similar.map_or("The dataset has no typed data.".into(), |similar| {
        format!("The nearest class is {similar}.")
    });
    Err(Code::NotFound
        .error(format!("no class `{}` with instances was found", clip(name, 200)), hint))
}

impl Schema {
    /// Puts the classes in order, and adds their labels and the vocabularies' own prefixes.
    async fn finish(mut self, call: &Call, classes: HashMap<NamedNode, Class>) -> Result<Self> {
        self.classes = classes.into_values().filter(|class| class.instances > 0).collect();
        self.classes.sort_by(|a, b| b.instances.cmp(&a.instances).then_with(|| a.iri.cmp(&b.iri)));
        self.classes
            .iter_mut()
            .for_each(|class| _ = class.properties.remove(&rdf::TYPE.into_owned()));
        let iris: Vec<_> =
            self.classes.iter().take(MAX_LABELLED).map(|class| class.iri.clone()).collect();
        let dataset = call.dataset()?;
        let declared = format!(
            "?v <{VANN}preferredNamespacePrefix> ?prefix ; <{VANN}preferredNamespaceUri> \
             ?namespace"
        );
        let declared = format!(
            "SELECT DISTINCT ?prefix ?namespace {}",
            dataset.dialect().in_any_graph(&declared, "g")
        );
        let (mut labels, declared) =
            tokio::try_join!(labels(call, &iris), call.select(&declared, MAX_LABELLED))?;
        self.classes.iter_mut().for_each(|class| class.label = labels.remove(&class.iri));
        let pairs = declared
            .rows
            .iter()
            .filter_map(|row| Some((lexical(row[0].as_ref()?), lexical(row[1].as_ref()?))));
        self.prefixes = dataset.prefixes().clone().with_unused(pairs);
        Ok(self)
    }
}

impl Class {
    fn new(iri: NamedNode) -> Self {
        Self { iri, label: None, instances: 0, properties: Properties::new() }
    }
}

fn iri(term: Option<&Option<Term>>) -> Option<NamedNode> {
    term?.clone()?.try_into().ok()
}
