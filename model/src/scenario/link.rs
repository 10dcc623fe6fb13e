//! A link's query, as chat, mail, wikis and shells hand it back.

use super::Inputs;

/// What HTML, JSON, Markdown and shells write for a query's own marks.
const ESCAPES: [(&str, &str); 9] = [
    ("&amp;amp;", "&"),
    ("&amp;", "&"),
    ("&#38;", "&"),
    ("&#x26;", "&"),
    ("\\u0026", "&"),
    ("\\&", "&"),
    ("\\=", "="),
    ("\\?", "?"),
    ("\\_", "_"),
];

/// Keys that trackers add, beside those that start with `utm_`.
const TRACKERS: &str = "fbclid gclid gclsrc dclid gbraid wbraid gad_source srsltid msclkid twclid \
    ttclid yclid igshid igsh li_fat_id trk mc_cid mc_eid mkt_tok _ga _gl _hsenc _hsmi ref ref_src \
    si usp atlOrigin";

/// What ends a sentence, or closes a quotation or emphasis. No value ends in one of these.
const CLOSING_MARKS: &str = ".,;:!?)]}>\"'`*_”’»。";

/// A link is escaped once more by each redirector that it passes through.
const MOST_ESCAPINGS: usize = 3;

impl Inputs {
    /// Reads a URL's query, with or without its `?`.
    pub fn from_query(query: &str) -> Self {
        let query = unescaped(query);
        let mut pairs = pairs(without_closing_marks(&query), MOST_ESCAPINGS);
        // A browser escapes some of the marks.
        if let Some((_, value)) = pairs.last_mut() {
            *value = without_closing_marks(value).to_owned();
        }
        pairs.into_iter().filter(|(key, _)| !is_tracker(key)).collect()
    }

    /// The query without its `?`. Commas stay readable.
    pub fn to_query(&self) -> String {
        let mut query = form_urlencoded::Serializer::new(String::new());
        query.extend_pairs(self.iter()).finish().replace("%2C", ",")
    }
}

/// A link with the marks of its query as they were written.
pub fn unescaped(link: &str) -> String {
    ESCAPES.iter().fold(link.trim().to_owned(), |link, (escape, mark)| link.replace(escape, mark))
}

fn pairs(query: &str, escapings: usize) -> Vec<(String, String)> {
    let mut found = Vec::new();
    for (key, value) in form_urlencoded::parse(query.trim_start_matches('?').as_bytes()) {
        // With its `=` escaped too, a whole query reads as one key.
        if value.is_empty() && key.contains(['=', '%']) && escapings > 0 {
            found.extend(pairs(&unescaped(&key), escapings - 1));
        } else {
            found.push((key.into_owned(), value.into_owned()));
        }
    }
    found
}

/// An ellipsis stays, and is refused: it shows that the link was cut short.
fn without_closing_marks(text: &str) -> &str {
    let kept = text.trim_end_matches(|c| CLOSING_MARKS.contains(c));
    if text[kept.len()..].contains("..") { text } else { kept }
}

fn is_tracker(key: &str) -> bool {
    let is_campaign = key.starts_with("utm_") && !key.contains('.');
    is_campaign || TRACKERS.split(' ').any(|tracker| tracker == key)
}
