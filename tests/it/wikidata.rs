//! `kind = "wikidata"`, on a scripted store of Wikidata's shape that has no end.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use oxiri::Iri;
use oxrdf::{Literal, NamedNode, Term, Variable};
use serde_json::{Value, json};
use spareval::{QueryEvaluator, QuerySolutionIter, ServiceHandler};
use spargebra::algebra::GraphPattern;

use crate::harness::endless::Endless;
use crate::harness::script::{Reply, Script};
use crate::harness::{Server, assert_mentions, each, text};

const ENTITY: &str = "http://www.wikidata.org/entity/";
const DIRECT: &str = "http://www.wikidata.org/prop/direct/";

const DATA: &str = r#"
    @prefix wd: <http://www.wikidata.org/entity/> .
    @prefix wds: <http://www.wikidata.org/entity/statement/> .
    @prefix wdt: <http://www.wikidata.org/prop/direct/> .
    @prefix p: <http://www.wikidata.org/prop/> .
    @prefix ps: <http://www.wikidata.org/prop/statement/> .
    @prefix wikibase: <http://wikiba.se/ontology#> .
    @prefix schema: <http://schema.org/> .
    @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .

    wds:Q42-born a wikibase:BestRank ; ps:P19 wd:Q350 .
    <https://en.wikipedia.org/wiki/Douglas_Adams> a schema:Article ; schema:about wd:Q42 .
    wd:Q42 rdfs:label "Дуглас Адамс"@ru, "Douglas Adams"@mul ;
        schema:description "English writer"@en, "écrivain anglais"@fr ;
        wdt:P31 wd:Q5 ; wdt:P19 wd:Q350 ; p:P19 wds:Q42-born ; wdt:P214 "113230702" .
    wd:Q350 rdfs:label "Cambridge"@en ; wdt:P31 wd:Q515 ; wdt:P17 wd:Q145 .
    wd:Q145 rdfs:label "Royaume-Uni"@fr, "United Kingdom"@en ; wdt:P31 wd:Q6256 .
    wd:Q146 rdfs:label "house cat"@en .
    wd:Q677525 rdfs:label "Orangey"@en ; wdt:P31 wd:Q146 .

    wd:Q5 rdfs:label "Mensch"@de, "human"@en ; wdt:P279 wd:Q215627 .
    wd:Q215627 rdfs:label "person"@en .
    wd:Q515 rdfs:label "city"@en .
    wd:Q6256 rdfs:label "country"@en .

    wd:P17 rdfs:label "country"@en ; wikibase:directClaim wdt:P17 .
    wd:P19 rdfs:label "Geburtsort"@de, "place of birth"@en ; wikibase:directClaim wdt:P19 ;
        wikibase:claim p:P19 ; wikibase:statementProperty ps:P19 .
    wd:P31 rdfs:label "instance of"@en ; wikibase:directClaim wdt:P31 .
    wd:P214 rdfs:label "VIAF ID"@en ; wikibase:directClaim wdt:P214 .
"#;

/// What the search box finds: the text, then each hit's id, label and description.
const HITS: [[&str; 4]; 4] = [
    ["Douglas Adams", "Q42", "Douglas Adams", "English writer"],
    ["UK", "Q145", "United Kingdom", "country in north-west Europe"],
    ["UK", "Q350", "UK", "a worse hit with a better label"],
    ["birth place", "P19", "place of birth", "most specific known birth location"],
];

/// Stands for `SERVICE wikibase:mwapi`.
struct EntitySearch;

impl ServiceHandler for EntitySearch {
    type Error = Infallible;

    fn handle(
        &self,
        pattern: &GraphPattern,
        _: Option<&Iri<String>>,
    ) -> Result<QuerySolutionIter<'static>, Infallible> {
        let parameters = pattern.to_string();
        let wants_properties = parameters.contains("API/type> \"property\"");
        let mut rows = Vec::new();
        for [text, id, label, description] in HITS {
            if parameters.contains(&format!("API/search> \"{text}\""))
                && id.starts_with('P') == wants_properties
            {
                let row: [Term; 4] = [
                    NamedNode::new_unchecked(format!("{ENTITY}{id}")).into(),
                    Literal::from(label).into(),
                    Literal::from(description).into(),
                    Literal::from(rows.len() as i32).into(),
                ];
                rows.push(Ok(row.map(Some).to_vec()));
            }
        }
        let item = if wants_properties { "property" } else { "uri" };
        let columns = [item, "label", "description", "rank"].map(Variable::new_unchecked);
        Ok(QuerySolutionIter::from_tuples(columns.into(), rows))
    }
}

struct Wikidata {
    data: Arc<Endless>,
    store: Script,
    server: Server,
}

