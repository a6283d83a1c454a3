//! What the four query tools share: the way from a checked query to its page, from one dataset or
//! from several.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;

use super::fields::cut_list;
use crate::error::Result;
use crate::explore::{Cause, diagnose};
use crate::federation::{self, Joined, Tally};
use crate::rdf::{Page, Shape};
use crate::router::{Call, Window};
use crate::sparql::Checked;

/// Room for one entry of `sources`.
const TALLY_BYTES: usize = 100;

/// What a result says about how it came about.
#[derive(Default, Serialize, JsonSchema)]
pub struct Account {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    sources: Vec<Tally>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    diagnosis: Vec<Cause>,
}

pub async fn answer(
    call: &Call,
    query: &Arc<Checked>,
    shape: Shape,
    window: Option<Window>,
) -> Result<(Arc<Page>, Account)> {
    let offset = window.map_or(0, |window| window.offset);
    let is_empty = |page: &Page| page.count == 0 && !page.boolean && offset == 0;
    if federation::is_needed(call, query) {
        let view = call
            .beside(TALLY_BYTES * (call.members().len() + query.services().len()))
            .view(shape, window);
        let Joined { page, sources, unmatched } =
            federation::answer(call, query.clone(), view).await?;
        page.warnings.iter().for_each(|warning| call.warn(warning));
        let diagnosis = Vec::from_iter(
            unmatched.filter(|_| is_empty(&page)).map(|pattern| Cause::unmatched(&pattern)),
        );
        return Ok((Arc::new(page), Account { sources, diagnosis }));
    }
    let page = call.read(query.clone(), shape, window).await?;
    let mut account = Account::default();
    if is_empty(&page) {
        account.diagnosis = Box::pin(diagnose(call, query)).await;
        cut_list(call.budget().reserve_envelope_bytes(page.byte_count), &mut account.diagnosis)?;
    }
    Ok((page, account))
}
