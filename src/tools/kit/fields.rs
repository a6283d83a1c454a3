//! A tool's output as JSON text, in which each field can be found without parsing.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::Serializer;
use serde_json::ser::Formatter;

/// Room for the fields of most results.
const USUAL_BYTES: usize = 1 << 10;

/// The fields of an object, each on a line of its own with a tab before its value. Compact JSON has
/// no other line breaks or tabs.
pub struct Fields(String);

/// A field of an object. Its name needs no escapes, or has them already.
#[derive(Clone, Copy)]
pub struct Field<'a> {
    pub name: &'a str,
    pub json: &'a str,
}

/// Writes the outermost object as [`Fields`], and all that is inside it as compact JSON.
#[derive(Default)]
struct FieldToALine {
    open_objects: usize,
}

impl Fields {
    pub fn of(object: &impl Serialize) -> Self {
        let mut lines = Vec::with_capacity(USUAL_BYTES);
        let mut serializer = Serializer::with_formatter(&mut lines, FieldToALine::default());
        object.serialize(&mut serializer).expect("a result has only strings as keys");
        Self(String::from_utf8(lines).expect("serde_json writes UTF-8"))
    }

    pub fn iter(&self) -> impl Iterator<Item = Field<'_>> {
        self.0.split('\n').skip(1).filter_map(Field::parse)
    }
}

impl<'a> Field<'a> {
    /// Whether it is null, a boolean or a number.
    pub fn is_scalar(&self) -> bool {
        !self.json.starts_with(['"', '[', '{'])
    }

    fn parse(line: &'a str) -> Option<Self> {
        let (name, json) = line.split_once('\t')?;
        Some(Self { name: name.strip_prefix('"')?.strip_suffix('"')?, json })
    }
}

impl Formatter for FieldToALine {
    fn begin_object<W: ?Sized + Write>(&mut self, writer: &mut W) -> io::Result<()> {
        self.open_objects += 1;
        if self.open_objects == 1 { Ok(()) } else { writer.write_all(b"{") }
    }

    fn end_object<W: ?Sized + Write>(&mut self, writer: &mut W) -> io::Result<()> {
        self.open_objects -= 1;
        if self.open_objects == 0 { Ok(()) } else { writer.write_all(b"}") }
    }

    fn begin_object_key<W: ?Sized + Write>(
        &mut self,
        writer: &mut W,
        is_first: bool,
    ) -> io::Result<()> {
        match (self.open_objects, is_first) {
            (1, _) => writer.write_all(b"\n"),
            (_, true) => Ok(()),
            (_, false) => writer.write_all(b","),
        }
    }

    fn begin_object_value<W: ?Sized + Write>(&mut self, writer: &mut W) -> io::Result<()> {
        writer.write_all(if self.open_objects == 1 { b"\t" } else { b":" })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn fields_are_found_whatever_their_values_hold() {
        let object = json!({ "a\t\"": "x\n\ty", "b": [{ "c": 1, "d": {} }, {}], "e": null });
        let fields = Fields::of(&object);
        let found: Vec<_> =
            fields.iter().map(|field| (field.name, field.json, field.is_scalar())).collect();
        let expected = [
            (r#"a\t\""#, r#""x\n\ty""#, false),
            ("b", r#"[{"c":1,"d":{}},{}]"#, false),
            ("e", "null", true),
        ];
        assert_eq!(found, expected);
    }
}
