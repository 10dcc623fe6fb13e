//! Each drill over time: requests served, waits and connections.

use super::{SIDES, axis, chart, mark, point, series};
use crate::analysis::DrillResult;
use crate::base::words::significant;
use crate::explain::drills::title;
use crate::explain::subject::Subject;
use crate::plan::{Chart, ChartForm, Dimension, Point, Role, Unit};
use crate::sim::{DrillOutcome, DrillSecond};

const MOST_POINTS: usize = 50;

pub fn charts(subject: &Subject, drill: &DrillResult) -> [Chart; 3] {
    let faults = &subject.service().faults;
    let sides = || SIDES.into_iter().zip(std::iter::once(&drill.advised).chain(&drill.today));
    let length = sides().map(|(_, outcome)| outcome.seconds.len()).max().unwrap_or(1);
    let timed = |suffix: &str, what: &str, caption: &str, y, measure: Measure| {
        let (id, title) = (
            format!("{}-{suffix}", drill.id.name()),
            format!("{what} in the {}", title(drill.id, faults)),
        );
        let mut chart = chart(
            &id,
            &title,
            caption.to_owned(),
            ChartForm::Steps,
            axis("Time since the fault began", Unit::Seconds),
            y,
        );
        chart.series = sides()
            .map(|((name, role), outcome)| series(name, role, points(outcome, length, measure)))
            .collect();
        let end = Some(drill.id.fault(faults).1).filter(|length| *length > 0.0);
        chart.marks.extend(end.map(|end| mark("Fault ends", Dimension::X, end, Role::Reference)));
        chart
    };
    let mut served = timed(
        "served",
        "Requests served",
        "The whole fleet. Above the arrivals, it is working off a backlog.",
        axis("Requests per second", Unit::PerSecond),
        |all| mean(all, |it| it.served),
    );
    let arriving = mean(&drill.advised.seconds, |it| it.arrived).unwrap_or(0.0);
    served.marks.push(mark("Arriving", Dimension::Y, significant(arriving, 3), Role::Reference));
    let waits = timed(
        "waits",
        "Waits",
        "The longest wait for a connection that ended at each moment, in success or failure. A gap means that none ended.",
        axis("Longest wait", Unit::Milliseconds),
        |all| {
            all.iter().filter_map(|it| it.longest_wait).reduce(f64::max).map(|wait| 1000.0 * wait)
        },
    );
    let mut open = timed(
        "connections",
        "Connections",
        "Those that the working database has.",
        axis("Connections", Unit::Count),
        |all| mean(all, |it| it.connections),
    );
    let slots = f64::from(subject.sizing.slots);
    let is_near =
        sides().flat_map(|(_, outcome)| &outcome.seconds).any(|it| it.connections > slots / 3.0);
    open.marks.extend(is_near.then(|| mark("Usable slots", Dimension::Y, slots, Role::Limit)));
    [served, waits, open]
}

type Measure = fn(&[DrillSecond]) -> Option<f64>;

fn mean(seconds: &[DrillSecond], of: fn(&DrillSecond) -> f64) -> Option<f64> {
    Some(seconds.iter().map(of).sum::<f64>() / seconds.len() as f64)
}

/// A run that ended early had calmed down, so it goes on as it ended.
fn points(outcome: &DrillOutcome, length: usize, measure: Measure) -> Vec<Point> {
    let (seconds, step) = (&outcome.seconds, length.div_ceil(MOST_POINTS));
    let at = |time: usize, seconds: &[DrillSecond]| {
        point(time as f64, measure(seconds).map_or(f64::INFINITY, |y| significant(y, 3)))
    };
    let calm = &seconds[seconds.len().saturating_sub(2)..];
    let measured = seconds.chunks(step).enumerate().map(|(index, chunk)| at(index * step, chunk));
    let after = (seconds.len() < length).then(|| at(seconds.len(), calm));
    measured.chain(after).chain([at(length, calm)]).collect()
}
