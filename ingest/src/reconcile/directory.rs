//! People and rosters from exports. An import follows what changes upstream, and leaves an admin's decisions alone.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use stemma_graph::{NewPrincipal, PrincipalId, PrincipalKind, Result};

use super::state::hashed_key;
use super::{BatchWriter, refusal};
use crate::protocol::{Account, Conversation, Export, ExportAge, Group, Person, Refusal};

#[derive(Serialize, Deserialize)]
struct ConversationRecord {
    age: ExportAge,
    groups: Vec<GroupRecord>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct GroupRecord {
    group: PrincipalId,
    since: Option<DateTime<Utc>>,
    /// Whether the newest roster has it.
    listed: bool,
}

/// What an export's word on an account does to a principal's `external` and `active`.
fn changes(now: Account, before: Option<Account>, made_external: bool) -> (Option<bool>, Option<bool>) {
    let is_news = |of: fn(&Account) -> bool| before.is_none_or(|before| of(&before) != of(&now));
    let external = (is_news(|account| account.guest) && (now.guest || made_external)).then_some(now.guest);
    (external, (now.deactivated && is_news(|account| account.deactivated)).then_some(false))
}

impl BatchWriter<'_, '_> {
    pub(super) fn admit(&mut self, people: &[Person], conversations: &[Conversation]) -> Result<()> {
        for person in people {
            let refused = refusal(self.admit_person(person))?.err();
            self.applied
                .refused
                .extend(refused.map(|reason| Refusal { unit: None, reason: format!("{}: {reason}", person.id) }));
        }
        // A roster that cannot be applied must end the run, or people who have left would go on reading.
        conversations.iter().try_for_each(|conversation| self.admit_conversation(conversation))
    }

    fn admit_person(&mut self, person: &Person) -> Result<()> {
        let directory = self.draft.directory();
        let found = person.aliases.iter().chain([&person.id]).find_map(|name| directory.find(name));
        let before = found.map(|id| directory.get(id));
        // A mailing list's address may name a group.
        if before.is_some_and(|principal| principal.kind == PrincipalKind::Group) {
            return Ok(());
        }
        let id = before.map_or(&person.id, |principal| &principal.id).clone();
        let own_name = person.aliases.first().unwrap_or(&person.id);
        let (account_key, external_key) =
            (hashed_key(self.draft, "account", own_name), hashed_key(self.draft, "external", &id));
        let known: Option<Account> = self.draft.records().get(&account_key)?;
        let account = person.account.filter(|account| known.is_none_or(|known| !account.age.is_before(known.age)));
        let made_external = before.is_none() || self.draft.records().record(&external_key).is_some();
        let (external, active) = match account {
            Some(account) => changes(account, known, made_external),
            None => (before.is_none().then_some(true), None),
        };
        let unclaimed = person.aliases.iter().filter(|alias| directory.find(alias).is_none());
        let aliases = before.into_iter().flat_map(|principal| &principal.aliases).chain(unclaimed).cloned().collect();
        let is_unnamed = before.is_none_or(|principal| principal.name.is_none()) || external == Some(false);
        let (is_new, was_external) = (before.is_none(), before.is_some_and(|principal| principal.external));
        let name = person.name.clone().filter(|_| is_unnamed);
        self.draft.put_principals(&[NewPrincipal {
            name,
            aliases: Some(aliases),
            external,
            active,
            ..NewPrincipal::new(&id)
        }])?;

        self.applied.new_people += u64::from(is_new);
        match external {
            Some(true) if !was_external => self.draft.put_record(&external_key, &true)?,
            Some(false) => self.draft.remove_record(&external_key)?,
            _ => {}
        }
        if self.dry_run && external == Some(false) && active.is_none() {
            self.applied.joins.entry("everyone".into()).or_default().push(id.clone());
        }
        if person.account.is_none() && known.is_none() && made_external && external.unwrap_or(was_external) {
            self.applied.unmatched.push(id);
        }
        account.map_or(Ok(()), |account| self.draft.put_record(&account_key, &account))
    }

