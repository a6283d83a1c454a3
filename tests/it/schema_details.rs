//! What `dataset_schema` says beyond classes and properties, and what it drops to fit.

use serde_json::{Value, json};

use crate::harness::rdf::{PREFIXES, dataset};
use crate::harness::real::Stores;
use crate::harness::script::{Reply, Script};
use crate::harness::{Server, assert_mentions, each};

pub const PREFIX: &str = "prefixes = { ex = 'http://example.org/' }";

const TERMS: &str = "
    :Order a owl:Class ; rdfs:subClassOf :Document ; rdfs:comment 'What a customer asks for.' .
    :Document rdfs:subClassOf :Record . :Record rdfs:label 'Kept thing' .
    :status a owl:DatatypeProperty ; rdfs:label 'state' ; rdfs:comment 'How far it has got.' .
    :RO_0002604 rdfs:label 'is opposite of' .
    :PATO_0000963 rdfs:label 'opaque' .";

/// Sixty orders, every one of which is also a `Paper`, and two loose ends without a class.
fn shop() -> String {
    let mut data = format!(
        "{TERMS} :ann a :Customer . :note :buyer :ann ; :rank 3, 12 .
         :ann :RO_0002604 :PATO_0000963 ; :address [] .\n"
    );
    for number in 0..60 {
        data += &format!(
            ":order{number} a :Order, :Paper ; :buyer :ann ; :status '{}' ; :paid {} ;
               :total {} ; :shelf 'shelf {}' ; :bin 'bin {}' ;
               :placed '{}-03-01'^^xsd:date .\n",
            if number % 3 == 0 { "open" } else { "sent" },
            number < 50,
            if number == 7 { "-0.5".into() } else { (5 * number).to_string() },
            number % 20,
            number % 21,
            1960 + number,
        );
    }
    data
}

#[track_caller]
pub fn entry<'a>(list: &'a Value, uri: &str) -> &'a Value {
    let found = list.as_array().and_then(|all| all.iter().find(|own| own["uri"] == uri));
    found.unwrap_or_else(|| panic!("no {uri} in {list}"))
}

async fn class(server: &Server, name: &str) -> Value {
    server.ok("dataset_schema", json!({ "class": name })).await["classes"][0].take()
}

async fn assert_details(server: &Server) {
    let order = class(server, "Order").await;
    assert_eq!(order["comment"], "What a customer asks for.");
    assert_eq!(order["subClassOf"], json!(["ex:Document"]));
    let property = |uri| entry(&order["properties"], uri);
    let status = property("ex:status");
    assert_eq!(status["label"], "state");
    assert_eq!(status["comment"], "How far it has got.");
    assert_eq!(
        status["values"],
        json!([{ "value": "sent", "count": 40 }, { "value": "open", "count": 20 }])
    );
    assert_eq!(each(&property("ex:paid")["values"], "value"), ["true", "false"]);
    assert_eq!(property("ex:buyer")["values"], json!([{ "value": "ex:ann", "count": 60 }]));
    assert_eq!(each(&property("ex:shelf")["values"], "count"), ["3"; 20]);
    assert_eq!(property("ex:bin")["values"], Value::Null);
    let range = |property: &Value| json!([property["min"], property["max"]]);
    assert_eq!(range(property("ex:total")), json!(["-0.5", "295"]));
    assert_eq!(range(property("ex:placed")), json!(["1960-03-01", "2019-03-01"]));
    assert_eq!(range(status), json!([null, null]));

    let customer = class(server, "Customer").await;
    let sources = ["ex:Order", "ex:Paper", "rdfs:Resource"];
    assert_eq!(customer["incoming"], json!([{ "uri": "ex:buyer", "count": 61, "types": sources }]));
    assert_eq!(entry(&customer["properties"], "ex:address")["values"], Value::Null);

    let overview = server.ok("dataset_schema", json!({})).await;
    assert_eq!(range(entry(&overview["untyped"], "ex:rank")), json!(["3", "12"]));
    assert_eq!(overview["superclasses"], json!({ "ex:Document": ["ex:Record"] }));
    assert_eq!(entry(&overview["classes"], "ex:Order")["comment"], Value::Null);
    let of_customer = &entry(&overview["classes"], "ex:Customer")["properties"];
    assert_eq!(entry(of_customer, "ex:RO_0002604")["label"], "is opposite of");
    assert_eq!(overview["labels"]["ex:PATO_0000963"], "opaque");
}

