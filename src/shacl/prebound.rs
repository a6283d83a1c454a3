//! A query from a shapes graph, evaluated with [pre-bound variables](https://www.w3.org/TR/shacl/#pre-binding).

use std::fmt::Write;
use std::mem::take;

use oxrdf::{Literal, Term, Variable};
use spareval::QueryResults;
use spargebra::Query;
use spargebra::algebra::GraphPattern;
use spargebra::term::{GroundTerm, NamedNodePattern, TermPattern};

use super::data::Data;
use super::graph::Node;
use super::path::Path;
use super::sparql::OWL_IMPORTS;
use crate::error::{Code, Result};
use crate::rdf::Prefixes;
use crate::sparql::walk::{self, Visitor};
use crate::sparql::{Checked, Form, Policy};
use crate::store::as_constant;

pub type Bindings = Vec<(Variable, Term)>;

pub struct Prebound {
    checked: Checked,
    algebra: Query,
}

impl Prebound {
    /// Reads the query that `holder` has, in which `bound` will be pre-bound. It passes the guard
    /// with nothing allowed.
    pub fn read(holder: Node<'_>, path: Option<&Path>, bound: &[&str]) -> Result<Self> {
        let (body, form) = match (holder.one("select")?, holder.one("ask")?) {
            (Some(select), None) => (select.text(), Form::Select),
            (None, Some(ask))
                if holder
                    .graph
                    .subjects_for_predicate_object(&super::vocabulary::sh("sparql"), holder.term)
                    .next()
                    .is_none() =>
            {
                (ask.text(), Form::Ask)
            }
            _ => {
                return Err(
                    holder.ill_formed("expected one sh:select, or in a validator one sh:ask")
                );
            }
        };
        let mut text = String::new();
        for declared in holder
            .all("prefixes")
            .into_iter()
            .flat_map(|node| node.closure(OWL_IMPORTS))
            .flat_map(|node| node.all("declare"))
        {
            let (Some(prefix), Some(namespace)) =
                (declared.one("prefix")?, declared.one("namespace")?)
            else {
                return Err(declared.ill_formed("sh:declare needs a sh:prefix and a sh:namespace"));
            };
            let _ = write!(text, "PREFIX {}: <{}> ", prefix.text(), namespace.text());
        }
        text += &path.iter().fold(body, |body, path| body.replace("$PATH", &path.to_string()));
        let checked = Checked::new(
            &text,
            &Policy { prefixes: all_prefixes(holder), is_local: true, ..Policy::default() },
        )
        .map_err(|error| {
            let error = error.context(format!("in the query of {}", holder.show()));
            match error.code {
                Code::ServiceNotAllowed | Code::UnsafeQuery => error
                    .with_hint("A query in shapes may use only standard SPARQL, without SERVICE."),
                _ => error,
            }
        })?;
        let Some(mut algebra) = checked
            .algebra()
            .filter(|query| checked.form() == form && query.dataset().is_none())
            .cloned()
        else {
            return Err(holder.ill_formed(format!("expected a {form} query without FROM")));
        };
        let bound = [bound, if form == Form::Ask { &["value"] } else { &[] }].concat();
        let mut rules = Rules { bound: &bound, broken: None };
        // The rules are about pre-binding, so they leave a plain target's query alone.
        if !bound.is_empty() {
            walk::pattern(below_projection(walk::root(&mut algebra)), &mut rules);
        }
        match rules.broken {
            Some(what) => {
                Err(holder.unsupported(format!("{what}, which SHACL forbids in its queries,")))
            }
            None => Ok(Self { checked, algebra }),
        }
    }

    pub fn is_ask(&self) -> bool {
        self.checked.form() == Form::Ask
    }

    pub fn selects(&self, name: &str) -> bool {
        self.checked.columns().iter().any(|column| column == name)
    }

    pub fn mentions(&self, name: &str) -> bool {
        self.checked.text().contains(name)
    }

