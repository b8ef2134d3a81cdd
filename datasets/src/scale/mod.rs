//! A seeded, fictional organization of any size. Each message follows from the seed and its number alone, so nothing
//! has to be kept in memory.

pub mod language;

use std::ops::Range;

use chrono::{DateTime, TimeDelta};
use language::{TOPICS, Tongue, any_word, skewed, topic_word};
use rand::prelude::*;
use serde_json::{Value, json};
use stemma_graph::{NewPrincipal, NewSource};

pub const USERS: usize = 9_200;
const TEAMS: usize = 460;
const TEAMS_A_DEPARTMENT: usize = 23;
const CHANNELS: usize = 314;
const PUBLIC_CHANNELS: Range<usize> = 1..11;
/// With the public ones, these hold a tenth of all messages.
const MANAGERS_CHANNELS: Range<usize> = 11..31;
const CHAIN: usize = 1_000;

/// Three people who see very different shares of the organization.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Asker {
    /// Sees everything.
    Auditor,
    /// Sees a tenth.
    Manager,
    /// Sees a thousandth.
    Guest,
}

impl Asker {
    pub const ALL: [Self; 3] = [Self::Auditor, Self::Manager, Self::Guest];

    pub fn id(self) -> &'static str {
        ["user:auditor", "user:manager", "user:guest"][self as usize]
    }

    pub fn share(self) -> &'static str {
        ["100%", "10%", "0.1%"][self as usize]
    }

    fn reads(self, channel: Option<usize>) -> bool {
        match self {
            Self::Auditor => true,
            Self::Manager => channel.is_some_and(|it| PUBLIC_CHANNELS.contains(&it) || MANAGERS_CHANNELS.contains(&it)),
            Self::Guest => channel == Some(0),
        }
    }
}

pub struct Message {
    pub source: NewSource,
    /// The message that it is derived from.
    pub parent: Option<usize>,
    /// `None` for mail.
    channel: Option<usize>,
    tongue: Tongue,
    topic: usize,
    words: Vec<usize>,
}

/// A query, and the message that it was made from.
pub struct Question {
    pub text: String,
    pub answer: usize,
}

/// Message 0 has a tenth of all messages below it, two levels deep. A chain of derivations follows those.
#[derive(Debug, Clone, Copy)]
pub struct Organization {
    pub seed: u64,
    pub messages: usize,
}

pub fn id(message: usize) -> String {
    format!("m{message}")
}

pub fn user(number: usize) -> String {
    format!("user:u{}", number % USERS)
}

pub fn department(number: usize) -> String {
    format!("group:department{}", number % (TEAMS / TEAMS_A_DEPARTMENT))
}

impl Organization {
    fn rng(self, purpose: u64, number: usize) -> SmallRng {
        SmallRng::seed_from_u64(self.seed ^ purpose << 56 ^ (number as u64) << 8)
    }

    /// 10,000 of them: users in teams, teams in departments, and teams, departments and single users in channels.
    pub fn principals(self) -> Vec<NewPrincipal> {
        let mut rng = self.rng(1, 0);
        let group = |id: String, members: Vec<String>| NewPrincipal { members: Some(members), ..NewPrincipal::new(id) };
        let team = |number: usize| format!("group:team{number}");
        let mut all: Vec<_> =
            (0..USERS).map(user).chain(["agent:a0".into(), "agent:a1".into()]).map(NewPrincipal::new).collect();
        all.extend(
            Asker::ALL.map(|it| NewPrincipal { external: Some(it == Asker::Guest), ..NewPrincipal::new(it.id()) }),
        );
        all.push(group("group:compliance".into(), vec![Asker::Auditor.id().into()]));
        all.extend(
            (0..TEAMS).map(|n| group(team(n), (0..USERS / TEAMS).map(|m| user(n * (USERS / TEAMS) + m)).collect())),
        );
        let teams_of = |n: usize| (0..TEAMS_A_DEPARTMENT).map(|m| team(n * TEAMS_A_DEPARTMENT + m)).collect();
        all.extend((0..TEAMS / TEAMS_A_DEPARTMENT).map(|n| group(department(n), teams_of(n))));
        for channel in 0..CHANNELS {
            let mut members = vec!["group:compliance".into(), department(channel), team(rng.random_range(0..TEAMS))];
            members.extend((0..10).map(|_| user(rng.random_range(0..USERS))));
            members.extend(Asker::ALL.iter().filter(|it| it.reads(Some(channel))).map(|it| it.id().into()));
            members.extend(PUBLIC_CHANNELS.contains(&channel).then(|| "everyone".into()));
            all.push(group(format!("group:channel{channel}"), members));
        }
        all
    }

    /// How many messages rest on message 0.
    pub fn fan(self) -> usize {
        self.messages / 10
    }

    /// The last message of the chain.
    pub fn deepest(self) -> usize {
        self.fan() + 1 + CHAIN.min(self.messages / 100)
    }

    /// The messages that an admin has revoked: one in a thousand.
    pub fn revoked(self) -> impl Iterator<Item = usize> {
        (self.deepest() + 1..self.messages).step_by(1_000)
    }

