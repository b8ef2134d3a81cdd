//! A provisioned user or group: a principal, and a record of what the provider said about it.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use stemma_graph::{Directory, Draft, Error, NewPrincipal, PrincipalId, PrincipalKind, Records, Result};

use super::Kind;
use crate::unused_id;

#[derive(Serialize, Deserialize)]
struct Stored {
    principal: PrincipalId,
    created: DateTime<Utc>,
    modified: DateTime<Utc>,
    /// Without `active` and `members`, which the principal holds.
    attributes: Value,
}

pub(super) struct Resource {
    kind: Kind,
    stored: Stored,
}

/// Padded, so that records list in the order of creation.
fn id_of(principal: PrincipalId) -> String {
    format!("{:010}", principal.index())
}

fn record_key(kind: Kind, id: &str) -> String {
    format!("scim/{}/{id}", kind.name())
}

fn index_prefix(kind: Kind, attribute: &str, value: &str) -> String {
    format!("scim/index/{}/{attribute}/{}/", kind.name(), Value::from(value.to_lowercase()))
}

fn is_provisioned(records: &Records, principal: PrincipalId) -> bool {
    Kind::ALL.iter().any(|&kind| records.record(&record_key(kind, &id_of(principal))).is_some())
}

/// The keys of the records that describe a person: their resource and its index entries, which all end in its id.
pub fn records_of(records: &Records, person: PrincipalId) -> Vec<String> {
    let ending = format!("/{}", id_of(person));
    records.under("scim/", "").filter(|(key, _)| key.ends_with(&ending)).map(|(key, _)| format!("scim/{key}")).collect()
}

/// The names by which tokens and mail know a resource. A group gets none: anyone may be able to name one.
fn aliases(kind: Kind, attributes: &Value) -> Vec<&str> {
    let emails = attributes["emails"].as_array().into_iter().flatten().map(|email| &email["value"]);
    let emails = emails.filter(|email| email.as_str().is_some_and(|address| address.contains('@')));
    let names = [&attributes["externalId"], &attributes["userName"]].into_iter().chain(emails);
    let is_plain = |name: &&str| PrincipalKind::of(name).is_none() && !name.contains(char::is_control);
    names.filter_map(Value::as_str).filter(|name| kind == Kind::User && is_plain(name)).collect()
}

/// Whether the provider holds a user to be outside the organization, if it says. Entra ID sends no `userType`, but marks
/// a guest's name. The types are each organization's own, so one that is not known to mean staff is outside.
fn is_external(attributes: &Value) -> Option<bool> {
    const STAFF: [&str; 4] = ["member", "employee", "staff", "internal"];
    let given = |name: &str| Some(attributes[name].as_str()?.trim().to_lowercase()).filter(|it| !it.is_empty());
    let is_marked = given("userName").is_some_and(|name| name.contains("#ext#"));
    given("userType").map(|kind| !STAFF.contains(&kind.as_str())).or(is_marked.then_some(true))
}

/// The principal that an admin or an import has made for this resource already.
fn existing_principal(draft: &Draft, kind: Kind, attributes: &Value) -> Result<Option<PrincipalId>> {
    let (directory, external_id) = (draft.directory(), attributes["externalId"].as_str());
    let (wanted, names) = match kind {
        Kind::User => (PrincipalKind::User, aliases(kind, attributes)),
        Kind::Group => (PrincipalKind::Group, external_id.into_iter().collect()),
    };
    let found = names.into_iter().filter_map(|name| directory.find(name));
    let is_free = |id: &PrincipalId| *id != PrincipalId::EVERYONE && !is_provisioned(draft.records(), *id);
    match found.filter(is_free).find(|&id| directory.get(id).kind == wanted) {
        // A newcomer who is given a leaver's address must not be given their mail too.
        Some(id) if !directory.get(id).active && attributes["active"] != false => Err(Error::Conflict(format!(
            "the inactive `{}` has this name; reactivate them if they are the same, or else remove their alias",
            directory.get(id).id
        ))),
        found => Ok(found),
    }
}

fn new_id(directory: &Directory, kind: Kind, attributes: &Value) -> String {
    let name = attributes[kind.key()].as_str().unwrap_or_default().to_lowercase();
    // Without a slash, a group cannot pass for a room.
    let words: Vec<&str> = name.split(|c: char| c.is_whitespace() || c.is_control() || c == '/').collect();
    unused_id(directory, &format!("{}:{}", kind.name().to_lowercase(), words.join("-")))
}

