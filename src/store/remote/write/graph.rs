//! Fills or deletes one graph, by the Graph Store Protocol where the store has it.

use std::sync::Arc;

use bytes::Bytes;
use oxrdf::{NamedNode, Triple};
use reqwest::Method;

use super::batches::MAX_BATCH_TRIPLES;
use super::session::{Extent, WriteSession};
use super::{batches, requests};
use crate::cpu;
use crate::error::{Code, Result};
use crate::store::change::{Content, no_graph, no_triples};
use crate::store::remote::transport::{Request, Urgency};
use crate::store::remote::{Remote, own_sparql};

/// What becomes of the triples that a graph held before it is filled.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FillMode {
    Add,
    Replace,
}

/// Puts `content` into a graph, and gives the HTTP status of the request that changed it.
pub async fn fill(
    session: &mut WriteSession<'_>,
    graph: &NamedNode,
    content: &Content,
    mode: FillMode,
) -> Result<u16> {
    let staging = match content {
        Content::Url(url, _) => stage_url(session, url.as_str()).await?,
        Content::Triples(triples) => {
            session.write.progress.report(format!("Sending {} triples", triples.len()));
            if let Some(request) = direct_upload(session.store, graph, triples, mode).await? {
                return session.commit(&request, Extent::OneOperation).await;
            }
            stage_triples(session, triples).await?
        }
    };
    let update = match mode {
        FillMode::Add => own_sparql::add_graph(&staging, graph),
        FillMode::Replace => own_sparql::move_graph(&staging, graph),
    };
    let request = requests::update(session.store, &update, &[])?;
    let status = session.commit(&request, Extent::OneOperation).await?;
    if mode == FillMode::Replace {
        session.forget_staging_graph(&staging);
    }
    Ok(status)
}

/// Deletes a graph, and gives the HTTP status of that request. Fails if it holds no triple.
pub async fn delete(session: &mut WriteSession<'_>, graph: &NamedNode) -> Result<u16> {
    // Some stores report success for a graph that they never had.
    if !holds_triples(session, graph).await? {
        return Err(no_graph(graph));
    }
    let request = match &session.store.urls.graph_store {
        Some(url) => requests::graph_store(url, Method::DELETE, graph, Bytes::new()),
        None => requests::update(session.store, &own_sparql::drop_graph(graph), &[])?,
    };
    session.commit(&request, Extent::OneOperation).await
}

/// Has the store fetch a document into a new staging graph. Fails if it holds no triple.
async fn stage_url(session: &mut WriteSession<'_>, url: &str) -> Result<NamedNode> {
    let source = NamedNode::new(url).map_err(|cause| {
        let message = format!("the URL is not an IRI: {cause}");
        Code::InvalidArgument.error(message, "Percent-encode it.")
    })?;
    let staging = session.stage_document(&source).await?;
    if !holds_triples(session, &staging).await? {
        return Err(no_triples());
    }
    Ok(staging)
}

/// Uploads triples into a new staging graph.
async fn stage_triples(
    session: &mut WriteSession<'_>,
    triples: &Arc<[Triple]>,
) -> Result<NamedNode> {
    let staging = session.new_staging_graph();
    for request in uploads(session.store, &staging, triples, FillMode::Add).await? {
        session.stage(&request).await?;
    }
    Ok(staging)
}

async fn holds_triples(session: &WriteSession<'_>, graph: &NamedNode) -> Result<bool> {
    let urgency = Urgency::callers(session.write.deadline);
    let ask = session.store.look_up(own_sparql::ask_holds_triples(graph), urgency);
    Ok(session.write.prepare(ask).await?.is_true)
}

/// The one request that fills the graph. `None` if there is none that cannot fail half-way.
async fn direct_upload(
    store: &Remote,
    graph: &NamedNode,
    triples: &Arc<[Triple]>,
    mode: FillMode,
) -> Result<Option<Request>> {
    if store.vendor().needs_staging {
        return Ok(None);
    }
    let mut uploads = uploads(store, graph, triples, mode).await?;
    // An update replaces a graph by two operations, DROP and INSERT.
    let is_chain = mode == FillMode::Replace && store.urls.graph_store.is_none();
    if uploads.len() > 1 || (is_chain && !store.vendor().has_atomic_updates) {
        return Ok(None);
    }
    Ok(uploads.pop())
}

/// The requests that put the triples into a graph.
async fn uploads(
    store: &Remote,
    graph: &NamedNode,
    triples: &Arc<[Triple]>,
    mode: FillMode,
) -> Result<Vec<Request>> {
    let vendor = store.vendor();
    let triples = triples.clone();
    if let Some(url) = &store.urls.graph_store {
        let turtle = cpu::run(move || Ok(batches::turtle(&triples, vendor.respell_upload))).await?;
        let method = match mode {
            FillMode::Add => Method::POST,
            FillMode::Replace => Method::PUT,
        };
        return Ok(vec![requests::graph_store(url, method, graph, turtle.into())]);
    }

    let target = graph.clone();
    let max_triples = if vendor.has_atomic_updates { usize::MAX } else { MAX_BATCH_TRIPLES };
    let mut updates =
        cpu::run(move || Ok(batches::insertions(&target, &triples, max_triples))).await?;
    if mode == FillMode::Replace
        && let Some(first) = updates.first_mut()
    {
        first.insert_str(0, &own_sparql::drop_graph_first(graph));
    }
    updates.into_iter().map(|update| requests::update(store, &update, &[])).collect()
}
