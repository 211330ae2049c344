-- +goose Up
-- One index for each filter and each order of the list, so that a page costs the same however many
-- runs there are. The first columns also give the filters their choices.
CREATE INDEX runs_by_name ON runs (name, created_at, id);
CREATE INDEX runs_by_host ON runs (host, created_at, id);
CREATE INDEX runs_by_gpu ON runs (gpu, created_at, id);
CREATE INDEX runs_by_driver ON runs (driver, created_at, id);
CREATE INDEX runs_by_cuda ON runs (cuda, created_at, id);
CREATE INDEX runs_by_token ON runs (uploader_token, created_at, id);
CREATE INDEX runs_by_commit ON runs (git_commit text_pattern_ops);
CREATE INDEX runs_by_label ON runs USING gin (labels) WITH (fastupdate = off);
CREATE INDEX runs_by_rule ON runs USING gin (rules) WITH (fastupdate = off);
CREATE INDEX runs_by_loss ON runs (lost_share, created_at, id);
CREATE INDEX runs_by_duration ON runs (duration_ns, created_at, id);
CREATE INDEX runs_pinned ON runs (created_at, id) WHERE pinned;
-- These pairs are far from independent, which misleads the planner where each has its own index only.
CREATE INDEX runs_by_host_and_driver ON runs (host, driver, created_at, id);
CREATE INDEX runs_by_name_and_loss ON runs (name, lost_share, created_at, id);
CREATE INDEX runs_by_name_and_duration ON runs (name, duration_ns, created_at, id);

-- A hash of the names of a run's kernels. A search reads the kernels of one run of each set.
ALTER TABLE runs ADD kernel_set bigint NOT NULL DEFAULT 0;
CREATE INDEX runs_by_kernel_set ON runs (kernel_set, created_at, id);

-- For a search where nearly every run has a name of its own. pg_trgm does this, but not every server has it.
CREATE FUNCTION trigrams(name text) RETURNS text[] LANGUAGE sql IMMUTABLE PARALLEL SAFE
    AS 'SELECT ARRAY(SELECT substr(lower(name), i, 3) FROM generate_series(1, length(lower(name)) - 2) i)';
CREATE INDEX runs_by_trigram ON runs USING gin (trigrams(name)) WITH (fastupdate = off);
