//! What to do about the reasons that stores are known to give.

use crate::error::{Code, Error, Remedy};

struct Advice {
    /// Pieces of a store's reason, any of which calls for this advice.
    phrases: &'static [&'static str],
    hint: &'static str,
    remedy: Option<Remedy>,
}

/// The first that matches is given.
const ADVICE: [Advice; 7] = [
    Advice {
        phrases: &["memory exhausted", "Too many arguments", "generated SQL text has exceeded"],
        hint: "Virtuoso cannot compile so long a request. Send at most 4,000 rows of VALUES, or \
               2,000 triples to insert or delete, at a time. To remove more, describe them in \
               DELETE { … } WHERE { … }; to add more, upload them.",
        remedy: Some(Remedy::Upload),
    },
    Advice {
        phrases: &["QuadsOperationInTriplesMode"],
        hint: "This Blazegraph has no named graphs. The operator can set the dataset's \
               `named_graphs = false`.",
        remedy: None,
    },
    Advice {
        phrases: &["Blank node"],
        hint: "This Virtuoso takes no blank nodes in INSERT DATA. Use INSERT { … } WHERE {}, or \
               upload the triples.",
        remedy: Some(Remedy::Upload),
    },
    Advice {
        phrases: &["Hash dictionary is full"],
        hint: "Virtuoso limits the size of a CONSTRUCT. Add a LIMIT, or read the data in pages.",
        remedy: Some(Remedy::Page),
    },
    Advice {
        phrases: &["transitive start not given"],
        hint: "Virtuoso needs one end of a `+` or `*` path to be a fixed term.",
        remedy: None,
    },
    Advice {
        phrases: &["SP031"],
        hint: "Virtuoso cannot compile this. If it is long, send at most 4,000 rows of VALUES or \
               2,000 triples at a time.",
        remedy: None,
    },
    Advice {
        phrases: &["Sorted TOP clause"],
        hint: "Virtuoso sorts at most 10,000 rows under LIMIT. Use this tool's `limit` and \
               `offset` instead.",
        remedy: None,
    },
];

const GENERAL_HINT: &str = "Read the store's reason, and change the request to suit it.";

/// A store's error, with the advice that suits its `reason`.
pub fn store_error(message: String, reason: &str) -> Error {
    let applies = |advice: &&Advice| advice.phrases.iter().any(|phrase| reason.contains(phrase));
    let Some(advice) = ADVICE.iter().find(applies) else {
        return Code::StoreError.error(message, GENERAL_HINT);
    };
    let error = Code::StoreError.error(message, advice.hint);
    match advice.remedy {
        Some(remedy) => error.with_remedy(remedy),
        None => error,
    }
}
