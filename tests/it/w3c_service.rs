//! The W3C SERVICE tests, with each endpoint a real store on loopback.

use std::collections::BTreeMap;

use serde_json::json;

use crate::harness::manifest::{self, MF, QT};
use crate::harness::process::{Oxigraph, free_port};
use crate::harness::{Server, corpus};
use crate::w3c_query::{compare, dataset};

const EXCEPTIONS: &[(&str, &str)] = &[(
    "service/service5",
    "SERVICE with a variable is refused, since its target cannot be checked against the allowlist \
     beforehand",
)];

#[tokio::test]
#[ignore = "needs the corpus and real stores"]
async fn service() {
    let mut outcomes = BTreeMap::new();
    for test in manifest::entries(&corpus("w3c-sparql/sparql11/service/manifest.ttl")) {
        let action = test.get(MF, "action").unwrap();
        let mut allowed = vec![format!("http://127.0.0.1:{}/down", free_port())];
        let mut query = action
            .get(QT, "query")
            .unwrap()
            .request()
            .replace("http://invalid.endpoint.org/sparql", &allowed[0]);
        let services = action.all(QT, "serviceData");
        let stores = Oxigraph::several(services.len()).await;
        for (service, own) in services.iter().zip(&stores) {
            own.store
                .load(
                    None,
                    &std::fs::read_to_string(service.get(QT, "data").unwrap().path()).unwrap(),
                )
                .await;
            allowed.push(format!("{}/query", own.store.url));
            query = query
                .replace(service.get(QT, "endpoint").unwrap().value(), allowed.last().unwrap());
        }
        let server =
            Server::start(&format!("service.allow = {allowed:?}\n{}", dataset(0, &test, ""))).await;
        let result = server.call("sparql_query", json!({ "query": query })).await;
        let outcome = if result["success"] == true {
            compare(&result, &test.get(MF, "result").unwrap(), false)
        } else {
            Err(result.to_string())
        };
        outcomes.insert(test.name(), outcome);
    }
    manifest::settle("SPARQL 1.1 SERVICE", &outcomes, 7, EXCEPTIONS);
}
