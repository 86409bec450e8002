package deploy_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/muster/muster/config/deploy"
	"github.com/muster/muster/internal/testkit/testrapid"
	"github.com/muster/muster/internal/testkit/testslow"
)

func TestMain(m *testing.M) { testrapid.Run(m, testslow.Cases(6, 60)) }

// A world is servers that know only the work they were sent, and judge it.
//
// It also races two states. The twin is saved and loaded before every call, so it
// works everything out from scratch, where the other keeps its indexes.
type world struct {
	state, twin *deploy.State
	spec        deploy.Spec
	now         time.Time
	pending     map[string]job
	ended       []string
	installed   map[instance]*install
}

// An instance is a deployment on a server, with its replace-on-change value.
type instance struct{ deployment, server, key string }

type job struct {
	deploy.Work
	instance
	inputs map[string]string
}

type install struct {
	inputs            map[string]string // of the last create or update
	created, finished bool
	last              deploy.Action
	lastSucceeded     bool
	tokens            []string // the outputs it has sent
}

var (
	someNames   = []string{"a", "b", "c", "d"}
	someServers = []string{"s1", "s2", "s3"}
)

func drawDeployment(t *rapid.T, name string, earlier []string) deploy.Deployment {
	rarely := func(label string) int { return rapid.IntRange(0, 3).Draw(t, label) / 3 }
	c := deploy.Config{
		Inputs:  []deploy.Input{{Name: "key", ReplaceOnChange: true}, {Name: "value"}},
		Outputs: []deploy.Output{{Name: "token"}},
	}
	d := deploy.Deployment{
		Name: name, Timeout: time.Minute, Retries: rarely("retries"), CreateBatch: rarely("batch"), UpdateBatch: rarely("batch"),
		Actions: []deploy.Action{deploy.Create, deploy.Update, deploy.Suspend, deploy.Resume},
		Values:  map[string]deploy.Expr{"key": deploy.Text(fmt.Sprint(rarely("key"))), "value": deploy.Text(fmt.Sprint(rarely("value")))},
	}
	if rapid.Bool().Draw(t, "group") {
		d.Role = "role"
	} else {
		d.Server = someServers[rarely("server")]
	}
	for _, other := range earlier {
		if rapid.Bool().Draw(t, "needs "+other) {
			c.Inputs = append(c.Inputs, deploy.Input{Name: "from_" + other})
			d.Values["from_"+other] = deploy.OutputOf(other, "token")
		}
	}
	d.Apply, d.Remove = c, &c
	return d
}

func (w *world) drawSpec(t *rapid.T) deploy.Spec {
	spec := w.spec
	switch change := rapid.IntRange(0, 5).Draw(t, "change"); {
	case change == 0 && spec.Roles != nil:
		spec.Suspended = !spec.Suspended
		return spec
	case change <= 2 && len(spec.Deployments) > 0:
		i := rapid.IntRange(0, len(spec.Deployments)-1).Draw(t, "which")
		spec.Deployments = slices.Clone(spec.Deployments)
		spec.Deployments[i] = drawDeployment(t, spec.Deployments[i].Name, names(spec.Deployments[:i]))
		return spec
	}
	spec = deploy.Spec{Roles: map[string][]string{"role": someServers[rapid.IntRange(0, 3).Draw(t, "role"):]}}
	order := rapid.Permutation(someNames).Draw(t, "order")[rapid.IntRange(0, 4).Draw(t, "dropped"):]
	for i, name := range order {
		spec.Deployments = append(spec.Deployments, drawDeployment(t, name, order[:i]))
	}
	return spec
}

// both makes one call on each state, and insists on the same answer.
func both[T any](t *rapid.T, w *world, call func(*deploy.State) T) T {
	w.twin = reload(t, w.twin)
	got, naive := call(w.state), call(w.twin)
	if diff := cmp.Diff(naive, got, cmp.Comparer(func(a, b deploy.Work) bool {
		return string(a.Derived(deploy.Reply{})) == string(b.Derived(deploy.Reply{}))
	})); diff != "" {
		t.Fatalf("reloading changed the answer (-reloaded +kept):\n%s", diff)
	}
	return got
}

func (w *world) apply(t *rapid.T, spec deploy.Spec) {
	if err := both(t, w, func(s *deploy.State) error { return s.Apply(spec) }); err != nil {
		t.Fatal(err)
	}
	w.spec = spec
}

