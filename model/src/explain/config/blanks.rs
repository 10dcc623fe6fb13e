//! The blanks in a template's text. A template engine would cost more to download than all the templates.
//!
//! | Blank | Becomes |
//! |---|---|
//! | `«name»` | the value; without one, the whole line is left out |
//! | `«name:ms»` | a span in that unit: `ms`, `s` (whole, rounded up), `go`, `short` or `words` |
//! | `«name\|0»` | the value, or else the text after the bar |
//! | `«?name»`, `«!name»` | nothing, on a line that is kept only with, or only without, the value |

use crate::base::Seconds;
use crate::base::words;
use crate::system::Portion;

pub(super) enum Value<'a> {
    Number(f64),
    Portion(Portion),
    Text(&'a str),
}

pub(super) type Lookup<'a> = &'a dyn Fn(&str) -> Option<Value<'a>>;

/// The lines that are kept, filled in.
pub(super) fn lines(template: &str, lookup: Lookup) -> Vec<String> {
    template.lines().filter_map(|text| line(text, lookup)).collect()
}

pub(super) fn line(mut rest: &str, lookup: Lookup) -> Option<String> {
    let mut filled = String::new();
    while let Some((before, after)) = rest.split_once('«') {
        let (spec, after) = after.split_once('»').expect("bug: a blank is not closed");
        filled.push_str(before);
        filled.push_str(&blank(spec, lookup)?);
        rest = after;
    }
    Some(filled + rest)
}

fn blank(spec: &str, lookup: Lookup) -> Option<String> {
    if let Some(name) = spec.strip_prefix(['?', '!']) {
        return (lookup(name).is_some() == spec.starts_with('?')).then(String::new);
    }
    let (spec, fallback) = spec.split_once('|').map_or((spec, None), |(a, b)| (a, Some(b)));
    let (name, unit) = spec.split_once(':').unwrap_or((spec, ""));
    match lookup(name) {
        Some(Value::Number(number)) => Some(spell(number, unit)),
        Some(Value::Portion(portion)) => Some(portion.to_string()),
        Some(Value::Text(text)) => Some(text.to_owned()),
        None => fallback.map(str::to_owned),
    }
}

fn spell(number: f64, unit: &str) -> String {
    match unit {
        "" => number.to_string(),
        "ms" => (number * 1000.0).round().to_string(),
        // Rounded down, a short timeout would become the 0 that means none.
        "s" => number.ceil().to_string(),
        "go" => go_duration(number),
        "short" => words::duration_input(number),
        "words" => words::duration(number),
        _ => unreachable!("bug: {unit} is not a unit"),
    }
}

fn go_duration(span: Seconds) -> String {
    let milliseconds = (span * 1000.0).round() as u64;
    let (size, unit) = [(3_600_000, "Hour"), (60_000, "Minute"), (1000, "Second")]
        .into_iter()
        .find(|(size, _)| milliseconds.is_multiple_of(*size))
        .unwrap_or((1, "Millisecond"));
    format!("{} * time.{unit}", milliseconds / size)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lookup(name: &str) -> Option<Value<'static>> {
        match name {
            "span" => Some(Value::Number(90.0)),
            "text" => Some(Value::Text("«span»")),
            _ => None,
        }
    }

    #[test]
    fn a_line_is_left_out_unless_its_blanks_can_be_filled() {
        let template = "a «span»\nb «off»\nc «off:ms|-1»\n«?span»d\n«!span»e\n«!off»f";
        assert_eq!(lines(template, &lookup), ["a 90", "c -1", "d", "f"]);
    }

    #[test]
    fn spans_are_spelled_in_the_unit_asked_for() {
        let filled = line("«span:ms» «span:go» «span:short» «span:words»", &lookup);
        assert_eq!(filled.unwrap(), "90000 90 * time.Second 90s 90 s");
        assert_eq!(spell(0.25, "s"), "1");
        assert_eq!(go_duration(1.125), "1125 * time.Millisecond");
    }

    #[test]
    fn a_value_is_never_read_as_a_blank() {
        assert_eq!(line("«text»", &lookup).unwrap(), "«span»");
    }
}
