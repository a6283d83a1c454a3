//! The guard for queries: the only way to make one that a store will take.

use std::collections::HashMap;

use spargebra::Query;

use super::graphs::GraphUse;
use super::inspect::{Findings, inspect};
use super::lexer::tokenize;
use super::names::Names;
use super::outline::{Form, Outline};
use super::policy::{DATASET_SCHEME, Policy};
use super::reach::Reach;
use super::source::Source;
use super::token::TokenKind;
use super::{parse, screen, walk};
use crate::error::{Error, Result};

/// The longest text that [`CheckedQuery::is_brief`] admits, after its prologue.
const MAX_BRIEF_BYTES: usize = 300;

/// A query that only reads, and reaches nothing that its dataset's [`Policy`] forbids.
#[derive(Debug, Clone)]
pub struct CheckedQuery {
    pub(super) text: String,
    pub(super) outline: Outline,
    pub(super) algebra: Option<Query>,
    columns: Vec<String>,
    prefixes: Vec<(String, String)>,
    added_prefixes: Vec<String>,
    findings: Findings,
    reach: Reach,
}

impl CheckedQuery {
    /// Checks a query. It needs a deep stack: call it through `cpu::run`.
    pub fn new(text: &str, policy: &Policy) -> Result<Self> {
        let source = tokenize(text)?;
        screen::refuse_updates(&source)?;
        let names = screen::check(&source, policy)?;

        let added_prefixes = names.added_declarations();
        let text = names.repair(&source);
        let outline = if added_prefixes.is_empty() {
            Outline::of(&source)
        } else {
            Outline::of(&tokenize(&text)?)
        };

        let mut algebra = match parse::query(&source, &names) {
            Ok(query) => Some(query),
            Err(_) if admits_unparsed(&source, policy) && outline.is_some() => None,
            Err(error) => return Err(error),
        };
        let findings = match &mut algebra {
            Some(query) => inspect_query(query, policy)?,
            None => inspect_unparsed(&source, &names, policy)?,
        };
        let Some(outline) = outline else {
            return Err(Error::internal("a query that parses has no outline"));
        };
        Ok(Self {
            columns: algebra.as_ref().map(|query| columns(query, &source)).unwrap_or_default(),
            prefixes: names.prefixes(),
            reach: algebra.as_mut().map(Reach::of_query).unwrap_or_default(),
            text,
            outline,
            algebra,
            added_prefixes,
            findings,
        })
    }

    /// The text to send: as it was given, with missing prefixes declared.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether it is so short that any thread has the stack and the time to walk its algebra.
    pub fn is_brief(&self) -> bool {
        self.outline.end - self.outline.body_start <= MAX_BRIEF_BYTES
    }

    pub fn form(&self) -> Form {
        self.outline.form
    }

    /// The parsed query. `None` for vendor syntax.
    pub fn algebra(&self) -> Option<&Query> {
        self.algebra.as_ref()
    }

    /// A SELECT's variables in the order in which it names them. Empty for vendor syntax.
    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    /// Each prefix that [`Self::text`] declares, with its namespace, sorted by name.
    pub fn prefixes(&self) -> &[(String, String)] {
        &self.prefixes
    }

    /// The declarations that were missing.
    pub fn added_prefixes(&self) -> &[String] {
        &self.added_prefixes
    }

    /// Whether the same data may give another answer next time.
    pub fn is_volatile(&self) -> bool {
        self.findings.is_volatile
    }

    /// The targets of its SERVICE blocks.
    pub fn services(&self) -> &[String] {
        &self.findings.services
    }

    pub fn graphs(&self) -> &GraphUse {
        &self.findings.graphs
    }

    /// The statements on which its answer depends.
    pub fn reach(&self) -> &Reach {
        &self.reach
    }

    /// Exempts it from the default graph that the dataset is configured with, as a FROM would.
    pub fn use_stored_default_graph(&mut self) {
        self.findings.graphs.has_own_dataset = true;
    }

    /// Whether it has a `SERVICE <dataset:NAME>`.
    pub fn names_datasets(&self) -> bool {
        self.services().iter().any(|iri| iri.starts_with(DATASET_SCHEME))
    }

    /// Whether it is standard SPARQL without SERVICE, so that a copy of the data can answer it.
    pub fn is_self_contained(&self) -> bool {
        !self.findings.needs_store
    }
}

/// Whether the policy lets this text through even if it does not parse.
fn admits_unparsed(source: &Source<'_>, policy: &Policy) -> bool {
    policy.vendor_syntax
        || (policy.named_subqueries
            && source.tokens.iter().any(|token| token.kind == TokenKind::SubqueryName))
}

fn inspect_query(query: &mut Query, policy: &Policy) -> Result<Findings> {
    let mut findings = inspect(walk::root(query), policy)?;
    findings.graphs.has_own_dataset = query.dataset().is_some();
    findings.graphs.reads_default |= matches!(query, Query::Describe { .. });
    Ok(findings)
}

/// Vendor syntax has no algebra, so its tokens are screened more strictly instead.
fn inspect_unparsed(source: &Source<'_>, names: &Names<'_>, policy: &Policy) -> Result<Findings> {
    screen::check_unparsed(source, names, policy)?;
    Ok(Findings {
        is_volatile: true,
        reads_clock: true,
        needs_store: true,
        services: Vec::new(),
        graphs: GraphUse::of_unparsed(source, names),
    })
}

fn columns(query: &Query, source: &Source<'_>) -> Vec<String> {
    let Query::Select { pattern, .. } = query else { return Vec::new() };
    let mut columns = Vec::new();
    pattern.on_in_scope_variable(|variable| columns.push(variable.as_str().to_owned()));
    // The parser sorts the variables of `SELECT *`, and users expect them as they wrote them.
    if is_select_star(source) {
        let mut first_use = HashMap::new();
        for token in &source.tokens {
            if let Some(name) = token.variable_name() {
                first_use.entry(name).or_insert(token.start);
            }
        }
        columns.sort_by_key(|name| first_use.get(name.as_str()).copied());
    }
    columns
}

fn is_select_star(source: &Source<'_>) -> bool {
    let mut clause = source.tokens.iter().skip_while(|token| !token.is("SELECT"));
    clause.find(|token| token.kind != TokenKind::Word).is_some_and(|token| token.is("*"))
}
