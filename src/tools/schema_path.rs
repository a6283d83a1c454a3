use oxrdf::NamedNode;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::kit::{About, Request, Tool};
use super::shared::fields::{Extent, fit_list};
use super::shared::labels::MAX_LABEL_BYTES;
use crate::dataset::Reader;
use crate::discovery::{self, Labels};
use crate::error::Result;
use crate::rdf::local_name;
use crate::text::clip;

const DEFAULT_LIMIT: usize = 5;
const MAX_LIMIT: usize = 20;

pub struct SchemaPath;

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    /// A class, or an entity's IRI.
    from: String,
    /// Likewise.
    to: String,
    /// At most 20. Default: 5.
    #[schemars(range(min = 1))]
    limit: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    paths: Vec<Path>,
    #[serde(flatten)]
    extent: Extent,
}

#[derive(Serialize, JsonSchema)]
struct Path {
    pattern: String,
    /// If `from` has subclasses: the classes whose instances `?from` may be.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    from_types: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    to_types: Vec<String>,
    /// The steps in words, if some predicates are opaque.
    #[serde(skip_serializing_if = "Option::is_none")]
    label: Option<String>,
}

impl Tool for SchemaPath {
    type Target = Reader;
    type Arguments = Arguments;
    type Output = Output;

    fn about(&self) -> About {
        let description = "Finds how two classes or entities are linked: SPARQL patterns from \
                           ?from to ?to that have matches, shortest first.";
        About::new("schema_path", "Find how to join two things", description).with_payload()
    }

    async fn run(
        &self,
        request: &Request,
        reader: Reader,
        Arguments { from, to, limit }: Arguments,
    ) -> Result<Output> {
        let limit = limit.unwrap_or(DEFAULT_LIMIT).min(MAX_LIMIT);
        let found = discovery::paths(&reader, &from, &to, limit).await?;
        let mut paths = Vec::new();
        for path in found.paths {
            paths.push(Path {
                label: in_words(&path, &found.labels),
                pattern: path.pattern,
                from_types: path.from_types.into_iter().map(NamedNode::into_string).collect(),
                to_types: path.to_types.into_iter().map(NamedNode::into_string).collect(),
            });
        }
        let mut extent = fit_list(request.budget, &mut paths)?;
        extent.truncated |= found.is_cut;
        Ok(Output { paths, extent })
    }
}

/// The labels of a path's predicates, in the syntax of a property path. `None` if none has any.
fn in_words(path: &discovery::Path, labels: &Labels) -> Option<String> {
    if !path.hops.iter().any(|hop| labels.contains_key(&hop.predicate)) {
        return None;
    }
    let mut steps = Vec::new();
    for hop in &path.hops {
        let name = labels.get(&hop.predicate).map_or(local_name(hop.predicate.as_str()), |own| own);
        let mark = if hop.is_inverse { "^" } else { "" };
        steps.push(format!("{mark}{}", clip(name, MAX_LABEL_BYTES)));
    }
    Some(steps.join(" / "))
}