    /// An ASK that holds has one empty solution.
    pub fn solutions(&self, data: &Data, bindings: &Bindings) -> Result<Vec<Bindings>> {
        let mut query = self.algebra.clone();
        let used: Bindings =
            bindings.iter().filter(|(name, _)| self.mentions(name.as_str())).cloned().collect();
        if !used.is_empty() {
            walk::pattern(walk::root(&mut query), &mut Binder(&used));
        }
        let solutions: Vec<Bindings> = data.whole().evaluate(query, |results| match results {
            QueryResults::Solutions(rows) => rows
                .map(|row| {
                    Ok(row?.iter().map(|(name, term)| (name.clone(), term.clone())).collect())
                })
                .collect(),
            QueryResults::Boolean(true) => Ok(vec![Bindings::new()]),
            _ => Ok(Vec::new()),
        })?;
        if solutions
            .iter()
            .flatten()
            .any(|(name, term)| name.as_str() == "failure" && *term == Literal::from(true).into())
        {
            return Err(Code::InvalidArgument.error(
                "a query in the shapes reported ?failure",
                "Nothing was judged. See what makes the query bind it.",
            ));
        }
        Ok(solutions)
    }
}

/// Every prefix that the shapes graph declares, for a query that lacks the `sh:prefixes` which
/// would lead to one.
fn all_prefixes(holder: Node<'_>) -> Prefixes {
    let mut declared = Vec::new();
    for triple in holder.graph.triples_for_predicate(&super::vocabulary::sh("prefix")) {
        for namespace in holder.at(triple.subject).all("namespace") {
            declared.push((holder.at(triple.object).text(), namespace.text()));
        }
    }
    Prefixes::default()
        .with_agreed(declared.iter().map(|(name, namespace)| (name.as_str(), namespace.as_str())))
}

fn below_projection(pattern: &mut GraphPattern) -> &mut GraphPattern {
    match pattern {
        GraphPattern::Slice { inner, .. }
        | GraphPattern::Distinct { inner }
        | GraphPattern::Reduced { inner } => below_projection(inner),
        GraphPattern::Project { inner, .. } => inner,
        other => other,
    }
}

/// Finds what has no meaning under pre-binding.
struct Rules<'a> {
    bound: &'a [&'a str],
    broken: Option<String>,
}

impl Visitor for Rules<'_> {
    fn pattern(&mut self, pattern: &mut GraphPattern) {
        let broken = match pattern {
            GraphPattern::Minus { .. } => "MINUS".into(),
            GraphPattern::Values { .. } => "VALUES".into(),
            GraphPattern::Extend { variable, .. } if self.bound.contains(&variable.as_str()) => {
                format!("AS {variable}")
            }
            GraphPattern::Project { variables, .. }
                if self.bound.contains(&"this")
                    && !variables.iter().any(|name| name.as_str() == "this") =>
            {
                "a subquery that does not select $this".into()
            }
            _ => return,
        };
        self.broken.get_or_insert(broken);
    }
}

/// Joins each pattern with the bindings, and writes them into it too, so that an index finds its
/// matches.
struct Binder<'a>(&'a Bindings);

impl Binder<'_> {
    fn constant(&self, name: &Variable) -> Option<GroundTerm> {
        self.0.iter().find(|(bound, _)| bound == name).map(|(_, term)| as_constant(term))
    }

    fn substitute(&self, place: &mut TermPattern) {
        if let TermPattern::Variable(name) = place
            && let Some(constant) = self.constant(name)
        {
            *place = match constant {
                GroundTerm::NamedNode(iri) => iri.into(),
                GroundTerm::Literal(literal) => literal.into(),
                GroundTerm::Triple(_) => return,
            };
        }
    }

    fn substitute_iri(&self, place: &mut NamedNodePattern) {
        if let NamedNodePattern::Variable(name) = place
            && let Some(GroundTerm::NamedNode(iri)) = self.constant(name)
        {
            *place = iri.into();
        }
    }
}

impl Visitor for Binder<'_> {
    fn pattern(&mut self, pattern: &mut GraphPattern) {
        match pattern {
            GraphPattern::Bgp { patterns } => {
                for triple in patterns {
                    self.substitute(&mut triple.subject);
                    self.substitute_iri(&mut triple.predicate);
                    self.substitute(&mut triple.object);
                }
            }
            GraphPattern::Path { subject, object, .. } => {
                [subject, object].into_iter().for_each(|end| self.substitute(end))
            }
            GraphPattern::Graph { name, .. } => return self.substitute_iri(name),
            _ => return,
        }
        let (variables, row) =
            self.0.iter().map(|(name, term)| (name.clone(), Some(as_constant(term)))).unzip();
        let values = GraphPattern::Values { variables, bindings: vec![row] };
        *pattern = GraphPattern::Join { left: Box::new(values), right: Box::new(take(pattern)) };
    }
}
