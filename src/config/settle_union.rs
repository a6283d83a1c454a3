//! Settles the members of unions.

use std::collections::BTreeMap;

use super::backend::{Backend, UnionConfig};
use super::dataset::DatasetConfig;
use super::dataset_name::DatasetName;
use super::error::ConfigError;

/// Finds the members of each enabled union.
pub(super) fn settle(
    datasets: &mut BTreeMap<DatasetName, DatasetConfig>,
) -> Result<(), ConfigError> {
    let names: Vec<_> = datasets.keys().cloned().collect();
    for name in names {
        let DatasetConfig { backend: Backend::Union(union), enabled: true, .. } = &datasets[&name]
        else {
            continue;
        };
        let members =
            union.find_members(datasets).map_err(|cause| ConfigError::in_dataset(&name, cause))?;
        // What is derived from a union is as old as what it has of its members.
        let shortest_lifetime = members
            .iter()
            .map(|member| &datasets[member])
            .filter(|member| member.remote().is_some())
            .map(|member| member.cache_ttl_s.0)
            .min();
        if let Some(DatasetConfig { backend: Backend::Union(union), cache_ttl_s, .. }) =
            datasets.get_mut(&name)
        {
            union.members = members;
            if let Some(shortest) = shortest_lifetime {
                cache_ttl_s.0 = cache_ttl_s.0.min(shortest);
            }
        }
    }
    Ok(())
}

impl UnionConfig {
    fn find_members(
        &self,
        datasets: &BTreeMap<DatasetName, DatasetConfig>,
    ) -> Result<Vec<DatasetName>, String> {
        if self.patterns.is_empty() {
            return Err(
                "`kind = \"union\"` needs `members`, such as `[\"catalog\", \"vendor*\"]`".into()
            );
        }
        let mut members = Vec::new();
        for pattern in &self.patterns {
            let mut is_matched = false;
            for (name, dataset) in datasets {
                if dataset.enabled && dataset.union().is_none() && matches(pattern, name.as_str()) {
                    is_matched = true;
                    if !members.contains(name) {
                        members.push(name.clone());
                    }
                }
            }
            if !is_matched {
                return Err(format!(
                    "`members` has `{pattern}`, {}",
                    why_unmatched(datasets.get(pattern.as_str()))
                ));
            }
        }
        Ok(members)
    }
}

fn why_unmatched(named: Option<&DatasetConfig>) -> &'static str {
    match named {
        Some(dataset) if dataset.union().is_some() => {
            "which is a union itself; list its members in its place"
        }
        Some(_) => "which is disabled; take it out, or disable the union too",
        None => "which matches no enabled dataset",
    }
}

/// Whether the name fits a pattern in which `*` stands for any text.
fn matches(pattern: &str, name: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == name };
    let Some(tail) = name.strip_prefix(start) else { return false };
    (0..=tail.len()).filter_map(|skipped| tail.get(skipped..)).any(|end| matches(rest, end))
}
