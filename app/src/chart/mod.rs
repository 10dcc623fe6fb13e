//! Charts: plotters draws the SVG, and the figure around it gives the legend, values and table.

mod bars;
mod canvas;
mod ink;
mod lines;
mod scale;
#[cfg(feature = "ssr")]
mod standalone;
mod values;

use leptos::ev::{KeyboardEvent, PointerEvent};
use leptos::prelude::*;
use leptos::web_sys::Element;
use model::plan::{Chart, ChartForm};

use crate::erase::Erase;
use crate::state::State;
use crate::widgets::table;
use canvas::Drawing;
#[cfg(feature = "ssr")]
pub use standalone::standalone_svg;
use values::Values;

fn draw(chart: &Chart, values: &Values) -> Drawing {
    match chart.form {
        ChartForm::Bars => bars::draw(chart, values),
        ChartForm::Lines | ChartForm::Steps => lines::draw(chart, values),
    }
}

/// A figure lives as long as its chart is in the list, so it keeps its open table.
pub fn figures(state: State) -> AnyView {
    let ids = Memo::new(move |_| {
        state.charts.read().value.iter().map(|c| c.id.clone()).collect::<Vec<_>>()
    });
    view! {
        <section
            class="charts"
            hidden=move || ids.read().is_empty()
            aria-busy=move || (state.is_charting() && !state.is_stale()).to_string()
        >
            <h3>"Charts"</h3>
            <div><For each=move || ids.get() key=String::clone children=move |id| untrack(|| figure(state, id)) /></div>
        </section>
    }
    .erased()
}

/// A chart without a cursor or a table.
pub fn picture(chart: &Chart) -> AnyView {
    view! {
        <figure class="chart" data-chart=chart.id.clone()>
            <figcaption><strong>{chart.title.clone()}</strong></figcaption>
            <div class="plot" aria-hidden="true" inner_html=draw(chart, &Values::of(chart)).svg></div>
            <p class="note">{chart.caption.clone()}</p>
        </figure>
    }
    .erased()
}

#[derive(PartialEq)]
struct Figure {
    chart: Chart,
    values: Values,
    drawing: Drawing,
}

fn figure(state: State, id: String) -> AnyView {
    let name = id.clone();
    // A chart that is about to be removed keeps its last data.
    let figure = Memo::new_owning(move |last: Option<Figure>| {
        let charts = state.charts.read();
        match (charts.value.iter().find(|chart| chart.id == id), last) {
            (Some(chart), last) if last.as_ref().is_none_or(|last| last.chart != *chart) => {
                let values = Values::of(chart);
                (Figure { chart: chart.clone(), drawing: draw(chart, &values), values }, true)
            }
            (_, last) => (last.expect("bug: a figure starts with its chart"), false),
        }
    });
    // The server sends every table. The browser keeps up only those that can be seen.
    let is_open = RwSignal::new(false);
    let rows = move || {
        (is_open.get() || !state.is_live.get()).then(|| {
            let Figure { chart, values, .. } = &*figure.read();
            table(&chart.title, &values.columns, &values.rows)
        })
    };
    let details = NodeRef::<leptos::html::Details>::new();
    let follow_details = move || is_open.set(details.get().is_some_and(|details| details.open()));
    // It may have been opened before the scripts arrived.
    Effect::new(follow_details);
    view! {
        <figure class="chart" data-chart=name>
            <figcaption>{move || heading(&figure.read().chart, &state.charts.read().link)}</figcaption>
            {plot(figure)}
            {move || key(&figure.read().chart)}
            <details node_ref=details on:toggle=move |_| follow_details()><summary>"Table"</summary>{rows}</details>
        </figure>
    }
    .erased()
}

fn heading(Chart { id, title, .. }: &Chart, link: &str) -> AnyView {
    view! {
        <strong>{title.clone()}</strong>
        <a class="svg-link" href=format!("chart/{id}.svg{link}") aria-label=format!("SVG of: {title}")>"SVG"</a>
    }
    .erased()
}

fn key(chart: &Chart) -> AnyView {
    let entry =
        |(name, swatch): (String, String)| view! { <li><span inner_html=swatch></span>{name}</li> };
    view! {
        <ul class="legend">{ink::legend(chart).into_iter().map(entry).collect_view()}</ul>
        <p class="note">{chart.caption.clone()}</p>
    }
    .erased()
}

/// The drawing, with a cursor that follows the pointer or the arrow keys.
fn plot(figure: Memo<Figure>) -> AnyView {
    let cursor = RwSignal::new(None::<usize>);
    let point = move |event: PointerEvent| {
        let width = event_target::<Element>(&event).client_width().max(1);
        let scale = f64::from(canvas::WIDTH) / f64::from(width);
        let at = [f64::from(event.offset_x()), f64::from(event.offset_y())];
        let nearest = figure.read().drawing.nearest(at.map(|offset| (offset * scale) as i32));
        if nearest != cursor.get() {
            cursor.set(nearest);
        }
    };
    let press = move |event: KeyboardEvent| {
        let (at, last) =
            (cursor.get().unwrap_or(0), figure.read().drawing.stops.len().saturating_sub(1));
        cursor.set(match event.key().as_str() {
            "ArrowRight" | "ArrowDown" => Some((at + 1).min(last)),
            "ArrowLeft" | "ArrowUp" => Some(at.saturating_sub(1).min(last)),
            "Home" => Some(0),
            "End" => Some(last),
            "Escape" => None,
            _ => return,
        });
        event.prevent_default();
    };
    view! {
        <div
            class="plot"
            tabindex="0"
            role="group"
            aria-label=move || format!("{}. The arrow keys read its values.", figure.read().chart.title)
            on:pointermove=point
            on:pointerdown=point
            on:pointerleave=move |event| if event.pointer_type() == "mouse" { cursor.set(None) }
            on:focus=move |_| cursor.set(cursor.get().or(Some(figure.read().drawing.first_stop)))
            on:blur=move |_| cursor.set(None)
            on:keydown=press
        >
            <div aria-hidden="true" inner_html=move || figure.read().drawing.svg.clone()></div>
            <div aria-live="polite">{move || readout(&figure.read(), cursor.get()?)}</div>
        </div>
    }
    .erased()
}

fn readout(Figure { drawing, values, .. }: &Figure, index: usize) -> Option<AnyView> {
    let [(x1, y1), (x2, y2)] = *drawing.stops.get(index)?;
    let cells = values.columns.iter().zip(values.rows.get(index)?).filter(|(_, v)| !v.is_empty());
    let cells = cells
        .map(|(name, value)| view! { <p><span>{name.clone()}</span>" "<b>{value.clone()}</b></p> });
    // The box keeps to the half of the chart that the cursor is not in.
    let is_left = x1 == x2 && x1 > canvas::WIDTH / 2;
    let is_low = y1 == y2 && y1 < drawing.height / 2;
    let view = view! {
        <svg class="cursor" aria-hidden="true" viewBox=format!("0 0 {} {}", canvas::WIDTH, drawing.height)>
            <line x1=x1 y1=y1 x2=x2 y2=y2 />
        </svg>
        <div class="readout" class:left=is_left class:low=is_low>{cells.collect_view()}</div>
    };
    Some(view.erased())
}
