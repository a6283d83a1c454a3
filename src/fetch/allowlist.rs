//! The URLs that `fetch.allow` lets callers name.

use std::sync::Arc;

use url::Url;

use crate::error::{Code, Error, Result};
use crate::text::{bare_url, clip};

#[derive(Debug, Clone)]
pub enum UrlAllowlist {
    /// Any http(s) URL.
    Any,
    Prefixes(Arc<[Url]>),
}

/// A URL that `fetch.allow` covers, in the normal form in which it was checked.
#[derive(Debug, Clone)]
pub struct AllowedUrl(Url);

impl AllowedUrl {
    pub fn as_str(&self) -> &str {
        self.0.as_str()
    }

    pub(super) fn url(&self) -> &Url {
        &self.0
    }
}

impl UrlAllowlist {
    pub fn new(entries: &[String]) -> Self {
        if entries.iter().any(|entry| entry == "*") {
            return Self::Any;
        }
        Self::Prefixes(entries.iter().filter_map(|entry| Url::parse(entry).ok()).collect())
    }

    /// Fails unless the text is an http(s) URL without credentials that the list covers.
    pub fn check(&self, text: &str) -> Result<AllowedUrl> {
        let Ok(url) = Url::parse(text) else { return Err(not_allowed(&clip(text, 200))) };
        let is_listed = match self {
            Self::Any => true,
            Self::Prefixes(prefixes) => {
                !may_climb(text) && prefixes.iter().any(|prefix| covers(prefix, &url))
            }
        };
        let is_http = matches!(url.scheme(), "http" | "https");
        let has_credentials = !url.username().is_empty() || url.password().is_some();
        if !is_listed || !is_http || has_credentials {
            return Err(not_allowed(&display_url(&url)));
        }
        Ok(AllowedUrl(url))
    }
}

/// Whether anyone could read `..` in the URL's path. A store fetches the text as it is, and it or a
/// server may find one where our parser does not.
fn may_climb(url: &str) -> bool {
    let path = url.split(['?', '#']).next().unwrap_or(url).to_ascii_lowercase();
    let decoded = path.replace("%2e", ".").replace("%2f", "/").replace("%5c", "/");
    decoded.split(['/', '\\']).any(|segment| segment.split(';').next() == Some(".."))
}

/// The prefix ends at a `/` of the path, so `/data` does not cover `/data-private`.
fn covers(prefix: &Url, url: &Url) -> bool {
    let Some(rest) = url.path().strip_prefix(prefix.path()) else { return false };
    let covers_path = rest.is_empty() || rest.starts_with('/') || prefix.path().ends_with('/');
    let covers_query = match prefix.query() {
        Some(start) => url.query().is_some_and(|query| query.starts_with(start)),
        None => true,
    };
    prefix.origin() == url.origin() && covers_path && covers_query
}

/// A URL as messages show it: short, and without secrets.
pub fn display_url(url: &Url) -> String {
    clip(&bare_url(url), 200).into_owned()
}

fn not_allowed(url: &str) -> Error {
    let hint = "Send the content itself, or ask the operator to add a prefix of this URL to \
                `fetch.allow`. Only http(s) URLs without credentials or `..` are fetched.";
    Code::UrlNotAllowed.error(format!("{url} may not be fetched"), hint)
}
