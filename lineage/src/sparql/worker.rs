//! The process that parses and evaluates queries. It holds no data, and asks the server for the triples of each pattern.

use std::cell::RefCell;
use std::convert::Infallible;
use std::io::{self, BufReader, Stdin, Stdout};
use std::rc::Rc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use oxrdf::vocab::xsd;
use oxrdf::{Literal, NamedNode};
use oxrdfio::RdfFormat;
use sparesults::{QueryResultsFormat, QueryResultsSerializer};
use spareval::{InternalQuad, QueryEvaluator, QueryResults, QueryableDataset};
use spargebra::SparqlParser;
use stemma_knowledge::could_be_formula;

use super::wire::{self, Ask, Batch, Job, Refusal};
use super::{MOST_ANSWER_BYTES, MOST_ROWS, Query, Results};
use crate::rdf::{self, Term};

/// The parser and the optimiser recurse over a query's unions and operators. Only what is used is paid for.
const STACK_BYTES: usize = 64 << 20;

/// A query cannot fill more than some tens of megabytes in this time.
const WATCH_EVERY: Duration = Duration::from_millis(5);

/// What a relative IRI is resolved against.
const BASE: &str = "urn:stemma:query/";

/// Answers the queries that come on standard input, until it is closed.
pub fn work() -> io::Result<()> {
    // An overflow of the stack must leave no core file, which would hold content.
    #[cfg(target_os = "linux")]
    rlimit::Resource::CORE.set(0, 0)?;
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(|| -> io::Result<()> {
        let (watch, watched) = channel();
        std::thread::Builder::new().spawn(move || enforce(&watched))?;
        let server = Server(Rc::new(RefCell::new(Line {
            input: BufReader::new(io::stdin()),
            output: io::stdout(),
            abandoned: Vec::new(),
        })));
        loop {
            let Ok(Job { query, time, memory }) = wire::receive(&mut server.0.borrow_mut().input) else {
                return Ok(());
            };
            watch.send(Some((Instant::now() + time, memory))).map_err(io::Error::other)?;
            let done = Ask::Done(evaluate(&query, server.clone()));
            let mut line = server.0.borrow_mut();
            line.abandoned.clear();
            wire::send(&mut line.output, &done)?;
            watch.send(None).map_err(io::Error::other)?;
        }
    })?;
    thread.join().map_err(|_| io::Error::other("the evaluator failed"))?
}

/// Ends the process when a query passes its deadline or its bytes of memory, since the evaluator cannot be interrupted.
/// Each query's limits arrive as it starts, and `None` as it ends.
fn enforce(limits: &Receiver<Option<(Instant, u64)>>) {
    while let Ok(Some((deadline, memory))) = limits.recv() {
        while limits.recv_timeout(WATCH_EVERY) == Err(RecvTimeoutError::Timeout) {
            if Instant::now() >= deadline || resident_bytes().is_some_and(|bytes| bytes > memory) {
                std::process::exit(1);
            }
        }
    }
}

/// Known on Linux. A resource limit would count what the allocator has merely reserved.
fn resident_bytes() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix("RssAnon:"))?.split_whitespace().next()?;
    Some(kibibytes.parse::<u64>().ok()? << 10)
}

fn invalid(error: impl std::fmt::Display) -> Refusal {
    Refusal::Invalid(format!("query: {error}"))
}

fn evaluate(query: &Query, server: Server) -> Result<Results, Refusal> {
    let parser = rdf::prefixes().try_fold(SparqlParser::new(), |parser, (name, iri)| parser.with_prefix(name, iri));
    let parser = parser.and_then(|parser| parser.with_base_iri(BASE)).map_err(invalid)?;
    let mut parsed =
        parser.clone().parse_query(&query.text).map_err(|error| match parser.parse_update(&query.text) {
            Ok(update) if !update.operations.is_empty() => invalid("updates are not accepted; this is a view"),
            _ => invalid(error),
        })?;
    super::plan::anchor(&mut parsed);
    let evaluator = QueryEvaluator::new();
    let mut prepared = evaluator.prepare(&parsed);
    if !(query.default_graphs.is_empty() && query.named_graphs.is_empty()) {
        let names = |iris: &[String]| iris.iter().map(NamedNode::new).collect::<Result<Vec<_>, _>>().map_err(invalid);
        let dataset = prepared.dataset_mut();
        dataset.set_default_graph(names(&query.default_graphs)?.into_iter().map(Into::into).collect());
        dataset.set_available_named_graphs(names(&query.named_graphs)?.into_iter().map(Into::into).collect());
    }
    serialize(prepared.execute(server).map_err(invalid)?, &query.accepted)
}

