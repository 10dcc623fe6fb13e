//! Answers as documents: one structure, written out as Markdown or for a terminal.
//!
//! Wherever `site` appears, it is the page's address without a query, and makes links absolute.

mod brief;
mod comparison;
mod markdown;
mod plan;
mod terminal;

use crate::plan::Plan;
use crate::plan::{Finding, Severity};

pub use plan::Snippets;

/// The whole answer, for a runbook.
pub fn markdown(plan: &Plan, site: &str) -> String {
    Report::of_plan(plan, site, Snippets::All).to_markdown()
}

/// Its text is plain: each formatter escapes what its medium would act on.
#[derive(Debug, Default)]
pub struct Report {
    blocks: Vec<Block>,
}

#[derive(Debug)]
pub enum Block {
    /// From level 1.
    Heading(usize, String),
    /// The sentence that matters most.
    Lead(Badge, String),
    Paragraph(String),
    /// Of less weight than a paragraph.
    Aside(String),
    Bullets(Vec<Item>),
    Ranking(Vec<Item>),
    /// Rows under column headings. The first cell of a row names it.
    Table(Vec<String>, Vec<Vec<String>>),
    Settings(Vec<crate::plan::Advice>),
    Code {
        language: String,
        code: String,
    },
    Link {
        label: &'static str,
        url: String,
    },
}

#[derive(Debug, Default)]
pub struct Item {
    pub badge: Option<Badge>,
    pub title: Option<String>,
    pub text: String,
    pub url: Option<String>,
}

/// A word that says how things stand; colour only repeats it.
#[derive(Clone, Copy, Debug)]
pub struct Badge(pub &'static str, pub Tone);

#[derive(Clone, Copy, Debug)]
pub enum Tone {
    Good,
    Caution,
    Bad,
    Neutral,
}

impl Report {
    pub fn add(&mut self, block: Block) {
        self.blocks.push(block);
    }

    pub fn append(&mut self, other: Self) {
        self.blocks.extend(other.blocks);
    }

    /// Leaves out a list with nothing in it, heading and all.
    pub fn add_list(&mut self, level: usize, heading: &str, list: Block) {
        if !matches!(&list, Block::Bullets(items) | Block::Ranking(items) if items.is_empty()) {
            self.add(Block::Heading(level, heading.to_owned()));
            self.add(list);
        }
    }

    pub fn add_findings(&mut self, findings: &[Finding]) {
        let items = findings.iter().map(|finding| Item {
            badge: Some(finding.severity.into()),
            title: Some(match &finding.service {
                Some(service) => format!("{} in {service}", finding.code),
                None => finding.code.clone(),
            }),
            text: finding.message.clone(),
            url: None,
        });
        self.add_list(2, "Findings", Block::Bullets(items.collect()));
    }
}

impl Item {
    pub fn plain(text: &str) -> Self {
        Self { text: text.to_owned(), ..Self::default() }
    }

    pub fn titled(title: &str, text: &str) -> Self {
        Self { title: Some(title.to_owned()), ..Self::plain(text) }
    }
}

impl From<Severity> for Badge {
    fn from(severity: Severity) -> Self {
        let tone = match severity {
            Severity::Error => Tone::Bad,
            Severity::Warning => Tone::Caution,
            Severity::Note => Tone::Neutral,
        };
        Self(severity.name(), tone)
    }
}

/// Without the controls that move a cursor, end a line or reverse the text after them.
fn printable(text: &str) -> String {
    let is_control =
        |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.replace(|c| c != '\t' && is_control(c), " ")
}
