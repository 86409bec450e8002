package allocate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/muster/muster/allocate/internal/engine"
	"github.com/muster/muster/internal/prose"
)

// A Shortage is a group of roles that no valid plan can give all that they need. The groups
// of a result share no role.
//
// Most can be checked by counting: each node that could take one of the roles is either among
// Nodes, or in one of that role's Domains. In a problem that needs no search and has no atomic
// role, Need less Have, summed over the shortages, is the number of empty seats.
//
// One with Obstacles was proved by a search instead, and has no Nodes or Domains. The roles
// have enough nodes, but not under those rules.
type Shortage struct {
	// Roles is in order of name.
	Roles []string
	// Need is the sum of the roles' counts, and Have the most of that they can get together.
	Need, Have int
	// Nodes includes the roles' holders, and is in order of name.
	Nodes []string
	// Domains are the spread limits that keep further nodes out.
	Domains []Domain
	// Obstacles leaves out each rule that the search could show to play no part.
	Obstacles []Obstacle
	// Tally, if set, is the count by which those rules are too much.
	Tally *Tally
	// Lack, if set, is the resource that runs out. The shortage then has an obstacle of kind [RoomRule].
	Lack *Lack `json:",omitzero"`
	// Staying reports that the shortage is true of the plans in which the running seats that must
	// stay do. It takes those for holders. Repack reports that moving them would fill more of its seats.
	Staying, Repack bool
}

// A Tally says that the roles of a shortage need more of something than the domains of a key have.
type Tally struct {
	// Of is what is counted: [SpreadRule] for the seats that a limit allows, [ApartRule] for domains of
	// a role's own, and [TogetherRule] for sets of Size nodes that each lie in one domain.
	Of         RuleKind
	By         string
	Size       int
	Need, Have int
	// Domains counts those that have any of it.
	Domains int
}

// String returns a phrase such as "that takes 9 racks, and 8 are to be had".
func (t Tally) String() string {
	by := prose.Name(t.By)
	switch t.Of {
	case ApartRule:
		return fmt.Sprintf("that takes %s, and %d %s to be had", prose.Count(t.Need, by), t.Have, prose.Agree(t.Have, "is", "are"))
	case TogetherRule:
		return fmt.Sprintf("that takes %s of %d nodes, each in one %s, and there is room for %d", prose.Count(t.Need, "set"), t.Size, by, t.Have)
	}
	return fmt.Sprintf("that takes %s, and %s %s room for %d",
		prose.Count(t.Need, "more seat"), prose.Count(t.Domains, by), prose.Agree(t.Domains, "has", "have"), t.Have)
}

// An Obstacle is a rule that stands in the way of a complete plan.
type Obstacle struct {
	// Rule is its kind.
	Rule RuleKind
	// Of is the role or group that has the rule, and By its key. Both are empty for [MovesRule] and [RoomRule].
	Of, By string
	// Limit is the rule's number: the most in a domain, the new nodes that must be in one, the
	// size of a block, or the most moves.
	Limit int
	// The rest is for [TogetherRule] and [BlocksRule]. Room is the most free nodes that any one
	// domain has. Domains are those that have Limit, or if none does, those that have Room.
	Room    int
	Domains []string
	// Held are the domains that holders tie the rule to.
	Held []string
}

// A RuleKind is one of the constants below. More may be added.
type RuleKind string

// The kinds of rule.
const (
	SpreadRule   RuleKind = "spread"    // a [Spread]
	TogetherRule RuleKind = "together"  // a [Together] without a size
	BlocksRule   RuleKind = "blocks"    // a [Together] with a size
	ApartRule    RuleKind = "apart"     // [Group.Apart]
	SkewRule     RuleKind = "skew"      // a [Spread] with a skew
	RoomRule     RuleKind = "room"      // the room on the nodes that qualify
	MovesRule    RuleKind = "max-moves" // [Problem.MaxMoves]
)

// String returns a sentence such as "train needs 16 nodes under one leaf, and the most that any
// has free is 12 (l3 and l7)".
func (o Obstacle) String() string {
	switch o.Rule {
	case SpreadRule:
		return o.describeSpread()
	case TogetherRule, BlocksRule:
		return o.describeTogether(o.Of)
	case ApartRule:
		return o.describeApart()
	case MovesRule:
		return o.describeMoves()
	case SkewRule:
		return fmt.Sprintf("%s allows no %s more than %d above the emptiest", prose.Name(o.Of), prose.Name(o.By), o.Limit)
	case RoomRule:
		return "the nodes that qualify have no room for more"
	}
	return fmt.Sprintf("%s has a rule %s", prose.Name(o.Of), prose.Name(string(o.Rule)))
}

