//! The rule by which claims on one slot archive or dispute each other. It is pure: the caller passes the claims that
//! one reader sees, and the answer is that reader's.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use stemma_graph::fact::Operation;
use stemma_graph::{NodeId, PrincipalId, Status, Value};

/// How much a fact counts against others.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Strength {
    Guess,
    Stated,
    Verified,
}

impl From<Strength> for Status {
    fn from(strength: Strength) -> Self {
        match strength {
            Strength::Guess => Self::Speculative,
            Strength::Stated => Self::Stated,
            Strength::Verified => Self::Verified,
        }
    }
}

/// Whose words a claim may archive, given that it is at least as strong.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    /// Its own speaker's earlier words.
    Own,
    /// Anyone's earlier words: it came through a connector.
    Anyone,
    /// Anyone's, even of the same instant: its writer had read the value and meant to replace it.
    Checked,
}

#[derive(Debug, Clone)]
pub(crate) struct Claim<'a> {
    pub node: NodeId,
    pub source: NodeId,
    pub time: DateTime<Utc>,
    pub strength: Strength,
    pub speaker: Option<PrincipalId>,
    pub reach: Reach,
    pub operation: Operation,
    /// Ascending.
    pub values: &'a [Value],
}

impl Claim<'_> {
    pub fn contradicts(&self, value: &Value) -> bool {
        match self.operation {
            Operation::Set => self.values.binary_search(value).is_err(),
            Operation::Remove => self.values.binary_search(value).is_ok(),
            Operation::Add => false,
        }
    }

    pub fn asserted(&self) -> &[Value] {
        if self.operation == Operation::Remove { &[] } else { self.values }
    }

    fn archives(&self, held: &Held<'_>) -> bool {
        let mut simultaneous = held.witnesses.iter().rev().take_while(|witness| witness.time == self.time);
        let may_reach = match self.reach {
            Reach::Checked => true,
            // Within one instant, only a source's own later word is newer.
            _ if !simultaneous.all(|witness| witness.source == self.source) => false,
            Reach::Anyone => true,
            Reach::Own => self.strength > held.strength || held.speaker == Some(self.speaker),
        };
        may_reach && self.strength > Strength::Guess && self.strength >= held.strength
    }
}

/// A value that nothing has archived, with every claim that bears it out, oldest first.
#[derive(Debug)]
pub(crate) struct Held<'a> {
    pub value: &'a Value,
    pub witnesses: Vec<&'a Claim<'a>>,
    /// That of the strongest witness: repetition adds nothing.
    pub strength: Strength,
    /// `None` once witnesses have different speakers.
    speaker: Option<Option<PrincipalId>>,
}

impl<'a> Held<'a> {
    /// The witness that stands for the value: the first of the strongest.
    pub fn chief(&self) -> Option<&'a Claim<'a>> {
        let strongest = self.witnesses.iter().copied().filter(|witness| witness.strength == self.strength);
        strongest.min_by_key(|witness| (witness.time, witness.source))
    }

    fn precedence(&self) -> (Strength, Option<(DateTime<Utc>, NodeId, NodeId)>) {
        (self.strength, self.witnesses.iter().map(|witness| (witness.time, witness.source, witness.node)).max())
    }
}

/// A slot after some claims, which are applied in order of time and then of writing.
#[derive(Debug, Default)]
pub(crate) struct Settlement<'a> {
    held: BTreeMap<&'a Value, Held<'a>>,
    /// Each claim that lost a value, with the claim that took it away.
    pub archived: Vec<(NodeId, NodeId)>,
}

