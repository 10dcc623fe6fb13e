//! Dates and times, as dashboards, spreadsheets and logs spell them.

use std::ops::Range;

use model::Seconds;

pub const DAY: Seconds = 86_400.0;
const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
/// Stands in for a year that is not given. A leap year, so that every date exists.
const ANY_YEAR: i16 = 2000;
const LONGEST_STAMP: usize = 64;

/// A moment in seconds. A date such as 01/02/2026 has two readings; most have the same one twice.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stamp {
    pub day_first: Option<Seconds>,
    pub month_first: Option<Seconds>,
    pub has_date: bool,
    pub has_clock: bool,
}

impl Stamp {
    pub fn at(moment: Seconds) -> Self {
        Self { day_first: Some(moment), month_first: Some(moment), has_date: true, has_clock: true }
    }

    /// Reads text that is a date, a time of day or both, and nothing else.
    pub fn parse(text: &str) -> Option<Self> {
        if text.len() > LONGEST_STAMP {
            return None;
        }
        let clock = find_clock(text);
        let (before, after) = match &clock {
            Some(clock) => (&text[..clock.span.start], &text[clock.span.end..]),
            None => (text, ""),
        };
        let date = DateParts::read(before, after, clock.is_some())?;
        let has_date = date.month.is_some() || date.count > 0;
        let (day_first, month_first) = match (has_date, &clock) {
            (false, None) => return None,
            (false, Some(_)) => (Some(0.0), Some(0.0)),
            (true, _) => date.midnights(clock.is_some())?,
        };
        day_first.or(month_first)?;
        let stamp = Self { day_first, month_first, has_date, has_clock: clock.is_some() };
        Some(stamp.later(clock.map_or(0.0, |clock| clock.since_midnight)))
    }

    pub fn later(self, span: Seconds) -> Self {
        let add = |moment: Option<Seconds>| moment.map(|moment| moment + span);
        Self { day_first: add(self.day_first), month_first: add(self.month_first), ..self }
    }
}

/// A Unix time in seconds, milliseconds, microseconds or nanoseconds, from 1995 to 2096.
pub fn epoch(number: f64) -> Option<Seconds> {
    [1.0, 1e3, 1e6, 1e9].into_iter().map(|unit| number / unit).find(|s| (8e8..4e9).contains(s))
}

pub struct Clock {
    pub span: Range<usize>,
    /// Less the offset from UTC, where one is given.
    pub since_midnight: Seconds,
    pub has_seconds: bool,
}

/// The first time of day in a text.
pub fn find_clock(text: &str) -> Option<Clock> {
    text.match_indices(':').find_map(|(colon, _)| clock_around(text.as_bytes(), colon))
}

fn clock_around(text: &[u8], colon: usize) -> Option<Clock> {
    let hour_digits = text[..colon].iter().rev().take(3).take_while(|c| c.is_ascii_digit()).count();
    let start = colon - hour_digits;
    let mut hour =
        digits(text, start, hour_digits).filter(|hour| hour_digits < 3 && *hour <= 24.0)?;
    let sixtieths = |at: usize| {
        let stands_alone =
            text.get(at) == Some(&b':') && !text.get(at + 3).is_some_and(u8::is_ascii_digit);
        digits(text, at + 1, 2).filter(|value| stands_alone && *value <= 60.0)
    };
    let mut seconds = sixtieths(colon)? * 60.0;
    let mut end = colon + 3;
    let has_seconds = sixtieths(end).is_some();
    if let Some(whole) = sixtieths(end) {
        seconds += whole;
        end += 3;
        let places = text[end..].iter().skip(1).take(9).take_while(|c| c.is_ascii_digit()).count();
        if let (Some(b'.' | b','), Some(fraction)) = (text.get(end), digits(text, end + 1, places))
        {
            seconds += fraction / 10_u64.pow(places as u32) as f64;
            end += 1 + places;
        }
    }
    if let Some((is_afternoon, length)) = meridiem(&text[end..]) {
        hour = hour % 12.0 + if is_afternoon { 12.0 } else { 0.0 };
        end += length;
    }
    // An offset follows seconds or ISO's `T`. Otherwise `09:00-10:00` is the hour from nine.
    let may_be_range = !has_seconds && !text[..start].ends_with(b"T");
    let range = range_end(&text[end..]).filter(|_| may_be_range).map(|length| (0.0, length));
    let (offset, length) = range.or_else(|| utc_offset(&text[end..])).unwrap_or_default();
    Some(Clock {
        span: start..end + length,
        since_midnight: hour * 3600.0 + seconds - offset,
        has_seconds,
    })
}

