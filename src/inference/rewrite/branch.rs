//! Writes some ways of one shape as a pattern.

use oxrdf::{Literal, NamedNode, Term, Variable};
use spargebra::algebra::{Expression, GraphPattern};
use spargebra::term::{GroundTerm, NamedNodePattern, TermPattern, TriplePattern};

use super::build::{
    all, bgp, exists, extended, filtered, is_among, is_not_literal, join, same, values,
};
use super::edges::Edges;
use super::scope::{Notes, Omission, Scope};
use super::ways::{Place, Row, Shape};

/// Up to this many ways each get a branch, which every store looks up well. More share a table.
const FEW_ROWS: usize = 4;
/// Virtuoso fails on a VALUES of 5,000 rows.
const MAX_TABLE_ROWS: usize = 3_000;

/// One alternative of a triple pattern.
pub struct Branch {
    pattern: GraphPattern,
    conditions: Vec<Expression>,
}

impl Branch {
    /// The branches for the ways that have this shape and these constants.
    pub fn all(shape: &Shape, rows: &[Row], scope: &Scope, notes: &mut Notes) -> Option<Vec<Self>> {
        let is_table = match &shape.source {
            Some(_) if shape.is_chain => false,
            Some(source) if source.contains(&Place::Constant) => {
                rows.len() > FEW_ROWS || has_known_subject(source, rows, scope)
            }
            Some(_) => false,
            None => true,
        };
        let size = if is_table { MAX_TABLE_ROWS } else { 1 };
        let write = |rows| Writer::new(rows, scope, notes).write(shape);
        rows.chunks(size).map(write).collect()
    }

    pub fn into_pattern(self) -> GraphPattern {
        filtered(self.pattern, self.conditions)
    }

    /// Whether it has a match. All of the triple pattern's variables must be given.
    pub fn into_test(self) -> Expression {
        if self.pattern == GraphPattern::default() {
            return all(self.conditions);
        }
        exists(self.into_pattern())
    }
}

/// Whether the source is among the few triples of one node.
fn has_known_subject(source: &[Place; 3], rows: &[Row], scope: &Scope) -> bool {
    match &source[0] {
        Place::Constant => rows.iter().all(|row| row[0] == rows[0][0]),
        Place::Variable(variable) => scope.given.contains(variable),
        Place::Any(_) => false,
    }
}

struct Writer<'a> {
    rows: &'a [Row],
    scope: &'a Scope<'a>,
    notes: &'a mut Notes,
    next_column: usize,
    /// The columns that VALUES lists, each with its variable.
    table: Vec<(Variable, usize)>,
    binds: Vec<(Variable, Expression)>,
    conditions: Vec<Expression>,
}

impl<'a> Writer<'a> {
    fn new(rows: &'a [Row], scope: &'a Scope<'a>, notes: &'a mut Notes) -> Self {
        Self {
            rows,
            scope,
            notes,
            next_column: 0,
            table: Vec::new(),
            binds: Vec::new(),
            conditions: Vec::new(),
        }
    }

    fn write(mut self, shape: &Shape) -> Option<Branch> {
        let source = match &shape.source {
            Some(places) => Some((places, self.source(places, shape)?)),
            None => None,
        };
        for (variable, value) in &shape.assigned {
            self.assign(variable, value);
        }
        let mut pattern = self.values();
        if let Some((places, source)) = source {
            if self.only_has_to_exist(places) {
                self.conditions.push(exists(source));
            } else {
                pattern = join([pattern, source]);
            }
        }
        for (variable, value) in self.binds {
            pattern = extended(pattern, variable, value);
        }
        Some(Branch { pattern, conditions: self.conditions })
    }

