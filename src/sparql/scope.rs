//! What the [protocol](https://www.w3.org/TR/sparql11-protocol/#dataset) says of a request beside
//! its text. It is written into the text, so that the guard and every store see it.

use oxrdf::NamedNode;

use super::edit::Edits;
use super::lexer::tokenize;
use super::source::Source;
use super::token::{Token, TokenKind};
use super::update_outline::{find_keyword, statements};
use crate::error::{Code, Result};
use crate::rdf::has_scheme;

/// What may follow a DESCRIBE that has no pattern.
const MODIFIERS: [&str; 6] = ["GROUP", "HAVING", "ORDER", "LIMIT", "OFFSET", "VALUES"];

/// The graphs that a request runs on, and the base of its relative IRIs. All are valid IRIs.
#[derive(Debug, Clone, Default)]
pub struct Scope {
    pub base: Option<NamedNode>,
    pub default_graphs: Vec<NamedNode>,
    pub named_graphs: Vec<NamedNode>,
}

impl Scope {
    pub fn is_empty(&self) -> bool {
        self.base.is_none() && !self.has_graphs()
    }

    /// The query with these graphs in the place of its own FROM clauses.
    pub fn put_into_query(&self, query: &str) -> Result<String> {
        if !self.may_change(query) {
            return Ok(query.to_owned());
        }
        let source = tokenize(query)?;
        let mut edits = self.base_declaration(&source);
        if self.has_graphs()
            && let Some(index) = place_of_dataset_clauses(&source)
        {
            let at = source.tokens[index - 1].end();
            edits.insert(at, self.clauses("FROM"));
            for token in own_dataset_clauses(&source.tokens[index..]) {
                edits.replace(token.span(), "");
            }
        }
        Ok(edits.apply(query))
    }

    /// The update with these graphs as the USING of each pattern. Fails if it names its own.
    pub fn put_into_update(&self, update: &str) -> Result<String> {
        if !self.may_change(update) {
            return Ok(update.to_owned());
        }
        let source = tokenize(update)?;
        let mut edits = self.base_declaration(&source);
        if self.has_graphs() {
            for indexes in statements(&source) {
                self.add_using(&source, &source.tokens[indexes], &mut edits)?;
            }
        }
        Ok(edits.apply(update))
    }

