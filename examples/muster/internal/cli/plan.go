package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	flag "github.com/spf13/pflag"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/load"
	"github.com/muster/muster/allocate/planfile"
	"github.com/muster/muster/allocate/plantext"
	"github.com/muster/muster/internal/prose"
)

func planCommand() command {
	return command{
		name: "plan", arguments: "FILE...", summary: "assign nodes to roles, or explain why they do not fit",
		about: `
Finds the best plan for the nodes and roles in the files, and changes nothing.
The status is 0 if every role has its count, and 1 with the reasons if not, or
if what a role names is missing or in conflict. It is 3 if a search ran out of
--steps before it could tell whether the roles fit. An interrupt or --timeout
ends a search with the best plan so far, and status 3. A role's config documents
give each of its nodes a payload.

Examples:
  muster plan fleet.yaml
  muster plan nodes.json inspection/ rules.json --role control=3 --role compute=20
  muster plan nodes.json --role control=3 --check
  muster plan --ironic http://127.0.0.1:6385 roles.yaml
  muster plan hosts.yaml racks.csv roles.yaml flavors.json documents/
  muster plan fleet.yaml --json --prove > plan.json
  muster plan fleet.yaml --previous plan.json --remedies
  muster plan fleet.yaml --previous plan.json --consolidate --drain h3
  muster plan fleet.yaml --html > plan.html
  muster plan fleet.yaml --ansible > inventory.yaml`,
		service: planning, readsNova: true,
		setup: func(flags *flag.FlagSet) action {
			problem, report := addProblemFlags(flags), addReportFlags(flags)
			var o allocate.Options
			flags.BoolVar(&o.CheckOnly, "check", false, "assign nothing; only count the nodes that hold each role")
			flags.BoolVar(&o.Prove, "prove", false, `add a proof that the plan is the best, for "muster verify"`)
			stats := flags.Bool("stats", false, "add how long reading and solving took")
			report.declareForms(flags)

			return func(e *env, paths []string) (status, error) {
				if err := report.checkForms(e); err != nil {
					return badInput, err
				}
				report.remedies = report.remedies || report.html
				start := time.Now()
				loaded, err := problem.problem(e, paths)
				if err != nil {
					return badInput, err
				}
				if err := report.checkGroupBy(loaded.Problem); err != nil {
					return badInput, err
				}
				read := time.Now()
				o.Seed = problem.seed
				var plan planfile.Plan
				plan.Result, report.stopped, err = e.search(loaded, o)
				if err != nil && report.stopped != nil {
					return undecided, err
				} else if err != nil {
					return badInput, err
				}
				if *stats {
					plan.Stats = &planfile.Stats{Read: read.Sub(start), Solve: time.Since(read)}
				}
				report.isLastStep = true
				return report.print(e, loaded, plan, o)
			}
		},
	}
}

// reportFlags say how much to tell about a plan.
type reportFlags struct {
	all, remedies      bool
	html, csv, ansible bool
	groupBy            string
	applied            *wireApplied // for JSON, once the plan has been applied
	isLastStep         bool         // nothing follows the report, so an interrupt need not end the command at once
	stopped            error        // why the search was cut short, if it was
}

func addReportFlags(flags *flag.FlagSet) *reportFlags {
	f := &reportFlags{}
	flags.BoolVar(&f.all, "all", false, "cut no list short")
	flags.BoolVar(&f.remedies, "remedies", false, "for each shortage, try what would fill more seats")
	return f
}

func (f reportFlags) shown(n, most int) int { return prose.Lists{All: f.all}.Shown(n, most) }

func (f reportFlags) names(names []string) string { return prose.Lists{All: f.all}.Names(names) }

const moreSteps = prose.MoreSteps

// isOpen reports whether a search left it open that a complete plan exists.
func isOpen(result allocate.Result) bool { return !result.Complete && len(result.Shortages) == 0 }

func anyHasLabel(nodes []allocate.Node, key string) bool {
	return slices.ContainsFunc(nodes, func(node allocate.Node) bool {
		_, has := node.Labels.Get(key)
		return has
	})
}

// explain leaves out the remedies if an interrupt or the timeout comes first, and cutShort then says which it was.
func (f *reportFlags) explain(e *env, p allocate.Problem, result allocate.Result, o plantext.Options) (plan planfile.Plan, cutShort, err error) {
	if o.Remedies && f.isLastStep {
		wanted, stopListening := signal.NotifyContext(e.ctx, os.Interrupt, syscall.SIGTERM)
		e.hasPlan.Store(true)
		plan, err = plantext.Explain(wanted, p, result, o)
		cutShort = context.Cause(wanted)
		if stopListening(); err == nil || cutShort == nil {
			return plan, nil, err
		}
		e.ctx, o.Remedies = context.WithoutCancel(e.ctx), false
	}
	plan, err = plantext.Explain(e.ctx, p, result, o)
	return plan, cutShort, err
}

// print explains a result and prints it.
func (f *reportFlags) print(e *env, loaded load.Loaded, plan planfile.Plan, o allocate.Options) (status, error) {
	p := loaded.Problem
	e.warn(plan.Result.Warnings)
	if o.Prove && plan.Result.Proof == nil {
		e.warnf("the plan has no proof to save, since the problem needs a search")
	}
	options := plantext.Options{All: f.all, Remedies: f.remedies && f.stopped == nil, Seed: o.Seed}
	if options.Remedies && len(plan.Result.Shortages) > 0 {
		if err := beyondLimits(loaded, "there are no remedies, since they"); err != nil {
			e.warnf("%v", err)
			options.Remedies = false
		}
	}
	explained, cutShort, err := f.explain(e, p, plan.Result, options)
	if err != nil {
		return badInput, err
	}
	plan.Explanations, plan.Remedies, plan.Completion = explained.Explanations, explained.Remedies, explained.Completion
	payloads, conflicts := loaded.Payloads(e.ctx, plan.Result)
	if err := e.ctx.Err(); err != nil {
		return badInput, err
	}
	if conflicts != nil {
		e.printError(conflicts)
	}
	if plan.Launches, err = loaded.Catalog.Launches(p, plan.Result); err != nil {
		e.printError(err)
		conflicts = err
	}
	plan.Payloads = payloads
	result := answer(plan.Result.Complete && conflicts == nil)
	pods := podsOf(loaded, plan.Result)
	if (isOpen(plan.Result) || plan.Result.Complete && pods.anyUnplanned()) && conflicts == nil {
		result = undecided
	}
	if f.stopped != nil && (plan.Result.Undecided != nil || !plan.Result.Complete) {
		result = e.giveUp(fmt.Errorf("%w; this is the best plan so far", f.stopped))
	}
	if cutShort != nil {
		result = e.giveUp(fmt.Errorf("%w; the plan has no remedies", cutShort))
	}
	switch {
	case e.json:
		err = e.write(pods.addTo(formatPlan(plan, f.applied)))
	case f.csv || f.ansible:
		err = f.printSeats(e, plan.Result)
	case f.html:
		err = e.write(plantext.FormatHTML(p, plan, f.groupBy))
	default:
		fmt.Fprint(e.out, plantext.Format(p, plan, options))
		printLaunches(e, loaded.Catalog, plan.Launches)
		fmt.Fprint(e.out, pods.text(p, f.shown))
	}
	if err != nil {
		return badInput, err
	}
	return result, nil
}
