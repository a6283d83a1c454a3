//! Walks the algebra, and works out what each part may be told about the rest.

use std::rc::Rc;

use futures_util::FutureExt;
use futures_util::future::{LocalBoxFuture, try_join_all};
use oxrdf::Variable;
use spargebra::algebra::{Expression, GraphPattern};
use spargebra::term::{GroundTerm, NamedNodePattern};

use super::domain::{Domains, Table, either, narrow};
use super::scope::Scope;
use super::survey::{self, Survey};
use crate::error::Result;

/// What is known about the solutions that can matter.
#[derive(Clone, Default)]
pub struct Context {
    pub domains: Domains,
    /// Conditions that they meet.
    pub filters: Vec<Rc<Filter>>,
    /// Any this many will do.
    pub limit: Option<usize>,
    pub graph: Option<NamedNodePattern>,
    /// The pattern is evaluated once for each solution of another, whose variables it sees.
    pub is_correlated: bool,
    /// Another pattern waits to be told this one's domains.
    pub is_awaited: bool,
}

pub struct Filter {
    pub condition: Expression,
    pub survey: Survey,
}

impl Context {
    /// For the right side of OPTIONAL, MINUS or EXISTS. A solution that is missing there changes
    /// the result, so it may only be told what each solution of the left side binds.
    fn beside(&self, left: &Domains) -> Self {
        Self { domains: left.clone(), filters: Vec::new(), limit: None, ..self.clone() }
    }

    fn awaited(&self) -> Self {
        Self { limit: None, is_awaited: true, ..self.clone() }
    }

    fn filtered(mut self, condition: &Expression) -> Self {
        let filters = survey::conjuncts(condition)
            .into_iter()
            .map(|part| Filter { survey: Survey::of_expression(part), condition: part.clone() });
        let can_travel = |Filter { survey, .. }: &Filter| {
            !(survey.has_exists
                || survey.is_volatile
                || survey.requires_local_evaluation
                || survey.requires_store
                || survey.mentions.is_empty())
        };
        self.filters.extend(filters.filter(can_travel).map(Rc::new));
        Self { limit: None, ..self }
    }

    /// For the inside of a subquery or a group, where other variables are its own.
    fn within(mut self, visible: &[Variable]) -> Self {
        self.domains.retain(|name, _| visible.contains(name));
        self.filters
            .retain(|filter| filter.survey.mentions.keys().all(|name| visible.contains(name)));
        self
    }
}

