//! What the catalogue tools work on.

use itertools::Itertools;

use crate::dataset::{Allowlist, Dataset, Reader};
use crate::error::{Code, Result};
use crate::tools::kit::{CallParts, Choice, Target};

/// One catalogue to read. Without `dataset` it is the caller's only one, or else the default.
pub struct Catalog(pub Reader);

impl Target for Catalog {
    const ARGUMENTS: &[Choice] = Reader::ARGUMENTS;

    fn is_available(allowlist: &Allowlist) -> bool {
        catalogs(allowlist).next().is_some()
    }

    fn extract(parts: &mut CallParts) -> Result<Self> {
        if let Ok(only) = catalogs(&parts.allowlist).exactly_one() {
            parts.arguments.entry("dataset").or_insert_with(|| only.name.as_str().into());
        }
        let reader = Reader::extract(parts)?;
        if reader.settings().catalog.is_some() {
            return Ok(Self(reader));
        }
        let names = catalogs(&parts.allowlist).map(|dataset| &dataset.name).join(", ");
        let hint = if names.is_empty() {
            "If it is one, the operator can give it `catalog = \"openmetadata\"`.".into()
        } else {
            format!("Give one of these as `dataset`: {names}.")
        };
        Err(Code::Unsupported.error("it is not a catalogue", hint))
    }

    async fn prepare(&self) {
        self.0.prepare().await;
    }
}

fn catalogs(allowlist: &Allowlist) -> impl Iterator<Item = &Dataset> {
    allowlist.datasets().map(AsRef::as_ref).filter(|dataset| dataset.settings.catalog.is_some())
}
