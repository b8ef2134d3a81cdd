//! As much of a browser as a test of the server needs: cookies, and a form's token.

use std::collections::BTreeMap;

use ureq::http::{HeaderMap, Request};

use crate::harness::Api;

pub struct Browser {
    url: String,
    agent: ureq::Agent,
    pub cookies: BTreeMap<String, String>,
    /// Sent with every request.
    pub headers: Vec<(&'static str, &'static str)>,
}

pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: String,
}

impl Answer {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }
}

impl Browser {
    pub fn new(api: &Api) -> Self {
        let agent = stemma_outbound::web_client().proxy(None).max_redirects(0).build().new_agent();
        Self { url: api.url.clone(), agent, cookies: BTreeMap::new(), headers: Vec::new() }
    }

    /// With the key of `api`.
    pub fn signed_in(api: &Api) -> Self {
        let mut browser = Self::new(api);
        assert_eq!(browser.post("/console/sign-in", &[("key", &api.key)]).status, 303);
        browser
    }

    pub fn get(&mut self, route: &str) -> Answer {
        self.send("GET", route, String::new())
    }

    pub fn post(&mut self, route: &str, fields: &[(&str, &str)]) -> Answer {
        self.send("POST", route, serde_html_form::to_string(fields).unwrap())
    }

    #[track_caller]
    pub fn page(&mut self, route: &str) -> String {
        let answer = self.get(route);
        assert_eq!(answer.status, 200, "{route}: {}", answer.body);
        answer.body
    }

    pub fn form_token(&mut self) -> String {
        let body = self.get("/console").body;
        body.split_once(r#"name="token" value=""#).unwrap().1.split('"').next().unwrap().into()
    }

    /// Sends a form as one of the console's own pages would.
    pub fn submit(&mut self, route: &str, fields: &[(&str, &str)]) -> Answer {
        let token = self.form_token();
        self.post(route, &[&[("token", token.as_str()), ("from", "/console")], fields].concat())
    }

    fn send(&mut self, method: &str, route: &str, body: String) -> Answer {
        let cookies: Vec<String> = self.cookies.iter().map(|(name, value)| format!("{name}={value}")).collect();
        let request = Request::builder().method(method).uri(format!("{}{route}", self.url));
        let request = self.headers.iter().fold(request, |request, &(name, value)| request.header(name, value));
        let (parts, mut body) =
            self.agent.run(request.header("cookie", cookies.join("; ")).body(body).unwrap()).unwrap().into_parts();
        for line in parts.headers.get_all("set-cookie") {
            let (name, value) = line.to_str().unwrap().split(';').next().unwrap().split_once('=').unwrap();
            self.cookies.insert(name.into(), value.into());
        }
        Answer { status: parts.status.as_u16(), headers: parts.headers, body: body.read_to_string().unwrap() }
    }
}
