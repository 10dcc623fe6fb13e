//! Numbers as people type them. Links hold this grammar, so it may only grow.

/// What people put between thousands.
const GROUP_MARKS: [char; 8] = [',', '_', '\'', '’', ' ', '\u{a0}', '\u{2009}', '\u{202f}'];

/// Reads `1500`, `.5`, `1e3`, `1,500`, `1 500` or `1.5k`. A point is always a decimal mark.
pub fn parse(text: &str) -> Option<f64> {
    let text = text.trim();
    // A small m is left out: it is a thousandth in a manifest.
    let (digits, exponent) = [("k", "e3"), ("K", "e3"), ("M", "e6")]
        .into_iter()
        .find_map(|(suffix, exponent)| Some((text.strip_suffix(suffix)?.trim_end(), exponent)))
        .unwrap_or((text, ""));
    let (whole, fraction) = digits.split_at(digits.find('.').unwrap_or(digits.len()));
    let whole = if is_grouped(whole) { whole.replace(GROUP_MARKS, "") } else { whole.to_owned() };
    let number: f64 = format!("{whole}{fraction}{exponent}").parse().ok()?;
    // Adding zero turns -0 into 0.
    number.is_finite().then_some(number + 0.0)
}

/// Reads a whole number. `1.000` is a thousand in much of the world, so it is not taken for 1.
pub fn whole(text: &str) -> Option<u32> {
    let number = parse(text).filter(|_| !is_grouped_by_points(text.trim()))?;
    (f64::from(number as u32) == number).then_some(number as u32)
}

/// Why text that starts with a number was refused, if that is because it could be two numbers.
pub fn ambiguity(text: &str) -> Option<String> {
    let text = text.trim();
    let end = text.find(|c: char| !(c.is_ascii_digit() || c == ',' || c == '.'));
    let (number, unit) = text.split_at(end.unwrap_or(text.len()));
    if unit.is_empty() && is_grouped_by_points(number) {
        let plain = number.replace('.', "");
        return Some(format!(
            "a point can mark decimals or thousands; for thousands, write {plain}"
        ));
    }
    let as_decimal = number.replace('.', "").replace(',', ".");
    (number.contains(',') && parse(number).is_none() && parse(&as_decimal).is_some()).then(|| {
        format!("a comma can mark decimals or thousands; for decimals, write {as_decimal}{unit}")
    })
}

fn is_grouped_by_points(text: &str) -> bool {
    !text.contains(GROUP_MARKS) && is_grouped(&text.replace('.', ","))
}

/// Digits in two or more groups: three in each, but for the first.
fn is_grouped(text: &str) -> bool {
    let Some((first, rest)) = text.split_once(GROUP_MARKS) else { return false };
    let is_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    (1..=3).contains(&first.len())
        && is_digits(first)
        && !first.starts_with('0')
        && rest.split(GROUP_MARKS).all(|group| group.len() == 3 && is_digits(group))
}
