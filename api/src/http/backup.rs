//! Backups, and the withdrawals that go with them.

use std::fs::File;
use std::io::{Read, Seek};

use axum::http::header;
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use stemma_graph::Error;
use stemma_graph::erasure::{Reapplied, Withdrawals};
use stemma_graph::ledger::backup::Form;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::request::{Answer, Body, Plain};
use super::{Problem, Routes};

const CHUNK_BYTES: u64 = 256 << 10;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(get_backup)).routes(routes!(get_withdrawn, reapply_withdrawn))
}

#[derive(Debug, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct BackupQuery {
    #[param(inline)]
    form: Option<Form>,
}

/// Download the whole store
#[utoipa::path(get, path = "/v1/backup", tag = "backup", params(BackupQuery),
    responses((status = 200, description = "What `stemma restore` reads", content_type = "application/zip")))]
async fn get_backup(request: Plain<BackupQuery>) -> Result<Response, Problem> {
    let file = request.run(|service, caller, query| service.back_up(caller, query.form.unwrap_or_default())).await?;
    download(file, "application/zip")
}

/// List all that has been revoked and erased, to keep apart from backups
#[utoipa::path(get, path = "/v1/backup/withdrawals", tag = "backup",
    responses((status = 200, description = "Ids and keyed hashes", body = Withdrawals)))]
async fn get_withdrawn(request: Plain) -> Answer<Withdrawals> {
    request.answer(|service, caller, _| service.list_withdrawals(caller)).await
}

/// Withdraw again, from a restored store, what was withdrawn after its backup
#[utoipa::path(post, path = "/v1/backup/withdrawals", tag = "backup", request_body = Withdrawals,
    responses((status = 200, description = "What it changed", body = Reapplied)))]
async fn reapply_withdrawn(request: Plain, Body(withdrawals): Body<Withdrawals>) -> Answer<Reapplied> {
    request.answer(move |service, caller, _| service.reapply(caller, &withdrawals)).await
}

/// Sends a file that has just been written.
pub(super) fn download(mut file: File, media_type: &str) -> Result<Response, Problem> {
    let length = file.stream_position().and_then(|end| file.rewind().map(|()| end)).map_err(Error::from)?;
    let chunks = futures_util::stream::try_unfold(file, |file| async move {
        let read = tokio::task::spawn_blocking(move || {
            let mut chunk = Vec::new();
            (&file).take(CHUNK_BYTES).read_to_end(&mut chunk).map(|count| (count > 0).then_some((chunk, file)))
        });
        read.await.map_err(std::io::Error::other)?
    });
    let headers = [(header::CONTENT_TYPE, media_type.into()), (header::CONTENT_LENGTH, length.to_string())];
    Ok((headers, axum::body::Body::from_stream(chunks)).into_response())
}
