//! The only code that opens a URL or a file that a caller named.

mod files;
mod http;
mod urls;

pub use files::{Export, FileRoot, real_path};
pub use http::{http_client, root_cause};
pub use urls::{Allowed, Fetcher};
