package cli

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	flag "github.com/spf13/pflag"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/adapter"
	"github.com/muster/muster/allocate/load"
	"github.com/muster/muster/allocate/planfile"
	"github.com/muster/muster/config/source"
)

func applyCommand() command {
	return command{
		name: "apply", arguments: "--ironic URL [FILE...]", summary: "plan on a live service, and write the roles to its nodes",
		about: `
Plans with the nodes of a service, and writes the role to each one that the plan
gives one: as the label or capability profile if the role has a profile, and else
as muster_role. Without --yes it only shows the changes. A plan that is not complete
writes nothing, and has status 1, or 3 if the search ran out of steps. If a service
fails or the command is interrupted, it undoes its changes, and the status is 3. If
it is killed, run it again.

Examples:
  muster apply --ironic http://127.0.0.1:6385 --role control=3 --role compute=20
  muster apply --ironic cloud:prod rules.json roles.yaml --yes
  muster apply --metal3 http://127.0.0.1:8001 --namespace metal3 roles.yaml --scale-down --yes
  muster apply --placement env roles.yaml --keep-claims --owner team-a --yes`,
		service: planning,
		setup: func(flags *flag.FlagSet) action {
			a := &applier{problem: addProblemFlags(flags), report: addReportFlags(flags)}
			flags.BoolVar(&a.confirmed, "yes", false, "make the changes")
			flags.BoolVar(&a.partial, "partial", false, "apply a plan even if it is not complete")
			flags.BoolVar(&a.keepClaims, "keep-claims", false, "leave the plan's nodes claimed for --owner, to deploy on")
			flags.BoolVar(&a.scaleDown, "scale-down", false, "also take the role from each surplus holder that is not in use")
			flags.DurationVar(&a.expireClaims, "expire-claims", 0, "remove another run's claims that are in the way and stand still for this `duration`")
			return a.run
		},
	}
}

type applier struct {
	problem                                   *problemFlags
	report                                    *reportFlags
	confirmed, partial, keepClaims, scaleDown bool
	expireClaims                              time.Duration

	files []source.File
	// These are of the last snapshot, since only its plan is reported.
	loaded   load.Loaded
	warnings []source.Diagnostic
	failure  status // if the snapshot made no problem
}

func (a *applier) run(e *env, paths []string) (_ status, err error) {
	switch {
	case a.keepClaims && e.service.owner == "":
		return badInput, usagef("--keep-claims needs --owner, by which a later run knows the claims")
	case e.service.placement != "" && !a.keepClaims:
		return badInput, usagef("Placement has nowhere to write a profile, so --placement needs --keep-claims")
	case a.problem.catalog.given():
		return badInput, usagef(`apply buys nothing; "muster plan --catalog" says what to launch`)
	case a.expireClaims < 0:
		return badInput, usagef("--expire-claims cannot be negative")
	case len(paths)+len(a.problem.roles) == 0:
		return badInput, usagef(noRoles)
	}
	a.files, err = e.readBeside(paths)
	if err != nil {
		return badInput, err
	}
	previous, err := a.problem.previousPlan(e)
	if err != nil {
		return badInput, err
	}
	service, o, err := e.connect()
	if err != nil {
		return badInput, err
	}
	o.Owner = cmp.Or(o.Owner, defaultOwner(a.problem.roles, paths))
	o.DryRun, o.Partial, o.KeepClaims = !a.confirmed, a.partial, a.keepClaims
	o.ScaleDown, o.ExpireClaims = a.scaleDown, a.expireClaims

	// The first signal starts the undoing, and a second one ends the process.
	ctx, stop := signal.NotifyContext(e.ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)
	goal := adapter.Goal{Previous: previous.Assignments, Solve: allocate.Options{Seed: a.problem.seed}}
	goal.Build = func(ctx context.Context, s adapter.Snapshot) (allocate.Problem, error) {
		return a.build(ctx, e, s, previous.Assignments)
	}
	e.writing.Lock()
	report, err := adapter.Reconcile(ctx, service, goal, o)
	e.writing.Unlock()

	e.progress.Clear()
	e.warn(slices.Concat(report.Warnings, a.warnings))
	switch {
	case a.failure != yes:
		return a.failure, err
	case errors.Is(err, context.Canceled) && e.ctx.Err() == nil:
		return undecided, a.explain(e, report, serviceError{errors.New("interrupted")})
	case err != nil:
		return badInput, a.explain(e, report, fromService(err))
	}
	a.loaded.Problem, a.report.applied = report.Problem, toWireApplied(report.Applied)
	plan := planfile.Plan{Result: report.Result}
	if !e.json {
		plan.Result = report.Remaining() // the changes below name the nodes that leave
	}
	result, err := a.report.print(e, a.loaded, plan, goal.Solve)
	if err == nil && !e.json {
		a.printChanges(e.out, report)
	}
	return result, err
}

