//! The only code that opens a URL or a file that a caller named.

mod allowlist;
mod contexts;
mod documents;
mod export;
mod files;
mod http;
mod urls;

pub use allowlist::AllowedUrl;
pub use contexts::Contexts;
pub use export::{Export, IfExists, has_extension};
pub use files::{FileRoot, real_path};
pub use http::{client_builder, http_client, is_loopback, is_unframed, root_cause};
pub use urls::Fetcher;
