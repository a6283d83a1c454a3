//! URLs that callers name, all of which must be under `fetch.allow`.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use oxrdf::Triple;
use oxrdfio::RdfFormat;
use reqwest::Response;
use reqwest::header::{ACCEPT, CONTENT_TYPE, LOCATION};
use url::Url;

use super::{Contexts, http_client, is_unframed, root_cause};
use crate::config::{DataFile, Fetch};
use crate::cpu;
use crate::error::{Code, Error, Result};
use crate::progress::Progress;
use crate::rdf::{Document, Parsed, is_open_ended};
use crate::text::{bare_url, clip};

/// Enough for a PURL that leads to a host that leads to a mirror.
const MAX_REDIRECTS: usize = 5;

const ACCEPT_RDF: &str = "text/turtle, application/n-triples, application/rdf+xml;q=0.9, \
                          application/ld+json;q=0.8, */*;q=0.1";

const ACCEPT_CONTEXT: &str = "application/ld+json, application/json;q=0.9";
const CONTEXT_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Debug, Clone)]
pub struct Fetcher {
    /// Nothing stands for any http(s) URL.
    prefixes: Option<Arc<[Url]>>,
    contexts: Arc<BTreeMap<String, DataFile>>,
    max_bytes: usize,
}

/// A URL that `fetch.allow` covers, in the normal form in which it was checked.
#[derive(Debug, Clone)]
pub struct Allowed(Url);

impl Allowed {
    pub fn as_str(&self) -> &str {
        self.0.as_str()
    }
}

impl Fetcher {
    pub fn new(Fetch { allow, contexts }: &Fetch, max_bytes: usize) -> Self {
        let prefixes = allow.iter().filter_map(|prefix| Url::parse(prefix).ok());
        let prefixes = (!allow.iter().any(|prefix| prefix == "*")).then(|| prefixes.collect());
        Self { prefixes, contexts: Arc::new(contexts.clone()), max_bytes }
    }

    pub(super) fn max_bytes(&self) -> usize {
        self.max_bytes
    }

    /// The operator's copy of a JSON-LD context. Documents differ on whether its URL ends in a
    /// slash.
    pub(super) fn context(&self, url: &str) -> Option<&str> {
        let is_same = |known: &str| known.trim_end_matches('/') == url.trim_end_matches('/');
        self.contexts.iter().find(|(known, _)| is_same(known)).map(|(_, file)| file.text())
    }

    pub fn allow(&self, text: &str) -> Result<Allowed> {
        // A store fetches the text as it is, and it or a server may find `..` where our parser does
        // not.
        let path =
            text.split(['?', '#']).next().unwrap_or(text).to_ascii_lowercase().replace("%2e", ".");
        let may_climb = path
            .replace("%2f", "/")
            .replace("%5c", "/")
            .split(['/', '\\'])
            .any(|segment| segment.split(';').next() == Some(".."));
        let is_plain = |url: &Url| {
            matches!(url.scheme(), "http" | "https")
                && url.username().is_empty()
                && url.password().is_none()
        };
        let is_listed = |url: &Url| {
            self.prefixes.as_ref().is_none_or(|prefixes| {
                !may_climb && prefixes.iter().any(|prefix| covers(prefix, url))
            })
        };
        match Url::parse(text) {
            Ok(url) if is_plain(&url) && is_listed(&url) => Ok(Allowed(url)),
            url => Err(Code::UrlNotAllowed.error(
                format!(
                    "{} may not be fetched",
                    url.as_ref().map_or_else(|_| clip(text, 200).into_owned(), shown)
                ),
                "Send the content itself, or ask the operator to add a prefix of this URL to \
                 `fetch.allow`. Only http(s) URLs without credentials or `..` are fetched.",
            )),
        }
    }

    /// Fetches the triples that a write is to store.
    pub async fn triples(
        &self,
        url: &Allowed,
        format: Option<RdfFormat>,
        progress: &Progress,
    ) -> Result<Vec<Triple>> {
        self.document(url, format, progress)
            .await?
            .into_one_graph()
            .map_err(|error| error.context(shown(&url.0)))
    }