impl Wikidata {
    /// There is no end of writers who were born in Cambridge.
    async fn start() -> Self {
        let service = NamedNode::new_unchecked("http://wikiba.se/ontology#mwapi");
        let evaluator = QueryEvaluator::new().with_service_handler(service, EntitySearch);
        let starts = [&format!("{ENTITY}Q42"), &format!("{ENTITY}statement/"), "https://en."];
        let data = Endless::new(DATA, &starts, evaluator);
        let store = data.serve().await;
        let server = store.server("kind = 'wikidata'").await;
        Self { data, store, server }
    }

    /// The result of a call that must be polite: it sends at most `max_requests`, none of which
    /// scans, and each of which has a timeout.
    async fn call(&self, tool: &str, arguments: Value, max_requests: usize) -> Value {
        let earlier = self.store.requests().len();
        let result = self.server.ok(tool, arguments).await;
        let requests = self.store.requests().split_off(earlier);
        assert!(requests.len() <= max_requests, "{tool} sent {} requests", requests.len());
        assert_eq!(self.data.take_scans(), [""; 0]);
        for request in requests {
            assert!(!request.query().contains("GRAPH"), "{}", request.query());
            assert!(request.form("timeout").is_some() || request.target.contains("timeout="));
            assert!(request.headers["user-agent"].starts_with("sparqlmux/"));
        }
        result
    }

    async fn first_cause(&self, pattern: &str) -> Value {
        let query = json!({ "query": format!("SELECT * {{ {pattern} }} LIMIT 5") });
        self.call("sparql_select", query, 12).await["diagnosis"][0].clone()
    }
}

#[tokio::test]
async fn the_schema_has_labelled_classes_and_direct_claims_only() {
    let wikidata = Wikidata::start().await;
    let schema = wikidata.call("dataset_schema", json!({}), 14).await;
    assert_eq!(schema["approximate"], true);
    let human = &schema["classes"][0];
    assert_eq!(human["uri"], "wd:Q5");
    assert_eq!(human["label"], "human");
    let mut properties = each(&human["properties"], "uri");
    properties.retain(|uri| uri.contains('P'));
    assert_eq!(properties, ["wdt:P19", "wdt:P214"]);
    let born = human["properties"].as_array().unwrap().iter().find(|own| own["uri"] == "wdt:P19");
    assert_eq!(born.unwrap()["label"], "place of birth");
    assert_eq!(born.unwrap()["types"], json!(["wd:Q515"]));
    assert_eq!(schema["labels"]["wd:Q515"], "city");
    assert_eq!(wikidata.call("dataset_schema", json!({}), 0).await["cached"], true);
}

#[tokio::test]
async fn a_class_is_shown_by_its_label_or_its_id() {
    let wikidata = Wikidata::start().await;
    let city = wikidata.call("dataset_schema", json!({ "class": "City" }), 14).await;
    assert_eq!(each(&city["classes"][0]["incoming"], "label"), ["place of birth"]);
    let cat = wikidata.call("dataset_schema", json!({ "class": "wd:Q146" }), 6).await;
    assert_eq!(cat["classes"][0]["label"], "house cat");
    let unknown = wikidata.server.fails("not_found", "dataset_schema", json!({ "class": "dog" }));
    assert_mentions(&unknown.await, "hint", "entity_search");
}

#[tokio::test]
async fn search_is_wikidatas_own() {
    let wikidata = Wikidata::start().await;
    let found = wikidata.call("entity_search", json!({ "text": "Douglas Adams" }), 3).await;
    let writer = json!({
        "uri": format!("{ENTITY}Q42"),
        "label": "Douglas Adams",
        "description": "English writer",
        "types": [format!("{ENTITY}Q5")],
        "labels": { format!("{ENTITY}Q5"): "human" },
        "matched": { "predicate": null, "text": "Douglas Adams" },
            "score": 0.802,
            "dataset": "d",
    });
    assert_eq!(found["results"], json!([writer]));
    let found = wikidata.call("entity_search", json!({ "text": "birth place" }), 3).await;
    assert_eq!(each(&found["results"], "uri"), [format!("{DIRECT}P19")]);
    for class in ["country", "wd:Q6256"] {
        let found = wikidata.call("entity_search", json!({ "text": "UK", "type": class }), 3).await;
        assert_eq!(each(&found["results"], "label"), ["United Kingdom"]);
    }
}

#[tokio::test]
async fn search_keeps_wikidatas_order_though_the_first_hit_is_by_an_alias() {
    let wikidata = Wikidata::start().await;
    let found = wikidata.call("entity_search", json!({ "text": "UK" }), 3).await;
    assert_eq!(each(&found["results"], "label"), ["United Kingdom", "UK"]);
}

