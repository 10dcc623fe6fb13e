//! What comes of today's settings, of the advice and of what is being tried, side by side.

use leptos::prelude::*;
use maud::{Markup, html};
use model::plan::{DrillResult, Outcome, ProxyOutcome, Tried};
use model::words::{count, duration, number, wait};
use model::{Plan, Trial};

use super::{Answer, is_fix, is_open};
use crate::erase::Erase;
use crate::place::View;
use crate::state::State;
use crate::widgets::text_view;

/// One set of settings.
struct Side<'a> {
    name: &'static str,
    class: &'static str,
    outcome: &'a Outcome,
    proxy: Option<&'a ProxyOutcome>,
    /// Whether the fleet's own connections fit, where that is known.
    fits: Option<bool>,
    drills: Vec<DrillResult>,
}

struct Row {
    label: String,
    /// The view that tells more.
    view: View,
    /// For each side, its text and whether that is bad news.
    cells: Vec<(String, bool)>,
}

impl<'a> Side<'a> {
    fn advised(plan: &'a Plan) -> Self {
        Self {
            name: if is_fix(plan) { "Advised" } else { "At best" },
            class: "advised",
            outcome: &plan.recommended,
            proxy: plan.proxy.as_ref().map(|proxy| &proxy.recommended),
            fits: None,
            drills: plan.drills.iter().map(|drill| drill.recommended).collect(),
        }
    }

    fn today(plan: &'a Plan) -> Option<Self> {
        Some(Self {
            name: "Today",
            class: "today",
            outcome: plan.current.as_ref()?,
            proxy: plan.proxy.as_ref().and_then(|proxy| proxy.current.as_ref()),
            fits: None,
            drills: plan.drills.iter().filter_map(|drill| drill.current).collect(),
        })
    }

    fn trying(plan: &'a Plan, tried: &'a Tried) -> Self {
        let (outcome, fits, drills) = (&tried.outcome, Some(tried.fits), tried.drills.clone());
        Self { name: "Trying", class: "trying", outcome, fits, drills, ..Self::advised(plan) }
    }
}

/// A row that no side has a value for is left out.
fn rows(plan: &Plan, sides: &[Side]) -> Vec<Row> {
    let usable = u64::from(plan.budget.usable);
    let row = |label: &str, view, cell: &dyn Fn(&Side) -> Option<(String, bool)>| {
        let cells: Vec<_> = sides.iter().map(cell).collect();
        cells.iter().any(Option::is_some).then(|| Row {
            label: label.to_owned(),
            view,
            cells: cells
                .into_iter()
                .map(|it| it.unwrap_or(("not given".to_owned(), false)))
                .collect(),
        })
    };
    let of_limit = |held: u64| (format!("{} of {}", count(held), count(usable)), held > usable);
    // Several services may be on several databases, whose slots do not add up.
    let is_alone = plan.services.is_empty();
    let connections = |side: &Side| match side.outcome.peak_connections {
        None => ("no limit".to_owned(), true),
        Some(held) if side.fits == Some(false) && plan.proxy.is_some() => {
            (format!("{}, too many", count(held)), true)
        }
        Some(held) if plan.proxy.is_some() => (count(held), false),
        Some(held) => of_limit(held),
    };
    let own = if plan.proxy.is_some() { "Proxy clients" } else { "Connections" };
    let ordinary = [
        row("Pool size", View::Settings, &|side| {
            is_alone.then(|| {
                (side.outcome.settings.max_open.map_or("no limit".to_owned(), count), false)
            })
        }),
        row("p99 wait", View::Capacity, &|side| {
            let forecast = side.outcome.forecast.as_ref()?;
            let text = if forecast.saturated {
                "saturated".to_owned()
            } else {
                wait(forecast.wait_p99_ms)
            };
            Some((text, forecast.saturated))
        }),
        row(own, View::Deploys, &|side| is_alone.then(|| connections(side))),
        row("Connections", View::Deploys, &|side| {
            side.proxy.filter(|_| is_alone).map(|proxy| of_limit(proxy.database_connections))
        }),
    ];
    let drills = plan.drills.iter().enumerate().map(|(at, drill)| {
        row(&drill.title, View::Drill(drill.id), &|side| {
            side.drills.get(at).map(|result| (result.in_words(), result.recovery_s.is_none()))
        })
    });
    ordinary.into_iter().chain(drills).flatten().collect()
}

/// The browser keeps up only the table of the view that is open.
pub fn outcomes(Answer { state, report, .. }: Answer, view: View) -> AnyView {
    let tried = Memo::new(move |_| state.tried());
    let body = move || {
        let plan = report.get().filter(|_| !state.is_live.get() || is_open(state, view))?;
        let tried = tried.get();
        let trying = tried.as_ref().map(|tried| Side::trying(&plan, tried));
        let sides = [Side::today(&plan), Some(Side::advised(&plan)), trying];
        Some(table(&plan, &sides.into_iter().flatten().collect::<Vec<_>>()))
    };
    view! {
        <section class="outcomes" aria-busy=move || state.is_trial_pending().to_string()>
            {text_view(move || body().unwrap_or_default())}
            {trial_line(state)}
        </section>
    }
    .erased()
}

fn table(plan: &Plan, sides: &[Side]) -> Markup {
    let rows = rows(plan, sides);
    html! {
        @if !rows.is_empty() {
            table {
                thead { tr {
                    th scope="col" { "What happens" }
                    @for side in sides { th scope="col" class=(side.class) { (side.name) } }
                } }
                tbody {
                    @for Row { label, view, cells } in rows {
                        tr {
                            th scope="row" { a href={ "#" (view.id()) } { (label) } }
                            @for ((text, is_bad), side) in cells.iter().zip(sides) {
                                td.bad[*is_bad] data-side=(side.class) { (text) }
                            }
                        }
                    }
                }
            }
        }
    }
}

fn trial_line(state: State) -> AnyView {
    let words = move || {
        let Trial { pool_size, peak_rps, acquire_timeout } = state.trial.get();
        let parts = [
            pool_size.map(|size| format!("a pool size of {}", count(size))),
            peak_rps.map(|rps| format!("{} requests a second at the peak", number(rps))),
            acquire_timeout.map(|time| format!("an acquire timeout of {}", duration(time))),
        ];
        let parts = parts.into_iter().flatten().collect::<Vec<_>>().join(" and ");
        match state.tried().is_none() && !state.is_trial_pending() {
            true => format!("Could not try {parts} on this scenario."),
            false => format!("Trying the advice with {parts}."),
        }
    };
    view! {
        <p class="trial-line" hidden=move || !state.is_trying()>
            <span>{move || state.is_trying().then(words)}</span>
            <button type="button" class="quiet" on:click=move |_| state.try_out(|trial| *trial = Trial::default())>
                "Stop trying"
            </button>
        </p>
    }
    .erased()
}
