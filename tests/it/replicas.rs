//! Two replicas, with a real Redis between them.

use futures_util::future::join_all;
use serde_json::json;
use tempfile::TempDir;

use crate::harness::certificates::Authority;
use crate::harness::http::Site;
use crate::harness::process::{Oxigraph, free_port, installed, listening, redis, signal};
use crate::harness::rdf::PREFIXES;
use crate::harness::{check_in, each, eventually};

#[tokio::test]
#[ignore = "needs real stores"]
async fn a_write_through_one_replica_is_read_through_the_other() {
    let (store, port, folder) =
        (Oxigraph::start("d", free_port()).await, free_port(), TempDir::new().unwrap());
    let mut server = redis(port, &folder).await;
    let config = format!(
        "cluster.redis_url = 'redis://127.0.0.1:{port}/'\n{}",
        store.store.table("writable = true\ncache_ttl_s = 3600")
    );
    let sites = [Site::start(&config, &[]).await, Site::start(&config, &[]).await];
    let read = async |site: &Site| {
        site.call("", "sparql_select", json!({ "query": "SELECT * { ?s ?p ?o }" })).await
    };
    let warm = async || {
        eventually("both replicas cached", async || {
            read(&sites[0]).await["cached"] == true && read(&sites[1]).await["cached"] == true
        })
        .await
    };
    let mut written = 0;
    let mut write = async |site: &Site| {
        written += 1;
        assert_eq!(
            site.call(
                "",
                "sparql_update",
                json!({ "update": format!("INSERT DATA {{ <urn:a> a <urn:c{written}> }}") })
            )
            .await["success"],
            true
        );
        written
    };
    for round in 0..10 {
        warm().await;
        let (count, other) = (write(&sites[round % 2]).await, &sites[1 - round % 2]);
        assert_eq!(read(other).await["count"], count);
        assert_eq!(
            other.call("", "dataset_schema", json!({})).await["classes"].as_array().unwrap().len(),
            count
        );
    }

    // Redis comes back from a snapshot that is older than the last write, which the second replica
    // never saw.
    warm().await;
    let mut link = redis::Client::open(format!("redis://127.0.0.1:{port}/"))
        .unwrap()
        .get_multiplexed_async_connection()
        .await
        .unwrap();
    redis::cmd("SAVE").exec_async(&mut link).await.unwrap();
    let count = write(&sites[0]).await;
    server.kill().await.unwrap();
    server = redis(port, &folder).await;
    assert_eq!(read(&sites[1]).await["count"], count);

    for outage in ["STOP", "KILL"] {
        warm().await;
        signal(server.id().unwrap(), outage);
        for _ in 0..2 {
            let (count, result) = (write(&sites[0]).await, read(&sites[1]).await);
            assert!(result["count"] == count && read(&sites[1]).await["cached"] == false);
        }
        server.kill().await.unwrap();
        server = redis(port, &TempDir::new().unwrap()).await;
    }
    warm().await;
    let count = write(&sites[1]).await;
    assert_eq!(read(&sites[0]).await["count"], count);
}

#[tokio::test]
#[ignore = "needs real stores"]
async fn a_redis_that_refuses_is_not_just_down() {
    for (settings, cause) in
        [(["--requirepass", "other"], "password"), (["--replicaof", "127.0.0.1 1"], "read-only")]
    {
        let port = free_port();
        let folder = TempDir::new().unwrap();
        let mut command = installed("SPARQLMUX_REDIS_PROGRAM");
        command.args([
            "--bind",
            "127.0.0.1",
            "--port",
            &port.to_string(),
            "--save",
            "",
            settings[0],
        ]);
        command.args(settings[1].split(' ')).current_dir(&folder);
        let _redis = listening(command, port).await;
        let password = if cause == "password" { ":wrong@" } else { "" };
        let config = format!(
            "cluster.redis_url = 'redis://{password}127.0.0.1:{port}/'\n[datasets.d]\nkind = \
             'embedded'"
        );
        let status = Site::start(&config, &[]).await.get("", "/status").await.text().await.unwrap();
        assert!(status.contains(cause), "{status}");
    }
}

