package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	flag "github.com/spf13/pflag"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/load"
	"github.com/muster/muster/internal/prose"
)

func verifyCommand() command {
	return command{
		name: "verify", arguments: "PLAN FILE...", summary: "check a saved plan against its problem, without solving",
		about: `
Checks that a saved plan is valid for the problem in the other files, and that
its shortages are true. If the plan was made with --prove, it also confirms that
no better plan exists. Give the same flags that the plan was made with. The
status is 0 if all of that holds, even for a plan that is not complete.

A plan from another tool needs only {"assignments": {ROLE: [NODE, ...]}}. It
passes if it is valid and complete.

Examples:
  muster plan fleet.yaml --json --prove > plan.json
  muster verify plan.json fleet.yaml`,
		setup: func(flags *flag.FlagSet) action {
			problem := addProblemFlags(flags)
			flags.Lookup("seed").Usage = "accepted as in plan; the `number` has no effect on what is valid"
			return func(e *env, paths []string) (status, error) {
				o, err := problem.catalog.addTo(e, problem.options())
				if err != nil {
					return badInput, err
				}
				loaded, err := e.loadWithPlans(paths, o)
				if err != nil {
					return badInput, err
				}
				if len(loaded.Plans) != 1 {
					return badInput, usagef("exactly one of the files must be a saved plan; found %d", len(loaded.Plans))
				}
				loaded, err = problem.apply(e, loaded)
				if err != nil {
					return badInput, err
				}
				return e.verify(loaded.Problem, loaded.Plans[0])
			}
		},
	}
}

// withClaims fills in the cost of a plan that states none, and the completeness too of one that has only assignments.
func withClaims(ctx context.Context, p allocate.Problem, plan load.SavedPlan) allocate.Result {
	r := plan.Result
	isBare := !r.Complete && r.Cost == 0 && r.Changes == nil && r.Shortages == nil && r.Undecided == nil && r.Proof == nil
	if plan.HasCost && !isBare {
		return r
	}
	score, err := allocate.Evaluate(ctx, p, r.Assignments)
	if err != nil {
		return r
	}
	if r.Cost = score.Cost; isBare {
		nodes := r.ByRole()
		r.Complete = !slices.ContainsFunc(p.Roles, func(role allocate.Role) bool { return len(nodes[role.Name]) < role.Count })
	}
	return r
}

func (e *env) verify(p allocate.Problem, plan load.SavedPlan) (status, error) {
	var faults, unchecked []string
	result := withClaims(e.ctx, p, plan)
	err := allocate.Verify(e.ctx, p, result)
	if rejected, ok := errors.AsType[*allocate.PlanError](err); ok {
		for _, fault := range rejected.Faults {
			faults = append(faults, fault.Message)
		}
	} else if open, ok := errors.AsType[*allocate.UndecidedError](err); ok {
		unchecked = open.Names
	} else if err != nil {
		return badInput, err
	}
	valid, outcome := err == nil, answer(err == nil)
	if unchecked != nil {
		outcome = undecided
	}
	isBest := valid && result.ProvesBest(e.ctx, p)
	if e.json {
		return outcome, e.printJSON(struct {
			Valid     bool     `json:"valid"`
			Best      bool     `json:"proved_best"`
			Faults    []string `json:"faults"`
			Undecided []string `json:"undecided,omitempty"`
		}{valid, isBest, orEmpty(faults), unchecked})
	}
	if unchecked != nil {
		fmt.Fprintf(e.out, "Undecided: whether the plan obeys %s. All else holds. %s\n", prose.Names(unchecked), moreSteps)
		return undecided, nil
	}
	if !valid {
		fmt.Fprintln(e.out, "The plan is rejected:")
		for _, fault := range faults {
			fmt.Fprintln(e.out, "  "+prose.Line(fault))
		}
		return no, nil
	}
	fmt.Fprintln(e.out, validity(result))
	switch {
	case result.CheckOnly:
		fmt.Fprintln(e.out, "It was made with --check, so it counts only holders. A plan that assigns free nodes may be better.")
	case isBest:
		fmt.Fprintln(e.out, "Its proof holds: no better plan exists.")
	case result.Proof != nil:
		fmt.Fprintln(e.out, "Its proof holds for the order of objectives of release 0.2.0, which differs for this problem. Today a better plan may exist.")
	default:
		fmt.Fprintln(e.out, `It has no proof that it is the best; "muster plan --prove" adds one, unless the problem needs a search.`)
	}
	return yes, nil
}

func validity(result allocate.Result) string {
	switch {
	case result.Complete:
		return "The plan is valid and complete."
	case isOpen(result):
		return "The plan is valid but not complete, and does not say whether a complete one exists."
	case slices.ContainsFunc(result.Shortages, func(s allocate.Shortage) bool { return len(s.Obstacles) > 0 }):
		return "The plan is valid but not complete. The shortages that a search proved agree with it, but only a search could confirm them."
	}
	return "The plan is valid but not complete, and its shortages are true."
}
