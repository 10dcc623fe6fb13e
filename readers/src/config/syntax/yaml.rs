//! YAML and JSON, with anchors, merge keys and documents, and through the tags of a template.

use std::collections::{HashMap, HashSet};

use saphyr_parser::{Event, Parser, ScalarStyle};

use crate::config::tree::{Node, Shape};

const MOST_DEPTH: usize = 64;
/// Counted with aliases expanded, since a few lines of them can stand for billions.
const MOST_NODES: usize = 1_000_000;
/// The parser holds all of a list in brackets before it gives the first item.
const MOST_COMMAS: usize = 200_000;
const TAG_MARK: &str = "TEMPLATE_TAG_";

#[derive(Default)]
pub struct Parsed {
    pub documents: Vec<Node>,
    /// Lines inside a template's `if` or loop.
    pub conditional_lines: Vec<usize>,
    /// The first tag of a Helm or Jinja template, if the text is YAML only without those.
    pub unrendered: Option<usize>,
}

/// The error is the line at fault.
pub fn parse(text: &str, first_line: usize) -> Result<Parsed, usize> {
    const ERB: [&str; 2] = ["<%", "%>"];
    if text.bytes().filter(|c| *c == b',').count() > MOST_COMMAS {
        return Err(first_line);
    }
    // Rendered manifests hold `{{` too, inside the strings of alerts and dashboards.
    parse_template(text, first_line, &[ERB]).or_else(|line| {
        let at = text.find("{{").or(text.find("{%")).ok_or(line)?;
        let parsed = parse_template(text, first_line, &[ERB, ["{{", "}}"], ["{%", "%}"]]);
        let unrendered = Some(first_line + text[..at].matches('\n').count());
        Ok(Parsed { unrendered, ..parsed.unwrap_or_default() })
    })
}

/// Takes the tags out, parses what is left, and puts them back into its scalars.
fn parse_template(text: &str, first_line: usize, marks: &[[&str; 2]]) -> Result<Parsed, usize> {
    let (mut masked, mut tags, mut parsed) = (String::new(), Vec::new(), Parsed::default());
    let (mut depth, mut unclosed) = (0_usize, None);
    for (number, mut line) in (first_line..).zip(text.lines()) {
        if let Some(closer) = unclosed {
            unclosed = Some(closer).filter(|closer| !line.contains(closer));
            line = "";
        }
        let (start, mut has_text, was_inside) = (masked.len(), false, depth > 0);
        let is_comment = line.trim_start().starts_with('#');
        let marks = if is_comment || line.len() > 2000 { &[] } else { marks };
        while let Some((at, closer)) =
            marks.iter().filter_map(|[opener, closer]| Some((line.find(opener)?, *closer))).min()
        {
            let end = line[at..].find(closer).map(|end| at + end + closer.len());
            unclosed = Some(closer).filter(|_| end.is_none());
            let (tag, rest) = line[at..].split_at(end.unwrap_or(line.len()) - at);
            match tag.split(|c: char| !c.is_alphabetic()).find(|word| !word.is_empty()) {
                Some("if" | "unless" | "case" | "range" | "with" | "for" | "define") => depth += 1,
                Some("end" | "endif" | "endfor") => depth = depth.saturating_sub(1),
                _ => {}
            }
            has_text |= !line[..at].trim().is_empty();
            masked += &format!("{}{TAG_MARK}{}_", &line[..at], tags.len());
            tags.push(tag);
            line = rest;
        }
        if !has_text && line.trim().is_empty() {
            masked.truncate(start);
        }
        masked.extend([line, "\n"]);
        parsed.conditional_lines.extend((was_inside || depth > 0).then_some(number));
    }
    Ok(Parsed { documents: documents(&masked, first_line, &tags)?, ..parsed })
}

fn restore(scalar: &str, tags: &[&str]) -> String {
    let mut parts = scalar.split(TAG_MARK);
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let tag = part
            .split_once('_')
            .and_then(|(index, rest)| Some([*tags.get(index.parse::<usize>().ok()?)?, rest]));
        text.extend(tag.unwrap_or([TAG_MARK, part]));
    }
    text
}

