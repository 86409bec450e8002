package allocate

import (
	"cmp"
	"slices"

	"github.com/muster/muster/allocate/internal/engine"
	"github.com/muster/muster/allocate/internal/parallel"
	"github.com/muster/muster/allocate/internal/radix"
	"github.com/muster/muster/config/source"
	"github.com/muster/muster/profile"
)

// A key numbers the domains of a label.
type key struct {
	name    string
	path    []string
	names   []string // of the domains
	numbers map[string]int32
}

func (m *model) newKeys(names []string) (keys []*key) {
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		keys = append(keys, &key{name: name, path: m.path(name), numbers: map[string]int32{}})
	}
	return keys
}

// number returns that of a node's domain, or None.
func (k *key) number(node *Node) int32 {
	name, exists := domainOf(node, k.path)
	return k.numberOf(namedDomain{name, exists})
}

func (k *key) numberOf(d namedDomain) int32 {
	if !d.exists {
		return engine.None
	}
	number, known := k.numbers[d.name]
	if !known {
		number = int32(len(k.names))
		k.numbers[d.name], k.names = number, append(k.names, d.name)
	}
	return number
}

// renumber takes the old number of each domain.
func (k *key) renumber(old []int32) {
	names := make([]string, len(old))
	for number, was := range old {
		names[number] = k.names[was]
		k.numbers[names[number]] = int32(number)
	}
	k.names = names
}

func indexOfKey(keys []*key, name string) int32 {
	at, _ := slices.BinarySearchFunc(keys, name, func(k *key, name string) int { return cmp.Compare(k.name, name) })
	return int32(at)
}

func (c *compiled) keyIndex(name string) int32 { return indexOfKey(c.keys, name) }

// classify tests each free node once against every distinct condition, and sorts the nodes
// into classes.
func (c *compiled) classify() error {
	var conditions [][]profile.Condition
	var keys []string
	var judged []*role
	for _, r := range c.roles {
		conditions = append(append(conditions, r.needs), r.AnyOf...)
		for i := 0; i < len(r.Prefer) && !c.plain; i++ {
			conditions = append(conditions, r.Prefer[i].When)
		}
		keys = append(keys, r.keys()...)
		if r.Judge != nil {
			judged = append(judged, r)
		}
	}
	c.matcher, c.keys = profile.NewMatcher(slices.Concat(conditions...)...), c.newKeys(keys)
	c.taints = taintMatcher{c.model, map[string][]uint64{}}
	if err := c.sortNodes(nil); err != nil {
		return err
	}
	if judged != nil {
		// The first classes tell which nodes to ask about, and the verdicts then split them.
		verdicts, err := c.askJudges(judged)
		if err != nil {
			return err
		}
		c.judged = judged
		if err := c.sortNodes(verdicts); err != nil {
			return err
		}
	}
	c.Size, c.Previous, c.Keys = c.classes.Size, c.classes.Previous, c.classes.Keys
	return nil
}

func (c *compiled) conditionWords() int { return (c.matcher.Len() + 63) / 64 }

// sortNodes tests one batch of nodes while it sorts the one before into classes.
func (c *compiled) sortNodes(verdicts [][]int64) error {
	const wordsPerBatch = 1 << 16 // which stay in the cache
	words := c.conditionWords() + c.taints.words()
	sorter := engine.NewSorter(len(c.Nodes), words, len(c.keys), len(verdicts))
	size := max(1, wordsPerBatch/(words+2+2*len(c.keys)))
	var ready, next batch
	ready.read(c, 0, size)
	for ready.end() < len(c.Nodes) && c.meter.Err() == nil {
		parallel.Do(func() { next.read(c, ready.end(), size) }, func() { ready.sort(c, sorter, verdicts) })
		ready, next = next, ready
	}
	if ready.sort(c, sorter, verdicts); c.meter.Err() != nil {
		return c.meter.Err()
	}
	c.classes = sorter.Classes(c.tieOrder(c.Seed))
	for k, key := range c.keys {
		key.renumber(c.classes.Renumbered[k])
	}
	return nil
}

// classifies holds for the free nodes. In packing it holds for any that a skew would count.
func (c *compiled) classifies(i int32) bool {
	if c.seats != nil {
		return !c.Nodes[i].Unavailable && !c.Nodes[i].Drain
	}
	return c.holds[i] == free && !c.CheckOnly
}

// A batch has those facts about a run of nodes that can be read from several goroutines at once.
type batch struct {
	first   int
	costs   []int64
	matches []uint64      // for each node and word of conditions
	domains []namedDomain // for each node and key
}

