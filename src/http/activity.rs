//! The route `/activity`: who is calling, and the recent calls that they may see.

use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::CACHE_CONTROL;
use axum::response::{IntoResponse, Response};
use serde_json::json;
use url::form_urlencoded;

use super::auth::Authenticated;
use super::reply;
use super::site::Site;
use crate::cpu;
use crate::router::CallFilter;

const DEFAULT_CALLS: usize = 100;
const MAX_CALLS: usize = 500;

pub async fn answer(
    State(site): State<Arc<Site>>,
    Authenticated { caller, arrival }: Authenticated,
) -> Response {
    let (filter, limit) = match parse(arrival.uri.query().unwrap_or_default()) {
        Ok(parsed) => parsed,
        Err(reason) => return reply::error(StatusCode::BAD_REQUEST, reason),
    };
    // Searching and writing the calls may take megabytes of text.
    let listing = cpu::run(move || {
        let calls = site.router.activity.list(&caller, &arrival.registry, &filter);
        let body = json!({
            "principal": if caller.is_configured { Some(&*caller.name) } else { None },
            "admin": caller.rights.is_admin(),
            "has_more": calls.len() > limit,
            "calls": Vec::from_iter(calls.iter().take(limit).map(|call| call.to_json())),
        });
        Ok(reply::json(StatusCode::OK, &body))
    });
    match listing.await {
        Ok(response) => ([(CACHE_CONTROL, "no-store")], response).into_response(),
        Err(error) => reply::error(StatusCode::INTERNAL_SERVER_ERROR, &error.to_string()),
    }
}

/// The filter and the limit in a URL's query. A blank parameter is absent, as a form sends it.
fn parse(query: &str) -> Result<(CallFilter, usize), &'static str> {
    let mut filter = CallFilter::default();
    let mut limit = DEFAULT_CALLS;
    for (name, value) in form_urlencoded::parse(query.as_bytes()).into_owned() {
        match name.as_str() {
            _ if value.is_empty() => {}
            "dataset" => filter.dataset = Some(value),
            "tool" => filter.tool = Some(value),
            "principal" => filter.principal = Some(value),
            "outcome" => filter.outcome = Some(value),
            "text" => filter.text = Some(value),
            "browsing" => {
                filter.includes_browsing =
                    value.parse().map_err(|_| "`browsing` must be true or false.")?;
            }
            "limit" => limit = value.parse().map_err(|_| "`limit` must be a whole number.")?,
            _ => {
                return Err("The parameters are dataset, tool, principal, outcome, text, \
                            browsing and limit.");
            }
        }
    }
    Ok((filter, limit.min(MAX_CALLS)))
}
