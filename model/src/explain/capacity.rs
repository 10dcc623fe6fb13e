//! How far the traffic can grow, in a sentence.

use super::subject::Subject;
use crate::analysis::{Bottleneck, Limit};
use crate::base::words::{number, significant};
use crate::plan::Capacity;

pub fn describe(subjects: &[Subject]) -> Option<Capacity> {
    let (first, later) = subjects[0].analysis.capacity.split_first()?;
    let rate: f64 =
        subjects.iter().filter_map(|it| it.service().traffic.as_ref()).map(|it| it.rate).sum();
    let rps = |limit: &Limit| significant(rate * limit.factor, 2 + i32::from(limit.factor < 2.0));
    // Of several services, the one that gives out first. No settings outlast the system.
    let nearest = |side: usize| {
        let limits = subjects.iter().filter_map(|subject| subject.growth.get(side).copied());
        let limit = limits.min_by(|a, b| a.factor.total_cmp(&b.factor))?;
        Some(if side == 0 && limit.factor > first.factor { *first } else { limit })
    };
    let (advised, today) = (nearest(0), nearest(1));
    let at = |limit: &Limit| {
        format!(
            "{} ({} × now), when {}",
            number(rps(limit)),
            number(significant(limit.factor, 2)),
            gives_out(limit)
        )
    };
    let by_settings = match (advised, today) {
        _ if first.factor <= 1.0 => String::new(),
        (Some(advised), Some(today)) if advised.factor != today.factor => {
            format!(
                " Today's settings meet the target up to {}, and the advice up to {}.",
                number(rps(&today)),
                number(rps(&advised))
            )
        }
        (Some(advised), _) => {
            format!(" The advised settings meet the target up to {}.", number(rps(&advised)))
        }
        _ => String::new(),
    };
    let next = later
        .first()
        .map(|limit| format!(" Next, at about {}, {}.", number(rps(limit)), gives_out(limit)));
    let all = if subjects.len() > 1 { ", in all," } else { "" };
    let lead = match first.factor {
        0.0 => format!("No rate of requests fits: {}.", gives_out(first)),
        ..=1.0 => format!(
            "The traffic is past its limit: requests a second{all} must stay under about {}.",
            at(first)
        ),
        _ => format!(
            "With pools resized as needed, requests a second{all} can grow to about {}.",
            at(first)
        ),
    };
    Some(Capacity {
        rps: rps(first),
        limited_by: first.bottleneck,
        recommended_rps: advised.as_ref().map(rps),
        current_rps: today.as_ref().map(rps),
        summary: format!("{lead}{}{by_settings}", next.unwrap_or_default()),
    })
}

fn gives_out(limit: &Limit) -> &'static str {
    match limit.bottleneck {
        Bottleneck::DatabaseCpu => "the database's CPU runs out",
        Bottleneck::Threads => "the threads run out",
        Bottleneck::Concurrency => "the function is throttled",
        Bottleneck::Connections => "the connections run out",
        Bottleneck::PoolSize => "the pool is too small",
    }
}
