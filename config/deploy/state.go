package deploy

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/muster/muster/config"
	"github.com/muster/muster/internal/prose"
)

// A State is the wanted deployments of one stack, and how far each has come.
// Other methods record events; only [State.Advance] acts on them. The same calls
// always give the same work, whether or not the state was saved and loaded
// between them. It is safe for concurrent use.
type State struct {
	mu sync.Mutex
	facts
	agenda
}

// facts is all that is saved. The agenda is an index over it.
type facts struct {
	Stack     string  `json:"stack"`
	Epoch     int64   `json:"epoch"`  // counts the specs applied
	Serial    int64   `json:"serial"` // counts the work issued
	Suspended bool    `json:"suspended,omitempty"`
	Idle      bool    `json:"settled,omitempty"`
	Nodes     []*node `json:"deployments"`       // each after those it needs
	Retired   []*unit `json:"retired,omitempty"` // no longer wanted
}

// A node is a wanted deployment.
type node struct {
	definition
	Added bool    `json:"added,omitempty"` // by the current spec
	Units []*unit `json:"units"`           // in order of member

	progress `json:"-"`
}

// A unit is one deployment on one server.
type unit struct {
	place
	history
	Attempt *attempt `json:"attempt,omitempty"`
	// Done means that a wanted unit is as the spec asks, or that a retired one has
	// ended. Released means that it no longer holds up other removals either.
	Done     bool `json:"done,omitempty"`
	Released bool `json:"released,omitempty"`

	node    *node // nil once retired
	index   int   // in node.Units or Retired
	counted bool  // towards its node being done
	adopted bool  // a retired unit whose history a wanted one took over
}

type place struct {
	Deployment string `json:"deployment"`
	Member     string `json:"member,omitempty"`
	Server     string `json:"server"`
}

// A site is a place as the server sees it, which knows nothing of members.
type site struct{ deployment, server string }

func (p place) site() site { return site{p.Deployment, p.Server} }

type history struct {
	revision *revision // the last one tried; nil if the server has heard nothing
	Revision int       `json:"revision,omitempty"` // its number, only in a saved state

	Action  Action `json:"action,omitempty"` // the last one begun
	Created bool   `json:"created,omitempty"`
	Applied string `json:"applied,omitempty"` // a digest; empty while an apply is unfinished
	Power   power  `json:"power,omitempty"`

	// Outputs feed other deployments. Later has what other actions than create and
	// update have sent since, which must not make dependants run again.
	Outputs map[string]config.Value `json:"outputs,omitempty"`
	Later   map[string]config.Value `json:"later_outputs,omitempty"`

	// After is what the unit needed in the spec of Epoch, the last that reached it.
	// Leaving is what it needed before, and may use until it is up to date.
	Epoch   int64    `json:"epoch,omitempty"`
	After   []string `json:"after,omitempty"`
	Leaving []string `json:"leaving,omitempty"`

	Failure *failure `json:"failure,omitempty"`
}

type power string

const (
	awake     power = ""
	uncertain power = "uncertain" // a suspend or resume began, and has not succeeded
	asleep    power = "suspended"
)

// An attempt is work that has not been answered.
type attempt struct {
	ID       string    `json:"id"`
	Digest   string    `json:"digest,omitempty"`
	Number   int       `json:"number"`
	Epoch    int64     `json:"epoch"`
	Issued   time.Time `json:"issued"`
	Deadline time.Time `json:"deadline"`
	Started  bool      `json:"started,omitempty"`
}

type failure struct {
	Cause    Cause  `json:"cause"`
	Reason   string `json:"reason"`
	Digest   string `json:"digest,omitempty"`
	Attempts int    `json:"attempts,omitempty"`
	Started  bool   `json:"started,omitempty"`
}

func (u *unit) failedWith(cause Cause) bool { return u.Failure != nil && u.Failure.Cause == cause }

func (p place) compare(other place) int {
	return cmp.Or(cmp.Compare(p.Deployment, other.Deployment), cmp.Compare(p.Member, other.Member), cmp.Compare(p.Server, other.Server))
}

func (p place) label() string {
	if p.Member == "" || p.Member == p.Server {
		return prose.Name(p.Deployment) + " on " + prose.Name(p.Server)
	}
	return fmt.Sprintf("%s[%s] on %s", prose.Name(p.Deployment), prose.Name(p.Member), prose.Name(p.Server))
}