func (w *world) serversOf(name string) []string {
	d := w.spec.Deployments[slices.Index(names(w.spec.Deployments), name)]
	if d.Role != "" {
		return w.spec.Roles[d.Role]
	}
	return []string{d.Server}
}

func (w *world) drop(lost func(job) bool) {
	for _, id := range slices.Sorted(maps.Keys(w.pending)) {
		if lost(w.pending[id]) {
			delete(w.pending, id)
			w.ended = append(w.ended, id)
		}
	}
}

func (w *world) advance(t *rapid.T, by time.Duration) {
	w.now = w.now.Add(by)
	w.drop(func(j job) bool { return !w.now.Before(j.Deadline) })
	for _, work := range both(t, w, func(s *deploy.State) []deploy.Work { return s.Advance(w.now) }) {
		t.Log(work)
		inputs := inputsOf(t, work)
		maps.DeleteFunc(inputs, func(name, _ string) bool { return strings.HasPrefix(name, "deploy_") })
		w.receive(t, job{work, instance{work.Deployment, work.Server, inputs["key"]}, inputs})
	}
	if settled := both(t, w, (*deploy.State).Settled); settled != (len(w.pending) == 0) {
		t.Fatalf("settled is %v with %d pending", settled, len(w.pending))
	}
}

func (w *world) receive(t *rapid.T, j job) {
	if _, again := w.pending[j.ID]; again || slices.Contains(w.ended, j.ID) {
		t.Fatalf("%v reuses an ID", j.Work)
	}
	for _, other := range w.pending {
		if other.instance == j.instance {
			t.Fatalf("%v overlaps %v", j.Work, other.Work)
		}
	}
	in := w.installed[j.instance]
	if j.Action == deploy.Create && (in == nil || in.last == deploy.Delete) {
		in = &install{}
		w.installed[j.instance] = in
	}
	switch {
	case in == nil || !in.created && j.Action != deploy.Create && j.Action != deploy.Delete:
		t.Fatalf("%v is for something that does not exist", j.Work)
	case j.Action == deploy.Create && in.created,
		j.Action == deploy.Update && in.finished && maps.Equal(in.inputs, j.inputs),
		j.Action != deploy.Update && j.Action == in.last && in.lastSucceeded:
		t.Fatalf("%v has already finished", j.Work)
	case j.Action == deploy.Create || j.Action == deploy.Update:
		w.checkInputsExist(t, j)
		in.inputs, in.finished = j.inputs, false
	case j.Action == deploy.Delete:
		w.checkUnused(t, j, in)
	}
	in.last, in.lastSucceeded = j.Action, false
	w.pending[j.ID] = j
}

func (w *world) checkInputsExist(t *rapid.T, j job) {
	for name, value := range j.inputs {
		producer, fed := strings.CutPrefix(name, "from_")
		if !fed {
			continue
		}
		for _, server := range w.serversOf(producer) {
			found := false
			for at, in := range w.installed {
				found = found || at.deployment == producer && at.server == server && in.finished &&
					in.last != deploy.Delete && strings.Contains(value, in.tokens[len(in.tokens)-1])
			}
			if !found {
				t.Fatalf("%v lacks the finished output of %s on %s", j.Work, producer, server)
			}
		}
	}
}

func (w *world) checkUnused(t *rapid.T, j job, removed *install) {
	for at, user := range w.installed {
		for _, token := range removed.tokens {
			if strings.Contains(user.inputs["from_"+j.Deployment], token) {
				t.Fatalf("%v comes while %v still uses it", j.Work, at)
			}
		}
	}
}

func (w *world) answer(t *rapid.T, id string, code int) {
	j := w.pending[id]
	t.Log("answer", j.Work, code)
	if !both(t, w, func(s *deploy.State) bool {
		return signal(t, s, id, fmt.Sprintf(`{"token": %q, "deploy_status_code": %d}`, id, code))
	}) {
		t.Fatalf("the signal for %v was ignored", j.Work)
	}
	w.drop(func(other job) bool { return other.ID == id })
	in := w.installed[j.instance]
	in.lastSucceeded = code == 0
	switch {
	case code != 0:
	case j.Action == deploy.Create || j.Action == deploy.Update:
		in.created, in.finished, in.tokens = true, true, append(in.tokens, id)
	case j.Action == deploy.Delete:
		delete(w.installed, j.instance)
	}
}

