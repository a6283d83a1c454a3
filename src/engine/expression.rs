//! An expression over the slots of a row.

use oxrdf::Term;

use super::scalar::{self, Arithmetic, Comparison, Function, Value};
use super::slot::{Slot, Slots, UNBOUND};
use super::supplier::Respelling;
use super::terms::Terms;
use crate::cpu;
use crate::error::Result;
use crate::graph::Id;

/// It has no EXISTS: a step before it puts that outcome into a slot.
#[derive(Clone)]
pub enum Expression {
    Constant(Id, Value<'static>),
    Variable(Slot),
    Bound(Slot),
    Not(Box<Self>),
    /// Without operands it is true.
    And(Vec<Self>),
    /// Without operands it is false.
    Or(Vec<Self>),
    If(Box<[Self; 3]>),
    /// Without operands it has no value.
    Coalesce(Vec<Self>),
    SameTerm(Box<[Self; 2]>),
    Compare(Comparison, Box<[Self; 2]>),
    In(Box<Self>, Vec<Self>),
    /// IN with a list of IRIs, as their sorted ids.
    OneOf(Box<Self>, Vec<Id>),
    Arithmetic(Arithmetic, Box<[Self; 2]>),
    Negate(Box<Self>),
    Plus(Box<Self>),
    Call(Function, Vec<Self>),
    Respelt(Box<Self>, Respelling),
}

impl Expression {
    pub fn constant(term: impl Into<Term>, terms: &Terms<'_>) -> Result<Self> {
        let term = term.into();
        Ok(Self::Constant(terms.id_of_constant(term.clone())?, Value::constant(term)))
    }

    /// Spells a constant as the data does. A copy of a store may have `1.5` for `1.50`.
    pub fn spelt_as_stored(self, terms: &Terms<'_>) -> Self {
        let Self::Constant(id, _) = self else { return self };
        terms.term(id).map_or(self, |stored| Self::Constant(id, Value::constant(stored)))
    }

    pub fn operands(&self) -> Vec<&Self> {
        match self {
            Self::Constant(..) | Self::Variable(_) | Self::Bound(_) => Vec::new(),
            Self::Not(operand)
            | Self::OneOf(operand, _)
            | Self::Respelt(operand, _)
            | Self::Negate(operand)
            | Self::Plus(operand) => vec![operand],
            Self::And(list) | Self::Or(list) | Self::Coalesce(list) | Self::Call(_, list) => {
                list.iter().collect()
            }
            Self::If(operands) => operands.iter().collect(),
            Self::SameTerm(pair) | Self::Compare(_, pair) | Self::Arithmetic(_, pair) => {
                pair.iter().collect()
            }
            Self::In(operand, list) => [&**operand].into_iter().chain(list).collect(),
        }
    }

    /// The slots that it reads.
    pub fn slots(&self) -> Slots {
        let mut slots = Slots::new();
        let mut unvisited = vec![self];
        while let Some(expression) = unvisited.pop() {
            if let Self::Variable(slot) | Self::Bound(slot) = expression {
                slots.insert(*slot);
            }
            unvisited.extend(expression.operands());
        }
        slots
    }

    /// Whether it may have another value each time that it is evaluated.
    pub fn is_volatile(&self) -> bool {
        matches!(self, Self::Call(function, _) if function.is_volatile())
            || self.operands().into_iter().any(Self::is_volatile)
    }

    /// The id of its value, or [`UNBOUND`] if it has none.
    pub fn id(&self, row: &[Id], terms: &Terms<'_>) -> Result<Id> {
        match self {
            Self::Constant(id, _) => Ok(*id),
            Self::Variable(slot) => Ok(row[*slot]),
            Self::Coalesce(operands) => {
                for operand in operands {
                    let id = operand.id(row, terms)?;
                    if id != UNBOUND {
                        return Ok(id);
                    }
                }
                Ok(UNBOUND)
            }
            _ => match self.value(row, terms)? {
                Some(value) => terms.id(value.into_term()),
                None => Ok(UNBOUND),
            },
        }
    }

    /// `None` stands for an error in SPARQL's sense, which does not end the query.
    #[inline]
    pub fn value<'a>(&'a self, row: &[Id], terms: &Terms<'a>) -> Result<Option<Value<'a>>> {
        match self {
            Self::Constant(_, value) => Ok(Some(value.borrowed())),
            Self::Variable(slot) => Ok(terms.value(row[*slot])),
            _ => self.computed_value(row, terms),
        }
    }

