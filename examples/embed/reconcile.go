package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/profile"
)

// reconcile decides the status of every pool at once, and changes nothing. A pool
// keeps the hosts that it owns. Save the statuses before claiming their hosts: a
// retry then picks the same ones, however many of the claims went through.
func reconcile(ctx context.Context, hosts []Host, pools []Pool) (map[string]Status, error) {
	var problem allocate.Problem
	for _, host := range hosts {
		problem.Nodes = append(problem.Nodes, allocate.Node{
			Name: host.Name, Role: host.Owner, Unavailable: host.Fault != "", Reason: host.Fault,
			// To muster, a host with the label "profile" is already taken.
			Labels: profile.NewLabels(host.Labels).Without(allocate.ProfileLabel),
		})
	}
	var last []allocate.Assignment
	for _, pool := range pools {
		require, err := profile.ParseSelector(pool.Selector)
		if err != nil {
			return nil, fmt.Errorf("pool %s: %w", pool.Name, err)
		}
		problem.Roles = append(problem.Roles, allocate.Role{Name: pool.Name, Count: pool.Replicas, Require: require})
		last = append(last, allocate.Assignment{Role: pool.Name, Nodes: pool.Status.Hosts})
	}
	problem, _ = problem.WithPrevious(last)
	plan, err := allocate.Solve(ctx, problem, allocate.Options{})
	if err != nil {
		return nil, err // bad input or cancellation; too few hosts is not an error
	}
	statuses := make(map[string]Status, len(pools))
	for _, assignment := range plan.Assignments {
		status := Status{Hosts: assignment.Nodes, Ready: assignment.Missing() == 0}
		for _, shortage := range plan.Shortages {
			if !status.Ready && slices.Contains(shortage.Roles, assignment.Role) {
				status.Message = shortage.String()
			}
		}
		statuses[assignment.Role] = status
	}
	return statuses, nil
}