    pub fn suppliers(self) -> usize {
        (self.messages / 100).max(1)
    }

    fn supplier_name(number: usize) -> String {
        format!("Z{}", Tongue::English.spell(number))
    }

    /// A write of one supplier's fields, on the word of `source`.
    pub fn supplier(self, number: usize, source: &str) -> Value {
        let (name, parent) = (Self::supplier_name(number), format!("s{}", number / 10));
        let fields =
            json!({ "code": format!("s{number}"), "name": name, "lead_days": 7 + number % 40, "parent": parent });
        json!({ "type": "supplier", "source": source, "fields": fields })
    }

    /// Numbers from `self.messages` up are the messages that arrive later.
    pub fn message(self, number: usize) -> Message {
        let mut rng = self.rng(2, number);
        let parent = match number {
            0 => None,
            n if n <= self.fan() => Some(if n <= self.fan() / 100 { 0 } else { n % (self.fan() / 100 + 1) }),
            n => Some(n - 1).filter(|&before| before > self.fan() && n <= self.deepest()),
        };
        // In thousandths of the messages that are not derived.
        let channel = match rng.random_range(0..900) {
            _ if number <= self.deepest() => Some(CHANNELS - 1),
            0 => Some(0),
            1..51 => Some(rng.random_range(PUBLIC_CHANNELS)),
            51..101 => Some(rng.random_range(MANAGERS_CHANNELS)),
            101..301 => None,
            _ => Some(MANAGERS_CHANNELS.end + skewed(&mut rng, CHANNELS - MANAGERS_CHANNELS.end, 10.0)),
        };
        let tongue = if rng.random_bool(0.2) { Tongue::Chinese } else { Tongue::English };
        let topic = (channel.unwrap_or(number) * 7 + skewed(&mut rng, 40, 2.0)) % TOPICS;
        let words: Vec<usize> = (0..3 + skewed(&mut rng, 24, 6.0)).map(|_| any_word(&mut rng, topic)).collect();
        let name = rng.random_bool(0.05).then(|| Self::supplier_name(skewed(&mut rng, self.suppliers(), 10.0)));

        let author = rng.random_range(0..USERS);
        let readers = match channel {
            Some(channel) => vec![format!("group:channel{channel}")],
            None => {
                let recipients = (0..rng.random_range(1..6)).map(|_| user(author + skewed(&mut rng, USERS, 2.0)));
                recipients.chain([user(author), "group:compliance".into()]).collect()
            }
        };
        let year = TimeDelta::days(365).num_seconds();
        let at = DateTime::from_timestamp(1_767_225_600 + number as i64 * year / self.messages as i64, 0);
        let text = tongue.sentence(&mut rng, name.as_deref(), &words);
        let mut source = NewSource::new(id(number), text, readers, at.unwrap_or_default().into());
        source.author = Some(user(author));
        source.collection = Some(channel.map_or("mail".into(), |channel| format!("channel{channel}")));
        source.thread = channel.is_none().then(|| format!("mail{number}"));
        source.derived_from.sources.extend(parent.map(id));
        Message { source, parent, channel, tongue, topic, words }
    }

    /// Three words of a message that `asker` sees, and one of its topic that it need not hold.
    pub fn question(self, asker: Asker, number: usize) -> Question {
        let mut rng = self.rng(3 + asker as u64, number);
        loop {
            let answer = rng.random_range(0..self.messages);
            let message = self.message(answer);
            if asker.reads(message.channel) && self.revoked().all(|revoked| revoked != answer) {
                let words = message.words.sample(&mut rng, 3).copied().chain([topic_word(&mut rng, message.topic)]);
                let words: Vec<String> = words.map(|word| message.tongue.spell(word)).collect();
                let text = match message.tongue {
                    Tongue::English => format!("what is the {}", words.join(" ")),
                    Tongue::Chinese => words.concat(),
                };
                return Question { text, answer };
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use stemma_graph::Reader;

    use super::*;

    #[test]
    fn the_three_askers_see_the_shares_that_they_are_named_for() {
        let (organization, folder) = (Organization { seed: 1, messages: 20_000 }, tempfile::tempdir().unwrap());
        let (store, system) = stemma_knowledge::open(folder.path()).unwrap();
        let loaded = store.write(|draft| {
            assert_eq!(draft.put_principals(&organization.principals())?.len(), 10_000);
            (0..organization.messages).map(|number| organization.message(number).source).try_for_each(|source| {
                let inputs = draft.inputs(&source.derived_from, None)?;
                draft.put_source(&source, inputs, None).map(drop)
            })
        });
        loaded.unwrap();
        let snapshot = store.snapshot().unwrap();
        for (asker, expected) in Asker::ALL.into_iter().zip([20_000..20_001, 1_800..2_200, 8..35]) {
            let view = snapshot.view(&system, &Reader::alone(&system, snapshot.directory(), asker.id()).unwrap());
            assert!(expected.contains(&view.sources().count()), "{asker:?}");
            assert!(view.source(&id(organization.question(asker, 0).answer)).is_some());
        }
    }
}