#[tokio::test]
async fn embedded_data_has_values_ranges_and_meanings() {
    assert_details(&Server::embedded(&shop(), PREFIX).await).await;
}

#[tokio::test]
async fn a_union_has_them_too() {
    let shop = shop();
    let (first, second) = shop.split_at(shop.find(":order30").unwrap());
    let config = format!(
        "default_dataset = 'all'
         [datasets.all]\nkind = 'union'\nmembers = ['a', 'b']\n{PREFIX}
         [datasets.a]\nkind = 'embedded'\nfiles = ['a.ttl']
         [datasets.b]\nkind = 'embedded'\nfiles = ['b.ttl']"
    );
    let files = [("a.ttl", format!("{PREFIXES}{first}")), ("b.ttl", format!("{PREFIXES}{second}"))];
    assert_details(&Server::with_files(&config, &files).await).await;
}

#[tokio::test]
#[ignore = "needs real stores"]
async fn real_stores_have_them_too() {
    for store in &Stores::take().await.all {
        store.load(Some("urn:shop"), &format!("{PREFIXES}{}", shop())).await;
        let server = Server::start(&store.table(&format!("writable = true\n{PREFIX}"))).await;
        assert_details(&server).await;
        assert_follows_deletions(&server).await;
    }
}

#[tokio::test]
async fn values_and_ranges_follow_deletions() {
    let data = format!("<urn:shop> {{ {} }}", shop());
    assert_follows_deletions(&Server::embedded(&data, &format!("writable = true\n{PREFIX}")).await)
        .await;
}

async fn assert_follows_deletions(server: &Server) {
    class(server, "Order").await;
    server.update("DELETE DATA { GRAPH <urn:shop> { :order59 :total 295 } }").await;
    let order = class(server, "Order").await;
    assert_eq!(entry(&order["properties"], "ex:total")["max"], "290");
    server.update("DELETE WHERE { GRAPH <urn:shop> { ?order :bin 'bin 20' } }").await;
    let order = class(server, "Order").await;
    assert_eq!(each(&entry(&order["properties"], "ex:bin")["values"], "value").len(), 20);
}

#[tokio::test]
async fn a_sample_claims_no_values_or_ranges() {
    let server = Server::embedded(&shop(), &format!("scan = false\n{PREFIX}")).await;
    let order = class(&server, "Order").await;
    assert_eq!(order["subClassOf"], json!(["ex:Document"]));
    assert_eq!(entry(&order["properties"], "ex:status")["values"], Value::Null);
    assert_eq!(entry(&order["properties"], "ex:total")["max"], Value::Null);
}

#[tokio::test]
async fn a_store_that_fails_at_values_keeps_its_counts() {
    let data = dataset(&shop());
    let store = Script::start(move |request, _| {
        if request.query().contains("COUNT(DISTINCT ?o)") {
            return Reply::new(500, "text/plain", "out of memory");
        }
        Reply::answer(&data, &request.query())
    })
    .await;
    let schema = store.server(PREFIX).await.ok("dataset_schema", json!({})).await;
    let status = entry(&entry(&schema["classes"], "ex:Order")["properties"], "ex:status");
    assert_eq!(schema["approximate"], false);
    assert_eq!(status["count"], 60);
    assert_eq!(status["values"], Value::Null);
    assert_mentions(&schema, "warning", "`values`");
}

#[tokio::test]
async fn a_class_without_instances_of_its_own_names_its_subclasses() {
    let server = Server::embedded(&shop(), PREFIX).await;
    for name in ["Record", "kept thing"] {
        let record = class(&server, name).await;
        assert_eq!(record["instances"], 0);
        assert_eq!(record["subclasses"], json!(["ex:Order"]));
    }
}

