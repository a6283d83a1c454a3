//! The instances that a class has only through its subclasses.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use oxrdf::NamedNode;

use crate::dataset::Reader;
use crate::discovery::hierarchy::hierarchy;
use crate::discovery::schema::{Class, Schema};
use crate::error::Result;
use crate::sparql::sparql;

/// The pairs of a class and a subclass that the store is asked about.
const MAX_PAIRS: usize = 200;

/// The instances of one subclass that a class does not have.
pub struct LeftOut {
    pub subclass: NamedNode,
    pub instances: u64,
    /// The predicates of the subclass's instances.
    pub predicates: Arc<BTreeSet<NamedNode>>,
}

/// For each class, what it leaves out of its subclasses. Where a class has instances of its own,
/// only the store can tell whether those of a subclass are among them.
pub async fn by_class(
    reader: &Reader,
    schema: &Schema,
) -> Result<HashMap<NamedNode, Vec<LeftOut>>> {
    let hierarchy = hierarchy(&reader.allow_cache()).await?;
    let in_use: BTreeSet<_> = schema.classes.iter().map(|class| &class.iri).collect();
    let mut pairs = Vec::new();
    for subclass in &schema.classes {
        let ancestors = hierarchy.ancestors(&subclass.iri);
        if !ancestors.is_empty() {
            let predicates = Arc::new(BTreeSet::from_iter(subclass.properties.keys().cloned()));
            pairs.extend(ancestors.into_iter().map(|class| (subclass, class, predicates.clone())));
        }
    }
    let doubtful = pairs.iter().filter(|(_, class, _)| in_use.contains(class)).take(MAX_PAIRS);
    let doubtful: Vec<_> = doubtful.map(|(subclass, class, _)| (*subclass, class)).collect();
    let counts = count_left_out(reader, &doubtful).await.unwrap_or_default();

    let mut left_out = HashMap::<_, Vec<_>>::new();
    for (Class { iri, instances, .. }, class, predicates) in pairs {
        let mut instances = *instances;
        if in_use.contains(&class) {
            instances = counts.get(&(iri.clone(), class.clone())).copied().unwrap_or(0);
        }
        if instances > 0 {
            let entry = LeftOut { subclass: iri.clone(), instances, predicates };
            left_out.entry(class).or_default().push(entry);
        }
    }
    Ok(left_out)
}

/// For pairs of a subclass and a class, the instances of the first that are not of the second.
async fn count_left_out(
    reader: &Reader,
    pairs: &[(&Class, &NamedNode)],
) -> Result<HashMap<(NamedNode, NamedNode), u64>> {
    if pairs.is_empty() {
        return Ok(HashMap::new());
    }
    let dialect = reader.dialect();
    let typed = |class, graph| dialect.in_any_graph(&dialect.typed(&sparql!("?s"), &class), graph);
    let mut rows = Vec::new();
    for (subclass, class) in pairs {
        rows.push(sparql!("($subclass $class)", subclass = subclass.iri, class));
    }
    let query = sparql!(
        "SELECT ?subclass ?class (COUNT(DISTINCT ?s) AS ?n) { VALUES (?subclass ?class) { $rows } \
         $of_subclass FILTER NOT EXISTS $of_class } GROUP BY ?subclass ?class",
        rows,
        of_subclass = typed(sparql!("?subclass"), "g"),
        of_class = typed(sparql!("?class"), "h"),
    );
    let counts = reader.rows::<(NamedNode, NamedNode, u64)>(&query, MAX_PAIRS).await?.items;
    Ok(counts.into_iter().map(|(subclass, class, count)| ((subclass, class), count)).collect())
}
