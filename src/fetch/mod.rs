//! The only code that opens a URL or a file that a caller named.

mod files;
mod http;

pub use files::{Export, FileRoot};
pub use http::{http_client, root_cause};
