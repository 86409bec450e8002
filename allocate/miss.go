package allocate

import (
	"slices"
	"strings"

	"github.com/muster/muster/internal/prose"
	"github.com/muster/muster/profile"
)

// A Miss is everything about one node that keeps it out of one role, whatever
// the rest of the plan.
type Miss struct {
	_ [0]func()

	Node string
	// Unavailable and Reason are the node's.
	Unavailable bool
	Reason      string
	// Holds is the other role or profile that an available node holds.
	Holds string
	// Mismatches are the conditions that it fails, with what it has instead. They
	// include being a candidate for the role's profile, and the labels to spread by.
	Mismatches []profile.Mismatch
	// Refusal is that of the role's judge.
	Refusal string
}

// String returns a sentence such as "k5 has memory 32GiB, needs at least 64GiB".
func (m Miss) String() string { return prose.Name(m.Node) + " " + m.Summary() }

// Summary is the sentence of [Miss.String] without the node's name. It is the same
// for nodes that miss in the same way.
func (m Miss) Summary() string {
	var causes []string
	if m.Unavailable {
		causes = append(causes, isUnavailable(m.Reason))
	} else if m.Holds != "" {
		causes = append(causes, "holds "+prose.Name(m.Holds))
	}
	for _, mismatch := range m.Mismatches {
		causes = append(causes, mismatch.String())
	}
	if m.Refusal != "" {
		causes = append(causes, "is refused: "+prose.Line(m.Refusal))
	}
	if m.fits() && causes != nil {
		return "fits, but " + causes[0]
	}
	return strings.Join(causes, "; ")
}

func (m Miss) fits() bool { return len(m.Mismatches) == 0 && m.Refusal == "" }

// tests lists every condition of a role, those that its other fields imply too.
func (r *role) tests() []profile.Condition {
	tests := slices.Clone(r.needs)
	for _, spread := range r.Spread {
		tests = append(tests, profile.HasLabel(spread.By).From("its spread limit"))
	}
	return tests
}

// miss needs the role's tests.
func (m *model) miss(r *role, tests []profile.Condition, i int32) Miss {
	node := &m.nodes[i]
	miss := Miss{Node: node.Name, Unavailable: node.Unavailable}
	switch state := m.holds[i]; {
	case state == unavailable:
		miss.Reason = node.Reason
	case state == leftAlone:
		miss.Holds = held(node)
	case state >= 0:
		miss.Holds = m.roles[state].Name
	}
	if r.wouldHold(node) {
		tests = tests[len(r.needs)-len(r.Require):] // it need not be a candidate
	}
	if miss.Mismatches = profile.Mismatches(tests, m.machine(node)); miss.Mismatches == nil && r.Judge != nil {
		miss.Refusal = r.Judge(*node).Refusal
	}
	return miss
}

// wouldHold reports whether a node claims the role, available or not.
func (r *role) wouldHold(node *Node) bool {
	if node.Role != "" {
		return node.Role == r.Name
	}
	return r.Profile != "" && held(node) == r.Profile
}
