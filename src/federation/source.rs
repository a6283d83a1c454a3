//! One dataset or outside service, as one join asks it.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::Duration;

use oxrdf::{BlankNode, Term};
use parking_lot::Mutex;
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout_at};

use crate::dataset::copy::tidy;
use crate::dataset::{Dataset, Reader, Summary, Tally};
use crate::error::{Code, Error, Result};
use crate::store::Dialect;

/// Requests of one join that are at one source at a time. The others wait here, where no
/// `queue_wait_s` runs.
const REQUESTS_AT_ONCE: usize = 4;

/// A source times out this long before the call does, so that the error can name it.
const MARGIN: Duration = Duration::from_millis(50);

pub struct Source {
    pub reader: Reader,
    /// Its place among the join's sources.
    pub number: usize,
    /// What it is known to hold, by the keys of the leaves.
    pub summaries: Mutex<HashMap<String, Arc<Summary>>>,
    turns: Semaphore,
    requests: AtomicUsize,
    rows: AtomicUsize,
    had_blank_nodes: AtomicBool,
    /// Once it has not answered, it is not waited for again.
    outage: Mutex<Option<Error>>,
}

impl Source {
    pub fn new(reader: Reader, number: usize) -> Self {
        Self {
            reader,
            number,
            summaries: Mutex::default(),
            turns: Semaphore::new(REQUESTS_AT_ONCE),
            requests: AtomicUsize::new(0),
            rows: AtomicUsize::new(0),
            had_blank_nodes: AtomicBool::new(false),
            outage: Mutex::default(),
        }
    }

    pub fn is(&self, dataset: &Arc<Dataset>) -> bool {
        Arc::ptr_eq(&self.reader.dataset, dataset)
    }

    pub fn name(&self) -> &str {
        self.reader.dataset.name.as_str()
    }

    pub fn dialect(&self) -> &Dialect {
        self.reader.dialect()
    }

    pub fn is_outside(&self) -> bool {
        self.reader.settings().is_outside
    }

    pub fn count_rows(&self, rows: usize) {
        self.rows.fetch_add(rows, Relaxed);
    }

    pub fn tally(&self) -> Tally {
        Tally {
            dataset: self.reader.dataset.name.clone(),
            requests: self.requests.load(Relaxed),
            rows: self.rows.load(Relaxed),
        }
    }

    /// Sets its blank nodes apart from those of other sources, and undoes its spelling of booleans.
    pub fn adopt(&self, term: &mut Term) {
        if let Term::BlankNode(node) = term {
            *node = BlankNode::new_unchecked(format!("s{}-{}", self.number, node.as_str()));
        } else if self.dialect().is_loose_with_types {
            tidy(term);
        }
    }

    /// Whether it has given this blank node.
    pub fn owns(&self, node: &BlankNode) -> bool {
        Self::owner_of(node) == Some(self.number)
    }

    /// The number of the source that has given a blank node. `None` for one that was made here.
    pub fn owner_of(node: &BlankNode) -> Option<usize> {
        node.as_str().strip_prefix('s')?.split_once('-')?.0.parse().ok()
    }

    /// Fails at the second reply with blank nodes, if their labels mean nothing between replies.
    pub fn admit_blank_nodes(&self) -> Result<()> {
        if self.dialect().stable_labels || !self.had_blank_nodes.swap(true, Relaxed) {
            return Ok(());
        }
        Err(Code::Unsupported.error(
            format!(
                "`{}` gave blank nodes in two replies, and its labels do not tell which of them \
                 are the same",
                self.name()
            ),
            "Put all the patterns that reach those nodes into one SERVICE block, and select none \
             of the nodes from it.",
        ))
    }

    /// Waits for a turn at the source, and makes the request. It times out shortly before `until`,
    /// and its errors name the source.
    pub async fn send_in_turn<T>(
        &self,
        until: Instant,
        request: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let own_deadline = Instant::now() + self.reader.settings().timeout_s.0;
        let in_turn = async {
            let _turn = self.turns.acquire().await.map_err(Error::internal)?;
            if let Some(outage) = self.outage.lock().clone() {
                return Err(outage);
            }
            self.requests.fetch_add(1, Relaxed);
            request.await
        };
        let error = match timeout_at(own_deadline.min(until - MARGIN), in_turn).await {
            Ok(Ok(answer)) => return Ok(answer),
            Ok(Err(error)) => error,
            Err(_) => Code::Timeout.error(
                "no answer in time",
                "Narrow what is asked of it, or ask the operator to raise `timeout_s`.",
            ),
        };
        if matches!(error.code, Code::Timeout | Code::Unreachable) {
            self.outage.lock().get_or_insert_with(|| error.clone());
        }
        Err(error.context(format!("source `{}`", self.name())).with("source", self.name()))
    }
}
