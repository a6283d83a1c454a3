//! Rules over term ids, and how they are matched. [`super::tables`] describes their text.

use indexmap::IndexSet;
use oxrdf::vocab::rdf;
use oxrdf::{Literal, NamedNode};

use super::closure::{Closure, Fact};
use crate::error::{Error, Result};
use crate::graph::{Id, Quads};
use crate::rdf::{Prefixes, lexical};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Slot {
    Variable(usize),
    Term(Id),
}

pub type Pattern = [Slot; 3];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Atom {
    Triple(Pattern),
    Differ(Slot, Slot),
    /// Two literals have the same text.
    Equal(Slot, Slot),
    Each(Slot, Slot),
    /// These stand for atoms over the members of the list `?l`.
    All(Slot),
    Chain(Slot, Slot),
    Key(Slot, Slot),
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Rule {
    pub name: &'static str,
    pub body: Vec<Atom>,
    pub head: Vec<Pattern>,
    pub variables: usize,
}

/// A rule, with the part that is matched ahead of it.
pub struct Template {
    schema: Vec<Atom>,
    rule: Rule,
    is_a: Slot,
}

pub type Bindings = [Option<Id>];

/// The number of the variable `?l`.
const LIST: usize = 0;

impl Template {
    pub fn parse(line: &'static str, quads: &mut Quads) -> Result<Self> {
        let malformed = || Error::internal(format!("malformed rule `{line}`"));
        let (name, rest) = line.split_once(": ").ok_or_else(malformed)?;
        let (schema, rest) = rest.split_once('|').ok_or_else(malformed)?;
        let (body, head) = rest.split_once("=>").ok_or_else(malformed)?;
        let (prefixes, mut variables) = (Prefixes::default(), IndexSet::from(["?l"]));
        let is_a = Slot::Term(quads.intern(rdf::TYPE.into()));
        let mut slot = |word: &'static str| match word.split_once(':') {
            _ if word.starts_with('?') => Some(Slot::Variable(variables.insert_full(word).0)),
            Some((prefix, local)) => Some(Slot::Term(quads.intern(
                NamedNode::new_unchecked(format!("{}{local}", prefixes.get(prefix)?)).into(),
            ))),
            None => Some(Slot::Term(quads.intern(Literal::from(word).into()))),
        };
        let mut atom = |text: &'static str| {
            let [a, verb, b] = text.split_whitespace().collect::<Vec<_>>().try_into().ok()?;
            let (a, b) = (slot(a)?, slot(b)?);
            Some(match verb {
                "!=" => Atom::Differ(a, b),
                "=" => Atom::Equal(a, b),
                "each" => Atom::Each(a, b),
                "all" => Atom::All(a),
                "chain" => Atom::Chain(a, b),
                "key" => Atom::Key(a, b),
                _ => Atom::Triple([a, slot(verb)?, b]),
            })
        };
        let mut atoms = |text: &'static str| {
            text.split(',')
                .filter(|text| !text.trim().is_empty())
                .map(&mut atom)
                .collect::<Option<Vec<_>>>()
                .ok_or_else(malformed)
        };
        let (schema, body, head) = (atoms(schema)?, atoms(body)?, atoms(head)?);
        let head = head.iter().filter_map(Atom::pattern).collect();
        Ok(Self { schema, rule: Rule { name, body, head, variables: variables.len() }, is_a })
    }

    /// Gives the rule for each match of the schema part.
    pub fn instantiate(&self, closure: &Closure, mut take: impl FnMut(Rule)) {
        solve(
            closure,
            &mut self.schema.clone(),
            &mut vec![None; self.rule.variables],
            &mut |bindings| {
                let fill = |slot: Slot| slot.value(bindings).map_or(slot, Slot::Term);
                let members: Vec<_> = bindings[LIST]
                    .map(|list| members(closure, list))
                    .unwrap_or_default()
                    .into_iter()
                    .map(Slot::Term)
                    .collect();
                let mut rule = Rule {
                    body: Vec::new(),
                    head: self.rule.head.iter().map(|pattern| pattern.map(fill)).collect(),
                    ..self.rule
                };
                let mut fresh = || Slot::Variable((rule.variables, rule.variables += 1).0);
                for atom in &self.rule.body {
                    match *atom {
                        Atom::Triple(pattern) => rule.body.push(Atom::Triple(pattern.map(fill))),
                        Atom::All(_) | Atom::Chain(..) | Atom::Key(..) if members.is_empty() => {
                            return;
                        }
                        Atom::All(x) => rule.body.extend(
                            members.iter().map(|class| Atom::Triple([x, self.is_a, *class])),
                        ),
                        Atom::Chain(start, end) => {
                            let nodes: Vec<_> = [start]
                                .into_iter()
                                .chain(members[1..].iter().map(|_| fresh()))
                                .chain([end])
                                .collect();
                            rule.body.extend(
                                members
                                    .iter()
                                    .zip(nodes.windows(2))
                                    .map(|(step, ends)| Atom::Triple([ends[0], *step, ends[1]])),
                            );
                        }
                        Atom::Key(x, y) => {
                            for (property, value) in
                                members.iter().map(|property| (*property, fresh()))
                            {
                                rule.body.extend(
                                    [x, y].map(|node| Atom::Triple([node, property, value])),
                                );
                            }
                        }
                        test => rule.body.push(test),
                    }
                }
                take(rule);
            },
        );
    }
}

