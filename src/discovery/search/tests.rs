use std::sync::Arc;

use itertools::Itertools;

use super::*;
use crate::cpu::{Pool, Reserved};
use crate::dataset::testing::{Fixture, iri, random_updates, sole};
use crate::discovery::class_name::ClassName;

const RIVERS: &str = ":danube a :River ; rdfs:label 'Danube' .
    :delta a :Region ; rdfs:label 'Danube Delta' .
    GRAPH :more { :rhine a :River ; rdfs:label 'Rhine' }";

async fn found(reader: &Reader, text: &str, class: Option<&str>) -> Vec<NamedNode> {
    let found = search(reader, text, class, 10).await.unwrap();
    found.into_iter().map(|found| found.iri).collect()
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
async fn the_index_is_made_once_for_each_state_of_the_data() {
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

#[tokio::test]
async fn an_index_that_catches_up_finds_and_scores_as_a_new_one_does() {
    let things = (0..60).map(|number| format!(":n{number}")).join("|");
    let forms = [
        format!("{things} rdfs:label|:fullName 'Danube'|'Danube~Delta'|'Rhine'|'Rhone~river'"),
        format!("{things} rdfs:comment 'a~river'|'the~delta~of~a~river'"),
        format!("{things}|[] :zipCode 'AB1'|'AB2'|'AB3'|'AB4'|'AB5'|'AB6'|'AB7'|'AB8'"),
        format!("{things}|[] a|rdfs:subClassOf :River|:Region"),
        format!("{things} :country|owl:deprecated 'Austria'|'Delta~state'@en|true"),
        format!("{things} skosxl:prefLabel|skosxl:altLabel :x1|:x2|:x3"),
        ":x1|:x2|:x3 skosxl:literalForm 'Donau'@de|'Rhine'".into(),
        format!("{things}|[] :flowsInto :danube|:blackSea|[]"),
    ];
    let view = |index: &SearchIndex| {
        let hierarchy = Reserved { value: Default::default(), reservation: Pool::shared().open() };
        let name = ClassName::new("Region", &Default::default());
        let region = WantedClass { name, hierarchy: Arc::new(hierarchy) };
        let mut all = Vec::new();
        for text in "danbue,river delta,rhine,ab3,black sea,flows into,n7,austria,donau".split(',')
        {
            for class in [None, Some(region.clone())] {
                let mut found = index.search(&Wanted { class, ..Wanted::new(text) }, &[]).unwrap();
                sort(&mut found);
                all.extend(found);
            }
        }
        all
    };
    for (seed, settings) in [(1, ""), (2, "default_graphs = ['https://example.org/g']")] {
        let fixture = Fixture::with_settings(RIVERS, settings).await;
        let updates = random_updates(seed, 150, &forms.each_ref().map(String::as_str));
        assert_eq!(fixture.rebuilds_over(updates, sole(), view).await, 0);
    }
}
