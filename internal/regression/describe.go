package regression

import (
	"fmt"
	"net/url"

	"github.com/streamgap/streamgap/internal/human"
	"github.com/streamgap/streamgap/store"
)

// changes lists what changed. A value that is unknown on one side is no evidence of a change.
func changes(r store.Regression) (list []string) {
	if r.BaseDriver != r.NewDriver && r.BaseDriver != "" && r.NewDriver != "" {
		list = append(list, fmt.Sprintf("the driver changed from %s to %s", r.BaseDriver, r.NewDriver))
	}
	if r.BaseCommit != r.NewCommit && r.BaseCommit != "" && r.NewCommit != "" {
		list = append(list, fmt.Sprintf("the commit changed from %s to %s", human.Commit(r.BaseCommit), human.Commit(r.NewCommit)))
	}
	return list
}

// Headline says in a sentence what got slower, where, and after what.
func Headline(r store.Regression) string {
	where := ""
	if r.Host != "" {
		where = " on " + r.Host
	}
	return fmt.Sprintf("%s got %s slower%s after %s.", r.Pipeline, human.Percent(r.Change.Percent/100), where, human.List(changes(r)))
}

// Evidence says in a sentence how sure that is.
func Evidence(r store.Regression) string {
	return fmt.Sprintf("%+.1f%% to %+.1f%%, from %s before and %d after.", r.Change.Low, r.Change.High, human.Plural(len(r.BaseRuns), "run"), len(r.NewRuns))
}

// Path is the address of the comparison.
func Path(r store.Regression) string {
	by := "commit"
	if r.BaseDriver != r.NewDriver {
		by = "driver"
	}
	return "/compare?" + url.Values{"base": r.BaseRuns, "new": r.NewRuns, "by": {by}}.Encode()
}
