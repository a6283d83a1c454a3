use std::time::Instant;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::kit::{About, Request, Tool, Unprepared};
use crate::error::{Code, Result};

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
    type Target = Unprepared;
    type Arguments = Arguments;
    type Output = Output;

    fn about(&self) -> About {
        let description = "Checks now whether a store answers. Gives its URLs and response time.";
        About::new("endpoint_ping", "Ping a dataset", description)
    }

    async fn run(
        &self,
        request: &Request,
        Unprepared(dataset): Unprepared,
        _: Arguments,
    ) -> Result<Output> {
        request.context.note_read(false);
        let urls = dataset.urls();
        let started = Instant::now();
        let outcome = dataset.ping().await;
        let (reachable, http_status) = match &outcome {
            Ok(status) => (true, Some(*status)),
            Err(error) => {
                (error.http_status.is_some() && error.code != Code::Unreachable, error.http_status)
            }
        };
        let output = Output {
            reachable,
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
