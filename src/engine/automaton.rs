//! A property path as a finite automaton, whose runs over a graph are the path's matches.

use oxrdf::NamedNode;
use rustc_hash::FxHashSet;
use spargebra::algebra::PropertyPathExpression as Path;

use super::terms::Terms;
use crate::cpu;
use crate::error::Result;
use crate::graph::Id;

const START: usize = 0;
const END: usize = 1;

pub struct Automaton {
    /// The first is the start.
    pub states: Vec<State>,
}

#[derive(Default)]
pub struct State {
    pub edges: Vec<Edge>,
    /// A node that is reached in this state is an end of the path.
    pub accepts: bool,
}

/// A step along one triple.
#[derive(Clone)]
pub struct Edge {
    pub label: Label,
    /// It leads from the subject to the object.
    pub is_forward: bool,
    pub to: usize,
}

#[derive(Clone)]
pub enum Label {
    Predicate(Id),
    AnyBut(Vec<Id>),
}

impl Automaton {
    /// With `is_forward` it walks from the path's subject, and otherwise from its object.
    pub fn new(path: &Path, is_forward: bool, terms: &Terms<'_>) -> Result<Self> {
        let mut draft = Draft { terms, states: vec![DraftState::default(); 2] };
        draft.connect(START, path, is_forward, END)?;
        let mut states = Vec::new();
        for state in 0..draft.states.len() {
            cpu::check()?;
            states.push(draft.without_shortcuts(state));
        }
        Ok(Self { states })
    }

    pub fn start(&self) -> &State {
        &self.states[START]
    }
}

impl Edge {
    /// The triples that may lead on from `node`, or from any node.
    pub fn pattern(&self, node: Option<Id>) -> [Option<Id>; 3] {
        let predicate = match self.label {
            Label::Predicate(predicate) => Some(predicate),
            Label::AnyBut(_) => None,
        };
        if self.is_forward { [node, predicate, None] } else { [None, predicate, node] }
    }

    /// Where a triple of its pattern leads from and to. `None` if its predicate is excluded.
    pub fn ends(&self, [s, p, o]: [Id; 3]) -> Option<(Id, Id)> {
        if matches!(&self.label, Label::AnyBut(excluded) if excluded.contains(&p)) {
            return None;
        }
        Some(if self.is_forward { (s, o) } else { (o, s) })
    }
}

/// An automaton that may also change its state without a step.
struct Draft<'a> {
    terms: &'a Terms<'a>,
    states: Vec<DraftState>,
}

#[derive(Clone, Default)]
struct DraftState {
    edges: Vec<Edge>,
    shortcuts: Vec<usize>,
}

impl Draft<'_> {
    fn add_state(&mut self) -> usize {
        self.states.push(DraftState::default());
        self.states.len() - 1
    }

    fn connect(&mut self, from: usize, path: &Path, is_forward: bool, to: usize) -> Result<()> {
        let id = |iri: &NamedNode| self.terms.id(iri.clone());
        match path {
            Path::NamedNode(iri) => {
                let label = Label::Predicate(id(iri)?);
                self.states[from].edges.push(Edge { label, is_forward, to });
            }
            Path::NegatedPropertySet(iris) => {
                let label = Label::AnyBut(iris.iter().map(id).collect::<Result<_>>()?);
                self.states[from].edges.push(Edge { label, is_forward, to });
            }
            Path::Reverse(inner) => self.connect(from, inner, !is_forward, to)?,
            Path::Sequence(left, right) => {
                let (first, second) = if is_forward { (left, right) } else { (right, left) };
                let middle = self.add_state();
                self.connect(from, first, is_forward, middle)?;
                self.connect(middle, second, is_forward, to)?;
            }
            Path::Alternative(left, right) => {
                self.connect(from, left, is_forward, to)?;
                self.connect(from, right, is_forward, to)?;
            }
            Path::ZeroOrOne(inner) => {
                self.states[from].shortcuts.push(to);
                self.connect(from, inner, is_forward, to)?;
            }
            Path::ZeroOrMore(inner) => {
                let turn = self.add_state();
                self.states[from].shortcuts.push(turn);
                self.states[turn].shortcuts.push(to);
                self.connect(turn, inner, is_forward, turn)?;
            }
            Path::OneOrMore(inner) => {
                let entry = self.add_state();
                let exit = self.add_state();
                self.states[from].shortcuts.push(entry);
                self.states[exit].shortcuts.extend([entry, to]);
                self.connect(entry, inner, is_forward, exit)?;
            }
        }
        Ok(())
    }

    /// A state with the edges of all those to which its shortcuts lead.
    fn without_shortcuts(&self, state: usize) -> State {
        let mut merged = State::default();
        let mut seen = FxHashSet::default();
        let mut unvisited = vec![state];
        while let Some(next) = unvisited.pop() {
            if seen.insert(next) {
                merged.accepts |= next == END;
                merged.edges.extend_from_slice(&self.states[next].edges);
                unvisited.extend_from_slice(&self.states[next].shortcuts);
            }
        }
        merged
    }
}
