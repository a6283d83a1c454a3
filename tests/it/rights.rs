//! Each principal gets its own datasets, on every path.

use serde_json::{Value, json};

use crate::harness::http::{Site, principal};
use crate::harness::rdf::PREFIXES;
use crate::harness::script::{Reply, Script};
use crate::harness::{command, each};

pub const DATASETS: [&str; 3] = ["open", "closed", "vault"];

/// Each principal, with what it may read and what it may write.
pub const RIGHTS: [(&str, &[&str], &[&str]); 5] = [
    ("admin", &DATASETS, &DATASETS),
    ("bot", &["open", "closed"], &["open", "closed"]),
    ("writer", &["open", "closed"], &["open"]),
    ("reader", &["open"], &[]),
    ("nobody", &[], &[]),
];

/// A call of each tool that succeeds on the data of [`data`], with whether it writes.
pub fn calls() -> Vec<(&'static str, bool, Value)> {
    let (entity, graph) = (
        "http://example.org/a",
        json!({ "graph_uri": "urn:new", "content": "<urn:a> <urn:b> 1 ." }),
    );
    vec![
        ("dataset_schema", false, json!({})),
        ("entity_search", false, json!({ "text": "thing" })),
        ("schema_path", false, json!({ "from": entity, "to": "Thing" })),
        ("query_examples", false, json!({ "question": "things" })),
        ("endpoint_ping", false, json!({})),
        ("sparql_select", false, json!({ "query": "SELECT * { ?s ?p ?o OPTIONAL { ?o ?q ?r } }" })),
        ("sparql_ask", false, json!({ "query": "ASK { ?s <urn:typo> ?o }" })),
        ("sparql_construct", false, json!({ "query": "CONSTRUCT WHERE { ?s ?p ?o }" })),
        ("sparql_describe", false, json!({ "resource_uri": entity })),
        (
            "sparql_query",
            false,
            json!({ "query": "SELECT * { ?s ?p ?o }", "inferenceLevel": "rdfs" }),
        ),
        ("graph_list", false, json!({})),
        ("graph_get", false, json!({})),
        ("ontology_describe", false, json!({})),
        ("entity_neighborhood", false, json!({ "entityUri": entity })),
        ("find_by_tag", false, json!({ "tagFqn": "t" })),
        ("shacl_validate", false, json!({ "fullGraph": true })),
        (
            "sparql_update",
            true,
            json!({ "update": "DROP SILENT GRAPH <urn:new>", "dry_run": true }),
        ),
        ("graph_put", true, graph.clone()),
        ("graph_post", true, graph),
        ("graph_delete", true, json!({ "graph_uri": "urn:new" })),
    ]
}

pub fn data(name: &str) -> String {
    format!(
        "{PREFIXES}:a a :Thing ; rdfs:label 'thing in {name}' ; :in_{name} 1 ; <https://open-metadata.org/ontology/hasTag> [ <https://open-metadata.org/ontology/tagFQN> 't' ] . \
        :Thing a owl:Class . :S sh:targetClass :Thing ; sh:class :Other . :e rdfs:comment 'things' ; sh:select 'SELECT * {{}}' ."
    )
}

/// `more` continues the configuration, whose `files` come beside the data.
pub async fn site_with(more: &str, files: &[(&str, String)]) -> Site {
    let table = |name| {
        format!(
            "[datasets.{name}]\nkind = 'embedded'\nwritable = true\nfiles = \
             ['{name}.ttl']\nhistory = '{name}.history'\nadmin_only = {}\n",
            name == "vault"
        )
    };
    let principals = [
        ("admin", "admin = true"),
        ("bot", "admin = true\nbot = true"),
        ("writer", "read = ['*']\nwrite = ['open', 'vault']"),
        ("reader", "read = ['open']"),
        ("nobody", ""),
    ];
    let config = format!(
        "default_dataset = 'closed'\nfiles.root = '.'\n{}{}{more}",
        DATASETS.map(table).concat(),
        principals.map(|(name, rights)| principal(name, rights)).concat()
    );
    let names = DATASETS.map(|name| format!("{name}.ttl"));
    let data_files = [0, 1, 2].map(|number| (names[number].as_str(), data(DATASETS[number])));
    Site::start(&config, &[&data_files, files].concat()).await
}

