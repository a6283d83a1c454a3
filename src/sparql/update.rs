//! The guard for [updates](https://www.w3.org/TR/sparql11-update/).

use oxrdf::NamedNode;
use spargebra::GraphUpdateOperation as Operation;

use super::edit::Edits;
use super::lexer::tokenize;
use super::names::Names;
use super::policy::Policy;
use super::printer::escaped_iri;
use super::source::Source;
use super::statement::{Statement, StatementReader};
use super::target::{Target, removes_from};
use super::{parse, screen, update_outline};
use crate::error::{Code, Remedy, Result};

/// An update whose patterns reach nothing that its dataset's [`Policy`] forbids. The URLs that it
/// loads are not checked here, but by the `Writer`.
#[derive(Debug, Clone)]
pub struct CheckedUpdate {
    text: String,
    pub statements: Vec<Statement>,
    pub base: Option<oxiri::Iri<String>>,
    /// The declarations that were missing.
    pub added_prefixes: Vec<String>,
}

impl CheckedUpdate {
    /// Checks an update. It needs a deep stack: call it through `cpu::run`.
    pub fn new(text: &str, policy: &Policy) -> Result<Self> {
        let source = tokenize(text)?;
        refuse_queries(&source)?;
        let names = screen::check(&source, policy)?;
        let update = parse::update(&source, &names)?;
        let added_prefixes = names.added_declarations();
        if let Some(text) = without_later_prologues(&source, &names)? {
            return Ok(Self { added_prefixes, ..Self::new(&text, policy)? });
        }

        let text = names.repair(&source);
        let added_bytes = text.len() - source.text.len();
        let reader = StatementReader { source: &source, names: &names, policy, added_bytes };
        let mut operations = update.operations.into_iter();
        let mut statements = Vec::new();
        for indexes in update_outline::statements(&source) {
            statements.push(reader.read(indexes, &mut operations)?);
        }
        Ok(Self { text, statements, base: update.base_iri, added_prefixes })
    }

    /// The text to send: as it was given, with missing prefixes declared.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The update that its first `count` statements make. `count` must be at least 1.
    pub fn first_statements(&self, count: usize) -> Self {
        let end = self.statements[count - 1].span.end;
        Self {
            text: self.text[..end].to_owned(),
            statements: self.statements[..count].to_vec(),
            base: self.base.clone(),
            added_prefixes: Vec::new(),
        }
    }

    pub fn operations(&self) -> impl Iterator<Item = &Operation> {
        self.statements.iter().flat_map(|statement| &statement.operations)
    }

    pub fn deletes_from_default(&self) -> bool {
        self.operations().any(|operation| removes_from(operation).contains(&Target::Default))
    }

    /// The IRIs that it loads.
    pub fn loads(&self) -> impl Iterator<Item = &NamedNode> {
        self.operations().filter_map(|operation| match operation {
            Operation::Load { source, .. } => Some(source),
            _ => None,
        })
    }
}

fn refuse_queries(source: &Source<'_>) -> Result<()> {
    if let Some(keyword) = source.first_keyword()
        && keyword.is_any(&["SELECT", "ASK", "CONSTRUCT", "DESCRIBE"])
    {
        let message = "this is a query, not an update";
        let error = Code::WrongQueryForm.error(message, "Send it as a query.");
        return Err(error.with_remedy(Remedy::Query));
    }
    Ok(())
}

/// The update's text with no prologue after a `;`, and with every name written out. `None` if it
/// has no such prologue. The grammar allows one, but Oxigraph does not.
fn without_later_prologues(source: &Source<'_>, names: &Names<'_>) -> Result<Option<String>> {
    let later_prologues = update_outline::later_prologues(source);
    if !later_prologues.contains(&true) {
        return Ok(None);
    }
    let calls_iri = source.tokens.iter().any(|token| token.is_any(&["IRI", "URI"]));
    let mut edits = Edits::default();
    for (index, token) in source.tokens.iter().enumerate() {
        if later_prologues[index] {
            if calls_iri && token.is("BASE") {
                let what = "a BASE after `;` cannot be used together with IRI()";
                let hint = "Declare BASE once, at the start.";
                return Err(source.error(Code::Unsupported, token.start, what, hint));
            }
            edits.replace(token.span(), "");
        } else if let Some(iri) = names.iri_at(index) {
            edits.replace(token.span(), escaped_iri(&NamedNode::new_unchecked(iri)));
        }
    }
    Ok(Some(edits.apply(source.text)))
}
