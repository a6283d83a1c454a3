//! The guard's first reading: what the tokens alone show to be forbidden.

use super::bounds;
use super::keywords::{self, UPDATE_KEYWORDS};
use super::names::Names;
use super::policy::{Policy, UNKNOWN_SERVICE};
use super::source::Source;
use super::token::{Token, TokenKind};
use crate::error::{Code, Error, Remedy, Result};
use crate::namespaces::{FETCH_OPTIONS, runs_code};

/// The Virtuoso pragmas that neither fetch nor write.
const SAFE_PRAGMAS: [&str; 7] = [
    "input:inference",
    "input:same-as",
    "input:ifp",
    "input:default-graph-uri",
    "input:named-graph-uri",
    "input:default-graph-exclude",
    "sql:describe-mode",
];

/// Predicates whose object is a URL that Neptune or Blazegraph will call.
const CALLING_PREDICATES: [&str; 2] = [
    "http://aws.amazon.com/neptune/vocab/v01/services/fts#endpoint",
    "http://www.bigdata.com/rdf/fts#endpoint",
];

/// Fails if the text has an update's keyword anywhere.
pub fn refuse_updates(source: &Source<'_>) -> Result<()> {
    let is_update_keyword =
        |token: &&Token<'_>| token.kind == TokenKind::Word && token.is_any(&UPDATE_KEYWORDS);
    let Some(keyword) = source.tokens.iter().find(is_update_keyword) else { return Ok(()) };
    let what = format!("{} changes data, and this tool only reads", keyword.text.to_uppercase());
    let hint = "Send a SELECT, ASK, CONSTRUCT or DESCRIBE query.";
    Err(source.error(Code::ReadOnly, keyword.start, what, hint).with_remedy(Remedy::Update))
}

/// Makes the checks that every request must pass, whether or not it parses, and gives its names.
pub fn check<'a>(source: &Source<'a>, policy: &Policy) -> Result<Names<'a>> {
    let names = Names::resolve(source, policy)?;
    bounds::check(source, &names)?;
    let screen = Screen { source, names: &names, policy };
    for (index, token) in source.tokens.iter().enumerate() {
        if token.is("SERVICE") {
            screen.check_service(index)?;
        } else if token.is("DEFINE") {
            screen.check_pragma(index)?;
        } else if token.is_name() && !screen.is_being_defined(index) && !source.is_namespace(index)
        {
            screen.check_name(index)?;
        }
    }
    Ok(names)
}

/// Makes the further checks for text that the parser cannot read. Whatever is not known to be safe
/// is refused.
pub fn check_unparsed(source: &Source<'_>, names: &Names<'_>, policy: &Policy) -> Result<()> {
    let screen = Screen { source, names, policy };
    let mut depth = 0;
    for (index, token) in source.tokens.iter().enumerate() {
        depth = token.depth_after(depth);
        screen.check_unparsed_token(index, depth)?;
    }
    Ok(())
}

/// One request under one policy. Its methods take a token by its index.
struct Screen<'a> {
    source: &'a Source<'a>,
    names: &'a Names<'a>,
    policy: &'a Policy,
}

