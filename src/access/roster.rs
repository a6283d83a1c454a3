//! The callers of one configuration, and which of them a token stands for.

use std::collections::BTreeMap;
use std::sync::Arc;

use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use super::caller::{Caller, LOCAL_NAME};
use super::members::Members;
use super::rights::Rights;
use super::usage::Usage;
use crate::config::{Principal, SUBJECT_PREFIX};

/// [OpenID's limit](https://openid.net/specs/openid-connect-core-1_0.html#IDToken).
pub const MAX_SUBJECT_BYTES: usize = 255;

pub struct Roster {
    principals: BTreeMap<String, Enrolled>,
    members: Arc<Members>,
}

/// A principal, and the caller that has its token or its subject.
struct Enrolled {
    principal: Arc<Principal>,
    caller: Arc<Caller>,
}

/// Why the bearer of a good OAuth token is not let in.
pub enum Rejection {
    /// No principal has its subject, or one of its groups.
    Unknown,
    /// Its subject is blank or too long, and so cannot name a caller.
    UnfitSubject,
    /// Too many members of groups are active.
    Crowded,
}

impl Roster {
    /// Each caller goes on with the usage that it had in `old`.
    pub fn new(configured: &BTreeMap<String, Principal>, old: Option<&Self>) -> Self {
        let mut principals = BTreeMap::new();
        for (name, principal) in configured {
            let usage = match old.and_then(|old| old.principals.get(name)) {
                Some(predecessor) => predecessor.caller.usage.clone(),
                None => Usage::of_one_among_several(),
            };
            let principal = Arc::new(principal.clone());
            let rights = Rights::of(vec![principal.clone()]);
            let caller = Arc::new(Caller::new(name.as_str().into(), rights, usage));
            principals.insert(name.clone(), Enrolled { principal, caller });
        }
        Self { principals, members: old.map(|old| old.members.clone()).unwrap_or_default() }
    }

    /// Digests have one length, and every principal is compared, so the time that this takes tells
    /// nothing about a token.
    pub fn owner_of_token(&self, token: &str) -> Option<&Arc<Caller>> {
        let digest = Sha256::digest(token);
        let mut owner = None;
        for Enrolled { principal, caller } in self.principals.values() {
            if let Some(own_token) = &principal.token
                && bool::from(Sha256::digest(own_token.expose()).ct_eq(&digest))
            {
                owner = Some(caller);
            }
        }
        owner
    }

    /// The bearer of an OAuth token. A subject that is a principal's stays that principal, with its
    /// folder and its limits, whichever groups it has besides.
    pub fn bearer_of(&self, subject: &str, groups: &[String]) -> Result<Arc<Caller>, Rejection> {
        let mut own_caller = None;
        let mut matching = Vec::new();
        for Enrolled { principal, caller } in self.principals.values() {
            let has_subject = principal.subject.as_deref() == Some(subject);
            if has_subject {
                own_caller = Some(caller);
            }
            if has_subject || principal.groups.iter().any(|group| groups.contains(group)) {
                matching.push(principal.clone());
            }
        }
        if matching.is_empty() {
            return Err(Rejection::Unknown);
        }
        match own_caller {
            Some(caller) => Ok(caller.with_rights(Rights::of(matching))),
            None => self.member(subject, Rights::of(matching)),
        }
    }

    fn member(&self, subject: &str, rights: Rights) -> Result<Arc<Caller>, Rejection> {
        if subject.trim().is_empty() || subject.len() > MAX_SUBJECT_BYTES {
            return Err(Rejection::UnfitSubject);
        }
        let id = Arc::from(format!("{SUBJECT_PREFIX}{subject}"));
        let usage = self.members.usage(&id).ok_or(Rejection::Crowded)?;
        let mut caller = Caller::new(id, rights, usage);
        // The prefix stays where a log would otherwise seem to name someone else.
        let is_taken = subject == LOCAL_NAME || self.principals.contains_key(subject);
        if !is_taken && !subject.starts_with(SUBJECT_PREFIX) {
            caller.name = subject.into();
        }
        Ok(Arc::new(caller))
    }
}
