//! The entities that carry a tag or a glossary term.

use itertools::Itertools;
use oxrdf::{Literal, NamedNode, Term};

use super::vocabulary::{GENERAL_CLASSES, INFERRED_GRAPHS};
use crate::config::Iri;
use crate::dataset::{Reader, Window, Windowed};
use crate::discovery::{ClassName, labels, prefixes_for, string_spellings, types};
use crate::error::Result;
use crate::namespaces::OPEN_METADATA;
use crate::rdf::{is_nameable, lexical, local_name};
use crate::sparql::{Sparql, sparql};
use crate::store::Excluded;
use crate::text::{clip, nearest};

/// Tag names to look through for one like a name that matched nothing.
const MAX_NAMES: usize = 2_000;
/// Tags with one name that are looked up in a store that may not be scanned.
const MAX_TAGS: usize = 250;
/// The entities with a tag that are read from such a store.
const MAX_ENTITIES_WITHOUT_SCANS: usize = 2_000;
const OF_OTHER_CLASSES: &str =
    "The tag is in use, but on no entity whose own class is that `entityType`.";

pub struct Tagged {
    pub entity: String,
    pub class: Option<String>,
    /// Its fully qualified name.
    pub name: Option<String>,
    pub label: Option<String>,
}

pub struct TaggedEntities {
    pub window: Windowed<Tagged>,
    /// Some entities with the tag are in no window.
    pub is_cut: bool,
}

/// The entities that have a tag.
struct Bearers {
    /// It binds `?entity` to each.
    pattern: Sparql,
    is_cut: bool,
}

/// How a tag's name is matched.
#[derive(Clone, Copy, PartialEq)]
enum Lookup {
    /// As a plain string, which is how OpenMetadata writes it and which an index finds.
    PlainString,
    /// By the text of each name in turn.
    AnyLiteral,
}

/// A window of the entities with the tag, in the order of their fully qualified names.
pub async fn tagged_entities(
    reader: &Reader,
    tag: &str,
    class: Option<&str>,
    window: Window,
) -> Result<TaggedEntities> {
    let prefixes = prefixes_for(reader, class.unwrap_or_default()).await;
    let class = class.map(|name| ClassName::new(name, &prefixes));
    let forbids_scans = reader.dialect().forbids_scans;
    let bearers = if forbids_scans {
        first_bearers(reader, tag).await?
    } else {
        Some(all_bearers(reader, tag).await?)
    };
    let Some(Bearers { pattern: bearers, is_cut }) = bearers else {
        reader.context.warn("Nothing has a tag of just this name. Check its case and its parents.");
        let window = Windowed { items: Vec::new(), has_more: false, trail: None };
        return Ok(TaggedEntities { window, is_cut: false });
    };
    if is_cut {
        reader.context.warn(format!(
            "`{}` may not be scanned, so these come from the first {MAX_ENTITIES_WITHOUT_SCANS} \
             entities with the tag. A query of your own can find them all.",
            reader.dataset.name
        ));
    }
    let query = sparql!(
        include_str!("tagged_entities.rq"),
        bearers,
        of_class = class.as_ref().map(|class| of_class(reader, class)),
        naming = reader.in_data(&sparql!("?entity om:fullyQualifiedName ?fqn"), "g4"),
    );
    let Windowed { items: rows, has_more, trail } =
        reader.window::<(Term, Option<String>)>(&query, window).await?;
    if rows.is_empty() && window.offset == 0 {
        if forbids_scans {
            reader.context.warn(OF_OTHER_CLASSES);
        } else {
            explain_empty_answer(reader, tag).await;
        }
    }

    let items = described(reader, rows, class.as_ref()).await?;
    Ok(TaggedEntities { window: Windowed { items, has_more, trail }, is_cut })
}

/// Gives each entity, which comes with its fully qualified name, a class and a label.
async fn described(
    reader: &Reader,
    rows: Vec<(Term, Option<String>)>,
    wanted: Option<&ClassName>,
) -> Result<Vec<Tagged>> {
    let iris: Vec<NamedNode> =
        rows.iter().filter_map(|(entity, _)| entity.clone().try_into().ok()).collect();
    let (types, labels) = tokio::try_join!(types(reader, &iris), labels(reader, &iris))?;
    let mut items = Vec::new();
    for (entity, name) in rows {
        let mut tagged = Tagged {
            entity: lexical(&entity).into_owned(),
            class: None,
            name: name.filter(|name| !name.is_empty()),
            label: None,
        };
        if let Term::NamedNode(iri) = &entity {
            let classes = types.get(iri).into_iter().flatten().map(lexical);
            tagged.class =
                classes.min_by_key(|own| rank(own, iri.as_str(), wanted)).map(Into::into);
            tagged.label = labels.get(iri).cloned();
        }
        items.push(tagged);
    }
    Ok(items)
}

/// Of an entity's classes, the one that was asked for comes first, then the one in its IRI, then
/// the more specific.
fn rank(class: &str, entity: &str, wanted: Option<&ClassName>) -> [bool; 4] {
    let local = local_name(class).to_lowercase();
    let is_wanted = wanted.is_some_and(|wanted| wanted.covers(class));
    let is_general = GENERAL_CLASSES.contains(&local.as_str());
    let is_in_iri = !is_general && entity.to_lowercase().contains(&format!("/{local}/"));
    [!is_wanted, !is_in_iri, is_general, !class.starts_with(OPEN_METADATA)]
}

