//! The file view, and writing a document back.

use utoipa_axum::routes;

use super::Routes;
use super::request::{Answer, Asking, Body, Id};
use stemma_service::Who;
use stemma_service::files::{
    DocumentEdit, FileQuery, FileSnapshot, FolderListing, FolderQuery, MergedDocument, ViewFile,
};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_folder))
        .routes(routes!(read_file))
        .routes(routes!(snapshot_files))
        .routes(routes!(write_back))
}

/// List a folder of the reader's file view
#[utoipa::path(get, path = "/v1/files", tag = "files", params(Who, FolderQuery),
    responses((status = 200, description = "Its files and folders", body = FolderListing)))]
async fn list_folder(request: Asking<FolderQuery>) -> Answer<FolderListing> {
    request.answer(|service, call, query| service.folder(call, &query)).await
}

/// Read one file of the view
#[utoipa::path(get, path = "/v1/files/content", tag = "files", params(Who, FileQuery),
    responses((status = 200, description = "The file as it is now", body = ViewFile)))]
async fn read_file(request: Asking<FileQuery>) -> Answer<ViewFile> {
    request.answer(|service, call, query| service.file(call, query)).await
}

/// Read every file of the view, or of one folder, at one moment
#[utoipa::path(get, path = "/v1/files/snapshot", tag = "files", params(Who, FolderQuery),
    responses((status = 200, description = "The files, which are recorded as one read", body = FileSnapshot)))]
async fn snapshot_files(request: Asking<FolderQuery>) -> Answer<FileSnapshot> {
    request.answer(|service, call, query| service.file_snapshot(call, &query)).await
}

/// Write a document back, merging three ways
///
/// A clash answers 409 and changes nothing in the document. The problem's `current` then has the present `version`
/// and `text`, the `clashes`, and the id of a `copy` of the refused text.
#[utoipa::path(post, path = "/v1/sources/{id}/edits", tag = "files", params(("id" = String, Path), Who),
    request_body = DocumentEdit,
    responses((status = 200, description = "The document as it now stands", body = MergedDocument)))]
async fn write_back(request: Asking, Id(id): Id, Body(edit): Body<DocumentEdit>) -> Answer<MergedDocument> {
    request.answer(move |service, call, _| service.write_back(call, &id, &edit)).await
}
