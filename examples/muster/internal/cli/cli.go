// Package cli is the muster command. It is built on the library's public API
// alone, which shows that the API is enough. Of the internal packages it uses
// only prose, for lists and plurals.
package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/muster/muster/examples/muster/internal/progress"

	flag "github.com/spf13/pflag"

	"github.com/muster/muster/internal/prose"
)

// A status is the exit status of the process.
type status int

const (
	yes       status = 0
	no        status = 1 // does not fit, no match, findings
	badInput  status = 2
	undecided status = 3 // or a service failed
)

type command struct {
	name, arguments string
	summary         string // one line, for the list of commands
	about           string // the rest of its help, examples included
	service         serviceUse
	readsNova       bool
	// setup declares the flags, and returns what to run once they are parsed.
	setup func(*flag.FlagSet) action
}

// An action that returns an error has status badInput, unless it gives another
// than yes, the time ran out or a service failed.
type action func(e *env, args []string) (status, error)

// An env is what a running command can reach.
type env struct {
	ctx      context.Context
	stdin    io.Reader
	out      *bufio.Writer
	err      io.Writer
	json     bool
	service  serviceFlags
	inputs   fileFlags
	progress progress.Line
	// writing is held while a service is being changed.
	writing sync.Mutex
	// hasPlan says that a search under way has a plan to give.
	hasPlan atomic.Bool
}

// A usageError is a fault in the command line itself.
type usageError string

func (e usageError) Error() string { return string(e) }

func usagef(format string, args ...any) error { return usageError(fmt.Sprintf(format, args...)) }

// Run runs one command line, without the program's name, and returns its exit status.
// After a timeout the command may still be using the streams, so the process should exit.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	e := &env{ctx: ctx, stdin: stdin, out: bufio.NewWriter(stdout), err: stderr, progress: progress.On(stderr)}
	return int(e.dispatch(args))
}

// flush returns the status of a command once its output is written.
func (e *env) flush(result status) status {
	if err := e.out.Flush(); err != nil {
		e.printError(err)
		return undecided
	}
	return result
}

func (e *env) dispatch(args []string) status {
	switch {
	case len(args) == 0:
		printOverview(e.err)
		return badInput
	case args[0] == "--version" || args[0] == "version":
		fmt.Fprintln(e.out, versionLine())
		return e.flush(yes)
	case !slices.Contains([]string{"help", "--help", "-help", "-h"}, args[0]):
	case len(args) == 1 || args[1] == "help":
		printOverview(e.out)
		return e.flush(yes)
	default:
		args = []string{args[1], "--help"}
	}
	var names []string
	for _, c := range commands() {
		names = append(names, c.name)
		if c.name == args[0] {
			return e.run(c, args[1:])
		}
	}
	e.printError(fmt.Errorf("unknown command %q%s", args[0], prose.DidYouMean(args[0], slices.Values(names))))
	fmt.Fprintln(e.err, `Run "muster help" for the commands.`)
	return badInput
}

