//! Series of rates become one curve, short enough for a link.

use std::collections::BTreeMap;

use super::{Point, Series};
use crate::input::Remarks;
use crate::stamp::DAY;
use crate::{Fill, ImportError, Traffic};
use model::Seconds;
use model::scenario::{MAX_RPS, MAX_TRAFFIC_POINTS};
use model::words::{count, counted, duration, duration_input, number, significant};

/// A pool fills in well under a second, so a mean over this long can hide what matters.
const COARSE_STEP: Seconds = 30.0;
const LONGEST_STEP: Seconds = 365.0 * DAY;
const LOWEST_PEAK: f64 = 0.0001;

/// Sorts each series by time, and leaves it one value for each.
pub fn put_in_order(all: &mut [Series], remarks: &mut Remarks) -> Result<(), ImportError> {
    let (mut conflicts, mut points) = (0, 0);
    for series in all {
        if let Some(step) = restore_seconds(&mut series.points) {
            remarks.note(format!("The times have lost their seconds, as in a spreadsheet, so each minute's rows were taken to be {} apart. If they are separate series, export them with their names.", duration(step)));
        }
        let first = series.points.iter().map(|point| point.time).fold(f64::MAX, f64::min);
        // To the millisecond, so that rounding in a timestamp makes no step of its own.
        series
            .points
            .iter_mut()
            .for_each(|point| point.time = first + in_milliseconds(point.time - first));
        series.points.sort_by(|a, b| a.time.total_cmp(&b.time).then(b.value.total_cmp(&a.value)));
        series.points.dedup();
        let distinct = series.points.len();
        series.points.dedup_by_key(|point| point.time);
        conflicts += distinct - series.points.len();
        points += series.points.len();
    }
    if conflicts * 2 > points {
        return Err(ImportError::new(
            "most times have several values, and no column tells them apart; export the times with their seconds, or each series with its name",
        ));
    }
    if conflicts > 0 {
        let times = counted(conflicts as u64, "time");
        remarks.note(format!(
            "Found a second value for {times}, as when clocks go back; the higher was kept."
        ));
    }
    Ok(())
}

/// Spreads the rows of each minute over it, if minute after minute has the same number. Returns their step.
fn restore_seconds(points: &mut [Point]) -> Option<Seconds> {
    points.iter().all(|point| point.time % 60.0 == 0.0).then_some(())?;
    if points.first()?.time > points.last()?.time {
        points.reverse();
    }
    let minutes: Vec<_> = points.chunk_by(|a, b| a.time == b.time).collect();
    let rows = minutes
        .iter()
        .map(|minute| minute.len())
        .max()
        .filter(|rows| *rows > 1 && 60 % rows == 0)?;
    let share = |is: &dyn Fn(&[&[Point]]) -> bool| {
        minutes.windows(2).filter(|pair| is(pair)).count() as f64 / (minutes.len() - 1) as f64
    };
    let is_regular = share(&|pair| pair[1][0].time - pair[0][0].time == 60.0) >= 0.9
        && share(&|pair| pair[0].len().max(pair[1].len()) == rows) >= 0.9;
    let are_copies = minutes.iter().all(|minute| minute.iter().all(|point| *point == minute[0]));
    (is_regular && !are_copies).then_some(())?;
    let step = 60.0 / rows as f64;
    for (index, minute) in points.chunk_by_mut(|a, b| a.time == b.time).enumerate() {
        // The export may start in the middle of its first minute.
        let skipped = if index == 0 { rows - minute.len() } else { 0 };
        (skipped..).zip(minute).for_each(|(row, point)| point.time += row as f64 * step);
    }
    Some(step)
}

fn in_milliseconds(span: Seconds) -> Seconds {
    (span * 1000.0).round() / 1000.0
}

/// The smallest gap if the others are multiples of it, as where points are missing; else the median.
pub fn usual_gap(mut gaps: Vec<Seconds>) -> Option<Seconds> {
    gaps.iter_mut().for_each(|gap| *gap = in_milliseconds(*gap));
    gaps.retain(|gap| *gap > 0.0);
    gaps.sort_by(f64::total_cmp);
    let (smallest, median) = (*gaps.first()?, gaps[(gaps.len() - 1) / 2]);
    let is_multiple = |gap: &Seconds| (gap / smallest - (gap / smallest).round()).abs() < 0.01;
    let is_common = gaps.partition_point(|gap| *gap == smallest) * 10 >= gaps.len();
    Some(if is_common && gaps.iter().all(is_multiple) { smallest } else { median })
}

fn gaps(points: &[Point]) -> impl Iterator<Item = Seconds> {
    points.windows(2).map(|pair| pair[1].time - pair[0].time)
}

pub fn common_step(all: &[Series]) -> Result<Seconds, ImportError> {
    let step = usual_gap(all.iter().flat_map(|series| gaps(&series.points)).collect()).ok_or_else(
        || ImportError::new("this has a value for one moment only; export a range of time"),
    )?;
    let is_coarser = |series: &Series| {
        let mut own = gaps(&series.points);
        let first = own.next().unwrap_or(step);
        series.points.len() > 3
            && first > 1.5 * step
            && own.all(|gap| (gap - first).abs() < 0.01 * first)
    };
    if all.iter().any(is_coarser) {
        return Err(ImportError::new(
            "the series have different steps, so they cannot be summed; export them at one step, or set the option series",
        ));
    }
    Ok(step)
}