fn serialize(results: QueryResults<'_>, accepted: &[String]) -> Result<Results, Refusal> {
    let table = accepted.iter().find_map(|media| QueryResultsFormat::from_media_type(media));
    let (table, mut body) = (table.unwrap_or(QueryResultsFormat::Json), Body(Vec::new()));
    let too_large = |what: String| Refusal::TooLarge(format!("the answer has more than {what}; add a LIMIT"));
    let too_long = |_| too_large(format!("{} MiB", MOST_ANSWER_BYTES >> 20));
    let count = |row: usize| if row < MOST_ROWS { Ok(()) } else { Err(too_large(format!("{MOST_ROWS} rows"))) };
    let media_type = match results {
        QueryResults::Boolean(truth) => {
            QueryResultsSerializer::from_format(table)
                .serialize_boolean_to_writer(&mut body, truth)
                .map_err(too_long)?;
            table.media_type()
        }
        QueryResults::Solutions(solutions) => {
            let (serializer, variables) = (QueryResultsSerializer::from_format(table), solutions.variables().to_vec());
            let mut rows = serializer.serialize_solutions_to_writer(&mut body, variables).map_err(too_long)?;
            for (row, solution) in solutions.enumerate() {
                let solution = count(row).and(solution.map_err(invalid))?;
                let cells: Vec<_> = solution.iter().map(|(variable, term)| (variable, cell(term, table))).collect();
                rows.serialize(cells.iter().map(|(variable, term)| (*variable, term))).map_err(too_long)?;
            }
            rows.finish().map_err(too_long)?;
            table.media_type()
        }
        QueryResults::Graph(triples) => {
            let format =
                accepted.iter().find_map(|media| RdfFormat::from_media_type(media)).unwrap_or(RdfFormat::Turtle);
            let mut serializer = rdf::serializer(format).for_writer(&mut body);
            for (row, triple) in triples.enumerate() {
                serializer.serialize_triple(&count(row).and(triple.map_err(invalid))?).map_err(invalid)?;
            }
            serializer.finish().map_err(too_long)?;
            format.media_type()
        }
    };
    Ok(Results { media_type: media_type.into(), body: String::from_utf8(body.0).map_err(invalid)? })
}

/// In CSV, text that a spreadsheet would run gets an apostrophe in front.
fn cell(term: &oxrdf::Term, format: QueryResultsFormat) -> oxrdf::Term {
    match term {
        oxrdf::Term::Literal(text)
            if format == QueryResultsFormat::Csv
                && text.datatype() == xsd::STRING
                && could_be_formula(text.value()) =>
        {
            Literal::new_simple_literal(format!("'{}", text.value())).into()
        }
        _ => term.clone(),
    }
}

/// Refuses to grow past the limit.
struct Body(Vec<u8>);

impl io::Write for Body {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() + bytes.len() > MOST_ANSWER_BYTES {
            return Err(io::Error::other("the answer is too large; add a LIMIT"));
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

struct Line {
    input: BufReader<Stdin>,
    output: Stdout,
    abandoned: Vec<u64>,
}

#[derive(Clone)]
struct Server(Rc<RefCell<Line>>);

impl Server {
    /// The evaluator passes over some errors, as in EXISTS, so without the server the process ends.
    fn ask(&self, ask: &Ask) -> Batch {
        let line = &mut *self.0.borrow_mut();
        let batch = wire::send(&mut line.output, ask).and_then(|()| wire::receive(&mut line.input));
        batch.unwrap_or_else(|_| std::process::exit(1))
    }
}

/// The triples of one pattern.
struct Triples {
    server: Server,
    ready: std::vec::IntoIter<InternalQuad<Term>>,
    scan: Option<u64>,
}

impl Triples {
    fn refill(&mut self, Batch { statements, scan }: Batch) {
        let quads = statements.into_iter().flat_map(|(subject, pairs)| {
            let quad = move |(predicate, object)| InternalQuad {
                subject: subject.clone(),
                predicate,
                object,
                graph_name: None,
            };
            pairs.into_iter().map(quad)
        });
        (self.ready, self.scan) = (quads.collect::<Vec<_>>().into_iter(), scan);
    }
}

impl Iterator for Triples {
    type Item = Result<InternalQuad<Term>, Infallible>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.ready.len() == 0 {
            let batch = self.server.ask(&Ask::More { scan: self.scan? });
            self.refill(batch);
        }
        self.ready.next().map(Ok)
    }
}

impl Drop for Triples {
    fn drop(&mut self) {
        self.server.0.borrow_mut().abandoned.extend(self.scan);
    }
}

impl QueryableDataset<'static> for Server {
    type InternalTerm = Term;
    type Error = Infallible;

    fn internal_quads_for_pattern(
        &self,
        subject: Option<&Term>,
        predicate: Option<&Term>,
        object: Option<&Term>,
        graph: Option<Option<&Term>>,
    ) -> impl Iterator<Item = Result<InternalQuad<Term>, Infallible>> + use<> {
        let mut triples = Triples { server: self.clone(), ready: Vec::new().into_iter(), scan: None };
        // There is only the default graph.
        if graph == Some(None) {
            let abandoned = std::mem::take(&mut self.0.borrow_mut().abandoned);
            let pattern = [subject, predicate, object].map(|term| term.cloned());
            triples.refill(self.ask(&Ask::Match { pattern, abandoned }));
        }
        triples
    }

    fn internalize_term(&self, term: oxrdf::Term) -> Result<Term, Infallible> {
        Ok(term.into())
    }

    fn externalize_term(&self, term: Term) -> Result<oxrdf::Term, Infallible> {
        Ok((&term).into())
    }
}
