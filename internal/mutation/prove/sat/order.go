package sat

import "slices"

// order is a heap of variables, with the one that took part in the most recent conflicts on top.
type order struct {
	heap     []int32
	places   []int32 // by variable: its index in heap, or absent
	activity []float64
	step     float64
}

const absent = -1

func (o *order) grow() {
	o.places, o.activity, o.step = append(o.places, absent), append(o.activity, 0), max(o.step, 1)
	o.push(int32(len(o.places) - 1))
}

func (o *order) reserve(count int) {
	o.heap, o.places, o.activity = slices.Grow(o.heap, count), slices.Grow(o.places, count), slices.Grow(o.activity, count)
}

// before prefers the older of two equally active variables: a circuit's inputs come before its gates.
func (o *order) before(a, b int32) bool {
	return o.activity[a] > o.activity[b] || o.activity[a] == o.activity[b] && a < b
}

func (o *order) push(v int32) {
	if o.places[v] == absent {
		o.heap = append(o.heap, v)
		o.raise(v, int32(len(o.heap)-1))
	}
}

func (o *order) put(v, place int32) { o.heap[place], o.places[v] = v, place }

func (o *order) raise(v, place int32) {
	for ; place > 0 && o.before(v, o.heap[(place-1)/2]); place = (place - 1) / 2 {
		o.put(o.heap[(place-1)/2], place)
	}
	o.put(v, place)
}

func (o *order) pop() int32 {
	size := int32(len(o.heap) - 1)
	top, last, place := o.heap[0], o.heap[size], int32(0)
	for child := int32(1); child < size; child = 2*place + 1 {
		if child+1 < size && o.before(o.heap[child+1], o.heap[child]) {
			child++
		}
		if !o.before(o.heap[child], last) {
			break
		}
		o.put(o.heap[child], place)
		place = child
	}
	o.put(last, place)
	o.heap, o.places[top] = o.heap[:size], absent
	return top
}

func (o *order) bump(v int32) {
	o.activity[v] += o.step
	if o.places[v] != absent {
		o.raise(v, o.places[v])
	}
}

// decay makes earlier conflicts count for less, by making later ones count for more.
func (o *order) decay() {
	const growth, ceiling = 1.0625, 0x1p300
	if o.step *= growth; o.step > ceiling {
		o.step /= ceiling
		for v := range o.activity {
			o.activity[v] /= ceiling
		}
	}
}
