package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	flag "github.com/spf13/pflag"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/load"
	"github.com/muster/muster/config"
	"github.com/muster/muster/config/source"
)

// problemFlags are those of every command that needs a whole problem.
type problemFlags struct {
	roles    []allocate.Role
	previous string
	bestFit  bool
	seed     uint64
	steps    int64
	goals    goalFlags
	catalog  catalogFlags
}

func addProblemFlags(flags *flag.FlagSet) *problemFlags {
	f := &problemFlags{}
	flags.Func("role", "add a role for a profile, as `PROFILE=COUNT`; can be repeated", func(text string) error {
		seats, err := parseSeats(text)
		f.roles = append(f.roles, allocate.Role{
			Name: seats.Role, Count: seats.Count, Profile: seats.Role, Source: source.Position{File: "--role " + text},
		})
		return err
	})
	flags.StringVar(&f.previous, "previous", "", "keep nodes where this saved `plan` has them, if possible; it is JSON or CSV")
	flags.BoolVar(&f.bestFit, "best-fit", false, "add each node's size to its cost, so that small ones go first")
	flags.Uint64Var(&f.seed, "seed", 0, "break ties in the order that this `number` gives")
	flags.Func("steps", "let a search take this `number` of steps; the default grows with the fleet", func(text string) (err error) {
		f.steps, err = strconv.ParseInt(text, 10, 64)
		if err != nil || f.steps <= 0 {
			return errors.New("it must be a whole number above 0 and below 2^63")
		}
		return nil
	})
	f.goals.declare(flags)
	f.catalog.declare(flags)
	return f
}

func parseSeats(text string) (allocate.Seats, error) {
	name, digits, _ := strings.Cut(text, "=")
	count, err := strconv.ParseUint(digits, 10, 31)
	if name == "" || err != nil {
		return allocate.Seats{}, errors.New("it must be a name and a count, as in compute=3")
	}
	return allocate.Seats{Role: name, Count: int(count)}, nil
}

// load reads the files, and refuses a saved plan among them.
func (e *env) load(paths []string, o load.Options) (load.Loaded, error) {
	loaded, err := e.loadWithPlans(paths, o)
	return loaded, cmp.Or(refusePlans(loaded), err)
}

func refusePlans(loaded load.Loaded) error {
	if len(loaded.Plans) > 0 {
		return usagef("%s is a saved plan; to start from it, use --previous, and to print it, \"muster export\"", loaded.Plans[0].File)
	}
	return nil
}

func (e *env) loadWithPlans(paths []string, o load.Options) (load.Loaded, error) {
	read := e.loadFiles
	if e.service.nova != "" {
		read = e.loadCompute
	} else if e.service.given() {
		read = e.loadLive
	}
	loaded, warnings, err := read(paths, o)
	e.warn(append(warnings, inspectionFailures(loaded)...))
	return loaded, err
}

func (e *env) loadFiles(paths []string, o load.Options) (load.Loaded, []source.Diagnostic, error) {
	files, err := e.readFiles(paths)
	if err != nil {
		return load.Loaded{}, nil, err
	}
	return loadProblem(e.ctx, files, o)
}

// A findingsError is input that was understood, but would break a deployment.
type findingsError struct{ error }

func (e findingsError) Unwrap() error { return e.error }

// loadProblem is load.Files with credentials masked, so that no command can print one. It
// does not wait for a large file once the context ends.
func loadProblem(ctx context.Context, files []source.File, o load.Options) (load.Loaded, []source.Diagnostic, error) {
	var loaded load.Loaded
	var warnings []source.Diagnostic
	err := unlessEnded(ctx, func() (err error) {
		loaded, warnings, err = load.Files(ctx, files, o)
		loaded = loaded.Masked()
		return err
	})
	if ctx.Err() != nil {
		return load.Loaded{}, nil, ctx.Err()
	}
	if isFinding(err) {
		err = findingsError{err}
	}
	return loaded, warnings, err
}

// isFinding tells faults in what roles name from bad input. A conflict within one
// role or node has at most that subject, and is bad input.
func isFinding(err error) bool {
	listed, ok := errors.AsType[*source.Error](err)
	return ok && config.OnlyFindings(err) && !slices.ContainsFunc(listed.Faults, func(d source.Diagnostic) bool {
		return d.Kind == source.Conflict && len(d.Subjects) < 2
	})
}

func inspectionFailures(loaded load.Loaded) (warnings []source.Diagnostic) {
	for _, outcome := range loaded.Outcomes {
		if outcome.Failure != "" {
			warnings = append(warnings, source.Diagnostic{Message: "node " + strconv.Quote(outcome.Node) + " failed inspection: " + outcome.Failure})
		}
	}
	return warnings
}

// options are the flags that bear on reading. The rest take effect in apply.
func (f *problemFlags) options() load.Options {
	return load.Options{Roles: f.roles, Drain: f.goals.drained}
}

// problem reads the files and applies the flags.
func (f *problemFlags) problem(e *env, paths []string) (load.Loaded, error) {
	o, err := f.catalog.addTo(e, f.options())
	if err != nil {
		return load.Loaded{}, err
	}
	loaded, err := e.load(paths, o)
	if err != nil {
		return loaded, err
	}
	return f.apply(e, loaded)
}

const noRoles = "there are no roles to fill; give a file with roles, or --role PROFILE=COUNT"

func (f *problemFlags) apply(e *env, loaded load.Loaded) (load.Loaded, error) {
	if len(loaded.Problem.Roles) == 0 {
		e.warnf(noRoles)
	}
	var err error
	if loaded.Problem, err = f.amend(loaded.Problem); err != nil {
		return loaded, err
	}
	loaded.Problem, err = f.withPrevious(e, loaded.Problem)
	return loaded, err
}

// amend applies every flag but --previous.
func (f *problemFlags) amend(p allocate.Problem) (allocate.Problem, error) {
	p.Steps = f.steps
	if f.bestFit {
		p = p.WithBestFit()
	}
	return f.goals.amend(p)
}
