//! The demo: one question, answered differently for three readers and before and after a revocation.

use anyhow::{Context, Result, ensure};
use clap::Subcommand;
use serde_json::{Value, json};
use stemma_datasets::demo::{self, COLLEAGUE, INSIDER, QUESTION, REPORT, SHARED_ROOM};
use stemma_recall::Found;
use stemma_service::revocations::{Impact, Withdrawal};
use stemma_service::{Config, Service, Who};

use super::recall::worded;
use super::revocations::touched;
use super::serve::{Listening, Server};
use crate::client::{Client, Route};
use crate::output::say;
use crate::session::Session;

const ANSWERS_SHOWN: usize = 3;

#[derive(Subcommand)]
pub enum Command {
    /// Load a small fictional organization, and show what its readers get before and after a revocation
    ///
    /// It works in a temporary folder, unless --data names an empty one.
    Demo {
        /// Stay up afterwards, and print a link to the console
        #[arg(long)]
        serve: bool,
        #[command(flatten)]
        listening: Listening,
    },
}

impl Command {
    pub fn run(self, session: &Session) -> Result<()> {
        let (Self::Demo { serve, listening }, scratch) = (self, tempfile::tempdir()?);
        let folder = session.data.as_deref().unwrap_or(scratch.path());
        let is_empty = folder.read_dir().map_or(true, |mut entries| entries.next().is_none());
        ensure!(
            is_empty,
            "{} is not empty, and the demo must not mix with real data; name another folder with --data",
            folder.display()
        );

        let server = serve.then(|| Server::bind(Config::on(folder), &listening)).transpose()?;
        let (service, key) = server
            .as_ref()
            .map_or_else(|| Service::open(Config::on(folder)), |it| Ok((it.service.clone(), it.local_key.clone())))?;
        let client = Client::local(service, key)?;
        for step in demo::steps()? {
            client.post::<Value>(step.route.as_str(), &step.body).with_context(|| step.route.clone())?;
        }
        tell_story(&client)?;

        let Some(server) = server else {
            return Ok(say(
                "\nNext: `stemma demo --serve` opens all this in the console, and `stemma import PATH` loads your own files.",
            )?);
        };
        let link: Value = client.post(Route::new("/v1/console/links").with(&[("asker", INSIDER)])?, &json!({}))?;
        say(&format!(
            "\nThe console, signed in as an admin:\n\n  {}{}",
            server.url,
            link["path"].as_str().unwrap_or("/")
        ))?;
        say(&format!(
            "\nOr ask from another terminal:\n\n  stemma recall --data {} --as {COLLEAGUE} 电池库存",
            folder.display()
        ))?;
        say("\nCtrl-C stops the server.")?;
        drop(client);
        server.run()
    }
}

fn tell_story(client: &Client) -> Result<()> {
    let ask = |heading: &str, asker: &str, room: &[&str]| {
        let who = Who { asker: Some(asker.into()), room: room.iter().map(|&it| it.into()).collect(), ..Who::default() };
        let question = json!({ "query": QUESTION, "limit": ANSWERS_SHOWN });
        let Found { memories, .. } = client.post(Route::new("/v1/recall").with(&who)?, &question)?;
        let lines = memories.iter().map(|memory| format!("\n  - {}", worded(memory).replace('\n', "\n  ")));
        anyhow::Ok(say(&format!("\n{heading}{}", lines.collect::<String>()))?)
    };
    say(&format!("Halcyon Cycles is a fictional maker of cargo bikes. Everyone there asks: \"{QUESTION}\""))?;
    ask("Ines heads purchasing, and may read a restricted credit review:", INSIDER, &[])?;
    ask("Tomas is a buyer, and may not:", COLLEAGUE, &[])?;
    ask(
        "Ines again, in a channel with a guest from Tidewell, gets only what all of them may see:",
        INSIDER,
        &[SHARED_ROOM],
    )?;

    let withdrawal =
        Withdrawal { sources: Some(vec![REPORT.into()]), reason: "A draft".into(), ..Withdrawal::default() };
    let impact: Impact = client.post("/v1/revocations", &withdrawal)?;
    say(&format!("\nAn admin revokes the credit review: {}", touched(&impact)))?;
    ask("On her very next read, Ines gets nothing that came of it:", INSIDER, &[])?;
    client.delete(Route::new("/v1/revocations").join(&impact.id.unwrap_or_default()))?;
    Ok(say("\nThe admin lifts the revocation, and all of it is back.")?)
}
