//! A store that is reached by the [SPARQL protocol](https://www.w3.org/TR/sparql11-protocol/).

mod acknowledgement;
mod batches;
mod body;
mod client;
mod digest;
mod fault;
mod graphdb;
mod query;
mod recognize;
mod repair;
mod secrets;
mod sigv4;
mod vendor;
mod virtuoso;
mod write;

use std::ops::ControlFlow;
use std::sync::{Arc, OnceLock};

use oxrdf::{NamedNode, Term};
use parking_lot::Mutex;
use reqwest::{Method, Response};
use tokio::time::{Instant, sleep_until};
use url::Url;

use super::{Dialect, Ending, Read, Urls, Write, Written};
use crate::config::RemoteConfig;
use crate::config::{DatasetConfig, Kind};
use crate::error::{Code, Error, Result};
use crate::rdf::{Item, Sink};
use crate::sparql::{Checked, Policy, Slice};
use client::{Client, Request, read_start};
use fault::Fault;
use query::{ACCEPT_TABLE, Binding, Operation};
use repair::Repairing;
use secrets::shown;
use vendor::{Union, Vendor};

const FORM: &str = "application/x-www-form-urlencoded";
const PING: &str = "ASK {}";
/// Nobody caps results below this, so smaller graphs are not checked for a silent cut.
const LOWEST_CAP: u64 = 50;
const DESCRIPTION_BYTES: usize = 1 << 20;

pub struct Remote {
    client: Arc<Client>,
    config: DatasetConfig,
    remote: RemoteConfig,
    /// What holds until the store's kind is known.
    assumed: Profile,
    known: OnceLock<Profile>,
    query_url: Url,
    update_url: Option<Url>,
    graph_store_url: Option<Url>,
    /// The way of sending a query that last worked.
    binding: Mutex<Binding>,
    /// The end of the pause that the store last asked for.
    throttled_until: Mutex<Instant>,
    /// A number of rows that the store is known to send without reaching its cap.
    uncapped_rows: Mutex<u64>,
}

#[derive(Clone)]
struct Profile {
    kind: Kind,
    vendor: Vendor,
    dialect: Dialect,
}

impl Profile {
    fn new(kind: Kind, url: &Url, config: &DatasetConfig, remote: &RemoteConfig) -> Self {
        let vendor = Vendor::of(kind);
        Self { kind, vendor, dialect: vendor.dialect(kind, url, config, remote) }
    }
}

impl Remote {
    pub fn open(config: &DatasetConfig, remote: &RemoteConfig) -> Result<Self> {
        let kind = remote.kind.unwrap_or(Kind::Generic);
        let vendor = Vendor::of(kind);
        check_union(config.union_default_graph, vendor.union)?;
        let [query_url, update_url, graph_store_url] = vendor.urls(remote);
        let urls: Vec<_> =
            [&query_url, &update_url, &graph_store_url].into_iter().flatten().collect();
        let client = Arc::new(Client::new(&urls, remote, config.timeout_s.0)?);
        let query_url = query_url.ok_or_else(|| Error::internal("a remote dataset has no URL"))?;
        let assumed = Profile::new(kind, &query_url, config, remote);
        let refuses_form = kind == Kind::Qlever && query_url.query().is_some();
        Ok(Self {
            client,
            config: config.clone(),
            remote: remote.clone(),
            known: if remote.kind.is_some() { assumed.clone().into() } else { OnceLock::new() },
            assumed,
            query_url,
            update_url,
            graph_store_url,
            binding: Mutex::new(if refuses_form { Binding::Direct } else { Binding::Form }),
            throttled_until: Mutex::new(Instant::now()),
            uncapped_rows: Mutex::new(LOWEST_CAP),
        })
    }

    fn profile(&self) -> &Profile {
        self.known.get().unwrap_or(&self.assumed)
    }

    fn vendor(&self) -> &Vendor {
        &self.profile().vendor
    }

    /// Only the first kind that is learnt counts.
    fn learn(&self, kind: Kind) {
        self.known.get_or_init(|| Profile::new(kind, &self.query_url, &self.config, &self.remote));
    }

    /// Fails if the store turned out to need safeguards that a request, made before it `was_known`,
    /// went without.
    fn confirm_assumption(&self, was_known: bool) -> Result<()> {
        if was_known || self.kind() == Kind::Generic {
            return Ok(());
        }
        Err(Code::Busy
            .error("the store's kind became known only during the call", "Send it again."))
    }

