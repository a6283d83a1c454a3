//! A saved query, run by the built-in tool for its form.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::{Map, Value};

use super::schema::{self, OWN_ARGUMENTS};
use super::values::lexical_form;
use crate::config::DatasetName;
use crate::cpu;
use crate::dataset::Reader;
use crate::discovery::prefixes_for;
use crate::error::{Error, Result};
use crate::saved::{Operation, SavedQuery, ValueType};
use crate::sparql::{Form, Sparql};
use crate::text::{clip, one_line};
use crate::tools::kit::{About, Family, Queried, Request, Tool, invalid, typed};
use crate::write::Writer;

type Object = Map<String, Value>;

/// Sets a parameter's value apart from the arguments that the router and the target take.
const PARAMETER_MARK: char = '?';
const MAX_TITLE_BYTES: usize = 100;
/// A file and arguments of this size are bound sooner than they are handed to a worker.
const MAX_BRIEF_BYTES: usize = 2 << 10;

/// What a file says, and where it belongs.
pub struct Origin {
    pub name: String,
    pub dataset: DatasetName,
    pub query: SavedQuery,
    pub operation: Operation,
}

pub struct Saved<T> {
    runner: T,
    origin: Arc<Origin>,
}

/// A target through which its dataset can be read.
pub trait HasReader {
    fn reader(&self) -> &Reader;
}

impl HasReader for Queried {
    fn reader(&self) -> &Reader {
        &self.reader
    }
}

impl HasReader for Writer {
    fn reader(&self) -> &Reader {
        Self::reader(self)
    }
}

impl<T> Saved<T> {
    pub fn new(runner: T, origin: Origin) -> Self {
        Self { runner, origin: Arc::new(origin) }
    }
}

impl<T: Tool<Target: HasReader>> Tool for Saved<T> {
    type Target = T::Target;
    type Arguments = Object;
    type Output = T::Output;

    fn about(&self) -> About {
        let Origin { name, dataset, query, .. } = &*self.origin;
        let title = if query.summary.is_empty() { name } else { &query.summary };
        About {
            name: name.clone().into(),
            title: clip(&one_line(title), MAX_TITLE_BYTES).into_owned().into(),
            description: self.origin.description().into(),
            family: Family::Saved,
            dataset: Some(dataset.clone()),
            joined_datasets: query.joined_datasets.clone(),
            verbatim_arguments: query.parameters.iter().map(|found| found.name.clone()).collect(),
            ..self.runner.about()
        }
    }

    fn input_schema(&self, about: &About) -> Object {
        schema::input(&self.origin.query.parameters, &self.runner.input_schema(about))
    }

    fn complete_arguments(&self, tidied: Object) -> Object {
        let mut arguments = Object::new();
        for (name, value) in tidied {
            arguments.insert(self.origin.inner_name(name), value);
        }
        arguments.insert("dataset".into(), self.origin.dataset.as_str().into());
        arguments
    }

    async fn run(
        &self,
        request: &Request,
        target: T::Target,
        mut arguments: Object,
    ) -> Result<T::Output> {
        let values = self.origin.take_values(&mut arguments)?;
        let text = self.origin.bind(values, target.reader()).await?;
        let key = if self.origin.operation == Operation::Update { "update" } else { "query" };
        arguments.insert(key.into(), text.as_str().into());
        let arguments = typed(arguments)?;
        self.runner.run(request, target, arguments).await
    }

    fn failed(error: Error) -> Error {
        T::failed(error)
    }
}

impl Origin {
    fn description(&self) -> String {
        let SavedQuery { summary, description, parameters, .. } = &self.query;
        let own_words = [summary.as_str(), description.as_str()];
        let mut lines: Vec<_> = own_words.into_iter().filter(|text| !text.is_empty()).collect();
        let plain = format!("Runs the saved query {} on `{}`.", self.name, self.dataset);
        if lines.is_empty() {
            lines.push(&plain);
        }
        let has_own_offset = parameters.iter().any(|parameter| parameter.name == "offset");
        if has_own_offset && self.operation == Operation::Read(Form::Select) {
            lines.push("To page, give next_offset as page_offset.");
        }
        lines.join("\n")
    }

    /// What a listed argument is called on its way through the router and the target.
    fn inner_name(&self, listed: String) -> String {
        if self.query.parameters.iter().any(|parameter| parameter.name == listed) {
            return format!("{PARAMETER_MARK}{listed}");
        }
        match OWN_ARGUMENTS.iter().find(|own| own.name_beside_parameter == listed) {
            Some(own) => own.name.to_owned(),
            None => listed,
        }
    }

    /// Takes the parameters' values out of the arguments, as text.
    fn take_values(&self, arguments: &mut Object) -> Result<HashMap<String, String>> {
        let mut values = HashMap::new();
        for parameter in &self.query.parameters {
            let name = &parameter.name;
            if let Some(value) = arguments.remove(&format!("{PARAMETER_MARK}{name}")) {
                let text = lexical_form(value, &parameter.value_type);
                values.insert(name.clone(), text.map_err(|why| invalid(name, why))?);
            }
        }
        Ok(values)
    }

    async fn bind(
        self: &Arc<Self>,
        values: HashMap<String, String>,
        reader: &Reader,
    ) -> Result<Sparql> {
        let mut prefixes = reader.dataset.known_prefixes();
        for parameter in &self.query.parameters {
            if parameter.value_type == ValueType::Iri
                && let Some(name) = values.get(&parameter.name)
            {
                prefixes = prefixes_for(reader, name).await;
            }
        }
        let bytes = self.query.bytes() + values.values().map(String::len).sum::<usize>();
        let origin = self.clone();
        cpu::run_unless(bytes <= MAX_BRIEF_BYTES, move || origin.query.bind(&values, prefixes))
            .await
    }
}
