//! Reads a store's reply for the checks of its parsers.

use std::collections::HashMap;
use std::io::{self, Read};
use std::ops::ControlFlow::Continue;

use oxrdf::BlankNode;

use crate::rdf::{Item, ReplyFormat, relabel};

/// The reply's items in a form that can be compared. `None` if it is refused.
pub fn items(format: ReplyFormat, reply: impl Read, columns: &[String]) -> Option<Vec<String>> {
    let mut items = Vec::new();
    // A parser makes up a random label for a blank node that has none.
    let mut numbers = HashMap::new();
    let mut in_order_of_appearance = |node: &BlankNode| {
        let next = numbers.len() as u128;
        BlankNode::new_from_unique_id(*numbers.entry(node.clone()).or_insert(next))
    };
    let outcome = format.read(reply, "urn:base:", columns, &mut |mut item| {
        if let Item::Triple(triple) = &mut item {
            relabel(triple, &mut in_order_of_appearance);
        }
        items.push(format!("{item:?}"));
        Ok(Continue(()))
    });
    outcome.ok().map(|_| items)
}

/// A reply that arrives in the smallest pieces.
pub struct ByteByByte<'a>(pub &'a [u8]);

impl Read for ByteByByte<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (&mut self.0).take(1).read(buffer)
    }
}
