//! What it takes to revert a change, and the revert itself. Everything here blocks.
//!
//! A change's imprint has its statements, and fingerprints of the data around them as the change
//! left it. If the fingerprints still hold, the revert undoes nobody else's work.

mod molecule;
mod obstacle;
mod revert;
mod shape;
mod slot;

use std::io::{self, Write};

use indexmap::IndexSet;
use itertools::Itertools;
use oxrdf::Quad;

use crate::dataset::copy::{Needs, Transition};
use crate::error::{Error, Result};
use crate::graph::{ADDED, Delta, Ids, Quads, REMOVED, marked_lines, read_marked};
use crate::rdf::blank_nodes;
use crate::store::Counts;
use molecule::{Molecules, Twins};
pub use obstacle::obstacle;
pub use revert::{Force, to_change};
use slot::Slot;

const CONTEXT: &str = "~ ";
const DOUBTFUL: &str = "? ";
const FINGERPRINT: &str = "# ";

/// The statements that an imprint is about, as terms or as ids.
#[derive(Default)]
struct Statements<T> {
    added: Vec<T>,
    removed: Vec<T>,
    /// On a remote store: those that stay, of the molecules that the change touches.
    context: Vec<T>,
    /// See [`Transition::doubtful`].
    doubtful: Vec<T>,
}

/// The imprint of a change that is about to be made.
pub struct Imprint {
    /// It has a term for each id of the statements.
    terms: Quads,
    statements: Statements<Ids>,
    fingerprints: Vec<u64>,
}

/// An imprint as a history has kept it.
pub struct Undo {
    statements: Statements<Quad>,
    fingerprints: Vec<u64>,
}

/// The data around a change.
struct Scene {
    slots: Vec<Slot>,
    /// Empty for data in this process, whose blank nodes are known by their labels.
    molecules: Molecules,
    twins: Twins,
}

impl Imprint {
    /// The imprint of a change to data in this process.
    pub fn of_delta(delta: &Delta) -> Self {
        let mut imprint = Self::without_fingerprints(delta);
        imprint.take_fingerprints(&Needs::default());
        imprint
    }

    /// The imprint of a change to a part of a remote store.
    pub fn of_transition(transition: Transition, needs: &Needs) -> Self {
        let mut imprint = Self::without_fingerprints(&transition.delta);
        let Self { terms, statements, .. } = &mut imprint;
        statements.doubtful = intern(&transition.doubtful, terms);
        statements.context = molecule::context(&transition.delta, needs);
        imprint.take_fingerprints(needs);
        imprint
    }

    /// It lists the change, and cannot revert it.
    pub fn without_fingerprints(delta: &Delta) -> Self {
        let Delta { quads, added, removed } = delta;
        let statements =
            Statements { added: added.clone(), removed: removed.clone(), ..Statements::default() };
        Self { terms: quads.clone(), statements, fingerprints: Vec::new() }
    }

    fn take_fingerprints(&mut self, needs: &Needs) {
        self.fingerprints = Scene::of(&self.statements, &self.terms, needs).fingerprints();
    }

    pub fn counts(&self) -> Counts {
        Counts { added: self.statements.added.len(), removed: self.statements.removed.len() }
    }

    pub fn has_blank_nodes(&self) -> bool {
        let Statements { added, removed, .. } = &self.statements;
        let mut quads = added.iter().chain(removed).filter_map(|ids| self.terms.quad(*ids));
        quads.any(|quad| {
            quad.graph_name.is_blank_node() || !blank_nodes(quad.as_ref().into()).is_empty()
        })
    }

    pub fn to_delta(&self) -> Delta {
        let Statements { added, removed, .. } = &self.statements;
        Delta { quads: self.terms.clone(), added: added.clone(), removed: removed.clone() }
    }

    /// Writes the lines that [`Undo::parse`] reads.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let Statements { added, removed, context, doubtful } = &self.statements;
        for (mark, list) in
            [(ADDED, added), (REMOVED, removed), (CONTEXT, context), (DOUBTFUL, doubtful)]
        {
            self.terms.write_marked(out, mark, list.iter().copied())?;
        }
        for fingerprint in &self.fingerprints {
            writeln!(out, "{FINGERPRINT}{fingerprint:x}")?;
        }
        Ok(())
    }

    pub fn to_undo(&self) -> Undo {
        let quads = |list: &[Ids]| list.iter().filter_map(|ids| self.terms.quad(*ids)).collect();
        Undo { statements: self.statements.map(quads), fingerprints: self.fingerprints.clone() }
    }
}

impl Undo {
    pub fn parse(text: &str) -> Result<Self> {
        let statements = Statements {
            added: read_marked(text, ADDED)?,
            removed: read_marked(text, REMOVED)?,
            context: read_marked(text, CONTEXT)?,
            doubtful: read_marked(text, DOUBTFUL)?,
        };
        let fingerprints = marked_lines(text, FINGERPRINT).map(|hex| u64::from_str_radix(hex, 16));
        Ok(Self { statements, fingerprints: fingerprints.try_collect().map_err(Error::internal)? })
    }

    /// Whether the data is as the change was expected to leave it.
    pub fn holds_in(&self, mut data: Quads, needs: &Needs) -> bool {
        let statements = self.statements.map(|quads| intern(quads, &mut data));
        Scene::of(&statements, &data, needs).fingerprints() == self.fingerprints
    }
}

impl<T> Statements<T> {
    fn map<U>(&self, mut convert: impl FnMut(&[T]) -> Vec<U>) -> Statements<U> {
        Statements {
            added: convert(&self.added),
            removed: convert(&self.removed),
            context: convert(&self.context),
            doubtful: convert(&self.doubtful),
        }
    }
}

fn intern(quads: &[Quad], terms: &mut Quads) -> Vec<Ids> {
    quads.iter().map(|quad| terms.intern_quad(quad.clone())).collect()
}

impl Scene {
    /// Its order depends only on that of the statements.
    fn of(statements: &Statements<Ids>, data: &Quads, needs: &Needs) -> Self {
        let Statements { added, removed, context, doubtful } = statements;
        let has_slot =
            |[subject, ..]: &&Ids| !needs.is_partial() || data.term(*subject).is_named_node();
        let with_slot = added.iter().chain(removed).chain(doubtful).filter(has_slot);
        let keys: IndexSet<_> = with_slot.map(|ids| Slot::key_of(*ids)).collect();
        let slots = keys.into_iter().map(|key| Slot::read(key, data, needs)).collect();
        let mut molecules = Molecules::default();
        if needs.is_partial() {
            molecules.after = molecule::split(added.iter().chain(context), data);
            molecules.before = molecule::split(removed.iter().chain(context), data);
        }
        Self { slots, twins: Twins::find(&molecules, data, needs), molecules }
    }

    /// One for each slot, and then for each molecule the number of those that are just like it.
    fn fingerprints(&self) -> Vec<u64> {
        let twins = self.molecules.iter().map(|molecule| self.twins.of(molecule).len() as u64);
        self.slots.iter().map(|slot| slot.fingerprint).chain(twins).collect()
    }
}
