package kubernetes_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/muster/muster/allocate/kubernetes"
	"github.com/muster/muster/internal/testkit/testslow"
)

// twiceSpread has zones of unlike sizes, and the pods of one owner under a spread by zone and another by host.
func twiceSpread(seed uint64) *world {
	w := &world{Rand: rand.New(rand.NewPCG(seed, 1)), name: "w"}
	for zone := range 2 + w.IntN(2) {
		for range 1 + w.IntN(3) {
			n := &node{header: headerOf("Node", "", fmt.Sprint("n", len(w.nodes)))}
			n.Metadata.Labels, n.Status.Capacity = labels{hostname: n.Metadata.Name, w.zoneKey(): fmt.Sprint(zone)}, amounts{"pods": 110 * one}
			w.nodes = append(w.nodes, n)
		}
	}
	spec := podSpec{Containers: []container{{Name: "main"}}}
	for _, key := range []string{w.zoneKey(), hostname} {
		spec.Spreads = append(spec.Spreads, term{Key: key, MaxSkew: pick(w, 1, 1, 2), When: "DoNotSchedule", Selector: &selector{Expressions: []requirement{{"app", "In", []string{"a"}}}}})
	}
	for replica := range 2 + w.IntN(11) {
		p := &pod{header: headerOf("Pod", "default", fmt.Sprint("a-", replica)), Spec: spec}
		p.Metadata.Labels, p.Metadata.Owners = labels{"app": "a"}, []owner{{"apps/v1", "ReplicaSet", "a", "1", true}}
		if w.sometimes(5) {
			p.Spec.NodeName = pick(w, w.nodes...).Metadata.Name
		}
		w.pods = append(w.pods, p)
	}
	return w
}

// mostBound tries every node for each of some like pods in turn.
func (s *naive) mostBound(pods []*pod, taken []string, known map[string]int) int {
	key := fmt.Sprint(slices.Sorted(slices.Values(taken)))
	if _, isKnown := known[key]; !isKnown && len(pods) > 0 {
		known[key] = 0
		for _, n := range s.nodes {
			if name := n.Metadata.Name; known[key] < len(pods) && must(s.schedule(pods[0], name)) != "" {
				known[key] = max(known[key], 1+s.mostBound(pods[1:], append(slices.Clip(taken), name), known))
				delete(s.running, pods[0])
			}
		}
	}
	return known[key]
}

func TestUnderTwoSpreadsNoOrderBindsMorePods(t *testing.T) {
	stuck := 0
	for seed := range uint64(testslow.Cases(30, 300)) {
		w := twiceSpread(seed)
		fates, _, err := w.plan(t.Context(), w.objects())
		if err != nil {
			t.Fatal(err)
		}
		counts := map[kubernetes.Fate]int{}
		for _, f := range fates {
			counts[f.Fate]++
		}
		if counts[kubernetes.NotPlanned] == 0 {
			continue
		}
		stuck++
		pending := slices.DeleteFunc(slices.Clone(w.pods), func(p *pod) bool { return p.Spec.NodeName != "" })
		if most := newNaive(w).mostBound(pending, nil, map[string]int{}); most != counts[kubernetes.Placed] {
			t.Errorf("seed %d: the scheduler can bind %d pods, and the plan has %v", seed, most, counts)
		}
	}
	if t.Log(stuck, "worlds have a pod that is not planned"); stuck == 0 {
		t.Error("the worlds are too easy")
	}
}
