//! Published files that are flawed, packed, or not what they first seem.

use std::io::Write;

use oxrdfio::RdfFormat;
use serde_json::json;

use crate::harness::script::{Reply, Script};
use crate::harness::{Server, assert_mentions, command, each, rdf, text};

const TRIPLE: &str = "<urn:s> <urn:p> \"v\" .\n";

async fn serving(name: &str, content: impl AsRef<[u8]>) -> Server {
    let config = format!("[datasets.d]\nkind = 'embedded'\nwritable = true\nfiles = ['{name}']");
    Server::with_files(&config, &[(name, content)]).await
}

async fn check(server: &Server) -> String {
    let output = command()
        .args(["check", "--config"])
        .arg(server.path("config.toml"))
        .output()
        .await
        .unwrap();
    String::from_utf8(output.stdout).unwrap()
}

fn rdf_xml(body: &str) -> String {
    format!(
        "<rdf:RDF xmlns:rdf='http://www.w3.org/1999/02/22-rdf-syntax-ns#' xmlns:v='http://v.example/' \
         xml:base='http://v.example/doc'>\n{body}\n</rdf:RDF>"
    )
}

#[tokio::test]
async fn a_flawed_term_loads_as_given_and_is_reported() {
    let twice = "<rdf:Description rdf:ID='n'><v:p>1</v:p></rdf:Description><rdf:Description \
                 rdf:ID='n' v:q='v'/>";
    for (name, content, pattern) in [
        ("a.nt", format!("{TRIPLE}<urn:x#y#z> <urn:p> \"w\" ."), "<urn:x#y#z> ?p ?o"),
        (
            "b.ttl",
            format!("{TRIPLE}<urn:s> <urn:p> 'w'@en-elizabethan ."),
            "?s ?p 'w'@en-elizabethan",
        ),
        ("c.rdf", rdf_xml(twice), "<http://v.example/doc#n> ?p 'v'"),
    ] {
        let server = serving(name, content).await;
        assert_eq!(server.select("SELECT * { ?s ?p ?o }").await["count"], 2);
        assert_eq!(server.select(&format!("SELECT * {{ {pattern} }}")).await["count"], 1);
        for report in [check(&server).await, server.ok("dataset_list", json!({})).await.to_string()]
        {
            assert!(report.contains(&format!("{name}: line 2")), "{report}");
        }
    }
    let server = serving("a.nt", TRIPLE).await;
    server
        .fails(
            "syntax_error",
            "graph_post",
            json!({ "graph_uri": "urn:g", "content": "<urn:x#y#z> <urn:p> 1 ." }),
        )
        .await;
    server
        .fails(
            "syntax_error",
            "sparql_update",
            json!({ "update": "INSERT DATA { <urn:x#y#z> <urn:p> 1 }" }),
        )
        .await;
}

#[tokio::test]
async fn packed_files_load_with_every_part() {
    use niffler::Format::{Bzip, Lzma, Zstd};
    for (name, format) in [("a.nt.bz2", Bzip), ("a.nt.xz", Lzma), ("a.nt.zst", Zstd)] {
        let mut packed = Vec::new();
        for part in [TRIPLE, "<urn:s> <urn:p> \"w\" .\n"] {
            let mut writer =
                niffler::get_writer(Box::new(&mut packed), format, niffler::Level::One).unwrap();
            writer.write_all(part.as_bytes()).unwrap();
        }
        assert_eq!(
            serving(name, packed).await.column("SELECT ?o { ?s ?p ?o } ORDER BY ?o").await,
            ["v", "w"],
            "{name}"
        );
    }
}

#[tokio::test]
async fn malformed_utf16_is_refused() {
    let units = "\u{FEFF}<urn:s> <urn:p> \"?\" ."
        .encode_utf16()
        .map(|unit| if unit == 0x3F { 0xD83D } else { unit });
    let server = serving("a.ttl", units.flat_map(u16::to_le_bytes).collect::<Vec<_>>()).await;
    assert_mentions(
        &server.fails("unreachable", "sparql_ask", json!({ "query": "ASK {}" })).await,
        "error",
        "UTF-16",
    );
}

#[tokio::test]
async fn turtle_may_start_like_xml() {
    let server =
        serving("a.ttl", "<< <urn:a> <urn:b> <urn:c> >> <http://xmlns.com/foaf/0.1/name> 'v' .")
            .await;
    assert_eq!(server.column("SELECT ?o { ?s foaf:name ?o }").await, ["v"]);

    let arguments = json!({ "data_graph": "<html> <urn:p> 1 .", "data_format": "turtle", "shapes_graph": TRIPLE });
    server.ok("validate_shacl", arguments).await;
}

