package cli

import (
	"errors"
	"fmt"
	"slices"

	flag "github.com/spf13/pflag"

	"github.com/muster/muster/allocate/adapter"
	"github.com/muster/muster/internal/prose"
)

func releaseCommand() command {
	return command{
		name: "release", arguments: "--ironic URL --owner NAME NODE...", summary: "give up the claims that apply --keep-claims made",
		about: `
Removes an owner's claims from nodes, and leaves their profiles and roles. Without --yes it
only shows the changes. If one of the nodes is in use, it releases none, and the
status is 1. If a service fails the status is 3, and running it again finishes.

Examples:
  muster release --ironic http://127.0.0.1:6385 --owner team-a ash birch
  muster release --placement env --owner team-a --every-node --yes`,
		service: claims,
		setup: func(flags *flag.FlagSet) action {
			r := &releaser{}
			flags.BoolVar(&r.confirmed, "yes", false, "make the changes")
			flags.BoolVar(&r.everyNode, "every-node", false, "release all that the owner has claimed")
			return r.run
		},
	}
}

type releaser struct{ confirmed, everyNode bool }

func (r *releaser) run(e *env, names []string) (status, error) {
	switch {
	case e.service.owner == "":
		return badInput, usagef("give --owner, the name that the claims were made under")
	case r.everyNode == (len(names) > 0):
		return badInput, usagef("give either the nodes to release or --every-node")
	}
	service, o, err := e.connect()
	if err != nil {
		return badInput, err
	}
	o.DryRun, o.Inspector = !r.confirmed, nil
	if r.everyNode {
		snapshot, err := adapter.TakeSnapshot(e.ctx, service, o)
		e.progress.Clear()
		if err != nil {
			return badInput, fromService(err)
		}
		for _, node := range snapshot.Nodes {
			if node.Claim.Owner == o.Owner {
				names = append(names, node.Name)
			}
		}
	}
	e.writing.Lock()
	applied, err := adapter.Release(e.ctx, service, names, o)
	e.writing.Unlock()
	e.progress.Clear()
	if applied.Changes == nil && errors.Is(err, adapter.Conflict) {
		return no, err
	} else if applied.Changes == nil && err != nil {
		return badInput, fromService(err)
	}
	return yes, errors.Join(fromService(err), r.print(e, names, applied))
}

func (r *releaser) print(e *env, names []string, applied adapter.Applied) error {
	claimed := map[string]bool{}
	for _, change := range applied.Changes {
		claimed[change.Node.Name] = true
	}
	if others := slices.DeleteFunc(names, func(name string) bool { return claimed[name] }); len(others) > 0 {
		e.warnf("%s has no claim on %s", prose.Name(e.service.owner), prose.Names(others))
	}
	for _, change := range applied.Left {
		e.warnf("not released: %s", prose.Name(change.Node.Name))
	}
	switch {
	case e.json:
		return e.printJSON(toWireApplied(applied))
	case applied.Changes == nil:
		fmt.Fprintln(e.out, "There is nothing to release.")
	case applied.Left == nil:
		printWrites(e.out, applied.Changes, len(applied.Changes))
		printWritten(e.out, len(applied.Changes), r.confirmed)
	}
	return nil
}
