//! Exact answers on a catalogue as OpenMetadata writes it, since 2.1 and before.

use oxrdf::{GraphName, Literal, Quad, Term};
use oxrdfio::{RdfFormat, RdfParser};
use serde_json::json;

use super::{CATALOG, edges, found, names, sorted};
use crate::harness::real::Stores;
use crate::harness::{Server, each};

/// The catalogue's statements in both shapes. The older gives a lineage edge's columns by name.
fn shapes() -> [Vec<Quad>; 2] {
    let file = include_str!("../../fixtures/openmetadata.trig");
    let parser = RdfParser::from_format(RdfFormat::TriG);
    let new: Vec<_> = parser.for_slice(file.as_bytes()).map(Result::unwrap).collect();
    let mut old = new.clone();
    old.retain(|quad| !quad.predicate.as_str().ends_with("ColumnFqn"));
    for quad in &mut old {
        let predicate = quad.predicate.as_str();
        if let Term::NamedNode(column) = &quad.object
            && (predicate.ends_with("/fromColumn") || predicate.ends_with("/toColumn"))
        {
            quad.object = Literal::from(column.as_str().rsplit('/').next().unwrap()).into();
        }
    }
    [new, old]
}

async fn assert_searches(server: &Server) {
    let result =
        server.ok("search_metadata", json!({ "query": "customers", "entityType": "table" })).await;
    assert_eq!(
        result["results"],
        json!([{
            "id": "00000000-0000-4000-8000-000000000001",
            "uri": "https://open-metadata.org/entity/table/00000000-0000-4000-8000-000000000001",
            "name": "customers",
            "displayName": "Customer master",
            "fullyQualifiedName": "pg.shop.crm.customers",
            "entityType": "table",
            "description": "One row for each customer.",
            "tags": ["Business.Customer"],
            "columnTags": ["PII.Sensitive"],
            "owners": ["growth"],
            "tier": "Tier.Tier2",
            "domains": ["Sales"],
            "service": "pg",
            "databaseSchema": "pg.shop.crm",
            "columnNames": ["address", "email"],
        }])
    );
    let asked = json!({ "query": "customers", "entityType": "table", "includeDeleted": true });
    assert_eq!(found(server, asked).await, ["pg.shop.crm.customers", "pg.shop.crm.customers_old"]);
    assert_eq!(found(server, json!({ "query": "street" })).await, ["pg.shop.crm.customers"]);
    assert_eq!(
        sorted(found(server, json!({ "entityType": "table" })).await),
        ["pg.shop.crm.contacts", "pg.shop.crm.customers", "pg.shop.crm.events"]
    );
    let of_deleted_table = json!({ "query": "id", "entityType": "tableColumn" });
    assert_eq!(server.ok("search_metadata", of_deleted_table).await["totalFound"], 0);

    // The other two tables have that tag only by inference.
    for (filters, expected) in [
        (json!({ "tags": ["PII.Sensitive"] }), vec!["pg.shop.crm.customers"]),
        (json!({ "tier": ["Tier.Tier1"] }), vec![]),
        (json!({ "domains": ["Sales"], "service": ["pg"] }), vec!["pg.shop.crm.customers"]),
        (json!({ "owners": ["growth"] }), vec!["pg.shop.crm", "pg.shop.crm.customers"]),
    ] {
        let result =
            server.ok("semantic_search", json!({ "query": "crm", "filters": filters })).await;
        assert_eq!(sorted(names(&result["results"])), expected, "{filters}");
    }
    let result = server.ok("find_context", json!({ "query": "customer", "format": "json" })).await;
    assert_eq!(names(&result["items"]), ["Business.Customer"]);
    assert_eq!(names(&result["candidateAssets"]), ["pg.shop.crm.customers"]);
}

