//! What a caller may do: the union of the rights of the principals that it counts as.
//!
//! The principals are kept apart, and each is asked by itself. A merged one would let the `tools`
//! of one reach the datasets of another.

use std::sync::Arc;

use crate::config::{DatasetConfig, DatasetName, Principal};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Right {
    Read,
    Write,
}

pub struct Rights {
    principals: Vec<Arc<Principal>>,
    /// Those that open datasets and files. In a call, they are the ones that have its tool.
    acting: Vec<Arc<Principal>>,
}

impl Rights {
    pub(super) fn of(principals: Vec<Arc<Principal>>) -> Self {
        Self { acting: principals.clone(), principals }
    }

    /// The rights when only the principals that pass `acts` open datasets and files. `None` if
    /// they are the same as these.
    pub(super) fn narrowed(&self, acts: impl Fn(&Principal) -> bool) -> Option<Self> {
        let acting = self.principals.iter().filter(|principal| acts(principal));
        if acting.clone().map(Arc::as_ptr).eq(self.acting.iter().map(Arc::as_ptr)) {
            return None;
        }
        Some(Self { principals: self.principals.clone(), acting: acting.cloned().collect() })
    }

    /// Whether any of its principals passes the test.
    pub fn any(&self, test: impl Fn(&Principal) -> bool) -> bool {
        self.principals.iter().any(|principal| test(principal))
    }

    pub fn is_admin(&self) -> bool {
        self.acting.iter().any(|principal| principal.admin)
    }

    /// Whether it may read every dataset, those that are `admin_only` too.
    pub fn may_read_all(&self) -> bool {
        self.is_admin() && !self.is_bot()
    }

    pub fn may(&self, right: Right, name: &DatasetName, dataset: &DatasetConfig) -> bool {
        if dataset.admin_only {
            return self.may_read_all();
        }
        self.acting.iter().any(|principal| match right {
            Right::Read => principal.may_read(name),
            Right::Write => principal.may_write(name),
        })
    }

    /// Whether it may see `/status` and `/metrics`.
    pub fn may_monitor(&self) -> bool {
        self.any(|principal| principal.admin || principal.monitor)
    }

    /// Whether those show it this dataset.
    pub fn may_monitor_dataset(&self, dataset: &DatasetConfig) -> bool {
        self.may_monitor() && !(dataset.admin_only && self.is_bot())
    }

    /// `bot` says what the caller is, so no further group takes it back.
    fn is_bot(&self) -> bool {
        self.any(|principal| principal.bot)
    }
}
