//! Reads a shapes graph strictly, and compiles rudof's share of it.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;

use indexmap::IndexSet;
use oxrdf::vocab::{rdf, rdfs, xsd};
use oxrdf::{BlankNode, Graph, Literal, NamedNode, NamedNodeRef, Term, TermRef, Triple, TripleRef};
use rudof_lib::formats::InputSpec;
use rudof_lib::{Rudof, RudofConfig};
use rudof_rdf::rdf_core::RdfDataConfig;
use rudof_shacl::ir::IRSchema;
use rudof_shacl::validator::{RecursionSemantics, ShaclConfig};

use super::constraints::Constraint;
use super::graph::{Node, subjects};
use super::path::{Path, write_list};
use super::sparql::{Component, OWL_IMPORTS, QueryConstraint};
use super::targets::Target;
use super::unknown::PassedOver;
use super::vocabulary::{NODE_KINDS, PARAMETERS, Parameter, SH, Value, component, sh, shape_types};
use crate::error::{Code, Error, Result};
use crate::text::clip;

/// rudof knows each shape under this prefix and its number.
const NUMBERED: &str = "urn:sparqlmux:shape:";
const OWL_CLASS: NamedNodeRef<'_> =
    NamedNodeRef::new_unchecked("http://www.w3.org/2002/07/owl#Class");

pub struct Shapes {
    /// The shapes with targets, and all that they refer to.
    pub all: Vec<Shape>,
    pub compiled: IRSchema,
    pub graph: Graph,
    pub warnings: Vec<String>,
}

pub struct Shape {
    pub id: Term,
    pub path: Option<Path>,
    pub severity: NamedNode,
    pub messages: Vec<Literal>,
    pub deactivated: bool,
    pub targets: Vec<Target>,
    /// The constraints that are not left to rudof.
    pub constraints: Vec<Constraint>,
    pub queries: Vec<QueryConstraint>,
    /// What to say, by component, where the shape has no message.
    pub default_messages: HashMap<NamedNode, String>,
    /// Several ways may lead to it, so its verdicts are worth keeping.
    pub is_shared: bool,
    /// Why no node can be judged by it. Published shapes have such slips, which matter only to the
    /// data that they reach.
    pub fault: Option<Error>,
}

impl Shapes {
    /// `prefixes` are those of the document that the graph came from. Its queries may use them.
    pub fn read(mut graph: Graph, prefixes: &[(String, String)]) -> Result<Self> {
        for (name, namespace) in prefixes {
            let declaration = BlankNode::default();
            graph.insert(&Triple::new(
                declaration.clone(),
                sh("prefix"),
                Literal::from(name.as_str()),
            ));
            graph.insert(&Triple::new(
                declaration,
                sh("namespace"),
                Literal::from(namespace.as_str()),
            ));
        }
        if let Some(node) = subjects(&graph, |triple| triple.predicate == sh("entailment")).first()
        {
            return Err(node.unsupported("sh:entailment"));
        }
        let is_target = |iri: NamedNodeRef<'_>| {
            iri.as_str()
                .strip_prefix(SH)
                .is_some_and(|local| local.to_lowercase().starts_with("target"))
        };
        let mut roots = subjects(&graph, |triple| is_target(triple.predicate));
        let types = shape_types();
        let makes_shape = |triple: TripleRef<'_>| {
            triple.predicate.as_str().starts_with(SH)
                || (triple.predicate == rdf::TYPE
                    && types.iter().any(|own| triple.object == own.as_ref().into()))
        };
        roots.extend(subjects(&graph, makes_shape).into_iter().filter(|node| is_class(*node)));
        let mut reader = Reader {
            found: roots.iter().map(|node| node.term).collect(),
            shared: HashSet::new(),
            components: Component::read_all(&graph)?,
            for_rudof: Vec::new(),
            passed_over: PassedOver::default(),
        };
        let mut all = Vec::new();
        while let Some(term) = reader.found.get_index(all.len()).copied() {
            crate::cpu::checkpoint();
            all.push(reader.shape(Node { graph: &graph, term }, all.len())?);
        }
        reader.shared.iter().for_each(|number| all[*number].is_shared = true);
        let compiled = compile(&reader.for_rudof).map_err(|error| {
            let names = reader.found.iter().enumerate().map(|(number, term)| {
                (Self::name(number).to_string(), Node { graph: &graph, term: *term })
            });
            error.map_message(|message| {
                names.fold(message.to_owned(), |message, (name, node)| {
                    message.replace(&name, &node.show())
                })
            })
        })?;
        let mut warnings = Vec::from_iter(reader.passed_over.warning());
        let faults = all.iter().filter_map(|shape| shape.fault.as_ref());
        warnings.extend(
            faults
                .take(3)
                .map(|fault| format!("Passed over, since it applies to no node here: {fault}.")),
        );
        if graph.triples_for_predicate(&sh("rule")).next().is_some() {
            warnings.push("The shapes have rules (sh:rule), which were not run.".into());
        }
        warnings.extend(unfollowed_imports(&graph));
        Ok(Self { all, compiled, warnings, graph })
    }

    pub fn has_targets(&self) -> bool {
        self.all.iter().any(|shape| !shape.targets.is_empty())
    }

    /// The name by which rudof knows a shape.
    pub fn name(number: usize) -> NamedNode {
        NamedNode::new_unchecked(format!("{NUMBERED}{number}"))
    }

    pub fn named(&self, name: &str) -> Option<&Shape> {
        self.all.get(name.strip_prefix(NUMBERED)?.parse::<usize>().ok()?)
    }
}

