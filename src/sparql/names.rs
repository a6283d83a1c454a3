//! Resolves IRIs and prefixed names, and supplies prefixes that a request forgot to declare.

use std::collections::{BTreeSet, HashMap, HashSet};

use oxiri::{Iri, IriRef};

use super::policy::Policy;
use super::source::Source;
use super::terminals::code_point_escape;
use super::token::{Token, TokenKind};
use crate::error::{Code, Error, Result};
use crate::rdf::{Prefixes, has_scheme};
use crate::text::{clip, nearest};

/// A short name can stand for a long IRI, so the sum needs a bound of its own.
const MAX_EXPANDED_BYTES: usize = 128 << 20;

/// What the IRIs and prefixed names of one request stand for.
#[derive(Default)]
pub struct Names<'a> {
    /// For each token, the absolute IRI that it stands for.
    iris: Vec<Option<String>>,
    /// The text's own prefixes, as they are at its end.
    declared: HashMap<&'a str, String>,
    /// The prefixes that the text uses without declaring them, and that the policy knows.
    added: BTreeSet<(&'a str, String)>,
    /// Prefixes that were declared with two meanings.
    redeclared: HashSet<&'a str>,
    base: Option<Iri<String>>,
    base_count: usize,
    /// The error for the first name that does not resolve. Only vendor syntax gets past it.
    pub fault: Option<Error>,
}

impl<'a> Names<'a> {
    /// Fails on an invalid IRI, a declaration that is not absolute, or too much to expand. Other
    /// names that do not resolve are left to the caller, in [`Self::fault`].
    pub fn resolve(source: &Source<'a>, policy: &Policy) -> Result<Self> {
        let mut names = Self::default();
        let mut expanded_bytes = 0;
        // For each open brace, the prefixes of the dataset whose SERVICE block it is in.
        let mut scopes: Vec<Option<&Prefixes>> = Vec::new();
        for (index, token) in source.tokens.iter().enumerate() {
            let scope = scopes.last().copied().flatten();
            if token.is("{") {
                scopes.push(names.service_prefixes(source, index, policy).or(scope));
            } else if token.is("}") {
                scopes.pop();
            }
            if names.fault.is_none() {
                names.fault = common_mistake(source, index);
            }
            let iri = match token.kind {
                TokenKind::Iri => names.resolve_iri(source, token, policy)?,
                TokenKind::PrefixedName if !source.follows(index, &["PREFIX"]) => {
                    names.expand(source, token, scope, &policy.prefixes)
                }
                _ => None,
            };
            names.note_declaration(source, index, iri.as_deref())?;
            expanded_bytes += iri.as_ref().map_or(0, String::len);
            if expanded_bytes > MAX_EXPANDED_BYTES {
                let message = "the IRIs are too long once expanded";
                return Err(Code::TooLarge.error(message, "Split the request."));
            }
            names.iris.push(iri);
        }
        Ok(names)
    }

    /// The absolute IRI that the token at `index` stands for. `None` if the token is not a name,
    /// or does not resolve.
    pub fn iri_at(&self, index: usize) -> Option<&str> {
        self.iris.get(index)?.as_deref()
    }

    /// Whether a store that keeps the first of two declarations would read `token` differently.
    pub fn is_ambiguous(&self, token: &Token<'_>) -> bool {
        let is_redeclared = token.kind == TokenKind::PrefixedName
            && self.redeclared.contains(token.prefix_and_local().0);
        is_redeclared || self.base_count > 1
    }

    /// The declared and added prefixes whose namespaces are valid IRIs, sorted by name.
    pub fn prefixes(&self) -> Vec<(String, String)> {
        let added = self.added.iter().map(|(name, namespace)| (name, namespace));
        let mut prefixes = Vec::new();
        for (&name, namespace) in self.declared.iter().chain(added) {
            if Iri::parse(namespace.as_str()).is_ok() {
                prefixes.push((name.to_owned(), namespace.clone()));
            }
        }
        prefixes.sort();
        prefixes
    }

    /// The prefixes that the text itself declares.
    pub fn declared_prefixes(&self) -> Vec<(String, String)> {
        let mut prefixes = self.prefixes();
        prefixes.retain(|(name, _)| self.declared.contains_key(name.as_str()));
        prefixes
    }

    /// The PREFIX declarations that the text lacks.
    pub fn added_declarations(&self) -> Vec<String> {
        self.added.iter().map(|(name, iri)| format!("PREFIX {name}: <{iri}>")).collect()
    }

    /// The text with the added prefixes declared.
    ///
    /// They go last in the prologue, because Virtuoso wants DEFINE and BASE first. They take no
    /// line of their own, so that a store's line numbers still hold.
    pub fn repair(&self, source: &Source<'_>) -> String {
        let body_start = source.first_keyword().map_or(0, |keyword| keyword.start);
        let (prologue, body) = source.text.split_at(body_start);
        let mut text = prologue.to_owned();
        for declaration in self.added_declarations() {
            text += &declaration;
            text.push(' ');
        }
        text + body
    }

