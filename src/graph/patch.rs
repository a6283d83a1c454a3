//! Statements to remove and to add, as terms and as lines of text.

use std::io::{self, Write};

use indexmap::IndexMap;
use oxrdf::Quad;

use super::ids::Ids;
use super::quads::Quads;
use crate::error::Result;
use crate::rdf::Document;

/// What a line starts with if its statement is added.
pub const ADDED: &str = "+ ";
/// What a line starts with if its statement is removed.
pub const REMOVED: &str = "- ";

/// Unlike a [`super::Delta`], it holds on to no data. No quad is in both lists.
#[derive(Debug, Clone, Default)]
pub struct Patch {
    pub removed: Vec<Quad>,
    pub added: Vec<Quad>,
}

impl Patch {
    /// Reads the lines that [`super::Delta::write_lines`] has written, and passes over any others.
    pub fn parse(text: &str) -> Result<Self> {
        Ok(Self { removed: read_marked(text, REMOVED)?, added: read_marked(text, ADDED)? })
    }

    /// What some changes come to together. Each must list only what it really changed.
    pub fn net<'a>(patches: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut is_added = IndexMap::new();
        for patch in patches {
            let removals = patch.removed.iter().map(|quad| (quad, false));
            for (quad, adds) in removals.chain(patch.added.iter().map(|quad| (quad, true))) {
                if is_added.insert(quad, adds) == Some(!adds) {
                    is_added.swap_remove(quad);
                }
            }
        }
        let mut net = Self::default();
        for (quad, is_added) in is_added {
            let list = if is_added { &mut net.added } else { &mut net.removed };
            list.push(quad.clone());
        }
        net
    }

    /// The added quads, and then the removed ones.
    pub fn changed(&self) -> impl Iterator<Item = &Quad> {
        self.added.iter().chain(&self.removed)
    }

    pub fn apply_to(&self, quads: &mut Quads) {
        for quad in &self.removed {
            quads.remove(quad.clone());
        }
        for quad in &self.added {
            quads.insert(quad.clone());
        }
    }
}

impl Quads {
    /// Writes each statement as a line of N-Quads that starts with `mark`.
    pub fn write_marked(
        &self,
        out: &mut dyn Write,
        mark: &str,
        statements: impl IntoIterator<Item = Ids>,
    ) -> io::Result<()> {
        for ids in statements {
            writeln!(out, "{mark}{} .", self.statement(ids))?;
        }
        Ok(())
    }
}

/// The lines that start with `mark`, without it.
pub fn marked_lines<'a>(text: &'a str, mark: &'a str) -> impl Iterator<Item = &'a str> {
    text.lines().filter_map(move |line| line.strip_prefix(mark))
}

/// The statements on the lines that start with `mark`. Blank nodes keep their labels.
pub fn read_marked(text: &str, mark: &str) -> Result<Vec<Quad>> {
    let mut lines = String::new();
    for line in marked_lines(text, mark) {
        lines.extend([line, "\n"]);
    }
    Document::read_saved_lines(&lines)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn patch(text: &str) -> Patch {
        let line = |word: &str| format!("{} <urn:s> <urn:p> _:{} .\n", &word[..1], &word[1..]);
        Patch::parse(&text.split(' ').map(line).collect::<String>()).unwrap()
    }

    #[test]
    fn what_a_later_change_takes_back_is_not_in_the_net() {
        let net = Patch::net(&[patch("+a +b -c -d"), patch("-a +c"), patch("+a -b")]);
        let expected = patch("+a -d");
        assert_eq!((net.added, net.removed), (expected.added, expected.removed));
    }
}
