package migrate_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/migrate"
	"github.com/muster/muster/allocate/planfile"
	"github.com/muster/muster/config/source"
	"github.com/muster/muster/internal/testkit/testrapid"
	"github.com/muster/muster/internal/testkit/testslow"
	"github.com/muster/muster/profile"
)

func TestMain(m *testing.M) { testrapid.Run(m, testslow.Cases(40, 2000)) }

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func must(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func read(t failer, text string) allocate.Problem {
	t.Helper()
	p, _, err := planfile.ReadProblem(source.File{Name: "fleet.yaml", Data: []byte(text)})
	must(t, err)
	return p
}

func describe(p allocate.Problem, to []allocate.Assignment) string {
	text, _ := planfile.FormatProblem(p)
	return fmt.Sprintf("%s\nto %v", text, to)
}

// seats reads "db@a db@b".
func seats(text string) (list []migrate.Seat) {
	for field := range strings.FieldsSeq(text) {
		role, node, _ := strings.Cut(field, "@")
		list = append(list, migrate.Seat{Role: role, Node: node})
	}
	return list
}

func planOf(list []migrate.Seat) (plan []allocate.Assignment) {
	byRole := map[string][]string{}
	for _, seat := range list {
		byRole[seat.Role] = append(byRole[seat.Role], seat.Node)
	}
	for _, role := range slices.Sorted(maps.Keys(byRole)) {
		plan = append(plan, allocate.Assignment{Role: role, Nodes: byRole[role]})
	}
	return plan
}

// brief writes waves as "+db@b | -db@a".
func brief(waves []migrate.Wave) string {
	var all []string
	for _, wave := range waves {
		var steps []string
		for _, seat := range wave.Start {
			steps = append(steps, "+"+seat.Role+"@"+seat.Node)
		}
		for _, seat := range wave.Stop {
			steps = append(steps, "-"+seat.Role+"@"+seat.Node)
		}
		all = append(all, strings.Join(steps, " "))
	}
	return strings.Join(all, " | ")
}

// after returns a copy of a fleet once some steps are done.
func after(p allocate.Problem, wave migrate.Wave) allocate.Problem {
	p.Nodes = slices.Clone(p.Nodes)
	index := map[string]int{}
	for i := range p.Nodes {
		node := &p.Nodes[i]
		running := map[string]int{}
		maps.Copy(running, node.RunningSeats())
		node.Running, node.Previous, index[node.Name] = running, "", i
	}
	for _, seat := range wave.Start {
		p.Nodes[index[seat.Node]].Running[seat.Role]++
	}
	for _, seat := range wave.Stop {
		p.Nodes[index[seat.Node]].Running[seat.Role]--
	}
	return p
}

func cpus(n int) profile.Properties {
	return profile.NewProperties(map[string]profile.Value{"cpus": profile.Number(int64(n))})
}

func cpusOf(p profile.Properties) int {
	n, _ := p.Get("cpus").Int()
	return int(n)
}

// random spreads its choices evenly, where rapid's own favour the ends of a range and so make few tight fleets.
func random(t *rapid.T) *rand.Rand {
	return rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), rapid.Uint64().Draw(t, "stream")))
}

func perhaps(rng *rand.Rand, below int) *int {
	if rng.IntN(4) > 0 {
		return nil
	}
	return new(rng.IntN(below))
}