    /// One attempt, after any pause that the store asked for.
    async fn send(&self, request: &Request, deadline: Instant) -> Result<Response, Fault> {
        let resume = *self.throttled_until.lock();
        let pause = resume.saturating_duration_since(Instant::now());
        if !pause.is_zero() {
            if resume >= deadline {
                let error =
                    Code::Busy.error("the store has asked for a pause", fault::wait_hint(pause));
                return Err(Fault {
                    error: error.with("retry_after_s", pause.as_secs() + 1),
                    pause: None,
                    throttled: true,
                    unsent: true,
                });
            }
            sleep_until(resume).await;
        }
        let response = self
            .client
            .send(request)
            .await
            .map_err(|cause| Fault::transport(cause, &request.address()))?;
        if !self.is_known()
            && let Some(kind) = recognize::by_headers(response.headers())
        {
            self.learn(kind);
        }
        if response.status().is_success() {
            return Ok(response);
        }
        let fault = Fault::status(response, request, self.vendor(), &self.client).await;
        if let Fault { throttled: true, pause: Some(pause), .. } = fault {
            *self.throttled_until.lock() = Instant::now() + pause;
        }
        Err(fault)
    }

    /// The HTTP status and the answer of a query of our own.
    async fn own_query(&self, text: String, deadline: Instant) -> Result<(u16, OwnAnswer)> {
        let query =
            Arc::new(crate::cpu::run(move || Checked::new(&text, &Policy::default())).await?);
        let answer = Arc::new(Mutex::new(OwnAnswer::default()));
        let read = Read {
            query,
            slice: Slice::default(),
            exact_columns: Vec::new(),
            sink: answer.clone(),
            deadline,
        };
        let response = self.query(&read).await?;
        let status = response.status().as_u16();
        body::stream(response, &read, &self.client)
            .await
            .map_err(|error| error.with_http_status(status))?;
        Ok((status, std::mem::take(&mut answer.lock())))
    }

    /// Whether the store would cap a SELECT of `rows` rows, and so has cut a graph of that size.
    async fn caps_at(&self, rows: u64, deadline: Instant) -> Result<bool> {
        if rows <= *self.uncapped_rows.lock() {
            return Ok(false);
        }
        let probe = format!("SELECT (1 AS ?one) {{ ?s ?p ?o }} LIMIT {rows}");
        let capped = is_capped(&self.query_text(&probe, &[], ACCEPT_TABLE, deadline).await?);
        if !capped {
            *self.uncapped_rows.lock() = rows;
        }
        Ok(capped)
    }
}

impl Remote {
    pub async fn read(&self, mut read: Read) -> Result<Ending> {
        let was_known = self.is_known();
        let started = Instant::now();
        let response = self.query(&read).await;
        self.confirm_assumption(was_known)?;
        let response = response?;
        let vendor = self.vendor();
        if let Some(repair) = vendor.repair {
            let exact_columns = read.exact_columns.clone();
            read.sink = Arc::new(Mutex::new(Repairing { sink: read.sink, repair, exact_columns }));
        }
        let status = response.status().as_u16();
        let says_capped = is_capped(&response);
        let count = body::stream(response, &read, &self.client)
            .await
            .map_err(|error| error.with_http_status(status))?;
        if vendor.has_silent_limits {
            return self.judge_by_settings(started.elapsed(), count, read.deadline).await;
        }
        let capped = match count {
            None => false,
            Some(count) if read.query.form().gives_graph() && vendor.cuts_graphs_silently => {
                says_capped || self.caps_at(count, read.deadline).await?
            }
            Some(_) => says_capped,
        };
        Ok(if capped { Ending::Capped } else { Ending::Complete })
    }

    pub async fn write(&self, write: Write) -> Result<Written> {
        if !self.is_known() {
            match write.prepare(self.ping(write.deadline)).await {
                Err(error) if error.retryable => return Err(error),
                _ => self.confirm_assumption(false)?,
            }
        }
        let http_status = write::Writer::run(self, &write).await?;
        Ok(Written { http_status, durable: None, delta: None, is_unannounced: false })
    }

