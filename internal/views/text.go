package views

import (
	"fmt"
	"strings"
	"time"

	"github.com/streamgap/streamgap/internal/human"
)

func ago(moment, now time.Time) string {
	const day = 24 * time.Hour
	switch age := now.Sub(moment); {
	case age < time.Minute:
		return "just now"
	case age < time.Hour:
		return fmt.Sprintf("%d min ago", age/time.Minute)
	case age < day:
		return fmt.Sprintf("%d h ago", age/time.Hour)
	case age < 14*day:
		return human.Plural(age/day, "day") + " ago"
	default:
		return moment.UTC().Format("2 Jan 2006")
	}
}

// Sentence gives an error's message a capital and, unless it ends in a command, a full stop.
func Sentence(message string) string {
	first, _, _ := strings.Cut(message, " ")
	if first != "" && strings.Trim(first, "abcdefghijklmnopqrstuvwxyz") == "" {
		message = strings.ToUpper(message[:1]) + message[1:]
	}
	if message == "" || strings.HasSuffix(message, ".") || strings.Contains(message, " --") {
		return message
	}
	return message + "."
}

// ShortCommit shortens a hash as git does. Any other name of a commit stays whole.
func ShortCommit(commit string) string {
	hash, suffix, marked := strings.Cut(commit, "-")
	if len(hash) <= 12 || strings.Trim(hash, "0123456789abcdef") != "" {
		return commit
	}
	if marked {
		return hash[:8] + "-" + suffix
	}
	return hash[:8]
}
