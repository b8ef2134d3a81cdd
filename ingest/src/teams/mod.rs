//! Microsoft Teams, as saved answers of Microsoft Graph: pages of messages, and rosters of members.

mod message;
mod page;
mod roster;

use std::collections::{BTreeMap, BTreeSet};

use chrono::{DateTime, Utc};
use serde_json::Value;

use self::message::Reading;
use self::page::Page;
pub(crate) use self::page::is_graph_json;
use self::roster::{Member, Roster};
use crate::Fault;
use crate::json::{list, string};
use crate::listing::Entry;
use crate::protocol::{Export, ExportAge, Item, Mark};
use crate::report::Verdict;
use crate::rules::Access;
use crate::sync::{Failure, Halt, Run};

/// Graph lists no more of a chat's members under `$expand=members`, and does not say when it has stopped.
const MOST_EXPANDED: usize = 25;

/// The members that one file lists for one conversation.
struct Sheet<'a> {
    entry: &'a Entry,
    /// `None` if the file does not say.
    conversation: Option<String>,
    members: Vec<Member>,
    continues: bool,
    /// Whether Graph may have left members out.
    may_be_cut: bool,
}

#[derive(Default)]
struct Survey<'a> {
    sheets: Vec<Sheet<'a>>,
    pages: Vec<&'a Entry>,
    /// A roster that cannot be read must not let the operator's wider readers take its place.
    has_broken_roster: bool,
    /// The latest time in each conversation, as far as its pages were read.
    latest: BTreeMap<String, Option<DateTime<Utc>>>,
    /// The conversations whose pages lie in each folder.
    by_folder: BTreeMap<&'a str, BTreeSet<String>>,
}

pub(crate) fn import(run: &mut Run, entries: &[&Entry]) -> Result<(), Failure> {
    let mut survey = Survey::default();
    for &entry in entries {
        survey.sort(run, entry);
    }
    // Any roster may decide the readers of any page.
    let stamps: Vec<&[u8]> = survey.sheets.iter().map(|sheet| sheet.entry.stamp.as_bytes()).collect();
    let rosters_mark = run.key.of(&stamps);
    let fingerprint =
        |run: &Run, entry: &Entry| run.fingerprint(entry, rosters_mark.of(&[entry.stamp.as_bytes()]).bytes());
    let needs_folders = survey.sheets.iter().any(|sheet| sheet.conversation.is_none());
    for entry in survey.pages.clone() {
        let has_changed = !run.is_current(run.file_key(entry), fingerprint(run, entry));
        if run.options.complete || needs_folders || (has_changed && !survey.sheets.is_empty()) {
            survey.date(entry);
        }
    }
    run.extend_horizon("teams:", run.options.exported_at.or(survey.latest.values().copied().max().flatten()));
    let mut rosters = BTreeMap::new();
    for (id, roster) in survey.rosters(run) {
        let content = run.options.exported_at.or(survey.latest.get(&id).copied().flatten());
        let export = Export { conversation: format!("teams:{id}"), age: ExportAge { content, file: roster.saved } };
        roster.members.iter().try_for_each(|member| run.meet(member.person.clone()))?;
        run.seat(roster.conversation(&id, export.clone()))?;
        rosters.insert(id, (roster, export));
    }
    let readers = Readers { rosters, has_broken_roster: survey.has_broken_roster };
    for entry in survey.pages {
        run.attempt(entry, |run| import_page(run, entry, fingerprint(run, entry), &readers))?;
    }
    Ok(())
}

impl<'a> Survey<'a> {
    fn sort(&mut self, run: &mut Run, entry: &'a Entry) {
        if !page::may_be_roster(&entry.head()) {
            return self.pages.push(entry);
        }
        match sheets(entry) {
            Ok(Some(sheets)) if sheets.is_empty() => self.pages.push(entry),
            Ok(Some(sheets)) => self.sheets.extend(sheets),
            Ok(None) => run.pass_over(entry, Verdict::NotRead, "the members of something that is no chat or channel"),
            Err(fault) => {
                self.has_broken_roster = true;
                run.pass_over(entry, Verdict::Failed, fault);
            }
        }
    }

    /// A page that cannot be read is reported when it is imported.
    fn date(&mut self, entry: &'a Entry) {
        let Ok(page) = Page::read(entry) else { return };
        let of_page = page.conversation();
        for message in page.messages() {
            if let Some(id) = message::conversation(message).or(of_page.as_deref()) {
                let latest = self.latest.entry(id.to_owned()).or_default();
                *latest = message::latest_time(message).max(*latest);
                self.by_folder.entry(entry.folder()).or_default().insert(id.to_owned());
            }
        }
    }

