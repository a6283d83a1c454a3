//! OPTIONAL, MINUS, LATERAL, UNION, BIND and VALUES. The sources evaluate an operator if they can
//! be sent it together with its operands, and otherwise the engine does.

use std::sync::Arc;

use oxrdf::{Term, Variable};
use spargebra::algebra::GraphPattern;
use spargebra::term::GroundTerm;

use super::{Divider, Piece, Place};
use crate::engine::as_constant;
use crate::error::Result;
use crate::federation::algebra::{self, put_operands, take_operands};
use crate::federation::draft::{Body, Draft};
use crate::federation::sameness::Sameness;
use crate::federation::survey::Survey;
use crate::sparql::walk;

impl Divider {
    /// OPTIONAL, MINUS and LATERAL, which match their right side for each solution of the left.
    pub(super) fn one_sided_join(
        &mut self,
        mut pattern: GraphPattern,
        place: &Place,
    ) -> Result<Piece> {
        let visible = walk::in_scope(&pattern);
        let [mut left, mut right] = take_operands(&mut pattern);
        let own = Survey::of(&mut pattern);
        let left_place = place.needing(&Survey::of(&mut right).mentions | &own.mentions);
        let mut right_place =
            place.to_the_right().needing(&Survey::of(&mut left).mentions | &own.mentions);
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
                let whole = Draft::new(Body::Composite(pattern), left.holders.clone());
                return Ok(Piece::Draft(whole));
            }
        }
        let left = self.settle(left, &left_place);
        let right = self.settle(right, &right_place);
        put_operands(&mut pattern, [left, right]);
        self.localise_exists_patterns(algebra::exists_patterns(&mut pattern), &visible, place)?;
        Ok(Piece::Local(pattern))
    }

    pub(super) fn union(
        &mut self,
        left: GraphPattern,
        right: GraphPattern,
        place: &Place,
    ) -> Result<Piece> {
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
    pub(super) fn extend(&mut self, mut pattern: GraphPattern, place: &Place) -> Result<Piece> {
        let [inner] = take_operands(&mut pattern);
        let visible = walk::in_scope(&inner);
        let own = Survey::of(&mut pattern);
        let can_travel = own.can_travel() && !own.is_delicate;
        let inner_place = place.needing(own.mentions);
        let inner = self.divide(inner, &inner_place)?;
        if let Piece::Draft(draft) = &inner
            && can_travel
        {
            put_operands(&mut pattern, [draft.body.pattern()]);
            if place.can_extend(draft, &mut pattern) {
                let whole = Draft::new(Body::Composite(pattern), draft.holders.clone());
                return Ok(Piece::Draft(whole));
            }
        }
        put_operands(&mut pattern, [self.settle(inner, &inner_place)]);
        if let GraphPattern::Extend { variable, .. } = &pattern {
            self.respell_computed(variable, place);
        }
        self.localise_exists_patterns(algebra::exists_patterns(&mut pattern), &visible, place)?;
        Ok(Piece::Local(pattern))
    }

    /// Gives the values of a BIND the spellings of the fetched values that they are compared with.
    fn respell_computed(&mut self, variable: &Variable, place: &Place) {
        let session = place.scope.session.clone();
        let sameness = session.spellings.lock().sameness(variable);
        if sameness != Sameness::Spelling {
            let respell = move |term: &mut Term| session.spellings.lock().unify(term, sameness);
            self.suppliers.respell(variable.clone(), Arc::new(respell));
        }
    }
}

/// Whether the sources can be sent the UNION of two drafts.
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
pub fn respell_values(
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
