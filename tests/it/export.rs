//! Graphs as lists, pages and files.

use serde_json::json;

use crate::harness::script::{Reply, Script};
use crate::harness::{Server, assert_mentions, rdf, text};

const GRAPH: &str = ":a :p ( 1 2 [ :q 'x' ] ), 'b', 'c' .";

#[tokio::test]
async fn graphs_are_listed_by_iri_and_read_in_pages() {
    let server =
        Server::embedded(&format!(":z {{ {GRAPH} }} :y {{ :a :p 1 }} :d :p 1 ."), "").await;
    let pages = server.pages("graph_list", json!({ "limit": 1 })).await;
    assert_eq!(pages[0]["graphs"], json!([{ "uri": "http://example.org/y", "triple_count": 1 }]));
    assert_eq!((pages.len(), &pages[1]["graphs"][0]["triple_count"]), (2, &json!(10)));
    let pages = server
        .pages("graph_get", json!({ "graph_uri": "<http://example.org/z>", "limit": 3 }))
        .await;
    rdf::assert_same(
        &rdf::turtle(&pages.iter().map(|page| text(page, "content")).collect::<String>()),
        &rdf::turtle(GRAPH),
    );
    assert_mentions(
        &server.ok("graph_get", json!({ "graph_uri": "urn:none" })).await,
        "warning",
        "does not exist",
    );
}

#[tokio::test]
async fn an_export_appends_and_is_bound_by_neither_budget_nor_max_rows() {
    let data = format!("{GRAPH}{}", crate::paging::items(100));
    let server = Server::embedded(
        &format!(":g {{ {data} }}"),
        "[limits]\nmax_rows = 5\nmax_bytes = 1024\n[files]\nroot = 'out'",
    )
    .await;
    for (file, limit, calls) in [("whole.ttl", 1000, 1), ("deep/paged.NT", 4, 78)] {
        let pages = server
            .pages(
                "graph_get",
                json!({ "graph_uri": "http://example.org/g", "output_file": file, "limit": limit }),
            )
            .await;
        assert_eq!(pages.len(), calls);
        assert!(text(&pages[0], "file_path").ends_with(&format!("out/{file}")));
        rdf::assert_same(
            &rdf::turtle(&std::fs::read_to_string(text(&pages[0], "file_path")).unwrap()),
            &rdf::turtle(&data),
        );
    }
}

#[cfg(unix)]
#[tokio::test]
async fn no_export_leaves_the_root_or_lands_on_a_configured_file() {
    let config =
        "[files]\nroot = 'root'\n[datasets.d]\nkind = 'embedded'\nfiles = ['root/data.ttl']";
    let original = "<urn:a> <urn:b> <urn:c> .";
    let server =
        Server::with_files(config, &[("root/data.ttl", original), ("outside/x.ttl", "")]).await;
    for (target, link) in [
        ("outside", "root/door"),
        ("outside/x.ttl", "root/x.ttl"),
        ("outside/new.ttl", "root/dangling.ttl"),
        ("root/data.ttl", "root/alias.ttl"),
    ] {
        std::os::unix::fs::symlink(server.path(target), server.path(link)).unwrap();
    }
    std::fs::hard_link(server.path("root/data.ttl"), server.path("root/twin.ttl")).unwrap();
    let absolute = server.path("outside/y.ttl");
    for file in [
        "../outside/y.ttl",
        "new/../../outside/y.ttl",
        absolute.to_str().unwrap(),
        "door/y.ttl",
        "x.ttl",
        "dangling.ttl",
        "data.ttl",
        "./alias.ttl",
        "twin.ttl",
    ] {
        server.fails("forbidden", "graph_get", json!({ "output_file": file })).await;
    }
    server.fails("invalid_argument", "graph_get", json!({ "output_file": "run.sh" })).await;
    assert_eq!(std::fs::read_dir(server.path("outside")).unwrap().count(), 1);
    assert_eq!(
        ["outside/x.ttl", "root/data.ttl"]
            .map(|file| std::fs::read_to_string(server.path(file)).unwrap()),
        ["", original]
    );
}

#[tokio::test]
async fn an_export_that_the_store_cut_silently_writes_nothing() {
    let store = Script::start(|request, _| {
        let uri = json!({ "type": "uri", "value": "urn:a" });
        let row = if request.query().contains("COUNT") {
            json!({ "n": { "type": "literal", "value": "2" } })
        } else {
            json!({ "s": uri, "p": uri, "o": uri })
        };
        Reply::json(json!({ "head": { "vars": [] }, "results": { "bindings": [row] } }))
    })
    .await;
    let server = store.server("").await;
    assert_mentions(
        &server
            .fails(
                "store_error",
                "graph_get",
                json!({ "graph_uri": "urn:g", "output_file": "a.nt" }),
            )
            .await,
        "error",
        "has 2 triples",
    );
    assert!(!server.path("a.nt").exists());
}

#[tokio::test]
async fn an_export_is_whole_and_lands_on_no_content_unless_told_to() {
    let server = Server::embedded(&crate::paging::items(500), "writable = true").await;
    let to = |if_exists: Option<&str>| json!({ "output_file": "all.nt", "if_exists": if_exists });
    let exported = || rdf::turtle(&std::fs::read_to_string(server.path("all.nt")).unwrap()).len();
    assert_eq!(server.ok("graph_get", to(None)).await["has_more"], false);
    assert_eq!(exported(), 1500);
    server.update("DELETE WHERE { ?s :label ?o } ; INSERT DATA { :new :n 0 }").await;
    assert_eq!(server.fails("conflict", "graph_get", to(None)).await["statusCode"], 409);
    assert_eq!(exported(), 1500);
    server.ok("graph_get", to(Some("append"))).await;
    assert_eq!(exported(), 1501);
    server.ok("graph_get", to(Some("replace"))).await;
    assert_eq!(exported(), 1001);
    let typo = json!({ "graph_uri": "urn:typo", "output_file": "all.nt", "if_exists": "replace" });
    server.fails("not_found", "graph_get", typo).await;
    assert_eq!(exported(), 1001);
}

#[tokio::test]
async fn blank_nodes_of_other_data_under_the_same_name_stay_apart() {
    let first = Server::embedded(":a :home [ :in :Oslo ] .", "").await;
    let append = json!({ "output_file": "both.nt", "if_exists": "append" });
    first.ok("graph_get", append.clone()).await;
    std::fs::write(first.path("d.trig"), format!("{}:b :home [ :in :Rome ] .", rdf::PREFIXES))
        .unwrap();
    Server::open(first.folder.clone()).await.ok("graph_get", append).await;
    let both = rdf::turtle(&std::fs::read_to_string(first.path("both.nt")).unwrap());
    rdf::assert_same(&both, &rdf::turtle(":a :home [ :in :Oslo ] . :b :home [ :in :Rome ] ."));
}
