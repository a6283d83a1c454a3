//! Where the contexts that a JSON-LD document names may come from.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tokio::runtime::Handle;
use url::Url;

use super::{Fetcher, FileRoot, real_path};
use crate::encoding::read_whole;
use crate::error::{Code, Error, Result};
use crate::rdf::ContextLoader;
use crate::text::clip;

/// Looks in `fetch.contexts`, then beside the document, then under `fetch.allow`.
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
    /// The document is a caller's file. Its base, `base`, stands for the folder `folder` of the
    /// root.
    Root {
        files: FileRoot,
        base: &'static str,
        folder: PathBuf,
    },
}

impl Contexts {
    /// For a document that is no file. Call it on an async thread.
    pub fn new(fetcher: &Fetcher) -> Self {
        Self { fetcher: fetcher.clone(), runtime: Handle::current(), neighbours: Neighbours::None }
    }

    /// For one of the operator's files, which is read with its own URL as the base.
    pub fn beside(&self, document: &Path) -> Self {
        let folder =
            std::path::absolute(document).ok().and_then(|path| real_path(path.parent()?).ok());
        Self { neighbours: folder.map_or(Neighbours::None, Neighbours::Folder), ..self.clone() }
    }

    /// For a caller's file, which is read with `base` as its base.
    pub fn beside_in_root(&self, files: FileRoot, document: &str, base: &'static str) -> Self {
        let folder = Path::new(document).parent().unwrap_or(Path::new("")).to_owned();
        Self { neighbours: Neighbours::Root { files, base, folder }, ..self.clone() }
    }

    pub fn into_loader(self) -> ContextLoader {
        Arc::new(move |url| self.load(url))
    }

    /// Blocks.
    fn load(&self, url: &str) -> Result<Vec<u8>> {
        if let Some(text) = self.fetcher.context(url) {
            return Ok(text.into());
        }
        let most = self.fetcher.max_bytes();
        let read = |input: &mut dyn std::io::Read| {
            read_whole(input, most).map_err(|cause| unavailable(url, cause))
        };
        if let Some(mut file) = self.neighbour(url) {
            return read(&mut file);
        }
        let allowed =
            self.fetcher.allow(url).map_err(|_| unavailable(url, "it may not be fetched"))?;
        let bytes = self
            .runtime
            .block_on(self.fetcher.json(&allowed))
            .map_err(|cause| unavailable(url, cause))?;
        read(&mut bytes.as_slice())
    }

    fn neighbour(&self, url: &str) -> Option<File> {
        match &self.neighbours {
            Neighbours::None => None,
            Neighbours::Folder(folder) => {
                let path = Url::parse(url).ok()?.to_file_path().ok()?;
                let is_beside = real_path(path.parent()?).ok()?.starts_with(folder);
                if is_beside && path.is_file() { File::open(path).ok() } else { None }
            }
            Neighbours::Root { files, base, folder } => {
                let name = percent_encoding::percent_decode_str(url.strip_prefix(base)?)
                    .decode_utf8()
                    .ok()?;
                files.open(folder.join(&*name).to_str()?).ok()
            }
        }
    }
}

fn unavailable(url: &str, why: impl std::fmt::Display) -> Error {
    Code::UrlNotAllowed.error(
        format!("the JSON-LD context {} is not at hand: {why}", clip(url, 200)),
        "Put the context inside the document, or in a file beside it. The operator can also map \
         its URL to a file in `fetch.contexts`, or add it to `fetch.allow`.",
    )
}