/// All the entities with the tag.
async fn all_bearers(reader: &Reader, name: &str) -> Result<Bearers> {
    let mut tags = tags_named(reader, name, Lookup::PlainString);
    if !reader.has_rows(&sparql!("SELECT ?tag $tags", tags)).await? {
        tags = tags_named(reader, name, Lookup::AnyLiteral);
    }
    let pattern = sparql!("$tags $tagging", tags, tagging = tagging(reader));
    Ok(Bearers { pattern, is_cut: false })
}

/// The first entities with the tag, as a list, so that the store sorts no more than those. `None`
/// if there are none.
async fn first_bearers(reader: &Reader, name: &str) -> Result<Option<Bearers>> {
    let mut patterns = Vec::new();
    for Iri(predicate) in &reader.settings().tag_name_predicates {
        for name in string_spellings(reader.dialect(), &Literal::from(name)) {
            patterns.push(sparql!("?tag $predicate $name", predicate, name));
        }
    }
    let named = reader.dialect().in_any_graph(&Sparql::union(patterns), "g1");
    let tags = reader.rows::<NamedNode>(&sparql!("SELECT ?tag $named", named), MAX_TAGS).await?;
    let Some(listed_tags) = values_block(&sparql!("?tag"), tags.items) else { return Ok(None) };
    let query =
        sparql!("SELECT ?entity { $listed_tags $tagging }", listed_tags, tagging = tagging(reader));
    let entities = reader.rows::<NamedNode>(&query, MAX_ENTITIES_WITHOUT_SCANS).await?;
    let is_cut = tags.has_more || entities.has_more || entities.truncated;
    Ok(values_block(&sparql!("?entity"), entities.items).map(|pattern| Bearers { pattern, is_cut }))
}

/// Binds a variable to each of the IRIs. `None` if there are none.
fn values_block(variable: &Sparql, iris: Vec<NamedNode>) -> Option<Sparql> {
    let iris: Vec<_> = iris.into_iter().filter(is_nameable).sorted().dedup().collect();
    if iris.is_empty() {
        return None;
    }
    Some(sparql!("VALUES $variable { $iris }", variable, iris))
}

/// Binds `?tag` to each tag with this name.
fn tags_named(reader: &Reader, name: &str, lookup: Lookup) -> Sparql {
    let name = Literal::from(name);
    let mut patterns = Vec::new();
    for Iri(predicate) in &reader.settings().tag_name_predicates {
        patterns.push(
            if lookup == Lookup::PlainString && predicate.as_str().starts_with(OPEN_METADATA) {
                // Virtuoso keeps the two spellings of a string apart.
                sparql!(
                    "{ ?tag $predicate $name } UNION { ?tag $predicate $name^^xsd:string }",
                    predicate,
                    name
                )
            } else {
                sparql!("?tag $predicate ?text FILTER(STR(?text) = $name)", predicate, name)
            },
        );
    }
    let named = reader.dialect().in_any_graph(&Sparql::union(patterns), "g1");
    sparql!("{ SELECT DISTINCT ?tag $named }", named)
}

/// Binds each `?entity` to each `?tag` that it was given.
fn tagging(reader: &Reader) -> Sparql {
    let predicates = reader.settings().tag_predicates.iter();
    let patterns = Sparql::union(
        predicates.map(|Iri(predicate)| sparql!("?entity $predicate ?tag", predicate)),
    );
    let excluded = Excluded { under: Some(INFERRED_GRAPHS), ..reader.schema_graphs() };
    reader.dialect().in_any_graph_but(&excluded, &patterns, "g2")
}

/// Keeps each `?entity` that is of the class.
fn of_class(reader: &Reader, class: &ClassName) -> Sparql {
    let mut conditions = vec![sparql!("STR(?class) = $iri", iri = Literal::from(class.as_str()))];
    for separator in ["/", "#", ":"] {
        let end = Literal::from(format!("{separator}{}", class.as_str()));
        conditions.push(sparql!("STRENDS(LCASE(STR(?class)), $end)", end));
    }
    sparql!(
        "$typed FILTER($any)",
        typed =
            reader.in_data(&reader.dialect().typed(&sparql!("?entity"), &sparql!("?class")), "g3"),
        any = Sparql::join(conditions, " || "),
    )
}

/// Warns why nothing was found, if that can be learnt quickly.
async fn explain_empty_answer(reader: &Reader, tag: &str) {
    let predicates = reader.settings().tag_name_predicates.iter();
    let naming =
        Sparql::union(predicates.map(|Iri(predicate)| sparql!("?tag $predicate ?name", predicate)));
    let query = sparql!(
        "SELECT DISTINCT ?name { { SELECT DISTINCT ?tag $tagging } $naming }",
        tagging = tagging(reader),
        naming = reader.dialect().in_any_graph(&naming, "g1"),
    );
    let patience = reader.context.deadline.time_left() / 10;
    let Ok(Ok(names)) =
        tokio::time::timeout(patience, reader.rows::<String>(&query, MAX_NAMES)).await
    else {
        return;
    };
    let warning = if names.items.iter().any(|name| name == tag) {
        OF_OTHER_CLASSES.into()
    } else if let Some(similar) = nearest(tag, names.items.iter().map(String::as_str)) {
        format!("Nothing has this tag. The nearest name in use is `{}`.", clip(similar, 200))
    } else {
        format!(
            "Nothing has any tag. The operator can set `datasets.{}.tag_predicates` and \
             `tag_name_predicates`.",
            reader.dataset.name
        )
    };
    reader.context.warn(warning);
}
