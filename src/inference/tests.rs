use std::collections::BTreeSet;

use oxrdf::NamedNode;
use oxrdf::vocab::rdf;

use super::copy::{Demand, Inferred};
use super::premises::Part;
use super::relation::Relation;
use super::saturation::{Ontologies, Regime};
use super::{Entailment, Level, prepare};
use crate::dataset::Reader;
use crate::dataset::testing::{Fixture, iri, random_updates};
use crate::sparql::{Sparql, sparql};

const ANIMALS: &str = ":Cat rdfs:subClassOf :Animal . :tom a :Cat .
    :chases owl:inverseOf :fleesFrom . :fleesFrom rdfs:domain :Animal . :tom :chases :jerry .";

async fn animals(reader: &Reader, level: Level) -> Vec<NamedNode> {
    let query = sparql!("SELECT ?s { ?s a $class } ORDER BY ?s", class = iri("Animal"));
    let Some(entailment) = Entailment::new(reader, &[], level).unwrap() else {
        return reader.rows(&query, 10).await.unwrap().items;
    };
    let prepared =
        prepare(&entailment, reader, &reader.check(&query).await.unwrap()).await.unwrap();
    let query = Sparql::printed(prepared.query.text().into());
    prepared.reader.rows(&query, 10).await.unwrap().items
}

#[tokio::test]
async fn each_level_adds_its_own_conclusions_and_none_is_written_back() {
    let fixture = Fixture::new(ANIMALS).await;
    let reader = fixture.reader();
    assert_eq!(animals(&reader, Level::Owl).await, [iri("jerry"), iri("tom")]);
    assert_eq!(animals(&reader, Level::Rdfs).await, [iri("tom")]);
    assert!(animals(&reader, Level::None).await.is_empty());
}

#[tokio::test]
async fn a_write_takes_back_what_followed_from_a_deleted_triple() {
    let fixture = Fixture::new(ANIMALS).await;
    assert_eq!(animals(&fixture.reader(), Level::Rdfs).await, [iri("tom")]);
    fixture.update("DELETE DATA { :tom a :Cat }").await;
    assert!(animals(&fixture.reader(), Level::Rdfs).await.is_empty());
}

#[tokio::test]
async fn data_that_is_too_large_to_copy_gets_the_whole_answer() {
    let fixture = Fixture::open(&[("d", ANIMALS)], "limits.max_copy_triples = 2").await;
    let reader = fixture.reader();
    assert_eq!(animals(&reader, Level::Owl).await, [iri("jerry"), iri("tom")]);
    assert!(reader.context.take_notes().warnings.is_empty());
}

const AXIOMS: &str = "GRAPH :schema {
    :A rdfs:subClassOf :B . :B rdfs:subClassOf :C . :p rdfs:subPropertyOf :q ; rdfs:domain :A .
    :q a owl:TransitiveProperty ; rdfs:range :B . :r owl:inverseOf :p . :s a owl:SymmetricProperty .
    :D owl:onProperty :s ; owl:someValuesFrom :B . :t owl:propertyChainAxiom ( :q :s ) . }";

const DATA: [&str; 3] = [
    ":a|:b|:c|:d|:e|:f|:i|:j a :A|:B|:C|:E",
    ":a|:b|:c|:d|:e|:f|:i|:j :p|:q|:r|:s|:t :a|:b|:c|:d|:e|:f|:i|:j|[]",
    ":a|:b|:c|:d|:e|:f|:i|:j :p|:name 1|'x'",
];

/// A whole copy's statements and graphs. Of a part, the triples that it is to answer for.
fn statements(inferred: &Inferred, goal: &Part) -> BTreeSet<String> {
    let quads = &inferred.copy.snapshot.quads;
    let all = quads.matching([None; 4]).filter_map(|ids| quads.quad(ids));
    if goal.has_graphs {
        let graphs = quads.named_graphs().map(|graph| quads.term(graph).to_string());
        return all.map(|quad| quad.to_string()).chain(graphs).collect();
    }
    let wanted = all.filter(|quad| goal.relations.may_have(quad));
    wanted.map(|quad| oxrdf::Triple::from(quad).to_string()).collect()
}

#[tokio::test]
async fn a_copy_that_catches_up_equals_a_new_one() {
    let part = |relation| Part { relations: [relation].into_iter().collect(), has_graphs: false };
    let goals = [
        Part::whole(),
        part(Relation::of_predicate(iri("t"))),
        part(Relation::of_class(iri("C"))),
        part(Relation::of_predicate(rdf::TYPE)),
    ];
    for (seed, (regime, goal)) in
        (0..).zip(itertools::iproduct!([Regime::Rdfs, Regime::Owl], goals))
    {
        let fixture = Fixture::new(AXIOMS).await;
        let demand =
            Demand { regime: Some(regime), ontologies: Ontologies(Vec::new()), goal: goal.clone() };
        let view = |inferred: &Inferred| statements(inferred, &goal);
        assert_eq!(fixture.rebuilds_over(random_updates(seed, 60, &DATA), demand, view).await, 0);
    }
}

#[tokio::test]
async fn a_copy_is_right_after_changes_to_its_axioms_too() {
    let more = [
        ":A|:B|:E rdfs:subClassOf|owl:disjointWith :A|:D|:E",
        ":a|:b :p|:below|owl:sameAs :c|:E",
        ":below rdfs:subPropertyOf rdfs:subClassOf",
    ];
    let forms = [&DATA[..], &DATA, &DATA, &more].concat();
    for seed in 0..3 {
        let fixture = Fixture::new(AXIOMS).await;
        let ontologies = Ontologies(Vec::new());
        let demand = Demand { regime: Some(Regime::Owl), ontologies, goal: Part::whole() };
        let view = |inferred: &Inferred| {
            (statements(inferred, &Part::whole()), inferred.closure.contradiction.is_some())
        };
        let rebuilds = fixture.rebuilds_over(random_updates(seed, 30, &forms), demand, view).await;
        assert!((1..30).contains(&rebuilds));
    }
}

#[tokio::test]
async fn a_copy_by_own_rules_takes_the_changes_that_no_rule_reads() {
    let data = "@prefix om: <https://open-metadata.org/ontology/> .
        :a om:downstream :b . :b om:downstream :c .";
    let fixture = Fixture::with_settings(data, "rules = ['builtin:openmetadata']").await;
    let other = ":a|:b|:d|:e :name 1|2|3";
    let forms = [other, other, other, other, ":a|:b|:c|:d om:downstream :a|:b|:c|:d"];
    let demand = Demand { regime: None, ontologies: Ontologies(Vec::new()), goal: Part::whole() };
    let view = |inferred: &Inferred| statements(inferred, &Part::whole());
    let rebuilds = fixture.rebuilds_over(random_updates(1, 40, &forms), demand, view).await;
    assert!((1..30).contains(&rebuilds), "{rebuilds}");
}
