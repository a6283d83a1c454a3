//! Shapes, applied to the content of one dataset.

use std::sync::Arc;

use oxrdf::NamedNode;

use super::data::Data;
use super::engine;
use super::hierarchy::Axioms;
use super::report::{Findings, Report};
use super::shape::Check;
use super::shapes::Shapes;
use crate::cpu;
use crate::dataset::Reader;
use crate::dataset::copy::{Needs, Part};
use crate::error::Result;
use crate::graph::Quads;
use crate::store::Snapshot;

#[derive(Clone)]
pub struct Validator {
    pub shapes: Arc<Shapes>,
    layout: Arc<Layout>,
}

/// What a dataset has that is not data.
#[derive(Default)]
pub struct Layout {
    ontology: Quads,
    schema_graphs: Vec<NamedNode>,
    system_graphs: Vec<NamedNode>,
}

/// The outcome of some checks.
pub struct Judged {
    pub findings: Findings,
    /// The number of the checks.
    pub checked: usize,
}

/// What a report is about.
#[derive(Clone, Copy)]
pub enum Scope {
    Entity,
    Graph,
}

impl Layout {
    pub fn of(reader: &Reader) -> Arc<Self> {
        let system_graphs = reader.dialect().system_graphs.iter().map(NamedNode::new_unchecked);
        Arc::new(Self {
            ontology: reader.dataset.inputs.ontology.quads.clone(),
            schema_graphs: reader.schema_graphs().graphs,
            system_graphs: system_graphs.collect(),
        })
    }
}

impl Judged {
    pub fn append(&mut self, other: Self) {
        self.findings.append(other.findings);
        self.checked += other.checked;
    }
}

impl Validator {
    pub fn new(shapes: Arc<Shapes>, layout: Arc<Layout>) -> Self {
        Self { shapes, layout }
    }

    /// The graph to validate: the snapshot without its schema graphs, but with their subclass
    /// axioms and the ontology's.
    pub fn data(&self, mut snapshot: Snapshot, needs: &Needs) -> Data {
        let Layout { ontology, schema_graphs, system_graphs } = &*self.layout;
        let axioms = Axioms::new(ontology, &snapshot.quads, schema_graphs);
        let hidden = schema_graphs.iter().chain(system_graphs);
        snapshot.hidden = hidden.filter_map(|graph| snapshot.graph_id(graph)).collect();
        Data::new(snapshot, axioms, self.shapes.for_queries.clone(), needs)
    }

    /// Fetches what the checks that `choose` gives look at, and makes them. It keeps `max_listed`
    /// of the findings.
    pub async fn judge(
        &self,
        part: &mut Part,
        choose: impl Fn(&Shapes, &Data) -> Result<Vec<Check>> + Send + Sync + 'static,
        max_listed: usize,
    ) -> Result<Judged> {
        let validator = self.clone();
        let gather = move |snapshot: Snapshot, needs: &Needs| {
            let data = validator.data(snapshot.clone(), needs);
            let checks = choose(&validator.shapes, &data)?;
            validator.shapes.footprint.require(&checks, &data);
            Ok((snapshot, checks))
        };
        let (snapshot, checks) = part.compute(gather).await?;
        let validator = self.clone();
        cpu::run(move || {
            let data = validator.data(snapshot, &Needs::default());
            let all = checks.iter().cloned();
            let findings = engine::run(&validator.shapes, &data, all, max_listed, &|_| {})?;
            Ok(Judged { findings, checked: checks.len() })
        })
        .await
    }

    pub fn report(&self, judged: Judged, scope: Scope) -> Report {
        let mut warnings = self.shapes.warnings.clone();
        if judged.checked == 0 {
            warnings.push(self.why_nothing_was_checked(scope).into());
        }
        judged.findings.into_report(warnings)
    }

    fn why_nothing_was_checked(&self, scope: Scope) -> &'static str {
        if !self.shapes.has_targets() {
            return "No shape has a target, so nothing was checked.";
        }
        match scope {
            Scope::Entity => "No shape targets this entity, so nothing was checked.",
            Scope::Graph => {
                "No shape's target is in the data, so nothing was checked. Compare their \
                 namespaces."
            }
        }
    }
}

pub fn progress_text(done: usize, total: usize) -> String {
    format!("Validated {done} of {total} focus nodes")
}
