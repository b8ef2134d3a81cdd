//! Mail that was never sent, or that its owner has thrown away.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use mail_parser::Message;
use serde::Deserialize;

use crate::listing::{split, stem};

#[derive(Default, Deserialize)]
struct FolderNames {
    drafts: BTreeSet<String>,
    spam: BTreeSet<String>,
    trash: BTreeSet<String>,
}

static FOLDERS: LazyLock<FolderNames> =
    LazyLock::new(|| toml::from_str(include_str!("folder_names.toml")).unwrap_or_default());

/// What the file at `path` holds, as the report counts it, if `message` is not to be published.
pub(super) fn unpublished(message: &Message, path: &str) -> Option<&'static str> {
    let header = |name: &'static str| message.header_raw(name).unwrap_or_default().trim();
    let (folder, file) = split(path);
    let (mailbox, flags) = match split(folder) {
        // Maildir++ writes `.Parent.Child`. Windows allows no colon in a name, so another mark stands for it.
        (maildir, "cur" | "new") => (split(maildir).1.rsplit('.').next(), file.rsplit_once("2,").map(|it| it.1)),
        _ if file.to_lowercase().ends_with(".eml") => (None, None),
        // Apple Mail exports `Drafts.mbox/mbox`.
        _ => (Some(stem(if file == "mbox" { split(folder).1 } else { file })), None),
    };
    // Gmail encodes all of its labels as one word if any of them is not ASCII.
    let labels = mail_parser::parsers::MessageStream::new(format!("{}\n", header("X-Gmail-Labels")).as_bytes())
        .parse_unstructured()
        .into_text()
        .map(String::from)
        .unwrap_or_default();
    let places = Vec::from_iter(labels.split(',').chain(mailbox).map(|name| name.trim().to_lowercase()));
    let is_in = |names: &BTreeSet<String>| places.iter().any(|place| names.contains(place));
    // In a Maildir's flags D is a draft and T is trashed. In an mbox's `X-Status` they are the other way round.
    let is_flagged = |maildir, mbox| flags.unwrap_or_default().contains(maildir) || header("X-Status").contains(mbox);
    if is_in(&FOLDERS.drafts) || is_flagged('D', 'T') || header("X-Unsent") == "1" {
        Some("drafts")
    } else if is_in(&FOLDERS.trash) || is_flagged('T', 'D') {
        Some("mails in the trash")
    } else {
        is_in(&FOLDERS.spam).then_some("mails marked as spam")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn drafts_trash_and_spam_are_told_by_label_flag_or_folder() {
        let (draft, trash, spam) = (Some("drafts"), Some("mails in the trash"), Some("mails marked as spam"));
        for (path, header, expected) in [
            ("all.mbox", "X-Gmail-Labels: Archived,Drafts", draft),
            ("all.mbox", "X-Gmail-Labels: =?UTF-8?Q?Ge=C3=B6ffnet,Entw=C3=BCrfe?=", draft),
            ("all.mbox", "x-gmail-labels: Opened,\n Spam", spam),
            ("all.mbox", "X-Gmail-Labels: Trash", trash),
            ("all.mbox", "X-Gmail-Labels: Inbox,Contracts/Drafts", None),
            ("all.mbox", "X-Status: AT", draft),
            ("all.mbox", "X-Status: D", trash),
            ("a.eml", "X-Unsent: 1", draft),
            ("drafts/draft.eml", "X-Unsent: 0", None),
            ("cur/1.M2.HOST:2,DS", "", draft),
            ("cur/1.M2.HOST!2,ST", "", trash),
            ("cur/1.M2.DT:2,RS", "", None),
            ("ana/.INBOX.Junk/new/1.M2.host", "", spam),
            ("Deleted Items.mbox", "", trash),
            ("Local Folders/Drafts", "", draft),
            ("草稿箱.mbox/mbox", "", draft),
        ] {
            let raw = format!("From: ana@example.org\n{header}\n\nWords.");
            let message = mail_parser::MessageParser::default().parse(&raw).unwrap();
            assert_eq!(unpublished(&message, path), expected, "{path} {header}");
        }
    }
}
