//! The footprint of a property path.

use spargebra::algebra::PropertyPathExpression as Path;

use super::{Footprint, Place, Way};
use crate::dataset::copy::lookup::Step;

impl Footprint {
    /// The place of the nodes that a path leads to.
    pub fn add_path(&mut self, from: Place, path: &Path) -> Place {
        self.add_directed_path(from, path, false)
    }

    pub(super) fn add_directed_path(
        &mut self,
        from: Place,
        path: &Path,
        is_inverse: bool,
    ) -> Place {
        match path {
            Path::NamedNode(iri) => {
                self.add_step(from, Step { predicate: Some(iri.clone()), is_inverse })
            }
            Path::NegatedPropertySet(_) => {
                self.add_step(from, Step { predicate: None, is_inverse })
            }
            Path::Reverse(inner) => self.add_directed_path(from, inner, !is_inverse),
            Path::Sequence(left, right) => {
                let [first, second] = if is_inverse { [right, left] } else { [left, right] };
                let middle = self.add_directed_path(from, first, is_inverse);
                self.add_directed_path(middle, second, is_inverse)
            }
            Path::Alternative(left, right) => {
                let ends = [left, right].map(|own| self.add_directed_path(from, own, is_inverse));
                self.add_union(ends)
            }
            Path::ZeroOrOne(inner) => {
                let end = self.add_directed_path(from, inner, is_inverse);
                self.add_union([from, end])
            }
            Path::ZeroOrMore(inner) | Path::OneOrMore(inner) => {
                let start = self.add_way(from, Way::Stay);
                let end = self.add_directed_path(start, inner, is_inverse);
                self.include(end, start);
                if matches!(path, Path::ZeroOrMore(_)) { start } else { end }
            }
        }
    }

    /// The place of the nodes that are in either of two.
    pub(super) fn add_union(&mut self, [left, right]: [Place; 2]) -> Place {
        let union = self.add_way(left, Way::Stay);
        self.include(right, union);
        union
    }
}
