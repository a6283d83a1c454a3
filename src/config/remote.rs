//! The settings that say how a remote store is reached.

use reqwest::header::{self, HeaderMap, HeaderName, HeaderValue};
use url::Url;

use super::{Auth, Iri, RemoteConfig};

/// The protocol decides these for each request.
const RESERVED_HEADERS: [HeaderName; 4] =
    [header::ACCEPT, header::CONTENT_TYPE, header::CONTENT_LENGTH, header::TRANSFER_ENCODING];

impl RemoteConfig {
    /// Checks the settings. `default_graphs` gains those that the URL names.
    pub(super) fn settle(&mut self, default_graphs: &mut Vec<Iri>) -> Result<(), String> {
        if self.url.is_none() && self.query_url.is_none() {
            return Err("give `url` or `query_url`, or `kind = \"embedded\"` with `files`".into());
        }
        let mut in_url = None;
        for url in self.urls() {
            if !matches!(url.scheme(), "http" | "https") {
                return Err("a store's URL starts with http:// or https://".into());
            }
            if let Some(own) = Auth::take_from(url)
                && *in_url.get_or_insert_with(|| own.clone()) != own
            {
                return Err("its URLs hold different credentials, and a dataset has one account: \
                            define two datasets"
                    .into());
            }
        }
        self.auth = self.auth.take().or(in_url);
        self.auth.as_ref().map(Auth::credentials).transpose()?;
        self.header_map()?;
        self.adopt_default_graphs_of_url(default_graphs)
    }

    /// A `default-graph-uri` in the query URL means what `default_graphs` does.
    fn adopt_default_graphs_of_url(&self, default_graphs: &mut Vec<Iri>) -> Result<(), String> {
        let Some(url) = self.query_url.as_ref().or(self.url.as_ref()) else { return Ok(()) };
        let mut graphs = Vec::new();
        for (key, value) in url.query_pairs() {
            if key == "default-graph-uri" && !value.is_empty() {
                graphs.push(Iri::try_from(value.into_owned())?);
            }
        }
        if graphs.is_empty() {
            return Ok(());
        }
        if !default_graphs.is_empty() {
            return Err(
                "both its URL and `default_graphs` name default graphs; keep one of them".into()
            );
        }
        *default_graphs = graphs;
        Ok(())
    }

    /// `headers`, as they are sent. No error quotes a value, which may be a secret.
    pub fn header_map(&self) -> Result<HeaderMap, String> {
        let mut map = HeaderMap::new();
        for (name, value) in &self.headers {
            let key = HeaderName::try_from(name)
                .map_err(|_| format!("`headers` has `{name}`, which is no header's name"))?;
            if RESERVED_HEADERS.contains(&key) {
                return Err(format!(
                    "`headers` cannot set `{name}`, which sparqlmux chooses for each request"
                ));
            }
            let value = HeaderValue::from_str(value.expose()).map_err(|_| {
                format!("`headers.{name}` holds a line break or another control character")
            })?;
            map.insert(key, value);
        }
        Ok(map)
    }

    fn urls(&mut self) -> impl Iterator<Item = &mut Url> {
        [&mut self.url, &mut self.query_url, &mut self.update_url, &mut self.graph_store_url]
            .into_iter()
            .flatten()
    }
}
