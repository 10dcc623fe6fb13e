//! A number with its unit: `40`, `1m4.2s`, `30 seconds`, `47/200`.

use model::Seconds;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    Number(f64),
    Span(Seconds),
    Percent(f64),
    /// `47/200`.
    Ratio(f64, f64),
    /// `None`, `nil`.
    Off,
    /// A word, a block, or an expression that cannot be worked out.
    Other,
}

impl Value {
    pub fn number(self) -> Option<f64> {
        match self {
            Value::Number(number) => Some(number),
            _ => None,
        }
    }

    /// Gives a bare number the unit that its key names.
    pub fn in_unit(self, unit: Option<Seconds>) -> Self {
        self.number().zip(unit).map_or(self, |(number, unit)| Value::Span(number * unit))
    }
}

const UNITS: [(Seconds, &[&str]); 7] = [
    (1.0, &["s", "sec", "secs", "second", "seconds"]),
    (1e-3, &["ms", "msec", "millis", "millisecond", "milliseconds"]),
    (1e-6, &["us", "micros", "microsecond", "microseconds"]),
    (1e-9, &["ns", "nanos", "nanosecond", "nanoseconds"]),
    (60.0, &["m", "min", "mins", "minute", "minutes"]),
    (3600.0, &["h", "hr", "hour", "hours"]),
    (86_400.0, &["d", "day", "days"]),
];
/// Larger than any counter, and small enough that sums and products stay finite.
pub const LARGEST: f64 = 1e19;

pub fn time_unit(word: &str) -> Option<Seconds> {
    UNITS
        .iter()
        .find(|(_, names)| names.iter().any(|name| name.eq_ignore_ascii_case(word)))
        .map(|(length, _)| *length)
}

fn split_while(text: &str, is: impl Fn(u8) -> bool) -> (&str, &str) {
    text.split_at(text.bytes().position(|c| !is(c)).unwrap_or(text.len()))
}

/// A number as code and people write it: `30_000`, `1,200`, `6.5E7`.
fn number(text: &str) -> Option<(f64, &str)> {
    let bytes = text.as_bytes();
    let digits_at = |at: usize| bytes.iter().skip(at).take_while(|c| c.is_ascii_digit()).count();
    let mut end = Some(digits_at(0)).filter(|digits| *digits > 0)?;
    while matches!(bytes.get(end), Some(b'_' | b',')) && digits_at(end + 1) == 3 {
        end += 4;
    }
    if bytes.get(end) == Some(&b'.') && digits_at(end + 1) > 0 {
        end += 1 + digits_at(end + 1);
    }
    let exponent = end + 1 + usize::from(matches!(bytes.get(end + 1), Some(b'+' | b'-')));
    if matches!(bytes.get(end), Some(b'e' | b'E')) && digits_at(exponent) > 0 {
        end = exponent + digits_at(exponent);
    }
    let (digits, rest) = text.split_at(end);
    let value = digits.parse().or_else(|_| digits.replace(['_', ','], "").parse()).ok()?;
    (value < LARGEST).then_some((value, rest))
}

/// A number with its unit, if it has one, and the text after it.
pub fn amount(text: &str) -> Option<(Value, &str)> {
    if let Some(unsigned) = text.strip_prefix('-') {
        return number(unsigned).map(|(value, rest)| (Value::Number(0.0 - value), rest));
    }
    let (first, rest) = number(text)?;
    let (value, rest) = match rest.as_bytes() {
        [b'%', ..] if !rest.starts_with("%>") => (Value::Percent(first), &rest[1..]),
        [b'/', b'0'..=b'9', ..] => {
            number(&rest[1..]).map(|(of, rest)| (Value::Ratio(first, of), rest))?
        }
        _ => span(first, rest)
            .unwrap_or((Value::Number(first), rest.strip_prefix(['L', 'l', 'f']).unwrap_or(rest))),
    };
    // Otherwise it is part of a date, an address, a version or a password.
    let runs_on = match rest.as_bytes() {
        [b'-' | b'/' | b':' | b'.' | b',', b'0'..=b'9', ..] => true,
        [next, ..] => next.is_ascii_alphanumeric() || b"@_".contains(next),
        [] => false,
    };
    (!runs_on).then_some((value, rest))
}

/// The rest of `1h30m`, `5.minutes` or `30 seconds`.
fn span(mut count: f64, text: &str) -> Option<(Value, &str)> {
    let (mut total, mut rest) = (0.0, text.strip_prefix([' ', '.']).unwrap_or(text));
    loop {
        let (name, tail) = split_while(rest, |c| c.is_ascii_alphabetic());
        // In `max=10 min=2`, min is no unit, and nor is a capital that starts a wrapped word.
        let is_initial = text.starts_with(' ') && matches!(name.as_bytes(), [b'A'..=b'Z']);
        if is_initial || tail.trim_start_matches(' ').starts_with(['=', ':']) {
            return None;
        }
        total += count * time_unit(name)?;
        match number(tail) {
            Some(next) => (count, rest) = next,
            None => return Some((Value::Span(total), tail)),
        }
    }
}
