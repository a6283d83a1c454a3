//! The steps that join each row with what an index or a list has.

use itertools::Either;

use super::{Context, Pipe};
use crate::engine::dataset::Within;
use crate::engine::logical::{Scan, Table};
use crate::engine::plan::Keys;
use crate::engine::slot::{Place, Slot};
use crate::error::Result;
use crate::graph::Id;

pub async fn scan(
    context: Context<'_>,
    mut pipe: Pipe<'_>,
    scan: &Scan,
    is_test: bool,
    is_driver: bool,
) -> Result<()> {
    let places = scan.triple.into_iter().chain(scan.graph).enumerate();
    let variables: Vec<_> =
        places.filter_map(|(position, place)| Some((place.slot()?, position))).collect();
    while let Some(batch) = pipe.next_batch().await? {
        for row in batch.rows() {
            let mark = if is_driver { Some(context.terms().mark()) } else { None };
            let pattern = scan.triple.map(|place| place.value(row));
            let mut lookup = context.dataset().lookup(pattern, within(scan.graph, row));
            while context.wants(row)
                && let Some(quad) = lookup.next(context.work())?
            {
                let values = variables.iter().map(|(slot, position)| (*slot, quad[*position]));
                let is_match = pipe.push_joined(row, values);
                if pipe.is_full() {
                    pipe.flush().await;
                    if let Some(mark) = mark {
                        context.terms().release(mark);
                    }
                }
                if is_match && is_test {
                    break;
                }
            }
        }
    }
    Ok(())
}

/// Where a pattern with this graph is matched for a row.
#[inline]
pub fn within(graph: Option<Place>, row: &[Id]) -> Within {
    match graph {
        None => Within::Default,
        Some(name) => name.value(row).map_or(Within::AnyNamed, Within::Named),
    }
}

pub async fn values(context: Context<'_>, mut pipe: Pipe<'_>, table: &Table) -> Result<()> {
    while let Some(batch) = pipe.next_batch().await? {
        for row in batch.rows() {
            for values in &table.rows {
                if !context.wants(row) {
                    break;
                }
                context.work().step()?;
                pipe.push_joined(row, table.columns.iter().copied().zip(values.iter().copied()));
                if pipe.is_full() {
                    pipe.flush().await;
                }
            }
        }
    }
    Ok(())
}

pub async fn named_graph(context: Context<'_>, mut pipe: Pipe<'_>, name: Place) -> Result<()> {
    let dataset = context.dataset();
    while let Some(batch) = pipe.next_batch().await? {
        for row in batch.rows() {
            if let Some(graph) = name.value(row) {
                if dataset.has_named_graph(graph) {
                    pipe.push(row);
                }
            } else if let Place::Variable(slot) = name {
                bind_to_each(context, &mut pipe, row, slot, dataset.named_graphs()).await?;
            }
        }
    }
    Ok(())
}

pub async fn keys(context: Context<'_>, mut pipe: Pipe<'_>, slot: Slot, keys: Keys) -> Result<()> {
    let quads = context.dataset().quads;
    while let Some(batch) = pipe.next_batch().await? {
        for row in batch.rows() {
            let ids = match keys {
                Keys::Predicates => Either::Left(quads.predicates()),
                Keys::ObjectsOf(predicate) => Either::Right(quads.objects_of(predicate)),
            };
            bind_to_each(context, &mut pipe, row, slot, ids).await?;
        }
    }
    Ok(())
}

async fn bind_to_each(
    context: Context<'_>,
    pipe: &mut Pipe<'_>,
    row: &[Id],
    slot: Slot,
    ids: impl Iterator<Item = Id>,
) -> Result<()> {
    for id in ids {
        context.work().step()?;
        pipe.push_joined(row, [(slot, id)]);
        if pipe.is_full() {
            pipe.flush().await;
        }
    }
    Ok(())
}
