//! Counts a reply against the memory pool until it is written.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use axum::BoxError;
use bytes::Bytes;
use hyper::body::{Body, Frame, SizeHint};

use crate::cpu::{Pool, Reservation};

/// The same body, counted against the shared pool.
pub fn charged<B>(body: B) -> axum::body::Body
where
    B: Body<Data = Bytes, Error: Into<BoxError>> + Send + Unpin + 'static,
{
    axum::body::Body::new(ChargedBody::new(body, Pool::shared().clone()))
}

/// A body whose chunks each hold their own reservation.
///
/// hyper drops a body as soon as it has taken the last chunk, but keeps each chunk until that is
/// written or the connection is gone.
struct ChargedBody<B> {
    body: B,
    pool: Arc<Pool>,
}

struct ChargedChunk {
    bytes: Bytes,
    _memory: Reservation,
}

impl<B> ChargedBody<B> {
    fn new(body: B, pool: Arc<Pool>) -> Self {
        Self { body, pool }
    }

    fn charge(&self, bytes: Bytes) -> Bytes {
        let memory = self.pool.charge(bytes.len());
        Bytes::from_owner(ChargedChunk { bytes, _memory: memory })
    }
}

impl<B: Body<Data = Bytes> + Unpin> Body for ChargedBody<B> {
    type Data = Bytes;
    type Error = B::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, B::Error>>> {
        let frame = Pin::new(&mut self.body).poll_frame(context);
        frame.map_ok(|frame| frame.map_data(|bytes| self.charge(bytes)))
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

impl AsRef<[u8]> for ChargedChunk {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

#[cfg(test)]
mod tests {
    use http_body_util::{BodyExt, Full};

    use super::*;

    #[tokio::test]
    async fn a_chunk_counts_against_the_pool_after_its_body_is_gone() {
        let pool = Pool::new(usize::MAX);
        let mut body = ChargedBody::new(Full::from(vec![0; 1000]), pool.clone());
        let chunk = body.frame().await;
        drop(body);
        assert_eq!(pool.used(), 1000);
        drop(chunk);
        assert_eq!(pool.used(), 0);
    }
}
