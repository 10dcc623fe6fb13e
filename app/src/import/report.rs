//! What was understood from a paste or a file, and from where.

use leptos::prelude::*;
use maud::{Markup, html};
use model::plan::{Axis, Chart, ChartForm, Point, Role, Series, Unit};
use model::scenario::{POOL_RATE, field_of, unqualified};
use model::words::{counted, excerpt};
use readers::{
    Action, Diagnosis, Edit, ImportError, Imported, NextStep, Opened, Question, Traffic,
};

use super::Importer;
use crate::chart;
use crate::erase::Erase;
use crate::widgets::{clicked, copy_button, findings, section, table, text_view};

pub fn report(importer: Importer) -> AnyView {
    let body = move || match importer.outcome.get() {
        Some(Ok(Opened::Imported(found))) => imported(importer, &found),
        Some(Ok(Opened::Scenario(inputs))) => {
            let services = counted(inputs.service_names().len().max(1) as u64, "service");
            html! { h2 { "A scenario with " (services) "." } }
        }
        Some(Err(error)) => refusal(error),
        None => html! {
            p.note {
                "What was understood appears here, with the line that it came from. "
                "Two samples of a pool's statistics, a minute or so apart, tell the most."
            }
        },
    };
    let answer = move |click| {
        if let Some((option, value)) = clicked(&click, "data-option").zip(clicked(&click, "value"))
        {
            importer.answer(&option, &value);
        }
        // The drill is the form's, which holds more than the paste does.
        if clicked(&click, "data-fills").is_some() && importer.undoable().is_none() {
            importer.fill();
        }
    };
    view! {
        <div
            class="import-report"
            on:click=answer
            id="import-report"
            tabindex="-1"
            aria-live="polite"
            aria-busy=move || importer.is_reading.get().to_string()
        >
            <p class="help">{move || importer.caption.get()}</p>
            {text_view(body)}
            {fill_button(importer)}
        </div>
    }
    .erased()
}

fn refusal(error: ImportError) -> Markup {
    html! {
        h2 { @if error.question.is_some() { "One question first" } @else { "This could not be read" } }
        p.refusal { (error.message) }
        @if let Some(asked) = &error.question { (question(asked)) }
    }
}

fn imported(importer: Importer, found: &Imported) -> Markup {
    let of_paste = found.diagnosis.iter().map(|own| (own.notes.clone(), own.questions.clone()));
    let of_export = found.traffic.iter().map(|own| (own.notes.clone(), own.questions.clone()));
    let (notes, questions): (Vec<_>, Vec<_>) = of_paste.chain(of_export).unzip();
    let edits = match importer.undoable() {
        Some(filled) => filled.edits,
        None => importer.fill_of(&importer.state.draft.get()).1,
    };
    html! {
        @if let Some(found) = &found.diagnosis { (diagnosis(found)) }
        @if let Some(found) = &found.traffic { h2 { (found.headline) } (chart::picture(&preview(found))) }
        (listing("For the form", ["Field", "Value", "From"], edits.iter().map(edit_row).collect()))
        @for note in notes.concat() { p.note { (note) } }
        @for asked in questions.iter().flatten() { (question(asked)) }
    }
}

fn diagnosis(found: &Diagnosis) -> Markup {
    let readings = found
        .understood
        .iter()
        .map(|it| vec![it.line.to_string(), it.what.clone(), it.detail.clone()]);
    html! {
        h2 { (found.headline) }
        (section("next", "What to do now", html! { @for step in &found.next { (next_step(step)) } }))
        (findings(&found.findings))
        (listing("What was understood", ["Line", "What", "Values"], readings.collect()))
    }
}

fn next_step(NextStep { text, command, drill, .. }: &NextStep) -> Markup {
    html! {
        p {
            (text)
            @if let Some(id) = drill { " " a href={ "#drill-" (id) } data-fills { "Fill the form and see it" } }
        }
        @if let Some(command) = command {
            div.snippet { (copy_button()) pre.wraps { code { (command) } } }
        }
    }
}

fn preview(traffic: &Traffic) -> Chart {
    // The last rate is repeated, so that it too is drawn for a whole step.
    let rates = traffic.rates.iter().chain(traffic.rates.last());
    let points = rates.enumerate().map(|(index, rate)| Point {
        x: index as f64 * traffic.rates_step_s,
        y: Some(*rate),
        low: None,
        high: None,
    });
    let axis = |label: &str, unit| Axis { label: label.to_owned(), unit, categories: Vec::new() };
    Chart {
        id: "traffic".to_owned(),
        title: "The traffic as it will be used".to_owned(),
        caption: "Each step keeps its highest rate. You can edit the rates in the form.".to_owned(),
        form: ChartForm::Steps,
        x: axis("Time", Unit::Seconds),
        y: axis("Requests per second", Unit::PerSecond),
        series: vec![Series {
            name: "Traffic".to_owned(),
            role: Role::Recommended,
            points: points.collect(),
        }],
        marks: Vec::new(),
    }
}

fn listing(title: &str, columns: [&str; 3], rows: Vec<Vec<String>>) -> Markup {
    section("listing", title, table(title, &columns.map(str::to_owned), &rows))
}

fn edit_row(Edit { key, action, reason }: &Edit) -> Vec<String> {
    let (service, key) = unqualified(key);
    let label = field_of(key).map_or(key, |field| field.label);
    let per_pool = if key == POOL_RATE { ", per pool" } else { "" };
    let service = service.map(|name| format!("{name}: ")).unwrap_or_default();
    let value = match action {
        Action::Set(value) => excerpt(value),
        Action::Clear => "cleared".to_owned(),
        Action::Keep => "left as it is".to_owned(),
    };
    vec![format!("{service}{label}{per_pool}"), value, reason.clone()]
}

/// One button fills and undoes, so the focus stays on it.
fn fill_button(importer: Importer) -> AnyView {
    let act = move |_| match importer.undoable() {
        Some(filled) => {
            importer.filled.set(None);
            importer.state.replace(filled.before);
        }
        None => importer.fill(),
    };
    let can_undo = move || importer.undoable().is_some();
    view! {
        <p class="fill" hidden=move || importer.fills().is_empty() && !can_undo()>
            <button type="button" class:primary=move || !can_undo() on:click=act>
                {move || if can_undo() { "Undo" } else { "Fill the form" }}
            </button>
            <span>{move || importer.undoable().map(|filled| filled.message)}</span>
        </p>
    }
    .erased()
}

fn question(Question { option, text, answers, chosen }: &Question) -> Markup {
    html! {
        fieldset.question {
            legend { (text) }
            div.tabs {
                @for answer in answers {
                    @let is_chosen = chosen.as_ref() == Some(&answer.value);
                    button type="button" aria-pressed=(is_chosen) data-option=(option) value=(answer.value) {
                        (answer.label)
                    }
                }
            }
        }
    }
}
