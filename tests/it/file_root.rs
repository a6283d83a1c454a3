//! Which files a caller can name, and the home folder in paths.
#![cfg(unix)]

use std::sync::Arc;

use serde_json::json;
use tempfile::TempDir;

use crate::harness::http::{Site, principal};
use crate::harness::rdf::PREFIXES;
use crate::harness::{Server, assert_mentions, command, text};

#[tokio::test]
async fn a_principal_reaches_no_other_principals_files() {
    let config = format!(
        "files.root = '.'\n[datasets.pay]\nkind = 'embedded'\nfiles = \
         ['pay.ttl']\n[datasets.open]\nkind = 'embedded'\n{}{}",
        principal("admin", "admin = true"),
        principal("reader", "read = ['open']")
    );
    let shapes = format!("{PREFIXES}:S sh:targetNode :a ; sh:class :C .");
    let site = Site::start(&config, &[("pay.ttl", shapes.clone()), ("common.ttl", shapes)]).await;
    let export = site
        .call("admin", "graph_get", json!({ "dataset": "pay", "output_file": "dump.ttl" }))
        .await;
    let path = text(&export, "file_path");
    assert!(path.ends_with("/principals/admin/dump.ttl"));
    let validate = async |who, file: &str| {
        site.call(
            who,
            "validate_shacl",
            json!({ "data_graph": "<urn:a> <urn:b> 1 .", "shapes_graph": file }),
        )
        .await
    };
    for name in ["dump.ttl", "../admin/dump.ttl", "principals/admin/dump.ttl", path] {
        assert_eq!(validate("reader", name).await["success"], false, "{name}");
    }
    for name in ["../admin/dump.ttl", "../../common.ttl", path] {
        let append = json!({ "dataset": "open", "output_file": name, "if_exists": "append" });
        assert_eq!(site.call("reader", "graph_get", append).await["code"], "forbidden", "{name}");
    }
    assert_eq!(validate("admin", "dump.ttl").await["violation_count"], 1);
    assert_eq!(validate("reader", "common.ttl").await["violation_count"], 1);
}

/// A server on the `config.toml` in `folder`, with `home` there as its home folder.
async fn at_home(folder: &Arc<TempDir>, home: &str, config: &str) -> Server {
    std::fs::write(folder.path().join("config.toml"), config).unwrap();
    std::fs::create_dir_all(folder.path().join(home)).unwrap();
    let mut command = command();
    command.args(["serve", "--config", "config.toml"]).env("HOME", folder.path().join(home));
    Server::launch(command, folder.clone()).await
}

#[tokio::test]
async fn the_home_folder_and_what_holds_it_are_no_default_root() {
    for home in [".", "user"] {
        let server = at_home(&Arc::new(TempDir::new().unwrap()), home, "").await;
        let arguments =
            json!({ "data_graph": "<urn:a> <urn:b> 1 .", "shapes_graph": "config.toml" });
        assert_mentions(
            &server.fails("forbidden", "validate_shacl", arguments).await,
            "hint",
            "files.root",
        );
    }
}

const AT_HOME: &str =
    "files.root = '~/out'\n[datasets.d]\nkind = 'embedded'\nwritable = true\npersist = '~/d.nq'";

#[tokio::test]
async fn a_tilde_is_the_home_folder() {
    let server = at_home(&Arc::new(TempDir::new().unwrap()), "user", AT_HOME).await;
    server.update("INSERT DATA { :a :p 1 }").await;
    server.ok("graph_get", json!({ "output_file": "a.nt" })).await;
    assert_eq!(
        ["user/d.nq", "user/out/a.nt", "~"].map(|name| server.path(name).exists()),
        [true, true, false]
    );
}

#[tokio::test]
async fn what_was_persisted_in_a_folder_called_tilde_moves_home() {
    let folder = Arc::new(TempDir::new().unwrap());
    std::fs::create_dir(folder.path().join("~")).unwrap();
    std::fs::write(folder.path().join("~/d.nq"), "<urn:a> <urn:b> <urn:c> .\n").unwrap();
    let server = at_home(&folder, "user", AT_HOME).await;
    assert_eq!(server.column("SELECT ?o { ?s ?p ?o }").await, ["urn:c"]);
    assert!(server.path("user/d.nq").exists());
}

#[tokio::test]
async fn a_graph_is_filled_from_a_file_under_the_root_and_from_no_other() {
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    std::io::Write::write_all(&mut packed, b"\xEF\xBB\xBF<urn:a> <urn:p> 2 .\r\n").unwrap();
    let files = [
        ("in/a.ttl", b"<urn:a> <urn:p> 1 .".to_vec()),
        ("in/b.ttl.gz", packed.finish().unwrap()),
        ("in/more/c.jsonld", br#"{ "@context": "terms.json", "@id": "urn:a", "p": 3 }"#.to_vec()),
        ("in/more/terms.json", br#"{ "@context": { "p": "urn:p" } }"#.to_vec()),
        ("in/empty.ttl", Vec::new()),
        ("in/.env", b"KEY=secret".to_vec()),
        ("outside.ttl", b"<urn:a> <urn:p> 4 .".to_vec()),
    ];
    let config = "files.root = 'in'\n[datasets.d]\nkind = 'embedded'\nwritable = true";
    let server = Server::with_files(config, &files).await;
    let from = |file| json!({ "graph_uri": "http://example.org/graphs/g", "source_file": file });
    assert_eq!(server.ok("graph_put", from("a.ttl")).await["triple_count"], 1);
    server.ok("graph_post", from("b.ttl.gz")).await;
    server.ok("graph_post", from("more/c.jsonld")).await;
    for (file, code) in [
        ("empty.ttl", "invalid_argument"),
        ("missing.ttl", "not_found"),
        (".env", "forbidden"),
        ("../outside.ttl", "forbidden"),
    ] {
        server.fails(code, "graph_put", from(file)).await;
    }
    assert_eq!(server.column("SELECT ?o { ?s ?p ?o } ORDER BY ?o").await, ["1", "2", "3"]);
}
