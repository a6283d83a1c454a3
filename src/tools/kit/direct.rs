//! What a call has beside its arguments if it comes from a program or the console, and not from an
//! agent.

use bytes::Bytes;
use tokio::sync::mpsc::{self, Receiver, Sender};

use crate::rdf::AnswerFormat;
use crate::sparql::Scope;

#[derive(Default)]
pub struct Direct {
    pub scope: Scope,
    /// With one, a query's whole answer goes there, and none of it into the result.
    pub outlet: Option<Outlet>,
    /// The caller says that the call only fills a screen of the console.
    pub is_browsing: bool,
}

/// Where a whole answer goes.
pub struct Outlet {
    /// The formats that the receiver takes. The first that suits the query is used.
    pub formats: Vec<AnswerFormat>,
    sender: Sender<Chunk>,
}

/// A part of a document.
pub struct Chunk {
    pub bytes: Bytes,
    pub format: AnswerFormat,
    /// The call's warnings so far.
    pub warning: String,
}

impl Outlet {
    pub fn new(formats: Vec<AnswerFormat>) -> (Self, Receiver<Chunk>) {
        let (sender, receiver) = mpsc::channel(1);
        (Self { formats, sender }, receiver)
    }

    /// Waits until the receiver has room. If that has gone, the call is about to be cancelled.
    pub async fn send(&self, chunk: Chunk) {
        if self.sender.send(chunk).await.is_err() {
            std::future::pending().await
        }
    }
}
