//! SIGHUP and SIGTERM.
#![cfg(unix)]

use serde_json::json;

use crate::harness::http::{Site, principal};
use crate::harness::rdf::PREFIXES;
use crate::harness::script::{Reply, Script};
use crate::harness::{command, each, eventually};

#[tokio::test]
async fn a_reload_keeps_calls_caches_and_data_and_revokes_tokens() {
    let store = Script::start(|request, _| {
        if request.query().contains("slow") { Reply::rows([1]).held() } else { Reply::rows([1]) }
    })
    .await;
    let remote = |name| format!("[datasets.{name}]\nurl = '{}'\n", store.url);
    let local = |settings| {
        ["memory]", "saved]\npersist = 'd.nq'"]
            .map(|table| {
                format!("[datasets.{table}\nkind = 'embedded'\nwritable = true\n{settings}\n")
            })
            .concat()
    };
    let admin = principal("admin", "admin = true");
    let site = Site::start(
        &[
            remote("kept"),
            remote("removed"),
            local(""),
            admin.clone(),
            principal("reader", "read = ['*']"),
        ]
        .concat(),
        &[],
    )
    .await;
    let select = async |dataset: &str, name: &str| {
        site.call(
            "admin",
            "sparql_select",
            json!({ "dataset": dataset, "query": format!("SELECT ?x {{ ?{name} ?p ?x }}") }),
        )
        .await
    };
    let insert = async |dataset: &str, number: u8| {
        site.call(
            "admin",
            "sparql_update",
            json!({ "dataset": dataset, "update": format!("INSERT DATA {{ <urn:a> <urn:b> {number} }}") }),
        )
        .await
    };
    select("kept", "s").await;
    tokio::join!(insert("memory", 1), insert("saved", 1));

    let new = [
        remote("kept"),
        remote("added"),
        local("union_default_graph = false\ntimeout_s = 9"),
        admin,
    ]
    .concat();
    let (slow, ()) = tokio::join!(select("removed", "slow"), async {
        store.await_requests(2).await;
        assert!(site.reload(&new).await);
        store.release();
    });
    assert_eq!(
        (
            &slow["count"],
            &select("kept", "s").await["cached"],
            &select("added", "s").await["count"]
        ),
        (&json!(1), &json!(true), &json!(1))
    );
    assert_eq!(select("removed", "s").await["code"], "unknown_dataset");
    assert_eq!(site.get("reader", "/mcp").await.status(), 401);
    for dataset in ["memory", "saved"] {
        insert(dataset, 2).await;
        assert_eq!(each(&select(dataset, "s").await["rows"], "x"), ["1", "2"]);
    }

    for bad in [
        "[datasets",
        "[datasets.d]\nkind = 'embedded'\nfiles = ['absent.ttl']",
        "tools.disabled = ['typo']",
    ] {
        assert!(!site.reload(bad).await);
        assert!(
            select("kept", "s").await["cached"] == true
                && site.get("reader", "/mcp").await.status() == 401
        );
    }
    // A dataset that is taken out lets go of its file.
    assert!(site.reload(&remote("kept")).await);
    let lock = std::fs::File::open(site.folder.path().join("d.nq.lock")).unwrap();
    eventually("the lock was released", async || lock.try_lock().is_ok()).await;
}

