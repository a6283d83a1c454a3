//! Failures that no caller can provoke from outside.

use serde::Deserialize;
use serde_json::{Map, json};

use super::*;
use crate::dataset::{Reader, testing};
use crate::error::Result;
use crate::sparql::sparql;
use crate::tools::kit::{About, Request, Tool};

struct Panics;

#[derive(Deserialize, schemars::JsonSchema)]
struct Where {
    on_worker: bool,
}

impl Tool for Panics {
    type Target = Reader;
    type Arguments = Where;
    type Output = Map<String, Value>;

    fn about(&self) -> About {
        About::new("panics", "", "")
    }

    async fn run(
        &self,
        _: &Request,
        reader: Reader,
        Where { on_worker }: Where,
    ) -> Result<Self::Output> {
        reader.has_rows(&sparql!("SELECT * { ?s ?p ?o }")).await?;
        assert!(on_worker, "a panic in the call's task");
        crate::cpu::run(|| panic!("a panic on a worker")).await
    }
}

struct Counts;

impl Tool for Counts {
    type Target = Reader;
    type Arguments = Map<String, Value>;
    type Output = Value;

    fn about(&self) -> About {
        About::new("counts", "", "")
    }

    async fn run(&self, _: &Request, reader: Reader, _: Self::Arguments) -> Result<Value> {
        Ok(json!({ "count": reader.count(&sparql!("SELECT * { ?s ?p ?o }")).await? }))
    }
}

/// A tool that ignores its budget. It is named at run time, as a saved query would be.
struct Floods {
    name: String,
    writes: bool,
}

#[derive(Deserialize, schemars::JsonSchema)]
struct Flood {
    bytes: usize,
    #[serde(default)]
    fails: bool,
}

impl Tool for Floods {
    type Target = ();
    type Arguments = Flood;
    type Output = Value;

    fn about(&self) -> About {
        About::new(self.name.clone(), "", "").with_payload()
    }

    async fn run(&self, request: &Request, (): (), Flood { bytes, fails }: Flood) -> Result<Value> {
        if self.writes {
            request.context.deadline.lift();
        }
        let payload = "x".repeat(bytes);
        if fails {
            return Err(Code::StoreError.error(&payload, "Try less.").with("payload", payload));
        }
        Ok(json!({ "payload": payload, "added": 1 }))
    }
}

/// A router over one triple, whose file is gone once it has loaded.
async fn router() -> Router {
    let (config, _folder) = testing::config(&[("d", ":a :b :c .")], "");
    let tools = vec![
        Entry::new(Panics),
        Entry::new(Counts),
        Entry::new(Floods { name: "reads".into(), writes: false }),
        Entry::new(Floods { name: "writes".into(), writes: true }),
    ];
    let router = Router::start(config, tools, Transport::Local).await.unwrap();
    assert_eq!(call(&router, "counts", json!({})).await.value["count"], 1);
    router
}

/// A reply, with its text parsed.
struct Parsed {
    value: Value,
    text: String,
    error: Option<Code>,
}

async fn call(router: &Router, tool: &str, arguments: Value) -> Parsed {
    let arguments = serde_json::from_value(arguments).unwrap();
    let reply = router.call(&router.registry().local, tool, arguments, Progress::default()).await;
    Parsed { value: reply.value(), text: reply.text, error: reply.error }
}

#[tokio::test]
async fn a_killed_endpoint_actor_comes_back_with_its_data() {
    let router = router().await;
    for _ in 0..4 {
        let [actor] = router.actor.get_children().try_into().unwrap();
        actor.kill_and_wait(None).await.unwrap();
        let reply = call(&router, "counts", json!({})).await.value;
        assert_eq!((&reply["count"], &reply["cached"]), (&json!(1), &json!(false)), "{reply}");
    }
}

#[tokio::test]
async fn a_panic_answers_its_own_call_only() {
    let router = router().await;
    for on_worker in [false, true] {
        assert_eq!(
            call(&router, "panics", json!({ "on_worker": on_worker })).await.value["code"],
            "internal"
        );
        assert_eq!(call(&router, "counts", json!({})).await.value["count"], 1);
    }
}

#[tokio::test]
async fn a_result_within_the_budget_passes_whole() {
    let reply = call(&router().await, "reads", json!({ "bytes": 80_000 })).await;
    assert_eq!(reply.value["payload"].as_str().unwrap().len(), 80_000);
}

#[tokio::test]
async fn a_read_that_returns_too_much_is_refused() {
    let router = router().await;
    for arguments in [json!({ "bytes": 100_001 }), json!({ "bytes": 10_000, "maxBytes": 1024 })] {
        let reply = call(&router, "reads", arguments).await;
        assert_eq!(reply.error, Some(Code::TooLarge));
        assert!(reply.text.len() < 1024, "{}", reply.text);
    }
}

#[tokio::test]
async fn a_write_that_returns_too_much_succeeds_without_its_payload() {
    let reply = call(&router().await, "writes", json!({ "bytes": 300_000 })).await;
    assert_eq!(reply.value, json!({ "success": true, "added": 1, "truncated": true }));
}

#[tokio::test]
async fn an_error_that_says_too_much_keeps_its_code() {
    let router = router().await;
    let reply = call(&router, "reads", json!({ "bytes": 300_000, "fails": true })).await;
    assert_eq!(reply.value["code"], "store_error");
    assert!(reply.text.len() <= router.registry().max_reply_bytes());
}
