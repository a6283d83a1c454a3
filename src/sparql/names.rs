//! Resolves IRIs and prefixed names, and supplies prefixes that a request forgot to declare.

use std::collections::{BTreeSet, HashMap, HashSet};

use oxiri::{Iri, IriRef};

use super::lexer::{Kind, Token, code_point};
use super::policy::{DATASET_SCHEME, Policy};
use super::source::Source;
use crate::error::{Code, Error, Result};
use crate::rdf::{Prefixes, has_scheme};
use crate::text::{clip, nearest};

/// A short name can stand for a long IRI, so the sum needs a bound of its own.
const MAX_EXPANDED_BYTES: usize = 128 << 20;

#[derive(Default)]
pub struct Names<'a> {
    /// For each token, the absolute IRI that it stands for.
    iris: Vec<Option<String>>,
    /// The text's own prefixes, as they are at its end.
    pub declared: HashMap<&'a str, String>,
    pub added: BTreeSet<(&'a str, String)>,
    /// Prefixes that were declared with two meanings.
    redeclared: HashSet<&'a str>,
    base: Option<Iri<String>>,
    bases: usize,
    /// The first name that does not resolve. Only vendor syntax gets past it.
    pub fault: Option<Error>,
}

impl<'a> Names<'a> {
    pub fn resolve(source: &Source<'a>, policy: &Policy) -> Result<Self> {
        let mut names = Self::default();
        let mut expanded = 0;
        // For each open brace, the prefixes of the dataset whose SERVICE block it is in.
        let mut scopes: Vec<Option<&Prefixes>> = Vec::new();
        for (index, token) in source.tokens.iter().enumerate() {
            let scope = scopes.last().copied().flatten();
            if token.is("{") {
                let service = index
                    .checked_sub(1)
                    .filter(|target| source.follows(*target, &["SERVICE", "SILENT"]));
                scopes.push(
                    service
                        .and_then(|target| policy.service_prefixes.get(names.get(target)?))
                        .or(scope),
                );
            } else if token.is("}") {
                scopes.pop();
            }
            if let Some((what, hint)) = slip(source, index) {
                names.fault.get_or_insert_with(|| source.syntax_error(token.start, what, hint));
            }
            let iri = match token.kind {
                Kind::Iri => names.iri(source, token, policy)?,
                Kind::PrefixedName if !source.follows(index, &["PREFIX"]) => {
                    names.expand(source, token, scope, &policy.prefixes)
                }
                _ => None,
            };
            if iri.is_none() && (source.follows(index, &["BASE"]) || source.is_namespace(index)) {
                // A store would resolve it against a base of its own, and with it every name that
                // uses it.
                return Err(source.syntax_error(
                    token.start,
                    "expected an absolute IRI in angle brackets",
                    "Write the whole IRI.",
                ));
            }
            if let Some(iri) = &iri {
                names.declare(source, index, iri);
                expanded += iri.len();
                if expanded > MAX_EXPANDED_BYTES {
                    return Err(Code::TooLarge
                        .error("the IRIs are too long once expanded", "Split the request."));
                }
            }
            names.iris.push(iri);
        }
        Ok(names)
    }

    pub fn get(&self, index: usize) -> Option<&str> {
        self.iris.get(index)?.as_deref()
    }

    /// Whether a store that keeps the first of two declarations would read `token` differently.
    pub fn is_ambiguous(&self, token: &Token<'_>) -> bool {
        match token.kind {
            Kind::PrefixedName => self.redeclared.contains(split(token).0) || self.bases > 1,
            _ => self.bases > 1,
        }
    }

    /// The text with the added prefixes declared. They go last in the prologue, because Virtuoso
    /// wants DEFINE and BASE first, and take no line of their own, so that a store's line
    /// numbers still hold.
    pub fn repair(&self, source: &Source<'_>) -> String {
        let body = source.tokens.iter().find(|token| super::screen::ends_prologue(token));
        let (prologue, body) = source.text.split_at(body.map_or(0, |token| token.start));
        self.declarations_added()
            .iter()
            .fold(prologue.to_owned(), |text, declaration| text + declaration + " ")
            + body
    }

    pub fn declarations_added(&self) -> Vec<String> {
        self.added.iter().map(|(name, iri)| format!("PREFIX {name}: <{iri}>")).collect()
    }

    fn declare(&mut self, source: &Source<'a>, index: usize, iri: &str) {
        if source.follows(index, &["BASE"]) {
            self.base = Some(Iri::parse_unchecked(iri.to_owned()));
            self.bases += 1;
        } else if source.is_namespace(index) {
            let prefix = split(&source.tokens[index - 1]).0;
            if self.declared.insert(prefix, iri.to_owned()).is_some_and(|old| old != iri) {
                self.redeclared.insert(prefix);
            }
        }
    }

