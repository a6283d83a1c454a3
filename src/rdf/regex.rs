//! [XPath regular expressions](https://www.w3.org/TR/xpath-functions-31/#regex-syntax), which
//! SPARQL and SHACL use.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use fancy_regex::RegexBuilder;
use parking_lot::Mutex;

use super::regex_syntax::{translate_pattern, translate_replacement};
use super::surrogates::to_code_points;
use crate::cpu;
use crate::error::{Code, Error, Result};
use crate::text::clip;

/// `\w{1,255}` takes some 13 MB, because `\w` covers all of Unicode.
const MAX_COMPILED_BYTES: usize = 64 << 20;

/// A query or a shape uses the same few expressions for each of its rows.
const MAX_CACHED: usize = 16;

/// The outcomes of recent compilations, by flags and pattern.
static CACHE: LazyLock<Mutex<HashMap<String, Result<Arc<Regex>>>>> = LazyLock::new(Mutex::default);

pub struct Regex(fancy_regex::Regex);

impl Regex {
    /// Compiles a pattern with its [flags](https://www.w3.org/TR/xpath-functions-31/#flags). Fails
    /// if either is not valid.
    pub fn new(pattern: &str, flags: &str) -> Result<Arc<Self>> {
        // This comes first, since a `/` among the flags would make the key of another expression.
        if let Some(flag) = flags.chars().find(|flag| !"smixq".contains(*flag)) {
            return Err(invalid(pattern, &format!("there is no flag `{flag}`")));
        }
        let key = format!("{flags}/{pattern}");
        if let Some(cached) = CACHE.lock().get(&key) {
            return cached.clone();
        }
        let compiled = Self::compile(pattern, flags).map(Arc::new);
        cpu::checkpoint();
        let mut cache = CACHE.lock();
        if cache.len() >= MAX_CACHED {
            cache.clear();
        }
        cache.insert(key, compiled.clone());
        compiled
    }

    /// Fails if matching takes too long.
    pub fn is_match(&self, text: &str) -> Result<bool> {
        self.0.is_match(text).map_err(too_slow)
    }

    /// The text with each match replaced. `None` if the replacement is malformed.
    pub fn replace(&self, text: &str, replacement: &str) -> Result<Option<String>> {
        let Some(template) = translate_replacement(replacement, self.0.captures_len()) else {
            return Ok(None);
        };
        let replaced = self.0.try_replacen(text, 0, template.as_str()).map_err(too_slow)?;
        Ok(Some(replaced.into_owned()))
    }

    /// For each match, the length of its longest group, which may be the match itself.
    pub fn longest_groups(&self, text: &str) -> impl Iterator<Item = Result<usize>> {
        self.0.captures_iter(text).map(|groups| {
            let groups = groups.map_err(too_slow)?;
            Ok(groups.iter().flatten().map(|group| group.range().len()).max().unwrap_or(0))
        })
    }

    fn compile(pattern: &str, flags: &str) -> Result<Self> {
        let mut translated = String::new();
        for mode in ['s', 'm', 'i'] {
            if flags.contains(mode) {
                translated += &format!("(?{mode})");
            }
        }
        if flags.contains('q') {
            translated += &fancy_regex::escape(pattern);
        } else {
            translated += &translate_pattern(&to_code_points(pattern), flags);
        }
        match RegexBuilder::new(&translated).delegate_size_limit(MAX_COMPILED_BYTES).build() {
            Ok(compiled) => Ok(Self(compiled)),
            Err(cause) => Err(invalid(pattern, &cause.to_string())),
        }
    }
}

fn invalid(pattern: &str, cause: &str) -> Error {
    let pattern = clip(pattern, 200);
    let message = format!("the regular expression `{pattern}` is not valid: {}", clip(cause, 200));
    Code::InvalidArgument.error(message, "Correct the expression.")
}

fn too_slow(cause: fancy_regex::Error) -> Error {
    let message = format!("a regular expression takes too long: {cause}");
    Code::TooLarge.error(message, "Write it without look-around and back-references.")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn invalid_flags_are_not_taken_for_the_start_of_another_pattern() {
        assert!(Regex::new("b", "i/a").is_err());
        assert!(Regex::new("a/b", "i").unwrap().is_match("A/B").unwrap());
        assert!(Regex::new("b", "i/a").is_err());
    }
}
