//! What the router hands a tool beside its target.

use std::borrow::Cow;
use std::sync::Arc;

use oxrdfio::RdfFormat;

use super::direct::Direct;
use crate::context::Context;
use crate::cpu;
use crate::dataset::Allowlist;
use crate::error::{Code, Result};
use crate::fetch::{Contexts, FileRoot};
use crate::rdf::{Budget, Document, Parsed};
use crate::sparql::{BRIEF_TEXT_BYTES, Scope};

pub struct Request {
    /// The name that the tool was called by.
    pub tool: Cow<'static, str>,
    pub context: Context,
    pub allowlist: Allowlist,
    /// The room for the result's payload.
    pub budget: Budget,
    /// The caller gave `maxBytes`.
    pub has_own_budget: bool,
    pub file_root: Arc<FileRoot>,
    /// Callers have folders of their own under the root.
    pub shares_files: bool,
    pub callers_tools: CallersTools,
    /// The operator wrote the query, and the caller gave only values.
    pub is_saved_query: bool,
    pub direct: Direct,
}

/// Tells which tools the operator has left to a caller. Few calls ask, so no list is made.
#[derive(Clone)]
pub struct CallersTools(Arc<dyn Fn(&str) -> bool + Send + Sync>);

impl CallersTools {
    pub fn new(has: impl Fn(&str) -> bool + Send + Sync + 'static) -> Self {
        Self(Arc::new(has))
    }

    pub fn has(&self, tool: &str) -> bool {
        (self.0)(tool)
    }
}

impl Request {
    pub fn warn(&self, warning: impl Into<String>) {
        self.context.warn(warning);
    }

    /// The files that the caller may name.
    pub fn files(&self) -> FileRoot {
        if !self.shares_files {
            return FileRoot::clone(&self.file_root);
        }
        self.file_root.shared(&self.context.caller)
    }

    /// Reads an RDF file that the caller has named. Its relative IRIs start at `base`.
    pub async fn read_file(
        &self,
        name: &str,
        format: Option<RdfFormat>,
        base: &str,
    ) -> Result<Parsed> {
        let files = self.files();
        let max_bytes = self.allowlist.limits().max_document_bytes();
        let contexts =
            Contexts::new(self.allowlist.fetcher()).beside_in_root(files.clone(), name, base);
        let document = Document {
            format,
            name: name.to_owned(),
            base: Some(base.into()),
            contexts: Some(contexts.into_loader()),
        };
        cpu::run(move || document.parse(files.open(&document.name)?, max_bytes)).await
    }

    /// What is known of RDF that the caller has given as text. Its relative IRIs start at `base`.
    pub fn inline_document(&self, format: Option<RdfFormat>, base: &str) -> Document {
        Document {
            format,
            name: String::new(),
            base: Some(base.into()),
            contexts: Some(Contexts::new(self.allowlist.fetcher()).into_loader()),
        }
    }

    /// A query's or an update's text, into which `put_in` has written the call's [`Scope`].
    pub async fn scoped<'a>(
        &self,
        text: &'a str,
        put_in: fn(&Scope, &str) -> Result<String>,
    ) -> Result<Cow<'a, str>> {
        if self.direct.scope.is_empty() {
            return Ok(text.into());
        }
        let scope = self.direct.scope.clone();
        let is_brief = text.len() < BRIEF_TEXT_BYTES;
        let text = text.to_owned();
        cpu::run_unless(is_brief, move || cpu::metered(|| put_in(&scope, &text).map(Cow::from)))
            .await
    }

    /// Refuses inline RDF or an update that is too long.
    pub fn check_content_size(&self, text: &str) -> Result<()> {
        let limit = self.allowlist.limits().max_content_bytes;
        if text.len() <= limit {
            return Ok(());
        }
        let message = format!("the text has {} bytes, and the limit is {limit}", text.len());
        let hint = "Send it in parts, or ask the operator to raise `limits.max_content_bytes`.";
        Err(Code::TooLarge.error(message, hint))
    }
}
