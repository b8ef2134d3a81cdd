use super::*;

fn letter(id: &str, from: &str, headers: &str, body: &str) -> String {
    format!(
        "From: {from}@example.org\nMessage-ID: <{id}@x>\nDate: Wed, 4 Mar 2026 09:30:00 +0100\nSubject: Rates\n{headers}\n\n{body}\n"
    )
}

fn mbox(letters: &[String]) -> String {
    letters.iter().map(|letter| format!("From x Wed Mar  4 09:30:00 2026\n{letter}\n")).collect()
}

#[test]
fn a_quotation_goes_with_its_original_whichever_arrives_first() {
    let original = letter("1", "ana", "To: bo@example.org", "The zircon rate is ten.");
    let reply = letter("2", "bo", "To: LI@example.org\nIn-Reply-To: <1@x>", "See below.\n\n> The zircon rate is ten.");
    for order in [[&original, &reply], [&reply, &original]] {
        let importer = Importer::new("Maildir");
        for (number, letter) in order.iter().enumerate() {
            importer.write(&format!(".Sent/cur/177{number}.M1.host:2,S"), letter);
            importer.import("", &["--readers", "everyone"]);
        }
        assert_eq!(importer.audience("mail:1@x"), ["ana", "bo"]);
        assert_eq!(importer.audience("mail:2@x/quoted"), ["bo", "li"]);
        assert_eq!(importer.source(LI, "mail:2@x")["text"], "See below.");
        assert!(importer.source(LI, "mail:2@x/quoted")["author"].is_null());

        importer.revoke(&["mail:1@x"]);
        assert!(importer.audience("mail:2@x/quoted").is_empty());
        assert_eq!(importer.audience("mail:2@x"), ["bo", "li"]);
    }
}

#[test]
fn one_mail_in_two_mailboxes_is_one_source_and_a_reused_id_gains_nothing() {
    let importer = Importer::new("mail");
    importer.write("ana.mbox", mbox(&[letter("1", "ana", "To: x@other.example\nBcc: li@example.org", "Ten.")]));
    importer.write("x.mbox", mbox(&[letter("1", "ana", "To: x@other.example", "Ten.")]).replace('\n', "\r\n"));
    importer.write("bo.mbox", mbox(&[letter("1", "ana", "To: bo@example.org", "Other words.")]));
    assert_eq!(importer.import("ana.mbox", &[])["unmatched"], json!(["user:x@other.example"]));
    assert_eq!(changes(&importer.import("x.mbox", &[])), 0);
    assert_eq!(changes(&importer.import("bo.mbox", &[])), 1);
    assert_eq!(importer.audience("mail:1@x"), ["ana", "li"]);
    assert_eq!(importer.source(ANA, "mail:1@x")["text"], "Ten.");

    importer.write("x.mbox", "");
    importer.import("x.mbox", &["--complete", "--yes"]);
    assert_eq!(importer.audience("mail:1@x"), ["ana", "li"], "it is still in Ana's mailbox");
}

#[test]
fn an_address_that_an_admin_gives_to_someone_brings_them_its_mail() {
    let importer = Importer::new("mail");
    importer.write("a.EML", format!("\u{FEFF}{}", letter("1", "ana", "To: robert@example.org", "Ten.")));
    importer.import("", &[]);
    importer.principals(json!([{ "id": "user:robert@example.org", "aliases": [] }, { "id": "user:bo", "aliases": ["robert@example.org"] }]));
    importer.import("", &[]);
    assert_eq!(importer.audience("mail:1@x"), ["ana", "bo"]);
    assert_eq!(importer.import("", &[])["files_read"], 0);
}

