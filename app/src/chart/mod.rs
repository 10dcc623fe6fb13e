//! Charts: plotters draws the SVG, and the figure around it gives the legend, values and table.

mod bars;
mod canvas;
mod ink;
mod knob;
mod lines;
mod scale;
mod standalone;
mod values;

use leptos::ev::{KeyboardEvent, MouseEvent, PointerEvent};
use leptos::prelude::*;
use leptos::web_sys::Element;
use maud::{Markup, PreEscaped, html};
use model::plan::{Chart, ChartForm, Point, Series, Tried, Unit};

use crate::browser;
use crate::erase::Erase;
use crate::state::State;
use crate::widgets::{table, text_view};
use canvas::Drawing;
pub use knob::Knob;
pub use standalone::standalone_svg;
use values::Values;

fn draw(chart: &Chart, values: &Values) -> Drawing {
    match chart.form {
        ChartForm::Bars => bars::draw(chart, values),
        ChartForm::Lines | ChartForm::Steps => lines::draw(chart, values),
    }
}

/// Whether a chart's id is among those to show.
type Listing = Box<dyn Fn(&str) -> bool + Send + Sync>;

/// A figure lives as long as the list of charts stays the same, so it keeps the focus.
pub fn figures(state: State, is_listed: Listing, knob: Option<Knob>) -> AnyView {
    let is_dragged = move |id: &str| knob.filter(|knob| knob.chart() == id);
    let tried = Memo::new(move |_| state.tried());
    let charts = Memo::new(move |_| {
        let (all, tried) = (state.results.charts.read(), tried.get());
        let listed = all.value.iter().filter(|chart| is_listed(&chart.id));
        let charts = listed.map(|chart| with_trial(chart.clone(), tried.as_deref()));
        charts
            .filter(|chart| is_dragged(&chart.id).is_some() || !is_flat(chart))
            .collect::<Vec<_>>()
    });
    let ids = Memo::new(move |_| charts.read().iter().map(|it| it.id.clone()).collect::<Vec<_>>());
    let figure = move |id: String| untrack(|| figure(state, charts, is_dragged(&id), id));
    view! {
        <div class="charts" hidden=move || charts.read().is_empty()>
            {move || ids.get().into_iter().map(figure).collect::<Vec<_>>()}
        </div>
    }
    .erased()
}

/// A run that ended before the others had calmed down, so it goes on as it ended.
fn with_trial(mut chart: Chart, tried: Option<&Tried>) -> Chart {
    let mut timelines = tried.iter().flat_map(|tried| &tried.timelines);
    let Some((_, series)) = timelines.find(|(id, _)| *id == chart.id) else { return chart };
    chart.series.push(series.clone());
    let end = chart.series.iter().flat_map(|it| &it.points).map(|it| it.x).fold(0.0, f64::max);
    for points in chart.series.iter_mut().map(|series| &mut series.points) {
        let last = points.last().copied().filter(|last| last.x < end);
        points.extend(last.map(|last| Point { x: end, ..last }));
    }
    chart
}

/// Level lines say nothing that the tables do not, nor do waits that nobody could notice.
fn is_flat(chart: &Chart) -> bool {
    let is_level = |series: &Series| {
        let heights: Option<Vec<_>> = series.points.iter().map(|point| point.y).collect();
        let Some(heights) = heights else { return false };
        let most = heights.iter().copied().fold(0.0, f64::max);
        let is_unnoticed = chart.y.unit == Unit::Milliseconds && most < 1.0;
        is_unnoticed || heights.iter().all(|y| *y >= 0.95 * most)
    };
    chart.form != ChartForm::Bars && chart.series.iter().all(is_level)
}

/// A chart without a cursor or a table.
pub fn picture(chart: &Chart) -> Markup {
    html! {
        figure.chart data-chart=(chart.id) {
            figcaption { strong { (chart.title) } }
            div.plot aria-hidden="true" { (PreEscaped(draw(chart, &Values::of(chart)).svg)) }
            p.note { (chart.caption) }
        }
    }
}

#[derive(PartialEq)]
struct Figure {
    chart: Chart,
    values: Values,
    drawing: Drawing,
}