    /// Whether its default graph is the union of its graphs, if its
    /// [service description](https://www.w3.org/TR/sparql11-service-description/) says.
    pub async fn claims_union(&self, deadline: Instant) -> Option<bool> {
        if self.dialect().is_made_union {
            return Some(true);
        }
        let request =
            Request::without_body(Method::GET, self.query_url.clone(), "application/n-triples");
        let body =
            read_start(self.send(&request, deadline).await.ok()?, DESCRIPTION_BYTES).await.ok()?;
        let body = String::from_utf8_lossy(&body);
        let has = |term: &str| {
            body.contains(&format!("<http://www.w3.org/ns/sparql-service-description#{term}>"))
        };
        has("Service").then(|| has("UnionDefaultGraph"))
    }

    pub async fn ping(&self, deadline: Instant) -> Result<u16> {
        let outcome = self.own_query(PING.into(), deadline).await.map(|(status, _)| status);
        match &outcome {
            _ if self.is_known() => {}
            Ok(_) => {
                let answer =
                    read_start(self.query_text(PING, &[], ACCEPT_TABLE, deadline).await?, 100)
                        .await;
                self.learn(recognize::by_answer(
                    &answer.map_err(|cause| Fault::transport(cause, "the store").error)?,
                ));
            }
            // The store itself has refused it. Other failures may be a gateway's, and say nothing
            // about the store.
            Err(error)
                if error.code == Code::StoreError
                    && matches!(error.http_status, Some(400 | 500 | 501)) =>
            {
                self.learn(Kind::Generic);
            }
            Err(_) => {}
        }
        outcome
    }

    /// After a 404: an address near the configured one that answers queries, with the kind of store
    /// there.
    pub async fn find_address(&self, deadline: Instant) -> Option<(String, Kind)> {
        let given = self.remote.url.as_ref().unwrap_or(&self.query_url);
        let path = given.path().trim_end_matches('/');
        let parent = path.rsplit_once('/').map_or("", |(parent, _)| parent);
        let ping = Operation { name: "query", media_type: "application/sparql-query", text: PING };
        for path in [path, parent]
            .iter()
            .flat_map(|base| ["/sparql", "/query", ""].map(|end| format!("{base}{end}")))
        {
            let mut url = given.clone();
            url.set_path(&path);
            let Ok(response) =
                self.send(&ping.request(Binding::Form, &url, &[], ACCEPT_TABLE), deadline).await
            else {
                continue;
            };
            let kind = recognize::by_headers(response.headers());
            let answer = read_start(response, 1000).await.unwrap_or_default();
            if String::from_utf8_lossy(&answer).contains("boolean") {
                return Some((shown(&url), kind.unwrap_or_else(|| recognize::by_answer(&answer))));
            }
        }
        None
    }

    pub fn dialect(&self) -> &Dialect {
        &self.profile().dialect
    }

    pub fn kind(&self) -> Kind {
        self.profile().kind
    }

    pub fn is_known(&self) -> bool {
        self.known.get().is_some()
    }

    pub fn urls(&self) -> Urls {
        Urls {
            query: Some(shown(&self.query_url)),
            update: self.update_url.as_ref().map(shown),
            graph_store: self.graph_store_url.as_ref().map(shown),
        }
    }
}

fn check_union(wanted: Option<bool>, means: Union) -> Result<()> {
    match (wanted, means) {
        (Some(true), Union::Unknown) => Err(Code::InvalidArgument.error(
            "`union_default_graph = true` needs a `kind` of store that has a way to do it",
            "Set `kind`, or list the graphs in `default_graphs`.",
        )),
        (Some(false), Union::Always) => Err(Code::InvalidArgument.error(
            "`union_default_graph = false` cannot be done: this kind of store shows all its \
             graphs in the default graph",
            "Remove the key, or list the graphs to show in `default_graphs`.",
        )),
        _ => Ok(()),
    }
}

fn is_capped(response: &Response) -> bool {
    response.headers().contains_key("x-sparql-maxrows")
}

/// The answer to an ASK, or the IRIs in a SELECT's.
#[derive(Default)]
struct OwnAnswer {
    is_true: bool,
    iris: Vec<NamedNode>,
}

impl Sink for OwnAnswer {
    fn accept(&mut self, item: Item) -> Result<ControlFlow<()>> {
        match item {
            Item::Boolean(value) => self.is_true = value,
            Item::Row(row) => self
                .iris
                .extend(row.into_iter().flatten().filter_map(|term| Term::try_into(term).ok())),
            Item::Columns(_) | Item::Triple(_) => {}
        }
        Ok(ControlFlow::Continue(()))
    }

    fn is_quick(&self) -> bool {
        true
    }
}