#[tokio::test]
async fn a_file_with_no_triples_is_said_to_be_empty() {
    for (name, content) in [("a.ttl", ""), ("a.json", r#"{ "name": "plain" }"#)] {
        let server = serving(name, content).await;
        assert!(check(&server).await.contains("empty"));
        assert_eq!(
            each(&server.select("SELECT * { ?s a ?c }").await["diagnosis"], "kind"),
            ["empty_dataset"]
        );
    }
}

#[tokio::test]
async fn a_code_fence_is_named() {
    let server =
        serving("a.jsonld", "```json\n{ \"@id\": \"urn:s\", \"urn:p\": \"v\" }\n```").await;
    assert_mentions(
        &server.fails("unreachable", "sparql_ask", json!({ "query": "ASK {}" })).await,
        "error",
        "fence",
    );
}

#[tokio::test]
async fn a_context_comes_from_beside_from_a_mapping_or_from_an_allowed_url() {
    let context = r#"{ "@context": { "word": "urn:p" } }"#;
    let site = Script::always(Reply::new(200, "application/ld+json", context)).await;
    let url = format!("{}/context", site.url);
    for (reference, setting, loads) in [
        ("terms.jsonld", String::new(), true),
        (&*url, format!("fetch.contexts = {{ '{url}' = 'data/terms.jsonld' }}"), true),
        (&*url, String::new(), false),
        (&*url, format!("fetch.allow = ['{}/']", site.url), true),
    ] {
        assert!(site.requests().is_empty());
        let document = json!({ "@context": reference, "@id": "urn:s", "word": "v" }).to_string();
        let config =
            format!("{setting}\n[datasets.d]\nkind = 'embedded'\nfiles = ['data/d.jsonld']");
        let server = Server::with_files(
            &config,
            &[("data/d.jsonld", &*document), ("data/terms.jsonld", context)],
        )
        .await;
        let result =
            server.call("sparql_ask", json!({ "query": "ASK { <urn:s> <urn:p> 'v' }" })).await;
        if loads {
            assert_eq!(result["result"], true, "{result}");
        } else {
            assert_mentions(&result, "error", &url);
            assert_mentions(&result, "hint", "fetch.contexts");
        }
    }
}

#[tokio::test]
async fn xml_literals_are_well_formed_and_may_be_empty() {
    let body = "<rdf:Description rdf:about='urn:s'><v:a rdf:parseType='Literal'/><v:b \
                rdf:parseType='Literal'><v:em xmlns:v='urn:inner'>x</v:em></v:b></rdf:Description>";
    let server = serving("a.rdf", rdf_xml(body)).await;
    assert_eq!(
        server.column("SELECT ?o { ?s ?p ?o } ORDER BY ?p").await,
        ["", r#"<v:em xmlns:v="urn:inner">x</v:em>"#]
    );
    let result = server
        .ok(
            "sparql_construct",
            json!({ "query": "CONSTRUCT WHERE { ?s ?p ?o }", "rdf_format": "xml" }),
        )
        .await;
    assert_eq!(rdf::parse(RdfFormat::RdfXml, text(&result, "graph")).len(), 2);
}

#[tokio::test]
async fn a_files_own_prefixes_come_before_the_built_in_ones() {
    let server =
        serving("a.ttl", "@prefix foaf: <https://foaf.example/> . <urn:s> foaf:name 'v' .").await;
    assert_eq!(server.column("SELECT ?o { ?s foaf:name ?o }").await, ["v"]);
}

#[tokio::test]
async fn the_namespaces_of_rdf_xml_are_prefixes_too() {
    let server = serving("a.rdf", rdf_xml("<rdf:Description rdf:about='urn:s' v:p='w'/>")).await;
    assert_eq!(server.column("SELECT ?o { ?s v:p ?o }").await, ["w"]);
}

#[tokio::test]
async fn a_tag_that_could_not_be_saved_does_not_load() {
    let server =
        serving("a.rdf", rdf_xml("<rdf:Description rdf:about='urn:s' xml:lang='de_AT' v:p='w'/>"))
            .await;
    assert_mentions(
        &server.fails("unreachable", "sparql_ask", json!({ "query": "ASK {}" })).await,
        "error",
        "language tag",
    );
}

#[tokio::test]
async fn a_union_can_name_an_iri_with_a_space() {
    let table = |name| format!("[datasets.{name}]\nkind = 'embedded'\nfiles = ['{name}.nt']\n");
    let files = [("a.nt", "<urn:a b> <urn:p> \"v\" ."), ("b.nt", TRIPLE)];
    let server = Server::with_files(&format!("{}{}", table("a"), table("b")), &files).await;
    let arguments =
        json!({ "datasets": ["a", "b"], "query": "SELECT ?o { <urn:a\\u0020b> ?p ?o }" });
    assert_eq!(each(&server.ok("sparql_select", arguments).await["rows"], "o"), ["v"]);
}

#[tokio::test]
async fn a_download_whose_end_is_not_confirmed_replaces_nothing() {
    let site = Script::always(Reply::Raw(format!(
        "HTTP/1.0 200 OK\r\nContent-Type: text/turtle\r\n\r\n{TRIPLE}"
    )))
    .await;
    let server =
        Server::embedded("<urn:g> { :a :p 1, 2 }", "writable = true\n[fetch]\nallow = ['*']").await;
    server
        .fails("store_error", "graph_put", json!({ "graph_uri": "urn:g", "source_url": site.url }))
        .await;
    assert_eq!(server.graph("d", "urn:g").await.len(), 2);
}