    /// The asserted triple, or the chain of them.
    fn source(&mut self, places: &[Place; 3], shape: &Shape) -> Option<GraphPattern> {
        let any = [(); 3].map(|()| self.notes.new_variable());
        let last_constant = places.iter().rposition(|place| *place == Place::Constant);
        let mut terms = Vec::new();
        for (position, place) in places.iter().enumerate() {
            terms.push(match place {
                Place::Variable(variable) => variable.clone().into(),
                Place::Any(number) => any[*number].clone().into(),
                Place::Constant => self.constant(last_constant == Some(position)),
            });
        }
        let [subject, predicate, object] = <[TermPattern; 3]>::try_from(terms).ok()?;
        let mut conditions = Vec::new();
        if let TermPattern::Variable(variable) = &object
            && shape.needs_resource
        {
            conditions.push(is_not_literal(variable.clone()));
        }
        if shape.assigned.is_empty() && has_known_subject(places, self.rows, self.scope) {
            conditions.extend(self.table_as_condition());
        }
        let layout = self.scope.target.layout;
        let graph = self.notes.new_variable();
        let predicate = match predicate {
            TermPattern::NamedNode(iri) if shape.is_chain => {
                if layout.breaks_paths() {
                    self.notes.omit(Omission::Paths);
                }
                let path = Edges::of(&iri, self.scope.target.schema, self.notes)?.repeated()?;
                let chain = GraphPattern::Path { subject, path, object };
                return Some(filtered(layout.along(chain, graph), conditions));
            }
            TermPattern::NamedNode(iri) => NamedNodePattern::from(iri),
            TermPattern::Variable(variable) => variable.into(),
            _ => return None,
        };
        let triple = bgp(TriplePattern { subject, predicate, object });
        Some(filtered(layout.in_any_graph(triple, graph), conditions))
    }

    /// The next column, as a term of the source. A table that shared no variable with the source
    /// would be a cross product, so the last such column goes into it if no other has.
    fn constant(&mut self, is_last: bool) -> TermPattern {
        let column = self.take_column();
        let must_connect = is_last && self.table.is_empty() && self.rows.len() > 1;
        if self.is_uniform(column) && !must_connect {
            return Term::from(self.rows[0][column].clone()).into();
        }
        let variable = self.notes.new_variable();
        self.table.push((variable.clone(), column));
        variable.into()
    }

    fn assign(&mut self, variable: &Variable, value: &Place) {
        let is_given = self.scope.given.contains(variable);
        let is_expected = self.scope.expected.contains(variable);
        if let Place::Variable(other) = value {
            if is_given {
                self.conditions.push(same(variable.clone(), other.clone()));
            } else if is_expected && self.scope.is_in_exists {
                self.notes.omit(Omission::Paths);
                self.conditions.push(Literal::from(false).into());
            } else {
                self.binds.push((variable.clone(), other.clone().into()));
            }
            return;
        }
        let column = self.take_column();
        let is_independent = self.is_uniform(column) || self.rows[0].len() == 1;
        match self.iris(column) {
            Some(iris) if is_given && is_independent => {
                self.conditions.push(is_among(variable.clone().into(), &iris));
            }
            Some(iris) if iris.len() == 1 && !is_expected => {
                self.binds.push((variable.clone(), iris[0].clone().into()));
            }
            _ if is_given => {
                let stand_in = self.notes.new_variable();
                self.conditions.push(same(variable.clone(), stand_in.clone()));
                self.table.push((stand_in, column));
            }
            _ => self.table.push((variable.clone(), column)),
        }
    }

    /// Whether the source binds nothing new, and may have very many matches.
    fn only_has_to_exist(&self, places: &[Place; 3]) -> bool {
        let is_new = |place: &Place| match place {
            Place::Variable(variable) => !self.scope.given.contains(variable),
            _ => false,
        };
        matches!(places[0], Place::Any(_)) && !places.iter().any(is_new)
    }

    /// Takes a table of one column of IRIs, and gives a test for them in its place.
    fn table_as_condition(&mut self) -> Option<Expression> {
        let [(variable, column)] = &self.table[..] else { return None };
        let condition = is_among(variable.clone().into(), &self.iris(*column)?);
        self.table.clear();
        Some(condition)
    }

    fn values(&self) -> GraphPattern {
        let variables = self.table.iter().map(|(variable, _)| variable.clone()).collect();
        let cells = |row: &Row| self.table.iter().map(|(_, column)| row[*column].clone()).collect();
        values(variables, self.rows.iter().map(cells).collect())
    }

    fn take_column(&mut self) -> usize {
        self.next_column += 1;
        self.next_column - 1
    }

    fn is_uniform(&self, column: usize) -> bool {
        self.rows.iter().all(|row| row[column] == self.rows[0][column])
    }

    /// A column's terms. `None` unless all are IRIs.
    fn iris(&self, column: usize) -> Option<Vec<NamedNode>> {
        let mut iris = Vec::new();
        for row in self.rows {
            let GroundTerm::NamedNode(iri) = &row[column] else { return None };
            iris.push(iri.clone());
        }
        iris.dedup();
        Some(iris)
    }
}