impl<'a> Settlement<'a> {
    pub fn of(claims: &'a [Claim<'a>]) -> Self {
        let mut settlement = Self::default();
        claims.iter().for_each(|claim| settlement.apply(claim));
        settlement
    }

    pub fn apply(&mut self, claim: &'a Claim<'a>) {
        if claim.operation != Operation::Add && claim.strength > Strength::Guess {
            self.held.retain(|value, held| {
                let ends = claim.contradicts(value) && claim.archives(held);
                if ends {
                    self.archived.extend(held.witnesses.iter().map(|witness| (witness.node, claim.node)));
                }
                !ends
            });
        }
        for value in claim.asserted() {
            let (strength, speaker) = (claim.strength, Some(claim.speaker));
            let held = self.held.entry(value).or_insert(Held { value, witnesses: Vec::new(), strength, speaker });
            held.witnesses.push(claim);
            held.strength = held.strength.max(strength);
            held.speaker = held.speaker.filter(|_| held.speaker == speaker);
        }
    }

    /// In order of value.
    pub fn held(&self) -> impl Iterator<Item = &Held<'a>> {
        self.held.values()
    }

    /// The value of a single-valued slot: the strongest, and of those the latest.
    pub fn winner(&self) -> Option<&Held<'a>> {
        if self.held.len() == 1 { self.held().next() } else { self.held().max_by_key(|held| held.precedence()) }
    }

    /// What a field shows: all that is held if it is many-valued, else the winner.
    pub fn shown(&self, many: bool) -> Vec<&Held<'a>> {
        if many { self.held().collect() } else { self.winner().into_iter().collect() }
    }

    /// The other values of a single-valued slot that keep `held` in dispute. A guess is in none, and makes none.
    pub fn rivals(&self, held: &Held<'a>) -> impl Iterator<Item = &Held<'a>> {
        let (value, strength) = (held.value, held.strength);
        let others = (strength > Strength::Guess).then(|| self.held()).into_iter().flatten();
        others.filter(move |other| other.value != value && other.strength >= strength)
    }
}

#[cfg(test)]
mod tests {
    use super::Reach::{Anyone, Checked, Own};
    use super::Strength::{Guess, Stated, Verified};
    use super::*;

    /// Each claim is (day, source, strength, reach, value), and each source has its own speaker.
    fn settle(script: &[(i64, u32, Strength, Reach, i64)]) -> (i64, bool) {
        let values: Vec<[Value; 1]> = script.iter().map(|claim| [Value::Number(claim.4.into())]).collect();
        let claim = |at: usize| {
            let (day, source, strength, reach, _) = script[at];
            Claim {
                node: NodeId(100 + at as u32),
                source: NodeId(source),
                time: DateTime::UNIX_EPOCH + chrono::TimeDelta::days(day),
                strength,
                speaker: Some(PrincipalId(source)),
                reach,
                operation: Operation::Set,
                values: &values[at],
            }
        };
        let claims: Vec<Claim> = (0..script.len()).map(claim).collect();
        let settlement = Settlement::of(&claims);
        let winner = settlement.winner().unwrap();
        (winner.value.to_string().parse().unwrap(), settlement.rivals(winner).next().is_some())
    }

    #[test]
    fn a_newer_claim_archives_only_within_its_strength_and_reach() {
        for (case, older, newer, expected) in [
            ("equal and newer", Stated, (2, 2, Stated, Anyone, 21), (21, false)),
            ("weaker", Verified, (2, 2, Stated, Checked, 21), (14, false)),
            ("a guess", Stated, (2, 2, Guess, Anyone, 21), (14, false)),
            ("a guess after a guess", Guess, (2, 2, Guess, Anyone, 21), (21, false)),
            ("the same instant", Stated, (1, 2, Stated, Anyone, 21), (21, true)),
            ("the same instant, an earlier source", Stated, (1, 0, Stated, Anyone, 21), (14, true)),
            ("the same instant and source", Stated, (1, 1, Stated, Anyone, 21), (21, false)),
            ("the same instant, checked", Stated, (1, 0, Stated, Checked, 21), (21, false)),
            ("another's words", Stated, (2, 2, Stated, Own, 21), (21, true)),
            ("another's guess", Guess, (2, 2, Stated, Own, 21), (21, false)),
            ("one's own words", Stated, (2, 1, Stated, Own, 21), (21, false)),
        ] {
            assert_eq!(settle(&[(1, 1, older, Anyone, 14), newer]), expected, "{case}");
        }
    }
}
