//! Downloads from URLs that callers name, all of which must be under `fetch.allow`.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use reqwest::Response;
use reqwest::header::{ACCEPT, LOCATION};
use url::Url;

use super::allowlist::{AllowedUrl, UrlAllowlist, display_url};
use super::http::{http_client, root_cause};
use crate::config::{DataFile, Fetch};
use crate::error::{Code, Error, Result};
use crate::progress::Progress;
use crate::rdf::Document;

/// Enough for a PURL that leads to a host that leads to a mirror.
const MAX_REDIRECTS: usize = 5;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// Fetches what `fetch.allow` covers. It sends no dataset's credentials.
#[derive(Debug, Clone)]
pub struct Fetcher {
    allowlist: UrlAllowlist,
    /// The operator's copies of JSON-LD contexts, by URL.
    contexts: Arc<BTreeMap<String, DataFile>>,
    max_bytes: usize,
}

impl Fetcher {
    pub fn new(settings: &Fetch, max_bytes: usize) -> Self {
        let allowlist = UrlAllowlist::new(&settings.allow);
        Self { allowlist, contexts: Arc::new(settings.contexts.clone()), max_bytes }
    }

    /// Checks a URL against `fetch.allow`.
    pub fn allow(&self, text: &str) -> Result<AllowedUrl> {
        self.allowlist.check(text)
    }

    pub(super) fn max_bytes(&self) -> usize {
        self.max_bytes
    }

    /// The operator's copy of a JSON-LD context. `None` if `fetch.contexts` has none.
    pub(super) fn configured_context(&self, url: &str) -> Option<&str> {
        // Documents differ on whether its URL ends in a slash.
        let url = url.trim_end_matches('/');
        let (_, file) =
            self.contexts.iter().find(|(known, _)| known.trim_end_matches('/') == url)?;
        Some(file.text())
    }

    /// Sends a GET. It follows redirects by hand, so that each is checked.
    pub(super) async fn get(&self, mut target: AllowedUrl, accept: &str) -> Result<Response> {
        for _ in 0..=MAX_REDIRECTS {
            let url = target.url();
            let client = http_client(&[url], CONNECT_TIMEOUT)?;
            let request = client.get(url.clone()).header(ACCEPT, accept);
            let response = request.send().await.map_err(unreachable)?;
            let status = response.status().as_u16();
            if matches!(status, 200 | 203 | 204) {
                return Ok(response);
            }
            let Some(next) = redirect_target(url, &response) else {
                return Err(status_error(status));
            };
            target = self.allow(next.as_str()).map_err(|error| error.context("it redirects"))?;
        }
        let message = format!("more than {MAX_REDIRECTS} redirects");
        Err(Code::StoreError.error(message, "Give the document's final URL."))
    }

    /// The whole body. Fails if it is larger than a document may be.
    pub(super) async fn read_body(
        &self,
        mut response: Response,
        progress: &Progress,
    ) -> Result<Vec<u8>> {
        let name = display_url(response.url());
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(unreachable)? {
            if bytes.len() + chunk.len() > self.max_bytes {
                return Err(Document::too_large(self.max_bytes));
            }
            bytes.extend_from_slice(&chunk);
            progress.report(format!("Fetched {} kB of {name}", bytes.len() / 1000));
        }
        Ok(bytes)
    }
}

/// Where the response to a request for `url` leads. `None` if it is no usable redirect.
fn redirect_target(url: &Url, response: &Response) -> Option<Url> {
    if !response.status().is_redirection() {
        return None;
    }
    let location = response.headers().get(LOCATION)?.to_str().ok()?;
    url.join(location).ok()
}

fn status_error(status: u16) -> Error {
    let code = if matches!(status, 404 | 410) { Code::NotFound } else { Code::StoreError };
    let message = format!("the server answered HTTP {status}");
    code.error(message, "Check the URL.").with_http_status(status)
}

fn unreachable(cause: reqwest::Error) -> Error {
    let message = format!("cannot be fetched: {}", root_cause(&cause.without_url()));
    Code::Unreachable.error(message, "Check the URL, and try again.")
}
