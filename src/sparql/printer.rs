//! Writes algebra as SPARQL that means the same. spargebra's own printer drops brackets and lets
//! filters out of their groups.

use std::fmt::Write;

use indexmap::IndexSet;
use oxrdf::Variable;
use spargebra::algebra::{
    AggregateExpression, AggregateFunction, Expression, GraphPattern, OrderExpression,
};
use spargebra::term::{NamedNodePattern, TermPattern, TriplePattern};

/// Needs a deep stack. It numbers the variables, because the parser makes up random names, which no
/// cache would find again.
#[derive(Default)]
pub struct Printer {
    names: IndexSet<Variable>,
    keeps_names: bool,
}

/// A SELECT in parts, so that a caller can add to each.
pub struct Select {
    pub distinct: bool,
    pub columns: Vec<Variable>,
    pub body: String,
    /// The keys of ORDER BY.
    pub order: String,
    pub offset: usize,
    pub limit: Option<usize>,
}

impl Printer {
    /// For messages.
    pub fn keeping_names() -> Self {
        Self { keeps_names: true, ..Self::default() }
    }

    pub fn variable(&mut self, variable: &Variable) -> String {
        if self.keeps_names {
            variable.to_string()
        } else {
            format!("?v{}", self.names.insert_full(variable.clone()).0)
        }
    }

    pub fn variables(&mut self, variables: &[Variable]) -> String {
        variables.iter().map(|variable| self.variable(variable) + " ").collect()
    }

    pub fn triple(&mut self, triple: &TriplePattern) -> String {
        format!(
            "{} {} {}",
            self.term(&triple.subject),
            self.name(&triple.predicate),
            self.term(&triple.object)
        )
    }

    pub fn name(&mut self, name: &NamedNodePattern) -> String {
        self.term(&name.clone().into())
    }

    fn term(&mut self, term: &TermPattern) -> String {
        match term {
            TermPattern::Variable(variable) => self.variable(variable),
            TermPattern::Triple(triple) => format!("<<( {} )>>", self.triple(triple)),
            TermPattern::NamedNode(iri) => escaped(iri),
            other => other.to_string(),
        }
    }

    /// Takes the solution modifiers off a pattern.
    pub fn select(&mut self, mut pattern: &GraphPattern) -> Select {
        use GraphPattern as P;
        let mut select = Select {
            distinct: false,
            columns: Vec::new(),
            body: String::new(),
            order: String::new(),
            offset: 0,
            limit: None,
        };
        pattern.on_in_scope_variable(|variable| {
            select.columns.extend((!select.columns.contains(variable)).then(|| variable.clone()))
        });
        if let P::Slice { inner, start, length } = pattern {
            (select.offset, select.limit, pattern) = (*start, *length, inner);
        }
        if let P::Distinct { inner } | P::Reduced { inner } = pattern {
            (select.distinct, pattern) = (matches!(pattern, P::Distinct { .. }), inner);
        }
        if let P::Project { inner, .. } = pattern {
            pattern = inner;
        }
        if let P::OrderBy { inner, expression } = pattern {
            for key in expression {
                let (OrderExpression::Asc(value) | OrderExpression::Desc(value)) = key;
                let _ = write!(
                    select.order,
                    "{}({}) ",
                    if matches!(key, OrderExpression::Asc(_)) { "ASC" } else { "DESC" },
                    self.expression(value)
                );
            }
            pattern = inner;
        }
        Select { body: self.elements(pattern), ..select }
    }

