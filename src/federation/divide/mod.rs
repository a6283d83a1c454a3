//! Cuts a query into fragments, and leaves the rest of its algebra to the engine.
//!
//! Going down, each part learns what the rest needs of it. Coming up, a part stays a [`Draft`] for
//! as long as its sources can answer it by themselves, and then becomes a supplier.

mod aggregates;
mod graphs;
mod joins;
mod paths;
mod selections;
mod services;
mod sole;

use std::collections::HashSet;
use std::mem::take;
use std::sync::Arc;

use oxrdf::{Term, Variable};
use spargebra::algebra::{Expression, GraphPattern};
use spargebra::term::{GroundTerm, NamedNodePattern};

use super::correlated;
use super::draft::{Body, Draft};
use super::fragment::{Fragment, Needs};
use super::sameness::Sameness;
use super::scope::Scope;
use super::algebra::{self, put_operands, take_operands};
use super::survey::Survey;
use crate::cpu;
use crate::engine::{GRAPH_COLUMN, Suppliers, as_constant};
use crate::error::Result;
use crate::sparql::walk;
pub use sole::is_sent_whole;

#[derive(Default)]
pub struct Divider {
    pub suppliers: Suppliers,
    made_variables: usize,
}

/// Where a part of the query stands.
#[derive(Clone)]
pub struct Place {
    scope: Arc<Scope>,
    graph: Option<NamedNodePattern>,
    /// Inside EXISTS, the variables that may have a value from outside.
    outer: HashSet<Variable>,
    needs: Needs,
}

enum Piece {
    Draft(Draft),
    /// Algebra for the engine, with suppliers for its leaves.
    Local(GraphPattern),
}

impl Place {
    pub fn root(scope: Arc<Scope>, needs: Needs) -> Self {
        Self { scope, graph: None, outer: HashSet::new(), needs }
    }

    /// For a part beside others, which look at these variables.
    fn beside(&self, variables: impl IntoIterator<Item = Variable>) -> Self {
        let mut place = self.clone();
        place.needs.variables.extend(variables);
        place
    }

    /// For the right side of OPTIONAL or MINUS, where a missing solution changes the result.
    fn to_the_right(&self) -> Self {
        let mut place = self.clone();
        place.needs.hints.clear();
        place.needs.order.clear();
        place
    }

    /// For the pattern of an EXISTS that sees these variables.
    fn in_exists(&self, visible: &[Variable]) -> Self {
        let mut place = Self { needs: Needs::default(), ..self.clone() };
        place.outer.extend(visible.iter().cloned());
        place.forget_repeats();
        place
    }

    /// For the inside of a subquery or a grouping, whose other variables are its own.
    fn keep_only(&mut self, visible: &[Variable]) {
        let is_visible = |name: &Variable| visible.contains(name);
        self.needs.variables.retain(is_visible);
        self.needs.hints.retain(|hint| Survey::of_expression(hint).mentions.iter().all(is_visible));
    }

    fn forget_repeats(&mut self) {
        self.needs.is_set = !self.scope.session.is_volatile;
    }

    fn add_hints<'a>(&mut self, conditions: impl IntoIterator<Item = &'a Expression>) {
        for condition in conditions {
            let survey = Survey::of_expression(condition);
            if survey.can_travel() && !survey.mentions.is_empty() {
                self.needs.hints.push(condition.clone());
            }
        }
    }

    /// Whether the engine evaluates this place once for each graph.
    fn is_in_each_graph(&self) -> bool {
        matches!(self.graph, Some(NamedNodePattern::Variable(_)))
    }

    fn depends_on_outer(&self, pattern: &mut GraphPattern) -> bool {
        !self.outer.is_empty() && correlated::depends_on(pattern, &|name| self.outer.contains(name))
    }

    /// Whether the sources of a draft can be sent a larger pattern that is built on it.
    fn can_extend(&self, draft: &Draft, pattern: &mut GraphPattern) -> bool {
        let lacks_graphs =
            draft.holders.iter().any(|holder| holder.source.dialect().lacks_named_graphs);
        if self.is_in_each_graph() || (lacks_graphs && Survey::of(pattern).has_graph) {
            return false;
        }
        draft.can_compose(&self.scope)
            && (self.needs.is_set || !draft.may_overlap())
            && !self.depends_on_outer(pattern)
    }

    fn all_needs(&self) -> Needs {
        let mut needs = self.needs.clone();
        needs.variables.extend(self.outer.iter().cloned());
        needs.variables.insert(GRAPH_COLUMN.into_owned());
        needs
    }
}