    fn rosters(&mut self, run: &mut Run) -> Vec<(String, Roster)> {
        let mut by_conversation = BTreeMap::<String, Vec<Sheet>>::new();
        for sheet in std::mem::take(&mut self.sheets) {
            let beside =
                self.by_folder.get(sheet.entry.folder()).filter(|ids| ids.len() == 1).and_then(BTreeSet::first);
            match sheet.conversation.as_ref().or(beside) {
                Some(id) => by_conversation.entry(id.clone()).or_default().push(sheet),
                None => {
                    self.has_broken_roster = true;
                    let reason = "this roster names no conversation; keep it in a folder with the messages of just one";
                    run.pass_over(sheet.entry, Verdict::Failed, reason);
                }
            }
        }
        let roster = |(id, sheets): (String, Vec<Sheet>)| {
            // Each listing has one last page. Of several listings the latest holds: their union would keep leavers.
            let last = sheets
                .iter()
                .filter(|sheet| !sheet.continues)
                .max_by_key(|sheet| (!sheet.may_be_cut, sheet.entry.modified, &sheet.entry.path));
            if let Some(cut) = last.filter(|sheet| sheet.may_be_cut) {
                let reason = format!(
                    "`$expand` lists at most {MOST_EXPANDED} members, and any others cannot read {id}; add its `/members`"
                );
                run.report.note(Verdict::Partial, &cut.entry.path, reason);
            }
            let is_with_last = |sheet: &&Sheet| last.is_none_or(|last| sheet.entry.folder() == last.entry.folder());
            let listing = || sheets.iter().filter(|sheet| sheet.continues).filter(is_with_last).chain(last);
            let saved = listing().map(|sheet| sheet.entry.modified).max().unwrap_or_default();
            (id, Roster::new(listing().flat_map(|sheet| sheet.members.clone()).collect(), saved))
        };
        by_conversation.into_iter().map(roster).collect()
    }
}

/// The rosters in a file: a list of members, or chats with their members expanded. `None` for another kind of roster.
fn sheets(entry: &Entry) -> Result<Option<Vec<Sheet<'_>>>, Fault> {
    let page = Page::read(entry)?;
    let sheet = |conversation, records: &[Value], continues| {
        Ok(Sheet {
            entry,
            conversation,
            members: roster::members(records).map_err(Fault::Malformed)?,
            continues,
            may_be_cut: !page.is_roster() && records.len() == MOST_EXPANDED,
        })
    };
    if page.is_roster() {
        let is_ours = page.conversation().is_some() || !page.has_context();
        return is_ours.then(|| Ok(vec![sheet(page.conversation(), &page.records, page.continues)?])).transpose();
    }
    let chats = page.records.iter().filter(|chat| chat["members"].is_array());
    chats
        .map(|chat| sheet(string(&chat["id"]).map(str::to_owned), list(&chat["members"]), false))
        .collect::<Result<_, _>>()
        .map(Some)
}

struct Readers {
    rosters: BTreeMap<String, (Roster, Export)>,
    has_broken_roster: bool,
}

fn import_page(run: &mut Run, entry: &Entry, fingerprint: Mark, readers: &Readers) -> Result<(), Halt> {
    let Some(mut unit) = run.file_unit(entry, fingerprint) else { return Ok(()) };
    let page = Page::read(entry)?;
    let (of_page, mut authors, mut is_held_back) = (page.conversation(), Vec::new(), false);
    let is_given = !matches!(run.access, Access::Private(_)) && !readers.has_broken_roster;
    let grant = run.grant(entry).ok().filter(|_| is_given);
    for (place, message) in page.messages().enumerate() {
        let at = |reason: String| Fault::malformed(format!("message {}: {reason}", place + 1));
        let id = message::conversation(message).or(of_page.as_deref());
        let id = id.ok_or_else(|| at("it has neither a chatId nor a channelIdentity".into()))?;
        match message::read(message, id).map_err(at)? {
            Reading::Skipped(reason) => run.report.skip(reason),
            Reading::Deleted(item) => unit.items.push(item),
            Reading::Said(mut put, author) => {
                if let Some((roster, export)) = readers.rosters.get(id) {
                    put.source.readers = vec![roster.readers(id, put.source.occurred_at.to_utc())];
                    put.export = Some(export.clone());
                } else if is_given && grant.is_none() && run.is_known(unit.key) {
                    // The rule that gave it readers has been taken away.
                    unit.items.push(Item::Delete { id: put.source.id, at: None });
                    is_held_back = true;
                    continue;
                } else {
                    let advice = if readers.has_broken_roster {
                        "mend the roster"
                    } else {
                        "put its members' JSON beside it, or give --readers"
                    };
                    let refusal = || Fault::malformed(format!("nothing says who may read {id}; {advice}"));
                    put.source.readers.clone_from(&grant.ok_or_else(refusal)?.readers);
                }
                authors.extend(author);
                unit.items.push((*put).into());
            }
        }
    }
    if is_held_back {
        run.report.note(Verdict::HeldBack, &entry.path, "it has no roster, and no rule gives it readers");
    }
    authors.into_iter().try_for_each(|author| run.meet(author))?;
    Ok(run.send(&entry.path, unit)?)
}