async fn assert_details(server: &Server) {
    let details = async |name: &str| {
        let asked = json!({ "entityType": "table", "fqn": format!("pg.shop.crm.{name}") });
        server.call("get_entity_details", asked).await
    };
    let customers = details("customers").await;
    assert_eq!(
        customers["columns"],
        json!([
            {
                "name": "address",
                "fullyQualifiedName": "pg.shop.crm.customers.address",
                "tags": [],
                "dataType": "STRUCT",
                "children": [{
                    "name": "street",
                    "fullyQualifiedName": "pg.shop.crm.customers.address.street",
                    "tags": [],
                    "dataType": "VARCHAR",
                }],
            },
            {
                "name": "email",
                "fullyQualifiedName": "pg.shop.crm.customers.email",
                "tags": [{ "tagFQN": "PII.Sensitive", "source": "Classification" }],
                "dataType": "VARCHAR",
            },
        ])
    );
    assert_eq!(each(&customers["tags"], "tagFQN"), ["Business.Customer", "Tier.Tier2"]);
    assert_eq!(each(&customers["owners"], "id"), ["50000000-0000-4000-8000-000000000001"]);
    assert_eq!(customers["updatedAt"], 1_795_154_400_000_i64);
    assert_eq!(customers["version"], 0.3);
    assert_eq!(details("contacts").await["columns"][0]["tags"], json!([]));
    assert_eq!(details("customers_old").await["code"], "not_found");
}

async fn assert_lineage(server: &Server) {
    let asked = json!({ "entityType": "table", "fqn": "pg.shop.crm.customers", "includeColumnLineage": true });
    let result = server.ok("get_entity_lineage", asked).await;
    assert_eq!(
        edges(&result["downstream"]),
        [
            "pg.shop.crm.customers > pg.shop.crm.contacts",
            "pg.shop.crm.customers > pg.shop.crm.events",
            "pg.shop.crm.contacts > looker.reach",
        ]
    );
    let from_email = |to: &str| {
        json!([{ "fromColumns": ["pg.shop.crm.customers.email"], "toColumn": to }]).to_string()
    };
    assert_eq!(
        each(&result["downstream"], "columnsLineage"),
        [
            from_email("pg.shop.crm.contacts.email"),
            from_email("pg.shop.crm.events.payload.mail"),
            "null".into()
        ]
    );
    assert_eq!(each(&result["downstream"], "toType"), ["table", "table", "dashboard"]);
    assert_eq!([&result["totalEdges"], &result["edgesTruncated"]], [&json!(3), &json!(false)]);

    let nested = json!({ "entityType": "tableColumn", "fqn": "pg.shop.crm.events.payload.mail" });
    let result = server.ok("get_entity_lineage", nested).await;
    assert_eq!(edges(&result["upstream"]), ["pg.shop.crm.customers > pg.shop.crm.events"]);
    let unused =
        json!({ "entityType": "table", "fqn": "pg.shop.crm.customers", "column": "address" });
    assert_eq!(server.ok("get_entity_lineage", unused).await["totalEdges"], 0);
}

async fn assert_answers(server: &Server) {
    assert_searches(server).await;
    assert_details(server).await;
    assert_lineage(server).await;
}

#[tokio::test]
async fn each_tool_has_exact_answers_in_both_shapes() {
    for quads in shapes() {
        let lines: String = quads.iter().map(|quad| format!("{quad} .\n")).collect();
        for settings in ["", "union_default_graph = false"] {
            let config =
                format!("[datasets.d]\nkind = 'embedded'\nfiles = ['d.nq']\n{CATALOG}{settings}");
            assert_answers(&Server::with_files(&config, &[("d.nq", &lines)]).await).await;
        }
    }
}

#[tokio::test]
#[ignore = "needs real stores"]
async fn each_tool_has_the_same_answers_on_real_stores() {
    let stores = Stores::take().await;
    for quads in shapes() {
        for store in &stores.all {
            store.clear().await;
            for graph in quads.chunk_by(|a, b| a.graph_name == b.graph_name) {
                let GraphName::NamedNode(name) = &graph[0].graph_name else { unreachable!() };
                let line = |quad: &Quad| format!("{} .\n", oxrdf::Triple::from(quad.clone()));
                store.load(Some(name.as_str()), &graph.iter().map(line).collect::<String>()).await;
            }
            let mut servers = store.readers(CATALOG).await;
            if !store.is_virtuoso {
                servers
                    .extend(store.readers(&format!("{CATALOG}union_default_graph = true")).await);
            }
            for server in servers {
                assert_answers(&server).await;
            }
        }
    }
}