    fn computed_value<'a>(&'a self, row: &[Id], terms: &Terms<'a>) -> Result<Option<Value<'a>>> {
        match self {
            Self::If(operands) => match operands[0].truth(row, terms)? {
                Some(true) => operands[1].value(row, terms),
                Some(false) => operands[2].value(row, terms),
                None => Ok(None),
            },
            Self::Coalesce(operands) => {
                for operand in operands {
                    if let Some(value) = operand.value(row, terms)? {
                        return Ok(Some(value));
                    }
                }
                Ok(None)
            }
            Self::Arithmetic(operator, pair) => {
                cpu::check()?;
                match values_of_pair(pair, row, terms)? {
                    Some([left, right]) => operator.apply(&left, &right),
                    None => Ok(None),
                }
            }
            Self::Negate(operand) => {
                Ok(operand.value(row, terms)?.and_then(|value| scalar::negate(&value)))
            }
            Self::Plus(operand) => {
                Ok(operand.value(row, terms)?.and_then(|value| scalar::unary_plus(&value)))
            }
            Self::Call(function, arguments) => call(function, arguments, row, terms),
            Self::Respelt(operand, respell) => {
                let Some(mut term) = operand.value(row, terms)?.map(Value::into_term) else {
                    return Ok(None);
                };
                respell(&mut term)?;
                Ok(Some(term.into()))
            }
            _ => Ok(self.truth(row, terms)?.map(Value::from)),
        }
    }

    /// Its [effective boolean value](https://www.w3.org/TR/sparql11-query/#ebv), or `None` for an
    /// error.
    pub fn truth(&self, row: &[Id], terms: &Terms<'_>) -> Result<Option<bool>> {
        Ok(match self {
            Self::Bound(slot) => Some(row[*slot] != UNBOUND),
            Self::Not(operand) => operand.truth(row, terms)?.map(|truth| !truth),
            Self::And(operands) => {
                decide(false, operands.iter().map(|operand| operand.truth(row, terms)))?
            }
            Self::Or(operands) => {
                decide(true, operands.iter().map(|operand| operand.truth(row, terms)))?
            }
            Self::SameTerm(pair) => {
                values_of_pair(pair, row, terms)?.map(|[left, right]| left.same_term(&right))
            }
            Self::Compare(comparison, pair) => values_of_pair(pair, row, terms)?
                .and_then(|[left, right]| comparison.holds(&left, &right)),
            Self::In(operand, members) => {
                cpu::check()?;
                let wanted = operand.value(row, terms)?;
                let is_wanted = |member: &Self| {
                    let pair = wanted.as_ref().zip(member.value(row, terms)?);
                    Ok(pair.and_then(|(wanted, member)| Comparison::Equal.holds(wanted, &member)))
                };
                decide(true, members.iter().map(is_wanted))?
            }
            Self::OneOf(operand, members) => match operand.id(row, terms)? {
                UNBOUND => None,
                id => Some(members.binary_search(&id).is_ok()),
            },
            _ => self.value(row, terms)?.and_then(|value| value.effective_boolean()),
        })
    }
}

#[inline]
fn values_of_pair<'a>(
    [left, right]: &'a [Expression; 2],
    row: &[Id],
    terms: &Terms<'a>,
) -> Result<Option<[Value<'a>; 2]>> {
    let Some(left) = left.value(row, terms)? else { return Ok(None) };
    Ok(right.value(row, terms)?.map(|right| [left, right]))
}

/// `||` if `decisive` is true, and `&&` if it is false. A decisive operand outweighs an error.
fn decide(
    decisive: bool,
    operands: impl Iterator<Item = Result<Option<bool>>>,
) -> Result<Option<bool>> {
    let mut outcome = Some(!decisive);
    for operand in operands {
        match operand? {
            Some(truth) if truth == decisive => return Ok(Some(decisive)),
            Some(_) => {}
            None => outcome = None,
        }
    }
    Ok(outcome)
}

fn call<'a>(
    function: &Function,
    arguments: &'a [Expression],
    row: &[Id],
    terms: &Terms<'a>,
) -> Result<Option<Value<'a>>> {
    // One call on a long text can take as long as thousands of other steps.
    cpu::check()?;
    let mut values = smallvec::SmallVec::<[_; 3]>::new();
    for argument in arguments {
        let Some(value) = argument.value(row, terms)? else { return Ok(None) };
        values.push(value);
    }
    function.call(&values)
}