    /// Fetches and parses a document. No dataset's credentials are sent.
    pub async fn document(
        &self,
        url: &Allowed,
        format: Option<RdfFormat>,
        progress: &Progress,
    ) -> Result<Parsed> {
        let name = shown(&url.0);
        let fetch = async {
            progress.report(format!("Fetching {name}"));
            let response = self.get(url.clone(), ACCEPT_RDF).await?;
            // Servers call any file text/plain, application/xml or application/json, so only RDF's
            // own types count.
            let media_type = response
                .headers()
                .get(CONTENT_TYPE)
                .and_then(|value| value.to_str().ok())
                .unwrap_or_default();
            let declared = RdfFormat::from_media_type(media_type)
                .filter(|format| media_type.starts_with(format.media_type()));
            let document = Document {
                format: format.or(declared),
                name: response.url().path().to_owned(),
                base: Some(response.url().to_string()),
                contexts: Some(Contexts::new(self).into_loader()),
            };
            let is_unframed = is_unframed(&response) && response.status() != 204;
            let bytes = self.body(response, progress).await?;
            if is_unframed && is_open_ended(&bytes) {
                return Err(Code::StoreError.error(
                    "its server sent neither a length nor chunks, so the document may have been \
                     cut",
                    "Serve it with a Content-Length, or give its text as the argument.",
                ));
            }
            let max_bytes = self.max_bytes;
            cpu::run(move || document.parse(bytes.as_slice(), max_bytes)).await
        };
        fetch.await.map_err(|error| error.context(&name))
    }

    /// Fetches a JSON-LD context.
    pub(super) async fn json(&self, url: &Allowed) -> Result<Vec<u8>> {
        let fetch = async {
            self.body(self.get(url.clone(), ACCEPT_CONTEXT).await?, &Progress::default()).await
        };
        let late = |_| Code::Timeout.error("its server did not answer in time", "Try again.");
        tokio::time::timeout(CONTEXT_TIMEOUT, fetch).await.map_err(late)?
    }

    async fn body(&self, mut response: Response, progress: &Progress) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(unreachable)? {
            if bytes.len() + chunk.len() > self.max_bytes {
                return Err(Document::too_large(self.max_bytes));
            }
            bytes.extend_from_slice(&chunk);
            progress.report(format!(
                "Fetched {} kB of {}",
                bytes.len() / 1000,
                shown(response.url())
            ));
        }
        Ok(bytes)
    }

    /// Follows redirects by hand, so that each is checked.
    async fn get(&self, mut url: Allowed, accept: &str) -> Result<Response> {
        for _ in 0..=MAX_REDIRECTS {
            let client = http_client(&[&url.0], Duration::from_secs(10))?;
            let response = client
                .get(url.0.clone())
                .header(ACCEPT, accept)
                .send()
                .await
                .map_err(unreachable)?;
            let status = response.status().as_u16();
            let location = response
                .headers()
                .get(LOCATION)
                .and_then(|value| url.0.join(value.to_str().ok()?).ok());
            match (status, location) {
                (200 | 203 | 204, _) => return Ok(response),
                (300..=399, Some(next)) => {
                    url =
                        self.allow(next.as_str()).map_err(|error| error.context("it redirects"))?
                }
                _ => {
                    let code =
                        if matches!(status, 404 | 410) { Code::NotFound } else { Code::StoreError };
                    return Err(code
                        .error(format!("the server answered HTTP {status}"), "Check the URL.")
                        .with_http_status(status));
                }
            }
        }
        Err(Code::StoreError.error(
            format!("more than {MAX_REDIRECTS} redirects"),
            "Give the document's final URL.",
        ))
    }
}

/// The prefix ends at a `/` of the path, so `/data` does not cover `/data-private`.
fn covers(prefix: &Url, url: &Url) -> bool {
    let rest = url.path().strip_prefix(prefix.path());
    prefix.origin() == url.origin()
        && rest.is_some_and(|rest| {
            rest.is_empty() || rest.starts_with('/') || prefix.path().ends_with('/')
        })
        && prefix.query().is_none_or(|query| url.query().is_some_and(|own| own.starts_with(query)))
}

fn shown(url: &Url) -> String {
    clip(&bare_url(url), 200).into_owned()
}

fn unreachable(cause: reqwest::Error) -> Error {
    Code::Unreachable.error(
        format!("cannot be fetched: {}", root_cause(&cause.without_url())),
        "Check the URL, and try again.",
    )
}