// defaultOwner is the same when a command is run again, even with other counts, and
// differs between commands for different roles, which may then run at once.
func defaultOwner(roles []allocate.Role, paths []string) string {
	var parts []string
	for _, role := range roles {
		parts = append(parts, role.Name)
	}
	for _, path := range paths {
		parts = append(parts, filepath.Clean(path))
	}
	slices.Sort(parts)
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return fmt.Sprintf("muster-%x", sum[:6])
}

func (a *applier) build(ctx context.Context, e *env, s adapter.Snapshot, previous []allocate.Assignment) (_ allocate.Problem, err error) {
	a.loaded, a.warnings, err = loadSnapshot(ctx, a.files, s, a.problem.options())
	a.warnings = append(a.warnings, inspectionFailures(a.loaded)...)
	if err == nil {
		err = cmp.Or(refusePlans(a.loaded), e.saveSnapshot(ctx, a.loaded.Problem.Nodes))
	}
	if err != nil {
		a.failure = badInput
		return allocate.Problem{}, err
	}
	p, err := a.problem.amend(a.loaded.Problem)
	if err = cmp.Or(err, checkRetyped(a.problem.previous, previous, p)); err != nil {
		a.failure = badInput
		return allocate.Problem{}, err
	}
	if len(p.Roles) == 0 {
		a.warnings = append(a.warnings, source.Diagnostic{Message: noRoles})
	}
	// Set-up data that conflicts on a node shows only in a plan, and must stop the writes.
	trial := p
	if previous != nil {
		trial, _ = p.WithPrevious(previous)
	}
	result, err := allocate.Solve(ctx, trial, allocate.Options{Seed: a.problem.seed})
	if err != nil {
		return p, err
	}
	_, err = a.loaded.Payloads(ctx, result)
	if err != nil && ctx.Err() == nil {
		a.failure = no
	}
	return p, err
}

// explain lists what a failed run left, of which its error names only a few.
func (a *applier) explain(e *env, report adapter.Report, err error) error {
	for _, change := range report.Left {
		e.warnf("not undone: %s", change)
	}
	_, ofService := errors.AsType[serviceError](err)
	switch {
	case report.Written && slices.ContainsFunc(report.Left, func(c adapter.Change) bool { return c.Action == adapter.Claiming }):
		e.warnf("the plan is written; run the same command again to release the claims")
	case report.Written:
		e.warnf("the rest of the plan is written")
	case report.Left != nil:
		e.warnf("run the same command again to finish the plan")
	case ofService && a.confirmed && report.Changes != nil:
		e.warnf("this run's changes are undone")
	}
	if e.json && report.Changes != nil {
		return errors.Join(err, e.write(formatPlan(planfile.Plan{Result: report.Result}, toWireApplied(report.Applied))))
	}
	return err
}

func (a *applier) printChanges(w io.Writer, report adapter.Report) {
	// A claim that only guards a tag, and its release, are not what the user asked about.
	guards := map[string]bool{}
	changes := slices.DeleteFunc(slices.Clone(report.Changes), func(c adapter.Change) bool {
		if c.Action == adapter.Claiming && !c.Claim.Keep {
			guards[c.Node.Name] = true
		}
		return (c.Action == adapter.Claiming || c.Action == adapter.Releasing) && guards[c.Node.Name]
	})
	fmt.Fprintln(w)
	printWrites(w, changes, a.report.shown(len(changes), 20))
	switch {
	case !report.Result.Complete && !a.partial:
		fmt.Fprintln(w, "No role is written, since the plan is not complete. --partial would write what fits.")
	case len(changes) == 0:
		fmt.Fprintln(w, "The nodes are as planned already.")
	default:
		printWritten(w, len(changes), a.confirmed)
	}
}
