//! What a DELETE/INSERT would delete and insert.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use oxiri::Iri;
use oxrdf::Quad;
use spargebra::algebra::{GraphPattern, QueryDataset};
use spargebra::term::{GroundQuadPattern, QuadPattern};

use super::planner::Goal;
use super::prepared::{Clause, Data, Prepared, at_once};
use super::row_set::RowSet;
use super::slot::Slots;
use super::template::{QuadTemplate, Template, quad_of};
use super::terms::Terms;
use super::translate::Translator;
use crate::error::Result;
use crate::graph::Id;

/// With this many rows for each different quad that they give, the rows are taken to be a product.
const MAX_ROWS_PER_QUAD: usize = 50;

pub struct DeleteInsert<'q> {
    pub delete: &'q [GroundQuadPattern],
    pub insert: &'q [QuadPattern],
    pub using: Option<&'q QueryDataset>,
    pub pattern: &'q GraphPattern,
    pub base: Option<&'q Iri<String>>,
}

/// The quads of an operation's templates, each once.
pub struct Changes<'a> {
    prepared: Prepared<'a>,
    deleted: RowSet,
    inserted: RowSet,
}

/// A template, and the quads that it has given so far.
struct Output {
    template: Template,
    quads: RowSet,
}

impl DeleteInsert<'_> {
    pub fn evaluate<'a>(&self, data: Data<'a>) -> Result<Changes<'a>> {
        let clause = Clause { from: self.using, base: self.base, ..Clause::of(self.pattern) };
        let (prepared, mut outputs) =
            Prepared::new(data, clause, |translator| self.outputs(translator))?;
        fill(&prepared, &mut outputs)?;
        let [deleted, inserted] = outputs.map(|output| output.quads);
        Ok(Changes { prepared, deleted, inserted })
    }

    fn outputs(&self, translator: &mut Translator<'_>) -> Result<[Output; 2]> {
        let mut deletions = Template::default();
        for quad in self.delete.iter().cloned() {
            let GroundQuadPattern { subject, predicate, object, graph_name } = quad;
            let quad = QuadPattern {
                subject: subject.into(),
                predicate,
                object: object.into(),
                graph_name,
            };
            deletions.add_quad(quad, translator)?;
        }
        let mut insertions = Template::default();
        for quad in self.insert {
            insertions.add_quad(quad.clone(), translator)?;
        }
        Ok([deletions, insertions].map(|template| Output { template, quads: RowSet::new(4) }))
    }
}

/// Fills the templates from all rows.
///
/// To replace several properties of an entity, people match them all in one pattern, whose rows are
/// then the product of their values. Where that shows, each set of variables that a quad uses is
/// asked for by itself, and the planner leaves out the rest.
fn fill(prepared: &Prepared<'_>, outputs: &mut [Output; 2]) -> Result<()> {
    let terms = &prepared.dataset.terms;
    let templates = outputs.iter().flat_map(|output| &output.template.quads);
    let variable_sets: BTreeSet<Slots> = templates.map(QuadTemplate::slots).collect();
    let all_variables = variable_sets.iter().flatten().copied().collect();
    let each_row_counts = prepared.group.is_volatile
        || outputs.iter().any(|output| output.template.has_blank_nodes());
    let may_split = !each_row_counts && variable_sets.len() > 1;

    let mut rows = 0;
    let wanted = if each_row_counts { None } else { Some(all_variables) };
    let goal = Goal { wanted, ..Goal::default() };
    let flow = at_once(prepared.run(&goal, |row| {
        let mut quads = 1;
        for output in outputs.iter_mut() {
            output.add(row, terms, |_| true)?;
            quads += output.quads.len();
        }
        rows += 1;
        let is_product = may_split && rows > MAX_ROWS_PER_QUAD * quads;
        Ok(if is_product { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    }))?;
    if flow.is_continue() {
        return Ok(());
    }
    for variables in &variable_sets {
        let goal = Goal { wanted: Some(variables.clone()), ..Goal::default() };
        let _ = at_once(prepared.run(&goal, |row| {
            for output in outputs.iter_mut() {
                output.add(row, terms, |quad| quad.slots() == *variables)?;
            }
            Ok(ControlFlow::Continue(()))
        }))?;
    }
    Ok(())
}

impl Output {
    fn add(
        &mut self,
        row: &[Id],
        terms: &Terms<'_>,
        is_chosen: impl Fn(&QuadTemplate) -> bool,
    ) -> Result<()> {
        let blank_nodes = self.template.new_blank_nodes(terms)?;
        for quad in self.template.quads.iter().filter(|quad| is_chosen(quad)) {
            if let Some(ids) = quad.fill(row, &blank_nodes, terms)? {
                terms.keep(&ids);
                self.quads.insert(&ids)?;
            }
        }
        Ok(())
    }
}

impl Changes<'_> {
    pub fn deleted(&self) -> impl Iterator<Item = Quad> {
        self.well_formed(&self.deleted)
    }

    pub fn inserted(&self) -> impl Iterator<Item = Quad> {
        self.well_formed(&self.inserted)
    }

    fn well_formed(&self, quads: &RowSet) -> impl Iterator<Item = Quad> {
        quads.rows().filter_map(|ids| quad_of(ids.try_into().ok()?, &self.prepared.dataset.terms))
    }
}
