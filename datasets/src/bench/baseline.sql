-- What a team would build in Stemma's place. Every choice here is the one that makes it fastest.

CREATE EXTENSION vector;
-- Under row-level security an index serves a condition only if its function is leakproof.
ALTER FUNCTION ts_match_vq(tsvector, tsquery) LEAKPROOF;
ALTER FUNCTION arrayoverlap(anyarray, anyarray) LEAKPROOF;

CREATE TABLE memories (
    id integer NOT NULL,
    parent integer,
    readers integer[] NOT NULL,
    text text NOT NULL,
    -- PostgreSQL cannot cut Chinese into words, so the client sends its pairs of characters.
    terms text NOT NULL,
    words tsvector GENERATED ALWAYS AS (to_tsvector('english', terms)) STORED,
    embedding halfvec(384));
-- A table apart, since updating a row of `memories` would insert it into the HNSW graph again.
CREATE TABLE hidden (id integer PRIMARY KEY);

CREATE ROLE reader LOGIN;
GRANT SELECT ON memories, hidden TO reader;
ALTER TABLE memories ENABLE ROW LEVEL SECURITY;
-- `IS TRUE` keeps the index on readers out of the plans of those who see much; one who sees little asks for it.
CREATE POLICY readable ON memories FOR SELECT TO reader USING (
    (readers && (SELECT current_setting('app.memberships')::integer[])) IS TRUE
    AND NOT EXISTS (SELECT FROM hidden WHERE hidden.id = memories.id));

-- After loading:
ALTER TABLE memories ADD PRIMARY KEY (id);
CREATE INDEX ON memories (parent) INCLUDE (id) WHERE parent IS NOT NULL;
CREATE INDEX ON memories USING gin (words);
CREATE INDEX ON memories USING gin (readers);
CREATE INDEX ON memories USING hnsw (embedding halfvec_cosine_ops);
