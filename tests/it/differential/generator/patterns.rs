//! Groups and their elements.

use super::{
    ALL_VARIABLES, GRAPHS, Generator, LITERALS, NODE_VARIABLES, NODES, Scope, VALUE_VARIABLES,
};

impl Generator<'_> {
    /// A group in braces, and its scope. It tends to use the variables of `around`.
    pub(super) fn group(&mut self, depth: usize, around: &Scope) -> (String, Scope) {
        let mut scope = Scope::default();
        let mut text = "{\n".to_owned();
        let starts_with_triple = !self.random.one_in(5);
        if starts_with_triple {
            text += &self.triple(&mut scope, around);
        }
        let more = match depth {
            0 => self.random.below(2),
            _ => 1 + self.random.below(5) / 2,
        };
        for _ in 0..more {
            let mut nearby = scope.clone();
            if nearby.0.is_empty() || !self.is_for_large_data && self.random.one_in(2) {
                nearby.add_all(around);
            }
            // A variable that only its surroundings bind shows whether bindings leak into a group.
            let mut foreign = around.clone();
            foreign.0.retain(|variable| !scope.has(variable));
            if !foreign.0.is_empty() && !self.is_for_large_data && self.random.one_in(3) {
                nearby = foreign;
            }
            text += &match depth {
                0 => self.flat_element(0, &mut scope, &nearby),
                _ => self.element(depth - 1, &mut scope, &nearby),
            };
        }
        (text + "}", scope)
    }

    /// `depth` is that of the groups inside it.
    fn element(&mut self, depth: usize, scope: &mut Scope, nearby: &Scope) -> String {
        let mut inner = |generator: &mut Self, nearby: &Scope| {
            let depth = if generator.random.one_in(3) { 0 } else { depth };
            let (text, inner_scope) = generator.group(depth, nearby);
            scope.add_all(&inner_scope);
            text
        };
        match self.random.below(28) {
            0..=3 => format!("OPTIONAL {}\n", inner(self, nearby)),
            4..=6 => format!("{}\nUNION {}\n", inner(self, nearby), inner(self, nearby)),
            7..=8 => format!("{}\n", inner(self, nearby)),
            9 => format!("GRAPH {} {}\n", self.random.word(GRAPHS), inner(self, nearby)),
            10..=11 => {
                let name = self.random.word("?g ?g ?g ?g ?g ?a ?d");
                let mut nearby = nearby.clone();
                nearby.add(name);
                let group = inner(self, &nearby);
                scope.add(name);
                format!("GRAPH {name} {group}\n")
            }
            12..=13 => format!("MINUS {}\n", self.group(depth, nearby).0),
            14..=16 => format!("FILTER {}\n", self.exists(depth, nearby)),
            17..=19 => {
                let (select, projected) = self.select(depth, nearby, None);
                scope.add_all(&projected);
                format!("{{ {select}\n}}\n")
            }
            20..=21 => self.nested_operator(depth, scope, nearby),
            _ => self.flat_element(depth + 1, scope, nearby),
        }
    }

    /// A group whose OPTIONAL, MINUS or EXISTS uses variables from outside it.
    fn nested_operator(&mut self, depth: usize, scope: &mut Scope, nearby: &Scope) -> String {
        let mut own = Scope::default();
        let triple = self.triple(&mut own, nearby);
        let mut both = own.clone();
        both.add_all(nearby);
        scope.add_all(&own);
        let depth = depth.saturating_sub(1);
        let operator = match self.random.below(3) {
            0 => {
                let (group, optional) = self.group(depth, &both);
                scope.add_all(&optional);
                format!("OPTIONAL {group}")
            }
            1 => format!("MINUS {}", self.group(depth, &both).0),
            _ => format!("FILTER {}", self.exists(depth, &both)),
        };
        format!("{{\n{triple}{operator}\n}}\n")
    }

    /// A path of length zero from a variable, which may be bound to what is no node of the graph.
    fn path_from_values(&mut self, scope: &mut Scope, nearby: &Scope) -> String {
        let start = self.variable(nearby, NODE_VARIABLES);
        let end = self.other_end(&start);
        scope.add(&start);
        scope.add(&end);
        let values = format!("VALUES {start} {{ :absent :g3 1 {} }}", self.random.word(NODES));
        format!("{values}\n{start} ({}){} {end} .\n", self.path(0), self.random.word("* ?"))
    }

    /// An element that has no group, except in an EXISTS of less than `depth`.
    fn flat_element(&mut self, depth: usize, scope: &mut Scope, nearby: &Scope) -> String {
        match self.random.below(12) {
            0..=4 => self.triple(scope, nearby),
            5..=8 => format!("FILTER({})\n", self.condition(depth, nearby)),
            9..=10 => {
                let (binding, target) = self.assignment(depth, scope, nearby);
                scope.add(&target);
                format!("BIND{binding}\n")
            }
            _ if self.random.one_in(4) => self.path_from_values(scope, nearby),
            _ => self.values(scope, nearby),
        }
    }

    fn triple(&mut self, scope: &mut Scope, nearby: &Scope) -> String {
        let mut subject = match self.random.below(24) {
            0..=1 => self.random.word(NODES).to_owned(),
            2 if nearby.has("?g") => "?g".to_owned(),
            3 => self.variable(nearby, ALL_VARIABLES),
            _ => self.variable(nearby, "?a ?b ?c ?d ?a ?b ?c ?d ?a ?b ?c ?d ?g"),
        };
        let mut object = self.other_end(&subject);
        let predicate = match self.random.below(16) {
            0..=3 => {
                let is_constant = self.random.one_in(8);
                object = self
                    .random
                    .word(if is_constant { LITERALS } else { VALUE_VARIABLES })
                    .to_owned();
                self.random
                    .word(":num :num :num :num :num :name :num|:name :p?/:num :num?")
                    .to_owned()
            }
            kind => {
                if self.random.one_in(3) {
                    std::mem::swap(&mut subject, &mut object);
                }
                match kind {
                    4..=7 => self.path(2),
                    8 => self.random.word("?p ?p ?p ?p ?p ?c").to_owned(),
                    _ => self.random.word(":p :p :p :q :q :r").to_owned(),
                }
            }
        };
        for term in [&subject, &predicate, &object] {
            scope.add(term);
        }
        format!("{subject} {predicate} {object} .\n")
    }

    fn other_end(&mut self, subject: &str) -> String {
        match self.random.below(30) {
            0..=2 => return self.random.word(NODES).to_owned(),
            3..=4 => return "[]".to_owned(),
            5 => return subject.to_owned(),
            _ => {}
        }
        let others: Vec<_> = NODE_VARIABLES.split(' ').filter(|name| *name != subject).collect();
        others[self.random.below(others.len())].to_owned()
    }

    fn path(&mut self, depth: usize) -> String {
        let step = |generator: &mut Self| {
            if depth == 0 || !generator.random.one_in(3) {
                return generator.random.word(":p :p :p :p :q :q :q :r :r :none").to_owned();
            }
            format!("({})", generator.path(depth - 1))
        };
        match self.random.below(12) {
            0..=1 => format!("{}*", step(self)),
            2..=3 => format!("{}+", step(self)),
            4 => format!("({})?", step(self)),
            5 => format!("^{}", step(self)),
            6..=8 => format!("{}/{}", step(self), step(self)),
            9..=10 => format!("{}|{}", step(self), step(self)),
            _ => {
                self.random.word("!:p !(:num|:name) !^:q !(:p|^:p) !(:q|:num|^:r|^:num)").to_owned()
            }
        }
    }

    pub(super) fn values(&mut self, scope: &mut Scope, nearby: &Scope) -> String {
        let mut columns = Scope::default();
        for _ in 0..1 + self.random.below(2) {
            columns.add(&self.variable(nearby, ALL_VARIABLES));
        }
        let mut rows = String::new();
        for _ in 0..[0, 1, 1, 2, 2, 3, 3, 3, 4, 4, 5, 6][self.random.below(12)] {
            let cells: Vec<_> = columns.0.iter().map(|column| self.cell(column)).collect();
            rows += &format!("({})\n", cells.join(" "));
        }
        scope.add_all(&columns);
        format!("VALUES ({}) {{\n{rows}}}\n", columns.0.join(" "))
    }

    fn cell(&mut self, column: &str) -> &'static str {
        if self.random.one_in(5) {
            return "UNDEF";
        }
        self.constant_for(column)
    }

    /// A term of the kind that the variable mostly has.
    pub(super) fn constant_for(&mut self, variable: &str) -> &'static str {
        self.random.word(match &variable[..2] {
            "?x" | "?y" => LITERALS,
            "?g" => GRAPHS,
            "?p" => ":p :q :num :none",
            _ => NODES,
        })
    }
}
