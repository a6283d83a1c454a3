//! Puts text through the guard under one dataset's policy.

use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, OnceLock};

use parking_lot::RwLock;
use tokio::sync::Semaphore;

use super::inputs::Inputs;
use crate::config::{Config, DatasetConfig, DatasetName};
use crate::cpu;
use crate::error::{Error, Result};
use crate::rdf::Prefixes;
use crate::sparql::{CheckedQuery, CheckedUpdate, Policy};
use crate::store::Store;

/// The memory of the queries whose checks are remembered.
const REMEMBERED_BYTES: usize = 2 << 20;
const MAX_REMEMBERED_QUERY_BYTES: usize = REMEMBERED_BYTES / 16;
/// What an entry takes in the cache itself.
const ENTRY_BYTES: usize = 300;
/// With so many prefixes, no more are learnt.
const MAX_PREFIXES: usize = 10_000;

pub struct Guard {
    /// The policy until the store's kind and its files' prefixes are known.
    first_policy: Arc<Policy>,
    final_policy: OnceLock<Arc<Policy>>,
    /// The final policy with the prefixes that have been learnt since. `None` until there are any.
    widened_policy: RwLock<Option<Arc<Policy>>>,
    /// The keys are hashes of the texts, because the cache keeps thousands of keys after their
    /// entries are gone.
    checked: moka::future::Cache<u64, Arc<Remembered>>,
    hasher: RandomState,
    /// Bounds the threads that parse for this dataset.
    parsers: Arc<Semaphore>,
}

struct Remembered {
    text: String,
    query: Arc<CheckedQuery>,
    /// The memory that it takes, which is often fifty times its text.
    bytes: usize,
}

impl Guard {
    pub(super) fn new(first_policy: Policy, config: &Config) -> Self {
        let checked = moka::future::Cache::builder()
            .max_capacity(REMEMBERED_BYTES as u64)
            .weigher(|_, entry: &Arc<Remembered>| entry.bytes as u32)
            .build();
        Self {
            first_policy: Arc::new(first_policy),
            final_policy: OnceLock::new(),
            widened_policy: RwLock::default(),
            checked,
            hasher: RandomState::new(),
            parsers: Arc::new(Semaphore::new(config.limits.concurrent)),
        }
    }

    pub(super) fn is_final(&self) -> bool {
        self.final_policy.get().is_some()
    }

    pub(super) fn make_final(&self, policy: impl FnOnce() -> Policy) {
        self.final_policy.get_or_init(|| Arc::new(policy()));
    }

    /// The policy that follows from the configuration, the files and the kind of store.
    pub fn policy(&self) -> &Arc<Policy> {
        self.final_policy.get().unwrap_or(&self.first_policy)
    }

    /// [`Self::policy`], with the prefixes that have been learnt.
    pub fn known_policy(&self) -> Arc<Policy> {
        self.widened_policy.read().as_ref().unwrap_or(self.policy()).clone()
    }

    /// Adds the prefixes whose names are new. No name ever changes its meaning.
    pub(super) fn learn(&self, more: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>) {
        let Some(final_policy) = self.final_policy.get() else { return };
        let mut widened = self.widened_policy.write();
        let policy = widened.as_ref().unwrap_or(final_policy);
        let known = policy.prefixes.pairs().len();
        let more = more.into_iter().take(MAX_PREFIXES.saturating_sub(known));
        let prefixes = policy.prefixes.clone().with_unused(more);
        if prefixes.pairs().len() > known {
            *widened = Some(Arc::new(Policy { prefixes, ..Policy::clone(policy) }));
            // Vendor syntax has passed with prefixes that were left to the store.
            self.checked.invalidate_all();
        }
    }

    pub async fn check_query(&self, text: &str) -> Result<Arc<CheckedQuery>> {
        let key = self.hasher.hash_one(text);
        if let Some(entry) = self.checked.get(&key).await
            && entry.text == text
        {
            return Ok(entry.query.clone());
        }
        let is_final = self.is_final();
        let check = |text: &str, policy: &Policy| {
            let (query, bytes) = cpu::measured(|| CheckedQuery::new(text, policy).map(Arc::new));
            Ok((query?, bytes + text.len() + ENTRY_BYTES))
        };
        let (query, bytes) = self.parse(self.known_policy(), text, check).await?;
        if is_final && bytes < MAX_REMEMBERED_QUERY_BYTES {
            let entry = Remembered { text: text.to_owned(), query: query.clone(), bytes };
            self.checked.insert(key, Arc::new(entry)).await;
        }
        Ok(query)
    }

    /// Checks a query under any policy, and does not remember it.
    pub async fn check_query_by(&self, policy: Arc<Policy>, text: &str) -> Result<CheckedQuery> {
        self.parse(policy, text, CheckedQuery::new).await
    }

    pub async fn check_update(&self, text: &str) -> Result<Arc<CheckedUpdate>> {
        self.parse(self.known_policy(), text, CheckedUpdate::new).await.map(Arc::new)
    }

    async fn parse<T: Send + 'static>(
        &self,
        policy: Arc<Policy>,
        text: &str,
        check: fn(&str, &Policy) -> Result<T>,
    ) -> Result<T> {
        let permit = self.parsers.clone().acquire_owned().await.map_err(Error::internal)?;
        let text = text.to_owned();
        cpu::run(move || {
            let _permit = permit;
            cpu::metered(|| check(&text, &policy))
        })
        .await
    }
}

/// A dataset's policy, by what is known of its store now.
///
/// Of prefixes with one name, the configured one counts most. Then come those of the data's files,
/// those of the ontology and the shapes, the vendor's, and last the well-known ones. A union has
/// those on which its `members` agree in the place of its data's.
pub(super) fn policy(
    name: &DatasetName,
    settings: &DatasetConfig,
    inputs: &Inputs,
    store: &Store,
    members: &[&Policy],
    allowed_services: &[String],
) -> Policy {
    let dialect = store.dialect();
    let data_notes = store.as_embedded().and_then(|store| store.notes()).unwrap_or_default();
    let prefixes = Prefixes::default()
        .with(dialect.prefixes.iter().copied())
        .with_agreed(inputs.ontology.notes.prefixes().chain(inputs.shapes.notes.prefixes()))
        .with_agreed(data_notes.prefixes())
        .with_agreed(members.iter().flat_map(|member| member.prefixes.beyond_default()))
        .with(settings.prefixes.clone());
    if !members.is_empty() {
        let joined = Policy::for_join(members, &[]);
        return Policy { dataset: name.to_string(), prefixes, joins: false, ..joined };
    }
    let functions = if settings.is_outside {
        // What an outside service is sent has passed the guard of the dataset that was asked.
        vec!["*".into()]
    } else {
        concat(dialect.functions, &settings.functions)
    };
    Policy {
        dataset: name.to_string(),
        prefixes,
        services: concat(dialect.local_services, allowed_services),
        functions,
        vendor_syntax: settings.vendor_syntax,
        named_subqueries: dialect.has_named_subqueries,
        is_local: dialect.is_in_process,
        ..Policy::default()
    }
}

fn concat(vendors: &[&str], configured: &[String]) -> Vec<String> {
    vendors.iter().map(|iri| (*iri).to_owned()).chain(configured.iter().cloned()).collect()
}
