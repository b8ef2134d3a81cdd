//! HTML as text: pages, mail bodies and Teams messages.
//!
//! It follows html5ever's tokens and builds no tree, so time and memory are linear however deep the nesting.
//! But html5ever compares each attribute of a tag with all before it, so the time is watched too.

use std::cell::RefCell;
use std::sync::LazyLock;
use std::time::Instant;

use encoding_rs::{Encoding, UTF_8};
use html5ever::tendril::StrTendril;
use html5ever::tokenizer::states::RawKind;
use html5ever::tokenizer::{BufferQueue, Tag, TagKind, Token, TokenSink, TokenSinkResult, Tokenizer, TokenizerOpts};
use regex::bytes::Regex;

use super::{Document, Outline};
use crate::{Fault, limits, text};

/// How far the HTML standard looks for a declared charset.
const CHARSET_BYTES: usize = 1024;
/// Deeper quotations are marked as this deep, which keeps the text linear in the size of the page.
const QUOTE_MARKS: usize = 4;
/// How much is read between two looks at the clock. Most mail is shorter, and so never fails on a busy machine.
const STEP_BYTES: usize = 64 << 10;

static CHARSET: LazyLock<Regex> = crate::pattern!(r#"(?i-u)<meta[^>]+charset\s*=\s*["']?([\w-]+)"#);

pub(super) fn read(bytes: &[u8]) -> Result<Document, Fault> {
    let declared = CHARSET.captures(&bytes[..bytes.len().min(CHARSET_BYTES)]);
    let encoding = declared.and_then(|found| Encoding::for_label(&found[1])).map_or(UTF_8, Encoding::output_encoding);
    render(&text::decode_as(encoding, bytes)?)
}

pub(crate) fn render(html: &str) -> Result<Document, Fault> {
    let (input, started) = (BufferQueue::default(), Instant::now());
    let tokenizer = Tokenizer::new(Tokens::default(), TokenizerOpts::default());
    let mut done = 0;
    while done < html.len() {
        if done > 0 && started.elapsed() > limits::html_time(done) {
            return Err(Fault::malformed(
                "its HTML takes too long to read, as a tag with a great many attributes does",
            ));
        }
        let end = html.floor_char_boundary(done + STEP_BYTES);
        input.push_back(StrTendril::from_slice(&html[done..end]));
        // The sink never pauses the tokenizer, so one call takes all the input.
        let _ = tokenizer.feed(&input);
        done = end;
    }
    tokenizer.end();
    let mut page = tokenizer.sink.0.take();
    page.end_block();
    let title = text::filled(&page.title).or(page.outline.first_heading);
    Ok(Document { text: page.outline.text, title, ..page.about })
}

#[derive(Default)]
struct Tokens(RefCell<Page>);

impl TokenSink for Tokens {
    type Handle = ();

    fn process_token(&self, token: Token, _line: u64) -> TokenSinkResult<()> {
        let mut page = self.0.borrow_mut();
        match token {
            Token::CharacterTokens(characters) => page.characters(&characters),
            Token::TagToken(tag) => return page.tag(&tag).map_or(TokenSinkResult::Continue, TokenSinkResult::RawData),
            _ => {}
        }
        TokenSinkResult::Continue
    }
}

/// Where the characters of a raw-text element go.
#[derive(Clone, Copy)]
enum Raw {
    Title,
    Dropped,
}

#[derive(Default)]
struct Page {
    outline: Outline,
    about: Document,
    title: String,
    block: String,
    raw: Option<Raw>,
    heading: Option<usize>,
    /// What goes before the next word of the block: a list's dash, or the bar between cells.
    lead: &'static str,
    in_cell: bool,
    link: Option<String>,
    quotes: usize,
    preformatted: usize,
    /// Depth within elements that hold no prose, such as navigation.
    furniture: usize,
}

impl Page {
    fn characters(&mut self, characters: &str) {
        match self.raw {
            Some(Raw::Title) => self.title.push_str(characters),
            Some(Raw::Dropped) => {}
            None if self.furniture > 0 => {}
            None if self.preformatted > 0 => self.block.push_str(characters),
            None => characters.chars().for_each(|character| self.character(character)),
        }
    }

    fn character(&mut self, character: char) {
        if !character.is_whitespace() {
            self.block.push_str(std::mem::take(&mut self.lead));
            self.block.push(character);
        } else if self.lead.is_empty() && !self.block.ends_with([' ', '\n']) && !self.block.is_empty() {
            self.block.push(' ');
        }
    }

    fn tag(&mut self, tag: &Tag) -> Option<RawKind> {
        let opens = tag.kind == TagKind::StartTag;
        let attribute =
            |name: &str| tag.attrs.iter().find(|found| &*found.name.local == name).map(|found| &*found.value);
        let step = |depth: usize| if opens { depth + usize::from(!tag.self_closing) } else { depth.saturating_sub(1) };
        self.raw = None;
        match &*tag.name {
            "title" if opens && !tag.self_closing => {
                self.raw = Some(if self.title.is_empty() && self.furniture == 0 { Raw::Title } else { Raw::Dropped });
                return Some(RawKind::Rcdata);
            }
            name @ ("script" | "style" | "noembed" | "noframes" | "iframe") if opens && !tag.self_closing => {
                self.raw = Some(Raw::Dropped);
                return Some(if name == "script" { RawKind::ScriptData } else { RawKind::Rawtext });
            }
            "nav" | "template" | "svg" | "select" => self.furniture = step(self.furniture),
            // A menu that was never closed must not swallow the page.
            "main" | "article" => {
                self.end_block();
                self.furniture = 0;
            }
            "meta" => self.meta(attribute("name").or(attribute("property")), attribute("content")),
            "br" if self.in_cell || self.heading.is_some() => self.character(' '),
            "br" if self.block.trim_end_matches(' ').ends_with('\n') && self.preformatted == 0 => self.end_block(),
            "br" => self.block.push('\n'),
            // Teams writes an emoji as an element of its own.
            "emoji" | "customemoji" => self.characters(attribute("alt").unwrap_or_default()),
            "a" if opens => self.link = attribute("href").filter(|url| url.starts_with("http")).map(str::to_owned),
            "a" => self.end_link(),
            "td" | "th" => {
                self.in_cell = opens;
                if opens && !self.block.trim().is_empty() {
                    self.lead = if self.block.ends_with(' ') { "| " } else { " | " };
                }
            }
            "tr" | "table" => {
                self.end_block();
                self.in_cell = false;
            }
            "li" => {
                self.end_block();
                self.lead = if opens { "- " } else { "" };
            }
            "blockquote" => {
                self.end_block();
                self.quotes = step(self.quotes);
            }
            "pre" | "codeblock" => {
                self.end_block();
                self.preformatted = step(self.preformatted);
            }
            name @ ("h1" | "h2" | "h3" | "h4" | "h5" | "h6") => {
                self.end_block();
                self.heading = name[1..].parse().ok().filter(|_| opens);
            }
            // Mail is often laid out in one big cell, whose paragraphs must stay apart.
            "p" | "div" if self.in_cell && (!opens || !self.lead.is_empty()) => {}
            "p" | "div" | "hr" | "ul" | "ol" | "dl" | "dt" | "dd" | "section" | "header" | "footer" | "aside"
            | "figure" | "figcaption" | "caption" | "address" | "details" | "summary" | "center" => {
                self.end_block();
            }
            _ => {}
        }
        None
    }

    fn meta(&mut self, name: Option<&str>, content: Option<&str>) {
        let (Some(name), Some(content)) = (name, content) else { return };
        match name.to_ascii_lowercase().as_str() {
            "author" => self.about.author = text::filled(content),
            "date" | "dc.date" | "dcterms.date" | "article:published_time" => self.about.dated = text::time(content),
            _ => {}
        }
    }

    /// Keeps a link's address when it is short enough to be one that a person would pass on.
    fn end_link(&mut self) {
        const LONGEST: usize = 120;
        let Some(url) = self.link.take().filter(|url| url.len() <= LONGEST && self.heading.is_none()) else { return };
        let shown = self.block.trim_end().trim_end_matches('/');
        let address = url.split_once("://").map_or(url.as_str(), |(_, rest)| rest).trim_end_matches('/');
        if !shown.is_empty() && !shown.ends_with(address) {
            self.characters(&format!(" ({url})"));
        }
    }

    fn end_block(&mut self) {
        let block = std::mem::take(&mut self.block);
        if block.trim().is_empty() {
            return;
        }
        self.lead = "";
        if self.quotes > 0 {
            let marks = "> ".repeat(self.quotes.min(QUOTE_MARKS));
            let lines: Vec<String> = block.trim().lines().map(|line| format!("{marks}{}", line.trim())).collect();
            self.outline.block(&lines.join("\n"));
        } else if let Some(level) = self.heading {
            self.outline.heading(level, &block);
        } else {
            self.outline.paragraph(&block);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::samples::scrambles;

    #[test]
    fn a_page_keeps_its_prose_and_structure() {
        let page = render(
            "<title>Depot &amp; yard</title><meta name=date content=2026-03-04><style>p{}</style><nav>Home</nav>\
             <h2>Opening\nhours</h2><p>Gates open at <b>six</b>.<br>Ask <a href='https://example.org/desk'>the desk</a>\
             <script>if (a<b) x('<p>')</script><ul><li><p>Vans</p><li>Bikes</ul>\
             <table><tr><th>Day<th>Gate<tr><td><p>Mon</p></td> <td><p>4</p></td></table><blockquote>Said so.</blockquote># 1",
        ).unwrap();
        assert_eq!(
            page.text,
            "## Opening hours\n\nGates open at six.\nAsk the desk (https://example.org/desk)\n\n- Vans\n\n- Bikes\n\n\
             Day | Gate\n\nMon | 4\n\n> Said so.\n\n\\# 1"
        );
        assert_eq!(page.title.as_deref(), Some("Depot & yard"));
        assert_eq!(page.dated, text::time("2026-03-04"));
    }

    #[test]
    fn a_declared_charset_is_honoured() {
        assert_eq!(read(b"<meta charset=windows-1252><p>caf\xE9").unwrap().text, "café");
    }

    #[test]
    fn deep_nesting_costs_no_stack() {
        assert_eq!(render(&format!("{}deep", "<div><blockquote>".repeat(20_000))).unwrap().text, "> > > > deep");
    }

    #[test]
    fn a_step_may_end_anywhere() {
        let tail = "<p title='a b'>caf&eacute; 仓库</p><!-- c --><script>x</script><pre>a\r\nb";
        for shift in 0..tail.len() {
            let html = " ".repeat(STEP_BYTES - shift) + tail;
            assert_eq!(render(&html).unwrap().text, "café 仓库\n\na\nb", "{shift}");
        }
    }

    #[test]
    fn no_arrangement_of_tags_loses_a_word_or_shows_a_tag() {
        let pieces = [
            "word ",
            "word ",
            "<p>",
            "</p>",
            "<td>",
            "</td>",
            "<tr>",
            "<li>",
            "</li>",
            "<br>",
            "<h1>",
            "</h1>",
            "<pre>",
            "</pre>",
            "<blockquote>",
            "</blockquote>",
            "<a href=http://x>",
            "</a>",
            "<script>hidden</script>",
        ];
        for html in scrambles(&pieces, 500) {
            let text = render(&html).unwrap().text;
            assert_eq!(text.matches("word").count(), html.matches("word").count(), "{html}");
            assert!(!text.contains('<') && !text.contains("hidden"), "{html}");
        }
    }
}
