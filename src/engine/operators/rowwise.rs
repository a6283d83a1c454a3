//! The steps that keep, change or drop each row, and add none.

use oxrdf::Literal;

use super::{Context, Pipe};
use crate::engine::expression::Expression;
use crate::engine::logical::Scan;
use crate::engine::plan::Stash;
use crate::engine::row_set::RowSet;
use crate::engine::slot::{Slot, UNBOUND, unify};
use crate::error::Result;
use crate::graph::Id;

pub fn filter(context: Context<'_>, row: &[Id], condition: &Expression) -> Result<bool> {
    Ok(condition.truth(row, context.terms())? == Some(true))
}

pub fn bind(context: Context<'_>, row: &mut [Id], slot: Slot, value: &Expression) -> Result<bool> {
    let id = value.id(row, context.terms())?;
    Ok(unify(row, slot, id))
}

pub fn count(context: Context<'_>, row: &mut [Id], scan: &Scan, targets: &[Slot]) -> Result<bool> {
    let matches = context.dataset().quads.count(scan.triple.map(|place| place.value(row)));
    let id = context.terms().id(Literal::from(matches as i64))?;
    Ok(targets.iter().all(|target| unify(row, *target, id)))
}

pub fn hide(row: &mut [Id], stashes: &[Stash]) -> bool {
    for Stash { slot, aside } in stashes {
        row[*aside] = std::mem::replace(&mut row[*slot], UNBOUND);
    }
    true
}

pub fn restore(row: &mut [Id], stashes: &[Stash]) -> bool {
    stashes.iter().all(|Stash { slot, aside }| unify(row, *slot, row[*aside]))
}

/// A test that passes the first row with each combination of values in `columns`.
pub fn distinct(context: Context<'_>, columns: &[Slot]) -> impl FnMut(&mut [Id]) -> Result<bool> {
    let mut seen = RowSet::new(columns.len());
    let mut key = Vec::new();
    move |row| {
        key.clear();
        key.extend(columns.iter().map(|column| row[*column]));
        context.terms().keep(&key);
        seen.insert(&key)
    }
}

pub async fn slice(mut pipe: Pipe<'_>, offset: usize, limit: Option<usize>) -> Result<()> {
    let mut to_skip = offset;
    let mut to_give = limit.unwrap_or(usize::MAX);
    while to_give > 0
        && let Some(mut batch) = pipe.next_batch().await?
    {
        if to_skip > 0 {
            to_skip -= batch.take_first(to_skip).len();
        }
        let given = batch.take_first(to_give);
        to_give -= given.len();
        pipe.send(given).await;
    }
    Ok(())
}
