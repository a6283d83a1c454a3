//! The routes `/sparql` and `/sparql/NAME`: the
//! [SPARQL 1.1 Protocol](https://www.w3.org/TR/sparql11-protocol/).

mod accept;
mod answer;
mod description;
mod operation;

use std::sync::Arc;

use axum::extract::{Path, Request, State};
use axum::http::header::{
    ALLOW, CACHE_CONTROL, CONTENT_SECURITY_POLICY, VARY, X_CONTENT_TYPE_OPTIONS,
};
use axum::http::{HeaderValue, Method, StatusCode};
use axum::response::{IntoResponse, Response};

use super::auth::Authenticated;
use super::site::Site;
use super::{body, origin, refusal, reply};
pub use answer::WARNING;
use operation::{Kind, Operation};

const FOREIGN_WRITE_REFUSAL: &str = "A page from another origin may write only with a token. The \
                                     operator can configure principals.";

pub async fn answer(
    State(site): State<Arc<Site>>,
    name: Option<Path<String>>,
    authenticated: Authenticated,
    request: Request,
) -> Response {
    let name = name.map(|Path(name)| name);
    let mut response = serve(&site, name, authenticated, request).await.into_response();
    let headers = response.headers_mut();
    headers.append(VARY, HeaderValue::from_static("accept"));
    headers.insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
    // A browser must not take the data for a page of this origin, where the console has its token.
    headers.insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    headers.insert(CONTENT_SECURITY_POLICY, HeaderValue::from_static("default-src 'none'"));
    response
}

async fn serve(
    site: &Site,
    dataset: Option<String>,
    Authenticated { caller, arrival }: Authenticated,
    request: Request,
) -> axum::response::Result<Response> {
    let (head, body) = request.into_parts();
    if !matches!(head.method, Method::GET | Method::HEAD | Method::POST) {
        let refusal = reply::error(StatusCode::METHOD_NOT_ALLOWED, "Use GET or POST.");
        return Err(([(ALLOW, "GET, HEAD, POST")], refusal).into());
    }
    let body = body::read_for(&caller, body, &arrival.registry.config.limits).await?;
    let formats = accept::formats(&head.headers);
    let url = arrival.public_url(&head.headers);
    let Some(operation) = Operation::read(&head, &arrival.uri, &body, dataset.clone(), &url)?
    else {
        return Ok(description::describe(&arrival, &caller, dataset.as_deref(), url, &formats));
    };
    drop(body);

    let Operation { kind, mut arguments, scope } = operation;
    if kind == Kind::Query {
        let download = site.router.download(caller, arguments, scope, formats);
        return Ok(answer::respond(download, head.version).await);
    }
    // A form needs no preflight, and without principals a page needs nothing but the address.
    if origin::is_from_elsewhere(&head.headers) && !arrival.registry.requires_token {
        return Ok(refusal::forbidden(&arrival, None, FOREIGN_WRITE_REFUSAL));
    }
    // The tool wants its dataset named. A URL that names none means the one that its queries read.
    if !arguments.contains_key("dataset")
        && let Some(default) = arrival.registry.dataset_to_read(None, &caller)
    {
        arguments.insert("dataset".into(), default.name.as_str().into());
    }
    Ok(reply::of_call(site.router.update(&caller, arguments, scope).await))
}