fn digits(text: &[u8], start: usize, length: usize) -> Option<f64> {
    let run = text.get(start..start + length).filter(|run| !run.is_empty())?;
    run.iter().try_fold(0.0, |sum, c| c.is_ascii_digit().then(|| sum * 10.0 + f64::from(c - b'0')))
}

fn meridiem(text: &[u8]) -> Option<(bool, usize)> {
    // Browsers put a narrow no-break space before it.
    let gap = [" ", "\u{202f}", "\u{a0}"].iter().find(|gap| text.starts_with(gap.as_bytes()));
    let gap = gap.map_or(0, |gap| gap.len());
    let word = text.get(gap..gap + 2)?;
    let ends = !text.get(gap + 2).is_some_and(u8::is_ascii_alphabetic);
    let is_afternoon = word.eq_ignore_ascii_case(b"pm");
    (ends && (is_afternoon || word.eq_ignore_ascii_case(b"am"))).then_some((is_afternoon, gap + 2))
}

/// The length of the `-10:00` or ` – 10:00` that ends a range.
fn range_end(text: &[u8]) -> Option<usize> {
    let dash =
        ["-", "–", " - ", " – "].iter().find(|dash| text.starts_with(dash.as_bytes()))?.len();
    let colon = dash + text[dash..].iter().take(3).position(|c| *c == b':')?;
    digits(text, dash, colon - dash).and(digits(text, colon + 1, 2)).map(|_| colon + 3)
}

fn utc_offset(text: &[u8]) -> Option<(Seconds, usize)> {
    let lead =
        [" GMT", " UTC", " ", ""].iter().find(|lead| text.starts_with(lead.as_bytes()))?.len();
    let sign = match text.get(lead)? {
        b'+' => 1.0,
        b'-' => -1.0,
        _ => return None,
    };
    let hours = digits(text, lead + 1, 2).filter(|hours| *hours <= 14.0)?;
    let minutes_at = lead + 3 + usize::from(text.get(lead + 3) == Some(&b':'));
    let (minutes, length) =
        digits(text, minutes_at, 2).map_or((0.0, lead + 3), |m| (m, minutes_at + 2));
    Some((sign * (hours * 3600.0 + minutes * 60.0), length))
}

#[derive(Default)]
struct DateParts {
    /// Each with its number of digits.
    numbers: [(i16, usize); 3],
    count: usize,
    month: Option<i16>,
    is_dotted: bool,
}

impl DateParts {
    fn read(before: &str, after: &str, has_clock: bool) -> Option<Self> {
        let mut parts = Self { is_dotted: before.contains('.'), ..Self::default() };
        // Without these, a number such as 1,234.5 would pass for a date.
        let is_spelled = before.contains(['/', '-']) || before.contains(char::is_alphabetic);
        if !(has_clock || is_spelled || before.matches('.').count() == 2) {
            return None;
        }
        for mut rest in [before, after] {
            loop {
                rest = rest.trim_start_matches(|c: char| c.is_whitespace() || "/-.,:_".contains(c));
                let Some(first) = rest.chars().next() else { break };
                let same_kind: fn(char) -> bool = if first.is_ascii_digit() {
                    |c| c.is_ascii_digit()
                } else {
                    |c| c.is_ascii_alphabetic()
                };
                let (token, tail) =
                    rest.split_at(rest.find(|c| !same_kind(c)).unwrap_or(rest.len()));
                parts.add(token, has_clock)?;
                rest = tail;
            }
        }
        Some(parts)
    }