/// A shape that is a class targets its instances.
fn is_class(node: Node<'_>) -> bool {
    let [.., ours, dashs] = shape_types();
    [rdfs::CLASS, OWL_CLASS, ours.as_ref(), dashs.as_ref()]
        .into_iter()
        .any(|class| node.is_instance_of(class))
}

struct Reader<'a> {
    found: IndexSet<TermRef<'a>>,
    shared: HashSet<usize>,
    components: Vec<Component<'a>>,
    for_rudof: Vec<Triple>,
    passed_over: PassedOver,
}

impl<'a> Reader<'a> {
    fn shape(&mut self, node: Node<'a>, number: usize) -> Result<Shape> {
        let severity = match node.one("severity")?.map(|severity| severity.term) {
            Some(TermRef::NamedNode(iri)) => iri.into(),
            Some(_) => return Err(node.ill_formed("sh:severity takes an IRI")),
            None => sh("Violation"),
        };
        let mut shape = Shape {
            id: node.into(),
            path: node.one("path")?.map(Path::read).transpose()?,
            severity,
            messages: node.messages(),
            deactivated: node.is_set("deactivated"),
            targets: Vec::new(),
            constraints: Vec::new(),
            queries: Vec::new(),
            default_messages: HashMap::new(),
            is_shared: false,
            fault: None,
        };
        let name = Shapes::name(number);
        let path = shape.path.as_ref().map(|path| path.write(&mut self.for_rudof));
        // For each shape, rudof lists every sh:NodeShape and sh:PropertyShape. It tells the two
        // apart by the path anyway.
        self.for_rudof.push(Triple::new(name.clone(), rdf::TYPE, sh("Shape")));
        self.for_rudof.extend(path.map(|path| Triple::new(name.clone(), sh("path"), path)));
        if shape.deactivated {
            return Ok(shape);
        }
        self.passed_over.inspect(node, &self.components)?;
        shape.targets = Target::read_all(node, is_class(node))?;
        for parameter in PARAMETERS {
            let values = if parameter.repeats {
                node.all(parameter.name)
            } else {
                Vec::from_iter(node.one(parameter.name)?)
            };
            for value in &values {
                if let Some(missing) = undefined_shape(parameter, *value)? {
                    let why = format!(
                        "it refers to the shape {}, which is not among the shapes",
                        missing.show()
                    );
                    shape.fault = Some(node.ill_formed(why));
                    continue;
                }
                let Some(term) = self.value(node, parameter, *value, shape.path.is_some())? else {
                    continue;
                };
                if parameter.by_rudof {
                    self.for_rudof.push(Triple::new(name.clone(), sh(parameter.name), term));
                } else {
                    shape.constraints.extend(Constraint::read(node, parameter, *value)?);
                }
            }
            if parameter.by_rudof && !parameter.message.is_empty() && !values.is_empty() {
                let shown: Vec<_> = values.iter().map(|value| value.show()).collect();
                shape.default_messages.insert(
                    component(parameter.name),
                    parameter.message.replace("{}", &shown.join(" and ")),
                );
            }
        }

        shape.queries = QueryConstraint::read_all(node, shape.path.as_ref(), &self.components)?;
        if !shape.constraints.is_empty() || !shape.queries.is_empty() || shape.fault.is_some() {
            // When rudof comes to this constraint, the engine evaluates ours in its place.
            self.for_rudof.push(Triple::new(name.clone(), sh("hasValue"), name));
        }
        Ok(shape)
    }

