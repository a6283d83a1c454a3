//! Counters for Prometheus.

use std::sync::Arc;
use std::time::Duration;

use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

use super::Dataset;
use crate::endpoint::State;

type Labels = Vec<(&'static str, String)>;

pub struct Metrics {
    calls: Family<Labels, Counter>,
    errors: Family<Labels, Counter>,
    seconds: Family<Labels, Histogram>,
}

impl Default for Metrics {
    fn default() -> Self {
        // From a quarter of a millisecond to about a minute.
        let seconds = Family::<_, _>::new_with_constructor(|| {
            Histogram::new(exponential_buckets(0.00025, 4.0, 10))
        });
        Self { calls: Family::default(), errors: Family::default(), seconds }
    }
}

impl Metrics {
    /// `tool` and `dataset` are never a caller's own words, which could make any number of series.
    pub fn record(
        &self,
        tool: &str,
        dataset: Option<&str>,
        error: Option<&str>,
        duration: Duration,
    ) {
        let mut labels =
            vec![("tool", tool.to_owned()), ("dataset", dataset.unwrap_or_default().to_owned())];
        self.calls.get_or_create(&labels).inc();
        self.seconds.get_or_create(&labels).observe(duration.as_secs_f64());
        if let Some(code) = error {
            labels.push(("code", code.to_owned()));
            self.errors.get_or_create(&labels).inc();
        }
    }

    /// The text for a scraper that may read these datasets.
    pub async fn render(&self, datasets: &[Arc<Dataset>]) -> String {
        let mut registry = Registry::with_prefix("sparqlmux");
        registry.register("calls", "Tool calls", self.calls.clone());
        registry.register(
            "errors",
            "Tool calls that failed or were cancelled",
            self.errors.clone(),
        );
        registry.register(
            "call_duration_seconds",
            "The time that tool calls took",
            self.seconds.clone(),
        );
        let [hits, misses] = [
            ("cache_hits", "Reads that the cache answered"),
            ("cache_misses", "Reads that it did not"),
        ]
        .map(|(name, help)| {
            let family = Family::<Labels, Counter>::default();
            registry.register(name, help, family.clone());
            family
        });
        let gauges = [
            ("cache_bytes", "The cache's size"),
            ("requests_in_flight", "Requests that hold a slot"),
            ("queue_length", "Requests that wait for a slot"),
            ("dataset_up", "1 if the last probe was answered"),
        ];
        let gauges = gauges.map(|(name, help)| {
            let family = Family::<Labels, Gauge>::default();
            registry.register(name, help, family.clone());
            family
        });
        for dataset in datasets {
            let (labels, cache, load) = (
                vec![("dataset", dataset.name.to_string())],
                dataset.cache_stats().await,
                dataset.load(),
            );
            hits.get_or_create(&labels).inc_by(cache.hits);
            misses.get_or_create(&labels).inc_by(cache.misses);
            for (gauge, value) in gauges.iter().zip([
                cache.bytes as usize,
                load.in_flight,
                load.queued,
                usize::from(dataset.health() == State::Up),
            ]) {
                gauge.get_or_create(&labels).set(value as i64);
            }
        }
        let mut text = String::new();
        let _ = encode(&mut text, &registry);
        let is_visible = |line: &&str| {
            let name = line
                .split_once("dataset=\"")
                .and_then(|(_, rest)| rest.split('"').next())
                .unwrap_or_default();
            name.is_empty() || datasets.iter().any(|dataset| dataset.name.as_str() == name)
        };
        text.split_inclusive('\n').filter(is_visible).collect()
    }
}
