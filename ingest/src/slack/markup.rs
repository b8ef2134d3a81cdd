//! Slack's two ways to write a message, mrkdwn and blocks, as plain text with names in place of ids.

use serde_json::Value;

use super::directory::Directory;
use crate::json::{list, string};

/// Slack escapes only these three.
fn unescaped(text: &str) -> String {
    text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
}

/// mrkdwn, in which mentions and links stand between angle brackets.
pub(super) fn plain(mrkdwn: &str, directory: &Directory) -> String {
    let mut pieces = mrkdwn.split('<');
    let mut text = unescaped(pieces.next().unwrap_or_default());
    for piece in pieces {
        let Some((inside, after)) = piece.split_once('>') else {
            text += &format!("<{}", unescaped(piece));
            continue;
        };
        let inside = unescaped(inside);
        let (target, label) = inside.split_once('|').map_or((&*inside, None), |(target, label)| (target, Some(label)));
        let label = label.filter(|label| !label.is_empty());
        text += &match target.split_at_checked(1) {
            Some(("@", id)) => user(id, label, directory),
            Some(("#", id)) => channel(id, label, directory),
            Some(("!", special)) => {
                label.map_or_else(|| format!("@{}", special.replace("subteam^", "")), str::to_owned)
            }
            _ if target.contains(':') => link(target, label),
            _ => format!("<{inside}>"),
        };
        text += &unescaped(after);
    }
    text
}

fn user(id: &str, label: Option<&str>, directory: &Directory) -> String {
    format!("@{}", directory.user_name(id).or(label).unwrap_or(id))
}

fn channel(id: &str, label: Option<&str>, directory: &Directory) -> String {
    format!("#{}", label.or(directory.channel_name(id)).unwrap_or(id))
}

fn link(url: &str, label: Option<&str>) -> String {
    match label {
        Some(label) if url.trim_end_matches('/').ends_with(label.trim_end_matches('/')) => label.to_owned(),
        Some(label) => format!("{label} ({url})"),
        None => url.to_owned(),
    }
}

pub(super) fn blocks(blocks: &[Value], directory: &Directory) -> String {
    lines(blocks.iter().map(|block| element(block, directory)))
}

/// An attachment, as bots sent them before there were blocks.
pub(super) fn card(card: &Value, directory: &Directory) -> String {
    let field = |owner: &Value, name: &str| plain(string(&owner[name]).unwrap_or_default(), directory);
    let prose = ["pretext", "title", "text"].into_iter().map(|name| field(card, name));
    let facts = list(&card["fields"]).iter().map(|fact| format!("{}: {}", field(fact, "title"), field(fact, "value")));
    let words = lines(prose.chain(facts).chain([blocks(list(&card["blocks"]), directory)]));
    if words.is_empty() { field(card, "fallback") } else { words }
}

fn lines(parts: impl Iterator<Item = String>) -> String {
    let parts = parts.filter(|part| !part.trim().is_empty()).map(|part| part.trim_end_matches('\n').to_owned());
    parts.collect::<Vec<_>>().join("\n")
}

/// serde_json bounds the depth of this recursion.
fn element(node: &Value, directory: &Directory) -> String {
    let field = |name: &str| string(&node[name]).unwrap_or_default();
    let children = |name: &'static str| list(&node[name]).iter().map(|child| element(child, directory));
    match field("type") {
        "mrkdwn" => plain(field("text"), directory),
        "user" => user(field("user_id"), None, directory),
        "channel" => channel(field("channel_id"), None, directory),
        "usergroup" => format!("@{}", field("usergroup_id")),
        "broadcast" => format!("@{}", field("range")),
        "link" => link(field("url"), string(&node["text"])),
        "emoji" => format!(":{}:", field("name")),
        "date" => field("fallback").to_owned(),
        "color" => field("value").to_owned(),
        // Struck-out words keep their marks, or what was taken back would read as said.
        "text" if node["style"]["strike"] == true => format!("~{}~", field("text")),
        "rich_text_section" => children("elements").collect(),
        "rich_text_preformatted" => format!("```\n{}\n```", children("elements").collect::<String>()),
        "rich_text_quote" => lines(children("elements").collect::<String>().lines().map(|line| format!("> {line}"))),
        "rich_text_list" => lines(children("elements").map(|item| format!("- {item}"))),
        "table" => lines(
            list(&node["rows"])
                .iter()
                .map(|row| list(row).iter().map(|cell| element(cell, directory)).collect::<Vec<_>>().join(" | ")),
        ),
        "actions" | "button" | "input" | "image" => String::new(),
        _ if node["text"].is_string() => field("text").to_owned(),
        _ => {
            let text = Some(&node["text"]).filter(|text| text.is_object()).map(|text| element(text, directory));
            lines(text.into_iter().chain(children("fields")).chain(children("elements")))
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::samples::scrambles;

    #[test]
    fn brackets_become_names_and_links() {
        let mrkdwn =
            "<!here> <@U9|bo> see <#C2|ops>, <http://a.example|a.example> &amp; <https://b.example?x&amp;y|the plan>";
        assert_eq!(
            plain(mrkdwn, &Directory::default()),
            "@here @bo see #ops, a.example & the plan (https://b.example?x&y)"
        );
    }

    #[test]
    fn escaped_text_comes_back_as_it_was_typed() {
        for typed in scrambles(&["<", ">", "&", "&lt;", "&amp;", "@U1", "|", "é", " "], 500) {
            let escaped = typed.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
            assert_eq!(plain(&escaped, &Directory::default()), typed);
            assert!(plain(&format!("{typed} end"), &Directory::default()).ends_with(" end"), "{typed}");
        }
    }

    #[test]
    fn blocks_keep_their_words_and_shape() {
        let section = |text: &str| json!({"type": "rich_text_section", "elements": [{"type": "text", "text": text}]});
        let message = json!([
            {"type": "header", "text": {"type": "plain_text", "text": "Stock"}},
            {"type": "section", "fields": [{"type": "mrkdwn", "text": "low &amp; falling"}]},
            {"type": "rich_text", "elements": [
                {"type": "rich_text_section", "elements": [
                    {"type": "text", "text": "Monday", "style": {"strike": true}},
                    {"type": "text", "text": " Friday, "}, {"type": "user", "user_id": "U9"}]},
                {"type": "rich_text_list", "elements": [section("tea"), section("rice")]},
                {"type": "rich_text_quote", "elements": [{"type": "text", "text": "as agreed"}]}]},
            {"type": "actions", "elements": [{"type": "button", "text": {"type": "plain_text", "text": "Order"}}]},
        ]);
        assert_eq!(
            blocks(list(&message), &Directory::default()),
            "Stock\nlow & falling\n~Monday~ Friday, @U9\n- tea\n- rice\n> as agreed"
        );
    }
}
