//! A saved query as its file has it, and its text for a call.

use std::collections::HashMap;

use super::decorators::Decorators;
use super::parameter::Parameter;
use super::signature;
use crate::error::{Code, Result};
use crate::rdf::Prefixes;
use crate::sparql::{Binding, Parameterized, Sparql, named_datasets};
use crate::text::clip;

pub struct SavedQuery {
    /// The summary and the description are each empty if the file has none.
    pub summary: String,
    pub description: String,
    pub parameters: Vec<Parameter>,
    /// The datasets that its SERVICE blocks name.
    pub joined_datasets: Vec<String>,
    /// What is doubtful in the file, and no reason to refuse it.
    pub(super) warnings: Vec<String>,
    request: Parameterized,
    declared_prefixes: Vec<(String, String)>,
}

impl SavedQuery {
    /// Reads a file's text. `prefixes` are its dataset's. An error starts with the line.
    pub(super) fn read(text: &str, prefixes: &Prefixes) -> Result<Self> {
        let text = text.trim_start_matches('\u{FEFF}').replace("\r\n", "\n");
        let decorators = Decorators::read(&text)?;
        let joined_datasets = named_datasets(&text);
        let request = Parameterized::new(text);
        let declared_prefixes = request.declared_prefixes()?;
        let prefixes = prefixes.clone().with(declared_prefixes.clone());
        let occurrences = request.occurrences()?;
        let mut parameters = signature::parameters(&occurrences, &prefixes)?;
        let mut warnings = signature::decorate(&mut parameters, &decorators, &prefixes)?;
        warnings.extend(signature::id_suffix_warnings(&occurrences));
        let Decorators { summary, description, .. } = decorators;
        Ok(Self {
            summary,
            description,
            parameters,
            joined_datasets,
            warnings,
            request,
            declared_prefixes,
        })
    }

    /// The size of its file.
    pub fn bytes(&self) -> usize {
        self.request.bytes()
    }

    /// Its text for a call's arguments, by the names of their parameters. An IRI may be given with
    /// the file's prefixes, or with these.
    pub fn bind(&self, arguments: &HashMap<String, String>, prefixes: Prefixes) -> Result<Sparql> {
        let prefixes = prefixes.with(self.declared_prefixes.clone());
        self.bind_each(|parameter| {
            let name = &parameter.name;
            parameter.binding(arguments.get(name).map(String::as_str), &prefixes).map_err(|why| {
                let message = format!("invalid `{name}`: {}", clip(&why, 1_000));
                Code::InvalidArgument.error(message, format!("Correct `{name}` and call again."))
            })
        })
    }

    /// Its text with a sample for each parameter, and again without those that may be left out.
    pub(super) fn samples(&self) -> Result<[Sparql; 2]> {
        let fullest = self.bind_each(|parameter| Ok(parameter.value_type.sample()))?;
        let barest = self.bind_each(|parameter| {
            let may_lack_value = parameter.is_optional && parameter.default.is_none();
            Ok(if may_lack_value { Binding::LeftOut } else { parameter.value_type.sample() })
        })?;
        Ok([fullest, barest])
    }

    fn bind_each(&self, binding_of: impl Fn(&Parameter) -> Result<Binding>) -> Result<Sparql> {
        let mut bindings = HashMap::new();
        for parameter in &self.parameters {
            let binding = binding_of(parameter)?;
            for variable in &parameter.variables {
                bindings.insert(variable.as_str(), binding.clone());
            }
        }
        self.request.bind(&bindings)
    }
}