#[tokio::test]
async fn a_caller_may_not_call_the_service_that_search_uses() {
    let wikidata = Wikidata::start().await;
    let query = json!({ "query": "SELECT * { SERVICE wikibase:mwapi { ?s ?p ?o } }" });
    wikidata.server.fails("service_not_allowed", "sparql_select", query).await;
}

#[tokio::test]
async fn a_description_is_in_english_and_says_what_its_ids_mean() {
    let wikidata = Wikidata::start().await;
    let writer = wikidata.call("sparql_describe", json!({ "resource_uri": "wd:Q42" }), 3).await;
    let description = text(&writer, "description");
    assert!(description.contains("English writer") && description.contains("Douglas Adams"));
    assert!(!description.contains("@fr") && !description.contains("@ru"), "{description}");
    assert!(description.find("wdt:P214").unwrap() < description.find("p:P19").unwrap());
    assert_eq!(writer["labels"]["wd:Q350"], "Cambridge");
    assert_eq!(writer["labels"]["wdt:P19"], "place of birth");
    assert_eq!(writer["labels"]["p:P19"], "place of birth");
    let hub = wikidata.call("sparql_describe", json!({ "resource_uri": "wd:Q5" }), 5).await;
    assert_eq!(hub["truncated"], true);
    assert_eq!(hub["labels"]["wd:Q215627"], "person");
}

#[tokio::test]
async fn a_neighborhood_follows_direct_claims_past_a_hub() {
    let wikidata = Wikidata::start().await;
    let near = wikidata.call("entity_neighborhood", json!({ "entityUri": "wd:Q42" }), 5).await;
    let edge = json!({
        "direction": "outgoing",
        "predicate": format!("{DIRECT}P19"),
        "predicateLabel": "place of birth",
        "neighbor": format!("{ENTITY}Q350"),
        "neighborLabel": "Cambridge",
    });
    assert!(near["edges"].as_array().unwrap().contains(&edge), "{near}");
    assert_eq!(near["labels"]["wd:Q145"], "United Kingdom");
    assert_eq!(near["truncated"], true);
    for left_out in ["Q42-born", "wikipedia", "@fr"] {
        assert!(!text(&near, "triples").contains(left_out), "{near}");
    }
}

#[tokio::test]
async fn a_diagnosis_knows_the_usual_mistakes_and_names_the_ids() {
    let wikidata = Wikidata::start().await;
    for (pattern, suggestion, words) in [
        ("?x a wd:Q5", format!("{DIRECT}P31"), "P31 is \"instance of\""),
        ("wd:Q42 wd:P19 ?x", format!("{DIRECT}P19"), "P19 is \"place of birth\""),
        ("?x wdt:P31 wdt:Q5", format!("{ENTITY}Q5"), "Q5 is \"human\""),
        ("wd:Q42 wdt:birthPlace ?x", format!("{DIRECT}P19"), "P19 is \"place of birth\""),
        ("?x rdfs:label 'Cambridge'", "\"Cambridge\"@en".into(), "Cambridge"),
    ] {
        let cause = wikidata.first_cause(pattern).await;
        assert_eq!(cause["suggestion"], suggestion, "{pattern}: {cause}");
        assert_mentions(&cause, "message", words);
    }
    let swapped = wikidata.first_cause("wd:Q350 wdt:P19 wd:Q42").await;
    assert_eq!(swapped["kind"], "reversed");
    assert_mentions(&swapped, "message", "Q350 is \"Cambridge\"");
    let unknown = wikidata.first_cause("?x wdt:P31 wd:Q55").await;
    assert_eq!(unknown["kind"], "unknown_class");
    assert_eq!(unknown["suggestion"], Value::Null, "a similar id means something else");
}

#[tokio::test]
async fn it_is_sent_four_queries_at_a_time() {
    let store = Script::always(Reply::rows([1]).held()).await;
    let server = store.server("kind = 'wikidata'").await;
    let queries: Vec<_> = (0..8).map(|id| format!("SELECT ?x {{ wd:Q{id} ?p ?x }}")).collect();
    let calls = join_all(queries.iter().map(|query| server.select(query)));
    let watch = async {
        store.await_requests(4).await;
        tokio::time::sleep(Duration::from_millis(300)).await;
        assert_eq!(store.requests().len(), 4);
        store.release();
    };
    tokio::join!(calls, watch);
}

#[tokio::test]
async fn without_a_kind_it_is_recognised_before_anything_scans() {
    let store = Script::always(Reply::rows([1])).await;
    store.answer_probes(Script::healthy().header("X-Served-By", "wdqs1015"));
    let export = json!({ "output_file": "all.nt" });
    let refusal = store.server("").await.fails("unsupported", "graph_get", export).await;
    assert_mentions(&refusal, "hint", "datasets.d.scan");
    assert_eq!(store.requests().len(), 0);
}
