//! Files that are compiled in, and the starter rules among them.

use super::data_file::DataFile;

/// The entry of `rules` that stands for the starter rules.
const STARTER_RULES: &str = "builtin:openmetadata";

/// The [`DataFile`] for a file of the repository, by its path from the root.
macro_rules! built_in {
    ($path:literal) => {
        DataFile::built_in($path, include_str!(concat!("../../", $path)))
    };
}
pub(super) use built_in;

pub fn names_starter_rules(entry: &DataFile) -> bool {
    entry.name() == STARTER_RULES
}

/// The entries of `rules`, with the starter rules in place of their name.
pub fn expand_starter_rules(entries: Vec<DataFile>) -> Vec<DataFile> {
    let mut rules = Vec::new();
    for entry in entries {
        if names_starter_rules(&entry) {
            rules.push(built_in!("rules/openmetadata/lineage.rq"));
            rules.push(built_in!("rules/openmetadata/pii.rq"));
            rules.push(built_in!("rules/openmetadata/tags.rq"));
        } else {
            rules.push(entry);
        }
    }
    rules
}