impl Slot {
    pub fn value(self, bindings: &Bindings) -> Option<Id> {
        match self {
            Self::Variable(number) => bindings[number],
            Self::Term(id) => Some(id),
        }
    }

    pub fn term(self) -> Option<Id> {
        if let Self::Term(id) = self { Some(id) } else { None }
    }
}

impl Atom {
    pub fn pattern(&self) -> Option<Pattern> {
        if let Self::Triple(pattern) = self { Some(*pattern) } else { None }
    }

    /// Higher is cheaper to match next. Ties go to the atom that is written first.
    fn promise(&self, bindings: &Bindings) -> i8 {
        let bound = |slot: &Slot| slot.value(bindings).is_some();
        match self {
            // A class, which is a constant, has many more instances than a node has neighbours.
            Self::Triple([s, p, o]) => {
                4 * i8::from(bound(s))
                    + i8::from(bound(p))
                    + i8::from(bound(o)) * if o.term().is_some() { 2 } else { 3 }
            }
            Self::Differ(a, b) | Self::Equal(a, b) if bound(a) && bound(b) => 10,
            Self::Each(list, _) if bound(list) => 2,
            _ => -1,
        }
    }
}

/// Runs `then` with the pattern's variables bound to the fact's terms, if they can be.
pub fn unify(
    pattern: &[Slot],
    fact: &[Id],
    bindings: &mut Bindings,
    then: &mut dyn FnMut(&mut Bindings),
) {
    let ([slot, slots @ ..], [id, ids @ ..]) = (pattern, fact) else { return then(bindings) };
    match (slot.value(bindings), *slot) {
        (None, Slot::Variable(number)) => {
            bindings[number] = Some(*id);
            unify(slots, ids, bindings, then);
            bindings[number] = None;
        }
        (value, _) if value == Some(*id) => unify(slots, ids, bindings, then),
        _ => {}
    }
}

/// Gives each way to match all the atoms.
pub fn solve(
    closure: &Closure,
    atoms: &mut [Atom],
    bindings: &mut Bindings,
    emit: &mut dyn FnMut(&Bindings),
) {
    crate::cpu::checkpoint();
    let Some(best) = (0..atoms.len()).rev().max_by_key(|index| atoms[*index].promise(bindings))
    else {
        return emit(bindings);
    };
    atoms[..=best].rotate_right(1);
    let (atom, rest) = (atoms[0], &mut atoms[1..]);
    let mut go_on = |bindings: &mut Bindings| solve(closure, rest, bindings, emit);
    let text = |slot: Slot| slot.value(bindings).map(|id| lexical(closure.quads.term(id)));
    match atom {
        Atom::Triple(pattern) => {
            let known = pattern.map(|slot| slot.value(bindings));
            closure
                .matching(known)
                .for_each(|fact: Fact| unify(&pattern, &fact, bindings, &mut go_on));
        }
        Atom::Differ(a, b) if a.value(bindings) != b.value(bindings) => go_on(bindings),
        Atom::Equal(a, b) if text(a) == text(b) => go_on(bindings),
        Atom::Each(list, member) => {
            for id in list.value(bindings).map(|list| members(closure, list)).unwrap_or_default() {
                unify(&[member], &[id], bindings, &mut go_on);
            }
        }
        _ => {}
    }
    atoms[..=best].rotate_left(1);
}

/// None, if the list does not end as one should.
fn members(closure: &Closure, mut cell: Id) -> Vec<Id> {
    let [first, rest, nil] =
        [rdf::FIRST, rdf::REST, rdf::NIL].map(|iri| closure.quads.id(&iri.into()));
    let (mut members, mut seen) = (Vec::new(), IndexSet::new());
    while Some(cell) != nil {
        let value = |property: Option<Id>| {
            closure.matching([Some(cell), Some(property?), None]).next().map(|fact| fact[2])
        };
        let (Some(member), Some(next), true) = (value(first), value(rest), seen.insert(cell))
        else {
            return Vec::new();
        };
        members.push(member);
        cell = next;
    }
    members
}
