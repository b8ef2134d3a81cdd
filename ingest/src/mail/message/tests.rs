use super::*;
use crate::samples::scrambles;

fn mail(raw: impl AsRef<[u8]>) -> Result<Mail, Fault> {
    let grant = Grant { readers: vec!["group:list".into()], ..Grant::default() };
    let setting =
        Setting { grant: Some(&grant), collection: "inbox", path: "inbox.mbox", filed_at: DateTime::default() };
    read(raw.as_ref(), &setting, &mut Parser::default())
}

fn sources(raw: impl AsRef<[u8]>) -> (NewSource, Vec<NewSource>) {
    match mail(raw).unwrap().item.unwrap() {
        Item::Mail { message, parts, .. } => (message.source, parts),
        other => panic!("{other:?}"),
    }
}

#[test]
fn readers_are_the_sender_and_the_recipients() {
    let (own, _) = sources(
        "From: Ana <ANA@example.org>\nTo: bo@example.org, everyone\nCc: crew: li@example.org;\nBcc: x@example.org y@example.org\n\
         Message-ID: <1@example.org>\nDate: Wed, 4 Mar 2026 09:30:00 +0800\nSubject: Rates\n\nTen.",
    );
    assert_eq!(own.readers, ["ana", "bo", "li", "x", "y"].map(|name| format!("{name}@example.org")));
    assert_eq!((own.id.as_str(), own.author.as_deref()), ("mail:1@example.org", Some("ana@example.org")));
    assert_eq!(own.occurred_at.to_rfc3339(), "2026-03-04T09:30:00+08:00");
}

#[test]
fn the_operators_readers_apply_only_where_no_recipient_is_named() {
    let (listed, _) = sources("From: ana at example.org (Ana)\nSubject: Hello\n\nHi.");
    assert_eq!(listed.readers, ["ana@example.org", "group:list"]);
    let (garbled, _) = sources("From: ana@example.org\nTo: Bo <bo>\n\nHi.");
    assert_eq!(garbled.readers, ["ana@example.org"]);
    for blind in ["To: undisclosed-recipients:;", "To: Undisclosed recipients: ;", "To: <undisclosed-recipients:;>"] {
        assert_eq!(sources(format!("From: ana@example.org\n{blind}\n\nHi.")).0.readers, ["ana@example.org"], "{blind}");
    }
}

#[test]
fn a_mail_is_read_by_the_mailbox_that_it_was_delivered_to() {
    let (own, _) = sources("Delivered-To: Bo@example.org\nDelivered-To: all@example.org\nFrom: ana@example.org\n\nHi.");
    assert_eq!(own.readers, ["ana@example.org", "bo@example.org"]);
}

#[test]
fn charsets_and_html_bodies_are_read() {
    let head = "From: a@x\nSubject: =?GB2312?B?sta/4g==?=\nContent-Type: text/html; charset=gb2312\n\n";
    let (own, parts) = sources([head.as_bytes(), b"<p>\xB2\xD6\xBF\xE2</p><blockquote>Where?</blockquote>"].concat());
    assert_eq!((own.title.as_deref(), own.text.as_str()), (Some("仓库"), "仓库"));
    assert_eq!(parts[0].text, "Where?");
}

#[test]
fn an_unreadable_date_gives_way_to_the_time_of_delivery() {
    let (own, _) = sources("Received: by x; Wed, 4 Mar 2026 09:30:00 +0000\nFrom: a@x\nDate: Pn, 4 Foo 2026\n\nHi.");
    assert_eq!(Some(own.occurred_at.to_utc()), text::time("2026-03-04T09:30:00Z"));
}

#[test]
fn a_quotation_is_tethered_to_the_mails_that_it_can_be_from() {
    let head = "From: a@x\nMessage-ID: <3@x>\nReferences: <1@x> <2@x>\nIn-Reply-To: <2@x>\n\n";
    let (own, parts) = sources(format!("{head}Yes.\n> Is it?"));
    assert_eq!((own.text.as_str(), own.thread.as_deref()), ("Yes.", Some("mail:1@x")));
    assert_eq!((parts[0].id.as_str(), &parts[0].author), ("mail:3@x/quoted", &None));
    assert_eq!(parts[0].tethered_to, ["mail:3@x", "mail:2@x"]);
    let (_, parts) = sources(format!("{head}Yes.\n> Is it?\n>> It is."));
    assert_eq!(parts[0].tethered_to, ["mail:3@x", "mail:1@x", "mail:2@x/quoted", "mail:2@x"]);
}

#[test]
fn attachments_and_enclosed_mails_are_sources_of_their_own() {
    let file = |name: &str, words: &str| format!("--b\nContent-Disposition: attachment; filename={name}\n\n{words}\n");
    let raw = format!(
        "From: a@x\nTo: b@x\nMessage-ID: <1@x>\nContent-Type: multipart/mixed; boundary=b\n\n--b\n\nSee these.\n{}{}{}{}\
         --b\nContent-Type: message/rfc822\n\nFrom: c@x\nMessage-ID: <0@x>\n\nEarlier words.\n--b--\n",
        file("a.md", "One."),
        file("a.md", "Two."),
        file("b.pdf", "no pdf"),
        file("c.png", "dots"),
    );
    let (_, parts) = sources(&raw);
    let found: Vec<_> = parts.iter().map(|part| (part.id.as_str(), part.text.as_str())).collect();
    assert_eq!(
        found,
        [("mail:1@x/a.md", "One."), ("mail:1@x/a.md~2", "Two."), ("mail:1@x/forwarded", "Earlier words.")]
    );
    assert_eq!(parts[0].derived_from.sources, ["mail:1@x"]);
    assert_eq!(parts[2].tethered_to, ["mail:1@x", "mail:0@x"]);
    assert!(parts.iter().all(|part| part.readers == ["a@x", "b@x"]));
    let mail = mail(&raw).unwrap();
    assert_eq!((mail.unread[0].0.as_str(), mail.passed_over), ("b.pdf", 1));
}

#[test]
fn what_is_no_mail_or_nests_without_end_is_refused() {
    assert!(mail("Just some words.").is_err());
    let nested = "From: a@x\nContent-Type: message/rfc822\n\n".repeat(limits::MAIL_PARTS + 1);
    assert!(mail(nested).err().unwrap().to_string().contains("parts"));
}

#[test]
fn no_header_names_a_reader_that_is_not_an_address() {
    let pieces = ["everyone", "group:hr", "user:a@x", "b@x", "<", ">", ", ", " ", "\"", ":", ";", "(", ")", "é"];
    for header in scrambles(&pieces, 300) {
        let (own, _) = sources(format!("From: a@x\nTo: c@x\nCc: {header}\n\nHi."));
        assert!(own.readers.iter().all(|reader| reader.contains('@') && !reader.contains(':')), "{header}");
    }
}
