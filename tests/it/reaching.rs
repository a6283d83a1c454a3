//! The ways in which stores take requests and give answers, and the keys that reach them.

use std::sync::Arc;

use serde_json::json;
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::rustls::{ServerConfig, pki_types::PrivateKeyDer};
use tokio_util::task::AbortOnDropHandle;

use crate::harness::script::{Reply, Script};
use crate::harness::{Server, assert_mentions, rdf, text};

const SELECT: &str = "SELECT ?x { ?x ?p ?o }";
const CONSTRUCT: &str = "CONSTRUCT WHERE { ?s ?p ?o }";

#[tokio::test]
async fn a_store_that_takes_only_get_is_asked_so() {
    let refusal = || Reply::new(405, "text/plain", "Use GET");
    let store = Script::start(
        move |request, _| if request.method == "GET" { Reply::rows([1]) } else { refusal() },
    )
    .await;
    assert_eq!(store.server("").await.column(SELECT).await, ["1"]);
}

#[tokio::test]
async fn turtle_is_read_with_a_byte_order_mark_and_as_plain_text() {
    for (media_type, mark) in [("text/turtle", "\u{FEFF}"), ("text/plain", "")] {
        let store = Script::always(Reply::new(
            200,
            media_type,
            format!("{mark}@prefix v: <urn:> . v:a v:b 1 ."),
        ))
        .await;
        assert_eq!(
            store.server("").await.ok("sparql_construct", json!({ "query": CONSTRUCT })).await["triple_count"],
            1
        );
    }
}