#[tokio::test]
async fn a_reload_reads_changed_files_but_loses_no_write_and_lets_nobody_in() {
    let triple = |number: u8| format!("<urn:a> <urn:b> {number} .");
    let config = |read: &str, memory: &str, saved: &str, file: &str| {
        let table =
            |name, settings: &str| format!("[datasets.{name}]\nkind = 'embedded'\n{settings}\n");
        table("read", &format!("files = ['{read}']"))
            + &table("memory", &format!("writable = true\nfiles = ['d.ttl']\n{memory}"))
            + &table(saved, &format!("writable = true\npersist = '{file}'"))
            + &principal("admin", "admin = true")
    };
    let usual = config("d.ttl", "", "saved", "d.nq");
    let site = Site::start(&usual, &[("d.ttl", triple(1)), ("broken.ttl", "oops".into())]).await;
    let values = async |dataset: &str| {
        let arguments =
            json!({ "dataset": dataset, "query": "SELECT ?x { ?s ?p ?x } ORDER BY ?x" });
        each(&site.call("admin", "sparql_select", arguments).await["rows"], "x").concat()
    };
    for dataset in ["memory", "saved"] {
        let update = format!("INSERT DATA {{ {} }}", triple(2));
        site.call("admin", "sparql_update", json!({ "dataset": dataset, "update": update })).await;
    }
    assert_eq!(values("read").await, "1");

    std::fs::write(site.folder.path().join("d.ttl"), triple(33)).unwrap();
    assert!(site.reload(&usual).await);
    assert!(!site.reload(&config("broken.ttl", "", "saved", "d.nq")).await);
    assert!(!site.reload(&config("d.ttl", "persist = 'new.nq'", "saved", "d.nq")).await);
    assert!(site.reload(&config("d.ttl", "", "renamed", "./d.nq")).await);
    assert_eq!(
        [values("read").await, values("memory").await, values("renamed").await],
        ["33", "12", "2"]
    );

    assert!(site.reload("[datasets.read]\nkind = 'embedded'").await);
    assert_eq!(site.post("tools/list", json!({})).send().await.unwrap().status(), 401);
    assert_eq!(site.get("admin", "/status").await.status(), 401);
    assert!(site.log().contains("`memory` is gone"));
}

#[tokio::test]
async fn a_reload_reads_a_persist_file_that_another_process_writes() {
    let config = "[datasets.d]\nkind = 'embedded'\npersist = 'd.nq'";
    let site = Site::start(config, &[("d.nq", "<urn:a> <urn:b> <urn:1> .".into())]).await;
    let value = async || {
        each(
            &site.call("", "sparql_select", json!({ "query": "SELECT ?x { ?s ?p ?x }" })).await["rows"],
            "x",
        )
    };
    assert_eq!(value().await, ["urn:1"]);
    // Neither its size nor its time of modification shows the change.
    let path = site.folder.path().join("d.nq");
    let modified = path.metadata().unwrap().modified().unwrap();
    std::fs::write(&path, "<urn:a> <urn:b> <urn:2> .").unwrap();
    std::fs::File::open(&path).unwrap().set_modified(modified).unwrap();
    assert!(site.reload(config).await);
    assert_eq!(value().await, ["urn:2"]);
}

#[tokio::test]
async fn a_write_that_is_under_way_during_a_reload_is_kept() {
    let web = Script::always(Reply::new(200, "text/turtle", "<urn:a> <urn:b> 2 .").held()).await;
    let config = format!(
        "fetch.allow = ['{}']\n[datasets.d]\nkind = 'embedded'\nwritable = true\nfiles = ['d.ttl']",
        web.url
    );
    let site = Site::start(&config, &[("d.ttl", "<urn:a> <urn:b> 1 .".into())]).await;
    let (written, is_reloaded) = tokio::join!(
        site.call("", "sparql_update", json!({ "update": format!("LOAD <{}>", web.url) })),
        async {
            web.await_requests(1).await;
            // An empty file is reported when it is read.
            std::fs::write(site.folder.path().join("d.ttl"), "").unwrap();
            let release = async {
                eventually("the file was read again", async || {
                    site.log().contains("holds no triples")
                })
                .await;
                web.release();
            };
            tokio::join!(site.reload(&config), release).0
        }
    );
    assert!(written["success"] == true && !is_reloaded);
    assert!(site.reload(&config).await && site.log().contains("`d` keeps its data"));
    let all = site
        .call("", "sparql_select", json!({ "query": "SELECT ?x { ?s ?p ?x } ORDER BY ?x" }))
        .await;
    assert_eq!(each(&all["rows"], "x"), ["1", "2"]);
}

