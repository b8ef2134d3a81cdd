//! Who may read the files that carry no permissions of their own.

use std::collections::BTreeMap;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use serde::Deserialize;
use unicode_normalization::UnicodeNormalization;

use crate::protocol::ME;

/// Marks a folder as one that needs rules. Whoever can write the folder can write it too, so it is followed only if the
/// operator names it.
pub const RULES_FILE: &str = "stemma-readers.toml";

/// What the operator grants to one file.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Grant {
    pub readers: Vec<String>,
    pub authoritative: bool,
    pub collection: Option<String>,
}

pub(crate) enum Access {
    /// Nothing was said, so the files are for the person who imports them.
    Private(Grant),
    Given(Grant),
    Ruled {
        globs: GlobSet,
        grants: Vec<Grant>,
        /// By number, the path of each rule without which some files would have wider readers.
        restrictions: BTreeMap<usize, String>,
    },
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RulesFile {
    #[serde(default)]
    rule: Vec<Rule>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Rule {
    path: String,
    readers: Vec<String>,
    #[serde(default)]
    authoritative: bool,
    collection: Option<String>,
    /// Whether it may match nothing.
    #[serde(default)]
    optional: bool,
}

impl Rule {
    /// Whether it takes readers away from files that `earlier` covers, or would if its path were spelled otherwise.
    fn may_restrict(&self, earlier: &Self) -> bool {
        let depth = |rule: &Self| rule.path.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).count();
        let may_overlap = self.path.contains('*') || earlier.path.contains('*') || depth(self) > depth(earlier);
        let keeps = |reader: &String| self.readers.iter().any(|own| own == reader || own == "everyone");
        may_overlap && !earlier.readers.iter().all(keeps)
    }
}

/// Each rule is two globs: what it names, and all that is below that.
const GLOBS_A_RULE: usize = 2;

impl Access {
    pub fn given(readers: &[String]) -> Self {
        match readers {
            [] => Self::Private(Grant { readers: vec![ME.into()], ..Grant::default() }),
            _ => Self::Given(Grant { readers: sorted(readers.to_vec()), ..Grant::default() }),
        }
    }

    pub fn parse(rules: &str) -> Result<Self, String> {
        let file: RulesFile = toml::from_str(rules).map_err(|error| error.to_string())?;
        let (mut globs, mut grants) = (GlobSetBuilder::new(), Vec::new());
        let restricts = |(number, rule): &(usize, &Rule)| {
            !rule.optional && file.rule[..*number].iter().any(|earlier| rule.may_restrict(earlier))
        };
        let restrictions = file.rule.iter().enumerate().filter(restricts);
        let restrictions = restrictions.map(|(number, rule)| (number, rule.path.clone())).collect();
        for Rule { path, readers, authoritative, collection, .. } in file.rule {
            // globset folds the case of ASCII letters only.
            let path = path.replace('\\', "/").nfc().collect::<String>().to_lowercase();
            let path = path.trim_start_matches("./");
            let anywhere = if path.trim_end_matches('/').contains('/') || path == "**" { "" } else { "**/" };
            let named = Some(path.trim_matches('/')).filter(|path| !matches!(*path, "" | "."));
            // A bare folder name stays at the top: "public" must not open "hr/public".
            let named = named.map_or("**".into(), |named| match named.contains('*') {
                true => format!("{anywhere}{named}"),
                false => globset::escape(named),
            });
            for glob in [format!("{named}/**"), named] {
                globs.add(GlobBuilder::new(&glob).literal_separator(true).build().map_err(|error| error.to_string())?);
            }
            grants.push(Grant { readers: sorted(readers), authoritative, collection });
        }
        Ok(Self::Ruled { globs: globs.build().map_err(|error| error.to_string())?, grants, restrictions })
    }

    /// The last rule that matches wins. `None` if the file is held back.
    pub fn grant(&self, path: &str) -> Option<&Grant> {
        match self {
            Self::Private(grant) | Self::Given(grant) => Some(grant),
            Self::Ruled { globs, grants, .. } => {
                let last = globs.matches(path.to_lowercase()).into_iter().max()?;
                grants.get(last / GLOBS_A_RULE).filter(|grant| !grant.readers.is_empty())
            }
        }
    }