func (e *env) run(c command, args []string) status {
	flags := flag.NewFlagSet(c.name, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	help := flags.BoolP("help", "h", false, "") // undeclared, it would also stand for -html and -headroom
	flags.BoolVar(&e.json, "json", false, "print JSON, for programs")
	timeout := flags.Duration("timeout", 0, "give up with status 3 after this `duration`, such as 30s")
	e.service.declare(flags, c.service)
	if c.readsNova {
		e.service.declareNova(flags)
	}
	if strings.Contains(c.arguments, "FILE") {
		e.inputs.declare(flags)
	}
	act := c.setup(flags)

	switch err := flags.ParseAll(args, setOnce(flags)); {
	case err != nil:
		return e.fail(c, badInput, flagError(flags, args, err))
	case *help:
		printHelp(e.out, c, flags)
		return e.flush(yes)
	case emptyFlag(flags) != "":
		return e.fail(c, badInput, usagef("--%s is empty; give it a value, or leave it out", emptyFlag(flags)))
	case *timeout < 0:
		return e.fail(c, badInput, usagef("--timeout is negative"))
	case *timeout > 0:
		ctx, cancel := context.WithTimeout(e.ctx, *timeout)
		defer cancel()
		e.ctx = ctx
	}
	return e.untilDeadline(func() status {
		result, err := act(e, flags.Args())
		if err != nil {
			result = e.fail(c, result, err)
		}
		return e.flush(result)
	})
}

// fail prints the error of a command, and returns the status that goes with it.
func (e *env) fail(c command, result status, err error) status {
	_, findings := errors.AsType[findingsError](err)
	_, ofService := errors.AsType[serviceError](err)
	_, usage := errors.AsType[usageError](err)
	switch {
	case e.ctx.Err() != nil && errors.Is(err, e.ctx.Err()):
		return e.giveUp(err)
	case findings:
		e.printError(cmp.Or(e.printFindings(err), err))
		return no
	case ofService:
		e.printError(err)
		return undecided
	case usage:
		e.printError(err)
		fmt.Fprintf(e.err, "Run \"muster %s --help\" for its usage.\n", c.name)
	default:
		e.printError(err)
	}
	if result == yes {
		return badInput
	}
	return result
}

// emptyFlag names a flag that was given no text, as a shell's unset variable does. Taken for
// absent, it would drop the last plan or widen the scope of a run.
func emptyFlag(flags *flag.FlagSet) (name string) {
	flags.Visit(func(f *flag.Flag) {
		if f.Value.Type() == "string" && f.Value.String() == "" {
			name = f.Name
		}
	})
	return name
}

// setOnce refuses a second value for a flag that takes one text, such as a file's name. The first would be lost.
func setOnce(flags *flag.FlagSet) func(*flag.Flag, string) error {
	return func(f *flag.Flag, value string) error {
		if f.Changed && f.Value.Type() == "string" && f.Value.String() != value {
			return fmt.Errorf("--%s is given twice, and takes only one value", f.Name)
		}
		return flags.Set(f.Name, value)
	}
}

func flagError(flags *flag.FlagSet, args []string, err error) error {
	unknown, ok := errors.AsType[*flag.NotExistError](err)
	if !ok {
		return usageError(err.Error())
	}
	written := "--" + unknown.GetSpecifiedName()
	if letters := unknown.GetSpecifiedShortnames(); letters != "" {
		written = "-" + letters
		if slices.Contains(args, "-h"+letters) {
			written = "-h" + letters
		}
		written, _, _ = strings.Cut(written, "=")
	}
	var names []string
	flags.VisitAll(func(f *flag.Flag) { names = append(names, "--"+f.Name) })
	return usagef("unknown flag %s%s", written, prose.DidYouMean(written, slices.Values(names)))
}

func printOverview(w io.Writer) {
	fmt.Fprint(w, "muster decides which machine does which job, and explains every \"no\".\n\n")
	fmt.Fprint(w, "Usage: muster COMMAND [FLAGS] [FILE...]\n\n")
	t := newTable(w)
	for _, c := range commands() {
		t.row("  "+c.name, c.summary)
	}
	t.flush()
	fmt.Fprint(w, `
Files are told apart by their content. A FILE can be a directory, or - for
standard input. Flags can come before or after files.

Exit status: 0 yes; 1 no; 2 bad input or usage; 3 undecided, or a service failed.

Start with "muster demo". "muster COMMAND --help" has flags and examples.
"muster --version" names this release.
`)
}

func printHelp(w io.Writer, c command, flags *flag.FlagSet) {
	fmt.Fprintf(w, "Usage: %s\n\n%s\n\nFlags:\n", strings.TrimSpace("muster "+c.name+" [FLAGS] "+c.arguments), strings.TrimSpace(c.about))
	t := newTable(w)
	flags.VisitAll(func(f *flag.Flag) {
		if value, usage := flag.UnquoteUsage(f); usage != "" {
			t.row(strings.TrimRight("  --"+f.Name+" "+strings.ToUpper(value), " "), usage)
		}
	})
	t.flush()
}
