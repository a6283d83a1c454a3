//! Expressions and filters.

use std::sync::Arc;

use oxrdf::vocab::xsd;
use oxrdf::{Literal, Term, Variable};
use spargebra::algebra::{Expression as Sparql, Function as SparqlFunction};

use super::Translator;
use super::scope::first_bound;
use crate::engine::expression::Expression;
use crate::engine::logical::{Group, Operation, Outcome, Table};
use crate::engine::scalar::{Arithmetic, Comparison, Function};
use crate::engine::slot::Slot;
use crate::error::Result;
use crate::graph::Id;
use crate::sparql::walk::conjuncts;

/// A conjunction of more conditions than this is not split into filters of their own.
const MAX_SPLIT_CONDITIONS: usize = 50;

impl Translator<'_> {
    pub(super) fn add_filter(&mut self, group: &mut Group, condition: &Sparql) -> Result<()> {
        let mut conditions = conjuncts(condition);
        if conditions.len() > MAX_SPLIT_CONDITIONS {
            conditions = vec![condition];
        }
        for condition in conditions {
            self.add_condition(group, condition)?;
        }
        Ok(())
    }

    fn add_condition(&mut self, group: &mut Group, condition: &Sparql) -> Result<()> {
        if let Sparql::Exists(pattern) = condition {
            return self.add_exists(group, pattern, Outcome::KeepMatched);
        }
        if let Sparql::Not(negated) = condition
            && let Sparql::Exists(pattern) = &**negated
        {
            return self.add_exists(group, pattern, Outcome::KeepUnmatched);
        }
        // A list of the terms that a variable may be is a table, from which a join can start.
        if let Some((variable, terms)) = allowed_terms(condition)
            && let Some(slot) = self.scope.variables.get(variable)
            && group.certain.contains(slot)
        {
            let rows = self.sorted_ids(terms)?.into_iter().map(|id| vec![id]).collect();
            group.push(Operation::Values(Arc::new(Table { columns: vec![*slot], rows })));
            return Ok(());
        }
        let condition = self.expression(group, condition)?;
        group.push(Operation::Filter(Arc::new(condition)));
        Ok(())
    }

    /// An expression over the rows of `group`, which gains a part for each EXISTS.
    pub(super) fn expression(&mut self, group: &mut Group, sparql: &Sparql) -> Result<Expression> {
        use Expression as E;
        Ok(match sparql {
            Sparql::NamedNode(iri) => E::constant(iri.clone(), self.terms)?,
            Sparql::Literal(literal) => E::constant(literal.clone(), self.terms)?,
            Sparql::Variable(variable) => match self.prebound.get(variable) {
                Some(term) => E::constant((*term).clone(), self.terms)?,
                None => first_bound(&self.scope.sources(group, variable)),
            },
            Sparql::Bound(variable) if self.prebound.contains_key(variable) => {
                E::constant(Literal::from(true), self.terms)?
            }
            Sparql::Bound(variable) => {
                E::Or(self.scope.sources(group, variable).into_iter().map(E::Bound).collect())
            }
            Sparql::Exists(pattern) => {
                let slot = self.layout.add_hidden();
                self.add_exists(group, pattern, Outcome::Bind(slot))?;
                E::Variable(slot)
            }
            Sparql::Not(operand) => E::Not(Box::new(self.expression(group, operand)?)),
            Sparql::And(..) => E::And(self.list(group, conjuncts(sparql))?),
            Sparql::Or(..) => E::Or(self.list(group, disjuncts(sparql))?),
            Sparql::If(condition, then, otherwise) => E::If(Box::new([
                self.expression(group, condition)?,
                self.expression(group, then)?,
                self.expression(group, otherwise)?,
            ])),
            Sparql::Coalesce(operands) => E::Coalesce(self.list(group, operands)?),
            Sparql::In(operand, members) => self.membership(group, operand, members)?,
            Sparql::SameTerm(a, b) => {
                let pair =
                    self.pair(group, a, b)?.map(|operand| operand.spelt_as_stored(self.terms));
                E::SameTerm(Box::new(pair))
            }
            Sparql::Equal(a, b) => E::Compare(Comparison::Equal, self.pair(group, a, b)?),
            Sparql::Less(a, b) => E::Compare(Comparison::Less, self.pair(group, a, b)?),
            Sparql::Greater(a, b) => E::Compare(Comparison::Greater, self.pair(group, a, b)?),
            Sparql::LessOrEqual(a, b) => {
                E::Compare(Comparison::LessOrEqual, self.pair(group, a, b)?)
            }
            Sparql::GreaterOrEqual(a, b) => {
                E::Compare(Comparison::GreaterOrEqual, self.pair(group, a, b)?)
            }
            Sparql::Add(a, b) => E::Arithmetic(Arithmetic::Add, self.pair(group, a, b)?),
            Sparql::Subtract(a, b) => E::Arithmetic(Arithmetic::Subtract, self.pair(group, a, b)?),
            Sparql::Multiply(a, b) => E::Arithmetic(Arithmetic::Multiply, self.pair(group, a, b)?),
            Sparql::Divide(a, b) => E::Arithmetic(Arithmetic::Divide, self.pair(group, a, b)?),
            Sparql::UnaryMinus(operand) => E::Negate(Box::new(self.expression(group, operand)?)),
            Sparql::UnaryPlus(operand) => E::Plus(Box::new(self.expression(group, operand)?)),
            Sparql::FunctionCall(name, arguments) => self.call(group, name, arguments)?,
        })
    }

    fn pair(&mut self, group: &mut Group, a: &Sparql, b: &Sparql) -> Result<Box<[Expression; 2]>> {
        Ok(Box::new([self.expression(group, a)?, self.expression(group, b)?]))
    }

    fn list<'e>(
        &mut self,
        group: &mut Group,
        operands: impl IntoIterator<Item = &'e Sparql>,
    ) -> Result<Vec<Expression>> {
        operands.into_iter().map(|operand| self.expression(group, operand)).collect()
    }

    fn membership(
        &mut self,
        group: &mut Group,
        operand: &Sparql,
        members: &[Sparql],
    ) -> Result<Expression> {
        let operand = Box::new(self.expression(group, operand)?);
        let is_iri = |member: &Sparql| matches!(member, Sparql::NamedNode(_));
        if !members.is_empty() && members.iter().all(is_iri) {
            let ids = self.sorted_ids(members.iter().filter_map(sole_spelling).collect())?;
            return Ok(Expression::OneOf(operand, ids));
        }
        Ok(Expression::In(operand, self.list(group, members)?))
    }

    fn call(
        &mut self,
        group: &mut Group,
        name: &SparqlFunction,
        arguments: &[Sparql],
    ) -> Result<Expression> {
        let mut arguments = self.list(group, arguments)?;
        let constant = |argument: &Expression| match argument {
            Expression::Constant(_, value) => Some(value.clone().into_term()),
            _ => None,
        };
        let constants: Vec<_> = arguments.iter().map(constant).collect();
        let constants: Vec<_> = constants.iter().map(Option::as_ref).collect();
        let function = Function::new(name, &constants, self.environment)?;
        if *name == SparqlFunction::BNode && !arguments.is_empty() {
            arguments.push(Expression::Variable(self.row_identity(group)?));
        }
        Ok(Expression::Call(function, arguments))
    }

    /// A slot with a new blank node in each row.
    fn row_identity(&mut self, group: &mut Group) -> Result<Slot> {
        if let Some(slot) = self.row_identity.filter(|slot| group.possible.contains(slot)) {
            return Ok(slot);
        }
        let slot = self.layout.add_hidden();
        let new_node = self.call(group, &SparqlFunction::BNode, &[])?;
        group.push(Operation::Bind(slot, Arc::new(new_node)));
        self.row_identity = Some(slot);
        Ok(slot)
    }

    fn sorted_ids(&self, terms: Vec<Term>) -> Result<Vec<Id>> {
        let ids = terms.into_iter().map(|term| self.terms.id_of_constant(term));
        let mut ids = ids.collect::<Result<Vec<_>>>()?;
        ids.sort_unstable();
        ids.dedup();
        Ok(ids)
    }
}

