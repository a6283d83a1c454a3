//! Answers the probes that diagnose an empty answer, at the same level of inference.

use std::sync::Arc;

use async_trait::async_trait;

use super::copy::goal_of;
use super::entailment::{Copied, Entailment};
use crate::cpu;
use crate::dataset::{Answer, Feed, Frozen, Reader, Source};
use crate::error::{Code, Result};
use crate::rdf::View;
use crate::sparql::CheckedQuery;
use crate::store::{Ending, Snapshot};

/// It fails on a query that would need a new copy, since no probe is worth one.
pub struct Probing {
    pub entailment: Entailment,
    /// The copy that has answered the call.
    pub copied: Option<Copied>,
}

impl Probing {
    /// The reader for a probe, and the query to give it.
    async fn route(
        &self,
        reader: &Reader,
        query: Arc<CheckedQuery>,
    ) -> Result<(Reader, Arc<CheckedQuery>)> {
        if let Some(Copied { part, inferred }) = &self.copied {
            let probe = query.clone();
            if part.covers(&cpu::run(move || Ok(goal_of(&probe))).await?) {
                return Ok((reader.through(Arc::new(inferred.copy.clone())), query));
            }
        }
        if let Some(schemas) = self.entailment.schemas_at_hand(&query)
            && let Some(rewritten) = self.entailment.rewrite(&query, schemas).await?
            && rewritten.omissions.is_empty()
            && !reader.dialect().forbids_scans
        {
            let plain = reader.of(reader.dataset.clone());
            return Ok((self.entailment.reader_for(&rewritten, &plain), rewritten.query));
        }
        Err(Code::Unsupported.error("this probe needs a copy of its own", "Do without it."))
    }
}

#[async_trait]
impl Source for Probing {
    async fn read(&self, reader: &Reader, query: Arc<CheckedQuery>, view: View) -> Result<Answer> {
        let (reader, query) = self.route(reader, query).await?;
        reader.read(query, view).await
    }

    async fn stream(&self, reader: &Reader, feed: Feed) -> Result<Ending> {
        let (reader, query) = self.route(reader, feed.query).await?;
        reader.feed(Feed { query, ..feed }).await
    }

    async fn snapshot(&self) -> Result<Option<Snapshot>> {
        Ok(None)
    }

    /// Indexes are of the asserted data.
    async fn freeze(self: Arc<Self>, reader: &Reader) -> Result<Frozen> {
        reader.dataset.clone().freeze(reader).await
    }
}
