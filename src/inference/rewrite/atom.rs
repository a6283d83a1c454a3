//! One triple pattern or repeated path of a query, with all the ways in which it can match.

use oxrdf::vocab::{rdf, rdfs};
use oxrdf::{NamedNode, Term, Variable};
use spargebra::algebra::{Expression, GraphPattern, PropertyPathExpression as Path};
use spargebra::term::{NamedNodePattern, TermPattern, TriplePattern};

use super::branch::Branch;
use super::build::{all, bgp, either, exists, filtered, ground, join, union};
use super::paths::{over_asserted, sole_predicate};
use super::scope::{Notes, Omission, Scope};
use super::ways::{Wanted, Ways};
use crate::sparql::walk::may_be_empty;

pub struct Atom {
    pub subject: TermPattern,
    /// `None` for a variable or a path.
    pub predicate: Option<NamedNode>,
    pub object: TermPattern,
    /// Its variables, with that of a GRAPH around it.
    pub variables: Vec<Variable>,
    /// What to match as it is in the store, beside the ways.
    asserted: Vec<GraphPattern>,
    pub ways: Ways,
    /// It is a path other than the one that was given.
    is_new_path: bool,
}

impl Atom {
    pub fn of_triple(triple: TriplePattern, scope: &Scope, notes: &mut Notes) -> Option<Self> {
        if let Some(typing) = &scope.target.schema.unread_hierarchy
            && let NamedNodePattern::NamedNode(predicate) = &triple.predicate
            && (*predicate == typing.type_predicate || *predicate == rdf::TYPE)
        {
            let above = Path::ZeroOrMore(Box::new(typing.subclass_predicate.clone().into()));
            let path =
                Path::Sequence(Box::new(typing.type_predicate.clone().into()), Box::new(above));
            let mut atom = Self::matching_only(path, triple.subject, triple.object, scope);
            atom.predicate = Some(rdf::TYPE.into());
            atom.is_new_path = true;
            return Some(atom);
        }
        Self::with_ways(triple, false, scope, notes)
    }

    /// The path must be one that repeats, or may take no step.
    pub fn of_path(
        subject: TermPattern,
        path: Path,
        object: TermPattern,
        scope: &Scope,
        notes: &mut Notes,
    ) -> Option<Self> {
        if may_be_empty(&path)
            && let [TermPattern::Variable(a), TermPattern::Variable(b)] = [&subject, &object]
        {
            notes.empty_path_ends.extend([a.clone(), b.clone()]);
        }
        if let Some(predicate) = sole_predicate(&path)
            && (*predicate == rdfs::SUB_CLASS_OF || *predicate == rdfs::SUB_PROPERTY_OF)
            && scope.target.schema.unread_hierarchy.is_none()
            && scope.graphs.is_empty()
        {
            let triple = TriplePattern { subject, predicate: predicate.clone().into(), object };
            return Self::of_hierarchy(triple, may_be_empty(&path), scope, notes);
        }
        let new_path = over_asserted(&path, scope.target.schema, notes)?;
        let is_new_path = new_path != path;
        let stays_in_one_graph = match scope.graphs.len() {
            0 => !scope.target.layout.breaks_paths(),
            count => count == 1,
        };
        // An inferred step need not be in the graph of the triple that it follows from.
        if is_new_path && !scope.graphs.is_empty() {
            return None;
        }
        if !stays_in_one_graph {
            notes.omit(Omission::Paths);
        }
        Some(Self { is_new_path, ..Self::matching_only(new_path, subject, object, scope) })
    }

    /// With inference the hierarchies are transitive, so one step goes as far as many.
    fn of_hierarchy(
        triple: TriplePattern,
        is_reflexive: bool,
        scope: &Scope,
        notes: &mut Notes,
    ) -> Option<Self> {
        let mut atom = Self::with_ways(triple, is_reflexive, scope, notes)?;
        atom.is_new_path = true;
        if !is_reflexive {
            return Some(atom);
        }
        match [atom.subject.clone(), atom.object.clone()] {
            [TermPattern::Variable(variable), constant]
            | [constant, TermPattern::Variable(variable)]
                if !matches!(constant, TermPattern::Variable(_)) =>
            {
                atom.ways.add_fact(variable, ground(Term::try_from(constant).ok()?)?);
            }
            [subject, object] => {
                let path = Path::ZeroOrOne(Box::new(atom.predicate.clone()?.into()));
                atom.asserted.push(GraphPattern::Path { subject, path, object });
            }
        }
        Some(atom)
    }

