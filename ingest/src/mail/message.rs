//! One mail as sources: what its writer said, what they quoted, and what they attached.

use std::collections::HashSet;
use std::sync::LazyLock;

use chrono::{DateTime, SubsecRound, Utc};
use mail_parser::{HeaderName, HeaderValue, Message, MessageParser, MessagePart, MimeHeaders, PartType};
use regex::bytes::Regex;
use stemma_graph::{NewSource, SourceKind, Time};

use super::{addresses, filing, quotation};
use crate::document::html;
use crate::listing::extension;
use crate::protocol::{Item, Person, Put};
use crate::rules::{Grant, sorted};
use crate::{DocumentKind, Fault, Parser, limits, pattern, text};

/// A long thread's `References` are cut to the root and the latest, as mail programs cut them.
const MOST_ANCESTORS: usize = 100;
/// Mails attached to mails.
const MOST_ENCLOSURES: usize = 16;

static PARSER: LazyLock<MessageParser> = LazyLock::new(MessageParser::default);
static PART_HEADER: LazyLock<Regex> = pattern!(r"(?im-u)^content-type:");
/// An attachment need not state its type.
static ATTACHMENT_HEADER: LazyLock<Regex> = pattern!(r"(?im-u)^content-disposition:");

/// What the import adds to a mail's own headers.
pub(super) struct Setting<'a> {
    /// For a mail that names no recipient.
    pub grant: Option<&'a Grant>,
    pub collection: &'a str,
    /// Of the file that holds it.
    pub path: &'a str,
    /// For a mail that has no readable date.
    pub filed_at: DateTime<Utc>,
}

#[derive(Default)]
pub(super) struct Mail {
    pub item: Option<Item>,
    pub people: Vec<Person>,
    /// Attachments that should have been read, and why they were not.
    pub unread: Vec<(String, String)>,
    pub passed_over: usize,
    pub lacks_readers: bool,
    /// The kind of mail that it is, if that kind is left out.
    pub unpublished: Option<&'static str>,
}

pub(super) fn read(raw: &[u8], setting: &Setting, parser: &mut Parser) -> Result<Mail, Fault> {
    if [&PART_HEADER, &ATTACHMENT_HEADER].iter().any(|header| header.find_iter(raw).nth(limits::MAIL_PARTS).is_some()) {
        return Err(Fault::malformed(format!("it has more than {} parts", limits::MAIL_PARTS)));
    }
    let headers = [HeaderName::From, HeaderName::To, HeaderName::Subject, HeaderName::MessageId];
    let message = PARSER.parse(raw).filter(|message| headers.into_iter().any(|name| message.header(name).is_some()));
    let message = message.ok_or_else(|| Fault::malformed("not a mail: it has no From, To, Subject or Message-ID"))?;

    if let unpublished @ Some(_) = filing::unpublished(&message, setting.path) {
        return Ok(Mail { unpublished, ..Mail::default() });
    }
    let mut mail = Mail { people: addresses::people(message.from().into_iter()), ..Mail::default() };
    if mail.people.is_empty() {
        mail.people.extend(message.header_raw(HeaderName::From).and_then(addresses::disguised));
    }
    let author = mail.people.first().and_then(|sender| sender.aliases.first().cloned());
    let recipients = || message.all_to().chain(message.all_cc()).chain(message.all_bcc());
    // The first was added by the last server, and names the mailbox. Later ones may be a list's, or the sender's own.
    let delivery = message.headers_raw().find(|(name, _)| name.eq_ignore_ascii_case("Delivered-To"));
    let owner = delivery.and_then(|(_, value)| addresses::person_in(value));
    // `undisclosed-recipients:;`, or a recipient whose address cannot be read, still makes the mail private.
    let addressed = recipients().next().is_some() || owner.is_some();
    mail.people.extend(addresses::people(recipients()).into_iter().chain(owner));
    let mut readers: Vec<String> = mail.people.iter().flat_map(|person| person.aliases.clone()).collect();
    readers.extend(setting.grant.filter(|_| !addressed).into_iter().flat_map(|grant| grant.readers.clone()));
    mail.lacks_readers = !addressed && setting.grant.is_none();

    let body = quotation::split(&body(&message)?);
    let title = message.subject().map(text::label).filter(|subject| !subject.is_empty());
    let id = message_id(&message).unwrap_or_else(|| {
        let header = |name| message.header_raw(name).map(text::one_line);
        let identity = serde_json::json!([author, header(HeaderName::Date), title, body.own, body.quoted]);
        format!("mail:{}", &blake3::hash(identity.to_string().as_bytes()).to_hex()[..32])
    });
    let (ancestors, sent_at) = (ancestors(&message), sent_at(&message));
    let words = Some(body.own).filter(|own| !own.is_empty()).or(title.clone()).unwrap_or_default();
    let collection = setting.grant.and_then(|grant| grant.collection.as_deref()).unwrap_or(setting.collection);
    let own = NewSource {
        title,
        author,
        collection: Some(collection.to_owned()),
        thread: Some(ancestors.first().unwrap_or(&id).clone()),
        ..NewSource::new(
            id,
            words,
            sorted(readers),
            sent_at.unwrap_or(setting.filed_at.trunc_subsecs(0).fixed_offset()),
        )
    };
    let mut parts = Parts { of: &own, parser, mail: &mut mail, sources: Vec::new(), ids: HashSet::new() };
    if !body.quoted.is_empty() {
        parts.quote("quoted", body.quoted, originals(ancestors, body.reaches_back));
    }
    parts.attach(&message, &[], 0);
    let parts = parts.sources;
    if !(own.text.is_empty() && parts.is_empty()) {
        mail.item =
            Some(Item::Mail { message: Box::new(Put { undated: sent_at.is_none(), ..own.into() }), parts, addressed });
    }
    Ok(mail)
}

