package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/internal/prose"
)

type wireLoss struct {
	Value         string              `json:"value"`
	Nodes         int                 `json:"nodes"`
	Down          map[string]int      `json:"down"`
	DownNodes     map[string][]string `json:"down_nodes"`
	QuorumLost    []string            `json:"quorum_lost,omitempty"`
	QuorumUnknown []string            `json:"quorum_unknown,omitempty"`
	Survives      bool                `json:"survives"`
	Undecided     bool                `json:"undecided,omitempty"`
	Shortages     []wireShortage      `json:"shortages"`
}

func (q *questions) askLosses() error {
	if q.lose == nil {
		return nil
	}
	members, fleet, err := q.planned()
	if err != nil {
		return err
	}
	for _, asked := range q.lossesAsked() {
		label := asked.label
		losses, err := q.losses(asked)
		if err != nil {
			return cmp.Or(misspokenLoss(fleet, asked), err)
		}
		q.wire.Losses[label] = []wireLoss{}
		unplaced := q.unplaced(fleet, label, members)
		for _, loss := range losses {
			q.wire.Losses[label] = append(q.wire.Losses[label], q.toWireLoss(loss, members, unplaced))
		}
		q.printDown(asked, losses, members)
		q.printUnlabelled(fleet, label)
		q.printQuorums(label, members, unplaced)
		q.printRefills(asked, losses)
	}
	return nil
}

// An askedLoss is of some domains of a label, or of each one.
type askedLoss struct {
	label  string
	values []string
	isEach bool
}

// lossesAsked gathers the flags by label. A label's name can have an equals sign, and then stands whole.
func (q *questions) lossesAsked() (list []askedLoss) {
	for _, text := range q.lose {
		label, value, isOne := strings.Cut(text, "=")
		if slices.ContainsFunc(q.problem.Nodes, func(n allocate.Node) bool { _, has := n.Labels.Get(text); return has }) {
			label, isOne = text, false
		}
		at := slices.IndexFunc(list, func(a askedLoss) bool { return a.label == label })
		if at < 0 {
			at, list = len(list), append(list, askedLoss{label: label})
		}
		if list[at].isEach = list[at].isEach || !isOne; isOne {
			list[at].values = slices.Compact(slices.Sorted(slices.Values(append(list[at].values, value))))
		}
	}
	return list
}

// misspokenLoss explains a refused loss that names a node or a domain without its label, or is nil.
func misspokenLoss(fleet allocate.Problem, asked askedLoss) error {
	if slices.Contains(asked.values, "") {
		return usagef("--lose %s= has no value", prose.Name(asked.label))
	}
	if !asked.isEach || asked.label == allocate.NodeLabel || anyHasLabel(fleet.Nodes, asked.label) {
		return nil
	}
	for i := range fleet.Nodes {
		for key, value := range fleet.Nodes[i].Labels.With(allocate.NodeLabel, fleet.Nodes[i].Name).All() {
			if value == asked.label {
				return usagef("--lose takes a label; did you mean --lose %s=%s?", prose.Name(key), prose.Name(value))
			}
		}
	}
	return nil
}

// String returns "one rack", or "rack r1 or r2".
func (a askedLoss) String() string {
	if a.isEach {
		return "one " + prose.Name(a.label)
	}
	return prose.Name(a.label) + " " + prose.List(a.values, prose.Name, "or")
}

func (q *questions) losses(asked askedLoss) (losses []allocate.Loss, err error) {
	for _, value := range asked.values {
		loss, err := allocate.LossOf(q.ctx, q.problem, asked.label, value)
		if err != nil {
			return nil, err
		}
		losses = append(losses, loss)
	}
	if asked.isEach {
		return allocate.Losses(q.ctx, q.problem, asked.label)
	}
	return losses, nil
}