// smallMigration has few nodes that are nearly full, and a valid plan that has little to do with what runs.
func smallMigration(rng *rand.Rand) (allocate.Problem, []allocate.Assignment) {
	var p allocate.Problem
	for i := range 2 + rng.IntN(3) {
		node := allocate.Node{
			Name: fmt.Sprint("n", i), Capacity: cpus(2 + rng.IntN(3)), Running: map[string]int{}, Held: map[string]int{},
			Labels: profile.NewLabels(map[string]string{"rack": fmt.Sprint(rng.IntN(3))}),
		}
		p.Nodes = append(p.Nodes, node)
	}
	for _, name := range []string{"x", "y", "z"}[:2+rng.IntN(2)] {
		role := allocate.Role{Name: name, Count: 1 + rng.IntN(2), MaxDown: perhaps(rng, 2), MaxSurge: perhaps(rng, 3)}
		if size := rng.IntN(6); size > 0 {
			role.Uses = cpus(1 + size/2)
		}
		if rng.IntN(4) == 0 {
			role.Tolerates = []string{"gpu"}
		}
		p.Roles = append(p.Roles, role)
	}
	if rng.IntN(2) == 0 {
		g := allocate.Group{Name: "pair", Roles: []string{"x", "y"}, MaxDown: perhaps(rng, 2)}
		g.Apart = [][]string{nil, nil, {"node"}, {"rack"}}[rng.IntN(4)]
		p.Groups = append(p.Groups, g)
	}
	scatter := func(up naiveFleet) naiveFleet {
		for _, r := range rng.Perm(len(p.Roles)) {
			for try := 0; try < 12 && up.members(p.Roles[r].Name) < p.Roles[r].Count; try++ {
				if seat := (migrate.Seat{Role: p.Roles[r].Name, Node: p.Nodes[rng.IntN(len(p.Nodes))].Name}); up.hasPlaceFor(p, seat) {
					up = append(up, seat)
				}
			}
		}
		return up
	}
	var held naiveFleet
	for _, seat := range scatter(nil) {
		if node := nodeOf(p, seat.Node); rng.IntN(10) == 0 {
			node.Held[seat.Role]++
			held = append(held, seat)
		} else {
			node.Running[seat.Role]++
		}
	}
	switch node := &p.Nodes[0]; rng.IntN(8) {
	case 0:
		node.Drain = true
	case 1:
		node.Taints = []string{"gpu"}
	case 2:
		if len(node.Held) == 0 {
			node.Running["retired"] = 1
		}
	case 3:
		p.Roles[0].Count = 1 + rng.IntN(3)
	}
	return p, planOf(scatter(held))
}

// crowdedMigration fills hosts to some percentage, and moves some share of their seats at random.
func crowdedMigration(rng *rand.Rand, hosts, percentFull, percentMoved int) (allocate.Problem, []allocate.Assignment) {
	const room = 32
	var p allocate.Problem
	for i := range hosts {
		p.Nodes = append(p.Nodes, allocate.Node{Name: fmt.Sprintf("n%06d", i), Capacity: cpus(room), Running: map[string]int{}})
	}
	now, then := make([]int, hosts), make([]int, hosts)
	place := func(used []int, size int) int {
		for range 20 * hosts {
			if n := rng.IntN(hosts); used[n]+size <= room {
				used[n] += size
				return n
			}
		}
		return -1
	}
	var plan []migrate.Seat
	var moving []allocate.Role
	for left := hosts * room * percentFull / 100; left > 0; {
		size := 1 << rng.IntN(4)
		role := allocate.Role{Name: fmt.Sprint("r", len(p.Roles)), Count: 1 + rng.IntN(6), Uses: cpus(size)}
		p.Roles, left = append(p.Roles, role), left-size*role.Count
		for range role.Count {
			n := place(now, size)
			if n < 0 {
				continue
			}
			if p.Nodes[n].Running[role.Name]++; rng.IntN(100) < percentMoved {
				moving = append(moving, role)
			} else {
				then[n], plan = then[n]+size, append(plan, migrate.Seat{Role: role.Name, Node: p.Nodes[n].Name})
			}
		}
	}
	slices.SortStableFunc(moving, func(a, b allocate.Role) int { return cpusOf(b.Uses) - cpusOf(a.Uses) })
	for _, role := range moving {
		if n := place(then, cpusOf(role.Uses)); n >= 0 {
			plan = append(plan, migrate.Seat{Role: role.Name, Node: p.Nodes[n].Name})
		}
	}
	return p, planOf(plan)
}