    fn with_ways(
        triple: TriplePattern,
        without_loops: bool,
        scope: &Scope,
        notes: &mut Notes,
    ) -> Option<Self> {
        let only_derived = !scope.graphs.is_empty();
        let wanted = Wanted { only_derived, without_loops };
        let ways = Ways::of(&triple, wanted, scope.target.schema, notes)?;
        let pattern = bgp(triple.clone());
        let variables = scope.variables_of(&pattern);
        let asserted =
            if only_derived || ways.rows.is_empty() { vec![pattern] } else { Vec::new() };
        let predicate = match triple.predicate {
            NamedNodePattern::NamedNode(iri) => Some(iri),
            NamedNodePattern::Variable(_) => None,
        };
        let TriplePattern { subject, object, .. } = triple;
        Some(Self { subject, predicate, object, variables, asserted, ways, is_new_path: false })
    }

    /// An atom that matches the path in the asserted triples, and in no other way.
    fn matching_only(path: Path, subject: TermPattern, object: TermPattern, scope: &Scope) -> Self {
        let pattern = GraphPattern::Path { subject: subject.clone(), path, object: object.clone() };
        Self {
            subject,
            predicate: None,
            object,
            variables: scope.variables_of(&pattern),
            asserted: vec![pattern],
            ways: Ways::default(),
            is_new_path: false,
        }
    }

    /// Whether inference adds to its matches.
    pub fn is_inferred(&self) -> bool {
        self.is_new_path || !self.ways.rows.is_empty()
    }

    /// Whether [`Self::pattern`] may give a match more than once.
    pub fn repeats(&self, scope: &Scope) -> bool {
        let is_in_several_graphs = match scope.graphs.len() {
            0 => scope.target.layout.repeats(),
            count => count > 1,
        };
        self.is_inferred() || is_in_several_graphs
    }

    /// Its matches. The pattern may bind further variables, which no other has.
    pub fn pattern(&self, scope: &Scope, notes: &mut Notes) -> Option<GraphPattern> {
        let mut alternatives = self.asserted_patterns(scope, notes);
        let branches = self.branches(scope, notes)?;
        let derived: Vec<_> = branches.into_iter().map(Branch::into_pattern).collect();
        if scope.graphs.is_empty() || derived.is_empty() {
            alternatives.extend(derived);
        } else if scope.graph_variable().is_some_and(|graph| !scope.given.contains(&graph)) {
            alternatives.push(join([union(derived), self.description(scope, notes)]));
        } else {
            alternatives.push(filtered(union(derived), [exists(self.description(scope, notes))]));
        }
        Some(union(alternatives))
    }

    /// Whether it has a match. All its variables must be given.
    pub fn test(&self, scope: &Scope, notes: &mut Notes) -> Option<Expression> {
        let mut tests: Vec<_> =
            self.asserted_patterns(scope, notes).into_iter().map(exists).collect();
        let branches = self.branches(scope, notes)?;
        let derived: Vec<_> = branches.into_iter().map(Branch::into_test).collect();
        if scope.graphs.is_empty() || derived.is_empty() {
            tests.extend(derived);
        } else {
            tests.push(all([either(derived), exists(self.description(scope, notes))]));
        }
        Some(either(tests))
    }

    fn asserted_patterns(&self, scope: &Scope, notes: &mut Notes) -> Vec<GraphPattern> {
        let layout = scope.target.layout;
        let mut patterns = Vec::new();
        for pattern in self.asserted.iter().cloned() {
            if !scope.graphs.is_empty() {
                patterns.push(in_graphs(&pattern, scope));
            } else if matches!(pattern, GraphPattern::Path { .. }) {
                patterns.push(layout.along(pattern, notes.new_variable()));
            } else {
                patterns.push(layout.in_any_graph(pattern, notes.new_variable()));
            }
        }
        patterns
    }

    fn branches(&self, scope: &Scope, notes: &mut Notes) -> Option<Vec<Branch>> {
        let mut branches = Vec::new();
        for (shape, rows) in &self.ways.rows {
            branches.extend(Branch::all(shape, rows, scope, notes)?);
        }
        Some(branches)
    }

    /// Matches any triple of its subject in the chosen graphs, since an inferred triple is in each
    /// graph that describes its subject.
    fn description(&self, scope: &Scope, notes: &mut Notes) -> GraphPattern {
        let triple = TriplePattern {
            subject: self.subject.clone(),
            predicate: notes.new_variable().into(),
            object: notes.new_variable().into(),
        };
        in_graphs(&bgp(triple), scope)
    }
}

fn in_graphs(pattern: &GraphPattern, scope: &Scope) -> GraphPattern {
    let layout = scope.target.layout;
    union(scope.graphs.iter().map(|graph| layout.in_graph(pattern.clone(), graph.clone())))
}
