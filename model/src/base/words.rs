//! Numbers as people read them, rounded to what a forecast supports.

use super::Seconds;

/// Rounds to so many significant digits.
pub fn significant(value: f64, digits: i32) -> f64 {
    // Nothing could scale a smaller value up to its digits.
    if value.abs() < 1e-280 {
        return 0.0;
    }
    if !value.is_finite() {
        return value;
    }
    let shift = digits - 1 - libm::floor(libm::log10(value.abs())) as i32;
    let scale = libm::pow(10.0, f64::from(shift.abs()));
    if shift >= 0 { (value * scale).round() / scale } else { (value / scale).round() * scale }
}

/// A whole number with its thousands grouped: `12,500`.
pub fn count(value: impl Into<u64>) -> String {
    let digits = value.into().to_string();
    let mut grouped = String::new();
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            grouped.push(',');
        }
        grouped.push(digit);
    }
    grouped
}

/// `1 replica`, `4 replicas`, `2 processes`.
pub fn counted(value: impl Into<u64>, noun: &str) -> String {
    let value = value.into();
    let ending = match value {
        1 => "",
        _ if noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{} {noun}{ending}", count(value))
}

/// Three significant digits, or the whole number from 100 up: `0.0412`, `4.7`, `12,500`.
pub fn number(value: f64) -> String {
    match value {
        1e15.. => format!("{:e}", significant(value, 3)),
        100.0.. => count(value.round() as u64),
        _ => significant(value, 3).to_string(),
    }
}

/// A share from 0 to 1: `0.5%`, `16%`, `160%`.
pub fn percent(share: f64) -> String {
    format!("{}%", number(significant(share * 100.0, if share < 0.995 { 2 } else { 3 })))
}

/// A span in its natural unit: `0.8 ms`, `40 ms`, `1.5 s`, `30 min`, `8 h`.
pub fn duration(span: Seconds) -> String {
    let (unit, name) = match span {
        _ if span < 1.0 => (0.001, "ms"),
        _ if span >= 3600.0 && (span % 3600.0 == 0.0 || span >= 36_000.0) => (3600.0, "h"),
        _ if span >= 60.0 && (span % 60.0 == 0.0 || span >= 1000.0) => (60.0, "min"),
        _ => (1.0, "s"),
    };
    format!("{} {name}", number(span / unit))
}

/// A forecast wait, to the two digits that sampling supports. `None` is a wait that nothing bounds.
pub fn wait(milliseconds: Option<f64>) -> String {
    match milliseconds {
        None => "unbounded".to_owned(),
        Some(ms) if ms > 0.0 && ms < 0.01 => "under 0.01 ms".to_owned(),
        Some(ms) => duration(significant(ms, 2) / 1000.0),
    }
}

/// A span as a scenario spells it, to the microsecond: `0`, `800us`, `40ms`, `90s`, `30m`.
pub fn duration_input(span: Seconds) -> String {
    let micros = (span * 1e6).round() as u64;
    let units = [(3_600_000_000, "h"), (60_000_000, "m"), (1_000_000, "s"), (1000, "ms")];
    match units.into_iter().find(|(size, _)| micros.is_multiple_of(*size)) {
        _ if micros == 0 => "0".to_owned(),
        Some((size, unit)) => format!("{}{unit}", micros / size),
        None if micros > 1000 => format!("{}ms", micros as f64 / 1000.0),
        None => format!("{micros}us"),
    }
}

/// A user's text made fit to quote in a message: short, and with nothing that a terminal would obey.
pub fn excerpt(text: &str) -> String {
    const LONGEST: usize = 60;
    let mut shown = String::new();
    for character in text.chars().take(LONGEST) {
        match character {
            '"' | '\'' | '\\' => shown.push(character),
            _ => shown.extend(character.escape_debug()),
        }
    }
    if text.chars().nth(LONGEST).is_some() {
        shown.push('…');
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_read_naturally() {
        assert_eq!(count(1_234_567_u32), "1,234,567");
        assert_eq!(counted(2_u32, "process"), "2 processes");
        assert_eq!(number(4.6987), "4.7");
        assert_eq!([0.1648, 1e-310].map(percent), ["16%", "0%"]);
        assert_eq!(
            [0.0008, 0.04, 1.5, 350.0, 1800.0, 28_800.0].map(duration),
            ["0.8 ms", "40 ms", "1.5 s", "350 s", "30 min", "8 h"]
        );
        assert_eq!([Some(61.29), Some(1234.0), None].map(wait), ["61 ms", "1.2 s", "unbounded"]);
    }

    #[test]
    fn durations_are_spelled_in_the_largest_exact_unit() {
        assert_eq!(
            [0.0, 0.0008, 0.0125, 1.5, 90.0, 1800.0].map(duration_input),
            ["0", "800us", "12.5ms", "1500ms", "90s", "30m"]
        );
    }

    #[test]
    fn an_excerpt_cannot_drive_a_terminal() {
        assert_eq!(excerpt("a\u{1b}[2J\n\u{202e}é"), "a\\u{1b}[2J\\n\\u{202e}é");
        assert_eq!(excerpt(&"x".repeat(100)).chars().count(), 61);
    }
}
