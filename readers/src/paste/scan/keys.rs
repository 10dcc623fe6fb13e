//! Recognises a key by how an identifier ends, in any case style and after any prefix.

use crate::names::starts_word;
use crate::value::time_unit;
use model::Seconds;

/// A known key. Its name is in snake_case, whatever the paste's spelling.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key {
    pub name: &'static str,
    /// From 0 to the vocabulary's length.
    pub index: usize,
}

impl Key {
    /// Such a key means something only in the right company.
    pub fn is_one_word(self) -> bool {
        !self.name.contains('_')
    }
}

pub struct Match {
    pub key: Key,
    pub start: usize,
    /// From a last word such as `_ms`.
    pub unit: Option<Seconds>,
}

/// A trie of the keys' letters, last letter first.
pub struct Vocabulary {
    nodes: Vec<([u16; 26], Option<Key>)>,
    len: usize,
}

impl Vocabulary {
    pub fn new(names: impl IntoIterator<Item = &'static str>) -> Self {
        let mut vocabulary = Self { nodes: vec![([0; 26], None)], len: 0 };
        names.into_iter().for_each(|name| vocabulary.add(name));
        vocabulary
    }

    fn add(&mut self, name: &'static str) {
        let mut node = 0;
        for letter in name.bytes().rev().filter_map(letter) {
            if self.nodes[node].0[letter] == 0 {
                self.nodes[node].0[letter] = self.nodes.len() as u16;
                self.nodes.push(([0; 26], None));
            }
            node = self.nodes[node].0[letter].into();
        }
        let key = self.nodes[node].1.get_or_insert(Key { name, index: self.len });
        debug_assert_eq!(key.name, name, "bug: one key has two spellings");
        self.len += usize::from(key.index == self.len);
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// The key that is the whole of a text.
    pub fn exactly(&self, text: &str) -> Option<Match> {
        self.ending_at(text.as_bytes(), text.len()).filter(|found| found.start == 0)
    }

    /// The longest key that ends here, before any `_total` and unit.
    pub fn ending_at(&self, text: &[u8], mut end: usize) -> Option<Match> {
        let mut best =
            self.walk_back(text, end).map(|(key, start)| Match { key, start, unit: None });
        let mut unit = None;
        for _ in 0..2 {
            let Some((word, start)) = last_word(text, end) else { break };
            match time_unit(word) {
                Some(length) if unit.is_none() => unit = Some(length),
                None if word.eq_ignore_ascii_case("total") => {}
                _ => break,
            }
            end = start - usize::from(!text[start - 1].is_ascii_alphabetic());
            if let Some((key, start)) = self.walk_back(text, end)
                && best.as_ref().is_none_or(|best| start < best.start)
            {
                best = Some(Match { key, start, unit });
            }
        }
        best
    }

    fn walk_back(&self, text: &[u8], end: usize) -> Option<(Key, usize)> {
        let (mut node, mut found, mut gap) = (0, None, 0);
        for at in (0..end).rev() {
            let Some(letter) = letter(text[at]) else {
                gap += 1;
                if gap > 1 || node == 0 || !b"_-. \n".contains(&text[at]) {
                    break;
                }
                continue;
            };
            gap = 0;
            node = self.nodes[node].0[letter].into();
            if node == 0 {
                break;
            }
            if let Some(key) = self.nodes[node].1.filter(|_| starts_word(text, at)) {
                found = Some((key, at));
            }
        }
        found
    }
}

fn letter(byte: u8) -> Option<usize> {
    byte.is_ascii_alphabetic().then(|| usize::from(byte.to_ascii_lowercase() - b'a'))
}

/// The last word of an identifier that has several, if it is as short as a unit's name.
fn last_word(text: &[u8], end: usize) -> Option<(&str, usize)> {
    let start = (end.saturating_sub(12)..end).rev().find(|at| starts_word(text, *at))?;
    let is_joined =
        start > 1 && (text[start - 1].is_ascii_alphabetic() || b"_-.".contains(&text[start - 1]));
    Some((std::str::from_utf8(&text[start..end]).ok().filter(|_| is_joined)?, start))
}
