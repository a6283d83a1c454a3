//! One statement of an update: what it does, and where its parts lie in the text.

use std::ops::Range;

use indexmap::IndexSet;
use oxrdf::NamedNode;
use spargebra::GraphUpdateOperation as Operation;
use spargebra::term::GraphName;

use super::graphs::GraphUse;
use super::inspect::{Findings, inspect};
use super::names::Names;
use super::policy::Policy;
use super::source::Source;
use super::target::{Target, adds_to, removes_from};
use super::token::Token;
use super::update_outline::find_keyword;
use super::{misjudged, subjects};
use crate::error::Result;

/// The statements that transfer a graph, each with the number of operations that the parser makes
/// of it. ADD is an insertion, COPY has a DROP before that, and MOVE another after.
const TRANSFERS: [(&str, usize); 3] = [("ADD", 1), ("COPY", 2), ("MOVE", 3)];

/// What stands between two `;`. Positions are byte offsets into the update's text.
#[derive(Debug, Clone)]
pub struct Statement {
    /// Its keywords, such as `INSERT DATA` or `DELETE/INSERT`.
    pub name: String,
    /// Where it lies, without its prologue.
    pub span: Range<usize>,
    /// Where its first keyword ends.
    pub after_keyword: usize,
    /// Where each of its GRAPH keywords starts.
    pub graph_keywords: Vec<usize>,
    pub where_clause: Option<WhereClause>,
    /// Its algebra. The parser writes ADD, COPY and MOVE as simpler operations.
    pub operations: Vec<Operation>,
    /// The graph that ADD, COPY or MOVE reads, unless that is its destination too.
    pub source: Option<GraphName>,
    pub silent: bool,
}

/// The pattern of a [DELETE/INSERT](https://www.w3.org/TR/sparql11-update/#deleteInsert).
/// Positions are byte offsets into the update's text.
#[derive(Debug, Clone)]
pub struct WhereClause {
    /// Where its WHERE starts.
    pub keyword: usize,
    /// Where the statement's INSERT starts or, if it has none, its WHERE.
    pub insert_keyword: usize,
    /// Where the token before that starts. In a DELETE with an INSERT, it is the brace that closes
    /// the DELETE's template.
    pub before_insert: usize,
    /// The statement starts with WITH.
    pub has_with: bool,
    /// Why Virtuoso would get one of its expressions wrong.
    pub misjudged: Option<&'static str>,
    /// The group, with its braces.
    pub group: Range<usize>,
    /// It is the template too: `DELETE WHERE`.
    pub is_template: bool,
    /// The variables that are subjects in a template, and that the pattern may bind to literals.
    pub doubtful_subjects: Vec<Range<usize>>,
    pub graphs: GraphUse,
    /// The same data may give other solutions next time.
    pub is_volatile: bool,
    /// They may depend on the time.
    pub reads_clock: bool,
}

impl Statement {
    /// The graphs that it may change.
    pub fn targets(&self) -> IndexSet<Target> {
        let mut targets = IndexSet::new();
        for operation in &self.operations {
            targets.extend(removes_from(operation));
            targets.extend(adds_to(operation));
            if let Operation::Create { graph, .. } = operation {
                targets.insert(Target::Named(graph.clone()));
            }
        }
        targets
    }
}

/// Pairs the tokens of an update that has parsed with its operations.
pub(super) struct StatementReader<'a> {
    pub source: &'a Source<'a>,
    pub names: &'a Names<'a>,
    pub policy: &'a Policy,
    /// The length of the added declarations, by which each statement has moved in the final text.
    pub added_bytes: usize,
}

