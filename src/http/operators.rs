//! The routes for operators and their load balancers.

use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::auth::Monitor;
use super::reply;
use super::site::Site;
use crate::router::{CacheStats, Dataset, Health};

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub async fn liveness() -> Response {
    reply::json(StatusCode::OK, &json!({ "status": "ok" }))
}

pub async fn readiness(State(site): State<Arc<Site>>) -> Response {
    match why_not_ready(&site) {
        Some(reason) => reply::json(StatusCode::SERVICE_UNAVAILABLE, &json!({ "status": reason })),
        None => reply::json(StatusCode::OK, &json!({ "status": "ready" })),
    }
}

fn why_not_ready(site: &Site) -> Option<&'static str> {
    if site.stopping.is_cancelled() {
        return Some("stopping");
    }
    let registry = site.router.registry();
    let datasets = registry.datasets_for(&registry.local);
    if datasets.iter().any(|dataset| dataset.is_loading()) {
        return Some("loading");
    }
    // One store's outage is no reason to take a replica out, since the others have it too.
    if !datasets.is_empty()
        && datasets.iter().all(|dataset| Health::from(dataset.health()) == Health::Down)
    {
        return Some("all datasets are down");
    }
    None
}

pub async fn status(Monitor { caller, registry }: Monitor) -> Response {
    let mut datasets = Vec::new();
    for dataset in registry.datasets_monitored_by(&caller) {
        datasets.push(dataset_status(&dataset).await);
    }
    let (redis, redis_error) = match registry.check_redis().await {
        None => (None, None),
        Some(Ok(())) => (Some("up"), None),
        Some(Err(reason)) => (Some("down"), Some(format!("Redis {reason}"))),
    };
    let status = json!({
        "version": env!("CARGO_PKG_VERSION"),
        "redis": redis,
        "redis_error": redis_error,
        "datasets": datasets,
    });
    reply::json(StatusCode::OK, &status)
}

async fn dataset_status(dataset: &Dataset) -> Value {
    let load = dataset.load();
    json!({
        "name": dataset.name.as_str(),
        "kind": dataset.kind(),
        "writable": dataset.settings.writable,
        "health": Health::from(dataset.health()),
        "loading": dataset.is_loading(),
        "in_flight": load.in_flight,
        "queued": load.queued,
        "cache": CacheStats::from(dataset.cache_stats().await),
    })
}

pub async fn metrics(
    State(site): State<Arc<Site>>,
    Monitor { caller, registry }: Monitor,
) -> Response {
    let text = site.router.metrics.render(&registry.datasets_monitored_by(&caller)).await;
    ([(CONTENT_TYPE, OPEN_METRICS)], text).into_response()
}
