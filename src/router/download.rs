//! A whole answer, for a program. It is a call of the query tool like any other, but its document
//! leaves by a route of its own, which the byte budget does not bind.

use std::sync::Arc;

use serde_json::{Map, Value};
use tokio::sync::mpsc::Receiver;
use tokio_util::task::AbortOnDropHandle;

use super::{Caller, Reply, Router};
use crate::progress::Progress;
use crate::rdf::AnswerFormat;
use crate::sparql::Scope;
use crate::tools::kit::{Chunk, Direct, Outlet};

/// The tools whose rights a program's queries and updates need.
pub const QUERY_TOOL: &str = "sparql_query";
pub const UPDATE_TOOL: &str = "sparql_update";

/// A query that is being answered. Dropping it cancels the call.
pub struct Download {
    chunks: Receiver<Chunk>,
    call: AbortOnDropHandle<Reply>,
}

pub enum Next {
    Chunk(Chunk),
    /// The chunks so far are a whole document, unless this is an error.
    End(Reply),
}

impl Router {
    /// Starts a query. Its answer has the first of the `formats` that suits its form.
    pub fn download(
        self: &Arc<Self>,
        caller: Arc<Caller>,
        arguments: Map<String, Value>,
        scope: Scope,
        formats: Vec<AnswerFormat>,
    ) -> Download {
        let (outlet, chunks) = Outlet::new(formats);
        let direct = Direct { scope, outlet: Some(outlet), ..Direct::default() };
        let router = self.clone();
        let call = tokio::spawn(async move {
            router.submit(&caller, QUERY_TOOL, arguments, Progress::default(), direct).await
        });
        Download { chunks, call: AbortOnDropHandle::new(call) }
    }

    /// Runs an update within a scope.
    pub async fn update(
        &self,
        caller: &Arc<Caller>,
        arguments: Map<String, Value>,
        scope: Scope,
    ) -> Reply {
        let direct = Direct { scope, ..Direct::default() };
        self.submit(caller, UPDATE_TOOL, arguments, Progress::default(), direct).await
    }
}

impl Download {
    /// The next chunk, or else the end. It must not be called again after that.
    pub async fn next(&mut self) -> Next {
        match self.chunks.recv().await {
            Some(chunk) => Next::Chunk(chunk),
            None => Next::End((&mut self.call).await.unwrap_or_else(Reply::internal)),
        }
    }
}