// String returns a sentence such as "compute and control together need 2 nodes
// but share only 1: n1".
func (s Shortage) String() string {
	switch {
	case s.Repack:
		return s.describe() + "; moving running seats would help"
	case s.Staying:
		return s.describe() + "; running seats stay where they are"
	}
	return s.describe()
}

func (s Shortage) describe() string {
	if slices.ContainsFunc(s.Obstacles, func(o Obstacle) bool { return o.Rule == RoomRule }) {
		return s.describeSeats()
	}
	if o := s.Obstacles; len(o) == 1 && len(s.Roles) == 1 && o[0].Rule == TogetherRule && o[0].Of == s.Roles[0] && o[0].Room < o[0].Limit {
		return o[0].String() // which says it all
	}
	text := fmt.Sprintf("%s %s %s but ", prose.Names(s.Roles), prose.Agree(len(s.Roles), "needs", "together need"), prose.Count(s.Need, "node"))
	switch {
	case s.Have == 0:
		text += "can have none"
	case len(s.Obstacles) > 0 && len(s.Roles) == 2:
		text += fmt.Sprintf("do not both fit, and can have at most %d", s.Have)
	case len(s.Obstacles) > 0:
		text += fmt.Sprintf("can have at most %d", s.Have)
	default:
		text += fmt.Sprintf("%s only %d", prose.Agree(len(s.Roles), "can have", "share"), s.Have)
	}
	var parts []string
	if len(s.Nodes) > 0 {
		parts = append(parts, prose.Names(s.Nodes))
	}
	parts = append(parts, describeDomains(s.Domains, len(parts) > 0)...)
	// The obstacle of one set says the same.
	if s.Tally != nil && (s.Tally.Of != TogetherRule || s.Tally.Need > 1) {
		parts = append(parts, s.Tally.String())
	}
	parts = append(parts, describeObstacles(s.Obstacles)...)
	if len(parts) == 0 {
		return text
	}
	return text + ": " + strings.Join(cutShort(parts), "; ")
}

// describeObstacles gives one phrase to gangs that want the same.
func describeObstacles(obstacles []Obstacle) (phrases []string) {
	owners := map[string][]string{}
	likeness := func(o Obstacle) string {
		return fmt.Sprintf("%q %q %d %d %q", o.Rule, o.By, o.Limit, o.Room, o.Domains)
	}
	for _, o := range obstacles {
		if o.Room > 0 && o.Held == nil {
			owners[likeness(o)] = append(owners[likeness(o)], o.Of)
		}
	}
	for _, o := range obstacles {
		if o.Room == 0 || o.Held != nil {
			phrases = append(phrases, o.String())
		} else if alike := owners[likeness(o)]; alike[0] == o.Of {
			phrases = append(phrases, o.describeTogether(alike...))
		}
	}
	return phrases
}

func cutShort(parts []string) []string {
	if len(parts) <= prose.Shown+1 {
		return parts
	}
	return append(parts[:prose.Shown], fmt.Sprintf("and %d more limits", len(parts)-prose.Shown))
}

// shortages puts into names those of a problem, which a question may have changed. Holds has the
// role of each of its holders, and is free for the nodes of its classes.
func (c *compiled) shortages(found engine.Shortages, p *engine.Problem, holds []int32) []Shortage {
	if found.Staying != nil {
		p, holds = found.Holding, c.holding(holds, found.Staying)
	}
	var list []Shortage
	for cuts := found.Cuts; len(cuts) > 0; {
		disjoint := c.leadingDisjoint(cuts)
		list, cuts = append(list, c.countedShortages(cuts[:disjoint], holds)...), cuts[disjoint:]
	}
	for _, core := range found.Cores {
		list = append(list, c.searchedShortage(core, p))
	}
	for i := 0; i < len(list) && found.Staying != nil; i++ {
		list[i].Staying, list[i].Repack = true, slices.ContainsFunc(list[i].Roles, func(name string) bool { return found.GainsByRepack[c.named[name].index] })
	}
	slices.SortFunc(list, func(a, b Shortage) int { return cmp.Compare(a.Roles[0], b.Roles[0]) })
	return list
}

