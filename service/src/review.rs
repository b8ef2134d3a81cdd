//! The review queue.

use serde::{Deserialize, Serialize};
use stemma_consolidate::review;
pub use stemma_consolidate::review::{Resolution, Resolved, ReviewAction, ReviewItem, ReviewKind, ReviewQueue};
use stemma_graph::Result;
use utoipa::IntoParams;

use super::{Call, Paging, Service};

#[derive(Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ReviewQuery {
    /// Only items of this kind.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[param(inline)]
    pub kind: Option<ReviewKind>,
    /// 100 by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<usize>,
}

impl Service {
    pub fn review_queue(&self, call: &Call, query: ReviewQuery) -> Result<ReviewQueue> {
        let kinds = query.kind.map_or(ReviewKind::ALL.into(), |kind| vec![kind]);
        self.read(call, "review", |view| {
            Ok(review::queue(
                view,
                self.records(view.snapshot()),
                &kinds,
                Paging::new(view.snapshot(), None, query.limit)?.limit,
            ))
        })
    }

    pub fn resolve_review(&self, call: &Call, id: &str, resolution: &Resolution) -> Result<Resolved> {
        let settle =
            self.read(call, "review", |view| review::resolve(view, self.records(view.snapshot()), id, resolution))?;
        self.write(call, "resolve_review", |draft, admitted| settle(draft, &admitted.writer(call)))
    }
}
