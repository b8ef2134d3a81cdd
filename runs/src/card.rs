//! The five cards that stand for a run in a chat, and their renderings.

use serde::Serialize;
use serde_json::{Value, json};
use utoipa::ToSchema;

use crate::{
    Approval, ArtifactReport, ArtifactStatus, BudgetLine, DecisionReport, Finding, Name, RunReport, RunStatus,
};

/// A card is read at a glance. The run itself has the rest.
const MOST_LINES: usize = 8;
const MOST_LINE_CHARS: usize = 300;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum CardKind {
    Goal,
    Progress,
    Artifact,
    DecisionNeeded,
    FinalResult,
}

/// All its text is plain, never markup.
#[derive(Debug, Serialize, ToSchema)]
pub struct Card {
    pub kind: CardKind,
    pub run: Name,
    pub title: String,
    pub sections: Vec<CardSection>,
    /// The payload with which to grant or refuse what the card asks.
    pub approval: Option<Approval>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct CardSection {
    pub heading: &'static str,
    pub lines: Vec<String>,
}

impl RunReport {
    /// The goal, the progress, a card for each artifact and each pending decision, and the result once there is one.
    pub fn cards(&self) -> Vec<Card> {
        let contract = &self.contract;
        let goal = self.card(CardKind::Goal, &contract.goal);
        let goal = (goal
            .with("Contract", [format!("version {}, owned by {}", contract.version, self.summary.audience.owner)]))
        .with_all("Constraints", self.security_constraints.iter().chain(&contract.constraints))
        .with("Scopes", &contract.scopes)
        .with("Allowed actions", &contract.allowed_actions)
        .with_all("Forbidden actions", &contract.forbidden_actions);
        let step = self.steps.first().map_or("No step has started", |step| &step.summary);
        let progress = (self.card(CardKind::Progress, step))
            .with("Earlier steps", self.steps.iter().skip(1).map(|step| &step.summary))
            .with("Confirmed", self.found(Some(Finding::Confirm)))
            .with("Not confirmed", self.found(None))
            .with("Ruled out", self.found(Some(Finding::Refute)))
            .with("Waiting for a decision", self.pending_decisions.iter().map(|decision| &decision.request.summary));
        let mut cards = vec![goal.with("Cost", self.cost()), progress.with("Cost", self.cost())];
        cards.extend(self.artifacts.iter().map(|artifact| self.artifact_card(artifact)));
        cards.extend(self.pending_decisions.iter().map(|decision| self.decision_card(decision)));
        cards.extend((self.summary.status != RunStatus::Open).then(|| self.result_card()));
        cards
    }

    fn card(&self, kind: CardKind, title: &str) -> Card {
        Card { kind, run: self.summary.id.clone(), title: clipped(title), sections: Vec::new(), approval: None }
    }

    fn found(&self, verdict: Option<Finding>) -> impl Iterator<Item = &String> {
        self.hypotheses
            .iter()
            .filter(move |hypothesis| hypothesis.verdict == verdict)
            .map(|hypothesis| &hypothesis.text)
    }

    fn cost(&self) -> impl Iterator<Item = String> {
        self.budgets.iter().filter_map(|BudgetLine { meter, used, limit }| match limit {
            Some(limit) => Some(format!("{}: {used} of {limit}", meter.label())),
            None => (*used != Default::default()).then(|| format!("{}: {used}", meter.label())),
        })
    }

    fn artifact_card(&self, report: &ArtifactReport) -> Card {
        let artifact = &report.artifact;
        (self.card(CardKind::Artifact, &report.headline()))
            .with("Description", [&artifact.text])
            .with("Reference", [&artifact.reference])
            .with("Hash", [&artifact.hash])
            .with("Step", &artifact.step)
            .with("Approved by", &report.approved_by)
            .with("Refused by", &report.refused_by)
            .with("Still needs", report.missing_roles.iter().filter(|_| report.status == ArtifactStatus::InReview))
    }

    fn decision_card(&self, report: &DecisionReport) -> Card {
        let (request, extends) = (&report.request, report.extends.iter());
        // Nobody should approve what they were shown only the start of.
        let whole = (clipped(&request.summary) != request.summary).then_some(&request.summary);
        let card = (self.card(CardKind::DecisionNeeded, &request.summary))
            .with_all("In full", whole)
            .with("Requested by", [&request.actor])
            .with("Hash", &report.artifact)
            .with("Why", [&report.reason])
            .with("Approving raises", extends.map(|(meter, limit)| format!("{} to {limit}", meter.label())))
            .with("Needs", &report.needs)
            .with("Who decides", &report.deciders)
            .with("Cost", self.cost());
        let (decision, artifact) = (report.decision.clone(), report.artifact.clone());
        Card { approval: Some(Approval { decision, artifact, text: String::new() }), ..card }
    }