impl Screen<'_> {
    fn check_service(&self, keyword: usize) -> Result<()> {
        let is_silent = self.source.precedes(keyword, "SILENT");
        let index = if is_silent { keyword + 2 } else { keyword + 1 };
        let Some(target) = self.source.tokens.get(index) else { return Ok(()) };
        if let Some(iri) = self.names.iri_at(index)
            && !self.names.is_ambiguous(target)
        {
            return self.policy.check_service(iri);
        }
        let what = "the target of SERVICE cannot be known before the query runs";
        let hint = "Write the target as a whole IRI that is listed in `service.allow`.";
        Err(self.source.error(Code::ServiceNotAllowed, target.start, what, hint))
    }

    fn check_pragma(&self, keyword: usize) -> Result<()> {
        let tokens = &self.source.tokens;
        let pragma = tokens.get(keyword + 1).unwrap_or(&tokens[keyword]);
        if SAFE_PRAGMAS.contains(&pragma.text) {
            return Ok(());
        }
        Err(self.unsafe_query(pragma, "this pragma may fetch or write", "Remove the DEFINE."))
    }

    /// Checks a use of an IRI or a prefixed name.
    fn check_name(&self, index: usize) -> Result<()> {
        let token = &self.source.tokens[index];
        let iri = self.iri_or_spelling(index);
        self.check_runs_no_code(index)?;
        if iri.starts_with(FETCH_OPTIONS) {
            let what = "this option makes the store fetch a URL";
            return Err(self.unsafe_query(token, what, "Remove it."));
        }
        let is_loaded = self.source.follows_within(index, 2, "LOAD");
        if (self.is_called(index) || is_loaded) && self.names.is_ambiguous(token) {
            let what = "this name is declared with two meanings";
            return Err(self.unsafe_query(token, what, "Declare each prefix, and BASE, once."));
        }
        if self.may_hide_service(index) {
            let what = "some stores read a SERVICE call in this name";
            let hint = "Put a space after SERVICE, or a `.` after the name.";
            return Err(self.source.error(Code::ServiceNotAllowed, token.start, what, hint));
        }
        if CALLING_PREDICATES.contains(&iri) {
            self.policy.check_service(self.only_object(index).unwrap_or(UNKNOWN_SERVICE))?;
        }
        Ok(())
    }

    /// Fails if a store may run code for the name, and the policy does not allow that function.
    fn check_runs_no_code(&self, index: usize) -> Result<()> {
        let token = &self.source.tokens[index];
        let spelling = spelling(token);
        let has_java_prefix =
            token.kind == TokenKind::PrefixedName && token.prefix_and_local().0 == "java";
        // The spelling counts too, because Virtuoso keeps its meaning of `bif:` whatever is
        // declared. A prefix that is named `java` has no such fixed meaning.
        for reading in [self.iri_or_spelling(index), spelling] {
            if runs_code(reading) && !(has_java_prefix && reading == spelling) {
                self.policy.check_function(reading)?;
            }
        }
        // Virtuoso reads a relative function name as one of its procedures.
        let is_relative = token.kind == TokenKind::Iri && self.names.iri_at(index).is_none();
        if is_relative && self.is_called(index) {
            self.policy.check_function(spelling)?;
        }
        Ok(())
    }

    /// Whether a store may find a SERVICE call inside the name. Oxigraph needs no space after a
    /// keyword, and ends a name at its second dot.
    fn may_hide_service(&self, index: usize) -> bool {
        let token = &self.source.tokens[index];
        token.kind == TokenKind::PrefixedName
            && self.source.precedes(index, "{")
            && token.text.to_ascii_uppercase().contains("SERVICE")
            && !self.source.follows(index, &["SERVICE", "SILENT", "GRAPH", "FROM", "NAMED"])
    }

    /// The string or IRI after a predicate. `None` for any other object, or for several.
    fn only_object(&self, predicate: usize) -> Option<&str> {
        let index = predicate + 1;
        if self.source.precedes(index, ",") {
            return None;
        }
        let object = self.source.tokens.get(index)?;
        match object.kind {
            TokenKind::String => Some(object.text.trim_matches(['"', '\''])),
            _ => self.names.iri_at(index),
        }
    }

    /// `depth` is the number of brackets that are open after the token.
    fn check_unparsed_token(&self, index: usize, depth: usize) -> Result<()> {
        let token = &self.source.tokens[index];
        let what = match token.kind {
            TokenKind::Word if !keywords::only_reads(token) => "this word is not known to be safe",
            TokenKind::Iri | TokenKind::PrefixedName if self.is_called(index) => {
                return self.policy.check_function(self.iri_or_spelling(index));
            }
            TokenKind::Iri if may_be_comparison(token) => "this may be an IRI or a comparison",
            TokenKind::PrefixedName
                if self.names.iri_at(index).is_none() && !self.is_being_defined(index) =>
            {
                return Err(match &self.names.fault {
                    Some(fault) => fault.clone(),
                    None => self.unsafe_query(token, "unknown prefix", "Declare it."),
                });
            }
            TokenKind::Punctuation if token.is(";") && depth == 0 => {
                "a second statement may start here"
            }
            TokenKind::Punctuation if token.is("/") && self.source.precedes(index, "*") => {
                "a comment may start here"
            }
            _ => return Ok(()),
        };
        Err(self.unsafe_query(token, what, "Write this part in standard SPARQL."))
    }

    /// Whether the name is that of a prefix or a pragma, in its declaration.
    fn is_being_defined(&self, index: usize) -> bool {
        self.source.follows(index, &["PREFIX", "DEFINE"])
    }

    fn is_called(&self, index: usize) -> bool {
        self.source.precedes(index, "(")
    }

    /// The IRI that the name stands for or, if it does not resolve, its spelling.
    fn iri_or_spelling(&self, index: usize) -> &str {
        self.names.iri_at(index).unwrap_or(spelling(&self.source.tokens[index]))
    }

    fn unsafe_query(&self, token: &Token<'_>, what: &str, hint: &str) -> Error {
        self.source.error(Code::UnsafeQuery, token.start, what, hint)
    }
}

/// A name as it is written, without angle brackets.
fn spelling<'a>(name: &Token<'a>) -> &'a str {
    name.text.trim_matches(['<', '>'])
}

/// Whether an IRI would hold a call, or start a string or a comment, if its `<` were a comparison.
/// Without a parser there is no telling which it is.
fn may_be_comparison(iri: &Token<'_>) -> bool {
    iri.text.contains(['(', '\''])
        || iri.text.split_once('#').is_some_and(|(before, _)| !before.contains("://"))
}
