//! What was understood from a paste or a file, and from where.

use leptos::prelude::*;
use model::plan::{Axis, Chart, ChartForm, Point, Role, Series, Unit};
use model::scenario::{POOL_RATE, field_of, unqualified};
use model::words::{counted, excerpt};
use readers::{
    Action, Diagnosis, Edit, ImportError, Imported, NextStep, Opened, Question, Traffic,
};

use super::Importer;
use crate::chart;
use crate::erase::Erase;
use crate::widgets::{clicked, copy_button, finding, section, table};

pub fn report(importer: Importer) -> AnyView {
    let body = move || match importer.outcome.get() {
        Some(Ok(Opened::Imported(found))) => imported(importer, *found),
        Some(Ok(Opened::Scenario(inputs))) => {
            let services = counted(inputs.service_names().len().max(1) as u64, "service");
            view! { <h2>{format!("A scenario with {services}.")}</h2> }.erased()
        }
        Some(Err(error)) => refusal(error),
        None => view! {
            <p class="note">
                "What was understood appears here, with the line that it came from. "
                "Two samples of a pool's statistics, a minute or so apart, tell the most."
            </p>
        }
        .erased(),
    };
    let answer = move |click| {
        if let Some((option, value)) = clicked(&click, "data-option").zip(clicked(&click, "value"))
        {
            importer.answer(&option, &value);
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
            {body}
            {fill_button(importer)}
        </div>
    }
    .erased()
}

fn refusal(error: ImportError) -> AnyView {
    view! {
        <h2>{if error.question.is_some() { "One question first" } else { "This could not be read" }}</h2>
        <p class="refusal">{error.message}</p>
        {error.question.map(|asked| question(*asked))}
    }
    .erased()
}

fn imported(importer: Importer, found: Imported) -> AnyView {
    let of_paste = found.diagnosis.iter().map(|own| (own.notes.clone(), own.questions.clone()));
    let of_export = found.traffic.iter().map(|own| (own.notes.clone(), own.questions.clone()));
    let (notes, questions): (Vec<_>, Vec<_>) = of_paste.chain(of_export).unzip();
    view! {
        {found.diagnosis.map(|found| diagnosis(importer, found))}
        {found.traffic.map(traffic)}
        {offer(importer, notes.concat(), questions.concat())}
    }
    .erased()
}

fn diagnosis(importer: Importer, found: Diagnosis) -> AnyView {
    let readings = found.understood.into_iter().map(|r| vec![r.line.to_string(), r.what, r.detail]);
    view! {
        <h2>{found.headline}</h2>
        {found.findings.iter().map(finding).collect_view()}
        {section("next", "What to check next", found.next.into_iter().map(|step| next_step(importer, step)).collect())}
        {listing("What was understood", ["Line", "What", "Values"], readings.collect())}
    }
    .erased()
}

fn next_step(importer: Importer, NextStep { text, command, drill, .. }: NextStep) -> AnyView {
    // The drill is the form's, which holds more than the paste does.
    let fill = move |_| {
        if importer.undoable().is_none() {
            importer.fill();
        }
    };
    let drill = drill.map(|id| view! { " "<a href=format!("#drill-{id}") on:click=fill>"Fill the form and see it"</a> });
    let command = command.map(|command| {
        view! {
            <div class="snippet">
                {copy_button()}
                <pre class="wraps"><code>{command}</code></pre>
            </div>
        }
    });
    view! { <p>{text}{drill}</p>{command} }.erased()
}

fn traffic(found: Traffic) -> AnyView {
    let preview = chart::picture(&preview(&found));
    view! {
        <h2>{found.headline}</h2>
        {preview}
    }
    .erased()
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

fn listing(title: &str, columns: [&str; 3], rows: Vec<Vec<String>>) -> AnyView {
    let body = (!rows.is_empty()).then(|| table(title, &columns.map(str::to_owned), &rows));
    section("listing", title, body.into_iter().collect())
}

fn offer(importer: Importer, notes: Vec<String>, questions: Vec<Question>) -> AnyView {
    let edits = Memo::new(move |_| match importer.undoable() {
        Some(filled) => filled.edits,
        None => importer.fill_of(&importer.state.draft.get()).1,
    });
    let rows = move || edits.read().iter().map(edit_row).collect();
    view! {
        {move || listing("For the form", ["Field", "Value", "From"], rows())}
        {notes.into_iter().map(|note| view! { <p class="note">{note}</p> }).collect_view()}
        {questions.into_iter().map(question).collect_view()}
    }
    .erased()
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

fn question(Question { option, text, answers, chosen }: Question) -> AnyView {
    let buttons = answers.into_iter().map(|answer| {
        let is_chosen = (chosen.as_ref() == Some(&answer.value)).to_string();

        view! {
            <button type="button" aria-pressed=is_chosen data-option=option.clone() value=answer.value>
                {answer.label}
            </button>
        }
    });
    view! {
        <fieldset class="question">
            <legend>{text}</legend>
            <div class="tabs">{buttons.collect_view()}</div>
        </fieldset>
    }
    .erased()
}