fn display_name(attributes: &Value) -> Option<String> {
    let parts: Vec<&str> =
        ["givenName", "familyName"].iter().filter_map(|it| attributes["name"][it].as_str()).collect();
    let whole = attributes["displayName"].as_str().or(attributes["name"]["formatted"].as_str()).map(String::from);
    whole.or_else(|| (!parts.is_empty()).then(|| parts.join(" ")))
}

impl Resource {
    pub fn load(records: &Records, kind: Kind, id: &str) -> Result<Self> {
        let stored = records.get(&record_key(kind, id))?;
        Ok(Self { kind, stored: stored.ok_or_else(|| Error::not_found(&kind.name().to_lowercase(), id))? })
    }

    pub fn ids(records: &Records, kind: Kind) -> impl Iterator<Item = String> {
        records.under(&record_key(kind, ""), "").map(|(id, _)| id.into())
    }

    /// The ids of those whose `attribute` may be `value`, or `None` if that attribute has no index.
    pub fn indexed(records: &Records, kind: Kind, attribute: &str, value: &str) -> Option<Vec<String>> {
        let attribute = [kind.key(), "externalId"].into_iter().find(|name| name.eq_ignore_ascii_case(attribute))?;
        Some(records.under(&index_prefix(kind, attribute, value), "").map(|(id, _)| id.into()).collect())
    }

    /// As SCIM shows it, with the attributes that are `wanted`.
    pub fn document(
        &self,
        directory: &Directory,
        records: &Records,
        origin: &str,
        wanted: impl Fn(&str) -> bool,
    ) -> Value {
        let Stored { principal, created, modified, attributes } = &self.stored;
        let (mut document, id, kind) = (attributes.clone(), id_of(*principal), self.kind.name());
        let principal = directory.get(*principal);
        match self.kind {
            Kind::User => document["active"] = principal.active.into(),
            Kind::Group if wanted("members") => {
                let members = principal.members.iter().filter(|&&member| is_provisioned(records, member));
                document["members"] = members.map(|&member| json!({ "value": id_of(member) })).collect();
            }
            Kind::Group => {}
        }
        let location = format!("{origin}/scim/v2/{kind}s/{id}");
        document["meta"] =
            json!({ "resourceType": kind, "created": created, "lastModified": modified, "location": location });
        (document["id"], document["schemas"]) = (id.into(), json!([self.kind.urn()]));
        document.as_object_mut().into_iter().for_each(|document| document.retain(|name, _| wanted(name)));
        document
    }

    /// Creates a resource, or replaces `before`.
    pub fn save(draft: &mut Draft, kind: Kind, before: Option<Self>, mut attributes: Value) -> Result<Self> {
        let own_id = before.as_ref().map(|before| id_of(before.stored.principal));
        let name = attributes["userName"].as_str().unwrap_or_default();
        let holders = Self::indexed(draft.records(), kind, "userName", name).unwrap_or_default();
        if holders.iter().any(|id| Some(id) != own_id.as_ref()) {
            return Err(Error::Conflict(format!("userName: `{name}` is taken")));
        }
        let known = match &before {
            Some(before) => Some(before.stored.principal),
            None => existing_principal(draft, kind, &attributes)?,
        };
        let directory = draft.directory();
        let blank = || NewPrincipal::new(new_id(directory, kind, &attributes));
        let mut principal = known.map_or_else(blank, |id| directory.describe(id));
        principal.name = display_name(&attributes).or(principal.name);
        match kind {
            Kind::User => {
                principal.active = attributes["active"].as_bool().or(principal.active);
                principal.aliases = Some(renamed(directory, known, before.as_ref(), &attributes));
                // An admin's word that someone is a guest stands until the provider's changes.
                let now = is_external(&attributes);
                if before.as_ref().is_none_or(|before| is_external(&before.stored.attributes) != now) {
                    principal.external = now.or(principal.external);
                }
            }
            Kind::Group => principal.members = Some(members(draft, known, &attributes["members"])?),
        }
        let principal = draft.put_principals(&[principal])?[0];
        let is_held = |name: &String| name == "active" || name == "members";
        attributes.as_object_mut().into_iter().for_each(|attributes| attributes.retain(|name, _| !is_held(name)));
        let created = before.as_ref().map_or(draft.now(), |before| before.stored.created);
        let saved = Self { kind, stored: Stored { principal, created, modified: draft.now(), attributes } };
        let (stale, current) = (before.iter().flat_map(Self::index_keys), saved.index_keys());
        stale.filter(|key| !current.contains(key)).try_for_each(|key| draft.remove_record(&key))?;
        current.iter().try_for_each(|key| draft.put_record(key, &()))?;
        draft.put_record(&record_key(kind, &id_of(principal)), &saved.stored)?;
        Ok(saved)
    }