/// Two replicas in front of one new Oxigraph, with these settings.
async fn two_replicas(store: &Oxigraph, redis_port: u16, settings: &str) -> [Site; 2] {
    let table = store.store.table(&format!("writable = true\ncache_ttl_s = 3600\n{settings}"));
    let config = format!("cluster.redis_url = 'redis://127.0.0.1:{redis_port}/'\n{table}");
    [Site::start(&config, &[]).await, Site::start(&config, &[]).await]
}

#[tokio::test]
#[ignore = "needs real stores"]
async fn a_replica_keeps_unrelated_answers_only_over_its_own_writes() {
    let store = Oxigraph::start("d", free_port()).await;
    let port = free_port();
    let folder = TempDir::new().unwrap();
    let _redis = redis(port, &folder).await;
    let sites = two_replicas(&store, port, "").await;
    let is_cached = async || {
        let query = json!({ "query": "SELECT (COUNT(*) AS ?n) { ?s <urn:p> ?o }" });
        sites[0].call("", "sparql_select", query).await["cached"] == true
    };
    for (writers, is_kept) in [(&[0][..], true), (&[1], false), (&[1, 0], false)] {
        eventually("it was cached", is_cached).await;
        for writer in writers {
            let update = json!({ "update": "INSERT DATA { <urn:a> <urn:unrelated> 1 }" });
            sites[*writer].call("", "sparql_update", update).await;
        }
        assert_eq!(is_cached().await, is_kept, "{writers:?}");
    }
}

#[tokio::test]
#[ignore = "needs real stores"]
async fn validated_writes_run_one_at_a_time_across_replicas() {
    let store = Oxigraph::start("d", free_port()).await;
    let shapes = ":S sh:targetSubjectsOf :owner ; sh:property [ sh:path :owner ; sh:maxCount 1 ] .";
    store.store.load(None, &format!("{PREFIXES}{shapes}")).await;
    let port = free_port();
    let folder = TempDir::new().unwrap();
    let mut server = redis(port, &folder).await;
    let sites = two_replicas(&store, port, "validate_writes = true").await;
    let claim = async |thing: usize, owner: usize| {
        let update = format!("INSERT DATA {{ <urn:t{thing}> <http://example.org/owner> {owner} }}");
        sites[owner % 2].call("", "sparql_update", json!({ "update": update })).await
    };
    for thing in 0..20 {
        let results = json!(join_all((0..4).map(|owner| claim(thing, owner))).await);
        let mut codes = each(&results, "code");
        codes.sort();
        assert_eq!(codes, ["null", "validation_failed", "validation_failed", "validation_failed"]);
    }
    server.kill().await.unwrap();
    let refusal = claim(99, 0).await;
    assert_eq!(json!([refusal["code"], refusal["outcome"]]), json!(["unreachable", "unchanged"]));
}

#[tokio::test]
#[ignore = "needs real stores"]
async fn redis_over_tls_needs_a_trusted_certificate() {
    let authority = Authority::new();
    let folder = TempDir::new().unwrap();
    authority.issue().write_to(&folder);
    let root = folder.path().join("root.pem");
    std::fs::write(&root, authority.root_pem()).unwrap();
    let port = free_port();
    let mut command = installed("SPARQLMUX_REDIS_PROGRAM");
    command.args(["--bind", "127.0.0.1", "--port", "0", "--tls-port", &port.to_string()]);
    command.args(["--tls-cert-file", "cert.pem", "--tls-key-file", "key.pem"]);
    command.args(["--tls-auth-clients", "no", "--requirepass", "hunter2", "--save", ""]);
    command.current_dir(&folder);
    let _redis = listening(command, port).await;

    let config = |ending| {
        let url = format!("rediss://:hunter2@127.0.0.1:{port}/{ending}");
        format!("cluster.redis_url = '{url}'\n[datasets.d]\nkind = 'embedded'")
    };
    let trust = [("SSL_CERT_FILE", root.to_str().unwrap())];
    for (ending, variables, words) in [
        ("", &trust[..], "Redis is up."),
        ("", &[], "Redis has a certificate that is not trusted (UnknownIssuer)"),
        ("#insecure", &[], "may not end in `#insecure`"),
    ] {
        let (_, output) = check_in(&folder, &config(ending), variables).await;
        assert!(output.contains(words), "{output}");
        assert!(!output.contains("hunter2"), "{output}");
    }
    let site = Site::start(&config(""), &[]).await;
    let status = site.get("", "/status").await.text().await.unwrap();
    assert!(status.contains("not trusted"), "{status}");
}
