//! What can be read from a query that has not passed the guard yet.

use std::collections::{BTreeSet, HashMap};

use super::lexer::tokenize;
use super::names::Names;
use super::outline::{Form, Outline};
use super::policy::{DATASET_SCHEME, Policy};
use super::token::TokenKind;
use crate::rdf::Prefixes;

/// `None` if the text is not recognisable as a query.
pub fn form_of(text: &str) -> Option<Form> {
    Some(Outline::of(&tokenize(text).ok()?)?.form)
}

/// The query with declarations for those of the `prefixes` that it uses without one. A query that
/// cannot be read comes back as it is.
pub fn with_declarations(query: &str, prefixes: &HashMap<String, String>) -> String {
    let prefixes = Prefixes::default().with(prefixes.clone());
    let policy = Policy { prefixes, ..Policy::default() };
    let Ok(names) = tokenize(query).and_then(|source| Names::resolve(&source, &policy)) else {
        return query.to_owned();
    };
    let mut lines = names.added_declarations();
    lines.push(query.to_owned());
    lines.join("\n")
}

/// The prefixes that a request uses and does not declare. It is empty if that cannot be read.
pub fn undeclared_prefixes(request: &str) -> BTreeSet<String> {
    let Ok(source) = tokenize(request) else { return BTreeSet::new() };
    let mut declared = BTreeSet::new();
    let mut used = BTreeSet::new();
    for (index, token) in source.tokens.iter().enumerate() {
        if token.kind == TokenKind::PrefixedName {
            let is_declaration = source.follows(index, &["PREFIX"]);
            let prefixes = if is_declaration { &mut declared } else { &mut used };
            prefixes.insert(token.prefix_and_local().0);
        }
    }
    used.difference(&declared).map(|prefix| (*prefix).to_owned()).collect()
}

/// The datasets that a query's SERVICE blocks name. It is empty if the query cannot be read, which
/// the guard will then report.
pub fn named_datasets(query: &str) -> Vec<String> {
    let policy = Policy { is_local: true, ..Policy::default() };
    let Ok(source) = tokenize(query) else { return Vec::new() };
    let Ok(names) = Names::resolve(&source, &policy) else { return Vec::new() };
    (0..source.tokens.len())
        .filter(|&index| source.is_service_target(index))
        .filter_map(|index| names.iri_at(index)?.strip_prefix(DATASET_SCHEME))
        .map(str::to_owned)
        .collect()
}

/// The line of the first IRI or prefixed name that is wanted, after the prologue. Without one, it
/// is the line on which the prologue ends.
pub fn line_of_name(request: &str, policy: &Policy, is_wanted: impl Fn(&str) -> bool) -> usize {
    let Ok(source) = tokenize(request) else { return 1 };
    let mut start = source.first_keyword().map_or(0, |keyword| keyword.start);
    if let Ok(names) = Names::resolve(&source, policy) {
        for (index, token) in source.tokens.iter().enumerate() {
            if token.start > start && names.iri_at(index).is_some_and(&is_wanted) {
                start = token.start;
                break;
            }
        }
    }
    source.line_at(start)
}
