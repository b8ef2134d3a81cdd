-- The tables of format 1.
CREATE TABLE stemma_store (one boolean PRIMARY KEY DEFAULT true CHECK (one), format integer NOT NULL,
    last_receipt bigint NOT NULL DEFAULT 0);
CREATE TABLE stemma_entries (revision bigint PRIMARY KEY, at bigint NOT NULL,
    commitment bytea NOT NULL, restatements bytea NOT NULL, hash bytea NOT NULL, content bytea NOT NULL);
ALTER TABLE stemma_entries ALTER content SET STORAGE EXTERNAL;
CREATE TABLE stemma_receipts (number bigint PRIMARY KEY, run text, body bytea NOT NULL);
CREATE INDEX stemma_receipts_of_run ON stemma_receipts (run, number) WHERE run IS NOT NULL;
CREATE TABLE stemma_shown (node bigint, receipt bigint, PRIMARY KEY (node, receipt));
CREATE TABLE stemma_leases (name text PRIMARY KEY, holder bigint NOT NULL, until timestamptz NOT NULL);
CREATE TABLE stemma_shared (node bigint, space text, value bytea NOT NULL, PRIMARY KEY (node, space));
