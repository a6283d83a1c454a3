//! The tools of one configuration, and which of them each caller has.

use std::sync::Arc;

use crate::access::Caller;
use crate::config::{Config, ConfigError, DataFile, Principal, ToolChoice, ToolSet};
use crate::dataset::Allowlist;
use crate::error::{Code, Error, Result};
use crate::text::{clip, nearest};
use crate::tools::kit::Entry;
use crate::tools::saved_tool;

/// [MCP's limit](https://modelcontextprotocol.io/specification/2025-11-25/server/tools#tool-names).
const MAX_NAME_BYTES: usize = 128;

pub struct Toolbox {
    /// The tools that are not saved queries. They outlive a reload.
    pub built_in: Arc<[Entry]>,
    saved: Vec<Entry>,
    config: Arc<Config>,
}

/// The setting that keeps a tool from a caller.
enum Exclusion {
    Disabled,
    NotEnabled,
    NotGranted,
}

impl Toolbox {
    /// Adds the saved queries of the datasets in `allowlist`, which is the operator's.
    pub async fn new(
        built_in: Arc<[Entry]>,
        config: Arc<Config>,
        allowlist: &Allowlist,
    ) -> Result<Self, ConfigError> {
        let mut saved = Vec::new();
        for dataset in allowlist.datasets() {
            for file in &dataset.settings.queries {
                let tool = saved_tool(file, dataset, allowlist).await.map_err(|cause| {
                    let fault = format!("`{}`, {cause}. {}", file.name(), cause.hint);
                    ConfigError::in_dataset(&dataset.name, fault)
                })?;
                saved.push(tool);
            }
        }
        Ok(Self { built_in, saved, config })
    }

    pub fn iter(&self) -> impl Iterator<Item = &Entry> {
        self.built_in.iter().chain(&self.saved)
    }

    /// The tool of this name, whoever may use it.
    pub fn get(&self, name: &str) -> Option<&Entry> {
        self.iter().find(|tool| tool.name() == name)
    }

    /// Whether the operator has left the tool to the caller.
    pub fn grants(&self, name: &str, caller: &Caller) -> bool {
        self.get(name).is_some_and(|tool| self.exclusion(tool, caller).is_none())
    }

    /// The caller as it calls this tool: with the datasets of only those of its principals that
    /// have the tool.
    pub fn caller_of(&self, name: &str, caller: &Arc<Caller>) -> Arc<Caller> {
        let tool = self.get(name);
        caller.acting_as(|principal| tool.is_some_and(|tool| has_tool(principal, tool)))
    }

    /// Whether the caller has the tool, and has any use for it.
    pub fn lists(&self, tool: &Entry, caller: &Arc<Caller>, allowlist: &Allowlist) -> bool {
        self.exclusion(tool, caller).is_none()
            && tool.is_available(&allowlist.for_caller(self.caller_of(tool.name(), caller)))
    }

    /// Whether it is a saved query that must seem not to exist, since its name and its arguments
    /// tell of the data.
    pub fn hides(&self, tool: &Entry, caller: &Caller, allowlist: &Allowlist) -> bool {
        tool.about.dataset.is_some()
            && (self.exclusion(tool, caller).is_some() || !tool.reads_only_within(allowlist))
    }

    /// The tool for a call. Fails if the caller does not have it. The caller and its allowlist
    /// must be those of [`Self::caller_of`].
    pub fn for_call(
        &self,
        name: &str,
        caller: &Arc<Caller>,
        allowlist: &Allowlist,
    ) -> Result<&Entry> {
        let tool = match self.get(name) {
            Some(tool) if !self.hides(tool, caller, allowlist) => tool,
            _ => return Err(self.unknown(name, caller, allowlist)),
        };
        let hint = match self.exclusion(tool, caller) {
            None => return Ok(tool),
            Some(Exclusion::Disabled) => "take it out of `tools.disabled`".to_owned(),
            Some(Exclusion::NotEnabled) => "add it to `tools.enabled` or `--tools`".to_owned(),
            Some(Exclusion::NotGranted) => format!("add it to `{}.tools`", caller.table()),
        };
        Err(Code::Forbidden
            .error(format!("{name} is disabled"), format!("The operator can {hint}.")))
    }

