//! Arguments with a fixed set of values.

use crate::text::fold;

/// An argument with a fixed set of values, each of which has several usual spellings.
pub trait Choice: Copy + PartialEq + 'static {
    /// Each value's spellings. The first is the one that schemas and results show.
    const SPELLINGS: &'static [(Self, &'static [&'static str])];

    /// The value that is spelt so, whatever the case and the separators. `None` if there is none.
    fn parse(text: &str) -> Option<Self> {
        let text = fold(text);
        Self::SPELLINGS
            .iter()
            .find(|(_, names)| names.iter().any(|name| fold(name) == text))
            .map(|(value, _)| *value)
    }

    fn name(self) -> &'static str {
        Self::SPELLINGS.iter().find(|(value, _)| *value == self).map_or("", |(_, names)| names[0])
    }

    fn names() -> Vec<&'static str> {
        Self::SPELLINGS.iter().map(|(_, names)| names[0]).collect()
    }
}

/// Implements [`Choice`] for a type, and through it the type's JSON form and schema.
macro_rules! choice {
    ($type:ty { $($value:expr => [$($name:literal),+]),+ $(,)? }) => {
        impl $crate::rdf::Choice for $type {
            const SPELLINGS: &'static [(Self, &'static [&'static str])] =
                &[$(($value, &[$($name),+])),+];
        }

        impl serde::Serialize for $type {
            fn serialize<S>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error>
            where
                S: serde::Serializer,
            {
                serializer.serialize_str($crate::rdf::Choice::name(*self))
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D>(deserializer: D) -> std::result::Result<Self, D::Error>
            where
                D: serde::Deserializer<'de>,
            {
                let text = String::deserialize(deserializer)?;
                <Self as $crate::rdf::Choice>::parse(&text).ok_or_else(|| {
                    let names = <Self as $crate::rdf::Choice>::names().join(", ");
                    serde::de::Error::custom(format!("expected one of {names}"))
                })
            }
        }

        impl schemars::JsonSchema for $type {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($type).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                let names = <Self as $crate::rdf::Choice>::names();
                schemars::json_schema!({ "type": "string", "enum": names })
            }
        }
    };
}
pub(crate) use choice;
