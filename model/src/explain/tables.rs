//! Comparisons, as text.

use super::drills;
use super::forecast::{self, shown_wait};
use super::subject::Subject;
use crate::analysis::Environments;
use crate::base::words::{count, duration, number, percent, significant, wait};
use crate::plan::{Drill, Forecast, LambdaAdvice, ProxyAdvice, ProxyOutcome, Table};
use crate::sim::Waits;

pub fn of_service(
    subject: &Subject,
    drills: &[Drill],
    lambda: Option<&LambdaAdvice>,
    proxy: Option<&ProxyAdvice>,
) -> Vec<Table> {
    let tables = [
        forecasts(subject),
        drills::as_table(drills, std::slice::from_ref(subject)),
        lambda.and_then(|advice| strategies(subject, advice)),
        proxy.and_then(|advice| of_proxy(subject, advice)),
    ];
    tables.into_iter().flatten().collect()
}

pub fn table(
    id: &str,
    title: &str,
    columns: &[&str],
    rows: Vec<Vec<String>>,
    note: Option<String>,
) -> Table {
    let columns = columns.iter().map(|column| (*column).to_owned()).collect();
    Table { id: id.to_owned(), title: title.to_owned(), columns, rows, note }
}

pub fn connections(peak: Option<u64>) -> String {
    peak.map_or_else(|| "unbounded".to_owned(), count)
}

/// With its sampling error, where that shows at two digits.
pub fn p99(forecast: &Forecast) -> String {
    let [value, low, high] =
        [forecast.wait_p99_ms, forecast.wait_p99_low_ms, forecast.wait_p99_high_ms].map(wait);
    match forecast.saturated {
        true => "saturated".to_owned(),
        false if low == high => value,
        false => format!("{value} ({low} to {high})"),
    }
}

fn row<T>(heading: &str, sides: &[T], cell: impl Fn(&T) -> String) -> Vec<String> {
    std::iter::once(heading.to_owned()).chain(sides.iter().map(cell)).collect()
}

fn columns(sides: usize) -> &'static [&'static str] {
    &["Measure", "Advised", "Today"][..=sides]
}

fn forecasts(subject: &Subject) -> Option<Table> {
    let sides: Vec<_> = subject
        .sides()
        .map(|side| forecast::outcome(side, None).forecast)
        .collect::<Option<_>>()?;
    let peaks: Vec<_> = [Some(subject.sizing.connections)]
        .into_iter()
        .chain(subject.today.as_ref().map(|it| it.peak))
        .collect();
    let unless_saturated = |forecast: &Forecast, ms| {
        if forecast.saturated { "saturated".to_owned() } else { wait(ms) }
    };
    let in_burst = |waits: &Option<Waits>| match waits.as_ref().filter(|waits| waits.is_bounded()) {
        Some(waits) => shown_wait(waits.p99()),
        None => "saturated".to_owned(),
    };
    let has_bursts = subject
        .servers()
        .and(subject.service().traffic.as_ref())
        .is_some_and(|it| it.burst().is_some());
    let is_stretched = subject.demand.cpu().is_some() || subject.proxy.is_some();
    let most =
        if subject.proxy.is_some() { "Most connections to the proxy" } else { "Most connections" };
    let rows = [
        Some(row("p99 wait", &sides, p99)),
        has_bursts.then(|| row("p99 queueing within a burst", &subject.peak_queueing, in_burst)),
        Some(row("Mean wait", &sides, |it| unless_saturated(it, it.wait_mean_ms))),
        is_stretched.then(|| {
            row("Mean hold under this load", &sides, |it| {
                unless_saturated(it, Some(it.hold_mean_ms))
            })
        }),
        Some(row("Acquires that fail", &sides, |it| percent(it.timeout_share))),
        Some(row("Connects per second", &sides, |it| number(significant(it.connects_per_s, 2)))),
        Some(row(most, &peaks, |peak| connections(*peak))),
    ];
    let mut caveats: Vec<_> =
        sides.iter().filter_map(|forecast| forecast.caveat.as_deref()).collect();
    caveats.dedup();
    let note = (!caveats.is_empty()).then(|| caveats.join(" "));
    Some(table(
        "forecast",
        "Forecast",
        columns(sides.len()),
        rows.into_iter().flatten().collect(),
        note,
    ))
}

fn strategies(subject: &Subject, advice: &LambdaAdvice) -> Option<Table> {
    let today = Environments::today(&subject.demand).filter(|_| !advice.strategies.is_empty())?;
    let rows = advice.strategies.iter().map(|outcome| {
        let mark = if outcome.strategy == advice.strategy { " (advised)" } else { "" };
        let lingering = match (Environments { strategy: outcome.strategy, ..today }).lingering() {
            0.0 => "none".to_owned(),
            time => format!("{} for {}", count(outcome.lingering_connections), duration(time)),
        };
        vec![
            format!("{}{mark}", outcome.strategy.label()),
            count(outcome.peak_connections),
            lingering,
            number(significant(outcome.dials_per_s, 2)),
            wait(Some(outcome.added_latency_ms)),
        ]
    });
    let is_exposed = advice.strategy.releases()
        && subject.proxy.is_none()
        && advice.reserved_concurrency > subject.sizing.slots;
    let note = is_exposed.then(|| {
        format!(
            "If the database stalls, all {} environments can hold a connection at once. Only a proxy or a lower concurrency rules that out.",
            count(advice.reserved_concurrency)
        )
    });
    let columns = [
        "Strategy",
        "Expected at the peak",
        "Left after the peak",
        "Connects per second",
        "Added per request",
    ];
    Some(table("lambda", "Three ways to handle connections", &columns, rows.collect(), note))
}

pub fn of_proxy(subject: &Subject, advice: &ProxyAdvice) -> Option<Table> {
    let sides: Vec<_> = std::iter::once(&advice.recommended).chain(&advice.current).collect();
    let slots = count(subject.demand.database.usable_slots());
    let timeout = |side: &&ProxyOutcome| match side.settings.borrow_timeout_s {
        0.0 => "off".to_owned(),
        time => duration(time),
    };
    let mut rows = vec![
        row("Server connections per pool", &sides, |side| count(side.settings.pool_size)),
        row("Connections at the database", &sides, |side| {
            format!("{} of {slots}", count(side.database_connections))
        }),
        row("Client limit", &sides, |side| {
            side.settings.max_clients.map_or_else(|| "none given".to_owned(), count)
        }),
        row("Borrow timeout", &sides, timeout),
    ];
    let has_waits = advice.recommended.forecast.is_some();
    rows.extend(has_waits.then(|| {
        row("p99 wait in the proxy", &sides, |side| {
            side.forecast.as_ref().map(p99).unwrap_or_default()
        })
    }));
    let note = has_waits.then(|| "An acquire waits first for the service's pool and then, at its first statement, in the proxy.".to_owned());
    Some(table(
        "proxy",
        subject.demand.proxy.as_ref()?.kind.label(),
        columns(sides.len()),
        rows,
        note,
    ))
}