fn figure(state: State, charts: Memo<Vec<Chart>>, knob: Option<Knob>, id: String) -> AnyView {
    let name = id.clone();
    // A chart that is about to be removed keeps its last data.
    let figure = Memo::new_owning(move |last: Option<Figure>| {
        let charts = charts.read();
        match (charts.iter().find(|chart| chart.id == id), last) {
            (Some(chart), last) if last.as_ref().is_none_or(|last| last.chart != *chart) => {
                let values = Values::of(chart);
                (Figure { chart: chart.clone(), drawing: draw(chart, &values), values }, true)
            }
            (_, last) => (last.expect("bug: a figure starts with its chart"), false),
        }
    });
    // The server sends every table. The browser keeps up only those that can be seen.
    let is_open = Memo::new(move |_| state.open_tables.read().contains(&figure.read().chart.id));
    let rows = move || {
        let Figure { chart, values, .. } = &*figure.read();
        html! { @if is_open.get() || !state.is_live.get() { (table(&chart.title, &values.columns, &values.rows)) } }
    };
    let details = NodeRef::<leptos::html::Details>::new();
    let follow_details = move || {
        let (id, is_open) =
            (figure.read().chart.id.clone(), details.get().is_some_and(|it| it.open()));
        state.open_tables.update(|open| {
            open.retain(|other| *other != id);
            open.extend(is_open.then_some(id));
        });
    };
    // It may have been opened before the scripts arrived.
    Effect::new(move || untrack(follow_details));
    view! {
        <figure class="chart" data-chart=name>
            <figcaption><strong>{move || figure.read().chart.title.clone()}</strong>{svg_link(state, figure)}</figcaption>
            {knob.map_or_else(|| plot(figure), |knob| knob::plot(state, figure, knob))}
            {text_view(move || key(&figure.read().chart))}
            <details node_ref=details open=is_open.get_untracked() on:toggle=move |_| follow_details()><summary>"Table"</summary>{text_view(rows)}</details>
        </figure>
    }
    .erased()
}

/// The server's address of the chart, for a wiki. Without a server, the same file as a download.
fn svg_link(state: State, figure: Memo<Figure>) -> AnyView {
    let file = move || format!("{}.svg", figure.read().chart.id);
    let label = move || format!("SVG of: {}", figure.read().chart.title);
    if state.has_server {
        let address = move || format!("chart/{}{}", file(), state.results.charts.read().link);
        return view! { <a class="svg-link" href=address aria-label=label>"SVG"</a> }.erased();
    }
    let save = move |_| browser::download(&file(), &standalone_svg(&figure.read().chart));
    view! { <button type="button" class="svg-link quiet" aria-label=label on:click=save>"SVG"</button> }
        .erased()
}

/// Where the pointer is, in the drawing's units.
fn pointed_at(event: &MouseEvent) -> [i32; 2] {
    let width = event_target::<Element>(event).client_width().max(1);
    let scale = f64::from(canvas::WIDTH) / f64::from(width);
    [event.offset_x(), event.offset_y()].map(|offset| (f64::from(offset) * scale) as i32)
}

fn key(chart: &Chart) -> Markup {
    html! {
        ul.legend { @for (name, swatch) in ink::legend(chart) { li { (PreEscaped(swatch)) (name) } } }
        p.note { (chart.caption) }
    }
}

/// The drawing, with a cursor that follows the pointer or the arrow keys.
fn plot(figure: Memo<Figure>) -> AnyView {
    let cursor = RwSignal::new(None::<usize>);
    let point = move |event: PointerEvent| {
        let nearest = figure.read().drawing.nearest(pointed_at(&event));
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
            <div aria-live="polite">{text_view(move || cursor.get().and_then(|at| readout(&figure.read(), at)).unwrap_or_default())}</div>
        </div>
    }
    .erased()
}

fn readout(Figure { drawing, values, .. }: &Figure, index: usize) -> Option<Markup> {
    let [(x1, y1), (x2, y2)] = *drawing.stops.get(index)?;
    let cells = values.columns.iter().zip(values.rows.get(index)?).filter(|(_, v)| !v.is_empty());
    // The box keeps to the half of the chart that the cursor is not in.
    let is_left = x1 == x2 && x1 > canvas::WIDTH / 2;
    let is_low = y1 == y2 && y1 < drawing.height / 2;
    Some(html! {
        svg.cursor aria-hidden="true" viewBox={ "0 0 " (canvas::WIDTH) " " (drawing.height) } {
            line x1=(x1) y1=(y1) x2=(x2) y2=(y2) {}
        }
        div.readout.left[is_left].low[is_low] {
            @for (name, value) in cells { p { span { (name) } " " b { (value) } } }
        }
    })
}
