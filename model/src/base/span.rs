//! Spans of time as people type them. Links hold this grammar, so it may only grow.

use super::{Seconds, numeral};

/// In microseconds.
const UNITS: [(&str, f64); 10] = [
    ("ns nsec nanos", 1e-3),
    ("us µs μs usec usecs micros microsecond microseconds", 1.0),
    ("ms msec msecs millis millisecond milliseconds", 1e3),
    ("s sec secs second seconds", 1e6),
    ("m min mins minute minutes", 60e6),
    ("h hr hrs hour hours", 3600e6),
    ("d day days", DAY),
    ("w wk wks week weeks", 7.0 * DAY),
    ("month months", 30.44 * DAY),
    ("y yr yrs year years", 365.25 * DAY),
];
const DAY: f64 = 86_400e6;

/// Reads `0`, `800us`, `.5 s`, `1,500ms`, `1h30m` or `PT30S`, to the microsecond, which is how links spell it.
pub fn parse(text: &str) -> Option<Seconds> {
    let text = text.trim();
    if numeral::parse(text) == Some(0.0) {
        return Some(0.0);
    }
    let mut rest = text.strip_prefix("PT").unwrap_or(text);
    let mut total = None;
    while !rest.is_empty() {
        let is_numeral = |c: char| c.is_ascii_digit() || c == '.' || c == ',' || c.is_whitespace();
        let (number, after) = rest.split_at(rest.find(|c| !is_numeral(c))?);
        let (unit, after) = after.split_at(after.find(is_numeral).unwrap_or(after.len()));
        let number = number.replace(char::is_whitespace, "");
        // Both are more likely slips than numbers: `1h.5m`, `5.s`.
        if (number.starts_with('.') && total.is_some()) || number.ends_with('.') {
            return None;
        }
        let is_named = |names: &str| names.split(' ').any(|name| name.eq_ignore_ascii_case(unit));
        let (_, size) = UNITS.into_iter().find(|(names, _)| is_named(names))?;
        *total.get_or_insert(0.0) += numeral::parse(&number)? * size;
        rest = after;
    }
    total.map(|micros: f64| micros.round() / 1e6).filter(|span| span.is_finite())
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn spans_are_read_in_any_unit_case_and_spacing() {
        for (text, span) in [
            ("0", 0.0),
            ("800µs", 0.0008),
            ("12.5 MS", 0.0125),
            (" 1 000\u{a0}ms ", 1.0),
            ("0.30000000000000004s", 0.3),
            ("30000000000ns", 30.0),
            ("1h30m", 5400.0),
            (".5s", 0.5),
            ("1,500 ms", 1.5),
            ("PT1M30S", 90.0),
            ("1 hour 2 mins 3.5 seconds", 3723.5),
            ("0.001h", 3.6),
            ("2w", 1_209_600.0),
        ] {
            assert_eq!(parse(text), Some(span), "{text}");
        }
    }

    #[test]
    fn anything_else_is_refused() {
        for text in
            ["", "5", "ms", "-1s", "1e3s", "1,5s", "1.2.3s", "1h.5m", "5.s", "1h30", "1 m s", "5x"]
        {
            assert_eq!(parse(text), None, "{text}");
        }
        assert_eq!(parse(&format!("{}s", "9".repeat(400))), None);
    }
}
