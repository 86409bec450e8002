package engine

import (
	"slices"

	"github.com/muster/muster/allocate/internal/flow"
)

// Options adjusts [Solve].
type Options struct {
	// Steps is the budget of a search.
	Steps int64
	// Start, if it is valid, is a plan that a search returns nothing worse than.
	Start Plan
	// Prove asks for a proof, which only a flow gives.
	Prove bool
	// Explain asks for shortages, where a flow does not give them anyway.
	Explain bool
	// Progress, if set, is now and then given the best plan so far of a search, with its gap.
	Progress func(Solution)
}

// A Solution has a valid plan, and says what is proved about it.
type Solution struct {
	Plan Plan
	// NoPlan reports that none was found that obeys a [Pin], and Plan is then nil.
	NoPlan bool
	// Searched reports that a flow was not enough.
	Searched bool
	// Gap is nil if the plan is the best.
	Gap *Gap
	// ShareScale is what the values of shares in a Gap are multiplied by.
	ShareScale int64
	// Short reports that no plan is complete, even where no explanation was asked for. With tiers
	// of kind Stay it speaks only of the plans in which the seats that those kept stay.
	Short bool
	Shortages
	Proof *Proof
}

// A Gap is the first tier or objective on which some plan might be better.
type Gap struct {
	// One of Tier and Objective is None, or both with NoPlan.
	Tier, Objective int
	// Value is the plan's: the tier's new seats, or the objective's sum. No plan that is
	// as good on all that comes before is better than Bound.
	Value, Bound int64
}

// Solve returns the best plan, or the best that a search finds within its budget. The error
// is ErrTooManyPairs, [flow.ErrOverflow] or that of the meter's context.
func Solve(meter *flow.Meter, p *Problem, o Options) (Solution, error) {
	if err := p.checkRange(); err != nil {
		return Solution{}, err
	}
	s, isUnfixed, err := solveFromRunningPlan(meter, p, o)
	if err != nil || s.NoPlan {
		return s, err
	}
	if err := preferReachable(meter, p, &s, o.Steps/tieBreakShare); err != nil {
		return Solution{}, err
	}
	s.Searched = s.Searched || !isUnfixed && p.outgrowsFlows()
	if !s.Searched && !isUnfixed && o.Prove {
		// The prices that prove one best plan prove all, so asking for them changes no plan.
		proved, carried, err := solveByFlow(meter, p, true)
		if err != nil {
			return Solution{}, err
		}
		s.Proof, s.Searched = proved.Proof, !carried
	}
	if isUnfixed && !s.Searched && !p.has(Stay) {
		return s, nil // with the cuts of its flow
	}
	return s, explain(meter, p, &s, o)
}

// outgrowsFlows reports whether the problem has a kind of rule or term that no flow carries.
func (p *Problem) outgrowsFlows() bool {
	return len(everything[*Compact](p)) > 0 || slices.ContainsFunc(p.Rules, func(rule Rule) bool {
		_, isPin := rule.(Pin)
		return !isPin && limitOf(rule) == nil
	})
}

// solveUnfixed takes no shortcut for a replan.
func solveUnfixed(meter *flow.Meter, p *Problem, o Options) (Solution, error) {
	s, carried, err := solveByFlow(meter, p, o.Prove)
	if carried || err != nil {
		return s, err
	}
	return solveBySearch(meter, p, o)
}

// solveByFlow reports false if a network cannot carry all of a problem.
func solveByFlow(meter *flow.Meter, p *Problem, prove bool) (s Solution, carried bool, err error) {
	if p.outgrowsFlows() {
		return Solution{}, false, nil
	}
	if p.suitsShortlist() {
		spelled := p.spelledOut()
		s, solved := solveByShortlist(meter, spelled, spelled.claims(toSolve).shareTrees(), prove)
		if solved || meter.Err() != nil {
			return s, true, meter.Err()
		}
	}
	return solveLazily(meter, p, prove, (*network).carriesAll)
}

// solve is exact for all that the network carries of its problem.
func (n *network) solve(prove bool) Solution {
	if !n.Repair() {
		return Solution{NoPlan: true}
	}
	seating, potentials := n.optimize(prove)
	return n.solution(seating, potentials, prove)
}

// optimize returns the potentials of the seating, and then those of each objective.
func (n *network) optimize(prove bool) (*seating, [][]int64) {
	seating := n.fillSeats(prove)
	potentials := [][]int64{n.keepSeats(seating)}
	for k, objective := range n.Objectives {
		switch {
		case n.meter.Err() != nil:
		case !n.staysDecide(objective):
			potentials = append(potentials, n.minimize(objective, k == len(n.Objectives)-1))
		case prove: // on a copy, so that the plan is the same as without a proof
			costs, _ := n.costs(objective)
			potentials = append(potentials, n.Clone().Minimize(n.linear(&costs), nil))
		}
	}
	return seating, potentials
}

func (n *network) solution(seating *seating, potentials [][]int64, prove bool) Solution {
	if n.meter.Err() != nil {
		return Solution{}
	}
	s := Solution{Plan: n.plan(n.Network), Shortages: Shortages{Cuts: seating.cuts}, Short: len(seating.cuts) > 0}
	if prove {
		s.Proof = &Proof{Stepwise: seating.stepwise, Refusals: seating.refusals, Prices: n.prices(seating, s.Plan, potentials)}
	}
	return s
}
