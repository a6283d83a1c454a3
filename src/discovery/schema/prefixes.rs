//! The prefixes that a dataset's own statements declare, and those made up for its schema.

use itertools::Itertools;
use oxrdf::{NamedNode, Term};

use super::model::Schema;
use crate::dataset::Reader;
use crate::error::Result;
use crate::rdf::{Prefixes, is_made_up, made_up_names, split_iri};
use crate::sparql::sparql;

const MAX_DECLARATIONS: usize = 500;

/// The names with their namespaces, in order. A name with two meanings is left out.
pub async fn declared_prefixes(reader: &Reader) -> Result<Vec<(String, String)>> {
    let dialect = reader.dialect();
    let query = sparql!(
        "SELECT $distinct ?prefix ?namespace $declared",
        distinct = dialect.distinct_if_affordable(),
        declared = dialect.in_any_graph(&sparql!(include_str!("preferred_prefixes.rq")), "g"),
    );
    let rows = reader.rows::<(String, String)>(&query, MAX_DECLARATIONS).await?;
    let mut declared = Vec::new();
    for (name, meanings) in rows.items.into_iter().unique().into_group_map() {
        if let Ok(namespace) = meanings.into_iter().exactly_one() {
            declared.push((name, namespace));
        }
    }
    declared.sort();
    Ok(declared)
}

impl Schema {
    /// Has the dataset learn the declared prefixes, and gives all that it knows.
    pub fn known_prefixes(&self, reader: &Reader) -> Prefixes {
        reader.dataset.learn_prefixes(self.prefixes.pairs().rev());
        reader.dataset.known_prefixes()
    }

    /// The same, with the prefix of this name if that was made up for one of its namespaces.
    pub fn prefixes_for(&self, reader: &Reader, name: &str) -> Prefixes {
        if let Some(prefix) = Prefixes::prefix_of(name) {
            self.learn_made_up(reader, prefix);
        }
        self.known_prefixes(reader)
    }

    /// Has the dataset learn a prefix that would be made up for just one of its namespaces.
    pub fn learn_made_up(&self, reader: &Reader, prefix: &str) {
        if !is_made_up(prefix) || reader.dataset.known_prefixes().get(prefix).is_some() {
            return;
        }
        let namespaces = self.iris().filter_map(split_iri).map(|(namespace, _)| namespace).unique();
        let has_name = |namespace: &&str| made_up_names(namespace).iter().any(|own| own == prefix);
        if let Ok(namespace) = namespaces.filter(has_name).exactly_one() {
            reader.dataset.learn_prefixes([(prefix, namespace)]);
        }
    }

    /// Each IRI that it may show, with repeats.
    fn iris(&self) -> impl Iterator<Item = &str> {
        let mut iris = Vec::from_iter(self.classes.iter().map(|class| &class.iri));
        let of_classes = self.classes.iter().flat_map(|class| &class.properties);
        for (iri, property) in of_classes.chain(&self.untyped) {
            iris.push(iri);
            iris.extend(property.types.keys());
            for value in property.values.iter().map(|(value, _)| value).chain(&property.example) {
                if let Term::NamedNode(value) = value {
                    iris.push(value);
                }
            }
        }
        iris.extend(self.parents.values().flatten());
        iris.into_iter().map(NamedNode::as_str)
    }
}
