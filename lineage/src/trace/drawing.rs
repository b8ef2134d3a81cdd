//! Lineage as a tree for a terminal, and as DOT and Mermaid.

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Direction, Lineage, LineageNode, Link};

/// As much of a node's words as fits a line or a box.
const EXCERPT_CHARS: usize = 72;
/// Deeper levels are indented no further, so that a long chain takes linear space.
const MOST_INDENTS: usize = 24;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Drawing {
    Tree,
    Dot,
    Mermaid,
}

impl Link {
    fn name(self) -> &'static str {
        ["cites", "saw", "tethered", "written in", "through"][self as usize]
    }
}

impl LineageNode {
    /// What it is, and its words on one line.
    fn caption(&self) -> (String, Option<String>) {
        let flag = |is_set: bool, word: &str| is_set.then(|| word.to_owned());
        let status = self.status.map(|status| format!("{status:?}").to_lowercase());
        let version = self.version.filter(|&version| version > 1).map(|version| format!("version {version}"));
        let model = self.activity.as_ref().and_then(|activity| activity.model.clone());
        let date = self.occurred_at.map(|at| at.format("%Y-%m-%d").to_string());
        let flags = [flag(self.archived, "archived"), flag(self.withdrawn, "withdrawn")];
        let about: Vec<String> =
            [status, version, self.by.clone(), model, date].into_iter().chain(flags).flatten().collect();
        let about = if about.is_empty() { String::new() } else { format!(" ({})", about.join(", ")) };
        let id = if self.kind == "run" { self.id.trim_start_matches("run:") } else { &self.id };
        (format!("{} {id}{about}", self.kind), self.text.as_deref().map(excerpt))
    }
}

fn excerpt(text: &str) -> String {
    let flat = text.split_whitespace().collect::<Vec<_>>().join(" ");
    match flat.char_indices().nth(EXCERPT_CHARS) {
        Some((end, _)) => format!("{}…", &flat[..end]),
        None => flat,
    }
}

impl Lineage {
    pub fn draw(&self, drawing: Drawing) -> String {
        let places: HashMap<&str, usize> = self.nodes.iter().map(|node| node.id.as_str()).zip(0..).collect();
        let place = |id: &str| places.get(id).copied();
        let edges: Vec<_> =
            self.edges.iter().filter_map(|e| Some((place(&e.from)?, place(&e.to)?, e.relation))).collect();
        let mut lines = match drawing {
            Drawing::Tree => self.tree(&edges),
            Drawing::Dot => self.dot(&edges),
            Drawing::Mermaid => self.mermaid(&edges),
        };
        lines.push(String::new());
        lines.join("\n")
    }

    fn cut_short(&self) -> Option<String> {
        let shown = self.nodes.iter().filter(|node| node.depth > 0).count();
        self.truncated.then(|| match shown < self.total {
            true => format!("cut short: {shown} of {} nodes", self.total),
            false => "cut short: it goes further".into(),
        })
    }

    fn tree(&self, edges: &[(usize, usize, Link)]) -> Vec<String> {
        let mut children = vec![Vec::new(); self.nodes.len()];
        for &(from, to, link) in edges {
            let (near, far) = if self.direction == Direction::Up { (from, to) } else { (to, from) };
            children[near].push((far, link));
        }
        // A fact cites a passage and its source, and the tree says that once.
        for place in 0..children.len() {
            let passages = children[place].iter().filter(|(child, _)| self.nodes[*child].kind == "passage");
            let beyond: HashSet<usize> =
                passages.flat_map(|(child, _)| &children[*child]).map(|(far, _)| *far).collect();
            children[place].retain(|(child, link)| *link != Link::Cites || !beyond.contains(child));
        }
        let (mut lines, mut drawn) = (Vec::new(), HashSet::default());
        // On a later page, nodes hang from ones that are not there.
        for top in 0..self.nodes.len() {
            let mut open = Vec::from_iter((!drawn.contains(&top)).then(|| (top, String::new(), String::new(), 0)));
            while let Some((place, branch, indent, level)) = open.pop() {
                let (what, words) = self.nodes[place].caption();
                if !drawn.insert(place) {
                    lines.push(format!("{branch}{what}, as above"));
                    continue;
                }
                lines.push(format!("{branch}{what}"));
                let stem = if children[place].is_empty() { "  " } else { "│ " };
                lines.extend(words.map(|words| format!("{indent}{stem}“{words}”")));
                for (n, &(child, link)) in children[place].iter().rev().enumerate() {
                    let (fork, rail) = if n == 0 { ("└─ ", "   ") } else { ("├─ ", "│  ") };
                    let how = if link == Link::Cites { String::new() } else { format!("[{}] ", link.name()) };
                    let deeper = [indent.as_str(), if level < MOST_INDENTS { rail } else { "" }].concat();
                    open.push((child, format!("{indent}{fork}{how}"), deeper, level + 1));
                }
            }
        }
        lines.extend(self.cut_short().map(|note| format!("… {note}")));
        lines
    }

    /// Each node's caption and words, escaped and joined by `line_break`.
    fn labels(&self, escape: fn(char) -> String, line_break: &str) -> impl Iterator<Item = (usize, String)> {
        self.nodes.iter().enumerate().map(move |(place, node)| {
            let (what, words) = node.caption();
            let lines = [Some(what), words].into_iter().flatten().map(|line| line.chars().map(escape).collect());
            (place, lines.collect::<Vec<String>>().join(line_break))
        })
    }

    fn dot(&self, edges: &[(usize, usize, Link)]) -> Vec<String> {
        let escape = |c| match c {
            '"' | '\\' => format!("\\{c}"),
            '&' => "&amp;".into(),
            _ if c.is_control() => " ".into(),
            _ => c.into(),
        };
        let mut lines = vec!["digraph lineage {".into(), "  rankdir=BT;".into(), "  node [shape=box];".into()];
        lines.extend(self.cut_short().map(|note| format!("  label=\"{note}\";")));
        lines.extend(self.labels(escape, "\\n").map(|(place, label)| format!("  n{place} [label=\"{label}\"];")));
        lines.extend(edges.iter().map(|(from, to, link)| format!("  n{from} -> n{to} [label=\"{}\"];", link.name())));
        lines.push("}".into());
        lines
    }

    fn mermaid(&self, edges: &[(usize, usize, Link)]) -> Vec<String> {
        // Mermaid reads HTML, Markdown and directives inside a label, but not in its own entity codes.
        let escape = |c: char| match c.is_alphanumeric() || " .,()-_…".contains(c) {
            true => c.into(),
            false => format!("#{};", u32::from(c)),
        };
        let mut lines = vec!["flowchart BT".to_owned()];
        lines.extend(self.labels(escape, "<br>").map(|(place, label)| format!("  n{place}[\"{label}\"]")));
        lines.extend(edges.iter().map(|(from, to, link)| format!("  n{from} -->|{}| n{to}", link.name())));
        lines.extend(self.cut_short().map(|note| format!("  more([\"{note}\"])")));
        lines
    }
}
