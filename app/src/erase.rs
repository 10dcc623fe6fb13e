//! Views with their types erased, at the least cost in WebAssembly.
//!
//! Leptos's own `into_any` keeps a second, asynchronous hydration of every view, for lazy routes.
//! The page has none, and that code would be a sixth of its download.

use leptos::attr::Attribute;
use leptos::attr::any_attribute::AnyAttribute;
use leptos::prelude::*;
use leptos::tachys::hydration::Cursor;
use leptos::tachys::view::{Position, PositionState};

pub trait Erase {
    fn erased(self) -> AnyView;
}

impl<View: RenderHtml> Erase for View {
    fn erased(self) -> AnyView {
        Eager(self).into_any()
    }
}

/// Passes everything on to its view but `hydrate_async`.
struct Eager<View>(View);

impl<View: Render> Render for Eager<View> {
    type State = View::State;

    fn build(self) -> Self::State {
        self.0.build()
    }

    fn rebuild(self, state: &mut Self::State) {
        self.0.rebuild(state);
    }
}

impl<View: RenderHtml> AddAnyAttr for Eager<View> {
    type Output<Added: Attribute> = View::Output<Added>;

    fn add_any_attr<Added: Attribute>(self, attribute: Added) -> Self::Output<Added> {
        self.0.add_any_attr(attribute)
    }
}

impl<View: RenderHtml> RenderHtml for Eager<View> {
    type AsyncOutput = Self;
    type Owned = Eager<View::Owned>;

    const MIN_LENGTH: usize = View::MIN_LENGTH;

    fn dry_resolve(&mut self) {}

    async fn resolve(self) -> Self {
        self
    }

    fn to_html_with_buf(
        self,
        html: &mut String,
        position: &mut Position,
        escape: bool,
        mark_branches: bool,
        attributes: Vec<AnyAttribute>,
    ) {
        self.0.to_html_with_buf(html, position, escape, mark_branches, attributes);
    }

    fn hydrate<const FROM_SERVER: bool>(
        self,
        cursor: &Cursor,
        position: &PositionState,
    ) -> Self::State {
        self.0.hydrate::<FROM_SERVER>(cursor, position)
    }

    async fn hydrate_async(self, _: &Cursor, _: &PositionState) -> Self::State {
        unreachable!("bug: the page has no lazy routes")
    }

    fn into_owned(self) -> Self::Owned {
        Eager(self.0.into_owned())
    }
}
