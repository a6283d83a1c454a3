//! REGEX and REPLACE. spareval's own give no value for many valid expressions, and an update would
//! then delete what it meant to change.

use std::borrow::Cow;
use std::sync::Arc;

use oxrdf::Term;

use super::Value;
use super::strings::{MAX_STRING_BYTES, as_string, check_length, string, with_text};
use crate::error::{Code, Result};
use crate::rdf::Regex;

/// The replacements of one call, which cannot be interrupted.
const MAX_MATCHES: usize = 1_000_000;

/// The regular expression of a call.
#[derive(Clone)]
pub struct Pattern {
    /// `None` if it may differ from row to row.
    constant: Option<Arc<Regex>>,
}

impl Pattern {
    /// Takes the constants among the pattern and the flags. Fails if they are not valid, because an
    /// error in a FILTER is only a row less, which nobody would notice.
    pub fn new(pattern: Option<&Term>, flags: &[Option<&Term>]) -> Result<Self> {
        let flags = flags.first().map_or(Some(""), |flags| constant_text(*flags));
        let constant = match (constant_text(pattern), flags) {
            (Some(pattern), Some(flags)) => Some(Regex::new(pattern, flags)?),
            _ => None,
        };
        Ok(Self { constant })
    }

    /// REGEX.
    pub fn test(&self, arguments: &[Value<'_>]) -> Result<Option<Value<'static>>> {
        let [text, pattern, flags @ ..] = arguments else { return Ok(None) };
        let Some(text) = string(text) else { return Ok(None) };
        let Some(regex) = self.compiled(pattern, flags) else { return Ok(None) };
        Ok(Some(regex.is_match(text.value())?.into()))
    }

    /// REPLACE.
    pub fn replace(&self, arguments: &[Value<'_>]) -> Result<Option<Value<'static>>> {
        let [text, pattern, replacement, flags @ ..] = arguments else { return Ok(None) };
        let Some(text) = string(text) else { return Ok(None) };
        let Some(replacement) = string(replacement) else { return Ok(None) };
        let Some(regex) = self.compiled(pattern, flags) else { return Ok(None) };
        check_replacement(&regex, text.value(), replacement.value())?;
        let replaced = regex.replace(text.value(), replacement.value())?;
        Ok(replaced.map(|replaced| with_text(text, replaced)))
    }

    fn compiled(&self, pattern: &Value<'_>, flags: &[Value<'_>]) -> Option<Cow<'_, Arc<Regex>>> {
        if let Some(regex) = &self.constant {
            return Some(Cow::Borrowed(regex));
        }
        let flags = match flags.first() {
            Some(flags) => string(flags)?.value(),
            None => "",
        };
        Regex::new(string(pattern)?.value(), flags).ok().map(Cow::Owned)
    }
}

fn constant_text(term: Option<&Term>) -> Option<&str> {
    Some(as_string(term?.as_ref())?.value())
}

/// Fails if the result could be too long. Matches are counted only if the lengths leave a doubt.
fn check_replacement(regex: &Regex, text: &str, replacement: &str) -> Result<()> {
    let references = replacement.matches('$').count();
    let growth = |group: usize| references.saturating_mul(group).saturating_add(replacement.len());
    let worst_growth = growth(text.len()).saturating_mul(text.len() + 1);
    if text.len() < MAX_MATCHES && worst_growth < MAX_STRING_BYTES - text.len() {
        return Ok(());
    }
    let mut bytes = text.len();
    for (count, longest_group) in regex.longest_groups(text).enumerate() {
        if count == MAX_MATCHES {
            let message = format!("REPLACE finds over {MAX_MATCHES} matches in one string");
            return Err(Code::TooLarge.error(message, "Replace less text at a time."));
        }
        bytes = bytes.saturating_add(growth(longest_group?));
        check_length(bytes)?;
    }
    Ok(())
}
