package deploy

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/muster/muster/config/source"
	"github.com/muster/muster/internal/prose"
)

const savedVersion = 1

type saved struct {
	Version int `json:"version"`
	facts
	Revisions []*revision `json:"revisions,omitempty"` // numbered from 1
}

// Save returns the whole state as versioned JSON, which later versions of this
// package will load. It holds the secrets that work still needs, so store it as
// one. Save before delivering, so that no server runs what a restart would forget.
func (s *State) Save() []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	file := saved{Version: savedVersion, facts: s.facts}
	numbers, byContent := map[*revision]int{nil: 0}, map[string]int{}
	for u := range s.units {
		if _, seen := numbers[u.revision]; !seen {
			content := string(encode(u.revision))
			if byContent[content] == 0 {
				file.Revisions = append(file.Revisions, u.revision)
				byContent[content] = len(file.Revisions)
			}
			numbers[u.revision] = byContent[content]
		}
		u.Revision = numbers[u.revision]
	}
	return encode(file)
}

// Load resumes from what [State.Save] returned. The error is of kind
// [source.Unsupported] for a later version's file, and otherwise [source.Invalid].
func Load(data []byte) (*State, error) {
	var header struct{ Version int }
	if json.Unmarshal(data, &header) != nil || header.Version < 1 {
		return nil, fmt.Errorf("%w deployment state: it is not a complete JSON object with a version", source.Invalid)
	}
	if header.Version > savedVersion {
		return nil, fmt.Errorf("%w deployment state: it has version %d, and this build reads up to %d", source.Unsupported, header.Version, savedVersion)
	}
	var file saved
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&file)
	if err == nil {
		err = file.link()
	}
	if err != nil {
		return nil, fmt.Errorf("%w deployment state: %w", source.Invalid, err)
	}
	s := &State{facts: file.facts}
	s.reindex()
	return s, nil
}

// link gives units their revisions, and checks all that the state machine relies on.
func (f *saved) link() error {
	if slices.Contains(f.Nodes, nil) || slices.Contains(f.Retired, nil) || slices.Contains(f.Revisions, nil) {
		return errors.New("a list holds null")
	}
	if slices.ContainsFunc(f.Revisions, func(r *revision) bool { return !r.sound() }) {
		return errors.New("a revision is damaged")
	}
	earlier := map[string]bool{}
	for _, n := range f.Nodes {
		if earlier[n.Name] || !n.sound(earlier) {
			return fmt.Errorf("the deployment %s is damaged or out of order", prose.Name(n.Name))
		}
		earlier[n.Name] = true
		for _, u := range n.Units {
			u.node = n
		}
	}
	ids := map[string]bool{}
	for u := range f.units {
		if u.Revision > 0 && u.Revision <= len(f.Revisions) {
			u.revision = f.Revisions[u.Revision-1]
		}
		if !u.sound() || u.Attempt != nil && ids[u.Attempt.ID] {
			return fmt.Errorf("the record of %s is damaged", u.label())
		}
		if u.Attempt != nil {
			ids[u.Attempt.ID] = true
		}
	}
	return nil
}

func (n *node) sound(earlier map[string]bool) bool {
	for i, u := range n.Units {
		if u == nil || u.Deployment != n.Name || n.Members[u.Member] != u.Server || i > 0 && n.Units[i-1].Member >= u.Member {
			return false
		}
	}
	return len(n.Units) == len(n.Members) && (n.Group || len(n.Units) == 1) && n.Template.sound() &&
		!slices.ContainsFunc(n.After, func(name string) bool { return !earlier[name] })
}

func (u *unit) sound() bool {
	if u.node != nil && u.Action == Delete || u.Action != "" && !u.Action.valid() || u.Attempt != nil && u.Done {
		return false
	}
	ended := u.node == nil && u.Done
	if u.revision == nil {
		return u.Revision == 0 && u.Attempt == nil && (ended || u.node != nil && !u.Created && u.Power == awake)
	}
	return u.Attempt == nil || u.revision.scriptFor(u.Action) != nil
}

func (r *revision) sound() bool {
	sound := r.Timeout > 0
	r.walk(func(t *term) {
		known := slices.Contains([]op{opLiteral, opOutput, opInput, opList, opMap, opJoin}, t.Op)
		sound = sound && known && (t.Op != opMap || len(t.Keys) == len(t.Items))
	})
	return sound
}