    fn result_card(&self) -> Card {
        let plain = if self.summary.status == RunStatus::Completed { "completed" } else { "cancelled" };
        (self.card(CardKind::FinalResult, self.result.as_ref().map_or(plain, |result| &result.summary)))
            .with("Goal", [&self.contract.goal])
            .with("Confirmed", self.found(Some(Finding::Confirm)))
            .with("Not confirmed", self.found(None))
            .with("Artifacts", self.artifacts.iter().map(ArtifactReport::headline))
            .with("Cost", self.cost())
    }
}

impl ArtifactReport {
    pub fn headline(&self) -> String {
        let status = ["draft", "in review", "approved", "refused", "superseded"][self.status as usize];
        format!("{} {}, version {}, {status}", self.artifact.kind, self.artifact.name, self.version)
    }
}

fn clipped(text: &str) -> String {
    match text.char_indices().nth(MOST_LINE_CHARS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

impl Card {
    /// Adds the first few of `lines`, shortened.
    fn with(self, heading: &'static str, lines: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut lines: Vec<String> = lines.into_iter().map(|line| clipped(line.as_ref())).collect();
        if lines.len() > MOST_LINES {
            lines.truncate(MOST_LINES);
            lines.push("and more".into());
        }
        self.with_all(heading, lines)
    }

    /// Adds a section, unless it would be empty.
    fn with_all(mut self, heading: &'static str, lines: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let lines = lines.into_iter().map(|line| line.as_ref().to_owned());
        let lines: Vec<String> = lines.filter(|line| !line.is_empty()).collect();
        self.sections.extend((!lines.is_empty()).then_some(CardSection { heading, lines }));
        self
    }

    fn name(&self) -> &'static str {
        ["Goal", "Progress", "Artifact", "Decision needed", "Final result"][self.kind as usize]
    }

    /// CommonMark, in which no user's text can become a link, an image or markup.
    pub fn markdown(&self) -> String {
        let mut text = format!("### {}: {}\n", self.name(), escaped(&self.title));
        for CardSection { heading, lines } in &self.sections {
            text += &format!("\n**{heading}**\n\n");
            text.extend(lines.iter().map(|line| format!("- {}\n", escaped(line))));
        }
        text
    }

    /// An Adaptive Card 1.5. Users' text goes into text runs, the one element that does not read Markdown.
    pub fn adaptive(&self) -> Value {
        let plain = |text: &str, size: &str| {
            // Hosts expand `{{DATE(…)}}` even in a text run, but not across two.
            let runs = text.split_inclusive('{').map(|part| json!({"type": "TextRun", "text": part, "size": size}));
            json!({"type": "RichTextBlock", "spacing": "none", "inlines": runs.collect::<Vec<_>>()})
        };
        let label = |text: &str| json!({"type": "TextBlock", "text": text, "weight": "bolder", "wrap": true});
        let mut body = vec![label(self.name()), plain(&self.title, "large")];
        for section in &self.sections {
            body.push(label(section.heading));
            body.extend(section.lines.iter().map(|line| plain(line, "default")));
        }
        let choices = [("Approve", "APPROVAL_GRANTED"), ("Refuse", "APPROVAL_REFUSED")];
        let actions = self.approval.iter().flat_map(|payload| {
            choices.map(|(title, kind)| {
                json!({"type": "Action.Submit", "title": title, "data": {"run": self.run, "type": kind, "payload": payload}})
            })
        });
        json!({
            "type": "AdaptiveCard",
            "$schema": "http://adaptivecards.io/schemas/adaptive-card.json",
            "version": "1.5",
            "body": body,
            "actions": actions.collect::<Vec<_>>(),
        })
    }
}

/// CommonMark lets a backslash escape any ASCII punctuation. Marks that mean nothing where they stand are left alone,
/// so that the text also reads well unrendered.
fn escaped(text: &str) -> String {
    let line: Vec<char> = text.split_whitespace().collect::<Vec<_>>().join(" ").chars().collect();
    let mut out = String::new();
    for (n, &mark) in line.iter().enumerate() {
        let (before, next) = (&line[..n], line.get(n + 1).copied());
        let after_number =
            || next.is_none_or(|next| next == ' ') && !before.is_empty() && before.iter().all(char::is_ascii_digit);
        let special = match mark {
            '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '&' | '#' | '~' | '|' | '@' | '$' => true,
            '-' | '+' => n == 0,
            ':' => next == Some('/'),
            '.' => after_number() || before.ends_with(&['w'; 3]),
            ')' => after_number(),
            _ => false,
        };
        out.extend(special.then_some('\\').into_iter().chain([mark]));
    }
    out
}

#[cfg(test)]
mod tests {
    use pulldown_cmark::{Event, Options, Parser};

    use super::escaped;

    #[test]
    fn escaped_text_renders_as_itself() {
        for text in [
            "![x](http://a/b)",
            "1. one",
            "2) two",
            "- a",
            "+ b",
            "# c #",
            "<img src=x>",
            "`a` *b* _c_ ~~d~~",
            "&amp; \\",
        ] {
            let markdown = format!("- {}\n", escaped(text));
            let events: Vec<Event<'_>> =
                Parser::new_ext(&markdown, Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TABLES).collect();
            let texts =
                events.iter().filter_map(|event| if let Event::Text(text) = event { Some(&**text) } else { None });
            assert_eq!(texts.clone().collect::<String>(), text);
            assert_eq!(events.len() - texts.count(), 4, "only the list and its item: {events:?}");
        }
    }
}
