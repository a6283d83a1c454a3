//! [XPath regular expressions](https://www.w3.org/TR/xpath-functions-31/#regex-syntax), which SPARQL and SHACL use.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use fancy_regex::{Regex as Compiled, RegexBuilder};
use parking_lot::Mutex;

use crate::error::{Code, Error, Result};
use crate::text::clip;

/// `\w{1,255}` takes some 13 MB, because `\w` covers all of Unicode.
const MAX_BYTES: usize = 64 << 20;

/// Compiled expressions to keep. A query or a shape uses the same few for each of its rows.
const REMEMBERED: usize = 16;

const NAME_START: &str = r"\p{L}_:";
const NAME: &str = r"\p{L}\p{M}\p{Nd}_:.\-·";
const BLOCKS: [(&str, &str); 6] = [
    ("BasicLatin", r"\x00-\x7F"),
    ("Latin-1Supplement", r"\x80-\xFF"),
    ("LatinExtended-A", r"\x{100}-\x{17F}"),
    ("LatinExtended-B", r"\x{180}-\x{24F}"),
    ("Greek", r"\x{370}-\x{3FF}"),
    ("Cyrillic", r"\x{400}-\x{4FF}"),
];

pub struct Regex(Compiled);

impl Regex {
    pub fn new(pattern: &str, flags: &str) -> Result<Arc<Self>> {
        type Known = HashMap<String, Result<Arc<Regex>>>;
        static KNOWN: LazyLock<Mutex<Known>> = LazyLock::new(Mutex::default);
        let key = format!("{flags}/{pattern}");
        if let Some(known) = KNOWN.lock().get(&key) {
            return known.clone();
        }
        let compiled = Self::compile(pattern, flags).map(Arc::new).map_err(|cause| {
            Code::InvalidArgument.error(
                format!(
                    "the regular expression `{}` is not valid: {}",
                    clip(pattern, 200),
                    clip(&cause, 200)
                ),
                "Correct the expression.",
            )
        });
        let mut known = KNOWN.lock();
        if known.len() >= REMEMBERED {
            known.clear();
        }
        known.insert(key, compiled.clone());
        compiled
    }

    fn compile(pattern: &str, flags: &str) -> Result<Self, String> {
        if let Some(flag) = flags.chars().find(|flag| !"smixq".contains(*flag)) {
            return Err(format!("there is no flag `{flag}`"));
        }
        let body = if flags.contains('q') {
            fancy_regex::escape(pattern).into_owned()
        } else {
            translate(&super::surrogates::to_code_points(pattern), flags.contains('x'))
        };
        let modes: String = "smi"
            .chars()
            .filter(|mode| flags.contains(*mode))
            .map(|mode| format!("(?{mode})"))
            .collect();
        RegexBuilder::new(&format!("{modes}{body}"))
            .delegate_size_limit(MAX_BYTES)
            .build()
            .map(Self)
            .map_err(|cause| cause.to_string())
    }

    pub fn is_match(&self, text: &str) -> Result<bool> {
        self.0.is_match(text).map_err(gave_up)
    }

    /// Nothing if the replacement is malformed.
    pub fn replace(&self, text: &str, replacement: &str) -> Result<Option<String>> {
        let (mut template, mut characters) = (String::new(), replacement.chars().peekable());
        while let Some(character) = characters.next() {
            match (character, characters.peek().copied()) {
                ('\\', Some('$')) => template += characters.next().map_or("", |_| "$$"),
                ('\\', Some('\\')) => template.extend(characters.next()),
                ('$', Some('0'..='9')) => {
                    let number: String =
                        std::iter::from_fn(|| characters.next_if(char::is_ascii_digit)).collect();
                    // Digits that would name a group that is not there are text.
                    let length = (1..=number.len()).rev().find(|length| {
                        number[..*length]
                            .parse()
                            .is_ok_and(|group: usize| group < self.0.captures_len())
                    });
                    let (group, rest) = number.split_at(length.unwrap_or(1));
                    template += &format!("${{{group}}}{rest}");
                }
                ('\\' | '$', _) => return Ok(None),
                _ => template.push(character),
            }
        }
        self.0
            .try_replacen(text, 0, template.as_str())
            .map(|text| Some(text.into_owned()))
            .map_err(gave_up)
    }
}

fn gave_up(cause: fancy_regex::Error) -> Error {
    Code::TooLarge.error(
        format!("a regular expression takes too long: {cause}"),
        "Write it without look-around and back-references.",
    )
}

/// Rewrites what XPath spells differently.
fn translate(pattern: &str, skips_spaces: bool) -> String {
    let (mut out, mut depth, mut rest) = (String::new(), 0_usize, pattern);
    while let Some(character) = rest.chars().next() {
        let after = &rest[character.len_utf8()..];
        let block = BLOCKS.iter().find_map(|(name, range)| {
            Some((
                after.get(1..)?.strip_prefix("{Is")?.strip_prefix(name)?.strip_prefix('}')?,
                *range,
            ))
        });
        let class = |letter: char, members: &str| {
            format!("[{}{members}]", if letter.is_uppercase() { "^" } else { "" })
        };
        let (text, next) = match (character, after.chars().next()) {
            ('\\', Some(letter @ ('p' | 'P'))) if let Some((next, range)) = block => {
                (class(letter, range), next)
            }
            ('\\', Some(letter @ ('i' | 'I'))) => (class(letter, NAME_START), &after[1..]),
            ('\\', Some(letter @ ('c' | 'C'))) => (class(letter, NAME), &after[1..]),
            // No range can start at a class, so the dash stands for itself.
            ('\\', Some(letter @ ('w' | 'd' | 's')))
                if depth > 0 && after[1..].starts_with('-') && !after[2..].starts_with('[') =>
            {
                (format!("\\{letter}\\-"), &after[2..])
            }
            ('\\', Some(escaped)) => (format!("\\{escaped}"), &after[escaped.len_utf8()..]),
            ('-', Some('[')) if depth > 0 => ("--".into(), after),
            ('&' | '~', _) if depth > 0 => (format!("\\{character}"), after),
            (' ' | '\t' | '\n' | '\r', _) if skips_spaces && depth == 0 => (String::new(), after),
            _ => {
                depth = if character == '[' {
                    depth + 1
                } else {
                    depth.saturating_sub(usize::from(character == ']'))
                };
                (character.into(), after)
            }
        };
        out += &text;
        rest = next;
    }
    out
}
