//! Text as the words that search compares.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Where a word is cut. No language has longer words, and an index would refuse a huge one.
const MAX_WORD_BYTES: usize = 60;

/// English words that hold a question or a name together, and name nothing.
const FILLERS: &str = "\
    a about all also an and any are as at be been between both but by can could did do does each \
    every find for from get give given had has have how i if in into is it its least list many \
    me more most much my need no not of on only or other our per please retrieve return s select \
    show so some than that the their them there these they this those to us want was we were \
    what when where which who whom whose why will with without would you your";

pub fn is_filler(word: &str) -> bool {
    FILLERS.split(' ').any(|filler| filler == word)
}

/// The words of a text: in lower case, without accents, and split at punctuation and in camelCase.
pub fn words(text: &str) -> Vec<String> {
    if text.is_ascii() {
        return split(text.chars());
    }
    split(text.nfkd().filter(|character| !is_accent(*character)))
}

fn split(characters: impl Iterator<Item = char>) -> Vec<String> {
    let mut words = Vec::new();
    let mut word = String::new();
    let mut previous = ' ';
    for character in characters {
        // In other scripts a mark makes another letter.
        let is_letter = character.is_alphanumeric() || is_combining_mark(character);
        if (!is_letter || starts_word(previous, character)) && !word.is_empty() {
            words.push(std::mem::take(&mut word));
        }
        if is_letter && word.len() < MAX_WORD_BYTES {
            for letter in character.to_lowercase() {
                push_plain(&mut word, letter);
            }
        }
        previous = character;
    }
    if !word.is_empty() {
        words.push(word);
    }
    words
}

/// Whether a character is in the block Combining Diacritical Marks.
fn is_accent(character: char) -> bool {
    matches!(character, '\u{300}'..='\u{36F}')
}

/// Whether a letter starts a new word, even if it directly follows another letter.
fn starts_word(previous: char, letter: char) -> bool {
    (letter.is_uppercase() && previous.is_lowercase())
        || is_word_by_itself(letter)
        || (is_word_by_itself(previous) && !is_combining_mark(letter))
}

/// Hiragana, katakana and Han are written without spaces, so each character counts as a word.
fn is_word_by_itself(letter: char) -> bool {
    matches!(letter, '\u{3040}'..='\u{3096}' | '\u{30A0}'..='\u{30FF}' | '\u{3400}'..='\u{9FFF}')
}

/// Adds a letter to a word, in its plain form if it is one that Unicode does not take apart.
fn push_plain(word: &mut String, letter: char) {
    match letter {
        'ß' => word.push_str("ss"),
        'æ' => word.push_str("ae"),
        'œ' => word.push_str("oe"),
        'ø' => word.push('o'),
        'ł' => word.push('l'),
        'đ' | 'ð' => word.push('d'),
        'ı' => word.push('i'),
        'ς' => word.push('σ'),
        _ => word.push(letter),
    }
}

/// The words, each in a form that its English plural has too. A stronger stemmer would turn a typo
/// into several.
pub fn stems(text: &str) -> Vec<String> {
    let mut words = words(text);
    for word in &mut words {
        stem(word);
    }
    words
}

/// Makes `citi` of both `city` and `cities`, and `nam` of both `name` and `names`.
fn stem(word: &mut String) {
    if word.len() > 3 && word.ends_with('s') && !word.ends_with("ss") {
        word.pop();
    }
    if word.len() <= 3 {
        return;
    }
    if word.ends_with('e') {
        word.pop();
    } else if word.ends_with('y') {
        word.pop();
        word.push('i');
    }
}

/// The capitals that begin the words of a name, in lower case: `usa` for `United States of
/// America`. `None` unless there are two to five.
pub fn initials(name: &str) -> Option<String> {
    let first_letters = name.split([' ', '_']).filter_map(|word| word.chars().next());
    let capitals = first_letters.filter(|letter| letter.is_uppercase());
    let initials: String = capitals.flat_map(char::to_lowercase).collect();
    match initials.chars().count() {
        2..=5 => Some(initials),
        _ => None,
    }
}

/// How many edits a word may be away from the one that was meant.
pub fn max_edits(word: &str) -> u8 {
    match word.chars().count() {
        0..3 => 0,
        3..7 => 1,
        _ => 2,
    }
}

/// How well the word `found` stands for the word `wanted`, from 0 to 1.
pub fn likeness(wanted: &str, found: &str) -> f32 {
    if wanted == found {
        return 1.0;
    }
    let max_edits = usize::from(max_edits(wanted));
    // The lengths rule out most words at less cost than the distance.
    if wanted.len().abs_diff(found.len()) <= 2 * max_edits {
        let edits = strsim::osa_distance(wanted, found);
        if edits <= max_edits {
            return likeness_of_typo(wanted, edits);
        }
    }
    if max_edits > 0 && found.starts_with(wanted) {
        return 0.5;
    }
    0.0
}

fn likeness_of_typo(wanted: &str, edits: usize) -> f32 {
    let likeness = 0.9 - 0.15 * edits as f32;
    // In a word of three letters or in a number, another character mostly means another thing.
    if wanted.len() < 4 || wanted.contains(|character: char| character.is_ascii_digit()) {
        return likeness * 0.7;
    }
    likeness
}
