//! A store that is reached by the [SPARQL protocol](https://www.w3.org/TR/sparql11-protocol/).

mod batches;
mod body;
mod client;
mod fault;
mod sigv4;
mod vendor;
mod write;

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use parking_lot::Mutex;
use reqwest::{Method, Response, StatusCode};
use tokio::time::{Instant, sleep_until};
use url::Url;

use super::{Dialect, Ending, Read, Store, Urls, Write, Written};
use crate::config::{Auth, DatasetConfig};
use crate::error::{Code, Error, Result};
use crate::rdf::{Item, Sink};
use crate::sparql::{Checked, Policy, Slice};
use client::{Client, Request, shown};
use fault::Fault;
use vendor::Vendor;

/// One kind of format for each query form: offered both, Virtuoso answers CONSTRUCT with a table.
const ACCEPT_TABLE: &str = "application/sparql-results+json, application/sparql-results+xml;q=0.5";
const ACCEPT_GRAPH: &str = "application/n-triples, text/turtle;q=0.9, application/rdf+xml;q=0.5";

const FORM: &str = "application/x-www-form-urlencoded";

/// Nobody caps results below this, so smaller graphs are not checked for a silent cut.
const LOWEST_CAP: u64 = 50;

const DESCRIPTION_BYTES: usize = 1 << 20;

pub struct Remote {
    client: Arc<Client>,
    vendor: Vendor,
    dialect: Dialect,
    query_url: Url,
    update_url: Option<Url>,
    graph_store_url: Option<Url>,
    /// The end of the pause that the store last asked for.
    throttled_until: Mutex<Instant>,
    /// A number of rows that the store is known to send without reaching its cap.
    uncapped_rows: Mutex<u64>,
}

impl Remote {
    pub fn open(config: &DatasetConfig) -> Result<Self> {
        let vendor = Vendor::of(config.kind);
        let [query_url, update_url, graph_store_url] = vendor.urls(config);
        let urls: Vec<_> = [&query_url, &update_url, &graph_store_url].into_iter().flatten().collect();
        let credentials = config.auth.as_ref().map(Auth::credentials).transpose().map_err(Error::internal)?;
        // Two tries fit in the deadline, so that a silent host is `unreachable` and not `timeout`.
        let connect_timeout = (config.timeout_s.0 / 3).min(Duration::from_secs(5));
        let client = Arc::new(Client::new(&urls, credentials, connect_timeout)?);
        let query_url = query_url.ok_or_else(|| Error::internal("a remote dataset has no URL"))?;
        Ok(Self {
            client,
            vendor,
            dialect: vendor.dialect(&query_url),
            query_url,
            update_url,
            graph_store_url,
            throttled_until: Mutex::new(Instant::now()),
            uncapped_rows: Mutex::new(LOWEST_CAP),
        })
    }

    /// Sends a query as a form, the one encoding that every store takes. Tries twice
    /// if the first try failed for a passing reason and the deadline allows.
    async fn query(&self, read: &Read) -> Result<Response> {
        let text = read.query.sliced(read.slice, self.vendor.sort_limit);
        let attempt = || {
            let mut form = url::form_urlencoded::Serializer::new(String::new());
            form.append_pair("query", &text);
            // Some stores keep computing after a disconnect.
            if let Some(unit) = self.vendor.timeout_unit_ms {
                let left = read.deadline.saturating_duration_since(Instant::now()).as_millis();
                form.append_pair("timeout", &left.div_ceil(unit.into()).max(1).to_string());
            }
            let accept = if read.query.form().gives_graph() { ACCEPT_GRAPH } else { ACCEPT_TABLE };

            let request = Request {
                method: Method::POST,
                url: self.query_url.clone(),
                accept,
                content_type: FORM,
                body: form.finish().into(),
            };
            self.send(request, read.deadline)
        };
        let response = match attempt().await {
            Err(Fault { pause: Some(pause), .. }) if Instant::now() + pause < read.deadline => {
                tokio::time::sleep(pause).await;
                attempt().await
            }
            outcome => outcome,
        };
        let response = response.map_err(|fault| fault.error)?;
        // Virtuoso's "anytime" answers are well-formed and wrong.
        if response.status() == StatusCode::PARTIAL_CONTENT
            || response.headers().get("x-sql-state").is_some_and(|state| state == "S1TAT")
        {
            let error = Code::Timeout
                .error("the store ran out of time, and its partial answer may be wrong", fault::TIMEOUT_HINT);
            return Err(error.with("http_status", response.status().as_u16()));
        }
        if response.status() == StatusCode::ACCEPTED {
            let error = Code::StoreError
                .error("the store accepted the query, but gave no answer", "Check the dataset's `url` and `kind`.");
            return Err(error.with("http_status", response.status().as_u16()));
        }
        Ok(response)
    }

