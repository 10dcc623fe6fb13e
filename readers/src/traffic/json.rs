//! Series in the JSON of monitoring APIs, found by their shape at any depth.

use serde_json::{Map, Value};

use super::cell::Cell;
use super::units::Unit;
use super::{
    Given, MAX_SERIES, MAX_VALUES, Point, READABLE, Series, grid::Grid, short_lowercase, table,
};
use crate::ImportError;
use crate::input::{Remarks, at_most};
use crate::stamp::{Stamp, epoch};
use model::Seconds;
use model::words::counted;

type Object = Map<String, Value>;

/// Where an object may say what its series is.
const NAME_KEYS: [&str; 6] = ["label", "expression", "metric", "target", "name", "query"];

/// Where the JSON begins, after any command or code fence, if the text is JSON.
pub fn start(text: &str) -> Option<usize> {
    let line_starts = std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1));
    line_starts.take(12).find(|start| {
        let mut marks = text[*start..].trim_start().chars().filter(|c| !c.is_whitespace());
        matches!(
            (marks.next(), marks.next()),
            (Some('{'), Some('"' | '}')) | (Some('['), Some('[' | '{' | ']'))
        )
    })
}

pub fn read(
    text: &str,
    start: usize,
    given: &Given,
    remarks: &mut Remarks,
) -> Result<Vec<Series>, ImportError> {
    let json = text[start..].trim_end().trim_end_matches('`');
    let documents =
        serde_json::Deserializer::from_str(json).into_iter().collect::<Result<Vec<Value>, _>>();
    let documents = documents.map_err(|error| {
        let line = error.line() + text[..start].matches('\n').count();
        let fault = if error.is_eof() { "ends early" } else { "is not valid" };
        ImportError::new(format!(
            "line {line}, column {}: the JSON {fault}; save the whole response unchanged",
            error.column()
        ))
    })?;
    check_status(&documents, remarks)?;
    let mut search = Search { given, remarks, series: Vec::new(), values: 0, skipped: 0 };
    search.array(&documents, "", "")?;
    let Search { series, skipped, .. } = search;
    if series.is_empty() {
        return Err(ImportError::new(format!(
            "this JSON has no series of times and values; check that the query matches something. Otherwise, {READABLE}"
        )));
    }
    if skipped > 0 {
        remarks.note(format!(
            "Left out {} with no number, such as NaN or null.",
            counted(skipped, "point")
        ));
    }
    Ok(series)
}

fn check_status(documents: &[Value], remarks: &mut Remarks) -> Result<(), ImportError> {
    let Some(last) = documents.last() else { return Ok(()) };
    if last["status"] == "error" {
        return Err(ImportError::new(
            "this response reports that its query failed; correct the query and export again",
        ));
    }
    if last["data"]["resultType"] == "vector" || last["data"]["resultType"] == "scalar" {
        return Err(ImportError::new(
            "this is an instant query, which holds one moment; use /api/v1/query_range",
        ));
    }
    let results = last["MetricDataResults"].as_array().into_iter().flatten();
    let is_partial =
        results.filter_map(|result| result["StatusCode"].as_str()).any(|code| code != "Complete");
    if is_partial || last["NextToken"].is_string() || last["warnings"][0].is_string() {
        remarks
            .note("The response says that it may be incomplete, so the real peak may be missing.");
    }
    Ok(())
}

struct Search<'a> {
    given: &'a Given,
    remarks: &'a mut Remarks,
    series: Vec<Series>,
    values: usize,
    skipped: u64,
}

/// An object's field, whatever its letter case.
fn field<'a>(object: &'a Object, keys: &[&str]) -> Option<&'a Value> {
    keys.iter()
        .find_map(|key| object.iter().find(|(own, _)| own.eq_ignore_ascii_case(key)))
        .map(|(_, value)| value)
}

