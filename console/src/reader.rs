//! Choosing whom to view the memory as.

use maud::{Markup, html};
use stemma_graph::{NewPrincipal, PrincipalKind, Scope};

use super::assets::icon;
use super::link::Link;
use super::visit::{Page, Visit};
use super::{text, widgets};
use stemma_service::Who;
use stemma_service::directory::PrincipalQuery;

/// Of each kind. Anyone past these is named by typing their id or an alias.
const MOST_SUGGESTIONS: usize = 300;
const MOST_TO_CHOOSE_FROM: usize = 48;

/// The active principals of a kind, if the key may list them.
pub fn suggestions(visit: &Visit, kind: PrincipalKind) -> Vec<NewPrincipal> {
    let query = PrincipalQuery { kind: Some(kind), cursor: None, limit: Some(MOST_SUGGESTIONS) };
    let listed = visit.service.principals(visit.caller(), query).map(|page| page.principals).unwrap_or_default();
    listed.into_iter().filter(|principal| principal.active != Some(false)).collect()
}

/// The lists `users`, `agents` and `rooms`, from which a field suggests.
pub fn suggestion_lists(visit: &Visit) -> Markup {
    use PrincipalKind::{Agent, Group, User};
    html! {
        @for (id, kinds) in [("users", &[User][..]), ("agents", &[Agent]), ("rooms", &[Group, User])] {
            datalist id=(id) {
                @for principal in kinds.iter().flat_map(|&kind| suggestions(visit, kind)) {
                    option value=(principal.id) { (visit.name(&principal.id)) }
                }
            }
        }
    }
}

/// The fields that name a reader, each under `prefix` and its usual name.
pub fn fields(prefix: &str, lead: &str, who: &Who) -> Markup {
    let field = |name: &str, list: &str, value: Option<&String>, placeholder: &str| {
        html! {
            input name={ (prefix) (name) } list=(list) value=[value] placeholder=(placeholder) data-applies
                aria-label={ (lead) ": " (name) } autocomplete="off" spellcheck="false";
        }
    };
    html! {
        label { strong { (lead) } (field("asker", "users", who.asker.as_ref(), "someone")) }
        label { "with agent" (field("agent", "agents", who.agent.as_ref(), "none")) }
        label {
            "in room"
            @for entry in &who.room { (field("room", "rooms", Some(entry), "")) }
            (field("room", "rooms", None, if who.room.is_empty() { "alone" } else { "add more" }))
        }
    }
}

pub fn bar(visit: &Visit) -> Markup {
    let who = &visit.call.who;
    html! {
        @if visit.may(Scope::Delegate) {
            form.viewer action=(Link::to(&visit.here.page)) aria-label="View as" {
                (icon("eye"))
                (widgets::carried(&visit.here, &["asker", "agent", "room", "cursor"]))
                (fields("", "View as", who))
                button.small { "Apply" }
            }
            (suggestion_lists(visit))
        } @else if who.agent.is_some() || !who.room.is_empty() {
            .viewer {
                (icon("eye")) span { "Only what can be shown to " strong { (text::prose(&visit.reader_name(who))) } }
                @let alone = Who { asker: Some(visit.asker().into()), ..Who::default() };
                a href=(visit.here.clone().read_by(&alone)) { "View alone" }
            }
        }
    }
}

/// For a key that is nobody's own: even the root key sees only a named reader's view.
pub fn chooser(visit: &Visit) -> Page {
    let users = suggestions(visit, PrincipalKind::User);
    let body = html! {
        @if users.is_empty() {
            (widgets::empty("people", "There is nobody here yet", html! {
                p { "Import a file or a folder with " code { "stemma import PATH" } ", or add a person." }
                .actions { a.button.primary href=(visit.to("/principal")) { "Add a person" } }
            }))
        } @else {
            (widgets::heading("Whom do you want to view as?",
                "Every answer holds only what its reader may see. Even the root key reads as someone.", html! {}))
            .choices {
                @for user in users.into_iter().take(MOST_TO_CHOOSE_FROM) {
                    @let who = Who { asker: Some(user.id.clone()), ..visit.call.who.clone() };
                    a.card href=(visit.here.clone().read_by(&who)) { (visit.person(&user.id)) small { (user.id) } }
                }
            }
        }
    };
    Page::new("View as", body)
}

impl Visit {
    /// A principal's name, or else its id.
    pub fn name<'a>(&'a self, principal: &'a str) -> &'a str {
        self.names.of(principal).unwrap_or(principal)
    }

    /// Who is viewed as.
    pub fn asker(&self) -> &str {
        self.call.who.asker.as_deref().or(self.identity.principal.as_deref()).unwrap_or_default()
    }

    /// Whether to offer what needs `role`. Nothing of that kind is done through an agent.
    pub fn acts_as(&self, role: &str) -> bool {
        self.may(Scope::Write) && self.call.who.agent.is_none() && self.names.has_role(self.asker(), role)
    }

    /// "Ana, with Helper, in front of Buyers".
    pub fn reader_name(&self, who: &Who) -> String {
        let mut parts = vec![self.name(who.asker.as_deref().unwrap_or(self.asker())).to_owned()];
        parts.extend(who.agent.as_deref().map(|agent| format!("with {}", self.name(agent))));
        let room: Vec<&str> = who.room.iter().map(|entry| self.name(entry)).collect();
        parts.extend((!room.is_empty()).then(|| format!("in front of {}", room.join(" and "))));
        parts.join(", ")
    }

    pub fn person(&self, principal: &str) -> Markup {
        let name = self.name(principal);
        // The same principal has the same one of the stylesheet's six tints on every page.
        let tint = principal.bytes().map(usize::from).sum::<usize>() % 6;
        html! {
            span.person title=(principal) {
                span.avatar data-tint=(tint) aria-hidden="true" {
                    @match PrincipalKind::of(principal) {
                        Some(PrincipalKind::User) => (name.chars().take(1).collect::<String>()),
                        Some(PrincipalKind::Agent) => (icon("agent")),
                        Some(PrincipalKind::Group) | None => (icon("people")),
                    }
                }
                (text::prose(name))
            }
        }
    }

    /// The first `most` of them, and how many more there are.
    pub fn people(&self, principals: &[impl AsRef<str>], most: usize) -> Markup {
        html! {
            span.people {
                @for principal in principals.iter().take(most) { (self.person(principal.as_ref())) }
                @if principals.len() > most { small { "and " (text::number(principals.len() - most)) " more" } }
                @if principals.is_empty() { small { "nobody" } }
            }
        }
    }
}
