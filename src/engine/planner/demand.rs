//! What can be left undone where only the distinct values of some slots are wanted, as under
//! DISTINCT, ASK and EXISTS.

use crate::engine::logical::{Operation, Part};
use crate::engine::slot::{Slot, Slots};

/// Leaves out each OPTIONAL and BIND whose values nothing uses. The input may bind `bound`.
pub fn drop_unused(parts: &mut Vec<&Part>, bound: &Slots, wanted: &Slots) {
    let mut used = wanted.clone();
    for position in (0..parts.len()).rev() {
        let part = parts[position];
        let is_bound_before = |slot: &Slot| {
            bound.contains(slot)
                || parts[..position].iter().any(|earlier| earlier.possible.contains(slot))
        };
        let keeps_every_row = match &part.operation {
            Operation::Optional(_) => true,
            Operation::Bind(slot, _) => !is_bound_before(slot),
            _ => false,
        };
        if keeps_every_row && part.possible.is_disjoint(&used) {
            parts.remove(position);
        } else {
            used.extend(part.slots());
        }
    }
}

/// Whether a part multiplies the rows by values that nothing uses, so that one match is enough.
pub fn is_test(part: &Part, later: &[&Part], certain: &Slots, wanted: &Slots) -> bool {
    if matches!(part.operation, Operation::Bind(..) | Operation::Exists(..)) {
        return false;
    }
    let is_used = |slot: &Slot| {
        wanted.contains(slot)
            || later.iter().any(|part| part.possible.contains(slot) || part.reads.contains(slot))
    };
    !part.possible.is_subset(certain) && !part.possible.difference(certain).any(is_used)
}
