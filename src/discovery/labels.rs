//! Facts about a list of resources, in as few queries as stores allow.

use std::collections::HashMap;

use itertools::Itertools;
use oxrdf::vocab::rdfs;
use oxrdf::{Literal, NamedNode, NamedNodeRef, Term};

use super::naming::{
    LITERAL_FORM, NAMING_PATTERN, OBO_DEFINITION, Role, Text, best_label, label_predicates,
    leads_to_label_node,
};
use super::ontology_files::ontology_files;
use super::wikibase;
use crate::config::Iri;
use crate::dataset::copy::rows_about;
use crate::dataset::{FromRow, Reader};
use crate::error::Result;
use crate::rdf::lexical;
use crate::sparql::{Sparql, sparql};

/// The most opaque IRIs that one answer gets labels for.
const MAX_OPAQUE: usize = 750;

/// The predicates that say what a term means, the best first.
const COMMENTS: [NamedNodeRef<'_>; 6] = [
    NamedNodeRef::new_unchecked("http://www.w3.org/2004/02/skos/core#definition"),
    OBO_DEFINITION,
    rdfs::COMMENT,
    NamedNodeRef::new_unchecked("http://purl.org/dc/terms/description"),
    NamedNodeRef::new_unchecked("http://schema.org/description"),
    NamedNodeRef::new_unchecked("http://www.w3.org/ns/shacl#description"),
];

pub type Labels = HashMap<NamedNode, String>;

/// The texts of resources, each with its predicate.
type Texts = HashMap<NamedNode, Vec<(NamedNode, Literal)>>;

/// One label for each resource that has any, from the store or the `ontology` files. It is the one
/// that search shows.
pub async fn labels(reader: &Reader, resources: &[NamedNode]) -> Result<Labels> {
    let languages = &reader.settings().languages;
    let predicates = label_predicates(reader.settings());
    let mut texts = in_files(reader, resources);
    let mut open = resources.to_vec();
    for Iri(predicate) in &reader.settings().label_predicates {
        let pattern = |batch: &[&NamedNode]| labels_by(reader, batch, predicate);
        for (resource, text) in values::<(_, Literal)>(reader, &open, pattern).await? {
            texts.entry(resource).or_default().push((predicate.clone(), text));
        }
        let is_best = |(own, text): &(NamedNode, Literal)| {
            own == predicate && languages.rank(text.as_ref()) == 0
        };
        open.retain(|resource| !texts.get(resource).is_some_and(|own| own.iter().any(is_best)));
    }
    if !reader.dialect().is_wikibase {
        add_stored(reader, &open, &mut texts, |batch| any_names(batch, &predicates)).await?;
    }
    let mut labels = Labels::new();
    for (resource, own) in texts {
        let own = own.iter().map(|(predicate, literal)| Text {
            role: Role::of(predicate.as_ref(), &predicates),
            predicate: predicate.as_ref(),
            literal: literal.as_ref(),
        });
        if let Some(best) = best_label(own, languages) {
            labels.insert(resource, best.literal.value().to_owned());
        }
    }
    Ok(labels)
}

/// The labels of the first of these IRIs that say nothing by themselves. Most stores have no such
/// IRIs, and are not asked.
pub async fn labels_of_opaque(reader: &Reader, iris: &[NamedNode]) -> Result<Labels> {
    if !reader.dialect().is_wikibase {
        return Ok(Labels::new());
    }
    let opaque = iris.iter().filter(|iri| wikibase::has_id(iri)).unique().take(MAX_OPAQUE);
    labels(reader, &opaque.cloned().collect::<Vec<_>>()).await
}

/// One definition or comment for each term that has any, from the store or the `ontology` files.
pub async fn comments(reader: &Reader, terms: &[NamedNode]) -> Result<Labels> {
    let languages = &reader.settings().languages;
    let mut texts = in_files(reader, terms);
    let mut filter = None;
    if reader.dialect().is_wikibase {
        filter = Some(wikibase::only_in(languages, &sparql!("?o")));
    }
    let pattern = |batch: &[&NamedNode]| {
        let predicates = Sparql::join(COMMENTS, ", ");
        sparql!(
            "VALUES ?s { $batch } ?s ?p ?o FILTER(?p IN ($predicates)) $filter",
            batch,
            predicates,
            filter
        )
    };
    add_stored(reader, terms, &mut texts, pattern).await?;
    let mut comments = Labels::new();
    for (term, own) in texts {
        let ranked = own.iter().filter_map(|(predicate, text)| {
            let place = COMMENTS.iter().position(|comment| comment == predicate)?;
            Some((languages.rank(text.as_ref()), place, text.value()))
        });
        if let Some((.., text)) = ranked.min() {
            comments.insert(term, text.to_owned());
        }
    }
    Ok(comments)
}