impl Search<'_> {
    fn visit(&mut self, value: &Value, key: &str, name: &str) -> Result<(), ImportError> {
        match value {
            Value::Object(object) => self.object(object, name),
            Value::Array(items) => self.array(items, key, name),
            _ => Ok(()),
        }
    }

    fn object(&mut self, object: &Object, outer_name: &str) -> Result<(), ImportError> {
        let own_name = field(object, &NAME_KEYS).map(describe).filter(|name| !name.is_empty());
        let name = own_name.as_deref().unwrap_or(outer_name);
        let list = |keys| field(object, keys).and_then(Value::as_array);
        if let Some((times, values)) = list(&["timestamps", "times"]).zip(list(&["values"])) {
            // CloudWatch names no statistic, but traffic is nearly always fetched as a Sum.
            let unit = object.contains_key("Timestamps").then_some(Unit::Step);
            return self.columns(times, values, unit, &|_| name.to_owned());
        }
        let frame =
            object.get("data").and_then(|data| data["values"].as_array()).zip(object.get("schema"));
        if let Some((columns, schema)) = frame
            && let [Value::Array(times), values @ ..] = &columns[..]
        {
            return self.columns(times, values, None, &|index| {
                describe(&schema["fields"][index + 1]["name"])
            });
        }
        object.iter().try_for_each(|(key, value)| self.visit(value, key, name))
    }

    /// One list of times, with a list of values or with a list of such lists.
    fn columns(
        &mut self,
        times: &[Value],
        values: &[Value],
        unit: Option<Unit>,
        name: &dyn Fn(usize) -> String,
    ) -> Result<(), ImportError> {
        let nested: Vec<_> =
            values.iter().filter_map(|column| Some(&column.as_array()?[..])).collect();
        for (index, column) in
            if nested.is_empty() { vec![values] } else { nested }.into_iter().enumerate()
        {
            if column.len() != times.len() {
                let (times, values) =
                    (counted(times.len() as u64, "time"), counted(column.len() as u64, "value"));
                return Err(ImportError::new(format!(
                    "a series has {times} but {values}; save the whole response unchanged"
                )));
            }
            self.add(&name(index), unit, times.iter().zip(column))?;
        }
        Ok(())
    }

    fn array(&mut self, items: &[Value], key: &str, name: &str) -> Result<(), ImportError> {
        let Some(first) = items.first() else { return Ok(()) };
        // Graphite's `datapoints` have the value first.
        let (time, value) = if key == "datapoints" { (1, 0) } else { (0, 1) };
        if first.as_array().is_some_and(|pair| pair.len() == 2 && moment(&pair[time]).is_some()) {
            return self.add(name, None, items.iter().map(|pair| (&pair[time], &pair[value])));
        }
        if first["interval"]["endTime"].is_string() {
            let counts = first["value"].get("int64Value").is_some();
            let kind = if counts { "int64Value" } else { "doubleValue" };
            let points =
                items.iter().map(|point| (&point["interval"]["endTime"], &point["value"][kind]));
            return self.add("", counts.then_some(Unit::Step), points);
        }
        match first.as_object().filter(|record| is_record(record)) {
            Some(record) => self.records(record, items, name),
            None => items.iter().try_for_each(|item| self.visit(item, key, name)),
        }
    }

    /// Objects that each hold a time and its values are a table by another spelling.
    fn records(&mut self, first: &Object, items: &[Value], name: &str) -> Result<(), ImportError> {
        let is_statistics = first.contains_key("Timestamp") && first.contains_key("Unit");
        if is_statistics
            && !first.contains_key("Sum")
            && !first.contains_key("SampleCount")
            && first["Unit"] == "Count"
        {
            self.remarks.note("These are not Sum statistics. For a count of requests, CloudWatch's other statistics do not measure traffic.");
        }
        let mut grid = Grid::default();
        grid.push(1, first.keys().map(String::as_str))?;
        for (index, item) in items.iter().enumerate() {
            let cells: Vec<_> = first.keys().map(|key| cell(&item[key])).collect();
            self.count(cells.len())?;
            grid.push(index + 1, cells.iter().map(String::as_str))?;
        }
        let given = Given { decimal: Some(super::Decimal::Point), ..*self.given };
        let found = table::read(&grid, &given, self.remarks).map_err(|error| ImportError {
            message: error.message.replacen("line ", "record ", 1),
            ..error
        })?;
        let unit = Unit::of_name(name);
        self.series.extend(
            found.into_iter().map(|series| Series { unit: series.unit.or(unit), ..series }),
        );
        Ok(())
    }

    fn add<'v>(
        &mut self,
        name: &str,
        unit: Option<Unit>,
        pairs: impl Iterator<Item = (&'v Value, &'v Value)>,
    ) -> Result<(), ImportError> {
        let mut points = Vec::new();
        for (index, (time, value)) in pairs.enumerate() {
            self.count(1)?;
            let place = || format!("series {}, point {}", self.series.len() + 1, index + 1);
            let time = moment(time).ok_or_else(|| {
                ImportError::new(format!("{}: expected a Unix time or an ISO 8601 time", place()))
            })?;
            match number(value) {
                Some(value) if value.is_finite() => points.push(Point { time, value }),
                None if !value.is_null()
                    && value.as_str().is_none_or(|text| Cell::parse(text) == Cell::Text) =>
                {
                    return Err(ImportError::new(format!("{}: expected a number", place())));
                }
                _ => self.skipped += 1,
            }
        }
        if !points.is_empty() {
            let unit = Unit::of_name(name).or(unit);
            self.series.push(Series {
                name: name.to_owned(),
                unit,
                is_other_quantity: false,
                points,
            });
        }
        Ok(())
    }

    fn count(&mut self, values: usize) -> Result<(), ImportError> {
        self.values += values;
        at_most(MAX_SERIES, self.series.len(), "series")?;
        at_most(MAX_VALUES, self.values, "values")
    }
}

fn is_record(object: &Object) -> bool {
    let is_flat = object.values().all(|value| !value.is_array() && !value.is_object());
    is_flat && object.len() > 1 && object.values().any(|value| moment(value).is_some())
}

fn cell(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Number(number) => number.to_string(),
        _ => String::new(),
    }
}

/// A name, or the metric's name among Prometheus's labels.
fn describe(value: &Value) -> String {
    let text = value
        .as_str()
        .or(value["__name__"].as_str())
        .or(value["value"].as_str())
        .unwrap_or_default();
    short_lowercase(text)
}

fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.trim().parse().ok())
}

fn moment(value: &Value) -> Option<Seconds> {
    number(value).and_then(epoch).or_else(|| {
        let stamp = Stamp::parse(value.as_str()?)?;
        stamp.day_first.filter(|_| stamp.has_date && stamp.day_first == stamp.month_first)
    })
}
