use std::time::Instant;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::{Code, Result};
use crate::router::{Access, Call, Tool};

pub struct EndpointPing;

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    reachable: bool,
    http_status: Option<u16>,
    response_ms: f64,
    query_url: Option<String>,
    update_url: Option<String>,
    graph_store_url: Option<String>,
}

impl Tool for EndpointPing {
    const NAME: &str = "endpoint_ping";
    const TITLE: &str = "Ping a dataset";
    const DESCRIPTION: &str =
        "Checks now whether a dataset's store answers, and gives its URLs and response time.";
    const ACCESS: Access = Access::Read;
    const NEEDS_DIALECT: bool = false;

    type Arguments = Arguments;
    type Output = Output;

    async fn run(call: &Call, _: Arguments) -> Result<Output> {
        let urls = call.dataset()?.urls();
        let started = Instant::now();
        let outcome = call.ping().await;
        let http_status =
            outcome.as_ref().map_or_else(|error| error.http_status, |status| Some(*status));
        let output = Output {
            reachable: http_status.is_some()
                && !outcome.as_ref().is_err_and(|error| error.code == Code::Unreachable),
            http_status,
            response_ms: (started.elapsed().as_secs_f64() * 1e4).round() / 10.0,
            query_url: urls.query,
            update_url: urls.update,
            graph_store_url: urls.graph_store,
        };
        match outcome {
            Ok(_) => Ok(output),
            Err(error) => Err(error.with_all(&output)),
        }
    }
}
