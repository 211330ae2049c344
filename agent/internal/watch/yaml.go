package watch

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// The file is walked by hand, not decoded into structs, so that every mistake is told with its
// line and in the file's own words.

// mistake is an error at a line of the file.
type mistake struct {
	line  int
	cause error
}

func (m mistake) Error() string { return fmt.Sprintf("line %d: %v", m.line, m.cause) }

// at gives an error the node's line, unless it has a line already.
func at(node *yaml.Node, err error) error {
	if err == nil || node == nil || errors.As(err, &mistake{}) {
		return err
	}
	return mistake{node.Line, err}
}

// under says which part of the file an error is in, and keeps its line in front.
func under(part string, err error) error {
	if placed, ok := errors.AsType[mistake](err); ok {
		return mistake{placed.line, under(part, placed.cause)}
	}
	return fmt.Errorf("%s: %w", part, err)
}

// slips are the usual reasons why a file is not YAML, or not the YAML that it looks like.
var slips = []struct {
	pattern *regexp.Regexp
	advice  string
}{
	{regexp.MustCompile(`(?m)^ *\t[ \t]*[^\s#]`), "it is indented with a tab; use spaces"},
	{regexp.MustCompile(`(?m)^[^#\n]*?schedule: +[@*]`), `a schedule that begins with @ or * needs quotes, as in "@daily"`},
	{regexp.MustCompile("(?m)^```"), "it has the ``` of a Markdown page; remove those lines"},
	{regexp.MustCompile(`"[A-Za-z]:\\`), "a Windows path needs single quotes, or none"},
}

var pasted = regexp.MustCompile(`(?m)^ *\x{a0}|^ *[\w-]+:(?:\x{a0}| +\[?[“”‘’„])`)

func document(text []byte) (*yaml.Node, error) {
	lineOf := func(offset int) int { return 1 + bytes.Count(text[:offset], []byte("\n")) }
	if found := pasted.FindIndex(text); found != nil {
		return nil, mistake{lineOf(found[0]), errors.New("it has a no-break space or curly quotes, as text from a web page may; type them again")}
	}
	var documents []*yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var next yaml.Node
		if err := decoder.Decode(&next); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			for _, slip := range slips {
				if found := slip.pattern.FindIndex(text); found != nil {
					return nil, mistake{lineOf(found[0]), errors.New(slip.advice)}
				}
			}
			return nil, notYAML(err)
		}
		if root := next.Content[0]; !isEmpty(root) {
			documents = append(documents, root)
		}
	}
	switch len(documents) {
	case 0:
		return nil, errors.New("the file is empty; it needs a server and a pipeline")
	case 1:
		return documents[0], nil
	}
	return nil, at(documents[1], errors.New(`a second document begins here; remove the "---"`))
}

func notYAML(err error) error {
	reason := strings.TrimPrefix(err.Error(), "yaml: ")
	if wrong, ok := errors.AsType[*yaml.TypeError](err); ok {
		reason = wrong.Errors[0]
	}
	if strings.Contains(reason, "UTF-") || strings.Contains(reason, "control characters") {
		return fmt.Errorf("this is not UTF-8 text (%s); save it as UTF-8", reason)
	}
	return fmt.Errorf("this is not valid YAML: %s", reason)
}

func isEmpty(node *yaml.Node) bool { return node.ShortTag() == "!!null" }

func resolved(node *yaml.Node) *yaml.Node { return cmp.Or(node.Alias, node) }

// entry is a key of a mapping. position is where the key stands.
type entry struct {
	key             string
	position, value *yaml.Node
}

// entries lists a mapping in the file's order, with what it merges in through "<<".
func entries(node *yaml.Node) ([]entry, error) {
	if node.Kind != yaml.MappingNode && !isEmpty(node) {
		return nil, at(node, errors.New(`expected "key: value" lines here, with a space after each colon`))
	}
	keys := map[string]*yaml.Node{}
	for pair := range slices.Chunk(node.Content, 2) {
		if earlier := keys[pair[0].Value]; earlier != nil {
			return nil, at(pair[0], fmt.Errorf("%.60q is already set in line %d", pair[0].Value, earlier.Line))
		}
		keys[pair[0].Value] = pair[0]
	}
	var values map[string]yaml.Node
	if err := node.Decode(&values); err != nil {
		return nil, at(node, notYAML(err))
	}
	var list []entry
	for key, value := range values {
		list = append(list, entry{key, cmp.Or(keys[key], &value), resolved(&value)})
	}
	slices.SortFunc(list, func(a, b entry) int {
		return cmp.Or(cmp.Compare(a.position.Line, b.position.Line), cmp.Compare(a.position.Column, b.position.Column))
	})
	return list, nil
}

// settings says how to read each key of a mapping. A key without a value keeps its default.
type settings map[string]reader

func readSettings(node *yaml.Node, known settings) error {
	given, err := entries(node)
	if err != nil {
		return err
	}
	for _, entry := range given {
		read := known[entry.key]
		if read == nil {
			return at(entry.position, known.unknown(entry.key))
		}
		if !isEmpty(entry.value) {
			if err := read(entry.value); err != nil {
				return at(entry.position, under(entry.key, err))
			}
		}
	}
	return nil
}

func (s settings) unknown(key string) error {
	spelled := strings.ReplaceAll(strings.ToLower(key), "_", "-")
	for _, guess := range []string{spelled, spelled + "s", spelled + "-file"} {
		if s[guess] != nil {
			return fmt.Errorf("there is no setting %q; did you mean %q?", key, guess)
		}
	}
	return fmt.Errorf("there is no setting %.60q at this indentation; there are %s", key, strings.Join(slices.Sorted(maps.Keys(s)), ", "))
}
