//! Follows a property path from source to source, step by step.

use std::rc::Rc;

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use oxrdf::{NamedNode, Term, Variable};
use spargebra::algebra::PropertyPathExpression as Path;
use spargebra::term::{TermPattern, TriplePattern};

use super::domain::{Domain, Domains};
use super::plan::Context;
use super::scope::Scope;
use super::survey;
use crate::error::Result;

/// Past this many steps, all of a closure's triples are fetched at once.
const MAX_ROUNDS: usize = 12;

/// Whether it leads from a node to itself without a triple.
pub fn may_be_empty(path: &Path) -> bool {
    match path {
        Path::NamedNode(_) | Path::NegatedPropertySet(_) => false,
        Path::ZeroOrMore(_) | Path::ZeroOrOne(_) => true,
        Path::Reverse(inner) | Path::OneOrMore(inner) => may_be_empty(inner),
        Path::Sequence(a, b) => may_be_empty(a) && may_be_empty(b),
        Path::Alternative(a, b) => may_be_empty(a) || may_be_empty(b),
    }
}

/// The triple patterns that it is made of.
pub fn steps(path: &Path) -> Vec<TriplePattern> {
    match path {
        Path::NamedNode(iri) => vec![step(Some(iri))],
        Path::NegatedPropertySet(_) => vec![step(None)],
        Path::Reverse(inner)
        | Path::OneOrMore(inner)
        | Path::ZeroOrMore(inner)
        | Path::ZeroOrOne(inner) => steps(inner),
        Path::Sequence(a, b) | Path::Alternative(a, b) => [steps(a), steps(b)].concat(),
    }
}

/// From `?-s` to `?-o`, by the predicate or by any.
pub fn step(predicate: Option<&NamedNode>) -> TriplePattern {
    let predicate =
        predicate.map_or_else(|| Variable::new_unchecked("-p").into(), |iri| iri.clone().into());
    TriplePattern { subject: end(true).into(), predicate, object: end(false).into() }
}

pub fn end(is_subject: bool) -> Variable {
    Variable::new_unchecked(if is_subject { "-s" } else { "-o" })
}

/// Nodes, or nothing for any node.
type Nodes = Option<Rc<Domain>>;

impl Scope<'_> {
    /// Starts from the end that is known best.
    pub async fn path(
        &self,
        subject: &TermPattern,
        path: &Path,
        object: &TermPattern,
        context: &Context,
    ) -> Result<Domains> {
        let known = |end: &TermPattern| match end {
            TermPattern::Variable(name) => context.domains.get(name).cloned(),
            constant => Term::try_from(constant.clone())
                .ok()
                .map(|term| Rc::new(Domain::from_iter([self.run.terms.borrow_mut().id(&term)]))),
        };
        let size = |end| known(end).map_or(usize::MAX, |nodes| nodes.len());
        let (start, finish, forward) = if size(subject) <= size(object) {
            (subject, object, true)
        } else {
            (object, subject, false)
        };
        let context = Context { graph: context.graph.clone(), ..Context::default() };
        let reached = self.reach(path, known(start), forward, &context).await?;
        if may_be_empty(path) && [start, finish].iter().all(|end| survey::variable(end).is_some()) {
            self.find_nodes(known(start), &context).await?;
        }
        let ends = [(start, known(start)), (finish, reached)];
        Ok(ends
            .into_iter()
            .filter_map(|(end, nodes)| Some((survey::variable(end)?.clone(), nodes?)))
            .collect())
    }

    /// Between two variables, a path of length zero matches only nodes of the graph, so each needs
    /// a triple here.
    async fn find_nodes(&self, nodes: Nodes, context: &Context) -> Result<()> {
        let is_missing = |id: &u32| {
            let (term, snapshot) = (self.run.terms.borrow().term(*id).clone(), self.quads.borrow());
            let occurs = |pattern| {
                snapshot.matching(pattern).any(|ids| ids[3] == crate::graph::DEFAULT_GRAPH)
            };
            context.graph.is_some()
                || !snapshot.id(term.as_ref()).is_some_and(|id| {
                    occurs([Some(id), None, None, None]) || occurs([None, None, Some(id), None])
                })
        };
        for forward in [true, false].into_iter().take(if nodes.is_some() { 2 } else { 1 }) {
            let missing = nodes
                .as_ref()
                .map(|nodes| Rc::new(nodes.iter().copied().filter(is_missing).collect()));
            self.hop(None, missing, forward, context).await?;
        }
        Ok(())
    }

    /// Fetches the triples on the way, and gives the nodes at the other end.
    fn reach<'b>(
        &'b self,
        path: &'b Path,
        from: Nodes,
        forward: bool,
        context: &'b Context,
    ) -> LocalBoxFuture<'b, Result<Nodes>> {
        let union = |a: Nodes, b: Nodes| Some(Rc::new(&*a? | &*b?));
        async move {
            Ok(match path {
                Path::NamedNode(iri) => self.hop(Some(iri), from, forward, context).await?,
                Path::NegatedPropertySet(_) => self.hop(None, from, forward, context).await?,
                Path::Reverse(inner) => self.reach(inner, from, !forward, context).await?,
                Path::Sequence(a, b) => {
                    let (first, second) = if forward { (a, b) } else { (b, a) };
                    self.reach(
                        second,
                        self.reach(first, from, forward, context).await?,
                        forward,
                        context,
                    )
                    .await?
                }
                Path::Alternative(a, b) => {
                    let (a, b) = futures_util::try_join!(
                        self.reach(a, from.clone(), forward, context),
                        self.reach(b, from, forward, context)
                    )?;
                    union(a, b)
                }
                Path::ZeroOrOne(inner) => {
                    union(self.reach(inner, from.clone(), forward, context).await?, from)
                }
                Path::ZeroOrMore(inner) => {
                    union(self.closure(inner, from.clone(), forward, context).await?, from)
                }
                Path::OneOrMore(inner) => self.closure(inner, from, forward, context).await?,
            })
        }
        .boxed_local()
    }

    async fn closure(
        &self,
        path: &Path,
        from: Nodes,
        forward: bool,
        context: &Context,
    ) -> Result<Nodes> {
        let (Some(mut frontier), mut reached) = (from, Domain::default()) else {
            return self.reach(path, None, forward, context).await;
        };
        let is_small = steps(path).into_iter().all(|step| {
            self.sources.iter().all(|source| {
                self.count(source, &(step.clone(), context.graph.clone())) < super::source::MANY
            })
        });
        for round in 0.. {
            if frontier.is_empty() {
                break;
            }
            if round == MAX_ROUNDS && is_small {
                return self.reach(path, None, forward, context).await;
            }
            let Some(next) = self.reach(path, Some(frontier), forward, context).await? else {
                return Ok(None);
            };
            frontier = Rc::new(next.iter().copied().filter(|id| reached.insert(*id)).collect());
        }
        Ok(Some(Rc::new(reached)))
    }

    pub async fn hop(
        &self,
        predicate: Option<&NamedNode>,
        from: Nodes,
        forward: bool,
        context: &Context,
    ) -> Result<Nodes> {
        let context = Context {
            domains: from.map(|from| (end(forward), from)).into_iter().collect(),
            ..context.clone()
        };
        Ok(self.triples(step(predicate), &context).await?.remove(&end(!forward)))
    }
}
