//! A text's key, and its vector.

use std::fmt;
use std::num::NonZeroU64;
use std::sync::Arc;

use siphasher::sip::SipHasher13;

/// A text's hash, which is the same in every run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key(pub(super) NonZeroU64);

impl Key {
    pub fn of(text: &str) -> Self {
        let hash = SipHasher13::new().hash(text.as_bytes());
        Self(NonZeroU64::new(hash).unwrap_or(NonZeroU64::MIN))
    }

    /// `None` if the text is blank, since an API would refuse it.
    pub fn of_text(text: &str) -> Option<Self> {
        if text.trim().is_empty() { None } else { Some(Self::of(text)) }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

/// A direction, with one byte for each dimension. That moves a cosine by less than 0.01, and takes
/// a quarter of the memory and the time.
#[derive(Debug, Clone, PartialEq)]
pub struct Vector {
    components: Arc<[i8]>,
    /// It makes the components a vector of length 1.
    scale: f32,
}

impl Vector {
    pub fn new(values: &[f32]) -> Self {
        let largest = values.iter().fold(0.0_f32, |largest, value| largest.max(value.abs()));
        let rounded = |value: &f32| (value / largest * f32::from(i8::MAX)).round() as i8;
        Self::of_components(values.iter().map(rounded).collect())
    }

    pub fn of_components(components: Arc<[i8]>) -> Self {
        let length = (dot(&components, &components) as f32).sqrt();
        Self { components, scale: 1.0 / length.max(1.0) }
    }

    pub fn components(&self) -> &[i8] {
        &self.components
    }

    pub fn dimensions(&self) -> usize {
        self.components.len()
    }

    pub fn cosine(&self, other: &Self) -> f32 {
        dot(&self.components, &other.components) as f32 * self.scale * other.scale
    }
}

fn dot(left: &[i8], right: &[i8]) -> i32 {
    left.iter().zip(right).map(|(a, b)| i32::from(*a) * i32::from(*b)).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cosine_survives_the_rounding() {
        let wave =
            |phase: f32| (0..384).map(|n| 7.0 * (n as f32 + phase).sin()).collect::<Vec<_>>();
        let cosine = Vector::new(&wave(0.0)).cosine(&Vector::new(&wave(1.0)));
        assert!((cosine - 1.0_f32.cos()).abs() < 0.01, "{cosine}");
    }

    #[test]
    fn a_vector_of_zeros_is_like_no_other() {
        assert_eq!(Vector::new(&[0.0, 0.0]).cosine(&Vector::new(&[1.0, 2.0])), 0.0);
    }
}
