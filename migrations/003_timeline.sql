-- +goose Up
-- A run's timeline. Package internal/timeline gives the keys and the data their meaning.
CREATE TABLE timeline_tiles (
    run_id text COLLATE "C" NOT NULL REFERENCES runs ON DELETE CASCADE,
    kind   smallint NOT NULL,
    lane   integer NOT NULL,
    number bigint NOT NULL,
    data   bytea NOT NULL,
    PRIMARY KEY (run_id, kind, lane, number)
);
-- Tiles are compressed already.
ALTER TABLE timeline_tiles ALTER COLUMN data SET STORAGE EXTERNAL;
