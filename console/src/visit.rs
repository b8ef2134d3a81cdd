//! One request by a signed-in browser: who it is, whom it views as, and what it is answered.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::{MethodRouter, get, post};
use maud::{Markup, html};
use serde::de::DeserializeOwned;
use stemma_graph::{Error, Key, PrincipalKind, Scope};

use super::browser::{Cookie, is_cross_site};
use super::link::{Link, Pairs};
use super::{frame, reader, sign_in};
use stemma_api::http::Problem;
use stemma_api::http::request::{blocking, parse_query, split_reader};
use stemma_service::console::{Names, Session};
use stemma_service::directory::Identity;
use stemma_service::{Call, Caller, Service};

pub type Result<T> = std::result::Result<T, Problem>;

/// Whoever uses a data folder alone.
const ME: &str = "user:me";

pub struct Visit {
    pub service: Arc<Service>,
    pub call: Call,
    pub identity: Identity,
    pub names: Names,
    pub session: Arc<Session>,
    /// The view that is shown, or from which a form was sent.
    pub here: Link,
}

pub struct Page {
    /// It stays in the browser's history after a revocation, so it holds none of a source's words.
    pub title: String,
    pub body: Markup,
    pub status: StatusCode,
}

impl Page {
    pub fn new(title: impl Into<String>, body: Markup) -> Self {
        Self { title: title.into(), body, status: StatusCode::OK }
    }
}

pub enum Reply {
    Page(Page),
    Redirect(Link),
}

impl Visit {
    pub fn caller(&self) -> &Caller {
        &self.call.caller
    }

    pub fn may(&self, scope: Scope) -> bool {
        self.call.caller.has(scope)
    }

    /// Another page, for the same reader.
    pub fn to(&self, page: &str) -> Link {
        Link::to(page).read_by(&self.call.who)
    }

    /// The page about one thing, for the same reader.
    pub fn about(&self, page: &str, id: &str) -> Link {
        Link::to(page).with("id", id).read_by(&self.call.who)
    }

    /// A form that changes something.
    pub fn form(&self, action: &str, class: &str, fields: Markup) -> Markup {
        html! {
            form class=(class) method="post" action=(Link::to(action)) {
                input type="hidden" name="token" value=(self.session.form_token);
                input type="hidden" name="from" value=(self.here);
                (fields)
            }
        }
    }

    /// Leads to `next`, which says what was done.
    pub fn done(&self, notice: impl Into<String>, next: Link) -> Result<Reply> {
        *self.session.notice.lock() = Some(notice.into());
        Ok(Reply::Redirect(next))
    }

    /// Also returns the view's own parameters.
    fn begin(service: Arc<Service>, headers: &HeaderMap, here: Link) -> Result<(Self, String)> {
        let session = Cookie::SESSION.read(headers).and_then(|secret| service.session(secret));
        let session = session.ok_or_else(|| Error::Unauthenticated(String::new()))?;
        let caller = service.renew_sign_in(&session.call.caller)?;
        let (identity, names) = (service.identity(&caller)?, service.names(&caller)?);
        let (mut who, query) = split_reader(&here.query_string())?;
        if who.run.is_some() {
            return Err(Problem::new(StatusCode::BAD_REQUEST, "run: the console's reads are part of no run"));
        }
        if who == Default::default() {
            who = session.call.who.clone();
        }
        if who.asker.is_none() && caller.has(Scope::Delegate) {
            let own = identity.principal.as_deref().filter(|id| PrincipalKind::of(id) == Some(PrincipalKind::User));
            who.asker = own.or(names.of(ME).map(|_| ME)).map(Into::into);
        }
        let here = here.read_by(&who);
        Ok((Self { service, call: Call { caller, who }, identity, names, session, here }, query))
    }

    fn answer(&self, reply: Result<Reply>) -> Response {
        let page = match reply {
            Ok(Reply::Redirect(next)) => return Redirect::to(&next.to_string()).into_response(),
            Ok(Reply::Page(page)) => page,
            Err(problem) if self.call.who.asker.is_none() && problem.detail.starts_with("asker:") => {
                reader::chooser(self)
            }
            Err(problem) => frame::problem_page(self, &problem),
        };
        (page.status, Html(frame::around(self, &page).into_string())).into_response()
    }
}

/// Runs `work` off the async threads.
pub async fn respond(work: impl FnOnce() -> Response + Send + 'static) -> Response {
    blocking(|| Ok(work())).await.unwrap_or_else(|problem| sign_in::refusal(&problem, None))
}

fn serve(
    service: Arc<Service>,
    headers: &HeaderMap,
    address: &str,
    handle: &dyn Fn(&Visit, &str) -> Result<Reply>,
) -> Response {
    let here = Link::parse(address).unwrap_or_else(|| Link::to("/unknown"));
    match Visit::begin(service, headers, here.clone()) {
        Ok((visit, query)) => visit.answer(handle(&visit, &query)),
        Err(problem) if problem.status() == StatusCode::UNAUTHORIZED => {
            let next = Some(&here).filter(|here| !here.page.is_empty() || !here.query.is_empty());
            Redirect::to(&Link::to("/sign-in").with_each("next", next).to_string()).into_response()
        }
        Err(problem) => sign_in::refusal(&problem, None),
    }
}

/// A page. `Q` must deny unknown fields, since a misspelt `room` would widen the read.
pub fn view<Q: DeserializeOwned + 'static>(page: fn(&Visit, Q) -> Result<Page>) -> MethodRouter<Arc<Service>> {
    viewing(Arc::new(move |visit, query| page(visit, parse_query(query)?).map(Reply::Page)))
}

/// What a [`Visit::form`] does.
pub fn action<F: DeserializeOwned + 'static>(act: fn(&Visit, F) -> Result<Reply>) -> MethodRouter<Arc<Service>> {
    acting(Arc::new(move |visit, fields| act(visit, parse_query(fields)?)))
}

/// Takes a page's parameters or a form's fields, still encoded.
type Handler = Arc<dyn Fn(&Visit, &str) -> Result<Reply> + Send + Sync>;

fn viewing(handler: Handler) -> MethodRouter<Arc<Service>> {
    get(async move |State(service), headers: HeaderMap, uri: Uri| {
        respond(move || serve(service, &headers, uri.path_and_query().map_or("", |it| it.as_str()), &*handler)).await
    })
}

fn acting(handler: Handler) -> MethodRouter<Arc<Service>> {
    post(async move |State(service), headers: HeaderMap, body: Bytes| {
        respond(move || {
            let fields: Pairs = serde_html_form::from_bytes(&body).unwrap_or_default();
            let field = |wanted| fields.iter().find(|(name, _)| name == wanted).map_or("", |(_, value)| value.as_str());
            serve(service, &headers, field("from"), &|visit, _| {
                check_form(&visit.session, &headers, field("token"))?;
                let own = Link { page: String::new(), query: fields.clone() }.without(&["token", "from"]);
                handler(visit, &own.query_string())
            })
        })
        .await
    })
}

/// Refuses a form that did not come from one of this session's own pages.
pub fn check_form(session: &Session, headers: &HeaderMap, token: &str) -> Result<()> {
    // Hashes are compared, so the time that this takes tells nothing of the token.
    if is_cross_site(headers) || Key::hash(token) != Key::hash(&session.form_token) {
        let stale = "nothing was changed, since the form is not from this session; open the page again";
        return Err(Error::Forbidden(stale.into()).into());
    }
    Ok(())
}