#[tokio::test]
async fn a_stop_lets_calls_in_progress_end() {
    let store = Script::always(Reply::rows([1]).held()).await;
    let mut site = Site::start(&format!("[datasets.d]\nurl = '{}'", store.url), &[]).await;
    let (result, ()) =
        tokio::join!(site.call("", "sparql_select", json!({ "query": "SELECT ?x {}" })), async {
            store.await_requests(1).await;
            site.signal("TERM");
            eventually("the server stopped listening", async || {
                tokio::net::TcpStream::connect(site.url.trim_start_matches("http://"))
                    .await
                    .is_err()
            })
            .await;
            store.release();
        });
    assert!(result["count"] == 1 && site.process.wait().await.unwrap().success());

    let store = Script::always(Reply::rows([1]).held()).await;
    let server = store.server("").await;
    tokio::join!(server.select("SELECT ?x {}"), async {
        store.await_requests(1).await;
        server.signal("TERM");
        store.release();
    });
}

#[tokio::test]
async fn shapes_and_rules_stay_as_they_were_when_they_were_accepted() {
    let config = "[datasets.d]\nkind = 'embedded'\nwritable = true\nvalidate_writes = \
                  true\nshapes = ['s.ttl']\nrules = ['r.rq']";
    let shapes = |count| {
        format!(
            "{PREFIXES}:S sh:targetClass <urn:Car> ; sh:property [ sh:path <urn:plate> ; \
             sh:minCount {count} ] ."
        )
    };
    let rule = "CONSTRUCT { ?s a <urn:Vehicle> } { ?s a <urn:Car> }";
    let site = Site::start(config, &[("s.ttl", shapes(1)), ("r.rq", rule.into())]).await;
    std::fs::write(site.folder.path().join("s.ttl"), shapes(0)).unwrap();
    std::fs::write(site.folder.path().join("r.rq"), "CONSTRUCT {").unwrap();
    assert!(!site.reload(config).await);
    let insert = async |triples| {
        site.call("", "sparql_update", json!({ "update": format!("INSERT DATA {{ {triples} }}") }))
            .await
    };
    assert_eq!(insert("<urn:a> a <urn:Car> ; <urn:plate> 1").await["success"], true);
    assert_eq!(insert("<urn:b> a <urn:Car>").await["code"], "validation_failed");
    let query = json!({ "query": "SELECT ?s { ?s a <urn:Vehicle> }", "inferenceLevel": "custom", "format": "csv" });
    assert_eq!(site.call("", "sparql_query", query).await["body"], "s\r\nurn:a\r\n");
}

#[tokio::test]
async fn a_dataset_with_unsaved_writes_cannot_be_disabled() {
    let config = "[datasets.d]\nkind = 'embedded'\nwritable = true\n";
    let site = Site::start(config, &[]).await;
    site.call("", "sparql_update", json!({ "update": "INSERT DATA { <urn:a> <urn:b> 1 }" })).await;
    assert!(!site.reload(&format!("{config}enabled = false")).await);
    assert_eq!(
        site.call("", "sparql_ask", json!({ "query": "ASK { ?s ?p 1 }" })).await["result"],
        true
    );
}

#[tokio::test]
async fn a_client_is_told_that_the_lists_have_changed() {
    struct Listener(tokio::sync::mpsc::UnboundedSender<()>);
    impl rmcp::ClientHandler for Listener {
        async fn on_tool_list_changed(
            &self,
            _: rmcp::service::NotificationContext<rmcp::RoleClient>,
        ) {
            self.0.send(()).unwrap();
        }
    }
    let folder = tempfile::TempDir::new().unwrap();
    let config = folder.path().join("config.toml");
    std::fs::write(&config, "[datasets.d]\nkind = 'embedded'").unwrap();
    let mut command = command();
    command.arg("serve").arg("--config").arg(&config);
    let process = rmcp::transport::TokioChildProcess::new(command).unwrap();
    let pid = process.id().unwrap();
    let (sender, mut changes) = tokio::sync::mpsc::unbounded_channel();
    let client = rmcp::ServiceExt::serve(Listener(sender), process).await.unwrap();
    let before = client.list_all_tools().await.unwrap().len();
    std::fs::write(&config, "[datasets.d]\nkind = 'embedded'\nwritable = true").unwrap();
    crate::harness::process::signal(pid, "HUP");
    eventually("the client was told", async || changes.try_recv().is_ok()).await;
    assert_eq!(client.list_all_tools().await.unwrap().len(), before + 4);
}
