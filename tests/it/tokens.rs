//! `token_file`, and `monitor`.
#![cfg(unix)]

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::harness::http::{Site, principal};
use crate::harness::{assert_mentions, check_in, each};

const DATASETS: &str =
    "[datasets.open]\nkind = 'embedded'\n[datasets.pay]\nkind = 'embedded'\nadmin_only = true\n";

#[tokio::test]
async fn a_reload_reads_a_token_file_again() {
    let config =
        format!("files.root = '.'\n{DATASETS}[principals.p]\ntoken_file = 'token'\nadmin = true");
    let site = Site::start(&config, &[("token", "\u{FEFF} secret-of-old\r\n".into())]).await;
    let status = async |who| site.get(who, "/status").await.status();
    let write_token = |text| std::fs::write(site.folder.path().join("token"), text).unwrap();
    assert_eq!(status("old").await, 200);

    write_token("");
    assert!(!site.reload(&config).await);
    assert_eq!(status("old").await, 200);

    write_token("secret-of-new\n");
    assert!(site.reload(&config).await);
    assert_eq!(status("old").await, 401);
    assert_eq!(status("new").await, 200);

    let arguments = json!({ "data_graph": "<urn:a> <urn:b> 1 .", "shapes_graph": "token" });
    let result = site.call("new", "validate_shacl", arguments).await;
    assert_mentions(&result, "error", "holds a secret");
    assert!(!site.log().contains("secret-of"));
}

#[tokio::test]
async fn a_principal_that_cannot_log_in_is_refused_without_its_token() {
    let folder = TempDir::new().unwrap();
    for (name, content) in [("token", "hunter2\n"), ("blank", " \n"), ("two", "hunter2\nmore")] {
        std::fs::write(folder.path().join(name), content).unwrap();
    }
    for (keys, words) in [
        ("token_file = 'blank'", "`principals.p.token_file` names an empty file"),
        ("token_file = 'hunter2'", "names a file that cannot be read"),
        ("token_file = 'two'", "just the token"),
        ("token_file = 'token'\ntoken_env = 'TOKEN'", "both `token_env` and `token_file`"),
        ("token_file = 'token'\n[principals.q]\ntoken_env = 'TOKEN'", "have the same token"),
        ("groups = ['staff']", "`principals.p.groups` needs `http.oauth`"),
        ("monitor = true", "needs a `token_env`"),
        ("token_file = 'token'\n[principals.'subject:q']", "may not start with `subject:`"),
    ] {
        let config = format!("{DATASETS}[principals.p]\n{keys}");
        let (has_passed, output) = check_in(&folder, &config, &[("TOKEN", "hunter2")]).await;
        assert!(!has_passed, "{keys}");
        assert!(output.contains(words), "{keys}: {output}");
        assert!(!output.contains("hunter2"), "{output}");
    }
}

#[tokio::test]
async fn a_monitor_sees_status_and_metrics_and_nothing_else() {
    let config = [
        DATASETS,
        &principal("nobody", "monitor = true"),
        &principal("bot", "monitor = true\nbot = true"),
        &principal("writer", "monitor = true\nread = ['open']"),
        &principal("reader", "read = ['*']"),
    ];
    let site = Site::start(&config.concat(), &[]).await;
    for (who, names) in [("nobody", &["open", "pay"][..]), ("bot", &["open"])] {
        let status: Value = site.get(who, "/status").await.text().await.unwrap().parse().unwrap();
        assert_eq!(each(&status["datasets"], "name"), names);
        let metrics = site.get(who, "/metrics").await.text().await.unwrap();
        assert_eq!(metrics.matches("sparqlmux_dataset_up{").count(), names.len(), "{metrics}");
    }
    assert_eq!(site.get("reader", "/metrics").await.status(), 403);

    assert_eq!(site.rpc("nobody", "tools/list", json!({})).await["result"]["tools"], json!([]));
    for tool in ["dataset_list", "validate_shacl", "sparql_ask"] {
        assert_eq!(site.call("nobody", tool, json!({})).await["code"], "forbidden", "{tool}");
    }
    let listed = site.call("writer", "dataset_list", json!({})).await;
    assert_eq!(each(&listed["datasets"], "name"), ["open"]);
}
