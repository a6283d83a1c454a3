//! Makes a request of a query or an update.

use reqwest::Method;
use url::Url;
use url::form_urlencoded::Serializer;

use super::request::Request;

pub const FORM_MEDIA_TYPE: &str = "application/x-www-form-urlencoded";

/// The name and the value of a parameter that goes with an operation.
pub type Parameter = (&'static str, String);

/// The [ways to send an operation](https://www.w3.org/TR/sparql11-protocol/#query-operation).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Binding {
    /// A POST of a form, which nearly every store takes.
    Form,
    /// A POST whose body is the text.
    Direct,
    Get,
}

/// A query or an update, with its parameters.
pub struct Operation<'a> {
    /// The parameter that holds the text in a form or a URL.
    text_parameter: &'static str,
    /// The type of the text as a body.
    media_type: &'static str,
    text: &'a str,
    parameters: &'a [Parameter],
}

impl<'a> Operation<'a> {
    pub fn query(text: &'a str, parameters: &'a [Parameter]) -> Self {
        Self { text_parameter: "query", media_type: "application/sparql-query", text, parameters }
    }

    pub fn update(text: &'a str, parameters: &'a [Parameter]) -> Self {
        Self { text_parameter: "update", media_type: "application/sparql-update", text, parameters }
    }

    pub fn request(&self, binding: Binding, url: &Url, accept: &'static str) -> Request {
        let mut url = url.clone();
        match binding {
            Binding::Form => {
                let mut form = Serializer::new(String::new());
                form.append_pair(self.text_parameter, self.text).extend_pairs(self.parameters);
                let request = Request::new(Method::POST, url, accept);
                request.with_body(FORM_MEDIA_TYPE, form.finish().into(), self.is_ascii())
            }
            Binding::Direct => {
                // Even an empty list would add a `?` to the URL.
                if !self.parameters.is_empty() {
                    url.query_pairs_mut().extend_pairs(self.parameters);
                }
                let request = Request::new(Method::POST, url, accept);
                request.with_body(self.media_type, self.text.to_owned().into(), self.is_ascii())
            }
            Binding::Get => {
                url.query_pairs_mut()
                    .append_pair(self.text_parameter, self.text)
                    .extend_pairs(self.parameters);
                Request::new(Method::GET, url, accept)
            }
        }
    }

    fn is_ascii(&self) -> bool {
        self.text.is_ascii() && self.parameters.iter().all(|(_, value)| value.is_ascii())
    }
}
