//! How large a payload may be, and the search for the largest one that fits.

use crate::error::Result;
use crate::text::{json_len, json_text};

/// Room for the fields around the payload: names, counts and a warning or two.
const ENVELOPE_BYTES: usize = 600;

/// The largest [`Size`] that a payload may have.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Budget {
    /// The payload itself.
    pub bytes: usize,
    /// The payload as it stands in the result's JSON, where quotes and line breaks take two bytes.
    in_json: usize,
}

/// A payload's bytes, by itself and as it stands in the result's JSON.
#[derive(Debug, Clone, Copy, Default)]
pub struct Size {
    pub bytes: usize,
    pub in_json: usize,
}

pub trait Measured {
    fn size(&self) -> Size;
}

impl Measured for String {
    fn size(&self) -> Size {
        Size { bytes: self.len(), in_json: json_len(self) }
    }
}

impl Measured for serde_json::Value {
    fn size(&self) -> Size {
        let bytes = json_text(self).len();
        Size { bytes, in_json: bytes }
    }
}

/// The first items of a sequence, rendered.
#[derive(Debug)]
pub struct Fitted<T> {
    pub payload: T,
    pub count: usize,
    /// The size that the payload would have with all the items.
    pub full_bytes: usize,
}

impl Budget {
    /// The budget for a payload of `bytes`, in a result of at most `max_result_bytes`.
    pub fn new(bytes: usize, max_result_bytes: usize) -> Self {
        Self { bytes, in_json: max_result_bytes.saturating_sub(ENVELOPE_BYTES) }
    }

    /// The budget for data that is worked on, not returned.
    pub fn internal(bytes: usize) -> Self {
        Self { bytes, in_json: usize::MAX }
    }

    /// What is left when the result holds `bytes` more beside its payload.
    pub fn reserve_envelope_bytes(self, bytes: usize) -> Self {
        Self { in_json: self.in_json.saturating_sub(bytes), ..self }
    }

    pub fn at_most(self, bytes: usize) -> Self {
        Self { bytes: self.bytes.min(bytes), ..self }
    }

    pub fn admits(self, size: Size) -> bool {
        size.bytes <= self.bytes && size.in_json <= self.in_json
    }

    /// Renders as many of `len` items as fit. Each candidate is a whole document, so any format
    /// can be cut between items and still parse.
    pub fn fit<T: Measured>(
        self,
        len: usize,
        render: impl Fn(usize) -> Result<T>,
    ) -> Result<Fitted<T>> {
        let whole = render(len)?;
        let size = whole.size();
        if self.admits(size) {
            return Ok(Fitted { payload: whole, count: len, full_bytes: size.bytes });
        }
        let mut best = Fitted { payload: render(0)?, count: 0, full_bytes: size.bytes };
        let mut too_many = len;
        while too_many - best.count > 1 {
            let count = best.count.midpoint(too_many);
            let payload = render(count)?;
            if self.admits(payload.size()) {
                best = Fitted { payload, count, ..best };
            } else {
                too_many = count;
            }
        }
        Ok(best)
    }
}