// New returns a state in which nothing is deployed. Work IDs derive from the
// stack's ID, and agents skip an ID that they have seen, so never give two states
// the same one. Heat's form is "name/UUID".
func New(stack string) *State {
	s := &State{facts: facts{Stack: stack, Idle: true}}
	s.reindex()
	return s
}

// Apply makes spec the wanted deployments, at any time. Work that is out is
// awaited, what is unchanged does not run again, and what is no longer wanted is
// removed. The error is that of [Order], and leaves the state as it was.
func (s *State) Apply(spec Spec) error {
	c := check(spec)
	if err := c.Err(); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	same := func(n *node, d definition) bool { return slices.Equal(encode(n.definition), encode(d)) }
	if spec.Suspended == s.Suspended && slices.EqualFunc(s.Nodes, c.plan, same) {
		return nil
	}
	old := map[place]*unit{}
	for _, n := range s.Nodes {
		for _, u := range n.Units {
			old[u.place], u.Done = u, false
		}
	}
	nodes := make([]*node, len(c.plan))
	for i, d := range c.plan {
		nodes[i] = &node{definition: d, Added: s.byName[d.Name] == nil}
		for _, member := range slices.Sorted(maps.Keys(d.Members)) {
			at := place{d.Name, member, d.Members[member]}
			u := old[at]
			if u == nil {
				u = &unit{place: at}
			}
			delete(old, at)
			nodes[i].Units = append(nodes[i].Units, u)
		}
	}
	s.Retired = slices.DeleteFunc(s.Retired, func(u *unit) bool { return u.Released })
	for _, u := range old {
		if u.Epoch > 0 {
			s.retire(u)
		}
	}
	s.Nodes, s.Suspended = nodes, spec.Suspended
	s.Epoch++
	s.restart()
	return nil
}

// ServerGone records that servers no longer exist. Their removals end at once as
// [NotRun]. What is still wanted on them fails with [Gone], until a spec moves it
// or [State.Retry] creates it anew.
func (s *State) ServerGone(servers ...string) {
	gone := map[string]bool{}
	for _, server := range servers {
		gone[server] = true
	}
	s.amend(func(u *unit) bool {
		if !gone[u.Server] || u.failedWith(Gone) || u.node == nil && u.Done {
			return false
		}
		u.Failure = &failure{Cause: Gone, Reason: "the server is gone", Started: u.Attempt != nil && u.Attempt.Started}
		u.history = history{Action: u.Action, Epoch: u.Epoch, After: u.After, Failure: u.Failure}
		u.Attempt, u.Done = nil, u.node == nil
		return true
	})
}

// Retry lets whatever has failed in a deployment be tried again, with all of its
// retries. It reports whether anything had.
func (s *State) Retry(deployment string) bool {
	return s.amend(func(u *unit) bool {
		if u.Deployment != deployment || u.Failure == nil || u.node == nil && u.Done {
			return false
		}
		u.Failure = nil
		return true
	})
}

// Abandon gives up the failed removals of a deployment. They end as [NotRun],
// and the removals behind them go ahead. It reports whether there were any.
func (s *State) Abandon(deployment string) bool {
	return s.amend(func(u *unit) bool {
		if u.Deployment != deployment || u.node != nil || u.Done || u.Failure == nil || u.Action != Delete {
			return false
		}
		u.abandon("abandoned after it failed: " + u.Failure.Reason)
		return true
	})
}

func (u *unit) abandon(reason string) {
	u.Done, u.revision = true, nil
	u.Failure = &failure{Cause: Abandoned, Reason: reason, Started: u.Failure != nil && u.Failure.Started}
}

func (s *State) amend(change func(*unit) bool) (changed bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for u := range s.units {
		changed = change(u) || changed
	}
	if changed {
		s.restart()
	}
	return changed
}

func (s *State) restart() {
	s.Idle = false
	s.reindex()
}

// units yields the wanted units in order, and then the retired ones.
func (f *facts) units(yield func(*unit) bool) {
	for _, n := range f.Nodes {
		for _, u := range n.Units {
			if !yield(u) {
				return
			}
		}
	}
	for _, u := range f.Retired {
		if !yield(u) {
			return
		}
	}
}

// String names the stack, and hides the rest, which may hold secrets.
func (s *State) String() string { return "deployments of " + prose.Name(s.Stack) }

// Format prints [State.String] for every verb.
func (s *State) Format(out fmt.State, _ rune) { fmt.Fprint(out, s.String()) }
