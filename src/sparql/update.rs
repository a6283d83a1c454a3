//! The guard for [updates](https://www.w3.org/TR/sparql11-update/).

use std::ops::Range;

use indexmap::IndexSet;
use oxrdf::{NamedNode, Variable};
use spargebra::GraphUpdateOperation as Operation;
use spargebra::algebra::GraphTarget;
use spargebra::term::{GraphName, GraphNamePattern};

use super::edit::Edits;
use super::graphs::GraphUse;
use super::guard::{inspect, screened};
use super::lexer::{Token, tokenize};
use super::names::Names;
use super::policy::Policy;
use super::source::Source;
use super::statements::{self, find_keyword};
use super::{misjudged, parse, printer, screen, subjects};
use crate::error::Remedy;
use crate::error::{Code, Result};

/// An update whose patterns reach nothing that its dataset's [`Policy`] forbids. Its LOADs are the
/// router's to check.
#[derive(Debug, Clone)]
pub struct CheckedUpdate {
    text: String,
    pub statements: Vec<Statement>,
    pub base: Option<oxiri::Iri<String>>,
    pub added_prefixes: Vec<String>,
}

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
    /// The parser writes ADD, COPY and MOVE as simpler operations.
    pub operations: Vec<Operation>,
    /// The graph that ADD, COPY or MOVE reads, unless that is its destination too.
    pub source: Option<GraphName>,
    pub silent: bool,
}

#[derive(Debug, Clone)]
pub struct WhereClause {
    pub keyword: usize,
    /// Where the statement's INSERT starts or, if it has none, its WHERE.
    pub insert_keyword: usize,
    /// Where the token before that starts: in a DELETE with an INSERT, the brace that closes its
    /// template.
    pub before_insert: usize,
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
}

/// A graph, or several, that an operation changes.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Target {
    Default,
    Named(NamedNode),
    Variable(Variable),
    AllNamed,
    All,
}

impl CheckedUpdate {
    /// Needs a deep stack: call it through `cpu::run`.
    pub fn new(text: &str, policy: &Policy) -> Result<Self> {
        let source = tokenize(text)?;
        if let Some(first) = source.tokens.iter().find(|token| screen::ends_prologue(token))
            && first.is_any(&["SELECT", "ASK", "CONSTRUCT", "DESCRIBE"])
        {
            return Err(Code::WrongQueryForm
                .error("this is a query, not an update", "Send it as a query.")
                .with_remedy(Remedy::Query));
        }
        let names = screened(&source, policy)?;
        let update = parse::update(&source, &names)?;
        let added_prefixes = names.declarations_added();
        if let Some(text) = with_one_prologue(&source, &names)? {
            return Ok(Self { added_prefixes, ..Self::new(&text, policy)? });
        }
        let text = names.repair(&source);
        let reader = Reader {
            source: &source,
            names: &names,
            policy,
            shift: text.len() - source.text.len(),
        };
        let mut operations = update.operations.into_iter();
        let statements = statements::split(&source)
            .into_iter()
            .map(|tokens| reader.statement(tokens, &mut operations));
        Ok(Self {
            statements: statements.collect::<Result<_>>()?,
            text,
            base: update.base_iri,
            added_prefixes,
        })
    }

    /// The text to send: as it was given, with missing prefixes declared.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The update that its first `count` statements make, of which there is at least one.
    pub fn first_statements(&self, count: usize) -> Self {
        Self {
            text: self.text[..self.statements[count - 1].span.end].to_owned(),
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

/// The graphs to which an operation may add triples.
pub fn adds_to(operation: &Operation) -> IndexSet<Target> {
    match operation {
        Operation::InsertData { data } => {
            data.iter().map(|quad| Target::from(&quad.graph_name)).collect()
        }
        Operation::DeleteInsert { insert, .. } => {
            insert.iter().map(|quad| Target::from(&quad.graph_name)).collect()
        }
        Operation::Load { destination, .. } => [destination.into()].into(),
        _ => IndexSet::new(),
    }
}

/// The graphs from which an operation may remove triples.
pub fn removes_from(operation: &Operation) -> IndexSet<Target> {
    match operation {
        Operation::DeleteData { data } => {
            data.iter().map(|quad| Target::from(&quad.graph_name)).collect()
        }
        Operation::DeleteInsert { delete, .. } => {
            delete.iter().map(|quad| Target::from(&quad.graph_name)).collect()
        }
        Operation::Clear { graph, .. } | Operation::Drop { graph, .. } => [match graph {
            GraphTarget::NamedNode(iri) => Target::Named(iri.clone()),
            GraphTarget::DefaultGraph => Target::Default,
            GraphTarget::NamedGraphs => Target::AllNamed,
            GraphTarget::AllGraphs => Target::All,
        }]
        .into(),
        _ => IndexSet::new(),
    }
}

impl Target {
    /// Whether `graph` is or may be among them.
    pub fn may_be(&self, graph: &NamedNode) -> bool {
        match self {
            Self::Default => false,
            Self::Named(iri) => iri == graph,
            Self::Variable(_) | Self::AllNamed | Self::All => true,
        }
    }
}

impl From<&GraphName> for Target {
    fn from(name: &GraphName) -> Self {
        match name {
            GraphName::NamedNode(iri) => Self::Named(iri.clone()),
            GraphName::DefaultGraph => Self::Default,
        }
    }
}

impl From<&GraphNamePattern> for Target {
    fn from(name: &GraphNamePattern) -> Self {
        match name {
            GraphNamePattern::NamedNode(iri) => Self::Named(iri.clone()),
            GraphNamePattern::DefaultGraph => Self::Default,
            GraphNamePattern::Variable(variable) => Self::Variable(variable.clone()),
        }
    }
}

impl std::fmt::Display for Target {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Default => f.write_str("DEFAULT"),
            Self::Named(iri) => f.write_str(iri.as_str()),
            Self::Variable(variable) => variable.fmt(f),
            Self::AllNamed => f.write_str("NAMED"),
            Self::All => f.write_str("ALL"),
        }
    }
}

/// If the update has a prologue after a `;`, its text without that, and with every name written
/// out. The grammar allows such a prologue, but Oxigraph does not.
fn with_one_prologue(source: &Source<'_>, names: &Names<'_>) -> Result<Option<String>> {
    let later = statements::later_prologues(source);
    if !later.contains(&true) {
        return Ok(None);
    }
    let later_base =
        source.tokens.iter().zip(&later).find(|(token, is_later)| **is_later && token.is("BASE"));
    if let Some((base, _)) = later_base
        && source.tokens.iter().any(|token| token.is_any(&["IRI", "URI"]))
    {
        let what = "a BASE after `;` cannot be used together with IRI()";
        return Err(source.error(
            Code::Unsupported,
            base.start,
            what,
            "Declare BASE once, at the start.",
        ));
    }
    let mut edits = Edits::default();
    for (index, token) in source.tokens.iter().enumerate() {
        if later[index] {
            edits.replace(token.start..token.end(), "");
        } else if let Some(iri) = names.get(index) {
            edits.replace(
                token.start..token.end(),
                printer::escaped(&NamedNode::new_unchecked(iri)),
            );
        }
    }
    Ok(Some(edits.apply(source.text)))
}

struct Reader<'a> {
    source: &'a Source<'a>,
    names: &'a Names<'a>,
    policy: &'a Policy,
    /// The bytes of the declarations that were added in front.
    shift: usize,
}

