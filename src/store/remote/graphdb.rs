//! GraphDB's limits on a repository. Past them it ends an answer early, and by default does not say
//! so.

use std::time::Duration;

use reqwest::Method;
use serde_json::Value;
use tokio::time::Instant;

use super::client::{Request, read_start};
use super::{Remote, fault};
use crate::error::{Code, Result};
use crate::store::Ending;

/// The shortest timeout that can be set, less the time by which clocks may differ.
const SHORTEST_TIMEOUT: Duration = Duration::from_millis(950);
const SETTINGS_BYTES: usize = 1 << 20;

impl Remote {
    /// Judges an answer that took `elapsed`, and had `count` results if it was read to its end. The
    /// settings are read only if the answer was slow, or of a round size.
    pub(super) async fn judge_by_settings(
        &self,
        elapsed: Duration,
        count: Option<u64>,
        deadline: Instant,
    ) -> Result<Ending> {
        let is_round = count.is_some_and(|count| count > 0 && count.is_multiple_of(10));
        if elapsed < SHORTEST_TIMEOUT && !is_round {
            return Ok(Ending::Complete);
        }
        let Some(settings) = self.repository_settings(deadline).await else {
            return Ok(Ending::Complete);
        };
        let text = |name: &str| settings["params"][name]["value"].to_string().replace('"', "");
        let number = |name: &str| text(name).parse::<u32>().ok().filter(|number| *number > 0);
        if let Some(seconds) = number("queryTimeout")
            && elapsed >= SHORTEST_TIMEOUT + Duration::from_secs(u64::from(seconds) - 1)
            && text("throwQueryEvaluationExceptionOnTimeout") != "true"
        {
            let what = format!(
                "the repository's `query-timeout` of {seconds} s ran out, so the answer may be \
                 partial"
            );
            return Err(Code::Timeout.error(what, fault::TIMEOUT_HINT));
        }
        let is_capped = count.is_some() && count == number("queryLimitResults").map(u64::from);
        Ok(if is_capped { Ending::Capped } else { Ending::Complete })
    }

    /// `None` if the account may not read them.
    async fn repository_settings(&self, deadline: Instant) -> Option<Value> {
        let (root, id) =
            self.query_url.path().trim_end_matches('/').rsplit_once("/repositories/")?;
        let mut url = self.query_url.clone();
        url.set_path(&format!("{root}/rest/repositories/{id}"));
        let response = self
            .send(&Request::without_body(Method::GET, url, "application/json"), deadline)
            .await
            .ok()?;
        serde_json::from_slice(&read_start(response, SETTINGS_BYTES).await.ok()?).ok()
    }
}
