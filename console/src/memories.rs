//! How a memory is shown wherever it is listed.

use maud::{Markup, html};
use stemma_graph::{Citation, SourceKind, Status};
use stemma_knowledge::{Memory, MemoryKind};
use stemma_service::Call;
use stemma_service::console::{Excerpt, Excerpts};

use super::assets::icon;
use super::link::Link;
use super::text;
use super::visit::{Result, Visit};
use super::widgets::{self, Tone};

/// A few lines. The memory's own page has the rest.
const MOST_CHARS: usize = 420;
const MOST_DIGEST_LINES: usize = 5;
const MOST_ENTITIES: usize = 4;

pub fn tone(status: Status) -> Tone {
    match status {
        Status::Verified => Tone::Good,
        Status::Stated => Tone::Info,
        Status::Speculative => Tone::Warning,
        Status::Disputed | Status::Refuted => Tone::Bad,
    }
}

pub fn status(status: Status) -> Markup {
    widgets::badge(tone(status), &text::word(&status))
}

/// A fact's status, or else what kind of memory it is.
pub fn standing(memory: &Memory) -> Markup {
    html! {
        (memory.status.map_or_else(|| widgets::badge(Tone::Plain, &text::word(&memory.kind)), status))
        @if memory.archived && memory.status != Some(Status::Refuted) {
            " " (widgets::badge(Tone::Plain, "superseded"))
        }
    }
}

/// A summary or pattern is a title and then lines, in which `[^1]` is a footnote.
pub fn digest(words: &str, most_lines: usize) -> (&str, Markup) {
    let mut lines = words.lines().filter(|line| !line.is_empty());
    let title = lines.next().unwrap_or_default().trim_start_matches(['#', ' ']);
    let line = |line: &str| {
        let line = line.strip_prefix("- ").unwrap_or(line);
        text::prose(line.rsplit_once("[^").filter(|_| line.ends_with(']')).map_or(line, |(words, _)| words))
    };
    let shown: Vec<Markup> = lines.by_ref().take(most_lines).map(line).collect();
    let more = lines.count();
    (
        title,
        html! { ul.lines { @for line in shown { li { (line) } } @if more > 0 { li.quiet { "and " (more) " more" } } } },
    )
}

/// Renders some memories of one reader, whose excerpts and entity names it fetches in one read.
pub struct MemoryRenderer<'a> {
    visit: &'a Visit,
    call: &'a Call,
    excerpts: Excerpts,
}

impl<'a> MemoryRenderer<'a> {
    pub fn new(visit: &'a Visit, call: &'a Call, memories: &[&Memory], entities: &[&str]) -> Result<Self> {
        let citations: Vec<&Citation> = memories.iter().filter_map(|memory| memory.citations.first()).collect();
        Self::citing(visit, call, memories, &citations, entities)
    }

    /// As [`Self::new`], which places only each memory's first citation.
    pub fn citing(
        visit: &'a Visit,
        call: &'a Call,
        memories: &[&Memory],
        citations: &[&Citation],
        entities: &[&str],
    ) -> Result<Self> {
        let mentioned = memories.iter().flat_map(|memory| &memory.entities).map(String::as_str);
        let entities: Vec<&str> = mentioned.chain(entities.iter().copied()).collect();
        Ok(Self { visit, call, excerpts: visit.service.excerpts(call, citations, &entities)? })
    }

    /// The memories as a list, for the reader that is viewed as.
    pub fn list(visit: &'a Visit, memories: &[Memory]) -> Result<Markup> {
        let renderer = Self::new(visit, &visit.call, &Vec::from_iter(memories), &[])?;
        Ok(html! { .card.rows { @for memory in memories { (renderer.row(memory, html! {})) } } })
    }

    fn about(&self, page: &str, id: &str) -> Link {
        self.visit.about(page, id).read_by(&self.call.who)
    }

    pub fn entity_name<'s>(&'s self, id: &'s str) -> &'s str {
        self.excerpts.entity_name(id)
    }

