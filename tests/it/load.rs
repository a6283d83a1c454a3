//! Many clients at once, while things go wrong.
#![cfg(target_os = "linux")]

use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use tokio::task::JoinSet;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use crate::harness::http::{Site, principal};
use crate::harness::process::{Oxigraph, free_port, megabytes};
use crate::harness::random::Random;
use crate::harness::{each, eventually};

const PRINCIPALS: [&str; 4] = ["admin", "bot", "reader", "writer"];

/// Gives the number of its calls, and of those that the killed store failed.
async fn client(site: Arc<Site>, number: u8, stop: CancellationToken) -> (usize, usize) {
    let (mut random, mut calls, mut failed) = (Random::new(number), 0, 0);
    while !stop.is_cancelled() {
        // Each answer is its own query's, so one that went to the wrong caller would show.
        let (dataset, value) = (random.word("local steady flaky"), random.below(400));
        let arguments = json!({ "dataset": dataset, "query": format!("SELECT ({value} + 1 AS ?x) {{}}"), "fresh": random.below(5) == 0 });
        let result =
            site.call(PRINCIPALS[usize::from(number) % 4], "sparql_select", arguments).await;
        if dataset == "flaky"
            && (result["code"] == "unreachable" || result["code"] == "store_error")
        {
            failed += 1;
        } else {
            assert!(
                result["dataset"] == dataset
                    && result["success"] == true
                    && each(&result["rows"], "x") == [(value + 1).to_string()],
                "{result}"
            );
        }
        calls += 1;
    }
    (calls, failed)
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs real stores"]
async fn two_hundred_clients_outlast_a_killed_store_and_reloads() {
    let port = free_port();
    let (steady, flaky) =
        (Oxigraph::start("steady", free_port()).await, Oxigraph::start("flaky", port).await);
    let principals = PRINCIPALS.map(|name| principal(name, "read = ['*']")).concat();
    let config = format!(
        "{principals}{}{}[datasets.local]\nkind = 'embedded'\n",
        steady.store.table(""),
        flaky.store.table("")
    );
    let (site, stop) = (Arc::new(Site::start(&config, &[]).await), CancellationToken::new());
    let clients: JoinSet<_> =
        (0..200).map(|number| client(site.clone(), number, stop.clone())).collect();
    let memory = || megabytes(site.process.id().unwrap(), "VmRSS");

    sleep(Duration::from_secs(15)).await;
    let early = memory();
    drop(flaky);
    sleep(Duration::from_secs(5)).await;
    let _flaky = Oxigraph::start("flaky", port).await;
    for round in 0..8 {
        assert!(site.reload(&format!("{config}timeout_s = {}", 30 + round)).await);
        sleep(Duration::from_secs(5)).await;
    }
    let late = memory();
    stop.cancel();
    let (calls, failed) = clients
        .join_all()
        .await
        .into_iter()
        .fold((0, 0), |sum, own| (sum.0 + own.0, sum.1 + own.1));
    println!(
        "{calls} calls, of which the killed store failed {failed}; {early} MB after 15 s and \
         {late} MB after 60 s"
    );
    assert!(failed > 0 && late < early + early / 4, "{early} MB, then {late} MB");
    eventually("the store was used again", async || {
        site.call(
            "admin",
            "sparql_ask",
            json!({ "dataset": "flaky", "query": "ASK {}", "fresh": true }),
        )
        .await["result"]
            == true
    })
    .await;
}
