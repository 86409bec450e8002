// Package engine finds the best plan for a problem that is stated in integers. It knows
// no name, label or condition: package allocate compiles those away, and turns the answer
// back into words.
//
// # Terms
//
//	class    free nodes that nothing tells apart; a plan gives each role some seats in each
//	offer    a class that a role can take, and the cost of a seat there
//	holder   a member that a role has already, and that no plan moves
//	home     a class where a role runs now, so that a seat there stays
//	tier     seats that matter equally; a unit is an atomic role or group, and has tiers of its own
//	score    the value of each tier and then each [Objective]; its elements are compared in order
//	gauge    the value of a term, or how far a [Rule] is from being obeyed, kept up to date move by move
//	tie      how a rule binds a role's seats to domains, so that they move in lots
//	step     the unit of work, which a meter counts; every budget is in steps
//
// problem.go has the types. classes.go and offers.go build them, tariff.go keeps offers as a few bits for
// each class, and favours.go lets more roles share them. tiers.go turns priorities into tiers.
// derive.go makes one problem from another.
//
// # How a plan is found
//
// There are three solvers, and a file's prefix says which it serves. [Solve], in solve.go, first shrinks a
// replan by making holders of the seats that are sure to stay (fixing.go). It then builds a flow network.
// If that can carry every rule and objective, which is the usual case, the flow is the answer:
//
//	flow_network.go     the network, in which like roles share their arcs; flow_tree.go is one role's part
//	flow_lazy.go        limits that are left out until a plan breaks them
//	flow_shortlist.go   offers that are left out until their prices call for them; flow_sweep.go finds those
//	flow_tiers.go       filling the tiers, and the cuts that prove a shortage
//	flow_objective.go   minimising one objective after another
//	flow_plan.go        reading the plan; flow_proof.go reads the prices that prove it
//
// Otherwise the network is a relaxation: no plan is better than its flow. A search closes the gap
// from both sides, on a plan that can be changed cheaply and taken back (state.go):
//
//	search.go              the driver; search_start.go has its first plans
//	search_presolve.go     taking away the offers that no valid plan can use
//	search_relaxation.go   bounds from the flow; search_counting.go adds those from counting domains
//	search_bestfit.go      placing a role greedily, along its ties
//	search_eject.go        ejection chains, which make room in a running fleet
//	search_anneal.go       local search, which finds good plans
//	search_polish.go       letting the flow improve all that no hard rule decides
//	search_branch.go       branch and bound, which proves
//
// No flow can see what fits on a node that seats share, so there [Pack] takes the place of Solve. It also takes
// whole nodes with a skew, a balance or a cost of keeping each in use. Each class is then one node.
// The state, gauges and tiers are those of the search; the bounds and moves are not:
//
//	pack.go             the driver, and the order of its phases
//	pack_transport.go   the exception: seats of one size under no rule are a flow
//	pack_room.go        the nodes' room, and the slots for those that are bought
//	pack_firstfit.go    placing a role along its ties; pack_greedy.go does so for a tier
//	pack_preempt.go     making room for a tier that is short
//	pack_repair.go      guided local search that relieves overfull nodes
//	pack_close.go       closing nodes and replacing dear ones; pack_drain.go does so in few moves
//	pack_patterns.go    column generation, by package lp; pack_adopt.go gives its bins to roles
//	pack_home.go        moving fewer running seats after a repacking
//	pack_hillclimb.go   the other objectives; pack_ruin.go has its largest move
//	pack_bounds.go      bounds, all in integers
//	pack_enumerate.go   trying every plan of a small problem, which proves
//	pack_shortages.go   the roles, rules and resources to blame for empty seats
//
// Last, reachable.go breaks ties in favour of a plan that a migration can reach.
//
// # Explanations and questions
//
//	explain.go   the shortages of a plan; cores.go finds the fewest roles and rules for each
//	trials.go    what-if questions, as repairs of one network; openings.go adds offers
//	replace.go   showing without a search that a plan can spare some nodes
//
// # Rules and objectives
//
// Each rule has a file rule_*.go, and each term of an objective a file term_*.go. rule.go has their
// interfaces, and says what a new one needs. A gauge counts members by domain with tally.go, and asks for
// moves of its own with tie.go.
package engine
