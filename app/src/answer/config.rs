//! Config to copy: the pool's forms as tabs, and the other topics folded below.

use leptos::prelude::*;
use model::plan::{Snippet, Topic, Verdict};

use super::{Shown, titled};
use crate::erase::Erase;
use crate::state::State;
use crate::widgets::copy_button;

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
    let is_empty = move || {
        plan.get().is_none_or(|it| it.snippets.is_empty() || it.verdict == Verdict::Infeasible)
    };
    view! {
        <section class="config" hidden=is_empty>
            <h3>{move || plan.get().map(|plan| titled("Config to copy", &plan))}</h3>
            {forms(of_topic(Topic::Pool))}
            {FOLDED.map(|(topic, title)| folded(title, of_topic(topic))).collect_view()}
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
            <div class="panel">{move || snippet().map(code)}</div>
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
    let with_title = |snippet: Snippet| view! { <h4>{snippet.title.clone()}</h4>{code(snippet)} };
    view! {
        <details hidden=move || snippets.read().is_empty()>
            <summary>{title}</summary>
            {move || snippets.get().into_iter().map(with_title).collect_view()}
        </details>
    }
    .erased()
}

fn code(Snippet { id, title, code, note, .. }: Snippet) -> AnyView {
    let is_comment = |line: &&str| {
        ["//", "#", ";", "-- "].iter().any(|mark| line.trim_start().starts_with(mark))
    };
    let lines: Vec<_> = code.split_inclusive('\n').collect();
    let runs = lines.chunk_by(|a, b| is_comment(a) == is_comment(b)).map(|run| {
        view! { <span class=is_comment(&run[0]).then_some("comment")>{run.concat()}</span> }
    });

    view! {
        <div class="snippet" data-snippet=id>
            {copy_button()}
            <pre tabindex="0" role="group" aria-label=title><code>{runs.collect_view()}</code></pre>
            {note.map(|note| view! { <p class="note">{note}</p> })}
        </div>
    }
    .erased()
}
