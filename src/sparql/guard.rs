//! The only way to make a request that a store will take.

use std::collections::HashMap;

use spargebra::Query;
use spargebra::algebra::{Expression, Function, GraphPattern};
use spargebra::term::NamedNodePattern;

use super::graphs::GraphUse;
use super::lexer::{Kind, tokenize};
use super::names::Names;
use super::outline::{Form, Outline};
use super::policy::Policy;
use super::source::Source;
use super::walk::{self, Visitor};
use super::{bounds, parse, screen};
use crate::error::{Error, Result};
use crate::rdf::xsd;

/// A query that only reads, and reaches nothing that its dataset's [`Policy`] forbids.
#[derive(Debug)]
pub struct Checked {
    text: String,
    pub(super) outline: Outline,
    algebra: Option<Query>,
    columns: Vec<String>,
    prefixes: Vec<(String, String)>,
    added_prefixes: Vec<String>,
    traits: Traits,
}

/// What the parser's reading finds out about a pattern.
#[derive(Debug, Default)]
pub(super) struct Traits {
    volatile: bool,
    needs_store: bool,
    services: Vec<String>,
    pub graphs: GraphUse,
}

impl Checked {
    /// Needs a deep stack: call it through `cpu::run`.
    pub fn new(text: &str, policy: &Policy) -> Result<Self> {
        let source = tokenize(text)?;
        screen::refuse_updates(&source)?;
        let names = screened(&source, policy)?;
        let text = names.repair(&source);
        let outline = if names.added.is_empty() {
            Outline::of(&source)
        } else {
            Outline::of(&tokenize(&text)?)
        };
        let (algebra, traits) = match parse::query(&source, &names) {
            Ok(mut query) => {
                let mut traits = inspect(walk::root(&mut query), policy)?;
                traits.graphs.has_own_dataset = query.dataset().is_some();
                traits.graphs.reads_default |= matches!(query, Query::Describe { .. });
                (Some(query), traits)
            }
            Err(_) if admits_unparsed(&source, policy) && outline.is_some() => {
                screen::check_unparsed(&source, &names, policy)?;
                let graphs = GraphUse::of_unparsed(&source, &names);
                (None, Traits { volatile: true, needs_store: true, services: Vec::new(), graphs })
            }
            Err(error) => return Err(error),
        };
        let outline =
            outline.ok_or_else(|| Error::internal("a query that parses has no outline"))?;
        let in_force =
            names.declared.iter().chain(names.added.iter().map(|(name, iri)| (name, iri)));
        let mut prefixes: Vec<_> =
            in_force.map(|(name, iri)| ((*name).to_owned(), iri.clone())).collect();
        prefixes.retain(|(_, namespace)| oxiri::Iri::parse(namespace.as_str()).is_ok());
        prefixes.sort();
        Ok(Self {
            columns: algebra.as_ref().map(|query| columns(query, &source)).unwrap_or_default(),
            added_prefixes: names.declarations_added(),
            text,
            outline,
            algebra,
            prefixes,
            traits,
        })
    }

    /// The text to send: as it was given, with missing prefixes declared.
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn form(&self) -> Form {
        self.outline.form
    }

    /// Nothing for vendor syntax.
    pub fn algebra(&self) -> Option<&Query> {
        self.algebra.as_ref()
    }

    /// A SELECT's variables in the order in which it names them. Empty for vendor syntax.
    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    pub fn prefixes(&self) -> &[(String, String)] {
        &self.prefixes
    }

    /// The declarations that were missing.
    pub fn added_prefixes(&self) -> &[String] {
        &self.added_prefixes
    }

    /// Whether the same data may give another answer next time.
    pub fn is_volatile(&self) -> bool {
        self.traits.volatile
    }

    /// The targets of its SERVICE blocks.
    pub fn services(&self) -> &[String] {
        &self.traits.services
    }

    pub fn graphs(&self) -> &GraphUse {
        &self.traits.graphs
    }

    /// Keeps the dataset's choice of a default graph from it, as FROM does.
    pub fn use_stored_default_graph(&mut self) {
        self.traits.graphs.has_own_dataset = true;
    }

    pub fn names_datasets(&self) -> bool {
        self.services().iter().any(|iri| iri.starts_with(super::DATASET_SCHEME))
    }

    /// Whether it is standard SPARQL without SERVICE, so that a copy of the data can answer it.
    pub fn is_self_contained(&self) -> bool {
        !self.traits.needs_store
    }
}

fn admits_unparsed(source: &Source<'_>, policy: &Policy) -> bool {
    policy.vendor_syntax
        || (policy.named_subqueries
            && source.tokens.iter().any(|token| token.kind == Kind::SubqueryName))
}

/// The lexer's reading.
pub(super) fn screened<'a>(source: &Source<'a>, policy: &Policy) -> Result<Names<'a>> {
    let names = Names::resolve(source, policy)?;
    bounds::check(source, &names)?;
    screen::check(source, &names, policy)?;
    Ok(names)
}

/// The parser's reading.
pub(super) fn inspect(pattern: &mut GraphPattern, policy: &Policy) -> Result<Traits> {
    let traits = Traits { graphs: GraphUse::of(pattern), ..Traits::default() };
    let mut inspector = Inspector { policy, traits, refusal: None };
    walk::pattern(pattern, &mut inspector);
    inspector.refusal.map_or(Ok(inspector.traits), Err)
}

struct Inspector<'a> {
    policy: &'a Policy,
    traits: Traits,
    refusal: Option<Error>,
}

impl Visitor for Inspector<'_> {
    fn pattern(&mut self, pattern: &mut GraphPattern) {
        if let GraphPattern::Service { name, .. } = pattern {
            self.traits.needs_store = true;
            let target = match name {
                NamedNodePattern::NamedNode(iri) => iri.as_str(),
                NamedNodePattern::Variable(_) => "?",
            };
            self.traits.services.push(target.into());
            self.refusal = self.refusal.take().or(self.policy.check_service(target).err());
        }
    }

    fn expression(&mut self, expression: &mut Expression) {
        let Expression::FunctionCall(function, _) = expression else { return };
        match function {
            Function::Now
            | Function::Rand
            | Function::Uuid
            | Function::StrUuid
            | Function::BNode => self.traits.volatile = true,
            Function::Custom(iri) => {
                // Nothing says whether an extension function reads the clock.
                self.traits.volatile |= !xsd::is_datatype(iri.as_str());
                self.traits.needs_store |= !xsd::is_datatype(iri.as_str());
                self.refusal =
                    self.refusal.take().or(self.policy.check_function(iri.as_str()).err());
            }
            _ => {}
        }
    }
}

fn columns(query: &Query, source: &Source<'_>) -> Vec<String> {
    let Query::Select { pattern, .. } = query else { return Vec::new() };
    let mut columns = Vec::new();
    pattern.on_in_scope_variable(|variable| columns.push(variable.as_str().to_owned()));
    // The parser sorts the variables of `SELECT *`, and users expect them as they wrote them.
    let mut after_select = source.tokens.iter().skip_while(|token| !token.is("SELECT"));
    if after_select.find(|token| token.kind != Kind::Word).is_some_and(|token| token.is("*")) {
        let variables = source.tokens.iter().rev().filter(|token| token.kind == Kind::Variable);
        let first_use: HashMap<_, _> =
            variables.map(|token| (&token.text[1..], token.start)).collect();
        columns.sort_by_key(|name| first_use.get(name.as_str()).copied());
    }
    columns
}
