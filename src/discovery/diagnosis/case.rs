//! An answer that is to be diagnosed.

use std::slice;
use std::sync::Arc;

use super::aggregates::is_count_of_zero;
use crate::dataset::{Dataset, Reader};
use crate::inference::Level;
use crate::rdf::Page;
use crate::sparql::CheckedQuery;

#[derive(Clone, Copy)]
pub struct Case<'a> {
    /// It answers probes as the query was answered.
    pub reader: &'a Reader,
    /// The datasets that the call has put together. Empty unless it is a join.
    pub joined: &'a [Arc<Dataset>],
    pub query: &'a Arc<CheckedQuery>,
    pub page: &'a Page,
    pub offset: u64,
    pub inference_level: Level,
    /// A pattern of a join that no source has a match for.
    pub unmatched: Option<&'a str>,
}

impl Case<'_> {
    /// Whether the answer is empty, false, or a count of zero.
    pub(super) fn has_found_nothing(&self) -> bool {
        self.offset == 0 && (self.is_empty() || is_count_of_zero(self.query, self.page))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.page.count == 0 && !self.page.boolean
    }

    /// The datasets in which the patterns outside SERVICE are matched.
    pub(super) fn datasets(&self) -> &[Arc<Dataset>] {
        if self.joined.is_empty() { slice::from_ref(&self.reader.dataset) } else { self.joined }
    }

    pub(super) fn stores(&self) -> impl Iterator<Item = &Arc<Dataset>> {
        self.datasets().iter().flat_map(Dataset::stores)
    }

    /// Whether a probe stays in this process, and sees the data as it is stored.
    pub(super) fn is_local(&self) -> bool {
        self.inference_level == Level::None
            && self.stores().all(|store| store.dialect().is_in_process)
    }
}
