//! One search, as it is put to each index.

use std::sync::Arc;

use super::found::Found;
use super::index::SearchIndex;
use super::score::SearchText;
use super::wanted_class::WantedClass;
use crate::cpu;
use crate::dataset::Reader;
use crate::discovery::meaning::nearness;
use crate::error::{Code, Result};

/// A longer text is no name, and each word costs a search of the dictionary.
const MAX_WORDS: usize = 24;

#[derive(Clone)]
pub struct Request {
    pub text: String,
    pub words: SearchText,
    pub class: Option<WantedClass>,
    pub limit: usize,
}

impl Request {
    pub async fn new(
        reader: &Reader,
        text: &str,
        class: Option<&str>,
        limit: usize,
    ) -> Result<Self> {
        let words = SearchText::new(text);
        if !(1..=MAX_WORDS).contains(&words.words.len()) {
            let message = format!("`text` must have 1 to {MAX_WORDS} words");
            return Err(Code::InvalidArgument.error(message, "Give a name, or a few words of one."));
        }
        let class = match class {
            Some(name) => Some(WantedClass::new(reader, name).await?),
            None => None,
        };
        Ok(Self { text: text.to_owned(), words, class, limit })
    }

    /// What an index finds by words and by meaning. `topic` tells its vectors from the dataset's
    /// others.
    pub async fn ask(
        &self,
        reader: &Reader,
        index: &SearchIndex,
        topic: &'static str,
    ) -> Result<Vec<Found>> {
        let index = Arc::new(index.clone());
        let nearness = nearness(reader, topic, &self.text, index.clone()).await.unwrap_or_default();
        let Self { words, class, .. } = self.clone();
        cpu::run(move || index.search(&words, class.as_ref(), &nearness)).await
    }
}
