use super::counted::Counted;
use super::recount::Counting;
use super::{Class, Properties, Schema, count};
use crate::dataset::testing::{Fixture, random_updates, sole};

const FORMS: [&str; 5] = [
    ":A|:B|:C rdfs:subClassOf :B|:D",
    ":a|:b|:c|:d|:e|[] a :A|:A|:B|:C|[]",
    ":a|:b|:c|:d|:e|:f|[] :p|:q :a|:b|:c|:f|[]",
    ":a|:b|:c|:f :p|:r 1|2|3|4|5|6|7|8|9|10|11|1.5|'x'|'y'|'z'@en",
    ":A|:B rdfs:label 'one'|'two'",
];

/// `:h` is a schema graph, and then a graph that does not count.
const SETTINGS: [&str; 3] =
    ["", "schema_graphs = ['https://example.org/h']", "default_graphs = ['https://example.org/g']"];

fn view(counted: &Counted) -> impl PartialEq + std::fmt::Debug + use<> {
    let Schema { graphs, classes, untyped, parents, labels, .. } =
        Schema::clone(counted.schema().unwrap());
    (graphs, classes, untyped, parents, labels)
}

/// More values than are kept, which go from both ends until few are left.
#[tokio::test]
async fn a_range_that_shrinks_is_not_counted_anew() {
    let data: String =
        (0..400).map(|n| format!(":n{n} a :A ; :size {n} . :u :size {n} . ")).collect();
    let delete = |step: usize| {
        format!(
            "DELETE {{ ?s :size ?n }} WHERE {{ ?s :size ?n FILTER(?n < {} || ?n > {}) }}",
            15 * step,
            399 - 15 * step
        )
    };
    let fixture = Fixture::new(&data).await;
    assert_eq!(fixture.rebuilds_over((1..4).map(delete).collect(), sole(), view).await, 0);
    assert!(fixture.rebuilds_over((4..15).map(delete).collect(), sole(), view).await <= 4);
}

#[tokio::test]
async fn a_schema_that_catches_up_equals_a_new_one() {
    for (seed, settings) in (0..).zip(SETTINGS) {
        let fixture = Fixture::with_settings(":a a :A ; :p :b .", settings).await;
        let rebuilds = fixture.rebuilds_over(random_updates(seed, 150, &FORMS), sole(), view).await;
        assert_eq!(rebuilds, 0);
    }
}

#[tokio::test]
async fn counting_triple_by_triple_agrees_with_the_aggregates() {
    let without_examples = |mut properties: Properties| {
        properties.values_mut().for_each(|property| property.example = None);
        properties
    };
    let view = |schema: Schema| {
        let classes = schema.classes.into_iter();
        let classes =
            classes.map(|own| Class { properties: without_examples(own.properties), ..own });
        (schema.graphs, Vec::from_iter(classes), without_examples(schema.untyped))
    };
    for (seed, settings) in (10..).zip(SETTINGS) {
        let fixture = Fixture::with_settings(":a a :A ; :p :b .", settings).await;
        let reader = fixture.reader();
        for updates in random_updates(seed, 100, &FORMS).chunks(20) {
            fixture.update(&updates.join(" ; ")).await;
            let counted = Counting::new(&reader).all(&reader.snapshot().await.unwrap().unwrap());
            let aggregated = count::by_store(&reader).await.unwrap();
            assert_eq!(view(counted.schema()), view(aggregated.schema()), "{settings}");
        }
    }
}