impl Divider {
    /// The pattern with a supplier in the place of each part that reads data.
    pub fn localise(&mut self, pattern: GraphPattern, place: &Place) -> Result<GraphPattern> {
        let piece = self.divide(pattern, place)?;
        Ok(self.settle(piece, place))
    }

    fn settle(&mut self, piece: Piece, place: &Place) -> GraphPattern {
        match piece {
            Piece::Local(pattern) => pattern,
            Piece::Draft(draft) => {
                let fragment = Fragment::new(&place.scope, draft, &place.all_needs(), None);
                self.suppliers.add(Arc::new(fragment))
            }
        }
    }

    fn divide(&mut self, mut pattern: GraphPattern, place: &Place) -> Result<Piece> {
        use GraphPattern as P;
        cpu::check()?;
        if let Some(draft) = sole::draft(&mut pattern, place) {
            return Ok(Piece::Draft(draft));
        }
        match pattern {
            P::Bgp { .. } | P::Join { .. } | P::Filter { .. } => self.join(pattern, place),
            P::Path { subject, path, object } => self.path(subject, path, object, place),
            P::Values { variables, mut bindings } => {
                respell(&variables, &mut bindings, place)?;
                Ok(Piece::Local(P::Values { variables, bindings }))
            }
            P::LeftJoin { .. } | P::Minus { .. } | P::Lateral { .. } => self.beside(pattern, place),
            P::Union { left, right } => self.union(*left, *right, place),
            P::Extend { .. } => self.extend(pattern, place),
            P::Graph { name, inner } => self.graph(name, *inner, place),
            P::Service { name, inner, silent } => self.service(name, *inner, silent, place),
            P::Group { inner, variables, aggregates } => {
                self.group(*inner, variables, aggregates, place)
            }
            P::Slice { .. }
            | P::Distinct { .. }
            | P::Reduced { .. }
            | P::Project { .. }
            | P::OrderBy { .. } => {
                self.selection(&mut pattern, place)?;
                Ok(Piece::Local(pattern))
            }
        }
    }

    /// OPTIONAL, MINUS and LATERAL.
    fn beside(&mut self, mut pattern: GraphPattern, place: &Place) -> Result<Piece> {
        let visible = walk::in_scope(&pattern);
        let [mut left, mut right] = take_operands(&mut pattern);
        let own = Survey::of(&mut pattern);
        let left_place = place.beside(&Survey::of(&mut right).mentions | &own.mentions);
        let mut right_place =
            place.to_the_right().beside(&Survey::of(&mut left).mentions | &own.mentions);
        match &pattern {
            GraphPattern::LeftJoin { expression, .. } => {
                right_place.add_hints(expression.iter().flat_map(walk::conjuncts));
            }
            GraphPattern::Minus { .. } => right_place.forget_repeats(),
            _ => right_place.outer.extend(walk::in_scope(&left)),
        }
        let left = self.divide(left, &left_place)?;
        let right = self.divide(right, &right_place)?;
        if let (Piece::Draft(left), Piece::Draft(right)) = (&left, &right)
            && own.can_travel()
            && !right.is_sealed
            && left.is_local_with(right)
        {
            put_operands(&mut pattern, [left.body.pattern(), right.body.pattern()]);
            if place.can_extend(left, &mut pattern) {
                return Ok(Piece::Draft(Draft::new(
                    Body::Composite(pattern),
                    left.holders.clone(),
                )));
            }
        }
        put_operands(
            &mut pattern,
            [self.settle(left, &left_place), self.settle(right, &right_place)],
        );
        self.localise_exists_patterns(algebra::exists_patterns(&mut pattern), &visible, place)?;
        Ok(Piece::Local(pattern))
    }