    fn add(&mut self, token: &str, has_clock: bool) -> Option<()> {
        let abbreviates = |name: &&str| {
            token.len() >= 3
                && name.get(..token.len()).is_some_and(|start| start.eq_ignore_ascii_case(token))
        };
        if token.as_bytes().first()?.is_ascii_digit() {
            *self.numbers.get_mut(self.count)? = (token.parse().ok()?, token.len());
            self.count += 1;
        } else if let Some(index) = MONTHS.iter().position(abbreviates) {
            self.month = Some(index as i16 + 1);
        } else {
            let is_zone =
                has_clock && token.len() <= 5 && token.bytes().all(|c| c.is_ascii_uppercase());
            let is_filler = ["at", "st", "nd", "rd", "th", "t", "z"].contains(&token);
            (is_zone || is_filler || WEEKDAYS.iter().any(abbreviates)).then_some(())?;
        }
        Some(())
    }

    /// The start of the day, read with the day first and with the month first.
    fn midnights(&self, has_clock: bool) -> Option<(Option<Seconds>, Option<Seconds>)> {
        let only = |year, month, day| (midnight(year, month, day), midnight(year, month, day));
        let either = |year, first, second| match self.is_dotted {
            true => only(year, second, first),
            false => (midnight(year, second, first), midnight(year, first, second)),
        };
        Some(match (self.month, &self.numbers[..self.count]) {
            (Some(month), &[(year, 4), (day, _)] | &[(day, _), (year, 4)]) => {
                only(year, month, day)
            }
            (Some(month), &[(day, _), (year, 2)]) => only(2000 + year, month, day),
            (Some(month), &[(day, 1..=2)]) => only(ANY_YEAR, month, day),
            (None, &[(year, 4), (month, _), (day, _)]) => only(year, month, day),
            (None, &[(first, _), (second, _), (year, 4)]) => either(year, first, second),
            (None, &[(first, _), (second, _), (year, 2)]) => either(2000 + year, first, second),
            (None, &[(first, _), (second, _)]) if has_clock => either(ANY_YEAR, first, second),
            _ => return None,
        })
    }
}

fn midnight(year: i16, month: i16, day: i16) -> Option<Seconds> {
    let date = jiff::civil::Date::new(year, month.try_into().ok()?, day.try_into().ok()?).ok()?;
    Some(date.duration_since(jiff::civil::date(1970, 1, 1)).as_secs_f64())
}

/// Adds a day to times without dates each time that they pass midnight, in either direction.
pub fn unwrap_midnights(times: &mut [Seconds]) {
    unwrap(times, DAY);
}

/// Mends moments that were given without a year, across New Year and the end of February.
pub fn unwrap_years(times: &mut [Seconds]) {
    let day = |month, day| midnight(ANY_YEAR, month, day).expect("bug: a leap year has this day");
    let (year, leap_day) = (day(1, 1)..day(12, 31) + DAY, day(2, 29)..day(3, 1));
    if !times.iter().all(|time| year.contains(time)) {
        return;
    }
    let mut length = year.end - year.start;
    if !times.iter().any(|time| leap_day.contains(time)) {
        times.iter_mut().filter(|time| **time >= leap_day.end).for_each(|time| *time -= DAY);
        length -= DAY;
    }
    unwrap(times, length);
}

/// Moves each time by whole periods to lie nearest the one before.
fn unwrap(times: &mut [Seconds], period: Seconds) {
    for index in 1..times.len() {
        times[index] += period * f64::round((times[index - 1] - times[index]) / period);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_moment_reads_the_same() {
        for text in [
            "2026-03-22 14:00:00",
            "2026-03-22T14:00:00.000Z",
            "2026-03-22T16:00:00+02:00",
            "2026-03-22 09:00:00 -0500 EST",
            "2026/03/22 14:00",
            "22.03.2026 14:00:00",
            "22/03/26 14:00",
            "3/22/2026, 2:00:00\u{202f}PM",
            "22 Mar 2026 14:00:00",
            "22/Mar/2026:14:00:00 +0000",
            "Sun Mar 22 14:00:00 UTC 2026",
            "March 22nd, 2026 at 2:00 pm",
        ] {
            let stamp = Stamp::parse(text).expect(text);
            assert_eq!(stamp.day_first.or(stamp.month_first), Some(1_774_188_000.0), "{text}");
        }
    }

    #[test]
    fn numbers_and_words_are_not_dates() {
        for text in
            ["12", "1,234.5", "1.234.567", "1 234,5", "Total", "1.2K req/s", "2026-02-30", "-5", ""]
        {
            assert_eq!(Stamp::parse(text), None, "{text}");
        }
    }
}
