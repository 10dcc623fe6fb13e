//! What was read from a paste or a traffic file, as a report.

use crate::{Action, Diagnosis, Edit, Fill, ImportError, Imported, Question, Traffic};
use model::Inputs;
use model::render::{Badge, Block, Item, Report, Tone};

use model::words::{count, duration, number};

pub fn imported(imported: &Imported, site: &str) -> Report {
    let mut report = Report::default();
    imported.diagnosis.iter().for_each(|found| report.append(diagnosis(found, site)));
    imported.traffic.iter().for_each(|found| report.append(traffic(found)));
    add_fills(&mut report, &imported.fills(), site);
    report
}

fn diagnosis(diagnosis: &Diagnosis, site: &str) -> Report {
    let mut report = Report::default();
    let worst = diagnosis.findings.first().map(|finding| finding.severity.into());
    report.add(Block::Lead(worst.unwrap_or(READ), diagnosis.headline.clone()));
    report.add_findings(&diagnosis.findings);
    if !diagnosis.next.is_empty() {
        report.add(Block::Heading(2, "Next".to_owned()));
    }
    for step in &diagnosis.next {
        report.add(Block::Paragraph(step.text.clone()));
        if let Some(link) = &step.link {
            report.add(Block::Link { label: "The drill", url: format!("{site}{link}") });
        }
        if let Some(code) = step.command.clone() {
            report.add(Block::Code { language: "text".to_owned(), code });
        }
    }
    let readings = diagnosis.understood.iter().map(|reading| {
        let title = format!("Line {}, {}", count(reading.line as u64), reading.what);
        Item::titled(&title, &reading.detail)
    });
    report.add_list(2, "Understood", Block::Bullets(readings.collect()));
    add_remarks(&mut report, &diagnosis.notes, &diagnosis.questions);
    report
}

fn traffic(traffic: &Traffic) -> Report {
    let mut report = Report::default();
    report.add(Block::Lead(READ, traffic.headline.clone()));
    report.add(Block::Code { language: "text".to_owned(), code: sparkline(&traffic.rates) });
    let (peak, span) = (number(traffic.peak_rps), duration(traffic.span_s));
    report.add(Block::Aside(format!("From 0 to {peak} requests a second, over {span}.")));
    add_remarks(&mut report, &traffic.notes, &traffic.questions);
    report
}

/// The ways to settle an ambiguity that stopped the reading. Empty if there is none.
pub fn question(error: &ImportError) -> Report {
    let mut report = Report::default();
    error.question.iter().for_each(|question| add_question(&mut report, question));
    report
}

fn add_remarks(report: &mut Report, notes: &[String], questions: &[Question]) {
    let notes = notes.iter().map(|note| Item::plain(note));
    report.add_list(2, "Notes", Block::Bullets(notes.collect()));
    if !questions.is_empty() {
        report.add(Block::Heading(2, "Other ways to read it".to_owned()));
    }
    questions.iter().for_each(|question| add_question(report, question));
}

fn add_fills(report: &mut Report, fills: &[Fill], site: &str) {
    if fills.is_empty() {
        return;
    }
    let edits = Fill::edits(fills, &Inputs::default(), None);
    let item = |Edit { key, action, reason }: &Edit| {
        let Action::Set(value) = action else { return None };
        // A whole series would bury the rest, and the link has it.
        Some(Item::titled(&format!("{key}={}", model::words::excerpt(value)), reason))
    };
    report.add_list(2, "For the scenario", Block::Bullets(edits.iter().filter_map(item).collect()));
    let url = format!("{site}{}", Fill::link(fills));
    report.add(Block::Link { label: "Open this link, or give it to pooltune plan", url });
}

fn add_question(report: &mut Report, question: &Question) {
    report.add(Block::Paragraph(question.text.clone()));
    let answers = question.answers.iter().map(|answer| {
        let is_chosen = question.chosen.as_ref() == Some(&answer.value);
        let text = format!("{}{}", answer.label, if is_chosen { " (used here)" } else { "" });
        Item::titled(&format!("--{} {}", question.option, answer.value), &text)
    });
    report.add(Block::Bullets(answers.collect()));
}

const READ: Badge = Badge("read", Tone::Neutral);

/// Each bar is the highest rate of its stretch, so the peak always shows.
fn sparkline(rates: &[f64]) -> String {
    const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    const WIDTH: usize = 72;
    let highest = |rates: &[f64]| rates.iter().copied().fold(0.0, f64::max);
    let peak = highest(rates);
    let stretches = rates.chunks(rates.len().div_ceil(WIDTH).max(1));
    stretches.map(|stretch| BARS[(highest(stretch) / peak * 7.0).round() as usize]).collect()
}