#[tokio::test]
async fn triples_that_only_a_closed_connection_ends_are_not_taken_for_whole() {
    let unframed = |media_type: &str, body: &str| {
        Reply::Raw(format!("HTTP/1.0 200 OK\r\nContent-Type: {media_type}\r\n\r\n{body}"))
    };
    let lines = unframed("application/n-triples", "<urn:a> <urn:b> <urn:c> .\n");
    let store = Script::always(lines.clone()).await;
    store
        .server("")
        .await
        .fails("store_error", "sparql_construct", json!({ "query": CONSTRUCT }))
        .await;

    let closed = unframed("application/ld+json", r#"{ "@id": "urn:a", "urn:b": [1, 2] }"#);
    let store = Script::start(move |request, _| {
        if request.headers["accept"].starts_with("application/n-triples") {
            lines.clone()
        } else {
            closed.clone()
        }
    })
    .await;
    assert_eq!(
        store.server("").await.ok("sparql_construct", json!({ "query": CONSTRUCT })).await["triple_count"],
        2
    );
}

#[tokio::test]
async fn an_iri_with_a_space_is_given_as_stored() {
    let iri = "http://example.org/annual report.pdf";
    let store = Script::start(move |request, _| {
        let row = json!({ "x": { "type": "uri", "value": iri } });
        match request.query().contains("CONSTRUCT") {
            true => {
                Reply::new(200, "application/n-triples", format!("<urn:a> <urn:b> <{iri}> .\n"))
            }
            false => {
                Reply::json(json!({ "head": { "vars": ["x"] }, "results": { "bindings": [row] } }))
            }
        }
    })
    .await;
    let server = store.server("").await;
    assert_eq!(server.column(SELECT).await, [iri]);
    let graph = server.ok("sparql_construct", json!({ "query": CONSTRUCT })).await;
    assert_mentions(&graph, "graph", "annual\\u0020report");
    let as_json = json!({ "query": CONSTRUCT, "rdf_format": "json-ld" });
    assert_mentions(&server.fails("unsupported", "sparql_construct", as_json).await, "error", iri);
}

#[tokio::test]
async fn a_form_names_its_charset_only_where_the_text_needs_it() {
    let store = Script::always(Reply::new(204, "text/plain", "")).await;
    let server = store.server("writable = true").await;
    for word in ["Sao Tome", "São Tomé"] {
        server.update(&format!("INSERT DATA {{ :a :name '{word}' }}")).await;
    }
    let names_charset = |number: usize| {
        store.requests()[number].headers["content-type"].to_lowercase().contains("charset=utf-8")
    };
    assert_eq!([0, 1].map(names_charset), [false, true]);
}

#[tokio::test]
async fn language_tags_keep_their_case_on_the_way_to_a_store() {
    let store = Script::always(Reply::new(204, "text/plain", "")).await;
    let server = store.server("kind = 'fuseki'\nwritable = true").await;
    let json_ld = r#"{ "@id": "urn:a", "urn:b": { "@value": "trem", "@language": "pt-BR" } }"#;
    for content in ["<urn:a> <urn:b> 'trem'@pt-BR .", json_ld] {
        server.ok("graph_post", json!({ "graph_uri": "urn:g", "content": content })).await;
        assert_eq!(store.requests().pop().unwrap().body, "<urn:a> <urn:b> \"trem\"@pt-BR .\n");
    }
}

#[tokio::test]
async fn a_reply_that_does_not_confirm_a_write_is_an_error() {
    let late = r#"[{"type":"Commit"}]{"code":"TimeLimitExceededException","detailedMessage":"Operation terminated"}"#;
    for (reply, code) in [
        (
            Reply::new(200, "text/html", "<html><form>Sign in to continue</form></html>"),
            "store_error",
        ),
        (Reply::new(200, "application/json", late), "timeout"),
        (Reply::new(303, "text/plain", "").header("Location", "/done"), "store_error"),
    ] {
        let store = Script::always(reply).await;
        let server = store.server("writable = true").await;
        let error = server
            .fails(code, "sparql_update", json!({ "update": "INSERT DATA { <urn:a> <urn:b> 1 }" }))
            .await;
        assert_eq!(error["outcome"], "unknown");
    }
}

#[tokio::test]
async fn digest_is_found_however_it_is_offered() {
    for challenge in [
        r#"Basic realm="db", Digest realm="db", nonce="n1", qop="auth""#,
        r#"digest realm="db", nonce="n1", qop="auth""#,
        r#"Digest realm="db", nonce="n1", qop="auth", algorithm=md5"#,
    ] {
        let store = Script::start(move |request, _| match request.headers.get("authorization") {
            Some(answer) if answer.starts_with("Digest ") && answer.contains("n1") => {
                Reply::rows([1])
            }
            _ => Reply::new(401, "text/plain", "").header("WWW-Authenticate", challenge),
        })
        .await;
        let server = store
            .server("auth = { type = 'digest', username = 'u', password_env = 'STORE_SECRET' }")
            .await;
        assert_eq!(server.column(SELECT).await, ["1"], "{challenge}");
    }
}

#[tokio::test]
async fn a_short_parameter_of_the_url_is_no_secret() {
    let store = Script::always(Reply::new(400, "text/plain", "a bad variable")).await;
    let server = Server::start(&format!("[datasets.d]\nurl = '{}/?keyspace=a'", store.url)).await;
    assert_mentions(
        &server.fails("store_error", "sparql_select", json!({ "query": SELECT })).await,
        "error",
        "a bad variable",
    );
}

#[tokio::test]
async fn a_union_default_graph_needs_a_kind_that_has_one() {
    let store = Script::always(Reply::rows([1])).await;
    let server = store.server("kind = 'fuseki'\nunion_default_graph = true").await;
    server.select(SELECT).await;
    assert_eq!(store.requests()[0].form("default-graph-uri").unwrap(), "urn:x-arq:UnionGraph");
    let config = format!(
        "[datasets.d]\nurl = '{}'\nkind = 'generic'\nunion_default_graph = true",
        store.url
    );
    std::fs::write(server.path("config.toml"), config).unwrap();
    assert_eq!(server.check().await.status.code(), Some(2));
}

#[tokio::test]
async fn a_store_without_named_graphs_is_never_sent_graph() {
    let data = rdf::dataset(":a a :Boat ; rdfs:label 'Alma' .");
    let store = Script::start(move |request, _| match request.query() {
        query if query.contains("GRAPH") => {
            Reply::new(400, "text/plain", "Use of WITH and GRAPH constructs is not supported")
        }
        query => Reply::answer(&data, &query),
    })
    .await;
    let server = store.server("kind = 'blazegraph'\nnamed_graphs = false").await;
    for (tool, arguments) in [
        ("dataset_schema", json!({})),
        ("entity_search", json!({ "text": "alma" })),
        ("entity_neighborhood", json!({ "entityUri": "http://example.org/a" })),
        ("find_by_tag", json!({ "tagFqn": "t" })),
        ("graph_list", json!({})),
        ("graph_get", json!({})),
        ("sparql_query", json!({ "query": SELECT, "inferenceLevel": "rdfs" })),
    ] {
        server.ok(tool, arguments).await;
    }
    assert!(store.requests().iter().all(|request| !request.query().contains("GRAPH")));
}

/// Ends TLS for `store`, with a certificate for localhost. Gives the port and the certificate.
async fn with_tls(store: &Script) -> (u16, String, AbortOnDropHandle<()>) {
    let identity = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
    let key = PrivateKeyDer::Pkcs8(identity.signing_key.serialize_der().into());
    #[allow(deprecated, reason = "it is the one that reqwest is built with")]
    let provider = Arc::new(tokio_rustls::rustls::crypto::ring::default_provider());
    let config = ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .unwrap();
    let config =
        config.with_no_client_auth().with_single_cert(vec![identity.cert.der().clone()], key);
    let acceptor = tokio_rustls::TlsAcceptor::from(Arc::new(config.unwrap()));
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let port = listener.local_addr().unwrap().port();
    let address = store.url.trim_start_matches("http://").to_owned();
    let relay = tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            let Ok(mut front) = acceptor.accept(stream).await else { continue };
            let mut back = TcpStream::connect(&address).await.unwrap();
            tokio::spawn(async move { tokio::io::copy_bidirectional(&mut front, &mut back).await });
        }
    });
    (port, identity.cert.pem(), AbortOnDropHandle::new(relay))
}

#[tokio::test]
async fn a_private_authority_and_more_headers_reach_a_store() {
    let store = Script::always(Reply::rows([1])).await;
    let (port, certificate, _relay) = with_tls(&store).await;
    let table = format!(
        "[datasets.d]\nurl = 'https://localhost:{port}/'\nheaders = {{ User-Agent = 'atlas/1' }}\n"
    );
    let untrusted = Server::start(&table)
        .await
        .fails("unreachable", "sparql_select", json!({ "query": SELECT }))
        .await;
    assert!(text(&untrusted, "error").contains("certificate"), "{untrusted}");
    let server =
        Server::with_files(&format!("{table}ca_file = 'ca.pem'"), &[("ca.pem", certificate)]).await;
    assert_eq!(server.column(SELECT).await, ["1"]);
    assert_eq!(store.requests()[0].headers["user-agent"], "atlas/1");
}