    /// The principal stays, since sources and receipts name it. It is inactive, and its names are free again.
    pub fn delete(self, draft: &mut Draft) -> Result<()> {
        let (directory, id) = (draft.directory(), self.stored.principal);
        let aliases = Some(renamed(directory, Some(id), Some(&self), &Value::Null));
        let gone = NewPrincipal { active: Some(false), aliases, members: Some(Vec::new()), ..directory.describe(id) };
        draft.put_principals(&[gone])?;
        self.index_keys().iter().try_for_each(|key| draft.remove_record(key))?;
        draft.remove_record(&record_key(self.kind, &id_of(id)))
    }

    fn index_keys(&self) -> Vec<String> {
        let prefix = |name| Some(index_prefix(self.kind, name, self.stored.attributes[name].as_str()?));
        let prefixes = [self.kind.key(), "externalId"].into_iter().filter_map(prefix);
        prefixes.map(|prefix| prefix + &id_of(self.stored.principal)).collect()
    }
}

/// A user's aliases once the provider's are those of `attributes`. One that names someone else stays theirs, so that
/// no clash of addresses holds up a deactivation.
fn renamed(
    directory: &Directory,
    user: Option<PrincipalId>,
    before: Option<&Resource>,
    attributes: &Value,
) -> Vec<String> {
    let former = before.map(|before| aliases(before.kind, &before.stored.attributes)).unwrap_or_default();
    let held = user.into_iter().flat_map(|user| &directory.get(user).aliases).map(String::as_str);
    let others = held.filter(|alias| !former.iter().any(|name| name.to_lowercase() == alias.to_lowercase()));
    let is_free = |name: &&str| directory.find(name).is_none_or(|holder| Some(holder) == user);
    others.chain(aliases(Kind::User, attributes).into_iter().filter(is_free)).map(String::from).collect()
}

/// The provider's members of a group, and those that it does not know, such as agents that an admin added.
fn members(draft: &Draft, group: Option<PrincipalId>, named: &Value) -> Result<Vec<String>> {
    let (directory, records) = (draft.directory(), draft.records());
    let held = group.into_iter().flat_map(|group| &directory.get(group).members).copied();
    let mut members: Vec<PrincipalId> = held.filter(|&member| !is_provisioned(records, member)).collect();
    for id in named.as_array().into_iter().flatten().filter_map(|member| member["value"].as_str()) {
        // One that was deleted meanwhile is passed over: failing would keep the other leavers in the group.
        let found = Kind::ALL.iter().find_map(|&kind| records.record(&record_key(kind, id)));
        members.extend(found.map(|record| record.value::<Stored>()).transpose()?.map(|stored| stored.principal));
    }
    Ok(directory.ids(members))
}

#[cfg(test)]
mod tests {
    use stemma_graph::Store;

    use super::*;

    #[test]
    fn a_persons_records_are_all_that_name_them_and_no_others() {
        let folder = tempfile::tempdir().unwrap();
        let (store, _system) = Store::open(folder.path(), ()).unwrap();
        let checked = store.write(|draft| {
            let ana = Resource::save(draft, Kind::User, None, json!({ "userName": "ana", "externalId": "00u1" }))?;
            Resource::save(draft, Kind::User, None, json!({ "userName": "bo" }))?;
            let keys = records_of(draft.records(), ana.stored.principal);
            assert_eq!(keys.len(), 3);
            keys.iter().try_for_each(|key| draft.remove_record(key))?;
            assert_eq!(Resource::ids(draft.records(), Kind::User).count(), 1);
            assert_eq!(Resource::indexed(draft.records(), Kind::User, "userName", "ana"), Some(Vec::new()));
            Ok::<_, Error>(())
        });
        checked.unwrap();
    }
}
