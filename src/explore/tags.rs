//! The entities that carry a tag or a glossary term.

use oxrdf::vocab::{rdf, xsd};
use oxrdf::{Literal, NamedNode, Term};

use super::kind::Kind;
use super::labels::{labels, values};
use crate::config::Iri;
use crate::error::Result;
use crate::namespaces::OPEN_METADATA;
use crate::rdf::{Shape, lexical, local_name};
use crate::router::{Call, Dataset, Window};
use crate::store::Excluded;
use crate::text::{clip, nearest};

/// Tag names to look through for one like a name that matched nothing.
const MAX_NAMES: usize = 2_000;

/// Where OpenMetadata keeps what its own rules have inferred.
const INFERRED_GRAPHS: &str = "https://open-metadata.org/graph/inferred/";

pub struct Tagged {
    pub entity: String,
    pub class: Option<String>,
    pub name: Option<String>,
    pub label: Option<String>,
}

/// A window of the entities, by their fully qualified names, and whether more follow.
pub async fn find_by_tag(
    call: &Call,
    tag: &str,
    kind: Option<&str>,
    window: Window,
) -> Result<(Vec<Tagged>, bool)> {
    let dataset = call.dataset()?;
    let kind = kind.map(|kind| Kind::new(kind, dataset.prefixes()));
    let of_kind = kind.as_ref().map(Kind::as_str).map(|kind| {
        let ends = ["/", "#", ":"].map(|sign| {
            format!("STRENDS(LCASE(STR(?class)), {})", Literal::from(format!("{sign}{kind}")))
        });
        format!(
            "{} FILTER(STR(?class) = {} || {})",
            dataset.in_data("?entity a ?class", "g3"),
            Literal::from(kind),
            ends.join(" || ")
        )
    });
    // OpenMetadata's names are plain strings, which an index finds. They are read one by one only
    // if that fails.
    let is_plain = !call
        .select(&format!("SELECT ?tag {}", tags_named(dataset, tag, true)), 1)
        .await?
        .rows
        .is_empty();
    let (named, tagged) = (tags_named(dataset, tag, is_plain), tagged(dataset));
    let name = dataset.in_data(&format!("?entity <{OPEN_METADATA}fullyQualifiedName> ?fqn"), "g4");
    let pattern = format!("{named} {tagged} {} OPTIONAL {name}", of_kind.unwrap_or_default());
    let query = call
        .own(&format!(
            "SELECT ?entity (MIN(STR(?fqn)) AS ?name) {{ {pattern} }} GROUP BY ?entity ORDER BY \
             ?name ?entity"
        ))
        .await?;
    let page = call.read(query, Shape::Terms, Some(window)).await?;
    let rows: Vec<_> =
        page.rows.iter().filter_map(|row| Some((row[0].as_ref()?, row[1].as_ref()))).collect();
    if rows.is_empty() && window.offset == 0 {
        explain_nothing(call, tag).await;
    }
    let iris: Vec<_> =
        rows.iter().filter_map(|(entity, _)| Term::try_into((*entity).clone()).ok()).collect();
    let is_a = [Iri(rdf::TYPE.into())];
    let (classes, labels) = tokio::try_join!(values(call, &iris, &is_a), labels(call, &iris))?;
    let entry = |(entity, name): (&Term, Option<&Term>)| {
        let iri = NamedNode::try_from(entity.clone()).ok();
        let classes =
            iri.as_ref().and_then(|iri| classes.get(iri)).into_iter().flatten().map(lexical);
        let entity = lexical(entity).into_owned();
        Tagged {
            class: classes.min_by_key(|class| rank(class, &entity, kind.as_ref())).map(Into::into),
            name: name.map(|name| lexical(name).into_owned()).filter(|name| !name.is_empty()),
            label: iri.and_then(|iri| labels.get(&iri).cloned()),
            entity,
        }
    };
    Ok((rows.into_iter().map(entry).collect(), page.has_more))
}

/// Of an entity's classes, the one that was asked for comes first, then the one in its IRI, then
/// the more specific.
fn rank(class: &str, entity: &str, wanted: Option<&Kind>) -> [bool; 4] {
    let local = local_name(class).to_lowercase();
    let is_general =
        matches!(local.as_str(), "entity" | "dataasset" | "thing" | "resource" | "namedindividual");
    let is_wanted = wanted.is_some_and(|wanted| wanted.covers(class));
    [
        !is_wanted,
        !entity.to_lowercase().contains(&format!("/{local}/")) || is_general,
        is_general,
        !class.starts_with(OPEN_METADATA),
    ]
}

fn any_of(patterns: impl Iterator<Item = String>) -> String {
    patterns.map(|pattern| format!("{{ {pattern} }}")).collect::<Vec<_>>().join(" UNION ")
}

fn tagged(dataset: &Dataset) -> String {
    dataset.dialect().in_any_graph_but(
        &Excluded { under: Some(INFERRED_GRAPHS), ..dataset.without_data() },
        &any_of(
            dataset
                .settings
                .tag_predicates
                .iter()
                .map(|Iri(predicate)| format!("?entity {predicate} ?tag")),
        ),
        "g2",
    )
}

fn tags_named(dataset: &Dataset, name: &str, is_plain: bool) -> String {
    let name = Literal::from(name);
    let pattern =
        |Iri(predicate): &Iri| match is_plain && predicate.as_str().starts_with(OPEN_METADATA) {
            // Virtuoso keeps the two spellings of a string apart.
            true => format!(
                "{{ ?tag {predicate} {name} }} UNION {{ ?tag {predicate} {name}^^{} }}",
                xsd::STRING
            ),
            false => format!("?tag {predicate} ?text FILTER(STR(?text) = {name})"),
        };
    let named = dataset
        .dialect()
        .in_any_graph(&any_of(dataset.settings.tag_name_predicates.iter().map(pattern)), "g1");
    format!("{{ SELECT DISTINCT ?tag {named} }}")
}

async fn explain_nothing(call: &Call, tag: &str) {
    let Ok(dataset) = call.dataset() else { return };
    let names = any_of(
        dataset
            .settings
            .tag_name_predicates
            .iter()
            .map(|Iri(predicate)| format!("?tag {predicate} ?name")),
    );
    let query = format!(
        "SELECT DISTINCT ?name {{ {{ SELECT DISTINCT ?tag {} }} {} }}",
        tagged(dataset),
        dataset.dialect().in_any_graph(&names, "g1")
    );
    let Ok(Ok(page)) =
        tokio::time::timeout(call.time_left() / 10, call.select(&query, MAX_NAMES)).await
    else {
        return;
    };
    let names: Vec<_> = page.rows.iter().filter_map(|row| row[0].as_ref().map(lexical)).collect();
    call.warn(match nearest(tag, names.iter().map(AsRef::as_ref)) {
        _ if names.iter().any(|name| name == tag) => {
            "The tag is in use, but on no entity whose own class is that `entityType`.".into()
        }
        Some(similar) => {
            format!("Nothing has this tag. The nearest name in use is `{}`.", clip(similar, 200))
        }
        None => format!(
            "Nothing has any tag. The operator can set `datasets.{}.tag_predicates` and \
             `tag_name_predicates`.",
            dataset.name
        ),
    });
}
