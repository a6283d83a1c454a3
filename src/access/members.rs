//! The usage of the callers that are let in by their groups alone. No configuration lists them, so
//! they are noted as they come.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;

use super::usage::Usage;

const MAX_MEMBERS: usize = 10_000;

/// By the caller's id.
#[derive(Default)]
pub struct Members(Mutex<HashMap<Arc<str>, Arc<Usage>>>);

impl Members {
    /// `None` if this one is new, and there is no room.
    ///
    /// Only a usage that is as good as new makes room, so nobody escapes a limit by being dropped.
    pub fn usage(&self, id: &Arc<str>) -> Option<Arc<Usage>> {
        let mut members = self.0.lock();
        if let Some(usage) = members.get(id) {
            return Some(usage.clone());
        }
        if members.len() >= MAX_MEMBERS {
            members.retain(|_, usage| Arc::strong_count(usage) > 1 || !usage.rate.has_refilled());
        }
        if members.len() >= MAX_MEMBERS {
            return None;
        }
        let usage = Usage::of_one_among_several();
        members.insert(id.clone(), usage.clone());
        Some(usage)
    }
}

#[cfg(test)]
mod tests {
    use std::num::NonZeroU32;
    use std::time::Duration;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn only_the_idle_make_room() {
        let members = Members::default();
        let calling = members.usage(&"calling".into()).unwrap();
        for number in 1..MAX_MEMBERS {
            let usage = members.usage(&number.to_string().into()).unwrap();
            usage.rate.count_call(NonZeroU32::MIN).unwrap();
        }
        assert!(members.usage(&"new".into()).is_none());
        assert!(members.usage(&"1".into()).unwrap().rate.count_call(NonZeroU32::MIN).is_err());

        tokio::time::advance(Duration::from_secs(60)).await;
        assert!(members.usage(&"new".into()).is_some());
        assert!(Arc::ptr_eq(&calling, &members.usage(&"calling".into()).unwrap()));
    }
}
