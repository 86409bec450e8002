package engine

import (
	"slices"

	"github.com/muster/muster/allocate/internal/parallel"
)

// Facts are all that a plan depends on about one free node.
type Facts struct {
	// Matches has a bit for each condition that the node meets.
	Matches  []uint64
	Cost     int64
	Previous int32
	// Domains has one for each key, or None.
	Domains []int32
	// Verdicts has for each judge its cost, or Refused.
	Verdicts []int64
}

// Refused is the verdict of a judge that does not let a node take its role. No cost comes near it.
const Refused = 1 << 62

// Classes groups the nodes whose facts are the same. The facts are stored by column,
// because roles scan one column at a time.
type Classes struct {
	Size, Previous []int32
	Keys           []Key
	// Renumbered has for each key the number that each of its domains was given as.
	Renumbered [][]int32

	// members lists the nodes of class c from first[c], in the order of ties.
	members, first []int32
	matches        []uint64 // a bitset for each condition
	cost           []int64
	dearest        int64 // the largest size of a cost
	verdicts       [][]int64
	inSomeDomain   []bitset // for each key
	offers         map[string]*Offers
}

// Members returns the nodes of a class, in the order of ties.
func (c *Classes) Members(class int32) []int32 { return c.members[c.first[class]:c.first[class+1]] }

// A Sorter puts nodes into classes.
type Sorter struct {
	words, keys, judges int
	rows                rowSet
	rowOf               []int32 // for each node, or None
	// These nodes wait to be numbered together.
	waiting     []int32
	waitingRows []uint64
}

// NewSorter returns one for nodes that are numbered below nodes, whose facts have so
// many words of matches, keys and judges.
func NewSorter(nodes, words, keys, judges int) *Sorter {
	return &Sorter{
		words: words, keys: keys, judges: judges, rowOf: slices.Repeat([]int32{None}, nodes),
		rows: rowSet{width: words + 2 + keys + judges, most: nodes},
	}
}

// Add takes note of a free node.
func (s *Sorter) Add(node int32, f *Facts) {
	rows := append(append(s.waitingRows, f.Matches...), uint64(f.Cost), uint64(f.Previous))
	for _, domain := range f.Domains {
		rows = append(rows, uint64(domain))
	}
	for _, verdict := range f.Verdicts {
		rows = append(rows, uint64(verdict))
	}
	if s.waiting, s.waitingRows = append(s.waiting, node), rows; len(s.waiting) == rowsAtOnce {
		s.numberWaiting()
	}
}

func (s *Sorter) numberWaiting() {
	numbers := s.rows.add(s.waitingRows)
	for i, node := range s.waiting {
		s.rowOf[node] = numbers[i]
	}
	s.waiting, s.waitingRows = s.waiting[:0], s.waitingRows[:0]
}

// Classes takes the order in which equally good nodes are to be chosen. It numbers
// classes by their first node in that order, and domains by their first class, so that
// nothing later depends on the order of the input.
func (s *Sorter) Classes(ties []int32) *Classes {
	c := &Classes{offers: map[string]*Offers{}}
	s.numberWaiting()
	rowOfClass := s.group(c, ties)
	classes, blocks := len(rowOfClass), (len(rowOfClass)+63)/64
	c.matches, c.verdicts = make([]uint64, 64*s.words*blocks), columns[int64](s.judges, classes)
	c.cost, c.Previous = make([]int64, classes), make([]int32, classes)
	domains := columns[int32](s.keys, classes)
	parallel.For(blocks, pairsPerSpan/(4*64*s.rows.width), func(from, to int) {
		for block := from; block < to; block++ {
			rows := rowOfClass[64*block : min(64*block+64, classes)]
			for i, n := range rows {
				class, row := 64*block+i, s.rows.row(n)[s.words:]
				c.cost[class], c.Previous[class] = int64(row[0]), int32(row[1])
				scatter(scatter(row[2:], domains, class), c.verdicts, class)
			}
			for word := range s.words {
				var square [64]uint64
				for i, n := range rows {
					square[i] = s.rows.row(n)[word]
				}
				transpose(&square)
				for bit, meeters := range &square {
					c.matches[(64*word+bit)*blocks+block] = meeters
				}
			}
		}
	})
	for _, cost := range c.cost {
		c.dearest = max(c.dearest, cost, -cost)
	}
	for _, column := range domains {
		given := renumber(column)
		c.Keys, c.Renumbered = append(c.Keys, Key{column, len(given)}), append(c.Renumbered, given)
		c.inSomeDomain = append(c.inSomeDomain, bitsetOf(column, func(domain int32) bool { return domain != None }))
	}
	return c
}

// group sets the sizes and members of the classes, by a counting sort.
func (s *Sorter) group(c *Classes, ties []int32) (rowOfClass []int32) {
	count := int(s.rows.count)
	c.Size, c.first = make([]int32, count), make([]int32, count+2)
	classOfRow, classAt := slices.Repeat([]int32{None}, count), make([]int32, len(ties))
	rowOfClass = make([]int32, 0, count)
	for place, node := range ties {
		row := s.rowOf[node]
		if row == None {
			classAt[place] = None
			continue
		}
		if classOfRow[row] == None {
			classOfRow[row] = int32(len(rowOfClass))
			rowOfClass = append(rowOfClass, row)
		}
		classAt[place] = classOfRow[row]
		c.Size[classAt[place]]++
	}
	// first[class+1] starts as the class's start, and ends as the next one's.
	for class, size := range c.Size {
		c.first[class+2] = c.first[class+1] + size
	}
	c.members = make([]int32, c.first[count+1])
	for place, class := range classAt {
		if class != None {
			c.members[c.first[class+1]] = ties[place]
			c.first[class+1]++
		}
	}
	return rowOfClass
}

func columns[T any](count, classes int) [][]T {
	list := make([][]T, count)
	for k := range list {
		list[k] = make([]T, classes)
	}
	return list
}

// scatter puts the first values of a row into one column each, and returns the rest.
func scatter[T int32 | int64](row []uint64, columns [][]T, class int) []uint64 {
	for k, column := range columns {
		column[class] = T(row[k])
	}
	return row[len(columns):]
}

// renumber numbers domains in the order that they appear, and returns their old numbers.
func renumber(domains []int32) (given []int32) {
	numbers := map[int32]int32{None: None}
	for class, domain := range domains {
		number, seen := numbers[domain]
		if !seen {
			number = int32(len(given))
			numbers[domain], given = number, append(given, domain)
		}
		domains[class] = number
	}
	return given
}
