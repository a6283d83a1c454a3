//! Runs a checked query, and tells whether its answer is whole.

use std::sync::Arc;

use oxrdf::VariableRef;
use parking_lot::Mutex;
use reqwest::Response;
use tokio::time::Instant;

use super::answer::{self, RepairingSink};
use super::query::Accept;
use super::transport::{Urgency, shown};
use super::{Remote, own_sparql};
use crate::error::Result;
use crate::sparql::Form;
use crate::store::{Ending, Read};

impl Remote {
    /// Feeds the answer to the read's sink until that has enough.
    pub async fn read(&self, mut read: Read) -> Result<Ending> {
        let was_known = self.is_known();
        let started = Instant::now();
        let outcome = self.request_answer(&read).await;
        if !was_known {
            self.check_assumed_kind()?;
        }
        let response = outcome?;

        let vendor = self.vendor();
        if let Some(repair) = vendor.repair {
            let exact_columns = read.exact_columns.clone();
            let sink = RepairingSink { inner: read.sink, repair, exact_columns };
            read.sink = Arc::new(Mutex::new(sink));
        }
        let says_capped = says_capped(&response);
        let count = answer::stream(response, &read, &self.client).await?;

        if vendor.has_repository_limits {
            return self.judge_by_repository_limits(started.elapsed(), count, read.deadline).await;
        }
        let Some(count) = count else { return Ok(Ending::Complete) };
        let may_be_cut = vendor.cuts_graphs_silently && read.query.form().gives_graph();
        if says_capped || (may_be_cut && self.caps_at(count, read.deadline).await?) {
            return Ok(Ending::Capped);
        }
        Ok(Ending::Complete)
    }

    /// The reply to a read's query, with its body unread.
    pub(super) async fn request_answer(&self, read: &Read) -> Result<Response> {
        let text = self.query_text(read);
        let parameters = self.dataset_parameters(read.query.graphs(), read.deadline).await?;
        let accept = if read.query.form().gives_graph() { Accept::Graph } else { Accept::Table };
        let urgency = Urgency { priority: read.priority, deadline: read.deadline };
        let response = self.send_query(&text, &parameters, accept, urgency).await?;
        if accept == Accept::Graph && answer::may_hide_cut(&response) {
            drop(response);
            tracing::debug!(url = %shown(&self.urls.query), "retrying for a format that closes");
            return self.send_query(&text, &parameters, Accept::ClosingGraph, urgency).await;
        }
        Ok(response)
    }

    /// The text that gets the read's slice from this store.
    fn query_text(&self, read: &Read) -> String {
        let vendor = self.vendor();
        let query = &read.query;
        let mut text = query.sliced(read.slice, vendor.slice_quirks).into_owned();
        if vendor.builds_whole_graphs
            && query.form() == Form::Construct
            && let Some(max_triples) = read.slice.limit
            && let Some(limited) = query.limited_to(max_triples)
        {
            text = limited;
        }
        if !read.exact_columns.is_empty() {
            let mut projections = String::new();
            for &column in &read.exact_columns {
                let variable = VariableRef::new_unchecked(&query.columns()[column]);
                projections += &own_sparql::more_digits_column(column, variable);
            }
            text = query.with_more_columns(&text, &projections);
        }
        match vendor.respell {
            Some(respell) => respell(&text),
            None => text,
        }
    }

    /// Whether the store would cap a SELECT of `rows` rows, and so has cut a graph of that size.
    async fn caps_at(&self, rows: u64, deadline: Instant) -> Result<bool> {
        if rows <= *self.uncapped_rows.lock() {
            return Ok(false);
        }
        let probe = own_sparql::select_cheap_rows(rows);
        let response =
            self.send_query(&probe, &[], Accept::Table, Urgency::callers(deadline)).await?;
        if says_capped(&response) {
            return Ok(true);
        }
        *self.uncapped_rows.lock() = rows;
        Ok(false)
    }
}

/// Whether the reply has the header with which Virtuoso says that it stopped at its row cap.
fn says_capped(response: &Response) -> bool {
    response.headers().contains_key("x-sparql-maxrows")
}
