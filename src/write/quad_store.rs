//! Updates for Virtuoso, whose own graphs lie among the users', and which gets some forms wrong.

use oxrdf::Literal;
use oxrdf::vocab::{rdf, xsd};
use spargebra::GraphUpdateOperation as Operation;
use spargebra::algebra::QueryDataset;
use spargebra::term::{GroundQuadPattern, GroundTermPattern, NamedNodePattern, QuadPattern};

use crate::error::{Code, Error, Remedy, Result};
use crate::sparql::{CheckedUpdate, Edits, Statement, Target, WhereClause, adds_to};
use crate::store::Dialect;
use crate::text::clip;

/// A triple that no graph holds.
const NO_TRIPLE: &str = "<urn:sparqlmux:none> <urn:sparqlmux:none> <urn:sparqlmux:none>";
const UNBOUND: &str = "?sparqlmux_unbound";

/// A text that the store carries out as the specification says. `None` if the update's own text is
/// one. Fails if there is none.
pub fn rewrite(update: &CheckedUpdate, dialect: &Dialect) -> Result<Option<String>> {
    let mut edits = Edits::default();
    for statement in &update.statements {
        refuse_all_graphs(statement)?;
        split_delete_data(statement, &mut edits);
        rewrite_delete_insert(update.text(), statement, dialect, &mut edits)?;
    }
    if edits.is_empty() {
        return Ok(None);
    }
    Ok(Some(edits.apply(update.text())))
}

fn refuse_all_graphs(statement: &Statement) -> Result<()> {
    let targets = statement.targets();
    if !targets.contains(&Target::All) && !targets.contains(&Target::AllNamed) {
        return Ok(());
    }
    let name = &statement.name;
    let message =
        format!("this store cannot {name} all graphs at once, since its own are among them");
    Err(Code::Unsupported.error(message, "Name each graph.").with_remedy(Remedy::ListGraphs))
}

/// Makes one DELETE DATA for each graph. Given several graphs, 7.2.5 leaves the literals that have
/// a language or a datatype of the user's.
fn split_delete_data(statement: &Statement, edits: &mut Edits) {
    if matches!(statement.operations.as_slice(), [Operation::DeleteData { .. }])
        && statement.targets().len() > 1
    {
        for at in &statement.graph_keywords[1..] {
            edits.insert(*at, "} ; DELETE DATA { ");
        }
    }
}

/// Rewrites a statement that has a WHERE, and leaves any other as it is.
fn rewrite_delete_insert(
    text: &str,
    statement: &Statement,
    dialect: &Dialect,
    edits: &mut Edits,
) -> Result<()> {
    let (Some(clause), [operation @ Operation::DeleteInsert { delete, insert, using, .. }]) =
        (&statement.where_clause, statement.operations.as_slice())
    else {
        return Ok(());
    };
    if let Some(fault) = clause.misjudged {
        return Err(Code::Unsupported.error("this store would evaluate the WHERE wrongly", fault));
    }
    // It applies the short form to only one of the graphs that match.
    if clause.is_template {
        edits.insert(clause.keyword, format!("{} ", &text[clause.group.clone()]));
    }
    if let Some(using) = using {
        settle_graphs(clause, using, edits)?;
    }
    // 7.2.5 inserts into a variable graph and then reports a failure, unless the statement deletes
    // too.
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
        let targets = statement.targets();
        if targets.len() > 1 || matches!(targets[0], Target::Variable(_)) {
            return Err(cannot_delete(literal));
        }
    } else if may_overlap(delete, insert) {
        // Within one graph it skips a triple that is both deleted and inserted, even if the graph
        // lacks it.
        edits.insert(clause.before_insert, format!(" GRAPH {UNBOUND} {{ {NO_TRIPLE} }} "));
    }
    narrow_solutions(text, statement, clause, dialect, edits);
    Ok(())
}

fn cannot_delete(literal: &Literal) -> Error {
    let message = format!(
        "where a statement has several graphs, this store fails to delete {}",
        clip(&literal.to_string(), 200)
    );
    Code::Unsupported.error(message, "Match the value in the WHERE, and delete it by its variable.")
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
    if known.contains(&literal.datatype()) { None } else { Some(literal) }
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
