//! The SHACL terms that may stand on a shape, and who evaluates each.

use oxrdf::NamedNode;

pub use crate::namespaces::SH;

pub fn sh(local: &str) -> NamedNode {
    NamedNode::new_unchecked(format!("{SH}{local}"))
}

/// The types that make a node a shape, even if it has no SHACL property. The last two make it a
/// class too.
pub fn shape_types() -> [NamedNode; 4] {
    [
        sh("NodeShape"),
        sh("PropertyShape"),
        sh("ShapeClass"),
        NamedNode::new_unchecked(format!("{DASH}ShapeClass")),
    ]
}

/// What a parameter's values must be.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Value {
    Any,
    Iri,
    Literal,
    Count,
    Flag,
    List,
    Shape,
    ShapeList,
}

pub struct Parameter {
    pub name: &'static str,
    pub value: Value,
    pub repeats: bool,
    /// Otherwise [`super::constraints`] evaluates it.
    pub by_rudof: bool,
    /// The message of its results, where the shape has none. `{}` stands for the parameter's
    /// value.
    pub message: &'static str,
}

const fn rudof(
    name: &'static str,
    value: Value,
    repeats: bool,
    message: &'static str,
) -> Parameter {
    Parameter { name, value, repeats, by_rudof: true, message }
}

const fn own(name: &'static str, value: Value, repeats: bool, message: &'static str) -> Parameter {
    Parameter { name, value, repeats, by_rudof: false, message }
}

pub const PARAMETERS: &[Parameter] = &[
    rudof("class", Value::Iri, true, "Expected an instance of {}"),
    rudof("nodeKind", Value::Iri, false, "Expected a node of kind {}"),
    rudof("minCount", Value::Count, false, "Expected at least {} value(s)"),
    rudof("maxCount", Value::Count, false, "Expected at most {} value(s)"),
    rudof("uniqueLang", Value::Flag, false, "Expected at most one value in each language"),
    rudof("disjoint", Value::Iri, true, "Expected no value in common with {}"),
    rudof("not", Value::Shape, true, "Expected a node that does not conform to {}"),
    rudof("and", Value::ShapeList, true, "Expected a node that conforms to all of {}"),
    rudof("or", Value::ShapeList, true, "Expected a node that conforms to one or more of {}"),
    rudof("xone", Value::ShapeList, true, "Expected a node that conforms to exactly one of {}"),
    rudof("node", Value::Shape, true, "Expected a node that conforms to {}"),
    rudof("property", Value::Shape, true, ""),
    rudof("qualifiedValueShape", Value::Shape, false, ""),
    rudof(
        "qualifiedMinCount",
        Value::Count,
        false,
        "Expected at least {} value(s) of the qualified shape",
    ),
    rudof(
        "qualifiedMaxCount",
        Value::Count,
        false,
        "Expected at most {} value(s) of the qualified shape",
    ),
    rudof("qualifiedValueShapesDisjoint", Value::Flag, false, ""),
    // rudof passes ill-formed dates, and compares dates and durations as text.
    own("datatype", Value::Iri, false, "Expected a well-formed literal of type {}"),
    own("minInclusive", Value::Literal, false, "Expected {} or more"),
    own("maxInclusive", Value::Literal, false, "Expected {} or less"),
    own("minExclusive", Value::Literal, false, "Expected more than {}"),
    own("maxExclusive", Value::Literal, false, "Expected less than {}"),
    own("lessThan", Value::Iri, true, "Expected less than each value of {}"),
    own("lessThanOrEquals", Value::Iri, true, "Expected no more than each value of {}"),
    // It refuses `\w{1,20}` as too large, and does not know the range `*`.
    own("pattern", Value::Literal, true, "Expected a match of the pattern {}"),
    own("flags", Value::Literal, false, ""),
    own("languageIn", Value::List, false, "Expected one of the languages {}"),
    // It counts bytes, not characters.
    own("minLength", Value::Count, false, "Expected at least {} character(s)"),
    own("maxLength", Value::Count, false, "Expected at most {} character(s)"),
    // It rewrites booleans and times in the shapes, but not in the data.
    own("in", Value::List, false, "Expected one of {}"),
    own("hasValue", Value::Any, true, "Expected the value {}"),
    // It skips a literal focus node, and closes a property shape's focus node instead of its
    // values.
    own("equals", Value::Iri, true, "Expected the same values as {}"),
    own("closed", Value::Flag, false, "The shape is closed, and does not have this property"),
    own("ignoredProperties", Value::List, false, ""),
];

/// The other properties of a shape that bear on the verdict.
pub const OTHERS: &[&str] = &[
    "path",
    "severity",
    "deactivated",
    "sparql",
    "target",
    "targetClass",
    "targetNode",
    "targetObjectsOf",
    "targetSubjectsOf",
];

/// Those that do not. Rules add triples, which validation by itself never does.
pub const ANNOTATIONS: &[&str] = &[
    "message",
    "name",
    "description",
    "order",
    "group",
    "defaultValue",
    "optional",
    "declare",
    "prefixes",
    "labelTemplate",
    "select",
    "rule",
];

/// Constraints and targets of SHACL-JS, the Advanced Features and SHACL 1.2, which are not
/// evaluated.
pub const UNSUPPORTED: &[&str] = &[
    "js",
    "expression",
    "values",
    "filterShape",
    "singleLine",
    "memberShape",
    "minListLength",
    "maxListLength",
    "uniqueMembers",
    "reifierShape",
    "reificationRequired",
    "nodeByExpression",
    "someValue",
    "subsetOf",
    "rootClass",
    "uniqueValuesFor",
    "targetWhere",
];

pub const NODE_KINDS: [&str; 6] =
    ["IRI", "BlankNode", "Literal", "BlankNodeOrIRI", "BlankNodeOrLiteral", "IRIOrLiteral"];

/// DASH's constraints, which shapes often use without carrying their definitions.
pub const DASH: &str = "http://datashapes.org/dash#";
pub const DASH_PARAMETERS: &[&str] = &[
    "closedByTypes",
    "coExistsWith",
    "hasValueIn",
    "hasValueWithClass",
    "nonRecursive",
    "reifiableBy",
    "rootClass",
    "singleLine",
    "stem",
    "subSetOf",
    "symmetric",
    "uniqueValueForClass",
    "uriStart",
];

/// The component that a core parameter belongs to.
pub fn component(parameter: &str) -> NamedNode {
    let (first, rest) = parameter.split_at(1);
    sh(&format!("{}{rest}ConstraintComponent", first.to_ascii_uppercase()))
}
