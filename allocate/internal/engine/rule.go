package engine

import (
	"slices"

	"github.com/muster/muster/allocate/internal/flow"
)

// A Rule is something that every plan must obey. The methods of measure are enough for the
// search to enforce it. The others make the search faster, or needless, and have defaults.
//
// A new rule needs a type with gauge, branch and changed. Its gauge may [enlist] itself as a limiter or a
// blamer, or add a [tie], which lets the searches avoid breaking it. On shared nodes that gives valid plans,
// a case in [residue.mostUnder] gives a bound, and one in [residue.coreOfGroup] a shortage by counting. For a flow
// to enforce it without a search, it needs claim and carriedBy, and [Problem.outgrowsFlows] must let it pass.
// docs/contributing.md lists the places outside the engine.
//
// A rule must either embed a [Scope] or be a forcingRule, since the search takes all else to
// treat like roles and like domains alike.
type Rule interface {
	measure
	// carriedBy reports whether every flow in a network obeys the rule.
	carriedBy(*network) bool
	// presolve takes away offers and seats that no valid plan can use.
	presolve(*presolver)
	// count tells search_counting.go what the rule's roles need of the domains.
	count(*counter)
	// piece returns how many new seats must lie in one domain, for a role that is owed so many, or 0.
	piece(owed int32) int32
	// likeness is the same for rules that treat their roles alike and branch only on offers, or "".
	likeness() string
}

// A forcingRule is one that the empty plan can break. Every other rule still holds when whole
// tiers are emptied.
type forcingRule interface {
	Rule
	// force sets the lower bounds that every valid plan meets.
	force(*network)
	// refutes reports whether no flow within a network's bounds obeys the rule. It may move the flow.
	refutes(*network) bool
}

// An Objective is a sum of terms, to be made as small as it can be.
type Objective []Term

// A Term is one part of an objective.
type Term interface {
	measure
	// price adds the term to the costs of a flow, which may be nil, if the network can express it.
	price(*network, *flow.Costs) (carried bool)
	// lowerBound is for a term that it cannot. No plan within the network's bounds goes below it.
	lowerBound(*network) int64
	// unit is how much moving one seat typically changes the term.
	unit(*state) float64
}

// A measure is what rules and terms have in common. It must be comparable.
type measure interface {
	// roles returns those whose new seats it depends on, in rising order.
	roles(*Problem) []int32
	// scope is nil unless it counts members by domain.
	scope() *Scope
	// gauge returns one for a state that has no new seat yet, and what it reads there.
	gauge(*state) (gauge, int64)
	// branch is called when the brancher's plan breaks the rule, or has more of the term than its
	// lower bound. It returns choices that each exclude that plan, and that together lose no valid one.
	branch(*brancher) []choice
	// changed returns it as it is in a changed problem, or nil if it no longer matters there.
	changed(*changing) measure

	// claim asks the network for the arcs that it needs.
	claim(*claims)
	// confines reports whether it gets no worse while its roles keep to the domains that they have.
	confines() bool
}

// A gauge follows a plan as it changes. That of a rule reads how far the plan is from
// obeying it, roughly in seats, and zero exactly if it does. That of a term reads its value.
type gauge interface {
	// shift takes note that a role has gained or lost seats in a class, and returns the
	// change in the reading.
	shift(role, class, by int32) int64
}

// defaults has the methods that a rule or a term may do without.
type defaults struct{}

func (defaults) carriedBy(*network) bool   { return false }
func (defaults) presolve(*presolver)       {}
func (defaults) count(*counter)            {}
func (defaults) piece(int32) int32         { return 0 }
func (defaults) likeness() string          { return "" }
func (defaults) unit(*state) float64       { return 1 }
func (defaults) claim(*claims)             {}
func (defaults) confines() bool            { return false }
func (defaults) lowerBound(*network) int64 { return 0 }

// unscoped is for what counts no domains, and depends on all roles unless it says otherwise.
type unscoped struct{ defaults }

func (unscoped) scope() *Scope            { return nil }
func (unscoped) roles(p *Problem) []int32 { return p.AllRoles() }

// neverBranched is for what every network can express, or what no network is ever asked to.
type neverBranched struct{}

func (neverBranched) branch(*brancher) []choice { return nil }

// A Scope is the members that a rule or a term counts, and the key that it counts them by.
type Scope struct {
	defaults
	// Roles is in rising order.
	Roles []int32
	Key   int32
	// Held counts their holders in each domain that has any.
	Held map[int32]int32
	// Origin is for the caller, to know a rule again in a [Core].
	Origin int32
}

func (s *Scope) scope() *Scope { return s }

func (s *Scope) roles(*Problem) []int32 { return s.Roles }

// everything returns the rules and terms of a problem that are of some type.
func everything[T any](p *Problem) (list []T) {
	for _, rule := range p.Rules {
		if it, ok := rule.(T); ok {
			list = append(list, it)
		}
	}
	for _, objective := range p.Objectives {
		for _, term := range objective {
			if it, ok := term.(T); ok {
				list = append(list, it)
			}
		}
	}
	return list
}

// scoped returns the rules and terms that count members by domain.
func (p *Problem) scoped() []measure {
	return slices.DeleteFunc(everything[measure](p), func(m measure) bool { return m.scope() == nil })
}

// isForced reports whether a rule can force a plan to give a role seats.
func (p *Problem) isForced() bool {
	return slices.ContainsFunc(p.Rules, func(rule Rule) bool { _, forces := rule.(forcingRule); return forces })
}

// notInFlows is for the rules and terms that only a problem with [Sharing] has.
type notInFlows struct{ neverBranched }

func (notInFlows) price(*network, *flow.Costs) bool { return false }

func (notInFlows) changed(*changing) measure { return nil }