// planned returns each role's and group's part of the plan that the losses start from, and the
// problem with the nodes that this buys.
func (q *questions) planned() (members map[string]allocate.Assignment, fleet allocate.Problem, err error) {
	result, err := allocate.Solve(q.ctx, q.problem, allocate.Options{})
	if err != nil {
		return nil, fleet, err
	}
	if slices.ContainsFunc(result.Changes, func(c allocate.Change) bool { return c.Kind == allocate.Move || c.Kind == allocate.Release }) {
		q.printf("\nThe losses start from the best plan, which moves or ends some running seats. \"muster plan\" shows which.\n")
	}
	members = map[string]allocate.Assignment{}
	var names []string
	for _, a := range result.Assignments {
		members[a.Role], names = a, append(names, a.Role)
	}
	for _, g := range q.problem.Groups {
		all := allocate.Assignment{Role: g.Name}
		for _, role := range q.rolesOf(g.Name) {
			all.Count, all.Nodes = all.Count+members[role].Count, append(all.Nodes, members[role].Nodes...)
		}
		slices.Sort(all.Nodes)
		members[g.Name], names = all, append(names, g.Name)
	}
	for _, role := range q.quorum {
		if !slices.Contains(names, role) {
			return nil, fleet, usagef("--quorum: there is no role or group %q%s", role, prose.DidYouMean(role, slices.Values(names)))
		}
	}
	return members, q.problem.WithBought(result.Assignments), nil
}

// rolesOf returns those of a group, or else the role itself.
func (q *questions) rolesOf(quorum string) []string {
	if at := slices.IndexFunc(q.problem.Groups, func(g allocate.Group) bool { return g.Name == quorum }); at >= 0 {
		return q.problem.Groups[at].Roles
	}
	return []string{quorum}
}

// unplaced returns the members of each quorum that have no domain, and so might be in any.
func (q *questions) unplaced(fleet allocate.Problem, label string, members map[string]allocate.Assignment) map[string][]string {
	lacks, byRole := map[string]bool{}, map[string][]string{}
	for i := range fleet.Nodes {
		_, has := fleet.Domain(&fleet.Nodes[i], label)
		lacks[fleet.Nodes[i].Name] = !has
	}
	for _, role := range q.quorum {
		byRole[role] = slices.DeleteFunc(slices.Clone(members[role].Nodes), func(node string) bool { return !lacks[node] })
	}
	return byRole
}

func hasMajority(role allocate.Assignment, down int) bool {
	return 2*(len(role.Nodes)-down) > role.Count
}

func (q *questions) toWireLoss(loss allocate.Loss, members map[string]allocate.Assignment, unplaced map[string][]string) wireLoss {
	wire := wireLoss{
		Value: loss.Value, Nodes: loss.Nodes, Down: map[string]int{}, DownNodes: map[string][]string{},
		Survives: len(loss.Shortages) == 0 && !loss.Undecided, Undecided: loss.Undecided, Shortages: toWireShortages(loss.Shortages),
	}
	for _, down := range loss.Down {
		wire.Down[down.Role], wire.DownNodes[down.Role] = len(down.Nodes), down.Nodes
	}
	for _, role := range slices.Compact(slices.Sorted(slices.Values(q.quorum))) {
		down := 0
		for _, member := range q.rolesOf(role) {
			down += wire.Down[member]
		}
		if !hasMajority(members[role], down) {
			wire.QuorumLost = append(wire.QuorumLost, role)
		} else if !hasMajority(members[role], down+len(unplaced[role])) {
			wire.QuorumUnknown = append(wire.QuorumUnknown, role)
		}
	}
	return wire
}

// printDown gives the worst loss for each role.
func (q *questions) printDown(asked askedLoss, losses []allocate.Loss, members map[string]allocate.Assignment) {
	most, where := map[string]int{}, map[string][]string{}
	var roles []string
	for _, loss := range losses {
		for _, down := range loss.Down {
			if most[down.Role] == 0 {
				roles = append(roles, down.Role)
			}
			if len(down.Nodes) > most[down.Role] {
				most[down.Role], where[down.Role] = len(down.Nodes), nil
			}
			if len(down.Nodes) == most[down.Role] {
				where[down.Role] = append(where[down.Role], loss.Value)
			}
		}
	}
	if roles == nil {
		q.printf("\nLosing %s takes down no member of a role.\n", asked)
		return
	}
	slices.Sort(roles)
	q.printf("\nThe most that go down at once with %s:\n", asked)
	t := newTable(&q.text)
	for _, role := range roles {
		t.row("", prose.Name(role), fmt.Sprintf("%d of %d", most[role], len(members[role].Nodes)), "in "+q.names(where[role]))
	}
	t.flush()
}

