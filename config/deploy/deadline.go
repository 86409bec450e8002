package deploy

import (
	"container/heap"
	"fmt"
	"time"
)

// NextDeadline returns when [State.Advance] is next due if no signal comes: when
// the earliest pending work times out, or the zero time, which is past, if an
// event is waiting to be acted on. It reports false once the state is settled.
func (s *State) NextDeadline() (time.Time, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if u := s.earliest(); u != nil && len(s.ready)+len(s.queue) == 0 {
		return u.Attempt.Deadline, true
	}
	return time.Time{}, !s.Idle
}

func (s *State) expire() {
	for u := s.earliest(); u != nil && !s.now.Before(u.Attempt.Deadline); u = s.earliest() {
		progress := "the server never picked it up"
		if u.Attempt.Started {
			progress = "the server had started it"
		}
		s.end(u, TimedOut, fmt.Sprintf("no signal within %v; %s", u.revision.Timeout, progress))
	}
}

func (s *State) earliest() *unit {
	for len(s.expiries) > 0 {
		if u := s.pending[s.expiries[0].ID]; u != nil {
			return u
		}
		heap.Pop(&s.expiries)
	}
	return nil
}

// expiries is a heap by deadline. An attempt that has ended leaves it on reaching the top.
type expiries []*attempt

func (e expiries) Len() int           { return len(e) }
func (e expiries) Less(i, j int) bool { return e[i].Deadline.Before(e[j].Deadline) }
func (e expiries) Swap(i, j int)      { e[i], e[j] = e[j], e[i] }
func (e *expiries) Push(a any)        { *e = append(*e, a.(*attempt)) }

func (e *expiries) Pop() any {
	last := (*e)[len(*e)-1]
	*e = (*e)[:len(*e)-1]
	return last
}
