//! The top of the answer: the verdict, its figures, and the ways out.

use leptos::prelude::*;
use model::Plan;
use model::plan::{Forecast, Standing, WayOut, When};
use model::words::{count, percent, wait};

use crate::erase::Erase;
use crate::preview::status;
use crate::widgets::section;

pub fn verdict(plan: &Plan) -> AnyView {
    let tone = match plan.standing {
        Standing::Error | Standing::Infeasible => "error",
        Standing::Tight | Standing::Unchecked => "warning",
        Standing::Ok => "ok",
    };
    let summary = (plan.summary != plan.headline).then(|| plan.summary.clone());
    let figure = |[label, value, detail]: [String; 3]| {
        view! { <div><dt>{label}</dt><dd>{value}</dd><dd>{detail}</dd></div> }
    };
    view! {
        <div class=format!("verdict {tone}") data-verdict=plan.verdict.name()>
            <p class="badge">{status(plan)}</p>
            <h2 aria-live="polite">{plan.headline.clone()}</h2>
            <p class="summary">{summary}</p>
            <dl class="figures">{figures(plan).into_iter().map(figure).collect_view()}</dl>
            <p class="note capacity">{plan.capacity.as_ref().map(|it| it.summary.clone())}</p>
            <p class="note unchecked">{plan.unchecked_line()}</p>
        </div>
    }
    .erased()
}

/// The recommendation's figures, each as label, value and detail.
fn figures(plan: &Plan) -> Vec<[String; 3]> {
    let (budget, recommended) = (&plan.budget, &plan.recommended);
    let cap = recommended.settings.max_open.map(|cap| {
        let bounds = [("floor", budget.floor), ("ceiling", budget.ceiling)];
        let bounds =
            bounds.iter().filter_map(|(name, at)| Some(format!("{name} {}", count((*at)?))));
        ["Recommended pool size".to_owned(), count(cap), bounds.collect::<Vec<_>>().join(", ")]
    });
    // Behind a proxy, the pools' own connections end at the proxy and take no slots.
    let through_proxy = plan.proxy.as_ref().map(|proxy| proxy.recommended.database_connections);
    let at_database = through_proxy.or(recommended.peak_connections);
    let peak = [
        "Peak at the database, once tuned".to_owned(),
        at_database.map_or_else(|| "unbounded".to_owned(), count),
        format!("of {} usable slots", count(budget.usable)),
    ];
    let wait = recommended.forecast.as_ref().map(wait_figure);
    cap.into_iter().chain([peak]).chain(wait).collect()
}

fn wait_figure(forecast: &Forecast) -> [String; 3] {
    let label = "p99 wait, once tuned".to_owned();
    if forecast.saturated {
        let failing = format!("{} of acquires are not served", percent(forecast.timeout_share));
        return [label, "Saturated".to_owned(), failing];
    }
    let (low, high) = (wait(forecast.wait_p99_low_ms), wait(forecast.wait_p99_high_ms));
    let detail = if low == high {
        format!("mean {}", wait(forecast.wait_mean_ms))
    } else {
        format!("{low} to {high}, allowing for sampling")
    };
    [label, wait(forecast.wait_p99_ms), detail]
}

pub fn ways_out(plan: &Plan) -> AnyView {
    let way = |WayOut { title, detail, link, .. }: &WayOut| {
        view! {
            <li>
                <div><strong>{title.clone()}</strong><p>{detail.clone()}</p></div>
                <a class="button" href=link.clone() aria-label=format!("Apply: {title}")>"Apply"</a>
            </li>
        }
    };
    let group = |(when, title)| {
        let ways: Vec<_> = plan.ways_out.iter().filter(|it| it.when == when).map(way).collect();
        let list = (!ways.is_empty()).then(|| view! { <ol>{ways}</ol> }.erased());
        section("ways-out", title, list.into_iter().collect())
    };
    [(When::Now, "Remedies: now"), (When::Later, "Remedies: later")]
        .map(group)
        .collect_view()
        .erased()
}
