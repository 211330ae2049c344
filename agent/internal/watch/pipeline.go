package watch

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
	"go.yaml.in/yaml/v3"

	"github.com/streamgap/streamgap/internal/api"
)

const (
	mostRepeats = 50
	longestRun  = 7 * 24 * time.Hour
)

// Pipeline is a command that the host offers to record.
type Pipeline struct {
	Name    string
	Command []string
	Dir     string
	Env     map[string]string
	Range   string
	Labels  map[string]string

	// Schedule is nil where there is none. When is how the file spells it.
	Schedule       cron.Schedule
	When           string
	OnDriverChange bool
	Repeats        int
	// Timeout bounds one repeat.
	Timeout time.Duration

	// The rest become flags of "streamgap-agent run".
	Delay, Duration              time.Duration
	ProfilerRange, Files, Probes bool
	Backend, CUPTI               string
	MaxSize                      int64
}

func readPipelines(node *yaml.Node, folder string, shared map[string]string) ([]Pipeline, error) {
	const example = "pipelines:\n  encode:\n    command: [./encode, clip.mp4]"
	if node == nil || node.Kind != yaml.MappingNode || len(node.Content) == 0 {
		return nil, at(node, errors.New("the file must define its pipelines by name, like this:\n"+example))
	}
	named, err := entries(node)
	if err != nil {
		return nil, err
	} else if len(named) > api.MostListed {
		return nil, at(node, fmt.Errorf("a host may define at most %d pipelines", api.MostListed))
	}
	var pipelines []Pipeline
	for _, entry := range named {
		p := Pipeline{Name: entry.key, Dir: folder, Env: map[string]string{}, Labels: maps.Clone(shared),
			OnDriverChange: true, Repeats: 3, Timeout: 30 * time.Minute}
		if err := p.read(entry.value, folder); err != nil {
			return nil, at(entry.position, under(fmt.Sprintf("pipeline %.60q", p.Name), err))
		}
		pipelines = append(pipelines, p)
	}
	return pipelines, nil
}

func (p *Pipeline) read(node *yaml.Node, folder string) error {
	if err := checkName(p.Name); err != nil {
		return err
	}
	err := readSettings(node, settings{
		"command":          command(&p.Command),
		"dir":              location(&p.Dir, folder),
		"env":              pairs(p.Env),
		"range":            plain(&p.Range),
		"labels":           labels(p.Labels),
		"schedule":         scalar(p.setSchedule),
		"on-driver-change": flag(&p.OnDriverChange),
		"repeats":          count(&p.Repeats, mostRepeats),
		"timeout":          duration(&p.Timeout, time.Second, longestRun),
		"delay":            duration(&p.Delay, 0, longestRun),
		"duration":         duration(&p.Duration, 0, longestRun),
		"profiler-range":   flag(&p.ProfilerRange),
		"files":            flag(&p.Files),
		"probes":           flag(&p.Probes),
		"backend":          oneOf(&p.Backend, "auto", "collector", "nsys"),
		"cupti":            location(&p.CUPTI, folder),
		"max-size":         size(&p.MaxSize),
	})
	switch {
	case err != nil:
		return err
	case len(p.Command) == 0:
		return errors.New(`it needs a command, as in "command: [./encode, clip.mp4]"`)
	case p.ProfilerRange && p.Delay+p.Duration > 0:
		return errors.New("with profiler-range the program says when to record; leave out delay and duration")
	case p.Delay+p.Duration >= p.Timeout:
		return fmt.Errorf("delay and duration do not fit in the timeout of %s; raise it", p.Timeout)
	}
	return nil
}

func (p *Pipeline) setSchedule(text string) error {
	const forms = `write five cron fields such as "0 3 * * *", or "@daily", or "@every 6h"`
	// The parser panics on a time zone that nothing follows.
	if strings.Contains(text, "TZ=") && !strings.Contains(text, " ") {
		return fmt.Errorf("%.60q has only a time zone; %s", text, forms)
	}
	schedule, err := cron.ParseStandard(text)
	if err != nil {
		return fmt.Errorf("%.60q is not a schedule (%.200s); %s", text, err.Error(), forms)
	} else if schedule.Next(time.Now()).IsZero() {
		return fmt.Errorf("%.60q names a day that never comes", text)
	}
	p.Schedule, p.When = schedule, text
	return nil
}

// flags are those of "streamgap-agent run" that the pipeline sets.
func (p Pipeline) flags() (flags []string) {
	for flag, isSet := range map[string]bool{
		"--delay=" + p.Delay.String():       p.Delay > 0,
		"--duration=" + p.Duration.String(): p.Duration > 0,
		"--profiler-range":                  p.ProfilerRange,
		"--files":                           p.Files,
		"--probes":                          p.Probes,
		"--backend=" + p.Backend:            p.Backend != "",
		"--cupti=" + p.CUPTI:                p.CUPTI != "",
		"--max-size=" + strconv.FormatInt(p.MaxSize, 10): p.MaxSize > 0,
	} {
		if isSet {
			flags = append(flags, flag)
		}
	}
	slices.Sort(flags)
	return flags
}

// Verify checks that the pipeline's folder and program are there now.
func (p Pipeline) Verify() error {
	if info, err := os.Stat(p.Dir); err != nil || !info.IsDir() {
		return fmt.Errorf("its dir, %s, is not a folder that this user can enter", p.Dir)
	}
	program := p.Command[0]
	if _, ownPath := p.Env["PATH"]; filepath.Base(program) == program && ownPath {
		return nil
	} else if filepath.Base(program) != program && !filepath.IsAbs(program) {
		program = filepath.Join(p.Dir, program)
	}
	if _, err := exec.LookPath(program); err != nil {
		for errors.Unwrap(err) != nil {
			err = errors.Unwrap(err)
		}
		return fmt.Errorf("cannot run %s: %w", program, err)
	}
	return nil
}
