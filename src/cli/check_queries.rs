//! `sparqlmux check --queries`

use std::io;
use std::sync::Arc;

use serde_json::{Map, Value};

use super::output::print_line;
use crate::progress::Progress;
use crate::router::{Caller, Dataset, Entry, Router};
use crate::sparql::{Form, form_of};
use crate::text::{clip, one_line};

const MAX_QUESTION_BYTES: usize = 100;

/// The calls of one check, and what has come of them.
struct Check<'a> {
    router: &'a Router,
    caller: Arc<Caller>,
    answered: usize,
    empty: usize,
    failed: usize,
    skipped: usize,
}

/// Runs every example, and every saved read that needs no argument. It prints those that fail, are
/// empty or are not run, and tells whether none has failed.
pub async fn run(router: &Router) -> io::Result<bool> {
    let registry = router.registry();
    let caller = Arc::new(Caller::checker());
    let mut check = Check { router, caller, answered: 0, empty: 0, failed: 0, skipped: 0 };
    for dataset in registry.datasets_for(&check.caller) {
        check.run_examples(&dataset).await?;
        for tool in registry.saved_tools_of(&dataset) {
            check.run_saved(&dataset, tool).await?;
        }
    }
    let Check { answered, empty, failed, skipped, .. } = check;
    print_line(&format!(
        "Queries: {answered} answered, {empty} empty, {failed} failed, {skipped} skipped."
    ))?;
    Ok(failed == 0)
}

impl Check<'_> {
    async fn run_examples(&mut self, dataset: &Arc<Dataset>) -> io::Result<()> {
        let (examples, failure) = self.router.registry().examples_of(dataset).await;
        if let Some(error) = failure {
            self.failed += 1;
            print_line(&format!("failed   {}: the store's examples: {error}", dataset.name))?;
        }
        for example in examples {
            // Each of these tools only reads, and says what is wrong with any other text.
            let tool = match form_of(&example.query) {
                Some(Form::Ask) => "sparql_ask",
                Some(Form::Construct | Form::Describe) => "sparql_construct",
                Some(Form::Select) | None => "sparql_select",
            };
            let question = clip(&example.question, MAX_QUESTION_BYTES);
            let label = format!("{}: example \"{question}\"", dataset.name);
            let mut arguments = Map::new();
            arguments.insert("dataset".into(), dataset.name.as_str().into());
            arguments.insert("query".into(), example.query.into());
            self.call(&label, tool, arguments).await?;
        }
        Ok(())
    }

    async fn run_saved(&mut self, dataset: &Dataset, tool: &Entry) -> io::Result<()> {
        let label = format!("{}: {}", dataset.name, tool.name());
        let why = if tool.writes {
            "it is an update".to_owned()
        } else if let Some(Value::Array(required)) = tool.input_schema().get("required") {
            let names: Vec<_> = required.iter().filter_map(Value::as_str).collect();
            format!("no default for {}", names.join(", "))
        } else {
            return self.call(&label, tool.name(), Map::new()).await;
        };
        self.skipped += 1;
        print_line(&format!("skipped  {label}: {why}"))
    }

    async fn call(
        &mut self,
        label: &str,
        tool: &str,
        arguments: Map<String, Value>,
    ) -> io::Result<()> {
        let reply = self.router.call(&self.caller, tool, arguments, Progress::default()).await;
        let result = reply.value();
        if reply.is_error() {
            self.failed += 1;
            let error = one_line(result["error"].as_str().unwrap_or_default());
            return print_line(&format!("failed   {label}: {error}"));
        }
        if result["count"] != 0 && result["triple_count"] != 0 && result["result"] != false {
            self.answered += 1;
            return Ok(());
        }
        self.empty += 1;
        match result["diagnosis"][0]["message"].as_str() {
            Some(cause) => print_line(&format!("empty    {label}: {}", one_line(cause))),
            None => print_line(&format!("empty    {label}")),
        }
    }
}
