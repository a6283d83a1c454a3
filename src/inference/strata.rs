//! Orders rules so that one which looks for the absence of a triple runs after all that could add
//! it.
//!
//! Nothing that is inferred is taken back, so in any other order a thing could be marked as having
//! no owner, and then be given one.

use oxrdf::NamedNode;
use oxrdf::vocab::rdf;
use spargebra::Query;
use spargebra::algebra::{Expression, GraphPattern, PropertyPathExpression as Path};
use spargebra::term::{NamedNodePattern, TermPattern, TriplePattern};

use crate::error::{Code, Result};
use crate::rdf::reach;
use crate::sparql::walk;

/// The triples that a pattern or a template is about. `None` stands for any.
#[derive(Debug, Clone, PartialEq)]
struct Subject {
    predicate: Option<NamedNode>,
    /// Only under `rdf:type`, where each class is a matter of its own.
    class: Option<NamedNode>,
}

impl Subject {
    fn of(triple: &TriplePattern) -> Self {
        let predicate = if let NamedNodePattern::NamedNode(iri) = &triple.predicate {
            Some(iri.clone())
        } else {
            None
        };
        let class = match (&predicate, &triple.object) {
            (Some(predicate), TermPattern::NamedNode(class)) if *predicate == rdf::TYPE => {
                Some(class.clone())
            }
            _ => None,
        };
        Self { predicate, class }
    }

    fn overlaps(&self, other: &Self) -> bool {
        let agree =
            |a: &Option<NamedNode>, b: &Option<NamedNode>| a.is_none() || b.is_none() || a == b;
        agree(&self.predicate, &other.predicate) && agree(&self.class, &other.class)
    }
}

/// What a rule adds, and what it reads in each of three ways.
pub struct Dependencies<'a> {
    name: &'a str,
    template: &'a [TriplePattern],
    adds: Vec<Subject>,
    /// More of these can only give it more matches.
    needs: Vec<Subject>,
    /// More of these can take matches away: they stand under a negation, an OPTIONAL, an aggregate
    /// or a LIMIT.
    negates: Vec<Subject>,
    /// It checks that the very triple which it adds is not there yet.
    guards: Vec<Subject>,
}

impl<'a> Dependencies<'a> {
    pub fn of(name: &'a str, query: &'a Query) -> Self {
        let template =
            if let Query::Construct { template, .. } = query { template.as_slice() } else { &[] };
        let adds = template.iter().map(Subject::of).collect();
        let mut found = Self {
            name,
            template,
            adds,
            needs: Vec::new(),
            negates: Vec::new(),
            guards: Vec::new(),
        };
        found.pattern(walk::root(&mut query.clone()), false);
        found
    }

    fn pattern(&mut self, pattern: &mut GraphPattern, is_negated: bool) {
        use GraphPattern as P;
        let is_filter = matches!(pattern, P::Filter { .. });
        for expression in walk::expressions(pattern) {
            self.expression(expression, is_negated || !is_filter);
        }
        match pattern {
            P::Bgp { patterns } => self.read(patterns.iter().map(Subject::of), is_negated),
            P::Path { path, .. } => self.read(
                predicates(path).into_iter().map(|predicate| Subject { predicate, class: None }),
                is_negated,
            ),
            P::LeftJoin { left, right, .. } | P::Minus { left, right } => {
                self.pattern(left, is_negated);
                self.pattern(right, true);
            }
            P::Group { inner, .. } | P::Slice { inner, .. } => self.pattern(inner, true),
            _ => walk::children(pattern)
                .into_iter()
                .for_each(|inner| self.pattern(inner, is_negated)),
        }
    }

    fn expression(&mut self, expression: &mut Expression, is_negated: bool) {
        match expression {
            Expression::Not(inner) if !is_negated && let Some(triple) = self.own_triple(inner) => {
                self.guards.push(Subject::of(triple));
            }
            Expression::Exists(inner) => self.pattern(inner, is_negated),
            Expression::And(a, b) | Expression::Or(a, b) => {
                self.expression(a, is_negated);
                self.expression(b, is_negated);
            }
            _ => walk::operands(expression)
                .into_iter()
                .for_each(|operand| self.expression(operand, true)),
        }
    }

    /// The triple of the template that is all of an EXISTS.
    fn own_triple(&self, expression: &Expression) -> Option<&'a TriplePattern> {
        let Expression::Exists(inner) = expression else { return None };
        let GraphPattern::Bgp { patterns } = &**inner else { return None };
        self.template.iter().find(|triple| patterns.as_slice() == std::slice::from_ref(*triple))
    }

    fn read(&mut self, subjects: impl Iterator<Item = Subject>, is_negated: bool) {
        if is_negated { &mut self.negates } else { &mut self.needs }.extend(subjects);
    }

    fn adds_any(&self, subjects: &[Subject]) -> bool {
        subjects.iter().any(|subject| self.adds.iter().any(|own| own.overlaps(subject)))
    }

    fn depends_on(&self, other: &Self) -> bool {
        other.adds_any(&self.needs) || other.adds_any(&self.negates) || other.adds_any(&self.guards)
    }

    /// Whether its result depends on whether `other` runs before it. A guard does no harm if the
    /// other rule, by coming first, adds the same kinds of triples in its place.
    fn minds_order_with(&self, other: &Self) -> bool {
        other.adds_any(&self.negates)
            || (other.adds_any(&self.guards)
                && !self.adds.iter().all(|own| other.adds.contains(own)))
    }
}

fn predicates(path: &Path) -> Vec<Option<NamedNode>> {
    match path {
        Path::NamedNode(iri) => vec![Some(iri.clone())],
        Path::NegatedPropertySet(_) => vec![None],
        Path::Reverse(inner)
        | Path::ZeroOrMore(inner)
        | Path::OneOrMore(inner)
        | Path::ZeroOrOne(inner) => predicates(inner),
        Path::Sequence(a, b) | Path::Alternative(a, b) => [predicates(a), predicates(b)].concat(),
    }
}

/// The rules' numbers in groups that depend on one another, each after all that it depends on.
pub fn stratify(rules: &[Dependencies<'_>]) -> Result<Vec<Vec<usize>>> {
    let numbers = || 0..rules.len();
    let direct: Vec<Vec<_>> = rules
        .iter()
        .map(|rule| numbers().filter(|other| rule.depends_on(&rules[*other])).collect())
        .collect();
    let below: Vec<_> =
        numbers().map(|number| reach([number], |rule| direct[*rule].clone())).collect();
    let mut strata: Vec<Vec<usize>> = Vec::new();
    for (number, rule) in rules.iter().enumerate() {
        let group: Vec<_> = numbers()
            .filter(|other| below[number].contains(other) && below[*other].contains(&number))
            .collect();
        // A rule by itself may fill in a default, since it sees the data as it was before it ran.
        let runs_once = group.len() == 1 && !rule.adds_any(&rule.needs);
        if let Some(other) = group
            .iter()
            .map(|other| &rules[*other])
            .find(|other| !runs_once && rule.minds_order_with(other))
        {
            return Err(Code::InvalidArgument.error(
                format!(
                    "the rule `{}` depends on the absence or the number of triples that `{}` \
                     adds, and that in turn depends on what it adds, so no order of the rules is \
                     right",
                    rule.name, other.name
                ),
                "Let the NOT EXISTS, MINUS, OPTIONAL or aggregate read only what does not follow \
                 from the rule's own result.",
            ));
        }
        if group[0] == number {
            strata.push(group);
        }
    }
    // A group reaches more rules than any that it depends on.
    strata.sort_by_key(|group| below[group[0]].len());
    Ok(strata)
}
