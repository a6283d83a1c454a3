//! Each prompt's recipe, carried out as it is written.

use rmcp::model::GetPromptRequestParams;
use serde_json::{Value, json};

use crate::harness::real::Stores;
use crate::harness::{Server, command, each, text};

async fn recipe(server: &Server, prompt: &str, arguments: Value) -> String {
    let request =
        GetPromptRequestParams::new(prompt).with_arguments(arguments.as_object().unwrap().clone());
    let recipe = json!(server.client.get_prompt(request).await.unwrap().messages[0].content);
    text(&recipe, "text").to_owned()
}

/// The demo without some tools.
async fn demo_without(tools: &[&str]) -> Server {
    let mut command = command();
    command.env("SPARQLMUX_TOOLS__DISABLED", json!(tools).to_string());
    Server::launch(command, tempfile::TempDir::new().unwrap().into()).await
}

/// The answer of each step.
async fn follow(server: &Server, prompt: &str, arguments: Value) -> Vec<String> {
    let recipe = recipe(server, prompt, arguments).await;
    assert!(recipe.contains("Show each query"));
    let mut answers = Vec::new();
    for step in recipe.split("Call `").skip(1) {
        let parts: Vec<_> = step.split('`').collect();
        let mut arguments: Value = serde_json::from_str(parts[2]).unwrap();
        if let Some((_, rest)) = step.split_once("```sparql") {
            arguments["query"] = rest.split("```").next().into();
        }
        let result = server.ok(parts[0], arguments).await;
        assert_eq!(
            result["warning"].is_null(),
            result["columnUnmappedAssets"].is_null(),
            "{result}"
        );
        assert_eq!(result["truncated"], false, "{result}");
        let named =
            [(&result["downstream"], "toFQN"), (&result["candidateAssets"], "fullyQualifiedName")];
        if let Some((list, field)) = named.iter().find(|(list, _)| list.is_array()) {
            answers.push(each(list, field).join(" | "));
            continue;
        }
        let rows = |body: &str| {
            body.lines()
                .skip(1)
                .collect::<Vec<_>>()
                .join(" | ")
                .replace("https://open-metadata.org/entity/", "")
        };
        answers.push(
            result["body"].as_str().map_or_else(|| result["violationCount"].to_string(), rows),
        );
    }
    answers
}

async fn assert_recipes(server: &Server, dataset: &str) {
    assert_eq!(
        follow(
            server,
            "column_impact",
            json!({ "dataset": dataset, "column": "shop.sales.orders.total" })
        )
        .await,
        [
            "warehouse.analytics.revenue_by_country.revenue",
            "bi.sales_overview,user/finance-analyst | shop.sales.orders,team/platform | \
             warehouse.analytics.revenue_by_country,user/finance-analyst"
        ]
    );
    assert_eq!(
        follow(server, "column_impact", json!({ "dataset": dataset })).await[0],
        "warehouse.analytics.dim_customer.email | warehouse.marketing.newsletter_list.address"
    );
    assert_eq!(
        follow(server, "untagged_pii", json!({ "dataset": dataset })).await,
        ["warehouse.analytics.dim_customer.email,PII.Sensitive,shop.crm.customers.email | \
          warehouse.marketing.customer_copy.contact,PII.Sensitive,shop.crm.customers.full_name | \
          warehouse.marketing.newsletter_list.address,PII.Sensitive,shop.crm.customers.email"]
    );
    assert_eq!(
        follow(server, "governed_asset", json!({ "dataset": dataset, "term": "customer" })).await,
        ["warehouse.analytics.dim_customer,Tier.Tier1,team/analytics | \
          warehouse.marketing.customer_copy,Tier.Tier5,"]
    );
    assert_eq!(
        follow(server, "governed_asset", json!({ "dataset": dataset, "term": "\")) } \\" })).await,
        [""]
    );
    assert_eq!(
        follow(server, "governance_audit", json!({ "dataset": dataset })).await,
        [
            "description,bi.campaign_reach | description,warehouse.marketing.newsletter_list | \
             owner,bi.campaign_reach | owner,warehouse.marketing.customer_copy",
            "Business.Churn",
            "2"
        ]
    );
}

#[tokio::test]
async fn recipes_give_their_answers_on_the_demo() {
    let server = demo_without(&["get_entity_details"]).await;
    assert_eq!(server.client.list_all_prompts().await.unwrap().len(), 4);
    assert_recipes(&server, "catalog").await;
}

