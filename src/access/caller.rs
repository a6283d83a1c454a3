//! Someone who calls, with their rights and their calls in progress.

use std::num::NonZeroU32;
use std::sync::Arc;

use tokio::sync::SemaphorePermit;

use super::lanes::{Lanes, too_many_calls};
use super::rights::{Right, Rights};
use super::usage::Usage;
use crate::config::{DatasetConfig, DatasetName, Principal, SUBJECT_PREFIX};
use crate::error::Result;

pub(super) const LOCAL_NAME: &str = "local";

pub struct Caller {
    /// What logs call it.
    pub name: Arc<str>,
    /// The key for whatever is kept for it. It is a principal's name, or else a token's subject
    /// after a prefix that no such name has.
    pub id: Arc<str>,
    pub rights: Rights,
    /// `[principals]` lets it in. Otherwise it is the only caller there is, and needs no share.
    pub is_configured: bool,
    /// No list of tools holds it back.
    pub has_every_tool: bool,
    pub(super) usage: Arc<Usage>,
}

impl Caller {
    /// The caller on stdio, on the command line, or on a loopback listener without principals.
    pub fn local() -> Self {
        let rights = Rights::of(vec![Arc::new(Principal::administrator())]);
        let caller = Self::new(LOCAL_NAME.into(), rights, Usage::of_sole_caller());
        Self { is_configured: false, ..caller }
    }

    /// The caller that tries out a configuration's queries for its operator.
    pub fn checker() -> Self {
        Self { has_every_tool: true, ..Self::local() }
    }

    pub(super) fn new(id: Arc<str>, rights: Rights, usage: Arc<Usage>) -> Self {
        Self { name: id.clone(), id, rights, is_configured: true, has_every_tool: false, usage }
    }

    /// The same caller, with the same limits.
    pub(super) fn with_rights(&self, rights: Rights) -> Arc<Self> {
        Arc::new(Self {
            name: self.name.clone(),
            id: self.id.clone(),
            rights,
            usage: self.usage.clone(),
            ..*self
        })
    }

    /// The same caller, with the datasets and files of only those principals that pass `acts`.
    pub fn acting_as(self: &Arc<Self>, acts: impl Fn(&Principal) -> bool) -> Arc<Self> {
        match self.rights.narrowed(acts) {
            Some(rights) => self.with_rights(rights),
            None => self.clone(),
        }
    }

    /// Whether it has no principal of its own, and is let in by its groups alone.
    pub fn is_group_member(&self) -> bool {
        self.id.starts_with(SUBJECT_PREFIX)
    }

    /// The table of the configuration in which the operator can give it more, for a hint.
    pub fn table(&self) -> String {
        let name = if self.is_group_member() { "NAME" } else { &self.name };
        format!("principals.{name}")
    }

    pub fn may(&self, right: Right, name: &DatasetName, dataset: &DatasetConfig) -> bool {
        self.rights.may(right, name, dataset)
    }

    /// Lets a call begin, or fails with `busy`. The permit is to be held until the call ends.
    pub fn admit(
        &self,
        calls_per_minute: Option<NonZeroU32>,
    ) -> Result<Option<SemaphorePermit<'_>>> {
        let mut permit = None;
        if self.is_configured {
            permit = Some(self.usage.calls.try_acquire().map_err(|_| too_many_calls())?);
        }
        if let Some(limit) = calls_per_minute {
            self.usage.rate.count_call(limit)?;
        }
        Ok(permit)
    }

    /// Its calls and workers, by the datasets that they use.
    pub fn lanes(&self) -> &Lanes {
        &self.usage.lanes
    }

    /// Waits for its turn to send a large request.
    pub async fn upload(&self) -> Option<SemaphorePermit<'_>> {
        self.usage.uploads.acquire().await.ok()
    }
}
