//! Conditions and values. One of `depth` 0 has no EXISTS.

use super::{ALL_VARIABLES, Generator, NODE_VARIABLES, NODES, Scope, VALUE_VARIABLES};

impl Generator<'_> {
    /// `depth` is that of its group.
    pub(super) fn exists(&mut self, depth: usize, scope: &Scope) -> String {
        let was_in_exists = std::mem::replace(&mut self.is_in_exists, true);
        let (group, _) = self.group(depth, scope);
        self.is_in_exists = was_in_exists;
        format!("{}EXISTS {group}", if self.random.one_in(2) { "NOT " } else { "" })
    }

    pub(super) fn condition(&mut self, depth: usize, scope: &Scope) -> String {
        let operand = |generator: &mut Self| {
            if depth > 0 && generator.random.one_in(2) {
                return generator.exists(depth - 1, scope);
            }
            generator.test(scope)
        };
        match self.random.below(10) {
            0..=2 => format!("{} || {}", operand(self), operand(self)),
            3 => format!("{} && {}", operand(self), operand(self)),
            4 => format!("!({} {} {})", operand(self), self.random.word("|| &&"), operand(self)),
            _ => operand(self),
        }
    }

    fn test(&mut self, scope: &Scope) -> String {
        let any = self.variable(scope, ALL_VARIABLES);
        let pool =
            if VALUE_VARIABLES.contains(&any[..2]) { VALUE_VARIABLES } else { NODE_VARIABLES };
        let mut others = scope.clone();
        others.0.retain(|name| *name != any);
        let other = self.variable(&others, pool);
        let constant = self.constant_for(&any);
        let comparison = self.random.word("< <= > >=");
        match self.random.below(22) {
            0..=2 => format!("{any} = {other}"),
            3..=4 => format!("{any} != {other}"),
            5..=6 => format!("{any} = {constant}"),
            7 => format!("{constant} {} {any}", self.random.word("= !=")),
            8 => format!("sameTerm({any}, {other})"),
            9 => format!("sameTerm({any}, {constant})"),
            10 => format!("{any} IN ({constant}, {}, {other})", self.constant_for(&any)),
            11..=12 => {
                let keyword = if self.random.one_in(3) { "NOT IN" } else { "IN" };
                format!("{any} {keyword} ({constant}, {})", self.constant_for(&any))
            }
            13..=14 => format!("BOUND({any})"),
            15..=16 => format!("!BOUND({})", self.random.word(ALL_VARIABLES)),
            17 => format!("{}({any})", self.random.word("isIRI !isBlank isLiteral !isNumeric")),
            _ if pool == NODE_VARIABLES => format!("STR({any}) {comparison} STR({other})"),
            18 => any,
            19 => format!("{any} {comparison} {other}"),
            _ => format!("{} {comparison} {}", self.number(scope), self.random.word("1 2 2.5")),
        }
    }

    /// An expression that mostly gives a number.
    pub(super) fn number(&mut self, scope: &Scope) -> String {
        let variable = self.variable(scope, VALUE_VARIABLES);
        match self.random.below(8) {
            0 => format!("({variable} + 1)"),
            1 => {
                let operator = self.random.word("+ - *");
                format!("({variable} {operator} {})", self.variable(scope, VALUE_VARIABLES))
            }
            2..=3 => format!("COALESCE({variable}, {})", self.random.word("0 1 7")),
            _ => variable,
        }
    }

    /// An expression that mostly gives a node.
    fn node(&mut self, depth: usize, scope: &Scope) -> String {
        let variable = self.variable(scope, NODE_VARIABLES);
        let constant = self.random.word(NODES);
        match self.random.below(6) {
            0 => constant.to_owned(),
            1 => format!("COALESCE({}, {variable}, {constant})", self.random.word(NODE_VARIABLES)),
            2 => format!("IF({}, {variable}, {constant})", self.condition(depth, scope)),
            _ => variable,
        }
    }

    /// `(expression AS ?target)`, and its target, which is not in `scope`.
    pub(super) fn assignment(
        &mut self,
        depth: usize,
        scope: &Scope,
        nearby: &Scope,
    ) -> (String, String) {
        let (expression, pool) = match self.random.below(10) {
            0..=3 => (self.node(depth, nearby), "?a ?b ?c ?c ?d ?d ?g"),
            4..=5 => (self.number(nearby), VALUE_VARIABLES),
            6 => (self.constant_for("?x").to_owned(), VALUE_VARIABLES),
            7 => (format!("STR({})", self.variable(nearby, ALL_VARIABLES)), VALUE_VARIABLES),
            _ => (self.condition(depth, nearby), VALUE_VARIABLES),
        };
        let target = self.target(scope, pool);
        (format!("({expression} AS {target})"), target)
    }
}
