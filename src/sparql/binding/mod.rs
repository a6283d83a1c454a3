//! Gives values to the parameters of a query or an update that an operator wrote.
//!
//! A value takes the place of its variable as one term, so that a store plans with a constant.
//! Where the grammar admits only a variable, the clause is reworded to mean what it would if the
//! variable had that value. No line moves, and the result still has to pass the guard.

mod clauses;
mod minus;
mod rewriting;
#[cfg(test)]
mod tests;
mod value;

use std::collections::HashMap;

use super::lexer::tokenize;
use super::names::Names;
use super::policy::Policy;
use super::template::Sparql;
use crate::error::Result;
use rewriting::Rewriting;
pub use value::Binding;

/// A request that has not passed the guard, since it may be SPARQL only once it has its values.
pub struct Parameterized {
    text: String,
}

/// One use of a variable, outside strings, IRIs and comments.
pub struct Occurrence<'a> {
    /// Without its `?` or `$`.
    pub variable: &'a str,
    pub line: usize,
    pub role: Role,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// It stands for a term.
    Term,
    /// It is the number of a LIMIT or an OFFSET.
    Count,
    /// The request gives it a value, with AS or VALUES.
    Assigned,
}

impl Parameterized {
    pub fn new(text: String) -> Self {
        Self { text }
    }

    pub fn bytes(&self) -> usize {
        self.text.len()
    }

    /// Each use of a variable, in order. Fails if the text is not made of SPARQL's tokens.
    pub fn occurrences(&self) -> Result<Vec<Occurrence<'_>>> {
        let source = tokenize(&self.text)?;
        let values_clauses = clauses::values_clauses(&source);
        let mut occurrences = Vec::new();
        for (index, token) in source.tokens.iter().enumerate() {
            let Some(variable) = token.variable_name() else { continue };
            let heads_values = values_clauses.iter().any(|clause| clause.head.contains(&index));
            let role = if heads_values || source.follows(index, &["AS"]) {
                Role::Assigned
            } else if clauses::is_count(&source, index) {
                Role::Count
            } else {
                Role::Term
            };
            occurrences.push(Occurrence { variable, line: source.line_at(token.start), role });
        }
        Ok(occurrences)
    }

    /// The prefixes that it declares, with their namespaces.
    pub fn declared_prefixes(&self) -> Result<Vec<(String, String)>> {
        let policy = Policy { is_local: true, ..Policy::default() };
        Ok(Names::resolve(&tokenize(&self.text)?, &policy)?.declared_prefixes())
    }

    /// Its text with the values, which are given by the names of their variables.
    pub fn bind(&self, bindings: &HashMap<&str, Binding>) -> Result<Sparql> {
        let source = tokenize(&self.text)?;
        let mut rewriting = Rewriting::new(&source, bindings);
        clauses::substitute(&mut rewriting);
        clauses::reword_lists(&mut rewriting);
        minus::keep_shared_variables(&mut rewriting);
        Ok(Sparql::printed(rewriting.finish()))
    }
}
