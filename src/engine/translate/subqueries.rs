//! Grouping and the solution modifiers.

use std::sync::Arc;

use oxrdf::Variable;
use spargebra::algebra::{AggregateExpression, AggregateFunction, GraphPattern, OrderExpression};

use super::Translator;
use super::scope::Scope;
use crate::engine::logical::{
    Aggregate, Aggregation, Group, Modifier, Operation, Selection, SortCondition, Subquery,
};
use crate::engine::scalar::Accumulator;
use crate::engine::slot::Place;
use crate::error::Result;

impl Translator<'_> {
    pub(super) fn aggregation(
        &mut self,
        inner: &GraphPattern,
        keys: &[Variable],
        aggregates: &[(Variable, AggregateExpression)],
    ) -> Result<Group> {
        let mut body = self.group(inner)?;
        let keys = keys.iter().map(|key| self.slot(key)).collect();
        let mut aggregation = Aggregation { keys, aggregates: Vec::new() };
        for (variable, aggregate) in aggregates {
            aggregation.aggregates.push(self.aggregate(&mut body, variable, aggregate)?);
        }
        Ok(self.subquery(body, Modifier::Aggregation(Arc::new(aggregation))))
    }

    fn aggregate(
        &mut self,
        body: &mut Group,
        variable: &Variable,
        sparql: &AggregateExpression,
    ) -> Result<Aggregate> {
        // The parser gives the variable a random name.
        let target = self.layout.add_hidden();
        self.scope.variables.insert(variable.clone(), target);
        let mut aggregate = Aggregate {
            target,
            name: AggregateFunction::Count.to_string(),
            accumulator: None,
            argument: None,
            is_distinct: false,
            visible: Vec::new(),
        };
        match sparql {
            AggregateExpression::CountSolutions { distinct } => {
                aggregate.is_distinct = *distinct;
                aggregate.visible = self.scope.visible(body).map(|(_, slot)| slot).collect();
            }
            AggregateExpression::FunctionCall { name, expr, distinct } => {
                aggregate.is_distinct = *distinct;
                aggregate.argument = Some(self.expression(body, expr)?);
                aggregate.name = name.to_string();
                aggregate.accumulator = Accumulator::new(name)?;
            }
        }
        Ok(aggregate)
    }

    /// A SELECT, from its LIMIT down to its ORDER BY. One that only projects is just its pattern,
    /// with variables of its own.
    pub(super) fn selection(&mut self, mut pattern: &GraphPattern) -> Result<Group> {
        let mut selection = Selection::default();
        if let GraphPattern::Slice { inner, start, length } = pattern {
            selection.offset = *start;
            selection.limit = *length;
            pattern = inner;
        }
        if let GraphPattern::Distinct { inner } | GraphPattern::Reduced { inner } = pattern {
            selection.is_distinct = true;
            pattern = inner;
        }
        let body = if let GraphPattern::Project { inner, variables } = pattern {
            let scope = self.scope_of_projection(variables);
            let (body, _) = self.within(scope, |this| this.ordered(inner, &mut selection.order))?;
            selection.columns = variables.iter().map(|variable| self.slot(variable)).collect();
            selection.columns.retain(|slot| body.possible.contains(slot));
            body
        } else {
            let body = self.ordered(pattern, &mut selection.order)?;
            selection.columns = self.scope.visible(&body).map(|(_, slot)| slot).collect();
            body
        };
        if !selection.is_distinct && !selection.is_positional() {
            return Ok(body);
        }
        Ok(self.subquery(body, Modifier::Selection(selection)))
    }

    fn scope_of_projection(&mut self, variables: &[Variable]) -> Scope {
        let mut scope = Scope::default();
        for variable in variables {
            scope.variables.insert(variable.clone(), self.slot(variable));
            if let Some(parameters) = self.scope.parameters.get(variable) {
                scope.parameters.insert(variable.clone(), parameters.clone());
            }
        }
        scope
    }

    /// Translates a pattern, and adds the conditions of its ORDER BY to `order`.
    fn ordered(&mut self, pattern: &GraphPattern, order: &mut Vec<SortCondition>) -> Result<Group> {
        let GraphPattern::OrderBy { inner, expression } = pattern else {
            return self.group(pattern);
        };
        let mut body = self.group(inner)?;
        for condition in expression {
            let (OrderExpression::Asc(key) | OrderExpression::Desc(key)) = condition;
            order.push(SortCondition {
                key: self.expression(&mut body, key)?,
                is_descending: matches!(condition, OrderExpression::Desc(_)),
            });
        }
        Ok(body)
    }

    /// Inside GRAPH with a variable, it runs once for each graph.
    fn subquery(&self, body: Group, modifier: Modifier) -> Group {
        let mut group = Group::default();
        self.bind_graph(&mut group);
        let graph = self.graph.and_then(Place::slot).into_iter().collect();
        group.push_reading(Operation::Subquery(Box::new(Subquery { body, modifier })), graph);
        group
    }
}