    fn unknown(&self, name: &str, caller: &Arc<Caller>, allowlist: &Allowlist) -> Error {
        let listed = self.iter().filter(|tool| self.lists(tool, caller, allowlist));
        let hint = match nearest(name, listed.map(Entry::name)) {
            Some(similar) => format!("The nearest tool is {similar}."),
            None => "You have no tools. The operator can enable some.".to_owned(),
        };
        Code::InvalidArgument.error(format!("there is no tool `{}`", clip(name, 60)), hint)
    }

    fn exclusion(&self, tool: &Entry, caller: &Caller) -> Option<Exclusion> {
        let is_among = |choices: &[ToolChoice]| choices.iter().any(|one| tool.is_in(one));
        if caller.has_every_tool {
            None
        } else if is_among(&self.config.tools.disabled) {
            Some(Exclusion::Disabled)
        } else if !self.config.tools.enabled.as_deref().is_none_or(is_among) {
            Some(Exclusion::NotEnabled)
        } else if !caller.rights.any(|principal| has_tool(principal, tool)) {
            Some(Exclusion::NotGranted)
        } else {
            None
        }
    }
}

fn has_tool(principal: &Principal, tool: &Entry) -> bool {
    principal.tools.as_ref().is_none_or(|choices| choices.iter().any(|one| tool.is_in(one)))
}

/// Fails if a saved query cannot have its name, or if a list of tools has a name that is unknown.
pub fn check_names(config: &Config, built_in: &[Entry]) -> Result<(), ConfigError> {
    let mut files: Vec<&DataFile> = Vec::new();
    for (name, dataset) in config.datasets.iter().filter(|(_, dataset)| dataset.enabled) {
        for file in &dataset.queries {
            if let Some(why) = why_unfit(&file.stem(), built_in, &files) {
                let fault = format!("`{}` would be a tool, {why}. Rename the file", file.name());
                return Err(ConfigError::in_dataset(name, fault));
            }
            files.push(file);
        }
    }

    // The queries of a disabled dataset count, so that disabling it breaks no list.
    let all_files = config.datasets.values().flat_map(|dataset| &dataset.queries);
    let mut known: Vec<_> = all_files.map(DataFile::stem).collect();
    known.extend(built_in.iter().map(|tool| tool.name().to_owned()));
    known.extend(ToolSet::BY_NAME.map(|(name, _)| name.to_owned()));
    check_choices("`tools.disabled`", &config.tools.disabled, &known)?;
    let enabled = config.tools.enabled.as_deref().unwrap_or_default();
    check_choices("`tools.enabled` or `--tools`", enabled, &known)?;
    for (name, principal) in &config.principals {
        let granted = principal.tools.as_deref().unwrap_or_default();
        check_choices(&format!("`principals.{name}.tools`"), granted, &known)?;
    }
    Ok(())
}

/// `None` if a saved query may have this name, beside the `earlier` ones.
fn why_unfit(name: &str, built_in: &[Entry], earlier: &[&DataFile]) -> Option<String> {
    let is_legal = |byte: u8| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte);
    if name.is_empty() || name.len() > MAX_NAME_BYTES || !name.bytes().all(is_legal) {
        return Some(format!(
            "and a tool's name is at most {MAX_NAME_BYTES} ASCII letters, digits, `_`, `-` and `.`"
        ));
    }
    if built_in.iter().any(|tool| tool.name() == name) {
        return Some(format!("and `{name}` is the name of a built-in one"));
    }
    if ToolSet::named(name).is_some() {
        return Some(format!("and `{name}` is the name of a set of tools"));
    }
    let namesake = earlier.iter().find(|file| file.stem() == name)?;
    Some(format!("and `{}` has the name `{name}` already", namesake.name()))
}

fn check_choices(key: &str, choices: &[ToolChoice], known: &[String]) -> Result<(), ConfigError> {
    for choice in choices {
        if let ToolChoice::Tool(name) = choice
            && !known.contains(name)
        {
            let similar = nearest(name, known.iter().map(String::as_str)).unwrap_or_default();
            return Err(ConfigError(format!(
                "{key} names `{name}`, which is not a tool or a set; the nearest is `{similar}`"
            )));
        }
    }
    Ok(())
}
