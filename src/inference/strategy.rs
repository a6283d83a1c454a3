//! Chooses how a query is answered with inference, and says what the answer then lacks.
//!
//! The choices are, in order: a rewriting that misses nothing, a copy, a rewriting that misses
//! something, and the plain answer.

use std::sync::Arc;

use itertools::Itertools;

use super::entailment::{Copied, Entailment, Rewritten};
use super::probing::Probing;
use super::size::is_small;
use crate::dataset::{Answer, Reader};
use crate::error::{Code, Error, Result};
use crate::rdf::View;
use crate::sparql::CheckedQuery;

/// A query, and who is to answer it.
pub struct Prepared {
    pub reader: Reader,
    pub query: Arc<CheckedQuery>,
    /// It answers probes as the query was answered.
    pub prober: Reader,
    is_rewritten: bool,
}

/// Makes ready to answer a query, which `plain` would answer without inference.
pub async fn prepare(
    entailment: &Entailment,
    plain: &Reader,
    query: &Arc<CheckedQuery>,
) -> Result<Prepared> {
    let mut rewritten = None;
    let mut can_contradict = false;
    if let Some(schemas) = entailment.schemas(query).await? {
        warn_of_contradiction(plain, schemas.own.closure.contradiction.as_deref());
        can_contradict = schemas.own.rules.has_constraints;
        rewritten = entailment.rewrite(query, schemas).await?;
    }
    if !query.is_self_contained() {
        let rewritten = rewritten.ok_or_else(cannot_be_copied)?;
        warn_of_omissions(plain, &rewritten, &cannot_be_copied());
        return Ok(Prepared::rewritten(entailment, plain, rewritten));
    }
    // Only a copy finds data that contradicts its ontology, which is worth a small one.
    let prefers_copy = can_contradict && is_small(&entailment.reader).await?;
    if let Some(exact) = rewritten.take_if(|own| own.omissions.is_empty() && !prefers_copy) {
        return Ok(Prepared::rewritten(entailment, plain, exact));
    }
    let refusal = match entailment.copy(query).await {
        Ok(copied) => return Ok(Prepared::copied(entailment, copied, query)),
        Err(error) if error.is_past_limit() => error,
        Err(error) => return Err(error),
    };
    if let Some(rewritten) = rewritten {
        warn_of_omissions(plain, &rewritten, &refusal);
        return Ok(Prepared::rewritten(entailment, plain, rewritten));
    }
    plain.context.warn(format!(
        "Inference was not applied, and the results are plain: {refusal}. {}",
        refusal.hint
    ));
    Ok(Prepared::plain(plain.clone(), query))
}

/// One page of the answer, and how it was prepared.
pub async fn read(
    entailment: &Entailment,
    plain: &Reader,
    query: &Arc<CheckedQuery>,
    view: View,
) -> Result<(Answer, Prepared)> {
    let prepared = prepare(entailment, plain, query).await?;
    let refusal = match prepared.reader.read(prepared.query.clone(), view).await {
        Ok(mut answer) => {
            if !entailment.is_join(query) {
                answer.join = None;
            }
            return Ok((answer, prepared));
        }
        Err(error) if prepared.is_rewritten && is_about_query(&error) => error,
        Err(error) => return Err(error),
    };
    // Stores have limits of their own, on the size of a query and on the paths that they follow.
    if query.is_self_contained()
        && let Ok(copied) = entailment.copy(query).await
    {
        let prepared = Prepared::copied(entailment, copied, query);
        return Ok((prepared.reader.read(prepared.query.clone(), view).await?, prepared));
    }
    Err(refusal.context("the query as it was rewritten for inference"))
}

/// How a query would be answered, as far as that is known without a request.
pub async fn outline(entailment: &Entailment, query: &Arc<CheckedQuery>) -> Result<String> {
    const COPY: &str = "copy the triples that the query depends on, and add what follows from them";
    let Some(schemas) = entailment.schemas_at_hand(query) else {
        return Ok(format!(
            "read the axioms or the rules, and rewrite the query by the axioms if that misses \
             nothing\notherwise {COPY}, and evaluate the query here"
        ));
    };
    Ok(match entailment.rewrite(query, schemas).await? {
        Some(Rewritten { query, omissions, is_sent_in_parts }) if omissions.is_empty() => {
            let how = if is_sent_in_parts { " in parts" } else { "" };
            format!("send the query{how}, rewritten by the axioms:\n{}", query.text())
        }
        _ => format!("{COPY}\nevaluate the query here, on the copy"),
    })
}

impl Prepared {
    /// A caller's query as it is, without inference.
    pub fn plain(reader: Reader, query: &Arc<CheckedQuery>) -> Self {
        Self {
            reader: reader.for_callers_query(),
            query: query.clone(),
            prober: reader,
            is_rewritten: false,
        }
    }

    fn rewritten(entailment: &Entailment, plain: &Reader, rewritten: Rewritten) -> Self {
        let probing = Probing { entailment: entailment.clone(), copied: None };
        Self {
            reader: entailment.reader_for(&rewritten, plain).for_callers_query(),
            query: rewritten.query,
            prober: plain.through(Arc::new(probing)),
            is_rewritten: true,
        }
    }

    fn copied(entailment: &Entailment, copied: Copied, query: &Arc<CheckedQuery>) -> Self {
        let data = &entailment.reader;
        warn_of_contradiction(data, copied.inferred.closure.contradiction.as_deref());
        let reader = data.through(Arc::new(copied.inferred.copy.clone()));
        let probing = Probing { entailment: entailment.clone(), copied: Some(copied) };
        Self {
            reader,
            query: query.clone(),
            prober: data.through(Arc::new(probing)),
            is_rewritten: false,
        }
    }
}

/// Whether a store may have failed because of the query's size or form.
fn is_about_query(error: &Error) -> bool {
    matches!(error.code, Code::StoreError | Code::SyntaxError) || error.is_past_limit()
}

fn cannot_be_copied() -> Error {
    Code::Unsupported.error(
        "this needs a local copy, which cannot answer SERVICE, extension functions or vendor \
         syntax",
        "Ask without those, or leave out `inferenceLevel` and write what should follow into the \
         query, such as `a/rdfs:subClassOf*`.",
    )
}

fn warn_of_omissions(reader: &Reader, rewritten: &Rewritten, refusal: &Error) {
    if !rewritten.omissions.is_empty() {
        reader.context.warn(format!(
            "Inference was applied in part, and leaves out {}. To have all of it, {refusal}. {}",
            rewritten.omissions.iter().join("; "),
            refusal.hint
        ));
    }
}

fn warn_of_contradiction(reader: &Reader, contradiction: Option<&str>) {
    if let Some(text) = contradiction {
        reader.context.warn(format!("The data contradicts its ontology: {text}."));
    }
}
