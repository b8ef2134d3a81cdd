//! Mail: `.eml` files, Maildirs and mbox files.

mod addresses;
mod filing;
mod mbox;
mod message;
mod quotation;

use std::panic::{AssertUnwindSafe, catch_unwind};

use chrono::{DateTime, Utc};

pub(crate) use self::addresses::{address, person_in};
use self::mbox::Mbox;
pub(crate) use self::mbox::{starts_as_mbox, starts_with_header};
use crate::listing::Entry;
use crate::protocol::Unit;
use crate::report::Verdict;
use crate::sync::{Halt, Run};
use crate::{Fault, limits, text};

/// A stretch of a mailbox ends after about one mail in this many, chosen by content, so that adding or removing a
/// mail moves no other stretch.
const STRETCH_MAILS: u8 = 64;
const STRETCH_BYTES: usize = 4 << 20;

pub(crate) fn import_file(run: &mut Run, entry: &Entry) -> Result<(), Halt> {
    let fingerprint = run.fingerprint(entry, entry.stamp.as_bytes());
    let Some(mut unit) = run.file_unit(entry, fingerprint) else { return Ok(()) };
    let bytes = entry.lines(|input| limits::read_within(input, limits::MAIL_BYTES, "the mail"))?;
    // A mail names its own charsets, unless an editor has saved it with a byte order mark.
    let marked = encoding_rs::Encoding::for_bom(&bytes).and_then(|_| text::decode(&bytes).ok());
    let raw = marked.as_deref().map_or(&*bytes, str::as_bytes);
    add(run, entry, raw.trim_ascii_start(), entry.modified, &mut unit)?;
    Ok(run.send(&entry.path, unit)?)
}

pub(crate) fn import_mbox(run: &mut Run, entry: &Entry) -> Result<(), Halt> {
    run.long_file(entry, |run, file| {
        entry.lines(|input| {
            let mut mailbox = Mbox::new(input);
            let (mut stretch, mut hashes, mut bytes) = (Vec::new(), Vec::new(), 0);
            loop {
                let next = mailbox.next_mail()?;
                let mut ends = next.is_none();
                if let Some(mail) = next {
                    let hash = run.key.of(&[mail.raw.trim_ascii_end()]);
                    bytes += mail.raw.len();
                    ends = hash.bytes()[0].is_multiple_of(STRETCH_MAILS) || bytes >= STRETCH_BYTES;
                    hashes.extend(hash.bytes());
                    stretch.push(mail);
                } else if stretch.is_empty() {
                    return Ok(());
                }
                if ends {
                    let key = run.key.of(&[b"stretch", entry.path.as_bytes(), &std::mem::take(&mut hashes)]);
                    let mails = std::mem::take(&mut stretch);
                    if let Some(unit) = run.unit(key, run.fingerprint(entry, &[])) {
                        import_stretch(run, entry, &mails, Unit { file: Some(file), ..unit })?;
                    }
                    run.advance(std::mem::take(&mut bytes) as u64);
                }
            }
        })
    })
}

fn import_stretch(run: &mut Run, entry: &Entry, mails: &[mbox::Mail], mut unit: Unit) -> Result<(), Halt> {
    for mail in mails {
        let added = match mail.is_too_large {
            true => Err(Fault::TooLarge { what: "the mail", limit: limits::MAIL_BYTES }.into()),
            false => add(run, entry, &mail.raw, mail.delivered.unwrap_or(entry.modified), &mut unit),
        };
        match added {
            Err(Halt::File(fault)) => {
                run.report.note(Verdict::Failed, &entry.path, format!("the mail at line {}: {fault}", mail.line));
                unit.fingerprint = None;
            }
            added => added?,
        }
    }
    Ok(run.send(&entry.path, unit)?)
}

fn add(run: &mut Run, entry: &Entry, raw: &[u8], filed_at: DateTime<Utc>, unit: &mut Unit) -> Result<(), Halt> {
    let setting = message::Setting {
        grant: run.grant(entry).ok(),
        collection: run.scope.collection(),
        path: &entry.path,
        filed_at,
    };
    let read = catch_unwind(AssertUnwindSafe(|| message::read(raw, &setting, run.parser)));
    let mail = read.map_err(|_| Fault::malformed("the parser crashed on it"))??;
    for (name, reason) in &mail.unread {
        run.report.note(Verdict::Partial, &entry.path, format!("the attachment {name:?}: {reason}"));
    }
    (0..mail.passed_over).for_each(|_| run.report.skip("attachments of kinds that are not read"));
    if mail.lacks_readers {
        run.report.note(
            Verdict::HeldBack,
            &entry.path,
            "a mail names no recipient and no rule covers it; only its sender reads it",
        );
    }
    mail.people.into_iter().try_for_each(|person| run.meet(person))?;
    match mail.item {
        Some(item) => unit.items.push(item),
        None => run.report.skip(mail.unpublished.unwrap_or("messages with no text")),
    }
    Ok(())
}
