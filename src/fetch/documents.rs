//! Reads the RDF document at a URL.

use oxrdf::Triple;
use oxrdfio::RdfFormat;
use reqwest::header::CONTENT_TYPE;
use reqwest::{Response, StatusCode};

use super::allowlist::{AllowedUrl, display_url};
use super::contexts::Contexts;
use super::http::is_unframed;
use super::urls::Fetcher;
use crate::cpu;
use crate::error::{Code, Result};
use crate::progress::Progress;
use crate::rdf::{Document, Parsed, declared_format};

const ACCEPT_RDF: &str = "text/turtle, application/n-triples, application/rdf+xml;q=0.9, \
                          application/ld+json;q=0.8, */*;q=0.1";

impl Fetcher {
    /// Fetches the triples that a write is to store.
    pub async fn triples(
        &self,
        url: &AllowedUrl,
        format: Option<RdfFormat>,
        progress: &Progress,
    ) -> Result<Vec<Triple>> {
        let document = self.document(url, format, progress).await?;
        document.into_one_graph().map_err(|error| error.context(display_url(url.url())))
    }

    /// Fetches and parses a document. Its format is `format`, or else the one that its media type
    /// makes clear, or else the one that it is recognised as.
    pub async fn document(
        &self,
        url: &AllowedUrl,
        format: Option<RdfFormat>,
        progress: &Progress,
    ) -> Result<Parsed> {
        let name = display_url(url.url());
        progress.report(format!("Fetching {name}"));
        self.fetch_and_parse(url, format, progress).await.map_err(|error| error.context(&name))
    }

    async fn fetch_and_parse(
        &self,
        url: &AllowedUrl,
        format: Option<RdfFormat>,
        progress: &Progress,
    ) -> Result<Parsed> {
        let response = self.get(url.clone(), ACCEPT_RDF).await?;
        let document = Document {
            format: format.or_else(|| response_format(&response)),
            name: response.url().path().to_owned(),
            base: Some(response.url().to_string()),
            contexts: Some(Contexts::new(self).into_loader()),
        };
        let may_hide_cut = is_unframed(&response) && response.status() != StatusCode::NO_CONTENT;
        let bytes = self.read_body(response, progress).await?;
        if may_hide_cut && document.is_open_ended(&bytes) {
            let message =
                "its server sent neither a length nor chunks, so the document may have been cut";
            let hint = "Serve it with a Content-Length, or give its text as the argument.";
            return Err(Code::StoreError.error(message, hint));
        }
        let max_bytes = self.max_bytes();
        cpu::run(move || document.parse(bytes.as_slice(), max_bytes)).await
    }
}

fn response_format(response: &Response) -> Option<RdfFormat> {
    declared_format(response.headers().get(CONTENT_TYPE)?.to_str().ok()?)
}
