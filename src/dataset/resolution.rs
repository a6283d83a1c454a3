//! Finds the dataset that a call means, and checks the caller's right to it.

use std::sync::Arc;

use super::handle::Dataset;
use super::set::Datasets;
use crate::access::{Caller, Right};
use crate::error::{Code, Error, Remedy, Result};
use crate::text::clip;

impl Datasets {
    /// The datasets to which the caller has this right, by name.
    pub fn permitted(&self, caller: &Caller, right: Right) -> impl Iterator<Item = &Arc<Dataset>> {
        self.iter().filter(move |dataset| {
            caller.may(right, &dataset.name, &dataset.settings) && may_read_members(caller, dataset)
        })
    }

    /// The named dataset, else the default one, else the caller's only one. Among several, a write
    /// must name its own.
    ///
    /// No error names a dataset that the caller may not read, unless the caller did.
    pub(super) fn resolve(
        &self,
        name: Option<&str>,
        right: Right,
        caller: &Caller,
    ) -> Result<Arc<Dataset>> {
        let dataset = match name {
            Some(name) => self.enabled.get(name).ok_or_else(|| {
                self.unknown(&format!("there is no dataset `{}`", clip(name, 60)), caller)
            })?,
            None => self.implied(right, caller)?,
        };
        if !caller.may(right, &dataset.name, &dataset.settings) {
            return Err(forbidden(right, Some(dataset), caller));
        }
        if !may_read_members(caller, dataset) {
            let message = format!("you may not read every member of `{}`", dataset.name);
            let hint = format!("The operator can add its members to `{}.read`.", caller.table());
            return Err(Code::Forbidden.error(message, hint).with_remedy(Remedy::ListDatasets));
        }
        Ok(dataset.clone())
    }

    fn implied(&self, right: Right, caller: &Caller) -> Result<&Arc<Dataset>> {
        let readable: Vec<_> = self.permitted(caller, Right::Read).collect();
        match readable.as_slice() {
            [only] => Ok(only),
            [] if !self.enabled.is_empty() => Err(forbidden(right, None, caller)),
            [_, _, ..] if right == Right::Write => {
                Err(self.unknown("a write must name its dataset", caller))
            }
            all => match all.iter().find(|dataset| dataset.is_default) {
                Some(default) => Ok(default),
                None => Err(self.unknown("no dataset was named, and none is the default", caller)),
            },
        }
    }

    fn unknown(&self, problem: &str, caller: &Caller) -> Error {
        let names: Vec<_> =
            self.permitted(caller, Right::Read).map(|dataset| dataset.name.as_str()).collect();
        if names.is_empty() {
            let hint =
                "No dataset is enabled for you. The operator can add one under `[datasets.NAME]`.";
            return Code::UnknownDataset.error(problem, hint);
        }
        let names = names.join(", ");
        let message = format!("{problem}; the datasets are: {names}");
        Code::UnknownDataset.error(message, format!("Set `dataset` to one of: {names}."))
    }
}

fn may_read_members(caller: &Caller, dataset: &Dataset) -> bool {
    dataset.members().iter().all(|member| caller.may(Right::Read, &member.name, &member.settings))
}

fn forbidden(right: Right, dataset: Option<&Dataset>, caller: &Caller) -> Error {
    let verb = match right {
        Right::Read => "read",
        Right::Write => "write",
    };
    let message = match dataset {
        Some(dataset) => format!("you may not {verb} `{}`", dataset.name),
        None => format!("you may not {verb} any dataset"),
    };
    let hint = match dataset {
        Some(dataset) if dataset.settings.admin_only => {
            "The operator can change `admin_only`.".into()
        }
        _ => format!("The operator can change `{}.{verb}`.", caller.table()),
    };
    Code::Forbidden.error(message, hint).with_remedy(Remedy::ListDatasets)
}
