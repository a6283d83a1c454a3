//! The settings that say how a remote store is reached.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use reqwest::header::{self, HeaderMap, HeaderName, HeaderValue};
use url::Url;

use super::auth::{Auth, Secret};
use super::data_file::DataFile;
use super::iri::Iri;
use super::kind::StoreKind;

/// The protocol decides these for each request.
const RESERVED_HEADERS: [HeaderName; 4] =
    [header::ACCEPT, header::CONTENT_TYPE, header::CONTENT_LENGTH, header::TRANSFER_ENCODING];

#[derive(Debug, Clone, Default, PartialEq)]
pub struct RemoteConfig {
    /// The kind of store. With `None`, it is told from the store's replies.
    pub kind: Option<StoreKind>,
    /// The base from which `kind` derives the next three URLs, each of which may be given instead.
    /// Without `kind`, it is the endpoint itself.
    pub url: Option<Url>,
    pub query_url: Option<Url>,
    pub update_url: Option<Url>,
    pub graph_store_url: Option<Url>,
    /// The `auth` table or, without one, the credentials that came in the URLs.
    pub auth: Option<Auth>,
    /// More headers for each request.
    pub headers: BTreeMap<String, Secret>,
    /// A PEM file of private certificate authorities to trust.
    pub ca_file: Option<DataFile>,
    /// Whether sparqlmux's own queries may say GRAPH. With `None`, the kind of store decides.
    pub named_graphs: Option<bool>,
    /// The most requests, of any sort, that the store is sent within a minute.
    pub requests_per_minute: Option<NonZeroU32>,
    /// Whether searches go to the vendor's text index. With `None`, the kind of store decides.
    pub text_index: Option<bool>,
    /// Whether the store infers statements or has triggers. With `None`, the kind of store decides.
    pub reasoning: Option<bool>,
}

impl RemoteConfig {
    /// `headers`, as they are sent. No error quotes a value, which may be a secret.
    pub fn header_map(&self) -> Result<HeaderMap, String> {
        let mut map = HeaderMap::new();
        for (name, value) in &self.headers {
            let Ok(key) = HeaderName::try_from(name) else {
                return Err(format!("`headers` has `{name}`, which is no header's name"));
            };
            if RESERVED_HEADERS.contains(&key) {
                return Err(format!(
                    "`headers` cannot set `{name}`, which sparqlmux chooses for each request"
                ));
            }
            let Ok(value) = HeaderValue::from_str(value.expose()) else {
                return Err(format!(
                    "`headers.{name}` holds a line break or another control character"
                ));
            };
            map.insert(key, value);
        }
        Ok(map)
    }

    /// Checks the settings, and moves any credentials out of the URLs.
    pub(super) fn settle(&mut self) -> Result<(), String> {
        if self.url.is_none() && self.query_url.is_none() {
            return Err("give `url` or `query_url`, or `kind = \"embedded\"` with `files`".into());
        }
        let auth_in_urls = self.settle_urls()?;
        if self.auth.is_none() {
            self.auth = auth_in_urls;
        }
        // These are made now only to find their faults.
        if let Some(auth) = &self.auth {
            auth.credentials()?;
        }
        self.header_map()?;
        Ok(())
    }

    /// Checks each URL, and takes out the credentials that it holds, which must agree.
    fn settle_urls(&mut self) -> Result<Option<Auth>, String> {
        let urls =
            [&mut self.url, &mut self.query_url, &mut self.update_url, &mut self.graph_store_url];
        let mut found: Option<Auth> = None;
        for url in urls.into_iter().flatten() {
            if !matches!(url.scheme(), "http" | "https") {
                return Err("a store's URL starts with http:// or https://".into());
            }
            let Some(auth) = Auth::take_from(url) else { continue };
            if found.is_some_and(|earlier| earlier != auth) {
                let message = "its URLs hold different credentials, and a dataset has one \
                               account: define two datasets";
                return Err(message.into());
            }
            found = Some(auth);
        }
        Ok(found)
    }

    /// The values of `default-graph-uri` in the query URL. Fails if one is not an IRI.
    pub(super) fn default_graphs_in_url(&self) -> Result<Vec<Iri>, String> {
        let Some(url) = self.query_url.as_ref().or(self.url.as_ref()) else {
            return Ok(Vec::new());
        };
        url.query_pairs()
            .filter(|(key, value)| key == "default-graph-uri" && !value.is_empty())
            .map(|(_, value)| Iri::try_from(value.into_owned()))
            .collect()
    }
}
