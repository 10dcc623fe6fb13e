//! Writes docs/fields.md from the table of fields.

use model::scenario::{Field, Group, Kind, Shown, Unset};

const INTRODUCTION: &str = "\
<!-- Generated from model/src/scenario/fields.rs: UPDATE_DOCS=1 cargo test -p pooltune reference -->
# Fields

A scenario is a list of `key=value` pairs, all optional. The same keys serve in a link
(`?max_connections=200`), as flags (`--max-connections 200`) and in [scenario files](api.md#scenario-files).

- A duration carries its unit: `800us`, `40ms`, `1.5s`, `30m`, `1h30m`.
- A number may have its thousands marked (`1,500`, `1.5k`). A decimal comma (`1,5`) is refused, as is a whole number
  written `1.000`. In a series, bare commas separate rates (`100,200,300`); a comma marks thousands only where
  something else separates them (`950, 1,200`).
- What the page shows in a box can be typed: `off` for a timer, `unlimited` for a cap, a choice's label. So can usual
  names, such as `HikariCP`, `postgresql`, `k8s` and `fargate`.
- `rps_per_pool` can stand in place of `rps`. It is multiplied by `replicas` and `processes`.
- With several services, each one's own keys carry its name: `web.replicas=4`. A key without a name applies to
  all of them. With `NAME.database`, `NAME.db_name` or `NAME.read_replicas`, a service has a database of its own, and
  its other Database keys describe that one. A service with no keys of its own is named by `NAME.v=1`.
- If any of today's settings is given, the others take the [library's defaults](libraries.md).
- `v` is the version of the keys' meaning and defaults. Absent means 1.
";

fn reference() -> String {
    let mut page = INTRODUCTION.to_owned();
    for group in Group::ALL {
        page += &format!("\n## {}\n\n", group.title());
        page += "| Key | Meaning, and where to find it | Accepts | Default |\n|---|---|---|---|\n";
        page.extend(group.fields().map(row));
    }
    page
}

fn row(field: &Field) -> String {
    let when = match field.shown {
        Shown::When(key, ids) => format!(" Only where `{key}` is {}.", code_list(ids)),
        _ => String::new(),
    };
    let accepts = match field.kind {
        Kind::Choice(choices) if !field.kind.accepted().contains("such as") => {
            code_list(&choices().iter().map(|choice| choice.id).collect::<Vec<_>>())
        }
        kind => kind.accepted().replace(" with its unit (40ms, 1.5s, 30m)", ""),
    };
    let default = match field.unset {
        Unset::Is(text) => format!("`{text}`"),
        _ => field.default_text().to_owned(),
    };
    let Field { key, label, help, .. } = field;
    format!("| `{key}` | **{label}.** {help}{when} | {accepts} | {default} |\n")
}

fn code_list(ids: &[&str]) -> String {
    match ids {
        [rest @ .., last] if !rest.is_empty() => format!("`{}` or `{last}`", rest.join("`, `")),
        _ => format!("`{}`", ids.concat()),
    }
}

#[test]
fn the_field_reference_is_current() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/fields.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, reference()).unwrap();
    }
    let is_current = std::fs::read_to_string(path).unwrap() == reference();
    assert!(is_current, "run: UPDATE_DOCS=1 cargo test -p pooltune reference");
}