    /// The query, with `from` as its dataset.
    pub fn query(&mut self, select: &Select, from: &str) -> String {
        let columns = if select.columns.is_empty() {
            "(1 AS ?row) ".into()
        } else {
            self.variables(&select.columns)
        };
        let mut text = format!(
            "SELECT {}{columns}{from} {{ {} }}",
            if select.distinct { "DISTINCT " } else { "" },
            select.body
        );
        if !select.order.is_empty() {
            text += &format!(" ORDER BY {}", select.order);
        }
        // Virtuoso takes no OFFSET without a LIMIT.
        if let Some(limit) = select.limit.or((select.offset > 0).then_some(i32::MAX as usize)) {
            text += &format!(" LIMIT {limit}");
        }
        if select.offset > 0 {
            text += &format!(" OFFSET {}", select.offset);
        }
        text
    }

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
            P::Join { left, right } => self.before(left) + &self.operand(right),
            P::LeftJoin { left, right, expression } => {
                let (left, right) = (self.before(left), self.before(right));
                format!(
                    "{left}OPTIONAL {{ {right}{}}} ",
                    expression.as_ref().map(|condition| self.filter(condition)).unwrap_or_default()
                )
            }
            P::Lateral { left, right } => {
                format!("{}LATERAL {{ {}}} ", self.before(left), self.elements(right))
            }
            P::Minus { left, right } => {
                format!("{}MINUS {{ {}}} ", self.before(left), self.elements(right))
            }
            P::Filter { expr, inner } => self.elements(inner) + &self.filter(expr),
            P::Extend { inner, variable, expression } => {
                format!(
                    "{}BIND({} AS {}) ",
                    self.before(inner),
                    self.expression(expression),
                    self.variable(variable)
                )
            }
            P::Union { left, right } if matches!(**left, P::Union { .. }) => {
                format!("{}UNION {{ {}}} ", self.elements(left), self.elements(right))
            }
            P::Union { left, right } => {
                format!("{{ {}}} UNION {{ {}}} ", self.elements(left), self.elements(right))
            }
            P::Graph { name, inner } => {
                format!("GRAPH {} {{ {}}} ", self.name(name), self.elements(inner))
            }
            P::Service { name, inner, silent } => format!(
                "SERVICE {}{} {{ {}}} ",
                if *silent { "SILENT " } else { "" },
                self.name(name),
                self.elements(inner)
            ),
            P::Values { variables, bindings } => {
                let cell = |term: &Option<_>| {
                    term.as_ref().map_or("UNDEF ".into(), |term| format!("{term} "))
                };
                let rows: String = bindings
                    .iter()
                    .map(|row| format!("({}) ", row.iter().map(cell).collect::<String>()))
                    .collect();
                format!("VALUES ({}) {{ {rows}}} ", self.variables(variables))
            }
            P::Group { inner, variables, aggregates } => {
                let (body, keys) = (self.elements(inner), self.variables(variables));
                let computed: String = aggregates
                    .iter()
                    .map(|(name, aggregate)| {
                        format!("({} AS {}) ", self.aggregate(aggregate), self.variable(name))
                    })
                    .collect();
                format!(
                    "{{ SELECT {keys}{computed}{{ {body}}} {}{keys}}} ",
                    if variables.is_empty() { "" } else { "GROUP BY " }
                )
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

    /// A pattern that more of its group follows. A filter would reach over that too.
    fn before(&mut self, pattern: &GraphPattern) -> String {
        if matches!(pattern, GraphPattern::Filter { .. }) {
            format!("{{ {}}} ", self.elements(pattern))
        } else {
            self.elements(pattern)
        }
    }

    /// A pattern that is joined with what is before it, which OPTIONAL, MINUS and BIND would take
    /// in.
    pub fn operand(&mut self, pattern: &GraphPattern) -> String {
        use GraphPattern as P;
        match pattern {
            P::Join { .. }
            | P::LeftJoin { .. }
            | P::Lateral { .. }
            | P::Minus { .. }
            | P::Filter { .. }
            | P::Extend { .. } => format!("{{ {}}} ", self.elements(pattern)),
            _ => self.elements(pattern),
        }
    }

    pub fn filter(&mut self, condition: &Expression) -> String {
        format!("FILTER({}) ", self.expression(condition))
    }

    fn aggregate(&mut self, aggregate: &AggregateExpression) -> String {
        let distinct = |distinct: bool| if distinct { "DISTINCT " } else { "" };
        match aggregate {
            AggregateExpression::CountSolutions { distinct: once } => {
                format!("COUNT({}*)", distinct(*once))
            }
            AggregateExpression::FunctionCall {
                name: AggregateFunction::GroupConcat { separator: Some(separator) },
                expr,
                distinct: once,
            } => {
                format!(
                    "GROUP_CONCAT({}{}; SEPARATOR={})",
                    distinct(*once),
                    self.expression(expr),
                    oxrdf::Literal::from(separator.as_str())
                )
            }
            AggregateExpression::FunctionCall { name, expr, distinct: once } => {
                format!("{name}({}{})", distinct(*once), self.expression(expr))
            }
        }
    }

    fn expression(&mut self, expression: &Expression) -> String {
        use Expression as E;
        let (a, sign, b) = match expression {
            E::NamedNode(iri) => return escaped(iri),
            E::Literal(literal) => return literal.to_string(),
            E::Variable(variable) => return self.variable(variable),
            E::Bound(variable) => return format!("BOUND({})", self.variable(variable)),
            E::Exists(pattern) => return format!("EXISTS {{ {}}}", self.elements(pattern)),
            E::Not(a) if let E::Exists(_) = **a => return format!("NOT {}", self.expression(a)),
            E::Not(a) => return format!("!{}", self.bracketed(a)),
            E::UnaryPlus(a) => return format!("+{}", self.bracketed(a)),
            E::UnaryMinus(a) => return format!("-{}", self.bracketed(a)),
            E::In(a, list) => return format!("{} IN {}", self.bracketed(a), self.arguments(list)),
            E::SameTerm(a, b) => return format!("sameTerm{}", self.arguments([&**a, b])),
            E::If(a, b, c) => return format!("IF{}", self.arguments([&**a, b, c])),
            E::Coalesce(list) => return format!("COALESCE{}", self.arguments(list)),
            E::FunctionCall(function, list) => {
                return format!("{function}{}", self.arguments(list));
            }
            E::Or(a, b) if matches!(**a, E::Or(..)) => {
                return format!("{} || {}", self.expression(a), self.bracketed(b));
            }
            E::And(a, b) if matches!(**a, E::And(..)) => {
                return format!("{} && {}", self.expression(a), self.bracketed(b));
            }
            E::Or(a, b) => (a, "||", b),
            E::And(a, b) => (a, "&&", b),
            E::Equal(a, b) => (a, "=", b),
            E::Greater(a, b) => (a, ">", b),
            E::GreaterOrEqual(a, b) => (a, ">=", b),
            E::Less(a, b) => (a, "<", b),
            E::LessOrEqual(a, b) => (a, "<=", b),
            E::Add(a, b) => (a, "+", b),
            E::Subtract(a, b) => (a, "-", b),
            E::Multiply(a, b) => (a, "*", b),
            E::Divide(a, b) => (a, "/", b),
        };
        format!("{} {sign} {}", self.bracketed(a), self.bracketed(b))
    }

    fn bracketed(&mut self, expression: &Expression) -> String {
        use Expression as E;
        match expression {
            E::NamedNode(_)
            | E::Literal(_)
            | E::Variable(_)
            | E::Bound(_)
            | E::FunctionCall(..) => self.expression(expression),
            _ => format!("({})", self.expression(expression)),
        }
    }

    fn arguments<'a>(&mut self, list: impl IntoIterator<Item = &'a Expression>) -> String {
        format!(
            "({})",
            list.into_iter()
                .map(|argument| self.expression(argument))
                .collect::<Vec<_>>()
                .join(", ")
        )
    }
}

/// An IRI in angle brackets, with escapes for what could not stand there.
pub(super) fn escaped(iri: &oxrdf::NamedNode) -> String {
    let iri = iri.clone().into();
    crate::rdf::escape_iris(&iri).unwrap_or(iri).to_string()
}
