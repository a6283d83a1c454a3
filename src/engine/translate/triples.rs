//! Triple patterns and property paths.

use std::sync::Arc;

use oxrdf::{Term, Triple};
use spargebra::algebra::{Function as SparqlFunction, PropertyPathExpression};
use spargebra::term::{NamedNodePattern, TermPattern, TriplePattern};

use super::Translator;
use crate::engine::automaton::Automaton;
use crate::engine::expression::Expression;
use crate::engine::logical::{Group, Operation, Path, Scan};
use crate::engine::scalar::Function;
use crate::engine::slot::{Place, Slot};
use crate::error::Result;

/// An end of a path.
#[derive(Clone, Copy)]
struct End<'a> {
    place: Place,
    /// The parameters that stand for it.
    parameters: &'a [Slot],
}

impl Translator<'_> {
    pub(super) fn add_triple(&mut self, group: &mut Group, pattern: &TriplePattern) -> Result<()> {
        self.count_pattern()?;
        let triple = self.places_of(group, pattern)?;
        group.push(Operation::Scan(Scan { triple, graph: self.graph }));
        self.match_triple_term(group, &pattern.subject, triple[0])?;
        self.match_triple_term(group, &pattern.object, triple[2])
    }

    pub(super) fn add_path(
        &mut self,
        group: &mut Group,
        subject: &TermPattern,
        path: &PropertyPathExpression,
        object: &TermPattern,
    ) -> Result<()> {
        let parameters = [subject, object].map(|end| match end {
            TermPattern::Variable(variable) => self.scope.parameters_of(variable).to_vec(),
            _ => Vec::new(),
        });
        let from = End { place: self.place_of_term(group, subject)?, parameters: &parameters[0] };
        let to = End { place: self.place_of_term(group, object)?, parameters: &parameters[1] };
        self.connect(group, from, path, to)?;
        self.match_triple_term(group, subject, from.place)?;
        self.match_triple_term(group, object, to.place)
    }

    /// A sequence is [a join, and an alternative a
    /// union](https://www.w3.org/TR/sparql11-query/#PropertyPathPatterns), so they keep duplicates.
    fn connect(
        &mut self,
        group: &mut Group,
        from: End<'_>,
        path: &PropertyPathExpression,
        to: End<'_>,
    ) -> Result<()> {
        use PropertyPathExpression as P;
        match path {
            P::NamedNode(iri) => {
                self.count_pattern()?;
                let triple = [from.place, self.constant(iri.clone())?, to.place];
                group.push(Operation::Scan(Scan { triple, graph: self.graph }));
            }
            P::Reverse(inner) => self.connect(group, to, inner, from)?,
            P::Sequence(first, second) => {
                let place = Place::Variable(self.layout.add_hidden());
                let middle = End { place, parameters: &[] };
                self.connect(group, from, first, middle)?;
                self.connect(group, middle, second, to)?;
            }
            P::Alternative(..) => {
                let mut branches = Vec::new();
                for alternative in alternatives(path) {
                    let mut branch = Group::default();
                    self.connect(&mut branch, from, alternative, to)?;
                    branches.push(branch);
                }
                group.push(Operation::Union(branches));
            }
            P::ZeroOrMore(_) | P::OneOrMore(_) | P::ZeroOrOne(_) | P::NegatedPropertySet(_) => {
                self.count_pattern()?;
                group.push(Operation::Path(Arc::new(Path {
                    subject: from.place,
                    object: to.place,
                    // Beside suppliers there is no data, in any graph.
                    graph: if self.graph_names.is_some() { None } else { self.graph },
                    forward: Automaton::new(path, true, self.terms)?,
                    backward: Automaton::new(path, false, self.terms)?,
                    is_reflexive: is_reflexive(path),
                    parameters: [from.parameters, to.parameters].concat(),
                    expression: path.clone(),
                })));
            }
        }
        Ok(())
    }

    fn places_of(&mut self, group: &mut Group, pattern: &TriplePattern) -> Result<[Place; 3]> {
        Ok([
            self.place_of_term(group, &pattern.subject)?,
            self.place_of_name(group, &pattern.predicate)?,
            self.place_of_term(group, &pattern.object)?,
        ])
    }

    pub(super) fn place_of_name(
        &mut self,
        group: &mut Group,
        name: &NamedNodePattern,
    ) -> Result<Place> {
        self.place_of_term(group, &name.clone().into())
    }

    fn place_of_term(&mut self, group: &mut Group, term: &TermPattern) -> Result<Place> {
        if let Some(constant) = ground_term(term) {
            return self.constant(constant);
        }
        Ok(Place::Variable(match term {
            TermPattern::Variable(variable) if self.prebound.contains_key(variable) => {
                return self.place_of(variable);
            }
            TermPattern::Variable(variable) => self.binding(group, variable),
            TermPattern::BlankNode(node) => {
                let entry = self.scope.blank_nodes.entry(node.clone());
                *entry.or_insert_with(|| self.layout.add_hidden())
            }
            _ => self.layout.add_hidden(),
        }))
    }

    /// If `term` is a triple term with variables, matches it against the value of `place`.
    fn match_triple_term(
        &mut self,
        group: &mut Group,
        term: &TermPattern,
        place: Place,
    ) -> Result<()> {
        let (TermPattern::Triple(pattern), Place::Variable(whole)) = (term, place) else {
            return Ok(());
        };
        self.count_pattern()?;
        let places = self.places_of(group, pattern)?;
        let call = |name: SparqlFunction| -> Result<Expression> {
            let function = Function::new(&name, &[None], self.environment)?;
            Ok(Expression::Call(function, vec![Expression::Variable(whole)]))
        };
        group.push(Operation::Filter(Arc::new(call(SparqlFunction::IsTriple)?)));
        let names = [SparqlFunction::Subject, SparqlFunction::Predicate, SparqlFunction::Object];
        for (name, place) in names.into_iter().zip(places) {
            let value = call(name)?;
            group.push(match place {
                Place::Variable(slot) => Operation::Bind(slot, Arc::new(value)),
                Place::Constant(id) => {
                    Operation::Filter(Arc::new(Expression::OneOf(Box::new(value), vec![id])))
                }
            });
        }
        self.match_triple_term(group, &pattern.subject, places[0])?;
        self.match_triple_term(group, &pattern.object, places[2])
    }
}