#[tokio::test]
#[ignore = "needs real stores"]
async fn values_that_oxigraph_cannot_compare_leave_a_range_right() {
    let huge = format!("1{}", "0".repeat(25));
    let mut data = format!(
        "{PREFIXES}:r a :R ; :whole {huge} ; :real 'NaN'^^xsd:double ; :day '2020-02-31'^^xsd:date ."
    );
    for number in 1901..2000 {
        data +=
            &format!(":r :whole {number} ; :real {number}e0 ; :day '{number}-02-01'^^xsd:date .");
    }
    for store in Stores::take().await.all.iter().filter(|store| !store.is_virtuoso) {
        store.load(None, &data).await;
        let properties =
            class(&Server::start(&store.table(PREFIX)).await, "R").await["properties"].take();
        for (uri, max) in
            [("ex:whole", huge.as_str()), ("ex:real", "1999"), ("ex:day", "1999-02-01")]
        {
            assert_eq!(entry(&properties, uri)["max"], max, "{properties}");
        }
    }
}

#[tokio::test]
async fn the_machinery_comes_last_however_large_it_is() {
    let mut data =
        String::from(":meter a :Meter, owl:NamedIndividual ; :feeds :meter ; :tag :tag1 .");
    for number in 0..30 {
        data += &format!(
            ":C{number} a owl:Class ; :tag :tag{number} . :tag{number} a :Tag .
             :shape{number} a <http://www.w3.org/ns/shacl#NodeShape> ."
        );
    }
    let schema = Server::embedded(&data, PREFIX).await.ok("dataset_schema", json!({})).await;
    assert_eq!(
        each(&schema["classes"], "uri"),
        ["ex:Meter", "ex:Tag", "owl:Class", "sh:NodeShape", "owl:NamedIndividual"]
    );
}

fn classes_with_ten_properties(count: usize) -> String {
    let triple =
        |number: usize| format!(":i{0} a :C{0} ; :p{1} 'value' .", number / 10, number % 10);
    (0..10 * count).map(triple).collect()
}

#[tokio::test]
async fn every_class_is_named_and_what_is_dropped_is_marked() {
    let server = Server::embedded(&classes_with_ten_properties(80), PREFIX).await;
    let schema = server.ok("dataset_schema", json!({})).await;
    let classes = schema["classes"].as_array().unwrap();
    assert_eq!(classes.len(), 80);
    for class in classes {
        let shown = class["properties"].as_array().map_or(0, Vec::len) as u64;
        assert_ne!(class["properties"], json!([]));
        assert_eq!(shown + class["properties_omitted"].as_u64().unwrap_or(0), 10);
    }
    assert_eq!(classes[79]["properties_omitted"], 10);
    assert_eq!(schema["omitted"], json!(["examples", "values"]));
}

#[tokio::test]
async fn very_many_classes_keep_their_names_or_are_counted() {
    let server = Server::embedded(&classes_with_ten_properties(500), PREFIX).await;
    let named = |schema: &Value| {
        ["classes", "more_classes"].map(|list| schema[list].as_array().unwrap().len() as u64)
    };
    let schema = server.ok("dataset_schema", json!({})).await;
    assert_eq!(named(&schema).iter().sum::<u64>(), 500);
    let small = server.ok("dataset_schema", json!({ "maxBytes": 2000 })).await;
    assert_eq!(small["classes_omitted"], 500 - named(&small).iter().sum::<u64>());
}

#[tokio::test]
async fn the_operators_notes_come_first_and_are_cut_to_half_the_room() {
    let notes = format!("Totals are in euros.\n{}", "More advice. ".repeat(100));
    let config = "[datasets.d]\nkind = 'embedded'\nfiles = ['d.ttl']\nnotes = 'notes.md'";
    let files = [("d.ttl", format!("{PREFIXES}{}", shop())), ("notes.md", notes.clone())];
    let server = Server::with_files(config, &files).await;
    for arguments in [json!({}), json!({ "class": "Order" }), json!({ "question": "orders" })] {
        let result = server.client.call_tool(Server::request("dataset_schema", &arguments)).await;
        let result = json!(result.unwrap());
        assert_eq!(result["structuredContent"]["notes"], notes.trim());
        let text = result["content"][0]["text"].as_str().unwrap();
        assert!(text.find("\"notes\"").unwrap() < text.find("\"prefixes\"").unwrap());
    }
    let small = server.ok("dataset_schema", json!({ "maxBytes": 1024 })).await;
    assert_mentions(&small, "notes", "Totals are in euros.");
    assert!(small["omitted"].as_array().unwrap().contains(&json!("notes")));
}