fn source_id(message_id: &str) -> Option<String> {
    Some(text::label(message_id.trim().trim_matches(['<', '>'])))
        .filter(|id| !id.is_empty())
        .map(|id| format!("mail:{id}"))
}

fn message_id(message: &Message) -> Option<String> {
    source_id(message.message_id()?)
}

/// The mails before this one in its thread, from the root to the one that it answers.
fn ancestors(message: &Message) -> Vec<String> {
    let ids = |header: &HeaderValue| -> Vec<String> {
        header.as_text_list().unwrap_or_default().iter().filter_map(|id| source_id(id)).collect()
    };
    let (mut ancestors, answered) = (ids(message.references()), ids(message.in_reply_to()));
    // Thunderbird and Exchange name a forwarded mail in a header of their own.
    let forwarded = message.header_raw("X-Forwarded-Message-Id").and_then(source_id);
    for id in answered.into_iter().chain(forwarded).take(MOST_ANCESTORS) {
        if !ancestors.contains(&id) {
            ancestors.push(id);
        }
    }
    if ancestors.len() > MOST_ANCESTORS {
        ancestors.drain(1..=ancestors.len() - MOST_ANCESTORS);
    }
    ancestors
}

/// Where a quotation's words may be from. The answered mail's own quotation leads on to mails that are not named here.
fn originals(mut ancestors: Vec<String>, reaches_back: bool) -> Vec<String> {
    let Some(answered) = ancestors.pop() else { return ancestors };
    if reaches_back { [ancestors, vec![format!("{answered}/quoted"), answered]].concat() } else { vec![answered] }
}

/// With the sender's offset, from which "tomorrow" is counted.
fn sent_at(message: &Message) -> Option<Time> {
    let received = message.received_all().filter_map(|hop| hop.date);
    let mut dates = message.date().copied().into_iter().chain(received).filter(mail_parser::DateTime::is_valid);
    dates.find_map(|date| DateTime::parse_from_rfc3339(&date.to_rfc3339()).ok())
}

fn body(message: &Message) -> Result<String, Fault> {
    let words = |part: &MessagePart| match &part.body {
        PartType::Html(page) => Some(html::render(page).map(|page| page.text)),
        PartType::Text(words) => {
            let is = |name, value: &str| {
                part.content_type()
                    .and_then(|kind| kind.attribute(name))
                    .is_some_and(|is| is.eq_ignore_ascii_case(value))
            };
            Some(Ok(if is("format", "flowed") {
                quotation::unflowed(words, is("delsp", "yes"))
            } else {
                words.to_string()
            }))
        }
        _ => None,
    };
    let plain = text::tidy(&message.text_bodies().filter_map(words).collect::<Result<Vec<_>, _>>()?.join("\n\n"));
    // Some programs send an empty plain alternative.
    if !plain.is_empty() {
        return Ok(plain);
    }
    Ok(message.html_bodies().filter_map(words).collect::<Result<Vec<_>, _>>()?.join("\n\n"))
}

