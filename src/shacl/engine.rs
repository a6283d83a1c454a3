//! Drives rudof one focus node at a time, on the caller's thread, so that validation can be stopped
//! and bounded.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use oxrdf::Term;
use rudof_iri::IriS;
use rudof_rdf::rdf_core::SHACLPath;
use rudof_rdf::rdf_core::term::Object;
use rudof_shacl::error::ValidationError;
use rudof_shacl::ir::{IRComponent, IRSchema, IRShape, ShapeLabelIdx};
use rudof_shacl::types::Severity;
use rudof_shacl::validator::RecursionSemantics;
use rudof_shacl::validator::constraints::NativeValidator;
use rudof_shacl::validator::engine::{Engine, NodeExprState, Retention, Validate};
use rudof_shacl::validator::nodes::{FocusNodes, ValueNodes};
use rudof_shacl::validator::report::{ValidationOutcome, ValidationResult};

use super::data::Data;
use super::report::Finding;
use super::shapes::{Shape, Shapes};
use super::vocabulary::SH;
use crate::cpu;
use crate::error::{Code, Error, Result};
use crate::text::clip;

/// Shapes within shapes, as recursive shapes follow the data. The stack of a worker holds this
/// many.
const MAX_NESTED: usize = 20_000;

/// A node and a shape.
type Pair = (Object, ShapeLabelIdx);
type Outcome<T = ValidationOutcome> = Result<T, ValidationError>;

/// Validates each node against the shape with the number beside it.
///
/// In a cycle, a node is assumed to conform until that is refuted. Verdicts that rested on a
/// refuted assumption are wrong, so the run is repeated without it. That ends at the greatest fixed
/// point.
pub fn run(shapes: &Arc<Shapes>, data: &Data, work: &[(usize, Term)]) -> Result<Vec<Finding>> {
    let mut refuted = HashSet::new();
    loop {
        let mut run = Run::new(shapes.clone(), refuted.clone());
        let findings = cpu::metered(|| {
            work.iter()
                .map(|(shape, node)| run.validate(data, *shape, node))
                .collect::<Result<Vec<_>>>()
        })?;
        if run.refuted.len() == refuted.len() {
            return Ok(findings.into_iter().flatten().collect());
        }
        refuted = run.refuted;
    }
}

struct Run {
    shapes: Arc<Shapes>,
    verdicts: HashMap<Pair, ValidationOutcome>,
    under_way: HashSet<Pair>,
    assumed: RefCell<HashSet<Pair>>,
    refuted: HashSet<Pair>,
    /// The answer for the cycle that was found last.
    last_cycle: Cell<RecursionSemantics>,
    /// Our own constraints' findings. rudof carries only their numbers, because it would rewrite
    /// their terms.
    findings: Vec<Finding>,
    /// rudof reads an error in a nested shape as a verdict, so errors are kept here.
    failure: Option<Error>,
    expressions: NodeExprState,
}

impl Run {
    fn new(shapes: Arc<Shapes>, refuted: HashSet<Pair>) -> Self {
        Self {
            shapes,
            refuted,
            verdicts: HashMap::new(),
            under_way: HashSet::new(),
            assumed: RefCell::default(),
            last_cycle: Cell::new(RecursionSemantics::Gfp),
            findings: Vec::new(),
            failure: None,
            expressions: NodeExprState::default(),
        }
    }

    fn validate(&mut self, data: &Data, number: usize, node: &Term) -> Result<Vec<Finding>> {
        let shapes = self.shapes.clone();
        let shape = shapes
            .compiled
            .get_shape(&Object::iri(Shapes::name(number).into()))
            .ok_or_else(|| Error::internal("rudof lost a shape"))?;
        let outcome = shape.validate(
            data,
            self,
            Some(&FocusNodes::single(node.clone())),
            Some(shape),
            &shapes.compiled,
        );
        self.failure.take().map_or(Ok(()), Err)?;
        outcome
            .map_err(|cause| failed(&cause))?
            .violations()
            .iter()
            .filter_map(|result| self.finding(result).transpose())
            .collect()
    }

    fn finding(&self, result: &ValidationResult) -> Result<Option<Finding>> {
        let component = match result.constraint_component() {
            Object::BlankNode(number) => {
                return Ok(number
                    .parse()
                    .ok()
                    .and_then(|number: usize| self.findings.get(number))
                    .cloned());
            }
            Object::Iri(iri) if iri.as_str().starts_with(SH) => oxrdf::NamedNode::from(iri.clone()),
            // A refuted assumption, whose cause is reported where it arose.
            _ => return Ok(None),
        };
        let shape = self.shape(result.source())?;
        let message = shape.default_messages.get(&component).map_or("", String::as_str);
        Ok(Some(Finding::new(
            shape,
            component,
            result.focus_node().clone().into(),
            result.value().cloned().map(Into::into),
            message,
        )))
    }

    fn shape(&self, name: Option<&Object>) -> Result<&Shape> {
        let shape = name.and_then(|name| {
            if let Object::Iri(iri) = name { self.shapes.named(iri.as_str()) } else { None }
        });
        shape.ok_or_else(|| Error::internal("rudof names a shape that it was not given"))
    }

    fn own_constraints(
        &mut self,
        data: &Data,
        name: &Object,
        nodes: &ValueNodes<Data>,
    ) -> Result<ValidationOutcome> {
        let mut outcome = ValidationOutcome::new();
        for (focus, values) in nodes.iter() {
            let (shape, values) = (self.shape(Some(name))?, values.iter().collect::<Vec<_>>());
            if let Some(fault) = &shape.fault {
                return Err(fault.clone());
            }
            let mut found: Vec<_> = shape
                .constraints
                .iter()
                .flat_map(|constraint| constraint.check(shape, data, focus, &values))
                .collect();
            for query in &shape.queries {
                found.extend(query.check(shape, data, focus, &values)?);
            }
            for finding in found {
                let focus = Object::try_from(focus.clone()).map_err(|cause| failed(&cause))?;
                outcome.push_violation(ValidationResult::new(
                    focus,
                    Object::bnode(self.findings.len().to_string()),
                    Severity::Violation,
                ));
                self.findings.push(finding);
            }
        }
        Ok(outcome)
    }
}

