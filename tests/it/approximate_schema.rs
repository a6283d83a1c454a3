//! The schema of a store that is not counted: from VoID files, or from a sample.

use std::fmt::Write;

use serde_json::{Value, json};

use crate::harness::rdf::{PREFIXES, dataset};
use crate::harness::real::Stores;
use crate::harness::script::{Reply, Script};
use crate::harness::{Server, assert_mentions, each};

const PREFIX: &str = "prefixes = { ex = 'http://example.org/' }";

const VOID: &str = "
    @prefix void: <http://rdfs.org/ns/void#> .
    @prefix ext: <http://ldf.fi/void-ext#> .
    :all a void:Dataset ; void:subset :part ;
        void:classPartition :taxa, :proteins, [ void:class :Disease ; void:entities 7000 ] .
    :part void:classPartition [ void:class :Protein ; void:entities 5 ] .
    :taxa void:class :Taxon ; void:entities 2000000 ;
        void:propertyPartition [ void:property :rank ; void:triples 1900000 ;
            void:classPartition [ void:class :Rank ; void:triples 1900000 ] ] .
    :proteins void:class :Protein ; void:entities 300000000 ;
        void:propertyPartition [ void:property :mass ; void:triples 299000000 ;
            ext:datatypePartition [ ext:datatype xsd:integer ; void:triples 299000000 ] ] .
    [] a void:Linkset ; void:linkPredicate :organism ; void:triples 300000000 ;
        void:subjectsTarget :proteins ; void:objectsTarget :taxa .";

async fn described() -> (Script, Server) {
    let data = dataset(":Taxon rdfs:label 'Taxon' . :flu a :Disease ; :symptom 'fever' .");
    let store = Script::start(move |request, _| Reply::answer(&data, &request.query())).await;
    let config = format!("[datasets.d]\nurl = '{}'\nvoid = ['void.ttl']\n{PREFIX}", store.url);
    let server = Server::with_files(&config, &[("void.ttl", format!("{PREFIXES}{VOID}"))]).await;
    (store, server)
}

#[tokio::test]
async fn void_files_take_the_place_of_counting() {
    let (store, server) = described().await;
    let schema = server.ok("dataset_schema", json!({})).await;
    let classes = json!([
        { "uri": "ex:Protein", "label": null, "instances": 300_000_000, "properties": [
            { "uri": "ex:organism", "count": 300_000_000, "types": ["ex:Taxon"] },
            { "uri": "ex:mass", "count": 299_000_000, "types": ["xsd:integer"] },
        ] },
        { "uri": "ex:Taxon", "label": "Taxon", "instances": 2_000_000, "properties": [
            { "uri": "ex:rank", "count": 1_900_000, "types": ["ex:Rank"] },
        ] },
        { "uri": "ex:Disease", "label": null, "instances": 7000, "properties": [
            { "uri": "ex:symptom", "count": 1, "types": ["xsd:string"], "example": "fever" },
        ] },
    ]);
    assert_eq!(schema["classes"], classes);
    assert_eq!(schema["approximate"], true);
    assert_mentions(&schema, "warning", "VoID");
    let taxon = server.ok("dataset_schema", json!({ "class": "taxon" })).await;
    assert_eq!(each(&taxon["classes"][0]["incoming"], "uri"), ["ex:organism"]);
    assert!(store.requests().iter().all(|request| !request.query().contains("COUNT")));
}

#[tokio::test]
async fn the_hierarchy_above_void_classes_is_looked_up() {
    let data = dataset(":Taxon rdfs:subClassOf :Group . :Group rdfs:subClassOf :Thing .");
    let store = Script::start(move |request, _| Reply::answer(&data, &request.query())).await;
    let config = format!("[datasets.d]\nurl = '{}'\nvoid = ['void.ttl']\n{PREFIX}", store.url);
    let server = Server::with_files(&config, &[("void.ttl", format!("{PREFIXES}{VOID}"))]).await;
    let schema = server.ok("dataset_schema", json!({})).await;
    assert_eq!(schema["classes"][1]["subClassOf"], json!(["ex:Group"]));
    assert_eq!(schema["superclasses"], json!({ "ex:Group": ["ex:Thing"] }));
}

#[tokio::test]
async fn a_diagnosis_suggests_the_terms_of_void_files() {
    let (_store, server) = described().await;
    let empty = server.select("SELECT * { ?protein ex:organsim ?taxon }").await;
    assert_eq!(empty["diagnosis"][0]["suggestion"], "http://example.org/organism");
}

#[tokio::test]
async fn a_void_file_without_partitions_is_refused() {
    let (_store, server) = described().await;
    std::fs::write(server.path("void.ttl"), "<urn:all> a <urn:Dataset> .").unwrap();
    let check = server.check().await;
    assert_eq!(check.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&check.stderr).contains("void:classPartition"));
}

/// 150 classes of two instances, whose names and triples come before and after three large ones.
fn many_small_classes() -> String {
    let mut data = String::new();
    for (class, instances) in small_classes('A')
        .chain([("Middle".into(), 900), ("Most".into(), 2700), ("Mite".into(), 300)])
        .chain(small_classes('Z'))
    {
        for number in 0..instances {
            writeln!(data, ":{class}-{number} a :{class} ; :number {number} .").unwrap();
        }
    }
    data
}

fn small_classes(letter: char) -> impl Iterator<Item = (String, usize)> {
    (0..75).map(move |number| (format!("{letter}{number}"), 2))
}

#[track_caller]
fn assert_largest_first(schema: &Value) {
    assert_eq!(schema["approximate"], true);
    assert_eq!(each(&schema["classes"], "uri")[..3], ["ex:Most", "ex:Middle", "ex:Mite"]);
    assert_eq!(each(&schema["classes"], "instances")[..3], ["2700", "900", "300"]);
    assert_eq!(each(&schema["classes"][0]["properties"], "uri"), ["ex:number"]);
}

#[tokio::test]
async fn a_store_that_can_count_only_its_instances_gives_the_largest_classes_first() {
    let data = dataset(&many_small_classes());
    let store = Script::start(move |request, _| {
        if request.query().contains("GROUP BY ?class ?p") {
            return Reply::new(500, "text/plain", "out of memory");
        }
        Reply::answer(&data, &request.query())
    })
    .await;
    assert_largest_first(&store.server(PREFIX).await.ok("dataset_schema", json!({})).await);
}

#[tokio::test]
async fn a_sample_gives_the_largest_classes_first() {
    let server = Server::embedded(&many_small_classes(), &format!("scan = false\n{PREFIX}")).await;
    assert_largest_first(&server.ok("dataset_schema", json!({})).await);
}

#[tokio::test]
#[ignore = "needs real stores"]
async fn a_sample_of_a_real_store_gives_the_largest_classes_first() {
    for store in &Stores::take().await.all {
        store.load(Some("urn:data"), &format!("{PREFIXES}{}", many_small_classes())).await;
        for server in store.readers(&format!("scan = false\n{PREFIX}")).await {
            assert_largest_first(&server.ok("dataset_schema", json!({})).await);
        }
    }
}
