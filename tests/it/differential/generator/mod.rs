//! Generated queries and updates. Each element of a group has lines of its own, for shrinking.

mod expressions;
mod patterns;
mod select;

use crate::harness::random::Random;

/// There are few variables, so that scopes collide.
const NODE_VARIABLES: &str = "?a ?b ?c ?d";
const VALUE_VARIABLES: &str = "?x ?y";
const ALL_VARIABLES: &str = "?a ?a ?b ?b ?c ?c ?d ?x ?x ?y ?g ?p";

/// The data lacks `:absent`, 7 and `'w'`.
const NODES: &str = ":n0 :n0 :n0 :n1 :n1 :n1 :n2 :n2 :n3 :n4 :g1 :absent";
const LITERALS: &str = "1 1 1 2 2 2 3 0 2.5 '1'^^xsd:decimal 7 'x' 'x'@en 'w'";
const GRAPHS: &str = ":g1 :g1 :g1 :g1 :g2 :g2 :g2 :g3 :absent";

/// The variables that are in scope, by §18.2.1.
#[derive(Clone, Default)]
struct Scope(Vec<String>);

impl Scope {
    /// Takes any term, and passes over those that are no variables.
    fn add(&mut self, term: &str) {
        if term.starts_with('?') && !self.has(term) {
            self.0.push(term.to_owned());
        }
    }

    fn add_all(&mut self, other: &Self) {
        for variable in &other.0 {
            self.add(variable);
        }
    }

    fn has(&self, variable: &str) -> bool {
        self.0.iter().any(|known| known == variable)
    }
}

pub struct Generator<'a> {
    random: &'a mut Random,
    /// Large data takes smaller queries, which stay connected and more often aggregate.
    is_for_large_data: bool,
    /// Inside EXISTS, BIND and AS take new variables, which μ cannot bind.
    is_in_exists: bool,
    new_variables: usize,
}

impl<'a> Generator<'a> {
    pub fn new(random: &'a mut Random, is_for_large_data: bool) -> Self {
        Self { random, is_for_large_data, is_in_exists: false, new_variables: 0 }
    }

    pub fn query(mut self) -> String {
        let depth = self.depth();
        let from = self.dataset_clauses("FROM");
        match self.random.below(14) {
            0 => format!("ASK\n{from}{}", self.group(depth, &Scope::default()).0),
            1 => {
                let (group, scope) = self.group(depth, &Scope::default());
                let template = self.template_triple(&scope) + &self.template_triple(&scope);
                format!("CONSTRUCT {{\n{template}}}\n{from}WHERE {group}")
            }
            _ => self.select(depth, &Scope::default(), Some(&from)).0,
        }
    }

    pub fn update(mut self) -> String {
        let depth = self.depth();
        let (group, scope) = self.group(depth, &Scope::default());
        let with = if self.random.one_in(6) { "WITH :g1\n" } else { "" };
        let using = self.dataset_clauses("USING");
        let delete = self.template_quad(&scope);
        let insert = self.template_quad(&scope);
        format!("{with}DELETE {{\n{delete}}}\nINSERT {{\n{insert}}}\n{using}WHERE {group}")
    }

    fn depth(&mut self) -> usize {
        if self.is_for_large_data {
            1 + self.random.below(4) / 3
        } else {
            1 + self.random.below(5) / 2
        }
    }

    fn dataset_clauses(&mut self, keyword: &str) -> String {
        let mut clauses = String::new();
        if !self.random.one_in(8) {
            return clauses;
        }
        for graph in [":g1", ":g2", ":g3", ":absent"] {
            if self.random.one_in(2) {
                clauses += &format!("{keyword} {graph}\n");
            }
        }
        for graph in [":g1", ":g2"] {
            if self.random.one_in(2) {
                clauses += &format!("{keyword} NAMED {graph}\n");
            }
        }
        clauses
    }

    fn template_triple(&mut self, scope: &Scope) -> String {
        let subject = self.variable(scope, NODE_VARIABLES);
        let predicate = self.random.word(":p :p :q :q :r ?p");
        format!("{subject} {predicate} {} .\n", self.variable(scope, "?a ?b ?c ?d ?x"))
    }

    fn template_quad(&mut self, scope: &Scope) -> String {
        let triple = self.template_triple(scope);
        if self.random.one_in(2) {
            return triple;
        }
        format!("GRAPH {} {{\n{triple}}}\n", self.random.word(":g1 :g2 ?g"))
    }

    /// One of `pool`, or a new variable that is named after one. Mostly it is in scope.
    fn variable(&mut self, scope: &Scope, pool: &str) -> String {
        let known: Vec<_> = scope.0.iter().filter(|name| pool.contains(&name[..2])).collect();
        if self.random.one_in(if self.is_for_large_data { 25 } else { 7 }) {
            return self.random.word(pool).to_owned();
        }
        if known.is_empty() {
            return self.random.word(pool).to_owned();
        }
        known[self.random.below(known.len())].clone()
    }

    /// A variable for BIND or AS. It is not in this scope, but may well be in another.
    fn target(&mut self, scope: &Scope, pool: &str) -> String {
        let variable = self.random.word(pool);
        if !self.is_in_exists && !scope.has(variable) {
            return variable.to_owned();
        }
        self.new_variables += 1;
        format!("{variable}{}", self.new_variables)
    }
}