#[test]
fn a_mailbox_syncs_by_the_mail() {
    let importer = Importer::new("mail");
    let mut letters: Vec<_> =
        (0..30).map(|n| letter(&n.to_string(), "ana", "List-Id: <news>", &format!("Issue {n}."))).collect();
    importer.write("news.mbox", mbox(&letters));
    assert_eq!(changes(&importer.import("news.mbox", &["--readers", "user:bo"])), 30);
    assert_eq!(importer.import("news.mbox", &["--readers", "user:bo"])["files_read"], 0);

    letters[7] = letter("new", "ana", "List-Id: <news>", "Stop press.");
    importer.write("news.mbox", mbox(&letters));
    assert_eq!(changes(&importer.import("news.mbox", &["--readers", "user:bo"])), 1);
    assert_eq!(importer.audience("mail:7@x"), ["ana", "bo"]);
    let complete = importer.import("news.mbox", &["--readers", "user:li", "--complete"]);
    assert_eq!(complete["removal"]["examples"], json!(["mail:7@x"]));
    assert_eq!((importer.audience("mail:7@x"), importer.audience("mail:8@x")), (vec![], vec!["ana", "li"]));
}

#[test]
fn a_complete_sync_does_not_read_a_mailbox_that_is_unchanged() {
    let importer = Importer::new("mail");
    let letters: Vec<_> = (0..9).map(|n| letter(&n.to_string(), "ana", "To: bo@example.org", "Ten.")).collect();
    let sync = || importer.import("bo.mbox", &["--complete"]);
    importer.write("bo.mbox", mbox(&letters));
    importer.import("bo.mbox", &[]);
    let again = sync();
    assert_eq!((&again["files_read"], changes(&again)), (&json!(0), 0));

    importer.write("bo.mbox", mbox(&letters[1..]));
    importer.import("bo.mbox", &[]);
    assert_eq!(sync()["removal"]["examples"], json!(["mail:0@x"]));
}

#[test]
fn a_mail_that_would_take_hours_fails_alone() {
    let importer = Importer::new("mail");
    let attributes: String = (0..1_000_000).map(|n| format!("a{n}\n")).collect();
    let attachments = "--b\nContent-Disposition: attachment; filename=a.txt\n\nTen.\n".repeat(2_001);
    let letters = [
        letter("1", "ana", "To: bo@example.org\nContent-Type: text/html", &format!("<p {attributes}>Ten.")),
        letter("2", "ana", "To: bo@example.org\nContent-Type: multipart/mixed; boundary=b", &attachments),
        letter("3", "ana", "To: bo@example.org", "Ten."),
    ];
    importer.write("bo.mbox", mbox(&letters));
    let report = importer.refused("bo.mbox", &[]);
    assert!(
        mentions(&report, "takes too long") && mentions(&report, "2000 parts") && changes(&report) == 1,
        "{report}"
    );
}

#[test]
fn a_mail_whose_enclosure_runs_into_the_next_part_costs_no_other() {
    let enclosures = "--b\nContent-Type: message/rfc822\n\nEarlier.\n--b\nContent-Type: message/rfc822\n\nFrom: li@example.org\n\nOld.\n--b--";
    let broken = letter("1", "ana", "To: bo@example.org\nContent-Type: multipart/mixed; boundary=b", enclosures);
    let importer = Importer::new("mail");
    importer.write("in.mbox", mbox(&[broken, letter("2", "ana", "To: bo@example.org", "The rate is ten.")]));
    // In a debug build the library panics on the first.
    importer.try_import("in.mbox", &[]);
    assert_eq!(importer.audience("mail:2@x"), ["ana", "bo"]);
    assert!(!importer.audience("mail:1@x").contains(&"li"));
}

#[test]
fn a_draft_reaches_nobody_until_it_is_sent_and_a_trashed_mail_goes() {
    let importer = Importer::new("Maildir");
    importer.write("cur/1.M1.host:2,D", letter("1", "ana", "To: bo@example.org", "The zircon rate is ten."));
    assert_eq!(importer.import("", &ALL)["skipped"]["drafts"], 1);
    assert!(importer.audience("mail:1@x").is_empty());

    importer.rename("cur/1.M1.host:2,D", "cur/1.M1.host:2,S");
    importer.import("", &ALL);
    assert_eq!(importer.audience("mail:1@x"), ["ana", "bo"]);
    importer.rename("cur/1.M1.host:2,S", "cur/1.M1.host:2,ST");
    assert_eq!(importer.import("", &["--complete", "--yes"])["skipped"]["mails in the trash"], 1);
    assert!(importer.audience("mail:1@x").is_empty());
}
