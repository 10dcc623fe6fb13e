//! The value after a key: `40`, `1m4.2s`, `time.Second * 240`, `ENV.fetch("X") { 6 }`.

use super::text::words;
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
/// Words that only convert or wrap a value.
const WRAPPERS: &str = "int int32 int64 uint uint32 uint64 u32 u64 usize float float64 long integer number parse some std time duration timedelta";
/// Larger than any counter, and small enough that sums and products stay finite.
const LARGEST: f64 = 1e19;

pub fn time_unit(word: &str) -> Option<Seconds> {
    UNITS
        .iter()
        .find(|(_, names)| names.iter().any(|name| name.eq_ignore_ascii_case(word)))
        .map(|(length, _)| *length)
}

fn split_while(text: &str, is: impl Fn(u8) -> bool) -> (&str, &str) {
    text.split_at(text.bytes().position(|c| !is(c)).unwrap_or(text.len()))
}

fn starts_with_digit(text: &str) -> bool {
    text.as_bytes().first().is_some_and(u8::is_ascii_digit)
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

pub struct Expression<'a> {
    pub value: Value,
    pub rest: &'a str,
    /// The environment variable that overrides the value.
    pub variable: Option<&'a str>,
}

/// A product of numbers and at most one unit, inside any casts and constructors.
pub fn expression(text: &str) -> Expression<'_> {
    let (mut product, mut unit, mut variable) = (None, None, None);
    let (mut rest, mut wants_factor) = (text, true);
    let other = |variable| Expression { value: Value::Other, rest: text, variable };
    loop {
        if !wants_factor {
            let next = rest.trim_start_matches([' ', ')']);
            match next.as_bytes() {
                [b'*', after, ..] if *after != b'*' => rest = &next[1..],
                [b'+' | b'/' | b'-', b' ', b'0'..=b'9', ..] | [b'+', b'0'..=b'9', ..] => {
                    return other(variable);
                }
                [b'+' | b'/' | b'-', ..] if is_named_term(next) => return other(variable),
                _ => break,
            }
        }
        rest = skip_openers(rest);
        wants_factor = false;
        if let Some((value, tail)) = amount(rest) {
            match (value, product.or(unit)) {
                (Value::Number(factor), _) => product = Some(product.unwrap_or(1.0) * factor),
                (_, None) => return Expression { value, rest: tail, variable },
                _ => return other(variable),
            }
            rest = tail;
        } else if let Some((name, tail)) = environment_lookup(rest) {
            variable = Some(name);
            let Some(fallback) = skip_to_fallback(tail) else { return other(variable) };
            (rest, wants_factor) = (fallback, true);
        } else {
            let (path, tail) =
                split_while(rest, |c| c.is_ascii_alphanumeric() || b"_.:".contains(&c));
            if ["None", "nil", "null"].contains(&path) {
                return Expression { value: Value::Off, rest: tail, variable };
            }
            let is_wrapper =
                |word: &str| WRAPPERS.split(' ').any(|wrapper| wrapper.eq_ignore_ascii_case(word));
            let named_unit = words(path).filter(|word| word.len() > 3).find_map(time_unit);
            let is_call = tail.starts_with(['(', '=']);
            match named_unit {
                Some(length) if unit.is_none() && (is_call || path.starts_with("time.")) => {
                    unit = Some(length);
                    wants_factor = is_call;
                }
                None if !path.is_empty() && words(path).all(is_wrapper) => wants_factor = true,
                _ => return other(variable),
            }
            rest = if wants_factor { tail.trim_start_matches([')', ' ', '=']) } else { tail };
        }
    }
    let value = match (product.filter(|product: &f64| product.abs() >= LARGEST), unit) {
        (Some(_), _) => Value::Other,
        (None, Some(unit)) => Value::Span(product.unwrap_or(1.0) * unit),
        (None, None) => product.map_or(Value::Other, Value::Number),
    };
    Expression { value, rest, variable }
}

/// Whether an operator leads to a name that ends as code does, and not as a log or a sentence goes on.
fn is_named_term(text: &str) -> bool {
    let (name, rest) = split_while(text[1..].trim_start_matches(' '), |c| {
        c.is_ascii_alphanumeric() || b"_.".contains(&c)
    });
    let endings: &[&str] = if text.starts_with('-') {
        &[")", ";"]
    } else {
        &[")", ";", "(", ",", "\n", "*", " *", " %>"]
    };
    !name.is_empty() && endings.iter().any(|ending| rest.starts_with(ending))
}

fn skip_openers(text: &str) -> &str {
    let is_opener = [' ', '\t', '(', '"', '\'', '`'];
    let text = text.trim_start_matches(is_opener);
    text.strip_prefix("<%=").map_or(text, |rest| rest.trim_start_matches(is_opener))
}

/// The variable in `${X:8}`, `ENV.fetch("X")`, `os.getenv("X", 8)` or `process.env.X`, and what follows it.
fn environment_lookup(text: &str) -> Option<(&str, &str)> {
    let (path, tail) = split_while(text, |c| c.is_ascii_alphanumeric() || b"_.:".contains(&c));
    let is_lookup = words(path).any(|word| {
        ["env", "getenv", "environ"].iter().any(|name| name.eq_ignore_ascii_case(word))
    });
    let named = match text.strip_prefix("${").or(text.strip_prefix("process.env.")) {
        Some(named) => named,
        None => {
            tail.strip_prefix(['(', '[']).filter(|_| is_lookup)?.trim_start_matches(['"', '\''])
        }
    };
    Some(split_while(named, |c| c.is_ascii_alphanumeric() || b"_.".contains(&c)))
}

/// What follows a variable's name, from its fallback on.
pub fn skip_to_fallback(text: &str) -> Option<&str> {
    let rest = text.trim_start_matches(|c| "\"')] ,:-{|?".contains(c));
    let rest = rest.strip_prefix("or ").or(rest.strip_prefix("default=")).unwrap_or(rest);
    let is_closed = text.trim_start_matches(['"', '\'']).starts_with([')', ']'])
        && text[..text.len() - rest.len()].contains(',');
    (starts_with_digit(skip_openers(rest)) && !is_closed).then_some(rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_are_read_in_any_language() {
        for text in [
            "4m0s",
            "240 seconds",
            "time.Second * 240)",
            "4*time.Minute)",
            "time.Duration(240) * time.Second)",
            "Some(Duration::from_secs(4 * 60)))",
            "TimeUnit.MINUTES.toMillis(4));",
            "Duration.ofMinutes(4).toMillis()",
            "timedelta(minutes=4)",
            "4.minutes",
            "(time.Duration) 240000ms,",
        ] {
            assert_eq!(expression(text).value, Value::Span(240.0), "{text}");
        }
    }

    #[test]
    fn what_only_starts_like_a_number_is_not_one() {
        for text in [
            "2025-01-02",
            "10.0.0.1",
            "12:30",
            "1234@host",
            "2 * cores",
            "2 + 3",
            "cfg.Seconds",
            "1,5",
        ] {
            assert_eq!(expression(text).value, Value::Other, "{text}");
        }
    }
}
