//! Where a part of the query stands, and what the rest of the query needs of it.

use std::collections::HashSet;
use std::sync::Arc;

use itertools::Itertools;
use oxrdf::Variable;
use spargebra::algebra::{Expression, GraphPattern};
use spargebra::term::NamedNodePattern;

use crate::engine::GRAPH_COLUMN;
use crate::federation::correlated;
use crate::federation::draft::Draft;
use crate::federation::fragment::Needs;
use crate::federation::scope::Scope;
use crate::federation::survey::Survey;

#[derive(Clone)]
pub struct Place {
    pub(super) scope: Arc<Scope>,
    /// The graph of the innermost GRAPH clause. `None` for the default graph.
    pub(super) graph: Option<NamedNodePattern>,
    /// Inside EXISTS, the variables that may have a value from outside.
    pub(super) outer: HashSet<Variable>,
    pub(super) needs: Needs,
}

impl Place {
    pub fn root(scope: Arc<Scope>, needs: Needs) -> Self {
        Self { scope, graph: None, outer: HashSet::new(), needs }
    }

    /// The same place, where the rest of the query also looks at these variables.
    pub(super) fn needing(&self, variables: impl IntoIterator<Item = Variable>) -> Self {
        let mut place = self.clone();
        place.needs.variables.extend(variables);
        place
    }

    /// For the operands of a join. `mentions` has the variables of each, and `conditions` filter
    /// the join.
    pub(super) fn for_operands(
        &self,
        mentions: &[HashSet<Variable>],
        conditions: &[Expression],
    ) -> Self {
        let shared = mentions.iter().flatten().duplicates().cloned();
        let tested =
            conditions.iter().flat_map(|condition| Survey::of_expression(condition).mentions);
        let mut place = self.needing(shared.chain(tested));
        place.add_hints(conditions);
        place
    }

    /// For the right side of OPTIONAL or MINUS, where a missing solution changes the result.
    pub(super) fn to_the_right(&self) -> Self {
        let mut place = self.clone();
        place.needs.hints.clear();
        place.needs.order.clear();
        place
    }

    /// For the pattern of an EXISTS that sees these variables.
    pub(super) fn in_exists(&self, visible: &[Variable]) -> Self {
        let mut place = Self { needs: Needs::default(), ..self.clone() };
        place.outer.extend(visible.iter().cloned());
        place.forget_repeats();
        place
    }

    /// For the inside of a subquery or a grouping, whose other variables are its own.
    pub(super) fn keep_only(&mut self, visible: &[Variable]) {
        let is_visible = |name: &Variable| visible.contains(name);
        self.needs.variables.retain(is_visible);
        self.needs.hints.retain(|hint| Survey::of_expression(hint).mentions.iter().all(is_visible));
    }

    /// Notes that it does not matter how often a solution comes, unless the query is volatile.
    pub(super) fn forget_repeats(&mut self) {
        self.needs.is_set = !self.scope.session.is_volatile;
    }

    /// Offers the sources those of the conditions that any store can evaluate.
    pub(super) fn add_hints<'a>(&mut self, conditions: impl IntoIterator<Item = &'a Expression>) {
        for condition in conditions {
            let survey = Survey::of_expression(condition);
            if survey.can_travel() && !survey.mentions.is_empty() {
                self.needs.hints.push(condition.clone());
            }
        }
    }

    /// Whether the engine evaluates this place once for each graph.
    pub(super) fn is_in_each_graph(&self) -> bool {
        matches!(self.graph, Some(NamedNodePattern::Variable(_)))
    }

    /// Whether the pattern [depends on](correlated::depends_on) values from outside its EXISTS.
    pub(super) fn depends_on_outer(&self, pattern: &mut GraphPattern) -> bool {
        !self.outer.is_empty() && correlated::depends_on(pattern, &|name| self.outer.contains(name))
    }

    /// Whether the sources of a draft can be sent a larger pattern that is built on it.
    pub(super) fn can_extend(&self, draft: &Draft, pattern: &mut GraphPattern) -> bool {
        let lacks_graphs =
            draft.holders.iter().any(|holder| holder.source.dialect().lacks_named_graphs);
        if self.is_in_each_graph() || (lacks_graphs && Survey::of(pattern).has_graph) {
            return false;
        }
        draft.can_compose(&self.scope)
            && (self.needs.is_set || !draft.may_overlap())
            && !self.depends_on_outer(pattern)
    }

    /// Its needs, with the outer variables and the graph, on which the engine joins.
    pub(super) fn all_needs(&self) -> Needs {
        let mut needs = self.needs.clone();
        needs.variables.extend(self.outer.iter().cloned());
        needs.variables.insert(GRAPH_COLUMN.into_owned());
        needs
    }
}
