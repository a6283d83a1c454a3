//! Where the contexts that a JSON-LD document names may come from.

use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::path::{self, Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use oxiri::Iri;
use percent_encoding::percent_decode_str;
use tokio::runtime::Handle;
use url::Url;

use super::allowlist::AllowedUrl;
use super::files::{FileRoot, real_path};
use super::urls::Fetcher;
use crate::encoding::read_whole;
use crate::error::{Code, Error, Result};
use crate::progress::Progress;
use crate::rdf::ContextLoader;
use crate::text::clip;

const ACCEPT_CONTEXT: &str = "application/ld+json, application/json;q=0.9";
const DOWNLOAD_TIMEOUT: Duration = Duration::from_secs(30);

/// Finds contexts: in `fetch.contexts`, then beside the document, then under `fetch.allow`.
#[derive(Clone)]
pub struct Contexts {
    fetcher: Fetcher,
    /// The parser asks from a worker thread, which has no network of its own.
    runtime: Handle,
    neighbours: Neighbours,
}

/// The files that a document's contexts may be read from.
#[derive(Clone)]
enum Neighbours {
    None,
    /// The document is the operator's, and lies in this folder.
    Folder(PathBuf),
    /// The document is a caller's file. The IRI `base` stands for its `folder` in the root.
    Root {
        files: FileRoot,
        base: String,
        folder: PathBuf,
    },
}

impl Contexts {
    /// The contexts of a document that is no file. Call it on an async thread.
    pub fn new(fetcher: &Fetcher) -> Self {
        Self { fetcher: fetcher.clone(), runtime: Handle::current(), neighbours: Neighbours::None }
    }

    /// The contexts of one of the operator's files, which is read with its own URL as the base.
    pub fn beside(&self, document: &Path) -> Self {
        let neighbours = real_folder(document).map_or(Neighbours::None, Neighbours::Folder);
        Self { neighbours, ..self.clone() }
    }

    /// The contexts of a caller's file, which is read with `base` as its base.
    pub fn beside_in_root(&self, files: FileRoot, document: &str, base: &str) -> Self {
        let of_folder = Iri::parse(base).and_then(|base| base.resolve("."));
        let base = of_folder.map_or_else(|_| base.to_owned(), Iri::into_inner);
        let folder = Path::new(document).parent().unwrap_or(Path::new("")).to_owned();
        Self { neighbours: Neighbours::Root { files, base, folder }, ..self.clone() }
    }

    pub fn into_loader(self) -> ContextLoader {
        Arc::new(move |url| self.load(url))
    }

    /// The context's text in UTF-8. Blocks.
    fn load(&self, url: &str) -> Result<Vec<u8>> {
        if let Some(text) = self.fetcher.configured_context(url) {
            return Ok(text.into());
        }
        if let Some(file) = self.neighbours.open(url) {
            return self.decode(url, file);
        }
        let Ok(allowed) = self.fetcher.allow(url) else {
            return Err(unavailable(url, "it may not be fetched"));
        };
        match self.runtime.block_on(self.download(allowed)) {
            Ok(bytes) => self.decode(url, bytes.as_slice()),
            Err(cause) => Err(unavailable(url, cause)),
        }
    }

    fn decode(&self, url: &str, input: impl Read) -> Result<Vec<u8>> {
        read_whole(input, self.fetcher.max_bytes()).map_err(|cause| unavailable(url, cause))
    }

    async fn download(&self, url: AllowedUrl) -> Result<Vec<u8>> {
        let download = async {
            let response = self.fetcher.get(url, ACCEPT_CONTEXT).await?;
            self.fetcher.read_body(response, &Progress::default()).await
        };
        match tokio::time::timeout(DOWNLOAD_TIMEOUT, download).await {
            Ok(outcome) => outcome,
            Err(_) => Err(Code::Timeout.error("its server did not answer in time", "Try again.")),
        }
    }
}

impl Neighbours {
    /// The file that the URL stands for. `None` if it is not one of these, or cannot be opened.
    fn open(&self, url: &str) -> Option<File> {
        match self {
            Self::None => None,
            Self::Folder(folder) => {
                let path = Url::parse(url).ok()?.to_file_path().ok()?;
                let is_beside = real_folder(&path)?.starts_with(folder);
                if is_beside && path.is_file() { File::open(path).ok() } else { None }
            }
            Self::Root { files, base, folder } => {
                let name = percent_decode_str(url.strip_prefix(base)?).decode_utf8().ok()?;
                files.open(folder.join(&*name).to_str()?).ok()
            }
        }
    }
}

/// The folder that a file lies in, with its links followed.
fn real_folder(file: &Path) -> Option<PathBuf> {
    let file = path::absolute(file).ok()?;
    real_path(file.parent()?).ok()
}

fn unavailable(url: &str, cause: impl Display) -> Error {
    let message = format!("the JSON-LD context {} is not at hand: {cause}", clip(url, 200));
    let hint = "Put the context inside the document, or in a file beside it. The operator can \
                also map its URL to a file in `fetch.contexts`, or add it to `fetch.allow`.";
    Code::UrlNotAllowed.error(message, hint)
}
