//! Files as people save them: each gives what the clean file gives, or a message that names the
//! cause.

use std::io::Write;

use serde_json::json;
use tempfile::TempDir;

use crate::harness::{Server, assert_mentions, command, each};

const TURTLE: &str = "<urn:s> <urn:x/p> \"é\" .\r\n";
const XML: &str = r#"<?xml version="1.0" encoding="UTF-8"?><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:x="urn:x/"><rdf:Description rdf:about="urn:s"><x:p>é</x:p></rdf:Description></rdf:RDF>"#;

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

fn latin1(text: &str) -> Vec<u8> {
    text.chars().map(|c| u8::try_from(c).unwrap()).collect()
}

/// With a byte order mark, in UTF-16 with and without one, and with Windows' line ends.
fn encodings(text: &str) -> [Vec<u8>; 6] {
    let marked = format!("\u{FEFF}{text}");
    [
        marked.clone().into(),
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        utf16(text, u16::to_le_bytes),
        utf16(text, u16::to_be_bytes),
        text.replace('\n', "\r\n").into(),
    ]
}

/// A dataset for each file: `d0`, `d1` and so on.
async fn serving(files: &[(String, Vec<u8>)]) -> Server {
    let table = |(number, (name, _)): (usize, &(String, _))| {
        format!("[datasets.d{number}]\nkind = 'embedded'\nfiles = ['{name}']\n")
    };
    let named: Vec<_> = files.iter().map(|(name, content)| (name.as_str(), content)).collect();
    Server::with_files(&files.iter().enumerate().map(table).collect::<String>(), &named).await
}