    /// A parameter's value as rudof is to see it, or nothing if it switches the constraint off.
    fn value(
        &mut self,
        shape: Node<'a>,
        parameter: &Parameter,
        value: Node<'a>,
        has_path: bool,
    ) -> Result<Option<Term>> {
        let name = parameter.name;
        let wrong = |expected: &str| {
            shape.ill_formed(format!("sh:{name} takes {expected}, not {}", value.show()))
        };
        if !has_path
            && (name.ends_with("Count") && !name.starts_with("qualified") || name == "uniqueLang")
        {
            return Err(shape.ill_formed(format!("sh:{name} needs a sh:path")));
        }
        let mut refer = |other: Node<'a>| {
            if other.term.is_literal() || (name == "property" && other.all("path").is_empty()) {
                return Err(wrong(if name == "property" {
                    "a shape with a sh:path"
                } else {
                    "shapes"
                }));
            }

            let number = self.found.insert_full(other.term).0;
            self.shared.extend((name != "property" || has_path).then_some(number));
            Ok(Term::from(Shapes::name(number)))
        };
        Ok(Some(match (parameter.value, value.term) {
            (Value::Iri, _)
                if name == "nodeKind"
                    && !NODE_KINDS.iter().any(|kind| value.term == sh(kind).as_ref().into()) =>
            {
                return Err(wrong(&format!("one of sh:{}", NODE_KINDS.join(", sh:"))));
            }
            (Value::Any, _)
            | (Value::Iri, TermRef::NamedNode(_))
            | (Value::Literal, TermRef::Literal(_)) => value.into(),
            (Value::Iri, _) => return Err(wrong("an IRI")),
            (Value::Literal, _) => return Err(wrong("a literal")),
            (Value::Count, _) => {
                Literal::from(value.text().parse::<u32>().map_err(|_| wrong("a whole number"))?)
                    .into()
            }
            (Value::Flag, TermRef::Literal(flag)) if flag.datatype() == xsd::BOOLEAN => {
                return Ok(value.is_true().then(|| value.into()));
            }
            (Value::Flag, _) => return Err(wrong("true or false")),
            (Value::List, _) => value.into(),
            (Value::Shape, _) => refer(value)?,
            (Value::ShapeList, _) => {
                let members = value.list()?.into_iter().map(refer).collect::<Result<_>>()?;
                write_list(members, &mut self.for_rudof)
            }
        }))
    }
}

/// The first shape in a parameter's value of which the graph says nothing.
fn undefined_shape<'a>(parameter: &Parameter, value: Node<'a>) -> Result<Option<Node<'a>>> {
    let shapes = match parameter.value {
        Value::Shape => vec![value],
        Value::ShapeList => value.list()?,
        _ => Vec::new(),
    };
    Ok(shapes
        .into_iter()
        .find(|shape| shape.term.is_named_node() && shape.triples().next().is_none()))
}

fn compile(triples: &[Triple]) -> Result<IRSchema> {
    let mut text = String::new();
    triples.iter().for_each(|triple| _ = writeln!(text, "{triple} ."));
    // rudof's default endpoints would have it read the system's certificates.
    let config = RudofConfig::new()
        .with_rdf_data(RdfDataConfig::new().with_endpoints(Default::default()))
        .with_shacl(ShaclConfig::new().with_recursion_semantics(RecursionSemantics::Gfp));
    let mut rudof = Rudof::new(config);
    let input = InputSpec::str(&text);
    rudof.load_shacl_shapes().with_shacl_schema(&input).with_base(NUMBERED).execute().map_err(
        |cause| {
            let cause = cause.to_string();
            let cause = clip(cause.find("negative cycle").map_or(&cause, |at| &cause[at..]), 400)
                .into_owned();
            Code::Unsupported.error(
                format!("the shapes cannot be compiled: {cause}"),
                "A shape may not depend on itself through sh:not, sh:xone or sh:qualifiedMaxCount.",
            )
        },
    )?;
    rudof.shacl_shapes().cloned().ok_or_else(|| Error::internal("rudof kept no shapes"))
}

fn unfollowed_imports(graph: &Graph) -> Vec<String> {
    let imports =
        graph.triples_for_predicate(OWL_IMPORTS).map(|triple| Node { graph, term: triple.object });
    let absent = imports.filter(|import| {
        import.triples().next().is_none() && !import.text().starts_with(SH.trim_end_matches('#'))
    });
    absent
        .take(3)
        .map(|import| {
            format!("owl:imports is not followed, so no shape of {} was applied.", import.show())
        })
        .collect()
}