func (q *questions) printUnlabelled(fleet allocate.Problem, label string) {
	names := []string{}
	for i := range fleet.Nodes {
		node := &fleet.Nodes[i]
		if _, has := fleet.Domain(node, label); !has && !node.Unavailable {
			names = append(names, node.Name)
		}
	}
	slices.Sort(names)
	q.wire.Unlabelled[label], q.wire.UnlabelledNodes[label] = len(names), names
	if len(names) > 0 {
		q.printf("%s %s no %s, and %s in no loss: %s\n", prose.Count(len(names), "node"), prose.Agree(len(names), "has", "have"),
			prose.Name(label), prose.Agree(len(names), "is", "are"), q.names(names))
	}
}

func (q *questions) printQuorums(label string, members map[string]allocate.Assignment, unplaced map[string][]string) {
	for _, role := range slices.Compact(slices.Sorted(slices.Values(q.quorum))) {
		var fatal []string
		isUnknown := len(unplaced[role]) > 0 && !hasMajority(members[role], len(unplaced[role]))
		for _, loss := range q.wire.Losses[label] {
			if slices.Contains(loss.QuorumLost, role) {
				fatal = append(fatal, loss.Value)
			}
			isUnknown = isUnknown || slices.Contains(loss.QuorumUnknown, role)
		}
		switch {
		case fatal != nil:
			q.failed = true
			q.printf("%s loses its majority with %s %s.\n", prose.Name(role), prose.Name(label), q.names(fatal))
		case isUnknown:
			q.undecided = true
			nodes := slices.Compact(slices.Clone(unplaced[role]))
			q.printf("Not known: whether %s keeps its majority, since %s %s no %s.\n", prose.Name(role),
				q.names(nodes), prose.Agree(len(nodes), "has", "have"), prose.Name(label))
		default:
			q.printf("%s keeps its majority in every case.\n", prose.Name(role))
		}
	}
}

func (q *questions) printRefills(asked askedLoss, losses []allocate.Loss) {
	label := asked.label
	var fatal []allocate.Loss
	var open []string
	for _, loss := range losses {
		if loss.Undecided {
			open = append(open, loss.Value)
		} else if len(loss.Shortages) > 0 {
			fatal = append(fatal, loss)
		}
	}
	if fatal == nil && open == nil && !asked.isEach {
		q.printf("\nAfter the loss of %s, every seat could be refilled.\n", asked)
	} else if fatal == nil && open == nil {
		q.printf("\nAfter the loss of any one %s (of %d), every seat could be refilled.\n", prose.Name(label), len(losses))
	}
	if q.failed = q.failed || fatal != nil; fatal != nil && !asked.isEach {
		q.printf("\nSome seats cannot be refilled after the loss of:\n")
	} else if fatal != nil {
		q.printf("\nLosing one %s leaves seats that cannot be refilled in %d of %s:\n", prose.Name(label), len(fatal), prose.Count(len(losses), "case"))
	}
	shown := q.shown(len(fatal), 10)
	for _, loss := range fatal[:shown] {
		q.printf("  %s %s (%s)\n", prose.Name(label), prose.Name(loss.Value), prose.Count(loss.Nodes, "node"))
		for _, shortage := range loss.Shortages {
			q.printf("    %s\n", shortage)
		}
	}
	if shown < len(fatal) {
		q.printf("  ... and %d more\n", len(fatal)-shown)
	}
	if open != nil {
		q.undecided = true
		q.printf("\nUndecided: whether every seat could be refilled after losing %s %s. %s\n", prose.Name(label), q.names(open), moreSteps)
	}
}