    pub fn entity(&self, id: &str) -> Markup {
        html! {
            a.entity href=(self.about("/entity", id)) title=(id) {
                (icon("entity")) (text::prose(self.entity_name(id)))
            }
        }
    }

    /// `extra` goes last, such as buttons that act on it.
    pub fn row(&self, memory: &Memory, extra: Markup) -> Markup {
        let link = self.about("/memory", &memory.id);
        html! {
            article.memory.archived[memory.archived] {
                @if matches!(memory.kind, MemoryKind::Summary | MemoryKind::Pattern) {
                    @let (title, lines) = digest(&memory.text, MOST_DIGEST_LINES);
                    a.words href=(link) { strong { (text::prose(title)) } }
                    (lines)
                } @else {
                    (self.statement(memory, link))
                }
                .meta {
                    span { (standing(memory)) }
                    @if let Some(qualifier) = &memory.qualifier { q title="Qualifier" { (text::prose(qualifier)) } }
                    @if let Some(speaker) = &memory.speaker { (self.visit.person(speaker)) }
                    (text::day(&memory.occurred_at))
                    (self.origin(memory))
                    @for entity in memory.entities.iter().take(MOST_ENTITIES) { (self.entity(entity)) }
                }
                (extra)
            }
        }
    }

    /// A fact's words, and its quote among the words around that. Nothing is said twice.
    fn statement(&self, memory: &Memory, link: Link) -> Markup {
        let words = text::prose(&text::clipped(&memory.text, MOST_CHARS));
        let cited = memory.citations.first().filter(|_| memory.kind == MemoryKind::Fact);
        // An event's text, such as "Nightly export", names a record and is not its words.
        let placed = cited.and_then(|cited| Some((cited, self.excerpts.excerpt(cited)?)));
        match placed.filter(|(_, excerpt)| excerpt.kind != SourceKind::Event) {
            Some((cited, _)) if cited.quote != memory.text => {
                html! { a.words href=(link) { (words) } (self.quotation(cited)) }
            }
            Some((_, Excerpt { before, after, .. })) if !before.is_empty() || !after.is_empty() => html! {
                p.words.quiet dir="auto" lang=[text::language(&memory.text)] {
                    (before) a.words href=(link) { mark { (words) } } (after)
                }
            },
            _ => html! { a.words href=(link) { (words) } },
        }
    }

    /// The cited words, marked among those around them.
    pub fn quotation(&self, cited: &Citation) -> Markup {
        let (before, after) =
            self.excerpts.excerpt(cited).map_or(("", ""), |it| (it.before.as_str(), it.after.as_str()));
        html! {
            blockquote dir="auto" lang=[text::language(&cited.quote)] {
                (before) mark { (text::clipped(&cited.quote, MOST_CHARS)) } (after)
            }
        }
    }

    /// A link to the quoted words in their source.
    pub fn source(&self, memory: &Memory, cited: &Citation) -> Markup {
        let collection = self.excerpts.excerpt(cited).and_then(|excerpt| excerpt.collection.as_ref());
        let name = cited.title.as_ref().or(collection).unwrap_or(&cited.source);
        html! {
            a href=(self.about("/source", &cited.source).with("cited_by", &memory.id)) title=(cited.source) {
                (icon("source")) (text::prose(&text::clipped(name, 48)))
                @if let Some(heading) = cited.heading.as_ref().filter(|heading| *heading != name) {
                    " › " (text::prose(&text::clipped(heading, 32)))
                }
            }
        }
    }

    fn origin(&self, memory: &Memory) -> Markup {
        match (memory.citations.first(), memory.sources.first()) {
            _ if memory.source_count > 1 => {
                html! {
                    a href=(self.about("/memory", &memory.id)) { (icon("source")) (memory.source_count) " sources" }
                }
            }
            (Some(cited), _) => self.source(memory, cited),
            (None, Some(id)) => {
                html! { a href=(self.about("/source", id)) { (icon("source")) (text::clipped(id, 48)) } }
            }
            (None, None) => html! {},
        }
    }
}