    /// One attempt, after any pause that the store asked for.
    async fn send(&self, request: Request, deadline: Instant) -> Result<Response, Fault> {
        let resume = *self.throttled_until.lock();
        let pause = resume.saturating_duration_since(Instant::now());
        if !pause.is_zero() {
            if resume >= deadline {
                let error = Code::Busy.error("the store has asked for a pause", fault::wait_hint(pause));
                return Err(Fault {
                    error: error.with("retry_after_s", pause.as_secs() + 1),
                    pause: None,
                    throttled: true,
                    unsent: true,
                });
            }
            sleep_until(resume).await;
        }
        let response =
            self.client.send(&request).await.map_err(|cause| Fault::transport(cause, &shown(&request.url)))?;
        if response.status().is_success() {
            return Ok(response);
        }
        let fault = Fault::status(response, &self.vendor, &self.client).await;
        if let Fault { throttled: true, pause: Some(pause), .. } = fault {
            *self.throttled_until.lock() = Instant::now() + pause;
        }
        Err(fault)
    }

    /// The HTTP status and the answer of an ASK of our own.
    async fn ask(&self, text: String, deadline: Instant) -> Result<(u16, bool)> {
        let (read, answer) = own_read(text, deadline).await?;
        let response = self.query(&read).await?;
        let status = response.status().as_u16();
        body::stream(response, &read, &self.client).await.map_err(|error| error.with("http_status", status))?;
        Ok((status, answer.lock().0))
    }

    /// Whether the store would cap a SELECT of `rows` rows, and so has cut a graph of that size.
    async fn caps_at(&self, rows: u64, deadline: Instant) -> Result<bool> {
        if rows <= *self.uncapped_rows.lock() {
            return Ok(false);
        }
        let (probe, _) = own_read(format!("SELECT (1 AS ?one) {{ ?s ?p ?o }} LIMIT {rows}"), deadline).await?;
        let capped = is_capped(&self.query(&probe).await?);
        if !capped {
            *self.uncapped_rows.lock() = rows;
        }
        Ok(capped)
    }
}

#[async_trait]
impl Store for Remote {
    async fn read(&self, read: Read) -> Result<Ending> {
        let response = self.query(&read).await?;
        let (status, says_capped) = (response.status().as_u16(), is_capped(&response));
        let capped = match body::stream(response, &read, &self.client)
            .await
            .map_err(|error| error.with("http_status", status))?
        {
            None => false,
            Some(count) if read.query.form().gives_graph() && self.vendor.cuts_graphs_silently => {
                says_capped || self.caps_at(count, read.deadline).await?
            }
            Some(_) => says_capped,
        };
        Ok(if capped { Ending::Capped } else { Ending::Complete })
    }

    async fn write(&self, write: Write) -> Result<Written> {
        Ok(Written {
            http_status: write::Writer::run(self, &write).await?,
            durable: None,
            counts: None,
            is_unannounced: false,
        })
    }

    /// Reads its [service description](https://www.w3.org/TR/sparql11-service-description/).
    async fn claims_union(&self, deadline: Instant) -> Option<bool> {
        let request = Request {
            method: Method::GET,
            url: self.query_url.clone(),
            accept: "application/n-triples",
            content_type: FORM,
            body: Default::default(),
        };
        let (mut response, mut body) = (self.send(request, deadline).await.ok()?, Vec::new());
        while let Some(chunk) = response.chunk().await.ok().filter(|_| body.len() < DESCRIPTION_BYTES)? {
            body.extend_from_slice(&chunk);
        }
        let has = |term: &str| {
            String::from_utf8_lossy(&body)
                .contains(&format!("<http://www.w3.org/ns/sparql-service-description#{term}>"))
        };
        has("Service").then(|| has("UnionDefaultGraph"))
    }

    async fn ping(&self, deadline: Instant) -> Result<u16> {
        Ok(self.ask("ASK {}".into(), deadline).await?.0)
    }

    fn dialect(&self) -> &Dialect {
        &self.dialect
    }

    fn urls(&self) -> Urls {
        Urls {
            query: Some(shown(&self.query_url)),
            update: self.update_url.as_ref().map(shown),
            graph_store: self.graph_store_url.as_ref().map(shown),
        }
    }
}

fn is_capped(response: &Response) -> bool {
    response.headers().contains_key("x-sparql-maxrows")
}

/// Keeps only the answer to an ASK.
struct Truth(bool);

impl Sink for Truth {
    fn accept(&mut self, item: Item) -> Result<ControlFlow<()>> {
        self.0 |= matches!(item, Item::Boolean(true));
        Ok(ControlFlow::Continue(()))
    }

    fn is_quick(&self) -> bool {
        true
    }
}

async fn own_read(text: String, deadline: Instant) -> Result<(Read, Arc<Mutex<Truth>>)> {
    let query = crate::cpu::run(move || Checked::new(&text, &Policy::default())).await?;
    let answer = Arc::new(Mutex::new(Truth(false)));
    Ok((Read { query: Arc::new(query), slice: Slice::default(), sink: answer.clone(), deadline }, answer))
}
