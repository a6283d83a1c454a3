//! Whose request goes first.

/// The order in which requests take their turns under `requests_per_minute`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    /// A caller's query or write, or a request without which that cannot end.
    Caller,
    /// A request that sparqlmux makes for its own purposes.
    Own,
}