/// A list or map whose end is still to come.
struct Open {
    line: usize,
    anchor: usize,
    /// CloudFormation's `!Ref x` is short for `{Ref: x}`.
    function: Option<String>,
    children: Vec<Node>,
    nodes_before: usize,
    height: usize,
}

fn documents(text: &str, first_line: usize, tags: &[&str]) -> Result<Vec<Node>, usize> {
    let (mut documents, mut stack) = (Vec::new(), Vec::<Open>::new());
    let (mut anchors, mut nodes) = (HashMap::<usize, (Node, usize, usize)>::new(), 0);
    for event in Parser::new_from_str(text) {
        let (event, span) = event.map_err(|error| first_line + error.marker().line().max(1) - 1)?;
        let line = first_line + span.start.line() - 1;
        let open = |anchor, tag: Option<&saphyr_parser::Tag>| {
            let function = tag.filter(|tag| tag.handle == "!").map(|tag| tag.suffix.clone());
            Open { line, anchor, function, children: Vec::new(), nodes_before: nodes, height: 0 }
        };
        let (mut node, done) = match event {
            Event::SequenceStart(anchor, tag) | Event::MappingStart(anchor, tag) => {
                stack.push(open(anchor, tag.as_deref()));
                if stack.len() > MOST_DEPTH {
                    return Err(line);
                }
                continue;
            }
            Event::SequenceEnd | Event::MappingEnd => {
                let mut done = stack.pop().ok_or(line)?;
                let children = std::mem::take(&mut done.children);
                let is_list = event == Event::SequenceEnd;
                (
                    if is_list {
                        Node::of_items(done.line, children)
                    } else {
                        map(done.line, children)?
                    },
                    done,
                )
            }
            Event::Scalar(text, style, anchor, tag) => {
                let (done, text) = (open(anchor, tag.as_deref()), restore(&text, tags));
                // What an alias repeats is long text as well as many nodes.
                nodes += text.len() / 64;
                let shape = if style == ScalarStyle::Literal { Shape::Block } else { Shape::Text };
                (Node::new(line, shape(text.into())), done)
            }
            Event::Alias(anchor) => {
                let (node, size, height) = anchors.get(&anchor).ok_or(line)?;
                let done = Open { height: *height, ..open(0, None) };
                nodes += size;
                (Node { is_anchored: false, ..node.clone() }, done)
            }
            _ => continue,
        };
        nodes += 1;
        if nodes > MOST_NODES || done.height > MOST_DEPTH {
            return Err(line);
        }
        if let Some(function) = done.function {
            node = Node::of_fields(done.line, [(function, node)]);
        }
        if done.anchor > 0 {
            node.is_anchored = true;
            anchors.insert(done.anchor, (node.clone(), nodes - done.nodes_before, done.height));
        }
        match stack.last_mut() {
            Some(parent) => {
                parent.height = parent.height.max(done.height + 1);
                parent.children.push(node);
            }
            None => documents.push(node),
        }
    }
    Ok(documents)
}

/// A map's own keys win over those that it merges in, and earlier merges over later.
fn map(line: usize, keys_and_values: Vec<Node>) -> Result<Node, usize> {
    let (mut fields, mut merged) = (Vec::new(), Vec::new());
    for [key, value] in keys_and_values.as_chunks().0 {
        match (&key.shape, &value.shape) {
            (Shape::Map(_) | Shape::List(_), _) => return Err(key.line),
            _ if key.text() == "<<" => merged.extend(value.items().iter().flat_map(Node::fields)),
            (_, Shape::Block(_)) => {
                fields.push((key.text().to_owned(), Node { line: key.line, ..value.clone() }))
            }
            _ => fields.push((key.text().to_owned(), value.clone())),
        }
    }
    if !merged.is_empty() {
        let mut seen: HashSet<_> = fields.iter().map(|(key, _)| key.clone()).collect();
        fields.extend(merged.into_iter().filter(|(key, _)| seen.insert(key.clone())).cloned());
    }
    Ok(Node::of_fields(line, fields))
}
