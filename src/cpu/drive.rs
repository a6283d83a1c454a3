//! Work that both computes and waits.

use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};

use tokio::runtime::Handle;
use tokio::sync::Notify;

use super::job::run;
use crate::error::Result;

struct Alarm(Notify);

impl Wake for Alarm {
    fn wake(self: Arc<Self>) {
        self.0.notify_one();
    }
}

/// Polls `work` as [`run`] runs a job, each time that it is woken. While it waits it holds no
/// thread.
pub async fn drive<T: Send + 'static>(
    work: impl Future<Output = Result<T>> + Send + 'static,
) -> Result<T> {
    let alarm = Arc::new(Alarm(Notify::new()));
    let mut work = Box::pin(work);
    loop {
        let waker = Waker::from(alarm.clone());
        let runtime = Handle::current();
        let step = move || {
            let _entered = runtime.enter();
            let progress = work.as_mut().poll(&mut Context::from_waker(&waker));
            Ok((progress, work))
        };
        match run(step).await? {
            (Poll::Ready(outcome), _) => return outcome,
            (Poll::Pending, unfinished) => work = unfinished,
        }
        alarm.0.notified().await;
    }
}
