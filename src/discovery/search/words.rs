//! Text as the words that search compares.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// No word of any language is longer, and an index would refuse one of many kilobytes.
const MAX_LETTERS: usize = 60;

/// Lower case, without accents, and split at punctuation and in camelCase.
pub fn words(text: &str) -> Vec<String> {
    let mut words = vec![String::new()];
    let mut previous = ' ';
    for letter in text.nfkd().filter(|letter| !('\u{300}'..='\u{36F}').contains(letter)) {
        // In other scripts a mark makes another letter.
        let is_letter = letter.is_alphanumeric() || is_combining_mark(letter);
        // These scripts have no spaces, so each character is a word.
        let stands_alone = |letter: char| matches!(letter, '\u{3040}'..='\u{3096}' | '\u{30A0}'..='\u{30FF}' | '\u{3400}'..='\u{9FFF}');
        if !is_letter
            || (letter.is_uppercase() && previous.is_lowercase())
            || stands_alone(letter)
            || (stands_alone(previous) && !is_combining_mark(letter))
        {
            words.push(String::new());
        }
        if let Some(word) = words.last_mut().filter(|word| is_letter && word.len() < MAX_LETTERS) {
            letter.to_lowercase().for_each(|letter| push_plain(word, letter));
        }
        previous = letter;
    }
    words.retain(|word| !word.is_empty());
    words
}

/// Letters that Unicode does not take apart.
fn push_plain(word: &mut String, letter: char) {
    match letter {
        'ß' => *word += "ss",
        'æ' => *word += "ae",
        'œ' => *word += "oe",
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
        if word.len() > 3 && word.ends_with('s') && !word.ends_with("ss") {
            word.pop();
        }
        if word.len() > 3 && word.ends_with(['e', 'y']) && word.pop() == Some('y') {
            word.push('i');
        }
    }
    words
}

/// The first letters of a name such as `United States of America`.
pub fn initials(name: &str) -> Option<String> {
    let capitals = name
        .split([' ', '_'])
        .filter_map(|word| word.chars().next().filter(|first| first.is_uppercase()));
    Some(capitals.flat_map(char::to_lowercase).collect::<String>())
        .filter(|letters| (2..=5).contains(&letters.chars().count()))
}

/// The edits that a word may be away from the one that was meant.
pub fn forgiven(word: &str) -> u8 {
    match word.chars().count() {
        0..3 => 0,
        3..7 => 1,
        _ => 2,
    }
}

/// How well `found` stands for the word `wanted`, from 0 to 1.
pub fn likeness(wanted: &str, found: &str) -> f32 {
    let edits = usize::from(forgiven(wanted));
    match () {
        () if wanted == found => 1.0,
        () if wanted.len().abs_diff(found.len()) <= 2 * edits
            && let distance @ 1..=2 = strsim::osa_distance(wanted, found)
            && distance <= edits =>
        {
            // In a word of three letters or in a number, another sign mostly means another thing.
            (0.9 - 0.15 * distance as f32)
                * if wanted.len() < 4 || wanted.contains(|letter: char| letter.is_ascii_digit()) {
                    0.7
                } else {
                    1.0
                }
        }
        () if edits > 0 && found.starts_with(wanted) => 0.5,
        () => 0.0,
    }
}
