//! Has a store search by itself: with the dataset's `search_query`, or with the vendor's index.

use std::collections::HashMap;
use std::sync::Arc;

use oxrdf::{Literal, NamedNode};

use super::handle::Dataset;
use super::reader::Reader;
use crate::error::{Code, Result};
use crate::rdf::Page;
use crate::sparql::{Binding, CheckedQuery, Form, Parameterized, Policy, Sparql, sparql};
use crate::store::{IndexUse, text_index};

/// The variable that stands for the text in a search's query.
const TEXT: &str = "_text";

impl Reader {
    /// When searches go to the store.
    pub fn store_search_use(&self) -> IndexUse {
        match self.settings().search_query {
            Some(_) => IndexUse::Always,
            None => self.dialect().text_index_use,
        }
    }

    /// What the store finds for a text: `?uri` and `?label`, and perhaps `?description` and
    /// `?rank`. `None` if it has no way to search.
    ///
    /// This is the one query whose cost is not judged, since the algebra does not show an index.
    pub async fn search_store(
        &self,
        text: &str,
        label_predicates: &[NamedNode],
        limit: usize,
    ) -> Result<Option<Arc<Page>>> {
        let Some(template) = self.search_template(label_predicates) else { return Ok(None) };
        let template = self.dataset.check_search(template.as_str()).await?;
        let query = self.dataset.bind_search(&template, text).await?;
        self.checked_page(Arc::new(query), limit).await.map(Some)
    }

    fn search_template(&self, label_predicates: &[NamedNode]) -> Option<Sparql> {
        if let Some(file) = &self.settings().search_query {
            return Some(Sparql::printed(file.text().to_owned()));
        }
        if self.store_search_use() == IndexUse::Never {
            return None;
        }
        let index = self.dialect().text_index?;
        let pattern_for = |predicates: &[NamedNode]| {
            sparql!(
                index.pattern,
                label_predicates = Sparql::join(predicates, ", "),
                any_label_predicate = Sparql::join(predicates, " | "),
            )
        };
        let pattern = if index.takes_one_predicate {
            Sparql::union(label_predicates.chunks(1).map(pattern_for))
        } else {
            pattern_for(label_predicates)
        };
        Some(sparql!("SELECT * $pattern", pattern = self.dialect().in_any_graph(&pattern, "g")))
    }
}

impl Dataset {
    /// Fails if the dataset has a `search_query` that could not serve a search.
    pub(super) async fn check_search_query(&self) -> Result<()> {
        let Some(file) = &self.settings.search_query else { return Ok(()) };
        let check = async {
            let template = self.check_search(file.text()).await?;
            let gives = |name: &str| template.columns().iter().any(|column| column == name);
            // The columns of vendor syntax are not known.
            let has_columns = template.algebra().is_none() || (gives("uri") && gives("label"));
            if template.form() != Form::Select || !template.has_variable(TEXT) || !has_columns {
                return Err(Code::InvalidArgument.error(
                    "it must be a SELECT that takes `?_text`, and gives `?uri` and `?label`",
                    "For example: SELECT ?uri ?label { ?uri rdfs:label ?label, ?_text }",
                ));
            }
            self.bind_search(&template, "text")
                .await
                .map_err(|error| error.with_hint("Use `?_text` only where a string could stand."))
        };
        match check.await {
            Ok(_) => Ok(()),
            Err(error) => Err(error.context(format!("`search_query` ({})", file.name()))),
        }
    }

    async fn bind_search(&self, template: &CheckedQuery, text: &str) -> Result<CheckedQuery> {
        let spelt = Literal::from(text_index::spell_for(template, text));
        let bindings = HashMap::from([(TEXT, Binding::Term(spelt.into()))]);
        let bound = Parameterized::new(template.text().to_owned()).bind(&bindings)?;
        self.check_search(bound.as_str()).await
    }

    /// Puts a search through the guard, which lets it call the service of the vendor's index.
    async fn check_search(&self, text: &str) -> Result<CheckedQuery> {
        let mut policy = Policy::clone(self.guard.policy());
        if let Some(index) = self.dialect().text_index {
            policy.services.extend(index.service.map(str::to_owned));
        }
        self.guard.check_query_by(Arc::new(policy), text).await
    }
}
