package allocate

import (
	"github.com/muster/muster/config/source"
	"github.com/muster/muster/profile"
	"github.com/muster/muster/traits"
)

// A Problem is a fleet and the roles to place on it. The order of nodes and of
// roles has no effect on any result.
type Problem struct {
	_ [0]func()

	Nodes []Node
	Roles []Role
	// Limits bounds the problem by its fields Nodes, Roles, Count and Pairs. A reader
	// copies them from its files.
	Limits source.Limits
}

// A Node is one machine. It takes at most one role.
type Node struct {
	_ [0]func()

	// Name is required, and unique among the nodes.
	Name string

	Traits     traits.Set
	Properties profile.Properties
	Devices    profile.Devices
	// Labels with a [ProfileLabel] make the node a holder of that profile, which takes
	// no other role. Leave that label out if it means something else in your fleet.
	Labels profile.Labels

	// Cost is the price of using the node, at most 2^31 in size.
	Cost int64
	// Role is the role that the node holds now. A holder is never moved. It counts
	// towards its role and that role's spread limits even if it no longer
	// qualifies, and is left alone if the problem does not list the role.
	Role string
	// Previous is the node's role in the last plan, which it keeps if it can.
	Previous string

	// Unavailable takes the node out of the plan, even if it holds a role.
	Unavailable bool
	// Reason says why the node is unavailable, for explanations to repeat.
	Reason string

	// Source is where the node was read, for errors and warnings to point at.
	Source source.Position
}

// Machine returns the parts of the node that conditions test.
func (n *Node) Machine() profile.Machine {
	return profile.Machine{Traits: n.Traits, Properties: n.Properties, Labels: n.Labels, Devices: n.Devices}
}

// ProfileLabel is the label that says which profile a node holds. See [Role.Profile].
const ProfileLabel = "profile"

// A Role is a job that needs a number of nodes, its seats.
type Role struct {
	_ [0]func()

	// Name is required, and unique among the roles.
	Name string
	// Count is how many nodes the role needs, holders included.
	Count int
	// Priority decides who goes short. A higher one is served first.
	Priority int64
	// Atomic gives the role all of its seats, or no new node at all.
	Atomic bool

	// Require lists what a node must meet to take the role.
	Require []profile.Condition
	// Profile follows TripleO's convention. If it is X, a node labelled profile=X
	// holds the role, and a node without a profile can take the role only if its
	// label X_profile is 1 or true. Roles that share a profile share its holders,
	// by priority and then by name.
	Profile string
	// Prefer makes some nodes cheaper for this role.
	Prefer []Preference
	// Spread limits how many of the role's nodes may share a rack, a zone and so
	// on. The keys must nest among the nodes that the role could take.
	Spread []Spread
	// Judge, if set, adds the caller's own eligibility and cost. It is asked only
	// about nodes that meet the rest of the role, perhaps more than once, and must
	// always give a node the same verdict.
	Judge func(Node) Judgment

	// Source is where the role was read, for errors and warnings to point at.
	Source source.Position
}

// A Preference lowers the cost of a node that meets all of its conditions.
type Preference struct {
	_ [0]func()

	When []profile.Condition
	// Weight is at most 2^31 in size. A negative one raises the cost.
	Weight int64
}

// A Spread allows a role at most Max nodes, holders included, in each domain:
// each value of the label By. A node without that label cannot take the role.
type Spread struct {
	_ [0]func()

	By  string
	Max int
}

// A Judgment is the answer of a [Role.Judge]. The zero Judgment accepts the node
// at no extra cost.
type Judgment struct {
	_ [0]func()

	// Refusal, if not empty, says why the node cannot take the role.
	Refusal string
	// Cost is added to the node's own, and is at most 2^31 in size.
	Cost int64
}
