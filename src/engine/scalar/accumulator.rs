//! The [set functions](https://www.w3.org/TR/sparql11-query/#setFunctions).

use std::cmp::Ordering;
use std::sync::Arc;

use spargebra::algebra::AggregateFunction;

use super::{Arithmetic, SortKey, Value, function, strings, terms};
use crate::error::Result;

/// An aggregate of the values of one group so far. MIN, MAX and SAMPLE give a term as it was added.
#[derive(Clone)]
pub struct Accumulator<'a>(State<'a>);

#[derive(Clone)]
enum State<'a> {
    Sum(Value<'static>),
    Average {
        sum: Value<'static>,
        count: i64,
    },
    /// MIN or MAX. A value replaces the best one if it compares with that as `better` says.
    Extreme {
        better: Ordering,
        best: Option<Box<Best<'a>>>,
    },
    Sample(Option<Value<'a>>),
    Concatenation {
        separator: Arc<str>,
        text: Option<String>,
    },
    /// The result is an error, whatever follows.
    Failed,
}

#[derive(Clone)]
struct Best<'a> {
    key: SortKey<'a>,
    value: Value<'a>,
}

impl<'a> Accumulator<'a> {
    /// `None` for COUNT, which needs no values. Fails for a custom aggregate.
    pub fn new(function: &AggregateFunction) -> Result<Option<Self>> {
        Ok(Some(Self(match function {
            AggregateFunction::Count => return Ok(None),
            AggregateFunction::Sum => State::Sum(Value::from(0)),
            AggregateFunction::Avg => State::Average { sum: Value::from(0), count: 0 },
            AggregateFunction::Min => State::Extreme { better: Ordering::Less, best: None },
            AggregateFunction::Max => State::Extreme { better: Ordering::Greater, best: None },
            AggregateFunction::Sample => State::Sample(None),
            AggregateFunction::GroupConcat { separator } => State::Concatenation {
                separator: separator.as_deref().unwrap_or(" ").into(),
                text: None,
            },
            AggregateFunction::Custom(iri) => return Err(function::unknown(iri)),
        })))
    }

    /// `None` stands for an unbound variable or an error. SAMPLE passes over it, and so does MAX,
    /// since it is the lowest in ORDER BY. It makes any other aggregate an error.
    pub fn add(&mut self, value: Option<Value<'a>>) -> Result<()> {
        let succeeded = match value {
            Some(value) => self.0.add(value)?,
            None => matches!(
                self.0,
                State::Sample(_) | State::Extreme { better: Ordering::Greater, .. }
            ),
        };
        if !succeeded {
            self.0 = State::Failed;
        }
        Ok(())
    }

    pub fn finish(self) -> Result<Option<Value<'a>>> {
        Ok(match self.0 {
            State::Sum(sum) | State::Average { sum, count: 0 } => Some(sum),
            State::Average { sum, count } => Arithmetic::Divide.apply(&sum, &count.into())?,
            State::Extreme { best, .. } => best.map(|best| best.value),
            State::Sample(value) => value,
            State::Concatenation { text, .. } => Some(Value::literal(text.unwrap_or_default())),
            State::Failed => None,
        })
    }

    /// The memory that the accumulator owns, beyond its own size.
    pub fn heap_bytes(&self) -> usize {
        match &self.0 {
            State::Sum(sum) | State::Average { sum, .. } => sum.heap_bytes(),
            State::Extreme { best: Some(best), .. } => {
                size_of::<Best<'_>>() + best.key.heap_bytes() + best.value.heap_bytes()
            }
            State::Sample(Some(value)) => value.heap_bytes(),
            State::Concatenation { text: Some(text), .. } => text.capacity(),
            _ => 0,
        }
    }
}

impl<'a> State<'a> {
    /// Tells whether the aggregate can take such a value.
    fn add(&mut self, value: Value<'a>) -> Result<bool> {
        match self {
            Self::Sum(sum) => return add_to(sum, &value),
            Self::Average { sum, count } => {
                *count += 1;
                return add_to(sum, &value);
            }
            Self::Extreme { better, best } => {
                let key = SortKey::new(Some(value.clone()));
                match best {
                    Some(best) if key.cmp(&best.key) == *better => **best = Best { key, value },
                    Some(_) => {}
                    None => *best = Some(Box::new(Best { key, value })),
                }
            }
            Self::Sample(sample @ None) => *sample = Some(value),
            Self::Concatenation { separator, text } => {
                return value.with_term(|term| match terms::lexical_form(term) {
                    Some(piece) => append(text, separator, piece).map(|()| true),
                    None => Ok(false),
                });
            }
            Self::Sample(Some(_)) | Self::Failed => {}
        }
        Ok(true)
    }
}

fn add_to(sum: &mut Value<'static>, value: &Value<'_>) -> Result<bool> {
    let Some(total) = Arithmetic::Add.apply(sum, value)? else { return Ok(false) };
    *sum = total;
    Ok(true)
}

fn append(text: &mut Option<String>, separator: &str, piece: &str) -> Result<()> {
    match text {
        Some(text) => {
            strings::check_length(text.len() + separator.len() + piece.len())?;
            text.push_str(separator);
            text.push_str(piece);
        }
        None => *text = Some(piece.to_owned()),
    }
    Ok(())
}
