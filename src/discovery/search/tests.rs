use super::*;
use crate::dataset::testing::{Fixture, iri};

const RIVERS: &str = ":danube a :River ; rdfs:label 'Danube' .
    :delta a :Region ; rdfs:label 'Danube Delta' .
    GRAPH :more { :rhine a :River ; rdfs:label 'Rhine' }";

async fn found(reader: &Reader, text: &str, class: Option<&str>) -> Vec<NamedNode> {
    let found = search(reader, text, class, 10).await.unwrap();
    found.into_iter().map(|found| NamedNode::new_unchecked(found.iri)).collect()
}

#[tokio::test]
async fn a_misspelt_name_finds_its_closest_match_first() {
    let fixture = Fixture::new(RIVERS).await;
    assert_eq!(found(&fixture.reader(), "Danbue", None).await, [iri("danube"), iri("delta")]);
}

#[tokio::test]
async fn a_class_keeps_only_its_instances() {
    let fixture = Fixture::new(RIVERS).await;
    assert_eq!(found(&fixture.reader(), "Danube", Some("region")).await, [iri("delta")]);
}

#[tokio::test]
async fn the_index_is_built_once_for_each_state_of_the_data() {
    let fixture = Fixture::new(RIVERS).await;
    let was_cached = async || {
        let reader = fixture.reader();
        found(&reader, "Rhine", None).await;
        reader.context.take_notes().cached
    };
    assert_eq!(was_cached().await, Some(false));
    assert_eq!(was_cached().await, Some(true));
    fixture.update("INSERT DATA { :elbe rdfs:label 'Elbe' }").await;
    assert_eq!(was_cached().await, Some(false));
    assert_eq!(found(&fixture.reader(), "Elbe", None).await, [iri("elbe")]);
}

#[tokio::test]
async fn too_many_labels_are_searched_in_the_store_with_a_warning() {
    let fixture = Fixture::open(&[("d", RIVERS)], "limits.max_copy_triples = 2").await;
    let reader = fixture.reader();
    assert_eq!(found(&reader, "Rhine", Some("River")).await, [iri("rhine")]);
    assert!(reader.context.take_notes().warnings[0].contains("max_copy_triples"));
}
