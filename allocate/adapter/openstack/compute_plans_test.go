package openstack_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/adapter/openstack"
	"github.com/muster/muster/allocate/migrate"
	"github.com/muster/muster/internal/testkit/testslow"
)

// untidyCloud pays no heed to the rules, so some hosts are overfull and some groups broken.
func untidyCloud(seed uint64) *fakeCloud {
	c, random := &fakeCloud{}, rand.New(rand.NewPCG(seed, 0))
	oneIn := func(n int) bool { return random.IntN(n) == 0 }
	for i := range 3 + random.IntN(4) {
		h := c.addHost(fmt.Sprint("h", i))
		h.disabled, h.down = oneIn(8), oneIn(15)
		cpus := h.inventories["VCPU"]
		cpus.Reserved, cpus.Ratio, cpus.MaxUnit = random.Int64N(3), 1+random.Float64(), 3+random.Int64N(4)
		if oneIn(8) {
			h.zone = "far"
		}
		if !oneIn(3) {
			h.traits = []string{"CUSTOM_A"}
		}
		if oneIn(8) {
			cpus.StepSize = 2
		}
		if oneIn(5) {
			h.allocations[c.newID()] = resources{"MEMORY_MB": 1024 * (1 + random.Int64N(12))}
		}
		for j := range random.IntN(5) {
			s := c.addServer(fmt.Sprint("vm", j), h, 1+random.Int64N(4))
			if oneIn(6) {
				s.specs["trait:CUSTOM_A"] = []string{"required", "forbidden"}[random.IntN(2)]
			}
			if oneIn(15) {
				s.status = "SHUTOFF"
			}
		}
	}
	free := slices.Clone(c.servers)
	random.Shuffle(len(free), func(i, j int) { free[i], free[j] = free[j], free[i] })
	for members := range slices.Chunk(free[:len(free)*2/3], 3) {
		policies := []string{"anti-affinity", "anti-affinity", "anti-affinity", "soft-anti-affinity", "soft-affinity", "affinity"}
		c.addGroup(policies[random.IntN(len(policies))], 1+random.IntN(2), members...)
	}
	return c
}

// replay takes each start for one live migration. Those of a wave hold both hosts until all have begun.
func (c *fakeCloud) replay(t *testing.T, waves []migrate.Wave) (migrations int) {
	t.Helper()
	for _, wave := range waves {
		var finish []func()
		for _, seat := range wave.Start {
			s := c.servers[slices.IndexFunc(c.servers, func(s *fakeServer) bool { return s.role() == seat.Role })]
			from, to := c.host(s.host), c.host(seat.Node)
			if why := c.refusal(s, to); why != "" {
				t.Fatalf("%s is refused for %s, in %v", seat, why, waves)
			}
			s.host, to.allocations[s.id] = to.host, from.allocations[s.id]
			finish = append(finish, func() { delete(from.allocations, s.id) })
		}
		for _, end := range finish {
			end()
		}
		migrations += len(finish)
	}
	return migrations
}

func TestComputePlansAreAccepted(t *testing.T) {
	clouds, migrations := testslow.Cases(30, 300), 0
	for seed := range uint64(clouds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			c := untidyCloud(seed)
			cloud, _ := scene{fakeCloud: c}.mustRead(t)
			expectNoChange(t, cloud)
			p := cloud.Problem
			if p.Consolidate = seed%2 == 0; !p.Consolidate {
				p = draining(p, "h0")
			}
			result := solve(t, p)
			if !result.Complete {
				return
			}
			migration, err := migrate.Plan(t.Context(), p, result.Assignments)
			check(t, err)
			if migrations += c.replay(t, migration.Waves); migration.Complete {
				after, _ := scene{fakeCloud: c}.mustRead(t)
				expectEqual(t, "the moves that are left", []openstack.Move(nil), after.Moves(result))
			}
		})
	}
	if migrations < clouds/2 {
		t.Errorf("%d clouds had only %d migrations to check", clouds, migrations)
	}
}

