//! The whole of a view as one RDF document.

use std::io::Write;

use oxrdf::Triple;
use oxrdfio::{JsonLdProfileSet, RdfFormat, RdfSerializer};
use serde::{Deserialize, Serialize};
use stemma_graph::{Result, View};
use utoipa::ToSchema;

use super::{Rdf, prefixes};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum RdfSyntax {
    #[default]
    Turtle,
    JsonLd,
    NTriples,
}

impl RdfSyntax {
    fn format(self) -> RdfFormat {
        match self {
            Self::Turtle => RdfFormat::Turtle,
            Self::JsonLd => RdfFormat::JsonLd { profile: JsonLdProfileSet::empty() },
            Self::NTriples => RdfFormat::NTriples,
        }
    }

    pub fn media_type(self) -> &'static str {
        self.format().media_type()
    }
}

pub(crate) fn serializer(format: RdfFormat) -> RdfSerializer {
    let bare = RdfSerializer::from_format(format);
    prefixes().try_fold(bare.clone(), |serializer, (name, iri)| serializer.with_prefix(name, iri)).unwrap_or(bare)
}

/// Writes every triple of `view`. All of it goes on the read's receipt.
pub fn export(view: &View<'_>, syntax: RdfSyntax, writer: impl Write) -> Result<()> {
    const TRIPLES_AT_ONCE: usize = 1_000;
    let (rdf, mut serializer) = (Rdf::new(view, None), serializer(syntax.format()).for_writer(writer));
    let mut scan = rdf.scan(None, None, None)?;
    while !scan.is_done() {
        for (subject, pairs) in rdf.next(&mut scan, TRIPLES_AT_ONCE, usize::MAX)? {
            for (property, object) in pairs {
                if let (oxrdf::Term::NamedNode(s), oxrdf::Term::NamedNode(p)) = ((&subject).into(), (&property).into())
                {
                    serializer.serialize_triple(&Triple::new(s, p, oxrdf::Term::from(&object)))?;
                }
            }
        }
    }
    Ok(serializer.finish()?.flush()?)
}