#[tokio::test]
async fn every_format_loads_however_it_was_saved() {
    let quads = "<urn:s> <urn:x/p> \"é\" <urn:g> .";
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(quads.as_bytes()).unwrap();
    let named: [(&str, Vec<u8>); 14] = [
        ("turtle.json", TURTLE.into()),
        ("turtle.nq", "@prefix : <urn:> . :s <urn:x/p> 'é' .".into()),
        ("a.ttl", TURTLE.into()),
        ("a folder/with space.NT", TURTLE.into()),
        ("a.NQ.GZ", gzip.finish().unwrap()),
        ("quads.nt", format!("# Exported\n{quads}\n").into()),
        ("a.trig", format!("<urn:g> {{ {TURTLE} }}").into()),
        ("a.rdf", XML.into()),
        ("a.jsonld", r#"{"@id": "urn:s", "urn:x/p": "é"}"#.into()),
        ("json.txt", r#"[ {"@id": "urn:s", "urn:x/p": "é"} ]"#.into()),
        ("turtle.owl", TURTLE.into()),
        ("xml.ttl", XML.split_once("?>").unwrap().1.into()),
        ("latin.owl", latin1(&XML.replace("UTF-8", "ISO-8859-1"))),
        ("mislabelled.owl", XML.replace("UTF-8", "UTF-16").into()),
    ];
    let encoded =
        [TURTLE, &XML.replace("UTF-8", "UTF-16")].map(encodings).concat().into_iter().enumerate();
    let files: Vec<_> = named
        .into_iter()
        .map(|(name, content)| (name.to_owned(), content))
        .chain(encoded.map(|(number, content)| (format!("{number}.owl"), content)))
        .collect();
    let server = serving(&files).await;
    for number in 0..files.len() {
        let arguments =
            json!({ "dataset": format!("d{number}"), "query": "SELECT * { ?s ?p ?o }" });
        assert_eq!(
            server.ok("sparql_select", arguments).await["rows"],
            json!([{ "s": "urn:s", "p": "urn:x/p", "o": "é" }])
        );
    }
}

#[tokio::test]
async fn inline_xml_is_text_whatever_it_declares() {
    let server = Server::embedded("", "writable = true").await;
    server
        .ok(
            "graph_put",
            json!({ "graph_uri": "urn:g", "content": XML.replace("UTF-8", "ISO-8859-1") }),
        )
        .await;
    assert_eq!(server.column("SELECT ?o { ?s ?p ?o }").await, ["é"]);
}

#[tokio::test]
async fn xml_means_what_its_specification_says() {
    let server = Server::embedded("", "writable = true").await;
    let put = |properties: &str| {
        let xml =
            XML.replace("<x:p>é</x:p>", properties).replace(" xmlns:x", " xml:lang='en' xmlns:x");
        json!({ "graph_uri": "urn:g", "content": xml.replace("?>", "?>\r\n<!DOCTYPE rdf:RDF [ <!ENTITY q '\"'> ]>\r\n") })
    };
    for (properties, value) in [
        ("<x:p>a\r\nb\rc&#13;</x:p>", "a\nb\nc\r@en"),
        ("<x:p>\n<![CDATA[<b>&q;]]> c<!-- d -->e&q;</x:p>", "\n<b>&q; ce\"@en"),
        ("<x:p xml:lang=''>a</x:p>", "a@"),
        ("<x:q x:p='a\r\n\tb&#10;'/>", "a  b\n@en"),
    ] {
        server.ok("graph_put", put(properties)).await;
        assert_eq!(
            server
                .column("SELECT (CONCAT(STR(?o), '@', LANG(?o)) AS ?x) { ?s <urn:x/p> ?o }")
                .await,
            [value]
        );
    }
    for properties in ["<x:p>a & b</x:p>", "<x:p></x:q>", "<x:p rdf:resource='urn:a b'/>"] {
        let result = server
            .fails("syntax_error", "graph_put", put(&format!("<x:p>1</x:p>\r\n{properties}\n\n")))
            .await;
        assert_eq!(result["line"], 4, "{result}");
    }
    let cut_short = json!({ "graph_uri": "urn:g", "content": XML.replace("</rdf:RDF>", "") });
    assert_mentions(
        &server.fails("syntax_error", "graph_put", cut_short).await,
        "error",
        "ends too early",
    );
    let not_xml = json!({ "graph_uri": "urn:g", "content": "<urn:a b> <urn:p> 1 ." });
    assert_mentions(
        &server.fails("syntax_error", "graph_put", not_xml).await,
        "error",
        "<urn:a b>",
    );
}

#[tokio::test]
async fn an_export_is_appended_only_to_what_it_leaves_whole() {
    let server = Server::embedded(":a :p 1 .", "").await;
    let [marked, wide, ..] = encodings(TURTLE);
    for (before, takes_it) in
        [(marked, true), (wide, false), (XML.into(), false), (b"\x1f\x8b\x08".into(), false)]
    {
        std::fs::write(server.path("out.ttl"), &before).unwrap();
        assert_eq!(
            server
                .call("graph_get", json!({ "output_file": "out.ttl", "if_exists": "append" }))
                .await["success"],
            takes_it
        );
        assert_eq!(std::fs::read(server.path("out.ttl")).unwrap() != before, takes_it);
    }
}

#[tokio::test]
async fn what_is_not_rdf_is_named() {
    let cases: [(&str, Vec<u8>); 12] = [
        ("UTF-8", latin1(TURTLE)),
        ("ZIP", b"PK\x03\x04\x14\0".into()),
        ("is whole", b"BZh91AY&SY".into()),
        ("is whole", b"\xFD7zXZ\0".into()),
        ("Git LFS", "version https://git-lfs.github.com/spec/v1\n".into()),
        ("web page", "<!DOCTYPE html>\n<!-- <a> --><html lang='en'></html>".into()),
        (
            "OWL/XML",
            "<?xml version='1.0'?><Ontology xmlns='http://www.w3.org/2002/07/owl#'></Ontology>"
                .into(),
        ),
        ("functional", "Prefix(:=<urn:x>)".into()),
        ("Manchester", "Prefix: : <urn:x>".into()),
        ("TriX", "<TriX xmlns='http://www.w3.org/2004/03/trix/trix-1/'><graph/></TriX>".into()),
        ("SPARQL results", r#"{ "head": { "vars": [] }, "results": { "bindings": [] } }"#.into()),
        ("RDF/JSON", r#"{ "urn:s": { "urn:p": [{ "type": "literal", "value": "x" }] } }"#.into()),
    ];
    let files: Vec<_> = cases
        .iter()
        .enumerate()
        .map(|(n, (_, content))| (format!("{n}.owl"), content.clone()))
        .collect();
    let server = serving(&files).await;
    for (number, (cause, _)) in cases.iter().enumerate() {
        let arguments = json!({ "dataset": format!("d{number}"), "query": "ASK {}" });
        let error = server.fails("unreachable", "sparql_ask", arguments).await;
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[tokio::test]
async fn a_configuration_and_a_query_file_are_read_however_they_were_saved() {
    let call = async |config: &[u8], query: &[u8]| {
        let folder = TempDir::new().unwrap();
        for (name, content) in
            [("My Config.TOML", config), ("q.rq", query), ("données.ttl", TURTLE.as_bytes())]
        {
            std::fs::write(folder.path().join(name), content).unwrap();
        }
        let arguments = ["call", "sparql_select", "query=@q.rq", "--config", "My Config.TOML"];
        command().args(arguments).current_dir(&folder).output().await.unwrap()
    };
    let (config, query) = (
        "[datasets.d]\nkind = 'embedded'\nfiles = ['données.ttl']\n",
        "# é\nSELECT ?s { ?s ?p 'é' }\n",
    );
    for (config, query) in encodings(config).iter().zip(&encodings(query)) {
        let result: serde_json::Value =
            serde_json::from_slice(&call(config, query).await.stdout).unwrap();
        assert_eq!(each(&result["rows"], "s"), ["urn:s"]);
    }
    for (config, cause) in [
        (latin1(config), "line 3 is not UTF-8"),
        (config.replace("'données.ttl'", r#""C:\data\a.ttl""#).into(), "single quotes"),
        (r#"{ "mcpServers": {} }"#.into(), "JSON"),
    ] {
        let message = String::from_utf8(call(&config, query.as_bytes()).await.stderr).unwrap();
        assert!(message.contains(cause), "{message}");
    }
}
