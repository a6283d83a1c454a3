//! Writes to a remote store, so that a failure leaves the old data wherever the store allows it.
//!
//! Whatever may fail half-way goes into a staging graph first, and reaches its target in one
//! operation.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use oxrdf::{BlankNode, NamedNode, Triple};
use reqwest::Method;
use spargebra::GraphUpdateOperation as Operation;
use tokio::time::{Instant, timeout_at};

use super::acknowledgement::confirm;
use super::client::Request;
use super::fault::{Fault, says_busy};
use super::query::{self, Binding, GraphChoice};
use super::vendor::Union;
use super::{Remote, batches};
use crate::config::Kind;
use crate::cpu;
use crate::error::{Code, Error, Result};
use crate::sparql::{CheckedUpdate, Edits};
use crate::store::change::{is_uncertain, late, may_land_later, no_graph, no_triples, uncertain};
use crate::store::{Change, Content, Write};

/// Jetty, which several stores run on, takes forms of 200 kB. Larger updates go as the body itself.
const MAX_FORM_BYTES: usize = 50_000;

/// Virtuoso compiles an INSERT of 2,000 triples, and not one of 10,000.
const BATCH_TRIPLES: usize = 1_000;

/// How long the removal of staging graphs may take, even after the deadline.
const CLEAN_UP: Duration = Duration::from_secs(10);

/// One write in progress.
pub struct Writer<'a> {
    store: &'a Remote,
    write: &'a Write,
    /// Staging graphs that may exist.
    staged: Vec<NamedNode>,
}

impl<'a> Writer<'a> {
    /// Gives the HTTP status of the request that made the change.
    pub async fn run(store: &'a Remote, write: &'a Write) -> Result<u16> {
        let mut writer = Self { store, write, staged: Vec::new() };
        let outcome = match &write.change {
            Change::Update(update) => writer.update(update).await,

            Change::Fill { graph, content, replace } => writer.fill(graph, content, *replace).await,
            Change::Delete(graph) => writer.delete(graph).await,
        };
        let was_moving = matches!(write.change, Change::Fill { replace: true, .. });
        let is_needed =
            |error: &Error| may_land_later(error) || (was_moving && is_uncertain(error));
        let left = writer.clean_up(outcome.as_ref().is_err_and(is_needed)).await;
        outcome.map_err(|error| {
            left.iter().fold(error, |error, graph| {
                error.map_message(|message| {
                    format!("{message}. The staging graph {graph} may remain")
                })
            })
        })
    }

    async fn update(&mut self, update: &CheckedUpdate) -> Result<u16> {
        let mut edits = Edits::default();
        let parameters = self.write.prepare(self.choose_default_graph(update, &mut edits)).await?;
        if self.store.vendor().stages_writes {
            self.stage_loads(update, &mut edits).await?;
        }
        self.write.progress.report("Waiting for the store to run the update");
        let is_single = update.statements.len() == 1 && !self.write.change.loads();
        let mut status = 0;
        for (number, text) in self.texts(update, edits).iter().enumerate() {
            let outcome = self.commit(self.request(text, &parameters)?, is_single).await;
            status = outcome.map_err(|error| {
                if number == 0 || is_uncertain(&error) { error } else { uncertain(error) }
            })?;
        }
        Ok(status)
    }

    /// Where a chain is not atomic, its LOADs run first, so that `DROP …; LOAD <missing> …` drops
    /// nothing.
    async fn stage_loads(&mut self, update: &CheckedUpdate, edits: &mut Edits) -> Result<()> {
        for statement in &update.statements {
            let [Operation::Load { silent, source, destination }] = statement.operations.as_slice()
            else {
                continue;
            };
            let staging = self.stage();
            let loaded = match self.load(source, &staging).await {
                Ok(()) => staging,
                // A graph that was never filled, in place of one that may be half full.
                Err(error) if *silent && error.code == Code::StoreError => self.stage(),
                Err(error) => return Err(error),
            };
            edits.replace(statement.span.clone(), format!("ADD SILENT {loaded} TO {destination}"));
        }
        Ok(())
    }

    /// The edited update, in as many requests as the store needs.
    fn texts(&self, update: &CheckedUpdate, mut edits: Edits) -> Vec<String> {
        /// The guard lets no request have this character.
        const BREAK: char = '\0';
        let vendor = self.store.vendor();
        let mut has_dataset = false;
        for (index, statement) in update.statements.iter().enumerate() {
            let Some(clause) = &statement.where_clause else { continue };
            if has_dataset && vendor.carries_datasets_over {
                let prologue = &update.text()[..update.statements[0].span.start];
                let separator = update.statements[index - 1].span.end..statement.span.start;
                edits.replace(separator, format!("{BREAK}{prologue}"));
            }
            let is_given_dataset = clause.graphs.depends_on_default()
                && !self.store.dialect().default_graphs.is_empty();
            has_dataset = clause.graphs.has_own_dataset || is_given_dataset;
        }
        let respell = vendor.respell.unwrap_or(str::to_owned);
        edits.apply(update.text()).split(BREAK).map(respell).collect()
    }

