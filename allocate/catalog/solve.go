package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/internal/flow"
)

// Solve is [allocate.Solve] for a problem that can buy the offers, and keeps their sum within the limits that
// they share. If the best plan would exceed one, it searches for the best that fills the same seats within
// them all, and [allocate.Result.Undecided] says whether it has proved that. If it finds none, it
// returns the plan that exceeds them, which [Catalog.Launches] refuses.
func (c Catalog) Solve(ctx context.Context, p allocate.Problem, o allocate.Options) (allocate.Result, error) {
	unlimited, err := allocate.Solve(ctx, p, o)
	if err != nil || !unlimited.Complete || len(unlimited.Bought) == 0 {
		return unlimited, err
	}
	o.Progress = nil // whose bounds would be those of a trial
	s := &search{ctx: ctx, problem: p, options: o, offers: c.byName(), listed: usedBy(p.Nodes, c.Offers), isProved: unlimited.Undecided == nil}
	s.trialsLeft, s.stepsLeft = mostTrials(p), plansPerSearch*min(cmp.Or(p.Steps, usualSteps), math.MaxInt64/plansPerSearch)
	root := &trial{plan: unlimited, most: map[string]int{}}
	if s.divide(root); root.branches == nil {
		return unlimited, nil
	}
	if root.score, err = allocate.Evaluate(ctx, p, unlimited.Assignments); err != nil {
		return allocate.Result{}, err
	}
	if s.run(root); s.err != nil {
		return allocate.Result{}, s.err
	} else if s.best == nil {
		return unlimited, nil
	}
	plan := s.best.plan
	switch u := unlimited.Undecided; {
	case s.isProved:
	case u != nil && (u.Objective == allocate.StayObjective || u.Objective == allocate.MovesObjective):
		plan.Undecided = u
	case u != nil && u.Objective == allocate.SpendObjective:
		plan.Undecided = &allocate.Undecided{Objective: allocate.SpendObjective, Value: float64(plan.Spend), Bound: u.Bound}
	default:
		plan.Undecided = &allocate.Undecided{Objective: allocate.SpendObjective, Value: float64(plan.Spend), Bound: float64(unlimited.Spend)}
	}
	return plan, nil
}

// The trials together take about three times the budget of a plan, and each has a sixteenth of one.
const plansPerSearch, trialsPerPlan, usualSteps = 3, 16, 100_000_000

// mostTrials bounds the work that no steps count, such as reading the problem for each trial. A large problem
// gets the fewest, and a small one as many as read about so many nodes, entries and seats in all.
func mostTrials(p allocate.Problem) int {
	const fewest, mostRead = plansPerSearch * trialsPerPlan, 50_000
	size := len(p.Nodes) + len(p.Catalog)
	for i := range p.Roles {
		size += 1 + p.Roles[i].Count
	}
	return max(fewest, mostRead/size)
}

// A search branches on the Max of entries, since that is the only limit on purchases that the solver knows.
type search struct {
	ctx     context.Context
	problem allocate.Problem
	options allocate.Options
	offers  map[string]*Offer
	listed  usage

	seats      []allocate.StepValue // which a plan must match
	trialsLeft int
	stepsLeft  int64
	best       *trial
	isProved   bool
	err        error
}

// A trial is the best plan with a lower Max for some entries.
type trial struct {
	most  map[string]int
	plan  allocate.Result
	score allocate.Score
	// If the plan exceeds a limit, every purchase that does not is within one of the branches.
	// Trimmed is a guess: it keeps what fits of this purchase, and sends the rest elsewhere.
	branches []map[string]int
	trimmed  map[string]int
}

func (s *search) run(root *trial) {
	s.seats = root.score.Steps
	for t := root; t != nil && t.branches != nil; {
		t = s.try(t.trimmed)
	}
	seen := map[string]bool{}
	for open := []*trial{root}; len(open) > 0; {
		select {
		case <-s.options.Stop:
			s.isProved = false
			return
		default:
		}
		slices.SortStableFunc(open, func(a, b *trial) int { return b.score.Compare(a.score) })
		t := open[0]
		if open = open[1:]; !s.isBetter(t) {
			return
		}
		for _, most := range t.branches {
			if key := fmt.Sprintf("%#v", most); !seen[key] {
				seen[key] = true
				if next := s.try(most); next != nil && next.branches != nil {
					open = append(open, next)
				}
			}
		}
	}
}

