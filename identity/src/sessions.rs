//! Values that a random secret finds again until they expire, such as browsers' sessions and one-time links.

use chrono::{DateTime, Utc};
use parking_lot::Mutex;
use stemma_graph::{Key, PrincipalId};

/// Past this a holder's oldest goes, so that nobody can fill the memory or push out another's.
const MOST_OF_ONE_HOLDER: usize = 100;

/// Who signed in, and with which key.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Holder {
    pub key: String,
    /// `None` for a root key.
    pub principal: Option<PrincipalId>,
}

struct Entry<T> {
    holder: Holder,
    expires_at: DateTime<Utc>,
    value: T,
}

/// It lives in this process alone, and keeps only the hash of each secret.
pub struct Sessions<T>(Mutex<foldhash::HashMap<[u8; 32], Entry<T>>>);

impl<T> Default for Sessions<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone> Sessions<T> {
    /// Returns the secret that finds `value` again.
    pub fn add(&self, holder: Holder, value: T, expires_at: DateTime<Utc>) -> String {
        let (mut entries, now) = (self.0.lock(), Utc::now());
        entries.retain(|_, entry| now < entry.expires_at);
        let own = entries.iter().filter(|(_, entry)| entry.holder == holder);
        let own: Vec<_> = own.map(|(hash, entry)| (entry.expires_at, *hash)).collect();
        if let Some((_, oldest)) = own.iter().min().filter(|_| own.len() >= MOST_OF_ONE_HOLDER) {
            entries.remove(oldest);
        }
        let secret = random_token();
        entries.insert(Key::hash(&secret), Entry { holder, expires_at, value });
        secret
    }

    pub fn find(&self, secret: &str) -> Option<T> {
        self.0.lock().get(&Key::hash(secret)).filter(|it| Utc::now() < it.expires_at).map(|it| it.value.clone())
    }

    /// As [`Self::find`], and the secret works no more.
    pub fn take(&self, secret: &str) -> Option<T> {
        self.0.lock().remove(&Key::hash(secret)).filter(|it| Utc::now() < it.expires_at).map(|it| it.value)
    }
}

/// 192 bits, in characters that are safe in an address, a cookie and a form.
pub fn random_token() -> String {
    hex::encode(rand::random::<[u8; 24]>())
}

#[cfg(test)]
mod tests {
    use chrono::TimeDelta;

    use super::*;

    fn add(sessions: &Sessions<i64>, key: &str, minutes: i64) -> String {
        sessions.add(Holder { key: key.into(), principal: None }, minutes, Utc::now() + TimeDelta::minutes(minutes))
    }

    #[test]
    fn a_secret_works_until_it_expires_or_is_taken() {
        let sessions = Sessions::default();
        let (live, expired) = (add(&sessions, "a", 5), add(&sessions, "a", -1));
        assert_eq!([sessions.find(&expired), sessions.take(&expired)], [None, None]);
        assert_eq!([sessions.find(&live), sessions.take(&live), sessions.find(&live)], [Some(5), Some(5), None]);
    }

    #[test]
    fn one_too_many_ends_only_that_holders_oldest() {
        let sessions = Sessions::default();
        let other = add(&sessions, "b", 5);
        let own: Vec<_> = (10..).take(MOST_OF_ONE_HOLDER + 1).map(|minutes| add(&sessions, "a", minutes)).collect();
        assert_eq!([&other, &own[0], &own[1]].map(|secret| sessions.find(secret)), [Some(5), None, Some(11)]);
    }
}
