-- +goose Up
CREATE INDEX runs_pipeline_history ON runs (name, host, created_at) WHERE state = 'ready';

-- The hosts whose agents have checked in. Others are known only by their runs.
CREATE TABLE hosts (
    name        text PRIMARY KEY,
    agent_id    text NOT NULL,
    status      jsonb NOT NULL,
    seen_at     timestamptz NOT NULL,
    alive_until timestamptz NOT NULL
);

-- Presses of Run on a host's page.
CREATE TABLE run_requests (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    host       text NOT NULL REFERENCES hosts ON DELETE CASCADE,
    pipeline   text NOT NULL,
    created_by text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    -- When the agent last spoke of the request.
    heard_at   timestamptz NOT NULL DEFAULT now(),
    state      text NOT NULL DEFAULT 'waiting' CHECK (state IN ('waiting', 'recording', 'done', 'failed', 'refused')),
    message    text NOT NULL DEFAULT ''
);
CREATE INDEX run_requests_host ON run_requests (host, id);
CREATE UNIQUE INDEX run_requests_open ON run_requests (host, pipeline) WHERE state IN ('waiting', 'recording');

CREATE TABLE regressions (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    -- The SHA-256 of the six columns below, which together are too long for an index.
    digest      bytea NOT NULL UNIQUE,
    pipeline    text NOT NULL,
    host        text NOT NULL,
    base_driver text NOT NULL,
    new_driver  text NOT NULL,
    base_commit text NOT NULL,
    new_commit  text NOT NULL,

    base_runs   text[] COLLATE "C" NOT NULL,
    new_runs    text[] COLLATE "C" NOT NULL,
    percent     double precision NOT NULL,
    low         double precision NOT NULL,
    high        double precision NOT NULL,
    explanation text NOT NULL,
    -- When the last of those runs became ready. A check that saw fewer runs changes nothing.
    evidence_at timestamptz NOT NULL,

    state       text NOT NULL DEFAULT 'open' CHECK (state IN ('open', 'withdrawn', 'mended', 'dismissed')),
    found_at    timestamptz NOT NULL DEFAULT now(),
    posted_at   timestamptz
);
CREATE INDEX regressions_pipeline ON regressions (pipeline, host);

-- At most one row.
CREATE TABLE webhook (
    singleton  boolean PRIMARY KEY DEFAULT true CHECK (singleton),
    url        text NOT NULL,
    -- The server's own address, for the links in messages.
    site       text NOT NULL,
    tried_at   timestamptz,
    last_error text NOT NULL DEFAULT ''
);