    fn union(&mut self, left: GraphPattern, right: GraphPattern, place: &Place) -> Result<Piece> {
        let mut place = place.clone();
        place.needs.order.clear();
        let pieces = match [self.divide(left, &place)?, self.divide(right, &place)?] {
            [Piece::Draft(left), Piece::Draft(right)] if can_unite(&left, &right, &place) => {
                return Ok(Piece::Draft(left.union(right)));
            }
            pieces => pieces,
        };
        let [left, right] = pieces.map(|piece| Box::new(self.settle(piece, &place)));
        Ok(Piece::Local(GraphPattern::Union { left, right }))
    }

    /// Stores differ in arithmetic, so a BIND goes along only if it has none.
    fn extend(&mut self, mut pattern: GraphPattern, place: &Place) -> Result<Piece> {
        let [inner] = take_operands(&mut pattern);
        let visible = walk::in_scope(&inner);
        let own = Survey::of(&mut pattern);
        let can_travel = own.can_travel() && !own.is_delicate;
        let inner_place = place.beside(own.mentions);
        let inner = self.divide(inner, &inner_place)?;
        if let Piece::Draft(draft) = &inner
            && can_travel
        {
            put_operands(&mut pattern, [draft.body.pattern()]);
            if place.can_extend(draft, &mut pattern) {
                return Ok(Piece::Draft(Draft::new(
                    Body::Composite(pattern),
                    draft.holders.clone(),
                )));
            }
        }
        put_operands(&mut pattern, [self.settle(inner, &inner_place)]);
        if let GraphPattern::Extend { variable, .. } = &pattern {
            self.respell_computed(variable, place);
        }
        self.localise_exists_patterns(algebra::exists_patterns(&mut pattern), &visible, place)?;
        Ok(Piece::Local(pattern))
    }

    /// Has a computed value spelt as the fetched ones are that it is compared with.
    fn respell_computed(&mut self, variable: &Variable, place: &Place) {
        let session = place.scope.session.clone();
        let sameness = session.spellings.lock().sameness(variable);
        if sameness != Sameness::Spelling {
            let respell = move |term: &mut Term| session.spellings.lock().unify(term, sameness);
            self.suppliers.respell(variable.clone(), Arc::new(respell));
        }
    }

    /// For the patterns of EXISTS in expressions over solutions with the `visible` variables.
    fn localise_exists_patterns(
        &mut self,
        patterns: Vec<&mut GraphPattern>,
        visible: &[Variable],
        place: &Place,
    ) -> Result<()> {
        for pattern in patterns {
            *pattern = self.localise(take(pattern), &place.in_exists(visible))?;
        }
        Ok(())
    }

    /// No query can have a variable whose name starts with a hyphen.
    fn make_variable(&mut self, prefix: &str) -> Variable {
        self.made_variables += 1;
        Variable::new_unchecked(format!("{prefix}{}", self.made_variables))
    }
}

fn can_unite(left: &Draft, right: &Draft, place: &Place) -> bool {
    let [first, second] = [left, right].map(|draft| Box::new(draft.body.pattern()));
    let mut union = GraphPattern::Union { left: first, right: second };
    // Each source gets both branches, so one that holds nothing for a branch must find nothing.
    let needs_a_triple =
        |draft: &Draft| draft.is_basic() || algebra::always_reads(&draft.body.pattern());
    [left, right]
        .into_iter()
        .all(|draft| needs_a_triple(draft) && place.can_extend(draft, &mut union))
}

/// Gives the literals of VALUES the spellings that they are joined by.
fn respell(
    variables: &[Variable],
    rows: &mut [Vec<Option<GroundTerm>>],
    place: &Place,
) -> Result<()> {
    let mut spellings = place.scope.session.spellings.lock();
    for row in rows {
        for (variable, cell) in variables.iter().zip(row) {
            if let Some(GroundTerm::Literal(literal)) = cell {
                let mut term = literal.clone().into();
                let sameness = spellings.sameness(variable);
                spellings.unify(&mut term, sameness)?;
                *cell = Some(as_constant(&term));
            }
        }
    }
    Ok(())
}
