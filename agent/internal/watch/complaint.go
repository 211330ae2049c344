package watch

import "strings"

const longestLine = 1000

// complaint picks the recorder's latest error out of the output that it shares with the command,
// so that the host's page can show it. What the command itself prints stays on the host.
type complaint struct {
	text string
	line []byte
}

func (c *complaint) Write(output []byte) (int, error) {
	for _, b := range output {
		if b == '\n' {
			c.take(strings.TrimSpace(string(c.line)))
			c.line = c.line[:0]
		} else if len(c.line) < longestLine {
			c.line = append(c.line, b)
		}
	}
	return len(output), nil
}

func (c *complaint) take(line string) {
	if own, ok := strings.CutPrefix(line, "streamgap-agent: "); ok {
		c.text = own
	} else if strings.HasSuffix(c.text, ":") {
		c.text += " " + strings.TrimRight(line, ":")
	}
}
