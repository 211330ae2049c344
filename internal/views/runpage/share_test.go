package runpage_test

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/streamgap/streamgap/internal/browsertest"
	"github.com/streamgap/streamgap/internal/pgtest"
	"github.com/streamgap/streamgap/internal/servertest"
	"github.com/streamgap/streamgap/store"
)

const timelineState = "(t => JSON.stringify([t.view, t.marked]))(document.querySelector('stream-timeline'))"

func TestSharingAViewWithAComment(t *testing.T) {
	// The member's server is open. The guest's, on the same database, asks strangers to log in.
	s, member, guest := servertest.Start(t), browsertest.New(t), browsertest.New(t)
	closed := servertest.StartOn(t, store.Config{URL: s.DatabaseURL}, servertest.RequireLogin, servertest.NoWorkers)
	run := s.Upload("encode-bad.sqlite.gz", "name=encode")

	open(member, run.URL)
	tracks := member.Box("[data-part=tracks]")
	member.Wheel(tracks.X+400, tracks.Y+60, 0, -300)
	member.Drag(tracks.X+200, tracks.Y+60, tracks.X+500, tracks.Y+60)
	member.Until(parameter("mark"))
	mark := browsertest.Eval[string](member, parameter("mark"))
	member.Click(".comment-on-it")
	member.Type("#comment-text:focus", "All four wait here.")
	member.Click("#new-comment .primary")
	member.WaitText(".comment", "All four wait here.")
	member.Wait("[data-part=markers] > *")
	wantIn(t, "the comment's link", browsertest.Eval[string](member, "document.querySelector('.comment .chip').href"), "mark="+mark)
	member.Shots("comments")

	view := browsertest.Eval[string](member, timelineState)
	sameView := func(b *browsertest.Browser, address string) {
		t.Helper()
		open(b, address)
		if got := browsertest.Eval[string](b, timelineState); got != view {
			t.Errorf("%s shows %s, want %s", address, got, view)
		}
		b.WaitText(".comment", "All four wait here.")
	}
	sameView(guest, copied(member, "[data-copy-view]", "link to this view"))

	member.Click("[data-dialog=share]")
	member.Click("#share [name=comments]")
	link := strings.Replace(copied(member, "#new-share .primary", "read-only link"), s.URL, closed.URL, 1)
	member.WaitText("#shares", "with comments")
	member.Shots("share")
	sameView(guest, link)
	guest.Shots("shared")
	if n := guest.Count("nav, #new-comment, [data-delete-comment], [data-edit], [data-dialog=share], #files, a[href*=original]"); n > 0 {
		t.Errorf("the guest has %d of a member's controls", n)
	}
	guest.Click("#tab-findings")
	guest.Click("[data-part=markers] > *")
	guest.Until("document.activeElement.matches('.comment')")
	guest.Choose("#window select", "loop")
	guest.Until("document.querySelector('#window [selected]')?.value === 'loop'")
	drawn(guest)

	member.Click("[data-revoke]")
	member.WaitText("#toast", "no longer works")
	guest.Allow("404")
	guest.Open(link)
	guest.WaitText("main", "revoked")
	guest.Shots("revoked")

	member.Click("#share [data-close]")
	member.Confirm("[data-delete-comment]")
	member.WaitText("#comments", "No comments yet")
}

func TestWhatAShareLinkReveals(t *testing.T) {
	s := servertest.Start(t, servertest.RequireLogin)
	member := s.As(store.RoleMember)
	run, other := member.Upload("encode-bad.sqlite.gz", "name=encode"), member.Upload("timer-only.sqlite.gz", "name=other-run")
	member.Do(http.MethodPost, "/api/v1/runs/"+run.ID+"/comments", `{"text": "between ourselves"}`).Want(http.StatusCreated)
	// "UElDVFVSRQ==" stands for a picture.
	pgtest.Exec(t, s.DatabaseURL, `UPDATE reports SET report = (report::jsonb || '{"probes": [{"stage": "input", "thumbnail": "UElDVFVSRQ=="}]}')::json`)
	const command, comment, picture = "pipelines encode bad", "between ourselves", "UElDVFVSRQ"
	wantIn(t, "the member's page", member.Get("/runs/"+run.ID).Body, command, comment, picture)

	share := func(terms string) string {
		var made struct{ URL string }
		member.Do(http.MethodPost, "/api/v1/runs/"+run.ID+"/shares", terms).Want(http.StatusCreated).JSON(&made)
		return strings.TrimPrefix(made.URL, s.URL)
	}
	link := share(`{"expires_in": 3600}`)
	secret, page := strings.TrimPrefix(link, "/s/"), s.Get(link).Want(http.StatusOK).Body
	wantIn(t, "the head", page, `<meta property="og:title" content="encode">`, `<meta property="og:description" content="`+run.Headline)

	// Every link of the page works for its holder, and none gives away more than the page.
	paths := map[string]bool{link: true, "/api/v1/runs/" + run.ID + "?share=" + secret: true}
	for _, route := range []string{"layout", "export"} {
		paths["/api/v1/runs/"+run.ID+"/timeline/"+route+"?share="+secret] = true
	}
	for _, match := range regexp.MustCompile(`<a [^>]*href="(/[^"]*)"`).FindAllStringSubmatch(page, -1) {
		if address, _ := url.Parse(match[1]); address.Path != link {
			paths[match[1]] = true
		}
	}
	for path := range paths {
		wantNotIn(t, path, s.Get(path).Want(http.StatusOK).Body, command, comment, picture, other.ID, other.Name, "member token")
	}
	wantNotIn(t, "report.md", s.Get("/runs/"+run.ID+"/export/report.md?share="+secret).Body, secret)

	wantIn(t, "a link with comments", s.Get(share(`{"comments": true}`)).Body, comment)
	wantNotIn(t, "a link with comments", s.Get(share(`{"comments": true}`)).Body, picture, command)
	wantIn(t, "a link with pictures", s.Get(share(`{"pictures": true}`)).Body, picture)
	wantNotIn(t, "a link with pictures", s.Get(share(`{"pictures": true}`)).Body, comment, command)

	pgtest.Exec(t, s.DatabaseURL, `UPDATE shares SET expires_at = now() - interval '1 second' WHERE expires_at IS NOT NULL`)
	wantNotIn(t, "an expired link", s.Get(link).Want(http.StatusNotFound).Body, "Convert_PL2BL")
}