type namedDomain struct {
	name   string
	exists bool
}

func (b *batch) end() int { return b.first + len(b.costs) }

func resized[T any](list []T, size int) []T { return slices.Grow(list[:0], size)[:size] }

func (b *batch) read(c *compiled, first, most int) {
	size, words, keys := min(most, len(c.Nodes)-first), c.conditionWords(), len(c.keys)
	b.first, b.costs, b.matches, b.domains = first, resized(b.costs, size), resized(b.matches, size*words), resized(b.domains, size*keys)
	parallel.For(size, nodesPerSpan, func(from, to int) {
		for n := from; n < to; n++ {
			if !c.classifies(int32(first + n)) {
				continue
			}
			node := &c.Nodes[first+n]
			b.costs[n] = node.Cost
			c.matcher.AppendMatches(b.matches[n*words:n*words], c.machine(node)) // in place
			for k, key := range c.keys {
				d := &b.domains[n*keys+k]
				d.name, d.exists = domainOf(node, key.path)
			}
		}
	})
}

func (b *batch) sort(c *compiled, sorter *engine.Sorter, verdicts [][]int64) {
	words, keys := c.conditionWords(), len(c.keys)
	hasCosts, hasPrevious := !c.plain && c.seats == nil, c.seats == nil && (!c.plain || c.MaxMoves != nil || !c.repacks())
	facts := engine.Facts{Domains: make([]int32, keys), Verdicts: make([]int64, len(verdicts))}
	for n, cost := range b.costs {
		i := int32(b.first + n)
		if !c.classifies(i) {
			continue
		}
		facts.Matches = c.taints.appendMatches(append(facts.Matches[:0], b.matches[n*words:][:words]...), &c.Nodes[i])
		facts.Cost, facts.Previous = cost*int64(oneIf(hasCosts)), engine.None
		if hasPrevious {
			facts.Previous = max(c.ranAs[i], engine.None)
		}
		for k, key := range c.keys {
			facts.Domains[k] = key.numberOf(b.domains[n*keys+k])
		}
		for j := range verdicts {
			facts.Verdicts[j] = verdicts[j][i]
		}
		if c.adjust != nil {
			c.adjust(i, &facts)
		}
		sorter.Add(i, &facts)
		if !c.meter.Spend(len(facts.Matches) + 2 + keys + len(verdicts)) {
			return
		}
	}
}

// askJudges returns for each judged role its verdict on every node.
func (c *compiled) askJudges(judged []*role) (verdicts [][]int64, err error) {
	const slowCall = 1 << 14 // enough steps for a look at the context
	for _, r := range judged {
		onNode := slices.Repeat([]int64{engine.Refused}, len(c.Nodes))
		for _, class := range c.classes.Eligible(c.offerNeed(r)) {
			for _, i := range c.classes.Members(class) {
				verdict := r.Judge(c.Nodes[i])
				if outOfRange(verdict.Cost) {
					return nil, refuse(roleFault(r.Role, source.OverLimit,
						"has a judge that prices node %q at %d, which is beyond ±2^31", c.Nodes[i].Name, verdict.Cost))
				}
				if verdict.Refusal == "" {
					onNode[i] = verdict.Cost * int64(oneIf(!c.plain))
				}
				if !c.meter.Spend(slowCall) {
					return nil, c.meter.Err()
				}
			}
		}
		verdicts = append(verdicts, onNode)
	}
	return verdicts, nil
}

// tieOrder is the order in which equally good nodes are taken.
func (m *model) tieOrder(seed uint64) []int32 {
	order := slices.Clip(m.byName)
	if seed != 0 {
		order = m.shuffled(seed)
	}
	for i := m.listed(); i < len(m.Nodes); i++ {
		order = append(order, int32(i))
	}
	return order
}

func (m *model) shuffled(seed uint64) []int32 {
	keys := make([]uint64, len(m.byName))
	for place, i := range m.byName {
		keys[place] = seed
		for _, b := range []byte(m.Nodes[i].Name) {
			keys[place] = engine.Mix(keys[place], uint64(b))
		}
	}
	shuffled := radix.OfNumbers(keys)
	for n, place := range shuffled {
		shuffled[n] = m.byName[place]
	}
	return shuffled
}

// classOf returns the class of each free node.
func (c *compiled) classOf() []int32 {
	classOf := slices.Repeat([]int32{engine.None}, len(c.Nodes))
	for class := range int32(len(c.Size)) {
		for _, i := range c.classes.Members(class) {
			classOf[i] = class
		}
	}
	return classOf
}