    /// Has each WHERE see the default graph that a query sees: by USING clauses, or by the
    /// parameters that it gives.
    async fn choose_default_graph(
        &self,
        update: &CheckedUpdate,
        edits: &mut Edits,
    ) -> Result<Vec<(&'static str, String)>> {
        let mut parameters = Vec::new();
        for statement in &update.statements {
            let Some(clause) =
                statement.where_clause.as_ref().filter(|clause| clause.graphs.depends_on_default())
            else {
                continue;
            };
            if let Union::Parameters(_, parameter) = self.store.vendor().union
                && self.store.dialect().is_made_union
            {
                parameters = vec![(parameter, String::new())];
            }
            let GraphChoice { default, named } =
                self.store.choose_graphs(&clause.graphs, self.write.deadline).await?;
            if clause.is_template && !default.is_empty() {
                edits.insert(clause.keyword, format!("{} ", &update.text()[clause.group.clone()]));
            }
            for graph in default {
                edits.insert(clause.keyword, format!("USING {graph} "));
            }
            for graph in named {
                edits.insert(clause.keyword, format!("USING NAMED {graph} "));
            }
        }
        Ok(parameters)
    }

    async fn fill(&mut self, graph: &NamedNode, content: &Content, replace: bool) -> Result<u16> {
        let staging = match content {
            Content::Url(url, _) => {
                let source = NamedNode::new(url.as_str()).map_err(|cause| {
                    Code::InvalidArgument
                        .error(format!("the URL is not an IRI: {cause}"), "Percent-encode it.")
                })?;
                let staging = self.stage();
                self.load(&source, &staging).await?;
                if !self.write.prepare(self.holds_triples(&staging)).await? {
                    return Err(no_triples());
                }
                staging
            }
            Content::Triples(triples) => {
                self.write.progress.report(format!("Sending {} triples", triples.len()));
                if !self.store.vendor().stages_writes
                    && let [request] = self.uploads(graph, triples, replace).await?.as_slice()
                    && (self.store.vendor().atomic_updates
                        || self.store.graph_store_url.is_some()
                        || !replace)
                {
                    return self.commit(request.clone(), true).await;
                }
                let staging = self.stage();
                for request in self.uploads(&staging, triples, false).await? {
                    self.prepare(request).await?;
                }
                staging
            }
        };
        let status = self
            .commit(
                self.update_request(format!(
                    "{} {staging} TO {graph}",
                    if replace { "MOVE" } else { "ADD" }
                ))?,
                true,
            )
            .await?;
        if replace {
            self.staged.clear();
        }
        Ok(status)
    }

    async fn delete(&self, graph: &NamedNode) -> Result<u16> {
        // Some stores report success for a graph that they never had.
        if !self.write.prepare(self.holds_triples(graph)).await? {
            return Err(no_graph(graph));
        }
        let request = match self.graph_request(Method::DELETE, graph, Bytes::new()) {
            Some(request) => request,
            None => self.update_request(format!("DROP SILENT GRAPH {graph}"))?,
        };
        self.commit(request, true).await
    }

    fn stage(&mut self) -> NamedNode {
        let graph = NamedNode::new_unchecked(format!(
            "urn:sparqlmux:staging:{}",
            BlankNode::default().as_str()
        ));
        self.staged.push(graph.clone());
        graph
    }

    async fn load(&self, source: &NamedNode, staging: &NamedNode) -> Result<()> {
        self.write.progress.report("Waiting for the store to fetch and load the document");
        self.prepare(self.update_request(format!("LOAD {source} INTO GRAPH {staging}"))?).await
    }

    async fn holds_triples(&self, graph: &NamedNode) -> Result<bool> {
        // Virtuoso finds an empty pattern in any graph.
        let ask = format!("ASK {{ GRAPH {graph} {{ ?s ?p ?o }} }}");
        Ok(self.store.own_query(ask, self.write.deadline).await?.1.is_true)
    }

