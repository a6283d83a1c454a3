//! Lists the focus nodes in a remote store, in one query and into a temporary file.

use std::collections::BTreeSet;

use indexmap::IndexSet;
use oxrdf::vocab::{rdf, rdfs};
use oxrdf::{NamedNode, Term};

use super::data::Data;
use super::focus::{all_nodes, subclasses_of};
use super::shape::Check;
use super::shapes::Shapes;
use super::targets::Target;
use super::validator::Validator;
use crate::dataset::copy::{
    Gather, Lookup, MAX_VALUES, Part, Selection, Step, gather, tidy, too_large,
};
use crate::dataset::{Reader, Spool};
use crate::error::{Error, Result};
use crate::rdf::{Row, is_nameable, lexical};
use crate::sparql::{Sparql, sparql};

/// Twice this is the largest LIMIT that every store takes.
const MAX_LISTED: usize = 1_000_000_000;

pub struct Listing {
    /// The checks of the focus nodes that are not blank.
    pub checks: Box<dyn Iterator<Item = Result<Check>> + Send>,
    /// About how many those are.
    pub count: usize,
    /// The numbers of the shapes that have blank focus nodes too.
    pub with_blank_nodes: BTreeSet<usize>,
}

/// The targets, as rows of VALUES that each have a term and the number of a shape.
#[derive(Default)]
struct Plan {
    classes: Vec<Sparql>,
    subjects_of: Vec<Sparql>,
    objects_of: Vec<Sparql>,
    /// The focus nodes of the targets that the store cannot list.
    given: IndexSet<(usize, Term)>,
}

/// The rows of the answer.
#[derive(Default)]
struct Listed {
    spool: Spool,
    with_blank_nodes: BTreeSet<usize>,
}

pub async fn list(reader: &Reader, validator: &Validator, mut part: Part) -> Result<Listing> {
    let own = validator.clone();
    let plan =
        part.compute(move |data, needs| Plan::of(&own.shapes, &own.data(data, needs))).await?;
    drop(part);
    let Listed { spool, mut with_blank_nodes } = plan.ask(reader).await?;
    let mut given = plan.given;
    for (number, node) in &given {
        if node.is_blank_node() {
            with_blank_nodes.insert(*number);
        }
    }
    given.retain(|(_, node)| !node.is_blank_node());

    let count = spool.len + given.len();
    let first = given.clone().into_iter().map(Ok);
    let listed = spool.into_rows()?.map(|row| shape_and_node(&row?));
    let listed = listed.filter(move |pair| !pair.as_ref().is_ok_and(|pair| given.contains(pair)));
    let as_check = |(shape_number, focus)| Check { shape_number, focus };
    let checks = Box::new(first.chain(listed).map(move |pair| pair.map(as_check)));
    Ok(Listing { checks, count, with_blank_nodes })
}

/// The focus nodes that are blank. It looks at no others.
pub fn blank_nodes(targets: &[Target], data: &Data) -> Result<IndexSet<Term>> {
    let mut nodes = IndexSet::new();
    let mut add = |origin: Option<&Term>, predicate: NamedNode, is_inverse: bool| {
        let step = Step { predicate: Some(predicate.clone()), is_inverse };
        let [subject, object] = step.ends(origin, None);
        for triple in data.at_hand([subject, Some(&predicate.into()), object]) {
            let [_, far] = step.ends(triple.subject.into(), triple.object);
            nodes.insert(far);
        }
        data.needs.require(Lookup::ToBlank(origin.cloned(), step));
    };
    let mut others = Vec::new();
    for target in targets {
        match (target, listable(target, data)) {
            (Target::Class(_), Some(classes)) => {
                for class in classes {
                    add(Some(&class.into()), rdf::TYPE.into(), true);
                }
            }
            (_, Some(properties)) => {
                for property in properties {
                    add(None, property, matches!(target, Target::SubjectsOf(_)));
                }
            }
            (_, None) => others.extend(all_nodes(std::slice::from_ref(target), data)?),
        }
    }
    Ok(nodes.into_iter().chain(others).filter(Term::is_blank_node).collect())
}

/// The classes or the property by which a store can list a target's nodes. `None` if it cannot.
fn listable(target: &Target, data: &Data) -> Option<Vec<NamedNode>> {
    let terms = match target {
        Target::Class(class) => Vec::from_iter(subclasses_of(class, data)),
        // Some of the subclass axioms lie outside the data.
        Target::SubjectsOf(property) | Target::ObjectsOf(property)
            if property.as_ref() != rdfs::SUB_CLASS_OF.into() =>
        {
            vec![property.clone()]
        }
        _ => return None,
    };
    terms.into_iter().map(|term| NamedNode::try_from(term).ok().filter(is_nameable)).collect()
}

impl Plan {
    fn of(shapes: &Shapes, data: &Data) -> Result<Self> {
        let mut plan = Self::default();
        for (number, shape) in shapes.all.iter().enumerate() {
            for target in &shape.targets {
                let Some(terms) = listable(target, data) else {
                    let nodes = all_nodes(std::slice::from_ref(target), data)?;
                    plan.given.extend(nodes.into_iter().map(|node| (number, node)));
                    continue;
                };
                let rows = match target {
                    Target::SubjectsOf(_) => &mut plan.subjects_of,
                    Target::ObjectsOf(_) => &mut plan.objects_of,
                    _ => &mut plan.classes,
                };
                rows.extend(terms.iter().map(|term| sparql!("($term $number)", term, number)));
            }
        }
        Ok(plan)
    }

    /// The focus node is `?o`, because a store gives the numbers of that column exactly.
    async fn ask(&self, reader: &Reader) -> Result<Listed> {
        let mut branches = Vec::new();
        for (rows, triple) in [
            (&self.classes, sparql!("?o a ?term")),
            (&self.subjects_of, sparql!("?o ?term ?other")),
            (&self.objects_of, sparql!("?other ?term ?o")),
        ] {
            for rows in rows.chunks(MAX_VALUES).map(<[_]>::to_vec) {
                let data = reader.in_data(&triple, "g");
                branches.push(sparql!("VALUES (?term ?shape) { $rows } $data", rows, data));
            }
        }
        if branches.is_empty() {
            return Ok(Listed::default());
        }
        let mut columns = sparql!("?shape ?o");
        let mut pattern = Sparql::union(branches);
        if reader.dialect().is_loose_with_types && !self.objects_of.is_empty() {
            // Such a store takes 1 and 1.0 for the same row.
            columns = sparql!("$columns ?type", columns);
            pattern = sparql!("$pattern BIND(DATATYPE(?o) AS ?type)", pattern);
        }
        let selection = Selection { columns, distinct: true, pattern: &pattern };
        let listed = gather::<Listed>(reader, &selection, MAX_LISTED).await?;
        Ok(listed.ok_or_else(|| too_large(MAX_LISTED))?.value)
    }
}

impl Gather for Listed {
    const ROWS: &'static str = "focus nodes";

    fn add(&mut self, mut row: Row) -> Result<()> {
        row.iter_mut().flatten().for_each(tidy);
        let (number, node) = shape_and_node(&row)?;
        if node.is_blank_node() {
            self.with_blank_nodes.insert(number);
            return Ok(());
        }
        self.spool.push(&row)
    }

    fn bytes(&self) -> usize {
        0
    }
}

fn shape_and_node(row: &Row) -> Result<(usize, Term)> {
    if let [Some(shape), Some(node), ..] = row.as_slice()
        && let Ok(number) = lexical(shape).parse()
    {
        return Ok((number, node.clone()));
    }
    Err(Error::internal("the store listed a focus node without its shape"))
}
