//! What variables can be, and tables of what they are.

use std::collections::HashMap;
use std::rc::Rc;

use oxrdf::Variable;
use rustc_hash::FxHashSet;

use super::terms::Id;

pub type Domain = FxHashSet<Id>;

/// Given to a pattern, it says that a solution with another value for one of these variables cannot
/// matter. Given back, it also says that each solution binds them.
pub type Domains = HashMap<Variable, Rc<Domain>>;

/// Adds what `more` knows.
pub fn narrow(domains: &mut Domains, more: &Domains) {
    for (variable, domain) in more {
        let known = domains.entry(variable.clone()).or_insert_with(|| domain.clone());
        if !Rc::ptr_eq(known, domain) {
            *known = Rc::new(known.intersection(domain).copied().collect());
        }
    }
}

/// What holds for the solutions of both.
pub fn either(a: &Domains, b: &Domains) -> Domains {
    a.iter()
        .filter_map(|(variable, own)| {
            Some((variable.clone(), Rc::new(&**own | &**b.get(variable)?)))
        })
        .collect()
}

#[derive(Default)]
pub struct Table {
    pub columns: Vec<Variable>,
    pub rows: Vec<Vec<Option<Id>>>,
}

impl Table {
    /// Drops the rows that cannot matter, and tells whether there were any.
    pub fn restrict(&mut self, domains: &Domains) -> bool {
        let before = self.rows.len();
        for (place, domain) in self
            .columns
            .iter()
            .enumerate()
            .filter_map(|(place, name)| Some((place, domains.get(name)?)))
        {
            self.rows.retain(|row| row[place].is_none_or(|id| domain.contains(&id)));
        }
        self.rows.len() < before
    }

    /// Of the columns that every row binds.
    pub fn domains(&self) -> Domains {
        let domain =
            |place: usize| self.rows.iter().map(|row| row[place]).collect::<Option<Domain>>();
        self.columns
            .iter()
            .enumerate()
            .filter_map(|(place, name)| Some((name.clone(), Rc::new(domain(place)?))))
            .collect()
    }
}
