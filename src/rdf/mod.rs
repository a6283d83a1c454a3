//! RDF and result formats: readers, and writers that keep to a budget. Nothing here opens a file or
//! a connection, or is async.

mod answer;
mod answer_writer;
mod budget;
mod choice;
mod collector;
mod columns;
mod compact;
mod document;
mod entities;
mod flaws;
mod foreign;
mod format;
mod graph_writer;
mod iris;
mod json_depth;
mod json_plain_row;
mod json_row;
mod json_stream;
mod json_writer;
mod lines;
mod made_up_prefix;
mod memo;
mod molecules;
mod nesting;
mod objects;
mod overlap;
mod page;
mod page_writer;
mod parallel;
mod parsed;
mod pass;
mod plain_xml;
mod prefixes;
mod reach;
mod recognize;
mod regex;
mod regex_syntax;
mod reply;
mod reply_error;
mod results_json;
mod results_xml;
mod statements;
mod surrogates;
mod table_writer;
mod tag_case;
mod terms;
#[cfg(test)]
mod tests;
mod turtle_depth;
mod view;
mod xml_literal;
mod xml_output;
mod xml_tag;
pub mod xsd;

pub use answer::{Item, Row, Sink};
pub use answer_writer::AnswerWriter;
pub use budget::{Budget, Measured};
pub use choice::Choice;
pub(crate) use choice::choice;
pub use collector::Collector;
pub use document::Document;
pub use foreign::takes_n_triples;
pub use format::{AnswerFormat, GraphFormat, TableFormat, declared_format, media_type_essence};
pub use iris::{ESCAPED_IRI, escape_iris, has_scheme, is_nameable, local_name, split_iri};
pub use made_up_prefix::{is_made_up, made_up_names};
pub use molecules::{blank_nodes, molecules};
pub use nesting::check_triple_term_depth;
pub use objects::Objects;
pub use overlap::{Overlap, Resume, fingerprint};
pub use page::{Edge, Page};
pub use parsed::Parsed;
pub use pass::ContextLoader;
pub use prefixes::{Abbreviations, Prefixes};
pub use reach::reach;
pub use regex::Regex;
pub use reply::ReplyFormat;
pub use reply_error::ReplyError;
pub use tag_case::{conventional_tag, with_folded_tag, with_tag};
pub use terms::{
    is_non_english, is_roundable, lexical, number, parse_boolean, relabel, row_as_triple,
    row_weight, with_value,
};
pub use view::{Shape, View};