// A server that no plan can drain must be one that Nova would refuse everywhere, and the other way round.
func TestComputeIsNoStricterThanItsRules(t *testing.T) {
	fits := map[bool]int{}
	for seed := range uint64(testslow.Cases(40, 300)) {
		c := untidyCloud(seed)
		h := c.addHost("lone")
		h.traits = []string{"CUSTOM_A"}
		s := c.addServer("lone", h, 3+int64(seed%4))
		if seed%3 == 0 {
			s.specs["trait:CUSTOM_A"] = "required"
		}
		if len(c.groups) > 0 && c.groups[0].policy != "affinity" {
			c.groups[0].members = append(c.groups[0].members, s.id)
		}
		cloud, _ := scene{fakeCloud: c}.mustRead(t)
		want := slices.ContainsFunc(c.providers, func(to *fakeProvider) bool { return c.refusal(s, to) == "" })
		if fits[want]++; solve(t, draining(cloud.Problem, "lone")).Complete != want {
			t.Errorf("in cloud %d, that some host takes the server is %t, and the plan disagrees", seed, want)
		}
	}
	if fits[true] == 0 || fits[false] == 0 {
		t.Errorf("the answers are one-sided: %v", fits)
	}
}

func TestComputeInTheCommand(t *testing.T) {
	testslow.Only(t)
	s := newScene()
	s.addHost("c")
	twin := s.addServer("twin", s.b, 2)
	s.addGroup("anti-affinity", 1, s.vm, twin)
	url := s.start(t)
	for _, c := range []struct {
		args   []string
		status int
		shows  string
	}{
		{[]string{"nodes"}, 0, "zone=nova"},
		{[]string{"plan", "--drain", "a", "--csv"}, 0, `"c","` + s.vm.role()},
		{[]string{"plan", "--drain", "a", "--drain", "c"}, 1, s.vm.role()},
		{[]string{"why", "b", s.vm.role()}, 0, "b could take " + s.vm.role()},
		{[]string{"whatif", "--lose", "zone"}, 1, "nova"},
		{[]string{"migrate", "--drain", "a"}, 0, s.vm.role()},
		{[]string{"batches"}, 0, "2 batches"},
		{[]string{"plan", "--save-snapshot", "x"}, 2, "only --placement goes with --nova"},
		{[]string{"apply"}, 2, "--nova"},
	} {
		status, stdout, stderr := muster(slices.Concat(c.args[:1], []string{"--nova", url, "--placement", url}, c.args[1:])...)
		if status != c.status {
			t.Errorf("%q has status %d:\n%s%s", c.args, status, stdout, stderr)
		}
		expectText(t, stdout+stderr, c.shows)
	}
	_, _, stderr := muster("plan", "--nova", url)
	expectText(t, stderr, "needs --placement too")
}

// BenchmarkCompute has hosts that are about half full, and a quarter of the servers in anti-affinity groups of four.
func BenchmarkCompute(b *testing.B) {
	for _, hosts := range []int{50, 500} {
		c, random := &fakeCloud{}, rand.New(rand.NewPCG(1, 0))
		image := c.addImage(object{})
		for i := range hosts {
			h := c.addHost(fmt.Sprint("h", i))
			h.inventories = map[string]*fakeInventory{"VCPU": plainInventory(160), "MEMORY_MB": plainInventory(160 << 10)}
		}
		for i := range 20 * hosts {
			c.addServer("vm", c.providers[i%hosts], 1<<random.IntN(4)).image = image
		}
		for members := range slices.Chunk(c.servers[:5*hosts], 4) {
			c.addGroup("anti-affinity", 1, members...)
		}
		at := openstack.Endpoint{URL: c.start(b)}
		for _, goal := range []string{"read", "drain", "consolidate"} {
			b.Run(fmt.Sprint(goal, "/", hosts), func(b *testing.B) {
				for b.Loop() {
					cloud, _, err := openstack.ReadCompute(b.Context(), at, at)
					if err == nil && goal != "read" {
						cloud.Problem.Consolidate, cloud.Problem.Nodes[0].Drain = goal == "consolidate", goal == "drain"
						err = reportPlan(b, cloud)
					}
					if err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

func reportPlan(b *testing.B, cloud openstack.Compute) error {
	result, err := allocate.Solve(b.Context(), cloud.Problem, allocate.Options{})
	if err != nil {
		return err
	}
	migration, err := migrate.Plan(b.Context(), cloud.Problem, result.Assignments)
	b.ReportMetric(float64(len(result.SeatsByNode())), "hosts")
	b.ReportMetric(float64(len(cloud.Moves(result))), "moves")
	b.ReportMetric(float64(len(migration.Waves)), "waves")
	return err
}
