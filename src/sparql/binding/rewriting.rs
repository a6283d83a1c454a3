//! The changes to one request, token by token.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use super::value::Binding;
use crate::sparql::edit::Edits;
use crate::sparql::source::Source;

pub struct Rewriting<'a> {
    pub source: &'a Source<'a>,
    bindings: &'a HashMap<&'a str, Binding>,
    /// The new texts of tokens, by their indexes. A later one takes the place of an earlier.
    replacements: BTreeMap<usize, String>,
    made_up_variables: usize,
}

impl<'a> Rewriting<'a> {
    pub fn new(source: &'a Source<'a>, bindings: &'a HashMap<&'a str, Binding>) -> Self {
        Self { source, bindings, replacements: BTreeMap::new(), made_up_variables: 0 }
    }

    /// `None` unless the token at `index` is a parameter.
    pub fn binding_at(&self, index: usize) -> Option<&'a Binding> {
        self.bindings.get(self.source.tokens.get(index)?.variable_name()?)
    }

    /// Whether the token at `index` is a parameter that has a value.
    pub fn is_given(&self, index: usize) -> bool {
        self.binding_at(index).is_some_and(|binding| *binding != Binding::LeftOut)
    }

    /// The value of the parameter at `index`, as SPARQL. `None` if it has none.
    pub fn term_at(&self, index: usize) -> Option<String> {
        self.binding_at(index)?.spelling()
    }

    /// The spaces keep the text from running into a token beside it.
    pub fn replace(&mut self, index: usize, text: &str) {
        self.replacements.insert(index, format!(" {text} "));
    }

    pub fn remove(&mut self, indexes: Range<usize>) {
        for index in indexes {
            self.replacements.insert(index, " ".to_owned());
        }
    }

    /// A variable that the request does not have, named after the parameter at `index`.
    pub fn new_variable(&mut self, index: usize) -> String {
        let parameter = self.source.tokens[index].variable_name().unwrap_or_default();
        loop {
            self.made_up_variables += 1;
            let name = format!("{parameter}_{}", self.made_up_variables);
            if !self.source.text.contains(&name) {
                return format!("?{name}");
            }
        }
    }

    pub fn finish(self) -> String {
        let mut edits = Edits::default();
        for (index, text) in self.replacements {
            edits.replace(self.source.tokens[index].span(), text);
        }
        edits.apply(self.source.text)
    }
}
