//! The orders in which quads are kept.

use super::ids::{GRAPH, Id, Ids, OBJECT, PREDICATE, SUBJECT};

/// A quad's ids as one number, which sorts as the quad does in some [`Order`].
pub type Key = u128;

/// An order of subject, predicate and object. The graph comes last, so the copies of a triple that
/// several graphs hold are adjacent, which makes their union cheap.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Order {
    Spo,
    Pos,
    Osp,
}

impl Order {
    /// An array with an item for each order has them in this sequence.
    pub const ALL: [Self; 3] = [Self::Spo, Self::Pos, Self::Osp];

    /// The order in which the pattern's bound positions come first.
    #[inline]
    pub fn of([subject, predicate, object, _]: [Option<Id>; 4]) -> Self {
        match (subject, predicate, object) {
            (_, None, Some(_)) => Self::Osp,
            (None, Some(_), _) => Self::Pos,
            _ => Self::Spo,
        }
    }

    #[inline]
    pub fn positions(self) -> [usize; 3] {
        match self {
            Self::Spo => [SUBJECT, PREDICATE, OBJECT],
            Self::Pos => [PREDICATE, OBJECT, SUBJECT],
            Self::Osp => [OBJECT, SUBJECT, PREDICATE],
        }
    }

    #[inline]
    pub fn key(self, ids: Ids) -> Key {
        let [first, second, third] = self.positions().map(|position| Key::from(ids[position]));
        first << 96 | second << 64 | third << 32 | Key::from(ids[GRAPH])
    }

    /// The quad that has this key.
    #[inline]
    pub fn ids(self, key: Key) -> Ids {
        let [first, second, third, graph] = [96, 64, 32, 0].map(|shift| (key >> shift) as Id);
        match self {
            Self::Spo => [first, second, third, graph],
            Self::Pos => [third, first, second, graph],
            Self::Osp => [second, third, first, graph],
        }
    }
}
