//! The name by which callers know a dataset.

use std::borrow::Borrow;
use std::fmt;
use std::sync::Arc;

use serde::Deserialize;
use url::Url;

use crate::text::bare_url;

/// A configured dataset's name, which matches `[a-z0-9_-]+`, or an outside service's URL.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(try_from = "String")]
pub struct DatasetName(Arc<str>);

impl DatasetName {
    pub(super) fn of_outside_service(url: &Url) -> Self {
        Self(bare_url(url).into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for DatasetName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let is_allowed = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_' | b'-');
        if name.is_empty() || !name.bytes().all(is_allowed) {
            return Err(format!("the dataset name `{name}` may hold only a-z, 0-9, `_` and `-`"));
        }
        Ok(Self(name.into()))
    }
}

impl Borrow<str> for DatasetName {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for DatasetName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
