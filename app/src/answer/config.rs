//! Config to copy: the pool's forms as tabs, and the other topics folded below.

use leptos::prelude::*;
use maud::{Markup, html};
use model::plan::{Snippet, Topic};

use super::{Shown, is_fix, titled};
use crate::erase::Erase;
use crate::state::State;
use crate::widgets::{copy_button, text_view};

const FOLDED: [(Topic, &str); 5] = [
    (Topic::Database, "Timeouts for queries and locks"),
    (Topic::Proxy, "Proxy"),
    (Topic::Shutdown, "Graceful shutdown"),
    (Topic::Platform, "Platform"),
    (Topic::Monitoring, "Alerts and queries"),
];

pub fn config(plan: Shown, state: State) -> AnyView {
    let of_topic = move |topic| {
        Memo::new(move |_| {
            let (plan, site) = (plan.get(), state.site.read());
            let snippets = plan.iter().flat_map(|plan| &plan.snippets).filter(|s| s.topic == topic);
            snippets.map(|s| Snippet { code: s.code_at(&site), ..s.clone() }).collect::<Vec<_>>()
        })
    };
    // No config is the fix for a plan that cannot work.
    let is_empty = move || state.shown_plan().is_none_or(|plan| !is_fix(&plan));
    view! {
        <p class="no-config" hidden=move || !is_empty()>
            "No config carries this traffic. Apply one of "<a href="#overview">"the remedies"</a>" first."
        </p>
        <section class="config" hidden=is_empty>
            <h3>{move || plan.get().map(|plan| titled("Config to copy", &plan))}</h3>
            {forms(of_topic(Topic::Pool))}
            {Vec::from(FOLDED.map(|(topic, title)| folded(title, of_topic(topic))))}
        </section>
    }
    .erased()
}

/// Radio buttons and CSS make the tabs, so they need no script.
fn forms(snippets: Memo<Vec<Snippet>>) -> AnyView {
    let ids = Memo::new(move |_| snippets.read().iter().map(|s| s.id.clone()).collect::<Vec<_>>());
    let tab = move |(index, id): (usize, String)| {
        let snippet = move || snippets.read().get(index).cloned();
        let id = format!("snippet-{id}");
        view! {
            <input
                type="radio"
                class="unseen"
                name="snippet"
                id=id.clone()
                checked={index == 0}
                prop:checked={index == 0}
            />
            <label for=id>{move || snippet().map(|snippet| snippet.title)}</label>
            <div class="panel">{snippet_view(snippets, index)}</div>
        }
    };
    view! {
        <div class="forms" role="group" aria-label="Forms of the pool's config">
            {move || ids.get().into_iter().enumerate().map(tab).collect_view()}
        </div>
    }
    .erased()
}

fn folded(title: &'static str, snippets: Memo<Vec<Snippet>>) -> AnyView {
    let count = Memo::new(move |_| snippets.read().len());
    let with_title = move |index: usize| {
        let title =
            move || html! { @if let Some(it) = snippets.read().get(index) { h4 { (it.title) } } };
        [text_view(title), snippet_view(snippets, index)]
    };
    view! {
        <details hidden=move || count.get() == 0>
            <summary>{title}</summary>
            {move || (0..count.get()).flat_map(with_title).collect::<Vec<_>>()}
        </details>
    }
    .erased()
}

/// The button outlives the code, since it may be waiting to copy the next answer's.
fn snippet_view(snippets: Memo<Vec<Snippet>>, index: usize) -> AnyView {
    let code = move || snippets.read().get(index).map(code).unwrap_or_default();
    view! { <div class="snippet">{text_view(copy_button)}{text_view(code)}</div> }.erased()
}

fn code(Snippet { id, title, code, note, .. }: &Snippet) -> Markup {
    let is_comment =
        |line: &str| ["//", "#", ";", "-- "].iter().any(|mark| line.trim_start().starts_with(mark));
    let lines: Vec<_> = code.split_inclusive('\n').collect();
    html! {
        pre tabindex="0" role="group" aria-label=(title) data-snippet=(id) {
            code {
                @for run in lines.chunk_by(|a, b| is_comment(a) == is_comment(b)) {
                    span.comment[is_comment(run[0])] { (run.concat()) }
                }
            }
        }
        @if let Some(note) = note { p.note { (note) } }
    }
}
