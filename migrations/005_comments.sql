-- +goose Up
CREATE TABLE comments (
    id           text COLLATE "C" PRIMARY KEY,
    run_id       text COLLATE "C" NOT NULL REFERENCES runs ON DELETE CASCADE,
    author       text NOT NULL,
    author_user  bigint REFERENCES users ON DELETE SET NULL,
    author_token bigint REFERENCES tokens ON DELETE SET NULL,
    text         text NOT NULL,
    -- The stretch of the timeline that it speaks of.
    from_ns      bigint NOT NULL,
    to_ns        bigint NOT NULL,
    created_at   timestamptz NOT NULL DEFAULT clock_timestamp()
);
CREATE INDEX comments_run ON comments (run_id, created_at);