impl Reader<'_> {
    fn statement(
        &self,
        range: Range<usize>,
        operations: &mut impl Iterator<Item = Operation>,
    ) -> Result<Statement> {
        let tokens = &self.source.tokens[range.clone()];
        let transfers = ["ADD", "COPY", "MOVE"].iter().position(|keyword| tokens[0].is(keyword));
        let is_graph = |token: &Token<'_>| token.is_name() || token.is("DEFAULT");
        let mut graphs =
            range.clone().filter(|index| is_graph(&self.source.tokens[*index])).map(|index| {
                self.names
                    .get(index)
                    .map_or(GraphName::DefaultGraph, |iri| NamedNode::new_unchecked(iri).into())
            });
        let from = graphs.next();
        let is_transfer = transfers.is_some() && from != graphs.next();
        // ADD is an insertion, COPY has a DROP before that, and MOVE another after.
        let count = transfers.map_or(1, |extra| if is_transfer { 1 + extra } else { 0 });
        let mut operations: Vec<_> = operations.take(count).collect();
        let end = tokens[tokens.len() - 1].end() + self.shift;
        let mut where_clause = None;
        if let (Some(keyword), [Operation::DeleteInsert { pattern, using, .. }]) =
            (find_keyword(self.source, &range, "WHERE"), operations.as_mut_slice())
        {
            let subjects =
                subjects::possible_literals(&self.source.tokens[range.start..keyword], pattern);
            let insert = find_keyword(self.source, &range, "INSERT").unwrap_or(keyword);
            where_clause = Some(WhereClause {
                doubtful_subjects: subjects
                    .iter()
                    .map(|at| at.start + self.shift..at.end + self.shift)
                    .collect(),
                keyword: self.source.tokens[keyword].start + self.shift,
                insert_keyword: self.source.tokens[insert].start + self.shift,
                before_insert: self.source.tokens[insert.saturating_sub(1)].start + self.shift,
                has_with: tokens[0].is("WITH"),
                misjudged: misjudged::fault_in(pattern),
                group: self.source.tokens[keyword + 1].start + self.shift..end,
                is_template: keyword == range.start + 1,
                graphs: GraphUse {
                    has_own_dataset: using.is_some(),
                    ..inspect(pattern, self.policy)?.graphs
                },
            });
        }
        Ok(Statement {
            name: self.name(&range),
            span: tokens[0].start + self.shift..end,
            after_keyword: tokens[0].end() + self.shift,
            graph_keywords: tokens
                .iter()
                .filter(|token| token.is("GRAPH"))
                .map(|token| token.start + self.shift)
                .collect(),
            where_clause,
            operations,
            source: if is_transfer { from } else { None },
            silent: tokens.get(1).is_some_and(|token| token.is("SILENT")),
        })
    }

    fn name(&self, range: &Range<usize>) -> String {
        let has = |keyword: &&str| find_keyword(self.source, range, keyword).is_some();
        let keywords: Vec<_> = ["DELETE", "INSERT"].into_iter().filter(has).collect();
        match keywords.as_slice() {
            [] => self.source.tokens[range.start].text.to_ascii_uppercase(),
            [keyword] if has(&"DATA") => format!("{keyword} DATA"),
            _ => keywords.join("/"),
        }
    }
}
