//! Settings that are written down but not in force.

use crate::paste::scan::{Pair, Text};

const BLOCKS: [(&str, &str); 2] = [("/*", "*/"), ("<!--", "-->")];
/// A longer line is a log's or a whole document, in which a mark comments nothing out.
const LONGEST_CODE: usize = 300;

/// Takes out the pairs in comments, and in the lines that a diff replaces.
pub fn remove(text: &Text, pairs: &mut Vec<Pair>) {
    let is_in_block = block_rows(text);
    pairs.retain(|pair| {
        let line = text.head(pair.row, 100).trim_start();
        let is_whole_line =
            ["#", "//", ";", "/*", "<!--"].iter().any(|mark| line.starts_with(mark));
        !(is_whole_line
            || is_in_block[pair.row]
            || is_after_code(text, pair)
            || is_replaced(text, pair.row))
    });
}

/// A block that is never closed may be a path such as `/*.log`, so it hides nothing.
fn block_rows(text: &Text) -> Vec<bool> {
    let mut is_in_block = vec![false; text.len()];
    for (opener, closer) in BLOCKS {
        let mut first = None;
        for (row, line) in text.rows() {
            first = first.or(line.trim_start().starts_with(opener).then_some(row));
            if let Some(first) = first.take_if(|_| line.contains(closer)) {
                is_in_block[first..=row].fill(true);
            }
        }
    }
    is_in_block
}

/// Whether a pair is in a comment that follows code on its line.
fn is_after_code(text: &Text, pair: &Pair) -> bool {
    let is_mark =
        |bytes: &[u8]| matches!(bytes, [b' ' | b'\t', b'#', b' '] | [b' ' | b'\t', b'/', b'/']);
    text.row(pair.row).len() <= LONGEST_CODE
        && pair.lead(text, LONGEST_CODE).as_bytes().windows(3).any(is_mark)
}

fn is_replaced(text: &Text, row: usize) -> bool {
    let is_added = |row| text.row(row).starts_with('+') && !text.row(row).starts_with("+-");
    text.row(row).starts_with('-') && (row + 1..row + 6).any(is_added)
}
