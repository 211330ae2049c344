-- +goose Up
CREATE TABLE runs (
    id               text COLLATE "C" PRIMARY KEY,
    -- The SHA-256 of the file and the upload's parameters: sending both again makes no second run.
    digest           bytea NOT NULL UNIQUE,
    created_at       timestamptz NOT NULL DEFAULT clock_timestamp(),
    name             text NOT NULL,
    labels           jsonb NOT NULL DEFAULT '{}',
    pinned           boolean NOT NULL DEFAULT false,
    -- The run's default window. Empty is the steady state.
    range_name       text NOT NULL DEFAULT '',
    uploader         text NOT NULL DEFAULT '',
    uploader_user    bigint REFERENCES users ON DELETE SET NULL,
    uploader_token   bigint REFERENCES tokens ON DELETE SET NULL,
    size_bytes       bigint NOT NULL DEFAULT 0,
    -- Where the original is kept in S3. Empty means original_chunks.
    object_key       text NOT NULL DEFAULT '',

    state            text NOT NULL DEFAULT 'queued' CHECK (state IN ('queued', 'ready', 'failed')),
    error            text NOT NULL DEFAULT '',
    progress         double precision NOT NULL DEFAULT 0,

    -- From the upload's parameters, else from the file.
    host             text NOT NULL DEFAULT '',
    driver           text NOT NULL DEFAULT '',
    git_commit       text NOT NULL DEFAULT '',

    -- From the file and the default window's report, so that lists never open a report.
    gpu              text NOT NULL DEFAULT '',
    cuda             text NOT NULL DEFAULT '',
    source           text NOT NULL DEFAULT '',
    recorder         text NOT NULL DEFAULT '',
    command          text NOT NULL DEFAULT '',
    recorded_at      timestamptz,
    other_processes  integer NOT NULL DEFAULT 0,
    duration_ns      bigint NOT NULL DEFAULT 0,
    window_ns        bigint NOT NULL DEFAULT 0,
    iterations       bigint NOT NULL DEFAULT 0,
    iteration_ns     bigint NOT NULL DEFAULT 0,
    latency_ns       bigint NOT NULL DEFAULT 0,
    paced            boolean NOT NULL DEFAULT false,
    headline         text NOT NULL DEFAULT '',
    detail           text NOT NULL DEFAULT '',
    top_rule         text NOT NULL DEFAULT '',
    top_subject      text NOT NULL DEFAULT '',
    top_severity     text NOT NULL DEFAULT '',
    lost_ns          bigint NOT NULL DEFAULT 0,
    lost_share       double precision NOT NULL DEFAULT 0,
    -- The rules with a finding above info, and the one that the verdict speaks of.
    rules            text[] NOT NULL DEFAULT '{}',
    analysis_version integer NOT NULL DEFAULT 0,
    timeline_version integer NOT NULL DEFAULT 0,
    analyzed_at      timestamptz
);
CREATE INDEX runs_newest ON runs (created_at, id);
CREATE INDEX runs_unready ON runs (state) WHERE state <> 'ready';

-- The chunks of a run, in order, make one zstd stream that holds the uploaded bytes.
CREATE TABLE original_chunks (
    run_id   text COLLATE "C" NOT NULL REFERENCES runs ON DELETE CASCADE,
    position integer NOT NULL,
    data     bytea NOT NULL,
    PRIMARY KEY (run_id, position)
);
ALTER TABLE original_chunks ALTER data SET STORAGE EXTERNAL;

-- Objects in S3 that no run may need: those of deleted runs, and of uploads not yet committed.
CREATE TABLE loose_objects (
    key          text PRIMARY KEY,
    remove_after timestamptz NOT NULL
);

-- +goose StatementBegin
CREATE FUNCTION loosen_object() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    -- The delay lets a backup that is under way finish.
    INSERT INTO loose_objects VALUES (OLD.object_key, now() + interval '1 day') ON CONFLICT DO NOTHING;
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER runs_loosen_object AFTER DELETE ON runs FOR EACH ROW WHEN (OLD.object_key <> '') EXECUTE FUNCTION loosen_object();

-- A row without report and error is still being made.
CREATE TABLE reports (
    run_id     text COLLATE "C" NOT NULL REFERENCES runs ON DELETE CASCADE,
    range_name text NOT NULL,
    report     json,
    error      text NOT NULL DEFAULT '',
    PRIMARY KEY (run_id, range_name)
);
CREATE INDEX reports_pending ON reports (run_id) WHERE report IS NULL AND error = '';

-- Findings, kernels and ranges repeat the default window's report as rows.
CREATE TABLE findings (
    run_id    text COLLATE "C" NOT NULL REFERENCES runs ON DELETE CASCADE,
    rule      text NOT NULL,
    position  integer NOT NULL,
    severity  text NOT NULL,
    subject   text NOT NULL,
    launcher  text NOT NULL,
    summary   text NOT NULL,
    count     bigint NOT NULL,
    lost_ns   bigint NOT NULL,
    share     double precision NOT NULL,
    PRIMARY KEY (run_id, rule)
);

CREATE TABLE kernels (
    run_id   text COLLATE "C" NOT NULL REFERENCES runs ON DELETE CASCADE,
    position integer NOT NULL,
    name     text NOT NULL,
    count    bigint NOT NULL,
    total_ns bigint NOT NULL,
    p50_ns   bigint NOT NULL,
    p99_ns   bigint NOT NULL,
    PRIMARY KEY (run_id, position)
);

CREATE TABLE ranges (
    run_id   text COLLATE "C" NOT NULL REFERENCES runs ON DELETE CASCADE,
    position integer NOT NULL,
    name     text NOT NULL,
    count    bigint NOT NULL,
    host_ns  bigint NOT NULL,
    gpu_ns   bigint NOT NULL,
    PRIMARY KEY (run_id, position)
);

CREATE TABLE shares (
    id         text COLLATE "C" PRIMARY KEY,
    -- The SHA-256 of the link's secret.
    hash       bytea NOT NULL UNIQUE,
    run_id     text COLLATE "C" NOT NULL REFERENCES runs ON DELETE CASCADE,
    comments   boolean NOT NULL,
    pictures   boolean NOT NULL,
    created_by text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz
);
CREATE INDEX shares_run ON shares (run_id);
