//! Prints graph patterns. Each text ends in a space, so that more can follow it.

use oxrdf::Variable;
use spargebra::algebra::{AggregateExpression, Expression, GraphPattern};
use spargebra::term::GroundTerm;

use super::Printer;

impl Printer {
    /// What stands between a group's braces. Chains stay flat, since the guard bounds nesting.
    pub fn elements(&mut self, pattern: &GraphPattern) -> String {
        use GraphPattern as P;
        match pattern {
            P::Bgp { patterns } => {
                patterns.iter().map(|triple| self.triple(triple) + " . ").collect()
            }
            P::Path { subject, path, object } => {
                format!("{} {path} {} . ", self.term(subject), self.term(object))
            }
            P::Join { left, right } => self.leading(left) + &self.operand(right),
            P::LeftJoin { left, right, expression } => {
                let left = self.leading(left);
                let mut right = self.leading(right);
                if let Some(condition) = expression {
                    right += &self.filter(condition);
                }
                format!("{left}OPTIONAL {{ {right}}} ")
            }
            P::Lateral { left, right } => self.leading(left) + "LATERAL " + &self.group(right),
            P::Minus { left, right } => self.leading(left) + "MINUS " + &self.group(right),
            P::Filter { expr, inner } => self.elements(inner) + &self.filter(expr),
            P::Extend { inner, variable, expression } => {
                let inner = self.leading(inner);
                let value = self.expression(expression);
                format!("{inner}BIND({value} AS {}) ", self.variable(variable))
            }
            P::Union { left, right } => {
                let is_chain = matches!(**left, P::Union { .. });
                let left = if is_chain { self.elements(left) } else { self.group(left) };
                left + "UNION " + &self.group(right)
            }
            P::Graph { name, inner } => format!("GRAPH {} {}", self.name(name), self.group(inner)),
            P::Service { name, inner, silent } => {
                let silent = if *silent { "SILENT " } else { "" };
                format!("SERVICE {silent}{} {}", self.name(name), self.group(inner))
            }
            P::Values { variables, bindings } => self.values(variables, bindings),
            P::Group { inner, variables, aggregates } => {
                let body = self.elements(inner);
                self.aggregation(&body, variables, aggregates)
            }
            P::OrderBy { .. }
            | P::Project { .. }
            | P::Distinct { .. }
            | P::Reduced { .. }
            | P::Slice { .. } => {
                let select = self.select(pattern);
                format!("{{ {} }} ", self.query(&select, ""))
            }
        }
    }

    /// A pattern that is joined with what comes before it. It gets braces where an OPTIONAL, MINUS
    /// or BIND in it would take that in.
    pub fn operand(&mut self, pattern: &GraphPattern) -> String {
        use GraphPattern as P;
        match pattern {
            P::Join { .. }
            | P::LeftJoin { .. }
            | P::Lateral { .. }
            | P::Minus { .. }
            | P::Filter { .. }
            | P::Extend { .. } => self.group(pattern),
            _ => self.elements(pattern),
        }
    }

    pub fn filter(&mut self, condition: &Expression) -> String {
        format!("FILTER({}) ", self.expression(condition))
    }

    /// A pattern that more of its group follows. It gets braces where its filter would reach over
    /// that too.
    fn leading(&mut self, pattern: &GraphPattern) -> String {
        match pattern {
            GraphPattern::Filter { .. } => self.group(pattern),
            _ => self.elements(pattern),
        }
    }

    /// A pattern in braces.
    fn group(&mut self, pattern: &GraphPattern) -> String {
        format!("{{ {}}} ", self.elements(pattern))
    }

    fn values(&mut self, variables: &[Variable], rows: &[Vec<Option<GroundTerm>>]) -> String {
        let mut text = format!("VALUES ({}) {{ ", self.variables(variables));
        for row in rows {
            text.push('(');
            for cell in row {
                match cell {
                    Some(term) => text += &format!("{term} "),
                    None => text += "UNDEF ",
                }
            }
            text += ") ";
        }
        text + "} "
    }

    /// A subquery that groups the solutions of a printed `body` by the `keys`, and selects those
    /// and the `aggregates`.
    pub fn aggregation(
        &mut self,
        body: &str,
        keys: &[Variable],
        aggregates: &[(Variable, AggregateExpression)],
    ) -> String {
        let group_by = if keys.is_empty() { "" } else { "GROUP BY " };
        let keys = self.variables(keys);
        let mut columns = keys.clone();
        for (variable, aggregate) in aggregates {
            columns += &format!("({} AS {}) ", self.aggregate(aggregate), self.variable(variable));
        }
        format!("{{ SELECT {columns}{{ {body}}} {group_by}{keys}}} ")
    }
}
