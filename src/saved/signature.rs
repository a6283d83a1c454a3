//! Finds a saved query's parameters in its variables and its decorators.

use itertools::Itertools;

use super::decorators::{Decorators, Setting};
use super::fault::fault_at;
use super::parameter::Parameter;
use super::value_type::{JsonType, ValueType};
use crate::error::Result;
use crate::rdf::Prefixes;
use crate::sparql::{Occurrence, Role};

/// Clients refuse a tool whose argument has a longer name.
const MAX_NAME_BYTES: usize = 64;

/// The parameters, in the order of their first use.
pub fn parameters(occurrences: &[Occurrence<'_>], prefixes: &Prefixes) -> Result<Vec<Parameter>> {
    let mut parameters: Vec<Parameter> = Vec::new();
    for occurrence in occurrences {
        let Some(found) = parameter(occurrence, prefixes)? else { continue };
        let Some(known) = parameters.iter_mut().find(|known| known.name == found.name) else {
            parameters.push(found);
            continue;
        };
        if known.value_type != found.value_type || known.is_optional != found.is_optional {
            let what = format!(
                "`?{}` and `?{}` are both the parameter `{}`",
                known.variables[0], occurrence.variable, known.name
            );
            return Err(fault_at(occurrence.line, what, "Spell them alike, or rename one."));
        }
        known.is_count |= found.is_count;
        if !known.variables.contains(&found.variables[0]) {
            known.variables.extend(found.variables);
        }
    }
    Ok(parameters)
}

/// `None` if the variable is no parameter.
fn parameter(occurrence: &Occurrence<'_>, prefixes: &Prefixes) -> Result<Option<Parameter>> {
    let &Occurrence { variable, line, role } = occurrence;
    let Some(rest) = variable.strip_prefix("__").or(variable.strip_prefix('_')) else {
        return Ok(None);
    };
    let (name, suffix) = rest.split_once('_').unwrap_or((rest, ""));
    if name.is_empty() {
        return Ok(None);
    }
    let fault = |why: &str, hint: &str| fault_at(line, format!("in `?{variable}`, {why}"), hint);
    if !name.is_ascii() || name.len() > MAX_NAME_BYTES {
        let hint = format!("Use at most {MAX_NAME_BYTES} ASCII letters and digits.");
        return Err(fault("the name is none that an argument may have", &hint));
    }
    let value_type = ValueType::of_suffix(suffix, prefixes).map_err(|why| {
        let hint = "A name has no underscore, as in `?_tableName`. After it may come `_iri`, \
                    `_integer`, `_number`, `_literal`, `_prefix_datatype` or a language's code.";
        fault(&why, hint)
    })?;
    if role == Role::Assigned {
        let hint = "Take the underscore off the variable, or compare the two in a FILTER.";
        return Err(fault("AS or VALUES gives a value to a parameter", hint));
    }
    let is_number = value_type.json_type() == JsonType::Integer || value_type == ValueType::Number;
    if role == Role::Count && !is_number {
        return Err(fault("LIMIT and OFFSET need a number", "End the variable in `_integer`."));
    }
    Ok(Some(Parameter {
        name: name.to_owned(),
        value_type,
        is_optional: variable.starts_with("__"),
        is_count: role == Role::Count,
        default: None,
        allowed: Vec::new(),
        variables: vec![variable.to_owned()],
    }))
}

/// A warning for each parameter that ends in `_id`, which is also the code of a language.
pub fn id_suffix_warnings(occurrences: &[Occurrence<'_>]) -> Vec<String> {
    let is_doubtful = |found: &&Occurrence<'_>| {
        let parts: Vec<_> = found.variable.trim_start_matches('_').split('_').collect();
        found.variable.starts_with('_') && matches!(parts[..], [_, "id"])
    };
    let doubtful = occurrences.iter().filter(is_doubtful).unique_by(|found| found.variable);
    let warning = |Occurrence { variable, line, .. }: &Occurrence<'_>| {
        format!(
            "line {line}: `?{variable}` takes text in Indonesian; for an identifier, write its \
             name without the underscore, as in `?_userId`"
        )
    };
    doubtful.map(warning).collect()
}

/// Gives the parameters their `enumerate` and their `defaults`. It returns a warning for each entry
/// that names no parameter, which grlc passes over too.
pub fn decorate(
    parameters: &mut [Parameter],
    decorators: &Decorators,
    prefixes: &Prefixes,
) -> Result<Vec<String>> {
    let mut warnings = decorators.warnings.clone();
    for setting in &decorators.enumerations {
        let Some(parameter) = named(parameters, setting, &mut warnings) else { continue };
        for value in &setting.values {
            if let Err(why) = parameter.any_binding(&value.text, prefixes) {
                let what = format!("`enumerate` has a wrong value for `{}`: {why}", parameter.name);
                return Err(fault_at(value.line, what, "Correct it, or the parameter's suffix."));
            }
            if !parameter.allowed.contains(&value.text) {
                parameter.allowed.push(value.text.clone());
            }
        }
    }
    for setting in &decorators.defaults {
        let Some(parameter) = named(parameters, setting, &mut warnings) else { continue };
        for value in &setting.values {
            if let Err(why) = parameter.binding(Some(&value.text), prefixes) {
                let what = format!("the default of `{}` is wrong: {why}", parameter.name);
                return Err(fault_at(value.line, what, "Correct it, or the parameter's suffix."));
            }
            parameter.default = Some(value.text.clone());
        }
    }
    Ok(warnings)
}

/// The parameter that a setting is for. `None`, with a warning, if there is none. Older versions of
/// grlc name a parameter by its whole variable.
fn named<'a>(
    parameters: &'a mut [Parameter],
    setting: &Setting,
    warnings: &mut Vec<String>,
) -> Option<&'a mut Parameter> {
    let name = setting.parameter.trim_start_matches(['?', '$']);
    let found = parameters.iter_mut().find(|parameter| {
        parameter.name == name || parameter.variables.iter().any(|variable| variable == name)
    });
    if found.is_none() {
        warnings.push(format!("line {}: there is no parameter `{name}`", setting.line));
    }
    found
}