    fn conversation_record(&self, export: &Export) -> Result<Option<ConversationRecord>> {
        self.draft.records().get(&hashed_key(self.draft, "conversation", &export.conversation))
    }

    /// Whether a newer export of the same conversation has been imported.
    pub(super) fn is_outdated(&self, export: &Export) -> Result<bool> {
        Ok(self.conversation_record(export)?.is_some_and(|known| export.age.is_before(known.age)))
    }

    fn admit_conversation(&mut self, conversation: &Conversation) -> Result<()> {
        let Conversation { export, groups } = conversation;
        let is_outdated = self.is_outdated(export)?;
        let mut record =
            self.conversation_record(export)?.unwrap_or(ConversationRecord { age: export.age, groups: Vec::new() });
        if !is_outdated {
            record.age = ExportAge { content: export.age.content.max(record.age.content), file: export.age.file };
            record.groups.iter_mut().for_each(|known| known.listed = false);
        }
        for Group { id, name, since, .. } in groups {
            let name = Some(name.clone()).filter(|_| !is_outdated);
            for group in self.draft.put_principals(&[NewPrincipal { name, ..NewPrincipal::new(id) }])? {
                match record.groups.iter_mut().find(|known| known.group == group) {
                    Some(known) => known.listed |= !is_outdated,
                    None => record.groups.push(GroupRecord { group, since: *since, listed: !is_outdated }),
                }
            }
        }
        let mut differs = false;
        for group in groups {
            let directory = self.draft.directory();
            let (id, members) =
                (directory.resolve(&group.id)?, group.members.iter().filter_map(|name| directory.find(name)));
            let mut members: Vec<PrincipalId> = members.collect();
            members.sort_unstable();
            members.dedup();
            differs |= members != directory.get(id).members;
            if !is_outdated {
                self.set_members(id, &members, &group.members)?;
            }
        }
        for dropped in record.groups.iter().filter(|known| !known.listed) {
            let earlier = record
                .groups
                .iter()
                .filter(|known| known.listed && known.since.is_some() && known.since <= dropped.since);
            let successor = earlier.max_by_key(|known| known.since).map(|known| known.group);
            self.set_members(dropped.group, successor.as_slice(), &[])?;
        }
        self.applied.outdated_rosters += u64::from(is_outdated && differs);
        self.draft.put_record(&hashed_key(self.draft, "conversation", &export.conversation), &record)
    }

    /// `members` is in ascending order. In a dry run, some of `names` were made in drafts that are gone.
    fn set_members(&mut self, group: PrincipalId, members: &[PrincipalId], names: &[String]) -> Result<()> {
        let directory = self.draft.directory();
        let before = directory.get(group);
        if self.dry_run {
            let mut joining =
                directory.ids(members.iter().copied().filter(|id| before.members.binary_search(id).is_err()));
            joining.extend(names.iter().filter(|name| directory.find(name).is_none()).cloned());
            if !joining.is_empty() {
                self.applied.joins.insert(format!("{} ({})", before.id, before.display_name()), joining);
            }
        }
        if before.members != members {
            let group =
                NewPrincipal { members: Some(directory.ids(members.iter().copied())), ..NewPrincipal::new(&before.id) };
            self.draft.put_principals(&[group])?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn account(guest: bool, deactivated: bool) -> Account {
        Account { guest, deactivated, age: ExportAge { content: None, file: DateTime::default() } }
    }

    #[test]
    fn an_import_never_reactivates_and_promotes_only_whom_it_made_external() {
        let all = || [false, true].into_iter().flat_map(|guest| [account(guest, false), account(guest, true)]);
        for (now, before) in all().flat_map(|now| all().map(Some).chain([None]).map(move |before| (now, before))) {
            assert_ne!(changes(now, before, true).1, Some(true));
            assert_ne!(changes(now, before, false).0, Some(false));
            assert_eq!(changes(now, Some(now), true), (None, None), "the same word again undoes no admin's decision");
        }
        assert_eq!(changes(account(false, true), Some(account(true, false)), true), (Some(false), Some(false)));
    }
}
