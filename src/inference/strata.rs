//! Orders rules so that one which looks for the absence of a triple runs after all the rules that
//! could add it.
//!
//! Nothing that is inferred is taken back, so in any other order a thing could be marked as having
//! no owner, and then be given one.

use indexmap::IndexSet;

use super::dependencies::Dependencies;
use crate::error::{Code, Error, Result};
use crate::rdf::reach;

/// The rules' numbers, in groups whose members depend on one another. Each group comes after all
/// that it depends on. Fails if the order within a group would matter.
pub fn stratify(rules: &[Dependencies<'_>]) -> Result<Vec<Vec<usize>>> {
    let reachable = transitive_dependencies(rules);
    let mut strata = Vec::new();
    for (number, rule) in rules.iter().enumerate() {
        let is_mutual = |other: &usize| {
            reachable[number].contains(other) && reachable[*other].contains(&number)
        };
        let group: Vec<_> = (0..rules.len()).filter(is_mutual).collect();
        // A rule by itself may fill in a default, since it sees the data as it was before it ran.
        let runs_once = group.len() == 1 && !rule.feeds_itself();
        if !runs_once {
            for &other in &group {
                if rule.minds_order_with(&rules[other]) {
                    return Err(no_right_order(rule.name, rules[other].name));
                }
            }
        }
        // Each member finds the same group, so only the first adds it.
        if group[0] == number {
            strata.push(group);
        }
    }
    // A group reaches more rules than any that it depends on.
    strata.sort_by_key(|group| reachable[group[0]].len());
    Ok(strata)
}

/// For each rule, its own number and those of all that it depends on, directly or not.
fn transitive_dependencies(rules: &[Dependencies<'_>]) -> Vec<IndexSet<usize>> {
    let mut direct: Vec<Vec<usize>> = Vec::new();
    for rule in rules {
        direct.push((0..rules.len()).filter(|other| rule.depends_on(&rules[*other])).collect());
    }
    (0..rules.len()).map(|number| reach([number], |rule| direct[*rule].clone())).collect()
}

fn no_right_order(rule: &str, other: &str) -> Error {
    let message = format!(
        "the rule `{rule}` depends on the absence or the number of triples that `{other}` adds, \
         and that in turn depends on what it adds, so no order of the rules is right"
    );
    let hint = "Let the NOT EXISTS, MINUS, OPTIONAL or aggregate read only what does not follow \
                from the rule's own result.";
    Code::InvalidArgument.error(message, hint)
}
