//! A parsed document, whatever its format, in which every value knows its line.

use std::rc::Rc;

use crate::names::squashed;

/// Clones are cheap, so a YAML alias costs no more than its name.
#[derive(Clone)]
pub struct Node {
    pub line: usize,
    pub shape: Shape,
    /// It has a YAML anchor, so it may be there only for others to inherit.
    pub is_anchored: bool,
}

#[derive(Clone)]
pub enum Shape {
    Text(Rc<str>),
    /// Text whose lines are the file's, from the line after the node's own.
    Block(Rc<str>),
    List(Rc<[Node]>),
    Map(Rc<[(String, Node)]>),
}

impl Node {
    pub fn new(line: usize, shape: Shape) -> Self {
        Self { line, shape, is_anchored: false }
    }

    pub fn of_text(line: usize, text: &str) -> Self {
        Self::new(line, Shape::Text(text.into()))
    }

    pub fn of_fields(line: usize, fields: impl IntoIterator<Item = (String, Node)>) -> Self {
        Self::new(line, Shape::Map(fields.into_iter().collect()))
    }

    pub fn of_items(line: usize, items: impl IntoIterator<Item = Node>) -> Self {
        Self::new(line, Shape::List(items.into_iter().collect()))
    }

    /// Empty unless it is a scalar.
    pub fn text(&self) -> &str {
        match &self.shape {
            Shape::Text(text) | Shape::Block(text) => text,
            _ => "",
        }
    }

    pub fn fields(&self) -> &[(String, Node)] {
        if let Shape::Map(fields) = &self.shape { fields } else { &[] }
    }

    /// A list's items; anything else is a list of itself.
    pub fn items(&self) -> &[Node] {
        if let Shape::List(items) = &self.shape { items } else { std::slice::from_ref(self) }
    }

    /// Everything at a dotted path, through any lists. Terraform's `max_capacity` is CloudFormation's
    /// `MaxCapacity`, so case and underscores do not count. Spaces separate alternative paths.
    pub fn all(&self, paths: &str) -> Vec<&Node> {
        let follow = |path: &str| {
            path.split('.').map(squashed).fold(vec![self], |nodes, step| {
                let fields = nodes.into_iter().flat_map(Node::fields);
                let is_step = |key: &str| {
                    let letters = key.bytes().filter(u8::is_ascii_alphanumeric);
                    letters.map(|c| c.to_ascii_lowercase()).eq(step.bytes())
                };
                fields.filter(|(key, _)| is_step(key)).flat_map(|(_, node)| node.items()).collect()
            })
        };
        paths.split(' ').flat_map(follow).collect()
    }

    pub fn get(&self, paths: &str) -> Option<&Node> {
        self.all(paths).pop()
    }

    pub fn text_at(&self, paths: &str) -> &str {
        self.get(paths).map_or("", Node::text)
    }

    /// The field with exactly this name, which the user chose.
    pub fn field(&self, name: &str) -> Option<&Node> {
        self.fields().iter().rfind(|(key, _)| key == name).map(|(_, node)| node)
    }

    /// A copy in which `replace` has had its say on each node, outermost first.
    pub fn rewritten(&self, replace: &dyn Fn(&Node) -> Option<Node>) -> Node {
        replace(self).unwrap_or_else(|| match &self.shape {
            Shape::List(items) => {
                Node::of_items(self.line, items.iter().map(|item| item.rewritten(replace)))
            }
            Shape::Map(fields) => Node::of_fields(
                self.line,
                fields.iter().map(|(key, node)| (key.clone(), node.rewritten(replace))),
            ),
            _ => self.clone(),
        })
    }
}