func (s *search) isBetter(t *trial) bool { return s.best == nil || t.score.Compare(s.best.score) > 0 }

// try returns nil if the plan lacks seats.
func (s *search) try(most map[string]int) *trial {
	if s.trialsLeft--; s.trialsLeft < 0 || s.stepsLeft < 0 || s.err != nil {
		s.isProved = false
		return nil
	}
	p, t := s.problem, &trial{most: most}
	p.Steps, p.Catalog = max(1, cmp.Or(p.Steps, usualSteps)/trialsPerPlan), slices.Clone(p.Catalog)
	for i := range p.Catalog {
		if n, isLowered := most[p.Catalog[i].Name]; isLowered {
			p.Catalog[i].Max = &n
		}
	}
	if t.plan, s.err = s.solve(p); s.err != nil || len(t.plan.Shortages) > 0 {
		return nil
	}
	t.score, s.err = allocate.Evaluate(s.ctx, s.problem, t.plan.Assignments)
	_, movesTooMany := errors.AsType[*allocate.PlanError](s.err) // with less to buy, max_moves may allow more
	if s.isProved = s.isProved && t.plan.Undecided == nil && !movesTooMany; movesTooMany {
		s.err = nil
		return nil
	}
	if !t.plan.Complete || !slices.Equal(t.score.Steps, s.seats) {
		return nil
	}
	if s.divide(t); t.branches == nil && s.isBetter(t) {
		s.best = t
	}
	return t
}

// solve pays for no more steps than it gives, so that even the hardest problem gets the fewest trials.
func (s *search) solve(p allocate.Problem) (allocate.Result, error) {
	var meter *flow.Meter
	plan, err := allocate.Solve(flow.Watched(s.ctx, func(m *flow.Meter) { meter = cmp.Or(meter, m) }), p, s.options)
	if meter != nil {
		s.stepsLeft -= min(meter.Steps(), p.Steps)
	}
	return plan, err
}

// divide gives the limits to what a trial buys, the dearest first. Those that come up to the first that
// does not fit cannot all be bought, so each makes a branch in which there is one fewer of it.
func (s *search) divide(t *trial) {
	bought := slices.DeleteFunc(slices.Clone(t.plan.Bought), func(b allocate.Purchase) bool { return s.offers[b.Entry] == nil })
	slices.SortStableFunc(bought, func(a, b allocate.Purchase) int {
		return cmp.Compare(s.offers[b.Entry].Entry.Cost, s.offers[a.Entry].Entry.Cost)
	})
	used, kept, full := maps.Clone(s.listed), map[string]int{}, map[[2]string]bool{}
	isFull := func(l Limit) bool { return full[l.key()] }
	for i, purchase := range bought {
		offer, n := s.offers[purchase.Entry], len(purchase.Nodes)
		kept[purchase.Entry] = min(n, *cmp.Or(used.most(offer), &n))
		if used.add(offer, kept[purchase.Entry]); kept[purchase.Entry] == n {
			continue
		}
		for _, l := range offer.Limits {
			full[l.key()] = full[l.key()] || used.fit(l) == 0
		}
		if t.branches != nil {
			continue
		}
		for _, other := range bought[:i+1] {
			if slices.ContainsFunc(s.offers[other.Entry].Limits, isFull) {
				most := maps.Clone(t.most)
				most[other.Entry] = min(kept[other.Entry], len(other.Nodes)-1)
				t.branches = append(t.branches, most)
			}
		}
	}
	t.trimmed = maps.Clone(t.most)
	for name, offer := range s.offers {
		if slices.ContainsFunc(offer.Limits, isFull) {
			t.trimmed[name] = kept[name]
		}
	}
}