// finish runs to the end, with servers that either succeed or stay silent.
func (w *world) finish(t *rapid.T, silent bool) {
	const mostRounds = 200
	w.advance(t, 0)
	for round := 0; len(w.pending) > 0; round++ {
		if round == mostRounds {
			t.Fatal("the run does not end")
		}
		if silent {
			deadline, _ := w.state.NextDeadline()
			w.advance(t, deadline.Sub(w.now))
			continue
		}
		for _, id := range slices.Sorted(maps.Keys(w.pending)) {
			w.answer(t, id, 0)
		}
		w.advance(t, 0)
	}
	for _, status := range both(t, w, (*deploy.State).Statuses) {
		if status.Phase == deploy.Waiting || status.Phase == deploy.Running {
			t.Fatalf("the run ended with %v", status)
		}
	}
}

// converge insists that healthy servers end up with the spec and nothing else.
func (w *world) converge(t *rapid.T, spec deploy.Spec) {
	w.apply(t, spec)
	for _, name := range someNames {
		both(t, w, func(s *deploy.State) bool { return s.Retry(name) })
	}
	w.finish(t, false)
	var want, got []string
	for _, d := range spec.Deployments {
		for _, server := range w.serversOf(d.Name) {
			key, _ := w.state.Value(d.Values["key"])
			value, _ := w.state.Value(d.Values["value"])
			want = append(want, fmt.Sprint(instance{d.Name, server, key.String()}, value, true))
		}
	}
	for at, in := range w.installed {
		got = append(got, fmt.Sprint(at, " ", in.inputs["value"], " ", in.finished && in.last != deploy.Suspend))
	}
	slices.Sort(want)
	slices.Sort(got)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("servers differ from the spec (-want +got):\n%s\n%v", diff, w.state.Statuses())
	}
}

func (w *world) actions() map[string]func(*rapid.T) {
	answer := func(code int) func(*rapid.T) {
		return func(t *rapid.T) {
			if len(w.pending) == 0 {
				t.Skip("nothing is pending")
			}
			w.answer(t, rapid.SampledFrom(slices.Sorted(maps.Keys(w.pending))).Draw(t, "work"), code)
			if rapid.Bool().Draw(t, "advance") {
				w.advance(t, 0)
			}
		}
	}
	return map[string]func(*rapid.T){
		"apply":           func(t *rapid.T) { w.apply(t, w.drawSpec(t)) },
		"apply and begin": func(t *rapid.T) { w.apply(t, w.drawSpec(t)); w.advance(t, 0) },
		"wait":            func(t *rapid.T) { w.advance(t, time.Duration(rapid.IntRange(0, 70).Draw(t, "seconds"))*time.Second) },
		"succeed":         answer(0),
		"fail":            answer(1),
		"finish":          func(t *rapid.T) { w.finish(t, false) },
		"reload":          func(t *rapid.T) { w.state = reload(t, w.state) },
		"replay": func(t *rapid.T) {
			id, before := rapid.SampledFrom(append(w.ended, "unknown")).Draw(t, "work"), w.state.Save()
			if signal(t, w.state, id, `{"token": "stale"}`) || w.state.Started(id) || string(before) != string(w.state.Save()) {
				t.Fatal("a stale signal had an effect")
			}
		},
		"operate": func(t *rapid.T) {
			name, server := rapid.SampledFrom(someNames).Draw(t, "name"), rapid.SampledFrom(someServers).Draw(t, "server")
			if rapid.Bool().Draw(t, "retry") {
				both(t, w, func(s *deploy.State) bool { return s.Retry(name) })
				return
			}
			w.state.ServerGone(server)
			w.twin.ServerGone(server)
			w.drop(func(j job) bool { return j.Server == server })
			maps.DeleteFunc(w.installed, func(at instance, _ *install) bool { return at.server == server })
		},
		"": func(t *rapid.T) {
			if kept, naive := string(w.state.Save()), string(w.twin.Save()); kept != naive {
				t.Fatalf("reloading changed the state:\n%s", cmp.Diff(kept, naive))
			}
		},
	}
}

func TestLifecycleStateMachine(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		w := &world{
			state: deploy.New("stack"), twin: deploy.New("stack"), now: start,
			pending: map[string]job{}, installed: map[instance]*install{},
		}
		t.Repeat(w.actions())
		w.finish(t, true)
		running := w.spec
		running.Suspended = false
		w.converge(t, running)
		w.converge(t, deploy.Spec{})
	})
}
