//! Joins with their filters. Parts that can meet only within a source go there together.

use std::mem::take;

use itertools::Itertools;
use oxrdf::Variable;
use spargebra::algebra::{Expression, GraphPattern};
use spargebra::term::NamedNodePattern;

use super::{Divider, Piece, Place};
use crate::cpu;
use crate::error::Result;
use crate::federation::algebra;
use crate::federation::draft::{Body, Draft};
use crate::federation::leaf::Leaf;
use crate::federation::survey::Survey;
use crate::sparql::walk;

/// A join, taken apart.
#[derive(Default)]
struct Operands {
    leaves: Vec<Leaf>,
    others: Vec<GraphPattern>,
    conditions: Vec<Expression>,
}

impl Divider {
    pub(super) fn join(&mut self, pattern: GraphPattern, place: &Place) -> Result<Piece> {
        let visible = walk::in_scope(&pattern);
        let Operands { leaves, mut others, mut conditions } =
            Operands::of(pattern, place.graph.as_ref());

        let other_mentions: Vec<_> =
            others.iter_mut().map(|other| Survey::of(other).mentions).collect();
        let mut mentions = other_mentions.clone();
        mentions.extend(leaves.iter().map(|leaf| Survey::of(&mut leaf.pattern()).mentions));
        let inner_place = place.for_operands(&mentions, &conditions);
        let mut drafts: Vec<_> = leaves.into_iter().map(|leaf| draft_of(leaf, place)).collect();
        let mut locals = Vec::new();
        let mut local_mentions = Vec::new();
        for (other, mentions) in others.into_iter().zip(other_mentions) {
            match self.divide(other, &inner_place)? {
                Piece::Draft(draft) if !draft.is_sealed => drafts.push(draft),
                piece => {
                    locals.push(self.settle(piece, &inner_place));
                    local_mentions.push(mentions);
                }
            }
        }

        drop_unmatched_holders(&mut drafts)?;
        if drafts.iter().any(|draft| draft.holders.is_empty()) {
            return Ok(Piece::Local(GraphPattern::Values {
                variables: visible,
                bindings: Vec::new(),
            }));
        }
        let mut drafts = merge(drafts, place)?;
        conditions.retain(|condition| !send_along(condition, &mut drafts));
        let mut kept = Vec::new();
        let mut local_conditions = Vec::new();
        for condition in conditions {
            if let Some(local) =
                self.place_condition(condition.clone(), &mut drafts, &visible, place)?
            {
                kept.push(condition);
                local_conditions.push(local);
            }
        }
        if locals.is_empty() && kept.is_empty() && drafts.len() == 1 {
            return Ok(Piece::Draft(drafts.remove(0)));
        }

        local_mentions
            .extend(drafts.iter().map(|draft| Survey::of(&mut draft.body.pattern()).mentions));
        let place = place.for_operands(&local_mentions, &kept);
        locals.extend(drafts.into_iter().map(|draft| self.settle(Piece::Draft(draft), &place)));
        let joined = locals.into_iter().reduce(algebra::join).unwrap_or_default();
        Ok(Piece::Local(filtered(joined, local_conditions)))
    }

    /// The condition for the engine. `None` for an EXISTS that has gone along with a draft.
    fn place_condition(
        &mut self,
        mut condition: Expression,
        drafts: &mut [Draft],
        visible: &[Variable],
        place: &Place,
    ) -> Result<Option<Expression>> {
        let written = condition.clone();
        let is_test = match &condition {
            Expression::Not(operand) => matches!(**operand, Expression::Exists(_)),
            other => matches!(other, Expression::Exists(_)),
        };
        for pattern in algebra::exists_patterns_in(vec![&mut condition]) {
            let inner_place = place.in_exists(visible);
            let piece = self.divide(take(pattern), &inner_place)?;
            if let Piece::Draft(tested) = &piece
                && is_test
                && tested.is_basic()
            {
                let shared = &tested.certain & &inner_place.outer;
                for draft in drafts.iter_mut().filter(|draft| shared.is_subset(&draft.certain)) {
                    // A graph that is named further out is written into each leaf.
                    let mut sent = written.clone();
                    *algebra::exists_patterns_in(vec![&mut sent]).remove(0) = tested.body.pattern();
                    let inner = Box::new(draft.body.pattern());
                    let mut filtered = GraphPattern::Filter { expr: sent, inner };
                    if draft.is_local_with(tested) && place.can_extend(draft, &mut filtered) {
                        draft.body = Body::Composite(filtered);
                        return Ok(None);
                    }
                }
            }
            *pattern = self.settle(piece, &inner_place);
        }
        Ok(Some(condition))
    }
}