fn failed(cause: &impl ToString) -> Error {
    Code::Unsupported.error(
        format!("validation failed: {}", clip(&cause.to_string(), 400)),
        "Nothing was judged. Correct the term or shape that this names.",
    )
}

/// rudof is given no targets, so it has no reason to ask for their nodes.
fn no_targets() -> Outcome<FocusNodes<Data>> {
    Err(ValidationError::TargetClassNotIri)
}

impl Engine<Data> for Run {
    fn evaluate(
        &mut self,
        data: &Data,
        shape: &IRShape,
        component: &IRComponent,
        nodes: &ValueNodes<Data>,
        source: Option<&IRShape>,
        path: Option<&SHACLPath>,
        schema: &IRSchema,
    ) -> Outcome {
        cpu::checkpoint();
        let validator: Result<&dyn NativeValidator<Data>> = match component {
            _ if let Some(failure) = &self.failure => Err(failure.clone()),
            _ if self.under_way.len() > MAX_NESTED => Err(Code::TooLarge.error(
                format!("a recursive shape follows the data more than {MAX_NESTED} steps deep"),
                "Use sh:class in place of sh:node, with a shape that targets the class.",
            )),
            IRComponent::HasValue(_) => match self.own_constraints(data, shape.id(), nodes) {
                Ok(outcome) => return Ok(outcome),
                Err(error) => Err(error),
            },
            IRComponent::Class(it) => Ok(it),
            IRComponent::NodeKind(it) => Ok(it),
            IRComponent::MinCount(it) => Ok(it),
            IRComponent::MaxCount(it) => Ok(it),

            IRComponent::UniqueLang(it) => Ok(it),
            IRComponent::Disjoint(it) => Ok(it),
            IRComponent::Not(it) => Ok(it),
            IRComponent::And(it) => Ok(it),
            IRComponent::Or(it) => Ok(it),
            IRComponent::Xone(it) => Ok(it),
            IRComponent::Node(it) => Ok(it),
            IRComponent::QualifiedValueShape(it) => Ok(it),
            other => Err(Error::internal(format!("rudof was not given {other}"))),
        };
        let outcome = validator.and_then(|validator| {
            validator
                .validate_native(component, shape, data, self, nodes, source, path, schema)
                .map_err(|cause| failed(&cause))
        });
        Ok(outcome.unwrap_or_else(|error| {
            self.failure.get_or_insert(error);
            ValidationOutcome::new()
        }))
    }

    fn record_validation(
        &mut self,
        node: Object,
        shape: ShapeLabelIdx,
        outcome: ValidationOutcome,
    ) {
        let pair = (node, shape);
        if !outcome.conforms() && self.assumed.get_mut().contains(&pair) {
            self.refuted.insert(pair.clone());
        }
        let name = self.shapes.compiled.get_shape_from_idx(&shape).map(IRShape::id);
        if self.shape(name).is_ok_and(|shape| shape.is_shared) {
            self.verdicts.insert(pair, outcome);
        }
    }

    fn has_validated(&self, node: &Object, shape: ShapeLabelIdx) -> bool {
        self.verdicts.contains_key(&(node.clone(), shape))
    }

    fn get_cached_outcome(&self, node: &Object, shape: ShapeLabelIdx) -> Option<ValidationOutcome> {
        self.verdicts.get(&(node.clone(), shape)).cloned()
    }

    fn is_in_chain(&self, node: &Object, shape: ShapeLabelIdx) -> bool {
        let pair = (node.clone(), shape);
        let is_cycle = self.under_way.contains(&pair);
        if is_cycle {
            self.last_cycle.set(if self.refuted.contains(&pair) {
                RecursionSemantics::Lfp
            } else {
                RecursionSemantics::Gfp
            });
            self.assumed.borrow_mut().insert(pair);
        }
        is_cycle
    }

    fn recursion_semantics(&self) -> RecursionSemantics {
        self.last_cycle.get()
    }

    fn chain_enter(&mut self, node: Object, shape: ShapeLabelIdx) {
        self.under_way.insert((node, shape));
    }

    fn chain_exit(&mut self, node: &Object, shape: ShapeLabelIdx) {
        self.under_way.remove(&(node.clone(), shape));
    }

    fn retention(&self) -> Retention {
        Retention { max_results: None, store_evidences: false }
    }

    fn node_expr_state(&mut self) -> &mut NodeExprState {
        &mut self.expressions
    }

    fn fork(&self) -> Box<dyn Engine<Data>> {
        Box::new(Self::new(self.shapes.clone(), self.refuted.clone()))
    }

    fn target_node(&self, _: &Data, _: &Object) -> Outcome<FocusNodes<Data>> {
        no_targets()
    }

    fn target_class(&self, _: &Data, _: &Object) -> Outcome<FocusNodes<Data>> {
        no_targets()
    }

    fn target_subject_of(&self, _: &Data, _: &IriS) -> Outcome<FocusNodes<Data>> {
        no_targets()
    }

    fn target_object_of(&self, _: &Data, _: &IriS) -> Outcome<FocusNodes<Data>> {
        no_targets()
    }

    fn implicit_target_class(&self, _: &Data, _: &Object) -> Outcome<FocusNodes<Data>> {
        no_targets()
    }
}
