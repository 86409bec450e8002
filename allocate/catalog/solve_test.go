package catalog_test

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/catalog"
	"github.com/muster/muster/allocate/internal/testplan"
	"github.com/muster/muster/internal/testkit/testrapid"
	"github.com/muster/muster/internal/testkit/testslow"
	"github.com/muster/muster/profile"
)

func TestMain(m *testing.M) { testrapid.Run(m, testslow.Cases(15, 60)) }

func cpus(n int) profile.Properties {
	return profile.Properties{}.With(profile.CPUs, profile.Number(int64(n)))
}

func limit(of, resource string, most, use int) catalog.Limit {
	return catalog.Limit{Of: of, Resource: resource, Most: profile.Number(int64(most)), Use: profile.Number(int64(use))}
}

func offer(name string, size, price int, limits ...catalog.Limit) catalog.Offer {
	return catalog.Offer{Entry: allocate.CatalogEntry{Name: name, Properties: cpus(size)}, Price: profile.Number(int64(price)), Limits: limits}
}

// A market has offers under two providers' limits on CPUs, and under one limit on servers.
type market struct {
	sizes, prices    []int
	cpus             [2]int
	servers, seatsOf int
}

// cheapest tries every purchase, and returns 0 if none holds the seats.
func (m market) cheapest(seats, offer int) (least int) {
	if offer == len(m.sizes) {
		return 0
	}
	for spent := 0; m.cpus[offer%2] >= 0 && m.servers >= 0; spent += m.prices[offer] {
		rest := m.cheapest(seats, offer+1)
		if seats <= 0 {
			rest = 0
		}
		if (seats <= 0 || rest > 0) && (least == 0 || spent+rest < least) {
			least = spent + rest
		}
		if seats <= 0 {
			break
		}
		seats, m.cpus[offer%2], m.servers = seats-m.sizes[offer]/m.seatsOf, m.cpus[offer%2]-m.sizes[offer], m.servers-1
	}
	return least
}

func TestSolveFindsTheCheapestPurchaseWithinSharedLimits(t *testing.T) {
	isCheapest := map[bool]int{} // where a shared limit makes a difference
	rapid.Check(t, func(t *rapid.T) {
		draw := func(label string, choices ...int) int { return rapid.SampledFrom(choices).Draw(t, label) }
		m := market{cpus: [2]int{draw("a", 12, 8, 16), draw("b", 12, 8, 40)}, servers: draw("servers", 4, 5, 6, 3), seatsOf: draw("uses", 2, 1)}
		var offers []catalog.Offer
		for i := range 4 {
			size := draw("size", 2, 4, 8, 6)
			m.sizes, m.prices = append(m.sizes, size), append(m.prices, size*(2+i%2)+draw("premium", 0, 1, 3))
			offers = append(offers, offer(fmt.Sprint("o", i), size, m.prices[i], limit(fmt.Sprint(i%2), "cpus", m.cpus[i%2], size), limit("all", "servers", m.servers, 1)))
		}
		p := allocate.Problem{Steps: 1_600_000, Roles: []allocate.Role{{Name: "web", Count: draw("need", 14, 18, 22, 10) / m.seatsOf, Uses: cpus(m.seatsOf)}}}
		c, _, err := catalog.New(p, offers, catalog.Pricing{})
		if err != nil {
			t.Fatal(err)
		}
		p = c.AddTo(p)
		plan, want := testplan.Must(c.Solve(t.Context(), p, allocate.Options{}))(t), m.cheapest(p.Roles[0].Count, 0)
		_, refused := c.Launches(p, plan)
		if err := allocate.Verify(t.Context(), p, plan); err != nil || (want > 0) != (plan.Complete && refused == nil) {
			t.Fatalf("the cheapest is %d, and got %+v: %v, %v", want, plan.Bought, err, refused)
		}
		if u := plan.Undecided; want > 0 && (u == nil && plan.Spend != int64(want) || u != nil && u.Bound > float64(want)) {
			t.Fatalf("the cheapest is %d, and got %d: %v", want, plan.Spend, u)
		}
		if testplan.Must(allocate.Solve(t.Context(), p, allocate.Options{}))(t).Spend < int64(want) {
			isCheapest[plan.Spend == int64(want)]++
		}
	})
	if t.Log(isCheapest); isCheapest[true] <= 4*isCheapest[false] {
		t.Errorf("%d plans are the cheapest, and %d are not", isCheapest[true], isCheapest[false])
	}
}

func TestWhatExceedsACheapProvidersLimitIsBoughtElsewhere(t *testing.T) {
	const quota, need = 640, 2000
	var offers []catalog.Offer
	for size := 2; size <= 64; size += 2 {
		offers = append(offers, offer(fmt.Sprint("cheap/", size), size, size, limit("cheap", "cpus", quota, size)), offer(fmt.Sprint("dear/", size), size, 2*size))
	}
	p := allocate.Problem{Steps: 2_000_000, Roles: []allocate.Role{{Name: "web", Count: need / 2, Uses: cpus(2)}}}
	c, _, err := catalog.New(p, offers, catalog.Pricing{})
	if err != nil {
		t.Fatal(err)
	}
	plan := testplan.Must(c.Solve(t.Context(), c.AddTo(p), allocate.Options{}))(t)
	if _, err := c.Launches(p, plan); err != nil || !plan.Complete || plan.Spend != quota+2*(need-quota) || plan.Undecided == nil || plan.Undecided.Bound != need {
		t.Errorf("it spends %d: %v, %v", plan.Spend, plan.Undecided, err)
	}
}

// The only mixes that fit need four of the one large offer, which many like small ones undercut.
func TestAPurchaseIsFoundBehindManyCheaperOnes(t *testing.T) {
	var offers []catalog.Offer
	for i, size := range []int{2, 2, 2, 4} {
		quota := limit(fmt.Sprint(i%2), "cpus", []int{12, 40}[i%2], size)
		offers = append(offers, offer(fmt.Sprint("o", i), size, size*(2+i%2), quota, limit("all", "servers", 5, 1)))
	}
	p := allocate.Problem{Steps: 1_600_000, Roles: []allocate.Role{{Name: "web", Count: 9, Uses: cpus(2)}}}
	c, _, err := catalog.New(p, offers, catalog.Pricing{})
	if err != nil {
		t.Fatal(err)
	}
	p = c.AddTo(p)
	plan := testplan.Must(c.Solve(t.Context(), p, allocate.Options{}))(t)
	if _, err := c.Launches(p, plan); err != nil || plan.Spend != 52 {
		t.Errorf("it spends %d, not 52, with the error %v", plan.Spend, err)
	}
}
