//! Where nothing is corrected, the results are spareval's.

use oxrdf::vocab::xsd;
use oxrdf::{Literal, Term, Variable};
use proptest::prelude::*;
use spareval::QueryEvaluator;
use spargebra::algebra::Function as Name;
use sparopt::algebra::Expression;

use super::super::{Arithmetic, Comparison, Environment, Function, Value, negate, unary_plus};
use super::{ordinary_numbers, ordinary_terms, seeded, strings, typed};

type Operator = fn(Box<Expression>, Box<Expression>) -> Expression;

fn by_spareval(terms: &[Term], build: impl FnOnce(Vec<Expression>) -> Expression) -> Option<Term> {
    let variables = ["a", "b", "c"].map(Variable::new_unchecked);
    let operands = variables[..terms.len()].iter().cloned().map(Expression::Variable).collect();
    let bindings = variables.iter().zip(terms.iter().cloned());
    QueryEvaluator::new().evaluate_expression(&build(operands), bindings)
}

fn binary_by_spareval(operator: Operator, a: &Term, b: &Term) -> Option<Term> {
    by_spareval(&[a.clone(), b.clone()], |operands| {
        operator(operands[0].clone().into(), operands[1].clone().into())
    })
}

fn assert_agrees(name: Name, terms: &[Term]) {
    let function = Function::new(&name, &vec![None; terms.len()], &Environment::new(None)).unwrap();
    let expected = by_spareval(terms, |arguments| Expression::FunctionCall(name, arguments));
    let borrowed: Vec<_> = terms.iter().map(|term| Value::from(term.as_ref())).collect();
    let owned: Vec<_> = terms.iter().cloned().map(Value::from).collect();
    let constants: Vec<_> = terms.iter().cloned().map(Value::constant).collect();
    for values in [borrowed, owned, constants] {
        let result = function.call(&values).unwrap().map(Value::into_term);
        assert_eq!(result, expected, "{function} of {terms:?}");
    }
}

fn is_boolean(term: &Term) -> bool {
    matches!(term, Term::Literal(literal) if literal.datatype() == xsd::BOOLEAN)
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn comparisons_agree(a in ordinary_terms(), b in ordinary_terms()) {
        let operators: [(Comparison, Operator); 5] = [
            (Comparison::Equal, Expression::Equal),
            (Comparison::Less, Expression::Less),
            (Comparison::LessOrEqual, Expression::LessOrEqual),
            (Comparison::Greater, Expression::Greater),
            (Comparison::GreaterOrEqual, Expression::GreaterOrEqual),
        ];
        for (own, library) in operators {
            // spareval orders any term with itself, and no two booleans.
            if own != Comparison::Equal && (a == b || is_boolean(&a)) {
                continue;
            }
            let holds = own.holds(&a.as_ref().into(), &Value::constant(b.clone()));
            let holds = holds.map(|holds| Literal::from(holds).into());
            prop_assert_eq!(holds, binary_by_spareval(library, &a, &b), "{}", own);
        }
    }

    #[test]
    fn arithmetic_agrees_wherever_spareval_has_a_result(
        (a, b) in prop_oneof![
            (ordinary_numbers(), ordinary_numbers()),
            (ordinary_terms(), ordinary_terms()),
        ],
    ) {
        let operators: [(Arithmetic, Operator); 4] = [
            (Arithmetic::Add, Expression::Add),
            (Arithmetic::Subtract, Expression::Subtract),
            (Arithmetic::Multiply, Expression::Multiply),
            (Arithmetic::Divide, Expression::Divide),
        ];
        for (own, library) in operators {
            if let Some(expected) = binary_by_spareval(library, &a, &b) {
                let result = own.apply(&a.as_ref().into(), &b.as_ref().into()).unwrap();
                prop_assert_eq!(result.map(Value::into_term), Some(expected), "{}", own);
            }
        }
    }

    #[test]
    fn decimal_quotients_and_products_are_those_of_long_arithmetic(
        (a, a_scale, b, b_scale) in (any::<i32>(), 0..=18_i64, any::<i32>(), 0..=18_i64),
    ) {
        use bigdecimal::BigDecimal;
        let a = BigDecimal::new(a.into(), a_scale);
        let b = BigDecimal::new(b.into(), b_scale);
        let [x, y] = [&a, &b].map(|number| Value::from(typed(number.to_plain_string(), "decimal")));
        for (operator, exact) in [(Arithmetic::Multiply, &a * &b), (Arithmetic::Divide, &a / &b)] {
            let result = operator.apply(&x, &y).unwrap().unwrap().into_term();
            let result: BigDecimal = crate::rdf::lexical(&result).parse().unwrap();
            prop_assert_eq!(result, exact.with_scale(18), "{}", operator);
        }
    }

    #[test]
    fn functions_of_two_strings_agree(
        a in strings(),
        b in prop_oneof![strings(), ordinary_terms()],
    ) {
        use Name::*;
        for name in [Contains, StrStarts, StrEnds, StrBefore, StrAfter, LangMatches, Concat] {
            assert_agrees(name, &[a.clone(), b.clone()]);
        }
    }

    #[test]
    fn substrings_agree(text in strings(), start in -4..9_i64, length in ordinary_numbers()) {
        let terms = [text, Literal::from(start).into(), length];
        assert_agrees(Name::SubStr, &terms[..2]);
        assert_agrees(Name::SubStr, &terms);
    }
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn functions_of_one_term_agree(term in ordinary_terms()) {
        use Name::*;
        let terms = [term];
        for name in [
            Str, Lang, LangDir, Datatype, Iri, Abs, Ceil, Floor, Round, StrLen, UCase, LCase, Year,
            Month, Day, Hours, Tz, Md5, IsIri, IsBlank, IsLiteral, IsNumeric, IsTriple, HasLang,
            HasLangDir, Subject, Predicate, Object,
        ] {
            assert_agrees(name, &terms);
        }
        for datatype in [
            xsd::STRING, xsd::BOOLEAN, xsd::INTEGER, xsd::FLOAT, xsd::DOUBLE, xsd::DATE,
            xsd::G_YEAR, xsd::DURATION,
        ] {
            assert_agrees(Custom(datatype.into()), &terms);
        }
        // The cast of a floating-point number to a decimal is among the corrections.
        let floating = [xsd::FLOAT, xsd::DOUBLE];
        if !matches!(&terms[0], Term::Literal(number) if floating.contains(&number.datatype())) {
            assert_agrees(Custom(xsd::DECIMAL.into()), &terms);
        }
    }

    #[test]
    fn signs_agree(term in ordinary_terms()) {
        let terms = [term];
        let value = Value::from(terms[0].as_ref());
        let minus = by_spareval(&terms, |all| Expression::UnaryMinus(all[0].clone().into()));
        prop_assert_eq!(negate(&value).map(Value::into_term), minus);
        let plus = by_spareval(&terms, |all| Expression::UnaryPlus(all[0].clone().into()));
        prop_assert_eq!(unary_plus(&value).map(Value::into_term), plus);
    }
}
