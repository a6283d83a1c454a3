//! One reason why an answer is empty, or may mislead.

use oxrdf::{Literal, Term};

use crate::error::Remedy;
use crate::text::clip;

const MAX_MESSAGE_BYTES: usize = 600;
const MAX_SUGGESTION_BYTES: usize = 1000;

#[derive(Debug, Clone, PartialEq)]
pub struct Cause {
    pub kind: CauseKind,
    pub message: String,
    /// What to put in the query instead.
    pub suggestion: Option<String>,
    pub remedy: Option<Remedy>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum CauseKind {
    UnknownPredicate,
    UnknownClass,
    UnknownIri,
    LanguageTag,
    Datatype,
    Reversed,
    MissingGraph,
    OtherDataset,
    EmptyPattern,
    /// The patterns match, and something after them removes every row.
    Filtered,
    EmptyDataset,
    MoreWithSubclasses,
    TieAtLimit,
    AliasInHaving,
}

impl Cause {
    pub(super) fn new(kind: CauseKind, message: impl AsRef<str>) -> Self {
        Self {
            kind,
            message: clip(message.as_ref(), MAX_MESSAGE_BYTES).into(),
            suggestion: None,
            remedy: None,
        }
    }

    /// A pattern of a join that no source has a match for.
    pub(super) fn unmatched(pattern: &str) -> Self {
        let pattern = clip(pattern, 300);
        let message = format!(
            "None of the datasets matches `{pattern}`. Ask one of them for that pattern alone, to \
             learn why."
        );
        Self::new(CauseKind::EmptyPattern, message)
    }

    /// A suggestion that is too long is left out, since a part of it would mislead.
    pub(super) fn suggesting(self, suggestion: impl Into<Option<String>>) -> Self {
        Self {
            suggestion: suggestion.into().filter(|text| text.len() < MAX_SUGGESTION_BYTES),
            ..self
        }
    }

    pub(super) fn with_remedy(self, remedy: Remedy) -> Self {
        Self { remedy: Some(remedy), ..self }
    }
}

impl CauseKind {
    /// Whether it says only where the rows are lost, and not why.
    pub(super) fn is_vague(self) -> bool {
        matches!(self, Self::EmptyPattern | Self::Filtered)
    }

    /// How a literal in the query differs from the term that the data has.
    pub(super) fn of_mismatch(given: &Literal, found: &Term) -> Self {
        let found_has_language =
            matches!(found, Term::Literal(found) if found.language().is_some());
        if given.language().is_some() || found_has_language {
            Self::LanguageTag
        } else {
            Self::Datatype
        }
    }
}