#[tokio::test]
async fn nothing_names_a_dataset_that_the_caller_may_not_read() {
    let site = site_with("", &[]).await;
    for (who, readable, _) in RIGHTS {
        let hello = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "t", "version": "0" } });
        let elsewhere = "PREFIX : <http://example.org/> SELECT * { { ?s :in_closed ?o } UNION { \
                         ?s :in_vault ?o } }";
        let diagnosis =
            site.call(who, "sparql_select", json!({ "dataset": "open", "query": elsewhere })).await;
        let everywhere = [
            site.rpc(who, "initialize", hello).await,
            site.rpc(who, "resources/list", json!({})).await,
            site.call(who, "dataset_list", json!({})).await,
            site.call(who, "graph_list", json!({ "dataset": "typo" })).await,
            site.call(who, "entity_search", json!({ "dataset": "*", "text": "thing" })).await,
        ];
        for dataset in DATASETS {
            assert!(
                everywhere.iter().all(|reply| reply.to_string().contains(dataset) == readable.contains(&dataset)),
                "{who} {dataset}: {everywhere:?}"
            );
            assert!(
                dataset == "open"
                    || diagnosis.to_string().contains(&format!("`{dataset}`"))
                        == readable.contains(&dataset),
                "{diagnosis}"
            );
        }
        let unnamed = site.call(who, "graph_list", json!({})).await;
        assert_eq!(unnamed.to_string().contains("closed"), readable.contains(&"closed"));
        let as_shapes = site
            .call(
                who,
                "validate_shacl",
                json!({ "data_graph": "<urn:a> <urn:b> 1 .", "shapes_graph": "vault.ttl" }),
            )
            .await;
        assert_eq!(as_shapes["success"], who == "admin", "{as_shapes}");
    }
    for path in ["/status", "/metrics"] {
        assert!(!site.get("bot", path).await.text().await.unwrap().contains("vault"));
    }
}

#[tokio::test]
async fn no_secret_comes_out_and_no_callers_token_reaches_a_store() {
    let store =
        Script::start(|request, _| Reply::new(500, "text/plain", format!("{:?}", request.headers)))
            .await;
    let with_password = store.url.replace("://", "://app:url-secret@");
    let config = format!(
        "http.audit_log = 'audit.jsonl'\ncluster.redis_url = \
         'redis://:redis-secret@127.0.0.1:1/'\n[datasets.a]\nurl = \
         '{with_password}/?key=key-secret'\n[datasets.b]\nurl = '{}'\nwritable = true\nauth = {{ \
         type = 'bearer', token_env = 'STORE_SECRET' }}\n{}",
        store.url,
        principal("admin", "admin = true")
    );
    let site = Site::start(&config, &[]).await;
    let mut shown = site
        .call(
            "admin",
            "graph_put",
            json!({ "dataset": "b", "graph_uri": "urn:g", "source_url": "ftp://h/?sig=signed-secret" }),
        )
        .await["code"]
        .to_string();
    for (dataset, (tool, _, mut arguments)) in ["a", "b"]
        .into_iter()
        .flat_map(|dataset| calls().into_iter().map(move |call| (dataset, call)))
    {
        arguments["dataset"] = dataset.into();
        shown += &site.call("admin", tool, arguments).await.to_string();
    }
    for (who, path) in [("admin", "/status"), ("admin", "/metrics"), ("intruder", "/mcp")] {
        shown += &site.get(who, path).await.text().await.unwrap();
    }
    let check = command()
        .args(["check", "--config", "config.toml"])
        .env("TOKEN_ADMIN", "secret-of-admin")
        .current_dir(&site.folder)
        .output()
        .await
        .unwrap();
    shown += &[
        site.log(),
        std::fs::read_to_string(site.folder.path().join("audit.jsonl")).unwrap(),
        String::from_utf8([check.stdout, check.stderr].concat()).unwrap(),
    ]
    .concat();
    assert!(shown.contains("Bearer ***") && shown.contains("DATASET"));
    assert_eq!(shown.find("secret").map(|at| &shown[at.saturating_sub(100)..at + 10]), None);
    assert!(store.requests().iter().all(|request| !format!("{request:?}").contains("secret-of")));
}

#[tokio::test]
async fn a_union_takes_the_right_to_each_member() {
    let mut config = "[datasets.all]\nkind = 'union'\nmembers = ['a', 'hidden']\n".to_owned();
    for name in ["a", "hidden"] {
        config += &format!("[datasets.{name}]\nkind = 'embedded'\nfiles = ['d.ttl']\n");
    }
    config += &principal("writer", "read = ['all', 'a', 'hidden']");
    config += &principal("reader", "read = ['all', 'a']");
    let site = Site::start(&config, &[("d.ttl", data("d"))]).await;
    let mut reads = calls();
    reads.retain(|(_, writes, _)| !writes);
    for (tool, _, mut arguments) in reads {
        arguments["dataset"] = "all".into();
        let granted = site.call("writer", tool, arguments.clone()).await;
        assert_eq!(granted["success"], true, "{tool}: {granted}");
        let refused = site.call("reader", tool, arguments).await;
        assert_eq!(refused["code"], "forbidden", "{tool}");
        assert!(!refused.to_string().contains("hidden"), "{refused}");
    }
    let service = json!({ "dataset": "a", "query": "ASK { SERVICE SILENT <dataset:all> {} }" });
    assert_eq!(site.call("reader", "sparql_ask", service).await["code"], "forbidden");
    let listed = site.call("reader", "dataset_list", json!({})).await;
    assert_eq!(each(&listed["datasets"], "name"), ["a"]);
}
