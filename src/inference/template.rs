//! Reads a line of the [rule tables](super::tables), and makes the rules that it stands for.

use indexmap::IndexSet;
use oxrdf::vocab::rdf;
use oxrdf::{Literal, NamedNode, Term};

use super::closure::Closure;
use super::matching::{list_members, solve};
use super::program::Program;
use super::rule::{Atom, Bindings, Pattern, Rule, Slot};
use crate::error::{Error, Result};
use crate::graph::Quads;
use crate::rdf::Prefixes;

/// The variable whose list a [`ListAtom`] is about. It has the first number in every template.
const LIST_VARIABLE: &str = "?l";
const LIST_VARIABLE_NUMBER: usize = 0;

/// A line of a table. It gives one rule for each match of its schema part.
pub struct Template {
    name: &'static str,
    schema: Vec<Atom>,
    body: Vec<BodyAtom>,
    head: Vec<Pattern>,
    variable_count: usize,
    rdf_type: Slot,
}

#[derive(Clone, Copy)]
enum BodyAtom {
    Plain(Atom),
    List(ListAtom),
}

/// An atom that stands for one triple pattern or two for each member of the list `?l`.
#[derive(Clone, Copy)]
enum ListAtom {
    /// The node is an instance of every member.
    All(Slot),
    /// The members, one after another, lead from the first node to the second.
    Chain(Slot, Slot),
    /// The two nodes share a value of every member.
    Key(Slot, Slot),
}

impl Template {
    /// Reads a line, and interns its terms in `quads`. Fails if it is malformed.
    pub fn parse(line: &'static str, quads: &mut Quads) -> Result<Self> {
        let variables = IndexSet::from([LIST_VARIABLE]);
        let parser = Parser { quads, prefixes: Prefixes::default(), variables };
        parser.template(line).ok_or_else(|| Error::internal(format!("malformed rule `{line}`")))
    }

    /// Adds the rule for each match of the schema part to the program.
    pub fn instantiate(&self, closure: &Closure, program: &mut Program) {
        let mut atoms = self.schema.clone();
        let mut bindings = vec![None; self.variable_count];
        solve(closure, &mut atoms, &mut bindings, &mut |bindings| {
            if let Some(rule) = self.rule(closure, bindings) {
                program.insert(rule);
            }
        });
    }

    /// The rule for one match of the schema part. `None` if it needs the members of a list, and
    /// the list is empty or ill-formed.
    fn rule(&self, closure: &Closure, bindings: &Bindings) -> Option<Rule> {
        let fill_in = |slot: Slot| slot.filled(bindings);
        let members = match bindings[LIST_VARIABLE_NUMBER] {
            Some(list) => list_members(closure, list).into_iter().map(Slot::Constant).collect(),
            None => Vec::new(),
        };
        let mut rule = Rule {
            name: self.name,
            body: Vec::new(),
            head: self.head.iter().map(|pattern| pattern.map(fill_in)).collect(),
            variable_count: self.variable_count,
        };
        for atom in &self.body {
            match *atom {
                BodyAtom::Plain(Atom::Triple(pattern)) => {
                    rule.body.push(Atom::Triple(pattern.map(fill_in)));
                }
                BodyAtom::Plain(test) => rule.body.push(test),
                BodyAtom::List(_) if members.is_empty() => return None,
                BodyAtom::List(atom) => self.expand(atom, &members, &mut rule),
            }
        }
        Some(rule)
    }

    /// Adds the triple patterns that a list atom stands for to the rule's body.
    fn expand(&self, atom: ListAtom, members: &[Slot], rule: &mut Rule) {
        match atom {
            ListAtom::All(node) => {
                for &class in members {
                    rule.body.push(Atom::Triple([node, self.rdf_type, class]));
                }
            }
            ListAtom::Chain(start, end) => {
                let mut from = start;
                for (index, &property) in members.iter().enumerate() {
                    let is_last = index + 1 == members.len();
                    let to = if is_last { end } else { rule.add_variable() };
                    rule.body.push(Atom::Triple([from, property, to]));
                    from = to;
                }
            }
            ListAtom::Key(a, b) => {
                for &property in members {
                    let value = rule.add_variable();
                    rule.body.push(Atom::Triple([a, property, value]));
                    rule.body.push(Atom::Triple([b, property, value]));
                }
            }
        }
    }
}

/// Reads one line. Each method gives `None` if its text is malformed.
struct Parser<'a> {
    quads: &'a mut Quads,
    prefixes: Prefixes,
    /// The variables so far. A variable's place here is its number.
    variables: IndexSet<&'static str>,
}

impl Parser<'_> {
    fn template(mut self, line: &'static str) -> Option<Template> {
        let (name, rest) = line.split_once(": ")?;
        let (schema, rest) = rest.split_once('|')?;
        let (body, head) = rest.split_once("=>")?;
        let rdf_type = self.constant(rdf::TYPE);
        let schema = self.plain_atoms(schema)?;
        let body = self.atoms(body)?;
        let head = self.plain_atoms(head)?.iter().map(Atom::pattern).collect::<Option<_>>()?;
        Some(Template { name, schema, body, head, variable_count: self.variables.len(), rdf_type })
    }

    fn plain_atoms(&mut self, text: &'static str) -> Option<Vec<Atom>> {
        let mut atoms = Vec::new();
        for atom in self.atoms(text)? {
            let BodyAtom::Plain(atom) = atom else { return None };
            atoms.push(atom);
        }
        Some(atoms)
    }

    fn atoms(&mut self, text: &'static str) -> Option<Vec<BodyAtom>> {
        let texts = text.split(',').filter(|text| !text.trim().is_empty());
        texts.map(|text| self.atom(text)).collect()
    }

    fn atom(&mut self, text: &'static str) -> Option<BodyAtom> {
        let words: Vec<_> = text.split_whitespace().collect();
        let [left, verb, right] = words[..] else { return None };
        let left = self.slot(left)?;
        let right = self.slot(right)?;
        Some(match verb {
            "!=" => BodyAtom::Plain(Atom::Different(left, right)),
            "=" => BodyAtom::Plain(Atom::SameText(left, right)),
            "each" => BodyAtom::Plain(Atom::Member { list: left, member: right }),
            "all" => BodyAtom::List(ListAtom::All(left)),
            "chain" => BodyAtom::List(ListAtom::Chain(left, right)),
            "key" => BodyAtom::List(ListAtom::Key(left, right)),
            predicate => BodyAtom::Plain(Atom::Triple([left, self.slot(predicate)?, right])),
        })
    }

    /// A variable, a prefixed name, or else a plain literal.
    fn slot(&mut self, word: &'static str) -> Option<Slot> {
        if word.starts_with('?') {
            let (number, _) = self.variables.insert_full(word);
            return Some(Slot::Variable(number));
        }
        if let Some((prefix, local)) = word.split_once(':') {
            let iri = format!("{}{local}", self.prefixes.get(prefix)?);
            return Some(self.constant(NamedNode::new_unchecked(iri)));
        }
        Some(self.constant(Literal::from(word)))
    }

    fn constant(&mut self, term: impl Into<Term>) -> Slot {
        Slot::Constant(self.quads.intern(term.into()))
    }
}
