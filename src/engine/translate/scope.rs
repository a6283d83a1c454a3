//! Which slot a variable's name stands for.

use std::sync::Arc;

use indexmap::IndexMap;
use oxrdf::{BlankNode, Variable};

use super::Translator;
use crate::engine::expression::Expression;
use crate::engine::logical::{Group, Operation};
use crate::engine::slot::Slot;
use crate::error::Result;

#[derive(Default)]
pub struct Scope {
    pub variables: IndexMap<Variable, Slot>,
    pub blank_nodes: IndexMap<BlankNode, Slot>,
    /// Inside EXISTS, the slots in which the rows around it may have a value for a variable.
    pub parameters: IndexMap<Variable, Vec<Slot>>,
}

impl Scope {
    /// The variables that the rows of `group` may bind.
    pub fn visible(&self, group: &Group) -> impl Iterator<Item = (&Variable, Slot)> {
        let variables = self.variables.iter().map(|(variable, slot)| (variable, *slot));
        variables.filter(|(_, slot)| group.possible.contains(slot))
    }

    /// The scope of a pattern that is joined with the rows of `group`, and binds nothing outside.
    pub fn joined_with(&self, group: &Group) -> Self {
        let variables = self.visible(group).map(|(variable, slot)| (variable.clone(), slot));
        Self {
            variables: variables.collect(),
            parameters: self.parameters.clone(),
            ..Self::default()
        }
    }

    /// The scope of a pattern in which the values of a row of `group` are substituted.
    pub fn substituted_from(&self, group: &Group) -> Self {
        let mut parameters = self.parameters.clone();
        for (variable, slot) in self.visible(group) {
            parameters.entry(variable.clone()).or_default().push(slot);
        }
        Self { parameters, ..Self::default() }
    }

    pub fn parameters_of(&self, variable: &Variable) -> &[Slot] {
        self.parameters.get(variable).map_or(&[], Vec::as_slice)
    }

    /// The slots in which an expression over the rows of `group` may find a variable.
    pub fn sources(&self, group: &Group, variable: &Variable) -> Vec<Slot> {
        let own = self.variables.get(variable).filter(|slot| group.possible.contains(slot));
        own.into_iter().chain(self.parameters_of(variable)).copied().collect()
    }
}

impl Translator<'_> {
    pub(super) fn slot(&mut self, variable: &Variable) -> Slot {
        let entry = self.scope.variables.entry(variable.clone());
        *entry.or_insert_with(|| self.layout.add_named(variable.as_str()))
    }

    /// The slot of a variable that the next part of `group` binds. If it is a parameter, the group
    /// gives it that value first.
    pub(super) fn binding(&mut self, group: &mut Group, variable: &Variable) -> Slot {
        let slot = self.slot(variable);
        let parameters = self.scope.parameters_of(variable);
        if !parameters.is_empty() && !group.certain.contains(&slot) {
            group.push(Operation::Bind(slot, Arc::new(first_bound(parameters))));
        }
        slot
    }

    /// Gives a parameter's variable the value of `given`, and drops the row if the parameter has
    /// another. Where `given` is unbound, so is the variable.
    pub(super) fn bind_if_compatible(
        &mut self,
        group: &mut Group,
        variable: &Variable,
        given: Slot,
    ) {
        let meeting = self.layout.add_hidden();
        let parameter = first_bound(self.scope.parameters_of(variable));
        group.push(Operation::Bind(meeting, Arc::new(parameter)));
        for slot in [meeting, self.slot(variable)] {
            group.push(Operation::Bind(slot, Arc::new(Expression::Variable(given))));
        }
    }

    /// Translates something in another scope, and gives that scope back as it was left.
    pub(super) fn within<T>(
        &mut self,
        scope: Scope,
        translate: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(T, Scope)> {
        let outer = std::mem::replace(&mut self.scope, scope);
        let row_identity = self.row_identity.take();
        let translated = translate(self)?;
        self.row_identity = row_identity;
        Ok((translated, std::mem::replace(&mut self.scope, outer)))
    }
}

/// The value of the first of the slots that has one.
pub fn first_bound(slots: &[Slot]) -> Expression {
    match slots {
        [slot] => Expression::Variable(*slot),
        _ => Expression::Coalesce(slots.iter().copied().map(Expression::Variable).collect()),
    }
}
