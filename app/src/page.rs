//! The page's frame: its header, examples, and the two columns.

use leptos::prelude::*;

use crate::erase::Erase;
use crate::examples::{BLANK, EXAMPLES};
use crate::state::State;
use crate::{Visit, answer, browser, form, import, preview};

pub fn page(visit: Visit) -> AnyView {
    let state = State::new(visit);
    state.follow();
    view! {
        <div class="page" class:live=move || state.is_live.get()>
            <header class="masthead">
                <a class="skip" href="#answer">"Skip to the answer"</a>
                <h1><a href="./">"pooltune"</a></h1>
                <p>"What to set a database connection pool to, and why"</p>
                {actions(state)}
            </header>
            <main>
                <div class="starts">{examples(state)} {import::panel(state)}</div>
                {form::form(state)}
                {answer::answer(state)}
                {verdict_bar(state)}
            </main>
            {move || footer(state)}
        </div>
    }
    .erased()
}

fn footer(state: State) -> AnyView {
    let json = format!("api/v1/plan{}", state.link.get().unwrap_or_default());
    view! {
        <footer>
            <p>"The link holds the whole scenario. Nothing is stored."</p>
            <p>
                <a href=json>"This answer as JSON"</a>
                <a href="api/v1/openapi.json">"API"</a>
                <span>{concat!("pooltune ", env!("CARGO_PKG_VERSION"))}</span>
            </p>
            <p class="print-only">{address(state)}</p>
        </footer>
    }
    .erased()
}

fn address(state: State) -> String {
    state.site.get() + &state.link.get().unwrap_or_default()
}

fn actions(state: State) -> AnyView {
    let markdown =
        move || state.shown_plan().map(|plan| model::render::markdown(&plan, &state.site.get()));
    let copy_markdown =
        move |click| browser::copy_answer(&click, move || markdown().unwrap_or_default());
    let copy_link = move |click| browser::copy(&click, &address(state));
    let save = move |_| {
        let inputs = model::Inputs::from_query(&state.link.get().unwrap_or_default());
        browser::download("pooltune.toml", &inputs.to_toml());
    };
    // Each of these would hand out something other than what the form shows.
    let is_stale = move || state.is_stale();
    view! {
        <div class="actions scripted">
            <label class="button">
                "Open file"
                <input type="file" class="unseen" />
            </label>
            <fieldset disabled=is_stale aria-label="Share this scenario">
                <button type="button" on:click=save>"Save as TOML"</button>
                <button type="button" class="copy" on:click=copy_markdown>
                    "Copy Markdown"<span role="status"></span>
                </button>
                <button type="button" class="copy primary" on:click=copy_link>
                    "Copy link"<span role="status"></span>
                </button>
            </fieldset>
        </div>
    }
    .erased()
}

fn examples(state: State) -> AnyView {
    let item = move |title: &'static str, link: &'static str| {
        let current = move || (state.link.read().as_deref() == Some(link)).then_some("true");
        view! { <li><a href=link aria-current=current>{title}</a></li> }
    };
    view! {
        <nav class="examples" aria-label="Examples">
            <ul>
                {EXAMPLES.iter().map(|example| item(example.title, example.link)).collect_view()}
                {item("Blank", BLANK)}
            </ul>
        </nav>
    }
    .erased()
}

/// On a phone the answer is below the form, so its gist stays in sight.
fn verdict_bar(state: State) -> AnyView {
    let gist = move || match state.current_plan() {
        Some(plan) => {
            let cap = plan.advice.first().map(|cap| format!(" · {} {}", cap.label, cap.value));
            preview::status(&plan) + &cap.unwrap_or_default()
        }
        None => "No answer yet".to_owned(),
    };
    view! { <a class="verdict-bar" href="#answer"><span>{gist}</span><span>"Answer"</span></a> }
        .erased()
}
