//! One entry of a result's `diagnosis`.

use schemars::JsonSchema;
use serde::Serialize;

use super::remedies::with_advice;
use crate::discovery;
use crate::tools::kit::CallersTools;

#[derive(Serialize, JsonSchema)]
pub struct Cause {
    kind: CauseKind,
    message: String,
    suggestion: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum CauseKind {
    UnknownPredicate,
    UnknownClass,
    UnknownIri,
    LanguageTag,
    Datatype,
    Reversed,
    MissingGraph,
    OtherDataset,
    EmptyPattern,
    EmptyDataset,
    MoreWithSubclasses,
    TieAtLimit,
    AliasInHaving,
}

impl Cause {
    pub fn new(cause: discovery::Cause, tools: &CallersTools) -> Self {
        use discovery::CauseKind as Found;
        let kind = match cause.kind {
            Found::UnknownPredicate => CauseKind::UnknownPredicate,
            Found::UnknownClass => CauseKind::UnknownClass,
            Found::UnknownIri => CauseKind::UnknownIri,
            Found::LanguageTag => CauseKind::LanguageTag,
            Found::Datatype => CauseKind::Datatype,
            Found::Reversed => CauseKind::Reversed,
            Found::MissingGraph => CauseKind::MissingGraph,
            Found::OtherDataset => CauseKind::OtherDataset,
            Found::MoreWithSubclasses => CauseKind::MoreWithSubclasses,
            Found::TieAtLimit => CauseKind::TieAtLimit,
            Found::AliasInHaving => CauseKind::AliasInHaving,
            Found::EmptyPattern | Found::Filtered => CauseKind::EmptyPattern,
            Found::EmptyDataset => CauseKind::EmptyDataset,
        };
        Self {
            kind,
            message: with_advice(&cause.message, cause.remedy, tools),
            suggestion: cause.suggestion,
        }
    }
}