impl StatementReader<'_> {
    /// The statement whose tokens have these `indexes`. It takes its own operations from the start
    /// of `remaining`. Fails if its pattern calls something that the policy does not allow.
    pub fn read(
        &self,
        indexes: Range<usize>,
        remaining: &mut impl Iterator<Item = Operation>,
    ) -> Result<Statement> {
        let tokens = &self.source.tokens[indexes.clone()];
        let first = &tokens[0];
        let last = &tokens[tokens.len() - 1];

        let mut source = None;
        let mut operation_count = 1;
        if let Some(&(_, count)) = TRANSFERS.iter().find(|(keyword, _)| first.is(keyword)) {
            source = self.transfer_source(indexes.clone());
            // The parser drops a transfer of a graph to itself.
            operation_count = if source.is_some() { count } else { 0 };
        }
        let mut operations: Vec<_> = remaining.take(operation_count).collect();
        let where_clause = self.where_clause(indexes, &mut operations)?;

        let graph_keywords = tokens.iter().filter(|token| token.is("GRAPH"));
        Ok(Statement {
            name: statement_name(tokens),
            span: self.start(first)..self.end(last),
            after_keyword: self.end(first),
            graph_keywords: graph_keywords.map(|token| self.start(token)).collect(),
            where_clause,
            operations,
            source,
            silent: tokens.get(1).is_some_and(|token| token.is("SILENT")),
        })
    }

    /// The graph that an ADD, COPY or MOVE reads. `None` if that is its destination too.
    fn transfer_source(&self, indexes: Range<usize>) -> Option<GraphName> {
        let mut graphs = indexes.filter_map(|index| self.graph_at(index));
        let source = graphs.next();
        let destination = graphs.next();
        if source == destination { None } else { source }
    }

    /// The graph that the token at `index` names, if it is a name or DEFAULT.
    fn graph_at(&self, index: usize) -> Option<GraphName> {
        let token = &self.source.tokens[index];
        if !token.is_name() && !token.is("DEFAULT") {
            return None;
        }
        Some(match self.names.iri_at(index) {
            Some(iri) => NamedNode::new_unchecked(iri).into(),
            None => GraphName::DefaultGraph,
        })
    }

    /// Checks and describes a statement's pattern. `None` if it has no WHERE.
    fn where_clause(
        &self,
        indexes: Range<usize>,
        operations: &mut [Operation],
    ) -> Result<Option<WhereClause>> {
        let [Operation::DeleteInsert { pattern, using, .. }] = operations else { return Ok(None) };
        let tokens = &self.source.tokens[indexes.clone()];
        let Some(keyword) = find_keyword(tokens, "WHERE") else { return Ok(None) };
        let insert = find_keyword(tokens, "INSERT").unwrap_or(keyword);
        // It lies outside a statement that starts with INSERT.
        let before_insert = &self.source.tokens[(indexes.start + insert).saturating_sub(1)];

        let Findings { mut graphs, is_volatile, reads_clock, .. } = inspect(pattern, self.policy)?;
        graphs.has_own_dataset = using.is_some();
        let doubtful_subjects = subjects::possible_literals(&tokens[..keyword], pattern)
            .into_iter()
            .map(|subject| self.start(subject)..self.end(subject))
            .collect();
        Ok(Some(WhereClause {
            keyword: self.start(&tokens[keyword]),
            insert_keyword: self.start(&tokens[insert]),
            before_insert: self.start(before_insert),
            has_with: tokens[0].is("WITH"),
            misjudged: misjudged::fault_in(pattern),
            group: self.start(&tokens[keyword + 1])..self.end(&tokens[tokens.len() - 1]),
            is_template: keyword == 1,
            doubtful_subjects,
            graphs,
            is_volatile,
            reads_clock,
        }))
    }

    /// Where the token starts in the final text.
    fn start(&self, token: &Token<'_>) -> usize {
        token.start + self.added_bytes
    }

    /// Where the token ends in the final text.
    fn end(&self, token: &Token<'_>) -> usize {
        token.end() + self.added_bytes
    }
}

fn statement_name(tokens: &[Token<'_>]) -> String {
    let has = |keyword: &str| find_keyword(tokens, keyword).is_some();
    let keywords: Vec<_> = ["DELETE", "INSERT"].into_iter().filter(|word| has(word)).collect();
    match keywords.as_slice() {
        [] => tokens[0].text.to_ascii_uppercase(),
        [keyword] if has("DATA") => format!("{keyword} DATA"),
        _ => keywords.join("/"),
    }
}
