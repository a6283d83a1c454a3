//! The steps that run other steps for their rows.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use futures_util::TryStreamExt;
use oxrdf::Literal;

use super::{Batch, Context, Pipe, Progress, Rows};
use crate::engine::logical::Outcome;
use crate::engine::plan::Step;
use crate::engine::slot::Slot;
use crate::error::Result;

/// A branch of a union, as far as it has been read.
struct Branch<'a> {
    /// `None` once it has ended.
    rows: Option<Rows<'a>>,
    batch: Batch,
    position: usize,
}

/// Gives all that the branches make of one row before anything of the next.
pub async fn union<'a>(
    context: Context<'a>,
    mut pipe: Pipe<'a>,
    tag: Slot,
    branches: &'a [Vec<Step>],
) -> Result<()> {
    while let Some(batch) = pipe.next_batch().await? {
        let tagged = batch.tagged(tag);
        let mut opened = Vec::new();
        for steps in branches {
            let rows = Some(context.open(steps, tagged.clone()));
            opened.push(Branch { rows, batch: Batch::empty(context.width()), position: 0 });
        }
        for number in 0..batch.len() {
            for branch in &mut opened {
                context.work().step()?;
                branch.copy_rows_of(number, tag, &mut pipe).await?;
            }
        }
    }
    Ok(())
}

impl Branch<'_> {
    async fn copy_rows_of(&mut self, number: usize, tag: Slot, pipe: &mut Pipe<'_>) -> Result<()> {
        while let Some(rows) = &mut self.rows {
            if self.position == self.batch.len() {
                pipe.flush().await;
                match rows.try_next().await? {
                    Some(batch) => self.batch = batch,
                    None => self.rows = None,
                }
                self.position = 0;
                continue;
            }
            let row = self.batch.row(self.position);
            if row[tag] as usize != number {
                break;
            }
            self.position += 1;
            pipe.push(row);
            if pipe.is_full() {
                pipe.flush().await;
            }
        }
        Ok(())
    }
}

pub async fn optional<'a>(
    context: Context<'a>,
    mut pipe: Pipe<'a>,
    tag: Slot,
    steps: &'a [Step],
) -> Result<()> {
    while let Some(batch) = pipe.next_batch().await? {
        let mut matches = context.open(steps, batch.tagged(tag));
        let mut first_unseen = 0;
        while let Some(matched) = matches.try_next().await? {
            for row in matched.rows() {
                let number = row[tag] as usize;
                for unmatched in first_unseen..number {
                    pipe.push(batch.row(unmatched));
                }
                first_unseen = number + 1;
                pipe.push(row);
            }
            if pipe.is_full() || batch.len() == 1 {
                pipe.flush().await;
            }
        }
        for unmatched in first_unseen..batch.len() {
            pipe.push(batch.row(unmatched));
        }
    }
    Ok(())
}

pub async fn exists<'a>(
    context: Context<'a>,
    mut pipe: Pipe<'a>,
    tag: Slot,
    steps: &'a [Step],
    outcome: Outcome,
) -> Result<()> {
    while let Some(mut batch) = pipe.next_batch().await? {
        let mut has_match = find_matches(context, &batch, tag, steps).await?.into_iter();
        let mut next_has_match = || has_match.next() == Some(true);
        match outcome {
            Outcome::KeepMatched => batch.retain(|_| Ok(next_has_match()))?,
            Outcome::KeepUnmatched => batch.retain(|_| Ok(!next_has_match()))?,
            Outcome::Bind(slot) => {
                let yes = context.terms().id(Literal::from(true))?;
                let no = context.terms().id(Literal::from(false))?;
                batch.retain(|row| {
                    row[slot] = if next_has_match() { yes } else { no };
                    Ok(true)
                })?;
            }
        }
        pipe.send(batch).await;
    }
    Ok(())
}

/// For each row, whether the steps make anything of it.
async fn find_matches(
    context: Context<'_>,
    batch: &Batch,
    tag: Slot,
    steps: &[Step],
) -> Result<Vec<bool>> {
    let mut has_match = vec![false; batch.len()];
    let progress = Progress { tag, first_open: AtomicU32::new(0) };
    let inner = Context { progress: Some(&progress), ..context };
    let mut matches = inner.open(steps, batch.tagged(tag));
    while has_match.last() == Some(&false)
        && let Some(matched) = matches.try_next().await?
    {
        for row in matched.rows() {
            has_match[row[tag] as usize] = true;
            progress.first_open.store(row[tag] + 1, Relaxed);
        }
    }
    Ok(has_match)
}

pub async fn subquery<'a>(
    context: Context<'a>,
    mut pipe: Pipe<'a>,
    passed: &'a [Slot],
    steps: &'a [Step],
    columns: &'a [Slot],
) -> Result<()> {
    while let Some(batch) = pipe.next_batch().await? {
        for row in batch.rows() {
            let mut results =
                context.open_alone(steps, passed.iter().map(|slot| (*slot, row[*slot])));
            while context.wants(row)
                && let Some(result) = results.try_next().await?
            {
                for inner in result.rows() {
                    context.work().step()?;
                    pipe.push_joined(row, columns.iter().map(|slot| (*slot, inner[*slot])));
                }
                // A lone row's results are not held back, since the next may be long in coming.
                if pipe.is_full() || batch.len() == 1 {
                    pipe.flush().await;
                }
            }
        }
    }
    Ok(())
}
