//! The part of a schema that bears on a question.

mod choice;
mod mentions;
mod question;
mod relevance;

use std::sync::Arc;

use itertools::Itertools;

use super::glossary::Glossary;
use super::model::{Class, Properties, Schema};
use crate::cpu;
use crate::dataset::Reader;
use crate::error::Result;
use choice::Evidence;
pub use choice::Focus;
use question::Question;
use relevance::relevance;

/// The classes and properties that a question is likely to need, with their labels and comments.
/// `None` if nothing bears on it.
pub async fn focus(
    reader: &Reader,
    schema: &Arc<Schema>,
    question: &str,
) -> Result<Option<(Focus, Glossary)>> {
    let question = Question::new(question);
    let mut classes = schema.classes.clone();
    classes.extend(schema.classes_without_instances().map(|class| Class::new(class.clone(), 0)));
    let untyped = std::slice::from_ref(&schema.untyped);
    let (glossary, mentions) = tokio::join!(
        Glossary::of_classes(reader, schema, &classes, untyped),
        mentions::mentions(reader, &question)
    );
    let glossary = glossary?;

    let lists = classes.iter().map(|class| &class.properties).chain(untyped);
    let predicates = lists.flat_map(Properties::keys).unique().cloned().collect();
    let class_names = classes.iter().map(|class| class.iri.clone()).collect();
    let evidence = Evidence {
        classes: relevance(reader, "classes", &question, class_names, schema, &glossary).await?,
        predicates: relevance(reader, "properties", &question, predicates, schema, &glossary)
            .await?,
        mentions,
        question,
    };
    let schema = schema.clone();
    let focus = cpu::run(move || Ok(Focus::choose(&schema, &evidence))).await?;
    Ok(focus.map(|focus| (focus, glossary)))
}
