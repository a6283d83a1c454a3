//! Rewrites what XPath's patterns and replacements spell differently from `fancy_regex`.

/// The members of `\i`, which may start an XML name.
const NAME_START: &str = r"\p{L}_:";
/// The members of `\c`, which may stand in an XML name.
const NAME_CHARACTER: &str = r"\p{L}\p{M}\p{Nd}_:.\-·";

/// The Unicode blocks that `\p` may name, with their members.
const BLOCKS: [(&str, &str); 6] = [
    ("{IsBasicLatin}", r"\x00-\x7F"),
    ("{IsLatin-1Supplement}", r"\x80-\xFF"),
    ("{IsLatinExtended-A}", r"\x{100}-\x{17F}"),
    ("{IsLatinExtended-B}", r"\x{180}-\x{24F}"),
    ("{IsGreek}", r"\x{370}-\x{3FF}"),
    ("{IsCyrillic}", r"\x{400}-\x{4FF}"),
];

/// Translates a [pattern](https://www.w3.org/TR/xpath-functions-31/#regex-syntax).
pub fn translate_pattern(pattern: &str, flags: &str) -> String {
    let mut translator = PatternTranslator {
        rest: pattern,
        output: String::new(),
        open_classes: 0,
        skips_spaces: flags.contains('x'),
    };
    while let Some(character) = take_character(&mut translator.rest) {
        translator.translate(character);
    }
    translator.output
}

struct PatternTranslator<'a> {
    /// What is still to be translated.
    rest: &'a str,
    output: String,
    open_classes: usize,
    skips_spaces: bool,
}

impl PatternTranslator<'_> {
    fn translate(&mut self, character: char) {
        let is_in_class = self.open_classes > 0;
        match character {
            '\\' => self.translate_escape(),
            // One class is subtracted from another.
            '-' if is_in_class && self.rest.starts_with('[') => self.output += "--",
            // Doubled, these would be operators on classes.
            '&' | '~' if is_in_class => self.output.extend(['\\', character]),
            ' ' | '\t' | '\n' | '\r' if self.skips_spaces && !is_in_class => {}
            '[' => {
                self.open_classes += 1;
                self.output.push(character);
            }
            ']' => {
                self.open_classes = self.open_classes.saturating_sub(1);
                self.output.push(character);
            }
            _ => self.output.push(character),
        }
    }

    /// Translates what follows a backslash.
    fn translate_escape(&mut self) {
        let Some(letter) = take_character(&mut self.rest) else {
            self.output.push('\\');
            return;
        };
        let members = match letter {
            'p' | 'P' => self.take_block(),
            'i' | 'I' => Some(NAME_START),
            'c' | 'C' => Some(NAME_CHARACTER),
            _ => None,
        };
        if let Some(members) = members {
            let negation = if letter.is_uppercase() { "^" } else { "" };
            self.output += &format!("[{negation}{members}]");
            return;
        }
        self.output.extend(['\\', letter]);
        // No range can start at a class, so a dash after one stands for itself.
        if matches!(letter, 'w' | 'd' | 's')
            && self.open_classes > 0
            && let Some(after_dash) = self.rest.strip_prefix('-')
            && !after_dash.starts_with('[')
        {
            self.output += r"\-";
            self.rest = after_dash;
        }
    }

    /// Reads a block's name, and gives its members. `None` if no known block comes next.
    fn take_block(&mut self) -> Option<&'static str> {
        let (name, members) = BLOCKS.into_iter().find(|(name, _)| self.rest.starts_with(name))?;
        self.rest = &self.rest[name.len()..];
        Some(members)
    }
}

/// Translates a [replacement](https://www.w3.org/TR/xpath-functions-31/#func-replace) for a pattern
/// that has `group_count` groups, the whole match among them. `None` if it is malformed.
pub fn translate_replacement(replacement: &str, group_count: usize) -> Option<String> {
    let mut template = String::new();
    let mut rest = replacement;
    while let Some(character) = take_character(&mut rest) {
        match character {
            '\\' => match take_character(&mut rest)? {
                '$' => template += "$$",
                '\\' => template.push('\\'),
                _ => return None,
            },
            '$' => {
                let (group, after) = rest.split_at(group_number_len(rest, group_count)?);
                template += &format!("${{{group}}}");
                rest = after;
            }
            _ => template.push(character),
        }
    }
    Some(template)
}

/// How many of the leading digits are a group's number. `None` if the text starts with no digit.
///
/// Digits after the first that would name a group that is not there are text.
fn group_number_len(text: &str, group_count: usize) -> Option<usize> {
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    if digits == 0 {
        return None;
    }
    let is_group = |number: &str| number.parse().is_ok_and(|group: usize| group < group_count);
    Some((1..=digits).rfind(|length| is_group(&text[..*length])).unwrap_or(1))
}

fn take_character(text: &mut &str) -> Option<char> {
    let character = text.chars().next()?;
    *text = &text[character.len_utf8()..];
    Some(character)
}