/// The sources that come with a mail. They have its readers, and go when it is revoked.
struct Parts<'a> {
    of: &'a NewSource,
    parser: &'a mut Parser,
    mail: &'a mut Mail,
    sources: Vec<NewSource>,
    ids: HashSet<String>,
}

impl Parts<'_> {
    fn part(&mut self, name: &str, text: String) -> NewSource {
        let plain = format!("{}/{name}", self.of.id);
        let numbered = (2_u32..).map(|ordinal| format!("{plain}~{ordinal}"));
        let id = std::iter::once(plain.clone()).chain(numbered).find(|id| self.ids.insert(id.clone()));
        NewSource {
            collection: self.of.collection.clone(),
            title: self.of.title.clone(),
            tethered_to: vec![self.of.id.clone()],
            ..NewSource::new(id.unwrap_or_default(), text, self.of.readers.clone(), self.of.occurred_at)
        }
    }

    /// A quotation has no author: whoever passes words on has not said them.
    fn quote(&mut self, name: &str, words: String, originals: Vec<String>) {
        let mut source = self.part(name, words);
        source.tethered_to.extend(originals);
        self.sources.push(source);
    }

    /// `originals` are the enclosed mails that `message` is, or is inside.
    fn attach(&mut self, message: &Message, originals: &[String], depth: usize) {
        for attachment in message.attachments() {
            let name = text::label(attachment.attachment_name().unwrap_or("attachment"));
            let filed = (extension(&name) == "eml").then(|| PARSER.parse(attachment.contents())).flatten();
            match (attachment.message().or(filed.as_ref()), kind(attachment, &name)) {
                (Some(_), _) if depth >= MOST_ENCLOSURES => {
                    self.mail.unread.push((name, format!("mails are enclosed more than {MOST_ENCLOSURES} deep")));
                }
                (Some(enclosed), _) => {
                    let originals: Vec<String> = originals.iter().cloned().chain(message_id(enclosed)).collect();
                    let words = body(enclosed).unwrap_or_else(|fault| {
                        self.mail.unread.push((name, fault.to_string()));
                        String::new()
                    });
                    if !words.is_empty() {
                        let quotes = !quotation::split(&words).quoted.is_empty();
                        let earlier = if quotes { ancestors(enclosed) } else { Vec::new() };
                        self.quote("forwarded", words, [&originals[..], &earlier].concat());
                    }
                    self.attach(enclosed, &originals, depth + 1);
                }
                (None, Some(kind)) => self.attach_document(attachment, kind, name, originals),
                (None, None) => self.mail.passed_over += usize::from(attachment.attachment_name().is_some()),
            }
        }
    }

    fn attach_document(&mut self, attachment: &MessagePart, kind: DocumentKind, name: String, originals: &[String]) {
        let read = match &attachment.body {
            // Already decoded, so whatever charset the page declares no longer holds.
            PartType::Html(page) => html::render(page),
            _ => self.parser.parse(kind, attachment.contents()),
        };
        match read {
            Err(fault) => self.mail.unread.push((name, fault.to_string())),
            Ok(document) if document.text.is_empty() => self.mail.unread.push((name, "it has no text".into())),
            Ok(document) => {
                let mut source = NewSource { kind: SourceKind::Document, ..self.part(&name, document.text) };
                // Cited rather than tethered, so that lineage leads from the attachment to its mail.
                source.derived_from.sources = std::mem::replace(&mut source.tethered_to, originals.to_vec());
                source.author = self.of.author.clone().filter(|_| originals.is_empty());
                source.title = Some(name);
                self.sources.push(source);
            }
        }
    }
}

fn kind(attachment: &MessagePart, name: &str) -> Option<DocumentKind> {
    let subtype = || attachment.content_type()?.subtype().map(str::to_lowercase);
    let by_type = || match subtype()?.as_str() {
        "pdf" => Some(DocumentKind::Pdf),
        "plain" if !name.contains('.') => Some(DocumentKind::Text),
        "html" => Some(DocumentKind::Html),
        office if office.ends_with("wordprocessingml.document") => Some(DocumentKind::Docx),
        office if office.ends_with("presentationml.presentation") => Some(DocumentKind::Pptx),
        _ => None,
    };
    DocumentKind::of_extension(&extension(name)).or_else(by_type)
}

#[cfg(test)]
mod tests;
