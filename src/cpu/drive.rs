//! Work that both computes and waits.

use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};

use tokio::runtime::Handle;
use tokio::sync::Notify;

use super::job::{discard, run};
use crate::error::Result;

struct Alarm(Notify);

impl Wake for Alarm {
    fn wake(self: Arc<Self>) {
        self.0.notify_one();
    }
}

/// Work that waits. If it is given up, it is dropped on a worker, since it may be deep and large.
struct Parked<W: Send + 'static>(Option<W>);

impl<W: Send + 'static> Drop for Parked<W> {
    fn drop(&mut self) {
        if let Some(work) = self.0.take() {
            discard(work);
        }
    }
}

/// Polls `work` as [`run`] runs a job, each time that it is woken. While it waits it holds no
/// thread.
pub async fn drive<T: Send + 'static>(
    work: impl Future<Output = Result<T>> + Send + 'static,
) -> Result<T> {
    let alarm = Arc::new(Alarm(Notify::new()));
    let mut parked = Parked(Some(Box::pin(work)));
    loop {
        let waker = Waker::from(alarm.clone());
        let runtime = Handle::current();
        let step = move || {
            let _entered = runtime.enter();
            let mut task = Context::from_waker(&waker);
            let progress =
                parked.0.as_mut().map_or(Poll::Pending, |work| work.as_mut().poll(&mut task));
            if progress.is_ready() {
                parked.0 = None;
            }
            Ok((progress, parked))
        };
        match run(step).await? {
            (Poll::Ready(outcome), _) => return outcome,
            (Poll::Pending, unfinished) => parked = unfinished,
        }
        alarm.0.notified().await;
    }
}

#[cfg(test)]
mod tests {
    use tokio::sync::oneshot;

    use super::*;

    #[tokio::test]
    async fn work_goes_on_after_it_has_waited() {
        let (began, has_begun) = oneshot::channel();
        let (sender, receiver) = oneshot::channel();
        let driven = tokio::spawn(drive(async move {
            began.send(()).unwrap();
            Ok(receiver.await.unwrap())
        }));
        has_begun.await.unwrap();
        sender.send(7).unwrap();
        assert_eq!(driven.await.unwrap().unwrap(), 7);
    }

    #[tokio::test]
    async fn work_that_is_given_up_is_dropped() {
        let (began, has_begun) = oneshot::channel();
        let (mut sender, receiver) = oneshot::channel::<()>();
        let driven = tokio::spawn(drive(async move {
            began.send(()).unwrap();
            Ok(receiver.await)
        }));
        has_begun.await.unwrap();
        driven.abort();
        let dropped = tokio::time::timeout(std::time::Duration::from_secs(30), sender.closed());
        assert!(dropped.await.is_ok());
    }
}
