//! Updates for Virtuoso, whose own graphs lie among the users', and which gets some forms wrong.

use oxrdf::Literal;
use oxrdf::vocab::{rdf, xsd};
use spargebra::GraphUpdateOperation as Operation;
use spargebra::algebra::QueryDataset;
use spargebra::term::{GroundQuadPattern, GroundTermPattern, NamedNodePattern, QuadPattern};

use crate::error::Remedy;
use crate::error::{Code, Result};
use crate::sparql::{CheckedUpdate, Edits, Statement, Target, WhereClause, adds_to};
use crate::store::Dialect;
use crate::text::clip;

/// A triple that no graph holds.
const NO_TRIPLE: &str = "<urn:sparqlmux:none> <urn:sparqlmux:none> <urn:sparqlmux:none>";
const UNBOUND: &str = "?sparqlmux_unbound";

/// The text that means the same to the store as to the specification, if the update's own does not.
pub fn rewrite(update: &CheckedUpdate, dialect: &Dialect) -> Result<Option<String>> {
    let mut edits = Edits::default();
    for statement in &update.statements {
        let targets = statement.targets();
        if targets.contains(&Target::All) || targets.contains(&Target::AllNamed) {
            let message = format!(
                "this store cannot {} all graphs at once, since its own are among them",
                statement.name
            );
            return Err(Code::Unsupported
                .error(message, "Name each graph.")
                .with_remedy(Remedy::ListGraphs));
        }
        // Given several graphs, 7.2.5 leaves the literals that have a language or a datatype of the
        // user's.
        if matches!(statement.operations.as_slice(), [Operation::DeleteData { .. }])
            && targets.len() > 1
        {
            for at in &statement.graph_keywords[1..] {
                edits.insert(*at, "} ; DELETE DATA { ");
            }
        }
        let (Some(clause), [operation @ Operation::DeleteInsert { delete, insert, using, .. }]) =
            (&statement.where_clause, statement.operations.as_slice())
        else {
            continue;
        };
        if let Some(fault) = clause.misjudged {
            return Err(
                Code::Unsupported.error("this store would evaluate the WHERE wrongly", fault)
            );
        }
        // It applies the short form to only one of the graphs that match.
        if clause.is_template {
            edits.insert(clause.keyword, format!("{} ", &update.text()[clause.group.clone()]));
        }
        if let Some(using) = using {
            settle_graphs(clause, using, &mut edits)?;
        }
        // 7.2.5 inserts into a variable graph and then reports a failure, unless the statement
        // deletes too.
        if statement.name == "INSERT"
            && let Some(graph) =
                adds_to(operation).iter().find(|target| matches!(target, Target::Variable(_)))
        {
            edits.insert(
                clause.insert_keyword,
                format!("DELETE {{ GRAPH {graph} {{ {NO_TRIPLE} }} }} "),
            );
        }
        if let Some(literal) = delete.iter().find_map(opaque_literal) {
            if targets.len() > 1 || matches!(targets[0], Target::Variable(_)) {
                return Err(Code::Unsupported.error(
                    format!(
                        "where a statement has several graphs, this store fails to delete {}",
                        clip(&literal.to_string(), 200)
                    ),
                    "Match the value in the WHERE, and delete it by its variable.",
                ));
            }
        } else if may_overlap(delete, insert) {
            // Within one graph it skips a triple that is both deleted and inserted, even if the
            // graph lacks it.
            edits.insert(clause.before_insert, format!(" GRAPH {UNBOUND} {{ {NO_TRIPLE} }} "));
        }
        narrow_solutions(update.text(), statement, clause, dialect, &mut edits);
    }
    Ok((!edits.is_empty()).then(|| edits.apply(update.text())))
}

/// Makes WITH and USING choose the graphs that the specification says.
fn settle_graphs(clause: &WhereClause, using: &QueryDataset, edits: &mut Edits) -> Result<()> {
    let graphs = &clause.graphs;
    match &using.named {
        Some(_) if clause.has_with => Err(Code::Unsupported.error(
            "by the standard, USING takes the place of WITH in the WHERE, but this store reads \
             both",
            "Leave out WITH, and put the templates inside GRAPH <…> { }.",
        )),
        Some(named) if named.is_empty() && graphs.reads_named() => Err(Code::Unsupported.error(
            "under USING without USING NAMED, GRAPH matches nothing by the standard, but any \
             graph on this store",
            "Add USING NAMED for the graphs that GRAPH is to match in.",
        )),
        // Under WITH, it finds nothing in a graph that GRAPH names.
        None if !graphs.named.is_empty() && graphs.reads_any_named => Err(Code::Unsupported.error(
            "under WITH, this store cannot match both in a graph that is named and in a variable \
             one",
            "Leave out WITH, and put every pattern and template inside a GRAPH.",
        )),
        None if !graphs.named.is_empty() => {
            for graph in &using.default {
                edits.insert(clause.keyword, format!("USING {graph} "));
            }
            for graph in &graphs.named {
                edits.insert(clause.keyword, format!("USING NAMED {graph} "));
            }
            Ok(())
        }
        _ => Ok(()),
    }
}

/// The template's object, if that is a literal of a datatype whose values the store does not know.
fn opaque_literal(quad: &GroundQuadPattern) -> Option<&Literal> {
    let GroundTermPattern::Literal(literal) = &quad.object else { return None };
    let known = [
        xsd::STRING,
        rdf::LANG_STRING,
        xsd::BOOLEAN,
        xsd::INTEGER,
        xsd::INT,
        xsd::DECIMAL,
        xsd::DOUBLE,
        xsd::DATE,
        xsd::DATE_TIME,
    ];
    (!known.contains(&literal.datatype())).then_some(literal)
}

fn may_overlap(delete: &[GroundQuadPattern], insert: &[QuadPattern]) -> bool {
    let may_equal = |a: &NamedNodePattern, b: &NamedNodePattern| {
        a == b
            || matches!(a, NamedNodePattern::Variable(_))
            || matches!(b, NamedNodePattern::Variable(_))
    };
    delete.iter().any(|deleted| {
        insert.iter().any(|inserted| may_equal(&deleted.predicate, &inserted.predicate))
    })
}

/// Keeps the templates from system graphs, and from literals as subjects. It fails on a triple that
/// has one, where the specification leaves that triple out.
fn narrow_solutions(
    text: &str,
    statement: &Statement,
    clause: &WhereClause,
    dialect: &Dialect,
    edits: &mut Edits,
) {
    let mut additions = String::new();
    for (number, place) in clause.doubtful_subjects.iter().enumerate() {
        let variable = &text[place.clone()];
        let stand_in = format!("?sparqlmux_subject_{number}");
        additions +=
            &format!(" BIND(IF(isLiteral({variable}), {UNBOUND}, {variable}) AS {stand_in})");
        edits.replace(place.clone(), stand_in);
    }
    let system: Vec<_> = dialect.system_graphs.iter().map(|iri| format!("<{iri}>")).collect();
    for graph in statement.targets().iter().filter(|target| matches!(target, Target::Variable(_))) {
        additions += &format!(" FILTER(!BOUND({graph}) || {graph} NOT IN ({}))", system.join(", "));
    }
    if !additions.is_empty() {
        edits.insert(clause.group.start, "{ ");
        edits.insert(clause.group.end, format!("{additions} }}"));
    }
}
