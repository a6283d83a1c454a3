//! Which triples a custom rule adds and reads, and so which rules depend on which.

use oxrdf::NamedNode;
use oxrdf::vocab::rdf;
use spargebra::Query;
use spargebra::algebra::{Expression, GraphPattern, PropertyPathExpression as Path};
use spargebra::term::{NamedNodePattern, TermPattern, TriplePattern};

use crate::sparql::walk;

/// What a rule adds, and what it reads in each of three ways.
pub struct Dependencies<'a> {
    pub name: &'a str,
    template: &'a [TriplePattern],
    adds: Vec<Relation>,
    /// What it reads with [`Polarity::Positive`].
    needs: Vec<Relation>,
    /// What it reads with [`Polarity::Negative`].
    negates: Vec<Relation>,
    /// What it reads only to check that the very triple which it adds is not there yet.
    guards: Vec<Relation>,
}

/// What more of the triples that a pattern reads can do to a rule's matches.
#[derive(Clone, Copy, PartialEq)]
enum Polarity {
    /// They can only add matches.
    Positive,
    /// They can take matches away: the pattern stands under a negation, an OPTIONAL, an aggregate
    /// or a LIMIT.
    Negative,
}

/// The triples that a pattern or a template is about. `None` stands for any.
#[derive(Debug, Clone, PartialEq)]
struct Relation {
    predicate: Option<NamedNode>,
    /// The object, but only of `rdf:type`, where each class is a relation of its own.
    class: Option<NamedNode>,
}

impl<'a> Dependencies<'a> {
    pub fn of(name: &'a str, query: &'a Query) -> Self {
        let template = match query {
            Query::Construct { template, .. } => template.as_slice(),
            _ => &[],
        };
        let mut dependencies = Self {
            name,
            template,
            adds: template.iter().map(Relation::of).collect(),
            needs: Vec::new(),
            negates: Vec::new(),
            guards: Vec::new(),
        };
        dependencies.visit_pattern(walk::root(&mut query.clone()), Polarity::Positive);
        dependencies
    }

    /// Whether it reads, in any way, what `other` adds.
    pub fn depends_on(&self, other: &Self) -> bool {
        other.adds_any(&self.needs) || other.adds_any(&self.negates) || other.adds_any(&self.guards)
    }

    /// Whether what it adds can give it more matches.
    pub fn feeds_itself(&self) -> bool {
        self.adds_any(&self.needs)
    }

    /// Whether its result depends on whether `other` runs before it.
    pub fn minds_order_with(&self, other: &Self) -> bool {
        if other.adds_any(&self.negates) {
            return true;
        }
        // A guard does no harm if the other rule, by coming first, adds the same kinds of triples
        // in this one's place.
        let is_replaced = self.adds.iter().all(|relation| other.adds.contains(relation));
        other.adds_any(&self.guards) && !is_replaced
    }

    fn adds_any(&self, relations: &[Relation]) -> bool {
        relations.iter().any(|relation| self.adds.iter().any(|added| added.overlaps(relation)))
    }

    fn visit_pattern(&mut self, pattern: &mut GraphPattern, polarity: Polarity) {
        // Outside a FILTER, an EXISTS gives a value, which more triples can change either way.
        let expression_polarity = match pattern {
            GraphPattern::Filter { .. } => polarity,
            _ => Polarity::Negative,
        };
        for expression in walk::expressions(pattern) {
            self.visit_expression(expression, expression_polarity);
        }
        match pattern {
            GraphPattern::Bgp { patterns } => {
                self.reads(polarity).extend(patterns.iter().map(Relation::of));
            }
            GraphPattern::Path { path, .. } => self.visit_path(path, polarity),
            GraphPattern::LeftJoin { left, right, .. } | GraphPattern::Minus { left, right } => {
                self.visit_pattern(left, polarity);
                self.visit_pattern(right, Polarity::Negative);
            }
            GraphPattern::Group { inner, .. } | GraphPattern::Slice { inner, .. } => {
                self.visit_pattern(inner, Polarity::Negative);
            }
            _ => {
                for child in walk::children(pattern) {
                    self.visit_pattern(child, polarity);
                }
            }
        }
    }

    fn visit_path(&mut self, path: &Path, polarity: Polarity) {
        match path {
            Path::NamedNode(iri) => {
                self.reads(polarity).push(Relation { predicate: Some(iri.clone()), class: None });
            }
            Path::NegatedPropertySet(_) => self.reads(polarity).push(Relation::ANY),
            Path::Reverse(inner)
            | Path::ZeroOrMore(inner)
            | Path::OneOrMore(inner)
            | Path::ZeroOrOne(inner) => self.visit_path(inner, polarity),
            Path::Sequence(a, b) | Path::Alternative(a, b) => {
                self.visit_path(a, polarity);
                self.visit_path(b, polarity);
            }
        }
    }

    fn visit_expression(&mut self, expression: &mut Expression, polarity: Polarity) {
        if polarity == Polarity::Positive
            && let Some(triple) = self.guarded_triple(expression)
        {
            self.guards.push(Relation::of(triple));
            return;
        }
        match expression {
            Expression::Exists(inner) => self.visit_pattern(inner, polarity),
            Expression::And(a, b) | Expression::Or(a, b) => {
                self.visit_expression(a, polarity);
                self.visit_expression(b, polarity);
            }
            _ => {
                for operand in walk::operands(expression) {
                    self.visit_expression(operand, Polarity::Negative);
                }
            }
        }
    }

    /// The triple of the template that is the whole pattern of a NOT EXISTS. `None` if the
    /// expression is anything else.
    fn guarded_triple(&self, expression: &Expression) -> Option<&'a TriplePattern> {
        let Expression::Not(negated) = expression else { return None };
        let Expression::Exists(pattern) = &**negated else { return None };
        let GraphPattern::Bgp { patterns } = &**pattern else { return None };
        let [only] = patterns.as_slice() else { return None };
        self.template.iter().find(|triple| *triple == only)
    }

    fn reads(&mut self, polarity: Polarity) -> &mut Vec<Relation> {
        match polarity {
            Polarity::Positive => &mut self.needs,
            Polarity::Negative => &mut self.negates,
        }
    }
}

impl Relation {
    const ANY: Self = Self { predicate: None, class: None };

    fn of(triple: &TriplePattern) -> Self {
        let NamedNodePattern::NamedNode(predicate) = &triple.predicate else { return Self::ANY };
        let class = match &triple.object {
            TermPattern::NamedNode(class) if *predicate == rdf::TYPE => Some(class.clone()),
            _ => None,
        };
        Self { predicate: Some(predicate.clone()), class }
    }

    /// Whether a triple can belong to both.
    fn overlaps(&self, other: &Self) -> bool {
        can_agree(&self.predicate, &other.predicate) && can_agree(&self.class, &other.class)
    }
}

fn can_agree(a: &Option<NamedNode>, b: &Option<NamedNode>) -> bool {
    a.is_none() || b.is_none() || a == b
}
