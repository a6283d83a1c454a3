//! Counters for Prometheus.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use dashmap::DashMap;
use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, EncodeMetric, text};
use prometheus_client::metrics::counter::ConstCounter;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

use super::audit::CallOutcome;
use crate::config::DatasetName;
use crate::cpu::Pool;
use crate::dataset::{Dataset, Health};

type Labels = Vec<(&'static str, String)>;

/// The calls so far, by tool and dataset.
#[derive(Default)]
pub struct Metrics(DashMap<(String, Option<DatasetName>), Calls>);

struct Calls {
    count: u64,
    /// By the code of the error, or `cancelled`.
    errors: HashMap<String, u64>,
    seconds: Histogram,
}

impl Default for Calls {
    fn default() -> Self {
        // The buckets go from a quarter of a millisecond to about a minute.
        let seconds = Histogram::new(exponential_buckets(0.00025, 4.0, 10));
        Self { count: 0, errors: HashMap::new(), seconds }
    }
}

impl Metrics {
    /// `tool` and `dataset` are never a caller's own words, which could make any number of series.
    pub(super) fn record(
        &self,
        tool: &str,
        dataset: Option<&DatasetName>,
        outcome: CallOutcome,
        duration: Duration,
    ) {
        let mut calls = self.0.entry((tool.to_owned(), dataset.cloned())).or_default();
        calls.count += 1;
        calls.seconds.observe(duration.as_secs_f64());
        if outcome != CallOutcome::Ok {
            *calls.errors.entry(outcome.to_string()).or_default() += 1;
        }
    }

    /// The text for a scraper that may read these datasets.
    pub async fn render(&self, datasets: &[Arc<Dataset>]) -> String {
        let mut registry = Registry::with_prefix("sparqlmux");
        self.register_calls(&mut registry, datasets);
        register_datasets(&mut registry, datasets).await;
        let reserved = ConstGauge::new(Pool::shared().used() as i64);
        registry.register(
            "memory_reserved_bytes",
            "What is in use of limits.max_memory_mb",
            reserved,
        );
        let mut text = String::new();
        let _ = text::encode(&mut text, &registry);
        text
    }

    fn register_calls(&self, registry: &mut Registry, visible: &[Arc<Dataset>]) {
        let mut counts = Family::new("calls", "Tool calls.");
        let mut errors = Family::new("errors", "Tool calls that failed or were cancelled.");
        let mut seconds = Family::new("call_duration_seconds", "The time that tool calls took.");
        for entry in &self.0 {
            let ((tool, dataset), calls) = entry.pair();
            let dataset = match dataset {
                Some(name) if visible.iter().all(|dataset| dataset.name != *name) => continue,
                Some(name) => name.to_string(),
                None => String::new(),
            };
            let labels = vec![("tool", tool.clone()), ("dataset", dataset)];
            counts.add(&labels, ConstCounter::new(calls.count));
            seconds.add(&labels, calls.seconds.clone());
            for (code, count) in &calls.errors {
                let labels = [labels.clone(), vec![("code", code.clone())]].concat();
                errors.add(&labels, ConstCounter::new(*count));
            }
        }
        registry.register_collector(Box::new(counts));
        registry.register_collector(Box::new(errors));
        registry.register_collector(Box::new(seconds));
    }
}

async fn register_datasets(registry: &mut Registry, datasets: &[Arc<Dataset>]) {
    let mut hits = Family::new("cache_hits", "Reads that the cache answered.");
    let mut misses = Family::new("cache_misses", "Reads that it did not.");
    let mut bytes = Family::new("cache_bytes", "The cache's size.");
    let mut in_flight = Family::new("requests_in_flight", "Requests that hold a slot.");
    let mut queued = Family::new("queue_length", "Requests that wait for a slot.");
    let mut up = Family::new("dataset_up", "1 if the last probe was answered.");
    for dataset in datasets {
        let labels = vec![("dataset", dataset.name.to_string())];
        let cache = dataset.cache_stats().await;
        let load = dataset.load();
        hits.add(&labels, ConstCounter::new(cache.hits));
        misses.add(&labels, ConstCounter::new(cache.misses));
        bytes.add(&labels, ConstGauge::new(cache.bytes as i64));
        in_flight.add(&labels, ConstGauge::new(load.in_flight as i64));
        queued.add(&labels, ConstGauge::new(load.queued as i64));
        up.add(&labels, ConstGauge::new(i64::from(dataset.health() == Health::Up)));
    }
    for counters in [hits, misses] {
        registry.register_collector(Box::new(counters));
    }
    for gauges in [bytes, in_flight, queued, up] {
        registry.register_collector(Box::new(gauges));
    }
}

/// The series of one metric that a scraper may see.
#[derive(Debug)]
struct Family<M> {
    name: &'static str,
    help: &'static str,
    series: Vec<(Labels, M)>,
}

impl<M> Family<M> {
    fn new(name: &'static str, help: &'static str) -> Self {
        Self { name, help, series: Vec::new() }
    }

    fn add(&mut self, labels: &Labels, metric: M) {
        self.series.push((labels.clone(), metric));
    }
}

impl<M: EncodeMetric + fmt::Debug + Send + Sync + 'static> Collector for Family<M> {
    fn encode(&self, mut encoder: DescriptorEncoder<'_>) -> fmt::Result {
        let Some((_, first)) = self.series.first() else { return Ok(()) };
        let mut encoder =
            encoder.encode_descriptor(self.name, self.help, None, first.metric_type())?;
        for (labels, metric) in &self.series {
            metric.encode(encoder.encode_family(labels)?)?;
        }
        Ok(())
    }
}