#[tokio::test]
async fn two_recipes_use_the_catalogue_tools_where_the_caller_has_them() {
    let server = Server::demo().await;
    assert_eq!(
        follow(&server, "column_impact", json!({ "dataset": "catalog" })).await,
        ["warehouse.analytics.dim_customer | warehouse.marketing.newsletter_list"]
    );
    assert_eq!(
        follow(&server, "governed_asset", json!({})).await,
        ["warehouse.analytics.dim_customer | warehouse.marketing.customer_copy"]
    );
    assert_eq!(follow(&server, "governed_asset", json!({ "term": "\"zzz } \\" })).await, [""]);
    assert!(
        recipe(&server, "governed_asset", json!({ "dataset": "people" })).await.contains("SELECT")
    );
}

#[tokio::test]
async fn prompts_name_only_the_tools_that_the_caller_has() {
    for (lacking, listed) in [
        (vec!["sparql_query", "search_metadata"], 2),
        (vec!["get_entity_details", "entity_search", "shacl_validate"], 4),
        (vec!["sparql_query", "get_entity_details"], 0),
    ] {
        let server = demo_without(&lacking).await;
        let prompts = server.client.list_all_prompts().await.unwrap();
        assert_eq!(prompts.len(), listed);
        for prompt in prompts {
            let text = recipe(&server, &prompt.name, json!({})).await;
            assert!(lacking.iter().all(|tool| !text.contains(tool)), "{text}");
        }
    }
}

#[tokio::test]
#[ignore = "needs real stores"]
async fn recipes_give_the_same_answers_on_real_stores() {
    let stores = Stores::take().await;

    for store in &stores.all {
        store.load_demo().await;
        for server in store.readers("").await {
            assert_recipes(&server, &store.name).await;
        }
    }
}

/// A catalogue as OpenMetadata writes it. `FROM` and `TO` stand for the ends of a lineage edge.
const CATALOGUE: &str = "@prefix om: <https://open-metadata.org/ontology/> .
<https://open-metadata.org/graph/knowledge> {
  :pii om:tagFQN 'PII.Sensitive' ; om:fullyQualifiedName 'PII.Sensitive' .
  :gold om:tagFQN 'Tier.Tier1' . :silver om:tagFQN 'Tier.Tier2' .
  :patient a om:GlossaryTerm ; rdfs:label 'Patient' .
  :people om:fullyQualifiedName 'people' ; om:hasColumn :phone ; om:downstream :visits ; om:isDeleted false ;
    om:hasGlossaryTerm :patient ; om:hasTier :silver .
  :phone a om:Column ; om:fullyQualifiedName 'people.phone' ; om:hasTag :pii .
  :visits om:fullyQualifiedName 'visits' ; om:hasColumn :contact ; om:downstream :board .
  :contact a om:Column ; om:fullyQualifiedName 'visits.contact' ; om:hasChildColumn :mobile .
  :mobile a om:Column ; om:fullyQualifiedName 'visits.contact.mobile' .
  :board a om:Dashboard ; om:fullyQualifiedName 'board' .
  :old om:fullyQualifiedName 'old' ; om:isDeleted true ; om:hasColumn :tel ; om:hasGlossaryTerm :patient ; om:hasTier :gold .
  :tel a om:Column ; om:fullyQualifiedName 'old.tel' .
  [] om:fromColumn FROM ; om:toColumn TO . }
<https://open-metadata.org/graph/inferred/pii> { :mobile om:hasTag :pii }";

#[tokio::test]
async fn recipes_follow_both_kinds_of_lineage_and_need_no_copy() {
    for [from, to] in
        [[":phone", ":mobile, :tel"], ["'people.phone'", "'visits.contact.mobile', 'old.tel'"]]
    {
        for settings in ["", "union_default_graph = false"] {
            let data = CATALOGUE.replace("FROM", from).replace("TO", to);
            let server =
                Server::embedded(&data, &format!("{settings}\n[limits]\nmax_copy_triples = 1"))
                    .await;
            assert_eq!(
                follow(&server, "untagged_pii", json!({})).await,
                ["visits.contact.mobile,PII.Sensitive,people.phone"]
            );
            assert_eq!(
                follow(&server, "column_impact", json!({ "column": "people.phone" })).await,
                ["visits.contact.mobile", "board, | people, | visits,"]
            );
            assert_eq!(
                follow(&server, "governed_asset", json!({ "term": "patient" })).await,
                ["people,Tier.Tier2,"]
            );
        }
    }
}

#[tokio::test]
async fn a_tag_is_found_where_someone_set_it() {
    let server =
        Server::embedded(&CATALOGUE.replace("FROM", ":phone").replace("TO", ":mobile"), "").await;
    for (tag, entity) in
        [("PII.Sensitive", "http://example.org/phone"), ("Tier.Tier2", "http://example.org/people")]
    {
        let result = server.ok("find_by_tag", json!({ "tagFqn": tag })).await;
        assert_eq!(each(&result["results"], "entity"), [entity]);
    }
}
