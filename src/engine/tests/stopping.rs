//! Each query here would run for hours, so the test ends only if the engine stops.

use std::ops::ControlFlow;
use std::sync::Arc;

use tokio::sync::oneshot;

use super::{building, evaluation};
use crate::cpu;

const ENDLESS: &str = "?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l .";

#[tokio::test]
async fn a_query_fails_in_any_step_once_its_caller_has_left() {
    let quads = Arc::new(building(1_000));
    let values: String = (0..30).map(|number| format!("VALUES ?v{number} {{ 1 2 3 }} ")).collect();
    for query in [
        format!("SELECT * {{ {ENDLESS} }}"),
        format!("SELECT * {{ {values} }}"),
        format!("SELECT * {{ {ENDLESS} FILTER(CONCAT(?c, ?f, ?i, ?l) = 1) }}"),
        format!("SELECT * {{ {ENDLESS} }} ORDER BY ?c ?l LIMIT 3"),
        format!("SELECT (COUNT(*) AS ?n) {{ {ENDLESS} }} GROUP BY ?b"),
        format!("SELECT DISTINCT ?b ?e ?h ?k {{ {ENDLESS} }}"),
        format!("SELECT * {{ ?x :in ?y OPTIONAL {{ {{ {ENDLESS} }} UNION {{ ?y :area ?z }} }} }}"),
        format!("ASK {{ FILTER NOT EXISTS {{ {ENDLESS} FILTER(?c + ?f + ?i + ?l < 0) }} }}"),
        format!("SELECT * {{ ?x :in ?y {{ SELECT (COUNT(*) AS ?n) {{ {ENDLESS} }} }} }}"),
        "SELECT * { ?a (:within|^:within)* ?b . ?b (:within|^:within)* ?c . ?c :within* ?d . ?d \
         (:within|^:within)* ?e }"
            .into(),
    ] {
        let (begin, begun) = oneshot::channel();
        let (end, ended) = oneshot::channel();
        let quads = quads.clone();
        let job = cpu::run(move || {
            let evaluation = evaluation(&quads, &query);
            begin.send(()).unwrap();
            end.send(evaluation.run(|_| Ok(ControlFlow::Continue(())))).unwrap();
            Ok(())
        });
        let leave = async {
            begun.await.unwrap();
            tokio::time::sleep(std::time::Duration::from_millis(30)).await;
        };
        tokio::select! {
            _ = job => panic!("the query ended by itself"),
            () = leave => {}
        }
        // A job that was unwound would have dropped the sender.
        assert!(ended.await.unwrap().is_err());
    }
}
