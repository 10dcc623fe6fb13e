//! Pieces that several parts of the page use.
//!
//! What is only read is written as [`Markup`], and replaced whole when it changes. Leptos's views,
//! which cost several times as much WebAssembly, are for what holds the focus or handles events.

use leptos::prelude::*;
use maud::{Markup, html};
use model::plan::Finding;

use crate::erase::Erase;

/// Follows the signals that `markup` reads. Its wrapper takes no part in the layout.
pub fn text_view(markup: impl Fn() -> Markup + Send + Sync + 'static) -> AnyView {
    fn view(markup: Box<dyn Fn() -> Markup + Send + Sync>) -> AnyView {
        view! { <div class="contents" inner_html=move || markup().into_string()></div> }.erased()
    }
    view(Box::new(markup))
}

/// An attribute of what was clicked, so that one handler serves a whole list.
pub fn clicked(event: &leptos::ev::MouseEvent, attribute: &str) -> Option<String> {
    let target: leptos::web_sys::Element = event_target(event);
    target.closest(&format!("[{attribute}]")).ok()??.get_attribute(attribute)
}

/// The button of a snippet, which browser.js makes copy the code beside it.
pub fn copy_button() -> Markup {
    html! { button.copy.scripted type="button" { "Copy" span role="status" {} } }
}

/// A titled part of the answer, or nothing if it has no items.
pub fn section(class: &str, title: &str, items: Markup) -> Markup {
    html! { @if !items.0.is_empty() { section class=(class) { h3 { (title) } (items) } } }
}

/// The first cell of each row is its heading. Without rows there is no table.
pub fn table(label: &str, columns: &[String], rows: &[Vec<String>]) -> Markup {
    html! {
        @if !rows.is_empty() {
            div.scrolls tabindex="0" role="group" aria-label=(label) {
                table {
                    thead { tr {
                        @for column in columns {
                            @if column.is_empty() { td {} } @else { th scope="col" { (column) } }
                        }
                    } }
                    tbody {
                        @for (heading, cells) in rows.iter().filter_map(|row| row.split_first()) {
                            tr { th scope="row" { (heading) } @for cell in cells { td { (cell) } } }
                        }
                    }
                }
            }
        }
    }
}

pub fn findings(all: &[Finding]) -> Markup {
    html! {
        @for Finding { code, severity, message, service } in all {
            div.finding.(severity.name()) {
                p.finding-kind {
                    span.badge { (severity.name()) }
                    @if let Some(name) = service { strong { (name) } }
                    code { (code) }
                }
                p { (message) }
            }
        }
    }
}
