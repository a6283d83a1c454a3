//! `dataset_schema` with a `question`.

use serde_json::{Value, json};

use crate::harness::{Server, assert_mentions, each};
use crate::schema_details::{PREFIX, entry};

const LIBRARY: &str = "
    :Novel rdfs:subClassOf :Book . :Atlas rdfs:subClassOf :Book .
    :Loan rdfs:comment 'A copy that someone has borrowed.' .
    :P0001234 rdfs:label 'publisher' ; rdfs:comment 'Who brought it out.' .
    :emma a :Novel ; rdfs:label 'Emma' ; :writtenBy :austen ; :P0001234 :murray .
    :world a :Atlas ; rdfs:label 'The World' ; :P0001234 :murray .
    :austen a :Writer ; rdfs:label 'Jane Austen' ; :born 1775 .
    :murray a :House ; rdfs:label 'John Murray' .
    :loan1 a :Loan ; :item :emma ; :holder :tom .
    :loan2 a :Loan ; :item :emma ; :holder :tom .
    :tom a :Member ; :address [ a :Address ; :street 'High Street' ] .
    :hall a :Room ; :heating 'geothermal' .
    :van a :Vehicle ; :plate 'AB 12' .
    :memo :deadline '2030-01-01' .";

async fn focused(question: &str) -> Value {
    let server = Server::embedded(LIBRARY, PREFIX).await;
    server.ok("dataset_schema", json!({ "question": question })).await
}

fn classes(schema: &Value) -> Vec<String> {
    let mut classes = each(&schema["classes"], "uri");
    classes.sort();
    classes
}

#[tokio::test]
async fn named_classes_come_with_those_between_them_and_their_parts() {
    let schema = focused("Which writers do our members read?").await;
    assert_eq!(classes(&schema), ["ex:Address", "ex:Loan", "ex:Member", "ex:Novel", "ex:Writer"]);
}

#[tokio::test]
async fn an_entity_a_value_or_a_comment_brings_its_class() {
    assert_eq!(classes(&focused("Who was Jane?").await), ["ex:Novel", "ex:Writer"]);
    assert_eq!(classes(&focused("Where is AB 12?").await), ["ex:Vehicle"]);
    assert_eq!(classes(&focused("What is geothermal?").await), ["ex:Room"]);
    let borrowed = focused("What is borrowed?").await;
    let loan = entry(&borrowed["classes"], "ex:Loan");
    assert_eq!(loan["comment"], "A copy that someone has borrowed.");
}

#[tokio::test]
async fn a_superclass_brings_its_subclasses_and_a_label_its_property() {
    let schema = focused("List the publishers of books").await;
    assert_eq!(schema["classes"][0]["subclasses"], json!(["ex:Atlas", "ex:Novel"]));
    let publisher = entry(&entry(&schema["classes"], "ex:Atlas")["properties"], "ex:P0001234");
    assert_eq!(publisher["comment"], "Who brought it out.");
    assert!(!classes(&schema).contains(&"ex:Vehicle".into()));
}

#[tokio::test]
async fn a_property_of_things_without_a_class_is_found() {
    assert_eq!(each(&focused("Any deadlines?").await["untyped"], "uri"), ["ex:deadline"]);
}

#[tokio::test]
async fn a_question_that_matches_nothing_gets_the_overview() {
    let schema = focused("Quel temps fait-il ?").await;
    assert_mentions(&schema, "warning", "overview");
    assert_eq!(classes(&schema).len(), 9);
}
