//! Failures that no caller can provoke from outside.

use serde::Deserialize;
use serde_json::{Map, json};

use super::*;
use crate::error::Result;

struct Panics;

#[derive(Deserialize, schemars::JsonSchema)]
struct Where {
    on_worker: bool,
}

impl Tool for Panics {
    const NAME: &str = "panics";
    const TITLE: &str = "";
    const DESCRIPTION: &str = "";
    const ACCESS: Access = Access::Read;

    type Arguments = Where;
    type Output = Map<String, Value>;

    async fn run(call: &Call, Where { on_worker }: Where) -> Result<Self::Output> {
        call.select("SELECT * { ?s ?p ?o }", 1).await?;
        assert!(on_worker, "a panic in the call's task");
        crate::cpu::run(|| panic!("a panic on a worker")).await
    }
}

struct Counts;

impl Tool for Counts {
    const NAME: &str = "counts";
    const TITLE: &str = "";
    const DESCRIPTION: &str = "";
    const ACCESS: Access = Access::Read;

    type Arguments = Map<String, Value>;
    type Output = Value;

    async fn run(call: &Call, _: Self::Arguments) -> Result<Value> {
        Ok(json!({ "count": call.select("SELECT * { ?s ?p ?o }", 10).await?.count }))
    }
}

/// A router over one triple, whose file is gone once it has loaded.
async fn router() -> Router {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "<urn:a> <urn:b> <urn:c> .").unwrap();
    let config = Config::load(&crate::config::Source::Data(vec![file.path().into()])).unwrap();
    let router =
        Router::start(config, vec![Entry::of::<Panics>(), Entry::of::<Counts>()], Transport::Local)
            .await
            .unwrap();
    assert_eq!(
        router
            .call(&router.registry().local, "counts", Map::new(), Progress::default())
            .await
            .value["count"],
        1
    );
    router
}

#[tokio::test]
async fn a_killed_endpoint_actor_comes_back_with_its_data() {
    let router = router().await;
    for _ in 0..4 {
        let [actor] = router.actor.get_children().try_into().unwrap();
        actor.kill_and_wait(None).await.unwrap();
        let reply = router
            .call(&router.registry().local, "counts", Map::new(), Progress::default())
            .await
            .value;
        assert_eq!((&reply["count"], &reply["cached"]), (&json!(1), &json!(false)), "{reply}");
    }
}

#[tokio::test]
async fn a_panic_answers_its_own_call_only() {
    let router = router().await;
    for on_worker in [false, true] {
        let arguments = Map::from_iter([("on_worker".to_owned(), on_worker.into())]);
        assert_eq!(
            router
                .call(&router.registry().local, "panics", arguments, Progress::default())
                .await
                .value["code"],
            "internal"
        );
        assert_eq!(
            router
                .call(&router.registry().local, "counts", Map::new(), Progress::default())
                .await
                .value["count"],
            1
        );
    }
}
