//! The guard for [updates](https://www.w3.org/TR/sparql11-update/).

use std::ops::Range;

use oxrdf::NamedNode;
use spargebra::GraphUpdateOperation as Operation;
use spargebra::algebra::GraphTarget;
use spargebra::term::{GraphName, GraphNamePattern};

use super::guard::{inspect, screened};
use super::lexer::{Kind, Token, tokenize};
use super::names::Names;
use super::policy::Policy;
use super::source::Source;
use super::{parse, screen};
use crate::error::{Code, Result};

/// An update whose patterns reach nothing that its dataset's [`Policy`] forbids. Its LOADs are the router's to check.
#[derive(Debug)]
pub struct CheckedUpdate {
    text: String,
    pub statements: Vec<Statement>,
    pub base: Option<oxiri::Iri<String>>,
    pub added_prefixes: Vec<String>,
}

/// What stands between two `;`.
#[derive(Debug)]
pub struct Statement {
    /// Where it lies in the text, without its prologue.
    pub span: Range<usize>,
    /// The parser writes ADD, COPY and MOVE as simpler operations.
    pub operations: Vec<Operation>,
    /// The named graph that ADD, COPY or MOVE reads.
    pub source: Option<NamedNode>,
    pub silent: bool,
}

impl CheckedUpdate {
    /// Needs a deep stack: call it through `cpu::run`.
    pub fn new(text: &str, policy: &Policy) -> Result<Self> {
        let source = tokenize(text)?;
        if let Some(first) = source.tokens.iter().find(|token| screen::ends_prologue(token))
            && first.is_any(&["SELECT", "ASK", "CONSTRUCT", "DESCRIBE"])
        {
            return Err(Code::WrongQueryForm.error("this is a query, not an update", "Call sparql_query."));
        }
        let names = screened(&source, policy)?;
        let mut update = parse::update(&source, &names)?;
        for operation in &mut update.operations {
            if let Operation::DeleteInsert { pattern, .. } = operation {
                inspect(pattern, policy)?;
            }
        }
        let text = names.repair(&source);
        let shift = text.len() - source.text.len();
        let mut operations = update.operations.into_iter();
        let statements =
            split(&source).map(|tokens| statement(&source, &names, tokens, shift, &mut operations)).collect();
        Ok(Self { text, statements, base: update.base_iri, added_prefixes: names.declarations_added() })
    }

    /// The text to send: as it was given, with missing prefixes declared.
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn operations(&self) -> impl Iterator<Item = &Operation> {
        self.statements.iter().flat_map(|statement| &statement.operations)
    }

    pub fn deletes_from_default(&self) -> bool {
        self.operations().any(|operation| match operation {
            Operation::DeleteData { data } => data.iter().any(|quad| quad.graph_name == GraphName::DefaultGraph),
            Operation::DeleteInsert { delete, .. } => {
                delete.iter().any(|quad| quad.graph_name == GraphNamePattern::DefaultGraph)
            }
            Operation::Clear { graph, .. } | Operation::Drop { graph, .. } => *graph == GraphTarget::DefaultGraph,
            _ => false,
        })
    }

    /// The graphs that ADD, COPY and MOVE read and that must be there beforehand, since no earlier statement can fill them.
    pub fn required_graphs(&self) -> impl Iterator<Item = &NamedNode> {
        let fills = |operation: &Operation| match operation {
            Operation::InsertData { .. } | Operation::Load { .. } | Operation::Create { .. } => true,
            Operation::DeleteInsert { insert, .. } => !insert.is_empty(),
            _ => false,
        };
        let first_filling = self.statements.iter().position(|statement| statement.operations.iter().any(fills));
        let early = self.statements.iter().take(first_filling.map_or(0, |index| index + 1));
        early.filter(|statement| !statement.silent).filter_map(|statement| statement.source.as_ref())
    }

    /// The IRIs that it loads.
    pub fn loads(&self) -> impl Iterator<Item = &NamedNode> {
        self.operations().filter_map(|operation| match operation {
            Operation::Load { source, .. } => Some(source),
            _ => None,
        })
    }
}

/// Each statement's tokens, by index.
fn split(source: &Source<'_>) -> impl Iterator<Item = Range<usize>> {
    let (mut statements, mut start, mut depth) = (Vec::new(), None, 0_usize);
    for (index, token) in source.tokens.iter().enumerate() {
        depth = token.nest(depth);
        if depth == 0 && token.is(";") {
            statements.extend(start.take().map(|start| start..index));
        } else if screen::ends_prologue(token) {
            start.get_or_insert(index);
        }
    }
    statements.into_iter().chain(start.map(|start| start..source.tokens.len()))
}

fn statement(
    source: &Source<'_>,
    names: &Names<'_>,
    range: Range<usize>,
    shift: usize,
    operations: &mut impl Iterator<Item = Operation>,
) -> Statement {
    let tokens = &source.tokens[range.clone()];
    let transfers = ["ADD", "COPY", "MOVE"].iter().position(|keyword| tokens[0].is(keyword));
    let is_graph = |token: &Token<'_>| matches!(token.kind, Kind::Iri | Kind::PrefixedName) || token.is("DEFAULT");
    let mut graphs = range.filter(|&index| is_graph(&source.tokens[index])).map(|index| names.get(index));
    let (from, to) = (graphs.next().flatten(), graphs.next().flatten());
    // ADD is an insertion, COPY has a DROP before that, and MOVE another after.
    let count = transfers.map_or(1, |extra| if from == to { 0 } else { 1 + extra });
    Statement {
        span: tokens[0].start + shift..tokens[tokens.len() - 1].end() + shift,
        operations: operations.take(count).collect(),
        source: transfers.and(from).filter(|_| count > 0).map(NamedNode::new_unchecked),
        silent: tokens.get(1).is_some_and(|token| token.is("SILENT")),
    }
}
