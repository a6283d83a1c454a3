//! The part of [`Call`] that reaches more than one dataset.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use super::call::DEFAULT_TIMEOUT;
use super::{Access, Call, Dataset};
use crate::cpu;
use crate::endpoint::State;
use crate::error::{Error, Result};
use crate::sparql::{Checked, DATASET_SCHEME, Policy, named_datasets};

/// How long source selection is kept where the cache is off.
const SELECTION_LIFETIME: Duration = Duration::from_secs(60);

/// A query of this length is split into tokens faster than it is handed to a thread.
const BRIEF_QUERY_BYTES: usize = 4 << 10;

impl Call {
    /// Whether it was given `datasets`.
    pub fn is_union(&self) -> bool {
        !self.union.is_empty()
    }

    /// A call on each dataset that the query runs on, SERVICE aside.
    pub fn members(&self) -> Vec<Self> {
        self.union.iter().chain(&self.dataset).map(|dataset| self.on(dataset.clone())).collect()
    }

    /// A call on the target of a SERVICE, or nothing if that is a part of some store.
    pub fn on_service(&self, iri: &str) -> Result<Option<Self>> {
        let dataset = match iri.strip_prefix(DATASET_SCHEME) {
            Some(name) => Some(
                self.registry.dataset(Some(name), Access::Read, &self.caller).map_err(|error| {
                    let hint =
                        error.hint.replace("Set `dataset` to", "After `SERVICE <dataset:`, name");
                    error.with_hint(hint)
                })?,
            ),
            None => self.registry.outside.get(iri).cloned(),
        };
        Ok(dataset.map(|dataset| self.on(dataset)))
    }

    /// The same call on each other dataset that is not known to be down.
    pub fn others(&self) -> Vec<Self> {
        let is_other = |dataset: &Arc<Dataset>| {
            self.dataset.as_ref().is_none_or(|own| own.name != dataset.name)
                && dataset.health() != State::Down
        };
        self.datasets().into_iter().filter(is_other).map(|dataset| self.on(dataset)).collect()
    }

    /// This call or, if it was given `*`, one for each dataset. Those end in time for their results
    /// to be merged.
    pub fn each_dataset(&self) -> Vec<Self> {
        if self.dataset.is_some() {
            return vec![self.clone()];
        }
        let timeout = |dataset: &Dataset| {
            Arc::new(Mutex::new(Some(
                dataset.settings.timeout_s.0.min(DEFAULT_TIMEOUT.mul_f32(0.95)),
            )))
        };
        self.datasets()
            .into_iter()
            .map(|dataset| Self { timeout: timeout(&dataset), ..self.on(dataset) })
            .collect()
    }

    fn on(&self, dataset: Arc<Dataset>) -> Self {
        Self { dataset: Some(dataset), union: Arc::default(), copy: None, ..self.clone() }
    }

    /// Puts a query through the guard, if it is one that sparqlmux may evaluate over several
    /// datasets. It may then use the prefixes and functions of any of them: its text is never
    /// sent, and each sub-query meets its own source's guard.
    pub(super) async fn check_join(&self, text: &str) -> Result<Option<Arc<Checked>>> {
        if !self.is_union() && !text.contains(DATASET_SCHEME) {
            return Ok(None);
        }
        let query = text.to_owned();
        let names =
            cpu::run_unless(text.len() < BRIEF_QUERY_BYTES, move || Ok(named_datasets(&query)))
                .await?;
        let mut named = self.datasets();
        named.retain(|dataset| names.iter().any(|name| name == dataset.name.as_str()));
        for dataset in &named {
            dataset.prepare().await;
        }
        let members: Vec<_> = self.dataset.iter().chain(self.union.iter()).collect();
        let policy = Policy::for_join(
            &members.iter().map(|dataset| &**dataset.policy()).collect::<Vec<_>>(),
            &named.iter().map(|dataset| &**dataset.policy()).collect::<Vec<_>>(),
        );
        let first = members.first().ok_or_else(|| Error::internal("a query has no dataset"))?;
        match first.guard_by(Arc::new(policy), text, Checked::new).await {
            Ok(query) => Ok((self.is_union() || query.names_datasets()).then(|| Arc::new(query))),
            // A join admits no vendor syntax, but this may be no join.
            Err(_) if !self.is_union() && first.check(text).await.is_ok() => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// A count of matches in the dataset, kept for its generation. Any other count only orders a
    /// join's work, but zero leaves the dataset out, so that one is kept only as an answer
    /// would be.
    pub async fn remembered(
        &self,
        key: &str,
        find: impl Future<Output = Result<u64>>,
    ) -> Result<u64> {
        let dataset = self.dataset()?;
        let Some(generation) = dataset.endpoint.generation.current().await else {
            return find.await;
        };
        let lifetime = Some(dataset.settings.cache_ttl_s.0)
            .filter(|ttl| !ttl.is_zero())
            .unwrap_or(SELECTION_LIFETIME);
        let key = (generation, key.to_owned());
        let may_be_stale = !self.fresh && !dataset.settings.cache_ttl_s.0.is_zero();
        if let Some((number, found)) = dataset.numbers.get(&key).await
            && found.elapsed() < lifetime
            && (number > 0 || may_be_stale || dataset.dialect().is_in_process)
        {
            self.note_read(true);
            return Ok(number);
        }
        let number = find.await?;
        self.note_read(false);
        dataset.numbers.insert(key, (number, tokio::time::Instant::now())).await;
        Ok(number)
    }
}
