//! SPARQLWrapper and rdflib's SPARQL store, whose script is in `tests/clients`.

use super::embedded;
use crate::harness::http::principal;
use crate::harness::process::installed;

#[tokio::test]
#[ignore = "needs the Python clients"]
async fn sparqlwrapper_and_rdflib_read_and_write() {
    let site = embedded("", &principal("writer", "write = ['d']")).await;
    let output = installed("SPARQLMUX_PYTHON_PROGRAM")
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/clients/protocol.py"))
        .args([&format!("{}/sparql/d", site.url), "secret-of-writer"])
        .env("no_proxy", "*")
        .output()
        .await
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert_eq!(String::from_utf8_lossy(&output.stdout), "SPARQLWrapper works\nrdflib works\n");
}
