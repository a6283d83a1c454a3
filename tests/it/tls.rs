//! `http.tls`.
#![cfg(unix)]

use std::time::Duration;

use reqwest::{Certificate, Client};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::net::TcpStream;
use tokio::process::Command;

use crate::harness::certificates::Authority;
use crate::harness::http::{Site, principal};
use crate::harness::script::{RESULTS_JSON, Reply, Script};
use crate::harness::{assert_mentions, check_in, eventually};

const TLS: &str = "http.tls = { cert = 'cert.pem', key = 'key.pem' }\n";
const DATASET: &str = "[datasets.d]\nkind = 'embedded'\n";

/// A client that trusts only this root, and makes a handshake for each request.
fn client(root_pem: &str) -> Client {
    Client::builder()
        .no_proxy()
        .tls_built_in_root_certs(false)
        .add_root_certificate(Certificate::from_pem(root_pem.as_bytes()).unwrap())
        .pool_max_idle_per_host(0)
        .timeout(Duration::from_secs(8))
        .build()
        .unwrap()
}

async fn start(authority: &Authority, config: &str) -> Site {
    let mut site = Site::start(config, &authority.issue().files()).await;
    site.client = client(&authority.root_pem());
    site
}

async fn is_trusted(site: &Site, root_pem: &str) -> bool {
    client(root_pem).get(format!("{}/healthz", site.url)).send().await.is_ok()
}

#[tokio::test]
async fn calls_pass_over_tls_and_other_clients_hold_nobody_up() {
    let site = start(&Authority::new(), &format!("{TLS}{DATASET}")).await;
    let address = site.url.strip_prefix("https://").unwrap();
    let _silent = TcpStream::connect(address).await.unwrap();

    let plain = site.client.post(format!("http://{address}/mcp")).body("{}").send().await.unwrap();
    assert_eq!(plain.status(), 400);
    assert_mentions(&plain.text().await.unwrap().parse().unwrap(), "error", "https://");

    let answer = site.call("", "sparql_ask", json!({ "query": "ASK {}" })).await;
    assert_eq!(answer["success"], true, "{answer}");
    let description = site.get("", "/sparql").await.text().await.unwrap();
    assert!(description.contains(&format!("{}/sparql", site.url)), "{description}");
}

#[tokio::test]
async fn an_answer_that_breaks_midway_does_not_look_whole() {
    let store = Script::always(Reply::Stream {
        media_type: RESULTS_JSON,
        head: r#"{"head":{"vars":["x"]},"results":{"bindings":["#.into(),
        piece: r#"{"x":{"type":"literal","value":"one of a great many rows"}},"#.repeat(100),
        times: 200,
    })
    .await;
    let config = format!("{TLS}datasets.d.url = '{}'", store.url);
    let site = start(&Authority::new(), &config).await;
    let response = site.get("", "/sparql?query=SELECT%20?x%7B%7D").await;
    assert_eq!(response.status(), 200);
    let error = response.bytes().await.unwrap_err();
    assert!(!error.is_timeout(), "{error}");
}

#[tokio::test]
async fn discovery_says_https() {
    let issuer = Script::always(Reply::json("{}")).await;
    let oauth = format!("issuer = 'i', audience = 'api://graphs', jwks_url = '{}'", issuer.url);
    let site = start(&Authority::new(), &format!("{TLS}http.oauth = {{ {oauth} }}")).await;
    let refusal = site.post("tools/list", json!({})).send().await.unwrap();
    let challenge = refusal.headers()["www-authenticate"].to_str().unwrap();
    assert!(challenge.contains("resource_metadata=\"https://127.0.0.1:"), "{challenge}");
    let metadata = site.get("", "/.well-known/oauth-protected-resource").await;
    let metadata: Value = metadata.text().await.unwrap().parse().unwrap();
    assert_eq!(metadata["resource"], format!("{}/mcp", site.url));
}

#[tokio::test]
async fn a_reload_takes_a_good_certificate_and_never_changes_the_scheme() {
    let [old, new] = [Authority::new(), Authority::new()];
    let config = format!("{TLS}{DATASET}");
    let site = start(&old, &config).await;
    let renewed = new.issue();

    std::fs::write(site.folder.path().join("cert.pem"), &renewed.chain).unwrap();
    assert!(!site.reload(&config).await);
    assert!(!site.reload(DATASET).await);
    assert!(site.log().contains("takes a restart"));
    assert!(is_trusted(&site, &old.root_pem()).await);

    renewed.write_to(&site.folder);
    assert!(site.reload(&config).await);
    assert!(is_trusted(&site, &new.root_pem()).await);
    assert!(!is_trusted(&site, &old.root_pem()).await);

    let plain = Site::start(DATASET, &renewed.files()).await;
    assert!(!plain.reload(&config).await);
}