/// The classes of each resource that has any, in order.
pub async fn types(
    reader: &Reader,
    resources: &[NamedNode],
) -> Result<HashMap<NamedNode, Vec<Term>>> {
    let typed = reader.dialect().typed(&sparql!("?s"), &sparql!("?o"));
    let pattern = |batch: &[&NamedNode]| sparql!("VALUES ?s { $batch } $typed", batch, typed);
    let mut pairs = values::<(NamedNode, Term)>(reader, resources, pattern).await?;
    pairs.sort_by_cached_key(|(_, class)| lexical(class).into_owned());
    Ok(pairs.into_iter().into_group_map())
}

/// All the texts that the `ontology` files give the resources.
fn in_files(reader: &Reader, resources: &[NamedNode]) -> Texts {
    let mut texts = Texts::new();
    for (file, resource) in ontology_files(reader).iter().cartesian_product(resources) {
        for triple in file.triples([Some(&resource.clone().into()), None, None]) {
            let mut values = vec![triple.object];
            if leads_to_label_node(triple.predicate.as_ref()) {
                let forms = file.triples([values.first(), Some(&LITERAL_FORM.into()), None]);
                values = forms.map(|form| form.object).collect();
            }
            for text in values.into_iter().filter_map(|value| value.try_into().ok()) {
                texts.entry(resource.clone()).or_default().push((triple.predicate.clone(), text));
            }
        }
    }
    texts
}

/// A pattern for the values `?o` of one label predicate. In a Wikibase, a predicate has the labels
/// of its property.
fn labels_by(reader: &Reader, batch: &[&NamedNode], label: &NamedNode) -> Sparql {
    let plain = |batch: &[&NamedNode]| sparql!("VALUES ?s { $batch } ?s $label ?o", batch, label);
    if !reader.dialect().is_wikibase {
        return plain(batch);
    }
    let (predicates, others): (Vec<&NamedNode>, Vec<&NamedNode>) =
        batch.iter().partition(|iri| wikibase::is_predicate(iri));
    let mut patterns = Vec::new();
    if !others.is_empty() {
        patterns.push(plain(&others));
    }
    if !predicates.is_empty() {
        for link in wikibase::PREDICATE_LINKS {
            patterns.push(sparql!(
                "VALUES ?s { $predicates } ?property $link ?s ; $label ?o",
                predicates,
                link,
                label
            ));
        }
    }
    let filter = wikibase::only_in(&reader.settings().languages, &sparql!("?o"));
    sparql!("$union $filter", union = Sparql::union(patterns), filter)
}

/// A pattern for each text `?o` that may name a resource, with its predicate `?p`.
fn any_names(batch: &[&NamedNode], labels: &[NamedNode]) -> Sparql {
    sparql!(
        r#"{ VALUES ?s { $batch } ?s ?p ?o
             FILTER(isLiteral(?o) && (?p IN ($labels) || REGEX(STR(?p), $naming, "i"))) }
           UNION { VALUES ?s { $batch } ?s skosxl:prefLabel ?node . ?node $form ?o
             BIND(skosxl:prefLabel AS ?p) }"#,
        batch,
        labels = Sparql::join(labels, ", "),
        naming = Literal::from(NAMING_PATTERN),
        form = LITERAL_FORM,
    )
}

/// Adds the texts `?o` that a pattern gives each resource `?s` under a predicate `?p`.
async fn add_stored(
    reader: &Reader,
    resources: &[NamedNode],
    texts: &mut Texts,
    pattern: impl Fn(&[&NamedNode]) -> Sparql,
) -> Result<()> {
    let rows = in_batches(reader, resources, &sparql!("?s ?p ?o"), pattern).await?;
    for (resource, predicate, text) in rows {
        texts.entry(resource).or_default().push((predicate, text));
    }
    Ok(())
}

/// The values `?o` that a pattern gives each resource `?s`.
async fn values<T: FromRow>(
    reader: &Reader,
    resources: &[NamedNode],
    pattern: impl Fn(&[&NamedNode]) -> Sparql,
) -> Result<Vec<T>> {
    in_batches(reader, resources, &sparql!("?s ?o"), pattern).await
}

/// The distinct rows that a pattern has for the resources, in any graph.
async fn in_batches<T: FromRow>(
    reader: &Reader,
    resources: &[NamedNode],
    columns: &Sparql,
    pattern: impl Fn(&[&NamedNode]) -> Sparql,
) -> Result<Vec<T>> {
    let in_any_graph = |batch: &[&NamedNode]| reader.dialect().in_any_graph(&pattern(batch), "g");
    rows_about(reader, resources, columns, in_any_graph).await
}