fn disjuncts(expression: &Sparql) -> Vec<&Sparql> {
    let Sparql::Or(left, right) = expression else { return vec![expression] };
    let mut all = disjuncts(left);
    all.extend(disjuncts(right));
    all
}

/// A variable and some terms, if the condition holds exactly where the variable is one of them.
fn allowed_terms(condition: &Sparql) -> Option<(&Variable, Vec<Term>)> {
    let mut subject = None;
    let mut terms = Vec::new();
    for alternative in disjuncts(condition) {
        let (operand, members) = match alternative {
            Sparql::Equal(a, b) | Sparql::SameTerm(a, b) if matches!(**b, Sparql::Variable(_)) => {
                (b, std::slice::from_ref(&**a))
            }
            Sparql::Equal(a, b) | Sparql::SameTerm(a, b) => (a, std::slice::from_ref(&**b)),
            Sparql::In(operand, members) => (operand, members.as_slice()),
            _ => return None,
        };
        let Sparql::Variable(variable) = &**operand else { return None };
        if *subject.get_or_insert(variable) != variable {
            return None;
        }
        for member in members {
            terms.push(sole_spelling(member)?);
        }
    }
    Some((subject?, terms))
}

/// The constant, if no other term is equal to it. `1` has `01` and `1.0` beside it.
fn sole_spelling(expression: &Sparql) -> Option<Term> {
    match expression {
        Sparql::NamedNode(iri) => Some(iri.clone().into()),
        Sparql::Literal(text) if text.datatype() == xsd::STRING || text.language().is_some() => {
            Some(text.clone().into())
        }
        _ => None,
    }
}
