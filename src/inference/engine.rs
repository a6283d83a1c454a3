//! Applies rule tables until nothing new follows.
//!
//! A rule is matched against everything once, when it is made. After that it is only matched from
//! each new fact.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::closure::{Closure, Fact};
use super::matching::solve;
use super::program::{Program, Scratch};
use super::rule::{Bindings, Rule};
use super::tables::Table;
use super::template::Template;
use crate::error::Result;

/// Adds all that follows by the `tables` to the closure, and gives the rules that its schema has
/// made of them. Fails if the closure has no room.
pub fn saturate(closure: &mut Closure, tables: &[Table]) -> Result<Program> {
    let mut templates = Vec::new();
    for line in tables.iter().flat_map(|table| table.rules.lines()) {
        if !line.is_empty() {
            templates.push(Template::parse(line, &mut closure.quads)?);
        }
    }
    let mut program = Program::default();
    let mut conclusions = Conclusions::default();
    // New facts may be about the schema, and so give new rules.
    loop {
        let known_rules = program.rules().len();
        for template in &templates {
            template.instantiate(closure, &mut program);
        }
        if program.rules().len() == known_rules {
            return Ok(program);
        }
        for rule in program.rules().skip(known_rules) {
            conclusions.draw_from_all_facts(closure, rule)?;
        }
        conclusions.follow_new_facts(closure, &program)?;
    }
}

/// What follows from the matches so far.
#[derive(Default)]
struct Conclusions {
    /// Facts to add, once the match that reads the indexes is over.
    unadded: IndexSet<Fact, FxBuildHasher>,
    /// Facts that were added, and have not yet been tried against the rules.
    untried: Vec<Fact>,
    /// Describes the first contradiction.
    contradiction: Option<String>,
}

impl Conclusions {
    fn draw_from_all_facts(&mut self, closure: &mut Closure, rule: &Rule) -> Result<()> {
        let mut atoms = rule.body.clone();
        let mut bindings = vec![None; rule.variable_count];
        solve(closure, &mut atoms, &mut bindings, &mut |bindings| {
            self.draw(closure, rule, bindings)
        });
        self.add_to(closure)
    }

    /// Tries each new fact against the rules that it triggers, until no new fact is left.
    fn follow_new_facts(&mut self, closure: &mut Closure, program: &Program) -> Result<()> {
        let mut scratch = Scratch::default();
        while let Some(fact) = self.untried.pop() {
            program.match_from(fact, closure, &mut scratch, &mut |rule, bindings| {
                self.draw(closure, rule, bindings);
            });
            self.add_to(closure)?;
        }
        Ok(())
    }

    /// Notes what follows from one match of a rule's body.
    fn draw(&mut self, closure: &Closure, rule: &Rule, bindings: &Bindings) {
        self.unadded.extend(rule.conclusions(bindings).filter(|fact| !closure.was_derived(fact)));
        if rule.head.is_empty() && self.contradiction.is_none() {
            self.contradiction = Some(rule.describe_contradiction(&closure.quads, bindings));
        }
    }

    fn add_to(&mut self, closure: &mut Closure) -> Result<()> {
        // Taken, not drained: emptying a table that once was large costs its whole size each time.
        for fact in std::mem::take(&mut self.unadded) {
            if closure.add(fact)? {
                self.untried.push(fact);
            }
        }
        if closure.contradiction.is_none() {
            closure.contradiction.clone_from(&self.contradiction);
        }
        Ok(())
    }
}
