//! Serves the console's files. They hold no data, so they need no token.

use axum::Router;
use axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS,
};
use axum::http::{HeaderMap, HeaderName};
use axum::routing::{MethodRouter, get};

/// With Trusted Types required and no policy allowed, the browser parses no string as markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
                      connect-src 'self'; base-uri 'none'; form-action 'none'; \
                      frame-ancestors 'none'; require-trusted-types-for 'script'; \
                      trusted-types 'none'";

/// The console sends it with the calls that fill its screens.
const BROWSING: HeaderName = HeaderName::from_static("sparqlmux-browsing");

macro_rules! files {
    ($($name:literal),* $(,)?) => {
        [$((concat!("/console/", $name), include_str!($name))),*]
    };
}

/// `index.html` links them in the order in which they apply.
const STYLESHEETS: &[(&str, &str)] = &files![
    "activity.css",
    "base.css",
    "datasets.css",
    "explore.css",
    "page.css",
    "picture.css",
    "query.css",
    "states.css",
    "widgets.css",
];

const SCRIPTS: &[(&str, &str)] = &files![
    "activity.js",
    "answer.js",
    "api.js",
    "calls.js",
    "changes.js",
    "class-details.js",
    "csv.js",
    "datasets.js",
    "dom.js",
    "downloads.js",
    "editor.js",
    "entity.js",
    "explore.js",
    "format.js",
    "main.js",
    "neighborhood.js",
    "neighborhood-layout.js",
    "ntriples.js",
    "picture.js",
    "prefixes.js",
    "query.js",
    "route.js",
    "runner.js",
    "schema.js",
    "schema-diagram.js",
    "schema-layout.js",
    "session.js",
    "sign-in.js",
    "sparql.js",
    "states.js",
    "terms.js",
    "tool-call.js",
    "widgets.js",
    "write.js",
];

pub fn routes<S: Clone + Send + Sync + 'static>() -> Router<S> {
    let mut routes = Router::new()
        .route("/", file("text/html; charset=utf-8", include_str!("index.html")))
        .route("/console/icon.svg", file("image/svg+xml", include_str!("icon.svg")));
    for (path, text) in STYLESHEETS {
        routes = routes.route(path, file("text/css; charset=utf-8", text));
    }
    for (path, text) in SCRIPTS {
        routes = routes.route(path, file("text/javascript; charset=utf-8", text));
    }
    routes
}

pub fn is_browsing(headers: &HeaderMap) -> bool {
    headers.contains_key(BROWSING)
}

fn file<S: Clone + Send + Sync + 'static>(
    media_type: &'static str,
    text: &'static str,
) -> MethodRouter<S> {
    let headers = [
        (CONTENT_TYPE, media_type),
        (CONTENT_SECURITY_POLICY, POLICY),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (REFERRER_POLICY, "no-referrer"),
        // A browser must not mix the files of two versions.
        (CACHE_CONTROL, "no-cache"),
    ];
    get((headers, text))
}