// holding makes holders of the nodes that a plan gives some seats.
func (c *compiled) holding(holds []int32, seats engine.Plan) []int32 {
	holds = slices.Clone(holds)
	for r, allocations := range seats {
		for _, a := range allocations {
			for _, i := range c.classes.Members(a.Class) {
				if a.Seats > 0 && holds[i] == free {
					holds[i], a.Seats = int32(r), a.Seats-1
				}
			}
		}
	}
	return holds
}

func (c *compiled) searchedShortage(core engine.Core, p *engine.Problem) Shortage {
	s := c.shortageOf(core.Roles)
	s.Have = int(core.Have)
	for _, r := range core.Roles {
		s.Have += int(min(p.Roles[r].Held, p.Roles[r].Count))
	}
	for _, scope := range core.Scopes {
		if scope == nil {
			s.Obstacles = append(s.Obstacles, Obstacle{Rule: MovesRule, Limit: *c.MaxMoves})
			continue
		}
		rule := c.rules[scope.Origin]
		s.Obstacles = append(s.Obstacles, rule.obstacle(c, rule.of, p, scope))
	}
	if count := core.Count; count != nil {
		of := map[engine.CountUnit]RuleKind{engine.SeatUnit: SpreadRule, engine.DomainUnit: ApartRule, engine.PieceUnit: TogetherRule}[count.Unit]
		s.Tally = &Tally{Of: of, By: c.keys[count.Key].name, Size: int(count.Size), Need: int(count.Need), Have: int(count.Have), Domains: count.Domains}
	}
	return s
}

func (c *compiled) shortageOf(roles []int32) (s Shortage) {
	for _, r := range roles {
		s.Roles, s.Need = append(s.Roles, c.roles[r].Name), s.Need+c.roles[r].Count
	}
	slices.Sort(s.Roles)
	return s
}

// leadingDisjoint counts the first cuts that share no class. Only those of a search can.
func (c *compiled) leadingDisjoint(cuts []engine.Cut) int {
	seen := make([]bool, len(c.Size))
	for at, cut := range cuts {
		for _, class := range cut.Classes {
			if seen[class] {
				return at
			}
			seen[class] = true
		}
	}
	return len(cuts)
}

// countedShortages needs cuts that share no class, so that one pass lists the nodes of all.
func (c *compiled) countedShortages(cuts []engine.Cut, holds []int32) []Shortage {
	list := make([]Shortage, len(cuts))
	ofRole, ofNode := make([]*Shortage, len(c.roles)), make([]int32, len(c.Nodes)) // in list, plus one
	for at, cut := range cuts {
		s := &list[at]
		*s = c.shortageOf(cut.Roles)
		nodes := 0
		for _, r := range cut.Roles {
			ofRole[r], nodes = s, nodes+len(c.roles[r].holders)
		}
		for _, class := range cut.Classes {
			for _, i := range c.classes.Members(class) {
				ofNode[i] = int32(at + 1)
			}
			nodes += int(c.Size[class])
		}
		s.Nodes = slices.Grow(s.Nodes, nodes)
		for _, l := range cut.Limits {
			key := c.keys[l.Key]
			s.Domains = append(s.Domains, Domain{Role: c.roles[l.Role].Name, By: key.name, Value: key.names[l.Domain], Room: int(l.Room), Nodes: int(l.Nodes)})
			s.Have += int(l.Room)
		}
		slices.SortFunc(s.Domains, func(a, b Domain) int {
			return cmp.Or(cmp.Compare(a.Role, b.Role), cmp.Compare(a.By, b.By), cmp.Compare(a.Value, b.Value))
		})
	}
	for _, i := range c.byName {
		var s *Shortage
		if state := holds[i]; state >= 0 {
			s = ofRole[state]
		} else if state == free && ofNode[i] > 0 {
			s = &list[ofNode[i]-1]
		}
		if s != nil {
			s.Nodes, s.Have = append(s.Nodes, c.nodeNames[i]), s.Have+1
		}
	}
	for at := range list {
		if len(list[at].Nodes) == 0 {
			list[at].Nodes = nil
		}
	}
	return list
}
