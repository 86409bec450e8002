package openstack

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/gophercloud/gophercloud/v2/openstack"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/config/source"
	"github.com/muster/muster/internal/prose"
)

// Compute is the compute hosts of a cloud and the servers on them. docs/clusters.md says how
// Nova's rules are stated.
type Compute struct {
	// Problem has a node for each host and a role of one seat for each server. As it is read,
	// its plan moves nothing. Set Consolidate, or Drain on a node, to ask for a change.
	Problem allocate.Problem
	// Servers are in order of role.
	Servers []Server
}

// A Server is one of Nova's, of any project.
type Server struct {
	ID, Name string
	// Role is its role in the problem: the name, a slash and the ID.
	Role string
	// Host is the node that it is on.
	Host string
	// Held says why no plan moves it, and is empty if one may.
	Held string
}

// A Move is a server that a plan does not leave where it is.
type Move struct {
	Server Server
	// To is its new host. It is empty if an incomplete plan has none for it.
	To string
}

// Moves reads a plan for the problem back by server. It gives no order; package migrate finds a safe one.
func (c Compute) Moves(result allocate.Result) (moves []Move) {
	planned := result.ByRole()
	for _, server := range c.Servers {
		if hosts := planned[server.Role]; len(hosts) == 0 {
			moves = append(moves, Move{Server: server})
		} else if !slices.Contains(hosts, server.Host) {
			moves = append(moves, Move{server, hosts[0]})
		}
	}
	return moves
}

// ReadCompute reads a cloud as its administrator, and changes nothing. Nova must have API version 2.78
// and Placement 1.38. The warnings name the servers that are held, and whatever is left out. A listing
// that lacks a part, as when a cell is down, is an error of the kind [adapter.TryAgain].
func ReadCompute(ctx context.Context, nova, placement Endpoint) (Compute, []source.Diagnostic, error) {
	novaClient, err := nova.connect(ctx, service{"Nova", "compute", "v2.1", "2.78", openstack.NewComputeV2})
	if err != nil {
		return Compute{}, nil, err
	}
	p, err := NewPlacement(ctx, placement)
	if err != nil {
		return Compute{}, nil, err
	}
	listed, err := listCompute(ctx, novaClient, p.client)
	if err != nil {
		return Compute{}, nil, err
	}
	return listed.compute()
}

// inNova is where the hosts and servers were read.
func inNova() source.Position { return source.Position{File: "Nova"} }

func (l *computeListing) compute() (c Compute, _ []source.Diagnostic, _ error) {
	var report source.Report
	hosts, err := l.hosts(&report)
	if err != nil {
		return c, nil, err
	}
	guests, err := l.guests(hosts, &report)
	if err != nil {
		return c, nil, err
	}
	hosts.deductOthers(guests, &report)
	needs := newNeedsReader(l, hosts)
	for _, g := range guests {
		needs.constrain(g)
	}
	c.Problem.Groups = l.groupRules(hosts, guests)

	heldFor := map[string][]string{}
	for _, g := range guests {
		g.holdIfOverfull()
		c.Problem.Roles = append(c.Problem.Roles, g.role())
		c.Servers = append(c.Servers, g.Server)
		if g.Held == "" {
			g.host.node.Running = withOneSeat(g.host.node.Running, g.Role)
		} else {
			g.host.node.Held = withOneSeat(g.host.node.Held, g.Role)
			heldFor[g.Held] = append(heldFor[g.Held], g.Role)
		}
	}
	for _, h := range hosts.inOrder {
		h.node.Capacity = resourcesOf(h.room)
		c.Problem.Nodes = append(c.Problem.Nodes, h.node)
	}
	for _, reason := range slices.Sorted(maps.Keys(heldFor)) {
		roles := heldFor[reason]
		report.Warn(source.Diagnostic{
			Position: inNova(), Kind: source.Unsupported, Subjects: roles,
			Message: fmt.Sprintf("a server is held if %s: %s", reason, prose.Names(roles)),
		})
	}
	slices.SortFunc(c.Problem.Groups, func(a, b allocate.Group) int { return cmp.Compare(a.Name, b.Name) })
	return c, report.Warnings(), nil
}

func withOneSeat(seats map[string]int, role string) map[string]int {
	if seats == nil {
		seats = map[string]int{}
	}
	seats[role] = 1
	return seats
}