/// `None` if the pattern has a variable or a blank node.
fn ground_term(pattern: &TermPattern) -> Option<Term> {
    match pattern {
        TermPattern::NamedNode(iri) => Some(iri.clone().into()),
        TermPattern::Literal(literal) => Some(literal.clone().into()),
        TermPattern::Triple(triple) => {
            let subject = ground_term(&triple.subject)?;
            let predicate = ground_term(&triple.predicate.clone().into())?;
            let triple = Triple::from_terms(subject, predicate, ground_term(&triple.object)?);
            triple.ok().map(Term::from)
        }
        TermPattern::BlankNode(_) | TermPattern::Variable(_) => None,
    }
}

fn alternatives(path: &PropertyPathExpression) -> Vec<&PropertyPathExpression> {
    let PropertyPathExpression::Alternative(left, right) = path else { return vec![path] };
    let mut all = alternatives(left);
    all.extend(alternatives(right));
    all
}

/// See [`Path::is_reflexive`]. The middle of a sequence is a variable, which only nodes match.
fn is_reflexive(path: &PropertyPathExpression) -> bool {
    use PropertyPathExpression as P;
    match path {
        P::ZeroOrMore(_) | P::ZeroOrOne(_) => true,
        P::Reverse(inner) | P::OneOrMore(inner) => is_reflexive(inner),
        P::Alternative(left, right) => is_reflexive(left) || is_reflexive(right),
        P::NamedNode(_) | P::NegatedPropertySet(_) | P::Sequence(..) => false,
    }
}

/// Whether one of the paths that `/`, `|` and `^` combine [`is_reflexive`].
pub fn has_reflexive_leg(path: &PropertyPathExpression) -> bool {
    match path {
        PropertyPathExpression::Sequence(left, right)
        | PropertyPathExpression::Alternative(left, right) => {
            has_reflexive_leg(left) || has_reflexive_leg(right)
        }
        PropertyPathExpression::Reverse(inner) => has_reflexive_leg(inner),
        _ => is_reflexive(path),
    }
}