    /// The prefixes of the dataset whose SERVICE block the `{` at `brace` opens, if it opens one.
    fn service_prefixes<'p>(
        &self,
        source: &Source<'_>,
        brace: usize,
        policy: &'p Policy,
    ) -> Option<&'p Prefixes> {
        let target = brace.checked_sub(1)?;
        if !source.is_service_target(target) {
            return None;
        }
        policy.service_prefixes.get(self.iri_at(target)?)
    }

    /// Records the BASE or PREFIX whose IRI is the token at `index`, if there is one. `iri` is
    /// what that token stands for.
    fn note_declaration(
        &mut self,
        source: &Source<'a>,
        index: usize,
        iri: Option<&str>,
    ) -> Result<()> {
        let is_base = source.follows(index, &["BASE"]);
        if !is_base && !source.is_namespace(index) {
            return Ok(());
        }
        let Some(iri) = iri else {
            // A store would resolve it, and every name that uses it, against a base of its own.
            let what = "expected an absolute IRI in angle brackets";
            let at = source.tokens[index].start;
            return Err(source.syntax_error(at, what, "Write the whole IRI."));
        };
        if is_base {
            self.base = Some(Iri::parse_unchecked(iri.to_owned()));
            self.base_count += 1;
        } else {
            let (prefix, _) = source.tokens[index - 1].prefix_and_local();
            let earlier = self.declared.insert(prefix, iri.to_owned());
            if earlier.is_some_and(|earlier| earlier != iri) {
                self.redeclared.insert(prefix);
            }
        }
        Ok(())
    }

    /// The absolute form of an IRI in angle brackets. `None` if it is relative and has no BASE.
    fn resolve_iri(
        &mut self,
        source: &Source<'_>,
        token: &Token<'_>,
        policy: &Policy,
    ) -> Result<Option<String>> {
        let written = unescape(&token.text[1..token.text.len() - 1]);
        let invalid = |cause| {
            let hint = "Percent-encode the characters that an IRI cannot hold. If `<` means less \
                        than, put spaces around it.";
            source.syntax_error(token.start, format!("invalid IRI: {cause}"), hint)
        };
        // The data may hold a flawed IRI. One that needs an escape is not sent to a remote store,
        // since stores decode escapes at different times.
        let may_be_flawed = has_scheme(&written) && (policy.is_local || !token.text.contains('\\'));
        if may_be_flawed || IriRef::parse(written.as_str()).map_err(invalid)?.is_absolute() {
            return Ok(Some(written));
        }
        if let Some(base) = &self.base {
            return Ok(Some(base.resolve(&written).map_err(invalid)?.into_inner()));
        }
        if self.fault.is_none() {
            let what = "a relative IRI with no BASE";
            let hint = "Write the whole IRI, or declare a BASE. If `<` means less than, put \
                        spaces around it.";
            self.fault = Some(source.syntax_error(token.start, what, hint));
        }
        Ok(None)
    }

    /// The IRI of a prefixed name. An undeclared prefix is looked up in `scope`, and then in
    /// `known`. `None` if neither has it.
    fn expand(
        &mut self,
        source: &Source<'_>,
        token: &Token<'a>,
        scope: Option<&Prefixes>,
        known: &Prefixes,
    ) -> Option<String> {
        let (prefix, local) = token.prefix_and_local();
        let local = local.replace('\\', "");
        if let Some(namespace) = self.declared.get(prefix) {
            return Some(format!("{namespace}{local}"));
        }
        // Virtuoso refuses a declaration of its own two prefixes, which are IRI schemes too.
        if matches!(prefix, "bif" | "sql") {
            return Some(format!("{prefix}:{local}"));
        }
        let in_scope = scope.and_then(|scope| scope.get(prefix));
        if let Some(namespace) = in_scope.or_else(|| known.get(prefix)) {
            self.added.insert((prefix, namespace.to_owned()));
            return Some(format!("{namespace}{local}"));
        }
        if self.fault.is_none() {
            self.fault = Some(self.undeclared_prefix(source, token, known));
        }
        None
    }

    fn undeclared_prefix(&self, source: &Source<'_>, token: &Token<'_>, known: &Prefixes) -> Error {
        let (prefix, _) = token.prefix_and_local();
        let candidates = self.declared.keys().copied().chain(known.names());
        let similar = nearest(prefix, candidates).unwrap_or_default();
        let prefix = clip(prefix, 40);
        let what = format!("the prefix `{prefix}:` is not declared");
        let hint = format!(
            "Add `PREFIX {prefix}: <…>` at the start. The nearest known prefix is `{similar}:`. A \
             whole IRI goes in angle brackets."
        );
        source.syntax_error(token.start, what, hint)
    }
}

/// The error for a mistake at `index` that would otherwise show as an undeclared prefix.
fn common_mistake(source: &Source<'_>, index: usize) -> Option<Error> {
    let token = &source.tokens[index];
    let next = source.tokens.get(index + 1)?;
    if matches!(token.text, "@prefix" | "@base") && next.is_name() {
        let what = "this is Turtle's way to declare";
        let hint = "Write `PREFIX name: <iri>` or `BASE <iri>`, with no `@` and no dot.";
        return Some(source.syntax_error(token.start, what, hint));
    }
    let starts_url =
        next.kind == TokenKind::PrefixedName && source.text[next.end()..].starts_with("//");
    if token.is("<") && starts_url {
        let what = "this IRI holds a space or a quote, or lacks its `>`";
        let hint = "Percent-encode such characters: a space is %20.";
        return Some(source.syntax_error(token.start, what, hint));
    }
    None
}

/// The text with its `\u` escapes decoded. Any other backslash stays.
fn unescape(mut text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    while let Some(at) = text.find('\\') {
        let (character, length) = code_point_escape(&text[at..]).unwrap_or(('\\', 1));
        plain.push_str(&text[..at]);
        plain.push(character);
        text = &text[at + length..];
    }
    plain + text
}
