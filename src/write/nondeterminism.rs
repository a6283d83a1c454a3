//! Whether an update could change other statements than it did when it was tried.

use std::collections::HashSet;

use oxrdf::Variable;
use spargebra::GraphUpdateOperation as Operation;
use spargebra::algebra::{
    AggregateExpression, AggregateFunction, Expression, Function, GraphPattern,
};

use crate::cpu;
use crate::error::Result;
use crate::sparql::WhereClause;
use crate::sparql::walk::{self, Visitor};
use crate::store::{Change, Dialect};

/// Whether the change involves chance, or has the store fetch a document again.
pub async fn may_differ(change: &Change, dialect: &Dialect) -> Result<bool> {
    if !dialect.is_in_process && change.loads() {
        return Ok(true);
    }
    involves_chance(change, dialect).await
}

/// Whether it may write values that are new each time, such as the time.
pub fn is_volatile(change: &Change) -> bool {
    has_clause(change, |clause| clause.is_volatile)
}

/// Whether the time may decide which statements change.
pub fn reads_clock(change: &Change) -> bool {
    has_clause(change, |clause| clause.reads_clock)
}

fn has_clause(change: &Change, is_wanted: fn(&WhereClause) -> bool) -> bool {
    let Change::Update(update) = change else { return false };
    update.statements.iter().flat_map(|own| &own.where_clause).any(is_wanted)
}

/// Whether chance, or the store, chooses which statements change.
pub async fn involves_chance(change: &Change, dialect: &Dialect) -> Result<bool> {
    let is_remote = !dialect.is_in_process;
    let Change::Update(update) = change.clone() else { return Ok(false) };
    let is_brief = update.statements.iter().all(|statement| statement.where_clause.is_none());
    cpu::run_unless(is_brief, move || {
        Ok(update.operations().any(|operation| is_nondeterministic(operation, is_remote)))
    })
    .await
}

/// A new UUID may name things, but not choose among them. A remote store also has an order of rows
/// of its own.
fn is_nondeterministic(operation: &Operation, is_remote: bool) -> bool {
    let Operation::DeleteInsert { pattern, .. } = operation else { return false };
    let mut survey = Survey { is_remote, minted: HashSet::new(), found: false };
    walk::pattern(&mut pattern.clone(), &mut survey);
    survey.found
}

struct Survey {
    is_remote: bool,
    /// Variables whose values are made from a UUID.
    minted: HashSet<Variable>,
    found: bool,
}

impl Visitor for Survey {
    fn pattern(&mut self, pattern: &mut GraphPattern) {
        let uses_uuid =
            walk::expressions(pattern).into_iter().any(|expression| self.uses_uuid(expression));
        match pattern {
            GraphPattern::Extend { variable, .. } => {
                if uses_uuid {
                    self.minted.insert(variable.clone());
                }
            }
            GraphPattern::Slice { inner, .. } => self.found |= self.is_remote && !is_ordered(inner),
            GraphPattern::Group { aggregates, .. } => {
                self.found |= uses_uuid
                    || (self.is_remote && aggregates.iter().any(|(_, own)| is_sample(own)));
            }
            _ => self.found |= uses_uuid,
        }
    }

    fn expression(&mut self, expression: &mut Expression) {
        self.found |= matches!(expression, Expression::FunctionCall(Function::Rand, _));
    }
}

impl Survey {
    fn uses_uuid(&self, expression: &mut Expression) -> bool {
        match expression {
            Expression::FunctionCall(Function::Uuid | Function::StrUuid, _) => true,
            Expression::Variable(name) => self.minted.contains(name),
            _ => walk::operands(expression).into_iter().any(|operand| self.uses_uuid(operand)),
        }
    }
}

fn is_ordered(pattern: &GraphPattern) -> bool {
    match pattern {
        GraphPattern::Distinct { inner }
        | GraphPattern::Reduced { inner }
        | GraphPattern::Project { inner, .. } => is_ordered(inner),
        _ => matches!(pattern, GraphPattern::OrderBy { .. }),
    }
}

fn is_sample(aggregate: &AggregateExpression) -> bool {
    matches!(aggregate, AggregateExpression::FunctionCall { name: AggregateFunction::Sample, .. })
}
