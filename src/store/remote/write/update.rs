//! Runs a caller's update, with the edits that the store needs.

use spargebra::GraphUpdateOperation;

use super::requests;
use super::session::{Extent, WriteSession};
use crate::error::{Code, Result};
use crate::sparql::{CheckedUpdate, Edits};
use crate::store::remote::transport::Parameter;
use crate::store::remote::vendor::DefaultGraphUnion;
use crate::store::remote::{Remote, own_sparql};

/// Marks where one request ends and the next begins. The guard lets no update have this character.
const REQUEST_BREAK: char = '\0';

/// Gives the HTTP status of the last request.
pub async fn run(session: &mut WriteSession<'_>, update: &CheckedUpdate) -> Result<u16> {
    let store = session.store;
    let write = session.write;
    let mut edits = Edits::default();
    let parameters = write.prepare(choose_default_graph(session, update, &mut edits)).await?;
    if store.vendor().needs_staging {
        stage_loads(session, update, &mut edits).await?;
    }
    if store.vendor().carries_datasets_over {
        break_after_datasets(store, update, &mut edits);
    }

    write.progress.report("Waiting for the store to run the update");
    let is_one_operation = update.statements.len() == 1 && !write.change.loads();
    let extent = if is_one_operation { Extent::OneOperation } else { Extent::SeveralSteps };
    let respell = store.vendor().respell.unwrap_or(str::to_owned);
    let mut status = 0;
    for text in edits.apply(update.text()).split(REQUEST_BREAK) {
        let request = requests::update(store, &respell(text), &parameters)?;
        status = session.commit(&request, extent).await?;
    }
    Ok(status)
}

/// Has each WHERE see the default graph that a query sees: by USING clauses, or by the parameters
/// that this gives.
async fn choose_default_graph(
    session: &WriteSession<'_>,
    update: &CheckedUpdate,
    edits: &mut Edits,
) -> Result<Vec<Parameter>> {
    let store = session.store;
    let mut parameters = Vec::new();
    for statement in &update.statements {
        let Some(clause) = &statement.where_clause else { continue };
        if !clause.graphs.depends_on_default() {
            continue;
        }
        if let DefaultGraphUnion::ByParameter { update: name, .. } =
            store.vendor().default_graph_union
            && store.dialect().is_made_union
        {
            parameters = vec![(name, String::new())];
        }
        let choice = store.choose_graphs(&clause.graphs, session.write.deadline).await?;
        // DELETE WHERE takes no USING, so its pattern is repeated as a template.
        if clause.is_template && !choice.default.is_empty() {
            edits.insert(clause.keyword, &update.text()[clause.group.clone()]);
            edits.insert(clause.keyword, " ");
        }
        for graph in &choice.default {
            edits.insert(clause.keyword, own_sparql::using_clause(graph));
        }
        for graph in &choice.named {
            edits.insert(clause.keyword, own_sparql::using_named_clause(graph));
        }
    }
    Ok(parameters)
}

/// Runs each LOAD into a staging graph, and puts an ADD in its place. So, where a chain is not
/// atomic, `DROP …; LOAD <missing> …` drops nothing.
async fn stage_loads(
    session: &mut WriteSession<'_>,
    update: &CheckedUpdate,
    edits: &mut Edits,
) -> Result<()> {
    for statement in &update.statements {
        let [GraphUpdateOperation::Load { silent, source, destination }] =
            statement.operations.as_slice()
        else {
            continue;
        };
        let staging = match session.stage_document(source).await {
            Ok(staging) => staging,
            // A graph that was never filled stands in for one that may be half full.
            Err(error) if *silent && error.code == Code::StoreError => session.new_staging_graph(),
            Err(error) => return Err(error),
        };
        let add = own_sparql::add_graph_silently(&staging, destination);
        edits.replace(statement.span.clone(), add);
    }
    Ok(())
}

/// Begins a new request at each statement that would inherit an earlier one's WITH or USING.
fn break_after_datasets(store: &Remote, update: &CheckedUpdate, edits: &mut Edits) {
    let has_default_graphs = !store.dialect().default_graphs.is_empty();
    let mut follows_dataset = false;
    for (index, statement) in update.statements.iter().enumerate() {
        let Some(clause) = &statement.where_clause else { continue };
        if follows_dataset {
            let prologue = &update.text()[..update.statements[0].span.start];
            let separator = update.statements[index - 1].span.end..statement.span.start;
            edits.replace(separator, format!("{REQUEST_BREAK}{prologue}"));
        }
        follows_dataset = clause.graphs.has_own_dataset
            || (has_default_graphs && clause.graphs.depends_on_default());
    }
}