    /// Fails if a restricting rule matches none of `paths`: it is misspelt, or what it guarded has been renamed.
    pub fn check_restrictions(&self, mut paths: impl Iterator<Item = String>) -> Result<(), String> {
        let Self::Ruled { globs, restrictions, .. } = self else { return Ok(()) };
        let mut unmatched = restrictions.clone();
        while let Some(rule) = unmatched.values().next() {
            let path = paths.next().ok_or_else(|| {
                format!(
                    "the rule for {rule:?} matches nothing, so what it is meant to restrict may be open; \
                     correct its path, or add `optional = true` to it"
                )
            })?;
            for glob in globs.matches(path.to_lowercase()) {
                unmatched.remove(&(glob / GLOBS_A_RULE));
            }
        }
        Ok(())
    }

    /// Every principal that the operator named.
    pub fn readers(&self) -> Vec<String> {
        match self {
            Self::Private(grant) | Self::Given(grant) => grant.readers.clone(),
            Self::Ruled { grants, .. } => sorted(grants.iter().flat_map(|grant| grant.readers.clone()).collect()),
        }
    }
}

pub(crate) fn sorted(mut names: Vec<String>) -> Vec<String> {
    names.sort_unstable();
    names.dedup();
    names
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::samples::scrambles;

    fn rules(rules: &[(&str, &str)]) -> Access {
        let rule = |(path, readers): &(&str, &str)| format!("[[rule]]\npath = '{path}'\nreaders = [{readers}]\n");
        Access::parse(&rules.iter().map(rule).collect::<String>()).unwrap()
    }

    fn reader<'a>(access: &'a Access, path: &str) -> Option<&'a str> {
        access.grant(path).map(|grant| grant.readers[0].as_str())
    }

    #[test]
    fn the_last_matching_rule_wins_and_an_uncovered_file_has_no_readers() {
        let access = rules(&[
            ("public", "'everyone'"),
            ("Équipe [old]/", "'group:team'"),
            ("hr/*.md", "'group:hr'"),
            ("*.draft.md", ""),
            ("public\\board", "'group:board'"),
        ]);
        assert_eq!(reader(&access, "Public/a/b.MD"), Some("everyone"));
        assert_eq!(reader(&access, "équipe [old]/b.md"), Some("group:team"));
        assert_eq!(reader(&access, "public/board/c.md"), Some("group:board"));
        assert_eq!(reader(&access, "hr/pay.md"), Some("group:hr"));
        for uncovered in ["hr/public/a.md", "public-not/a.md", "public/a.draft.md", "a.md"] {
            assert_eq!(reader(&access, uncovered), None, "{uncovered}");
        }
        for all in ["**", "*", ".", "/"] {
            assert_eq!(reader(&rules(&[(all, "'everyone'")]), "a/b.md"), Some("everyone"), "{all}");
        }
    }

    #[test]
    fn only_a_rule_that_may_restrict_must_match_something() {
        let passes = |given: &[(&str, &str)]| {
            rules(given).check_restrictions(["Human-Resources/plan.md".into(), "wiki".into()].into_iter()).is_ok()
        };
        let (all, hr) = ("'everyone'", "'group:hr'");
        assert!(passes(&[("**", all), ("human-resources", hr), ("wiki", "")]));
        assert!(passes(&[("wiki", all), ("human_resources", hr)]), "a file that no rule covers is held back");
        assert!(passes(&[("**", hr), ("news", all)]), "it only widens");
        for (earlier, later) in [("**", "human_resources"), (".", "hr"), ("wiki", "wikki/pay"), ("wiki", "*.secret")] {
            assert!(!passes(&[(earlier, all), (later, hr)]) && !passes(&[(earlier, hr), (later, "")]), "{later}");
        }
    }

    #[test]
    fn a_misspelt_field_is_refused() {
        let error = Access::parse("[[rule]]\npath = 'a'\nreader = ['everyone']").err().unwrap();
        assert!(error.contains("reader") && error.contains("line 3"), "{error}");
    }

    #[test]
    fn a_plain_rule_covers_exactly_what_is_at_or_below_its_path() {
        let access = rules(&[("a/b", "'everyone'")]);
        for path in scrambles(&["a", "b", "a/", "b/", "a/b/"], 500).iter().map(|path| format!("{path}b")) {
            assert_eq!(access.grant(&path).is_some(), path == "a/b" || path.starts_with("a/b/"), "{path}");
        }
    }
}
