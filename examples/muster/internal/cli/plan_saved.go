package cli

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/planfile"
	"github.com/muster/muster/internal/prose"
)

// previousPlan has nil assignments if the flags name none.
func (f *problemFlags) previousPlan(e *env) (allocate.Result, error) {
	if f.previous == "" {
		return allocate.Result{}, nil
	}
	previous, err := readSaved(e, f.previous, planfile.ReadPlan)
	previous.Assignments = orEmpty(previous.Assignments)
	return previous, err
}

// withPrevious applies --previous, if it is given.
func (f *problemFlags) withPrevious(e *env, p allocate.Problem) (allocate.Problem, error) {
	previous, err := f.previousPlan(e)
	if err != nil || f.previous == "" {
		return p, err
	}
	if err := checkRetyped(f.previous, previous.Assignments, p); err != nil {
		return p, err
	}
	listed := len(p.Roles)
	p.Roles = slices.Concat(p.Roles, stillRunning(p, previous))
	p, gone := p.WithPrevious(previous.Assignments)
	if p.Roles = p.Roles[:listed]; gone != nil {
		e.warnf("%s: the fleet no longer has %s", f.previous, prose.Names(gone))
	}
	return p, nil
}

// stillRunning returns the unlisted roles that the fleet runs, and that a plan does not say that it ends.
// Unless they are listed for it, WithPrevious takes their nodes to be empty.
func stillRunning(p allocate.Problem, plan allocate.Result) (roles []allocate.Role) {
	accounted := map[string]bool{}
	for i := range p.Roles {
		accounted[p.Roles[i].Name] = true
	}
	for _, change := range plan.Changes {
		accounted[change.From] = true
	}
	for i := range p.Nodes {
		for name := range p.Nodes[i].RunningSeats() {
			if !accounted[name] {
				roles, accounted[name] = append(roles, allocate.Role{Name: name}), true
			}
		}
	}
	return roles
}

// checkRetyped refuses a plan in which a spreadsheet has made 10 of the name 010. Its seats would
// be taken for lost, and would move. A plan that has counts was never a table.
func checkRetyped(file string, plan []allocate.Assignment, p allocate.Problem) error {
	if len(plan) == 0 {
		return nil
	}
	nodes, roles := map[string]bool{}, map[string]bool{}
	for _, a := range plan {
		if a.Count > 0 {
			return nil
		}
		roles[a.Role] = true
		for _, node := range a.Nodes {
			nodes[node] = true
		}
	}
	var nodeNames, roleNames []string
	for i := range p.Nodes {
		nodeNames = append(nodeNames, p.Nodes[i].Name)
	}
	for i := range p.Roles {
		roleNames = append(roleNames, p.Roles[i].Name)
	}
	return cmp.Or(retyped(file, "node", nodes, nodeNames), retyped(file, "role", roles, roleNames))
}

// retyped takes the problem's names out of those of the plan.
func retyped(file, noun string, planned map[string]bool, listed []string) error {
	unplanned := map[string]string{}
	for _, name := range listed {
		if !planned[name] {
			unplanned[asCell(name)] = name
		}
		delete(planned, name)
	}
	for _, name := range slices.Sorted(maps.Keys(planned)) {
		if meant, found := unplanned[asCell(name)]; found {
			return fmt.Errorf("%s has the %s %q where the problem has %q; a spreadsheet changes such names, unless their column is imported as text", file, noun, name, meant)
		}
	}
	return nil
}

var cellNumber = regexp.MustCompile(`^[+-]?\d+([.,]\d*)?([eE][+-]?\d{1,3})?$`)

// asCell is the same for names that a spreadsheet takes for one value.
func asCell(name string) string {
	if strings.EqualFold(name, "true") || strings.EqualFold(name, "false") {
		return strings.ToLower(name)
	}
	if number, err := strconv.ParseFloat(strings.Replace(name, ",", ".", 1), 64); err == nil && cellNumber.MatchString(name) {
		const digitsShown = 6 // of a long number, as in 1.23457E+11
		if math.Abs(number) >= 1e11 {
			return strconv.FormatFloat(number, 'e', digitsShown-1, 64)
		}
		return strconv.FormatFloat(number, 'g', -1, 64)
	}
	return name
}
