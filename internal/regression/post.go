package regression

import (
	"context"
	"errors"

	"github.com/riverqueue/river"

	"github.com/streamgap/streamgap/internal/webhook"
	"github.com/streamgap/streamgap/store"
)

// mostPosts is how often a message is tried. With River's backoff that takes about four hours.
const mostPosts = 10

type poster struct {
	river.WorkerDefaults[store.WebhookJob]
	store *store.Store
}

func (p *poster) Work(ctx context.Context, job *river.Job[store.WebhookJob]) error {
	hook, err := p.store.Webhook(ctx)
	if err != nil || hook.URL == "" {
		return err
	}
	tried := false
	err = p.store.PostRegression(ctx, job.Args.RegressionID, func(r store.Regression) error {
		tried = true
		return webhook.Post(ctx, hook.URL, webhook.Message{
			Lines: []string{Headline(r), Evidence(r), r.Explanation}, LinkURL: hook.Site + Path(r), LinkText: "Open the comparison"})
	})
	if tried {
		err = errors.Join(err, p.store.NoteWebhookPost(ctx, err))
	}
	if err != nil && job.Attempt >= mostPosts {
		return river.JobCancel(err)
	}
	return err
}
