//! Vocabularies, shapes and data as their makers publish them.

use std::path::{Path, PathBuf};

use serde_json::json;

use crate::harness::process::installed;
use crate::harness::{Server, corpus};

/// Each RDF file of the corpus's `published` folder, with its number of triples as RDFLib counts
/// them.
pub const FILES: [(&str, u64); 9] = [
    ("brick/soda_brick.ttl", 3_774),
    ("dcat-ap/dcat-ap-SHACL.ttl", 1_874),
    ("dcat-ap/example-bee-population.ttl", 4),
    ("dcat-ap/shapes.ttl", 666),
    ("physh/physh_skos_compat.ttl", 25_428),
    ("ro/ro.owl", 11_640),
    ("ro-crate/ro-crate-metadata.json", 463),
    ("schemaorg/schemaorg-current-https.ttl", 17_949),
    ("schemaorg/schemaorg-shapes.shacl", 16_020),
];

/// A configuration with the file as the embedded dataset `d`.
pub fn serving(file: &Path) -> String {
    let context = corpus("published/ro-crate/context.jsonld");
    format!(
        "fetch.contexts = {{ 'https://w3id.org/ro/crate/1.1/context' = {context:?} \
         }}\n[datasets.d]\nkind = 'embedded'\ntimeout_s = 240\nfiles = [{file:?}]\n"
    )
}

#[tokio::test]
#[ignore = "needs the corpus"]
async fn every_published_file_loads_whole() {
    for (file, triples) in FILES {
        let server = Server::start(&serving(&corpus(&format!("published/{file}")))).await;
        assert_eq!(
            server.column("SELECT (COUNT(*) AS ?n) { ?s ?p ?o }").await,
            [triples.to_string()],
            "{file}"
        );
    }
}

const PREFIXES: &str = "@prefix : <http://example.org/> . @prefix dcat: <http://www.w3.org/ns/dcat#> . \
    @prefix dct: <http://purl.org/dc/terms/> . @prefix s: <http://schema.org/> . \
    @prefix brick: <https://brickschema.org/schema/Brick#> .\n";
const FAULTY_CATALOGUE: &str = ":c a dcat:Catalog ; dct:title :no ; dcat:dataset :d . :d a \
                                dcat:Dataset ; dct:issued 'today', 'now' ; dcat:distribution [ a \
                                dcat:Distribution ; dcat:byteSize 'big' ] .";
const FAULTY_MARKUP: &str = ":b a s:Book ; s:isbn '1' ; s:numberOfPages 7 ; s:illustrator 'A', [ \
                             a s:Person ] . :p a s:Person ; s:knows :p ; s:birthPlace 'here' .";
const FAULTY_BUILDING: &str = ":fan a brick:Fan, brick:Equipment ; brick:hasPoint :room ; \
                               brick:hasLocation 7 . :room a brick:Room, brick:Location ; \
                               brick:hasPart :fan . :t a brick:Point ; brick:feeds :fan ; \
                               brick:isPointOf 'x' .";

/// pySHACL's verdict, and its number of results.
async fn pyshacl(data: &Path, shapes: &Path) -> (bool, usize) {
    let mut command = installed("SPARQLMUX_PYSHACL_PROGRAM");
    command.args(["-f", "nt", "-sf", "turtle", "-s"]).arg(shapes).arg(data);
    let output = command.output().await.unwrap();
    let report = String::from_utf8(output.stdout).unwrap();
    assert!(report.contains("#conforms>"), "{report} {}", String::from_utf8_lossy(&output.stderr));
    (output.status.success(), report.matches("shacl#result>").count())
}

#[tokio::test]
#[ignore = "needs the corpus and pySHACL"]
async fn published_shapes_judge_as_pyshacl_does() {
    let published = |file: &str| corpus(&format!("published/{file}"));
    let brick = PathBuf::from(std::env::var("SPARQLMUX_BRICK").expect("run under .ci/stores"));
    let bees = published("dcat-ap/example-bee-population.ttl");
    for (shapes, example, faulty) in [
        (published("dcat-ap/dcat-ap-SHACL.ttl"), &bees, FAULTY_CATALOGUE),
        (published("dcat-ap/shapes.ttl"), &bees, FAULTY_CATALOGUE),
        (published("schemaorg/schemaorg-shapes.shacl"), &bees, FAULTY_MARKUP),
        (brick, &published("brick/soda_brick.ttl"), FAULTY_BUILDING),
    ] {
        let files = [
            ("shapes.ttl", std::fs::read_to_string(&shapes).unwrap()),
            ("example.ttl", std::fs::read_to_string(example).unwrap()),
            ("faulty.ttl", format!("{PREFIXES}{faulty}")),
        ];
        let server = Server::with_files("[datasets.d]\nkind = 'embedded'", &files).await;
        for (name, data) in &files[1..] {
            let result = server
                .ok("validate_shacl", json!({ "data_graph": data, "shapes_graph": "shapes.ttl" }))
                .await;
            let expected = pyshacl(&server.path(name), &shapes).await;
            println!("{} on {name}: {expected:?}", shapes.file_name().unwrap().display());
            assert_eq!(
                json!([result["conforms"], result["violation_count"]]),
                json!(expected),
                "{shapes:?}: {result}"
            );
            assert!(*name == "example.ttl" || !expected.0, "{shapes:?} find no fault");
        }
    }
}
