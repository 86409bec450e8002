package flow

// A queue is a binary heap of vertices or of halves, the nearest first.
type queue []queued

type queued struct {
	distance int64
	item     int32
	urgency  int32 // breaks ties, the highest first
}

func (a queued) before(b queued) bool {
	return a.distance < b.distance || a.distance == b.distance && a.urgency > b.urgency
}

func (q *queue) push(item queued) {
	heap := append(*q, item)
	i := len(heap) - 1
	for ; i > 0 && item.before(heap[(i-1)/2]); i = (i - 1) / 2 {
		heap[i] = heap[(i-1)/2]
	}
	heap[i] = item
	*q = heap
}

func (q *queue) pop() queued {
	heap := *q
	top, last := heap[0], len(heap)-1
	if *q = heap[:last]; last > 0 {
		q.sink(0, heap[last])
	}
	return top
}

// order makes a heap of items in any order.
func (q *queue) order() {
	for i := len(*q)/2 - 1; i >= 0; i-- {
		q.sink(i, (*q)[i])
	}
}

// sink puts an item at or below a place whose children are heaps.
func (q *queue) sink(i int, item queued) {
	heap := *q
	for child := 2*i + 1; child < len(heap); child = 2*i + 1 {
		if child+1 < len(heap) && heap[child+1].before(heap[child]) {
			child++
		}
		if !heap[child].before(item) {
			break
		}
		heap[i], i = heap[child], child
	}
	heap[i] = item
}