impl Operands {
    fn of(mut pattern: GraphPattern, graph: Option<&NamedNodePattern>) -> Self {
        let mut operands = Self::default();
        while let GraphPattern::Filter { expr, inner } = pattern {
            operands.conditions.extend(walk::conjuncts(&expr).into_iter().cloned());
            pattern = *inner;
        }
        operands.add(pattern, graph);
        operands
    }

    fn add(&mut self, pattern: GraphPattern, graph: Option<&NamedNodePattern>) {
        match pattern {
            GraphPattern::Join { left, right } => {
                self.add(*left, graph);
                self.add(*right, graph);
            }
            GraphPattern::Bgp { patterns } => {
                let leaf = |triple| Leaf { triple, graph: graph.cloned() };
                self.leaves.extend(patterns.into_iter().map(leaf));
            }
            GraphPattern::Graph { name, inner } if is_basic(&inner) => {
                self.add(*inner, Some(&name))
            }
            GraphPattern::Filter { expr, inner } if is_self_contained(&expr, &inner) => {
                self.conditions.extend(walk::conjuncts(&expr).into_iter().cloned());
                self.add(*inner, graph);
            }
            other => self.others.push(other),
        }
    }
}

/// The pattern under one FILTER with all the conditions, if there are any.
fn filtered(pattern: GraphPattern, conditions: Vec<Expression>) -> GraphPattern {
    let and = |left, right| Expression::And(Box::new(left), Box::new(right));
    match conditions.into_iter().reduce(and) {
        Some(expr) => GraphPattern::Filter { expr, inner: Box::new(pattern) },
        None => pattern,
    }
}

/// Whether it is only triple patterns, with conditions on their own variables.
pub fn is_basic(pattern: &GraphPattern) -> bool {
    match pattern {
        GraphPattern::Bgp { patterns } => !patterns.is_empty(),
        GraphPattern::Join { left, right } => is_basic(left) && is_basic(right),
        GraphPattern::Filter { expr, inner } => is_basic(inner) && is_self_contained(expr, inner),
        _ => false,
    }
}

/// Whether a condition means the same outside the group that it is written in.
fn is_self_contained(condition: &Expression, group: &GraphPattern) -> bool {
    let survey = Survey::of_expression(condition);
    !survey.has_exists
        && !survey.is_volatile
        && survey.mentions.is_subset(&algebra::certain_variables(group))
}

/// Notes the first leaf that no source has a match for, so that the answer can name it.
fn draft_of(leaf: Leaf, place: &Place) -> Draft {
    let shown = leaf.triple.to_string();
    let draft = Draft::of_leaf(&place.scope, leaf);
    if draft.holders.is_empty() {
        place.scope.session.unmatched.lock().get_or_insert(shown);
    }
    draft
}

/// Leaves out each source whose solutions can meet none of another operand's.
fn drop_unmatched_holders(drafts: &mut [Draft]) -> Result<()> {
    let mut has_changed = true;
    while take(&mut has_changed) {
        for (own, other) in (0..drafts.len()).cartesian_product(0..drafts.len()) {
            cpu::check()?;
            if let Ok([own, other]) = drafts.get_disjoint_mut([own, other])
                && !own.certain.is_disjoint(&other.certain)
            {
                let before = own.holders.len();
                own.holders
                    .retain(|holder| other.holders.iter().any(|partner| holder.meets(partner)));
                has_changed |= own.holders.len() < before;
            }
        }
    }
    Ok(())
}

/// Joins the drafts that share a variable and can meet only within a source.
fn merge(drafts: Vec<Draft>, place: &Place) -> Result<Vec<Draft>> {
    let can_join = |a: &Draft, b: &Draft| {
        let are_sound = (a.is_basic() && b.is_basic())
            || (a.can_compose(&place.scope) && b.can_compose(&place.scope));
        are_sound && !a.certain.is_disjoint(&b.certain) && a.is_local_with(b)
    };
    let mut merged = Vec::<Draft>::new();
    for mut draft in drafts {
        cpu::check()?;
        while let Some(position) = merged.iter().position(|earlier| can_join(earlier, &draft)) {
            draft = merged.remove(position).join(draft);
        }
        merged.push(draft);
    }
    Ok(merged)
}

/// Gives a condition to each draft that binds its variables. Returns whether any has taken it.
fn send_along(condition: &Expression, drafts: &mut [Draft]) -> bool {
    let survey = Survey::of_expression(condition);
    if !survey.can_travel() || survey.mentions.is_empty() {
        return false;
    }
    let mut is_sent = false;
    for draft in drafts.iter_mut().filter(|draft| survey.mentions.is_subset(&draft.certain)) {
        if !draft.has_loose_source() {
            draft.filter(condition.clone());
            is_sent = true;
        }
    }
    is_sent
}