    fn iri(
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
        // The data may hold a flawed IRI. One that needs an escape stays here, since stores decode
        // those at different times.
        let may_be_flawed = has_scheme(&written) && (policy.is_local || !token.text.contains('\\'));
        if may_be_flawed || IriRef::parse(written.as_str()).map_err(invalid)?.is_absolute() {
            return Ok(Some(written));
        }
        if let Some(base) = &self.base {
            return Ok(Some(base.resolve(&written).map_err(invalid)?.into_inner()));
        }
        let hint =
            "Write the whole IRI, or declare a BASE. If `<` means less than, put spaces around it.";
        self.fault.get_or_insert_with(|| {
            source.syntax_error(token.start, "a relative IRI with no BASE", hint)
        });
        Ok(None)
    }

    /// An undeclared prefix is looked up in `scope`, and then in `known`.
    fn expand(
        &mut self,
        source: &Source<'_>,
        token: &Token<'a>,
        scope: Option<&Prefixes>,
        known: &Prefixes,
    ) -> Option<String> {
        let (prefix, local) = split(token);
        let local = local.replace('\\', "");
        if let Some(namespace) = self.declared.get(prefix) {
            return Some(format!("{namespace}{local}"));
        }
        // Virtuoso refuses a declaration of its own two prefixes, which are IRI schemes too.
        if matches!(prefix, "bif" | "sql") {
            return Some(format!("{prefix}:{local}"));
        }
        let Some(namespace) =
            scope.and_then(|scope| scope.get(prefix)).or_else(|| known.get(prefix))
        else {
            self.fault.get_or_insert_with(|| {
                let similar = nearest(prefix, self.declared.keys().copied().chain(known.names()))
                    .unwrap_or_default();
                let prefix = clip(prefix, 40);
                let hint = format!(
                    "Add `PREFIX {prefix}: <…>` at the start. The nearest known prefix is \
                     `{similar}:`. A whole IRI goes in angle brackets."
                );
                source.syntax_error(
                    token.start,
                    format!("the prefix `{prefix}:` is not declared"),
                    hint,
                )
            });
            return None;
        };
        self.added.insert((prefix, namespace.to_owned()));
        Some(format!("{namespace}{local}"))
    }
}

/// Mistakes that would otherwise show as an undeclared prefix.
fn slip(source: &Source<'_>, index: usize) -> Option<(&'static str, &'static str)> {
    let (token, next) = (&source.tokens[index], source.tokens.get(index + 1)?);
    if matches!(token.text, "@prefix" | "@base") && next.is_name() {
        Some((
            "this is Turtle's way to declare",
            "Write `PREFIX name: <iri>` or `BASE <iri>`, with no `@` and no dot.",
        ))
    } else if token.is("<")
        && next.kind == Kind::PrefixedName
        && source.text[next.end()..].starts_with("//")
    {
        Some((
            "this IRI holds a space or a quote, or lacks its `>`",
            "Percent-encode such characters: a space is %20.",
        ))
    } else {
        None
    }
}

/// The prefix and the local part of a prefixed name.
pub fn split<'a>(token: &Token<'a>) -> (&'a str, &'a str) {
    token.text.split_once(':').unwrap_or((token.text, ""))
}

fn unescape(mut text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    while let Some(at) = text.find('\\') {
        let (c, len) = code_point(&text[at..]).unwrap_or(('\\', 1));
        plain.push_str(&text[..at]);
        plain.push(c);
        text = &text[at + len..];
    }
    plain + text
}

/// A query with declarations for those of the `prefixes` that it uses without one.
pub fn with_declarations(query: &str, prefixes: &HashMap<String, String>) -> String {
    let known =
        Policy { prefixes: Prefixes::default().with(prefixes.clone()), ..Policy::default() };
    let added = super::lexer::tokenize(query)
        .and_then(|source| Ok(Names::resolve(&source, &known)?.declarations_added()));
    added.unwrap_or_default().into_iter().chain([query.to_owned()]).collect::<Vec<_>>().join("\n")
}

/// The datasets that a query's SERVICE blocks name. A query that the guard will refuse may give
/// none.
pub fn named_datasets(query: &str) -> Vec<String> {
    let Ok(source) = super::lexer::tokenize(query) else { return Vec::new() };
    let Ok(names) = Names::resolve(&source, &Policy { is_local: true, ..Policy::default() }) else {
        return Vec::new();
    };
    let targets =
        (0..source.tokens.len()).filter(|index| source.follows(*index, &["SERVICE", "SILENT"]));
    targets
        .filter_map(|index| names.get(index)?.strip_prefix(DATASET_SCHEME))
        .map(str::to_owned)
        .collect()
}
