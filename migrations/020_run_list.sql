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
CREATE INDEX kernels_by_name ON kernels (name COLLATE "C");
