//! Has a store make a change, and advances the generation.

use super::actor::EndpointActor;
use super::admission::Slot;
use super::generation::{Foreseen, Step};
use crate::cpu;
use crate::error::Result;
use crate::sparql::Reach;
use crate::store::{Embedded, Remote, Store, Write, Written, may_land_later};

/// A write that the store has made.
pub struct Committed {
    pub written: Written,
    /// Whether the other replicas know of it yet.
    pub is_announced: bool,
    /// `None` unless it was the only change between two generations.
    pub step: Option<Step>,
}

pub async fn commit(
    endpoint: EndpointActor,
    slot: Slot,
    write: Write,
    foreseen: Option<Foreseen>,
) -> Result<Committed> {
    match &endpoint.gateway.store {
        Store::Embedded(store) => in_process(&endpoint, store, &slot, write).await,
        Store::Remote(store) => remote(&endpoint, store, &slot, write, foreseen).await,
    }
}

/// The data and the generation change at one moment, so no read ever finds them unsettled.
async fn in_process(
    endpoint: &EndpointActor,
    store: &Embedded,
    slot: &Slot,
    write: Write,
) -> Result<Committed> {
    let staged = endpoint.gateway.write(slot, store.stage(write)).await?;
    let (written, step) = endpoint.generation.advance(staged.impact.clone(), || staged.publish());
    Ok(Committed { written, is_announced: true, step: Some(step) })
}

async fn remote(
    endpoint: &EndpointActor,
    store: &Remote,
    slot: &Slot,
    write: Write,
    foreseen: Option<Foreseen>,
) -> Result<Committed> {
    let mut reach = Reach::Everything;
    if !store.dialect().may_reason {
        let change = write.change.clone();
        reach = cpu::run(move || Ok(change.reach())).await?;
    }
    let reaches_everything = reach == Reach::Everything;
    let mut attempt = endpoint.generation.begin_write(reach);
    let outcome = endpoint.gateway.write(slot, store.write(write)).await;
    if reaches_everything {
        endpoint.cache.clear();
    }
    match &outcome {
        Ok(_) => attempt.succeeded(foreseen),
        Err(error) if may_land_later(error) => attempt.may_land_later(),
        Err(_) => {}
    }
    let is_announced = attempt.announce().await;
    let step = attempt.end();
    Ok(Committed { written: outcome?, is_announced, step })
}