    fn add_using(
        &self,
        source: &Source<'_>,
        statement: &[Token<'_>],
        edits: &mut Edits,
    ) -> Result<()> {
        if let Some(index) = find_keyword(statement, "WITH").or(find_keyword(statement, "USING")) {
            let what = "the request names graphs in its parameters too";
            let hint =
                "Leave out `using-graph-uri` and `using-named-graph-uri`, or USING and WITH.";
            return Err(source.error(Code::InvalidArgument, statement[index].start, what, hint));
        }
        let Some(index) = find_keyword(statement, "WHERE") else { return Ok(()) };
        let keyword = &statement[index];
        // `DELETE WHERE` takes no USING, so it is written out with its pattern as the template.
        if index == 1
            && let Some(last) = statement.last()
        {
            edits.insert(keyword.start, &source.text[keyword.end()..last.end()]);
        }
        edits.insert(keyword.start, self.clauses("USING"));
        Ok(())
    }

    /// A quick look, which spares most requests the lexer. A text has no relative IRI if a scheme
    /// follows each `<`.
    fn may_change(&self, text: &str) -> bool {
        self.has_graphs() || !text.split('<').skip(1).all(has_scheme)
    }

    fn has_graphs(&self) -> bool {
        !self.default_graphs.is_empty() || !self.named_graphs.is_empty()
    }

    /// They take no line of their own, so that the line numbers of errors still hold.
    fn clauses(&self, keyword: &str) -> String {
        let default = self.default_graphs.iter().map(|graph| format!("{keyword} {graph} "));
        let named = self.named_graphs.iter().map(|graph| format!("{keyword} NAMED {graph} "));
        format!(" {}", default.chain(named).collect::<String>())
    }

    /// The base is declared only where it is needed, so that any other text is sent as it came.
    fn base_declaration(&self, source: &Source<'_>) -> Edits {
        let is_relative =
            |token: &Token<'_>| token.kind == TokenKind::Iri && !has_scheme(&token.text[1..]);
        let mut edits = Edits::default();
        if let Some(base) = &self.base
            && source.tokens.iter().any(is_relative)
            && !source.tokens.iter().any(|token| token.is("BASE"))
        {
            edits.insert(source.tokens[0].start, format!("BASE {base} "));
        }
        edits
    }
}

/// The index of the token at which a query's FROM clauses start, or would. `None` if the text has
/// no keyword, which the guard will report.
fn place_of_dataset_clauses(source: &Source<'_>) -> Option<usize> {
    let keyword = source.first_keyword()?;
    let start = source.tokens.iter().position(|token| token.start == keyword.start)? + 1;
    let mut depth = 0;
    for (index, token) in source.tokens.iter().enumerate().skip(start) {
        let is_template = index == start && keyword.is("CONSTRUCT") && token.is("{");
        let is_past = token.is_any(&["FROM", "WHERE", "{"]) || token.is_any(&MODIFIERS);
        if depth == 0 && is_past && !is_template {
            return Some(index);
        }
        depth = token.depth_after(depth);
    }
    Some(source.tokens.len())
}

/// The whole FROM clauses that `tokens` start with.
fn own_dataset_clauses<'t, 'a>(tokens: &'t [Token<'a>]) -> &'t [Token<'a>] {
    let mut end = 0;
    loop {
        end += match &tokens[end..] {
            [from, graph, ..] if from.is("FROM") && graph.is_name() => 2,
            [from, named, graph, ..] if from.is("FROM") && named.is("NAMED") && graph.is_name() => {
                3
            }
            _ => return &tokens[..end],
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::one_line;

    fn scope() -> Scope {
        Scope {
            base: Some(NamedNode::new_unchecked("http://h/sparql")),
            default_graphs: vec![NamedNode::new_unchecked("urn:d")],
            named_graphs: vec![NamedNode::new_unchecked("urn:n")],
        }
    }

    #[test]
    fn the_graphs_take_the_place_of_a_querys_own_in_each_form() {
        for (query, expected) in [
            ("ASK{}", "ASK @ {}"),
            ("SELECT * FROM <urn:a> FROM NAMED ex:b WHERE {}", "SELECT * @ WHERE {}"),
            ("SELECT (EXISTS { ?s ?p ?o } AS ?x) {}", "SELECT (EXISTS { ?s ?p ?o } AS ?x) @ {}"),
            (
                "CONSTRUCT { ?s ?p 'FROM' } { ?s ?p ?o }",
                "CONSTRUCT { ?s ?p 'FROM' } @ { ?s ?p ?o }",
            ),
            ("construct where { ?s ?p ?o }", "construct @ where { ?s ?p ?o }"),
            ("DESCRIBE <urn:a> # comment", "DESCRIBE <urn:a> @ # comment"),
            ("DESCRIBE <urn:a> LIMIT 1", "DESCRIBE <urn:a> @ LIMIT 1"),
        ] {
            let edited = one_line(&scope().put_into_query(query).unwrap());
            assert_eq!(edited, expected.replace('@', "FROM <urn:d> FROM NAMED <urn:n>"));
        }
    }

    #[test]
    fn each_pattern_of_an_update_uses_the_graphs() {
        let update = "CLEAR ALL; INSERT { ?s ?p 1 } WHERE { ?s ?p ?o }; DELETE WHERE { ?s ?p 2 }";
        let expected = "CLEAR ALL; INSERT { ?s ?p 1 } @ WHERE { ?s ?p ?o }; \
                        DELETE { ?s ?p 2 } @ WHERE { ?s ?p 2 }";
        assert_eq!(
            one_line(&scope().put_into_update(update).unwrap()),
            expected.replace('@', "USING <urn:d> USING NAMED <urn:n>")
        );
    }

    #[test]
    fn an_update_that_names_its_own_graphs_is_refused() {
        for update in ["WITH <urn:a> DELETE {} WHERE {}", "DELETE {} USING <urn:a> WHERE {}"] {
            assert_eq!(scope().put_into_update(update).unwrap_err().code, Code::InvalidArgument);
        }
    }

    #[test]
    fn the_base_is_declared_only_for_a_relative_iri_that_has_none() {
        let scope = Scope { base: scope().base, ..Scope::default() };
        let edited = scope.put_into_query("DESCRIBE <a>").unwrap();
        assert_eq!(edited, "BASE <http://h/sparql> DESCRIBE <a>");
        let edited = scope.put_into_query("ASK { <urn:a> <b> ex:c }").unwrap();
        assert_eq!(edited, "BASE <http://h/sparql> ASK { <urn:a> <b> ex:c }");
        for query in ["DESCRIBE <urn:a>", "ASK { FILTER(1 < 2) }", "BASE <urn:b/> DESCRIBE <a>"] {
            assert_eq!(scope.put_into_query(query).unwrap(), query);
        }
    }
}