/// Series scraped at slightly different moments are summed step by step.
fn sum(all: &[Series], step: Seconds) -> Vec<Point> {
    if let [only] = all {
        return only.points.clone();
    }
    let starts = all.iter().filter_map(|series| series.points.first());
    let origin = starts.map(|point| point.time).fold(f64::MAX, f64::min);
    let slot = |point: &Point| ((point.time - origin) / step + 0.25).floor() as u64;
    let mut totals = BTreeMap::new();
    for same_slot in all.iter().flat_map(|series| series.points.chunk_by(|a, b| slot(a) == slot(b)))
    {
        *totals.entry(slot(&same_slot[0])).or_insert(0.0) += highest(same_slot);
    }
    totals.into_iter().map(|(slot, value)| Point { time: slot as f64 * step, value }).collect()
}

pub fn highest(points: &[Point]) -> f64 {
    points.iter().map(|point| point.value).fold(0.0, f64::max)
}

pub fn summarise(
    all: &[Series],
    step: Seconds,
    mut remarks: Remarks,
) -> Result<Traffic, ImportError> {
    let points = sum(all, step);
    // Nine digits drop what summing in another order would change.
    let peak_rps = significant(highest(&points), 9);
    if !(LOWEST_PEAK..=MAX_RPS).contains(&peak_rps) {
        let most = count(MAX_RPS as u64);
        let cause = if peak_rps < LOWEST_PEAK {
            "every rate is 0".to_owned()
        } else {
            format!("the peak is over {most} requests per second")
        };
        return Err(ImportError::new(format!(
            "{cause}; check that this is the request rate, and its unit"
        )));
    }
    let mean_rps =
        significant(points.iter().map(|point| point.value).sum::<f64>() / points.len() as f64, 9);
    let span_s = in_milliseconds(points[points.len() - 1].time - points[0].time + step);
    let steps_per_rate = ((span_s / step).round() / MAX_TRAFFIC_POINTS as f64).ceil();
    let rates_step_s = in_milliseconds(step * steps_per_rate);
    if rates_step_s > LONGEST_STEP {
        return Err(ImportError::new("the times lie years apart; check the time column"));
    }
    let rates = shorten(&points, step, steps_per_rate, peak_rps);
    note_limits(&points, step, steps_per_rate, &mut remarks);
    let source = counted(points.len() as u64, "point");
    let listed: Vec<_> = rates.iter().map(f64::to_string).collect();
    Ok(Traffic {
        headline: format!(
            "{source}, {} apart, over {}: a peak of {} requests per second and a mean of {}.",
            duration(step),
            duration(span_s),
            number(peak_rps),
            number(mean_rps)
        ),
        points: points.len(),
        peak_rps,
        mean_rps,
        step_s: step,
        span_s,
        rates,
        rates_step_s,
        fill: vec![
            Fill::new("shape", "custom", "the file"),
            Fill::new("traffic", listed.join(","), source),
            Fill::new("traffic_step", duration_input(rates_step_s), "the file's times"),
        ],
        notes: remarks.notes,
        questions: remarks.questions,
    })
}

/// The highest rate of each stretch, to three digits but for the peak, with gaps bridged by a line.
fn shorten(points: &[Point], step: Seconds, steps_per_rate: f64, peak: f64) -> Vec<f64> {
    let stretch = |point: &Point| {
        let index = ((point.time - points[0].time) / step).round() / steps_per_rate;
        (index as usize).min(MAX_TRAFFIC_POINTS - 1)
    };
    let mut rates: Vec<f64> = Vec::new();
    for together in points.chunk_by(|a, b| stretch(a) == stretch(b)) {
        let (rate, missing) = (highest(together), stretch(&together[0]) - rates.len());
        let before = rates.last().copied().unwrap_or(rate);
        rates.extend(
            (1..=missing)
                .map(|index| before + (rate - before) * index as f64 / (missing + 1) as f64),
        );
        rates.push(rate);
    }
    let rounded = |rate: f64| match significant(rate, 9) {
        exact if exact >= peak => peak,
        exact if exact < LOWEST_PEAK => 0.0,
        exact => significant(exact, 3).min(peak),
    };
    rates.into_iter().map(rounded).collect()
}

fn note_limits(points: &[Point], step: Seconds, steps_per_rate: f64, remarks: &mut Remarks) {
    let holes: Vec<_> =
        gaps(points).filter(|gap| *gap > 1.5 * step).map(|gap| gap - step).collect();
    if !holes.is_empty() {
        remarks.note(format!(
            "The series has {} with no data, {} in all, bridged by a straight line and left out of the mean.",
            counted(holes.len() as u64, "gap"),
            duration(holes.iter().sum())
        ));
    }
    if steps_per_rate > 1.0 {
        remarks.note(format!(
            "To fit in a link, each {} is given its highest rate. The peak is exact; quieter stretches read a little high.",
            duration(step * steps_per_rate)
        ));
    }
    if step >= COARSE_STEP {
        remarks.note(format!(
            "Points {} apart hide shorter bursts, and a pool fills in under a second. Export the busiest hour at a finer step, or keep headroom.",
            duration(step)
        ));
    }
}