#[tokio::test]
async fn a_stop_does_not_wait_for_a_handshake() {
    let mut site = start(&Authority::new(), &format!("{TLS}{DATASET}")).await;
    let _silent = TcpStream::connect(site.url.trim_start_matches("https://")).await.unwrap();
    assert_eq!(site.get("", "/healthz").await.status(), 200);
    site.signal("TERM");
    let ended = tokio::time::timeout(Duration::from_secs(8), site.process.wait()).await;
    assert!(ended.unwrap().unwrap().success());
}

#[tokio::test]
async fn check_says_what_is_wrong_with_the_files_and_quotes_no_key() {
    let authority = Authority::new();
    let own = authority.issue();
    let folder = TempDir::new().unwrap();
    own.write_to(&folder);
    let key_line = own.key.lines().nth(1).unwrap();
    for (name, content) in [
        ("other.pem", authority.issue().key),
        ("locked.pem", own.key.replace("PRIVATE KEY", "ENCRYPTED PRIVATE KEY")),
        ("cut.pem", own.key[..100].to_owned()),
        ("one-line.pem", own.key.replace('\n', " ")),
        ("empty.pem", String::new()),
        ("windows.pem", format!("\u{FEFF}{}{}", own.key, own.chain).replace('\n', "\r\n")),
    ] {
        std::fs::write(folder.path().join(name), content).unwrap();
    }
    for (cert, key, words) in [
        ("cert.pem", "key.pem", "its key match"),
        ("windows.pem", "windows.pem", "its key match"),
        ("cert.pem", "other.pem", "is not the key of the first certificate"),
        ("cert.pem", "locked.pem", "is encrypted"),
        ("cert.pem", "cut.pem", "is damaged"),
        ("cert.pem", "one-line.pem", "is damaged"),
        ("cert.pem", "empty.pem", "holds no private key"),
        ("cert.pem", "cert.pem", "holds a certificate and no private key"),
        ("cert.pem", &own.key, "and not its text"),
        ("key.pem", "cert.pem", "Swap `cert` and `key`"),
        ("empty.pem", "key.pem", "holds no certificate"),
        ("missing.pem", "key.pem", "`http.tls.cert`: cannot read"),
    ] {
        let config = format!("http.tls = {{ cert = {cert:?}, key = {key:?} }}\n{DATASET}");
        let (has_passed, output) = check_in(&folder, &config, &[]).await;
        assert!(output.contains(words), "{words}: {output}");
        assert_eq!(has_passed, words == "its key match", "{output}");
        assert!(!output.contains(key_line), "{output}");
    }
}

#[tokio::test]
async fn not_even_an_administrator_reaches_the_key() {
    let admin = principal("admin", "admin = true");
    let site = start(&Authority::new(), &format!("files.root = '.'\n{TLS}{DATASET}{admin}")).await;
    let arguments = json!({ "data_graph": "<urn:a> <urn:b> 1 .", "shapes_graph": "key.pem" });
    let result = site.call("admin", "validate_shacl", arguments).await;
    assert_mentions(&result, "error", "holds a secret");

    // Without principals, a caller writes in the root itself.
    let site = start(&Authority::new(), &format!("files.root = '.'\n{TLS}{DATASET}")).await;
    for name in ["key.pem", "cert.pem"] {
        let export = json!({ "output_file": name, "if_exists": "append" });
        let result = site.call("", "graph_get", export).await;
        assert_mentions(&result, "error", "a file that the configuration names");
    }
}

#[tokio::test]
#[ignore = "needs openssl"]
async fn keys_in_the_older_formats_work_unless_they_are_encrypted() {
    let config = format!("{TLS}{DATASET}");
    let site = start(&Authority::new(), &config).await;
    let openssl = async |arguments: &str| {
        let mut command = Command::new("openssl");
        command.args(arguments.split(' ')).current_dir(&site.folder);
        let output = command.output().await.unwrap();
        assert!(output.status.success(), "{output:?}");
    };
    let read = |name| std::fs::read_to_string(site.folder.path().join(name)).unwrap();
    for (generation, label) in [
        ("ecparam -name secp384r1 -genkey -out key.pem", "BEGIN EC PRIVATE KEY"),
        ("genrsa -traditional -out key.pem 2048", "BEGIN RSA PRIVATE KEY"),
    ] {
        openssl(generation).await;
        assert!(read("key.pem").contains(label));
        openssl(
            "req -x509 -key key.pem -out cert.pem -subj /CN=test -addext \
             subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
        )
        .await;
        assert!(site.reload(&config).await, "{}", site.log());
        assert!(is_trusted(&site, &read("cert.pem")).await, "{label}");
    }
    openssl("genrsa -traditional -aes128 -passout pass:phrase -out key.pem 2048").await;
    assert!(!site.reload(&config).await);
    eventually("the reason was logged", async || site.log().contains("is encrypted")).await;
}