impl Scope<'_> {
    /// Fetches what is needed to evaluate `pattern` here, and puts tables in place of the parts
    /// that sources answered whole.
    pub fn fetch<'b>(
        &'b self,
        pattern: &'b mut GraphPattern,
        context: Context,
    ) -> LocalBoxFuture<'b, Result<Domains>> {
        async move {
            if let Some(table) = self.ship(pattern, &context).await? {
                return Ok(self.put_table(pattern, &table));
            }
            let has_exists = !survey::existences(pattern).is_empty();
            let mut domains = self
                .fetch_operands(
                    pattern,
                    if has_exists { context.awaited() } else { context.clone() },
                )
                .await?;
            let inside =
                Context { is_correlated: true, is_awaited: false, ..context.beside(&domains) };
            try_join_all(
                survey::existences(pattern)
                    .into_iter()
                    .map(|inner| self.fetch(inner, inside.clone())),
            )
            .await?;
            if let GraphPattern::Project { variables, .. } | GraphPattern::Group { variables, .. } =
                pattern
            {
                domains.retain(|name, _| variables.contains(name));
            }
            // These make values, which only evaluation can tell.
            let computes =
                matches!(pattern, GraphPattern::Extend { .. } | GraphPattern::Group { .. });
            if computes
                && context.is_awaited
                && !context.is_correlated
                && context.graph.is_none()
                && !self.run.is_volatile
            {
                let computed = self.evaluate(pattern).map(|table| table.domains());
                narrow(&mut domains, &computed.unwrap_or_default());
            }
            Ok(domains)
        }
        .boxed_local()
    }

    async fn fetch_operands(
        &self,
        pattern: &mut GraphPattern,
        context: Context,
    ) -> Result<Domains> {
        use GraphPattern as P;

        match pattern {
            P::Bgp { .. } | P::Join { .. } => self.join(pattern, context).await,
            P::Path { subject, path, object } => {
                let domains = self.path(subject, path, object, &context).await;
                self.respell(pattern);
                domains
            }
            P::Values { variables, bindings } => {
                let mut terms = self.run.terms.borrow_mut();
                let mut id = |(name, value): (_, &Option<GroundTerm>)| {
                    Some(terms.id_of(name, &value.clone()?.into()))
                };
                let rows = bindings
                    .iter()
                    .map(|row| variables.iter().zip(row).map(&mut id).collect())
                    .collect();
                let table = Table { columns: variables.clone(), rows };
                drop(terms);
                Ok(self.put_table(pattern, &table))
            }
            P::Service { .. } => self.call_service(pattern, context).await,
            P::LeftJoin { left, right, expression } => {
                let domains = self.fetch(left, context.awaited()).await?;
                let beside = expression.iter().fold(context.beside(&domains), Context::filtered);
                self.fetch(right, Context { is_awaited: false, ..beside }).await.map(|_| domains)
            }
            P::Minus { left, right } => {
                let domains = self.fetch(left, context.awaited()).await?;
                self.fetch(right, Context { is_awaited: false, ..context.beside(&domains) })
                    .await
                    .map(|_| domains)
            }
            P::Lateral { left, right } => {
                let domains = self.fetch(left, context.awaited()).await?;
                self.fetch(right, Context { is_correlated: true, ..context.beside(&domains) })
                    .await
                    .map(|_| domains)
            }
            P::Union { left, right } => {
                let (left, right) = futures_util::try_join!(
                    self.fetch(left, context.clone()),
                    self.fetch(right, context)
                )?;
                Ok(either(&left, &right))
            }
            P::Graph { name, inner } => self.graph(name, inner, context).await,
            P::Filter { expr, inner } => self.fetch(inner, context.filtered(expr)).await,
            P::Extend { inner, .. } => self.fetch(inner, context).await,
            P::Project { inner, variables } => self.fetch(inner, context.within(variables)).await,
            P::Group { inner, variables, .. } => {
                self.fetch(inner, Context { limit: None, ..context.within(variables) }).await
            }
            P::OrderBy { inner, .. } | P::Distinct { inner } | P::Reduced { inner } => {
                self.fetch(inner, Context { limit: None, ..context }).await
            }
            P::Slice { inner, start, length } => {
                let limit = length
                    .map(|length| start.saturating_add(length))
                    .filter(|_| !context.is_correlated && context.graph.is_none());
                let domains = self
                    .fetch(
                        inner,
                        Context { limit, is_awaited: false, ..context.clone().within(&[]) },
                    )
                    .await?;
                // Which solutions it picks must not change as more triples arrive.
                if context.is_awaited && !context.is_correlated && context.graph.is_none() {
                    let table = self.evaluate(pattern)?;
                    return Ok(self.put_table(pattern, &table));
                }
                Ok(domains)
            }
        }
    }

    /// A subquery inside has a `?g` of its own, so the graph goes by another name there.
    async fn graph(
        &self,
        name: &NamedNodePattern,
        inner: &mut GraphPattern,
        mut context: Context,
    ) -> Result<Domains> {
        let column = Variable::new_unchecked(format!("-graph-{name}"));
        context.graph = Some(match name {
            NamedNodePattern::Variable(name) => {
                context.domains.extend(
                    context.domains.get(name).cloned().map(|domain| (column.clone(), domain)),
                );
                context.limit = None;
                column.clone().into()
            }
            NamedNodePattern::NamedNode(_) => name.clone(),
        });
        let needs_triples = !survey::certain(inner).is_empty();
        let mut domains = self.fetch(inner, context.clone()).await?;
        if !needs_triples {
            // It may match in a graph from which nothing was fetched, so that graph must be known
            // to exist.
            self.graph_names((super::path::step(None), context.graph)).await?;
        }
        if let (Some(graphs), NamedNodePattern::Variable(name)) = (domains.remove(&column), name) {
            narrow(&mut domains, &[(name.clone(), graphs)].into());
        }
        Ok(domains)
    }

    /// Puts a table in place of a pattern, and gives its domains.
    pub fn put_table(&self, pattern: &mut GraphPattern, table: &Table) -> Domains {
        let terms = self.run.terms.borrow();
        let bindings = table
            .rows
            .iter()
            .map(|row| row.iter().map(|id| id.map(|id| terms.ground(id))).collect())
            .collect();
        // Around VALUES, a projection makes the evaluator join by hashing and not by nested loops.
        let values = Box::new(GraphPattern::Values { variables: table.columns.clone(), bindings });
        *pattern = if table.rows.is_empty() {
            survey::nothing()
        } else {
            GraphPattern::Project { inner: values, variables: table.columns.clone() }
        };
        table.domains()
    }
}