    /// The requests that put the triples into a graph.
    async fn uploads(
        &self,
        graph: &NamedNode,
        triples: &Arc<[Triple]>,
        replace: bool,
    ) -> Result<Vec<Request>> {
        let (target, triples) = (graph.clone(), triples.clone());
        if self.store.graph_store_url.is_some() {
            let respell = self.store.vendor().respell_upload;
            let body = cpu::run(move || Ok(batches::turtle(triples.iter(), respell))).await?;
            return Ok(Vec::from_iter(self.graph_request(
                if replace { Method::PUT } else { Method::POST },
                graph,
                body.into(),
            )));
        }
        let size = if self.store.vendor().atomic_updates { usize::MAX } else { BATCH_TRIPLES };
        let mut updates =
            cpu::run(move || Ok(batches::insertions(&target, &triples, size))).await?;
        if let Some(first) = updates.first_mut().filter(|_| replace) {
            first.insert_str(0, &format!("DROP SILENT GRAPH {graph} ;\n"));
        }
        updates.into_iter().map(|update| self.update_request(update)).collect()
    }

    /// Gives the staging graphs that may remain. They are kept while the store may yet read them,
    /// and after a failed MOVE, when one may be the only whole copy.
    async fn clean_up(&self, keep: bool) -> Vec<NamedNode> {
        let deadline = Instant::now() + CLEAN_UP;
        let mut left = Vec::new();
        for graph in &self.staged {
            let drop = async {
                let request = self.update_request(format!("DROP SILENT GRAPH {graph}")).ok()?;
                confirm(self.store.send(&request, deadline).await.ok()?, &self.store.client)
                    .await
                    .ok()
            };
            if keep || timeout_at(deadline, drop).await.ok().flatten().is_none() {
                tracing::warn!("the staging graph {graph} may remain");
                left.push(graph.clone());
            }
        }
        left
    }

    /// Sends a request that touches only a staging graph. It is waited for even if the caller has
    /// left, because a store that goes on loading would fill the graph again after its removal.
    async fn prepare(&self, request: Request) -> Result<()> {
        self.write.prepare(async { Ok(()) }).await?;
        self.exchange(&request).await.map(drop).map_err(|fault| fault.error)
    }

    /// Sends a request and reads its reply, until the deadline.
    async fn exchange(&self, request: &Request) -> Result<u16, Fault> {
        let after_sending = |error| Fault { error, pause: None, throttled: false, unsent: false };
        let exchange = async {
            let response = self.store.send(request, self.write.deadline).await?;
            confirm(response, &self.store.client).await.map_err(after_sending)
        };
        timeout_at(self.write.deadline, exchange)
            .await
            .unwrap_or_else(|_| Err(after_sending(late())))
    }

    /// Sends the request that changes the data, once. `is_single` tells that it is one operation,
    /// which even stores without atomic chains refuse as a whole when they find fault with it.
    async fn commit(&self, request: Request, is_single: bool) -> Result<u16> {
        self.write.prepare(async { Ok(()) }).await?;
        let fault = match self.exchange(&request).await {
            Ok(status) => return Ok(status),
            Err(fault) => fault,
        };
        let is_unchanged = match fault.error.http_status {
            _ if fault.unsent => true,
            _ if fault.error.code == Code::Timeout => false,
            Some(500..) if says_busy(&fault.error.message) => true,
            // A server may redirect to a page after it has made the change. Virtuoso applies a
            // write before it finds that it cannot answer in the format asked for.
            None | Some(200..=299 | 302 | 303 | 406 | 502 | 503) => false,
            Some(300..=399 | 401..=499) => true,
            Some(status) => self.store.vendor().atomic_updates || (status == 400 && is_single),
        };
        Err(if is_unchanged { fault.error } else { uncertain(fault.error) })
    }

    fn update_request(&self, update: String) -> Result<Request> {
        self.request(&update, &[])
    }

    fn request(&self, update: &str, parameters: &[(&'static str, String)]) -> Result<Request> {
        let no_url = || {
            Code::Unsupported.error(
                "this write needs an update URL",
                "Ask the operator to set the dataset's `update_url`.",
            )
        };
        let url = self.store.update_url.as_ref().ok_or_else(no_url)?;
        let refuses_form = *self.store.binding.lock() == Binding::Direct
            || (self.store.kind() == Kind::Qlever && url.query().is_some());
        let binding = if refuses_form || update.len() > MAX_FORM_BYTES {
            Binding::Direct
        } else {
            Binding::Form
        };
        let operation = query::Operation {
            name: "update",
            media_type: "application/sparql-update",
            text: update,
        };
        Ok(operation.request(binding, url, parameters, "*/*"))
    }

    /// A request of the [Graph Store Protocol](https://www.w3.org/TR/sparql11-http-rdf-update/), if the store has it.
    fn graph_request(&self, method: Method, graph: &NamedNode, body: Bytes) -> Option<Request> {
        let mut url = self.store.graph_store_url.clone()?;
        url.query_pairs_mut().append_pair("graph", graph.as_str());
        // Every store reads Turtle, and N-Triples is Turtle too.
        let is_ascii = body.is_ascii();
        Some(Request::without_body(method, url, "*/*").with_body("text/turtle", body, is_ascii))
    }
}
